//! Writes an approved template, which has the same form on Messenger and on WhatsApp.

use kramik_core::reply::{Template, TemplateParameter};
use serde_json::{Value, json};

pub fn utility_template(template: &Template) -> Value {
    let parameter = |parameter: &TemplateParameter| match &parameter.name {
        Some(name) => json!({ "type": "text", "parameter_name": name, "text": parameter.text }),
        None => json!({ "type": "text", "text": parameter.text }),
    };
    let components: Value = [("header", &template.header), ("body", &template.body)]
        .into_iter()
        .filter(|(_, parameters)| !parameters.is_empty())
        .map(|(kind, parameters)| json!({ "type": kind, "parameters": parameters.iter().map(parameter).collect::<Value>() }))
        .collect();
    json!({ "name": template.name, "language": { "code": template.language }, "components": components })
}
