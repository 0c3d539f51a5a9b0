//! Folds a product's photo and its words into one card, which reaches the phone in one trip.

use kramik_core::reply::{Button, Card, MediaSource, ReplyPart};

pub(crate) const MAX_CARD_LINE_CHARS: usize = 80;

/// What a card would add to the answer that shows this photo.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PhotoCard {
    pub photo: MediaSource,
    pub price: String,
    /// `None` if the product is sold out.
    pub order: Option<Button>,
}

impl PhotoCard {
    /// Leaves the reply as it is, unless it is this photo and words that a card can hold whole.
    pub fn fold(&self, reply: &mut Vec<ReplyPart>) {
        let ([photo, ReplyPart::Text(words)]
        | [photo, ReplyPart::Text(words), ReplyPart::QuickReplies(_)]) = &reply[..]
        else {
            return;
        };
        let Some((title, subtitle)) =
            self.lines(words).filter(|_| *photo == ReplyPart::image(self.photo.clone()))
        else {
            return;
        };
        let card = Card {
            title,
            subtitle,
            image: Some(self.photo.clone()),
            buttons: self.order.iter().cloned().collect(),
            is_photo: true,
        };
        reply.splice(..2, [ReplyPart::Cards(vec![card])]);
    }

    /// The words are parted only where a sentence ends.
    fn lines(&self, words: &str) -> Option<(String, Option<String>)> {
        let fits =
            |line: &str| line.encode_utf16().count() <= MAX_CARD_LINE_CHARS && !line.contains('\n');
        let price = if words.contains(&self.price) { "" } else { &self.price };
        let is_sentence_end = |&at: &usize| {
            words[..at].ends_with(['.', '!', '?', '।'])
                && !words[at + 1..].starts_with(char::is_numeric)
        };
        let cuts = words.rmatch_indices(' ').map(|(at, _)| at).filter(is_sentence_end);
        [words.len()].into_iter().chain(cuts).find_map(|at| {
            let (title, rest) = (&words[..at], format!("{} {price}", &words[at..]));
            let subtitle = rest.trim();
            (fits(title) && fits(subtitle))
                .then(|| (title.to_owned(), (!subtitle.is_empty()).then(|| subtitle.to_owned())))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_keeps_every_word_and_names_the_price_once() {
        let card = PhotoCard {
            photo: MediaSource::Url("u".into()),
            price: "Rs. 1,800".into(),
            order: None,
        };
        let lines = |words: &str| {
            card.lines(words).map(|(title, subtitle)| (title, subtitle.unwrap_or_default()))
        };
        let long = format!("Here is {}.", "x".repeat(60));
        assert_eq!(lines("Here is Topi."), Some(("Here is Topi.".into(), "Rs. 1,800".into())));
        assert_eq!(
            lines(&format!("{long} It is Rs. 1,800. Which size?")),
            Some((long.clone(), "It is Rs. 1,800. Which size?".into()))
        );
        for too_much in [format!("{long} {long} {long}"), "word ".repeat(20), "One\nTwo".into()] {
            assert_eq!(lines(&too_much), None);
        }
    }
}
