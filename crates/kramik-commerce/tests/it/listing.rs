//! Writes an import as short lines, and tests what every format shares.

use kramik_commerce::{Catalog, Import, ReadOptions, RowIssue};

pub fn read_at(file: impl AsRef<[u8]>, now: &str) -> Import {
    let options = ReadOptions { now: now.parse().unwrap(), ..ReadOptions::default() };
    Catalog::read(file.as_ref(), &options).unwrap()
}

pub fn read(file: impl AsRef<[u8]>) -> Import {
    read_at(file, "2027-01-15T00:00Z")
}

/// A line for each variant, such as `Tee Red M: 900.00 was 1000.00, Counted(2)`.
pub fn lines(import: &Import) -> Vec<String> {
    let mut lines = Vec::new();
    for product in &import.catalog.products {
        for variant in &product.variants {
            let item = format!("{} {}", product.name, variant.label());
            let was = variant.was.map(|was| format!(" was {was}")).unwrap_or_default();
            lines.push(format!("{}: {}{was}, {:?}", item.trim(), variant.price, variant.stock));
        }
    }
    lines
}

#[track_caller]
pub fn assert_issues(issues: &[RowIssue], expected: &[(usize, &str)]) {
    assert_eq!(issues.len(), expected.len(), "{issues:?}");
    for (issue, (row, cause)) in issues.iter().zip(expected) {
        assert!(
            issue.row == *row && issue.reason.contains(cause),
            "{issue:?} should be row {row}: {cause}"
        );
    }
}

#[test]
fn the_json_has_a_count_only_where_the_file_has_one() {
    let report = read(
        "name,price,stock,in stock\nA,1,,no\nB,1,0,\nC,1,,backorder\nD,1,0,backorder\nE,1,3,yes\n",
    )
    .check_report();
    let variants = report.products.iter().map(|product| &product.variants[0]);
    assert_eq!(
        variants.map(|variant| (variant.stock, variant.available)).collect::<Vec<_>>(),
        [(None, false), (Some(0), false), (None, true), (Some(0), true), (Some(3), true)]
    );
}

#[test]
fn a_daraz_list_keeps_its_names_dates_and_currency() {
    let import = read(
        "*Product Name(English),Product Name(Nepali),currencyCode,*Price,SpecialPrice,SpecialPrice End,Product Images1,Product Images2,status\n\
         Kettle 1.8 L 1500 W,कित्ली,NPR,\"34,999\",Rs.120,2026-12-31,https://x.example/a.avif,https://x.example/b.jpg,active\n\
         Kettle 1.8 L 1500 W,,NPR,34999,,,,,active\nFan,,INR,900,,,,,active\nIron,,NPR,900,,,,,inactive\n",
    );
    assert_eq!(lines(&import), ["Kettle 1.8 L 1500 W: 34999.00, Uncounted"]);
    assert_eq!(import.check_report().products[0].images, ["https://x.example/b.jpg"]);
    assert_issues(
        &import.skipped,
        &[(3, "already in row 2"), (4, "--currency INR"), (5, "inactive")],
    );
    assert_issues(&import.warnings, &[(2, ".avif")]);
    assert_eq!(import.catalog.products[0].aliases, ["कित्ली"]);
}

#[test]
fn ids_options_and_dates_survive_another_spelling() {
    let file = |row| format!("id;name;size;price;sale price;sale ends\n{row}\n");
    let usual = read(file("7;Tee;M;9;5;2027-02-01"));
    for row in [
        "7.0;Tee;Ｍ;9;5;1 Feb 2027",
        "7;Tee;M;9;5;February 1, 2027",
        "7;Tee;M;9;5;2027/2/1 11:59:59 PM",
    ] {
        assert_eq!(read(file(row)), usual, "{row}");
    }
}

#[test]
fn a_doubtful_sale_date_skips_its_row() {
    let import = read(
        "name,price,sale price,sale starts,sale ends\nA,9,5,,31/01/2027\nB,9,5,,01/02/2027\n\
         C,9,5,,2083-10-15\nD,9,5,,soon\nE,9,5,2027-02-01,2027-01-01\n",
    );
    assert_eq!(lines(&import), ["A: 5.00 was 9.00, Uncounted"]);
    assert_issues(
        &import.skipped,
        &[(3, "month first"), (4, "Bikram"), (5, "not a date"), (6, "ends before")],
    );
}
