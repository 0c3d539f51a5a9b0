//! What `kramik catalog check` prints, for programs and for people.

use serde::Serialize;

use super::{Import, Product, RowIssue, Stock, Variant};
use crate::Currency;

/// The output of `catalog check --json`. Its field names are a public promise.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CheckReport {
    pub format: &'static str,
    pub products: Vec<CheckedProduct>,
    pub skipped: Vec<RowIssue>,
    pub warnings: Vec<RowIssue>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CheckedProduct {
    pub id: String,
    pub name: String,
    pub images: Vec<String>,
    pub variants: Vec<CheckedVariant>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CheckedVariant {
    pub key: String,
    pub sku: Option<String>,
    pub options: serde_json::Map<String, serde_json::Value>,
    pub price: String,
    pub was: Option<String>,
    /// `None` when stock is not counted, or its figure is not in the file.
    pub stock: Option<u32>,
    pub available: bool,
    pub image: Option<String>,
}

impl Import {
    pub fn check_report(&self) -> CheckReport {
        let product = |product: &Product| CheckedProduct {
            id: product.id.clone(),
            name: product.name.clone(),
            images: product.photos.iter().map(|photo| photo.location.clone()).collect(),
            variants: product
                .variants
                .iter()
                .map(|variant| self.checked(product, variant))
                .collect(),
        };
        CheckReport {
            format: self.format,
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
            image: own_photo.map(|photo| photo.location.clone()),
        }
    }

    /// The report for people. Problems and totals come last, so that they stay on the screen.
    pub fn text_report(&self, currency: &Currency) -> String {
        let mut lines = Vec::new();
        for product in &self.catalog.products {
            lines.push(format!(
                "{} ({}), {}",
                product.name,
                product.id,
                counted(product.photos.len(), "photo")
            ));
            lines.extend(variant_lines(product, currency));
        }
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
        format!("  {:width$}  {}{was}, {stock}", variant.label(), currency.format(variant.price))
    };
    product.variants.iter().map(line).collect()
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
