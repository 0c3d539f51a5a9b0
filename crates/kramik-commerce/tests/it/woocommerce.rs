use crate::listing::{assert_issues, lines, read, read_at};

pub const EXPORT: &str = "\
ID,Type,SKU,Name,Published,Visibility in catalog,In stock?,Stock,Backorders allowed?,Sale price,Regular price,Images,Parent,Attribute 1 name,Attribute 1 value(s),Attribute 2 name,Attribute 2 value(s)
9,variation,,,1,visible,1,,0,,900,red.jpg,kurta,Color,Red,Size,
1,variable,kurta,Kurta,1,visible,1,,0,,,\"all.jpg, red.jpg\",,Color,\"Red, Blue\",Size,\"M, XL\"
2,simple,topi,Café Topi,1,visible,1,4,0,550,650,,,Color,Black,,
3,simple,,Shawl,1,visible,backorder,0,notify,,1200.5,,,,,,
4,simple,,Belt,1,visible,0,,0,700,600,,,,,,
10,variation,,,1,visible,1,2,0,,1000,,id:1,Color,Red,Size,XL
11,variation,,,1,visible,0,,0,,950,,kurta,Color,Blue,Size,M
";

#[test]
fn any_size_becomes_each_size_unless_a_row_names_it() {
    let import = read(EXPORT);
    assert_eq!(
        lines(&import),
        [
            "Kurta Red XL: 1000.00, Counted(2)",
            "Kurta Blue M: 950.00, Counted(0)",
            "Kurta Red M: 900.00, Uncounted",
            "Café Topi: 550.00 was 650.00, Counted(4)",
            "Shawl: 1200.50, Backorder(0)",
            "Belt: 600.00, Counted(0)",
        ]
    );
    let kurta = &import.check_report().products[0];
    assert_eq!((kurta.id.as_str(), kurta.variants[2].image.as_deref()), ("1", Some("red.jpg")));
    assert_eq!((import.skipped, import.warnings), (vec![], vec![]));
}

#[test]
fn an_unreadable_variation_is_not_sold_at_the_any_size_price() {
    let import = read(EXPORT.replace(",1000,", ",1.000,"));
    assert!(lines(&import).iter().all(|line| !line.contains("Red XL")));
    assert_issues(&import.skipped, &[(7, "could be 1000")]);
}

#[test]
fn what_cannot_be_ordered_is_skipped_with_the_cause() {
    let import = read(
        "Type,SKU,Name,Published,Visibility in catalog,Regular price,Parent\nsimple,a,Cap,1,visible,5,\n\
         simple,b,Mug,1,hidden,5,\ngrouped,c,Set,1,visible,,\nexternal,d,Flag,1,visible,5,\n\
         variable,e,Tee,'-1,visible,,\nvariation,,,1,visible,5,e\nvariation,,,1,visible,5,gone\n\
         variable,f,Bag,1,visible,,\nsimple,a,Pen,1,visible,7,\n",
    );
    assert_eq!(lines(&import), ["Cap: 5.00, Uncounted"]);
    let causes = [
        "hidden",
        "grouped",
        "external",
        "not published",
        "not published",
        "not in the file",
        "no variations",
        "already belongs",
    ];
    assert_issues(&import.skipped, &(3..).zip(causes).collect::<Vec<_>>());
}

#[test]
fn variations_share_their_parents_count_with_a_warning() {
    let import = read(
        "Type,SKU,Name,Stock,Regular price,Parent,Attribute 1 name,Attribute 1 value(s)\n\
         variable,r,Rice,6,,,Weight,\"1\\,5 kg, 5 kg\"\nvariation,,,parent,300,r,Weight,\"1\\,5 kg\"\n",
    );
    assert_eq!(lines(&import), ["Rice 1,5 kg: 300.00, Counted(6)"]);
    assert_issues(&import.warnings, &[(2, "one stock figure")]);
}

#[test]
fn a_sale_runs_by_the_shops_clock_and_says_when_it_changes() {
    let file = "Type,Name,Published,Date sale price starts,Date sale price ends,Sale price,Regular price\n\
                simple,Cap,1,2027-01-10 0:00:00,2027-01-20 23:59:59,400,500\n";
    let (starts, over) = ("2027-01-09T18:15:00Z", "2027-01-20T18:15:00Z");
    for (now, price, changes_at) in [
        ("2027-01-09T18:14:59Z", "500.00", Some(starts)),
        (starts, "400.00 was 500.00", Some(over)),
        (over, "500.00", None),
    ] {
        let import = read_at(file, now);
        assert_eq!(lines(&import), [format!("Cap: {price}, Uncounted")]);
        assert_eq!(import.changes_at, changes_at.map(|at| at.parse().unwrap()));
    }
}
