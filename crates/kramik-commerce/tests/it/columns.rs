//! How columns are taken, what the owner can say of them, and those that could change a price.

use kramik_commerce::catalog::Role;
use kramik_commerce::{Catalog, CatalogError, Currency, Import, ReadOptions};
use serde_json::json;

use crate::listing::{assert_issues, lines, read};

fn options(roles: &[(&str, Role)]) -> ReadOptions {
    ReadOptions { columns: roles.iter().copied().collect(), ..ReadOptions::default() }
}

fn read_as(file: &str, roles: &[(&str, Role)]) -> Result<Import, CatalogError> {
    Catalog::read(file.as_bytes(), &options(roles))
}

#[test]
fn usual_titles_need_no_explaining() {
    for header in [
        "Particulars,Part No,Rate (Rs.),Qty",
        "Book Title,ISBN,S.P.,Copies",
        "सामानको नाम,कोड,बिक्री मूल्य,मौज्दात",
        "Description,Item Code,Our Price,Closing Stock",
        "नाम / Name,Code,मूल्य / Price,Available",
    ] {
        let import = read(format!("{header}\nAtlas,A1,500,3\n"));
        assert_eq!(lines(&import), ["Atlas: 500.00, Counted(3)"], "{header}");
        assert_eq!(import.catalog.products[0].variants[0].sku.as_deref(), Some("A1"));
    }
}

#[test]
fn a_header_without_a_name_or_a_price_says_which() {
    let missing = |file| match read_as(file, &[]) {
        Err(CatalogError::MissingRole { row, role }) => (row, role),
        other => panic!("{other:?}"),
    };
    assert_eq!(missing("Products\nItem;Size;Stock\nCap;L;4\n"), (2, Role::Price));
    assert_eq!(missing("Size,Rate\nL,400\n"), (1, Role::Name));
    assert_eq!(missing("Item,Price (excl. VAT)\nCap,400\n"), (1, Role::Price));
}

#[test]
fn columns_that_cannot_change_the_price_cause_no_fuss() {
    for (titles, cells) in [
        ("Cost,Wholesale Rate,Selling Price", "500,600,900"),
        ("Discount,Selling Price", "10%,900"),
        ("Discount (Rs),Final Price", "100,900"),
        ("SP,VAT,Offer,Delivery charge", "900,included,0,100"),
        ("Rate,VAT included", "900,yes"),
    ] {
        let import = read(format!("Item,MRP,{titles}\nCap,1000,{cells}\n"));
        assert_eq!(lines(&import), ["Cap: 900.00 was 1000.00, Uncounted"], "{titles}");
        assert_eq!(import.warnings, []);
    }
}

#[test]
fn a_row_that_an_unexplained_column_could_reprice_is_not_sold() {
    for (title, cell) in [
        ("Discount", "10%"),
        ("Dashain offer", "buy 1 get 1"),
        ("VAT", "extra"),
        ("VAT included", "no"),
        ("Making charge", "900.5"),
        ("Extra cost", "50"),
        ("Member Price", "800"),
        ("छुट", "५०"),
    ] {
        for (header, row) in [
            ("name,price", "900"),
            ("Title,Handle,Variant Price", "{},900"),
            ("Name,Parent,Regular price", ",900"),
            ("title,id,item_group_id,price", "{},,900"),
        ] {
            let (cap, mug) = (row.replace("{}", "c"), row.replace("{}", "m"));
            let import = read(format!("{header},{title}\nCap,{cap},{cell}\nMug,{mug},\n"));
            assert_eq!(lines(&import), ["Mug: 900.00, Uncounted"], "{header},{title}");
            assert_issues(&import.skipped, &[(2, title)]);
            assert!(import.skipped[0].reason.contains("[shop.columns]"));
        }
    }
    let beside_mrp = read_as("name,mrp,hamro\nCap,1000,850\n", &[]).unwrap_err();
    assert!(beside_mrp.to_string().contains("column \"hamro\""), "{beside_mrp}");
}

#[test]
fn the_owner_says_what_a_column_is() {
    for (role, cell, expected) in [
        (Role::Discount, "10%", "810.00 was 900.00"),
        (Role::Discount, "Rs. 100 off", "800.00 was 900.00"),
        (Role::PercentOff, "10", "810.00 was 900.00"),
        (Role::Surcharge, "13%", "1017.00"),
        (Role::SalePrice, "700", "700.00 was 900.00"),
        (Role::Price, "700", "700.00"),
        (Role::Ignore, "700", "900.00"),
    ] {
        let import = read_as(
            &format!("name,price,Tihar Offer\nCap,900,{cell}\n"),
            &[("tihar  offer", role)],
        );
        assert_eq!(lines(&import.unwrap()), [format!("Cap: {expected}, Uncounted")]);
    }
    let all_off = read_as("name,price,off\nCap,900,100%\n", &[("off", Role::Discount)]);
    assert!(all_off.unwrap_err().to_string().contains("leaves no price"));
    let roles =
        [("k", Role::Name), ("kati", Role::Price), ("weight", Role::Fact), ("size", Role::Ignore)];
    let import = read_as("k,kati,weight,size,color\nCap,5,80 g,S,Red\nCap,6,90 g,S,Blue\n", &roles);
    assert_eq!(lines(&import.unwrap()), ["Cap Red: 5.00, Uncounted", "Cap Blue: 6.00, Uncounted"]);
}

#[test]
fn a_role_that_can_do_nothing_is_not_passed_over() {
    let shopify = "Handle,Title,Variant Price\nc,Cap,900\n";
    assert!(matches!(
        read_as(shopify, &[("Title", Role::Fact)]),
        Err(CatalogError::FixedRole { .. })
    ));
    let mut import = read(shopify);
    import.warn_of_absent(&options(&[("Shde", Role::Option)]).columns);
    assert_issues(&import.warnings, &[(1, "no column \"shde\"")]);
}

#[test]
fn the_reports_say_how_each_column_was_taken() {
    let file = "Item,Butta,Rate,Cost,Note\nCap,Star,500,300,new\nCap,Moon,600,350,new\n";
    let import = read_as(file, &[("note", Role::Fact)]).unwrap();
    let report = serde_json::to_value(import.check_report()).unwrap();
    let column = |title, role, note: Option<&str>, chosen| json!({"title": title, "role": role, "note": note, "chosen": chosen, "fixed": false});
    assert_eq!(
        report["columns"],
        json!([
            column("Item", "name", None, false),
            column("Butta", "option", None, false),
            column("Rate", "price", None, false),
            column("Cost", "ignore", Some("private"), false),
            column("Note", "fact", None, true)
        ])
    );
    let text = import.text_report(&Currency::default());
    assert!(text.contains("Butta  option") && text.contains("Left out (private): Cost"), "{text}");
    let of_refused = Catalog::columns(b"k;kati\nCap;5\n", &ReadOptions::default());
    assert_eq!(of_refused.iter().map(|it| &*it.title).collect::<Vec<_>>(), ["k", "kati"]);
}

#[test]
fn a_column_with_no_listed_title_can_stand_in_for_one() {
    for (file, expected) in [
        ("Perfume,Price\nOud,900\n", "Oud: 900.00, Uncounted"),
        ("Item,Aaja ko rate\nOud,900\n", "Oud: 900.00, Uncounted"),
        ("Item,MRP,Net Rate\nOud,1000,900\n", "Oud: 900.00 was 1000.00, Uncounted"),
        ("Item,Price,Kineko Rate\nOud,900,600\n", "Oud: 900.00, Uncounted"),
        ("Item,Price,Status\nOud,900,sold out\n", "Oud: 900.00, Counted(0)"),
    ] {
        assert_eq!(lines(&read(file)), [expected], "{file}");
    }
}

#[test]
fn a_knifes_handle_is_no_id() {
    let import = read("Name,Handle,Price\nLong Knife,Horn,900\nShort Knife,Horn,500\n");
    assert_eq!(import.catalog.products.len(), 2);
}

#[test]
fn a_list_is_of_choices_unless_it_describes_one_thing() {
    for (title, cell, variants) in [
        ("Colour", "Pink/Brown/White", 3),
        ("Colour", "Black/White", 1),
        ("Material", "Steel; Copper", 2),
        ("Material", "Velvet; dry clean only", 1),
        ("Certification", "DOT; ECE", 1),
        ("Dimension", "36; 38; 40", 3),
        ("Dimension", "30; 45; 10", 1),
    ] {
        let import = read(format!("Name,Price,{title}\nThing,900,{cell}\n"));
        assert_eq!(import.catalog.products[0].variants.len(), variants, "{cell}");
    }
}
