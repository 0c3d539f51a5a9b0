use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use kramik_commerce::{Currency, ReadOptions};

use crate::shops::read_catalog;

#[derive(Subcommand)]
pub enum Command {
    /// Show what would be sold from a product file, and what is skipped and why
    Check {
        /// A shop's export, or a plain sheet
        file: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// The shop's currency
        #[arg(long, value_name = "CODE", default_value = "NPR")]
        currency: Currency,
    },
}

pub fn run(Command::Check { file, json, currency }: Command) -> Result<()> {
    let import = read_catalog(
        &file,
        &ReadOptions {
            currency: currency.clone(),
            now: jiff::Timestamp::now(),
            ..Default::default()
        },
    )?;
    let report = if json {
        serde_json::to_string_pretty(&import.check_report())?
    } else {
        import.text_report(&currency)
    };
    Ok(writeln!(std::io::stdout(), "{}", report.trim_end())?)
}
