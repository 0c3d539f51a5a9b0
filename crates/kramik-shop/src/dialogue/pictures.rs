//! Turns the shop's photos that were found in a customer's pictures into products.
//!
//! Invariant: a picture means a product only if every picture in the message surely shows that one
//! product. Anything less is a choice or a question, and gets no price.

use kramik_commerce::catalog::{Product, Variant, VariantOption};
use kramik_commerce::text::slug;
use kramik_core::event::CustomerMessage;
use kramik_core::picture::{PhotoMatches, ShopPhoto};

use super::photos::mentions;
use crate::Shop;
use crate::language::{Goods, Item, MAX_CHOICES, Mention, Reading, Utterance, Want};

/// A product's position, and the position of its photo unless the owner tied the picture to it.
type Sighting = (usize, Option<usize>);

fn searched(message: &CustomerMessage) -> impl Iterator<Item = &PhotoMatches> {
    message.attachments.iter().filter_map(|it| it.matches.as_ref())
}

impl Shop {
    fn sightings(&self, photos: &[ShopPhoto]) -> Vec<Sighting> {
        let mut found = Vec::new();
        for photo in photos {
            match photo {
                ShopPhoto::Tied(id) => found.extend(self.position(id).map(|at| (at, None))),
                ShopPhoto::Listed(location) => {
                    for (at, product) in self.catalog.products.iter().enumerate() {
                        let place = product.photos.iter().position(|it| it.location == *location);
                        found.extend(place.map(|place| (at, Some(place))));
                    }
                }
            }
        }
        found
    }

    /// The one product that a picture surely shows, and the options of that photo's variant.
    pub(super) fn pictured(&self, matches: &PhotoMatches) -> Option<(usize, Vec<Want>)> {
        let sightings = self.sightings(&matches.sure);
        let at =
            sightings.first().map(|it| it.0).filter(|&at| sightings.iter().all(|it| it.0 == at))?;
        let product = &self.catalog.products[at];
        let mut each = sightings.iter().filter_map(|it| Some(options_in(product, it.1?)));
        let mut options = each.next().unwrap_or_default();
        each.for_each(|other| options.retain(|it| other.contains(it)));
        let want = |it: &VariantOption| self.reader.options.want(at, &it.name, &it.value);
        Some((at, options.into_iter().filter_map(want).collect()))
    }

    /// Every product that the message's pictures may show, the likeliest first.
    pub(crate) fn picture_choices(&self, message: &CustomerMessage) -> Vec<usize> {
        let sure = searched(message).map(|it| &it.sure);
        let mut choices = Vec::new();
        for photos in sure.chain(searched(message).map(|it| &it.plausible)) {
            for (at, _) in self.sightings(photos) {
                choices
                    .extend((choices.len() < MAX_CHOICES && !choices.contains(&at)).then_some(at));
            }
        }
        choices
    }

    /// Whether some picture shows nothing that the shop sells, or only something like one product.
    pub(crate) fn has_unmatched_picture(&self, message: &CustomerMessage) -> bool {
        searched(message).any(|it| {
            let plausible = self.sightings(&it.plausible);
            self.sightings(&it.sure).is_empty() && plausible.iter().all(|it| it.0 == plausible[0].0)
        })
    }

    pub(super) fn weigh_reading(
        &self,
        message: &CustomerMessage,
        utterance: &Utterance,
        reading: &mut Reading,
    ) {
        if searched(message).next().is_some() && reading.also.is_empty() {
            self.weigh_goods(message, utterance, &mut reading.goods);
            reading.mention = self.weigh(message, utterance, &reading.mention);
            reading.names_goods &= reading.mention == Mention::None;
        }
    }

    pub(crate) fn weigh_goods(
        &self,
        message: &CustomerMessage,
        utterance: &Utterance,
        goods: &mut Goods,
    ) {
        if searched(message).next().is_none() {
            return;
        }
        let is_alone = goods.wanted().count() == 1;
        let is_pictured =
            |item: &&mut Item| !item.is_refused && (is_alone || item.mention == Mention::None);
        for item in goods.items.iter_mut().filter(is_pictured) {
            item.mention = self.weigh(message, utterance, &item.mention);
            item.unknown_name = if item.mention == Mention::None { item.unknown_name } else { 0 };
        }
    }

    /// Makes the words yield to the pictures. In "yo kurta kati?", "kurta" only says what kind of
    /// thing is pictured, and must not pick the one kurta that the shop happens to have.
    fn weigh(
        &self,
        message: &CustomerMessage,
        utterance: &Utterance,
        mention: &Mention,
    ) -> Mention {
        let (choices, named) = (self.picture_choices(message), mention.products());
        let is_named_in_full = |at: usize| {
            let name = slug(&self.catalog.products[at].name);
            format!("-{}-", slug(&message.text)).contains(&format!("-{name}-"))
                && (name.contains('-') || !utterance.has_demonstrative())
        };
        let both: Vec<_> = choices.iter().filter(|at| named.contains(at)).copied().collect();
        match (self.shown(message).flatten(), named) {
            (_, &[only]) if is_named_in_full(only) => mention.clone(),
            (Some((at, _)), _) if named.is_empty() || named.contains(&at) => Mention::One(at),
            (_, []) if choices.is_empty() => Mention::None,
            _ if !both.is_empty() => Mention::Unsure(both),
            _ => Mention::Unsure(choices.iter().chain(named).copied().take(MAX_CHOICES).collect()),
        }
    }
}

/// The options that the photo at this position shows.
fn options_in(product: &Product, photo: usize) -> Vec<&VariantOption> {
    let all = || product.variants.iter();
    let own: Vec<_> = all().filter(|it| it.photos.contains(&photo)).collect();
    let is_told = |option: &&VariantOption| {
        let has = |variant: &Variant| variant.options.contains(option);
        // Sheets often give a colour's photo on the row of only one of its sizes.
        let has_own_photos = || {
            let is_pictured =
                |value| all().any(|it| !it.photos.is_empty() && it.options.contains(value));
            all().flat_map(|it| &it.options).filter(|it| it.name == option.name).all(is_pictured)
        };
        let changes_price = || all().any(|it| it.price != own[0].price);
        own.iter().all(|it| has(it))
            && !all().all(has)
            && (option.is_colour() || has_own_photos() && (!option.is_size() || changes_price()))
    };
    let mut options: Vec<_> =
        own.iter().take(1).flat_map(|it| &it.options).filter(is_told).collect();
    if !options.iter().any(|it| it.is_colour()) {
        let colours = all().flat_map(|it| &it.options).filter(|it| it.is_colour());
        let mut named = colours.filter(|it| mentions(&product.photos[photo], &it.value));
        options.extend(named.next().filter(|first| named.all(|it| it == *first)));
    }
    options
}
