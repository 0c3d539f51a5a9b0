use crate::listing::{assert_issues, lines, read};

pub const FEED: &str = "\
# Required | The id,# Required | The title
id,item_group_id,title,availability,price,sale_price,sale_price_effective_date,quantity_to_sell_on_facebook,size,material,link,image_link
h1,hoodie,Fleece Hoodie - M,in stock,\"2,200 NPR\",1900,2027-01-01T00:00+05:45/2027-01-31T23:59:59+05:45,5,M,fleece,,https://x.example/h.jpg
0,,Café Mug,available for order,\"49,00 NPR\",40 NPR,2020-01-01/2020-01-31,,,clay,https://x.example/m.png,https://x.example/mug
h2,hoodie,Fleece Hoodie - L,out of stock,2300.00 NPR,,,,L,fleece,,https://x.example/h.jpg
";

#[test]
fn a_group_is_one_product_and_only_a_running_sale_is_paid() {
    let import = read(FEED);
    assert_eq!(
        lines(&import),
        [
            "Fleece Hoodie M: 1900.00 was 2200.00, Counted(5)",
            "Fleece Hoodie L: 2300.00, Counted(0)",
            "Café Mug: 49.00, Uncounted",
        ]
    );
    assert_eq!(import.changes_at, Some("2027-01-31T18:15Z".parse().unwrap()));
    let mug = &import.check_report().products[1];
    assert_eq!((mug.id.as_str(), mug.images[0].as_str()), ("0", "https://x.example/m.png"));
    assert_issues(&import.warnings, &[(4, "swapped")]);
}

#[test]
fn a_trait_is_an_option_where_rows_differ_in_it() {
    let import = read(FEED.replace("L,fleece", "L,wool"));
    assert_eq!(import.catalog.products[0].variants[1].label(), "L wool");
}

#[test]
fn foreign_archived_and_damaged_rows_are_skipped() {
    let import = read(
        "id,title,availability,condition,price,sale_price,status\n1,Cap,in stock,new,5 NPR,,active\n\
         2,Mug,in stock,new,5 TND,4,\n3,Pen,in stock,new,5 NPR,4 USD,\n4,Ink,in stock,new,5,,archived\n\
         4.00638E+12,Bag,in stock,new,5,,\n",
    );
    assert_eq!(lines(&import), ["Cap: 5.00, Uncounted"]);
    assert_issues(
        &import.skipped,
        &[(3, "--currency TND"), (4, "--currency USD"), (5, "archived"), (6, "rounded")],
    );
}
