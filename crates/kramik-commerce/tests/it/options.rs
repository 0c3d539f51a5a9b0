//! Which columns of a plain sheet become options, and which facts.

use kramik_commerce::catalog::Fact;

use crate::listing::{assert_issues, read};

/// A line for each product, such as `Tee [Brand=Ace!]: color=red [Note=new] | color=blue`. A `!`
/// marks a fact that identifies.
pub fn outline(file: &str) -> Vec<String> {
    let facts = |facts: &[Fact]| {
        let fact = |it: &Fact| {
            format!(" [{}={}{}]", it.name, it.value, if it.identifies { "!" } else { "" })
        };
        facts.iter().map(fact).collect::<String>()
    };
    let import = read(file);
    assert_eq!(import.skipped, [], "{file}");
    let products = import.catalog.products.iter().map(|product| {
        let variants: Vec<_> =
            product.variants.iter().map(|it| it.key() + &facts(&it.facts)).collect();
        format!("{}{}: {}", product.name, facts(&product.facts), variants.join(" | "))
    });
    products.collect()
}

#[test]
fn a_column_is_an_option_only_of_the_products_whose_rows_it_tells_apart() {
    assert_eq!(
        outline(
            "S.N,Item,Company,Model,Rate (Rs.),Warranty\n1,Case,,A15,300,\n2,Case,,A25,350,\n\
             3,Speaker,Boom,Go 3,4000,1 year\n4,Fan,Usha,,900,1 year\n5,Fan,Bajaj,,950,2 years\n"
        ),
        [
            "Case: model=a15 | model=a25",
            "Speaker [Company=Boom!] [Model=Go 3!] [Warranty=1 year]: default",
            "Fan: company=usha [Warranty=1 year] | company=bajaj [Warranty=2 years]",
        ]
    );
}

#[test]
fn a_title_that_no_list_has_can_be_an_option() {
    assert_eq!(
        outline("नाम,बुट्टा,मूल्य\nटोपी,तारा,500\nटोपी,फूल,600\nसल,\"हात्ती, मयूर\",900\nझोला,सादा,300\n"),
        ["टोपी: बुट्टा=तारा | बुट्टा=फूल", "सल: बुट्टा=हात्ती | बुट्टा=मयूर", "झोला [बुट्टा=सादा!]: default"]
    );
    assert_eq!(
        outline("name,teeth,price\nSprocket,14,600\nSprocket,42,1500\n"),
        ["Sprocket: teeth=14 | teeth=42"]
    );
    assert_eq!(
        outline("name,type,price\nMomo,Steam,150\nMomo,Fried,180\nRoll,Veg/Egg,120\n"),
        ["Momo: type=steam | type=fried", "Roll: type=veg | type=egg"]
    );
}

#[test]
fn lists_give_variants_only_under_options() {
    assert_eq!(
        outline("name,flavours,ingredients,price\nLassi,\"Mango, Plain\",\"curd, sugar\",90\n"),
        ["Lassi [ingredients=curd, sugar]: flavours=mango | flavours=plain"]
    );
    for one in [
        "1/2 kg",
        "90/90-17",
        "8/128GB",
        "8GB/128GB",
        "1,000 ml",
        "1,5 kg",
        "Black & White",
        "A/C",
        "Set (cup, lid)",
        "60% wool, 40% silk",
    ] {
        assert_eq!(
            outline(&format!("name;variant;price\nX;{one};5\n")),
            [format!("X [variant={one}!]: default")]
        );
    }
}

#[test]
fn a_pack_size_is_found_however_it_is_written() {
    for (file, expected) in [
        ("name,weight,price\nTea,500 g,300", "Tea [weight=500 g!]: default"),
        ("name,weight,unit,price\nTea,500,g,300", "Tea [weight=500 g!]: default"),
        ("name,Weight (g),price\nTea,500,300", "Tea [Weight (g)=500 g!]: default"),
        ("name,quantity,unit,price\nTea,500,g,300", "Tea [quantity=500 g!]: default"),
        ("name,qty,stock,price\nTea,1 kg,4,300", "Tea [qty=1 kg!]: default"),
        ("name,qty,price\nTea,1 kg,300\nTea,5 kg,1400", "Tea: qty=1 kg | qty=5 kg"),
        ("name;weight;unit;price\nTea;1, 2;kg;300", "Tea: weight=1 kg | weight=2 kg"),
        (
            "name,pound,published,price\nCake,2,2019,900",
            "Cake [pound=2 pound!] [published=2019]: default",
        ),
        ("name,qty,unit,price\nTea,25,kg,300", "Tea [unit=kg!]: default"),
        ("name,unit,price\nEggs,dozen,240", "Eggs [unit=dozen!]: default"),
        ("name,Price per kg,stock\nTea,300,40 kg", "Tea [Unit=per kg!]: default"),
        ("name,price\nTea,Rs. 300/kg", "Tea [Unit=per kg!]: default"),
        ("name,unit,price\nPen,pcs,20", "Pen [unit=pcs]: default"),
    ] {
        assert_eq!(outline(file), [expected]);
    }
    let import = read("name,weight,rate/kg\nTea,1 kg,300\nTea,250 g,300\n");
    assert_issues(&import.skipped, &[(3, "per kg, but the row is for 250 g")]);
}

#[test]
fn a_fact_or_a_code_is_an_option_only_if_nothing_else_tells_rows_apart() {
    assert_eq!(
        outline(
            "Part No,name,origin,remarks,price\nB1,Belt,,new,500\nB2,Belt,,,600\n\
             C1,Chain,India,,700\nC2,Chain,Japan,,900\n"
        ),
        ["Belt: part no=b1 [remarks=new] | part no=b2", "Chain: origin=india | origin=japan"]
    );
    let import = read("sn,name,price,cost\n1,Belt,500,300\n2,Belt,600,350\n");
    assert_issues(&import.skipped, &[(3, "add a column that tells them apart")]);
}

#[test]
fn private_columns_never_reach_the_catalogue() {
    for title in [
        "Cost",
        "C.P.",
        "CostPrice",
        "Purchase Rate",
        "Purchse",
        "Whole Sale",
        "wholsale price",
        "Price (wholesale)",
        "Margin %",
        "Suplier",
        "Vendor Contact",
        "Rack No",
        "खरिद मूल्य",
        "थोक",
        "Mine",
    ] {
        let import = read(format!("name,price,{title}\nCap,900,613\nCap,950,617\nMug,800,619\n"));
        let catalog = serde_json::to_string(&import.catalog).unwrap();
        assert!(
            !catalog.contains("61") && import.catalog.products.len() == 2,
            "{title}: {catalog}"
        );
    }
    assert_eq!(outline("name,price,from\nCap,900,Hari 9800000001\n"), ["Cap: default"]);
}

#[test]
fn an_empty_option_and_a_merged_name_still_give_distinct_variants() {
    assert_eq!(
        outline("name,egg,price\nCake,,800\nCake,Eggless,900\n"),
        ["Cake: egg= | egg=eggless"]
    );
    assert_eq!(
        outline("name,brand,colour,size,care,price\nTee,Ace,Red,S,cold,5\n,,,M,,6\n,,Blue,S,,7\n"),
        ["Tee [brand=Ace!] [care=cold]: color=red;size=s | color=red;size=m | color=blue;size=s"]
    );
}

#[test]
fn a_skipped_row_still_describes_its_product() {
    let import = read("name,size,price,photo,alias\nCape,S,,cape.jpg,barsati\nCape,L,950,,\n");
    let cape = &import.catalog.products[0];
    assert_eq!((&*cape.photos[0].location, &*cape.aliases[0]), ("cape.jpg", "barsati"));
}

#[test]
fn the_first_row_keeps_the_key_that_it_had_by_colour_and_size_alone() {
    let import = read(
        "name,model,egg,color,price\nCase,A15,,\"Red, Blue\",300\nCase,A25,,\"Red, Grey\",350\n\
         Cake,,Eggless,,900\nCake,,,,800\n",
    );
    let meant = |product: usize, key| {
        let variants = import.catalog.products[product].variants.iter();
        variants.filter(|it| it.answers_to(key)).map(|it| it.label()).collect::<Vec<_>>()
    };
    assert_eq!(meant(0, "color=red"), ["A15 Red"]);
    assert_eq!(meant(0, "color=grey"), ["A25 Grey"]);
    assert_eq!(meant(1, "default"), ["Eggless"]);
}
