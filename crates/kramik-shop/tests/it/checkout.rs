//! The promises of checkout, one at a time. The messages are model-written.

use std::time::Duration;

use kramik_core::event::CustomerMessage;
use kramik_core::order::OrderStatus;
use kramik_core::reply::{MediaSource, ReplyPart};
use kramik_shop::Visibility;

use crate::chat::{Chat, screen};
use crate::stories::{SETTINGS, SHEET, chat};

const TO_SUMMARY: &str =
    "I want to order the steel thermos => Rs. 950 | your name, mobile number and address
    Sita Rai, 9800000001, naya baneshwor sankhamul => Total: Rs. 1,050";

fn at_summary() -> Chat {
    let mut chat = chat();
    chat.play(TO_SUMMARY);
    chat
}

fn tap(chat: &mut Chat, payload: &str) -> String {
    screen(
        &chat.send(CustomerMessage {
            payload: Some(payload.into()),
            ..CustomerMessage::typed("Order")
        }),
    )
}

#[test]
fn a_yes_counts_only_for_a_summary_that_was_seen() {
    let mut chat = at_summary();
    for visibility in [Visibility::OnItsWay, Visibility::Failed] {
        chat.last_reply = visibility;
        chat.play("yes => Total: Rs. 1,050 | !#101");
    }
    chat.last_reply = Visibility::Seen;
    chat.play("yes => #101\nyes => -");
    assert_eq!(chat.orders.len(), 1);
}

#[test]
fn a_new_price_or_lost_stock_stops_the_yes() {
    let mut chat = at_summary();
    chat.shop = Chat::selling(&SHEET.replace("950", "990"), SETTINGS).shop;
    chat.play("yes => has changed | Rs. 1,090");
    chat.shop = Chat::selling(&SHEET.replace("950,,,,3", "990,,,,0"), SETTINGS).shop;
    chat.play("yes => sold out\nyes => !#101");
    assert_eq!(chat.orders, []);
}

#[test]
fn an_old_summarys_button_confirms_nothing() {
    let mut chat = chat();
    chat.play("I want to order the steel thermos => name");
    let summary = chat.say("Sita Rai, 9800000001, kalanki chowk");
    let Some(ReplyPart::QuickReplies(buttons)) = summary.reply.last() else { panic!("no button") };
    chat.play("make it 2 => Rs. 2,000");
    assert!(tap(&mut chat, &buttons[0].payload).contains("Shall I place"));
    assert_eq!(chat.orders, []);
}

#[test]
fn a_cards_button_starts_an_order_and_details_are_never_held_back() {
    let mut chat = chat();
    assert!(tap(&mut chat, "order:cargo-pant").contains("[30][32][34]"));
    assert!(!chat.say("hello").is_fragment && chat.state.has_cart());
    chat.play("32 => (32) x 1\n9800000001 => naam ra thegana\nRam Pant => thegana\nlakeside pokhara => Rs. 2,000");
}

#[test]
fn with_no_zones_no_charge_is_invented() {
    let mut chat = Chat::selling(SHEET, "");
    chat.play(
        "how much is delivery to Dharan? => OWNER | !Rs.
        I want to order the steel thermos => name
        Sita Rai, 9800000001, bhanu chowk => will tell you any delivery charge | !free
        yes => #101 | !days",
    );
    assert_eq!((chat.orders[0].total, chat.orders[0].delivery_charge), (95_000, 0));
}

#[test]
fn zones_set_the_charge_and_the_way_to_pay() {
    chat().play(
        "what is the delivery charge? => Kathmandu Valley: Rs. 100 | Rs. 5,000 | Where
        Tikathali => Rs. 100 | !Rs. 150
        is cod available in humla? => no cash on delivery
        I want 2 puffer jacket in L => Rs. 3,500 each
        Sita Rai, 9800000001, simikot bazar humla => Delivery is free. Total: Rs. 7,000, paid before dispatch
        yes => #101 | <esewa.png> | Pay Rs. 7,000",
    );
    assert!(chat().shop.photos().contains(&MediaSource::File("photos/esewa.png".into())));
}

#[test]
fn an_unknown_place_is_a_question_and_then_the_owners() {
    chat().play(
        "I want to order the steel thermos => name
        Sita Rai, 9800000001, zzyzx chowk => Which town or district | !Total
        qwerty => Which town or district
        asdfgh => OWNER",
    );
}

#[test]
fn only_a_plain_request_cancels_and_only_before_dispatch() {
    let mut chat = at_summary();
    chat.play("cancel => dropped\nyes => -");
    chat.play(TO_SUMMARY);
    chat.play(
        "yes => #101
        please don't cancel my order => !#101 is cancelled
        can I cancel later? => !#101 is cancelled
        cancel my order please => #101 is cancelled",
    );
    chat.play(TO_SUMMARY);
    chat.play("yes => #102");
    chat.orders[0].status = OrderStatus::Dispatched;
    chat.play("cancel my order => haven't cancelled | OWNER");
    assert_eq!(chat.orders[0].status, OrderStatus::Dispatched);
}

#[test]
fn a_cart_gets_one_reminder_in_daytime() {
    // The chat begins at 13:45 in Kathmandu.
    let mut chat = chat();
    chat.say("I want to order the steel thermos");
    assert_eq!(chat.shop.follow_up_due(&chat.state), Some(chat.now + Duration::from_hours(2)));
    chat.wait_hours(7);
    chat.play("is it in stock? => your name");
    let morning = chat.now + Duration::from_mins(11 * 60 + 15);
    assert_eq!(chat.shop.follow_up_due(&chat.state), Some(morning));
    chat.now = morning;
    let reminder = chat.shop.follow_up(&chat.state, &chat.situation());
    assert!(screen(&reminder).contains("still want Steel Thermos"));
    assert_eq!(chat.shop.follow_up_due(&reminder.state), None);

    chat.wait_hours(14);
    let late = chat.shop.follow_up(&chat.state, &chat.situation());
    assert_eq!((late.reply, chat.shop.follow_up_due(&late.state)), (vec![], None));
}

#[test]
fn no_reminder_follows_an_order_a_no_or_a_hand_over() {
    for text in
        ["yes", "no", "I will think about it", "stop messaging me", "let me talk to a person"]
    {
        let mut chat = at_summary();
        chat.say(text);
        chat.wait_hours(3);
        assert_eq!(chat.shop.follow_up(&chat.state, &chat.situation()).reply, [], "{text}");
    }
}

#[test]
fn the_owners_texts_are_offered_for_linting() {
    let copy =
        Chat::with_settings("info.hours = 'Ten'\nfaqs = [{ questions = ['wrap'], answer = 'No' }]")
            .shop
            .copy();
    let has = |name: &str| copy.iter().any(|(known, _)| known == name);
    assert!(has("info.hours") && has("faq.1") && has("english.order_summary"));
}

#[test]
fn a_customer_who_rambles_still_ends_with_the_right_order() {
    let mut chat = chat();
    chat.play(
        "hoodie black M ra black L euta euta chaiyo => (Black M) x 1 | (Black L) x 1
        haina L matra => (Black L) x 1 | !Black M
        Happy Birthday lekhidinu => naam
        hello?? => (Black L) x 1 | naam | !swagat
        Shyam Sundar Shah 9800000001 Dharan => Shyam Sundar Shah, 98 | Note: Happy Birthday | chowk wa tole
        chatachok => chatachok, Dharan
        thermos kati => Rs. 950
        tyo pani thapdinu => Steel Thermos x 1 | Rs. 3,300
        address Kalanki not Dharan => Rs. 3,250 | !Dharan
        total kati bhayo => Rs. 3,250 | !ko price
        la thik xa pathaidinu => #101
        chito pathaunu hai => pathauna baki | !naam
        address change garna paryo => OWNER
        same address ma arko euta thermos pathaunu => Rs. 1,050 | Shyam Sundar Shah",
    );
}

#[test]
fn no_zone_prices_a_parcel_that_leaves_nepal() {
    for question in ["australia pathauna milcha", "do you ship internationally?"] {
        chat().play(&format!("{question} => OWNER | !Rs."));
    }
}

#[test]
fn only_a_quantity_changes_the_quantity() {
    for text in ["2wata", "x2", "qty2", "2 ota"] {
        at_summary().play(&format!("{text} => Steel Thermos x 2"));
    }
    for text in ["1.2", "2,200 ma dinu", "2nd floor", "½ kg"] {
        at_summary().play(&format!("{text} => !x 2"));
    }
    Chat::selling("name,price\nCar Charger,850\n", "").play("car charger order garne => x 1");
}

#[test]
fn a_size_with_a_unit_can_be_chosen() {
    Chat::selling("name,price,size\nBody Lotion,480,200ml\nBody Lotion,850,400ml\n", "")
        .play("body lotion order garne => [400ml]\n400ml => (400ml) x 1");
}

#[test]
fn lina_is_no_refusal() {
    at_summary().play("lina paryo => Steel Thermos x 1");
    at_summary().play("linna => hataidiye");
}
