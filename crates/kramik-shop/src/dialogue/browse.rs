//! Shows products as cards, narrowed by kind, colour, size and budget.

use kramik_commerce::Money;
use kramik_commerce::catalog::{Product, Variant};
use kramik_commerce::text::shorten;
use kramik_core::reply::{Button, ButtonAction, Card};

use super::subject::describe;
use crate::DialogueState;
use crate::language::{Reading, Signal};
use crate::payload::ORDER_PAYLOAD;
use crate::photo_card::MAX_CARD_LINE_CHARS;
use crate::reply::ReplyBuilder;
use crate::wording::Facts;

/// Meta's limits on a carousel.
const MAX_CARDS: usize = 10;
const MAX_LISTED_IN_WORDS: usize = 5;
/// After this many, "show me others" begins to repeat the earliest.
const MAX_PASSED_OVER: usize = 100;

/// A product's position, and those of its variants that fit and are in stock.
type Shown<'a> = (usize, Vec<&'a Variant>);

pub(super) fn answer(reply: &mut ReplyBuilder<'_>, state: &mut DialogueState, reading: &Reading) {
    let shop = reply.shop;
    let products = &shop.catalog.products;
    let just_shown: Vec<_> =
        state.offered.iter().chain(&state.product).filter_map(|id| shop.position(id)).collect();
    let wants_others = reading.has(Signal::Others) && !just_shown.is_empty();
    if wants_others {
        state.passed_over.extend(shop.ids(&just_shown));
        state.passed_over.drain(..state.passed_over.len().saturating_sub(MAX_PASSED_OVER));
    } else {
        state.passed_over.clear();
    }
    let unseen = |at: &usize| !state.passed_over.contains(&products[*at].id);
    let everything: Vec<_> = (0..products.len()).filter(unseen).collect();
    let is_kin =
        |at: &usize| just_shown.iter().all(|&shown| shop.reader.are_kin(&shop.catalog, shown, *at));
    let kind: Vec<_> = match &reading.matches[..] {
        [] if wants_others && just_shown.iter().all(is_kin) => {
            everything.iter().copied().filter(is_kin).collect()
        }
        [] => everything.clone(),
        matches => matches.iter().copied().filter(unseen).collect(),
    };
    let mut shown = fitting(reply, &kind, reading);
    if shown.is_empty() || (reading.matches.is_empty() && reading.names_goods) {
        // Over budget, the nearest thing is the cheapest.
        let signals = reading.budget.map(|_| Signal::Cheap).into_iter().collect();
        let loose = Reading { signals, ..Reading::default() };
        if shown.is_empty() {
            shown = fitting(reply, &kind, &loose);
        }
        if shown.is_empty() {
            shown = fitting(reply, &everything, &loose);
        }
        if shown.is_empty() && wants_others {
            return reply.say_plain("browse_no_others");
        }
        reply.say_plain(if shown.is_empty() { "browse_empty" } else { "browse_other" });
    }
    state.forget_topic();
    if let [(at, _)] = shown[..] {
        shop.set_topic(state, at);
        reply.product = Some(at);
    }
    let listed = if reply.is_comment { MAX_LISTED_IN_WORDS } else { MAX_CARDS };
    state.offered = shown.iter().take(listed).map(|(at, _)| products[*at].id.clone()).collect();
    if !reply.is_comment {
        reply.cards =
            shown.iter().map(|(at, variants)| card(reply, &products[*at], variants)).collect();
    } else if !shown.is_empty() {
        let line = |(at, variants): &Shown<'_>| {
            format!("{} ({})", shorten(&products[*at].name, 80), price(reply, variants))
        };
        let lines: Vec<_> = shown.iter().take(MAX_LISTED_IN_WORDS).map(line).collect();
        reply.say("browse_list", Facts { choices: reply.list(&lines, "and"), ..Facts::default() });
    }
}

fn fitting<'a>(reply: &ReplyBuilder<'a>, among: &[usize], reading: &Reading) -> Vec<Shown<'a>> {
    let (products, options) = (&reply.shop.catalog.products, &reply.shop.reader.options);
    let fit = |&at: &usize| {
        let product = &products[at];
        let mut variants = options.matching_recorded(at, product, &reading.wants);
        variants.retain(|variant| {
            reading.budget.is_none_or(|(low, high)| (low..=high).contains(&variant.price))
                && reply.stock(product, variant).is_available()
        });
        (!variants.is_empty()).then_some((at, variants))
    };
    let mut among: Vec<_> =
        among.iter().copied().filter(|&at| options.offers(at, &reading.wants)).collect();
    if reading.has(Signal::Cheap) {
        among.sort_by_cached_key(|&at| products[at].variants.iter().map(|it| it.price).min());
    }
    among.iter().filter_map(fit).take(MAX_CARDS).collect()
}

pub(super) fn price(reply: &ReplyBuilder<'_>, variants: &[&Variant]) -> String {
    let prices = || variants.iter().map(|variant| variant.price);
    match (prices().min().unwrap_or(Money::ZERO), prices().max().unwrap_or(Money::ZERO)) {
        (low, high) if low == high => reply.amount(low),
        (low, high) => format!("{} – {}", reply.amount(low), reply.amount(high)),
    }
}

fn card(reply: &ReplyBuilder<'_>, product: &Product, variants: &[&Variant]) -> Card {
    let own = variants.iter().find_map(|variant| variant.photos.first());
    let photo = product.photos.get(own.copied().unwrap_or(0));
    let subtitle = match describe(reply, variants, &[]).as_str() {
        "" => price(reply, variants),
        options => format!("{} · {options}", price(reply, variants)),
    };
    let action = ButtonAction::Payload(format!("{ORDER_PAYLOAD}{}", product.id));
    Card {
        is_photo: false,
        title: shorten(&product.name, MAX_CARD_LINE_CHARS),
        subtitle: Some(shorten(&subtitle, MAX_CARD_LINE_CHARS)),
        image: photo.map(|photo| reply.shop.source(photo)),
        buttons: reply
            .title("order_button")
            .map(|title| Button { title, action })
            .into_iter()
            .collect(),
    }
}
