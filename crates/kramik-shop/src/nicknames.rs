//! Nicknames that reading alone would miss, such as "305" or "tiktok wala". A number and a word
//! with a meaning of its own never count as a product's name, so these are matched as written.

use kramik_core::event::{Context, CustomerMessage};

use crate::checkout::has_phone;
use crate::shop::Nickname;
use crate::tokens::{MAX_CHARS, is_number, tokenise, words};
use crate::{DialogueState, Shop, Situation};

/// After these words, a number is an amount or part of an address.
const BEFORE_OTHER_NUMBERS: [&str; 9] =
    ["rs", "npr", "रु", "under", "below", "house", "ghar", "room", "flat"];

impl Shop {
    /// The longest come first.
    pub(crate) fn nicknames_that_reading_misses(&self) -> Vec<Nickname> {
        let missed = |(nickname, id): &(String, String)| {
            let product = self.position(id)?;
            let is_found =
                self.titled(&format!("{nickname} ko price")).is_some_and(|it| it.0 == product);
            Some(Nickname { words: words(nickname), product })
                .filter(|it| !is_found && !it.words.is_empty())
        };
        let mut all: Vec<_> = self.profile.nicknames.iter().filter_map(missed).collect();
        all.sort_by_key(|it| std::cmp::Reverse(it.words.len()));
        all
    }

    /// The message with the product's name in place of each such nickname. `None` if it has none.
    pub(crate) fn with_nicknames_spelt_out(
        &self,
        state: &DialogueState,
        message: &CustomerMessage,
        situation: &Situation<'_>,
    ) -> Option<CustomerMessage> {
        if self.literal_nicknames.is_empty() || message.payload.is_some() {
            return None;
        }
        let mut text: String = message.text.chars().take(MAX_CHARS).collect();
        let tokens = tokenise(&text);
        let gives_details = state.cart.is_open
            && state.cart.has_goods()
            && !state.cart.is_paused
            && state.cart.address.is_none()
            || has_phone(&self.reader.utterance(&text));
        let is_another_number = |at: usize, word: &String| {
            at > 0 && (gives_details || BEFORE_OTHER_NUMBERS.contains(&&*tokens[at - 1].text))
                || state.cart.has_goods() && gives_details
                || situation.orders.iter().any(|order| order.number.to_string() == *word)
        };
        let (mut found, mut at) = (Vec::new(), 0);
        while at < tokens.len() {
            let nickname = self.literal_nicknames.iter().find(|it| {
                tokens[at..].iter().map(|token| &token.text).take(it.words.len()).eq(&it.words)
                    && !matches!(&it.words[..], [word] if is_number(word) && is_another_number(at, word))
            });
            let end = at + nickname.map_or(1, |it| it.words.len());
            found.extend(
                nickname.map(|it| (tokens[at].span.start..tokens[end - 1].span.end, it.product)),
            );
            at = end;
        }
        let first = &self.catalog.products[found.first()?.1];
        // The context tells the product from another of the same name.
        let has_namesake =
            self.catalog.products.iter().any(|it| it.name == first.name && it.id != first.id);
        let context = has_namesake.then(|| Context::Product { id: first.id.clone() });
        for (span, product) in found.into_iter().rev() {
            text.replace_range(
                span,
                if has_namesake { "yo" } else { &self.catalog.products[product].name },
            );
        }
        Some(CustomerMessage {
            text,
            context: context.or(message.context.clone()),
            ..message.clone()
        })
    }
}
