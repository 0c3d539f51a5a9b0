//! Seeded properties that hold whatever the file or the message.

use kramik_commerce::{Catalog, Currency, Money, ReadOptions};
use kramik_shop::{Shop, ShopProfile, sample};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::chat::Chat;

fn message() -> impl Strategy<Value = String> {
    let known = "hudi|jacket|pant|kati|cha|6|L|xl|32|kalo|photo|back|haina|ra|yo|dosro|हुडी|कति|को|delivery|t|,";
    prop::collection::vec(
        prop_oneof![4 => known, 1 => "\\PC{0,6}", 1 => "[a-z]{1,9}", 1 => "[ऀ-ॿ]{1,6}"],
        0..9,
    )
    .prop_map(|words| words.join(" "))
}

fn order_message() -> impl Strategy<Value = String> {
    let piece = "hoodie|thermos|jacket|black|L|M|2 ota|haina|not|ra|matra|pani|order|chaiyo|Sita Rai|naam|address|9800000001|98000|kalanki|jumla|chowk|near|call garnu|cancel|kati|cod|,|\\?|\n";
    let pieces = prop::collection::vec(prop_oneof![8 => piece, 1 => "\\PC{0,4}"], 0..7);
    prop_oneof![4 => pieces.prop_map(|pieces| pieces.join(" ")), 2 => "yes", 1 => "thermos chaiyo, Sita Rai, 9800000001, kalanki"]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_file_is_refused_or_opens_a_shop(damage in prop::collection::vec((0..sample::PRODUCTS_CSV.len(), any::<u8>()), 0..12)) {
        let mut file = sample::PRODUCTS_CSV.as_bytes().to_vec();
        damage.into_iter().for_each(|(at, byte)| file[at] = byte);
        if let Ok(import) = Catalog::read(&file, &ReadOptions::default()) {
            prop_assert!(Shop::new(ShopProfile::default(), import.catalog).is_ok());
        }
    }

    #[test]
    fn an_order_adds_up_and_its_total_was_the_last_one_shown(messages in prop::collection::vec(order_message(), 1..16)) {
        let (mut chat, mut last_reply) = (crate::stories::chat(), String::new());
        for message in messages {
            let count = chat.orders.len();
            let shown = crate::chat::screen(&chat.say(&message));
            if let Some(order) = chat.orders.first().filter(|_| chat.orders.len() > count) {
                let goods: u64 = order.items.iter().map(|item| item.unit_price * u64::from(item.quantity)).sum();
                prop_assert_eq!(order.total, goods + order.delivery_charge);
                let (total, rupees) = (Money::from_minor(order.total), Currency::default());
                prop_assert!(last_reply.contains(&rupees.format(total)) || last_reply.contains(&rupees.format_devanagari(total)), "{last_reply}");
            }
            if !shown.is_empty() {
                last_reply = shown;
            }
        }
    }

    #[test]
    fn every_amount_in_a_reply_is_the_named_products(messages in prop::collection::vec(message(), 1..20)) {
        let mut chat = Chat::sample();
        for message in messages {
            let turn = chat.say(&message);
            let products = chat.shop.catalog().products.iter();
            let shown = crate::chat::screen(&turn);
            let named = products.filter(|product| shown.contains(&product.name));
            let amounts = named.flat_map(|product| &product.variants).flat_map(|variant| [Some(variant.price), variant.was]);
            let (mut text, rupees) = (shown.clone(), Currency::default());
            for amount in amounts.flatten() {
                text = text.replace(&rupees.format(amount), "").replace(&rupees.format_devanagari(amount), "");
            }
            prop_assert!(!text.contains("Rs.") && !text.contains("रु.") && !turn.intents.is_empty(), "{message}: {text}");
        }
    }
}
