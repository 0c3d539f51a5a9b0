//! Puts what one message gave into the cart.

use super::CheckoutTurn;
use super::details::{Details, wishes_among};
use crate::language::{ChatContext, Goods, Item, Mention, OrderRole, Word, mask};

impl CheckoutTurn<'_> {
    /// On "same address", fills the missing details from this chat's last order.
    pub(super) fn reuse_details(&mut self) -> bool {
        if !self.has_role(&[OrderRole::SameAsBefore]) {
            return false;
        }
        self.utterance
            .words
            .iter_mut()
            .for_each(|word| word.is_taken |= word.is(&[OrderRole::SameAsBefore]));
        if let Some(last) = self.situation.orders.first() {
            self.cart.name.get_or_insert_with(|| last.name.clone());
            if !last.is_pickup {
                self.cart.address.get_or_insert_with(|| last.address.clone());
            }
            if self.cart.phones.is_empty() {
                self.cart.phones.push(last.phone.clone());
            }
        }
        true
    }

    pub(super) fn fill_cart(&mut self, details: &Details, asks_to_order: bool) {
        let before = self.cart.clone();
        self.follow_question(details);
        let goods = self.read_goods(details);
        self.cart.is_open = true;
        details.apply_to(&mut self.cart, &self.shop.zones);
        let mut wishes = wishes_among(&self.utterance, details.goods, &goods);
        wishes.extend_from_slice(&details.wishes);
        wishes.sort_by_key(|wish| wish.start);
        wishes.into_iter().for_each(|wish| self.cart.add_note(&self.utterance.typed(wish)));
        if let Some(at) = self.implied_by_also(&goods) {
            self.add_product(at);
        }
        self.take_goods(&goods);
        if let Some(at) = self.page_product {
            self.add_product(at);
        }
        if asks_to_order && !before.has_goods() && !self.cart.has_goods() {
            let whole = self.reading.goods.clone();
            if !details.has_contact() && whole.wanted().any(|item| item.is_named) {
                self.take_goods(&whole);
            } else {
                self.order_interests();
            }
        }
        self.has_new_goods =
            (&self.cart.lines, &self.cart.unclear) != (&before.lines, &before.unclear);
    }

    /// In "is there a kajal? send two", the question says what the two are.
    fn follow_question(&mut self, details: &Details) {
        let is_outside_order =
            self.reading.goods.named & details.goods == 0 && !details.has_contact();
        if let Mention::One(at) = self.reading.mention
            && is_outside_order
            && self.cart.lines.is_empty()
        {
            let line = self.new_line(at, None, &self.reading.wants.clone());
            self.cart.remember(line);
            self.topic = Some(at);
        }
    }

    /// Reads the goods again without the contact details, whose words can pass for products.
    fn read_goods(&self, details: &Details) -> Goods {
        let shop = self.shop;
        let context = ChatContext { product: self.current_product(), ..self.memory.context() };
        let mut goods =
            shop.reader.read_goods(&shop.catalog, &self.utterance, details.goods, &context);
        // "Tyo pani thapdinu" names nothing, and yet asks for something.
        let is_new = context.product.is_some_and(|at| !context.in_cart.contains(&at))
            && !context.in_cart.is_empty();
        let asks_more = goods.unexplained == 0 && self.has_role(&[OrderRole::More]);
        if goods.items.is_empty() && details.goods != 0 && (is_new || asks_more) {
            goods.items.push(Item { words: details.goods, ..Item::default() });
        }
        shop.weigh_goods(self.message, &self.utterance, &mut goods);
        goods
    }

    /// The kajal that was just priced, if the order is "lipstick pani chaiyo" (a lipstick too).
    fn implied_by_also(&self, goods: &Goods) -> Option<usize> {
        let after_goods = (goods.named | goods.chosen | goods.counted) << 1;
        let is_also = |(at, word): (usize, &Word)| {
            word.is(&[OrderRole::Add])
                && word.text != "add"
                && (mask::has(after_goods, at) || word.text == "also")
        };
        let interest = self.cart.interest.as_ref().filter(|_| self.cart.lines.is_empty())?;
        let at = self.shop.position(&interest.product)?;
        let is_other = |item: &Item| item.is_named && !item.mention.products().contains(&at);
        let is_implied = self.utterance.words.iter().enumerate().any(is_also)
            && goods.items.iter().all(is_other)
            && !self.available_variants(interest).is_empty();
        is_implied.then_some(at)
    }
}
