//! No buyer with an open cart is lost unless the owner knows.

use std::time::Duration;

use kramik_shop::Effect;
use serde_json::json;

use crate::chat::Chat;
use crate::goods::{DETAILS, chat};

fn at_summary() -> Chat {
    let mut chat = chat();
    chat.play(&format!("I want to order the power bank => your name\n{DETAILS} => 2,520"));
    chat
}

#[test]
fn every_message_is_answered_while_a_cart_is_open() {
    for opening in ["I want a shampoo", "I want the power bank"] {
        let mut chat = chat();
        chat.say(opening);
        for text in ["hmm", "ok", "zxqv", "zxqv", "👍", "...", "thanks", "hi", "blah blah", "?"] {
            assert_ne!(chat.ask(text), "", "{opening}: {text}");
        }
    }
}

#[test]
fn the_owner_hears_of_a_question_asked_twice_in_vain() {
    let mut chat = chat();
    chat.play("I want a shampoo => 200ml\nzxqv => 200ml | !OWNER\nvqxz => OWNER");
    assert_eq!(chat.shop.describe_cart(&chat.state).unwrap(), "Herbal Shampoo x 1");
}

#[test]
fn the_owner_hears_once_of_a_buyer_who_goes_quiet_after_a_phone_number() {
    let mut chat = at_summary();
    chat.now = chat.now + Duration::from_mins(15);
    assert_eq!(chat.shop.follow_up_due(&chat.state), Some(chat.now));
    let turn = chat.shop.follow_up(&chat.state, &chat.situation());
    assert!(matches!(turn.effects[..], [Effect::CallOwner { .. }]) && turn.reply.is_empty());
    assert_eq!(chat.shop.describe_cart(&turn.state).unwrap(), format!("Power Bank x 1. {DETAILS}"));
    assert!(chat.shop.follow_up_due(&turn.state) > Some(chat.now));
}

#[test]
fn a_likely_yes_places_the_order_or_is_asked_about() {
    for text in ["okey dd", "hunxa dai", "huss pathaidinu", "oks", "la thik cha", "हुन्छ दिदी"]
    {
        let mut chat = at_summary();
        chat.say(text);
        assert_eq!(chat.orders.len(), 1, "{text}");
    }
    at_summary().play("zabardast => 2,520 | !#\nyes => #");
}

#[test]
fn a_swap_at_the_summary_is_no_question_about_returns() {
    at_summary().play("Sorry, could you swap that for the car charger? => Car Charger | !Power");
}

#[test]
fn a_hand_over_keeps_the_cart() {
    let mut chat = at_summary();
    chat.say("let me talk to a person");
    chat.wait_hours(3);
    chat.play("I want to place my order => Power Bank x 1 | Sita Rai\nyes => #");
}

#[test]
fn a_cart_of_format_1_that_asks_which_product_carries_on() {
    let mut chat = chat();
    let ids = ["silk-kurta", "cotton-kurta"];
    let interest = json!({"product": "", "wants": [], "quantity": 2});
    let cart =
        json!({"is_open": true, "choices": ids, "interest": interest, "asked": ["product", 0]});
    chat.state =
        serde_json::from_value(json!({"last_message_at": chat.now, "cart": cart})).unwrap();
    chat.play("the silk one => Silk Kurta | x 2");
}

#[test]
fn a_summary_keeps_its_variant_when_the_sheet_gains_an_option() {
    let mut chat = Chat::selling("Name,Price\nRice,220\n", "");
    chat.play(&format!("I want to order rice => x 1\n{DETAILS} => 220"));
    chat.shop = Chat::selling("Name,Pack size,Price\nRice,1 kg,220\nRice,5 kg,1020\n", "").shop;
    chat.play("yes => 1 kg | 220 | !5 kg");
}
