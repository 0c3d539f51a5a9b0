//! Checks against real exports, which are not part of the repository. `KRAMIK_CORPUS` names the
//! folder that holds `catalogues/`, or that folder itself.

use std::path::Path;

use kramik_commerce::catalog::Stock::{self, Counted, Uncounted, Unknown};
use kramik_commerce::{Catalog, CatalogError, Import, ReadOptions};

const TODAY: &str = "2026-12-01T00:00Z";

fn read(name: &str, currency: &str, now: &str) -> Result<Import, CatalogError> {
    let corpus = std::env::var("KRAMIK_CORPUS").expect("KRAMIK_CORPUS names the corpus folder");
    let nested = Path::new(&corpus).join("catalogues");
    let folder = if nested.is_dir() { nested } else { corpus.into() };
    let (currency, now) = (currency.parse().unwrap(), now.parse().unwrap());
    Catalog::read(
        &std::fs::read(folder.join(format!("{name}.csv"))).unwrap(),
        &ReadOptions { currency, now, ..ReadOptions::default() },
    )
}

/// Product, options, price, old price (or 0), stock and the product's number of photos.
type Fact = (&'static str, &'static str, u64, u64, Stock, usize);

/// The counts are products, variants, photos, and the variants that are uncounted, sold out and on sale.
fn check(name: &str, counts: [usize; 6], facts: &[Fact]) -> Import {
    check_import(name, read(name, "NPR", TODAY).unwrap(), counts, facts)
}

fn check_import(name: &str, import: Import, counts: [usize; 6], facts: &[Fact]) -> Import {
    let products = &import.catalog.products;
    let variants = || products.iter().flat_map(|product| &product.variants);
    let found = [
        products.len(),
        variants().count(),
        products.iter().map(|product| product.photos.len()).sum(),
        variants().filter(|variant| variant.stock == Uncounted).count(),
        variants().filter(|variant| !variant.stock.is_available()).count(),
        variants().filter(|variant| variant.was.is_some()).count(),
    ];
    assert_eq!(found, counts, "{name}");
    for &(name, label, price, was, stock, photos) in facts {
        let product = products.iter().find(|product| product.name == name).expect(name);
        let variant =
            product.variants.iter().find(|variant| variant.label() == label).expect(label);
        let found = (
            variant.price.minor(),
            variant.was.map_or(0, |was| was.minor()),
            variant.stock,
            product.photos.len(),
        );
        assert_eq!(found, (price, was, stock, photos), "{name}");
    }
    import
}

#[test]
#[ignore = "needs the corpus"]
fn shopify_with_the_older_titles() {
    check(
        "shopify_apparel",
        [20, 22, 20, 22, 0, 0],
        &[
            ("Classic Varsity Top", "Large", 6000, 0, Uncounted, 1),
            ("Ocean Blue Shirt", "", 5000, 0, Uncounted, 1),
            ("Yellow Wool Jumper", "", 8000, 0, Uncounted, 1),
            ("Floral White Top", "", 7500, 0, Uncounted, 1),
            ("Striped Silk Blouse", "", 5000, 0, Uncounted, 1),
        ],
    );
    check(
        "shopify_home_and_garden",
        [20, 21, 21, 20, 0, 16],
        &[
            ("Copper Light", "", 5999, 7500, Uncounted, 1),
            ("Clay Plant Pot", "Large", 1599, 0, Uncounted, 2),
            ("Cream Sofa", "", 50000, 75000, Uncounted, 1),
            ("Antique Drawers", "", 25000, 30000, Uncounted, 1),
            ("White Bed Clothes", "", 2999, 3500, Uncounted, 1),
        ],
    );
    // The file has 25 products, 96 variants and 55 photos. One product, with two photos, costs 0.
    let import = check(
        "shopify_apparel_variants",
        [24, 95, 53, 1, 35, 9],
        &[
            ("Ayres Chambray", "M", 9800, 0, Counted(0), 1),
            ("Derby Tier Backpack", "Nutmeg", 14800, 16500, Counted(50), 3),
            ("Lodge", "White XL", 3600, 0, Counted(1), 1),
            ("Canvas Lunch Bag", "Khaki", 3200, 0, Counted(2), 5),
            ("The Scout Skincare Kit", "", 3600, 0, Uncounted, 1),
        ],
    );
    assert!(matches!(import.skipped.as_slice(), [free] if free.reason.contains("price is 0")));
}

#[test]
#[ignore = "needs the corpus"]
fn shopify_with_the_newer_titles() {
    let (shirt, book) =
        ("Physical Product “The Band” T-Shirt", "Digital Product The History of Rock Music");
    check(
        "shopify_export_2026_no_qty",
        [1, 1, 1, 0, 0, 0],
        &[("Sakura", "", 24800, 0, Unknown, 1)],
    );
    check(
        "shopify_new_headers",
        [2, 15, 1, 3, 0, 13],
        &[
            (shirt, "Small green", 1999, 2499, Counted(47), 1),
            (shirt, "XL red", 1999, 2499, Counted(40), 1),
            (book, "Kindle", 999, 1499, Uncounted, 0),
            (book, "Audio", 2199, 0, Uncounted, 0),
            (book, "PDF", 1499, 0, Uncounted, 0),
        ],
    );
}

#[test]
#[ignore = "needs the corpus"]
fn daraz_listing() {
    let shown = "Wai Wai Zing Hot & Spicy Instant Noodle, 5 Packs, Free Bowl";
    check(
        "daraz_np_noodles",
        [40, 40, 0, 40, 0, 0],
        &[
            (shown, "", 12000, 0, Uncounted, 0),
            ("Wai Wai Chicken 65 gm (Pack of 30)", "", 66000, 0, Uncounted, 0),
            ("Maggi Veg Atta Noodles Masala 290 gm", "", 24000, 0, Uncounted, 0),
            ("Wai Wai Chicken Bhujia Curry 750g", "", 11000, 0, Uncounted, 0),
            ("Wai Wai Veg Masala 65 Gm (Pack of 30)", "", 66000, 0, Uncounted, 0),
        ],
    );
}

#[test]
#[ignore = "needs the corpus"]
fn woocommerce() {
    // Twenty rows are for sale, and three of them stand for three sizes each.
    let import = check(
        "woocommerce_sample_products",
        [15, 26, 20, 26, 0, 6],
        &[
            ("Hoodie", "Red No", 4200, 4500, Uncounted, 4),
            ("V-Neck T-Shirt", "Red Small", 2000, 0, Uncounted, 3),
            ("V-Neck T-Shirt", "Blue Large", 1500, 0, Uncounted, 3),
            ("Hoodie with Logo", "", 4500, 0, Uncounted, 1),
            ("T-Shirt", "", 1800, 0, Uncounted, 1),
        ],
    );
    assert_eq!(import.skipped.len(), 3);
    for (issue, cause) in import.skipped.iter().zip(["hidden", "grouped", "external"]) {
        assert!(issue.reason.contains(cause), "{issue:?}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn meta_feeds_sell_only_in_their_own_currency() {
    let (filled, template) = ("meta_feed_filled", "meta_feed_template");
    for (name, fix) in [(filled, "TND"), (filled, "EUR"), (template, "USD")] {
        let message = read(name, "NPR", TODAY).unwrap_err().to_string();
        assert!(message.contains(&format!("--currency {fix}")), "{message}");
    }
    let check = |name, currency, now, counts, facts: &[Fact]| {
        check_import(name, read(name, currency, now).unwrap(), counts, facts)
    };
    let dinars = [
        ("Electric Kettle 1.7L", "black", 4900, 0, Uncounted, 1),
        ("Coloring Book for Kids", "", 2900, 0, Uncounted, 1),
    ];
    assert_eq!(
        check(filled, "TND", TODAY, [2, 2, 2, 2, 0, 0], &dinars).catalog.products[0].id,
        "0"
    );
    let shirt = |price, was| {
        [("T-shirt en coton bio unisexe", "Bleu marine L", price, was, Counted(50), 1)]
    };
    let euros = check(filled, "EUR", TODAY, [1, 1, 1, 0, 0, 0], &shirt(1999, 0));
    assert!(euros.catalog.products[0].photos[0].location.ends_with(".jpg"));
    check(filled, "EUR", "2025-08-10T00:00Z", [1, 1, 1, 0, 0, 1], &shirt(1499, 1999));
    check(
        template,
        "USD",
        TODAY,
        [1, 1, 1, 0, 0, 0],
        &[("Toy Cat", "royal blue M", 1000, 0, Counted(75), 1)],
    );
}
