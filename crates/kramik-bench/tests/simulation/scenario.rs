//! Turns a seed into a run: random conversations under random faults.

use std::time::Duration;

use fastrand::Rng;
use kramik_bench::{Answerer, CrashPoint, Customer, Outage, Reply, Scene, World, photo};
use kramik_core::account::Policy;
use kramik_core::compose::Layout;
use kramik_core::message::Author;
use kramik_core::reply::{Card, MediaSource, ReplyPart};
use kramik_core::{Channel, Timestamp};
use kramik_sim::{Ban, Downtime, Profile, Shape, Symptom};

use crate::checkers::{Pairs, Verdict, check};
use crate::{ms, texts};

const OUTAGES: [Outage; 6] = [
    Outage::Everything,
    Outage::Loads,
    Outage::Appends,
    Outage::Commits,
    Outage::AppendAnswers,
    Outage::CommitAnswers,
];

pub struct Run {
    pub world: World,
    scene: Scene,
}

impl Run {
    /// Plays a seed up to the moment at which its faults end.
    pub fn play(seed: u64, policy: Policy) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let scene = draw_scene(seed, rng);
        let answerer = if rng.u8(..3) == 0 { Answerer::ExternalBot } else { Answerer::Script };
        let mut world = World::new(&scene, policy, answerer);
        let span = [2000, 20_000][rng.usize(..2)];
        let customers = rng.usize(2..=3);
        for customer in 0..customers {
            for turn in 0..rng.usize(1..=3) {
                let reply = draw_reply(turn, answerer, rng);
                world.customer_writes(ms(rng.u64(..span)), customer, reply);
            }
        }
        if rng.u8(..3) == 0 {
            world.cause_conflicts([0.1, 0.5][rng.usize(..2)], ms(60_000));
        }
        if rng.u8(..4) == 0 {
            world.run_for(ms(rng.u64(..span / 2)));
            fail_meta(&mut world, rng);
        }
        for number in 0..rng.u8(..7) {
            world.run_for(ms(rng.u64(..span / 2)));
            match rng.u8(..6) {
                0 => act_as_a_person(&mut world, rng.usize(..customers), number, rng),
                1 => send_a_shape(&mut world, rng.usize(..customers), rng),
                _ => cause_fault(&mut world, rng),
            }
        }
        let back_at = world.log().meta_outages.last().map_or(0, |(_, downtime)| downtime.until);
        let rest_of_outage = Timestamp::from_millis(back_at).since(world.now());
        if rest_of_outage > ms(60_000) && rng.bool() {
            world.run_for(rest_of_outage / 2);
            cause_fault(&mut world, rng);
        }
        world.run_for(Timestamp::from_millis(back_at).since(world.now()) + ms(60_000));
        Self { world, scene }
    }

    /// Ends the faults, lets the run converge, and checks it.
    pub fn check(&mut self) -> Verdict<Pairs> {
        self.world.meta().set_profile(Profile::default());
        let (Scene { channel, profile, .. }, answerer) = (&self.scene, self.world.answerer());
        check(&mut self.world).map_err(|(promise, detail)| {
            (promise, format!("{answerer:?} on {channel:?}, {}, {detail}", profile.name))
        })
    }

    /// Whether the simulated Meta sends delivery receipts in time in this run, even if it loses some.
    pub fn has_receipts(&self) -> bool {
        self.scene.channel.spec().has_delivery_receipts
            && self.scene.profile.receipts != kramik_sim::Receipts::None
            && !self.scene.profile.name.contains("lagging-webhooks")
    }
}

fn draw_scene(seed: u64, rng: &mut Rng) -> Scene {
    let on_whatsapp = seed % 3 == 2;
    let applies =
        |name: &&str| *name != "instant" && (on_whatsapp || !name.starts_with("whatsapp"));
    let names = Profile::NAMES.iter().map(|(name, _)| *name).filter(applies);
    let mix: Vec<_> = names.filter(|name| *name == "async" || rng.u8(..4) == 0).collect();
    let channel = if rng.bool() { Channel::Messenger } else { Channel::Instagram };
    let channel = if on_whatsapp { Channel::WhatsApp } else { channel };
    let mut scene = Scene::named(channel, &mix.join("+"), seed);
    let mut rate = || [0.0, 0.0, 0.1, 0.3][rng.usize(..4)];
    scene.profile.reset_before_delivery_rate = rate();
    scene.profile.unanswered_rate = rate();
    scene.profile.instagram_read_receipts = rng.bool();
    scene.profile.host_distance_ms = [0, 15, 100][rng.usize(..3)];
    if rng.u8(..4) == 0 {
        scene.profile.conversation_calls_per_second = Some(0);
    }
    scene
}

/// Photos in a row become an album. Customers share photos, and so share their uploads.
fn draw_reply(turn: usize, answerer: Answerer, rng: &mut Rng) -> Reply {
    let has_caller = answerer == Answerer::ExternalBot && rng.bool();
    let count = if has_caller { 1 } else { rng.u8(..5) };
    let draw_part = |index| {
        let name = format!("{turn}.{index}");
        match rng.u8(..5) {
            0 | 1 => ReplyPart::text(format!("text {name}")),
            2 | 3 => photo(&name),
            _ => ReplyPart::Cards(vec![Card {
                is_photo: false,
                title: name.clone(),
                subtitle: Some("In stock".into()),
                image: Some(MediaSource::Stored(name)),
                buttons: Vec::new(),
            }]),
        }
    };
    let parts = (0..count).map(draw_part).collect();
    let layout = if rng.bool() { Layout::Auto } else { Layout::AsIs };
    let thinking = if rng.u8(..3) == 0 { ms(rng.u64(1..3000)) } else { ms(0) };
    let caller_waits = has_caller.then(|| draw_length([100, 3000, 60_000], rng));
    Reply { parts, layout, thinking, caller_waits, ..Reply::default() }
}

/// A time below one of the bounds.
fn draw_length(bounds_ms: [u64; 3], rng: &mut Rng) -> Duration {
    let bound = bounds_ms[rng.usize(..3)];
    ms(rng.u64(..bound))
}

fn cause_fault(world: &mut World, rng: &mut Rng) {
    let length = draw_length([1000, 5000, 20_000], rng);
    match rng.u8(..11) {
        0 => world.crash_at(CrashPoint::BeforeCommit, length),
        1 => world.crash_at(CrashPoint::BeforeCall, length),
        2 | 3 => world.crash(length),
        4 => world.run_with_dead_token(length),
        5 | 6 => world.move_lease(length),
        7 => refuse_sends(world, length, rng),
        _ => world.fail_store(OUTAGES[rng.usize(..OUTAGES.len())], length),
    }
}

fn fail_meta(world: &mut World, rng: &mut Rng) {
    let symptoms = [Symptom::Error, Symptom::Unavailable, Symptom::Reset, Symptom::Silence];
    let downtime = Downtime {
        symptom: symptoms[rng.usize(..symptoms.len())],
        delivers: rng.u8(..4) == 0,
        only_messages: rng.u8(..4) == 0,
        ..Downtime::default()
    };
    world.fail_meta(downtime, draw_length([20_000, 300_000, 3_600_000], rng));
}

/// The number is locked, the app is not reviewed, or another app owns the threads.
fn refuse_sends(world: &mut World, length: Duration, rng: &mut Rng) {
    let in_status = world.channel() == Channel::WhatsApp;
    let (code, subcode) = match in_status {
        true => (131_031, None),
        false if rng.bool() => (200, Some(2_018_028)),
        false => (100, Some(2_534_037)),
    };
    let ban =
        Ban { until: (world.now() + length).millis(), code, subcode, in_status, customer: None };
    world.meta().ban(World::ACCOUNT, ban).expect("the account exists");
}

fn act_as_a_person(world: &mut World, customer: Customer, number: u8, rng: &mut Rng) {
    // A person can only act in a chat that the customer has begun.
    if world.inbox(customer).is_empty() {
        return;
    }
    let (now, text) = (world.now().millis(), format!("person {number}"));
    match rng.u8(..4) {
        0 => world.set_taken_over(customer, true),
        1 => world.set_taken_over(customer, false),
        2 => world.submit(customer, &Reply { author: Author::Person, ..texts([&text]) }),
        _ => drop(world.meta().person_replies(now, World::ACCOUNT, &customer.to_string(), &text)),
    }
}

/// Something other than a text, which has no scripted reply and must disturb none.
fn send_a_shape(world: &mut World, customer: Customer, rng: &mut Rng) {
    let (now, id) = (world.now().millis(), customer.to_string());
    let mut earlier = world.meta().screen(World::ACCOUNT, &id).bubbles.iter();
    let Some(own) = earlier.rfind(|it| it.author == kramik_sim::Author::Customer) else { return };
    let (message, text) = (own.message_id.clone(), String::from("and this?"));
    let shape = match rng.u8(..9) {
        0 => Shape::Quote { message, text },
        1 => Shape::Edit { message, text },
        2 => Shape::Unsend { message },
        3 => Shape::Post { id: "77".into(), title: text },
        4 => Shape::Cart { items: vec![("topi".into(), 2)] },
        5 => Shape::Unavailable { text },
        6 => Shape::ViewOnce,
        7 => Shape::EmptyCard,
        _ => Shape::EmptyCardEcho,
    };
    // A channel refuses the shapes that it does not have.
    drop(world.meta().send_shape(now, World::ACCOUNT, &id, &shape));
}
