//! Seeded properties that hold whatever a cell holds.

use kramik_commerce::{Currency, Money};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::listing::read;

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_row_is_sold_or_skipped(name in "[^\"\\pC]{0,12}", price in "[0-9०-९.,Rs/ -]{0,9}") {
        let import = read(format!("name,price\nFirst,1\n\"x{name}\",\"{price}\"\n"));
        prop_assert_eq!(import.catalog.products.len() + import.skipped.len(), 2);
    }

    #[test]
    fn a_written_price_reads_back(minor in 1..99_999_999_999_u64) {
        let (price, rupees) = (Money::from_minor(minor), Currency::default());
        for written in [rupees.format(price), rupees.format_devanagari(price), price.to_string()] {
            prop_assert_eq!(read(format!("name;price\nRug;{written}\n")).catalog.products[0].variants[0].price, price);
        }
    }
}
