//! The next step of an open cart: ask for what is missing, show the summary, or place the order.
//!
//! Invariant: an order is placed only on a yes to a summary that was seen and that still holds.

use kramik_core::order::{Order, OrderItem};
use kramik_core::reply::QuickReply;

use super::CheckoutTurn;
use super::phone::Phone;
use super::quote::has_same_summary;
use super::stock::item_name;
use crate::payload::CONFIRM_PAYLOAD;
use crate::places::{self, Location};
use crate::state::Field;
use crate::wording::OrderFacts;
use crate::{Effect, Intent, Visibility};

/// What the customer's message did for the cart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum CartEvent {
    Yes,
    /// The message gave or changed something.
    Progress,
    /// The message was meant for the order, but changed nothing.
    Failure,
    /// The message was about something else.
    Aside,
}

impl CheckoutTurn<'_> {
    pub(super) fn advance(&mut self, event: CartEvent, phones: &[Phone]) {
        let had_lines = !self.cart.lines.is_empty();
        self.cart.is_pickup &= self.shop.profile.checkout.pickup;
        self.review_stock();
        if had_lines && !self.cart.has_goods() {
            // The details are kept for another product, but there is nothing to press for.
            self.cart.pause();
            return self.reply.alert_owner("ordered something that the shop cannot supply");
        }
        let shown = self.cart.shown.take();
        let missing = self.missing();
        if let Some(&first) = missing.first() {
            if self.record_attempt(first, event, phones) {
                return;
            }
            return self.ask(&missing, event, phones);
        }
        let gives_up = self.record_attempt(Field::Confirmation, event, &[]);
        let Some(order) = self.shop.draft_order(&self.cart) else {
            self.reply.say_plain("order_stuck");
            return self.reply.leave_to_owner("has an order that cannot be totalled");
        };
        let is_same = shown.as_ref().is_some_and(|shown| has_same_summary(shown, &order));
        let was_seen = is_same && self.situation.last_reply == Visibility::Seen;
        if was_seen && event == CartEvent::Yes {
            return self.place(order);
        } else if gives_up
            || was_seen
                && (event == CartEvent::Failure
                    || event == CartEvent::Aside && !self.says_nothing_else)
        {
            self.reply.say("order_confirm_again", self.facts(&order));
        } else {
            if event == CartEvent::Yes && shown.is_some() && !is_same {
                self.reply.say_plain("order_changed");
            }
            if shown.is_none() && !order.is_pickup && places::is_only_a_town(&order.address) {
                self.reply.say_plain("order_landmark");
            }
            self.reply.say("order_summary", self.facts(&order));
            self.reply.gave_summary = true;
        }
        self.cart.summaries = self.cart.summaries.wrapping_add(u32::from(!is_same));
        let payload = format!("{CONFIRM_PAYLOAD}{}", self.cart.summaries);
        let button = self.reply.title("order_yes").map(|title| QuickReply { title, payload });
        self.reply.quick_replies = button.into_iter().collect();
        self.cart.shown = Some(Box::new(order));
    }

    fn missing(&self) -> Vec<Field> {
        let (cart, shop) = (&self.cart, self.shop);
        let destination = cart.full_address(&shop.zones).map(|text| shop.zones.destination(&text));
        let is_unplaced = destination.is_some_and(|to| match to.found {
            _ if to.name.is_some() => false,
            Location::Several(_) => true,
            _ => to.zone.is_none() && !shop.profile.delivery.is_empty(),
        });
        [
            (Field::Product, cart.lines.is_empty() || !cart.unclear.is_empty()),
            (Field::Option, cart.lines.iter().any(|line| shop.is_unfinished(line))),
            (Field::Quantity, cart.lines.iter().any(|line| line.is_count_open)),
            (Field::Phone, cart.phones.is_empty()),
            (Field::Place, is_unplaced),
            (Field::Name, cart.name.is_none()),
            (Field::Address, cart.address.is_none() && !cart.is_pickup),
        ]
        .into_iter()
        .filter_map(|(field, is_missing)| is_missing.then_some(field))
        .collect()
    }

    fn ask(&mut self, missing: &[Field], event: CartEvent, phones: &[Phone]) {
        match (missing[0], self.shop.open_line(&self.cart).map(|(line, _)| line.clone())) {
            (Field::Product, _) => return self.ask_product(),
            (Field::Option, Some(line)) => return self.ask_option(&line),
            (Field::Quantity, Some(line)) => return self.ask_quantity(&line),
            _ if event == CartEvent::Progress && self.has_new_goods => self.repeat_goods(),
            _ => {}
        }
        let problem = phones.first().filter(|_| missing.contains(&Field::Phone));
        match problem {
            Some(Phone::WrongLength(digits)) => {
                let count = self.reply.figure(digits);
                self.reply.say("order_phone_length", OrderFacts { count, ..OrderFacts::default() });
            }
            Some(Phone::Landline) => self.reply.say_plain("order_phone_landline"),
            Some(_) => self.reply.say_plain("order_phone_unknown"),
            None => {}
        }
        if missing.contains(&Field::Place) {
            let found = self.cart.destination(&self.shop.zones).map(|to| to.found);
            self.ask_district(&found.unwrap_or(Location::Nothing));
        }
        let is_vague = self.cart.address.as_deref().is_some_and(places::is_only_a_town);
        let wanted = [
            ("order_field_name", missing.contains(&Field::Name)),
            ("order_field_phone", missing.contains(&Field::Phone) && problem.is_none()),
            ("order_field_address", missing.contains(&Field::Address)),
            ("order_field_landmark", is_vague && !missing.contains(&Field::Place)),
        ];
        let wanted = wanted.iter().filter(|(_, is_wanted)| *is_wanted);
        let wanted: Vec<_> = wanted.map(|(name, _)| self.reply.render_plain(name)).collect();
        if !wanted.is_empty() {
            let missing = self.reply.list(&wanted, "and");
            self.reply.say("order_ask", OrderFacts { missing, ..OrderFacts::default() });
        }
        if missing.contains(&Field::Address) {
            self.offer_pickup();
        }
    }

    fn repeat_goods(&mut self) {
        let Some((items, _)) = self.shop.items(&self.cart) else { return };
        let line = |item: &OrderItem| {
            let facts = OrderFacts {
                item: item_name(&item.name, &item.label),
                count: self.reply.figure(item.quantity),
                is_many: item.quantity > 1,
                goods: self.reply.minor_amount(item.unit_price),
                ..OrderFacts::default()
            };
            self.reply.render("order_line", facts)
        };
        let items = items.iter().map(line).collect::<Vec<_>>().join("; ");
        self.reply.say("order_noted", OrderFacts { items, ..OrderFacts::default() });
    }

    pub(super) fn ask_district(&mut self, found: &Location) {
        let districts = match found {
            Location::Several(places) => places.iter().map(|place| place.district).collect(),
            _ => Vec::new(),
        };
        let choices = self.reply.list(&districts, "or");
        self.reply.say("order_ask_district", OrderFacts { choices, ..OrderFacts::default() });
        self.offer(&districts);
    }

    fn place(&mut self, draft: Order) {
        let (now, number) = (self.situation.now, self.situation.ledger.next_order_number());
        let order = Order { number, placed_at: now, updated_at: now, ..draft };
        self.reply.say("order_placed", self.facts(&order));
        if order.is_pickup {
            self.say_where_to_pick_up();
        }
        self.cart.close();
        if order.advance > 0
            && !self.offer_wallets(&order)
            && !self.intents.contains(&Intent::Payment)
        {
            self.say_how_to_pay(Some(order.advance));
        }
        self.reply.effects.push(Effect::PlaceOrder(Box::new(order)));
    }

    pub(super) fn facts(&self, order: &Order) -> OrderFacts {
        self.reply.order_facts(order)
    }
}
