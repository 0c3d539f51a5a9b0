//! Backs a SQLite database up every night, and keeps the latest few.
//!
//! The files are the only state: a night is done if its file exists. So a night on which the server
//! was off is made up for after the next start.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use kramik_core::job::Alert;
use kramik_shop::SharedShop;
use kramik_store::Location;

use crate::jobs::Jobs;
use crate::registry::Registry;
use crate::runtime::Runtime;
use crate::settings::BackupSettings;

/// How long after midnight the backup is due.
const TIME_OF_NIGHT: Duration = Duration::from_hours(3);
/// Long enough that a server in a restart loop does not spend its life copying.
const FIRST_RUN_AFTER: Duration = Duration::from_mins(1);
const RETRY_AFTER: Duration = Duration::from_hours(1);
/// The clock is read again this often, since it can jump while a timer runs.
const POLL_INTERVAL: Duration = Duration::from_secs(2);

pub(crate) struct NightlyBackup {
    pub runtime: Arc<Runtime>,
    pub registry: Arc<Registry>,
    pub jobs: Arc<Jobs>,
    pub settings: BackupSettings,
}

impl NightlyBackup {
    pub async fn run(self) {
        let Location::Sqlite(database) = self.runtime.store.location() else { return };
        let mut not_before = self.runtime.now() + FIRST_RUN_AFTER;
        let (mut done, mut alerted) = (None, None);
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            let Some(night) = self.night().filter(|night| done != Some(*night)) else { continue };
            if self.runtime.now() < not_before {
                continue;
            }
            let (sender, outcome) = tokio::sync::oneshot::channel();
            let (database, settings) = (database.clone(), self.settings.clone());
            // A thread of its own, since a process that stops waits for those of the runtime.
            std::thread::spawn(move || drop(sender.send(back_up(&database, &settings, night))));
            match outcome.await.unwrap_or_else(|_| Err("it broke off".into())) {
                Ok(()) => done = Some(night),
                Err(cause) => {
                    not_before = self.runtime.now() + RETRY_AFTER;
                    if alerted.replace(night) != Some(night) {
                        let text = format!(
                            "The nightly backup to {} failed, and is tried again every hour: {cause}",
                            self.settings.folder.display()
                        );
                        self.jobs.alert(&Alert {
                            kind: "backup_failed".into(),
                            text,
                            ..Alert::default()
                        });
                    }
                }
            }
        }
    }

    /// The date of the latest backup that is due, in the zone of the shop with the first id.
    fn night(&self) -> Option<Date> {
        let snapshot = self.registry.current();
        let shop = snapshot.shops.values().min_by_key(|shop| &shop.id);
        let zone = shop.map_or(TimeZone::UTC, |shop| shop.current().profile().timezone.clone());
        let now = jiff::Timestamp::from_millisecond(self.runtime.now().millis()).ok()?;
        Some(zone.to_datetime(now.checked_sub(TIME_OF_NIGHT).ok()?).date())
    }
}

/// Older backups are deleted only once the new one is whole.
fn back_up(
    database: &Path,
    settings: &BackupSettings,
    night: Date,
) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let name = database.file_stem().unwrap_or_default().to_string_lossy();
    let (prefix, folder) = (format!("{name}-nightly-"), &settings.folder);
    let file = folder.join(format!("{prefix}{night}.db"));
    if file.try_exists()? {
        return Ok(());
    }
    std::fs::create_dir_all(folder)?;
    // A server that stops in the middle of a backup leaves one of these.
    dated_files(folder, &prefix, ".db.partial")?.iter().try_for_each(std::fs::remove_file)?;
    #[cfg(unix)]
    check_room(database, folder)?;
    kramik_store::backup(&Location::Sqlite(database.to_owned()), &file, &|_, _| {})?;
    tracing::info!("backed the database up to {}", file.display());
    let mut earlier = dated_files(folder, &prefix, ".db")?;
    earlier.retain(|it| *it != file);
    Ok(earlier.iter().rev().skip(settings.keep.get() - 1).try_for_each(std::fs::remove_file)?)
}

/// The oldest first.
fn dated_files(folder: &Path, prefix: &str, suffix: &str) -> std::io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let name = entry?.file_name();
        let date = name.to_str().and_then(|name| name.strip_prefix(prefix)?.strip_suffix(suffix));
        if date.is_some_and(|date| date.parse::<Date>().is_ok()) {
            files.push(folder.join(name));
        }
    }
    files.sort();
    Ok(files)
}

/// A backup that fills the disk would stop the database that it is meant to protect.
#[cfg(unix)]
fn check_room(database: &Path, folder: &Path) -> std::io::Result<()> {
    const BYTES_LEFT_FREE: u64 = 200_000_000;
    let disk = rustix::fs::statvfs(folder)?;
    let free = disk.f_bavail.saturating_mul(disk.f_frsize);
    let needed = database.metadata()?.len() + BYTES_LEFT_FREE;
    if free < needed {
        let (needed, free) = (needed / 1_000_000, free / 1_000_000);
        return Err(std::io::Error::other(format!(
            "it needs {needed} MB free, and the disk has {free}"
        )));
    }
    Ok(())
}
