//! Reads the webhook fixtures of public client libraries, from the folder in `KRAMIK_CORPUS`.

use std::path::PathBuf;

use kramik_core::event::{Context, Event, Signal};
use kramik_meta::webhook;

fn reading(event: &Event) -> String {
    match event {
        Event::Message(message) => {
            let mut words = vec!["message".to_owned()];
            words.extend((!message.text.is_empty()).then(|| "text".into()));
            words.extend(message.payload.as_ref().map(|_| "payload".into()));
            words.extend(
                message.attachments.iter().map(|item| format!("{:?}", item.kind).to_lowercase()),
            );
            words.extend(message.context.as_ref().map(|context| match context {
                Context::Message { .. } => "quoting".into(),
                Context::Story { .. } => "story".into(),
                Context::Ad { .. } => "ad".into(),
                Context::Link { .. } => "link".into(),
                Context::Product { .. } => "product".into(),
            }));
            words.join(" ")
        }
        Event::Signal(Signal::Echo(_)) => "echo".into(),
        Event::Signal(Signal::Receipt(receipt)) => format!("{:?}", receipt.kind).to_lowercase(),
        Event::Signal(Signal::Failed { code, .. }) => format!("failed {code}"),
        Event::Referral(_) => "referral".into(),
        Event::Reaction { emoji: Some(_), .. } => "react".into(),
        Event::Reaction { emoji: None, .. } => "unreact".into(),
        Event::Edit { .. } => "edit".into(),
        Event::Unsent { .. } => "unsent".into(),
        Event::Comment { .. } => "comment".into(),
        Event::Handover(change) => format!("{change:?}").to_lowercase(),
        Event::Standby(event) => format!("standby {}", reading(event)),
        Event::Other { kind } => format!("other {kind}"),
        Event::Malformed { problem } => format!("malformed: {problem}"),
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_public_sample_is_read_as_what_it_is() {
    let folder = PathBuf::from(std::env::var("KRAMIK_CORPUS").unwrap()).join("webhooks");
    let expected: Vec<_> = include_str!("corpus_readings.tsv")
        .lines()
        .map(|line| line.split_once('\t').unwrap())
        .collect();
    assert_eq!(expected.len(), 72);
    for (name, expected) in expected {
        let events =
            webhook::read(&std::fs::read(folder.join(format!("{name}.json"))).unwrap()).unwrap();
        let readings: Vec<_> = events.iter().map(|inbound| reading(&inbound.event)).collect();
        assert_eq!(readings.join(", "), expected, "{name}");
        for inbound in events.iter().filter(|inbound| !matches!(inbound.event, Event::Other { .. }))
        {
            assert!(name.starts_with(inbound.channel.spec().name), "{name}");
            let (customer, account) = (inbound.addresses[0].id(), inbound.account_ids[0].as_str());
            assert!(customer != account || customer == "REDACTED", "{name}: who is the customer?");
        }
    }
}
