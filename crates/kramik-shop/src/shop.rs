//! A shop that is ready to answer: its settings, its catalogue and the indexes over them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use jiff::tz::TimeZone;
use kramik_commerce::catalog::{Catalog, Photo, Product, UPLOAD_PREFIX, Variant};
use kramik_commerce::{Currency, Money};
use kramik_core::Timestamp;
use kramik_core::reply::MediaSource;

use crate::language::Reader;
use crate::places::Zones;
use crate::seasons::{Day, MOST_PERCENT_OFF};
use crate::services::{Couriers, NoticeTemplate};
use crate::wording::{Wording, WordingError, WordingOverrides};
use crate::{CheckoutSettings, DeliveryZone, Faq, Holiday, Sale, ShopInfo};

#[derive(Clone, Debug)]
pub struct ShopProfile {
    pub id: String,
    pub name: String,
    pub currency: Currency,
    /// What the config says that the sheet's columns are.
    pub columns: kramik_commerce::ColumnRoles,
    /// The folder that local photos' names are relative to.
    pub photo_folder: PathBuf,
    /// False for a shop that was not given a folder, and so may name no file on the server.
    pub has_photo_folder: bool,
    pub wording: WordingOverrides,
    pub info: ShopInfo,
    pub faqs: Vec<Faq>,
    /// Product ids, by the id of a post, ad or story, or by a link's `ref`.
    pub posts: BTreeMap<String, String>,
    pub delivery: Vec<DeliveryZone>,
    pub checkout: CheckoutSettings,
    /// A [`Shop`] takes these two to be on. See [`Self::keep_to`].
    pub holiday: Option<Holiday>,
    pub sale: Option<Sale>,
    pub courier: Couriers,
    pub notices: Option<NoticeTemplate>,
    /// The names that the owner has taught, each with its product's id.
    pub nicknames: Vec<(String, String)>,
    pub timezone: TimeZone,
    /// Whether a photo and its words go as one card, on the channels where that is better.
    pub photo_cards: bool,
}

impl Default for ShopProfile {
    fn default() -> Self {
        Self {
            id: String::new(),
            name: String::new(),
            currency: Currency::default(),
            columns: Default::default(),
            photo_folder: PathBuf::new(),
            has_photo_folder: true,
            photo_cards: true,
            holiday: None,
            sale: None,
            courier: Couriers::default(),
            notices: None,
            nicknames: Vec::new(),
            wording: WordingOverrides::new(),
            info: ShopInfo::default(),
            faqs: Vec::new(),
            posts: BTreeMap::new(),
            delivery: Vec::new(),
            checkout: CheckoutSettings::default(),
            timezone: TimeZone::get("Asia/Kathmandu").expect("the time zones are built in"),
        }
    }
}

impl ShopProfile {
    /// Where the size charts and the payment QRs are.
    pub fn pictures(&self) -> impl Iterator<Item = &String> {
        let qrs = self.checkout.payment.iter().flat_map(|method| &method.qr);
        self.info.size_chart.iter().chain(self.info.size_charts.values()).chain(qrs)
    }

    /// What is wrong with the holiday or the sale, if anything.
    pub fn check_seasons(&self) -> Result<(), String> {
        let holiday = self.holiday.iter().map(|it| ("holiday", it.from, it.until));
        let mut all = holiday.chain(self.sale.iter().map(|it| ("sale", it.from, it.until)));
        if let Some((name, ..)) = all.find(|&(_, from, until)| from > Some(until)) {
            return Err(format!("the {name} ends before it starts"));
        }
        match self.sale.as_ref().map(|sale| sale.percent) {
            None | Some(1..=MOST_PERCENT_OFF) => Ok(()),
            Some(_) => Err(format!("a sale takes off 1 to {MOST_PERCENT_OFF} percent")),
        }
    }

    /// The first of the zones' places that only the owner knows.
    pub fn unknown_place(&self) -> Option<String> {
        Zones::new(&self.delivery).first_own_name().map(str::to_owned)
    }

    pub fn has_past_sale(&self, now: Timestamp) -> bool {
        self.sale.as_ref().is_some_and(|it| it.until.end(&self.timezone) <= now)
    }

    pub fn has_past_holiday(&self, now: Timestamp) -> bool {
        self.holiday.as_ref().is_some_and(|it| it.until.end(&self.timezone) <= now)
    }

    /// Drops the holiday and the sale unless they are on, and returns when that next changes.
    pub fn keep_to(&mut self, now: Timestamp) -> Option<Timestamp> {
        let (zone, mut changes) = (&self.timezone, Vec::new());
        let mut is_on = |from: Option<Day>, until: Day| {
            let (start, end) = (from.map(|day| day.start(zone)), until.end(zone));
            changes.extend(start.into_iter().chain([end]).filter(|&at| at > now));
            start <= Some(now) && now < end
        };
        self.holiday.take_if(|it| !is_on(it.from, it.until));
        self.sale.take_if(|it| !is_on(it.from, it.until));
        changes.into_iter().min()
    }
}

/// Why a shop cannot open. Its settings or its catalogue must change first.
#[derive(Debug, thiserror::Error)]
pub enum ShopError {
    #[error(transparent)]
    Wording(#[from] WordingError),
    /// [`Catalog::read`] never gives such a product, but a stored or hand-built catalogue can.
    #[error("product {id:?} {problem}")]
    BadProduct { id: String, problem: &'static str },
}

/// A name that the owner has taught, and that is matched as written.
pub(crate) struct Nickname {
    pub words: Vec<String>,
    pub product: usize,
}

pub struct Shop {
    pub(crate) profile: ShopProfile,
    pub(crate) catalog: Catalog,
    pub(crate) reader: Reader,
    pub(crate) wording: Wording,
    pub(crate) zones: Zones,
    pub(crate) literal_nicknames: Vec<Nickname>,
    by_id: HashMap<String, usize>,
}

impl Shop {
    pub fn new(profile: ShopProfile, catalog: Catalog) -> Result<Self, ShopError> {
        let mut by_id = HashMap::new();
        for (at, product) in catalog.products.iter().enumerate() {
            let lacks_photo =
                |variant: &Variant| variant.photos.iter().any(|&at| at >= product.photos.len());
            let problem = if by_id.insert(product.id.clone(), at).is_some() {
                "is listed twice"
            } else if product.variants.is_empty()
                || product.variants.iter().any(|variant| variant.price == Money::ZERO)
            {
                "has no price"
            } else if product.variants.iter().any(lacks_photo) {
                "refers to a photo that it does not have"
            } else {
                continue;
            };
            return Err(ShopError::BadProduct { id: product.id.clone(), problem });
        }
        let wording = Wording::new(&profile.wording)?;
        let faqs =
            profile.faqs.iter().map(|faq| match faq.product.as_ref().map(|id| by_id.get(id)) {
                Some(None) => (&[][..], None),
                product => (faq.phrasings(), product.flatten().copied()),
            });
        let (reader, zones) =
            (Reader::new(&catalog, &faqs.collect::<Vec<_>>()), Zones::new(&profile.delivery));
        let mut shop =
            Self { profile, catalog, reader, wording, zones, literal_nicknames: Vec::new(), by_id };
        shop.literal_nicknames = shop.nicknames_that_reading_misses();
        Ok(shop)
    }

    pub fn profile(&self) -> &ShopProfile {
        &self.profile
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// Every distinct photo, in the order to upload them: size charts and payment QRs, all first
    /// photos, then all second ones.
    pub fn photos(&self) -> Vec<MediaSource> {
        let products = self.catalog.products.iter();
        let mut ranked: Vec<_> =
            products.flat_map(|product| product.photos.iter().enumerate()).collect();
        ranked.sort_by_key(|&(rank, _)| rank);
        let mut seen = HashSet::new();
        let charts = self.profile.pictures().map(|location| self.source_at(location));
        let photos = ranked.into_iter().map(|(_, photo)| self.source(photo));
        charts.chain(photos).filter(|source| seen.insert(source.clone())).collect()
    }

    /// The products' distinct photos, each with its place as the sheet gives it.
    pub fn product_photos(&self) -> Vec<(&str, MediaSource)> {
        let (photos, mut seen) =
            (self.catalog.products.iter().flat_map(|it| &it.photos), HashSet::new());
        photos
            .filter(|it| seen.insert(&it.location))
            .map(|it| (&*it.location, self.source(it)))
            .collect()
    }

    /// Every text that the shop can send, by name: the templates in force, as `english.price`, and
    /// then the owner's texts, as `info.hours` and `faq.1`.
    pub fn copy(&self) -> Vec<(String, String)> {
        let info = &self.profile.info;
        let texts = [
            ("location", &info.location),
            ("hours", &info.hours),
            ("returns", &info.returns),
            ("contact", &info.contact),
            ("offer", &info.offer),
        ];
        let texts = texts
            .into_iter()
            .filter_map(|(name, text)| Some((format!("info.{name}"), text.as_ref()?)));
        let faqs = self
            .profile
            .faqs
            .iter()
            .zip(1..)
            .map(|(faq, place)| (format!("faq.{place}"), &faq.answer));
        let mut copy = self.wording.sources();
        for (name, text) in texts.chain(faqs) {
            copy.extend(text.all().into_iter().map(|text| (name.clone(), text.to_owned())));
        }
        copy
    }

    pub fn product(&self, id: &str) -> Option<&Product> {
        self.position(id).map(|at| &self.catalog.products[at])
    }

    pub fn photos_of<'a>(&'a self, product: &'a Product) -> impl Iterator<Item = MediaSource> + 'a {
        product.photos.iter().map(|photo| self.source(photo))
    }

    /// A product's index in the catalogue. It is valid only for this `Shop`, so state stores ids.
    pub(crate) fn position(&self, id: &str) -> Option<usize> {
        self.by_id.get(id).copied()
    }

    pub(crate) fn ids(&self, positions: &[usize]) -> Vec<String> {
        positions.iter().map(|&at| self.catalog.products[at].id.clone()).collect()
    }

    pub fn source_at(&self, location: &str) -> MediaSource {
        self.source(&Photo { location: location.to_owned(), alt: None })
    }

    pub(crate) fn source(&self, photo: &Photo) -> MediaSource {
        if photo.is_url() {
            MediaSource::Url(photo.location.clone())
        } else if let Some(hash) = photo.location.strip_prefix(UPLOAD_PREFIX) {
            MediaSource::Stored(hash.to_owned())
        } else {
            MediaSource::File(self.profile.photo_folder.join(&photo.location))
        }
    }
}

impl std::fmt::Debug for Shop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Shop").field("id", &self.profile.id).finish_non_exhaustive()
    }
}
