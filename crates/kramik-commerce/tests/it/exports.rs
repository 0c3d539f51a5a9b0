//! The exports that are described by their titles alone.

use crate::listing::{assert_issues, lines, read};
use crate::options::outline;

#[test]
fn a_daraz_combination_is_one_variant() {
    let file = "Product ID,catId,*Product Name(English),sku.skuId,Shop SKU,SellerSKU,*Price,Variations Combo\n\
        7,40,Quilt,1,7_NP-1,Q1,900,\"Navy Blue,Single\"\n7,40,Quilt,2,7_NP-2,Q2,1500,\"Navy Blue,King\"\n\
        8,41,Oil,3,8_NP-3,O1,200,Scent:Rose\n9,42,Clip,4,9_NP-4,C1,50,Star\n";
    assert_eq!(
        outline(file),
        [
            "Quilt: color=navy blue;size=single | color=navy blue;size=king",
            "Oil: scent=rose",
            "Clip: option 1=star"
        ]
    );
    assert_eq!(lines(&read(file))[1], "Quilt Navy Blue King: 1500.00, Uncounted");
}

#[test]
fn flipkart_sells_at_the_selling_price() {
    let import = read(
        "Product Title,Seller SKU Id,Listing Status,MRP,Bank Settlement,Benchmark Price,Your Selling Price,\
         System Stock count,Local Delivery Charge to Customer (per qty),Tax Code\n\
         Flask,F1,ACTIVE,900,417,500,550,3,40,GST_18\nTray,T1,INACTIVE,700,300,0,450,2,0,GST_18\n",
    );
    assert_eq!(lines(&import), ["Flask: 550.00 was 900.00, Counted(3)"]);
    assert_eq!(import.catalog.products[0].facts, []);
    assert_issues(&import.skipped, &[(3, "inactive")]);
}

#[test]
fn a_wix_variant_has_its_products_cells_where_its_own_are_empty() {
    let header = "handleId,fieldType,name,productImageUrl,price,surcharge,visible,discountMode,discountValue,\
        inventory,weight,cost,productOptionName1,productOptionType1,productOptionDescription1\n";
    let rows = [
        "a,Product,Rug,r~mv2.jpg,1000,,true,PERCENT,10,InStock,2,600,Color,COLOR,#f00:Red;#00f:Blue;#000:Black\n",
        "a,Variant,,,,,true,,,,,,,,#f00:Red\na,Variant,,,,200,true,,,OutOfStock,,,,,#00f:Blue\n",
        "a,Variant,,,,,false,,,4,,,,,#000:Black\n",
        "b,Product,Mat,,500,,true,AMOUNT,50,9,,,Size,DROP_DOWN,S;L\n",
        "c,Product,Bin,,300,,false,PERCENT,0,,,,Size,DROP_DOWN,S\nc,Variant,,,,,true,,,2,,,,,S\n",
    ];
    let import = read(format!("{header}{}", rows.concat()));
    let expected = [
        "Rug Red: 900.00 was 1000.00, Uncounted",
        "Rug Blue: 1080.00 was 1200.00, Counted(0)",
        "Mat S: 450.00 was 500.00, Counted(9)",
        "Mat L: 450.00 was 500.00, Counted(9)",
    ];
    assert_eq!(lines(&import), expected);
    assert_issues(&import.skipped, &[(5, "not published"), (8, "not published")]);
    let rug = &import.check_report().products[0];
    assert_eq!(
        (&*rug.id, &*rug.images[0]),
        ("rug", "https://static.wixstatic.com/media/r~mv2.jpg")
    );
    assert_eq!(lines(&read(format!("{header}{}{}", rows[1], rows[0]))), expected[..2]);
}

#[test]
fn a_newer_wix_export_has_prices_on_its_variants_and_rows_for_photos() {
    let import = read(
        "handle,fieldType,name,visible,media,price,strikethroughPrice,inventory,productOptionName1,productOptionChoices1\n\
         jug,PRODUCT,Jug,TRUE,,,,,Size,S;L\njug,VARIANT,,TRUE,,300,350,IN_STOCK,,S\n\
         jug,VARIANT,,TRUE,,500,,OUT_OF_STOCK,,L\njug,MEDIA,,,https://x.example/j.jpg\n",
    );
    assert_eq!(
        lines(&import),
        ["Jug S: 300.00 was 350.00, Uncounted", "Jug L: 500.00, Counted(0)"]
    );
    assert_eq!((import.catalog.products[0].photos.len(), import.skipped), (1, vec![]));
}

#[test]
fn an_etsy_listing_sells_every_combination() {
    let file = "TITLE,PRICE,QUANTITY,TAGS,MATERIALS,VARIATION 1 TYPE,VARIATION 1 NAME,VARIATION 1 VALUES,\
        VARIATION 2 TYPE,VARIATION 2 NAME,VARIATION 2 VALUES,SKU\n\
        Ring,40,6,gift,brass,Finish,,\"Matte,Bright\",Custom Property,Band,\"6,7\",\"A,B,C,D\"\n";
    assert_eq!(
        outline(file),
        [
            "Ring [MATERIALS=brass]: band=6;finish=matte | band=7;finish=matte | band=6;finish=bright | band=7;finish=bright"
        ]
    );
    let import = read(file);
    assert_eq!(import.catalog.products[0].variants[0].sku, None);
    assert_issues(&import.warnings, &[(2, "one price for a listing"), (2, "one stock figure")]);
}

#[test]
fn a_squarespace_row_with_no_title_belongs_to_the_product_above() {
    let import = read(
        "Product ID [Non Editable],Variant ID [Non Editable],Product Type [Non Editable],Title,Option Name 1,Option Value 1,\
         Price,Sale Price,On Sale,Stock,Weight,Visible,Hosted Image URLs\n\
         p1,v1,PHYSICAL,Jam,Fruit,Plum,300,200,No,Unlimited,1,Yes,\n,v2,,,Fruit,Fig,400,350,Yes,2,2,,\n\
         p2,v3,PHYSICAL,Tea,Leaf,Green,500,0,No,1,1,No,\n,v4,,,Leaf,Black,500,0,No,1,1,,\n",
    );
    assert_eq!(
        lines(&import),
        ["Jam Plum: 300.00, Uncounted", "Jam Fig: 350.00 was 400.00, Counted(2)"]
    );
    assert_issues(&import.skipped, &[(4, "not published"), (5, "not published")]);
}

#[test]
fn formats_with_readers_of_their_own_give_facts() {
    for (file, expected) in [
        (
            "Handle,Title,Vendor,Variant Price,Cost per item,Price / India,Charge tax,Warranty\nf,Fan,Usha,900,600,560,TRUE,1 year\n",
            "Fan [Vendor=Usha!] [Warranty=1 year]: default",
        ),
        (
            "Type,Name,Published,Regular price,Tax class,Attribute 1 name,Attribute 1 value(s),Attribute 2 name,Attribute 2 value(s),\
             Attribute 3 name,Attribute 3 value(s),Attribute 3 visible\nsimple,Fan,1,900,reduced,Model,X2,Supplier,Hari,Lot size,5,0\n",
            "Fan [Model=X2!]: default",
        ),
        (
            "id,title,item_group_id,price,brand,material,gender\n1,Tee,t,900,Ace,cotton,unisex\n",
            "Tee [brand=Ace!] [Material=cotton!] [Gender=unisex]: default",
        ),
    ] {
        assert_eq!(outline(file), [expected]);
    }
}
