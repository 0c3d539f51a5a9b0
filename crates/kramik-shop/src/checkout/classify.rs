//! Decides what a message does for the order, and what is left of it for the dialogue.

use kramik_core::event::CustomerMessage;

use super::CheckoutTurn;
use super::details::{DetailParser, Details, VERBS};
use super::phone::{self, Phone};
use super::steps::CartEvent;
use crate::language::{ChatContext, Kind, Mention, OrderRole, Signal, Utterance};
use crate::payload::{TITLE_PAYLOAD, is_choice_payload};
use crate::places::Location;
use crate::state::Line;
use crate::{DialogueState, Intent, Language};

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
        if let Some(classified) = self.classify_tap().or_else(|| self.classify_short_answer()) {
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

    fn is_about_the_order(&self) -> bool {
        let reading = &self.reading;
        let has = |intent| reading.open_intents().any(|open| open == intent);
        let has_phone = || !phone::find(&self.utterance).is_empty();
        let is_after_sale = reading.has(Signal::Complaint) || has(Intent::OrderStatus);
        let picks = self.message.payload.as_deref().is_some_and(is_choice_payload)
            || (self.before.pending.is_some() && reading.is_name_only);
        if picks || (is_after_sale && !(self.cart.is_open && has_phone())) {
            false
        } else if self.cart.is_open {
            !self.cart.is_paused
                || has(Intent::Order)
                || self.has_role(VERBS)
                || has_phone()
                || self.gives_detail()
        } else {
            let wants_call = has(Intent::Human) && !reading.has(Signal::Contact);
            let is_other_matter = match self.cart.interest {
                Some(_) => self.has_role(&[OrderRole::Paid, OrderRole::Cancel]),
                None => has(Intent::Cancel) || has(Intent::Payment) || wants_call,
            };
            has(Intent::Order) || (has_phone() && !is_other_matter)
        }
    }

    fn gives_detail(&self) -> bool {
        !self.reading.wants.is_empty()
            || self.reading.quantity.is_some()
            || self.has_role(&[OrderRole::AddressLabel, OrderRole::NameLabel])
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
        {
            // The dialogue knows how to say that the shop has no such thing.
            self.intents.clone_from(&self.reading.intents);
            self.reading.intents.push(Intent::Availability);
            return self.aside();
        }
        let is_browsing =
            self.reading.is_name_only && !self.has_role(VERBS) && self.names_new_product();
        if is_browsing {
            return self.aside();
        }
        let reuses_details = self.reuse_details();
        let offered = self.offered();
        let context = ChatContext { product: self.current_product(), offered: &offered };
        let details = DetailParser::parse(self.shop, &self.cart, context, &mut self.utterance);
        let asks_to_order = self.reading.intents.contains(&Intent::Order);
        self.fill_cart(&details, asks_to_order || !was_open);
        let is_progress = !was_open
            || reuses_details
            || details.has_contact()
            || details.note.is_some()
            || !details.goods.is_empty()
            || self.has_new_goods;
        if !is_progress {
            return self.classify_unused(asks_to_order);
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

    /// On "same address", fills the missing details from this chat's last order.
    fn reuse_details(&mut self) -> bool {
        if !self.has_role(&[OrderRole::SameAsBefore]) {
            return false;
        }
        self.utterance
            .words
            .iter_mut()
            .for_each(|word| word.is_taken |= word.is(&[OrderRole::SameAsBefore]));
        if let Some(last) = self.situation.orders.first() {
            self.cart.name.get_or_insert_with(|| last.name.clone());
            self.cart.address.get_or_insert_with(|| last.address.clone());
            if self.cart.phones.is_empty() {
                self.cart.phones.push(last.phone.clone());
            }
        }
        true
    }

    fn fill_cart(&mut self, details: &Details, asks_to_order: bool) {
        let lines = self.cart.lines.clone();
        self.cart.is_open = true;
        details.apply_to(&mut self.cart, &self.shop.zones);
        self.take_goods(&details.goods);
        if asks_to_order
            && lines.is_empty()
            && self.cart.lines.is_empty()
            && self.cart.choices.is_empty()
        {
            match (self.reading.mention.clone(), self.topic) {
                (Mention::Unsure(among), _) if !details.has_contact() => {
                    self.offer_products(&among)
                }
                (Mention::One(at), _) if !details.has_contact() => {
                    self.add_product(at);
                    let wants = &self.reading.wants;
                    self.cart.lines.iter_mut().for_each(|line| line.choose(wants));
                }
                (_, Some(at)) => self.add_product(at),
                _ => {}
            }
        }
        self.has_new_goods = self.cart.lines != lines;
    }

    /// Classifies a message that added nothing to the open order.
    fn classify_unused(&mut self, asks_to_order: bool) -> Classified {
        let is_remark = self.reading.intents.iter().all(is_vague)
            && self.reading.faq.is_none()
            && self.reading.signals.is_empty()
            && !self.reading.is_acknowledgement
            && self.message.attachments.is_empty()
            && !self.utterance.is_question();
        if asks_to_order && self.reading.intents.len() == 1 {
            self.intents.push(Intent::Order);
            Classified::only(CartEvent::Progress)
        } else if is_remark && self.cart.asked.is_some() && self.utterance.words.len() <= 3 {
            self.intents.push(Intent::Order);
            Classified::only(CartEvent::Failure)
        } else {
            self.aside()
        }
    }

    /// The words that the order did not take, if they still ask something.
    fn read_rest(&mut self) -> Option<CustomerMessage> {
        let text = self.utterance.remainder();
        let rest = CustomerMessage { text, payload: None, ..self.message.clone() };
        let mut state = DialogueState { pending: None, ..self.before.clone() };
        if let Some(at) = self.current_product() {
            self.shop.set_topic(&mut state, at);
        }
        let mut reading = self.shop.read_in_context(
            &mut state,
            &rest,
            &Utterance::new(&rest.text),
            self.situation,
        );
        let is_question =
            self.utterance.free_runs().into_iter().any(|run| self.utterance.asks(run));
        reading.intents.retain(|intent| match intent {
            Intent::Order | Intent::Greeting | Intent::Thanks => false,
            Intent::Delivery
            | Intent::Other
            | Intent::Availability
            | Intent::Location
            | Intent::Hours => is_question,
            Intent::Human => is_question || reading.signals.contains(&Signal::Complaint),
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
        is_new && !self.cart.lines.is_empty() && self.cart.choices.is_empty()
    }

    /// Whether the message only hurries a placed order. "Send it soon" starts no second one.
    fn hurries_placed_order(&self) -> bool {
        let allowed = [OrderRole::Yes, OrderRole::Remark, OrderRole::Confirm];
        self.situation.orders.first().is_some_and(|order| order.status.can_be_cancelled())
            && self.cart.interest.is_none()
            && self.message.context.is_none()
            && self.utterance.is_only(&[OrderRole::Want], &allowed)
    }

    /// Whether the message corrects a placed order. That may be packed, so only the owner changes
    /// it.
    fn changes_placed_order(&self) -> bool {
        let is_live =
            self.situation.orders.first().is_some_and(|order| order.status.can_be_cancelled());
        let corrects = self.has_role(&[
            OrderRole::NotPrevious,
            OrderRole::NotNext,
            OrderRole::Instead,
            OrderRole::Wrong,
        ]) || (self.has_role(&[OrderRole::Change])
            && !self.has_role(&[OrderRole::Order]))
            || self.utterance.words.iter().any(|word| word.text == "change");
        let only_details =
            !self.reading.intents.contains(&Intent::Order) && self.reading.mention == Mention::None;
        is_live && self.cart.interest.is_none() && (corrects || only_details)
    }

    /// Remembers the options that were asked about, so that an order need not repeat them.
    pub(super) fn note_interest(&mut self, state: &DialogueState) {
        let is_asked = self.reading.mention != Mention::None
            || !self.reading.wants.is_empty()
            || self.reading.intents.iter().any(|intent| intent.is_about_product());
        let Some(id) = state.product.as_ref().filter(|_| is_asked) else { return };
        if self.cart.lines.iter().any(|line| line.product == *id) {
            return;
        }
        let earlier = self.cart.interest.take().filter(|line| line.product == *id);
        let mut line = earlier.unwrap_or_else(|| Line { product: id.clone(), ..Line::default() });
        line.choose(&self.reading.wants);
        self.cart.interest = Some(line);
    }

    /// Invites an order if the message picks one variant and asks nothing, as "Black L" does.
    pub(super) fn invite_to_order(&mut self) {
        let has_chosen = !self.cart.is_open
            && !self.reading.wants.is_empty()
            && self.reading.intents.len() == 1
            && !self.utterance.is_question();
        // A colour alone reopens the question of size.
        let is_whole = |line: &&Line| {
            line.wants.len() == 1 || self.reading.wants.iter().any(|want| want.kind != Kind::Colour)
        };
        let line = self.cart.interest.as_ref().filter(|_| has_chosen).filter(is_whole);
        if line.is_some_and(|line| {
            self.available_variants(line).len() == 1 && self.shop.variants(line).len() == 1
        }) {
            self.reply.say_plain("order_invite");
        }
    }
}

/// Whether this is an intent that the rules also give to words they do not know.
pub(super) fn is_vague(intent: &Intent) -> bool {
    matches!(intent, Intent::Other | Intent::Availability)
}
