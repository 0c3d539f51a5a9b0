use kramik_commerce::catalog::{MAX_BYTES, Stock};
use kramik_commerce::{Catalog, CatalogError, Currency, ReadOptions};
use serde_json::json;

use crate::listing::{assert_issues, read};

const CLEAN: &str = "name,price,size,stock\nCafé Apron,2200,L,4\nSilk Saree,125000,,\n";

fn refusal(file: impl AsRef<[u8]>) -> CatalogError {
    Catalog::read(file.as_ref(), &ReadOptions::default()).unwrap_err()
}

#[test]
fn the_reports_show_what_is_sold_and_skipped() {
    let import = read("name,price,was,size,stock,images\nApron,2200,2500,L,4,a.jpg\nGift,0\n");
    let variant = json!({"key": "size=l", "sku": null, "options": {"Size": "L"}, "price": "2200.00",
        "was": "2500.00", "stock": 4, "available": true, "image": "a.jpg"});
    let report = serde_json::to_value(import.check_report()).unwrap();
    assert_eq!(
        report["products"],
        json!([{"id": "apron", "name": "Apron", "images": ["a.jpg"], "variants": [variant]}])
    );
    assert_eq!(report["skipped"][0]["row"], 3);
    let text = import.text_report(&Currency::default());
    assert!(
        text.contains("L  Rs. 2,200 (was Rs. 2,500), 4 in stock")
            && text.contains("row 3: the price is 0"),
        "{text}"
    );
}

#[test]
fn a_sheet_reads_the_same_however_it_was_typed() {
    for file in [
        CLEAN.replace(',', ";").replace('\n', "\r\n"),
        CLEAN.replace(',', "\t"), CLEAN.replace('é', "e\u{301}").replace("2200", "２２００"),
        format!("sep=|\n{}", CLEAN.replace(',', "|")),
        format!("\u{feff}Winter list,,,\n\n{CLEAN},,,\nTotal,127200,,4\n"),
        " Product Name ;RATE (Rs.);Size;Qty\nCafé  Apron ;Rs. 2,200;L;४ pcs\nSilk Saree;1,25,000/-\n".into(),
        "item;price;size;stock\nCafé Apron;2.200,00;L;4,0\nSilk Saree;रु. १,२५,०००;-;\n".into(),
    ] {
        assert_eq!(read(&file).catalog, read(CLEAN).catalog, "{file}");
    }
}

#[test]
fn a_sheet_reads_the_same_however_it_was_encoded() {
    let units = || "\u{feff}".encode_utf16().chain(CLEAN.encode_utf16());
    let windows: Vec<_> = CLEAN.chars().map(|c| c as u8).collect();
    for file in [
        units().flat_map(u16::to_le_bytes).collect(),
        units().flat_map(u16::to_be_bytes).collect(),
        windows,
    ] {
        assert_eq!(read(file).catalog, read(CLEAN).catalog);
    }
    for name in ["ढाका टोपी", "छ", "Tee ❤️🔥", "“A”—½™", "Ñ", "茶"]
    {
        assert_eq!(read(format!("name,price\n{name},650\n")).catalog.products[0].name, name);
    }
}

#[test]
fn a_bad_row_is_skipped_under_its_spreadsheet_number() {
    let import = read(
        "name,price,stock,description\nApron,500,1,\"two\nlines\"\n\nBelt,1.200\nCap,Rs. 2,200,3,\n,300\nApron,600\nMug,$5\nPen,20,few\n????,90\n",
    );
    assert_eq!(import.catalog.products.len(), 1);
    assert_issues(
        &import.skipped,
        &[
            (4, "could be 1200 or 1.2"),
            (5, "split in two"),
            (6, "no name"),
            (7, "already in row 2"),
            (8, "not in NPR"),
            (9, "not a count"),
            (10, "lost its letters"),
        ],
    );
}

#[test]
fn a_spare_comma_on_every_row_does_not_look_like_a_split_price() {
    let import = read("name,price,stock\nPen,20,100,\nInk,45,250,\n");
    assert_eq!(
        (import.catalog.products[1].variants[0].stock, import.skipped),
        (Stock::Counted(250), vec![])
    );
}

#[test]
fn a_bad_file_is_refused_with_the_place() {
    assert_eq!(refusal(" \n"), CatalogError::Empty);
    assert_eq!(refusal(b"GIF89a\0\0\0"), CatalogError::NotText);
    assert_eq!(refusal(vec![b'a'; MAX_BYTES + 1]), CatalogError::TooManyBytes);
    assert_eq!(
        refusal("name,price\nCap,1\n\"Mug,2\nPen,3\n"),
        CatalogError::UnclosedQuote { row: 3 }
    );
    assert!(matches!(refusal("name,cost\nCap,1\n"), CatalogError::MissingRole { .. }));
    assert!(matches!(
        refusal("name,price,rate\nCap,1,2\n"),
        CatalogError::AmbiguousColumns { row: 1, .. }
    ));
    assert!(matches!(refusal("name,price (USD)\nCap,1\n"), CatalogError::ForeignCurrency { .. }));
    assert!(refusal("name,price\nCap,0\n").to_string().contains("row 2: the price is 0"));
}

#[test]
fn lists_in_a_row_become_variants_with_a_warning_about_shared_stock() {
    let import = read(
        "name,price,colour,size,stock\nTee,900,\"Red, Blue\",S/M,3\nShawl,700,,Free Size,sold out\n",
    );
    let [tee, shawl] = import.catalog.products.as_slice() else { panic!("{import:?}") };
    let labels: Vec<_> = tee.variants.iter().map(|variant| variant.label()).collect();
    assert_eq!(labels, ["Red S", "Red M", "Blue S", "Blue M"]);
    assert_eq!(
        (shawl.variants[0].label().as_str(), shawl.variants[0].stock),
        ("Free Size", Stock::Counted(0))
    );
    assert_issues(&import.warnings, &[(2, "one stock figure for 4 variants")]);
}

#[test]
fn ids_and_keys_survive_a_rename_and_a_reordering() {
    let identity = |file: &str| {
        let product = read(file).catalog.products.remove(0);
        (product.id, product.variants[0].key())
    };
    let before = identity("id,name,price,color,size\n007,Tee,900,Red,M\n");
    assert_eq!(before, ("007".into(), "color=red;size=m".into()));
    assert_eq!(identity("size,colour,price,name,id\nm,RED,950,Summer Tee,'007\n"), before);
}

#[test]
fn the_sale_price_is_paid_where_a_row_has_one() {
    let report = read("name,price,sale price\nCap,500,400\nMug,300,\n").check_report();
    let prices: Vec<_> = report
        .products
        .iter()
        .map(|p| (p.variants[0].price.as_str(), p.variants[0].was.as_deref()))
        .collect();
    assert_eq!(prices, [("400.00", Some("500.00")), ("300.00", None)]);
}

#[test]
fn photos_stay_inside_their_folder_and_urls_keep_their_commas() {
    let import = read(
        "name,price,photo\nCap,500,\"https://x.example/w_9,h_9/a.jpg,b.jpg; ../c.jpg; /d.jpg\"\n",
    );
    assert_eq!(
        import.check_report().products[0].images,
        ["https://x.example/w_9,h_9/a.jpg", "b.jpg"]
    );
    assert_issues(&import.warnings, &[(2, "../c.jpg"), (2, "/d.jpg")]);
}
