//! What comes from a customer or from Meta beside texts, taps and photos.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{ControlError, Model};
use crate::{Author, Bubble, Channel, Millis, WebhookKind};

const NO_SUCH_SHAPE: ControlError = ControlError::Invalid("this channel has no such message");

/// A `message` is the id of an earlier one. A product's `id` is the seller's own.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Shape {
    Quote {
        message: String,
        text: String,
    },
    Edit {
        message: String,
        text: String,
    },
    Unsend {
        message: String,
    },
    Post {
        id: String,
        title: String,
    },
    Reel {
        id: String,
        title: String,
    },
    Story {
        id: String,
    },
    ViewOnce,
    Link {
        url: String,
        title: String,
        text: String,
    },
    /// On WhatsApp `title` is the question that the customer types about the product.
    Product {
        id: String,
        title: String,
    },
    Cart {
        items: Vec<(String, u32)>,
    },
    Contact {
        name: String,
        phone: String,
    },
    Location {
        latitude: f64,
        longitude: f64,
        name: Option<String>,
        address: Option<String>,
    },
    Form {
        answers: Value,
    },
    GetStarted,
    /// A message that comes first as an error, and then whole under the same id.
    Unavailable {
        text: String,
    },
    Group {
        text: String,
    },
    /// The card that Instagram adds after a phone number, on either side of the chat.
    EmptyCard,
    EmptyCardEcho,
    /// The Page's own automatic answer, which carries the inbox's app id.
    InstantReply {
        text: String,
    },
}

impl Model {
    /// Returns the id of the message that it makes or changes.
    pub fn send_shape(
        &mut self,
        now: Millis,
        account: &str,
        customer: &str,
        shape: &Shape,
    ) -> Result<String, ControlError> {
        let thread = self.begin_action(now, account, customer, &[])?;
        let (channel, at) =
            (self.account_of(thread).channel, now + self.setup.profile.customer_uplink_ms);
        let (kind, content) = match (shape, channel) {
            (Shape::Edit { message, .. } | Shape::Unsend { message }, _) => {
                self.emit_change_of_message(at, thread, shape);
                return Ok(message.clone());
            }
            (Shape::Group { text }, Channel::WhatsApp) => {
                let id = self.new_message_id(thread);
                let message = json!({"type": "text", "text": {"body": text}, "group_id": "1@g.us"});
                self.emit_whatsapp_message(at, thread, &json!({"mid": id, "whatsapp": message}));
                return Ok(id);
            }
            (Shape::EmptyCardEcho, Channel::Instagram) => {
                let id = self.new_message_id(thread);
                let echo = json!({"mid": id, "is_echo": true, "attachments": empty_card()});
                self.emit(at, thread, WebhookKind::Echo, None, "message", echo);
                return Ok(id);
            }
            (Shape::InstantReply { text }, Channel::Messenger | Channel::Instagram) => {
                let (message_id, text) = (self.new_message_id(thread), Some(text.clone()));
                let bubble =
                    Bubble { message_id, text, author: Author::Person, ..Bubble::default() };
                let id = bubble.message_id.clone();
                self.dispatch(thread, bubble, &Value::Null, at, at);
                return Ok(id);
            }
            (_, Channel::WhatsApp) => (
                WebhookKind::Message,
                json!({"whatsapp": on_whatsapp(shape).ok_or(NO_SUCH_SHAPE)?}),
            ),
            (Shape::GetStarted, _) => {
                (WebhookKind::Postback, json!({"title": "Get Started", "payload": "START"}))
            }
            _ => (WebhookKind::Message, on_messenger(shape, channel).ok_or(NO_SUCH_SHAPE)?),
        };
        let id = self.customer_acts(now, thread, &shape.shown(), kind, content);
        if let Shape::Unavailable { text } = shape {
            self.emit_whatsapp_message(at, thread, &json!({"mid": id, "text": text}));
        }
        Ok(id)
    }

    /// The customer's own bubble stays as it was, since only the account's are judged.
    fn emit_change_of_message(&mut self, at: Millis, thread: usize, shape: &Shape) {
        let (key, messenger, whatsapp) = match shape {
            Shape::Edit { message, text } => (
                "message_edit",
                json!({"mid": message, "text": text, "num_edit": 1}),
                json!({"type": "edit", "edit": {
                    "original_message_id": message, "message": {"type": "text", "text": {"body": text}},
                }}),
            ),
            Shape::Unsend { message } => (
                "message",
                json!({"mid": message, "is_deleted": true}),
                json!({"type": "revoke", "revoke": {"original_message_id": message}}),
            ),
            _ => return,
        };
        if self.is_whatsapp(thread) {
            let action = json!({"mid": self.new_message_id(thread), "whatsapp": whatsapp});
            self.emit_whatsapp_message(at, thread, &action);
        } else {
            self.emit(at, thread, WebhookKind::Message, None, key, messenger);
        }
    }
}

impl Shape {
    fn shown(&self) -> String {
        match self {
            Self::Quote { text, .. } | Self::Link { text, .. } | Self::Unavailable { text } => {
                text.clone()
            }
            Self::GetStarted => "Get Started".into(),
            _ => "[attachment]".into(),
        }
    }
}

fn empty_card() -> Value {
    json!([{"type": "template", "payload": {"generic": {"elements": []}}}])
}

/// The `message` of a Messenger or Instagram event.
fn on_messenger(shape: &Shape, channel: Channel) -> Option<Value> {
    let attached =
        |kind: &str, payload| json!({"attachments": [{"type": kind, "payload": payload}]});
    let url = "https://cdn.invalid/shared";
    Some(match (shape, channel == Channel::Instagram) {
        (Shape::Quote { message, text }, _) => json!({"text": text, "reply_to": {"mid": message}}),
        (Shape::Post { id, title }, true) => {
            attached("ig_post", json!({"ig_post_media_id": id, "title": title, "url": url}))
        }
        (Shape::Post { id, title }, false) => {
            attached("post", json!({"id": id, "title": title, "url": url}))
        }
        (Shape::Reel { id, title }, is_instagram) => {
            let kind = if is_instagram { "ig_reel" } else { "reel" };
            attached(kind, json!({"reel_video_id": id, "title": title, "url": url}))
        }
        (Shape::Story { id }, true) => {
            attached("ig_story", json!({"story_media_id": id, "story_media_url": url}))
        }
        (Shape::ViewOnce, true) => json!({"attachments": [{"type": "ephemeral"}]}),
        (Shape::Link { url, title, text }, _) => {
            let mut message = attached("fallback", json!({"url": url, "title": title}));
            message["text"] = json!(format!("{url} {text}"));
            message
        }
        (Shape::Product { id, title }, false) => {
            let element = json!({"id": "1", "retailer_id": id, "title": title, "subtitle": "NPR1"});
            attached("template", json!({"product": {"elements": [element]}}))
        }
        (Shape::EmptyCard, true) => json!({"attachments": empty_card()}),
        _ => return None,
    })
}

/// A WhatsApp message, without its id and its sender.
fn on_whatsapp(shape: &Shape) -> Option<Value> {
    let of_type = |kind: &str, content| json!({"type": kind, kind: content});
    let typed =
        |text: &str, context| json!({"type": "text", "text": {"body": text}, "context": context});
    Some(match shape {
        Shape::Quote { message, text } => typed(text, json!({"id": message})),
        Shape::Link { url, text, .. } => of_type("text", json!({"body": format!("{url} {text}")})),
        Shape::Product { id, title } => {
            let product = json!({"catalog_id": "1", "product_retailer_id": id});
            typed(title, json!({"id": "wamid.product", "referred_product": product}))
        }
        Shape::Cart { items } => {
            let line = |(id, count): &(String, u32)| json!({"product_retailer_id": id, "quantity": count, "item_price": 1, "currency": "NPR"});
            let lines: Vec<_> = items.iter().map(line).collect();
            of_type("order", json!({"catalog_id": "1", "text": "", "product_items": lines}))
        }
        Shape::Contact { name, phone } => of_type(
            "contacts",
            json!([{"name": {"formatted_name": name}, "phones": [{"phone": phone}]}]),
        ),
        Shape::Location { latitude, longitude, name, address } => of_type(
            "location",
            json!({"latitude": latitude, "longitude": longitude, "name": name, "address": address}),
        ),
        Shape::Form { answers } => {
            let reply =
                json!({"name": "flow", "body": "Sent", "response_json": answers.to_string()});
            of_type("interactive", json!({"type": "nfm_reply", "nfm_reply": reply}))
        }
        Shape::GetStarted => json!({"type": "request_welcome"}),
        Shape::ViewOnce => json!({"type": "unsupported", "errors": [{"code": 131051}]}),
        Shape::Unavailable { .. } => json!({"type": "unsupported", "errors": [{"code": 131060}]}),
        _ => return None,
    })
}
