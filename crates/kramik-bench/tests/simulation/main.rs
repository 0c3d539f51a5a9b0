//! The real lane against the simulated Meta, on a virtual clock.

mod benchmark;
mod checkers;
mod sabotage;
mod seeds;
mod stories;
mod whatsapp;

use std::time::Duration;

use kramik_bench::{Reply, Scene, World};
use kramik_core::Channel;
use kramik_core::account::Policy;
use kramik_core::compose::Layout;
use kramik_core::reply::ReplyPart;

const AT_ONCE: Duration = Duration::ZERO;
const HOUR: Duration = Duration::from_hours(1);

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn messenger(profile: &str) -> Scene {
    Scene::named(Channel::Messenger, profile, 1)
}

fn world_of(scene: &Scene) -> World {
    World::new(scene, Policy::default())
}

/// One bubble for each text.
fn texts<const N: usize>(texts: [&str; N]) -> Reply {
    Reply { layout: Layout::AsIs, ..Reply::of(texts.map(ReplyPart::text)) }
}
