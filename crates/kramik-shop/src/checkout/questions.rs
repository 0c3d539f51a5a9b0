//! Answers about delivery and payment, from the owner's zones and settings alone.

use kramik_core::order::{Order, OrderStatus};

use super::CheckoutTurn;
use super::stock::item_name;
use crate::DeliveryZone;
use crate::language::{Mention, OrderRole};
use crate::places::{Destination, Location};
use crate::settings::PaymentMethod;
use crate::wording::OrderFacts;

/// More zones or places than these stop reading as a sentence.
const MAX_LISTED_ZONES: usize = 5;
const MAX_LISTED_PLACES: usize = 3;

impl<'a> CheckoutTurn<'a> {
    /// The place in the message, or else the one that the chat has already given.
    fn destination(&mut self, text: &str) -> Option<Destination> {
        let named = self.shop.zones.destination(text);
        if let Some(name) = &named.name {
            let is_clear = self.shop.zones.destination(name) == named;
            let district = named.district().filter(|_| !is_clear);
            self.cart.area =
                Some(district.map_or(name.clone(), |district| format!("{name}, {district}")));
        }
        if named.name.is_some() || named.found != Location::Nothing {
            return Some(named);
        }
        // "And to Xyz?" must not get the charge of the place before it.
        let may_name_another = self.reading.has_unknown_words;
        let last_order =
            || Some(self.shop.zones.destination(&self.situation.orders.first()?.address));
        let is_settled = self.cart.address.is_some()
            && !self.utterance.surely_asks(0..self.utterance.words.len());
        self.cart
            .destination(&self.shop.zones)
            .or_else(last_order)
            .filter(|_| !may_name_another || is_settled)
    }

    fn zone_facts(&self, zone: &DeliveryZone, place: String, charge: u64) -> OrderFacts {
        OrderFacts {
            place,
            charge: if charge == 0 { String::new() } else { self.reply.minor_amount(charge) },
            is_free: charge == 0,
            days: self.reply.figure(zone.days.as_deref().unwrap_or_default()),
            ..OrderFacts::default()
        }
    }

    /// The product that the message names and its price, if it has just one.
    fn named_price(&self) -> Option<(String, u64)> {
        let (Mention::One(at), [], None) = (
            &self.reading.mention,
            &self.reading.also[..],
            self.reading.quantity.filter(|&count| count > 1),
        ) else {
            return None;
        };
        let product = &self.shop.catalog.products[*at];
        let line = self
            .cart
            .interest
            .as_ref()
            .filter(|line| line.product == product.id && self.cart.lines.is_empty())?;
        let variants = self.available_variants(line);
        let price = variants.first()?.price;
        variants
            .iter()
            .all(|variant| variant.price == price)
            .then(|| (item_name(&product.name, ""), price.minor()))
    }

    pub(super) fn answer_delivery(&mut self, text: &str) {
        let price = self.named_price();
        let shop = self.shop;
        let destination = self.destination(text);
        let zone = destination.as_ref().and_then(|to| to.zone).map(|at| &shop.profile.delivery[at]);
        let (found, name) = destination.map_or((Location::Nothing, None), |to| (to.found, to.name));
        let goods = price
            .as_ref()
            .map(|(_, price)| *price)
            .or_else(|| shop.items(&self.cart).map(|(_, goods)| goods));
        let Some((zone, terms)) =
            zone.and_then(|zone| Some((zone, shop.terms(Some(zone), goods.unwrap_or(0))?)))
        else {
            if shop.profile.delivery.is_empty()
                || name.is_some()
                || self.has_role(&[OrderRole::Abroad])
            {
                self.reply.say_plain("delivery_unknown");
                return self
                    .reply
                    .leave_to_owner("asked about delivery to a place with no charge set");
            }
            self.cart.asked_where = true;
            return match found {
                Location::Several(_) => self.ask_district(&found),
                _ => self.list_zones(found == Location::OutsideValley),
            };
        };
        let facts = self.zone_facts(zone, name.unwrap_or_default(), terms.charge);
        self.reply.say("delivery_to", facts.clone());
        if let Some((item, price)) = price {
            let (goods, total) =
                (self.reply.minor_amount(price), self.reply.minor_amount(terms.total));
            self.reply.say("delivery_total", OrderFacts { item, goods, total, ..facts });
        }
        if !zone.cod || zone.advance.is_some() {
            self.say_cod_in(zone);
        }
    }

    fn list_zones(&mut self, is_outside_valley: bool) {
        let shop = self.shop;
        let zones = shop.profile.delivery.iter().enumerate();
        let zones: Vec<_> =
            zones.filter(|(at, _)| !(is_outside_valley && shop.zones.is_in_valley(*at))).collect();
        for (_, zone) in zones.iter().filter(|_| zones.len() <= MAX_LISTED_ZONES) {
            let spell = |name: &String| match name.eq_ignore_ascii_case("valley") {
                true => self.reply.render_plain("delivery_valley"),
                false => name.clone(),
            };
            let mut names: Vec<_> = zone.places.iter().take(MAX_LISTED_PLACES).map(spell).collect();
            names.extend((zone.places.len() > MAX_LISTED_PLACES).then(|| "…".to_owned()));
            let facts = self.zone_facts(zone, names.join(", "), zone.charge.minor());
            self.reply.say("delivery_zone", facts);
        }
        if let Some(from) = shop.profile.checkout.free_delivery_from {
            let goods = self.reply.amount(from);
            self.reply.say("delivery_free_from", OrderFacts { goods, ..OrderFacts::default() });
        }
        self.reply.say_plain("delivery_ask");
    }

    fn say_cod_in(&mut self, zone: &DeliveryZone) {
        let advance = zone.advance.filter(|advance| advance.minor() > 0);
        let advance = advance.map(|advance| self.reply.amount(advance)).unwrap_or_default();
        let template = if zone.cod { "payment_cod" } else { "payment_no_cod" };
        self.reply.say(template, OrderFacts { advance, ..OrderFacts::default() });
    }

    fn tell_cod(&mut self, text: &str) {
        let shop = self.shop;
        let zones = &shop.profile.delivery;
        let is_plain = |zone: &DeliveryZone| zone.cod && zone.advance.is_none();
        match self.destination(text).and_then(|to| to.zone) {
            Some(at) => self.say_cod_in(&zones[at]),
            None if zones.iter().all(is_plain) => self.reply.say_plain("payment_cod"),
            None if zones.iter().all(|zone| !zone.cod) => self.reply.say_plain("payment_no_cod"),
            None => {
                self.cart.asked_where = true;
                self.reply.say_plain("payment_cod_depends");
            }
        }
    }

    /// Tells the ways to pay, without sending a QR.
    pub(super) fn tell_payment_terms(&mut self, text: &str) {
        self.tell_cod(text);
        self.say_methods();
    }

    pub(super) fn answer_payment(&mut self, text: &str) {
        let asks_online = self.utterance.has(&[
            OrderRole::Qr,
            OrderRole::Esewa,
            OrderRole::Khalti,
            OrderRole::Bank,
        ]);
        let mut orders = self.situation.orders.iter();
        let owed = orders.find(|order| order.status == OrderStatus::AwaitingAdvance);
        let owed = owed.filter(|_| !self.cart.is_open);
        // Somebody who asks for the QR or the bank gets that, if the shop has it.
        let wants_other =
            self.utterance.has(&[OrderRole::Qr, OrderRole::Bank]) && self.method().is_some();
        if !wants_other && owed.is_some_and(|order| self.offer_wallets(order)) {
            return;
        }
        let owed = owed.map(Order::advance_due);
        if self.utterance.has(&[OrderRole::Cod]) || !(asks_online || owed.is_some()) {
            self.tell_cod(text);
        }
        if asks_online && owed.is_none() && self.method().is_none() {
            self.tell_cod(text);
            self.say_methods();
            if self.shop.profile.checkout.payment.is_empty()
                && self.shop.profile.checkout.wallets().is_empty()
            {
                self.say_how_to_pay(None);
            }
        } else if asks_online || owed.is_some() {
            self.say_how_to_pay(owed.filter(|&owed| owed > 0));
        } else if !self.utterance.has(&[OrderRole::Cod]) {
            self.say_methods();
        }
    }

    fn say_methods(&mut self) {
        let checkout = &self.shop.profile.checkout;
        let mut names: Vec<_> =
            checkout.payment.iter().map(|method| method.name.as_str()).collect();
        let wallets = checkout.wallets().into_iter().map(|it| -> &str { it.name() });
        names.extend(
            wallets.filter(|name| {
                checkout.payment.iter().all(|it| !it.name.eq_ignore_ascii_case(name))
            }),
        );
        if !names.is_empty() {
            let method = self.reply.list(&names, "or");
            self.reply.say("payment_methods", OrderFacts { method, ..OrderFacts::default() });
        }
    }

    /// The method that the message names, or else the first that has a QR.
    fn method(&self) -> Option<&'a PaymentMethod> {
        let methods = &self.shop.profile.checkout.payment;
        let is = |method: &PaymentMethod, name: &str| {
            method.name.to_lowercase().replace(['-', ' '], "").contains(name)
        };
        if self.utterance.has(&[OrderRole::Esewa, OrderRole::Khalti, OrderRole::Bank]) {
            return methods.iter().find(|method| {
                match (is(method, "esewa"), is(method, "khalti")) {
                    (true, _) => self.utterance.has(&[OrderRole::Esewa]),
                    (_, true) => self.utterance.has(&[OrderRole::Khalti]),
                    _ => self.utterance.has(&[OrderRole::Bank]),
                }
            });
        }
        methods.iter().find(|method| method.qr.is_some()).or(methods.first())
    }

    /// Returns whether the customer was given a button to pay by.
    pub(super) fn offer_wallets(&mut self, order: &Order) -> bool {
        self.reply.offer_wallets(order, self.situation.pay_links)
    }

    pub(super) fn say_how_to_pay(&mut self, amount: Option<u64>) {
        let advance = amount.map(|amount| self.reply.minor_amount(amount)).unwrap_or_default();
        let Some(method) =
            self.method().filter(|method| method.qr.is_some() || method.account.is_some())
        else {
            self.reply.say("payment_unknown", OrderFacts { advance, ..OrderFacts::default() });
            return self.reply.leave_to_owner("needs details for paying");
        };
        self.reply.photos.extend(method.photo().map(|photo| self.shop.source(&photo)));
        self.cart.sent_qr = true;
        let facts = OrderFacts {
            advance,
            method: method.name.clone(),
            account: method.account.clone().unwrap_or_default(),
            has_qr: method.qr.is_some(),
            ..OrderFacts::default()
        };
        self.reply.say("payment_how", facts);
    }
}
