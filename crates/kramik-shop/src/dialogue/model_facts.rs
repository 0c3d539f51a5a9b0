//! Picks the few facts that a language model may answer from.

use kramik_commerce::catalog::{Product, Stock};
use kramik_commerce::text::shorten;

use crate::DialogueState;
use crate::language::{Mention, Reading};
use crate::reply::ReplyBuilder;

const MAX_CHARS: usize = 2_000;
const MAX_DESCRIPTION_CHARS: usize = 600;
const MAX_VARIANTS: usize = 12;
const MAX_PRODUCTS: usize = 3;

/// The facts, most relevant first. A line that does not fit is left out whole, since shortening
/// it could change an amount.
pub(super) fn gather(
    reply: &ReplyBuilder<'_>,
    state: &DialogueState,
    reading: &Reading,
) -> Vec<String> {
    let shop = reply.shop;
    let (profile, language) = (&shop.profile, reply.language);
    let products: Vec<_> = match &reading.mention {
        Mention::Unsure(candidates) => candidates.iter().copied().take(MAX_PRODUCTS).collect(),
        _ => state.product.iter().filter_map(|id| shop.position(id)).collect(),
    };
    let mut lines = vec![format!("Shop: {}", profile.name)];
    for faq in reading.related_faqs.iter().map(|&at| &profile.faqs[at]) {
        if let (Some(question), Some(answer)) = (faq.questions.first(), faq.answer.get(language)) {
            lines.push(format!("Asked \"{question}\", the shop says: {answer}"));
        }
    }
    lines.extend(products.iter().flat_map(|&at| about(reply, &shop.catalog.products[at])));
    let info = &profile.info;
    for (name, text) in [
        ("Returns", &info.returns),
        ("Location", &info.location),
        ("Hours", &info.hours),
        ("Contact", &info.contact),
        ("Offer", &info.offer),
    ] {
        lines.extend(
            text.as_ref().and_then(|it| it.get(language)).map(|it| format!("{name}: {it}")),
        );
    }
    let mut room = MAX_CHARS;
    lines.retain(|line| room.checked_sub(line.chars().count()).map(|left| room = left).is_some());
    lines
}

fn about(reply: &ReplyBuilder<'_>, product: &Product) -> Vec<String> {
    let mut lines = vec![format!("Product: {}", product.name)];
    let description = shorten(&product.description, MAX_DESCRIPTION_CHARS);
    let whole_words = match description.rsplit_once(' ') {
        Some((kept, _)) if description != product.description => kept,
        _ => &description,
    };
    lines.extend((!whole_words.is_empty()).then(|| format!("Description: {whole_words}")));
    lines.extend(product.variants.iter().take(MAX_VARIANTS).map(|variant| {
        let stock = match reply.stock(product, variant) {
            Stock::Unknown => "stock not known",
            Stock::Counted(0) => "sold out",
            _ => "in stock",
        };
        let label = Some(variant.label()).filter(|label| !label.is_empty());
        let price = reply.shop.profile.currency.format(variant.price);
        format!("{}: {price}, {stock}", label.as_deref().unwrap_or("Price"))
    }));
    if product.variants.len() > MAX_VARIANTS {
        lines.push("It has more variants than are listed here.".to_owned());
    }
    lines
}
