//! Reads a webhook body into events.
//!
//! Each event is parsed on its own, so that a malformed event, or one of an unknown kind, does not
//! affect the others in its body.

mod attachments;
mod enforcement;
mod messaging;
mod whatsapp;
mod whatsapp_message;

use std::collections::BTreeMap;

pub use enforcement::Enforcement;
use kramik_core::event::Event;
use kramik_core::{AccountId, Address, Channel, Timestamp};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::json;

#[derive(Clone, Debug)]
pub struct Inbound {
    pub channel: Channel,
    /// The ids by which the event names the account, the most reliable first.
    pub account_ids: Vec<AccountId>,
    /// The WhatsApp business account, which holds the number. Some events name nothing else.
    pub business_id: Option<String>,
    /// The customer's addresses, the one to answer first. Empty if the event is about no customer.
    pub addresses: Vec<Address>,
    /// When the event happened, on Meta's clock.
    pub stamp: Option<Timestamp>,
    /// Equal for two copies of one event, and only then. It includes the kind, since edits,
    /// reactions and deletions reuse a message's id.
    pub identity: String,
    pub event: Event,
    /// A webhook body that holds this event alone, as Meta wrote it.
    pub body: String,
    /// The customer's name, which WhatsApp and comments give.
    pub name: Option<String>,
    /// The id of a comment's author.
    pub author: Option<String>,
}

impl Inbound {
    /// A business account's event, as one of its numbers gets it. The same news can come again at
    /// a later time, as when a template is paused twice, and is then no duplicate.
    pub fn for_number(&self, number: &AccountId) -> Self {
        let identity = format!("{}:{}", self.stamp.unwrap_or_default().millis(), self.identity);
        Self { account_ids: vec![number.clone()], identity, ..self.clone() }
    }

    /// The identity of the message that this event takes back.
    pub fn unsends(&self) -> Option<String> {
        let Event::Unsent { message_id } = &self.event else { return None };
        Some(format!("message:{message_id}"))
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the body is not a JSON object: {0}")]
pub struct NotAWebhook(#[from] serde_json::Error);

type Fields<'a> = BTreeMap<String, &'a RawValue>;

/// What one event says, apart from its envelope.
struct ParsedEvent {
    account_id: Option<String>,
    addresses: Vec<Address>,
    stamp: Option<Timestamp>,
    identity: Option<String>,
    event: Event,
}

impl From<Event> for ParsedEvent {
    fn from(event: Event) -> Self {
        Self { account_id: None, addresses: Vec::new(), stamp: None, identity: None, event }
    }
}

fn malformed(problem: impl ToString) -> ParsedEvent {
    Event::Malformed { problem: problem.to_string() }.into()
}

fn other(kind: impl Into<String>) -> Event {
    Event::Other { kind: kind.into() }
}

/// A body about an object other than a Page, Instagram or WhatsApp holds no events for us.
pub fn read(body: &[u8]) -> Result<Vec<Inbound>, NotAWebhook> {
    let body = String::from_utf8_lossy(body);
    let envelope: Fields = serde_json::from_str(&body)?;
    let object = value(&envelope, "object");
    let channel = match object.as_str() {
        Some("page") => Channel::Messenger,
        Some("instagram") => Channel::Instagram,
        Some("whatsapp_business_account") => Channel::WhatsApp,
        _ => return Ok(Vec::new()),
    };
    let mut events = Vec::new();
    for raw in list(&envelope, "entry") {
        match serde_json::from_str::<Fields>(raw.get()) {
            Ok(fields) => {
                let entry = Entry {
                    channel,
                    object: &object,
                    id: value(&fields, "id"),
                    time: value(&fields, "time"),
                };
                entry.read(&fields, &mut events);
            }
            Err(error) => {
                let entry = Entry { channel, object: &object, id: Value::Null, time: Value::Null };
                events.push(entry.inbound("changes", raw.get(), malformed(error)));
            }
        }
    }
    Ok(events)
}

/// Envelope fields are repeated in each event's own body, so an absurdly long one is dropped.
fn value(fields: &Fields, name: &str) -> Value {
    let short = fields.get(name).filter(|raw| raw.get().len() <= 128);
    short.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
}

/// A person's name, on one line and cut to a length that fits a list.
pub(crate) fn name(value: &Value) -> Option<String> {
    let name: String = value.as_str()?.chars().filter(|it| !it.is_control()).take(80).collect();
    Some(name.trim().to_owned()).filter(|name| !name.is_empty())
}

/// A field's items. Any other value counts as a list of one, so that it is stored and reported.
fn list<'a>(fields: &Fields<'a>, name: &str) -> Vec<&'a RawValue> {
    let Some(&raw) = fields.get(name) else { return Vec::new() };
    serde_json::from_str::<Option<_>>(raw.get())
        .map_or_else(|_| vec![raw], Option::unwrap_or_default)
}

struct Entry<'a> {
    channel: Channel,
    object: &'a Value,
    id: Value,
    time: Value,
}

impl Entry<'_> {
    fn read(&self, fields: &Fields, events: &mut Vec<Inbound>) {
        let entry_id = json::text(&self.id).unwrap_or_default();
        for section in ["messaging", "standby", "changes"] {
            for raw in list(fields, section) {
                let reading = match (json::parse(raw.get()), section) {
                    (Err(error), _) => malformed(error),
                    (Ok(change), "changes") if self.channel == Channel::WhatsApp => {
                        for (alone, reading) in whatsapp::read(change) {
                            let name = name(&alone["value"]["contacts"][0]["profile"]["name"]);
                            events.push(Inbound {
                                name,
                                ..self.inbound(section, &alone.to_string(), reading)
                            });
                        }
                        continue;
                    }
                    (Ok(change), "changes") => {
                        let (reading, from) =
                            (messaging::read_change(&change, &entry_id), &change["value"]["from"]);
                        events.push(Inbound {
                            name: name(&from["name"]).or_else(|| name(&from["username"])),
                            author: json::text(&from["id"]),
                            ..self.inbound(section, raw.get(), reading)
                        });
                        continue;
                    }
                    (Ok(event), "standby") => messaging::read_standby(&event, &entry_id),
                    (Ok(event), _) => messaging::read(&event, &entry_id),
                };
                events.push(self.inbound(section, raw.get(), reading));
            }
        }
    }

    fn inbound(&self, section: &str, raw: &str, reading: ParsedEvent) -> Inbound {
        let Self { channel, object, id, time } = self;
        // A WhatsApp entry names the business account, which can hold many numbers.
        let entry_id = json::text(id).filter(|_| *channel != Channel::WhatsApp);
        let time_field = if time.is_null() { String::new() } else { format!(r#""time":{time},"#) };
        Inbound {
            channel: *channel,
            account_ids: entry_id
                .into_iter()
                .chain(reading.account_id)
                .map(AccountId::new)
                .collect(),
            business_id: json::text(id).filter(|_| *channel == Channel::WhatsApp),
            addresses: reading.addresses,
            stamp: reading.stamp.or_else(|| json::timestamp(time)),
            identity: reading.identity.unwrap_or_else(|| format!("{section}:{raw}")),
            event: reading.event,
            name: None,
            author: None,
            body: format!(
                r#"{{"object":{object},"entry":[{{"id":{id},{time_field}"{section}":[{raw}]}}]}}"#
            ),
        }
    }
}

#[cfg(test)]
mod tests;
