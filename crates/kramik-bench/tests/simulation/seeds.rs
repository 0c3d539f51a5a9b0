//! Runs many seeds, and checks every promise in each.
//!
//! | Variable | Effect |
//! |---|---|
//! | `KRAMIK_SEED=N` | Replays one seed |
//! | `KRAMIK_SEEDS=N` or `=A..B` | Runs the first N seeds, or that range |
//! | `KRAMIK_THREADS=N` | Uses this many threads; by default, one for each core |
//! | `KRAMIK_SECONDS=N` | Starts no new seed after this long |

use std::env;
use std::ops::Range;
use std::panic::catch_unwind;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use kramik_bench::CallerEnding;
use kramik_core::account::Policy;
use kramik_core::lane::PartState;

use crate::checkers::Pairs;
use crate::scenario::Run;

const DEFAULT_SEEDS: Range<u64> = 0..3000;
/// Later failures are printed in one line each.
const FAILURES_SHOWN_IN_FULL: usize = 3;

/// What the seeds came to, and how much of each fault they met.
#[derive(Debug, Default)]
struct Tally {
    seeds: u64,
    failed: Vec<u64>,
    /// Only from the runs in which Meta sends receipts.
    pairs: Pairs,
    conflicts: usize,
    delayed_commits: usize,
    nodes_lost: usize,
    excused_by_outages: usize,
    callers_hung_up: usize,
    cancelled_by_takeover: usize,
}

impl Tally {
    fn add(&mut self, run: &Run, pairs: Pairs) {
        let (world, log) = (&run.world, run.world.log());
        if run.has_receipts() {
            self.pairs += pairs;
        }
        self.conflicts += log.conflicts;
        self.delayed_commits += log.delayed_commits;
        self.nodes_lost += log.memory_lost_at.len();
        self.callers_hung_up +=
            log.callers.values().filter(|(_, ending)| *ending == CallerEnding::HungUp).count();
        let parts = || world.customers().flat_map(|customer| world.parts(customer));
        self.excused_by_outages += parts().filter(|part| part.retries.excused > 0).count();
        let by_takeover = |state: &PartState| matches!(state, PartState::Cancelled(why) if why.reason.contains("took over"));
        self.cancelled_by_takeover += parts().filter(|part| by_takeover(&part.state)).count();
    }

    fn fail(&mut self, seed: u64, detail: &str) {
        let in_full = self.failed.len() < FAILURES_SHOWN_IN_FULL;
        let shown = if in_full { detail } else { detail.lines().next().unwrap_or_default() };
        println!("KRAMIK_SEED={seed} {shown}");
        self.failed.push(seed);
    }
}

fn number(text: &str) -> u64 {
    text.parse()
        .unwrap_or_else(|_| panic!("a KRAMIK_ variable holds {text:?} in place of a number"))
}

fn setting(name: &str) -> Option<u64> {
    env::var(name).ok().map(|text| number(&text))
}

fn chosen_seeds() -> Range<u64> {
    if let Some(seed) = setting("KRAMIK_SEED") {
        return seed..seed + 1;
    }
    env::var("KRAMIK_SEEDS").map_or(DEFAULT_SEEDS, |text| {
        let (first, end) = text.split_once("..").unwrap_or(("0", &text));
        number(first)..number(end)
    })
}

fn run_seeds(seeds: Range<u64>, threads: u64, time_limit: Duration) -> Tally {
    let (started, seeds, tally) = (Instant::now(), Mutex::new(seeds), Mutex::<Tally>::default());
    let next_seed = || seeds.lock().unwrap().next().filter(|_| started.elapsed() < time_limit);
    let work = || {
        while let Some(seed) = next_seed() {
            let outcome = catch_unwind(|| {
                let mut run = Run::play(seed, Policy::default());
                run.check().map(|pairs| (run, pairs))
            });
            let mut tally = tally.lock().unwrap();
            tally.seeds += 1;
            match &outcome {
                Ok(Ok((run, pairs))) => tally.add(run, *pairs),
                Ok(Err((promise, detail))) => tally.fail(seed, &format!("{promise:?}: {detail}")),
                Err(_) => tally.fail(seed, "panicked"),
            }
            // The other threads need not wait while this run's memory is freed.
            drop(tally);
        }
    };
    std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
    tally.into_inner().unwrap()
}

#[test]
fn every_promise_holds_under_faults() {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = setting("KRAMIK_THREADS").unwrap_or(cores as u64);
    let time_limit = setting("KRAMIK_SECONDS").map_or(Duration::MAX, Duration::from_secs);
    let started = Instant::now();
    let tally = run_seeds(chosen_seeds(), threads, time_limit);
    let (seeds, seconds) = (tally.seeds, started.elapsed().as_secs_f64());
    println!("{seeds} seeds in {seconds:.0} s, {:.0} a second: {tally:?}", seeds as f64 / seconds);
    assert!(seeds > 0, "no seed was run");
    assert!(tally.failed.is_empty(), "{} of {seeds} seeds failed", tally.failed.len());
    if seeds >= DEFAULT_SEEDS.end {
        assert_runs_were_searching(&tally);
    }
}

/// In each of these a dead token or a rate limit interrupts an outage, which is too rare for the
/// usual seeds to meet.
#[test]
fn a_refusal_that_hides_an_outage_costs_no_message_its_resend() {
    for seed in [2_012_417, 2_046_629, 2_135_699, 2_166_767] {
        assert!(run_seeds(seed..seed + 1, 1, Duration::MAX).failed.is_empty());
    }
}

/// Checks that pass because of their exceptions, or because a fault never struck, prove nothing.
fn assert_runs_were_searching(tally: &Tally) {
    let Pairs { all, judged } = tally.pairs;
    assert!(judged * 5 >= all * 4, "where receipts come, {judged} of {all} pairs were judged");
    assert!(judged >= tally.seeds, "only {judged} pairs were judged");
    let faults = [
        tally.conflicts,
        tally.delayed_commits,
        tally.nodes_lost,
        tally.excused_by_outages,
        tally.callers_hung_up,
        tally.cancelled_by_takeover,
    ];
    assert!(faults.iter().all(|&count| count as u64 * 20 >= tally.seeds), "too few faults struck");
}

#[test]
fn a_seed_replays_exactly() {
    let history = |seed| format!("{:?}", Run::play(seed, Policy::default()).world.log());
    assert!((0..20).all(|seed| history(seed) == history(seed)));
    assert_ne!(history(0), history(1));
}
