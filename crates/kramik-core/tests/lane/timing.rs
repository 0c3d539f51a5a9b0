//! What the lane notes of where the time went.

use kramik_core::Channel;
use kramik_core::account::{Ordering, Policy};
use kramik_core::event::{Echo, Signal};
use kramik_core::lane::{Input, MessageTimes, Notice, WaitReason};

use crate::rig::{Rig, START, ms};

#[test]
fn a_turn_is_timed_on_its_first_part_alone() {
    let mut rig = Rig::messenger();
    rig.lane.note_question(MessageTimes { stamp: START - ms(120), received_at: START });
    rig.tell(Input::TypingStarted);
    rig.lane.note_answerer(Some("rules"));
    rig.reply(&["one", "two"]);
    rig.wait(50);
    rig.tell(Input::TypingAnswered);
    rig.deliver();
    rig.deliver();
    rig.reply(&["unasked"]);

    let turn = rig.part(0).journey.turn.clone().unwrap();
    assert_eq!((turn.webhook_lag(), turn.typing()), (ms(120), Some(ms(50))));
    assert_eq!(turn.answered_by.as_deref(), Some("rules"));
    assert_eq!((&rig.part(1).journey.turn, &rig.part(2).journey.turn), (&None, &None));
    assert_eq!(rig.part(0).journey.waited_for, []);
}

#[test]
fn a_part_says_that_it_waited_for_the_one_before() {
    let mut rig = Rig::messenger();
    rig.reply(&["[shirt]", "Which size?"]);
    rig.deliver();
    assert_eq!(rig.part(1).journey.waited_for, [WaitReason::PartBefore]);
}

#[test]
fn an_inversion_is_counted_once_whichever_echo_comes_first() {
    for (echoes, expected) in [
        ([("m_1", 900), ("m_2", 300)], 1),
        ([("m_2", 300), ("m_1", 900)], 1),
        ([("m_2", 900), ("m_1", 300)], 0),
        ([("m_1", 300), ("m_2", 300)], 0),
    ] {
        let policy = Policy { ordering: Ordering::Accepted, ..Policy::default() };
        let mut rig = Rig::new(Channel::Messenger, policy);
        rig.reply(&["[shirt]", "Which size?"]);
        for _ in 0..2 {
            rig.wait(100);
            rig.accept();
        }
        for (id, at) in echoes.repeat(2) {
            let echo = Echo { message_id: id.into(), stamp: START + ms(at), ..Echo::default() };
            rig.tell(Input::Signal(Signal::Echo(echo)));
        }
        let seen = rig.notices.iter().filter(|notice| matches!(notice, Notice::Overtook(_)));
        assert_eq!(seen.count(), expected, "{echoes:?}");
        assert_eq!(rig.part(1).journey.overtook, expected == 1);
    }
}
