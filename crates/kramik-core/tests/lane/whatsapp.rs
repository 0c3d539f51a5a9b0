//! Statuses in any order, failures after acceptance, and the limit for one customer.

use kramik_core::Channel;
use kramik_core::account::Policy;
use kramik_core::event::{Echo, Receipt, ReceiptKind, Remedy, Signal};
use kramik_core::lane::{Input, Notice, PartState, Release};
use kramik_core::send::SendError;

use crate::rig::*;

fn sending(labels: &[&str]) -> Rig {
    let mut rig = Rig::new(Channel::WhatsApp, Policy::default());
    rig.reply(labels);
    rig
}

/// `answer` is Meta's 200. Every other word is a status of the first call.
fn play(rig: &mut Rig, steps: &str) {
    for step in steps.split(' ') {
        let message_id = String::from("m_1");
        let receipt = |kind| {
            Signal::Receipt(Receipt {
                kind,
                message_ids: vec!["m_1".into()],
                watermark: None,
                stamp: None,
            })
        };
        let failed = |code, remedy| Signal::Failed {
            message_id: "m_1".into(),
            code,
            reason: step.into(),
            remedy,
        };
        let signal = match step {
            "answer" => {
                rig.tell(Input::Answered { seq: rig.sent[0].seq, outcome: Ok(Some(message_id)) });
                continue;
            }
            "sent" => Signal::Echo(Echo {
                message_id,
                stamp: rig.now,
                tag: Some(rig.sent[0].tag()),
                ..Echo::default()
            }),
            "delivered" => receipt(ReceiptKind::Delivered),
            "read" => receipt(ReceiptKind::Read),
            "failed" => failed(131026, None),
            "bad-media" => failed(131053, Some(Remedy::UploadAgain)),
            "too-fast" => failed(131056, Some(Remedy::Wait)),
            _ => panic!("no such step"),
        };
        rig.tell(Input::Signal(signal));
    }
}

#[test]
fn a_status_only_moves_forward_whatever_the_order() {
    for steps in [
        "answer delivered sent",
        "answer read",
        "delivered answer",
        "read sent answer",
        "answer delivered failed",
    ] {
        let mut rig = sending(&["[a]", "[b]"]);
        play(&mut rig, steps);
        assert_eq!(rig.part(0).state, PartState::Accepted, "{steps}");
        assert!(rig.part(0).journey.on_screen().is_some(), "{steps}");
        assert_eq!((rig.sent.len(), rig.released_by()), (2, Release::Receipt), "{steps}");
    }
}

#[test]
fn delivered_outranks_failed_and_the_error_is_kept() {
    for steps in ["answer delivered failed", "answer failed delivered", "failed read answer"] {
        let mut rig = sending(&["one"]);
        play(&mut rig, steps);
        assert_eq!(rig.part(0).state, PartState::Accepted, "{steps}");
        assert_eq!(rig.part(0).retries.overruled.as_ref().unwrap().code, Some(131026), "{steps}");
    }
}

#[test]
fn a_late_failure_replaces_accepted_once_and_frees_the_next_reply() {
    for steps in ["answer failed failed sent", "failed answer sent", "sent failed answer failed"] {
        let mut rig = sending(&["[a]", "about it"]);
        rig.reply(&["another reply"]);
        play(&mut rig, steps);
        assert!(matches!(rig.part(0).state, PartState::Failed(_)), "{steps}");
        rig.assert_sent(&["[a]", "another reply"]);
        let dropped = Notice::Dropped(rig.part(0).seq);
        assert_eq!(rig.notices.iter().filter(|&notice| *notice == dropped).count(), 1);
    }
}

#[test]
fn an_early_sent_does_not_shorten_the_wait() {
    let mut rig = sending(&["[a]", "about it"]);
    play(&mut rig, "sent answer");
    rig.next_send_leaves_in(10_000);
    assert_eq!(rig.released_by(), Release::Deadline);
}

#[test]
fn failed_media_is_sent_again_in_its_place_and_old_statuses_prove_nothing() {
    let mut rig = sending(&["[a]", "about it"]);
    play(&mut rig, "answer");
    rig.restart();
    play(&mut rig, "bad-media sent");
    assert_eq!(rig.part(0).state, PartState::InFlight);
    rig.deliver();
    rig.assert_sent(&["[a]", "[a]", "about it"]);
}

#[test]
fn nothing_is_sent_again_once_a_later_message_has_left() {
    let mut rig = sending(&["[a]", "about it"]);
    play(&mut rig, "answer");
    rig.wait(10_000);
    play(&mut rig, "bad-media");
    assert!(matches!(rig.part(0).state, PartState::Failed(_)));
    rig.assert_sent(&["[a]", "about it"]);
}

#[test]
fn a_rate_limit_that_is_reported_late_costs_a_wait_and_no_message() {
    let mut rig = sending(&["one", "two"]);
    play(&mut rig, "answer too-fast");
    rig.next_send_leaves_in(1000);
    rig.deliver();
    rig.assert_sent(&["one", "one", "two"]);
}

#[test]
fn a_burst_to_one_customer_is_followed_by_one_message_in_six_seconds() {
    let mut rig = sending(&["hi"; 46]);
    (0..44).for_each(|_| rig.deliver());
    rig.restart();
    rig.next_send_leaves_in(6000);
    rig.deliver();
    rig.next_send_leaves_in(6000);
}

#[test]
fn calls_that_the_channel_lacks_are_never_made() {
    let mut rig = sending(&["one"]);
    rig.tell(Input::TypingStarted);
    rig.answer_with(SendError::OutcomeUnknown("reset".into()));
    rig.next_send_leaves_in(10_000);
    rig.deliver();
    rig.tell(Input::TypingAnswered);
    rig.wait(60_000);
    assert_eq!((rig.lookups, rig.typing.contains(&false)), (0, false));
}

#[test]
fn the_slow_answer_to_a_failed_attempt_does_not_vouch_for_the_next() {
    let mut rig = sending(&["[a]"]);
    play(&mut rig, "sent bad-media answer");
    assert_eq!((rig.sent.len(), &rig.part(0).state), (2, &PartState::InFlight));
}

#[test]
fn a_status_for_another_tools_message_is_not_taken_for_a_person() {
    let mut rig = sending(&["[a]"]);
    rig.accept();
    let echo = Echo { message_id: "campaign".into(), stamp: rig.now, ..Echo::default() };
    rig.tell(Input::Signal(Signal::Echo(echo)));
    assert_eq!(rig.part(0).journey.message_ids, ["m_1"]);
    assert!(!rig.notices.iter().any(|notice| matches!(notice, Notice::ForeignEcho(_))));
}
