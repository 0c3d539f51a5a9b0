//! Puts goods in the cart, changes them and takes them out.

use super::CheckoutTurn;
use crate::Intent;
use crate::dialogue::shows_something;
use crate::language::{Goods, Item, Mention, OrderRole, Particle, Quantity, Want, mask};
use crate::state::{Field, Line, Request};

const MAX_LINES: usize = 20;
const MAX_REQUESTS: usize = 5;

/// What one message has done to the cart so far.
#[derive(Default)]
struct Edit {
    /// The positions of the lines that it has added or changed.
    touched: Vec<usize>,
    /// The line whose options it has taken back, and is about to give anew.
    corrected: Option<usize>,
    /// The count of a line that it has taken out, which may hold for what takes its place.
    removed_count: Option<u32>,
    has_refusal: bool,
    /// It has said by name what goes, so nothing else gives way to a new product.
    has_named_refusal: bool,
    keeps_only_touched: bool,
}

impl CheckoutTurn<'_> {
    pub(super) fn take_goods(&mut self, goods: &Goods) {
        let (mut edit, current) = (Edit::default(), self.current_product());
        let is_answer = self.cart.is_asking(Field::Product) && !self.cart.unclear.is_empty();
        let mut answered = (is_answer
            && goods.items.iter().any(|it| it.is_named || it.unknown_name != 0))
        .then(|| self.cart.unclear.remove(0));
        let meant: Vec<_> =
            goods.items.iter().filter(|item| !self.is_remark(item, goods, current)).collect();
        for item in meant {
            let product = match &item.mention {
                Mention::None if item.unknown_name == 0 => current,
                mention => self.named(mention),
            };
            match product {
                Some(at) if item.is_another && !item.is_refused => self.reopen(at, item),
                Some(at) if item.is_refused => self.refuse(at, item, goods, &mut edit),
                Some(at) => {
                    let id = &self.shop.catalog.products[at].id;
                    let is_new = self.cart.lines.iter().all(|line| line.product != *id);
                    let request = answered
                        .take_if(|it| is_new || it.choices.contains(id) || goods.items.len() == 1);
                    self.cart.drop_from_note(request.as_ref().map_or("", |it| &it.said));
                    let siblings = goods.wanted().filter(|it| it.mention == item.mention).count();
                    self.want(at, item, request.map(|it| it.line), siblings, &mut edit);
                }
                None if item.is_refused => {}
                None => self.request(item, answered.take()),
            }
        }
        if edit.keeps_only_touched {
            let lines = std::mem::take(&mut self.cart.lines).into_iter().enumerate();
            self.cart
                .lines
                .extend(lines.filter(|(at, _)| edit.touched.contains(at)).map(|it| it.1));
            self.cart.unclear.clear();
        }
    }

    /// The product meant. Of several jackets, "the jacket" is the one in the cart or under
    /// discussion.
    pub(super) fn named(&self, mention: &Mention) -> Option<usize> {
        match mention {
            Mention::One(at) => Some(*at),
            Mention::Unsure(candidates) => {
                let known = self.memory.in_cart.iter().chain(&self.topic);
                let mut known = known.filter(|at| candidates.contains(at));
                known.next().filter(|&first| known.all(|other| other == first)).copied()
            }
            Mention::None => None,
        }
    }

    pub(super) fn item_has(&self, item: &Item, roles: &[OrderRole]) -> bool {
        mask::positions(item.words).any(|at| self.utterance.words[at].is(roles))
    }

    /// Keeps a thing that is no one product, so that the customer is asked about it.
    fn request(&mut self, item: &Item, earlier: Option<Request>) {
        let candidates = match item.mention.products() {
            [] if self.cart.lines.is_empty() && self.topic.is_some() => self.topic.as_slice(),
            [] if self.cart.lines.is_empty() => &self.memory.offered,
            candidates => candidates,
        };
        let fits = |at: &&usize| self.shop.reader.options.offers(**at, &item.wants);
        let fitting: Vec<_> = candidates.iter().filter(fits).copied().collect();
        let choices = self.shop.ids(if fitting.is_empty() { candidates } else { &fitting });
        let said = self.utterance.typed(mask::extent(item.unknown_name));
        let is_same =
            |it: &mut Request| said.is_empty() && (it.choices == choices || !item.is_named);
        let mut request = earlier.or_else(|| self.cart.unclear.pop_if(is_same)).unwrap_or_default();
        if item.is_named || !said.is_empty() || request.choices.is_empty() {
            (request.said, request.choices) = (said, choices);
        }
        request.line.choose(&item.wants);
        request.line.count(item.quantity);
        self.push_request(request);
    }

    pub(super) fn push_request(&mut self, request: Request) {
        if self.cart.unclear.len() < MAX_REQUESTS {
            self.cart.unclear.push(request);
        } else {
            self.reply.say_plain("order_full");
        }
    }

    /// Asks again which variant, or else which product, after "no, the other one".
    fn reopen(&mut self, at: usize, item: &Item) {
        let product = &self.shop.catalog.products[at];
        let old = self.cart.lines.iter().rposition(|line| line.product == product.id);
        let old = old
            .filter(|_| !self.item_has(item, &[OrderRole::Add]))
            .map(|old| self.cart.lines.remove(old));
        let mut line = Line { quantity: old.and_then(|it| it.quantity), ..Line::default() };
        line.count(item.quantity);
        if product.variants.len() > 1 {
            self.push_line(Line { product: product.id.clone(), ..line });
        } else {
            let choices = self.shop.ids(&self.memory.offered);
            self.cart.unclear.push(Request { choices, line, ..Request::default() });
        }
    }

    fn refuse(&mut self, at: usize, item: &Item, goods: &Goods, edit: &mut Edit) {
        let shop = self.shop;
        let id = &shop.catalog.products[at].id;
        let is_own = |line: &Line| line.product == *id;
        let is_meant = |line: &Line| {
            let refused = shop.variants(&Line { wants: item.wants.clone(), ..line.clone() });
            is_own(line) && shop.variants(line).iter().all(|variant| refused.contains(variant))
        };
        let is_replaced =
            goods.wanted().any(|it| it.mention == item.mention || it.mention == Mention::None);
        let is_whole_product = item.wants.is_empty() && item.quantity.is_none();
        let line_count = self.cart.lines.iter().filter(|line| is_own(line)).count();
        edit.has_refusal = true;
        edit.has_named_refusal |= item.is_named;
        if is_whole_product {
            self.topic.take_if(|topic| *topic == at);
            self.cart.forget_interest(id);
            self.cart.unclear.iter_mut().for_each(|it| it.choices.retain(|choice| choice != id));
        }
        let Some(meant) = self.cart.lines.iter().rposition(is_meant) else { return };
        let line = &mut self.cart.lines[meant];
        let fewer = item.quantity.and_then(|it| line.quantity?.checked_sub(it.count));
        if is_replaced && !is_whole_product {
            edit.corrected = Some(meant);
        } else if let Some(left @ 1..) = fewer {
            line.count(Some(Quantity::of(left)));
        } else if item.is_named || line_count > 1 {
            edit.removed_count = line.quantity;
            self.cart.lines.retain(|line| !is_meant(line));
            edit.corrected = None;
        } else if item.wants.is_empty() {
            line.is_count_open = true;
        } else {
            line.wants.retain(|old| item.wants.iter().all(|it| !it.is_same_option(old)));
            line.must_choose = true;
        }
    }

    /// Adds a line, or updates the one meant. `siblings` counts this message's items of the product.
    fn want(
        &mut self,
        at: usize,
        item: &Item,
        request: Option<Line>,
        siblings: usize,
        edit: &mut Edit,
    ) {
        let (shop, lines) = (self.shop, &self.cart.lines);
        let wants = self.wants_of(at, item);
        let opens_with_and = mask::extent(item.words).start == 0 && self.utterance.opens_with_and();
        let adds = self.item_has(item, &[OrderRole::Add, OrderRole::More]) || opens_with_and;
        let id = &shop.catalog.products[at].id;
        let own: Vec<_> = (0..lines.len())
            .filter(|it| lines[*it].product == *id && !edit.touched.contains(it))
            .collect();
        let is_agreed = |it: &usize| {
            let chosen = shop.variants(&Line { wants: wants.clone(), ..lines[*it].clone() });
            shop.variants(&lines[*it]).iter().any(|variant| chosen.contains(variant))
        };
        let unfinished = own.iter().find(|&&it| shop.is_unfinished(&lines[it]));
        let uncounted = || own.iter().find(|&&it| lines[it].is_count_open && wants.is_empty());
        let open = unfinished.or_else(uncounted).copied();
        let existing = (edit.corrected.take().filter(|&it| lines[it].product == *id))
            .or(open)
            .or_else(|| own.iter().copied().rfind(is_agreed))
            .or(own.last().copied().filter(|_| !adds || edit.has_refusal));
        let is_bare_count = !item.is_named && wants.is_empty();
        let is_same_count =
            |it: Quantity| existing.is_none_or(|at| lines[at].quantity.unwrap_or(1) == it.count);
        edit.keeps_only_touched |= self.item_has(item, &[OrderRole::Only])
            && !is_bare_count
            && !adds
            && item.quantity.is_none_or(is_same_count);
        let Some(existing) = existing else {
            let copied = (own.last().filter(|_| !item.is_named))
                .map(|&it| Line { wants: lines[it].wants.clone(), ..Line::default() });
            let may_swap = !adds && !edit.has_named_refusal && edit.touched.is_empty();
            if let Some(old) = self.swapped_for(at, item).filter(|_| may_swap) {
                edit.removed_count = self.cart.lines.remove(old).quantity;
            }
            let line = self.new_line(at, copied.or(request), &wants);
            return self.add_line(line, item, edit);
        };
        // "Another" adds to the count, and so does "also" where it cannot mean another product.
        let is_more = (self.item_has(item, &[OrderRole::More])
            || (adds && !opens_with_and && !item.is_named && item.quantity.is_some()))
            && open.is_none()
            && !edit.has_refusal
            && !self.item_has(item, &[OrderRole::Total]);
        let is_for_any_line =
            is_bare_count && self.cart.shown.is_some() && lines.len() > 1 && !edit.has_refusal;
        if let Some(quantity) = item.quantity.filter(|_| is_for_any_line) {
            let each = |line: &mut Line| match quantity.is_each {
                true => line.count(Some(quantity)),
                false => line.is_count_open = true,
            };
            return self.cart.lines.iter_mut().for_each(each);
        }
        let line = &mut self.cart.lines[existing];
        let had = line.quantity.unwrap_or(1);
        line.choose(&wants);
        line.count(match item.quantity {
            added if is_more => {
                let added = added.unwrap_or(Quantity::of(1));
                Some(Quantity { count: had.saturating_add(added.count), ..added })
            }
            // Two were ordered, and now two colours are named.
            None if siblings > 1 && had > 1 => {
                Some(Quantity { is_sure: had as usize == siblings, ..Quantity::of(1) })
            }
            // The count came with a thing that was unclear, and that has turned out to be this one.
            None => request.and_then(|it| it.quantity).map(|it| Quantity::of(it).doubted()),
            quantity => quantity,
        });
        edit.touched.push(existing);
    }

    /// The item's wants, as the product at `at` spells them.
    fn wants_of(&self, at: usize, item: &Item) -> Vec<Want> {
        let wants = self.shop.reader.options.resolve(at, &item.wants);
        if !self.item_has(item, &[OrderRole::Change, OrderRole::Instead]) {
            return wants;
        }
        // The last value of "change M to L" counts, but both of "M or L" do.
        Want::by_option(&wants)
            .iter()
            .filter_map(|values| values.last().copied())
            .cloned()
            .collect()
    }

    fn add_line(&mut self, mut line: Line, item: &Item, edit: &mut Edit) {
        let inherited = edit.removed_count.filter(|&it| it > 1 && line.quantity.is_none());
        line.count(inherited.map(|it| Quantity::of(it).doubted()));
        line.count(item.quantity);
        line.must_choose |= item.is_size_unclear
            && line.wants.is_empty()
            && self.shop.variants(&line).iter().all(|it| !it.options.is_empty());
        edit.touched.extend(self.push_line(line));
    }

    /// The line that a newly named product takes the place of, if it does not add to the cart.
    fn swapped_for(&self, at: usize, item: &Item) -> Option<usize> {
        let (shop, lines) = (self.shop, &self.cart.lines);
        let is_kin = |line: &Line| {
            shop.position(&line.product)
                .is_some_and(|old| shop.reader.are_kin(&shop.catalog, old, at))
        };
        let kin = lines.iter().rposition(is_kin);
        let is_bare_name = self.reading.is_name_only && self.cart.is_asking(Field::Option);
        if self.has_role(&[OrderRole::Instead])
            || self.reading.intents.contains(&Intent::Returns)
            || self.utterance.has_particle(Particle::Swap)
        {
            kin.or(lines.len().checked_sub(1))
        } else if is_bare_name {
            lines.iter().position(|line| shop.is_unfinished(line))
        } else {
            use OrderRole::*;
            let is_second_wish = self.reading.goods.items.len() > 1
                && self.item_has(item, &[Want])
                && self.cart.shown.is_some();
            let corrects = (self.item_has(item, &[Change]) && !self.item_has(item, &[Order]))
                || self.has_role(&[Wrong, NotPrevious, No, Wait])
                || is_second_wish
                || kin.is_some_and(|it| self.before.passed_over.contains(&lines[it].product))
                || self.utterance.has_particle(Particle::SecondThought);
            kin.filter(|_| corrects)
        }
    }

    /// A line with the wants given, and whatever else was said of the product and still fits.
    pub(super) fn new_line(&mut self, at: usize, base: Option<Line>, wants: &[Want]) -> Line {
        let shop = self.shop;
        let product = shop.catalog.products[at].id.clone();
        let interest = self.cart.forget_interest(&product);
        let mut line = Line { product, ..interest.unwrap_or_default() };
        if let Some(base) = base {
            line.choose(&shop.reader.options.resolve(at, &base.wants));
            line = Line {
                product: line.product,
                wants: line.wants,
                quantity: base.quantity.or(line.quantity),
                ..base
            };
        }
        let earlier = shop.reader.options.resolve(at, &std::mem::take(&mut line.wants));
        line.choose(wants);
        for values in Want::by_option(&earlier) {
            let mut wider = line.clone();
            wider.wants.splice(..0, values.iter().copied().cloned());
            let is_open = wants.iter().all(|want| !want.is_same_option(values[0]));
            if is_open && (wants.is_empty() || !shop.variants(&wider).is_empty()) {
                line = wider;
            }
        }
        line.wants.sort_by_key(|want| want.kind);
        line
    }

    /// Returns the new line's position, if the cart has room for it.
    pub(super) fn push_line(&mut self, line: Line) -> Option<usize> {
        if self.cart.lines.len() >= MAX_LINES {
            self.reply.say_plain("order_full");
            return None;
        }
        self.cart.lines.push(line);
        Some(self.cart.lines.len() - 1)
    }

    /// Adds a product as the answer to "which one?", unless the cart already has it.
    pub(super) fn add_product(&mut self, at: usize) {
        let id = &self.shop.catalog.products[at].id;
        let unclear = &mut self.cart.unclear;
        let answered = unclear.iter().position(|it| it.choices.contains(id));
        let request =
            answered.or((!unclear.is_empty()).then_some(0)).map(|it| unclear.remove(it).line);
        if self.cart.lines.iter().all(|line| line.product != *id)
            || request.as_ref().is_some_and(|it| !it.wants.is_empty())
        {
            let line = self.new_line(at, request, &[]);
            self.push_line(line);
        }
    }

    /// The product that a bare size, colour or quantity is about.
    pub(super) fn current_product(&self) -> Option<usize> {
        use OrderRole::{Add, Instead, More, Order, Want};
        let cart = &self.cart;
        let open = self.shop.open_line(cart).map(|(line, _)| line);
        let is_just_asked_about =
            open.is_none() && cart.interest.is_some() && (cart.asides > 0 || cart.is_paused);
        let line = open.or(cart.lines.last()).and_then(|line| self.shop.position(&line.product));
        let asked_about = self
            .topic
            .filter(|_| is_just_asked_about && self.has_role(&[Add, More, Order, Want, Instead]));
        // Beside a picture or a quote, or once nothing is under discussion, "this" is not the cart's.
        let points_away = shows_something(self.message) || self.topic.is_none();
        if points_away && self.utterance.has_demonstrative() && !cart.lines.is_empty() {
            return self.topic;
        }
        let is_asking_which = cart.is_asking(Field::Product) && !cart.unclear.is_empty();
        asked_about.or(line).or(self.topic).filter(|_| !is_asking_which)
    }
}
