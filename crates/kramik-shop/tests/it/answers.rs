use kramik_commerce::StockLedger;
use kramik_core::order::Taken;
use kramik_core::reply::{ButtonAction, MediaSource, ReplyPart};
use kramik_shop::{AnsweredBy, Effect, ShopInfo};

use crate::chat::{Chat, screen, shop};

const SETTINGS: &str = r#"
[info]
location = "Jhamsikhel, by the school."
hours = { english = "10 to 6.", romanized = "10 dekhi 6." }
returns = "Exchange within a week."
size_chart = "chart.png"
size_charts = { bottoms = "waist.png" }

[[faqs]]
questions = ["gift wrap", "gift packing"]
answer = "Wrapping is Rs. 50."

[[faqs]]
questions = ["deliver to India"]
answer = "Only within Nepal."
"#;

#[test]
fn two_products_are_both_priced_and_a_colour_settles_a_choice() {
    let mut chat = Chat::sample();
    assert_eq!(
        chat.ask("how much are the denim jacket and the hoodie"),
        "Denim Jacket is Rs. 3,100. Fleece Hoodie is Rs. 2,200."
    );
    assert_eq!(chat.say("pp").product, None);
    assert_eq!(chat.ask("how much is the orange jacket"), "Down Jacket (Orange) is Rs. 5,400.");
    assert_eq!(chat.ask("hoodie haina topi kati"), "Dhaka Topi ko price Rs. 650 ho hajur.");
}

#[test]
fn nepali_names_find_goods_of_their_kind() {
    let sheet =
        "name,price\nCourt Sneakers,2900\nPolarised Sunglasses,1400\nWai Wai Noodles 75g,25\n";
    for (message, name) in [
        ("jutta kati", "Court Sneakers"),
        ("चस्माको मूल्य", "Polarised Sunglasses"),
        ("wai wai kati", "Wai Wai Noodles 75g"),
    ] {
        assert_eq!(Chat::with(shop(sheet)).say(message).product.as_deref(), Some(name));
    }
    assert!(Chat::with(shop(sheet)).ask("do you have a watch").starts_with("We don't have that."));
}

#[test]
fn stock_counts_what_orders_took_and_no_date_is_invented() {
    let mut chat = Chat::sample();
    let taken = |quantity| Taken {
        product: "dhaka-topi".into(),
        variant: "default".into(),
        sheet_stock: 12,
        quantity,
    };
    chat.ledger = StockLedger::new(Some(101), vec![taken(9)]);
    assert_eq!(chat.ask("do you have 5 pcs of the dhaka topi"), "Dhaka Topi: 3 left in all.");
    chat.ledger = StockLedger::new(Some(102), vec![taken(12)]);
    assert_eq!(chat.ask("is it in stock"), "Dhaka Topi is sold out.");
    let turn = chat.say("when is it coming");
    assert!(screen(&turn).starts_with("I can't say when"));
    assert!(matches!(turn.effects[..], [Effect::CallOwner { .. }]));
    assert!(!chat.ask("what do you sell").contains("Topi"));
}

#[test]
fn browsing_is_narrowed_by_budget_category_and_colour() {
    let mut chat = Chat::sample();
    assert_eq!(chat.ask("ek hajar samma ko k cha"), "(Sunrise T-Shirt)(Dhaka Topi)");
    assert_eq!(chat.ask("show me outerwear"), "(Down Jacket)(Denim Jacket)");
    assert_eq!(chat.ask("how much is the second one"), "Denim Jacket is Rs. 3,100.");
    assert!(chat.ask("jackets under 1,000").ends_with("these. | (Denim Jacket)(Down Jacket)"));
    let turn = chat.say("what do you have in maroon");
    let [ReplyPart::Cards(cards)] = &turn.reply[..] else { panic!("{turn:?}") };
    assert_eq!(cards[0].subtitle.as_deref(), Some("Rs. 2,200 · Maroon (M, L, XL)"));
    assert_eq!(cards[0].image, Some(MediaSource::File("photos/hoodie-maroon.png".into())));
    assert_eq!(cards[0].buttons[0].action, ButtonAction::Payload("order:fleece-hoodie".into()));
}

#[test]
fn cards_keep_within_metas_limits() {
    let rows: String = (1..30).map(|n| format!("Rug {n} {},100\n", "long ".repeat(30))).collect();
    let turn = Chat::with(shop(&format!("name,price\n{rows}"))).say("catalogue");
    let [ReplyPart::Cards(cards)] = &turn.reply[..] else { panic!("{turn:?}") };
    assert!(cards.len() == 10 && cards.iter().all(|card| card.title.chars().count() <= 80));
}

#[test]
fn the_view_asked_for_is_picked_by_file_name() {
    let sheet = "name,price,images\nChinos,900,a.jpg;back.jpg;back-pocket.jpg;side-pocket.jpg\n";
    let mut chat = Chat::with(shop(sheet));
    assert_eq!(chat.ask("a photo of the back pocket"), "<back-pocket.jpg> | Here is Chinos.");
}

#[test]
fn settings_answer_and_their_absence_calls_the_owner() {
    let mut chat = Chat::with_settings(SETTINGS);
    assert_eq!(chat.ask("kati baje khulcha"), "Pasal khulne samaya: 10 dekhi 6.");
    assert_eq!(chat.ask("where is the shop"), "Where to find us: Jhamsikhel, by the school.");
    assert_eq!(chat.ask("can I exchange it if it is torn"), "Exchange within a week.");
    assert_eq!(chat.ask("hoodie size chart"), "<chart.png> | Here is the size chart.");
    assert_eq!(chat.ask("pants size chart"), "<waist.png> | Here is the size chart.");
    assert!(chat.shop.photos().contains(&MediaSource::File("photos/waist.png".into())));
    for message in ["what time do you open", "what is your address", "hoodie size chart"] {
        let turn = Chat::sample().say(message);
        assert!(matches!(turn.effects[..], [Effect::CallOwner { .. }]), "{message}");
        assert_eq!((turn.answered_by, turn.is_missed), (AnsweredBy::Owner, true));
    }
    assert!(toml::from_str::<ShopInfo>("adress = 'x'").is_err());
}

#[test]
fn an_faq_wins_its_clause_and_leaves_the_rest() {
    let ask = |message| Chat::with_settings(SETTINGS).ask(message);
    assert_eq!(ask("gift wrap huncha?"), "Wrapping is Rs. 50.");
    assert_eq!(ask("india ma delivery huncha"), "Only within Nepal.");
    assert_eq!(
        ask("how much is the hoodie, and do you have gift packing"),
        "Wrapping is Rs. 50. Fleece Hoodie is Rs. 2,200."
    );
    assert!(!ask("do you deliver to Dharan").contains("Nepal"));
}

#[test]
fn bargaining_gets_the_list_price_and_bulk_goes_to_the_owner() {
    let mut chat = Chat::sample();
    assert_eq!(
        chat.ask("can you give the kurta for 1200"),
        "Block Print Kurta is Rs. 1,650 (was Rs. 1,950). Our prices are fixed, so I can't go lower."
    );
    assert_eq!(chat.say("any discount on 40 pcs").answered_by, AnsweredBy::Owner);
}

#[test]
fn a_person_is_called_for_complaints_and_on_request_but_not_for_asking_about_the_bot() {
    for message in ["hoodie chyateko raicha", "let me speak to the owner", "यो त ठगी हो"]
    {
        let turn = Chat::sample().say(message);
        assert!(matches!(turn.effects[..], [Effect::CallOwner { .. }, Effect::HandOver]));
        assert!(!screen(&turn).contains("Rs.") && !turn.is_missed, "{message}");
    }
    let turn = Chat::sample().say("are you a robot");
    assert!(screen(&turn).starts_with("I'm a bot") && turn.effects.is_empty());
}

#[test]
fn details_come_from_the_description_or_are_missed() {
    let mut chat = Chat::with_settings(SETTINGS);
    assert_eq!(
        chat.ask("what fabric is the kurta"),
        "About Block Print Kurta: Light cotton with side slits."
    );
    assert!(chat.say("will it shrink").is_missed);
    let mut chat = Chat::with(shop("name,price,description\nRug,900,Pure wool for Rs. 700\n"));
    assert!(!chat.ask("what is the rug made of").contains("700"));
}

#[test]
fn a_products_nepali_name_does_not_make_an_english_question_nepali() {
    Chat::sample().play("Is the Dhaka Topi in stock? => is in stock");
    Chat::sample().play("price of dhaka topi => Dhaka Topi is\ndhaka topi => Dhaka Topi is");
    Chat::sample().play("dhaka topi kati => Dhaka Topi ko price");
}

#[test]
fn tracked_stock_without_a_count_is_not_promised() {
    let export = "Title,URL handle,Price,Inventory tracker\nDoll,doll,248,shopify\n";
    let turn = Chat::selling(export, "").say("is the doll available?");
    assert_eq!(screen(&turn), "The shop will need to confirm whether we have Doll.");
    assert_eq!(turn.answered_by, AnsweredBy::Owner);
}
