//! A message's trip from acceptance to the screen, and the typing dots.
//!
//! Each message draws its own trip, whatever is ahead of it. That is how text overtakes a photo.

use serde_json::Value;

use super::Model;
use super::schedule::Scheduled;
use crate::{Bubble, Millis};

const TYPING_LASTS_MS: Millis = 20_000;
const WHATSAPP_TYPING_LASTS_MS: Millis = 25_000;
/// How many bubbles a screen keeps, and how many wait for an offline phone. Beyond this, the oldest
/// is forgotten.
const BUBBLES_MAX: usize = 10_000;

impl Model {
    /// Starts the trip and schedules the echo. Returns when the message counts as accepted.
    pub(super) fn dispatch(
        &mut self,
        thread: usize,
        mut bubble: Bubble,
        as_sent: &Value,
        arrived_at: Millis,
        mut accepted_at: Millis,
    ) -> Millis {
        let is_whatsapp = self.is_whatsapp(thread);
        let (profile, rng) = (&self.setup.profile, &mut self.rng);
        let timings = &profile.timings;
        let has_media = !bubble.images.is_empty();
        let has_new_media = bubble.images.iter().any(|image| image.attachment_id.is_none());
        let trip = match (has_media, has_new_media) {
            (_, true) => timings.image_by_url,
            (true, false) => timings.image_by_id,
            (false, false) => timings.text,
        };
        let mut trip_ms = trip.draw(rng);
        if has_media && rng.f64() < profile.late_picture_rate {
            trip_ms += profile.late_picture_delay.draw(rng);
        }
        let previous = self.threads[thread].last_sent_at.replace(arrived_at);
        if previous.is_some_and(|at| (arrived_at - at).abs() < profile.burst_gap_ms) {
            trip_ms += profile.burst_delay.draw(rng);
        }
        if has_new_media && profile.answer_after_fetch && !is_whatsapp {
            accepted_at += timings.fetch.draw(rng);
        }
        let last_mile = timings.last_mile.draw(rng);
        let processed_at = accepted_at.max(arrived_at + trip_ms - last_mile);
        let lands_at = processed_at + last_mile + profile.customer_downlink_ms;

        bubble.accepted_at = accepted_at;
        bubble.timestamp = if profile.early_echo { accepted_at } else { processed_at };
        let card_images = bubble.cards.iter().filter(|card| card.image_url.is_some());
        self.counters.url_fetches += card_images.count() as u64;
        self.threads[thread].record(&bubble);
        self.threads[thread].screen.on_the_way += 1;
        self.emit_echo(thread, &bubble, as_sent);
        self.schedule.add(lands_at, Scheduled::Land { thread, bubble: Box::new(bubble) });
        accepted_at
    }

    pub(super) fn land(&mut self, at: Millis, thread: usize, mut bubble: Bubble) {
        let state = &mut self.threads[thread];
        if state.offline_until.is_some() {
            return push_bounded(&mut state.held, bubble);
        }
        state.screen.typing = false;
        state.screen.on_the_way = state.screen.on_the_way.saturating_sub(1);
        for card in bubble.cards.iter_mut().filter(|card| card.image_url.is_some()) {
            card.image_loaded_at = Some(at + self.draw(self.setup.profile.timings.card_image));
        }
        self.emit_receipts(at, thread, &bubble);
        self.show(at, thread, bubble);
    }

    pub(super) fn show(&mut self, at: Millis, thread: usize, mut bubble: Bubble) {
        bubble.shown_at = at;
        push_bounded(&mut self.threads[thread].screen.bubbles, bubble);
        self.note_change(thread);
    }

    pub(super) fn take_offline(&mut self, thread: usize, until: Millis) {
        self.threads[thread].offline_until = Some(until);
        self.schedule.add(until, Scheduled::PhoneBack { thread });
    }

    pub(super) fn phone_back(&mut self, at: Millis, thread: usize) {
        let state = &mut self.threads[thread];
        if state.offline_until.is_some_and(|until| until > at) {
            return;
        }
        state.offline_until = None;
        let mut held = std::mem::take(&mut state.held);
        held.sort_by_key(|bubble| bubble.timestamp);
        for bubble in held {
            self.land(at, thread, bubble);
        }
    }

    pub(super) fn set_typing(&mut self, at: Millis, thread: usize, on: bool) {
        let lasts =
            if self.is_whatsapp(thread) { WHATSAPP_TYPING_LASTS_MS } else { TYPING_LASTS_MS };
        let state = &mut self.threads[thread];
        if on && state.offline_until.is_some() {
            return;
        }
        if on {
            state.typing_until = at + lasts;
            self.schedule.add(state.typing_until, Scheduled::TypingLapses { thread });
        }
        if state.screen.typing != on {
            state.screen.typing = on;
            if on {
                state.screen.typing_lit_at = Some(at);
            }
            self.note_change(thread);
        }
    }

    pub(super) fn typing_lapses(&mut self, at: Millis, thread: usize) {
        // A later `typing_on` has moved the end, and has scheduled its own lapse.
        if self.threads[thread].typing_until <= at {
            self.set_typing(at, thread, false);
        }
    }

    fn note_change(&mut self, thread: usize) {
        let state = &mut self.threads[thread];
        state.screen.version += 1;
        if !std::mem::replace(&mut state.changed, true) {
            self.changed_threads.push(thread);
        }
    }
}

fn push_bounded(bubbles: &mut Vec<Bubble>, bubble: Bubble) {
    if bubbles.len() >= BUBBLES_MAX {
        bubbles.remove(0);
    }
    bubbles.push(bubble);
}
