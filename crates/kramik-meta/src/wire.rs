//! Writes the bodies of sends. Messenger and Instagram share the Send API, which is written here.

use kramik_core::lane::Part;
use kramik_core::message::{Content, MediaHandle, Message};
use kramik_core::reply::{Button, ButtonAction, Card, MediaKind};
use kramik_core::window::Permission;
use kramik_core::{Address, Channel};
use serde_json::{Value, json};

use crate::template::for_messenger;
use crate::{relayed, whatsapp};

/// The address in the form that the channel's webhooks give it.
pub fn canonical(channel: Channel, address: Address) -> Address {
    match (channel, address) {
        (Channel::WhatsApp, Address::Customer(id)) => whatsapp::address(&id),
        (_, address) => address,
    }
}

/// The field for a document's file name, if the send lacks one. WhatsApp does not take the name from
/// the upload.
pub fn missing_file_name(body: &mut Value) -> Option<&mut Value> {
    whatsapp::wire::missing_file_name(body)
}

/// `media` holds one handle for each of the message's media needs, in their order.
pub fn send(
    channel: Channel,
    to: &Address,
    part: &Part,
    media: &[MediaHandle],
    permission: Permission,
) -> Value {
    if channel == Channel::WhatsApp {
        return whatsapp::wire::send(to, part, media);
    }
    // Instagram does not document `metadata`, so its echoes are matched by id and content.
    let tag = (channel == Channel::Messenger).then(|| part.tag());
    if let Content::Verbatim(call) = &part.message.content {
        return relayed::write(call, media, tag);
    }
    let mut message = message(&part.message, media);
    if let Some(tag) = tag {
        message["metadata"] = tag.into();
    }
    let mut body = json!({ "recipient": recipient(to), "message": message });
    body["messaging_type"] = match permission {
        Permission::Response => "RESPONSE",
        Permission::Utility => "UTILITY",
        Permission::HumanAgent => {
            body["tag"] = "HUMAN_AGENT".into();
            "MESSAGE_TAG"
        }
    }
    .into();
    body
}

#[derive(Clone, Copy, Debug)]
pub enum Typing<'a> {
    /// In answer to the customer's message with this id, if one is known.
    On(Option<&'a str>),
    Off,
}

/// The body of a typing call, or `None` if the channel has no such call.
pub fn typing(channel: Channel, to: &Address, typing: Typing) -> Option<Value> {
    let action = match (channel, typing) {
        (Channel::WhatsApp, Typing::On(message_id)) => {
            return message_id.map(whatsapp::wire::typing);
        }
        (Channel::WhatsApp, Typing::Off) => return None,
        (_, Typing::On(_)) => "typing_on",
        (_, Typing::Off) => "typing_off",
    };
    Some(json!({ "recipient": recipient(to), "sender_action": action }))
}

/// A call to the Send API that leaves nothing on the screen, to learn whether Meta answers. `None`
/// where there is no such call: to a comment, or on WhatsApp with no message to mark as read.
pub fn probe(channel: Channel, to: &Address, answering: Option<&str>) -> Option<Value> {
    let Address::Customer(_) = to else { return None };
    let action = if channel.spec().has_typing_off { Typing::Off } else { Typing::On(answering) };
    typing(channel, to, action)
}

/// After the link to a picture that Kramik serves, this gives the picture padded to a square.
pub const SQUARE_SUFFIX: &str = "/square";

/// The `message` of a Send API call.
pub fn message(outgoing: &Message, media: &[MediaHandle]) -> Value {
    let mut message = match &outgoing.content {
        Content::Verbatim(call) => return relayed::write(call, media, None)["message"].take(),
        Content::Text(text) | Content::Interactive { text, .. } => json!({ "text": text }),
        Content::Media { kind, .. } => media_message(*kind, media),
        Content::Cards(cards) => {
            let mut images = media.iter();
            let elements: Value = cards.iter().map(|item| card(item, &mut images)).collect();
            let mut payload = json!({ "template_type": "generic", "elements": elements });
            if cards.iter().any(|card| card.is_photo) {
                payload["image_aspect_ratio"] = "square".into();
            }
            template(payload)
        }
        Content::Buttons { text, buttons } => template(
            json!({ "template_type": "button", "text": text, "buttons": button_list(buttons) }),
        ),
        Content::MediaTemplate { media: item, buttons } => {
            media_template(item.kind, media, buttons)
        }
        Content::Template(approved) => json!({ "template": for_messenger(approved) }),
    };
    if !outgoing.quick_replies.is_empty() {
        let options = outgoing.quick_replies.iter();
        message["quick_replies"] = options
            .map(|option| json!({ "content_type": "text", "title": option.title, "payload": option.payload }))
            .collect();
    }
    message
}

fn recipient(to: &Address) -> Value {
    match to {
        Address::Customer(id) => json!({ "id": id }),
        Address::Comment(id) => json!({ "comment_id": id }),
    }
}

fn template(payload: Value) -> Value {
    json!({ "attachment": { "type": "template", "payload": payload } })
}

fn media_message(kind: MediaKind, media: &[MediaHandle]) -> Value {
    match media {
        [single] => json!({ "attachment": attachment(kind, single) }),
        album => {
            json!({ "attachments": album.iter().map(|image| attachment(kind, image)).collect::<Value>() })
        }
    }
}

fn media_template(kind: MediaKind, media: &[MediaHandle], buttons: &[Button]) -> Value {
    let mut element = media.first().map_or_else(|| json!({}), reference);
    element["media_type"] = kind.name().into();
    if !buttons.is_empty() {
        element["buttons"] = button_list(buttons);
    }
    template(json!({ "template_type": "media", "elements": [element] }))
}

fn attachment(kind: MediaKind, handle: &MediaHandle) -> Value {
    json!({ "type": kind.name(), "payload": reference(handle) })
}

fn reference(handle: &MediaHandle) -> Value {
    match handle {
        MediaHandle::Id(id) => json!({ "attachment_id": id }),
        MediaHandle::Link(url) => json!({ "url": url }),
    }
}

fn card<'a>(card: &Card, images: &mut impl Iterator<Item = &'a MediaHandle>) -> Value {
    let mut element = json!({ "title": card.title });
    if let Some(subtitle) = &card.subtitle {
        element["subtitle"] = subtitle.as_str().into();
    }
    if let Some(MediaHandle::Link(url)) = card.image.as_ref().and_then(|_| images.next()) {
        element["image_url"] = url.as_str().into();
        if card.is_photo {
            element["image_url"] = format!("{url}{SQUARE_SUFFIX}").into();
            element["default_action"] = json!({ "type": "web_url", "url": url });
        }
    }
    if !card.buttons.is_empty() {
        element["buttons"] = button_list(&card.buttons);
    }
    element
}

fn button_list(buttons: &[Button]) -> Value {
    let button = |button: &Button| match &button.action {
        ButtonAction::Payload(payload) => {
            json!({ "type": "postback", "title": button.title, "payload": payload })
        }
        ButtonAction::Url(url) => json!({ "type": "web_url", "title": button.title, "url": url }),
    };
    buttons.iter().map(button).collect()
}
