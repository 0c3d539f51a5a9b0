//! Chooses the photos to send, and never passes one colour's photo off as another's.

use kramik_commerce::catalog::{Photo, Product, Variant};
use kramik_commerce::text::slug;

use kramik_core::reply::{Button, ButtonAction};

use super::subject::Subject;
use crate::language::view_words;
use crate::payload::Payload;
use crate::photo_card::PhotoCard;
use crate::reply::ReplyBuilder;
use crate::wording::Facts;

/// Each photo is a separate send, which the text must wait for.
const MAX_PHOTOS: usize = 3;

pub(super) fn answer(reply: &mut ReplyBuilder<'_>, subject: &Subject<'_>, about: &[String]) {
    let product = subject.product;
    if product.photos.is_empty() {
        reply.say("photo_none", subject.facts());
        return;
    }
    if reply.is_comment {
        return reply.say_plain("photo_in_chat");
    }
    let own = |variants: &[&Variant]| -> Vec<&Photo> {
        let mut is_own = vec![false; product.photos.len()];
        for &at in variants.iter().flat_map(|variant| &variant.photos) {
            is_own[at] = true;
        }
        product
            .photos
            .iter()
            .zip(is_own)
            .filter_map(|(photo, is_own)| is_own.then_some(photo))
            .collect()
    };
    let mut photos = if subject.asked.is_empty() { Vec::new() } else { own(&subject.variants) };
    let mut is_as_asked = true;
    // Sheets often give a colour's photo on only one of its sizes.
    if let Some(same_colour) = subject.same_colour.as_ref().filter(|_| photos.is_empty()) {
        photos = own(same_colour);
        if let Some(colour) = subject.fixed.iter().find(|option| option.is_colour())
            && photos.is_empty()
        {
            photos = product.photos.iter().filter(|photo| mentions(photo, &colour.value)).collect();
        }
        is_as_asked = !photos.is_empty() || same_colour.len() == product.variants.len();
    }
    if photos.is_empty() {
        photos = product.photos.iter().collect();
    }
    if !about.is_empty() {
        let hits = |photo: &Photo| about.iter().filter(|view| shows(photo, view)).count();
        let best = photos.iter().map(|photo| hits(photo)).max().unwrap_or(0);
        photos.retain(|photo| hits(photo) == best);
        // Any plain photo shows the front, and a word that is no view may be mere chatter.
        let is_missing = |view: &String| {
            view != "front"
                && view_words(view).is_some()
                && !photos.iter().any(|it| shows(it, view))
        };
        is_as_asked &= !about.iter().any(is_missing);
    }
    if let ([photo], true) = (&photos[..], is_as_asked) {
        reply.photo_card = card(reply, subject, photo);
    }
    let room = MAX_PHOTOS.saturating_sub(reply.photos.len()).max(1);
    reply.photos.extend(photos.into_iter().take(room).map(|photo| reply.shop.source(photo)));
    let item =
        if subject.variants.is_empty() { product.name.clone() } else { subject.facts().item };
    reply.say(if is_as_asked { "photo" } else { "photo_other" }, Facts { item, ..subject.facts() });
}

/// `None` if the product does not come as it was asked for.
fn card(reply: &ReplyBuilder<'_>, subject: &Subject<'_>, photo: &Photo) -> Option<PhotoCard> {
    let Subject { product, variants, fixed, .. } = subject;
    let options =
        fixed.iter().map(|it| (it.name.to_string(), Some(it.value.to_string()))).collect();
    let action =
        ButtonAction::Payload(Payload::Order { product: product.id.clone(), options }.encode());
    let is_on_sale = !reply.available(product, variants.iter().copied()).is_empty();
    (!variants.is_empty()).then(|| PhotoCard {
        photo: reply.shop.source(photo),
        price: super::browse::price(reply, variants),
        order: reply
            .title("order_button")
            .filter(|_| is_on_sale)
            .map(|title| Button { title, action }),
    })
}

/// Sends the product's own chart, or its category's, or the shop's. Returns whether there is one.
pub(super) fn size_chart(reply: &mut ReplyBuilder<'_>, product: Option<&Product>) -> bool {
    let info = &reply.shop.profile.info;
    let is_chart = |photo: &&Photo| {
        ["size chart", "sizechart", "size guide"].iter().any(|words| mentions(photo, words))
    };
    let own = product.and_then(|product| product.photos.iter().find(is_chart));
    let category = product.and_then(|product| product.category.as_deref()).map(slug);
    let of_category = info.size_charts.iter().find(|(name, _)| Some(slug(name)) == category);
    let chart = own.map(|photo| &photo.location).or(of_category.map(|(_, chart)| chart));
    let Some(chart) = chart.or(info.size_chart.as_ref()) else { return false };
    let chart = reply.shop.source_at(chart);
    if reply.is_comment {
        reply.say_plain("photo_in_chat");
    } else if !reply.photos.contains(&chart) {
        reply.photos.push(chart);
        reply.say_plain("size_chart");
    }
    true
}

fn shows(photo: &Photo, view: &str) -> bool {
    view_words(view).is_some_and(|mut words| words.any(|word| mentions(photo, word)))
        || mentions(photo, view)
}

/// Whether the file's name or the alt text has these words.
pub(super) fn mentions(photo: &Photo, words: &str) -> bool {
    let words = format!("-{}-", slug(words));
    let file_name = photo.location.rsplit('/').next().unwrap_or_default();
    let mut texts = [file_name].into_iter().chain(photo.alt.as_deref());
    texts.any(|text| format!("-{}-", slug(text)).contains(&words))
}
