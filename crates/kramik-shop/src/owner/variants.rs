//! Works out which variants a product gains and loses when the owner edits its options.

use kramik_commerce::catalog::{Product, Stock, Variant, VariantOption, parse_count};
use kramik_commerce::text::single_spaced;
use kramik_commerce::{Money, StockLedger};

use super::Refusal;
use super::refusal::require;

const MAX_NEW_VARIANTS: usize = 500;

/// Each option's name with its values.
pub(super) type Choices = Vec<(String, Vec<String>)>;

pub(super) fn is_same(one: &str, other: &str) -> bool {
    one.to_lowercase() == other.to_lowercase()
}

pub(super) fn choices_of(variants: &[Variant]) -> Choices {
    let mut choices = Choices::new();
    for VariantOption { name, value } in variants.iter().flat_map(|it| &it.options) {
        match choices.iter_mut().find(|(known, _)| known == name) {
            Some((_, values)) if values.contains(value) => {}
            Some((_, values)) => values.push(value.clone()),
            None => choices.push((name.clone(), vec![value.clone()])),
        }
    }
    choices
}

/// The values of a list. `S M L` and `S/M/L` are three, but `Free Size` and `32/34` are one.
pub(super) fn values_in(listed: &str) -> Vec<String> {
    let pieces = |separators: &[char]| -> Vec<_> {
        listed.split(separators).map(single_spaced).filter(|it| !it.is_empty()).collect()
    };
    let is_size = |it: &String| it.chars().all(|c| c.is_numeric() || "xsmlXSML.".contains(c));
    let is_unit = |it: &String| it.eq_ignore_ascii_case("ml");
    let is_figure = |it: &String| it.parse::<f32>().is_ok();
    match (pieces(&[',', ';', '\n', '،']), pieces(&['/', '|']), pieces(&[' '])) {
        (values, ..) if values.len() > 1 => values,
        (_, values, _) if values.len() > 2 => values,
        (.., values)
            if values.iter().all(|it| is_size(it) && !is_unit(it))
                && (values.len() > 2 || values.iter().filter(|it| is_figure(it)).count() != 1) =>
        {
            values
        }
        (values, ..) => values,
    }
}

/// The combinations that `choices` has and `before` had not. A product need not come in every
/// combination, so one of old values alone is not added.
fn new_combinations(
    before: &Choices,
    choices: &Choices,
) -> Result<Vec<Vec<VariantOption>>, Refusal> {
    let count = choices.iter().try_fold(1_usize, |all, (_, values)| all.checked_mul(values.len()));
    require(count.is_some_and(|count| count <= MAX_NEW_VARIANTS), || {
        format!(
            "the options make more than {MAX_NEW_VARIANTS} combinations; use a sheet for that many"
        )
    })?;
    let mut all = vec![Vec::new()];
    for (name, values) in choices {
        let longer = |start: &Vec<VariantOption>, value: &String| {
            [&start[..], &[VariantOption { name: name.clone(), value: value.clone() }]].concat()
        };
        all = all
            .iter()
            .flat_map(|start| values.iter().map(move |value| longer(start, value)))
            .collect();
    }
    all.retain(|options| !fits(options, before));
    Ok(all)
}

fn fits(options: &[VariantOption], choices: &Choices) -> bool {
    options.len() == choices.len() && options.iter().all(|it| is_listed(it, choices))
}

fn is_listed(option: &VariantOption, choices: &Choices) -> bool {
    choices.iter().any(|(name, values)| {
        is_same(name, &option.name) && values.iter().any(|it| is_same(it, &option.value))
    })
}

/// Whether `new` takes the place of `old`: with an option more or fewer, or a value under a new name.
fn replaces(new: &[VariantOption], old: &Variant, before: &Choices, choices: &Choices) -> bool {
    let has = |all: &[VariantOption], one: &VariantOption| {
        all.iter().any(|it| is_same(&it.value, &one.value))
    };
    new.iter().all(|it| has(&old.options, it) || !is_listed(it, before))
        && old.options.iter().all(|it| has(new, it) || !is_listed(it, choices))
}

/// What the form gives for the variants that are new.
pub(super) struct NewValues<'a> {
    pub price: Option<Money>,
    /// As typed.
    pub stock: &'a str,
}

#[derive(Default)]
pub(super) struct VariantChanges {
    pub added: Vec<Variant>,
    /// Their keys.
    pub removed: Vec<String>,
}

impl NewValues<'_> {
    fn count(&self) -> Result<Option<Stock>, Refusal> {
        require(!self.stock.contains(['-', '−']), || "a count cannot be negative".into())?;
        let typed = Some(self.stock.trim()).filter(|it| !it.is_empty());
        typed.map(|it| parse_count(it).map(Stock::Counted).map_err(Refusal)).transpose()
    }

    /// Refuses figures that would be dropped. A form that is sent twice finds its own in place.
    fn check_unused(&self, product: &Product, ledger: &StockLedger) -> Result<(), Refusal> {
        let (all, count) = (&product.variants, self.count()?);
        let has_count = |count| all.iter().any(|it| ledger.stock(product, it) == count);
        require(count.is_none_or(has_count), || {
            "no option is new; change the counts in the list of products".into()
        })?;
        let has_one_price = all.iter().all(|it| it.price == all[0].price);
        let has_price = |price| has_one_price || all.iter().any(|it| it.price == price);
        require(self.price.is_none_or(has_price), || {
            "its options differ in price; change the prices in the list of products".into()
        })
    }

    /// A variant that takes the place of exactly one keeps that one's stock and price.
    pub fn changes(
        &self,
        product: &Product,
        choices: &Choices,
        ledger: &StockLedger,
    ) -> Result<VariantChanges, Refusal> {
        let before = choices_of(&product.variants);
        if *choices == before && !product.variants.is_empty() {
            return self.check_unused(product, ledger).map(|()| VariantChanges::default());
        }
        let has_same_names = choices.len() == before.len()
            && choices.iter().all(|(name, _)| before.iter().any(|it| is_same(&it.0, name)));
        let is_kept =
            |it: &&Variant| has_same_names && it.options.iter().all(|it| is_listed(it, choices));
        let (kept, gone): (Vec<_>, Vec<_>) = product.variants.iter().partition(is_kept);
        let mut combinations = new_combinations(&before, choices)?;
        if kept.is_empty() && combinations.is_empty() {
            require(choices.is_empty(), || "none of the product's combinations is left".into())?;
            combinations.push(Vec::new());
        }
        let replaces = |new: &[VariantOption], old: &Variant| replaces(new, old, &before, choices);
        let variant = |options: &Vec<VariantOption>| {
            let former: Vec<_> = gone.iter().filter(|old| replaces(options, old)).collect();
            let only = former.first().filter(|old| {
                former.len() == 1 && combinations.iter().filter(|it| replaces(it, old)).count() == 1
            });
            let stock = match (self.count()?, only) {
                (Some(count), _) => count,
                (None, Some(old)) => ledger.stock(product, old),
                (None, None) if former.iter().any(|it| it.stock != Stock::Uncounted) => {
                    let cause = "its stock is counted; fill in the stock of each new option";
                    return Err(Refusal(cause.into()));
                }
                (None, None) => Stock::Uncounted,
            };
            let price = self.price.or(only.map(|old| old.price));
            let price = price.ok_or_else(|| Refusal("the price is empty; fill it in".into()))?;
            Ok(Variant::new(options.clone(), price, stock))
        };
        Ok(VariantChanges {
            added: combinations.iter().map(variant).collect::<Result<_, _>>()?,
            removed: gone.iter().map(|it| it.key()).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_values_is_read_however_it_is_separated() {
        for list in ["S, M, L", "S M L", "S/M/L", "s;m; l", "S | M | L", "38 40 42"] {
            assert_eq!(values_in(list).len(), 3, "{list}");
        }
        for one in ["Free Size", "32/34", "S/M", "500 ml", "2 XL", "1 L", "Navy Blue"] {
            assert_eq!(values_in(one), [one]);
        }
    }
}
