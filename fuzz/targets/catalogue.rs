//! A file is refused, or it opens a shop in which nothing is free and each key means one variant.
#![no_main]

use std::collections::HashSet;

use kramik_commerce::catalog::Role;
use kramik_commerce::{Catalog, ReadOptions};
use kramik_shop::{Shop, ShopProfile};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    // A title such as `=discount` has that role by the owner's word.
    let columns = Role::all().map(|role| (format!("={}", role.word()), role)).collect();
    let options = ReadOptions { columns, ..ReadOptions::default() };
    let Ok(import) = Catalog::read(file, &options) else {
        Catalog::columns(file, &options);
        return;
    };
    import.text_report(&options.currency);
    for product in &import.catalog.products {
        let mut keys = HashSet::new();
        assert!(product.variants.iter().all(|it| it.price.minor() > 0 && keys.insert(it.key())));
    }
    Shop::new(ShopProfile::default(), import.catalog).unwrap();
});
