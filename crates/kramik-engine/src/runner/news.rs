//! Adds to a step's writes the events and the handovers that tell the account's own software of it.

use kramik_core::conversation::{News, Writes};
use kramik_core::lane::{Part, PartState};
use kramik_core::message::Caller;
use kramik_core::order::OrderWrite;
use kramik_meta::{forwarded, relayed};
use serde_json::{Value, json};

use super::environment::RunnerEnvironment;
use crate::jobs::events;
use crate::settings::ResponderSettings;

fn about_part(part: &Part) -> Value {
    let (state, failure) = match &part.state {
        PartState::Failed(failure) => ("failed", Some(failure)),
        PartState::Cancelled(failure) => ("cancelled", Some(failure)),
        _ if part.journey.read.is_some() => ("read", None),
        _ => ("delivered", None),
    };
    let replies = [&part.reply].into_iter().chain(&part.joined);
    let given_ids: Vec<_> = replies
        .filter(|_| matches!(part.caller, Caller::Answered { .. }))
        .map(relayed::given_id)
        .collect();
    json!({
        "reply": part.reply, "state": state, "message_id": part.journey.message_ids.first(), "given_ids": given_ids,
        "reason": failure.map(|it| &it.reason), "error_code": failure.and_then(|it| it.code), "error_subcode": failure.and_then(|it| it.subcode),
    })
}

pub fn announce(env: &RunnerEnvironment, writes: &mut Writes) {
    let (account, customer, now) = (&env.account, env.customer.id(), env.runners.runtime.now());
    for order in &writes.orders {
        let (from, to) = match order {
            OrderWrite::Place(order) => (None, order),
            OrderWrite::Change { from, to } => (Some(&**from), to),
        };
        writes.jobs.extend(events::about_order(&env.runners.registry.current(), now, from, to));
    }
    for &news in &writes.news {
        if let (News::Hold(until), ResponderSettings::Bot { .. }) =
            (news, &account.options.responder)
        {
            writes.forwards.extend(forwarded::handover(
                account.channel,
                account.id.as_str(),
                customer,
                now,
                until.is_some(),
            ));
        }
        if account.events.lock().is_none() {
            continue;
        }
        let part = |seq| writes.parts.iter().find(|part| part.seq == seq).map(about_part);
        let (kind, data) = match news {
            News::Delivered(seq) => ("message.delivered", part(seq)),
            News::Read(seq) => ("message.read", part(seq)),
            News::Dropped(seq) => ("message.failed", part(seq)),
            News::Hold(Some(until)) => {
                ("hold.started", Some(json!({ "until": events::rfc3339(until) })))
            }
            News::Hold(None) => ("hold.ended", Some(json!({}))),
        };
        if let Some(mut data) = data {
            data["customer"] = customer.into();
            writes.jobs.push(events::job(&account.id, now, kind, data));
        }
    }
}
