//! Each checker must catch the fault that it is there for, and pass the same run without it.

use kramik_bench::{Answerer, Reply, Scene, World, photo};
use kramik_core::account::{OnUnknown, Ordering, Policy};
use kramik_core::conversation::{Input, Outcome};
use kramik_core::event::{Event, Receipt, ReceiptKind, Signal};
use kramik_core::inbox::Entry;
use kramik_core::message::{Caller, Content};
use kramik_core::reply::ReplyPart;
use kramik_core::send::SendError;

use crate::checkers::{Broken, check};
use crate::scenario::Run;
use crate::{AT_ONCE, messenger, ms, texts, world_of, world_with_bot};

fn verdict(mut world: World) -> Option<Broken> {
    check(&mut world).err().map(|(promise, _)| promise)
}

fn with_fifty_customers(mut world: World) -> World {
    for customer in 0..50 {
        let reply = Reply::of([photo("kurta"), ReplyPart::text("Only this colour is left.")]);
        world.customer_writes(ms(3000) * customer as u32, customer, reply);
    }
    world.customer_writes(ms(0), 50, Reply::default());
    world
}

/// Plays the story twice, the second time with the conversations' inputs falsified.
fn broken_in(
    new_world: impl Fn() -> World,
    story: impl Fn(World) -> World,
    falsify: impl FnMut(&mut Input) + 'static,
) -> Option<Broken> {
    assert_eq!(verdict(story(new_world())), None, "the run is sound until it is sabotaged");
    let mut world = new_world();
    world.tamper(falsify);
    verdict(story(world))
}

fn broken_by(scene: &Scene, falsify: impl FnMut(&mut Input) + 'static) -> Option<Broken> {
    broken_in(|| world_of(scene), with_fifty_customers, falsify)
}

fn change_entries(change: impl Fn(&mut Entry)) -> impl FnMut(&mut Input) {
    move |input| {
        if let Input::Entry(stored) = input {
            change(&mut stored.entry);
        }
    }
}

fn lossy() -> Scene {
    let mut scene = messenger("async");
    scene.profile.reset_before_delivery_rate = 0.1;
    scene
}

fn take_a_reset_for(result: Result<Option<String>, SendError>) -> impl FnMut(&mut Input) {
    move |input| {
        if let Input::Ended(Outcome::Unanswered { seq, .. }) = *input {
            *input = Input::Ended(Outcome::Answered { seq, result: result.clone() });
        }
    }
}

#[test]
fn a_lane_that_never_waits_fails_the_seeded_runs() {
    let never_waits = Policy { ordering: Ordering::Accepted, ..Policy::default() };
    let verdicts = (0..100).filter_map(|seed| Run::play(seed, never_waits).check().err());
    let caught = verdicts.filter(|(promise, _)| *promise == Broken::OutOfOrder).count();
    assert!(caught >= 10, "only {caught} of 100 seeds caught it");
}

#[test]
fn taking_an_early_echo_for_a_receipt_is_caught_as_disorder() {
    let forge = change_entries(|entry| {
        if let Entry::Event { event: Event::Signal(signal), .. } = entry
            && let Signal::Echo(echo) = signal
        {
            let (kind, message_ids) = (ReceiptKind::Delivered, vec![echo.message_id.clone()]);
            *signal = Signal::Receipt(Receipt { kind, message_ids, watermark: None, stamp: None });
        }
    });
    assert_eq!(broken_by(&messenger("late-pictures+early-echo"), forge), Some(Broken::OutOfOrder));
}

#[test]
fn taking_a_reset_for_success_is_caught_as_a_loss() {
    assert_eq!(broken_by(&lossy(), take_a_reset_for(Ok(None))), Some(Broken::Lost));
}

#[test]
fn giving_up_without_a_resend_is_caught_as_a_loss() {
    let policy = Policy { on_unknown: OnUnknown::Drop, ..Policy::default() };
    let world = World::new(&lossy(), policy, Answerer::Script);
    assert_eq!(verdict(with_fifty_customers(world)), Some(Broken::Lost));
}

#[test]
fn retrying_a_reset_at_once_is_caught_as_a_double() {
    let retry = take_a_reset_for(Err(SendError::NotSent("reset".into())));
    assert_eq!(broken_by(&messenger("reset-after-delivery"), retry), Some(Broken::Doubled));
}

#[test]
fn forgetting_metas_answer_is_caught_as_a_double() {
    let mut scene = messenger("no-signals");
    scene.profile.conversation_calls_per_second = Some(0);
    let mut is_first = true;
    let forget = move |input: &mut Input| {
        if let Input::Ended(Outcome::Answered { result, .. }) = input
            && std::mem::take(&mut is_first)
        {
            *result = Err(SendError::OutcomeUnknown("forgotten".into()));
        }
    };
    assert_eq!(broken_by(&scene, forget), Some(Broken::Doubled));
}

#[test]
fn a_token_that_stays_dead_is_caught_as_a_stuck_lane() {
    let mut world = with_fifty_customers(world_of(&messenger("async")));
    world.meta().revoke_token(World::ACCOUNT).unwrap();
    assert_eq!(verdict(world), Some(Broken::Stuck));
}

#[test]
fn forgetting_a_typing_call_is_caught_as_typing_left_on() {
    let forget = |input: &mut Input| {
        if matches!(input, Input::TypingStarted | Input::Ended(Outcome::TypingOn)) {
            *input = Input::NewEntries { last_entry: 0, owes_typing: false };
        }
    };
    let unanswered = |mut world: World| {
        world.customer_writes(AT_ONCE, 0, Reply::default());
        world
    };
    let verdict = broken_in(|| world_of(&messenger("async")), unanswered, forget);
    assert_eq!(verdict, Some(Broken::TypingLeftOn));
}

#[test]
fn ignoring_a_takeover_is_caught_as_talking_over_a_person() {
    let story = |mut world: World| {
        world.customer_writes(AT_ONCE, 0, texts(["one", "two", "three"]));
        world.run_for(ms(300));
        world.set_taken_over(0, true);
        world
    };
    let ignore = change_entries(|entry| {
        if *entry == Entry::TakeOver {
            *entry = Entry::HandBack;
        }
    });
    let verdict = broken_in(|| world_of(&messenger("async")), story, ignore);
    assert_eq!(verdict, Some(Broken::TalkedOver));
}

/// The second reply's caller hangs up while the first is still on its way.
fn with_an_impatient_caller(mut world: World) -> World {
    world.customer_writes(AT_ONCE, 0, texts(["one"]));
    world.customer_writes(AT_ONCE, 0, Reply { caller_waits: Some(ms(50)), ..texts(["two"]) });
    world
}

#[test]
fn sending_for_a_caller_who_hung_up_is_caught() {
    let detach = change_entries(|entry| {
        if let Entry::Reply { outgoing, .. } = entry {
            outgoing.caller = Caller::Detached;
        }
    });
    let verdict =
        broken_in(|| world_with_bot(&messenger("async")), with_an_impatient_caller, detach);
    assert_eq!(verdict, Some(Broken::CallerMisled));
}

#[test]
fn changing_a_messages_words_is_caught() {
    let reword = change_entries(|entry| {
        if let Entry::Reply { outgoing, .. } = entry {
            outgoing.messages[0].content = Content::Text("other words".into());
        }
    });
    let verdict =
        broken_in(|| world_with_bot(&messenger("async")), with_an_impatient_caller, reword);
    assert_eq!(verdict, Some(Broken::Invented));
}
