//! Answers "k farak cha?" from the sheet: each thing's price, and the facts in which they differ.

use kramik_commerce::catalog::{Fact, Product, Variant};
use kramik_commerce::text::shorten;

use super::answers::has_amount;
use super::browse::price;
use super::subject::describe;
use crate::DialogueState;
use crate::language::{Reading, Want};
use crate::reply::ReplyBuilder;
use crate::state::Line;
use crate::wording::{Facts, PriceRow};

const MAX_COMPARED: usize = 4;
const MAX_DETAIL_CHARS: usize = 160;

/// A product, or those of its variants that have one price.
type Thing<'a> = (&'a Product, Vec<&'a Variant>);

/// Returns whether there was anything to compare.
pub(super) fn answer(
    reply: &mut ReplyBuilder<'_>,
    state: &mut DialogueState,
    reading: &Reading,
) -> bool {
    let shop = reply.shop;
    let memory = shop.memory(state, true);
    let named = &reading.matches;
    let listed: Vec<_> = memory
        .offered
        .iter()
        .copied()
        .filter(|at| named.is_empty() || named.contains(at))
        .collect();
    let last_two = &memory.recent[memory.recent.len().saturating_sub(2)..];
    let products = [&listed[..], named, if named.is_empty() { last_two } else { &[] }]
        .into_iter()
        .find(|it| it.len() > 1);
    let products =
        products.unwrap_or(if named.is_empty() { memory.product.as_slice() } else { named });
    let products = &products[..products.len().min(MAX_COMPARED)];
    let whole = |&at: &usize| {
        (&shop.catalog.products[at], shop.catalog.products[at].variants.iter().collect())
    };
    let mut things: Vec<Thing<'_>> = products.iter().map(whole).collect();
    if let (&[at], Some((product, _))) = (products, things.pop_if(|_| products.len() == 1)) {
        let options = &shop.reader.options;
        let mut line = Line { wants: memory.wants.clone(), ..Line::default() };
        line.choose(&reading.wants);
        let has_two_prices = |wants: &&Vec<Want>| {
            let variants = options.matching_recorded(at, product, wants);
            variants.iter().any(|it| it.price != variants[0].price)
        };
        let wants = [&line.wants, &reading.wants]
            .into_iter()
            .find(has_two_prices)
            .cloned()
            .unwrap_or_default();
        let mut variants = options.matching_recorded(at, product, &wants);
        variants.sort_by_key(|variant| variant.price);
        let by_price = variants.chunk_by(|a, b| a.price == b.price).take(MAX_COMPARED);
        things = by_price.map(|variants| (product, variants.to_vec())).collect();
        shop.set_topic(state, at);
        (reply.product, state.compared) = (Some(at), wants);
    } else if !products.is_empty() {
        state.forget_topic();
        state.offered = shop.ids(products);
    }
    let prices: Vec<_> = things.iter().map(|thing| row(reply, thing, &things)).collect();
    if prices.is_empty() {
        return false;
    }
    reply.say("compare", Facts { prices, ..Facts::default() });
    true
}

fn facts<'a>((product, variants): &Thing<'a>) -> Vec<&'a Fact> {
    let first = variants.first().map_or(&[][..], |variant| &variant.facts);
    let shared =
        first.iter().filter(|fact| variants.iter().all(|variant| variant.facts.contains(fact)));
    product.facts.iter().chain(shared).collect()
}

fn row(reply: &ReplyBuilder<'_>, thing: &Thing<'_>, all: &[Thing<'_>]) -> PriceRow {
    let (product, variants) = thing;
    let is_telling = |fact: &&Fact| {
        !has_amount(&fact.value) && !all.iter().all(|other| facts(other).contains(fact))
    };
    let telling =
        facts(thing).into_iter().filter(is_telling).map(|it| format!("{}: {}", it.name, it.value));
    let is_own_description = all.iter().any(|(other, _)| other.description != product.description);
    let description = product
        .description
        .split_inclusive(". ")
        .next()
        .filter(|it| is_own_description && !has_amount(it));
    let sold_out = reply
        .available(product, variants.iter().copied())
        .is_empty()
        .then(|| reply.render_plain("compare_sold_out"));
    let details = sold_out.into_iter().chain([describe(reply, variants, &[])]).chain(telling);
    let details = details.chain(description.map(|it| it.trim_end_matches(['.', ' ']).to_owned()));
    PriceRow {
        options: shorten(&product.name, 80),
        price: price(reply, variants),
        details: shorten(
            &details.filter(|it| !it.is_empty()).collect::<Vec<_>>().join("; "),
            MAX_DETAIL_CHARS,
        ),
        ..PriceRow::default()
    }
}
