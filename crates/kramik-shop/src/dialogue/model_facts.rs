//! The owner's own words, among which a language model may pick the answer to a question.

use kramik_commerce::catalog::{Fact, Product};

use super::answers::{has_amount, sentences};
use crate::language::Language;
use crate::reply::ReplyBuilder;
use crate::wording::Facts;
use crate::{Faq, Shop};

const MAX_PER_PRODUCT: usize = 24;
/// A longer cell is left out whole, since cutting it could drop a "not" or an "except".
const MAX_CELL_CHARS: usize = 600;

/// Something that the owner wrote, which is sent as written.
#[derive(Clone, Debug)]
pub(crate) struct Quote {
    /// What it is about, for the model alone.
    pub subject: String,
    pub text: String,
    /// The id of the product that it is about.
    pub product: Option<String>,
    template: &'static str,
}

impl Quote {
    pub(super) fn say(&self, reply: &mut ReplyBuilder<'_>) {
        let product = self.product.as_deref().and_then(|id| reply.shop.product(id));
        let product = product.map(|product| product.name.clone()).unwrap_or_default();
        reply.say(self.template, Facts { product, ..Facts::text(&self.text) });
    }
}

/// A product's facts, its description's sentences and its variants' facts. As in the rules' own
/// answers, none that names an amount is quoted.
pub(crate) fn product_quotes(product: &Product) -> Vec<Quote> {
    let is_fit =
        |fact: &&Fact| !has_amount(&fact.value) && fact.value.chars().count() <= MAX_CELL_CHARS;
    let words = |fact: &Fact| format!("{}: {}", fact.name, fact.value);
    let of_variants = product.variants.iter().flat_map(|variant| {
        let facts = variant.facts.iter().filter(is_fit);
        facts.map(move |fact| format!("{} ({})", words(fact), variant.label()))
    });
    let texts = (product.facts.iter().filter(is_fit).map(words))
        .chain(sentences(product).map(str::to_owned))
        .chain(of_variants);
    let quote = |text| Quote {
        subject: product.name.clone(),
        text,
        product: Some(product.id.clone()),
        template: "detail",
    };
    texts.take(MAX_PER_PRODUCT).map(quote).collect()
}

/// The FAQs at the positions `related`, and apart from them `[shop.info]` and the other FAQs.
pub(crate) fn shop_quotes(
    shop: &Shop,
    language: Language,
    related: &[usize],
) -> (Vec<Quote>, Vec<Quote>) {
    let (info, faqs) = (&shop.profile.info, &shop.profile.faqs);
    let quote = |subject, text: &str, template| Quote {
        subject,
        text: text.to_owned(),
        product: None,
        template,
    };
    let of_faq =
        |faq: &Faq| Some(quote(faq.questions.join(" / "), faq.answer.get(language)?, "faq"));
    let settings = [
        ("returns", &info.returns),
        ("location", &info.location),
        ("hours", &info.hours),
        ("contact", &info.contact),
        ("offer", &info.offer),
    ];
    let settings = settings.into_iter().filter_map(|(name, text)| {
        Some(quote(format!("the shop's {name}"), text.as_ref()?.get(language)?, name))
    });
    let others = (0..faqs.len()).filter(|at| !related.contains(at));
    (
        related.iter().filter_map(|&at| of_faq(&faqs[at])).collect(),
        settings.chain(others.filter_map(|at| of_faq(&faqs[at]))).collect(),
    )
}
