//! Whatever the catalogue, what the shop offers leads to exactly that variant.

use kramik_commerce::catalog::{Product, Variant};
use kramik_core::event::CustomerMessage;
use kramik_core::reply::{ButtonAction, QuickReply, ReplyPart};
use kramik_shop::Turn;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use crate::chat::{Chat, screen};

/// Names and values that read as numbers, keywords, each other, or nothing at all.
const NAMES: &[&str] = &[
    "Car Charger",
    "iPhone 15 Pro Cover",
    "iPhone 15 Pro Max Cover",
    "Cancel Stamp",
    "2 in 1 Shampoo",
    "No. 7 Cream",
    "फोन कभर",
    "Photo Frame",
    "Hand-knotted Tibetan Wool Meditation Cushion, Round",
    "Hand-knotted Tibetan Wool Meditation Cushion, Square",
    "Salt & Pepper Set",
    "Delivery Bag",
];
const TITLES: &[&str] = &["Size", "Colour", "Shade", "Model", "Pack size", "Flavour", "Grade"];
const VALUES: &[&str] = &[
    "1",
    "2",
    "6",
    "A",
    "A+",
    "Yes",
    "No",
    "M",
    "Medium",
    "Black",
    "Kalo",
    "Matte Black",
    "500 g",
    "0.5 kg",
    "5 kg",
    "64GB",
    "2 pcs",
    "🌶",
    "🌶🌶",
    "रातो",
    "COD",
    "Thanks",
    "With stand",
    "Without stand",
    "Samsung Galaxy S24 Ultra 5G",
    "Samsung Galaxy S24 Ultra 4G",
];
const MAX_BUTTONS: usize = 10;

/// A sheet of some products, each with some combinations of up to three options.
fn sheet() -> impl Strategy<Value = String> {
    let row = prop::collection::vec(prop::option::weighted(0.85, select(VALUES)), 3);
    let rows = prop::collection::vec(prop::collection::btree_set(row, 1..14), 3);
    (subsequence(NAMES, 1..=3), subsequence(TITLES, 1..=3), rows).prop_map(
        |(names, titles, rows)| {
            let mut sheet = csv::Writer::from_writer(Vec::new());
            sheet.write_record(["Name", "Price"].iter().chain(&titles)).unwrap();
            let mut seen = std::collections::HashSet::new();
            for (name, rows) in names.into_iter().zip(rows) {
                for row in rows {
                    let values: Vec<_> =
                        row[..titles.len()].iter().map(|it| it.unwrap_or("")).collect();
                    if seen.insert((name, values.clone())) {
                        let price = (100 + 10 * seen.len()).to_string();
                        sheet.write_record([name, &price].iter().chain(&values)).unwrap();
                    }
                }
            }
            String::from_utf8(sheet.into_inner().unwrap()).unwrap()
        },
    )
}

fn offers(turn: &Turn) -> Vec<QuickReply> {
    let of_part = |part: &ReplyPart| match part {
        ReplyPart::QuickReplies(replies) => replies.clone(),
        ReplyPart::Cards(cards) => (cards.iter())
            .filter_map(|card| match &card.buttons.first()?.action {
                ButtonAction::Payload(payload) => {
                    Some(QuickReply { title: card.title.clone(), payload: payload.clone() })
                }
                ButtonAction::Url(_) => None,
            })
            .collect(),
        _ => Vec::new(),
    };
    turn.reply.iter().flat_map(of_part).collect()
}

/// Follows every offer to an order, and gives each order's price with the titles that led to it.
fn explore(
    chat: &mut Chat,
    turn: &Turn,
    path: &[String],
    is_typed: bool,
) -> Vec<(u64, Vec<String>)> {
    let offers = offers(turn);
    if offers.is_empty() {
        chat.play("Sita Rai, 9800000001, Kalanki chowk => 9800000001\nyes => #");
        let order = chat.orders.remove(0);
        assert_eq!((order.items.len(), order.items[0].quantity), (1, 1), "{path:?}");
        return vec![(order.items[0].unit_price, path.to_vec())];
    }
    assert!(path.len() < 5, "{path:?} leads round in a circle: {}", screen(turn));
    let state = chat.state.clone();
    let follow = |offer: QuickReply| {
        chat.state = state.clone();
        let payload = Some(offer.payload).filter(|_| !is_typed);
        let turn = chat.send(CustomerMessage { payload, ..CustomerMessage::typed(&offer.title) });
        explore(chat, &turn, &[path, &[offer.title]].concat(), is_typed)
    };
    offers.into_iter().flat_map(follow).collect()
}

/// Whether a title is made of the variant's own values, or is cut short, or stands for none.
fn describes(title: &str, variant: &Variant) -> bool {
    // Titles that would be alike are numbered.
    let title = title.split_once(". ").map_or(title, |(_, rest)| rest);
    let mut values: Vec<_> = variant.options.iter().map(|it| it.value.as_str()).collect();
    values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    let rest = values.iter().fold(title.to_owned(), |rest, value| rest.replacen(value, "", 1));
    rest.trim().is_empty() || title.contains('…') || title == "Regular"
}

fn has_many_values(product: &Product) -> bool {
    product.variants.len() > MAX_BUTTONS
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        max_shrink_iters: 64,
        rng_seed: RngSeed::Fixed(13),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Every variant has its own price, which tells the orders apart.
    #[test]
    fn each_offer_leads_to_its_own_variant_tapped_or_typed(sheet in sheet()) {
        let mut chat = Chat::selling(&sheet, "");
        for product in chat.shop.catalog().products.clone() {
            let [tapped, typed] = [false, true].map(|is_typed| {
                chat.state = Default::default();
                chat.say("hello, how are you?");
                let payload = Some(format!("order:{}", product.id));
                let turn = chat.send(CustomerMessage { payload, ..CustomerMessage::default() });
                explore(&mut chat, &turn, &[], is_typed)
            });
            prop_assert_eq!(&tapped, &typed);
            let mut left: Vec<_> = product.variants.iter().collect();
            for (price, path) in &tapped {
                let at = left.iter().position(|variant| variant.price.minor() == *price);
                let variant = left.remove(at.expect("each path ends at a variant of its own"));
                prop_assert!(path.iter().all(|it| describes(it, variant)), "{path:?} {variant:?}");
            }
            prop_assert!(left.is_empty() || has_many_values(&product), "not offered: {left:?}");
        }
    }

    #[test]
    fn each_listed_product_is_reached_by_its_title(sheet in sheet()) {
        let mut chat = Chat::selling(&sheet, "");
        let turn = chat.say("what do you sell?");
        let (state, products) = (chat.state.clone(), chat.shop.catalog().products.clone());
        for product in &products {
            chat.state = state.clone();
            prop_assert!(screen(&turn).contains(product.name.split(',').next().unwrap()));
            let turn = chat.say(&format!("I want to order {}", product.name));
            for (price, path) in explore(&mut chat, &turn, &[], true) {
                let is_own = product.variants.iter().any(|it| it.price.minor() == price);
                prop_assert!(is_own, "{} by {path:?}", product.name);
            }
        }
    }
}
