//! The command line.

mod ask;
mod bench;
mod catalog;
mod database;
mod demo;
mod doctor;
pub(crate) mod init;
mod lint;
mod serve;
mod signals;
mod sim;

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, CommandFactory, Parser, Subcommand};
use kramik_store::Location;
use tracing_subscriber::EnvFilter;

use crate::config::{Config, LogFormat};

#[derive(Parser)]
#[command(name = "kramik", version, about)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Chat with a sample shop on a simulated Meta, with no account or config
    Demo(demo::Options),
    /// Write a commented kramik.toml with fresh secrets, and a sample catalogue
    Init(init::Options),
    /// Run the server; with no config, print a link for setting it up in a browser
    Serve(serve::Options),
    /// Check the config, tokens, subscriptions, API version and distance to Meta; exits 1 on a failure
    Doctor(doctor::Options),
    /// Copy the database to a new SQLite file; safe while servers run
    Backup(database::Backup),
    /// Put a backup in the place of the database; stop the server first
    Restore(database::Restore),
    /// Move a SQLite installation into an empty PostgreSQL database
    Move(database::Move),
    /// Work with product files
    #[command(subcommand)]
    Catalog(catalog::Command),
    /// Answer each line of standard input as a new customer's first message; nothing is sent or stored
    Ask(ask::Options),
    /// Check copy for what reads as spam; exits 1 on a finding
    Lint(lint::Options),
    /// Run the simulator alone, for any bot to develop against
    Sim(sim::Options),
    /// Compare ways to send a photo and its caption, on the simulator
    Bench(bench::Options),
    /// Print the script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
struct ConfigFile {
    /// The config file [default: kramik.toml]
    #[arg(long = "config", value_name = "FILE")]
    path: Option<PathBuf>,
}

impl ConfigFile {
    fn path(&self) -> &Path {
        self.path.as_deref().unwrap_or(Path::new("kramik.toml"))
    }

    /// A server that was set up in a browser has a database and no config.
    fn load(&self) -> Result<Config> {
        let config = self.load_or_empty()?;
        match config.database() {
            Ok(Location::Sqlite(file)) if !file.exists() => Config::load(self.path()),
            _ => Ok(config),
        }
    }

    fn load_or_empty(&self) -> Result<Config> {
        match self.path.is_none() && !self.path().exists() {
            true => Config::parse(self.path(), String::new()),
            false => Config::load(self.path()),
        }
    }
}

impl Cli {
    #[tokio::main]
    pub async fn run(self) -> Result<ExitCode> {
        match self.command {
            Command::Demo(options) => demo::run(options).await?,
            Command::Init(options) => init::run(&options)?,
            Command::Serve(options) => serve::run(&options).await?,
            Command::Doctor(options) => return doctor::run(&options).await,
            Command::Backup(options) => database::backup(options).await?,
            Command::Restore(options) => database::restore(options).await?,
            Command::Move(options) => database::move_to_postgres(options).await?,
            Command::Catalog(command) => catalog::run(command)?,
            Command::Ask(options) => ask::run(&options).await?,
            Command::Lint(options) => return lint::run(options),
            Command::Sim(options) => sim::run(options).await?,
            Command::Bench(options) => bench::run(options)?,
            Command::Completions { shell } => {
                // The generator panics if it cannot write, as when the reader has gone.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "kramik", &mut script);
                std::io::stdout().write_all(&script)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Logs go to standard error. `KRAMIK_LOG` overrides the level.
fn start_logging(format: LogFormat, level: &str) {
    // Other crates stay quiet at any level, since theirs can quote URLs and headers.
    let level = std::env::var("KRAMIK_LOG").unwrap_or_else(|_| level.into());
    let logs = tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new(format!("kramik={level}")))
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .with_target(false);
    match format {
        LogFormat::Text => logs.init(),
        LogFormat::Json => logs.json().flatten_event(true).init(),
    }
}
