//! Reads a message in context: the post, ad or picture that it came with, and the chat so far.

use kramik_core::event::{AttachmentKind, Context, CustomerMessage};

use crate::language::{ChatContext, Intent, Mention, Reading, Signal, Utterance};
use crate::payload::Payload;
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
        self.follow_context(state, message);
        let mut reading = self.read(state, message, utterance, is_seen);
        state.language = reading.language.unwrap_or(state.language);
        complete(state, message, &mut reading);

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

    /// Under a picture, a story or an ad, "this" is what they show and not the chat's product.
    fn follow_context(&self, state: &mut DialogueState, message: &CustomerMessage) {
        let linked = |key: &str| self.position(self.profile.posts.get(key)?);
        let by_title = |title: &str| match self.reader.read(
            &self.catalog,
            &self.reader.utterance(title),
            &ChatContext::default(),
        ) {
            Reading { mention: Mention::One(at), also, .. } if also.is_empty() => Some(at),
            _ => None,
        };
        let shown = match &message.context {
            Some(Context::Story { id }) => Some(linked(id)),
            Some(Context::Link { reference }) => {
                Some(linked(reference).or_else(|| self.position(reference)))
            }
            Some(Context::Ad { id, title, post_id }) => Some(
                linked(id)
                    .or_else(|| linked(post_id.as_deref()?))
                    .or_else(|| by_title(title.as_deref()?)),
            ),
            Some(Context::Message { .. }) | None => None,
        };
        let shared = || {
            let shares = message.attachments.iter().filter(|it| it.kind == AttachmentKind::Share);
            let links = shares.filter_map(|share| share.link.as_deref());
            links.flat_map(|link| link.split(['/', '?', '&', '='])).find_map(linked)
        };
        match if has_picture_or_share(message) { Some(shared()) } else { shown } {
            Some(Some(at)) => {
                self.set_topic(state, at);
                state.previous_product = None;
            }
            Some(None) => state.forget_topic(),
            None => {}
        }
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
        let colour = state.colour.take().filter(|_| state.product.as_ref() == Some(id));
        // After one of a list, "the second one" still means the list's.
        let mut offered = std::mem::take(&mut state.offered);
        if offered.len() < 2 || !offered.contains(id) {
            offered.clear();
        }
        state.forget_topic();
        (state.product, state.colour, state.offered) = (Some(id.clone()), colour, offered);
    }
}

pub(super) fn has_picture_or_share(message: &CustomerMessage) -> bool {
    let kinds = [AttachmentKind::Image, AttachmentKind::Video, AttachmentKind::Share];
    message.attachments.iter().any(|attachment| kinds.contains(&attachment.kind))
}

/// Fills in an intent that the message only implies, and marks a message that may be a fragment.
fn complete(state: &DialogueState, message: &CustomerMessage, reading: &mut Reading) {
    let is_named = reading.mention != Mention::None;
    let asks_nothing = reading.intents.iter().all(|&intent| intent == Intent::Greeting);
    let is_bare_picture = has_picture_or_share(message) && asks_nothing && !is_named;
    let answers_choice = state.pending.as_ref().filter(|_| is_named && reading.is_name_only);
    reading.is_fragment = message.payload.is_none()
        && answers_choice.is_none()
        && (is_bare_picture
            || reading.intents == [Intent::Greeting]
            || (reading.is_name_only && is_named)
            || (message.attachments.is_empty() && reading.has(Signal::Nudge)));
    if let Some(pending) = answers_choice {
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
