//! Checks the cart against the stock, and tells the customer what had to change.

use kramik_commerce::catalog::{Stock, Variant};
use kramik_commerce::text::shorten;

use super::CheckoutTurn;
use crate::language::{Measure, Quantity, Want};
use crate::state::Line;
use crate::wording::OrderFacts;

/// More than this is a wholesale order, for the owner to price.
const MAX_QUANTITY: u32 = 50;
const MAX_NAME_CHARS: usize = 60;

/// `Fleece Hoodie (Black L)`.
pub(super) fn item_name(name: &str, label: &str) -> String {
    let name = shorten(name, MAX_NAME_CHARS);
    if label.is_empty() { name } else { format!("{name} ({})", shorten(label, MAX_NAME_CHARS)) }
}

impl<'a> CheckoutTurn<'a> {
    pub(super) fn review_stock(&mut self) {
        let shop = self.shop;
        self.keep_shown_variants();
        let mut lines: Vec<Line> = Vec::new();
        for line in std::mem::take(&mut self.cart.lines) {
            // Two lines of one variant draw on the same stock.
            let is_duplicate = |other: &&mut Line| {
                other.product == line.product
                    && !shop.is_unfinished(other)
                    && !(line.must_choose || line.is_count_open || other.is_count_open)
                    && shop.variants(other) == shop.variants(&line)
            };
            match lines.iter_mut().find(is_duplicate) {
                Some(duplicate) => {
                    duplicate.quantity = Some(
                        duplicate.quantity.unwrap_or(1).saturating_add(line.quantity.unwrap_or(1)),
                    );
                }
                None => lines.push(line),
            }
        }
        let before = lines.clone();
        lines.retain_mut(|line| self.review(line));
        self.cart.lines = lines;
        // A line that lost its size may now duplicate another.
        if self.cart.lines != before {
            self.review_stock();
        }
    }

    /// A line that was one variant at the last summary stays that one, though the catalogue may
    /// have gained an option since.
    fn keep_shown_variants(&mut self) {
        let (shop, before) = (self.shop, &self.before.cart);
        let Some(shown) = before.shown.as_ref().filter(|_| self.cart.lines == before.lines) else {
            return;
        };
        for (line, item) in self.cart.lines.iter_mut().zip(&shown.items) {
            let mut variants = shop.variants(line);
            if let Some(at) = shop.position(&line.product).filter(|_| variants.len() > 1) {
                variants.retain(|variant| variant.answers_to(&item.variant));
                line.choose(&shop.reader.options.shared(at, &shop.catalog.products[at], &variants));
            }
        }
    }

    /// The variants in stock that a line could mean.
    pub(super) fn available_variants(&self, line: &Line) -> Vec<&'a Variant> {
        let shop = self.shop;
        shop.position(&line.product).map_or_else(Vec::new, |at| {
            self.reply.available(&shop.catalog.products[at], shop.variants(line))
        })
    }

    /// Turns an amount into a count, where the product comes in one size: 3 kg is three of 1 kg.
    fn count_packs(&mut self, at: usize, line: &mut Line) {
        let (product, options) = (&self.shop.catalog.products[at], &self.shop.reader.options);
        let packs = |want: &Want| options.packs(at, want).filter(|(count, _)| *count > 1);
        let Some(position) = line.wants.iter().position(|want| packs(want).is_some()) else {
            return;
        };
        let want = line.wants.remove(position);
        let Some((count, pack)) = packs(&want) else { return };
        // Whoever asks for 500 ml may not want two bottles of 250.
        line.count(Some(Quantity { is_sure: pack.is_one_unit(), ..Quantity::of(count) }));
        // Two pounds of cake are one cake, where two kilos of rice can be two bags.
        if pack.unit == "lb" || pack.unit == "cm" {
            self.cart.add_note(&item_name(&product.name, &want.value));
        }
    }

    /// Fits one line to the stock. Returns whether the line stays in the cart.
    fn review(&mut self, line: &mut Line) -> bool {
        let shop = self.shop;
        let Some(at) = shop.position(&line.product) else {
            self.reply.say_plain("order_withdrawn");
            return false;
        };
        let (product, options) = (&shop.catalog.products[at], &shop.reader.options);
        line.wants = options.resolve(at, &line.wants);
        self.count_packs(at, line);
        let variants = shop.variants(line);
        let spell = |want: &Want| match options.values(at, want)[..] {
            [only] => only.value.clone(),
            _ => want.value.clone(),
        };
        let asked = || line.wants.iter().map(spell).collect::<Vec<_>>().join(" ");
        let label = if let [only] = variants[..] { only.label() } else { asked() };
        let facts = OrderFacts { item: item_name(&product.name, &label), ..OrderFacts::default() };
        if self.reply.available(product, variants.clone()).is_empty() {
            self.reply.unmet.push(facts.item.clone());
            self.reply.say(
                if variants.is_empty() { "order_not_offered" } else { "order_sold_out" },
                facts,
            );
            // Ten kilos may be two bags of five.
            let is_amount = |want: &Want| {
                Measure::parse(&want.value)
                    .is_some_and(|it| it.is_sold_by() && options.values(at, want).is_empty())
            };
            line.is_count_open |= line.wants.iter().any(is_amount);
            let mut wants = std::mem::take(&mut line.wants);
            // Where an earlier choice rules out the latest one, the latest is what matters.
            let earlier = self.before.cart.lines.iter().filter(|it| it.product == line.product);
            wants.sort_by_key(|want| earlier.clone().any(|it| want.is_among(&it.wants)));
            for want in wants {
                line.wants.push(want);
                if self.available_variants(line).is_empty() {
                    line.wants.pop();
                }
            }
            line.must_choose = true;
            return !self.available_variants(line).is_empty();
        }
        // The catalogue cannot promise an option that it does not record, so the owner is told of it.
        for want in line.wants.extract_if(.., |want| !options.knows(at, want)) {
            if !options.always_has(at, &want) {
                self.cart.add_note(&item_name(&product.name, &want.value));
                line.is_count_open |= Measure::parse(&want.value).is_some_and(Measure::is_sold_by);
            }
        }
        let quantity = line.quantity.unwrap_or(1);
        if quantity > MAX_QUANTITY && !line.is_count_open {
            self.reply.say("order_bulk", facts);
            self.reply.leave_to_owner("wants a wholesale quantity");
            return false;
        }
        line.is_count_open |=
            quantity >= shop.profile.info.bulk_from.max(2) && !line.is_count_confirmed;
        if let [only] = variants[..]
            && let Stock::Counted(left) = self.situation.ledger.stock(product, only)
            && left < quantity
            && !line.is_count_open
        {
            self.reply
                .say("order_few_left", OrderFacts { count: self.reply.figure(left), ..facts });
            line.quantity = Some(left);
        }
        true
    }
}
