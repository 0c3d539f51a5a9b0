//! Products with options other than one colour and one size. The messages are model-written.

use kramik_core::event::CustomerMessage;
use kramik_core::reply::ReplyPart;
use serde_json::json;

use crate::chat::{Chat, screen};

const DETAILS: &str = "Sita Rai, 9800000001, kalanki chowk";

/// A shop whose Oxford Shirt comes in every pair of two options' values, each at its own price.
fn selling(first: (&str, [&str; 2]), second: (&str, [&str; 2])) -> Chat {
    let mut export = String::from(
        "Handle,Title,Option1 Name,Option1 Value,Option2 Name,Option2 Value,Variant Price\n",
    );
    let pairs = first.1.iter().flat_map(|a| second.1.map(|b| (a, b)));
    for ((a, b), price) in pairs.zip([1100, 1200, 1300, 1400]) {
        export += &format!("oxford,Oxford Shirt,{},{a},{},{b},{price}\n", first.0, second.0);
    }
    Chat::selling(&export, "")
}

fn shirts() -> Chat {
    selling(("Material", ["Cotton", "Linen"]), ("Fit", ["Slim", "Regular"]))
}

#[test]
fn a_product_with_two_other_options_can_be_ordered() {
    let mut chat = shirts();
    chat.play(&format!(
        "I want to order the oxford shirt => [Cotton Slim]
        Cotton Slim => (Cotton Slim) x 1
        {DETAILS} => Rs. 1,100
        yes => #101"
    ));
    assert_eq!(chat.orders[0].items[0].variant, "fit=slim;material=cotton");
}

#[test]
fn each_button_picks_its_own_variant_whatever_the_options() {
    for (first, second) in [
        (("Material", ["Cotton", "Linen"]), ("Fit", ["Slim", "Regular"])),
        (("Shell", ["Cotton", "Wool"]), ("Lining", ["Cotton", "Wool"])),
        (("Chest", ["38", "40"]), ("Length", ["28", "30"])),
        (("Color", ["Black", "Blue"]), ("Collar", ["White", "Black"])),
    ] {
        for at in 0..4 {
            let mut chat = selling(first, second);
            let asked = chat.say("I want to order the oxford shirt");
            let Some(ReplyPart::QuickReplies(buttons)) = asked.reply.last() else { panic!() };
            let (title, payload) = (&buttons[at].title, Some(buttons[at].payload.clone()));
            chat.send(CustomerMessage { payload, ..CustomerMessage::typed(title) });
            chat.play(&format!("{DETAILS} => ({title}) x 1"));
        }
    }
}

#[test]
fn a_new_value_replaces_only_that_of_its_own_option() {
    shirts().play(
        "I want to order the oxford shirt => [Cotton Slim]
        regular => [Cotton][Linen]
        linen => (Linen Regular) x 1
        make it slim => (Linen Slim) x 1",
    );
}

#[test]
fn a_question_about_two_options_gets_one_price() {
    shirts()
        .play("price of the oxford shirt in linen regular? => (Linen Regular) | 1,400 | !1,300");
}

#[test]
fn a_stored_cart_and_an_old_button_need_no_option_names() {
    let wants = json!([{"kind": "other", "value": "linen"}, {"kind": "other", "value": "slim"}]);
    let mut chat = shirts();
    let cart = json!({"is_open": true, "lines": [{"product": "oxford", "wants": wants}]});
    chat.state =
        serde_json::from_value(json!({"last_message_at": chat.now, "cart": cart})).unwrap();
    chat.play(&format!("{DETAILS} => (Linen Slim) x 1"));

    let pick =
        json!({"pick": {"product": "oxford", "question": {"intents": ["price"], "wants": wants}}});
    let tap = CustomerMessage { payload: Some(format!("shop:{pick}")), ..Default::default() };
    let answer = screen(&shirts().send(tap));
    assert!(answer.contains("1,300") && !answer.contains("1,100"), "{answer}");
}
