//! The product in question, narrowed to the variants that the customer asked for.

use kramik_commerce::catalog::{Product, Variant, VariantOption};

use crate::Shop;
use crate::language::{Kind, Options, Want};
use crate::reply::ReplyBuilder;
use crate::wording::Facts;

/// Longer lists stop reading as a sentence.
const MAX_LISTED_VALUES: usize = 12;
const MAX_LISTED_GROUPS: usize = 6;

pub(super) struct Subject<'a> {
    pub product: &'a Product,
    /// Empty if the product does not come with the options asked for.
    pub variants: Vec<&'a Variant>,
    /// The variants of the colour asked for, in any size. `None` if no colour was asked for.
    pub same_colour: Option<Vec<&'a Variant>>,
    /// The options asked for, as the catalogue spells them.
    pub asked: String,
    /// Options of a kind that the catalogue does not record for this product.
    pub unrecorded: String,
    /// The options that the question fixed, which a list of its variants need not repeat.
    pub fixed: Vec<&'a VariantOption>,
    /// What a price is for, where neither the name nor an option says so: `per kg`.
    unit: String,
    wants: Vec<Want>,
}

impl<'a> Subject<'a> {
    pub fn new(shop: &'a Shop, at: usize, wants: &[Want]) -> Self {
        let (product, options) = (&shop.catalog.products[at], &shop.reader.options);
        let (wants, mut unrecorded): (Vec<_>, Vec<_>) =
            options.resolve(at, wants).into_iter().partition(|want| options.knows(at, want));
        unrecorded.retain(|want| !options.always_has(at, want));
        let spell = |want: &Want| match options.values(at, want).as_slice() {
            [option] => option.value.clone(),
            _ => want.value.clone(),
        };
        let label = |wants: &[Want]| {
            (Want::by_option(wants).into_iter())
                .map(|values| values.into_iter().map(spell).collect::<Vec<_>>().join("/"))
                .collect::<Vec<_>>()
                .join(" ")
        };
        let colours: Vec<_> =
            wants.iter().filter(|want| want.kind == Kind::Colour).cloned().collect();
        let is_alone =
            |want: &&Want| wants.iter().filter(|other| other.is_same_option(want)).count() == 1;
        let named = wants.iter().filter(is_alone).map(|want| options.values(at, want));
        Self {
            product,
            fixed: named.filter(|values| values.len() == 1).flatten().collect(),
            variants: options.matching(at, product, &wants),
            same_colour: (!colours.is_empty()).then(|| options.matching(at, product, &colours)),
            asked: label(&wants),
            unrecorded: label(&unrecorded),
            unit: Options::unit(product).unwrap_or_default(),
            wants,
        }
    }

    pub fn facts(&self) -> Facts {
        Facts {
            product: self.product.name.clone(),
            item: self.named_with(&format!("{} {}", self.asked, self.unit)),
            asked: self.asked.clone(),
            ..Facts::default()
        }
    }

    pub fn named_with(&self, options: &str) -> String {
        match options.trim() {
            "" => self.product.name.clone(),
            options => format!("{} ({options})", self.product.name),
        }
    }

    /// Whether the question named several values of one option, so that "in stock" alone would not
    /// say which of them.
    pub fn asks_alternatives(&self) -> bool {
        Want::by_option(&self.wants).len() < self.wants.len()
    }

    /// Whether the question left nothing to choose.
    pub fn is_settled(&self) -> bool {
        let says_nothing = |variant: &Variant| {
            variant.options.iter().all(|option| option.name.eq_ignore_ascii_case("title"))
        };
        matches!(self.variants.as_slice(), [only] if !self.asks_alternatives() && (!self.wants.is_empty() || says_nothing(only)))
    }
}

/// Lists variants without implying a combination that is not among them: `Black (M, L) and Red
/// (M)`.
pub(super) fn describe(
    reply: &ReplyBuilder<'_>,
    variants: &[&Variant],
    omitted: &[&VariantOption],
) -> String {
    if let Some(grid) = describe_grid(reply, variants, omitted) {
        return grid;
    }
    let mut groups: Vec<(String, Vec<&str>)> = Vec::new();
    let mut is_cut = false;
    for variant in variants {
        let options: Vec<_> =
            variant.options.iter().filter(|option| !omitted.contains(option)).collect();
        let Some(inner) =
            options.iter().position(|option| option.is_size()).or(options.len().checked_sub(1))
        else {
            continue;
        };
        let outer = options
            .iter()
            .enumerate()
            .filter(|&(at, _)| at != inner)
            .map(|(_, option)| option.value.as_str());
        let outer = outer.collect::<Vec<_>>().join(" ");
        let has_room = groups.len() < MAX_LISTED_GROUPS;
        match groups.iter_mut().find(|(known, _)| *known == outer) {
            Some((_, values)) if values.contains(&options[inner].value.as_str()) => {}
            Some((_, values)) if values.len() < MAX_LISTED_VALUES => {
                values.push(&options[inner].value)
            }
            None if has_room => groups.push((outer, vec![&options[inner].value])),
            _ => is_cut = true,
        }
    }
    let describe_group =
        |(outer, values): &(String, Vec<&str>)| match (outer.as_str(), values.as_slice()) {
            ("", _) => reply.list(values, "and"),
            (_, [only]) => format!("{outer} {only}"),
            _ => format!("{outer} ({})", values.join(", ")),
        };
    let listed = reply.list(&groups.iter().map(describe_group).collect::<Vec<_>>(), "and");
    if is_cut { format!("{listed} …") } else { listed }
}

/// Lists each option's values once, if there are many variants and every combination is among them.
fn describe_grid(
    reply: &ReplyBuilder<'_>,
    variants: &[&Variant],
    omitted: &[&VariantOption],
) -> Option<String> {
    let mut options: Vec<(&str, Vec<&str>)> = Vec::new();
    let variants = Some(variants).filter(|it| it.len() > MAX_LISTED_VALUES)?;
    for option in variants.iter().flat_map(|it| &it.options).filter(|it| !omitted.contains(it)) {
        match options.iter_mut().find(|(name, _)| *name == option.name) {
            Some((_, values)) if values.contains(&option.value.as_str()) => {}
            Some((_, values)) => values.push(&option.value),
            None => options.push((&option.name, vec![&option.value])),
        }
    }
    let combinations =
        options.iter().try_fold(1_usize, |all, (_, values)| all.checked_mul(values.len()))?;
    let list = |(_, values): &(&str, Vec<&str>)| match values.get(..MAX_LISTED_VALUES) {
        Some(first) if values.len() > first.len() => format!("{} …", first.join(", ")),
        _ => reply.list(values, "and"),
    };
    (combinations == variants.len())
        .then(|| options.iter().map(list).collect::<Vec<_>>().join("; "))
}
