//! Reads a message in context: the post, ad or picture that it came with, and the chat so far.

use kramik_core::event::CustomerMessage;

use super::shown::{has_picture_or_share, shows_something};
use crate::language::{Intent, Mention, Reading, Signal, Utterance};
use crate::payload::{self, Payload};
use crate::{DialogueState, Shop, Situation, Visibility};

impl Shop {
    pub(crate) fn read_in_context(
        &self,
        state: &mut DialogueState,
        message: &CustomerMessage,
        utterance: &Utterance,
        situation: &Situation<'_>,
    ) -> Reading {
        let is_seen = situation.last_reply == Visibility::Seen;
        if is_seen {
            state.previous_product = None;
        }
        let (shown, waiting) = (self.shown(message), state.pending.clone());
        match &shown {
            Some(Some((at, options))) => {
                self.set_topic(state, *at);
                (state.previous_product, state.shown_options) = (None, options.clone());
            }
            Some(None) => state.forget_topic(),
            None => {}
        }
        let mut reading = self.read(state, message, utterance, is_seen);
        let is_silent = reading.mention == Mention::None && utterance.words.is_empty();
        self.weigh_reading(message, utterance, &mut reading);
        self.keep_to_shown_variant(state, shown.is_some(), utterance, &mut reading);
        state.language = reading.language.unwrap_or(state.language);
        complete(state, message, &mut reading);
        // The picture is the answer to "which product?".
        if let Some(question) = waiting.filter(|_| is_silent && has_picture_or_share(message)) {
            question.restore(&mut reading);
            (reading.is_fragment, reading.is_half_of_picture) = (false, false);
        } else if self.awaits_picture(state, message, utterance, &reading) {
            (reading.is_fragment, reading.is_half_of_picture) = (true, true);
        }

        // The last reply turned to another product, and the customer wrote before seeing it.
        let needs_product = |intent: &Intent| {
            intent.is_about_product()
                || matches!(intent, Intent::Order | Intent::Discount | Intent::SizeChart)
        };
        if let (Mention::None, Some(before), Some(now)) =
            (&reading.mention, &state.previous_product, &state.product)
            && (reading.intents.iter().any(needs_product) || reading.has(Signal::Detail))
        {
            let both: Vec<_> = [before, now].iter().filter_map(|id| self.position(id)).collect();
            if !both.is_empty() {
                reading.mention = Mention::Unsure(both);
            }
        }
        reading
    }

    /// "This" is the variant that was shown, until the customer asks for another or for the range.
    fn keep_to_shown_variant(
        &self,
        state: &mut DialogueState,
        is_shown: bool,
        utterance: &Utterance,
        reading: &mut Reading,
    ) {
        state.shown_options.retain(|it| reading.wants.iter().all(|own| !own.is_same_option(it)));
        let topic = state.product.as_deref().and_then(|id| self.position(id));
        let is_meant = match reading.mention {
            Mention::None => is_shown || reading.intents.iter().any(|it| it.is_about_product()),
            Mention::One(at) => is_shown && Some(at) == topic,
            Mention::Unsure(_) => false,
        };
        let asks_for_range = reading.has(Signal::Others)
            || utterance.has_colour_word()
                && !reading.intents.contains(&Intent::Price)
                && !utterance.has_demonstrative();
        if is_meant && !asks_for_range {
            reading.wants.extend(state.shown_options.iter().cloned());
            reading.wants.sort_by_key(|want| want.kind);
        }
    }

    /// Whether the message asks about a "this" that the chat does not explain.
    fn awaits_picture(
        &self,
        state: &DialogueState,
        message: &CustomerMessage,
        utterance: &Utterance,
        reading: &Reading,
    ) -> bool {
        let repeats_itself = state.told_price
            && reading.intents == [Intent::Price]
            && reading.goods.items.is_empty();
        utterance.has_demonstrative()
            && (message.payload.is_none()
                && message.context.is_none()
                && message.attachments.is_empty())
            && !matches!(reading.mention, Mention::One(_))
            && reading.intents.iter().any(|it| it.is_about_product())
            && (state.product.is_none() || repeats_itself)
            && self.catalog.products.iter().any(|it| !it.photos.is_empty())
    }

    fn read(
        &self,
        state: &DialogueState,
        message: &CustomerMessage,
        utterance: &Utterance,
        is_seen: bool,
    ) -> Reading {
        if let Some(Payload::Pick { product, question }) =
            message.payload.as_deref().and_then(Payload::decode)
        {
            let mention = self.position(&product).map_or(Mention::None, Mention::One);
            // A product that has left the catalogue must not be replaced by the chat's.
            let has_unknown_words = mention == Mention::None;
            let mut reading = Reading { has_unknown_words, mention, ..Reading::default() };
            question.restore(&mut reading);
            return reading;
        }
        self.reader.read(&self.catalog, utterance, &self.memory(state, is_seen).context())
    }

    /// Makes a product the one that "this" refers to.
    pub(crate) fn set_topic(&self, state: &mut DialogueState, at: usize) {
        let id = &self.catalog.products[at].id;
        let is_same = state.product.as_ref() == Some(id);
        let colour = state.colour.take().filter(|_| is_same);
        let shown_options =
            if is_same { std::mem::take(&mut state.shown_options) } else { Vec::new() };
        // After one of a list, "the second one" still means the list's.
        let mut offered = std::mem::take(&mut state.offered);
        if offered.len() < 2 || !offered.contains(id) {
            offered.clear();
        }
        state.forget_topic();
        (state.product, state.colour, state.offered) = (Some(id.clone()), colour, offered);
        state.shown_options = shown_options;
    }
}

/// Fills in an intent that the message only implies, and marks a message that may be a fragment.
fn complete(state: &DialogueState, message: &CustomerMessage, reading: &mut Reading) {
    let is_named = reading.mention != Mention::None;
    let asks_nothing = reading.intents.iter().all(|&intent| intent == Intent::Greeting);
    let is_bare_picture = has_picture_or_share(message) && asks_nothing && !reading.is_name_only;
    reading.is_half_of_picture =
        is_bare_picture && message.attachments.iter().any(|it| it.matches.is_some());
    let answers_choice = state.pending.as_ref().filter(|_| is_named && reading.is_name_only);
    let is_unread = message.text.trim().is_empty() && shows_something(message);
    // The Page chooses the payload and the title of Get Started, so neither can be known.
    let opens_chat = message.payload.as_deref().is_some_and(|it| !payload::is_ours(it))
        && !is_named
        && reading.faq.is_none()
        && !message.text.contains('?')
        && reading.intents.iter().all(|it| matches!(it, Intent::Other | Intent::Availability));
    reading.is_fragment = message.payload.is_none()
        && answers_choice.is_none()
        && (is_bare_picture
            || is_unread
            || reading.intents == [Intent::Greeting]
            || (reading.is_name_only && is_named)
            || (message.attachments.is_empty() && reading.has(Signal::Nudge)));
    if opens_chat {
        *reading = Reading { intents: vec![Intent::Greeting], ..Reading::default() };
    } else if let Some(pending) = answers_choice {
        pending.clone().restore(reading);
    } else if is_bare_picture || (asks_nothing && is_named && !reading.has_unknown_words) {
        (reading.intents, reading.is_name_only) = (vec![Intent::Price], true);
    } else if reading.has(Signal::Detail)
        && !is_named
        && state.product.is_none()
        && state.offered.len() > 1
    {
        // "Which has a warranty?" is about all that was just listed.
        reading.intents = vec![Intent::Browse];
        reading.signals.push(Signal::Compare);
    } else if state.told_sold_out && reading.has(Signal::When) {
        reading.intents.retain(|&intent| intent != Intent::Delivery);
        reading.intents.push(Intent::Other);
        reading.signals.push(Signal::Restock);
    } else if reading.intents.is_empty() {
        reading.intents.push(Intent::Other);
    }
}
