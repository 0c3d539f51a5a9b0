use kramik_commerce::{Catalog, ReadOptions, StockLedger};
use kramik_core::event::Echo;

use super::*;
use crate::{ShopProfile, sample};

const START: Timestamp = Timestamp::from_seconds(1_800_000_000);

fn at(millis: u64) -> Timestamp {
    START + Duration::from_millis(millis)
}

/// Plays messages at their times, and returns each reply with the time at which it was given.
fn replies(chat: &mut Chat, messages: &[(u64, &str)]) -> Vec<(u64, String)> {
    let catalog =
        Catalog::read(sample::PRODUCTS_CSV.as_bytes(), &ReadOptions::default()).unwrap().catalog;
    let shop = Shop::new(ShopProfile::default(), catalog).unwrap();
    let mut replies = Vec::new();
    for millis in (messages[0].0..messages[0].0 + 12_000).step_by(50) {
        let now = at(millis);
        for (_, text) in messages.iter().filter(|(sent, _)| *sent == millis) {
            chat.hear(
                now,
                CustomerMessage::typed(*text),
                MessageTimes { stamp: now, received_at: now },
            );
        }
        if let Some(Next::Say(turn)) = chat.next(
            &shop,
            Some(Visibility::Seen),
            &Situation::plain(now, &StockLedger::default()),
        ) {
            chat.take(now, &turn, None, &People::default());
            replies.push((millis, turn.reply.iter().flat_map(ReplyPart::copy).collect()));
        }
    }
    replies
}

#[test]
fn a_run_of_fragments_gets_one_answer_as_soon_as_it_is_a_question() {
    let replies =
        replies(&mut Chat::default(), &[(0, "hi"), (600, "black hoodie"), (1300, "size L?")]);
    assert!(matches!(&replies[..], [(1300, text)] if text.contains("Black L")), "{replies:?}");
}

#[test]
fn a_complete_question_does_not_wait_and_a_lone_greeting_waits_briefly() {
    assert_eq!(replies(&mut Chat::default(), &[(0, "hoodie ko price kati ho?")])[0].0, 0);
    assert_eq!(replies(&mut Chat::default(), &[(0, "namaste")])[0].0, 1250);
}

#[test]
fn endless_fragments_cannot_put_the_answer_off_for_ever() {
    let greetings: Vec<_> = (0..11).map(|second| (second * 1000, "hello")).collect();
    assert_eq!(replies(&mut Chat::default(), &greetings)[0].0, 8000);
}

#[test]
fn after_a_request_for_a_person_the_shop_is_quiet_until_its_time_is_up() {
    let mut chat = Chat::default();
    assert_eq!(
        replies(&mut chat, &[(0, "I want to talk to a real person"), (5000, "hoodie price?")])
            .len(),
        1
    );
    assert_eq!(replies(&mut chat, &[(119 * 60_000, "hoodie price?")]), []);
    assert_eq!(replies(&mut chat, &[(121 * 60_000, "hoodie price?")]).len(), 1);
}

#[test]
fn metas_instant_reply_is_not_a_person() {
    let people =
        People { auto_replies: vec!["Thanks for your message".into()], ..People::default() };
    let speaker = |after, text: &str, from_inbox| {
        people.speaker(
            &Echo { stamp: at(after), text: Some(text.into()), from_inbox, ..Echo::default() },
            Some(START),
        )
    };
    assert_eq!(speaker(400, "We will be with you soon", false), Speaker::AutoReply);
    assert_eq!(speaker(9000, "We will be with you soon", false), Speaker::Person);
    assert_eq!(speaker(400, "3200 ma milaidinchhu", true), Speaker::Person);
    assert_eq!(speaker(400, "Thanks for your message, Sita!", true), Speaker::AutoReply);
    assert_eq!(speaker(9000, " /Bot ", true), Speaker::PersonHandingBack);
}
