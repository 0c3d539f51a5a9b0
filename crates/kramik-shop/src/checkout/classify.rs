//! Decides what a message does for the order, and what is left of it for the dialogue.

use kramik_core::event::CustomerMessage;

use super::CheckoutTurn;
use super::details::{DetailParser, VERBS};
use super::phone::Phone;
use super::steps::CartEvent;
use crate::language::{Item, Mention, OrderRole, Particle, Signal, mask};
use crate::payload::TITLE_PAYLOAD;
use crate::places::Location;
use crate::{DialogueState, Intent, Language};

/// A longer message that the shop cannot follow is left to the owner, and not taken for a failed answer.
const MAX_REMARK_WORDS: usize = 4;

#[derive(Default)]
pub(super) struct Classified {
    /// `None` if there is no order to go on with.
    pub event: Option<CartEvent>,
    pub phones: Vec<Phone>,
    /// The part of the message that the dialogue must answer. The turn's reading is of this part.
    pub rest: Option<CustomerMessage>,
}

impl Classified {
    pub fn only(event: CartEvent) -> Self {
        Self { event: Some(event), ..Self::default() }
    }
}

impl CheckoutTurn<'_> {
    pub(super) fn classify(&mut self) -> Classified {
        let asked_where = std::mem::take(&mut self.cart.asked_where);
        if let Some(phones) = self.take_attachments().filter(|_| self.utterance.words.is_empty()) {
            self.intents.push(Intent::Order);
            return Classified { event: Some(CartEvent::Progress), phones, rest: None };
        }
        let answer = self.classify_tap().or_else(|| self.classify_shown_answer());
        if let Some(classified) = answer.or_else(|| self.classify_short_answer()) {
            self.keep_language();
            if self.intents.is_empty() {
                self.intents.push(Intent::Order);
            }
            return classified;
        }
        if self.has_role(&[OrderRole::Cancel])
            && self.has_role(&[OrderRole::Negation])
            && self.reading.intents == [Intent::Other]
        {
            self.intents.push(Intent::Other);
            self.answer_cancel();
            return Classified::default();
        }
        if self.is_about_the_order() {
            return self.classify_order();
        }
        let names_place = || {
            let to = self.shop.zones.destination(&self.message.text);
            to.name.is_some() || to.found != Location::Nothing
        };
        if asked_where && self.reading.intents.iter().all(is_vague) && names_place() {
            self.reading.intents = vec![Intent::Delivery];
        }
        self.aside()
    }

    /// Passes the whole message to the dialogue.
    fn aside(&self) -> Classified {
        let event = self.cart.is_open.then_some(CartEvent::Aside);
        Classified { event, phones: Vec::new(), rest: Some(self.message.clone()) }
    }

    /// Keeps the chat's language, since a name, an address or a "sure" says little about it.
    fn keep_language(&mut self) {
        let is_new_script =
            self.reply.language == Language::Devanagari && self.message.payload.is_none();
        if self.before.has_spoken && !is_new_script {
            self.reply.language = self.before.language;
        }
    }

    fn classify_order(&mut self) -> Classified {
        let was_open = self.cart.is_open;
        if !was_open && self.hurries_placed_order() {
            self.intents.push(Intent::OrderStatus);
            self.tell_status();
            return Classified::default();
        }
        if !was_open && self.changes_placed_order() {
            self.intents.push(Intent::Order);
            self.reply.say_plain("order_change_owner");
            self.reply.leave_to_owner(format!(
                "wants to change order #{}",
                self.situation.orders[0].number
            ));
            return Classified::default();
        }
        if self.cart.lines.is_empty()
            && self.reading.names_goods
            && self.reading.mention == Mention::None
            && self.topic.is_none()
            && !self.has_phone()
        {
            // The dialogue knows how to say that the shop has no such thing.
            self.reply.alert_owner("wants to order something that is not in the catalogue");
            self.intents.clone_from(&self.reading.intents);
            self.reading.intents.push(Intent::Availability);
            return self.aside();
        }
        let is_browsing = self.reading.is_name_only
            && !self.has_role(VERBS)
            && self.reading.goods.refusals == 0
            && self.names_new_product()
            && !self.cart.is_asking_about_goods();
        if is_browsing {
            return self.aside();
        }
        if self.is_likely_yes()
            && !self.says_more_than_yes()
            && !self.has_role(&[OrderRole::Pickup])
        {
            return self.classify_yes();
        }
        let reuses_details = self.reuse_details();
        let speaks_of_pickup = self.take_pickup();
        let details =
            DetailParser::parse(self.shop, &self.cart, &self.reading, &mut self.utterance);
        let asks_to_order = self.reading.intents.contains(&Intent::Order);
        self.fill_cart(&details, asks_to_order || !was_open);
        if speaks_of_pickup && self.cart.is_pickup {
            self.cart.address = None;
        }
        // An address is a request for delivery.
        self.cart.is_pickup &= self.cart.address.is_none();
        let is_progress = !was_open
            || reuses_details
            || speaks_of_pickup
            || !details.phones.is_empty()
            || !self.cart.holds_the_same(&self.before.cart);
        if !is_progress {
            return self
                .classify_unused(asks_to_order || details.goods != 0 || details.has_contact());
        }
        if !details.has_contact() && !was_open {
            self.intents.clone_from(&self.reading.intents);
        } else if details.has_contact() || self.message.payload.as_deref() == Some(TITLE_PAYLOAD) {
            self.keep_language();
        }
        let rest = self.read_rest();
        if self.intents.is_empty() {
            self.intents.push(Intent::Order);
            self.intents.extend(rest.iter().flat_map(|_| &self.reading.intents));
        }
        Classified { event: Some(CartEvent::Progress), phones: details.phones, rest }
    }

    /// A yes with one unknown word may hold a wish, as "ok, spicy" does, so the summary shows it once.
    fn classify_yes(&mut self) -> Classified {
        self.cart.add_note(&self.utterance.typed(mask::extent(self.reading.goods.unexplained)));
        self.keep_language();
        self.intents.push(Intent::Order);
        Classified::only(if self.cart.note == self.before.cart.note {
            CartEvent::Yes
        } else {
            CartEvent::Progress
        })
    }

    /// Classifies a message that changed nothing in the open order.
    fn classify_unused(&mut self, is_for_the_order: bool) -> Classified {
        let reading = &self.reading;
        let holds_back = self.has_role(&[OrderRole::Later, OrderRole::No, OrderRole::Cancel])
            || reading.has(Signal::Later)
            || reading.has(Signal::Declines);
        let says_no_more = reading.intents.iter().all(|it| is_vague(it) || *it == Intent::Order)
            && reading.faq.is_none()
            && !reading.has(Signal::Detail)
            && self.message.attachments.is_empty();
        let is_remark = reading.signals.is_empty()
            && !self.utterance.is_question()
            && self.utterance.words.len() <= MAX_REMARK_WORDS;
        if self.asks_for_a_change() && !self.is_likely_yes() {
            // To go on to a summary would invite a yes to the very thing that they want changed.
            self.cart.add_note(&self.utterance.typed(0..self.utterance.words.len()));
            (self.cart.shown, self.cart.was_reported) = (None, true);
            self.reply.say_plain("order_change_unclear");
            self.reply
                .leave_to_owner("wants a change to their order that the shop could not follow");
            self.intents.push(Intent::Order);
            return Classified::default();
        }
        let event = if self.is_likely_yes() {
            CartEvent::Yes
        } else if !says_no_more || holds_back || !(is_for_the_order || is_remark) {
            return self.aside();
        } else if self.cart.is_paused
            || (is_for_the_order
                && self.reading.intents == [Intent::Order]
                && self.reading.goods.items.is_empty())
        {
            CartEvent::Progress
        } else {
            CartEvent::Failure
        };
        self.keep_language();
        self.intents.push(Intent::Order);
        Classified::only(event)
    }

    /// Whether a message that changed nothing was plainly meant to change the goods.
    fn asks_for_a_change(&self) -> bool {
        use OrderRole::*;
        let goods = &self.reading.goods;
        let is_settled = |item: &Item| {
            !item.is_refused && (item.is_named || !item.wants.is_empty() || item.quantity.is_some())
        };
        let has_sign = self.has_role(&[Remove, Instead, NotPrevious, NotNext, More])
            || goods.refusals != 0
            || self.utterance.has_particle(Particle::Swap);
        let is_in_cart =
            |count| self.cart.lines.iter().any(|line| line.quantity.unwrap_or(1) == count);
        let recounts = goods
            .wanted()
            .filter_map(|item| item.quantity)
            .any(|it| it.is_sure && !is_in_cart(it.count));
        (recounts || (has_sign && !goods.items.iter().any(is_settled)))
            && !self.cart.lines.is_empty()
            && !self.cart.is_asking_about_goods()
            && !self.utterance.is_question()
            && !self.has_role(&[Later, Cancel])
            && self.reading.intents.iter().all(|it| {
                is_vague(it)
                    || matches!(it, Intent::Order | Intent::Returns | Intent::Browse)
                        && !self.reading.has(Signal::Others)
            })
            && !self.reading.has(Signal::Declines)
            && !self.reading.has(Signal::Later)
    }

    /// The words that the order did not take, if they still ask something.
    fn read_rest(&mut self) -> Option<CustomerMessage> {
        if self.utterance.words.iter().all(|word| word.is_taken)
            && self.message.attachments.is_empty()
        {
            return None;
        }
        let text = self.utterance.remainder();
        let mut rest = CustomerMessage { text, payload: None, ..self.message.clone() };
        // The order has taken the goods in the pictures, so these ask for no price.
        rest.attachments.retain(|it| it.matches.is_none());
        let mut state = DialogueState { pending: None, ..self.before.clone() };
        if let Some(at) = self.current_product() {
            self.shop.set_topic(&mut state, at);
        }
        let mut reading = self.shop.read_in_context(
            &mut state,
            &rest,
            &self.shop.reader.utterance(&rest.text),
            self.situation,
        );
        let is_question =
            self.utterance.free_runs().into_iter().any(|run| self.utterance.surely_asks(run));
        reading.intents.retain(|intent| match intent {
            Intent::Order | Intent::Greeting | Intent::Thanks => false,
            Intent::Delivery | Intent::Other | Intent::Location | Intent::Hours => is_question,
            Intent::Availability => is_question || !reading.goods.items.is_empty(),
            Intent::Human => is_question || reading.signals.contains(&Signal::Complaint),
            Intent::Browse | Intent::SizeChart | Intent::OrderStatus => is_question,
            _ => true,
        });
        reading.signals.retain(|signal| *signal != Signal::Greets);
        if reading.mention == Mention::None && !reading.has_unknown_words && !reading.names_goods {
            reading.mention = self.current_product().map_or(Mention::None, Mention::One);
        }
        let has_more = !reading.intents.is_empty() || reading.faq.is_some();
        self.reading = reading;
        has_more.then_some(rest)
    }

    /// Whether the message names a product that is not in the cart, which holds others.
    fn names_new_product(&self) -> bool {
        let is_in_cart = |at: &usize| {
            self.cart.lines.iter().any(|line| line.product == self.shop.catalog.products[*at].id)
        };
        let is_new = match &self.reading.mention {
            Mention::One(at) => !is_in_cart(at),
            Mention::Unsure(among) => !among.iter().any(is_in_cart),
            Mention::None => false,
        };
        is_new && !self.cart.lines.is_empty() && self.cart.unclear.is_empty()
    }
}

/// Whether this is an intent that the rules also give to words they do not know.
pub(super) fn is_vague(intent: &Intent) -> bool {
    matches!(intent, Intent::Other | Intent::Availability)
}
