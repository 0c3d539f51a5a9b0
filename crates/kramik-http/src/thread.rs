//! Turns a conversation's stored entries and parts into the bubbles of one page.

use kramik_core::event::{Attachment, AttachmentKind, Context, Echo, Event, Signal};
use kramik_core::inbox::{Entry, InboxEntry};
use kramik_core::lane::{Part, PartState, TAG_PREFIX};
use kramik_core::message::{Action, Author, Content, Message};
use kramik_core::reply::{Button, Media, MediaKind};
use kramik_core::{PartSeq, ReplyId, Timestamp};
use kramik_store::{Forward, History};

use crate::badge::Badge;

/// Most entries are echoes and receipts, which show only as a part's state.
pub const ENTRIES_PER_PAGE: usize = 200;
pub const PARTS_PER_PAGE: usize = 50;

#[derive(Default)]
pub struct Bubble {
    /// `customer`, `bot`, `person` or `note`.
    pub side: &'static str,
    pub at: Timestamp,
    pub text: String,
    pub photos: Vec<Media>,
    /// The hashes of the bubble's photos, for those that are stored.
    pub pictures: Vec<String>,
    /// The bubble's other attachments.
    pub files: Vec<File>,
    /// The place in the inbox of a customer's bubble.
    pub entry: i64,
    /// Set for what Kramik sent.
    pub part: Option<PartSeq>,
    /// Meta's id for a customer's message.
    pub message_id: Option<String>,
    /// What became of a customer's message on its way to the account's bot.
    pub forward: Option<Forward>,
    pub choices: Vec<String>,
    pub remark: Option<String>,
    pub state: Option<Badge>,
    pub reason: Option<String>,
    /// Set on the first part of a reply.
    pub reply: Option<ReplyId>,
}

#[derive(Default)]
pub struct File {
    pub label: &'static str,
    /// Set for a customer's own file, which the console serves.
    pub own: Option<(AttachmentKind, String)>,
    /// Where a shared post or link opens.
    pub address: Option<String>,
    /// It is a picture in which the shop found none of its photos.
    pub is_unmatched: bool,
}

pub struct Thread {
    /// The oldest first.
    pub bubbles: Vec<Bubble>,
    /// The entry and part numbers at which the next older page ends.
    pub older: Option<(i64, i64)>,
}

impl Thread {
    /// Entries and parts reach back to different times, so both are cut at the later of the two.
    pub fn new(History { entries, parts }: &History, before: (i64, i64)) -> Self {
        let horizon = Option::max(
            entries
                .iter()
                .map(|entry| entry.received_at)
                .min()
                .filter(|_| entries.len() == ENTRIES_PER_PAGE),
            parts.iter().map(|part| part.queued_at).min().filter(|_| parts.len() == PARTS_PER_PAGE),
        );
        let shown_entries: Vec<_> =
            entries.iter().take_while(|entry| Some(entry.received_at) >= horizon).collect();
        let shown_parts: Vec<_> =
            parts.iter().take_while(|part| Some(part.queued_at) >= horizon).collect();
        let older = horizon.map(|_| {
            let entry = shown_entries.last().map_or(before.0, |entry| entry.seq);
            (entry, shown_parts.last().map_or(before.1, |part| part.seq.0))
        });
        let mut bubbles: Vec<_> =
            shown_entries.iter().rev().filter_map(|entry| of_entry(entry, parts)).collect();
        let mut last_reply = None;
        for part in shown_parts.iter().rev() {
            let is_first = last_reply.replace(&part.reply) != Some(&part.reply);
            bubbles.push(Bubble { reply: is_first.then(|| part.reply.clone()), ..of_part(part) });
        }
        bubbles.sort_by_key(|bubble| bubble.at);
        Self { bubbles, older }
    }
}

/// An entry in one line, for the list of conversations.
pub fn preview(entry: &Entry) -> String {
    match entry {
        Entry::Event { event, .. } => of_event(event, &[]).map(Bubble::preview).unwrap_or_default(),
        Entry::Reply { outgoing, .. } => {
            let last = outgoing.messages.last().map(of_message).unwrap_or_default();
            format!("You: {}", last.preview())
        }
        _ => String::new(),
    }
}

impl Bubble {
    fn new(side: &'static str, text: &str) -> Self {
        Self { side, text: text.to_owned(), ..Self::default() }
    }

    pub fn preview(self) -> String {
        match self.files.first() {
            _ if !self.text.is_empty() => self.text,
            Some(file) => file.label.into(),
            None if self.photos.is_empty() => String::new(),
            None => "Photo".into(),
        }
    }
}

fn of_entry(stored: &InboxEntry, parts: &[Part]) -> Option<Bubble> {
    let bubble = match &stored.entry {
        Entry::Event { event, .. } => of_event(event, parts)?,
        Entry::TakeOver => Bubble::new("note", "A person took over"),
        Entry::HandBack => Bubble::new("note", "Handed back to the bot"),
        _ => return None,
    };
    Some(Bubble { at: stored.received_at, entry: stored.seq, ..bubble })
}

fn of_event(event: &Event, parts: &[Part]) -> Option<Bubble> {
    let remarked = |side, text, remark: &str| Bubble {
        remark: Some(remark.into()),
        ..Bubble::new(side, text)
    };
    Some(match event {
        Event::Message(message) => Bubble {
            files: message.attachments.iter().map(file).collect(),
            remark: message.context.as_ref().map(origin),
            message_id: message.id.clone(),
            ..Bubble::new("customer", &message.words())
        },
        Event::Comment { text, post_id, .. } => remarked(
            "customer",
            text,
            &format!("comment on post {}", post_id.as_deref().unwrap_or_default()),
        ),
        Event::Edit { text, .. } => remarked("customer", text, "edited"),
        Event::Reaction { emoji: Some(emoji), .. } => {
            Bubble::new("note", &format!("Reacted {emoji}"))
        }
        Event::Referral(context) => Bubble::new("note", &format!("Came {}", origin(context))),
        Event::Other { kind } if kind == "unsent" => {
            Bubble::new("note", "A message was taken back")
        }
        Event::Signal(Signal::Echo(echo)) if is_foreign(echo, parts) => remarked(
            "person",
            echo.text.as_deref().unwrap_or("(an attachment)"),
            "sent outside Kramik",
        ),
        Event::Standby(event) => of_event(event, parts)?,
        _ => return None,
    })
}

fn is_foreign(echo: &Echo, parts: &[Part]) -> bool {
    let explains = |part: &Part| {
        let lacks_id = part.journey.message_ids.is_empty();
        part.has_id(&echo.message_id)
            || lacks_id && part.message.plain_text() == echo.text.as_deref()
    };
    let is_tagged = echo.tag.as_ref().is_some_and(|tag| tag.starts_with(TAG_PREFIX));
    (echo.from_inbox && !echo.is_blank)
        || echo.text.is_some() && !is_tagged && !parts.iter().any(explains)
}

/// Names what the customer wrote from, with the id that the owner needs to tie it to a product.
fn origin(context: &Context) -> String {
    match context {
        Context::Message { .. } => "in reply to a message".into(),
        Context::Story { id } => format!("from story {id}"),
        Context::Ad { id, .. } => format!("from ad {id}"),
        Context::Link { reference } => format!("from link {reference}"),
        Context::Product { id } => format!("about product {id}"),
    }
}

fn file(attachment: &Attachment) -> File {
    let label = match attachment.kind {
        AttachmentKind::Image => "Photo",
        AttachmentKind::Video => "Video",
        AttachmentKind::Audio => "Voice note",
        AttachmentKind::Sticker => "Sticker",
        AttachmentKind::ThumbsUp => return File { label: "👍", ..File::default() },
        AttachmentKind::Location => "Location",
        AttachmentKind::Share => "Shared link",
        AttachmentKind::StoryMention => "Story mention",
        AttachmentKind::Product if attachment.quantity.is_some() => "In their cart",
        AttachmentKind::Product => "Product",
        AttachmentKind::Contact => "Contact card",
        AttachmentKind::Form => "Form",
        AttachmentKind::File => "File",
        AttachmentKind::Unknown => "A message that only Meta's own app shows",
    };
    File {
        label,
        own: attachment.own_file().map(|link| (attachment.kind, link.to_owned())),
        address: attachment.link.clone().filter(|link| link.starts_with("https://")),
        is_unmatched: false,
    }
}

pub fn of_part(part: &Part) -> Bubble {
    let (journey, last_error) = (&part.journey, part.retries.last_error.as_ref());
    let (tone, state, reason) = match &part.state {
        PartState::Failed(failure) => ("bad", "Not sent", Some(&failure.reason)),
        PartState::Cancelled(failure) => ("warn", "Cancelled", Some(&failure.reason)),
        PartState::Queued => ("", "Waiting", last_error),
        PartState::InFlight => ("", "Sending", None),
        PartState::Unknown { .. } => ("warn", "Checking if it arrived", last_error),
        PartState::Accepted if journey.read.is_some() => ("", "Read", None),
        PartState::Accepted if journey.delivered.is_some() => ("", "Delivered", None),
        PartState::Accepted => ("", "Sent", None),
    };
    Bubble {
        side: if part.author == Author::Person { "person" } else { "bot" },
        at: part.queued_at,
        part: Some(part.seq),
        state: Some(Badge::new(tone, state)),
        reason: reason.cloned(),
        ..of_message(&part.message)
    }
}

fn of_message(message: &Message) -> Bubble {
    let titles = |buttons: &[Button]| buttons.iter().map(|button| button.title.clone()).collect();
    let (text, mut choices): (String, Vec<String>) = match &message.content {
        Content::Media { caption, .. } => (caption.clone().unwrap_or_default(), Vec::new()),
        Content::Buttons { text, buttons } => (text.clone(), titles(buttons)),
        Content::MediaTemplate { buttons, .. } => (String::new(), titles(buttons)),
        Content::Cards(cards) => {
            let lines = cards.iter().map(|card| match &card.subtitle {
                Some(subtitle) => format!("{} · {subtitle}", card.title),
                None => card.title.clone(),
            });
            (lines.collect::<Vec<_>>().join("\n"), Vec::new())
        }
        Content::Interactive { text, action, .. } => {
            let titles = match action {
                Action::Buttons(all) | Action::List(all) => {
                    all.iter().map(|choice| choice.title.clone()).collect()
                }
                Action::Link(link) => vec![link.title.clone()],
                Action::Carousel(slides) => slides.iter().map(|slide| slide.text.clone()).collect(),
            };
            (text.clone(), titles)
        }
        Content::Template(template) => (format!("Template {}", template.name), Vec::new()),
        _ => (message.plain_text().unwrap_or_default().to_owned(), Vec::new()),
    };
    choices.extend(message.quick_replies.iter().map(|option| option.title.clone()));
    let media = message.media_needs().into_iter().map(|need| need.media);
    let photos: Vec<_> = media.filter(|media| media.kind == MediaKind::Image).collect();
    let is_bare = text.is_empty() && photos.is_empty();
    let files = is_bare
        .then(|| File { label: message.kind_name(), ..File::default() })
        .into_iter()
        .collect();
    Bubble { text, choices, photos, files, ..Bubble::default() }
}
