//! Whatever is read from a webhook can be stored, read back, forwarded and answered.
#![no_main]

use std::sync::LazyLock;

use kramik_commerce::{Catalog, ReadOptions, StockLedger};
use kramik_core::compose::{Layout, compose};
use kramik_core::event::Event;
use kramik_core::{Channel, Timestamp};
use kramik_meta::{forwarded, webhook};
use kramik_shop::{DialogueState, Shop, ShopProfile, Situation, sample};

static SHOP: LazyLock<Shop> = LazyLock::new(|| {
    let import = Catalog::read(sample::PRODUCTS_CSV.as_bytes(), &ReadOptions::default()).unwrap();
    Shop::new(ShopProfile::default(), import.catalog).unwrap()
});

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    for inbound in webhook::read(body).unwrap_or_default() {
        let stored = serde_json::to_string(&inbound.event).unwrap();
        assert_eq!(serde_json::from_str::<Event>(&stored).unwrap(), inbound.event);
        forwarded::as_the_bot_knows_it(&inbound.body, |id| Some(vec![id.into(), id.into()]));
        if let Event::Message(message) = &inbound.event {
            let ledger = StockLedger::default();
            let situation = Situation::plain(Timestamp::from_seconds(1_800_000_000), &ledger);
            let reply = SHOP.respond(&DialogueState::default(), message, &situation).reply;
            if !reply.is_empty() {
                compose(&reply, Layout::Auto, Channel::WhatsApp.spec()).unwrap();
            }
        }
    }
});
