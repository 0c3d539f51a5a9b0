//! Answers about one product's price, stock and details. Every figure comes from its variants.

use kramik_commerce::Money;
use kramik_commerce::catalog::{Product, Stock, Variant, VariantOption};

use super::subject::{Subject, describe};
use super::{photos, topics};
use crate::language::{Intent, Signal, sentence_covers};
use crate::reply::{ReplyBuilder, Unanswered};
use crate::state::Question;
use crate::wording::{Facts, PriceRow};

/// With more prices than this, a range reads better than a list.
const MAX_LISTED_PRICES: usize = 4;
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
        if asks_price {
            let whole = Facts { item: product.name.clone(), ..subject.facts() };
            price(reply, &product.variants.iter().collect::<Vec<_>>(), &[], whole);
        }
    } else {
        if asks_price {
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
        match describing_sentence(product, &question.about) {
            Some(sentence) => {
                reply.say("detail", Facts { text: sentence.to_owned(), ..subject.facts() });
            }
            None => reply.unanswered = reply.unanswered.or(Some(Unanswered::Unknown)),
        }
    }
}

/// The sentence of the description that is about the thing asked. One that names an amount is
/// skipped, because a price in a description may be out of date.
pub(super) fn describing_sentence<'a>(product: &'a Product, about: &[String]) -> Option<&'a str> {
    let has_amount = |sentence: &str| {
        let lower = sentence.to_lowercase();
        lower.split(|c: char| !c.is_alphabetic()).any(|word| ["rs", "npr", "रु"].contains(&word))
            || ["$", "₹", "/-", "price"].iter().any(|mark| lower.contains(mark))
    };
    let lines = product.description.split(['\n', '।', '•']);
    let sentences = lines.flat_map(|line| line.split_inclusive(". ")).map(str::trim);
    sentences.take(MAX_SENTENCES_READ).find(|sentence| {
        sentence.chars().count() <= MAX_QUOTED_CHARS
            && !has_amount(sentence)
            && sentence_covers(sentence, about)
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
}

fn price(
    reply: &mut ReplyBuilder<'_>,
    variants: &[&Variant],
    fixed: &[&VariantOption],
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
    } else if prices.len() <= MAX_LISTED_PRICES {
        let row = |&(price, was): &(Money, Option<Money>)| {
            let priced: Vec<_> = variants
                .iter()
                .copied()
                .filter(|variant| (variant.price, variant.was) == (price, was))
                .collect();
            PriceRow {
                options: describe(reply, &priced, fixed),
                price: reply.amount(price),
                was: old(was),
            }
        };
        reply.say("price_each", Facts { prices: prices.iter().map(row).collect(), ..facts });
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
