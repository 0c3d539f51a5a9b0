//! Counts the answers that get an order no further, and tells the owner before the buyer gives up.

use super::CheckoutTurn;
use super::phone::Phone;
use super::steps::CartEvent;
use crate::Intent;
use crate::state::{Field, TRIES_BEFORE_OWNER};

impl CheckoutTurn<'_> {
    /// Notes that `field` is about to be asked for. Returns whether the shop says that it is stuck.
    pub(super) fn record_attempt(
        &mut self,
        field: Field,
        event: CartEvent,
        phones: &[Phone],
    ) -> bool {
        let earlier = self.cart.asked.filter(|(asked, _)| *asked == field).map(|(_, tries)| tries);
        let has_failed = match field {
            Field::Phone if !phones.is_empty() => true,
            Field::Place => {
                earlier.is_some() && matches!(event, CartEvent::Progress | CartEvent::Failure)
            }
            _ => {
                earlier.is_some()
                    && (event == CartEvent::Failure || self.is_idle(event) || self.is_stray(event))
            }
        };
        let is_progress = event == CartEvent::Progress && !has_failed;
        // Details are progress, but they answer no question about the goods.
        let is_ignored = earlier.is_some()
            && self.cart.is_asking_about_goods()
            && is_progress
            && !self.has_new_goods;
        let tries = earlier
            .filter(|_| !(is_progress && self.has_new_goods))
            .unwrap_or(0)
            .saturating_add(has_failed.into());
        self.cart.asked = Some((field, tries));

        let field = format!("{field:?}").to_lowercase();
        let is_stuck = has_failed && tries == TRIES_BEFORE_OWNER;
        // A buyer who has given a number is too near an order to wait for a third try.
        let is_at_risk = (is_ignored || (has_failed && earlier.is_some()))
            && !self.cart.phones.is_empty()
            && !self.cart.was_reported;
        // After "ok" there is nothing that the shop failed to follow, so it just asks again.
        let apologises = is_stuck && !self.reading.is_acknowledgement && event != CartEvent::Aside;
        if apologises {
            self.reply.say_plain("order_stuck");
            self.reply.leave_to_owner(format!("is stuck on the {field} of an order"));
        } else if is_stuck || is_at_risk {
            self.reply.alert_owner(format!("has been asked twice for the {field} of an order"));
        }
        self.cart.was_reported |= (is_stuck || is_at_risk) && !self.cart.phones.is_empty();
        apologises
    }

    /// Whether the dialogue answered a message that asked nothing, when the order lacks only a yes
    /// or its goods. It may have been the answer, and the rules misread it.
    fn is_stray(&self, event: CartEvent) -> bool {
        event == CartEvent::Aside
            && (self.cart.is_asking(Field::Confirmation)
                || (self.cart.is_asking_about_goods() && !self.cart.phones.is_empty()))
            && !self.utterance.words.is_empty()
            && !self.utterance.is_question()
    }

    /// Whether a typed message for the order changed nothing. Asking for the total does not count.
    fn is_idle(&self, event: CartEvent) -> bool {
        event == CartEvent::Progress
            && self.cart.holds_the_same(&self.before.cart)
            && !self.before.cart.is_paused
            && self.message.payload.is_none()
            && !self.intents.contains(&Intent::Price)
    }
}
