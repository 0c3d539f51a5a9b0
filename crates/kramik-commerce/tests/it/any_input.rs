//! Seeded properties that hold whatever a cell holds.

use std::collections::BTreeSet;

use kramik_commerce::{Currency, Money};
use proptest::collection::btree_set;
use proptest::prelude::*;
use proptest::sample::subsequence;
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
    fn rows_that_differ_in_a_word_are_each_sold_under_a_key_of_their_own(
        titles in subsequence(vec!["Size", "Shade", "Brand", "Butta", "Warranty", "Code", "Weight"], 1..=4),
        rows in btree_set([0..3_usize, 0..3, 0..3, 0..3], 1..12),
    ) {
        let cells = |row: &[usize; 4]| row.map(|it| ["", "Red", "Blue"][it])[..titles.len()].join(",");
        let rows: BTreeSet<_> = rows.iter().map(cells).collect();
        let rows: Vec<_> = rows.iter().zip(1..).map(|(row, price)| format!("Rug,{price},{row}\n")).collect();
        let import = read(format!("name,price,{}\n{}", titles.join(","), rows.concat()));
        let variants = &import.catalog.products[0].variants;
        prop_assert_eq!(variants.len(), rows.len(), "{:?}", import.skipped);
        for variant in variants {
            prop_assert_eq!(variants.iter().filter(|it| it.answers_to(&variant.key())).count(), 1);
        }
    }

    #[test]
    fn a_written_price_reads_back(minor in 1..99_999_999_999_u64) {
        let (price, rupees) = (Money::from_minor(minor), Currency::default());
        for written in [rupees.format(price), rupees.format_devanagari(price), price.to_string()] {
            prop_assert_eq!(read(format!("name;price\nRug;{written}\n")).catalog.products[0].variants[0].price, price);
        }
    }
}
