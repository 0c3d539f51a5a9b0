//! A bot's own send call, and the parsing that all channels share.

use kramik_core::Address;
use kramik_core::message::Verbatim;
use serde_json::{Map, Value};

/// A call is stored a few levels deep in an inbox entry, and serde_json reads only 128 levels.
pub const DEEPEST_CALL: usize = 100;
const DEEPEST_BRACKETS: usize = 10;
/// The recursive JSON5 parser has no limit of its own.
const MOST_BRACKETS_IN_LOOSE_JSON: usize = 100;

#[derive(Debug)]
pub enum SendCall {
    Message {
        to: Address,
        call: Verbatim,
    },
    /// A typing indicator, a reaction or the like, which takes no place in the conversation.
    Action {
        to: Address,
        body: Value,
    },
    /// The call names no customer, so it goes straight to Meta.
    PassThrough,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadCall {
    #[error("Param {0} must be a JSON object")]
    NotAnObject(&'static str),
    #[error("The parameter recipient is required, such as {{\"id\": \"<PSID>\"}}")]
    NoRecipient,
    #[error("The call is nested more than {DEEPEST_CALL} levels deep")]
    TooDeep,
    #[error("Either message or sender_action is required")]
    Nothing,
    #[error("Cannot send both message and sender_action at the same time")]
    Both,
    #[error("Param message must have text, attachment, attachments or template")]
    EmptyMessage,
    #[error("A file needs a message whose attachment has the type image, video, audio or file")]
    StrayFile,
    #[error("The parameter {0} is required")]
    Missing(String),
}

/// Parses JSON, or else JSON5. Meta's samples use single quotes and bare keys, so bots do too.
pub fn loose_json(text: &str) -> Result<Value, serde_json::Error> {
    serde_json::from_str(text).or_else(|error| {
        let shallow = text.matches(['{', '[']).count() <= MOST_BRACKETS_IN_LOOSE_JSON;
        shallow.then(|| json5::from_str(text).ok()).flatten().ok_or(error)
    })
}

/// Turns form fields in PHP's notation, such as `message[quick_replies][0][title]`, into nested JSON.
pub fn nest_bracketed_names(params: &mut Map<String, Value>) {
    let is_bracketed = |name: &&String| {
        name.ends_with(']') && (1..=DEEPEST_BRACKETS).contains(&name.matches('[').count())
    };
    for name in params.keys().filter(is_bracketed).cloned().collect::<Vec<_>>() {
        let Some(value) = params.swap_remove(&name) else { continue };
        let mut steps = name.split('[').map(|step| step.trim_end_matches(']'));
        let root = params.entry(steps.next().unwrap_or_default()).or_insert(Value::Null);
        *steps.fold(root, |place, step| match step.parse::<u8>() {
            Ok(index) if !place.is_object() => {
                let mut items =
                    if let Value::Array(items) = place.take() { items } else { Vec::new() };
                let index = items.len().min(index.into());
                items.resize(items.len().max(index + 1), Value::Null);
                *place = items.into();
                &mut place[index]
            }
            _ if place.is_object() => &mut place[step],
            _ => {
                place.take();
                &mut place[step]
            }
        }) = value;
    }
}
