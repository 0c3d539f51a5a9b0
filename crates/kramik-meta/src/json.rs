//! Reads Meta's loosely typed JSON, where an id or a number can be either a string or a number.

use kramik_core::Timestamp;
use serde_json::Value;

/// Parses JSON in which half of a surrogate pair may stand alone, as it does where a client cut an
/// emoji in two. Such a half becomes the replacement character.
pub fn parse(json: &str) -> serde_json::Result<Value> {
    serde_json::from_str(json).or_else(|_| serde_json::from_str(&without_lone_surrogates(json)))
}

fn without_lone_surrogates(mut json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut mended = String::with_capacity(json.len());
    while let Some(at) = json.find('\\') {
        mended += &json[..at];
        json = &json[at..];
        let (escape, length) = match (unit(json), json.get(6..).and_then(unit)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (&json[..12], 12),
            (Some(0xD800..=0xDFFF), _) => ("\u{FFFD}", 6),
            _ if json.starts_with("\\\\") => (&json[..2], 2),
            _ => (&json[..1], 1),
        };
        mended += escape;
        json = &json[length..];
    }
    mended + json
}

pub fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.is_empty() => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

pub fn integer(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}

pub fn flag(value: &Value) -> bool {
    *value == true || *value == "true"
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Meta uses seconds in some places and milliseconds in others. The two ranges do not meet: the
/// dividing number is 1973 in milliseconds, and the year 5138 in seconds.
pub fn timestamp(value: &Value) -> Option<Timestamp> {
    let number = integer(value)?;
    Some(if number < 100_000_000_000 {
        Timestamp::from_seconds(number)
    } else {
        Timestamp::from_millis(number)
    })
}
