//! What follows when a buyer goes quiet: one reminder for them, and word to the owner.

use std::ops::Range;
use std::time::Duration;

use kramik_core::Timestamp;
use kramik_core::event::CustomerMessage;

use super::CheckoutTurn;
use super::steps::CartEvent;
use super::stock::item_name;
use crate::state::{Line, Request};
use crate::wording::OrderFacts;
use crate::{DialogueState, Intent, Shop, Situation, Turn};

/// Meta's window is 24 hours, and the rest is room for a queue or a retry.
const WINDOW: Duration = Duration::from_secs(22 * 60 * 60);
const DAYTIME_HOURS: Range<i8> = 8..21;
/// The owner hears of a buyer who gave a phone number and then said nothing for this long.
const QUIET: Duration = Duration::from_mins(15);

impl Shop {
    /// When to call [`Shop::follow_up`]. `None` if this chat needs nothing.
    pub fn follow_up_due(&self, state: &DialogueState) -> Option<Timestamp> {
        self.reminder_due(state).into_iter().chain(self.report_due(state)).min()
    }

    fn report_due(&self, state: &DialogueState) -> Option<Timestamp> {
        let cart = &state.cart;
        let reminder = Duration::from_mins(self.profile.checkout.reminder_after_minutes.into());
        (cart.is_open && !cart.phones.is_empty() && !cart.was_reported)
            .then(|| state.last_message_at + QUIET.min(reminder))
    }

    /// The unfinished order in a line, for the owner. `None` if there is none.
    pub fn describe_cart(&self, state: &DialogueState) -> Option<String> {
        let cart = Some(&state.cart).filter(|cart| cart.is_open)?;
        let line = |line: &Line| {
            let label = match self.variants(line)[..] {
                [only] => only.label(),
                _ => {
                    line.wants.iter().map(|want| want.value.as_str()).collect::<Vec<_>>().join(" ")
                }
            };
            let name = self.product(&line.product).map_or(&line.product, |product| &product.name);
            format!("{} x {}", item_name(name, &label), line.quantity.unwrap_or(1))
        };
        let request = |request: &Request| {
            let names =
                request.choices.iter().filter_map(|id| Some(self.product(id)?.name.as_str()));
            let names =
                Some(names.collect::<Vec<_>>().join(" or ")).filter(|_| request.said.is_empty());
            Some(format!("{}?", names.unwrap_or_else(|| request.said.clone())))
                .filter(|it| it.len() > 1)
        };
        let goods: Vec<_> =
            cart.lines.iter().map(line).chain(cart.unclear.iter().filter_map(request)).collect();
        let contact: Vec<_> =
            cart.name.iter().chain(&cart.phones).chain(&cart.address).cloned().collect();
        let parts = [goods.join(", "), contact.join(", "), cart.note.clone().unwrap_or_default()];
        let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        (!parts.is_empty()).then(|| parts.join(". "))
    }

    fn reminder_due(&self, state: &DialogueState) -> Option<Timestamp> {
        let (cart, settings) = (&state.cart, &self.profile.checkout);
        let is_unwanted = cart.is_paused || cart.was_reminded || state.has_declined;
        if !settings.reminder || cart.lines.is_empty() || is_unwanted {
            return None;
        }
        let delay = Duration::from_secs(u64::from(settings.reminder_after_minutes) * 60);
        self.in_daytime(state.last_message_at + delay)
            .filter(|&due| due <= state.last_message_at + WINDOW)
    }

    /// Does whatever is due. At night or outside Meta's window, a reminder is marked as used and
    /// not sent.
    pub fn follow_up(&self, state: &DialogueState, situation: &Situation<'_>) -> Turn {
        let (now, message) = (situation.now, CustomerMessage::default());
        let mut turn = CheckoutTurn::new(self, state, &message, situation);
        turn.cart.upgrade();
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
        if self.report_due(state).is_some_and(|due| due <= now) {
            turn.cart.was_reported = true;
            turn.reply
                .alert_owner("gave a phone number, and went quiet before the order was placed");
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
