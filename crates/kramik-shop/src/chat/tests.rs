use kramik_commerce::{Catalog, ReadOptions, StockLedger};
use kramik_core::event::Echo;
use kramik_core::reply::ReplyPart;

use super::*;
use crate::{ShopProfile, sample};

const START: Timestamp = Timestamp::from_seconds(1_800_000_000);

fn at(millis: u64) -> Timestamp {
    START + Duration::from_millis(millis)
}

fn sample_shop() -> Shop {
    let import = Catalog::read(sample::PRODUCTS_CSV.as_bytes(), &ReadOptions::default()).unwrap();
    Shop::new(ShopProfile::default(), import.catalog).unwrap()
}

/// The message's text is also its id.
fn receive(chat: &mut Chat, millis: u64, text: &str, payload: Option<String>) {
    let message =
        CustomerMessage { id: Some(text.into()), payload, ..CustomerMessage::typed(text) };
    chat.receive(at(millis), message, MessageTimes { stamp: at(millis), received_at: at(millis) });
}

/// Takes the next turn, if one is due.
fn turn(chat: &mut Chat, shop: &Shop, millis: u64, visibility: Option<Visibility>) -> Option<Turn> {
    let ledger = StockLedger::default();
    let Next::Say(turn) = chat.next(shop, visibility, &Situation::plain(at(millis), &ledger))?
    else {
        return None;
    };
    let answered = chat.record_turn(at(millis), &turn, &People::default());
    chat.note_reply(ReplyId::new("reply"), answered);
    Some(*turn)
}

/// Plays messages at their times, and returns each reply with the time at which it was given.
fn replies(chat: &mut Chat, messages: &[(u64, &str)]) -> Vec<(u64, String)> {
    let shop = sample_shop();
    let mut replies = Vec::new();
    for millis in (messages[0].0..messages[0].0 + 12_000).step_by(50) {
        for (_, text) in messages.iter().filter(|(sent, _)| *sent == millis) {
            receive(chat, millis, text, None);
        }
        if let Some(turn) = turn(chat, &shop, millis, Some(Visibility::Seen)) {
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
        Chat::default().speaker(
            &people,
            &Echo { stamp: at(after), text: Some(text.into()), from_inbox, ..Echo::default() },
            Some(START),
        )
    };
    assert_eq!(speaker(400, "We will be with you soon", false), Speaker::AutoReply);
    assert_eq!(speaker(9000, "We will be with you soon", false), Speaker::Person);
    assert_eq!(speaker(800, "We will be with you soon", true), Speaker::AutoReply);
    assert_eq!(speaker(2100, "3200 ma milaidinchhu", true), Speaker::Person);
    assert_eq!(speaker(9000, "Thanks for your message, Sita!", true), Speaker::AutoReply);
    assert_eq!(speaker(9000, " /Bot ", true), Speaker::PersonHandingBack);
}

#[test]
fn a_confirm_tap_that_waits_for_its_receipt_is_answered_before_the_thanks_that_follows() {
    let (shop, mut chat) = (sample_shop(), Chat::default());
    let order = "I want to order the Dhaka Topi";
    replies(&mut chat, &[(0, order), (3000, "Sita Rai, 9800000001, naya baneshwor sankhamul")]);

    receive(&mut chat, 20_000, "Yes, confirm", Some("confirm:1".into()));
    assert_eq!(turn(&mut chat, &shop, 20_000, None), None);
    receive(&mut chat, 20_200, "thanks", None);
    assert_eq!(turn(&mut chat, &shop, 20_200, None), None);

    let first = turn(&mut chat, &shop, 20_300, Some(Visibility::Seen)).unwrap();
    assert!(matches!(first.effects[..], [Effect::PlaceOrder(_)]), "{first:?}");
    assert_eq!(chat.unanswered().unwrap().0.text, "thanks");
}

#[test]
fn a_flood_of_taps_cannot_grow_the_backlog() {
    let (shop, mut chat) = (sample_shop(), Chat::default());
    let order = "I want to order the Dhaka Topi";
    replies(&mut chat, &[(0, order), (3000, "Sita Rai, 9800000001, naya baneshwor sankhamul")]);
    for _ in 0..50 {
        receive(&mut chat, 20_000, "Yes, confirm", Some("confirm:1".into()));
        while turn(&mut chat, &shop, 20_000, None).is_some() {}
        assert!(chat.backlog.len() < MOST_BACKLOG);
    }
}

#[test]
fn an_unsend_removes_only_its_own_message_from_a_burst() {
    let mut chat = Chat::default();
    for text in ["hi", "9800000001", "black hoodie"] {
        receive(&mut chat, 0, text, None);
    }
    let mut chat: Chat = serde_json::from_value(serde_json::to_value(chat).unwrap()).unwrap();
    chat.unsend("9800000001");
    assert_eq!(chat.unanswered().unwrap().0.text, "hi\nblack hoodie");
    assert!(!serde_json::to_string(&chat).unwrap().contains("9800000001"));
    chat.unsend("hi");
    chat.unsend("black hoodie");
    assert_eq!(chat.unanswered(), None);
}

#[test]
fn a_reply_is_withdrawn_only_once_all_that_it_answers_is_unsent() {
    let mut chat = Chat::default();
    replies(&mut chat, &[(0, "hi"), (600, "hoodie price?")]);
    assert_eq!(chat.unsend("hi"), None);
    assert_eq!(chat.unsend("another message"), None);
    assert_eq!(chat.unsend("hoodie price?"), Some(ReplyId::new("reply")));
}

#[test]
fn an_instant_reply_is_known_whichever_webhook_comes_first() {
    let (people, mut chat) = (People::default(), Chat::default());
    chat.pause_bot(at(0), &people, Some(at(800)));
    assert_eq!(replies(&mut chat, &[(0, "hoodie price?")]).len(), 1);

    receive(&mut chat, 1000, "and the topi?", None);
    let echo = Echo { stamp: at(800), ..Echo::default() };
    assert_eq!(chat.speaker(&people, &echo, Some(at(1000))), Speaker::AutoReply);
}

#[test]
fn a_person_who_already_has_the_chat_keeps_it_however_fast_they_answer() {
    let (people, mut chat) = (People::default(), Chat::default());
    chat.pause_bot(at(0), &people, None);
    chat.pause_bot(at(5000), &people, Some(at(5800)));
    assert_eq!(replies(&mut chat, &[(5000, "hoodie price?")]), []);
}

#[test]
fn an_edit_changes_a_message_that_still_waits() {
    let mut chat = Chat::default();
    receive(&mut chat, 0, "hoodie", None);
    let times = MessageTimes { stamp: at(500), received_at: at(500) };
    chat.edit(at(500), "hoodie", "dhaka topi".into(), times);
    assert_eq!((chat.unanswered().unwrap().0.text.as_str(), chat.backlog.len()), ("dhaka topi", 0));
}

#[test]
fn a_yes_that_came_late_waits_longer_for_its_receipt() {
    let (shop, mut chat) = (sample_shop(), Chat::default());
    let order = "I want to order the Dhaka Topi";
    replies(&mut chat, &[(0, order), (3000, "Sita Rai, 9800000001, naya baneshwor sankhamul")]);
    let times = MessageTimes { stamp: at(20_000), received_at: at(40_000) };
    chat.receive(at(40_000), CustomerMessage::typed("yes"), times);
    assert_eq!(turn(&mut chat, &shop, 55_000, None), None);
    let placed = turn(&mut chat, &shop, 56_000, Some(Visibility::Seen)).unwrap();
    assert!(matches!(placed.effects[..], [Effect::PlaceOrder(_)]), "{placed:?}");
}
