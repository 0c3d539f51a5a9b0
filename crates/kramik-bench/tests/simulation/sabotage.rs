//! Each checker must catch the fault that it is there for, and pass the same run without it.

use kramik_bench::{Reply, Scene, World, photo};
use kramik_core::Timestamp;
use kramik_core::account::{OnUnknown, Policy};
use kramik_core::event::{Receipt, ReceiptKind, Signal};
use kramik_core::lane::Input;
use kramik_core::reply::ReplyPart;
use kramik_core::send::SendError;

use crate::checkers::{Broken, check};
use crate::{messenger, ms, world_of};

fn verdict(mut world: World, scene: &Scene) -> Option<Broken> {
    for customer in 0..50 {
        let reply = Reply::of([photo("kurta"), ReplyPart::text("Only this colour is left.")]);
        world.customer_writes(ms(3000) * customer as u32, customer, reply);
    }
    world.customer_writes(ms(0), 50, Reply::default());
    check(&mut world, &scene.profile).err().map(|(promise, _)| promise)
}

fn broken_by(scene: &Scene, sabotage: impl FnOnce(&mut World)) -> Option<Broken> {
    assert_eq!(verdict(world_of(scene), scene), None, "the run is sound until it is sabotaged");
    let mut world = world_of(scene);
    sabotage(&mut world);
    verdict(world, scene)
}

fn lossy() -> Scene {
    let mut scene = messenger("async");
    scene.profile.reset_before_delivery_rate = 0.1;
    scene
}

fn take_unknown_for(outcome: Result<Option<String>, SendError>) -> impl FnMut(&mut Input) {
    move |input| {
        if let Input::Answered { outcome: real @ Err(SendError::OutcomeUnknown(_)), .. } = input {
            *real = outcome.clone();
        }
    }
}

#[test]
fn taking_a_reset_for_success_is_caught_as_a_loss() {
    let sabotage = |world: &mut World| world.tamper(take_unknown_for(Ok(None)));
    assert_eq!(broken_by(&lossy(), sabotage), Some(Broken::Lost));
}

#[test]
fn giving_up_without_a_resend_is_caught_as_a_loss() {
    let policy = Policy { on_unknown: OnUnknown::Drop, ..Policy::default() };
    assert_eq!(verdict(World::new(&lossy(), policy), &lossy()), Some(Broken::Lost));
}

#[test]
fn retrying_a_reset_at_once_is_caught_as_a_double() {
    let retry = take_unknown_for(Err(SendError::NotSent("reset".into())));
    let scene = messenger("reset-after-delivery");
    assert_eq!(broken_by(&scene, |world| world.tamper(retry)), Some(Broken::Doubled));
}

#[test]
fn taking_an_early_echo_for_a_receipt_is_caught_as_disorder() {
    let forge = |input: &mut Input| {
        if let Input::Signal(Signal::Echo(echo)) = input {
            let (kind, message_ids) = (ReceiptKind::Delivered, vec![echo.message_id.clone()]);
            *input = Input::Signal(Signal::Receipt(Receipt { kind, message_ids, watermark: None }));
        }
    };
    let scene = messenger("late-pictures+early-echo");
    assert_eq!(broken_by(&scene, |world| world.tamper(forge)), Some(Broken::OutOfOrder));
}

#[test]
fn a_token_that_stays_dead_is_caught_as_a_stuck_lane() {
    let revoke = |world: &mut World| world.meta().revoke_token(World::ACCOUNT).unwrap();
    assert_eq!(broken_by(&messenger("async"), revoke), Some(Broken::Stuck));
}

#[test]
fn forgetting_a_typing_call_is_caught_as_dots_left_on() {
    let forget = |input: &mut Input| {
        if matches!(input, Input::TypingStarted | Input::TypingAnswered) {
            *input = Input::Heard(Timestamp::default());
        }
    };
    let scene = messenger("async");
    assert_eq!(broken_by(&scene, |world| world.tamper(forget)), Some(Broken::DotsLeftOn));
}
