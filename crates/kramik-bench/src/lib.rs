//! The benchmark, and the [`World`] that it shares with the seeded runs.
//!
//! Everything here runs on a virtual clock, so a seed gives the same figures on any machine.

mod agenda;
mod figures;
mod gallery;
mod graph;
mod recipes;
mod report;
mod scene;
mod strategy;
mod timeline;
mod whole_wait;
mod world;

pub use figures::Figures;
pub use gallery::Gallery;
pub use report::Report;
pub use scene::Scene;
pub use strategy::Strategy;
pub use timeline::timeline;
pub use world::{
    Answerer, CallerEnding, CrashPoint, Log, Outage, Received, Reply, Sent, World, label, photo,
};

/// Customers are numbered from zero, and their number is their id at Meta.
pub type Customer = usize;

/// Maps the items on every core, and keeps their order.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let share = items.len().div_ceil(cores).max(1);
    std::thread::scope(|scope| {
        let workers: Vec<_> = items
            .chunks(share)
            .map(|chunk| scope.spawn(|| chunk.iter().map(&work).collect::<Vec<_>>()))
            .collect();
        workers
            .into_iter()
            .flat_map(|worker| {
                worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .collect()
    })
}
