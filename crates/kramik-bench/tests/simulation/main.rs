//! The core's conversations against the simulated Meta, on a virtual clock.

mod benchmark;
mod checkers;
mod meta_trouble;
mod people;
mod sabotage;
mod scenario;
mod seeds;
mod store_faults;
mod stories;
mod whatsapp;

use std::time::Duration;

use kramik_bench::{Answerer, Reply, Scene, World};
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
    World::new(scene, Policy::default(), Answerer::Script)
}

fn world_with_bot(scene: &Scene) -> World {
    World::new(scene, Policy::default(), Answerer::ExternalBot)
}

/// One bubble for each text.
fn texts<const N: usize>(texts: [&str; N]) -> Reply {
    Reply { layout: Layout::AsIs, ..Reply::of(texts.map(ReplyPart::text)) }
}
