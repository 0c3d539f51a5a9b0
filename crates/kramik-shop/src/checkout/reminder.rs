//! The one reminder that an abandoned cart gets.

use std::ops::Range;
use std::time::Duration;

use kramik_core::Timestamp;
use kramik_core::event::CustomerMessage;

use super::CheckoutTurn;
use super::steps::CartEvent;
use super::stock::item_name;
use crate::state::Line;
use crate::wording::OrderFacts;
use crate::{DialogueState, Intent, Shop, Situation, Turn};

/// Meta's window is 24 hours, and the rest is room for a queue or a retry.
const WINDOW: Duration = Duration::from_secs(22 * 60 * 60);
const DAYTIME_HOURS: Range<i8> = 8..21;

impl Shop {
    /// When to call [`Shop::remind`]. `None` if this chat is to get no reminder.
    pub fn reminder_due(&self, state: &DialogueState) -> Option<Timestamp> {
        let (cart, settings) = (&state.cart, &self.profile.checkout);
        let is_unwanted = cart.is_paused || cart.was_reminded || state.has_declined;
        if !settings.reminder || cart.lines.is_empty() || is_unwanted {
            return None;
        }
        let delay = Duration::from_secs(u64::from(settings.reminder_after_minutes) * 60);
        self.in_daytime(state.last_message_at + delay)
            .filter(|&due| due <= state.last_message_at + WINDOW)
    }

    /// Builds the reminder. At night or outside Meta's window, it is marked as used and not sent.
    pub fn remind(&self, state: &DialogueState, situation: &Situation<'_>) -> Turn {
        let (now, message) = (situation.now, CustomerMessage::default());
        let mut turn = CheckoutTurn::new(self, state, &message, situation);
        let is_due = self.reminder_due(state).is_some_and(|due| due <= now);
        let is_in_time = now <= state.last_message_at + WINDOW && self.in_daytime(now) == Some(now);
        let is_left = |line: &Line| {
            let product = &self.catalog.products[self.position(&line.product)?];
            (!turn.available_variants(line).is_empty()).then(|| item_name(&product.name, ""))
        };
        let names: Vec<_> = state.cart.lines.iter().filter_map(is_left).collect();
        turn.cart.was_reminded |= is_due;
        if is_due && is_in_time && !names.is_empty() {
            let items = turn.reply.list(&names, "and");
            turn.reply.say("order_reminder", OrderFacts { items, ..OrderFacts::default() });
            turn.advance(CartEvent::Aside, &[]);
        }
        turn.intents.push(Intent::Order);
        // The window runs from the customer's last message, so the state is not resumed.
        turn.finish(state.clone(), None)
    }

    /// `moment` itself, or the next morning if it falls at night.
    fn in_daytime(&self, moment: Timestamp) -> Option<Timestamp> {
        let local = jiff::Timestamp::from_millisecond(moment.millis()).ok()?;
        let local = local.to_zoned_datetime(self.profile.timezone.clone());
        if DAYTIME_HOURS.contains(&local.hour()) {
            return Some(moment);
        }
        let day = if local.hour() < DAYTIME_HOURS.start {
            local.date()
        } else {
            local.date().tomorrow().ok()?
        };
        let morning = day
            .at(DAYTIME_HOURS.start, 0, 0, 0)
            .to_zoned_datetime(self.profile.timezone.clone())
            .ok()?;
        Some(Timestamp::from_millis(morning.timestamp().as_millisecond()))
    }
}
