//! Each line is one message of a chat. Every reply can be sent, and every order adds up.
#![no_main]

use std::sync::LazyLock;

use kramik_commerce::{Catalog, ReadOptions, StockLedger};
use kramik_core::compose::{Layout, compose};
use kramik_core::event::CustomerMessage;
use kramik_core::{Channel, Timestamp};
use kramik_shop::{DialogueState, Effect, Shop, ShopProfile, Situation, sample};

static SHOP: LazyLock<Shop> = LazyLock::new(|| {
    let import = Catalog::read(sample::PRODUCTS_CSV.as_bytes(), &ReadOptions::default()).unwrap();
    let zones = r#"[{"places": ["valley"], "charge": 100}, {"charge": 250}]"#;
    let delivery = serde_json::from_str(zones).unwrap();
    Shop::new(ShopProfile { delivery, ..ShopProfile::default() }, import.catalog).unwrap()
});

libfuzzer_sys::fuzz_target!(|chat: &str| {
    let (mut state, ledger) = (DialogueState::default(), StockLedger::default());
    let situation = Situation::plain(Timestamp::from_seconds(1_800_000_000), &ledger);
    for line in chat.lines().take(8) {
        let turn = SHOP.respond(&state, &CustomerMessage::typed(line), &situation);
        if !turn.reply.is_empty() {
            compose(&turn.reply, Layout::Auto, Channel::Instagram.spec()).unwrap();
        }
        for effect in &turn.effects {
            if let Effect::PlaceOrder(order) = effect {
                let goods = order.items.iter().map(|it| it.unit_price * u64::from(it.quantity));
                assert_eq!(order.total, goods.sum::<u64>() + order.delivery_charge);
                assert!(order.total > order.delivery_charge && order.phone.len() == 10);
            }
        }
        state = serde_json::from_str(&serde_json::to_string(&turn.state).unwrap()).unwrap();
    }
});
