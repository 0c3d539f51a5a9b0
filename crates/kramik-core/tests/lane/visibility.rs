//! What the customer had seen when they wrote.

use kramik_core::Timestamp;
use kramik_core::event::{Receipt, ReceiptKind, Signal};
use kramik_core::lane::{Input, MessageTimes, Visibility};
use kramik_core::send::{Failure, SendError};

use crate::rig::Rig;

fn visibility(rig: &Rig, written_at: Timestamp) -> Option<Visibility> {
    rig.lane.visibility(&rig.last().reply, MessageTimes { stamp: written_at, received_at: rig.now })
}

#[test]
fn where_receipts_come_only_a_receipt_shows_that_a_reply_was_seen() {
    let mut rig = Rig::messenger();
    rig.reply(&["Which size?"]);
    rig.deliver();
    rig.reply(&["Total Rs. 2,300. Confirm?"]);
    rig.accept();
    let too_early = rig.now;
    rig.wait(300);
    assert_eq!(visibility(&rig, rig.now), None);
    rig.echo();
    rig.receipt(vec![rig.id()], None);
    assert_eq!(visibility(&rig, too_early), Some(Visibility::OnItsWay));
    assert_eq!(visibility(&rig, rig.now), Some(Visibility::Seen));
}

#[test]
fn with_no_signals_acceptance_is_all_there_is_to_go_by() {
    let mut rig = Rig::messenger();
    rig.reply(&["Confirm?"]);
    assert_eq!(visibility(&rig, rig.now), None);
    rig.accept();
    assert_eq!(visibility(&rig, rig.now), Some(Visibility::Seen));
}

#[test]
fn a_reply_whose_words_still_wait_behind_the_photo_has_not_been_seen() {
    let mut rig = Rig::messenger();
    rig.reply(&["[a]", "This one?"]);
    assert_eq!(visibility(&rig, rig.now), Some(Visibility::OnItsWay));
    rig.answer_with(SendError::Refused(Failure::new("no")));
    assert_eq!(visibility(&rig, rig.now), Some(Visibility::Failed));
}

#[test]
fn late_webhooks_are_judged_by_their_stamps() {
    let mut rig = Rig::messenger();
    rig.reply(&["Which size?"]);
    rig.deliver();
    rig.reply(&["Confirm?"]);
    rig.accept();
    let (id, accepted) = (rig.id(), rig.now);
    let after = |millis| accepted + std::time::Duration::from_millis(millis);
    let judge = |rig: &Rig, written| {
        let times = MessageTimes { stamp: after(written), received_at: after(15_000) };
        rig.lane.visibility(&rig.last().reply, times)
    };
    rig.wait(15_000);
    assert_eq!([judge(&rig, 2000), judge(&rig, 4000)], [None, Some(Visibility::Seen)]);

    rig.wait(15_000);
    let (kind, stamp) = (ReceiptKind::Delivered, Some(after(1800)));
    let receipt = Receipt { kind, message_ids: vec![id], watermark: None, stamp };
    rig.tell(Input::Signal(Signal::Receipt(receipt)));
    assert_eq!(
        [judge(&rig, 100), judge(&rig, 2000)],
        [Some(Visibility::OnItsWay), Some(Visibility::Seen)]
    );
}
