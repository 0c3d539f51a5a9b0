//! Commit conflicts, store outages and lost leases.

use kramik_bench::{Outage, Reply, World};

use crate::checkers::check;
use crate::{AT_ONCE, messenger, ms, texts, world_of, world_with_bot};

#[track_caller]
fn assert_sent_once(mut world: World, expected: &[&str]) {
    if let Err((promise, detail)) = check(&mut world) {
        panic!("{promise:?}: {detail}");
    }
    assert_eq!(world.shown(0), expected);
    assert_eq!(world.meta().counters().sends, expected.len() as u64);
}

fn run_until_first_send(world: &mut World) {
    while world.log().sends.is_empty() {
        world.run_for(ms(1));
    }
}

#[test]
fn conflicts_while_a_call_is_open_lose_neither_its_answer_nor_time() {
    let mut world = world_of(&messenger("no-signals"));
    world.customer_writes(AT_ONCE, 0, texts(["one"]));
    run_until_first_send(&mut world);
    world.cause_conflicts(1.0, ms(500));
    world.run_for(ms(600));
    assert!(world.log().conflicts > 0);
    assert!(world.parts(0).all(|part| !part.is_open()));
    assert_sent_once(world, &["one"]);
}

#[test]
fn a_commit_whose_answer_was_lost_is_not_made_twice() {
    let mut world = world_of(&messenger("async"));
    world.fail_store(Outage::CommitAnswers, ms(5000));
    world.customer_writes(AT_ONCE, 0, texts(["one", "two"]));
    world.run_for(ms(4000));
    assert_eq!((world.parts(0).count(), world.log().sends.len()), (2, 0));
    assert_sent_once(world, &["one", "two"]);
}

#[test]
fn nothing_is_sent_for_a_caller_who_hung_up_during_an_outage() {
    let mut world = world_with_bot(&messenger("async"));
    world.customer_writes(AT_ONCE, 0, Reply::default());
    world.run_for(ms(1000));
    world.fail_store(Outage::Commits, ms(5000));
    world.submit(0, &Reply { caller_waits: Some(ms(1000)), ..texts(["one"]) });
    assert_sent_once(world, &[]);
}

#[test]
fn a_node_that_has_lost_its_lease_sends_nothing_more() {
    let mut world = world_of(&messenger("async"));
    world.customer_writes(AT_ONCE, 0, texts(["one", "two", "three"]));
    run_until_first_send(&mut world);
    world.move_lease(ms(20_000));
    assert_sent_once(world, &["one", "two", "three"]);
}

#[test]
fn a_conflict_does_not_lose_the_listing_that_proves_a_send() {
    let mut scene = messenger("no-signals");
    scene.profile.unanswered_rate = 1.0;
    let mut world = world_of(&scene);
    world.customer_writes(AT_ONCE, 0, texts(["one"]));
    while world.log().listed.is_empty() {
        world.run_for(ms(1));
    }
    // A second lookup would be refused.
    scene.profile.conversation_calls_per_second = Some(0);
    world.meta().set_profile(scene.profile);
    world.cause_conflicts(1.0, ms(500));
    assert_sent_once(world, &["one"]);
}
