//! Backing the database up, restoring it, and moving it to PostgreSQL.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use kramik_core::Timestamp;
use kramik_core::job::Alert;
use kramik_engine::{Clock, Settings};
use kramik_shop::Chat;
use kramik_store::{CopyError, Location, RestorePlan, Restored, RestoredShop};

use super::ConfigFile;
use crate::config::location;

#[derive(Args)]
pub struct Backup {
    #[command(flatten)]
    config: ConfigFile,
    /// The file to write; it must not exist yet
    #[arg(value_name = "FILE")]
    to: PathBuf,
}

#[derive(Args)]
pub struct Restore {
    #[command(flatten)]
    config: ConfigFile,
    /// The backup to read
    #[arg(value_name = "FILE")]
    from: PathBuf,
}

#[derive(Args)]
pub struct Move {
    #[command(flatten)]
    config: ConfigFile,
    /// The SQLite file to read, in place of the config's database
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// The PostgreSQL database, as postgres://user@host/name; the password can be in PGPASSWORD
    #[arg(value_name = "URL")]
    to: String,
}

pub async fn backup(Backup { config, to }: Backup) -> Result<()> {
    let from = config.load()?.database()?;
    let (source, target) = (from.clone(), to.clone());
    with_progress(move |progress| kramik_store::backup(&source, &target, progress))
        .await
        .with_context(|| format!("cannot back up {from}"))?;
    println!("Backed up {from} to {}.", to.display());
    Ok(())
}

pub async fn restore(Restore { config, from }: Restore) -> Result<()> {
    let config = config.load_or_empty()?;
    let (to, mut shops, now) = (config.database()?, config.shop_ids(), Clock::default().now());
    let stored =
        kramik_store::peek_at_settings(&Location::Sqlite(from.clone())).unwrap_or_default();
    let in_backup =
        Settings::default().with_stored(&stored).shops.into_iter().map(|it| it.profile.id.clone());
    shops.extend(in_backup.filter(|id| !config.shop_ids().contains(id)));
    let (source, target) = (from.clone(), to.clone());
    let run = move |progress: &dyn Fn(u64, u64)| {
        let announce = |restored: &Restored| {
            let alert = |(index, id): (u64, &String)| {
                let text = owners_news(restored.last_heard, restored.shops.get(id)?);
                Some(Alert::for_owner("database_restored", id, text).to_job(now, index))
            };
            (0..).zip(&shops).filter_map(alert).collect()
        };
        let plan = RestorePlan {
            now,
            shops: shops.clone(),
            settle_dialogue: &settle_chat,
            announce: &announce,
        };
        kramik_store::restore(&source, &target, &plan, progress)
    };
    let (restored, _) = with_progress(run)
        .await
        .with_context(|| format!("cannot restore {} to {to}", from.display()))?;
    println!("Restored {} to {to}.", from.display());
    if let Some(file) = &restored.set_aside {
        println!("The database that was there is now {}.", file.display());
    }
    if restored.interrupted_chats > 0 {
        println!(
            "Unsent replies and unread messages are dropped, in {} chat(s).",
            restored.interrupted_chats
        );
    }
    for (id, shop) in &restored.shops {
        println!("Shop {id}: {}", owners_news(restored.last_heard, shop));
    }
    Ok(())
}

/// `None` leaves a state that cannot be read as it is.
fn settle_chat(stored: &str) -> Option<String> {
    serde_json::to_string(&serde_json::from_str::<Chat>(stored).ok()?.after_restore()).ok()
}

fn owners_news(last_heard: Option<Timestamp>, shop: &RestoredShop) -> String {
    let since = last_heard.and_then(|at| jiff::Timestamp::from_millisecond(at.millis()).ok());
    let since = since.map_or("it".into(), |at| at.strftime("%Y-%m-%d %H:%M UTC").to_string());
    let missing = match shop.missing_orders[..] {
        [] => String::new(),
        [only] => format!(", among them order #{only}"),
        [first, .., last] => {
            format!(", among them {} orders from #{first} to #{last}", shop.missing_orders.len())
        }
    };
    format!(
        "Kramik was restored from a backup. Chats, orders and changes after {since} are \
         missing{missing}. Look for those buyers in Meta's inbox, and count the stock. The next \
         order is #{}.",
        shop.next_order
    )
}

pub async fn move_to_postgres(Move { config, from, to }: Move) -> Result<()> {
    let Location::Postgres(to) = location(&to, std::env::var("PGPASSWORD").ok(), Path::new(""))
        .map_err(|cause| anyhow!(cause))?
    else {
        bail!("the target must be a URL that begins with postgres://");
    };
    let from = from.map_or_else(|| config.load()?.database(), |file| Ok(Location::Sqlite(file)))?;
    let Location::Sqlite(file) = from.clone() else {
        bail!("the config's database is PostgreSQL already; name the SQLite file with --from");
    };
    let target = to.clone();
    let ((), rows) =
        with_progress(move |progress| kramik_store::move_to_postgres(&file, &target, progress))
            .await
            .with_context(|| format!("cannot move {from} to {to}"))?;
    println!(
        "Moved {rows} rows to {to}. Set `database` in the config to that URL, and start Kramik.\n\
         {from} is still there; do not run a server on it again."
    );
    Ok(())
}

/// Also returns the number of rows copied.
async fn with_progress<T: Send + 'static>(
    copy: impl FnOnce(&dyn Fn(u64, u64)) -> Result<T, CopyError> + Send + 'static,
) -> Result<(T, u64)> {
    let style =
        ProgressStyle::with_template("Copying rows {bar:30} {human_pos}/{human_len} ({eta})")?;
    let bar = ProgressBar::no_length().with_style(style);
    let shown = bar.clone();
    let progress = move |copied: u64, total: u64| {
        // With no terminal there is no bar, so a log gets a line for each tenth.
        let tenths = |rows: u64| rows * 10 / total.max(1);
        if shown.is_hidden() && tenths(copied) > tenths(shown.position()) {
            eprintln!("Copied {copied} of {total} rows");
        }
        shown.set_length(total);
        shown.set_position(copied);
    };
    let outcome = tokio::task::spawn_blocking(move || copy(&progress)).await;
    let rows = bar.position();
    bar.finish_and_clear();
    Ok((outcome??, rows))
}
