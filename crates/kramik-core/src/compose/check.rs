//! Refuses a part that Meta would refuse or cut, before anything of its reply is sent.

use crate::channel::{ChannelSpec, TextLimit};
use crate::reply::{Button, ButtonAction, Card, MediaKind, ReplyPart};

pub const CARD_TEXT: TextLimit = TextLimit::Utf16Units(80);
pub const MOST_BUTTONS: usize = 3;
pub const MOST_CARDS: usize = 10;
pub const MOST_QUICK_REPLIES: usize = 13;
pub const TITLE: TextLimit = TextLimit::Utf16Units(20);
const PAYLOAD: TextLimit = TextLimit::Utf16Units(1000);

pub fn check(part: &ReplyPart, spec: &ChannelSpec) -> Result<(), String> {
    match part {
        ReplyPart::Text(text) | ReplyPart::Buttons { text: Some(text), .. }
            if text.trim().is_empty() =>
        {
            Err("the text is empty".into())
        }
        ReplyPart::Text(_) | ReplyPart::Media(_) => Ok(()),
        ReplyPart::Cards(cards) if cards.is_empty() => Err("there are no cards".into()),
        ReplyPart::Cards(cards) => each("card", cards, check_card),
        ReplyPart::Buttons { buttons, .. } => check_buttons(buttons, 1),
        ReplyPart::QuickReplies(options) => {
            count("quick replies", options.len(), 1, MOST_QUICK_REPLIES)?;
            each("quick reply", options, |option| {
                length("title", &option.title, TITLE)?;
                length("payload", &option.payload, PAYLOAD)
            })
        }
        ReplyPart::MediaTemplate { .. } if !spec.has_media_template => Err(format!(
            "{} has no media template; send the media, then text with buttons",
            spec.name
        )),
        ReplyPart::MediaTemplate { media, buttons } => match media.kind {
            MediaKind::Image | MediaKind::Video => check_buttons(buttons, 0),
            MediaKind::Audio | MediaKind::File => {
                Err("a media template holds an image or a video".into())
            }
        },
        ReplyPart::Template(_) if !spec.has_utility_templates => {
            Err(format!("{} has no utility templates", spec.name))
        }
        ReplyPart::Template(template)
            if template.name.is_empty() || template.language.is_empty() =>
        {
            Err("a template needs a name and a language".into())
        }
        ReplyPart::Template(template) if template.image.is_some() && spec.interactive.is_none() => {
            Err(format!("on {} a template's picture is fixed when the template is made", spec.name))
        }
        ReplyPart::Template(template)
            if template.image.is_some() && !template.header.is_empty() =>
        {
            Err("a template's header is a picture or a text, not both".into())
        }
        ReplyPart::Template(_) => Ok(()),
    }
}

fn check_card(card: &Card) -> Result<(), String> {
    length("title", &card.title, CARD_TEXT)?;
    if let Some(subtitle) = &card.subtitle {
        length("subtitle", subtitle, CARD_TEXT)?;
    }
    if card.subtitle.is_none() && card.image.is_none() && card.buttons.is_empty() {
        return Err("a card needs a subtitle, an image or a button besides its title".into());
    }
    check_buttons(&card.buttons, 0)
}

fn check_buttons(buttons: &[Button], fewest: usize) -> Result<(), String> {
    count("buttons", buttons.len(), fewest, MOST_BUTTONS)?;
    each("button", buttons, |button| {
        length("title", &button.title, TITLE)?;
        match &button.action {
            ButtonAction::Payload(payload) => length("payload", payload, PAYLOAD),
            ButtonAction::Url(_) => Ok(()),
        }
    })
}

fn each<T>(
    name: &str,
    items: &[T],
    check: impl Fn(&T) -> Result<(), String>,
) -> Result<(), String> {
    (1..).zip(items).try_for_each(|(number, item)| {
        check(item).map_err(|problem| format!("{name} {number}: {problem}"))
    })
}

fn count(name: &str, found: usize, fewest: usize, most: usize) -> Result<(), String> {
    if (fewest..=most).contains(&found) {
        return Ok(());
    }
    Err(format!("there are {found} {name}, and a message takes {fewest} to {most}"))
}

fn length(name: &str, text: &str, limit: TextLimit) -> Result<(), String> {
    if text.trim().is_empty() {
        Err(format!("the {name} is empty"))
    } else if limit.fits(text) {
        Ok(())
    } else {
        Err(format!(
            "the {name} has {} characters, and the limit is {}",
            limit.measure(text),
            limit.max()
        ))
    }
}
