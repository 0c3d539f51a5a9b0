//! What `kramik catalog check` prints, for programs and for people.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Fact, Import, Product, Role, RowIssue, Stock, TakenColumn, Variant};
use crate::Currency;
use crate::text::{shorten, single_spaced};

/// The output of `catalog check --json`. Its field names are a public promise.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CheckReport {
    pub format: &'static str,
    pub columns: Vec<TakenColumn>,
    pub products: Vec<CheckedProduct>,
    pub skipped: Vec<RowIssue>,
    pub warnings: Vec<RowIssue>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CheckedProduct {
    pub id: String,
    pub name: String,
    pub images: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<Fact>,
    pub variants: Vec<CheckedVariant>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CheckedVariant {
    pub key: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub former_key: Option<String>,
    pub sku: Option<String>,
    pub options: serde_json::Map<String, serde_json::Value>,
    pub price: String,
    pub was: Option<String>,
    /// `None` when stock is not counted, or its figure is not in the file.
    pub stock: Option<u32>,
    pub available: bool,
    pub image: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<Fact>,
}

impl Import {
    pub fn check_report(&self) -> CheckReport {
        let product = |product: &Product| CheckedProduct {
            id: product.id.clone(),
            name: product.name.clone(),
            images: product.photos.iter().map(|photo| photo.location.clone()).collect(),
            facts: product.facts.clone(),
            variants: product
                .variants
                .iter()
                .map(|variant| self.checked(product, variant))
                .collect(),
        };
        CheckReport {
            format: self.format,
            columns: self.columns.clone(),
            products: self.catalog.products.iter().map(product).collect(),
            skipped: self.skipped.clone(),
            warnings: self.warnings.clone(),
        }
    }

    fn checked(&self, product: &Product, variant: &Variant) -> CheckedVariant {
        let own_photo = variant.photos.first().and_then(|&at| product.photos.get(at));
        let has_count = !self.without_count.contains(&(product.id.clone(), variant.key()));
        CheckedVariant {
            key: variant.key(),
            former_key: variant.former_key.clone(),
            sku: variant.sku.clone(),
            options: variant
                .options
                .iter()
                .map(|option| (option.name.clone(), option.value.clone().into()))
                .collect(),
            price: variant.price.to_string(),
            was: variant.was.map(|was| was.to_string()),
            stock: variant.stock.count().filter(|_| has_count),
            available: variant.stock.is_available(),
            facts: variant.facts.clone(),
            image: own_photo.map(|photo| photo.location.clone()),
        }
    }

    /// The report for people. Problems and totals come last, so that they stay on the screen.
    pub fn text_report(&self, currency: &Currency) -> String {
        let mut lines = Vec::new();
        for product in &self.catalog.products {
            lines.push(format!(
                "{} ({}), {}{}",
                product.name,
                product.id,
                counted(product.photos.len(), "photo"),
                facts(&product.facts)
            ));
            lines.extend(variant_lines(product, currency));
        }
        lines.push("\nColumns:".to_owned());
        lines.extend(column_lines(&self.columns));
        for (title, issues) in [("Skipped", &self.skipped), ("Warnings", &self.warnings)] {
            if !issues.is_empty() {
                lines.push(format!("\n{title}:"));
                lines.extend(
                    issues.iter().map(|issue| format!("  row {}: {}", issue.row, issue.reason)),
                );
            }
        }
        let variants = self.catalog.products.iter().map(|product| product.variants.len()).sum();
        lines.push(format!(
            "\nRead as a {}: {} and {}; {} skipped, {}.\n",
            self.format,
            counted(self.catalog.products.len(), "product"),
            counted(variants, "variant"),
            counted(self.skipped.len(), "row"),
            counted(self.warnings.len(), "warning"),
        ));
        lines.join("\n")
    }
}

fn variant_lines(product: &Product, currency: &Currency) -> Vec<String> {
    let width =
        product.variants.iter().map(|variant| variant.label().chars().count()).max().unwrap_or(0);
    let line = |variant: &Variant| {
        let was =
            variant.was.map(|was| format!(" (was {})", currency.format(was))).unwrap_or_default();
        let stock = match variant.stock {
            Stock::Uncounted => "stock not counted".to_owned(),
            Stock::Unknown => "stock not in the file".to_owned(),
            Stock::Counted(0) => "sold out".to_owned(),
            Stock::Counted(count) => format!("{count} in stock"),
            Stock::Backorder(count) => format!("{count} in stock, still sold at 0"),
        };
        format!(
            "  {:width$}  {}{was}, {stock}{}",
            variant.label(),
            currency.format(variant.price),
            facts(&variant.facts)
        )
    };
    product.variants.iter().map(line).collect()
}

fn facts(facts: &[Fact]) -> String {
    facts.iter().map(|fact| format!("; {}: {}", fact.name, shorten(&fact.value, 40))).collect()
}

/// Each column's title, its role's word, and what that means. Those that are left out for one
/// reason share a line, since an export has dozens.
fn column_lines(columns: &[TakenColumn]) -> Vec<String> {
    let title = |column: &TakenColumn| shorten(&single_spaced(&column.title), 40);
    let (left_out, read): (Vec<_>, Vec<_>) =
        columns.iter().partition(|it| it.role == Some(Role::Ignore));
    let width = read.iter().map(|column| title(column).chars().count()).max().unwrap_or(0);
    let line = |column: &&TakenColumn| {
        format!(
            "  {:width$}  {:11}  {}",
            title(column),
            column.role.map_or("?", Role::word),
            column.account()
        )
    };
    let mut by_reason: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for column in left_out {
        by_reason.entry(column.note.unwrap_or("as you said")).or_default().push(title(column));
    }
    let left_out = by_reason
        .iter()
        .map(|(reason, titles)| format!("  Left out ({reason}): {}", titles.join(", ")));
    read.iter().map(line).chain(left_out).collect()
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
