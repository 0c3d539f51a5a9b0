//! Whole conversations with a made-up clothing shop. They are model-written.

use kramik_core::event::{Context, CustomerMessage};
use kramik_core::order::OrderStatus;

use crate::chat::{Chat, screen};

pub const SHEET: &str = r#"name,price,was,color,size,stock,images
Fleece Hoodie,2200,,Black,M,5,hoodie.png
Fleece Hoodie,2200,,Black,L,5,
Fleece Hoodie,2200,,Black,XL,0,
Fleece Hoodie,2200,,Maroon,"M, L, XL",,
Cargo Pant,1850,,,"30, 32, 34",,
Cotton Kurtha,1450,1800,Red,"M, L",,
Puffer Jacket,3500,,,"M, L",,"puffer.png, puffer-back.png"
Denim Jacket,2800,,,"M, L",,denim.png
Steel Thermos,950,,,,3,
"#;

pub const SETTINGS: &str = r#"
delivery = [
  { places = ["valley"], charge = 100, days = "1-2" },
  { places = ["Pokhara", "Butwal", "Dharan"], charge = 150, days = "2-4" },
  { places = ["Humla"], charge = 400, cod = false },
  { charge = 250, days = "4-7", advance = 250 },
]
checkout = { free_delivery_from = 5000, payment = [{ name = "eSewa", qr = "esewa.png" }] }
posts = { hoodie-post = "fleece-hoodie" }
[info]
hours = "10 to 7"
returns = "7 din bhitra satna milchha."
offer = "Rs. 5,000 dekhi delivery free."
"#;

pub fn chat() -> Chat {
    Chat::selling(SHEET, SETTINGS)
}

fn from(context: Context, text: &str) -> CustomerMessage {
    CustomerMessage { context: Some(context), ..CustomerMessage::typed(text) }
}

#[test]
fn a_comment_becomes_an_order() {
    let mut chat = chat();
    let reply = chat.shop.respond_to_comment("pp", Some("hoodie-post"), &chat.situation());
    assert!(screen(&reply).contains("Rs. 2,200"));
    chat.state = reply.state;
    chat.play(
        "kalo L => Black L | naam, mobile number ra thegana
        Asha Karki 9800000001 naya baneshwor sankhamul pul nira => (Black L) x 1 | Jamma: Rs. 2,300 | Asha Karki, 9800000001
        huss => #101 | 1-2 din",
    );
    let order = &chat.orders[0];
    assert_eq!((order.total, order.district.as_deref()), (230_000, Some("Kathmandu")));
    assert_eq!(order.address, "naya baneshwor sankhamul pul nira");
}

#[test]
fn a_sold_out_size_gets_no_date_and_no_chasing() {
    let mut chat = chat();
    let ad = Context::Ad { id: "hoodie-post".into(), title: None, post_id: None };
    assert!(screen(&chat.send(from(ad, "What is the price?"))).contains("Rs. 2,200"));
    chat.play(
        "black xl => sold out | Maroon | !To order
        when will it come => can't say when | OWNER
        ok will think => No problem",
    );
    assert_eq!(chat.shop.follow_up_due(&chat.state), None);
}

#[test]
fn a_story_reply_in_devanagari_remembers_the_town() {
    let mut chat = chat();
    let asked = screen(&chat.send(from(Context::Story { id: "9".into() }, "यसको कति पर्छ?")));
    assert!(asked.contains("[Cotton Kurtha]") && !asked.contains("रु."), "{asked}");
    chat.play(
        "रातो कुर्था => रु. १,४५० | रु. १,८००
        M २ वटा पोखरा पठाइदिनुस् => नाम, मोबाइल नम्बर | टोल
        गीता थापा, ९८०००००००२, चिप्लेढुंगा => (Red M) x २ | रु. ३,०५० | चिप्लेढुंगा, पोखरा
        हुन्छ => #101 | २-४",
    );
    assert_eq!((&*chat.orders[0].phone, &*chat.orders[0].name), ("9800000002", "गीता थापा"));
}

#[test]
fn a_screenshot_is_never_priced_from_the_last_product() {
    chat().play(
        "thermos kati => Rs. 950
        [image] => naam | !Rs.
        yo xa? => !Rs.
        jacket => [Puffer Jacket][Denim Jacket]
        pahilo wala, pachadi ko pic xa? => <puffer-back.png>",
    );
}

#[test]
fn a_size_is_no_quantity_and_dc_is_no_price() {
    chat().play(
        "hlo\\ncargo pant\\n32 xa? kti ho => Namaste | Rs. 1,850 | 32
        btl ma dc kati ani cod hunxa? => Butwal | Rs. 150 | 2-4 | Cash on delivery milchha | !1,850",
    );
}

#[test]
fn an_order_changes_midway_and_is_placed_once() {
    let mut chat = chat();
    chat.play(
        "maroon hoodie M euta pathaidinu => (Maroon M) x 1 | Rs. 2,200 | naam
        sano vaye satna milxa? => 7 din bhitra | naam, mobile number ra thegana
        M haina L gardinu => (Maroon L) x 1 | naam
        Bina Rai, patan mangalbazar, 980-000-0003 => Rs. 2,300 | Bina Rai, 9800000003
        ok tara 2 ota => x 2 | Rs. 4,500 | !#101
        ok => #101
        ok => -
        confirm => #101 | !pakka bhayo",
    );
    assert_eq!(chat.orders.len(), 1);
    assert_eq!(chat.orders[0].district.as_deref(), Some("Lalitpur"));
}

#[test]
fn bargaining_agrees_to_nothing_and_bulk_goes_to_the_owner() {
    let mut chat = chat();
    chat.play(
        "puffer last kati => Rs. 3,500 | fixed
        3000 ma dinu na 🥺 => fixed | Rs. 5,000 | !3,000
        10 ota lida ni? => Thulo order | OWNER",
    );
    assert!(!chat.state.has_cart());
}

#[test]
fn a_short_number_and_a_twin_town_are_asked_about() {
    let mut chat = chat();
    chat.play(
        "thermos 1 pc order. godawari. 980000004 => Rs. 950 | 9 anka | Kailali ki Lalitpur
        +977 98000 00004 / 9800000005 lalitpur => naam | chowk
        Hari Lama, taukhel chowk. 5 baje paxi call garnu => Rs. 1,050 | 9800000004 / 9800000005 | Note: 5 baje paxi call garnu
        👍 => #101",
    );
    assert_eq!(chat.orders[0].address, "taukhel chowk, lalitpur, godawari");
}

#[test]
fn a_remote_district_pays_an_advance_that_only_the_owner_marks_paid() {
    let mut chat = chat();
    chat.play(
        "denim jacket L jumla pathauna milxa? => Rs. 2,800 | Rs. 3,050 | 4-7 | Rs. 250 advance
        la. Dil Shahi 9800000006 khalanga bazar. esewa qr dinu => <esewa.png> | Denim Jacket (L) x 1 | Rs. 250 pahile, baki Rs. 2,800
        [image]pathaye => #101 | payment herera | OWNER | !<esewa.png>",
    );
    let order = &chat.orders[0];
    assert_eq!(
        (order.status, order.advance, order.paid),
        (OrderStatus::AwaitingAdvance, 25_000, 0)
    );
    assert_eq!(order.district.as_deref(), Some("Jumla"));
}

#[test]
fn a_late_parcel_gets_the_recorded_facts_and_then_a_person() {
    let mut chat = chat();
    chat.play(
        "thermos euta dinu, Asha Karki, 9800000001, kalanki chowk => Rs. 1,050\nhuncha => #101",
    );
    chat.orders[0].status = OrderStatus::Dispatched;
    chat.wait_hours(96);
    chat.play(
        "khoi mero saman 4 din vayo => #101 | Jan 15 | maaf | OWNER
        voli ni aayena vane cancel => gareko chhaina | OWNER
        bot haina manxe sanga kura garna paryo => manchhe | 10 to 7 | OWNER",
    );
    assert_eq!(chat.orders[0].status, OrderStatus::Dispatched);
}
