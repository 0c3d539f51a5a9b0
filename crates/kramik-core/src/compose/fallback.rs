//! What a composed message becomes when it cannot go as it is.

use crate::message::{Action, Content, Message, Slide};
use crate::reply::{Card, Media, MediaKind};

/// The photos of an album as one message each. `None` for any other message.
pub fn singly(album: &Message) -> Option<Vec<Message>> {
    let Content::Media { kind, sources, .. } = &album.content else { return None };
    let single = |source| Content::Media { kind: *kind, sources: vec![source], caption: None };
    (sources.len() > 1).then(|| in_place_of(album, sources.iter().cloned().map(single).collect()))
}

/// What is left of a message without the pictures at these places among its media: nothing, if it
/// was only those pictures. `None` if it cannot be changed.
pub fn without_pictures(message: &Message, places: &[usize]) -> Option<Vec<Message>> {
    let mut is_lost = (0..).map(|place| places.contains(&place));
    let mut keeps_next = || is_lost.next() == Some(false);
    let contents = match message.content.clone() {
        Content::Media { kind: kind @ MediaKind::Image, mut sources, caption } => {
            sources.retain(|_| keeps_next());
            match sources.is_empty() {
                true => caption.map(Content::Text).into_iter().collect(),
                false => vec![Content::Media { kind, sources, caption }],
            }
        }
        Content::Cards(mut cards) => {
            cards.iter_mut().for_each(|card| drop(card.image.take_if(|_| !keeps_next())));
            vec![valid_cards(cards)]
        }
        // Every slide must have a picture, so each becomes a message of its own.
        Content::Interactive { text, action: Action::Carousel(slides), .. } => {
            let alone = |Slide { image, text, link }| Content::Interactive {
                header: keeps_next().then_some(Media { kind: MediaKind::Image, source: image }),
                text,
                action: Action::Link(link),
            };
            [Content::Text(text)].into_iter().chain(slides.into_iter().map(alone)).collect()
        }
        Content::Interactive { header: Some(_), text, action } => {
            vec![Content::Interactive { header: None, text, action }]
        }
        _ => return None,
    };
    Some(in_place_of(message, contents))
}

/// Meta refuses a card that has nothing but a title.
fn valid_cards(mut cards: Vec<Card>) -> Content {
    let is_bare =
        |card: &Card| card.image.is_none() && card.subtitle.is_none() && card.buttons.is_empty();
    if cards.iter().all(is_bare) {
        let titles: Vec<_> = cards.into_iter().map(|card| card.title).collect();
        return Content::Text(titles.join("\n"));
    }
    for card in cards.iter_mut().filter(|card| is_bare(card)) {
        card.subtitle = Some(card.title.clone());
    }
    Content::Cards(cards)
}

fn in_place_of(old: &Message, contents: Vec<Content>) -> Vec<Message> {
    let new = |content: Content| Message { is_from_cards: old.is_from_cards, ..content.into() };
    let mut messages: Vec<_> = contents.into_iter().map(new).collect();
    if let Some(last) = messages.last_mut() {
        last.quick_replies.clone_from(&old.quick_replies);
    }
    messages
}
