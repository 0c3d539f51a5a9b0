use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use kramik_bench::{Report, Scene, timeline};
use kramik_sim::Profile;

use super::sim::profiles_help;

#[derive(Args)]
#[command(after_help = profiles_help())]
pub struct Options {
    /// Run only this profile, on every channel; join several with +; may be repeated
    #[arg(long = "profile", value_name = "NAME")]
    profiles: Vec<Profile>,
    /// Customers for each row
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..=50_000))]
    customers: u32,
    /// Seeds every delay and fault
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Draw the first profile as a timeline
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

pub fn run(options: Options) -> Result<()> {
    let scenes = if options.profiles.is_empty() {
        Scene::standard(options.seed)
    } else {
        Scene::on_every_channel(options.profiles, options.seed)
    };
    let report = Report::measure(&scenes, options.customers as usize, options.seed);
    let text = if options.json { serde_json::to_string_pretty(&report)? } else { report.tables() };
    if let (Some(path), Some(first)) = (&options.svg, report.photo_then_caption.first()) {
        std::fs::write(path, timeline(first, report.customers))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(writeln!(std::io::stdout(), "{text}")?)
}
