//! Shows products as cards, narrowed by kind, colour, size and budget.

use kramik_commerce::Money;
use kramik_commerce::catalog::{Product, Variant};
use kramik_commerce::text::shorten;
use kramik_core::reply::{Button, ButtonAction, Card};

use super::DialogueState;
use super::draft::Draft;
use super::subject::describe;
use super::wording::Facts;
use crate::checkout::ORDER_PAYLOAD;
use crate::language::{Reading, Signal};

/// These three are Meta's limits.
const MAX_CARDS: usize = 10;
const MAX_CARD_LINE_CHARS: usize = 80;
const MAX_BUTTON_CHARS: usize = 20;
const MAX_LISTED_IN_WORDS: usize = 5;

/// A product's position, and those of its variants that fit and are in stock.
type Shown<'a> = (usize, Vec<&'a Variant>);

pub(super) fn answer(draft: &mut Draft<'_>, state: &mut DialogueState, reading: &Reading) {
    let shop = draft.shop;
    let products = &shop.catalog.products;
    let kind: Vec<_> = if reading.matches.is_empty() {
        (0..products.len()).collect()
    } else {
        reading.matches.clone()
    };
    let mut shown = fitting(draft, &kind, reading);
    if shown.is_empty() || (reading.matches.is_empty() && reading.names_goods) {
        // Over budget, the nearest thing is the cheapest.
        let signals = reading.budget.map(|_| Signal::Cheap).into_iter().collect();
        let loose = Reading { signals, ..Reading::default() };
        if shown.is_empty() {
            shown = fitting(draft, &kind, &loose);
        }
        if shown.is_empty() {
            shown = fitting(draft, &(0..products.len()).collect::<Vec<_>>(), &loose);
        }
        draft.say(if shown.is_empty() { "browse_empty" } else { "browse_other" }, Facts::default());
    }
    state.forget_topic();
    if let [(at, _)] = shown[..] {
        shop.turn_to(state, at);
        draft.product = Some(at);
    }
    state.offered = shown.iter().map(|(at, _)| products[*at].id.clone()).collect();
    if !draft.is_comment {
        draft.cards =
            shown.iter().map(|(at, variants)| card(draft, &products[*at], variants)).collect();
    } else if !shown.is_empty() {
        let line = |(at, variants): &Shown<'_>| {
            format!("{} ({})", shorten(&products[*at].name, 80), price(draft, variants))
        };
        let lines: Vec<_> = shown.iter().take(MAX_LISTED_IN_WORDS).map(line).collect();
        draft.say("browse_list", Facts { choices: draft.list(&lines, "and"), ..Facts::default() });
    }
}

fn fitting<'a>(draft: &Draft<'a>, among: &[usize], reading: &Reading) -> Vec<Shown<'a>> {
    let (products, options) = (&draft.shop.catalog.products, &draft.shop.reader.options);
    let fit = |&at: &usize| {
        let product = &products[at];
        let recorded = reading.wants.iter().filter(|want| options.knows(at, want));
        let mut variants = options.matching(at, product, &recorded.cloned().collect::<Vec<_>>());
        variants.retain(|variant| {
            reading.budget.is_none_or(|(low, high)| (low..=high).contains(&variant.price))
                && draft.stock(product, variant).is_available()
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

pub(super) fn price(draft: &Draft<'_>, variants: &[&Variant]) -> String {
    let prices = || variants.iter().map(|variant| variant.price);
    match (prices().min().unwrap_or(Money::ZERO), prices().max().unwrap_or(Money::ZERO)) {
        (low, high) if low == high => draft.amount(low),
        (low, high) => format!("{} – {}", draft.amount(low), draft.amount(high)),
    }
}

fn card(draft: &Draft<'_>, product: &Product, variants: &[&Variant]) -> Card {
    let own = variants.iter().find_map(|variant| variant.photos.first());
    let photo = product.photos.get(own.copied().unwrap_or(0));
    let subtitle = match describe(draft, variants, &[]).as_str() {
        "" => price(draft, variants),
        options => format!("{} · {options}", price(draft, variants)),
    };
    let title = shorten(draft.render("order_button", Facts::default()).trim(), MAX_BUTTON_CHARS);
    let action = ButtonAction::Payload(format!("{ORDER_PAYLOAD}{}", product.id));
    Card {
        title: shorten(&product.name, MAX_CARD_LINE_CHARS),
        subtitle: Some(shorten(&subtitle, MAX_CARD_LINE_CHARS)),
        image: photo.map(|photo| draft.shop.source(photo)),
        buttons: (!title.is_empty()).then_some(Button { title, action }).into_iter().collect(),
    }
}
