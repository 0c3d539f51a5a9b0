//! Answers questions about products and the shop: whatever in a message is not about an order.
//!
//! Invariant: a price is given only for a product that the customer named or was last told about.
//! When in doubt the shop asks. If it has no answer, it says so and alerts the owner.

mod answers;
mod browse;
mod comments;
mod compare;
mod context;
mod failed_reply;
mod model_facts;
mod offers;
mod photos;
mod pictures;
mod products;
mod shown;
mod subject;
mod topics;
mod unread;

use kramik_core::event::CustomerMessage;

pub(crate) use self::comments::comment_asks;
pub(crate) use self::model_facts::{Quote, product_quotes, shop_quotes};
pub use self::offers::{Offer, product_of_card};
pub(crate) use self::shown::{shows_something, with_links_as_shares};
use crate::language::{Intent, Mention, Reading, Signal};
use crate::reply::{ReplyBuilder, Unanswered};
use crate::turn::Doubt;
use crate::wording::Facts;
use crate::{AnsweredBy, DialogueState, Shop, Situation, Turn};

impl Shop {
    /// Answers the intents that checkout has not settled. `quote` answers what the rules cannot.
    pub(crate) fn answer_reading(
        &self,
        mut state: DialogueState,
        reading: Reading,
        message: &CustomerMessage,
        quote: Option<&Quote>,
        situation: &Situation<'_>,
    ) -> Turn {
        let mut reply = ReplyBuilder::new(self, state.language, situation.ledger);
        reply.product_before.clone_from(&state.product);
        self.answer(&mut reply, &mut state, &reading, message);
        if let Some(quote) = quote.filter(|_| reply.unanswered == Some(Unanswered::Unknown)) {
            reply.unanswered = None;
            quote.say(&mut reply);
        }
        self.conclude(reply, state, reading)
    }

    fn answer(
        &self,
        reply: &mut ReplyBuilder<'_>,
        state: &mut DialogueState,
        reading: &Reading,
        message: &CustomerMessage,
    ) {
        if topics::hand_over(reply, reading) {
            return;
        }
        topics::faq(reply, reading);
        self.answer_about_products(reply, state, reading, message);
        for intent in reading.open_intents() {
            match intent {
                // These intents are checkout's. One that it has not settled gets the holding line.
                Intent::Order
                | Intent::OrderStatus
                | Intent::Cancel
                | Intent::Delivery
                | Intent::Payment => reply.unanswered = Some(Unanswered::ForOwner),
                Intent::Browse
                    if reading.has(Signal::Compare) && compare::answer(reply, state, reading) => {}
                Intent::Browse => browse::answer(reply, state, reading),
                Intent::Discount => topics::discount(reply, reading),
                Intent::Returns | Intent::Location | Intent::Hours => topics::info(reply, intent),
                Intent::Human => topics::contact(reply),
                Intent::Other => topics::other(reply, state, reading),
                Intent::Greeting if reading.faq.is_none() && reply.is_empty() => {
                    reply.say_plain("welcome");
                }
                Intent::Thanks if reply.is_empty() => reply.say_plain("thanks"),
                _ => {}
            }
        }
        unread::answer(reply, state, message);
        if reading.has(Signal::Greets) && reading.intents != [Intent::Greeting] {
            reply.greet();
        }
    }

    /// Finishes the turn. If something is unanswered, it adds the holding line, which tells the
    /// customer that the owner will reply.
    fn conclude(
        &self,
        mut reply: ReplyBuilder<'_>,
        mut state: DialogueState,
        reading: Reading,
    ) -> Turn {
        let partly = !reply.is_empty();
        if partly && reply.unanswered.is_none() {
            state.holding_line_at = None;
        }
        if reply.unanswered.is_some() && (partly || state.holding_line_at.is_none()) {
            reply.say("holding", Facts { partly, ..Facts::default() });
            reply.alert_owner("asked something that the shop could not answer");
            state.holding_line_at = Some(state.last_message_at);
        }
        if !reply.is_empty() {
            let has_moved = |before: &String| state.product.as_ref().is_some_and(|id| id != before);
            state.previous_product = reply.product_before.take().filter(has_moved);
            (state.told_sold_out, state.told_price) = (reply.told_sold_out, reply.told_price);
        }
        if reading.has(Signal::Later) || reading.has(Signal::Declines) {
            state.has_declined = true;
        } else if reading.intents.contains(&Intent::Order) {
            state.has_declined = false;
        }
        let is_missed = reply.unanswered == Some(Unanswered::Unknown) && !reply.needs_owner
            || reply.lacks_a_fact
            || reply.is_unmatched;
        let named = if let Mention::One(at) = reading.mention { Some(at) } else { None };
        Turn {
            answered_by: if reply.unanswered.is_some() || reply.needs_owner {
                AnsweredBy::Owner
            } else {
                AnsweredBy::Rules
            },
            is_missed,
            doubt: doubt(&reply, &reading),
            unmet: std::mem::take(&mut reply.unmet),
            photo_card: reply.photo_card.take(),
            is_fragment: reading.is_fragment,
            is_half_of_picture: reading.is_half_of_picture,
            product: reply.product.or(named).map(|at| self.catalog.products[at].name.clone()),
            effects: std::mem::take(&mut reply.effects),
            reply: reply.build(),
            intents: if reading.intents.is_empty() { vec![Intent::Other] } else { reading.intents },
            state,
        }
    }
}

fn doubt(reply: &ReplyBuilder<'_>, reading: &Reading) -> Option<Doubt> {
    let is_open = |it: &Intent| {
        let needs_product =
            it.is_about_product() || matches!(it, Intent::SizeChart | Intent::Discount);
        it.is_courtesy()
            || matches!(it, Intent::Other | Intent::Order)
            || (needs_product && reply.is_unmatched)
    };
    let answers_nothing = reading.faq.is_none() && reading.intents.iter().all(is_open);
    match reply.unanswered {
        _ if reply.needs_owner => None,
        Some(Unanswered::Unknown) => Some(if answers_nothing { Doubt::Whole } else { Doubt::Part }),
        Some(Unanswered::ForOwner) => None,
        None => (reply.is_unmatched && answers_nothing).then_some(Doubt::Whole),
    }
}
