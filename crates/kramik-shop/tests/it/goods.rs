//! Stories from a shop that sells a little of everything.

use crate::chat::Chat;

const SHEET: &str = "\
Name,Brand,Code,Category,Weight,Model,Shade,Price,Stock,Warranty,Cost
Herbal Shampoo,Ban,,Hair,200ml,,,250,40,,170
Herbal Shampoo,Ban,,Hair,400ml,,,440,40,,310
Herbal Conditioner,Ban,,Hair,,,,380,40,,260
Neem Face Wash,Ban,,Skin,,,,290,40,,190
Fit Me Foundation,Maybelline,,Skin,,,,1100,9,,800
Chocolate Cake,,,Cakes,1 pound,,,700,,,400
Chocolate Cake,,,Cakes,2 pound,,,1300,,,750
Ilam Tea,,,Pantry,500 g,,,450,90,,300
Ilam Tea,,,Pantry,1 kg,,,850,90,,570
Phone Cover,,,Gadgets,,iPhone 15,,400,30,,150
Phone Cover,,,Gadgets,,iPhone 15 Pro,,500,30,,180
Car Charger,Anker,,Gadgets,,,,900,30,18 months,620
Power Bank,Xiaomi,,Gadgets,,,,2400,30,6 months,1800
Silk Kurta,,K-103,Kurta,,,Maroon,2900,4,,1700
Cotton Kurta,,K-104,Kurta,,,Green,1500,4,,900
Cotton Vest,,,Innerwear,,,,350,20,,200
";
pub const DETAILS: &str = "Sita Rai, 9800000001, Kalanki chowk";

pub fn chat() -> Chat {
    Chat::selling(SHEET, "delivery = [{ places = ['valley'], charge = 120 }, { charge = 270 }]")
}

/// Says the messages, gives the details, says yes, and returns the order's lines.
#[track_caller]
fn order_after(messages: &[&str]) -> String {
    let mut chat = chat();
    for text in messages.iter().chain(&[DETAILS, "ok"]) {
        println!("> {text}\n{}", chat.ask(text));
    }
    let items = chat.orders.iter().flat_map(|order| &order.items);
    let lines: Vec<_> =
        items.map(|it| format!("{} x {}", it.unit_price / 100, it.quantity)).collect();
    lines.join(", ")
}

#[test]
fn a_measure_picks_an_option_and_counts_nothing() {
    assert_eq!(order_after(&["shampoo 400ml chaiyo"]), "440 x 1");
    assert_eq!(order_after(&["2 pound chocolate cake order garnu paryo"]), "1300 x 1");
    assert_eq!(order_after(&["aadha kilo ilam tea pathaidinu"]), "450 x 1");
    assert_eq!(order_after(&["ilam tea 1 kg ko 3 ota chaiyo"]), "850 x 3");
}

#[test]
fn a_number_in_a_name_is_part_of_the_name() {
    assert_eq!(order_after(&["iphone 15 pro ko cover chaiyo"]), "500 x 1");
    assert_eq!(order_after(&["car charger chaiyo"]), "900 x 1");
    assert_eq!(order_after(&["char ota car charger chaiyo"]), "900 x 4");
}

#[test]
fn a_large_quantity_is_asked_about() {
    chat().play(
        "I want 25 pcs of neem face wash => How many | [1][25] | !your name
         25 => x 25 | your name",
    );
}

#[test]
fn a_list_is_remembered() {
    let after_list = |text| order_after(&["kurta dekhaunu", text]);
    assert_eq!(after_list("maroon wala chaiyo"), "2900 x 1");
    assert_eq!(after_list("dosro chaiyo"), "1500 x 1");
    assert_eq!(after_list("duitai pathaidinu"), "2900 x 1, 1500 x 1");
    chat().play(
        "kurta dekhaunu => Silk Kurta | Cotton Kurta
         k farak xa => Maroon | Green | 2,900 | 1,500 | !1,700
         sasto kun => Cotton Kurta | !Silk",
    );
    chat().play("silk kurta kati ho => 2,900\narko dekhau => Cotton Kurta | !Silk");
}

#[test]
fn the_whole_message_counts() {
    assert_eq!(order_after(&["2 ota face wash ra euta power bank chaiyo"]), "290 x 2, 2400 x 1");
    assert_eq!(order_after(&["car charger chaiyo", "charger haina power bank"]), "2400 x 1");
    assert_eq!(order_after(&["shampoo 200ml ra conditioner chaiyo", "shampoo nahalnu"]), "380 x 1");
    chat().play(&format!("power bank euta chaiyo, {DETAILS}, cod => Power Bank x 1 | 2,520"));
}

#[test]
fn wishes_go_into_the_note_and_an_address_keeps_its_words() {
    let mut chat = chat();
    chat.say("chocolate cake 1 pound eggless chaiyo, cake ma Happy Birthday Aama lekhidinu");
    chat.say("Sita Rai, 9800000001, Kalanki near the bank");
    chat.say("sanibar pathaidinu hai");
    chat.say("ok");
    let order = &chat.orders[0];
    assert_eq!(order.address, "Kalanki near the bank");
    for words in ["eggless", "Happy Birthday Aama", "sanibar"] {
        assert!(order.note.as_ref().unwrap().contains(words), "{:?}", order.note);
    }
}

#[test]
fn goods_are_found_however_they_are_written() {
    for line in [
        "powerbank kati ho => 2,400",
        "facewash price => 290",
        "k-103 kati => 2,900",
        "k103 price => 2,900",
        "anker ko k cha => Car Charger",
        "फोन कभर कति हो => ४०० | !OWNER",
        "Fit Me price => 1,100",
        "vest price => 350",
    ] {
        chat().play(line);
    }
}

#[test]
fn a_fact_is_quoted_and_a_cost_never() {
    chat().play(
        "does the car charger have a warranty? => 18 months | !OWNER
         what is its cost? => 900 | !620",
    );
}

#[test]
fn a_price_among_many_variants_stays_short() {
    let models = (1..=30).flat_map(|model| ["Black", "Blue", "Clear"].map(|it| (model, it)));
    let rows =
        models.map(|(model, colour)| format!("Case,Nova {model},{colour},{}\n", 300 + model));
    let sheet = format!("Name,Model,Colour,Price\n{}", rows.collect::<String>());
    let answer = Chat::selling(&sheet, "").ask("case kati ho?");
    assert!(answer.chars().count() < 400 && answer.contains("301"), "{answer}");
}

#[test]
fn a_brand_that_the_product_lacks_orders_no_other_product() {
    chat().play("power bank kati ho => 2,400\nanker ko 2 ota pathaunu => [Car Charger] | !x 2");
}
