//! Keeps an uploaded sheet from naming another shop's files, where shops share a folder.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use kramik_commerce::Catalog;
use kramik_core::reply::MediaSource;
use kramik_shop::owner::Refusal;
use kramik_shop::{SharedShop, Shop};

use super::Shops;
use crate::catalogue::CatalogueError;
use crate::registry::LiveShop;

pub(super) struct OthersFiles {
    own: Arc<Shop>,
    /// The other shops whose folders lie in or around its own.
    neighbours: Vec<Arc<Shop>>,
}

impl Shops {
    pub(super) fn others_files(&self, shop: &LiveShop) -> OthersFiles {
        let (own, mut neighbours) = (shop.current(), self.registry.current().shops());
        let folder = &own.profile().photo_folder;
        neighbours.retain(|it| {
            let theirs = &it.profile().photo_folder;
            it.profile().id != shop.id
                && !theirs.as_os_str().is_empty()
                && (theirs.starts_with(folder) || folder.starts_with(theirs))
        });
        OthersFiles { own, neighbours }
    }
}

fn files(shop: &Shop) -> impl Iterator<Item = PathBuf> {
    shop.photos()
        .into_iter()
        .filter_map(|it| if let MediaSource::File(path) = it { Some(path) } else { None })
}

impl OthersFiles {
    /// A file is another shop's if only that shop uses it, or if it lies in a folder of that shop's own.
    pub fn check(&self, catalog: &Catalog) -> Result<(), CatalogueError> {
        let (folder, own) =
            (&self.own.profile().photo_folder, files(&self.own).collect::<HashSet<_>>());
        let used: HashSet<_> = self.neighbours.iter().flat_map(|it| files(it)).collect();
        let inner = self
            .neighbours
            .iter()
            .map(|it| &it.profile().photo_folder)
            .filter(|it| !folder.starts_with(it));
        let mut photos =
            catalog.products.iter().flat_map(|it| &it.photos).filter(|it| !it.is_url());
        let foreign = photos.find(|photo| {
            let path = folder.join(&photo.location);
            !own.contains(&path)
                && (used.contains(&path) || inner.clone().any(|it| path.starts_with(it)))
        });
        match foreign {
            Some(photo) => {
                Err(Refusal(format!("the photo {:.80?} is not one of this shop's", photo.location))
                    .into())
            }
            None => Ok(()),
        }
    }
}
