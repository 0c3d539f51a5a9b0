//! Rewrites cards, buttons and quick replies for a channel that has only interactive messages.
//!
//! No picture, word or link is dropped: whatever such a message cannot hold is added to its text.

use std::collections::HashSet;

use super::{Layout, TEXT_SEPARATOR, text_above_buttons, texts};
use crate::channel::{ChannelSpec, InteractiveLimits, TextLimit};
use crate::message::{Action, Choice, Content, Link, Slide};
use crate::reply::{Button, ButtonAction, Card, Media, MediaKind, MediaSource, QuickReply};

pub struct Rewriter<'a> {
    pub spec: &'a ChannelSpec,
    pub limits: &'a InteractiveLimits,
    pub layout: Layout,
}

enum Piece {
    /// A finished message, which nothing more may join.
    Closed(Content),
    Open(Bubble),
}

/// What would be one bubble if the channel had no limits.
#[derive(Default)]
struct Bubble {
    media: Option<Media>,
    text: String,
    choices: Vec<Choice>,
    links: Vec<Link>,
}

impl Bubble {
    fn new(text: String, buttons: Vec<Button>) -> Self {
        let mut bubble = Self { text, ..Self::default() };
        for Button { title, action } in buttons {
            match action {
                ButtonAction::Url(url) => bubble.links.push(Link { title, url }),
                ButtonAction::Payload(payload) => {
                    bubble.choices.push(Choice { title, description: None, payload });
                }
            }
        }
        bubble
    }

    fn of_card(card: Card) -> Self {
        let text = card_text(&card);
        let media = card.image.map(|source| Media { kind: MediaKind::Image, source });
        Self { media, ..Self::new(text, card.buttons) }
    }

    fn has_taps(&self) -> bool {
        !(self.choices.is_empty() && self.links.is_empty())
    }

    fn write(&mut self, paragraph: &str) {
        if !(self.text.is_empty() || paragraph.is_empty()) {
            self.text.push_str(TEXT_SEPARATOR);
        }
        self.text.push_str(paragraph);
    }

    fn inline_links(&mut self) {
        let lines = self.links.drain(..).map(|link| format!("{}: {}", link.title, link.url));
        let lines: Vec<_> = lines.collect();
        self.write(&lines.join("\n"));
    }

    fn inline_choices(&mut self) {
        let line = |choice: &Choice| match &choice.description {
            Some(description) => format!("• {}: {description}", choice.title),
            None => format!("• {}", choice.title),
        };
        let lines: Vec<_> = self.choices.iter().map(line).collect();
        self.write(&lines.join("\n"));
    }
}

impl Rewriter<'_> {
    pub fn rewrite(&self, contents: Vec<Content>, quick_replies: Vec<QuickReply>) -> Vec<Content> {
        let mut pieces = Vec::new();
        contents.into_iter().for_each(|content| self.push(&mut pieces, content));
        if !(quick_replies.is_empty() || pieces.is_empty()) {
            let choices = quick_replies.into_iter().map(|QuickReply { title, payload }| Choice {
                title,
                description: None,
                payload,
            });
            match pieces.last_mut() {
                Some(Piece::Open(last)) => last.choices.extend(choices),
                _ => pieces
                    .push(Piece::Open(Bubble { choices: choices.collect(), ..Bubble::default() })),
            }
        }
        let fit = |piece| match piece {
            Piece::Closed(content) => vec![content],
            Piece::Open(bubble) => self.fit(bubble),
        };
        pieces.into_iter().flat_map(fit).collect()
    }

    fn push(&self, pieces: &mut Vec<Piece>, content: Content) {
        match content {
            Content::Text(text) => pieces.push(Piece::Open(Bubble::new(text, Vec::new()))),
            Content::Media { kind, mut sources, caption }
                if kind != MediaKind::Audio && sources.len() == 1 =>
            {
                let media = sources.pop().map(|source| Media { kind, source });
                let text = caption.unwrap_or_default();
                pieces.push(Piece::Open(Bubble { media, text, ..Bubble::default() }));
            }
            Content::Buttons { text, buttons } => self.join(pieces, Bubble::new(text, buttons)),
            Content::Cards(cards) => self.push_cards(pieces, cards),
            content => pieces.push(Piece::Closed(content)),
        }
    }

    fn push_cards(&self, pieces: &mut Vec<Piece>, cards: Vec<Card>) {
        if cards.len() > 1 {
            if let Some(slides) = cards.iter().map(|card| self.slide(card)).collect() {
                // A carousel must have a text above it.
                let titles: Vec<_> = cards.iter().map(|card| card.title.as_str()).collect();
                let text = self.take_lead(pieces).unwrap_or_else(|| titles.join("\n"));
                let action = Action::Carousel(slides);
                return pieces.push(Piece::Closed(Content::Interactive {
                    header: None,
                    text,
                    action,
                }));
            }
            if let Some(choices) = cards.iter().map(|card| self.row(card)).collect() {
                return self.join(pieces, Bubble { choices, ..Bubble::default() });
            }
        }
        for card in cards {
            self.join(pieces, Bubble::of_card(card));
        }
    }

    /// The card as a carousel slide, which needs a picture given by URL and exactly one link
    /// button.
    fn slide(&self, card: &Card) -> Option<Slide> {
        let (Some(image @ MediaSource::Url(_)), [Button { title, action: ButtonAction::Url(url) }]) =
            (&card.image, &card.buttons[..])
        else {
            return None;
        };
        let (text, link) = (card_text(card), Link { title: title.clone(), url: url.clone() });
        let fits = self.limits.carousel_text.fits(&text) && text.matches('\n').count() <= 2;
        fits.then(|| Slide { image: image.clone(), text, link })
    }

    /// A card with no picture and one thing to do is a row of a list.
    fn row(&self, card: &Card) -> Option<Choice> {
        let (None, [Button { action: ButtonAction::Payload(payload), .. }]) =
            (&card.image, &card.buttons[..])
        else {
            return None;
        };
        let fits = self.limits.row_title.fits(&card.title)
            && card.subtitle.iter().all(|text| self.limits.row_description.fits(text));
        fits.then(|| Choice {
            title: card.title.clone(),
            description: card.subtitle.clone(),
            payload: payload.clone(),
        })
    }

    /// Removes and returns the last piece, if it is a plain text short enough to head a carousel.
    fn take_lead(&self, pieces: &mut Vec<Piece>) -> Option<String> {
        let is_lead = |piece: &mut Piece| matches!(piece, Piece::Open(last) if last.media.is_none() && !last.has_taps() && self.spec.button_text.fits(&last.text));
        match pieces.pop_if(|piece| self.layout != Layout::AsIs && is_lead(piece))? {
            Piece::Open(lead) => Some(lead.text),
            Piece::Closed(_) => None,
        }
    }

    /// Adds `next` to the last bubble if that is plain text or a bare picture, and `next` has no
    /// picture. Otherwise `next` starts a new bubble.
    fn join(&self, pieces: &mut Vec<Piece>, next: Bubble) {
        match pieces.last_mut() {
            Some(Piece::Open(last))
                if self.layout != Layout::AsIs
                    && next.media.is_none()
                    && !last.has_taps()
                    && (last.media.is_none() || last.text.is_empty()) =>
            {
                last.write(&next.text);
                (last.choices, last.links) = (next.choices, next.links);
            }
            _ => pieces.push(Piece::Open(next)),
        }
    }

    fn fit(&self, mut bubble: Bubble) -> Vec<Content> {
        let action = self.choose_action(&mut bubble);
        let Bubble { media, text, .. } = bubble;
        let Some(action) = action else { return self.plain(media, &text) };
        let (lead, last) = text_above_buttons(&text, self.spec);
        let (header, mut contents) = if lead.is_empty() && !matches!(action, Action::List(_)) {
            (media, Vec::new())
        } else {
            (None, self.plain(media, lead))
        };
        contents.push(Content::Interactive { header, text: last.to_owned(), action });
        contents
    }

    /// Picks buttons, a list or a link. Whatever that cannot hold is added to the bubble's text.
    fn choose_action(&self, bubble: &mut Bubble) -> Option<Action> {
        let header_can_link =
            bubble.media.as_ref().is_none_or(|media| matches!(media.source, MediaSource::Url(_)));
        if bubble.choices.is_empty() && bubble.links.len() == 1 && header_can_link {
            return bubble.links.pop().map(Action::Link);
        }
        bubble.inline_links();
        let (limits, choices) = (self.limits, &bubble.choices);
        let hold = |most: usize, payload: TextLimit| {
            (1..=most).contains(&choices.len())
                && choices.iter().all(|choice| payload.fits(&choice.payload))
                && are_distinct(choices.iter().map(|choice| &choice.payload))
        };
        let fit_buttons = hold(limits.buttons, limits.button_payload)
            && are_distinct(choices.iter().map(|choice| &choice.title))
            && choices.iter().all(|choice| {
                choice.description.is_none() && super::check::TITLE.fits(&choice.title)
            });
        let action = match (fit_buttons, hold(limits.list_rows, limits.row_payload)) {
            (true, _) => Some(Action::Buttons(choices.clone())),
            (false, true) => Some(Action::List(choices.clone())),
            (false, false) => None,
        };
        // An interactive message must have a text.
        if action.is_none() || bubble.text.trim().is_empty() {
            bubble.inline_choices();
        }
        action
    }

    fn plain(&self, media: Option<Media>, text: &str) -> Vec<Content> {
        let Some(Media { kind, source }) = media else { return texts(text, self.spec) };
        let text = text.trim();
        let as_caption =
            !text.is_empty() && self.spec.caption.is_some_and(|limit| limit.fits(text));
        let caption = as_caption.then(|| text.to_owned());
        let mut contents = vec![Content::Media { kind, sources: vec![source], caption }];
        contents.extend(texts(if as_caption { "" } else { text }, self.spec));
        contents
    }
}

fn card_text(card: &Card) -> String {
    match &card.subtitle {
        Some(subtitle) => format!("{}\n{subtitle}", card.title),
        None => card.title.clone(),
    }
}

fn are_distinct<'a>(mut texts: impl Iterator<Item = &'a String>) -> bool {
    let mut seen = HashSet::new();
    texts.all(|text| seen.insert(text))
}

#[cfg(test)]
#[path = "interactive_tests.rs"]
mod tests;
