use kramik_commerce::StockLedger;
use kramik_core::Timestamp;
use kramik_core::event::{Context, CustomerMessage};
use kramik_core::reply::ReplyPart;
use kramik_shop::{Effect, Situation, Visibility};

use crate::chat::{Chat, screen};

const POSTS: &str = "posts = { 77 = 'denim-jacket', 78 = 'withdrawn' }";

#[test]
fn a_story_an_ad_or_a_link_says_what_this_is() {
    for (id, product) in [("77", Some("Denim Jacket")), ("78", None)] {
        for context in [
            Context::Story { id: id.into() },
            Context::Link { reference: id.into() },
            Context::Ad { id: "1".into(), title: None, post_id: Some(id.into()) },
        ] {
            for text in ["pp", "yo jacket kati"] {
                let mut chat = Chat::with_settings(POSTS);
                chat.say("hoodie kati");
                let context = Some(context.clone());
                let turn = chat.send(CustomerMessage { context, ..CustomerMessage::typed(text) });
                assert_eq!(turn.product.as_deref(), product);
            }
        }
    }
}

#[test]
fn this_is_asked_about_when_the_reply_that_changed_it_was_not_seen() {
    let mut chat = Chat::sample();
    chat.say("a photo of the hoodie");
    chat.last_reply = Visibility::OnItsWay;
    assert_eq!(chat.ask("how much"), "Fleece Hoodie is Rs. 2,200.");
    chat.say("a photo of the kurta");
    assert!(chat.ask("how much is this").starts_with("Do you mean Fleece Hoodie or Block Print"));
}

#[test]
fn fragments_wait_and_are_answered_together() {
    for text in ["hey", "hello?", "trekking pants", "??"] {
        assert!(Chat::sample().say(text).is_fragment, "{text}");
    }
    for text in ["pants kati", "yes", "9800000001", "thanks"] {
        assert!(!Chat::sample().say(text).is_fragment, "{text}");
    }
    assert_eq!(
        Chat::sample().ask("hlo\ncargo pant\n34 xa? kti ho"),
        "Namaste! Trekking Pants (34) ko price Rs. 2,050 ho hajur. Stock ma chha."
    );
}

#[test]
fn a_comment_gets_one_text_with_the_price_or_nothing() {
    let (shop, ledger) = (Chat::with_settings(POSTS).shop, StockLedger::default());
    let situation = Situation::plain(Timestamp::default(), &ledger);
    let reply = |text, post| shop.respond_to_comment(text, post, &situation).reply;
    for text in ["pp", "L cha?", "pic pls", "delivery huncha?"] {
        let reply = reply(text, Some("77"));
        assert!(
            matches!(&reply[..], [ReplyPart::Text(text)] if text.contains("Rs. 3,100")),
            "{text}"
        );
    }
    assert!(matches!(&reply("pp", None)[..], [ReplyPart::Text(text)] if !text.contains("Rs.")));
    for text in ["@a_friend", "Friend Name", "nice jacket", "kasto ramro", "ramro cha", "😍"] {
        let turn = shop.respond_to_comment(text, Some("77"), &situation);
        assert_eq!((turn.reply, turn.effects), (vec![], vec![]), "{text}");
    }
}

#[test]
fn a_failed_photo_is_owned_up_to_in_words() {
    let (mut chat, ledger) = (Chat::sample(), StockLedger::default());
    let state = chat.say("a photo of the maroon hoodie").state;
    let turn =
        chat.shop.after_failed_reply(&state, &Situation::plain(Timestamp::default(), &ledger));
    assert_eq!(
        screen(&turn),
        "Sorry, the picture didn't go through. I've asked the shop to send it. \
         Fleece Hoodie (Maroon) is Rs. 2,200. It is in stock: M, L and XL."
    );
    assert!(matches!(turn.effects[..], [Effect::CallOwner { .. }]));
}

#[test]
fn someone_who_will_think_about_it_is_left_alone() {
    let mut chat = Chat::sample();
    chat.say("how much is the hoodie");
    assert_eq!(chat.ask("let me think about it"), "No problem. We're here when you need us.");
    assert_eq!(chat.ask("maybe later"), "");
}
