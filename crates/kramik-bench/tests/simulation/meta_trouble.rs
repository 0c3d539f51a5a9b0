//! Stories of Meta's bad hours, on each of its channels.

use std::time::Duration;

use kramik_bench::{CallerEnding, Reply, Scene, World, photo};
use kramik_core::Channel;
use kramik_core::account::Trouble;
use kramik_core::lane::{Notice, PartState};
use kramik_core::reply::ReplyPart;
use kramik_sim::{Ban, Downtime, Symptom};

use crate::{AT_ONCE, HOUR, messenger, ms, texts, world_of, world_with_bot};

const CHANNELS: [Channel; 3] = [Channel::Messenger, Channel::Instagram, Channel::WhatsApp];
const MINUTE: Duration = Duration::from_mins(1);

fn world_on(channel: Channel, profile: &str) -> World {
    world_of(&Scene::named(channel, profile, 1))
}

fn count(world: &World, is_counted: impl Fn(&Notice) -> bool) -> usize {
    world.log().notices.iter().filter(|(_, notice)| is_counted(notice)).count()
}

fn outage_alerts(world: &World) -> usize {
    count(world, |notice| matches!(notice, Notice::Trouble(Trouble::Outage(_))))
}

/// Each customer writes once within ten seconds, and is owed two messages.
fn write(world: &mut World, customers: usize) {
    for customer in 0..customers {
        let delay = ms(10_000) * customer as u32 / customers as u32;
        world.customer_writes(delay, customer, texts(["one", "two"]));
    }
}

#[track_caller]
fn assert_all_answered(world: &World, customers: usize) {
    for customer in 0..customers {
        let case = (world.channel(), &world.log().meta_outages, customers);
        assert_eq!(world.shown(customer), ["one", "two"], "customer {customer} in {case:?}");
    }
}

fn ban(world: &mut World, length: Duration, ban: Ban) {
    let until = (world.now() + length).millis();
    world.meta().ban(World::ACCOUNT, Ban { until, ..ban }).unwrap();
}

#[test]
fn every_reply_outlasts_an_outage_which_raises_one_alert_and_gets_few_calls() {
    for channel in CHANNELS {
        for symptom in [Symptom::Error, Symptom::Unavailable, Symptom::Reset, Symptom::Silence] {
            for (customers, length) in [(60, MINUTE), (60, HOUR), (1, MINUTE), (1, HOUR)] {
                let mut world = world_on(channel, "async");
                world.fail_meta(Downtime { symptom, ..Downtime::default() }, length);
                write(&mut world, customers);
                world.run_for(length);
                let calls = world.meta().counters().calls;
                assert!(calls < 2 * customers as u64 + 10 + length.as_secs() / 10, "{calls} calls");
                assert!(world.log().sends.len() <= customers, "a message was sent again");
                world.run_for(MINUTE);
                assert_all_answered(&world, customers);
                let resumptions = count(&world, |notice| *notice == Notice::AccountResumed);
                assert_eq!((outage_alerts(&world), resumptions), (1, 1), "{channel:?} {symptom:?}");
            }
        }
    }
}

#[test]
fn refused_messages_do_not_prolong_the_hold_after_an_outage() {
    let mut world = world_of(&messenger("async"));
    world.fail_meta(Downtime::default(), MINUTE * 2);
    ban(&mut world, HOUR, Ban { code: 551, ..Ban::default() });
    write(&mut world, 40);
    world.run_for(MINUTE * 3);
    assert!((0..40).all(|customer| world.parts(customer).all(|part| !part.is_open())));
}

#[test]
fn replies_outlast_an_outage_of_messages_alone() {
    for channel in CHANNELS {
        for (customers, length) in [(60, ms(15_000)), (60, HOUR), (1, MINUTE * 8)] {
            let mut world = world_on(channel, "async");
            world.fail_meta(Downtime { only_messages: true, ..Downtime::default() }, length);
            write(&mut world, customers);
            world.run_for(length + MINUTE * 3);
            assert_all_answered(&world, customers);
            assert_eq!(outage_alerts(&world), 1);
        }
    }
}

#[test]
fn what_an_outage_delivered_behind_its_errors_is_not_sent_again() {
    let by_echo = CHANNELS.map(|channel| (channel, "async"));
    let by_history = [(Channel::Messenger, "no-signals"), (Channel::Instagram, "no-signals")];
    for (channel, profile) in by_echo.into_iter().chain(by_history) {
        let mut world = world_on(channel, profile);
        world.fail_meta(Downtime { delivers: true, ..Downtime::default() }, MINUTE * 5);
        (0..30)
            .for_each(|customer| world.customer_writes(AT_ONCE, customer, texts(["one", "two"])));
        world.run_for(MINUTE * 10);
        assert_all_answered(&world, 30);
    }
}

#[test]
fn restarts_in_the_middle_of_an_outage_lose_nothing() {
    for (channel, customers) in CHANNELS.into_iter().flat_map(|it| [(it, 1), (it, 20)]) {
        let mut world = world_on(channel, "async");
        world.fail_meta(Downtime::default(), HOUR);
        write(&mut world, customers);
        for _ in 0..7 {
            world.run_for(MINUTE * 8);
            world.crash(ms(5000));
        }
        world.run_for(MINUTE * 6);
        assert_all_answered(&world, customers);
    }
}

#[test]
fn uploads_and_typing_wait_for_the_end_of_an_outage() {
    for channel in CHANNELS {
        let mut world = world_on(channel, "async");
        world.fail_meta(Downtime::default(), HOUR);
        write(&mut world, 3);
        world.run_for(MINUTE);
        let before = world.meta().counters();
        for customer in 3..23 {
            world.customer_writes(AT_ONCE, customer, Reply::of([photo("a")]));
        }
        world.run_for(MINUTE);
        let after = world.meta().counters();
        assert!(after.uploads == 0 && after.calls <= before.calls + 5, "{after:?}");
        world.run_for(HOUR);
        assert!((3..23).all(|customer| world.shown(customer) == ["[a]"]));
    }
}

#[test]
fn an_outage_that_outlasts_the_window_ends_in_failures_with_a_reason() {
    let mut world = world_of(&messenger("async"));
    world.fail_meta(Downtime::default(), HOUR * 30);
    write(&mut world, 4);
    assert!(world.run_until_idle(HOUR * 25));
    for customer in 0..4 {
        let state = &world.parts(customer).next().unwrap().state;
        assert!(matches!(state, PartState::Failed(why) if why.reason.contains("window is closed")));
    }
}

#[test]
fn a_fault_for_one_customer_holds_nobody_else_and_is_given_up() {
    let mut world = world_of(&messenger("async"));
    ban(&mut world, HOUR, Ban { code: 2, customer: Some("0".into()), ..Ban::default() });
    write(&mut world, 10);
    world.run_for(ms(12_000));
    assert!((1..10).all(|customer| world.shown(customer) == ["one", "two"]));
    assert!(world.run_until_idle(MINUTE * 2));
    assert!(matches!(world.parts(0).next().unwrap().state, PartState::Failed(_)));
    assert_eq!(outage_alerts(&world), 0);
}

#[test]
fn waiting_callers_get_metas_error_in_an_outage_and_the_operator_is_told() {
    let mut world = world_with_bot(&messenger("async"));
    world.fail_meta(Downtime::default(), MINUTE);
    for customer in 0..10 {
        let reply = Reply { caller_waits: Some(MINUTE), ..texts(["one"]) };
        world.customer_writes(ms(2000) * customer as u32, customer, reply);
    }
    world.run_for(MINUTE * 3);
    let endings = world.log().callers.values();
    assert_eq!(
        endings.filter(|(_, it)| matches!(it, CallerEnding::Told(PartState::Failed(_)))).count(),
        10
    );
    assert_eq!((world.log().sends.len(), outage_alerts(&world)), (10, 1));
}

#[test]
fn a_locked_number_pauses_once_though_meta_accepts_its_sends_and_then_catches_up() {
    for code in [131_031, 131_042] {
        let mut world = world_on(Channel::WhatsApp, "async");
        ban(&mut world, MINUTE * 30, Ban { code, in_status: true, ..Ban::default() });
        write(&mut world, 8);
        world.run_for(MINUTE * 30);
        assert!(world.log().sends.len() <= 32, "one message a minute tests the account");
        assert_eq!(count(&world, |notice| matches!(notice, Notice::AccountPaused(_))), 1);
        assert_eq!(count(&world, |notice| *notice == Notice::AccountResumed), 0);
        world.run_for(MINUTE * 2);
        assert_all_answered(&world, 8);
        assert_eq!(count(&world, |notice| *notice == Notice::AccountResumed), 1);
    }
}

#[test]
fn refusals_to_five_customers_in_a_row_raise_one_alert() {
    let cases =
        CHANNELS.map(|channel| (channel, false)).into_iter().chain([(Channel::WhatsApp, true)]);
    for (channel, in_status) in cases {
        for (customers, alerts) in [(4, 0), (20, 1)] {
            let mut world = world_on(channel, "async");
            ban(&mut world, HOUR, Ban { code: 987, in_status, ..Ban::default() });
            (0..2).for_each(|_| write(&mut world, customers));
            world.run_for(MINUTE);
            let gives_reason = |notice: &Notice| matches!(notice, Notice::Trouble(Trouble::Refusals(why)) if why.code == Some(987));
            assert_eq!(count(&world, gives_reason), alerts, "{channel:?}");
        }
    }
}

#[test]
fn photos_go_by_link_when_uploads_are_refused_and_singly_when_albums_are() {
    for channel in CHANNELS {
        for profile in ["refused-uploads", "albums-by-url"] {
            let mut world = world_on(channel, profile);
            let reply = Reply::of([photo("a"), photo("b"), ReplyPart::text("Rs. 950")]);
            world.customer_writes(AT_ONCE, 0, reply);
            world.run_for(MINUTE);
            assert_eq!(world.shown(0).join(" "), "[a] [b] Rs. 950", "{channel:?} {profile}");
        }
    }
}
