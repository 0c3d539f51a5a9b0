//! Takes an order in the middle of an ordinary chat.
//!
//! Checkout classifies each message first and keeps the words that belong to an order. The dialogue
//! answers what is left, and checkout then adds its own answers and its next request. So a
//! customer can give details in any order and ask anything between them.

mod attachments;
mod attempts;
mod choices;
mod classify;
mod details;
mod doubt;
mod edits;
mod facts;
mod fill;
mod follow_up;
mod gate;
mod goods;
mod interest;
mod manual;
mod orders;
mod page;
mod phone;
mod pickup;
mod questions;
mod quote;
mod remarks;
mod short_answers;
mod steps;
mod stock;
mod yes;

use kramik_core::event::CustomerMessage;
use kramik_core::reply::ReplyPart;

use self::classify::Classified;
pub(crate) use self::edits::Contribution;
pub use self::manual::{OrderLine, OrderRequest};
pub(crate) use self::phone::has_phone;
use self::steps::CartEvent;
use crate::dialogue::{Quote, comment_asks};
use crate::language::{OrderRole, Reading, Signal, Utterance};
use crate::memory::Memory;
use crate::reply::ReplyBuilder;
use crate::state::Cart;
use crate::{AnsweredBy, DialogueState, Effect, Intent, Shop, Situation, Turn, Visibility};

/// After this many unrelated messages in a row, the shop answers without pressing for the order.
const MAX_PROMPTED_ASIDES: u8 = 2;
/// The intents that checkout answers, and the dialogue does not.
const OWN_INTENTS: [Intent; 5] =
    [Intent::Order, Intent::OrderStatus, Intent::Cancel, Intent::Delivery, Intent::Payment];

/// The working state of one turn: the message, the cart and checkout's part of the reply.
pub(crate) struct CheckoutTurn<'a> {
    shop: &'a Shop,
    /// The state before this turn.
    before: &'a DialogueState,
    message: &'a CustomerMessage,
    situation: &'a Situation<'a>,
    utterance: Utterance,
    /// The reading of the whole message at first, and later of the words that the order left over.
    reading: Reading,
    memory: Memory,
    cart: Cart,
    reply: ReplyBuilder<'a>,
    /// The position of the product that "this" means.
    topic: Option<usize>,
    /// The product of the customer's page, if the message orders it beside an open cart.
    page_product: Option<usize>,
    intents: Vec<Intent>,
    /// Nothing else is said in this turn, so a summary is given in full.
    says_nothing_else: bool,
    has_new_goods: bool,
}

impl<'a> CheckoutTurn<'a> {
    pub fn new(
        shop: &'a Shop,
        before: &'a DialogueState,
        message: &'a CustomerMessage,
        situation: &'a Situation<'a>,
    ) -> Self {
        Self {
            shop,
            before,
            message,
            situation,
            utterance: shop.reader.utterance(&message.text),
            reading: Reading::default(),
            memory: Memory::default(),
            cart: before.cart.clone(),
            reply: ReplyBuilder::new(shop, before.language, situation.ledger),
            topic: None,
            page_product: None,
            intents: Vec::new(),
            says_nothing_else: true,
            has_new_goods: false,
        }
    }

    /// `quote` answers a question that the rules cannot.
    pub fn respond(mut self, quote: Option<&Quote>) -> Turn {
        let mut state = self.before.clone();
        self.reading =
            self.shop.read_in_context(&mut state, self.message, &self.utterance, self.situation);
        self.reply.language = state.language;
        let topic = state.product.as_deref().filter(|_| state.previous_product.is_none());
        let only_product = (self.shop.catalog.products.len() == 1).then_some(0);
        self.topic = topic.and_then(|id| self.shop.position(id)).or(only_product);
        self.memory = self.shop.memory(&state, self.situation.last_reply == Visibility::Seen);
        self.utterance.clear_roles(self.reading.goods.named | self.reading.goods.chosen);
        if let Some(Some((at, options))) = self.shop.shown(self.message)
            && !options.is_empty()
        {
            // An order for what was shown is for that very variant.
            let line = self.new_line(at, None, &options);
            self.cart.remember(line);
        }
        if self.cart.shown.is_some() {
            self.reading.goods.unexplained &= !self.utterance.mark_yeses();
        }
        self.follow_page();

        let Classified { mut event, phones, rest } = self.classify();
        state.language = self.reply.language;
        let mut answer = None;
        if let Some(rest) = rest {
            let turn = self.answer_rest(state.clone(), &rest, quote, &mut event);
            if turn.effects.contains(&Effect::HandOver) {
                self.cart.pause();
                self.reply = ReplyBuilder::new(self.shop, state.language, self.situation.ledger);
                return self.finish(turn.state.clone(), Some(turn));
            }
            (state, answer) = (turn.state.clone(), Some(turn));
        }
        self.says_nothing_else =
            !self.reply.has_text() && answer.as_ref().is_none_or(|it| it.reply.is_empty());
        match event {
            Some(CartEvent::Aside) => self.after_aside(answer.as_ref()),
            Some(event) => {
                (self.cart.is_paused, self.cart.asides, state.has_declined) = (false, 0, false);
                state.pending.take_if(|_| answer.is_none());
                self.follow_cart(&mut state, answer.is_some());
                self.advance(event, &phones);
            }
            None => {}
        }
        let is_silent =
            !self.reply.has_text() && answer.as_ref().is_none_or(|it| it.reply.is_empty());
        if is_silent && self.cart.is_open {
            self.answer_anyway();
        }
        if self.shop.has_unmatched_picture(self.message) {
            self.reply.leave_to_owner("sent a picture that matches no product");
        }
        let doubt = self.doubt(event, answer.as_ref());
        Turn { doubt, ..self.finish(state, answer) }
    }

    /// Answers a comment. The reply must stay one text, and can start no order.
    pub fn respond_to_comment(mut self) -> Turn {
        let (shop, message) = (self.shop, self.message);
        let mut state = self.before.clone();
        self.reading = shop.read_in_context(&mut state, message, &self.utterance, self.situation);
        let mut rest = self.reading.clone();
        rest.settled.extend([Intent::Order, Intent::Delivery, Intent::Payment]);
        let answer = shop.answer_comment(state, rest, message, self.situation);
        if !comment_asks(&self.reading, message) {
            return answer;
        }
        (self.reply.language, self.reply.is_comment) = (answer.state.language, true);
        self.note_interest(&answer.state);
        for intent in self.reading.open_intents().collect::<Vec<_>>() {
            match intent {
                Intent::Delivery => self.answer_delivery(&self.message.text),
                Intent::Payment => self.tell_payment_terms(&self.message.text),
                Intent::Order => self.reply.say_plain("order_invite"),
                _ => {}
            }
        }
        self.finish(answer.state.clone(), Some(answer))
    }

    /// Lets the dialogue answer the words that the order did not use, except for [`OWN_INTENTS`].
    fn answer_rest(
        &mut self,
        state: DialogueState,
        rest: &CustomerMessage,
        quote: Option<&Quote>,
        event: &mut Option<CartEvent>,
    ) -> Turn {
        let asked: Vec<_> = self.reading.open_intents().collect();
        let claims_payment = self.claims_payment();
        let mut reading = self.reading.clone();
        reading.settled.extend(OWN_INTENTS);
        if claims_payment {
            reading.settled.extend([Intent::Price, Intent::Photo, Intent::Other]);
        }
        let mut rest = rest.clone();
        rest.attachments.retain(|it| !claims_payment && !self.is_for_the_order(it));
        let turn = self.shop.answer_reading(state, reading, &rest, quote, self.situation);
        self.note_interest(&turn.state);
        self.note_early_wish();
        if claims_payment {
            self.intents = vec![Intent::Payment];
            self.acknowledge_payment();
            // Paying counts as a yes to the summary that was shown.
            *event = self.cart.shown.is_some().then_some(CartEvent::Yes).or(*event);
            return turn;
        }
        for &intent in &asked {
            match intent {
                Intent::Delivery => self.answer_delivery(&rest.text),
                Intent::Payment => self.answer_payment(&rest.text),
                Intent::OrderStatus if !asked.contains(&Intent::Cancel) => self.tell_status(),
                Intent::Cancel => self.answer_cancel(),
                Intent::Availability => self.invite_to_order(),
                _ => {}
            }
        }
        turn
    }

    /// Returns to the order after a message about something else, unless that would be pushy.
    fn after_aside(&mut self, answer: Option<&Turn>) {
        let is_choice =
            |part: &ReplyPart| matches!(part, ReplyPart::QuickReplies(_) | ReplyPart::Cards(_));
        let offers_choice = answer.is_some_and(|turn| turn.reply.iter().any(is_choice));
        let is_refusal = self.utterance.words.iter().any(|word| {
            word.is_cue("refuse")
                || word.is(&[OrderRole::Later])
                || (word.is(&[OrderRole::Negation]) && !self.has_role(&[OrderRole::Cancel]))
        });
        self.cart.is_paused |= self.reading.has(Signal::Later)
            || self.reading.has(Signal::Declines)
            || (is_refusal && !self.utterance.is_question());
        self.cart.asides = self.cart.asides.saturating_add((!self.says_nothing_else).into());
        if self.says_nothing_else {
            return;
        }
        let is_quiet = self.cart.is_paused
            || !self.cart.has_goods()
            || self.cart.asides > MAX_PROMPTED_ASIDES
            || offers_choice;
        if is_quiet {
            // A yes would now answer the last thing said, and not the summary.
            self.cart.shown = None;
        } else {
            self.advance(CartEvent::Aside, &[]);
        }
    }

    /// While a cart is open no message goes unanswered, not even "ok" or a sticker.
    fn answer_anyway(&mut self) {
        if self.cart.is_paused {
            self.reply.say_plain(if self.cart.lines.is_empty() { "later" } else { "order_kept" });
        } else {
            self.advance(CartEvent::Failure, &[]);
        }
    }

    /// Makes the product just ordered the chat's topic, which "this" refers to.
    fn follow_cart(&mut self, state: &mut DialogueState, was_answered: bool) {
        let last = self.cart.lines.last().and_then(|line| self.shop.position(&line.product));
        self.topic = last;
        if let Some(at) = last.filter(|_| self.has_new_goods && !was_answered) {
            self.shop.set_topic(state, at);
        }
    }

    /// Joins the dialogue's answer and checkout's into one turn.
    fn finish(mut self, mut state: DialogueState, answer: Option<Turn>) -> Turn {
        let is_collecting = self.cart.is_open && !self.cart.is_paused;
        let is_own = self.intents.contains(&Intent::Order);
        let product =
            self.topic.filter(|_| is_own).map(|at| self.shop.catalog.products[at].name.clone());
        let mut turn = answer.unwrap_or_else(|| Turn {
            state: DialogueState::default(),
            reply: Vec::new(),
            intents: Vec::new(),
            product: None,
            answered_by: AnsweredBy::Rules,
            effects: Vec::new(),
            is_fragment: false,
            is_half_of_picture: false,
            is_missed: false,
            unmet: Vec::new(),
            doubt: None,
            photo_card: None,
        });
        if self.reply.has_text() {
            turn.is_missed &= !is_own;
            turn.is_fragment = false;
            if turn.answered_by == AnsweredBy::Rules {
                state.holding_line_at = None;
            }
        }
        if self.reply.has_text() || !turn.reply.is_empty() {
            self.cart.is_summary_last = self.reply.gave_summary;
        }
        if self.reply.needs_owner {
            turn.answered_by = AnsweredBy::Owner;
            turn.effects.retain(|effect| !matches!(effect, Effect::CallOwner { .. }));
        }
        if !self.intents.is_empty() {
            turn.intents = self.intents;
        }
        turn.effects.append(&mut self.reply.effects);
        turn.unmet.append(&mut self.reply.unmet);
        state.cart = self.cart;
        let reply = self.reply.build_after(turn.reply);
        match reply.last() {
            Some(ReplyPart::QuickReplies(buttons)) => state.buttons.clone_from(buttons),
            Some(_) => state.buttons.clear(),
            None => {}
        }
        Turn {
            state,
            reply,
            product: turn.product.or(product),
            is_fragment: turn.is_fragment && !is_collecting,
            ..turn
        }
    }

    /// Whether the message has one of the order roles, in a taken word or not.
    fn has_role(&self, roles: &[OrderRole]) -> bool {
        self.utterance.words.iter().any(|word| word.is(roles))
    }
}
