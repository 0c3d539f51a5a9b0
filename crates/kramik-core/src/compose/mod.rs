//! Turns a reply into the fewest messages that keep its meaning. Text is never cut to fit.

mod check;
mod fallback;
mod interactive;
mod split;

use check::{CARD_TEXT, MOST_CARDS};
pub use fallback::{singly, without_pictures};
pub use split::split;
pub(crate) use split::{ends_a_sentence, last_sentence_end};

use crate::channel::ChannelSpec;
use crate::message::{Content, Message};
use crate::reply::{Button, Card, Media, MediaKind, ReplyPart};

pub const MOST_PARTS: usize = 100;
pub const MOST_MESSAGES: usize = 100;
pub(crate) const TEXT_SEPARATOR: &str = "\n\n";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// Join texts, group photos and use captions.
    #[default]
    Auto,
    /// As `Auto`, and fold a photo, its text and its buttons into one card where they fit.
    Card,
    /// One message for each part. A text over the channel's limit is still split.
    AsIs,
}

/// The reply cannot be sent as it stands. Nothing of it is queued.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ComposeError {
    #[error("parts[{index}]: {problem}")]
    Part { index: usize, problem: String },
    #[error("parts: a reply needs at least one text, picture, card or template")]
    Empty,
    #[error(
        "parts: a reply holds at most {MOST_PARTS} parts and makes at most {MOST_MESSAGES} messages"
    )]
    TooLong,
}

pub fn compose(
    parts: &[ReplyPart],
    layout: Layout,
    spec: &ChannelSpec,
) -> Result<Vec<Message>, ComposeError> {
    if parts.len() > MOST_PARTS {
        return Err(ComposeError::TooLong);
    }
    // A channel with interactive messages has no cards, and `Auto` already folds into one message.
    let layout =
        if layout == Layout::Card && spec.interactive.is_some() { Layout::Auto } else { layout };
    let mut draft = Draft { contents: Vec::new(), layout, spec };
    let mut quick_replies = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        let refuse = |problem: String| ComposeError::Part { index, problem };
        check::check(part, spec).map_err(refuse)?;
        match part {
            ReplyPart::Text(text) => draft.push_text(text),
            ReplyPart::Media(media) => draft.push_media(media),
            ReplyPart::Cards(cards) => {
                draft
                    .contents
                    .extend(cards.chunks(MOST_CARDS).map(|cards| Content::Cards(cards.to_vec())));
            }
            ReplyPart::Buttons { text, buttons } => {
                text.iter().for_each(|text| draft.push_text(text));
                draft.push_buttons(buttons).map_err(refuse)?;
            }
            ReplyPart::QuickReplies(_) if !quick_replies.is_empty() => {
                return Err(refuse(
                    "a reply shows one set of quick replies, and this is a second".into(),
                ));
            }
            ReplyPart::QuickReplies(options) => quick_replies.clone_from(options),
            ReplyPart::MediaTemplate { media, buttons } => {
                draft.contents.push(Content::MediaTemplate {
                    media: media.clone(),
                    buttons: buttons.clone(),
                });
            }
            ReplyPart::Template(template) => {
                draft.contents.push(Content::Template(template.clone()))
            }
        }
    }
    let mut contents = draft.finish();
    if let Some(limits) = &spec.interactive {
        let options = std::mem::take(&mut quick_replies);
        contents = interactive::Rewriter { spec, limits, layout }.rewrite(contents, options);
    }
    let mut messages: Vec<Message> = contents.into_iter().map(Message::from).collect();
    if messages.len() > MOST_MESSAGES {
        return Err(ComposeError::TooLong);
    }
    for message in &mut messages {
        message.is_from_cards = shows_only_cards(message, parts);
    }
    // Quick replies go on the last message, because any later message removes them.
    messages.last_mut().ok_or(ComposeError::Empty)?.quick_replies = quick_replies;
    Ok(messages)
}

/// Whether the message has pictures, and the reply gave each of them only as a card's.
fn shows_only_cards(message: &Message, parts: &[ReplyPart]) -> bool {
    let is_only_a_cards = |media: &Media| {
        let is_shown = |card: &Card| !card.is_photo && card.image.as_ref() == Some(&media.source);
        parts
            .iter()
            .any(|part| matches!(part, ReplyPart::Cards(cards) if cards.iter().any(is_shown)))
            && !parts.iter().any(|part| matches!(part, ReplyPart::Media(own) if own == media))
    };
    let needs = message.media_needs();
    !needs.is_empty() && needs.iter().all(|need| is_only_a_cards(&need.media))
}

/// Contents whose texts are joined but not yet fitted to the channel.
struct Draft<'a> {
    contents: Vec<Content>,
    layout: Layout,
    spec: &'a ChannelSpec,
}

impl Draft<'_> {
    fn push_text(&mut self, text: &str) {
        match self.contents.last_mut() {
            Some(Content::Text(before)) if self.layout != Layout::AsIs => {
                before.push_str(TEXT_SEPARATOR);
                before.push_str(text);
            }
            _ => self.contents.push(Content::Text(text.to_owned())),
        }
    }

    fn push_media(&mut self, media: &Media) {
        let groups = self.layout != Layout::AsIs && media.kind == MediaKind::Image;
        match self.contents.last_mut() {
            Some(Content::Media { kind: MediaKind::Image, sources, .. })
                if groups && sources.len() < self.spec.images_per_message =>
            {
                sources.push(media.source.clone());
            }
            _ => self.contents.push(Content::Media {
                kind: media.kind,
                sources: vec![media.source.clone()],
                caption: None,
            }),
        }
    }

    fn push_buttons(&mut self, buttons: &[Button]) -> Result<(), String> {
        let Some(Content::Text(text)) = self.contents.pop() else {
            return Err("buttons need a text just before them".into());
        };
        self.contents.push(Content::Buttons { text, buttons: buttons.to_vec() });
        Ok(())
    }

    fn finish(self) -> Vec<Content> {
        let mut done: Vec<Content> = Vec::new();
        for content in self.contents {
            let folded = done.last().and_then(|before| match self.layout {
                Layout::AsIs => None,
                Layout::Auto => as_caption(before, &content, self.spec),
                Layout::Card => {
                    as_card(before, &content).or_else(|| as_caption(before, &content, self.spec))
                }
            });
            match (folded, content) {
                (Some(folded), _) => {
                    done.pop();
                    done.push(folded);
                }
                (None, Content::Text(text)) => done.extend(texts(&text, self.spec)),
                (None, Content::Buttons { text, buttons }) => {
                    let (lead, last) = text_above_buttons(&text, self.spec);
                    done.extend(texts(lead, self.spec));
                    done.push(Content::Buttons { text: last.to_owned(), buttons });
                }
                (None, content) => done.push(content),
            }
        }
        done
    }
}

fn texts(text: &str, spec: &ChannelSpec) -> Vec<Content> {
    split(text, spec.text).into_iter().map(|piece| Content::Text(piece.to_owned())).collect()
}

/// Splits a text into a lead and a last piece that fits above buttons, where the limit is lower.
fn text_above_buttons<'t>(text: &'t str, spec: &ChannelSpec) -> (&'t str, &'t str) {
    let text = text.trim();
    let mut last = split(text, spec.button_text).pop().unwrap_or(text);
    last = split(last, spec.text).pop().unwrap_or(last);
    text.split_at(text.len() - last.len())
}

fn as_caption(before: &Content, content: &Content, spec: &ChannelSpec) -> Option<Content> {
    let (Content::Media { kind, sources, caption: None }, Content::Text(text)) = (before, content)
    else {
        return None;
    };
    (*kind != MediaKind::Audio && spec.caption?.fits(text)).then(|| Content::Media {
        kind: *kind,
        sources: sources.clone(),
        caption: Some(text.clone()),
    })
}

fn as_card(before: &Content, content: &Content) -> Option<Content> {
    let Content::Media { kind: MediaKind::Image, sources, caption: None } = before else {
        return None;
    };
    let [image] = sources.as_slice() else { return None };
    let (text, buttons) = match content {
        Content::Text(text) => (text.trim(), Vec::new()),
        Content::Buttons { text, buttons } => (text.trim(), buttons.clone()),
        _ => return None,
    };
    let lines = match text.split_once('\n') {
        Some((title, rest)) if CARD_TEXT.fits(title) && CARD_TEXT.fits(rest.trim()) => {
            vec![title.trim(), rest.trim()]
        }
        _ => split(text, CARD_TEXT),
    };
    let (title, subtitle) = match lines.as_slice() {
        [title] => (title, None),
        [title, subtitle] => (title, Some((*subtitle).to_owned())),
        _ => return None,
    };
    Some(Content::Cards(vec![Card {
        is_photo: false,
        title: (*title).to_owned(),
        subtitle,
        image: Some(image.clone()),
        buttons,
    }]))
}

#[cfg(test)]
mod tests;
