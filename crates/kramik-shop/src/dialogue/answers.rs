//! Answers about one product's price, stock and details. Every figure comes from its variants.

use std::collections::HashSet;

use kramik_commerce::Money;
use kramik_commerce::catalog::{Fact, Product, Stock, Variant, VariantOption};
use kramik_commerce::text::shorten;

use super::subject::{Subject, describe};
use super::{photos, topics};
use crate::language::{Intent, Signal, sentence_covers};
use crate::reply::{ReplyBuilder, Unanswered};
use crate::state::Question;
use crate::wording::{Facts, PriceRow};

/// With more prices than this, a range reads better than a list.
const MAX_LISTED_PRICES: usize = 4;
const MAX_PRICE_LIST_CHARS: usize = 200;
const MAX_QUOTED_CHARS: usize = 240;
const MAX_SENTENCES_READ: usize = 20;

pub(super) fn answer(reply: &mut ReplyBuilder<'_>, subject: &Subject<'_>, question: &Question) {
    let asks = |intent| question.intents.contains(&intent);
    let product = subject.product;
    let asks_price = asks(Intent::Price) || asks(Intent::Discount);
    if asks(Intent::Photo) {
        photos::answer(reply, subject, &question.about);
    }
    if !asks_price && !asks(Intent::Photo) && !asks(Intent::Availability) {
        // A size named in a question about fit is not a request for it.
    } else if subject.variants.is_empty() {
        let left = describe(reply, &reply.available(product, &product.variants), &[]);
        reply.say("not_offered", Facts { left, ..subject.facts() });
        reply.unmet.push(subject.named_with(&subject.asked));
        if asks_price {
            let whole = Facts { item: product.name.clone(), ..subject.facts() };
            price(reply, &product.variants.iter().collect::<Vec<_>>(), &[], whole);
        }
    } else {
        if asks_price {
            reply.told_price = true;
            price(reply, &subject.variants, &subject.fixed, subject.facts());
        }
        // A price or a photo of something that is sold out would invite an order for it.
        let is_gone = reply.available(product, subject.variants.iter().copied()).is_empty();
        if asks(Intent::Availability) || is_gone {
            stock(reply, subject, question, asks_price);
        }
    }
    if asks(Intent::SizeChart) && !photos::size_chart(reply, Some(product)) {
        sizes(reply, subject);
    }
    if asks(Intent::Other) {
        match detail(subject, &question.about) {
            Some(text) => reply.say("detail", Facts { text, ..subject.facts() }),
            None => {
                reply.unanswered = reply.unanswered.or(Some(Unanswered::Unknown));
                reply.lacks_a_fact = true;
            }
        }
    }
}

/// Whether the owner's text names an amount. Such a text is not quoted, since a price in it may be
/// out of date.
pub(super) fn has_amount(text: &str) -> bool {
    let lower = text.to_lowercase();
    lower.split(|c: char| !c.is_alphabetic()).any(|word| ["rs", "npr", "रु"].contains(&word))
        || ["$", "₹", "/-", "price"].iter().any(|mark| lower.contains(mark))
}

/// The fact, or else the sentence of the description, that is about the thing asked.
pub(super) fn detail(subject: &Subject<'_>, about: &[String]) -> Option<String> {
    let covers = |fact: &&Fact| {
        !has_amount(&fact.value) && sentence_covers(&format!("{} {}", fact.name, fact.value), about)
    };
    let quote = |fact: &Fact| format!("{}: {}", fact.name, shorten(&fact.value, MAX_QUOTED_CHARS));
    if let Some(fact) = subject.product.facts.iter().find(covers) {
        return Some(quote(fact));
    }
    let own = subject.variants.iter().take(MAX_SENTENCES_READ);
    let own = own.filter_map(|it| {
        Some(format!("{} ({})", quote(it.facts.iter().find(covers)?), it.label()))
    });
    let own = own.take(MAX_LISTED_PRICES).collect::<Vec<_>>().join("; ");
    Some(own)
        .filter(|it| !it.is_empty())
        .or_else(|| Some(describing_sentence(subject.product, about)?.to_owned()))
}

fn describing_sentence<'a>(product: &'a Product, about: &[String]) -> Option<&'a str> {
    sentences(product).find(|sentence| sentence_covers(sentence, about))
}

/// The sentences of a description that can be quoted.
pub(super) fn sentences(product: &Product) -> impl Iterator<Item = &str> {
    let lines = product.description.split(['\n', '।', '•']);
    let sentences = lines.flat_map(|line| line.split_inclusive(". ")).map(str::trim);
    let mut follows_currency = false;
    sentences.take(MAX_SENTENCES_READ).filter(move |sentence| {
        // The stop of "Rs. 700" ends no sentence, and what follows it is the amount.
        let ends_in_currency = sentence.rsplit(' ').next().is_some_and(has_amount);
        let is_amount = std::mem::replace(&mut follows_currency, ends_in_currency)
            && sentence.starts_with(char::is_numeric);
        let fits = (1..=MAX_QUOTED_CHARS).contains(&sentence.chars().count());
        fits && !is_amount && !has_amount(sentence)
    })
}

fn sizes(reply: &mut ReplyBuilder<'_>, subject: &Subject<'_>) {
    let mut sizes: Vec<&str> = Vec::new();
    let variants = reply.available(subject.product, &subject.product.variants);
    for option in variants.iter().flat_map(|variant| &variant.options) {
        if option.is_size() && !sizes.contains(&option.value.as_str()) {
            sizes.push(&option.value);
        }
    }
    reply.say("size_chart_none", Facts { left: reply.list(&sizes, "and"), ..subject.facts() });
    reply.leave_to_owner("asked about fit or measurements");
    reply.lacks_a_fact = true;
}

fn price<'a>(
    reply: &mut ReplyBuilder<'_>,
    variants: &[&'a Variant],
    fixed: &[&'a VariantOption],
    facts: Facts,
) {
    let mut prices: Vec<(Money, Option<Money>)> =
        variants.iter().map(|variant| (variant.price, variant.was)).collect();
    prices.sort();
    prices.dedup();
    let (Some(&(low, first_was)), Some(&(high, _))) = (prices.first(), prices.last()) else {
        return;
    };
    let old = |was: Option<Money>| was.map(|was| reply.amount(was)).unwrap_or_default();
    if low == high {
        // An old price is named only if it is true of every variant in question.
        let was = old(first_was.filter(|_| prices.len() == 1));
        reply.say("price", Facts { price: reply.amount(low), was, ..facts });
        return;
    }
    // An option whose every value comes at every price does not move the price.
    let all_at = |price: &(Money, Option<Money>)| {
        variants.iter().copied().filter(|it| (it.price, it.was) == *price).collect::<Vec<_>>()
    };
    let rows: Vec<_> = prices.iter().take(MAX_LISTED_PRICES).map(all_at).collect();
    let values = |variants: &[&'a Variant], name: &str| -> HashSet<&'a VariantOption> {
        variants.iter().flat_map(|it| &it.options).filter(|it| it.name == name).collect()
    };
    let mut omitted = fixed.to_vec();
    for option in &variants[0].options {
        let all = values(variants, &option.name);
        let others = |it: &&Variant| -> Vec<_> {
            it.options.iter().filter(|it| it.name != option.name).cloned().collect()
        };
        let is_idle = rows.iter().all(|row| {
            values(row, &option.name) == all
                && row.iter().map(others).collect::<HashSet<_>>().len() * all.len() == row.len()
        });
        omitted.extend(all.into_iter().filter(|_| is_idle));
    }
    let row = |priced: &Vec<&Variant>| PriceRow {
        options: describe(reply, priced, &omitted),
        price: reply.amount(priced[0].price),
        was: old(priced[0].was),
        ..PriceRow::default()
    };
    let rows: Vec<_> = rows.iter().map(row).collect();
    let length: usize = rows.iter().map(|row| row.options.chars().count()).sum();
    if prices.len() <= MAX_LISTED_PRICES && length <= MAX_PRICE_LIST_CHARS {
        reply.say("price_each", Facts { prices: rows, ..facts });
    } else {
        reply.say(
            "price_range",
            Facts { low: reply.amount(low), high: reply.amount(high), ..facts },
        );
    }
}

fn stock(reply: &mut ReplyBuilder<'_>, subject: &Subject<'_>, question: &Question, is_named: bool) {
    let (product, mut facts) = (subject.product, subject.facts());
    let mut in_stock = reply.available(product, subject.variants.iter().copied());
    if is_named {
        facts.item.clear();
    }
    if in_stock.is_empty() {
        let left = describe(reply, &reply.available(product, &product.variants), &[]);
        reply.say("sold_out", Facts { left, ..facts });
        reply.told_sold_out = true;
        reply.unmet.push(subject.named_with(&subject.asked));
        if question.signals.contains(&Signal::Restock) {
            topics::no_restock_date(reply);
        }
        return;
    }
    in_stock.retain(|variant| reply.stock(product, variant) != Stock::Unknown);
    let counted = |variant: &&Variant| match reply.stock(product, variant) {
        Stock::Counted(count) => Some(u64::from(count)),
        _ => None,
    };
    let count: Option<u64> = in_stock.iter().map(counted).sum();
    let asks_count =
        question.signals.contains(&Signal::Count) || question.quantity.is_some_and(|n| n > 1);
    if in_stock.is_empty() || !subject.unrecorded.is_empty() {
        let item = subject.named_with(&format!("{} {}", subject.asked, subject.unrecorded));
        reply.say("unconfirmed", Facts { item, ..facts });
        reply.leave_to_owner("asked about stock that the catalogue does not record");
    } else if let Some(count) = count.filter(|_| asks_count) {
        reply.say("stock_count", Facts { count: count.to_string(), ..facts });
    } else {
        let mut fixed = subject.fixed.as_slice();
        if subject.asks_alternatives() {
            (facts.item, fixed) = (product.name.clone(), &[]);
        }
        let left =
            if subject.is_settled() { String::new() } else { describe(reply, &in_stock, fixed) };
        reply.say("in_stock", Facts { left, ..facts });
    }
}
