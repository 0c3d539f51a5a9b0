//! What goes wrong for real bots, told against the simulator. Stories that need exact timings
//! drive the lane directly, in the core crate's tests.

use std::time::Duration;

use kramik_bench::{Answerer, CrashPoint, Reply, Scene, World, photo};
use kramik_core::Channel;
use kramik_core::account::{Policy, SignalLevel};
use kramik_core::lane::{Notice, PartState};
use kramik_core::message::Author;
use kramik_core::reply::ReplyPart;
use kramik_sim::{Profile, Span};

use crate::{AT_ONCE, HOUR, messenger, ms, texts, world_of, world_with_bot};

fn settle(world: &mut World) {
    assert!(world.run_until_idle(HOUR), "the world never comes to rest");
}

fn after_replying(scene: &Scene, reply: Reply) -> World {
    let mut world = world_of(scene);
    world.customer_writes(AT_ONCE, 0, reply);
    settle(&mut world);
    world
}

fn photo_and_caption() -> Reply {
    Reply::of([photo("kurta"), ReplyPart::text("Only this colour is left.")])
}

fn count(world: &World, wanted: impl Fn(&Notice) -> bool) -> usize {
    world.log().notices.iter().filter(|(_, notice)| wanted(notice)).count()
}

#[test]
fn the_wait_follows_the_media_and_costs_nothing_fixed() {
    let wait_with = |delay| {
        let mut scene = messenger("async");
        scene.profile.timings.image_by_id = Span(delay, delay);
        let parts = [photo("front"), ReplyPart::text("Front."), photo("back")];
        let world = after_replying(&scene, Reply::of(parts));
        assert_eq!(world.shown(0), ["[front]", "Front.", "[back]"]);
        world.log().sends[1].at.since(world.log().sends[0].at)
    };
    assert!(wait_with(300) < ms(600));
    assert!(wait_with(6000) > ms(6000));
}

#[test]
fn missing_receipts_never_silence_the_bot_and_the_operator_is_told() {
    let mut world = world_of(&messenger("no-receipts"));
    world.customer_writes(AT_ONCE, 0, texts(["one", "two", "three"]));
    world.customer_writes(ms(1000), 0, texts(["four", "five", "six"]));
    world.run_for(ms(15_000));
    assert_eq!(world.shown(0), ["one", "two", "three", "four", "five", "six"]);
    settle(&mut world);
    assert_eq!(count(&world, |notice| *notice == Notice::SignalsLost(SignalLevel::Echoes)), 1);
}

#[test]
fn slow_calls_cost_one_trip_and_typing_does_not_hold_the_reply_up() {
    let mut scene = messenger("async");
    scene.profile.timings.accept = Span(800, 800);
    let mut world = World::new(
        &scene,
        Policy { calls_per_second: Some(300), ..Policy::default() },
        Answerer::Script,
    );
    for customer in 0..50 {
        let reply = Reply::of(["one", "two", "three"].map(ReplyPart::text));
        world.customer_writes(AT_ONCE, customer, reply);
    }
    settle(&mut world);
    assert_eq!(world.meta().counters().sends, 50);
    for customer in 0..50 {
        assert_eq!(world.shown(customer), ["one\n\ntwo\n\nthree"]);
        let journey = &world.parts(customer).next().unwrap().journey;
        let (left, accepted) = (journey.dispatched_at.unwrap(), journey.accepted_at.unwrap());
        assert!(left.since(world.log().first_message_at[&customer]) < ms(10));
        assert!(accepted.since(left) >= ms(800));
    }
}

#[test]
fn signals_that_are_half_a_minute_late_cause_no_resend() {
    let mut scene = messenger("async");
    scene.profile.timings.text = Span(35_000, 35_000);
    let mut world = after_replying(&scene, texts(["one", "two"]));
    assert_eq!(world.shown(0), ["one", "two"]);
    assert_eq!(world.meta().counters().sends, 2);
    let journey = &world.parts(0).next().unwrap().journey;
    let accepted = journey.accepted_at.unwrap();
    assert!(journey.echoed_at.unwrap().since(accepted) > ms(34_000));
    assert!(journey.delivered.unwrap().at.since(accepted) > ms(34_000));
}

#[test]
fn a_send_that_is_never_answered_is_proved_by_its_echo() {
    for channel in [Channel::Messenger, Channel::Instagram] {
        let mut scene = Scene::named(channel, "async", 1);
        scene.profile.unanswered_rate = 1.0;
        let world = after_replying(&scene, texts(["Your total is Rs. 2,200", "Confirm?"]));
        assert_eq!(world.shown(0), ["Your total is Rs. 2,200", "Confirm?"]);
        assert!(world.parts(0).all(|part| part.state == PartState::Accepted));
    }
}

#[test]
fn after_a_day_only_a_persons_reply_goes_out_and_after_a_week_none() {
    // The simulator refuses retired tags, and an untagged message after 24 hours.
    let mut world = after_replying(&messenger("async"), Reply::default());
    let person = |text| Reply { author: Author::Person, ..texts([text]) };
    for (wait, reply) in [
        (Duration::from_mins(5), texts(["bot at once"])),
        (HOUR * 30, texts(["bot next day"])),
        (AT_ONCE, person("person next day")),
        (HOUR * 24 * 7, person("person next week")),
    ] {
        world.run_for(wait);
        world.submit(0, &reply);
        settle(&mut world);
    }
    assert_eq!(world.shown(0), ["bot at once", "person next day"]);
    assert_eq!(world.meta().counters().refused, 0);
    let closed = |state: &PartState| matches!(state, PartState::Failed(failure) if failure.reason.contains("window is closed"));
    assert_eq!(world.parts(0).filter(|part| closed(&part.state)).count(), 2);
}

#[test]
fn a_rate_limit_holds_the_page_and_every_message_keeps_its_place() {
    let mut world = world_of(&messenger("async"));
    let until = world.now() + ms(10_000);
    world.meta().throttle_until(World::ACCOUNT, until.millis()).unwrap();
    for customer in 0..20 {
        world.customer_writes(ms(400) * customer as u32, customer, texts(["one", "two"]));
    }
    settle(&mut world);
    assert!((0..20).all(|customer| world.shown(customer) == ["one", "two"]));
    let mut tries: Vec<_> = world.log().sends.iter().map(|sent| sent.at).collect();
    tries.retain(|&at| at < until);
    tries.dedup();
    assert!(tries.len() <= 8, "the whole Page backs off together: {tries:?}");
    assert!(world.parts(0).all(|part| part.retries.attempts == 1));
}

#[test]
fn a_dead_token_pauses_once_and_a_new_one_resumes_in_order() {
    let mut world = world_of(&messenger("async"));
    for (turn, text) in (0..).zip(["one", "two", "three"]) {
        world.customer_writes(ms(100_000) * turn, 0, texts([text]));
    }
    world.run_with_dead_token(HOUR);
    assert!(world.shown(0).is_empty());
    assert_eq!(count(&world, |notice| matches!(notice, Notice::AccountPaused(_))), 1);
    world.run_for(ms(3000));
    assert_eq!(world.shown(0), ["one", "two", "three"]);
}

#[test]
fn dots_stay_on_for_a_slow_bot_and_go_out_with_its_reply() {
    let mut world = world_with_bot(&messenger("async"));
    world.customer_writes(AT_ONCE, 0, Reply { thinking: ms(40_000), ..texts(["Found it."]) });
    for _ in 0..40 {
        world.run_for(ms(1000));
        assert!(world.screen(0).typing);
    }
    world.run_for(ms(1000));
    assert_eq!((world.shown(0), world.screen(0).typing), (vec!["Found it.".into()], false));
}

#[test]
fn dots_go_out_when_no_reply_follows() {
    let mut world = world_of(&messenger("async"));
    world.customer_writes(AT_ONCE, 0, Reply::default());
    world.run_for(ms(1000));
    assert_eq!(world.meta().counters().typing, 2);
    assert!(!world.screen(0).typing);
}

#[test]
fn a_crash_on_either_side_of_the_commit_sends_each_message_once() {
    for point in [CrashPoint::BeforeCommit, CrashPoint::BeforeCall] {
        let mut world = world_of(&messenger("async"));
        world.crash_at(point, ms(2000));
        world.customer_writes(AT_ONCE, 0, photo_and_caption());
        settle(&mut world);
        assert_eq!(world.log().memory_lost_at.len(), 1);
        assert_eq!(world.shown(0), ["[kurta]", "Only this colour is left."]);
    }
}

#[test]
fn history_spares_a_double_for_each_of_several_lanes_in_doubt() {
    let mut scene = messenger("no-signals");
    scene.profile.reset_after_delivery_rate = 1.0;
    let mut world = world_of(&scene);
    (0..4).for_each(|customer| world.customer_writes(AT_ONCE, customer, texts(["one"])));
    world.run_for(ms(1000));
    world.meta().set_profile(Profile::named("no-signals").unwrap());
    settle(&mut world);
    assert_eq!(world.meta().counters().throttled, 0);
    assert!((0..4).all(|customer| world.shown(customer) == ["one"]));
}

#[test]
fn one_upload_serves_everyone_and_one_more_replaces_a_refused_id() {
    let mut world = world_of(&messenger("async"));
    for (customers, uploads) in [(0..5, 1), (5..10, 2)] {
        customers
            .for_each(|customer| world.customer_writes(AT_ONCE, customer, photo_and_caption()));
        settle(&mut world);
        assert_eq!(world.meta().counters().uploads, uploads);
        world.meta().expire_attachments();
    }
    assert!((0..10).all(|to| world.shown(to) == ["[kurta]", "Only this colour is left."]));
}

#[test]
fn a_crash_while_a_refused_id_is_replaced_does_not_lose_the_photo() {
    let mut world = world_of(&messenger("async"));
    world.upload_ahead("kurta");
    world.meta().expire_attachments();
    world.customer_writes(AT_ONCE, 0, photo_and_caption());
    world.run_for(ms(500));
    world.crash(ms(1000));
    settle(&mut world);
    assert_eq!(world.shown(0), ["[kurta]", "Only this colour is left."]);
}

#[test]
fn a_send_proved_by_history_does_not_end_the_wait_for_receipts_that_do_come() {
    let mut scene = messenger("slow+watermark-only");
    (scene.profile.echoes, scene.profile.unanswered_rate) = (false, 1.0);
    let mut world = world_of(&scene);
    world.customer_writes(AT_ONCE, 0, texts(["one", "two", "three"]));
    world.run_for(ms(1000));
    world.meta().set_profile(Profile { unanswered_rate: 0.0, ..scene.profile });
    settle(&mut world);
    let second_shown_at = world.screen(0).received().nth(1).unwrap().shown_at;
    assert!(second_shown_at < world.log().sends[2].at.millis());
}
