//! Opens the configured shops, and hands their catalogue files to the engine when they change.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use kramik_commerce::catalog::MAX_BYTES;
use kramik_commerce::{Catalog, Import, ReadOptions};
use kramik_core::Timestamp;
use kramik_core::lint::lint;
use kramik_engine::{
    CatalogSource, CatalogueError, Engine, FileCopy, LoadedShop, OpenedShop, ShopLoader,
    ShopOptions, ShopRevision,
};
use kramik_shop::ShopProfile;
use kramik_store::{Location, Store, StoreError, peek_at_shop};

const POLL_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct ShopSource {
    pub options: ShopOptions,
    /// Empty for a shop that has no file, and so only what the store holds.
    pub catalog: PathBuf,
}

/// Enough to tell that a file has been written. `None` while it is missing.
type FileStamp = Option<(SystemTime, u64)>;

/// Watches one shop's file.
pub struct Watcher {
    source: ShopSource,
    read: FileStamp,
    /// The hash of the last version that could be read, so that a file which is only touched is
    /// ignored.
    contents: Option<String>,
    problem_at_start: Option<String>,
}

fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    // One byte past the limit is enough for the reader to refuse the file.
    let read = std::fs::File::open(path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read the catalogue {}", path.display()))?;
    Ok(bytes)
}

pub fn read_catalog(path: &Path, options: &ReadOptions) -> Result<Import> {
    Catalog::read(&read_bytes(path)?, options).with_context(|| path.display().to_string())
}

impl ShopSource {
    pub fn new(options: &ShopOptions) -> Self {
        let catalog = if let CatalogSource::File(path) = &options.catalog {
            path.clone()
        } else {
            PathBuf::new()
        };
        Self { options: options.clone(), catalog }
    }

    pub fn has_file(&self) -> bool {
        matches!(self.options.catalog, CatalogSource::File(_))
    }

    pub async fn open(self, store: &Store, now: Timestamp) -> Result<(OpenedShop, Watcher)> {
        let (id, read) = (&self.options.profile.id, self.file_stamp());
        let (source, is_shared) = (self.clone(), store.nodes().is_some());
        let loader = tokio::task::spawn_blocking(move || source.loader(is_shared, now)).await?;
        let contents = loader.file.iter().flatten().next().map(|file| file.hash().to_owned());
        let LoadedShop { revision, ledger, file_problem, file_is_stale } =
            loader.open(store).await.with_context(|| format!("shop {id:?}"))?;
        if file_is_stale {
            let file = self.catalog.display();
            tracing::warn!(
                shop = id,
                "{file} is passed over, since another node has had a later version"
            );
        }
        warn_of_skipped_rows(&revision);
        for (title, _) in self.options.profile.columns.iter() {
            if !revision.columns.iter().any(|column| column.is_titled(title)) {
                tracing::warn!(shop = id, "[shop.columns] names {title:?}, which the sheet lacks");
            }
        }
        for (name, text) in revision.shop.copy() {
            lint(&text)
                .iter()
                .for_each(|finding| tracing::warn!(shop = id, "the wording {name}: {finding}"));
        }
        let opened = OpenedShop { revision: Arc::new(revision), ledger };
        Ok((opened, Watcher { source: self, read, contents, problem_at_start: file_problem }))
    }

    /// The file alone, with nothing from the store.
    pub fn import(&self, now: jiff::Timestamp) -> Result<Import> {
        let ShopProfile { currency, timezone, columns, .. } =
            ShopProfile::clone(&self.options.profile);
        read_catalog(&self.catalog, &ReadOptions { currency, timezone, now, columns })
    }

    /// The shop as a server would have it, with nothing written. This blocks.
    pub fn preview(&self, database: &Location, now: Timestamp) -> Result<LoadedShop> {
        let id = &self.options.profile.id;
        let stored = peek_at_shop(database, id).unwrap_or_else(|error| {
            eprintln!("kramik: only the file is used, without the owner's edits, since the database {database} cannot be read: {error}");
            None
        });
        let loader = self.loader(matches!(database, Location::Postgres(_)), now);
        loader.preview(stored).with_context(|| format!("shop {id:?}"))
    }

    /// Reads and hashes the file, which blocks.
    fn loader(&self, is_shared: bool, now: Timestamp) -> ShopLoader {
        ShopLoader {
            profile: self.options.profile.clone(),
            file: self.has_file().then(|| self.file()),
            is_shared,
            now,
        }
    }

    fn file(&self) -> Result<FileCopy, String> {
        let modified = self.file_stamp().and_then(|(at, _)| jiff::Timestamp::try_from(at).ok());
        let modified_at = Timestamp::from_millis(modified.unwrap_or_default().as_millisecond());
        let bytes = read_bytes(&self.catalog).map_err(|error| format!("{error:#}"))?;
        Ok(FileCopy::new(self.catalog.display().to_string(), bytes, modified_at))
    }

    fn file_stamp(&self) -> FileStamp {
        let metadata = std::fs::metadata(&self.catalog).ok()?;
        Some((metadata.modified().ok()?, metadata.len()))
    }
}

fn warn_of_skipped_rows(ShopRevision { shop, sheet, skipped, .. }: &ShopRevision) {
    if let Some(first) = skipped.first() {
        tracing::warn!(
            shop = shop.profile().id,
            "{} row(s) of {:?} are not for sale, such as row {}: {}; `kramik catalog check` lists them",
            skipped.len(),
            sheet.name,
            first.row,
            first.reason
        );
    }
}

impl Watcher {
    pub async fn run(mut self, engine: Arc<Engine>) {
        let id = self.source.options.profile.id.clone();
        if let Some(problem) = self.problem_at_start.take() {
            engine.shops.report_broken_catalog(&id, &problem);
        }
        let mut serving = engine.shops.revision(&id).map(|revision| revision.sheet.clone());
        let mut seen = self.read;
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            let stamp = self.source.file_stamp();
            // A file that is still being written can look like a whole one with fewer rows.
            let settled = std::mem::replace(&mut seen, stamp) == stamp;
            if settled && stamp != self.read && self.offer_file(&engine).await {
                self.read = stamp;
            }
            if let Some(revision) =
                engine.shops.revision(&id).filter(|it| serving.as_ref() != Some(&it.sheet))
            {
                serving = Some(revision.sheet.clone());
                tracing::info!(shop = id, "took up the changed catalogue");
                warn_of_skipped_rows(&revision);
            }
        }
    }

    /// Hands the file to the engine. Returns false if the database is away and it must be tried
    /// again.
    async fn offer_file(&mut self, engine: &Engine) -> bool {
        let (id, source) = (&self.source.options.profile.id, self.source.clone());
        let Ok(file) = tokio::task::spawn_blocking(move || source.file()).await else {
            return false;
        };
        match file {
            Ok(file) if self.contents.as_deref() == Some(file.hash()) => {}
            Ok(file) => match engine.shops.load_file(id, file.clone()).await {
                Ok(()) => self.contents = Some(file.hash().to_owned()),
                Err(CatalogueError::Store(StoreError::Unavailable(_))) => return false,
                Err(error) => engine.shops.report_broken_catalog(id, &error.to_string()),
            },
            Err(problem) => engine.shops.report_broken_catalog(id, &problem),
        }
        true
    }
}
