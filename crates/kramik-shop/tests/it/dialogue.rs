use kramik_core::event::{Attachment, AttachmentKind, Context, CustomerMessage};
use kramik_core::reply::{MediaSource, ReplyPart};
use kramik_shop::{AnsweredBy, DialogueState, Effect, Language, Shop, ShopProfile, sample};

use crate::chat::{Chat, import, screen, shop};

fn with_attachment(kind: AttachmentKind, text: &str) -> CustomerMessage {
    CustomerMessage {
        attachments: vec![Attachment::new(kind, None)],
        ..CustomerMessage::typed(text)
    }
}

#[test]
fn the_sample_questions_are_answered_in_their_languages() {
    let mut chat = Chat::sample();
    let replies: Vec<_> = sample::QUESTIONS.iter().map(|question| chat.ask(question)).collect();
    assert_eq!(
        replies,
        [
            "Fleece Hoodie ko price Rs. 2,200 ho hajur.",
            "<hoodie-maroon.png> | Yo Fleece Hoodie (Maroon) ho hajur.",
            "Block Print Kurta (Red) को मूल्य रु. १,६५० हो हजुर (पहिले रु. १,९५० थियो)।",
            "Fleece Hoodie (Black XL) is sold out. We still have Black (M, L) and Maroon (M, L, XL).",
        ]
    );
}

#[test]
fn the_sample_is_clean_and_ships_every_photo_that_it_names() {
    let import = import(sample::PRODUCTS_CSV);
    assert_eq!((import.skipped, import.warnings), (vec![], vec![]));
    let photos = shop(sample::PRODUCTS_CSV).photos();
    let file = |name: &str| MediaSource::File(std::path::Path::new("photos").join(name));
    assert_eq!(photos[..2], [file("hoodie-black.png"), file("kurta-red.png")]);
    assert_eq!(photos.len(), sample::PHOTOS.len());
    for (name, bytes) in sample::PHOTOS {
        assert!(
            photos.contains(&file(name)) && bytes.starts_with(b"\x89PNG") && bytes.len() < 25_000,
            "{name}"
        );
    }
}

#[test]
fn follow_ups_keep_the_product_the_colour_and_the_language() {
    let mut chat = Chat::sample();
    assert_eq!(
        chat.ask("Is the hoodie in stock in size L?"),
        "Fleece Hoodie (L) is in stock: Black and Maroon."
    );
    assert_eq!(chat.ask("ok"), "");
    assert_eq!(chat.ask("maroon"), "Fleece Hoodie (Maroon) is in stock: M, L and XL.");
    assert_eq!(
        chat.ask("xl"),
        "Fleece Hoodie (Maroon XL) is in stock. To order, send your name, mobile number and address."
    );
    assert_eq!(chat.ask("pp"), "Fleece Hoodie is Rs. 2,200.");
    assert_eq!(chat.ask("kalo M haina L xa?"), "Fleece Hoodie (Black L) stock ma chha hajur.");
    assert!(chat.ask("xxl").starts_with("Fleece Hoodie Black XXL ma chhaina"));
}

#[test]
fn prices_that_differ_are_listed_or_given_as_a_range() {
    let mut chat = Chat::with(shop("name,price,size\nRug,100,S\nRug,100,M\nRug,150,L\n"));
    assert_eq!(chat.ask("how much is the rug"), "Rug: S and M at Rs. 100; L at Rs. 150.");
    assert_eq!(chat.ask("large price"), "Rug (L) is Rs. 150.");
    let rows: String = (1..=5).map(|n| format!("Rug,{n}00,{n}0\n")).collect();
    let mut chat = Chat::with(shop(&format!("name,price,size\n{rows}")));
    assert_eq!(chat.ask("how much"), "Rug costs from Rs. 100 to Rs. 500, depending on the option.");
}

#[test]
fn photos_come_first_and_are_never_passed_off_as_another_view() {
    let mut chat = Chat::sample();
    assert_eq!(
        chat.ask("send a photo of the black hoodie in L"),
        "<hoodie-black.png> | <hoodie-black-back.png> | Here is Fleece Hoodie (Black L)."
    );
    assert_eq!(chat.ask("back pic"), "<hoodie-black-back.png> | Here is Fleece Hoodie (Black).");
    assert!(
        chat.ask("maroon back pic")
            .starts_with("<hoodie-maroon.png> | I have no photo of that exact one.")
    );
    assert_eq!(
        Chat::with(shop("name,price\nRug,100\n")).ask("a photo of the rug"),
        "Sorry, I have no photo of Rug."
    );
}

#[test]
fn a_choice_is_answered_by_tap_even_after_the_chat_has_moved_on() {
    let mut chat = Chat::sample();
    let choice = chat.say("how much is the jacket");
    assert_eq!(
        screen(&choice),
        "Do you mean Down Jacket or Denim Jacket? | [Down Jacket][Denim Jacket]"
    );
    let Some(ReplyPart::QuickReplies(replies)) = choice.reply.last() else { panic!("{choice:?}") };
    let tap = CustomerMessage {
        payload: Some(replies[1].payload.clone()),
        ..CustomerMessage::typed("Denim Jacket")
    };
    chat.say("hoodie photo");
    assert_eq!(screen(&chat.send(tap.clone())), "Denim Jacket is Rs. 3,100.");

    chat.shop = shop("name,price\nRug,100\n");
    assert!(screen(&chat.send(tap)).starts_with("I couldn't match that"));
}

#[test]
fn a_choice_is_answered_by_typing() {
    for answer in ["denim", "the second one"] {
        let mut chat = Chat::sample();
        chat.say("a photo of the jacket please");
        assert_eq!(chat.ask(answer), "<jacket-denim.png> | Here is Denim Jacket.");
    }
}

#[test]
fn the_last_product_is_not_priced_for_something_else() {
    let story = CustomerMessage {
        context: Some(Context::Story { id: "1".into() }),
        ..CustomerMessage::typed("pp")
    };
    let picture = with_attachment(AttachmentKind::Image, "yo kati");
    for (hours, message) in [
        (0, story),
        (0, picture),
        (0, CustomerMessage::typed("laptop ko price")),
        (7, CustomerMessage::typed("pp")),
    ] {
        let mut chat = Chat::sample();
        chat.say("hoodie kati");
        chat.wait_hours(hours);
        let turn = chat.send(message);
        assert!(turn.product.is_none() && !screen(&turn).contains("Rs."), "{turn:?}");
    }
}

#[test]
fn an_ad_names_the_product_by_its_title() {
    let context =
        Some(Context::Ad { id: "1".into(), title: Some("Dhaka Topi".into()), post_id: None });
    let turn = Chat::sample().send(CustomerMessage { context, ..CustomerMessage::typed("pp") });
    assert_eq!(screen(&turn), "Dhaka Topi ko price Rs. 650 ho hajur.");
}

#[test]
fn the_holding_line_is_said_once_and_gestures_get_nothing() {
    let mut chat = Chat::sample();
    let (first, second) = (chat.say("can you gift wrap"), chat.say("for a birthday"));
    assert!(screen(&first).starts_with("I can't answer that") && second.reply.is_empty());
    assert_eq!([first.answered_by, second.answered_by], [AnsweredBy::Owner; 2]);
    chat.wait_hours(2);
    for kind in [AttachmentKind::Sticker, AttachmentKind::ThumbsUp] {
        let turn = chat.send(with_attachment(kind, ""));
        assert_eq!((turn.reply, turn.answered_by), (vec![], AnsweredBy::Rules));
    }
    assert!(matches!(first.effects[..], [Effect::CallOwner { .. }]) && second.effects.is_empty());
    let [first, second] = [(); 2].map(|()| chat.send(with_attachment(AttachmentKind::Audio, "")));
    assert_eq!(screen(&first), "I can't listen to voice notes. Could you type it?");
    assert_eq!(second.reply, first.reply);
    assert!(matches!(first.effects[..], [Effect::CallOwner { .. }]) && second.effects.is_empty());
}

#[test]
fn what_cannot_be_read_is_answered_and_is_not_the_last_product() {
    use AttachmentKind::*;
    for kind in [Image, Video, Audio, File, Share, StoryMention, Product, Unknown] {
        let mut chat = Chat::sample();
        chat.play("I want to order the dhaka topi => x 1");
        assert_ne!(chat.send(with_attachment(kind, "")).reply, [], "{kind:?}");
        chat.play("yo kati? => !Rs. 650\nyo pani 2 ota pathaidinu => !x 2 | !x 3");
    }
}

#[test]
fn an_owner_can_reword_a_reply_and_a_bad_template_stops_the_shop() {
    let open = |name: &str, text: &str| {
        let wording = [(Language::English, [(name.to_owned(), text.to_owned())].into())].into();
        Shop::new(
            ShopProfile { wording, ..ShopProfile::default() },
            import(sample::PRODUCTS_CSV).catalog,
        )
    };
    let shop = open("price", "Just {{ price }}!").unwrap();
    assert!(shop.copy().contains(&("english.price".into(), "Just {{ price }}!".into())));
    assert_eq!(Chat::with(shop).ask("how much is the hoodie"), "Just Rs. 2,200!");
    for (name, text, cause) in [
        ("prize", "x", "no such reply"),
        ("price", "{{ cost }}", "{{ cost }}"),
        ("price", "{% if", "syntax"),
    ] {
        let error = open(name, text).unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains(name), "{error}");
    }
}

#[test]
fn a_shop_can_be_shared_and_an_empty_state_loads() {
    let shop = std::sync::Arc::new(shop(sample::PRODUCTS_CSV));
    assert_eq!(std::thread::spawn(move || shop.catalog().products.len()).join().unwrap(), 7);
    assert_eq!(
        serde_json::from_str::<DialogueState>(r#"{"later":1}"#).unwrap(),
        DialogueState::default()
    );
}
