use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Subcommand;
use kramik_commerce::catalog::Role;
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
        /// Say what a column is, as in --column "Shade=option" or --column "VAT=ignore"; repeatable
        #[arg(long = "column", value_name = "TITLE=ROLE", value_parser = column_role)]
        columns: Vec<(String, Role)>,
    },
}

fn column_role(text: &str) -> Result<(String, Role)> {
    let (title, role) = text.rsplit_once('=').context("write it like \"Shade=option\"")?;
    Ok((title.to_owned(), role.parse()?))
}

pub fn run(Command::Check { file, json, currency, columns }: Command) -> Result<()> {
    let (now, columns) = (jiff::Timestamp::now(), columns.into_iter().collect());
    let options = ReadOptions { currency, now, columns, ..Default::default() };
    let mut import = read_catalog(&file, &options)?;
    import.warn_of_absent(&options.columns);
    let report = if json {
        serde_json::to_string_pretty(&import.check_report())?
    } else {
        import.text_report(&options.currency)
    };
    Ok(writeln!(std::io::stdout(), "{}", report.trim_end())?)
}
