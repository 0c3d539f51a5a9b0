//! A person joins a chat while one of the responder's messages has an unknown outcome.

use kramik_bench::{Scene, World};
use kramik_core::Channel::{self, Instagram, Messenger, WhatsApp};
use kramik_core::lane::PartState;
use kramik_sim::Profile;

use crate::{AT_ONCE, HOUR, ms, texts, world_of};

/// The call for "one" has been reset, and Meta does not have the message.
fn with_a_lost_send(channel: Channel) -> World {
    let mut scene = Scene::named(channel, "async", 1);
    scene.profile.reset_before_delivery_rate = 1.0;
    let mut world = world_of(&scene);
    world.customer_writes(AT_ONCE, 0, texts(["one", "two"]));
    world.run_for(ms(1000));
    world.meta().set_profile(Profile::default());
    world
}

fn reply_from_metas_inbox(world: &mut World) {
    let now = world.now().millis();
    world.meta().person_replies(now, World::ACCOUNT, "0", "Let me help.").unwrap();
}

#[test]
fn the_message_is_not_sent_again_after_a_takeover_even_across_a_crash() {
    let mut world = with_a_lost_send(Messenger);
    world.set_taken_over(0, true);
    world.run_for(ms(1000));
    world.crash(ms(1000));
    assert!(world.run_until_idle(HOUR));
    assert_eq!(world.shown(0), [""; 0]);
    let states: Vec<_> = world.parts(0).map(|part| &part.state).collect();
    assert!(matches!(states[..], [PartState::Failed(_), PartState::Cancelled(_)]), "{states:?}");
}

#[test]
fn the_receipt_for_the_persons_message_does_not_prove_it() {
    for channel in [Messenger, WhatsApp] {
        let mut world = with_a_lost_send(channel);
        reply_from_metas_inbox(&mut world);
        assert!(world.run_until_idle(HOUR));
        assert_ne!(world.parts(0).next().unwrap().state, PartState::Accepted, "{channel:?}");
    }
}

#[test]
fn an_echo_that_waited_for_its_outcome_still_stops_the_responder() {
    let mut world = with_a_lost_send(Instagram);
    reply_from_metas_inbox(&mut world);
    assert!(world.run_until_idle(HOUR));
    assert_eq!(world.shown(0), ["Let me help."]);
}

#[test]
fn a_hand_back_is_not_undone_by_the_echo_that_came_before_it() {
    let mut world = with_a_lost_send(Instagram);
    reply_from_metas_inbox(&mut world);
    world.run_for(ms(3000));
    world.set_taken_over(0, false);
    world.customer_writes(ms(20_000), 0, texts(["three"]));
    assert!(world.run_until_idle(HOUR));
    assert_eq!(world.shown(0), ["Let me help.", "three"]);
}
