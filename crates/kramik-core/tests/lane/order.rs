//! What releases a part.

use kramik_core::Channel;
use kramik_core::account::{Account, Ordering, Policy, SignalLevel};
use kramik_core::event::{Echo, Receipt, ReceiptKind, Signal};
use kramik_core::lane::{Call, Input, LaneState, Notice, Release};
use kramik_core::message::MediaHandle;

use crate::rig::{Rig, START, ms, new_lane, outgoing};

fn ordered_by(ordering: Ordering) -> Rig {
    Rig::new(Channel::Messenger, Policy { ordering, ..Policy::default() })
}

#[test]
fn only_one_send_is_in_flight_however_long_each_takes() {
    let mut rig = Rig::messenger();
    rig.reply(&["one", "two", "three"]);
    for (calls, answer_takes) in [(1, 600), (2, 50), (3, 300)] {
        rig.wait(answer_takes);
        assert_eq!(rig.sent.len(), calls);
        rig.deliver();
    }
    rig.assert_sent(&["one", "two", "three"]);
}

#[test]
fn a_question_waits_for_a_photo_whose_answer_takes_seconds() {
    let mut rig = Rig::messenger();
    rig.reply(&["[shirt]", "Which size?"]);
    rig.wait(4000);
    rig.accept();
    rig.wait(2500);
    rig.assert_sent(&["[shirt]"]);
    rig.receipt(vec![rig.id()], None);
    assert_eq!(rig.released_by(), Release::Receipt);
}

#[test]
fn a_photo_keeps_its_place_while_it_is_fetched() {
    let mut rig = Rig::messenger();
    rig.held_jobs = Some(Vec::new());
    rig.reply(&["Here is the size chart", "[chart]", "Which one fits?"]);
    let job = rig.held_jobs.take().unwrap().pop().expect("the fetch starts before its turn");
    rig.deliver();
    rig.wait(3000);
    assert_eq!(rig.sent.len(), 1);
    let outcome = Ok(vec![MediaHandle::Id("id".into())]);
    rig.tell(Input::MediaPrepared { seq: job.seq, outcome });
    rig.deliver();
    rig.assert_sent(&["Here is the size chart", "[chart]", "Which one fits?"]);
}

#[test]
fn accepted_ordering_trusts_the_answer() {
    let mut rig = ordered_by(Ordering::Accepted);
    rig.reply(&["[photo]", "caption"]);
    rig.accept();
    assert_eq!(rig.released_by(), Release::Accepted);
}

#[test]
fn sleep_ordering_keeps_its_pause_even_after_a_receipt() {
    let mut rig = ordered_by(Ordering::Sleep(ms(1800)));
    rig.reply(&["[photo]", "caption"]);
    rig.deliver();
    rig.next_send_leaves_in(1800);
    assert_eq!(rig.released_by(), Release::Sleep);
}

#[test]
fn waits_do_not_stack_and_a_receipt_restores_the_best_signal() {
    let mut rig = Rig::messenger();
    rig.reply(&["one", "two", "three", "four", "five"]);
    rig.accept();
    rig.next_send_leaves_in(10_000);
    assert_eq!(rig.released_by(), Release::Deadline);
    rig.accept();
    rig.next_send_leaves_in(600);
    assert_eq!(rig.released_by(), Release::Trip);
    rig.deliver();
    rig.accept();
    rig.echo();
    rig.next_send_leaves_in(5000);
}

#[test]
fn an_account_moves_down_after_five_misses_and_up_on_one_receipt() {
    let mut rig = Rig::messenger();
    for _ in 0..5 {
        assert_eq!(rig.account.signal_level(), SignalLevel::Receipts);
        rig.wait(1);
        rig.reply(&["hello"]);
        rig.accept();
        rig.echo();
        rig.wait(6000);
    }
    assert_eq!(rig.account.signal_level(), SignalLevel::Echoes);
    rig.receipt(vec![rig.id()], None);
    assert_eq!(rig.account.signal_level(), SignalLevel::Receipts);
}

#[test]
fn a_watermark_counts_only_from_the_echos_stamp() {
    let mut rig = Rig::messenger();
    rig.reply(&["[photo]", "caption"]);
    rig.accept();
    rig.wait(300);
    rig.echo();
    rig.receipt(Vec::new(), Some(rig.now - ms(1)));
    assert_eq!(rig.sent.len(), 1);
    rig.receipt(Vec::new(), Some(rig.now));
    assert_eq!(rig.released_by(), Release::Receipt);
}

#[test]
fn with_no_echo_each_new_watermark_settles_one_part() {
    let mut rig = Rig::messenger();
    rig.reply(&["one", "two", "three"]);
    rig.accept();
    rig.wait(400);
    let watermark = Some(rig.now);
    rig.receipt(Vec::new(), watermark);
    assert_eq!(rig.released_by(), Release::Watermark);
    rig.accept();
    rig.receipt(Vec::new(), watermark);
    rig.assert_sent(&["one", "two"]);
}

#[test]
fn an_echo_before_the_answer_is_held_and_still_counts_on_instagram() {
    let mut rig = Rig::instagram();
    rig.reply(&["[photo]", "caption"]);
    rig.wait(300);
    rig.echo();
    rig.wait(500);
    rig.accept();
    assert_eq!(rig.part(0).journey.message_ids, ["m_1"]);
    rig.wait(250);
    assert_eq!(rig.released_by(), Release::Echo);
    assert!(!rig.notices.iter().any(|notice| matches!(notice, Notice::ForeignEcho(_))));
}

#[test]
fn a_receipt_before_the_answer_is_held_and_matched() {
    let mut rig = Rig::messenger();
    rig.reply(&["[photo]", "caption"]);
    rig.receipt(vec![rig.id()], Some(rig.now));
    assert_eq!(rig.sent.len(), 1);
    rig.accept();
    assert_eq!(rig.released_by(), Release::Receipt);
}

#[test]
fn an_early_echo_is_trusted_only_after_the_floor() {
    let mut rig = Rig::instagram();
    rig.reply(&["[photo]", "caption"]);
    rig.accept();
    rig.echo();
    // The photo's slowest trip, less the text's fastest, plus the margin.
    rig.next_send_leaves_in(450 - 300 + 100);
}

#[test]
fn under_pacing_a_long_reply_takes_turns_with_short_ones() {
    let policy =
        Policy { ordering: Ordering::Accepted, calls_per_second: Some(1), ..Policy::default() };
    let mut account = Account::new(Channel::Messenger.spec(), policy, START);
    let mut lanes = [&["a"; 5][..], &["b"; 2], &["c"]].map(|labels| {
        let mut lane = new_lane(START, LaneState::default(), Vec::new());
        lane.observe(START, &mut account, Input::WindowOpened(START));
        lane.observe(START, &mut account, Input::Enqueue(outgoing("reply", labels)));
        lane
    });
    let mut order = String::new();
    for now in (0..20).map(|tick| START + ms(500) * tick) {
        for lane in &mut lanes {
            for call in lane.advance(now, &mut account).calls {
                let Call::Send { part, .. } = call else { continue };
                order += part.message.plain_text().unwrap();
                let answer = Input::Answered { seq: part.seq, outcome: Ok(None) };
                lane.observe(now, &mut account, answer);
            }
        }
    }
    assert_eq!(order, "abcabaaa");
}

#[test]
fn a_repeated_receipt_with_a_fresh_watermark_does_not_vouch_for_the_next_photo() {
    let mut rig = Rig::messenger();
    rig.reply(&["Here", "[a]", "This one"]);
    let first = rig.id();
    rig.deliver();
    rig.accept();
    rig.echo();
    rig.wait(800);
    rig.receipt(vec![first], Some(rig.now));
    rig.assert_sent(&["Here", "[a]"]);
}

#[test]
fn the_watermark_for_a_persons_message_does_not_release_the_next_part() {
    let mut rig = Rig::messenger();
    rig.reply(&["one", "two"]);
    rig.accept();
    let text = Some("Let me help.".into());
    let echo = Echo { message_id: "m_person".into(), stamp: rig.now, text, ..Echo::default() };
    rig.tell(Input::Signal(Signal::Echo(echo)));
    rig.receipt(Vec::new(), Some(rig.now));
    rig.assert_sent(&["one"]);
    rig.wait(500);
    rig.receipt(Vec::new(), Some(rig.now));
    rig.assert_sent(&["one", "two"]);
}

#[test]
fn a_watermark_that_fits_an_earlier_part_too_keeps_the_lane_waiting_for_receipts() {
    let mut rig = Rig::messenger();
    rig.reply(&["one", "two", "three", "four"]);
    rig.echo();
    rig.wait(100);
    rig.deliver();
    rig.accept();
    rig.wait(500);
    // This is for "two", whose echo was lost, but the lane can only be sure that it covers "one".
    let (kind, watermark) = (ReceiptKind::Read, Some(rig.now));
    rig.tell(Input::Signal(Signal::Receipt(Receipt {
        kind,
        message_ids: Vec::new(),
        watermark,
        stamp: None,
    })));
    rig.next_send_leaves_in(9500);
    rig.accept();
    rig.next_send_leaves_in(10_000);
}
