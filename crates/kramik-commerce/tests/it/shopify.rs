use kramik_commerce::catalog::Stock;

use crate::listing::read;

const EXPORT: &str = "\
Handle,Title,Body (HTML),Published,Option1 Name,Option1 Value,Variant SKU,Variant Inventory Tracker,\
Variant Inventory Qty,Variant Inventory Policy,Variant Price,Variant Compare At Price,Image Src,\
Image Position,Image Alt Text,Variant Image
shawl,Shawl,<p>Wool &amp; <b>silk</b></p>,true,Colour,Red,'01,shopify,-1,deny,900.00,1200.00,b.jpg,2,Back,red.jpg
book,Shawl,,true,Title,Second Edition,,,0,deny,300.00,300.00,,,,
shawl,,,,,Blue,,shopify,0,continue,950.00,,,,,
shawl,,,,,,,,,,,,a.jpg,1,,
shawl,,,,,Grey,,shopify,5,deny,0.00,,,,,
secret,Secret,,FALSE,Title,Default Title,,,,,100.00,,,,,
";

#[test]
fn rows_are_grouped_by_handle_and_image_rows_are_not_variants() {
    let import = read(EXPORT);
    let [shawl, book] = import.catalog.products.as_slice() else { panic!("{import:?}") };
    assert_eq!((shawl.id.as_str(), shawl.description.as_str()), ("shawl", "Wool & silk"));
    let photos: Vec<_> =
        shawl.photos.iter().map(|photo| (photo.location.as_str(), photo.alt.as_deref())).collect();
    assert_eq!(photos, [("a.jpg", None), ("b.jpg", Some("Back")), ("red.jpg", None)]);
    let [red, blue] = shawl.variants.as_slice() else { panic!("{shawl:?}") };
    assert_eq!(
        (red.key().as_str(), red.sku.as_deref(), red.photos.as_slice()),
        ("color=red", Some("01"), &[2][..])
    );
    assert_eq!((red.stock, blue.stock), (Stock::Counted(0), Stock::Backorder(0)));
    assert_eq!(red.was.unwrap().minor(), 120_000);
    let edition = &book.variants[0];
    assert_eq!(
        (edition.label().as_str(), edition.stock, edition.was),
        ("Second Edition", Stock::Uncounted, None)
    );
    let skipped: Vec<_> =
        import.skipped.iter().map(|issue| (issue.row, &issue.reason[..13])).collect();
    assert_eq!(skipped, [(6, "the price is "), (7, "not published")]);
}

#[test]
fn a_download_that_was_cut_off_does_not_sell_half_a_price() {
    let import = read(&EXPORT[..EXPORT.find("950.00").unwrap() + 2]);
    assert_eq!(import.catalog.products[0].variants.len(), 1);
    assert!(import.skipped[0].reason.contains("ends in the middle"));
}

#[test]
fn tracked_stock_without_a_count_is_unknown() {
    let export = "Title,URL handle,Status,Price,Inventory tracker\nDoll,doll,Active,248,shopify\nKite,kite,draft,90,\n";
    let report = read(export).check_report();
    assert_eq!((report.products.len(), report.products[0].variants[0].stock), (1, None));
    assert_eq!(read(export).catalog.products[0].variants[0].stock, Stock::Unknown);
}
