//! Reads a chat completion or an error, in the shapes that endpoints give them.

use reqwest::StatusCode;
use serde_json::Value;

/// How OpenAI's error begins when reasoning used up the tokens. It names `max_tokens`, which is
/// not refused but too small.
const OUT_OF_TOKENS: &str = "Could not finish the message";

pub(super) enum Response {
    Answer(String),
    CutShort,
    Empty,
    /// `field` is the request's field that the error blames, if it says so apart from its text.
    Error {
        status: u16,
        field: Option<String>,
        text: String,
    },
}

impl Response {
    pub fn read(status: StatusCode, body: &[u8]) -> Self {
        let json: Value = serde_json::from_slice(body).unwrap_or_default();
        // Gemini wraps an error in an array.
        let json = json.get(0).unwrap_or(&json);
        // Gateways pass on an error under status 200.
        let error = json.get("error").filter(|error| !error.is_null());
        if status.is_success() && error.is_none() {
            return Self::of_choice(&json["choices"][0]);
        }
        let error = error.unwrap_or(json);
        let text = match error.get("message").unwrap_or(error) {
            Value::String(text) => text.clone(),
            Value::Null => String::from_utf8_lossy(body).into_owned(),
            // Mistral's message is a list of the faulty fields.
            details => details.to_string(),
        };
        if text.contains(OUT_OF_TOKENS) {
            return Self::CutShort;
        }
        let field = error["param"].as_str().map(str::to_owned);
        Self::Error { status: status.as_u16(), field, text }
    }

    fn of_choice(choice: &Value) -> Self {
        let answer: String = match &choice["message"]["content"] {
            Value::Array(parts) => {
                let texts = parts.iter().filter(|part| part["type"] == "text");
                texts.filter_map(|part| part["text"].as_str()).collect()
            }
            content => content.as_str().unwrap_or_default().to_owned(),
        };
        if choice["finish_reason"] == "length" {
            Self::CutShort
        } else if answer.trim().is_empty() {
            Self::Empty
        } else {
            Self::Answer(answer)
        }
    }
}
