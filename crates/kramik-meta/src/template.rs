//! Writes an approved template. Messenger and WhatsApp differ only in its buttons and its picture.

use kramik_core::reply::{ButtonAction, Template, TemplateParameter};
use serde_json::{Value, json};

fn written(template: &Template, more: impl Iterator<Item = Value>) -> Value {
    let parameter = |parameter: &TemplateParameter| match &parameter.name {
        Some(name) => json!({ "type": "text", "parameter_name": name, "text": parameter.text }),
        None => json!({ "type": "text", "text": parameter.text }),
    };
    let mut components: Vec<_> = [("header", &template.header), ("body", &template.body)]
        .into_iter()
        .filter(|(_, parameters)| !parameters.is_empty())
        .map(|(kind, parameters)| json!({ "type": kind, "parameters": parameters.iter().map(parameter).collect::<Value>() }))
        .chain(more)
        .collect();
    components.sort_by_key(|it| it["type"] != "header");
    json!({ "name": template.name, "language": { "code": template.language }, "components": components })
}

pub fn for_messenger(template: &Template) -> Value {
    let parameter = |(_, action): &(u8, ButtonAction)| match action {
        ButtonAction::Url(end) => json!({ "type": "URL", "url": end }),
        ButtonAction::Payload(payload) => json!({ "type": "POSTBACK", "payload": payload }),
    };
    let buttons = json!({ "type": "buttons", "parameters": template.buttons.iter().map(parameter).collect::<Value>() });
    written(template, Some(buttons).filter(|_| !template.buttons.is_empty()).into_iter())
}

/// `image` is the header's parameter.
pub fn for_whatsapp(template: &Template, image: Option<Value>) -> Value {
    let button = |(index, action): &(u8, ButtonAction)| {
        let (kind, parameter) = match action {
            ButtonAction::Url(end) => ("url", json!({ "type": "text", "text": end })),
            ButtonAction::Payload(payload) => {
                ("quick_reply", json!({ "type": "payload", "payload": payload }))
            }
        };
        json!({ "type": "button", "sub_type": kind, "index": index.to_string(), "parameters": [parameter] })
    };
    let header = image.map(|image| json!({ "type": "header", "parameters": [image] }));
    written(template, header.into_iter().chain(template.buttons.iter().map(button)))
}
