//! Observes the catalogues and the database. These functions block.

use std::path::Path;

use jiff::Timestamp;
use kramik_core::reply::MediaSource;
use kramik_engine::Clock;
use kramik_store::{Inspection, Location, OpenError, StoreError};

use super::judge::local::Catalogue;
use crate::shops::ShopSource;

pub fn catalogue(source: &ShopSource, database: &Location) -> Result<Catalogue, String> {
    let read = || {
        if !source.has_file() {
            let revision = source.preview(database, Clock::default().now())?.revision;
            return anyhow::Ok((revision.skipped.len(), revision.shop));
        }
        let import = source.import(Timestamp::now())?;
        let shop = kramik_shop::Shop::new((*source.options.profile).clone(), import.catalog)?;
        Ok((import.skipped.len(), shop.into()))
    };
    let (skipped, shop) = read().map_err(|error| format!("{error:#}"))?;
    let missing_photos = shop.photos().into_iter().filter_map(|photo| match photo {
        MediaSource::File(path)
            if kramik_store::is_open_database(&path) || std::fs::File::open(&path).is_err() =>
        {
            Some(path)
        }
        _ => None,
    });
    Ok(Catalogue {
        file: source.catalog.clone(),
        products: shop.catalog().products.len(),
        skipped,
        missing_photos: missing_photos.collect(),
    })
}

pub fn database(location: &Location) -> Result<Inspection, String> {
    if let Location::Sqlite(path) = location {
        // SQLite keeps its log beside the file, so the folder must take new files either way.
        let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
        tempfile::tempfile_in(folder)
            .map_err(|error| format!("cannot write in {}: {}", folder.display(), error.kind()))?;
        if kramik_store::is_read_only(path).map_err(|error| error.to_string())? {
            return Err("cannot write to it: permission denied".into());
        }
    }
    kramik_store::inspect(location).map_err(|error| error.to_string())
}

/// The first damage that is found, if any.
pub fn damage(location: &Location) -> Result<Option<String>, String> {
    match kramik_store::check_for_damage(location) {
        Ok(()) => Ok(None),
        Err(OpenError::Store(StoreError::Damaged(cause))) => Ok(Some(cause)),
        Err(error) => Err(error.to_string()),
    }
}
