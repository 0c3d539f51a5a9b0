//! Turns a table of settings into a form's values, and what was typed back into the table.

use kramik_commerce::Money;
use kramik_commerce::text::ascii_digit;
use serde_json::{Value, json};

use super::sections::{Field, Kind, Section};
use crate::console::form::{Typed, amount, whole_number};

/// The name of the hidden field that counts a form's rows.
pub const ROWS: &str = "rows";
const MOST_ROWS: usize = 100;

pub fn value_at<'a>(table: &'a Value, key: &str) -> &'a Value {
    key.split('.').fold(table, |table, name| &table[name])
}

/// Null removes the key, and any table that this leaves empty.
pub fn set(table: &mut Value, key: &str, value: Value) {
    let (name, rest) = key.split_once('.').map_or((key, None), |(name, rest)| (name, Some(rest)));
    match rest {
        Some(rest) => set(&mut table[name], rest, value),
        None => table[name] = value,
    }
    if let Some(keys) = table.as_object_mut() {
        keys.retain(|key, value| key != name || !(value.is_null() || *value == json!({})));
    }
}

pub fn row_name(row: usize, field: &Field) -> String {
    format!("{}.{row}", field.key)
}

pub fn row_count(typed: &Typed) -> usize {
    typed.get(ROWS).parse().unwrap_or(0).min(MOST_ROWS)
}

fn shown(field: &Field, value: &Value) -> String {
    match (field.kind, value) {
        (Kind::Secret, _) => String::new(),
        (Kind::Tick(default), _) => {
            if value.as_bool().unwrap_or(default) { "on" } else { "" }.into()
        }
        (Kind::Choice(choices), Value::Null) => choices[0].0.into(),
        (_, Value::Null) => String::new(),
        (_, Value::String(text)) => text.trim().to_owned(),
        (_, Value::Array(items)) => {
            let items: Vec<_> = items.iter().map(|it| shown(field, it)).collect();
            items.join(if field.kind == Kind::Words { ", " } else { "\n" })
        }
        // A text in several languages, or a TOML date. It stays whole unless it is changed.
        (_, Value::Object(table)) => {
            table.values().next().map(|it| shown(field, it)).unwrap_or_default()
        }
        (_, other) => other.to_string(),
    }
}

/// The form as the table fills it in, with empty rows to add to.
pub fn form_of(section: &Section, table: &Value) -> Typed {
    let mut form = Typed::default();
    section.fields.iter().for_each(|it| form.set(it.key, shown(it, value_at(table, it.key))));
    if let Some((key, _, fields)) = section.rows {
        let rows = value_at(table, key);
        let count = (rows.as_array().map_or(0, Vec::len) + 1).max(2);
        form.set(ROWS, count);
        for row in 0..count {
            fields.iter().for_each(|it| form.set(row_name(row, it), shown(it, &rows[row][it.key])));
        }
    }
    form
}

fn read(field: &Field, typed: &str) -> Result<Value, String> {
    let wrong = |advice: &str| format!("{}: {advice}", field.label);
    let list = |separators: &[char]| {
        typed.split(separators).map(str::trim).filter(|it| !it.is_empty()).collect()
    };
    Ok(match field.kind {
        Kind::Tick(default) => Some(!typed.is_empty()).filter(|&it| it != default).into(),
        _ if typed.is_empty() && field.is_required => return Err(wrong("fill it in")),
        _ if typed.is_empty() => Value::Null,
        Kind::Words => list(&[',', ';', '\n']),
        Kind::Lines => list(&['\n']),
        Kind::Number => whole_number(typed.trim_end_matches('%'))
            .ok_or_else(|| wrong("write a whole number"))?
            .into(),
        Kind::Amount => {
            match amount(typed).ok_or_else(|| wrong("write the amount as a number, such as 250"))? {
                minor if minor.is_multiple_of(100) => (minor / 100).into(),
                minor => Money::from_minor(minor).to_string().parse::<f64>().ok().into(),
            }
        }
        Kind::Date => typed.chars().map(ascii_digit).collect::<String>().into(),
        _ => typed.into(),
    })
}

/// The table with what was typed. The error names the field.
pub fn changed(section: &Section, table: &Value, typed: &Typed) -> Result<Value, String> {
    let mut new = table.clone();
    for field in section.fields {
        let (old, text) = (value_at(table, field.key), typed.get(field.key));
        if text != shown(field, old) || old.is_null() && field.is_required {
            set(&mut new, field.key, read(field, text)?);
        }
    }
    let Some((key, title, fields)) = section.rows else { return Ok(new) };
    let mut rows = Vec::new();
    for row in 0..row_count(typed) {
        let text = |field| typed.get(&row_name(row, field));
        if fields.iter().any(|it| !matches!(it.kind, Kind::Tick(_)) && !text(it).is_empty()) {
            let mut values = json!({});
            for field in fields {
                let value = read(field, text(field))
                    .map_err(|cause| format!("{title} {}, {cause}", row + 1))?;
                set(&mut values, field.key, value);
            }
            rows.push(values);
        }
    }
    set(&mut new, key, if rows.is_empty() { Value::Null } else { rows.into() });
    Ok(new)
}

/// A refusal that begins with a key, with the field's label in its place.
pub fn with_label(section: &Section, refusal: String) -> String {
    let Some((path, cause)) = refusal.split_once(": ") else { return refusal };
    let fields = section.fields.iter().chain(section.rows.iter().flat_map(|it| it.2));
    let field = fields.into_iter().find(|it| {
        path.trim_end_matches(|c: char| c.is_ascii_digit() || "[]".contains(c)).ends_with(it.key)
    });
    field.map_or(refusal.clone(), |it| format!("{}: {cause}", it.label))
}
