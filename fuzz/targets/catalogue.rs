//! A file is refused, or it opens a shop in which nothing is free.
#![no_main]

use kramik_commerce::{Catalog, ReadOptions};
use kramik_shop::{Shop, ShopProfile};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    if let Ok(import) = Catalog::read(file, &ReadOptions::default()) {
        Shop::new(ShopProfile::default(), import.catalog).unwrap();
    }
});
