//! Takes a language model's checked reading as the tap that means the same.

use kramik_core::event::CustomerMessage;

use super::Consultation;
use super::answer::{Checked, Goods, RejectedAnswer, check};
use crate::dialogue::Quote;
use crate::language::Quantity;
use crate::payload::{Payload, TITLE_PAYLOAD};
use crate::state::{Cart, Field, Line, Question, Request};
use crate::turn::Doubt;
use crate::{AnsweredBy, DialogueState, Effect, Intent, Shop, Situation, Turn};

impl Consultation {
    /// The turn that the model's answer leads to. It never places or cancels an order.
    pub fn turn(
        &self,
        shop: &Shop,
        answer: &str,
        situation: &Situation<'_>,
    ) -> Result<Turn, RejectedAnswer> {
        let checked = check(answer, &self.listing, shop)?;
        let is_missed = self.by_rules.is_missed || matches!(checked, Checked::Fact(_));
        // Once the rules find a buyer stuck, only a step forward spares the owner the alert.
        let is_stuck = self.by_rules.state.cart.is_stuck() && !self.before.cart.is_stuck();
        let turn = match (self.doubt, checked) {
            (Doubt::Whole, Checked::Order(goods)) => self.order(shop, &goods, situation),
            _ if is_stuck => None,
            (Doubt::Whole, Checked::Question(intent, goods)) => {
                self.question(shop, intent, goods.as_ref(), situation)
            }
            (Doubt::Whole, Checked::Fact(quote)) => self.fact(shop, quote, situation),
            (Doubt::Part, Checked::Fact(quote)) => {
                Some(shop.respond_quoting(&self.before, &self.message, Some(quote), situation))
                    .filter(|turn| turn.state.cart.holds_the_same(&self.by_rules.state.cart))
            }
            (Doubt::Part, _) => None,
        };
        let is_fit = |turn: &Turn| {
            !turn.reply.is_empty()
                && turn.effects.iter().all(|effect| matches!(effect, Effect::CallOwner { .. }))
        };
        let turn = turn.filter(is_fit).ok_or(RejectedAnswer::SettlesNothing)?;
        let answered_by = match turn.answered_by {
            AnsweredBy::Owner => AnsweredBy::Owner,
            _ => AnsweredBy::Llm,
        };
        Ok(Turn { answered_by, is_missed, is_fragment: false, doubt: None, ..turn })
    }

    /// The thing that the rules took for an order of goods that they could not find.
    fn new_request(&self) -> Option<&Request> {
        self.by_rules.state.cart.unclear.last().filter(|it| !self.before.cart.unclear.contains(it))
    }

    /// The state before the message, with the language and any wish that the rules found in it.
    fn start(&self) -> DialogueState {
        let (mut state, by_rules) = (self.before.clone(), &self.by_rules.state);
        state.language = by_rules.language;
        state.cart.note.clone_from(&by_rules.cart.note);
        state.cart.drop_from_note(self.new_request().map_or("", |request| &request.said));
        state
    }

    /// A tap with no words, so that none of them can count as a yes or as a payment.
    fn tap(&self, payload: Payload) -> Option<CustomerMessage> {
        // A payload that is too long gives way to one that would need the words.
        let payload = Some(payload.encode()).filter(|it| it != TITLE_PAYLOAD)?;
        Some(CustomerMessage {
            text: String::new(),
            payload: Some(payload),
            ..self.message.clone()
        })
    }

    fn fact(&self, shop: &Shop, quote: &Quote, situation: &Situation<'_>) -> Option<Turn> {
        let question = Question { intents: vec![Intent::Other], ..Question::default() };
        let product = quote.product.clone().unwrap_or_default();
        self.aside(shop, &self.tap(Payload::Pick { product, question })?, Some(quote), situation)
    }

    fn question(
        &self,
        shop: &Shop,
        intent: Intent,
        goods: Option<&Goods<'_>>,
        situation: &Situation<'_>,
    ) -> Option<Turn> {
        let mut question = Question { intents: vec![intent], ..Question::default() };
        if let Some(goods) = goods {
            // The rules may have read "price and photo", and missed only the product.
            let is_also_asked =
                |it: &&Intent| **it != intent && matches!(it, Intent::Price | Intent::Photo);
            question.intents.extend(self.by_rules.intents.iter().filter(is_also_asked));
            let at = shop.position(&goods.product.id)?;
            let wants =
                goods.options.iter().map(|it| shop.reader.options.want(at, &it.name, &it.value));
            question.wants = wants.collect::<Option<_>>()?;
            question.quantity = goods.quantity;
        }
        let product = goods.map(|goods| goods.product.id.clone()).unwrap_or_default();
        let mut tap = self.tap(Payload::Pick { product, question })?;
        if intent == Intent::Delivery {
            // The place is read from the customer's own words.
            tap.text.clone_from(&self.message.text);
        }
        self.aside(shop, &tap, None, situation)
    }

    /// Answers a tap that asks something, and leaves the order as it was.
    fn aside(
        &self,
        shop: &Shop,
        tap: &CustomerMessage,
        quote: Option<&Quote>,
        situation: &Situation<'_>,
    ) -> Option<Turn> {
        let mut start = self.start();
        if start.cart.is_open {
            // A failed answer still counts, or a model that misreads would hide a stuck buyer.
            let by_rules = self.by_rules.state.cart.asked;
            start.cart.asked =
                by_rules.filter(|&(field, _)| start.cart.is_asking(field)).or(start.cart.asked);
        }
        Some(shop.respond_quoting(&start, tap, quote, situation))
            .filter(|turn| turn.state.cart.holds_the_same(&start.cart))
    }

    fn order(&self, shop: &Shop, goods: &Goods<'_>, situation: &Situation<'_>) -> Option<Turn> {
        let (mut start, id) = (self.start(), &goods.product.id);
        // With no open cart, a tap on an option is taken for a stray one from an earlier order.
        start.cart.is_open = true;
        let line = line_for(shop, &mut start.cart, id);
        let quantity = goods.quantity.or(self.new_request().and_then(|it| it.line.quantity));
        // A line holds one unless it says otherwise, and any other count is the customer's to give.
        let is_change = |count: &u32| *count != line.quantity.unwrap_or(1);
        line.count(quantity.filter(is_change).map(|count| Quantity::of(count).doubted()));

        let options = goods.options.iter().map(|it| (it.name.clone(), Some(it.value.clone())));
        let tap = self.tap(Payload::Choose { product: id.clone(), options: options.collect() })?;
        let turn = shop.respond(&start, &tap, situation);
        // An order that changes nothing would only have the same question asked again.
        let meaning = |cart: &Cart| -> Vec<_> {
            let of = |it: &Line| (shop.variants(it), it.quantity, it.must_choose);
            cart.lines.iter().map(of).collect()
        };
        let is_new = self.before.cart.lines.iter().all(|line| line.product != *id);
        let is_taken = turn.state.cart.is_open && turn.doubt.is_none() && !turn.is_missed;
        (is_taken && (is_new || meaning(&turn.state.cart) != meaning(&self.before.cart)))
            .then_some(turn)
    }
}

/// The line that a tap on one of the product's options will change, or start from.
fn line_for<'c>(shop: &Shop, cart: &'c mut Cart, id: &str) -> &'c mut Line {
    let is_own = |line: &Line| line.product == id;
    let unfinished = cart.lines.iter().position(|line| is_own(line) && shop.is_unfinished(line));
    if let Some(at) = unfinished.or_else(|| cart.lines.iter().rposition(is_own)) {
        return &mut cart.lines[at];
    }
    // A new product answers "which one?", and inherits what was said of the unclear thing.
    let is_answer = cart.is_asking(Field::Product) && !cart.unclear.is_empty();
    let request = is_answer.then(|| cart.unclear.remove(0));
    cart.drop_from_note(request.as_ref().map_or("", |request| &request.said));
    let earlier = request.map(|request| request.line).or(cart.forget_interest(id));
    cart.remember(Line { product: id.to_owned(), ..earlier.unwrap_or_default() });
    cart.interest.get_or_insert_default()
}
