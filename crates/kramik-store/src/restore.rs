//! Puts a backup in the place of a database.
//!
//! The world has moved on since the backup: its waiting replies have been sent, and later order
//! numbers are in customers' hands. So the backup is first copied, and the copy is brought to rest.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use kramik_core::Timestamp;
use kramik_core::job::Job;
use kramik_core::lane::{Part, PartState};
use kramik_core::order::{FIRST_ORDER_NUMBER, Order};
use kramik_core::send::Failure;

use crate::copy::{self, CopyError, Progress};
use crate::sql::{Sql, to_json, values};
use crate::sqlite::open;
use crate::tables::{jobs, orders};
use crate::{Location, Result, damage};

/// Numbers that are always skipped, however fresh the backup is.
const LEAST_SKIPPED: u32 = 1000;
/// Keeps a wrong clock from using the numbers up.
const MOST_SKIPPED: u32 = 100_000_000;
/// The numbers skipped allow for this many times the sales of the backup's last day.
const SALES_MARGIN: u32 = 10;
const MINUTES_IN_A_DAY: u32 = 24 * 60;

/// What a restore needs to know from outside the store.
pub struct RestorePlan<'a> {
    pub now: Timestamp,
    /// The configured shops. One that the backup has never heard of may have sold since.
    pub shops: Vec<String>,
    /// Gives a responder's stored state without whatever it was in the middle of.
    pub settle_dialogue: &'a dyn Fn(&str) -> Option<String>,
    /// Gives the jobs that tell people of the restore.
    pub announce: &'a dyn Fn(&Restored) -> Vec<Job>,
}

#[derive(Debug, Default)]
pub struct Restored {
    /// The time of the backup's latest message, if it has any.
    pub last_heard: Option<Timestamp>,
    /// The conversations with something unread or unsent, which is now dropped.
    pub interrupted_chats: u64,
    pub shops: BTreeMap<String, RestoredShop>,
    /// Where the replaced file is now.
    pub set_aside: Option<PathBuf>,
}

#[derive(Debug, Default)]
pub struct RestoredShop {
    pub next_order: u32,
    /// The orders that the replaced file holds and the backup lacks, as far as it can be read.
    pub missing_orders: Vec<u32>,
}

/// A SQLite file is replaced, and refused while a server has it open. A PostgreSQL database must be
/// empty. The backup itself is not changed. This blocks.
pub fn restore(
    from: &Path,
    to: &Location,
    plan: &RestorePlan<'_>,
    progress: Progress<'_>,
) -> std::result::Result<Restored, CopyError> {
    copy::require_file(from)?;
    damage::check_pages(&Location::Sqlite(from.to_owned()))?;
    let path = match to {
        Location::Sqlite(path) => path,
        Location::Postgres(url) => {
            let folder = tempfile::tempdir()?;
            let staged = folder.path().join("restored.db");
            let restored = stage(from, &staged, &Used::default(), plan)?;
            return copy::move_to_postgres(&staged, url, progress).map(|()| restored);
        }
    };
    let (path, _lock) = open::lock(path)?;
    if path == from.canonicalize()? {
        return Err(CopyError::SameFile);
    }
    let parent = path.parent().unwrap_or(Path::new("/"));
    let folder = tempfile::Builder::new().prefix("restoring-").tempdir_in(parent)?;
    let staged = folder.path().join("restored.db");
    let restored = stage(from, &staged, &Used::in_file(&path), plan)?;
    Ok(Restored { set_aside: swap(&staged, &path, plan.now)?, ..restored })
}

fn stage(
    from: &Path,
    staged: &Path,
    used: &Used,
    plan: &RestorePlan<'_>,
) -> std::result::Result<Restored, CopyError> {
    copy::snapshot_file(from, staged)?;
    let (mut file, _lock) = open::writer(staged)?;
    let transaction = file.transaction()?;
    let sql: &mut dyn Sql = &mut &*transaction;
    let last_heard = sql.scalar("SELECT max(last_entry_at) FROM conversations", values![])?;
    let restored = Restored {
        last_heard,
        interrupted_chats: drop_unfinished_work(sql, plan)?,
        shops: skip_order_numbers(sql, used, last_heard.unwrap_or(plan.now), plan)?,
        set_aside: None,
    };
    (plan.announce)(&restored).iter().try_for_each(|job| jobs::insert(sql, None, job))?;
    transaction.commit()?;
    // Closing folds the log into the file, which is all that is moved into place.
    file.close().map_err(|(_, error)| error)?;
    Ok(restored)
}

/// Returns the number of conversations that had something unread or unsent.
fn drop_unfinished_work(sql: &mut dyn Sql, plan: &RestorePlan<'_>) -> Result<u64> {
    let select = "SELECT id, part_json FROM parts
                  WHERE conversation IN (SELECT id FROM conversations WHERE open_parts > 0)";
    let parts = sql.all(select, values![], |row| Ok((row.get::<i64>(0)?, row.json::<Part>(1))))?;
    for (id, part) in parts {
        let Some(mut part) = part.ok().filter(Part::is_open) else { continue };
        let reason = "the database was restored from a backup, and it may have been sent since";
        part.state = PartState::Cancelled(Failure::new(reason));
        sql.execute("UPDATE parts SET part_json = ?2 WHERE id = ?1", values![id, to_json(&part)?])?;
    }
    let select = "SELECT id, dialogue FROM conversations WHERE id > ?1 AND dialogue IS NOT NULL
                  ORDER BY id LIMIT 1";
    let mut after = 0_i64;
    while let Some((id, dialogue)) =
        sql.one(select, values![after], |row| Ok((row.get(0)?, row.get::<String>(1)?)))?
    {
        let update = "UPDATE conversations SET dialogue = coalesce(?2, dialogue) WHERE id = ?1";
        sql.execute(update, values![id, (plan.settle_dialogue)(&dialogue)])?;
        after = id;
    }
    for statement in [
        "UPDATE conversations SET wake_at = NULL WHERE wake_at IS NOT NULL",
        "UPDATE inbox SET forward = NULL WHERE forward IS NOT NULL",
        "DELETE FROM jobs",
        // Some of these have been signed out since.
        "DELETE FROM sessions",
    ] {
        sql.execute(statement, values![])?;
    }
    let finish = "UPDATE conversations SET cursor = last_entry, open_parts = 0
                  WHERE cursor < last_entry OR open_parts > 0";
    sql.execute(finish, values![])
}

/// The order numbers and ids that the database being replaced has given out.
#[derive(Default)]
struct Used {
    orders: BTreeMap<String, Vec<u32>>,
    floors: BTreeMap<String, u32>,
    last_id: i64,
}

impl Used {
    /// The file may be damaged, so this is whatever can be read before an error.
    fn in_file(path: &Path) -> Self {
        let mut used = Self::default();
        let Ok(file) = open::reader(path) else { return used };
        let sql: &mut dyn Sql = &mut &file;
        let _ = sql.each("SELECT shop, number, id FROM orders", values![], &mut |row| {
            used.orders.entry(row.get(0)?).or_default().push(row.get(1)?);
            used.last_id = used.last_id.max(row.get(2)?);
            Ok(())
        });
        let _ = sql.each("SELECT shop, number, id FROM order_floors", values![], &mut |row| {
            used.floors.insert(row.get(0)?, row.get(1)?);
            used.last_id = used.last_id.max(row.get(2)?);
            Ok(())
        });
        used
    }
}

/// Numbers are skipped even when the replaced file can be read, since it may be only the empty one
/// that a server made after the real one was lost.
fn skip_order_numbers(
    sql: &mut dyn Sql,
    used: &Used,
    backed_up_at: Timestamp,
    plan: &RestorePlan<'_>,
) -> Result<BTreeMap<String, RestoredShop>> {
    let known = "SELECT shop FROM orders UNION SELECT shop FROM catalogues";
    let known: Vec<String> = sql.all(known, values![], |row| row.get(0))?;
    let all = known.iter().chain(&plan.shops).chain(used.orders.keys()).chain(used.floors.keys());
    let mut shops: BTreeMap<_, _> = all.map(|id| (id.clone(), RestoredShop::default())).collect();
    let minutes = plan.now.since(backed_up_at).as_secs() / 60;
    let mut last_id = orders::last_id(sql)?;
    for (shop, restored) in &mut shops {
        let last = orders::last_number(sql, shop)?.unwrap_or(FIRST_ORDER_NUMBER - 1);
        let skipped = numbers_to_skip(minutes, sales_of_last_day(sql, shop, backed_up_at)?);
        for number in used.orders.get(shop).into_iter().flatten() {
            let select = "SELECT id FROM orders WHERE shop = ?1 AND number = ?2";
            if sql.scalar::<i64>(select, values![shop, number])?.is_none() {
                restored.missing_orders.push(*number);
            }
        }
        restored.missing_orders.sort_unstable();
        let given_out = restored.missing_orders.last().max(used.floors.get(shop));
        restored.next_order = (last + skipped).max(given_out.copied().unwrap_or(0)) + 1;
        last_id += i64::from(skipped);
    }
    let floor = "INSERT INTO order_floors (shop, number, id) VALUES (?1, ?2, ?3)
                 ON CONFLICT (shop) DO UPDATE SET number = excluded.number, id = excluded.id";
    for (shop, restored) in &shops {
        sql.execute(floor, values![shop, restored.next_order - 1, last_id.max(used.last_id)])?;
    }
    Ok(shops)
}

fn sales_of_last_day(sql: &mut dyn Sql, shop: &str, until: Timestamp) -> Result<u32> {
    let mut sales = 0;
    sql.each("SELECT order_json FROM orders WHERE shop = ?1", values![shop], &mut |row| {
        let age = row.json::<Order>(0).map(|order| until.since(order.placed_at).as_secs() / 60);
        sales += u32::from(age.is_ok_and(|minutes| minutes < MINUTES_IN_A_DAY.into()));
        Ok(())
    })?;
    Ok(sales)
}

/// Grows with the backup's age, so that a later restore of the same backup skips further.
fn numbers_to_skip(minutes_old: u64, sales_a_day: u32) -> u32 {
    let per_minute = sales_a_day.saturating_mul(SALES_MARGIN).div_ceil(MINUTES_IN_A_DAY).max(1);
    LEAST_SKIPPED + minutes_old.saturating_mul(per_minute.into()).min(MOST_SKIPPED.into()) as u32
}

/// Returns the new name of the replaced file, unless it was empty.
fn swap(staged: &Path, path: &Path, now: Timestamp) -> std::io::Result<Option<PathBuf>> {
    let (old, folder) = (path.metadata()?, path.parent().unwrap_or(Path::new("/")));
    // A restore by root must leave files that the server's user can open.
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, chown};
        let owner = if old.len() > 0 { old.clone() } else { folder.metadata()? };
        for file in [staged, &path.with_added_extension("lock")] {
            let _ = chown(file, Some(owner.uid()), Some(owner.gid()));
        }
    }
    let aside = path.with_added_extension(format!("replaced-{}", now.millis()));
    let is_kept = old.len() > 0;
    // The old log must not stay, or SQLite would apply it to the restored file.
    for suffix in ["-wal", "-shm", ""] {
        let file = open::beside(path, suffix);
        let moved = match is_kept {
            true => std::fs::rename(file, open::beside(&aside, suffix)),
            false => std::fs::remove_file(file),
        };
        if let Some(error) = moved.err().filter(|it| it.kind() != std::io::ErrorKind::NotFound) {
            return Err(error);
        }
    }
    std::fs::rename(staged, path)?;
    #[cfg(unix)]
    std::fs::File::open(folder)?.sync_all()?;
    Ok(is_kept.then_some(aside))
}

#[test]
fn more_numbers_are_skipped_for_an_older_backup_and_a_busier_shop() {
    assert_eq!(numbers_to_skip(0, 0), 1000);
    assert_eq!(numbers_to_skip(24 * 60, 30), 2440);
    assert_eq!(numbers_to_skip(24 * 60, 1440), 15_400);
    assert_eq!(numbers_to_skip(u64::MAX, u32::MAX), 100_001_000);
}
