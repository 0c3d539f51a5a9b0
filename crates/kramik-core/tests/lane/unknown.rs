//! Sends that may or may not have arrived.

use kramik_core::account::{OnUnknown, Policy};
use kramik_core::event::{Echo, Receipt, ReceiptKind, Signal};
use kramik_core::lane::{Input, Notice, PartState};
use kramik_core::send::{Failure, ListedMessage, SendError};
use kramik_core::{Channel, Timestamp};

use crate::rig::Rig;

/// Breaks the latest call, and answers the lookup that follows the wait for its echo.
fn reset_then_list(rig: &mut Rig, listed: Option<Vec<ListedMessage>>) {
    let lookups = rig.lookups;
    rig.answer_with(SendError::OutcomeUnknown("reset".into()));
    rig.wait(9999);
    assert_eq!(rig.lookups, lookups);
    rig.wait(1);
    assert_eq!(rig.lookups, lookups + 1);
    rig.tell(Input::History { seq: rig.last().seq, listed });
}

fn a_photo_at(created: Timestamp) -> Option<Vec<ListedMessage>> {
    Some(vec![ListedMessage { id: "m_listed".into(), text: None, created }])
}

#[test]
fn a_message_found_in_history_is_not_sent_again_nor_awaited_again() {
    let mut rig = Rig::messenger();
    rig.reply(&["[photo]", "caption"]);
    let listed = a_photo_at(rig.now);
    reset_then_list(&mut rig, listed);
    rig.wait(500);
    rig.assert_sent(&["[photo]", "caption"]);
}

#[test]
fn with_no_proof_to_be_had_there_is_one_resend_and_it_is_counted() {
    let mut rig = Rig::messenger();
    rig.reply(&["total", "Confirm?"]);
    (0..2).for_each(|_| reset_then_list(&mut rig, None));
    rig.assert_sent(&["total", "total"]);
    assert!(rig.notices.contains(&Notice::ResentBlind(rig.part(0).seq)));
    assert!(matches!(rig.part(0).state, PartState::Failed(_)));
    assert!(matches!(rig.part(1).state, PartState::Cancelled(_)));
}

#[test]
fn the_drop_setting_never_resends() {
    let policy = Policy { on_unknown: OnUnknown::Drop, ..Policy::default() };
    let mut rig = Rig::new(Channel::Messenger, policy);
    rig.reply(&["total"]);
    reset_then_list(&mut rig, Some(Vec::new()));
    rig.assert_sent(&["total"]);
    let PartState::Failed(failure) = &rig.part(0).state else { panic!("it has not failed") };
    assert!(failure.reason.contains("not known whether this arrived"));
}

#[test]
fn the_first_copy_of_a_doubled_photo_does_not_prove_the_next_photo() {
    let mut rig = Rig::messenger();
    rig.reply(&["[front]", "[back]"]);
    let first_copy = a_photo_at(rig.now);
    reset_then_list(&mut rig, None);
    rig.deliver();
    reset_then_list(&mut rig, first_copy);
    rig.assert_sent(&["[front]", "[front]", "[back]", "[back]"]);
}

#[test]
fn the_wait_for_proof_is_counted_from_the_restart() {
    let mut rig = Rig::instagram();
    rig.reply(&["total"]);
    rig.wait(60_000);
    rig.restart();
    rig.wait(9000);
    rig.echo();
    rig.wait(60_000);
    assert_eq!((rig.sent.len(), rig.lookups), (1, 0));
    assert_eq!(rig.part(0).state, PartState::Accepted);
}

#[test]
fn a_receipt_that_nothing_else_explains_is_proof() {
    let mut rig = Rig::messenger();
    rig.reply(&["Total Rs. 2,200", "Confirm?"]);
    rig.answer_with(SendError::OutcomeUnknown("reset".into()));
    rig.wait(350);
    rig.receipt(vec![rig.id()], Some(rig.now));
    rig.next_send_leaves_in(2000);
    rig.assert_sent(&["Total Rs. 2,200", "Confirm?"]);
}

#[test]
fn a_listed_photo_that_may_be_an_abandoned_parts_does_not_prove_the_next() {
    let mut rig = Rig::messenger();
    rig.reply(&["[a]"]);
    // A waiting caller's part ends like this when Meta answers with a fault of its own.
    rig.answer_with(SendError::Refused(Failure::new("Meta had a fault")));
    let first = ListedMessage { id: "m_first".into(), text: None, created: rig.now };
    rig.wait(2000);
    rig.reply(&["[b]"]);
    rig.answer_with(SendError::OutcomeUnknown("reset".into()));
    rig.wait(10_000);
    rig.tell(Input::History { seq: rig.last().seq, listed: Some(vec![first]) });
    rig.assert_sent(&["[a]", "[b]", "[b]"]);
}

#[test]
fn proof_by_history_keeps_the_wait_for_receipts_if_a_watermark_came_meanwhile() {
    let mut rig = Rig::messenger();
    rig.reply(&["one", "[photo]", "three"]);
    rig.echo();
    rig.deliver();
    rig.wait(500);
    let (kind, watermark, listed) = (ReceiptKind::Read, Some(rig.now), a_photo_at(rig.now));
    rig.tell(Input::Signal(Signal::Receipt(Receipt {
        kind,
        message_ids: Vec::new(),
        watermark,
        stamp: None,
    })));
    reset_then_list(&mut rig, listed);
    rig.next_send_leaves_in(10_000);
}

#[test]
fn a_receipt_proves_nothing_if_its_echo_follows_and_is_somebody_elses() {
    let mut rig = Rig::messenger();
    rig.reply(&["one"]);
    rig.answer_with(SendError::OutcomeUnknown("reset".into()));
    rig.receipt(vec!["theirs".into()], None);
    rig.wait(300);
    let text = Some("Let me help.".into());
    let echo = Echo { message_id: "theirs".into(), stamp: rig.now, text, ..Echo::default() };
    rig.tell(Input::Signal(Signal::Echo(echo)));
    rig.wait(5000);
    assert!(rig.part(0).is_open());
}
