//! Random conversations under random faults and crashes. `KRAMIK_SEED=N` replays one run, and
//! `KRAMIK_SEEDS=N` sets how many there are.

use std::panic::catch_unwind;

use fastrand::Rng;
use kramik_bench::{Gap, Reply, Scene, World, in_parallel, photo};
use kramik_core::Channel;
use kramik_core::compose::Layout;
use kramik_core::reply::{Card, MediaSource, ReplyPart};
use kramik_sim::Profile;

use crate::checkers::{Verdict, check};
use crate::{ms, world_of};

const SEEDS: u64 = 3000;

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
fn draw_reply(turn: usize, rng: &mut Rng) -> Reply {
    let count = rng.u8(..5);
    let draw_part = |index| {
        let name = format!("{turn}.{index}");
        match rng.u8(..5) {
            0 | 1 => ReplyPart::text(format!("text {name}")),
            2 | 3 => photo(&name),
            _ => ReplyPart::Cards(vec![Card {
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
    Reply { parts, layout, thinking, ..Reply::default() }
}

/// Plays a seed up to the moment at which its faults ease.
fn play(seed: u64) -> (World, Scene) {
    let mut rng = Rng::with_seed(seed);
    let scene = draw_scene(seed, &mut rng);
    let mut world = world_of(&scene);
    let span = [2000, 20_000][rng.usize(..2)];
    for customer in 0..rng.usize(2..=3) {
        for turn in 0..rng.usize(1..=3) {
            world.customer_writes(ms(rng.u64(..span)), customer, draw_reply(turn, &mut rng));
        }
    }
    for _ in 0..rng.u8(..6) {
        world.run_for(ms(rng.u64(..span / 2)));
        let downtime = ms(rng.u64(..5000));
        match rng.u8(..6) {
            0 => world.crash_in(Gap::BeforeWrite, downtime),
            1 => world.crash_in(Gap::BeforeCall, downtime),
            2 => {
                world.meta().revoke_token(World::ACCOUNT).unwrap();
                world.run_for(downtime);
                world.renew_token();
            }
            _ => world.crash(downtime),
        }
    }
    world.run_for(ms(60_000));
    (world, scene)
}

fn run(seed: u64) -> Verdict {
    let (mut world, scene) = play(seed);
    world.meta().set_profile(Profile::default());
    let with_scene = |(promise, detail)| {
        (promise, format!("{:?} on {}: {detail}", scene.channel, scene.profile.name))
    };
    check(&mut world, &scene.profile).map_err(with_scene)
}

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|number| number.parse().expect("the setting is a number"))
}

#[test]
fn every_promise_holds_under_faults_and_crashes() {
    let seeds: Vec<u64> = match setting("KRAMIK_SEED") {
        Some(seed) => vec![seed],
        None => (0..setting("KRAMIK_SEEDS").unwrap_or(SEEDS)).collect(),
    };
    let failures = in_parallel(&seeds, |&seed| match catch_unwind(|| run(seed)) {
        Ok(Ok(())) => None,
        Ok(Err((promise, detail))) => Some(format!("KRAMIK_SEED={seed} {promise:?}, {detail}")),
        Err(_) => Some(format!("KRAMIK_SEED={seed} panicked")),
    });
    let failures: Vec<_> = failures.into_iter().flatten().collect();
    let first = failures[..failures.len().min(8)].join("\n\n");
    assert!(failures.is_empty(), "{} seeds failed, among them:\n{first}", failures.len());
}

#[test]
fn a_seed_replays_exactly() {
    let history = |seed| format!("{:?}", play(seed).0.log());
    assert!((0..20).all(|seed| history(seed) == history(seed)));
    assert_ne!(history(0), history(1));
}
