use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::Args;

use super::ConfigFile;
use crate::doctor::{Deadline, Level, examine};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    config: ConfigFile,
    /// How long each check may take
    #[arg(long, value_name = "SECONDS", default_value_t = 8, value_parser = clap::value_parser!(u64).range(1..=600))]
    timeout: u64,
}

pub async fn run(options: &Options) -> Result<ExitCode> {
    let deadline = Deadline(Duration::from_secs(options.timeout));
    let report = examine(options.config.path(), options.config.load(), deadline).await?;
    let printed = writeln!(std::io::stdout(), "{report}");
    // A closed pipe must not turn a failure into a pass.
    if report.count(Level::Failure) > 0 {
        return Ok(ExitCode::FAILURE);
    }
    Ok(printed.map(|()| ExitCode::SUCCESS)?)
}
