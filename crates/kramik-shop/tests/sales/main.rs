//! Plays whole buying conversations in shops of many trades, and judges the orders.
//!
//! `docs/contributor/accuracy.md` describes a batch and how a buyer behaves. `KRAMIK_SALES`
//! names a folder to play in place of the batches here, and `KRAMIK_CHATS` prints every chat.

mod buyer;
mod phone;
mod script;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use kramik_commerce::text::ascii_digit;
use kramik_commerce::{Catalog, Money, ReadOptions};
use kramik_core::order::Order;
use kramik_shop::{DeliveryZone, Shop, ShopProfile};

use crate::buyer::Buyer;
use crate::phone::Phone;
use crate::script::{Batch, Script, Shelf, Trade, plain};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Right,
    WrongOrder,
    HandedToAPerson,
    LostSilently,
}

fn open(trade: &Trade, sheet: &[u8]) -> Shop {
    let zone = |places: &[&str], rupees: u64| DeliveryZone {
        places: places.iter().map(|&place| place.to_owned()).collect(),
        charge: Money::from_minor(rupees * 100),
        days: Some("2-4".into()),
        cod: true,
        advance: None,
    };
    let delivery = vec![zone(&["valley"], 120), zone(&[], 270)];
    let profile = ShopProfile { info: trade.info.clone(), delivery, ..ShopProfile::default() };
    let import = Catalog::read(sheet, &ReadOptions::default());
    // A refused sheet sells nothing, and so counts against the shop.
    let import = import.inspect_err(|error| println!("{}: {error}", trade.sheet));
    Shop::new(profile, import.map(|import| import.catalog).unwrap_or_default()).unwrap()
}

fn is_right(order: &Order, script: &Script, shelf: &Shelf) -> bool {
    let lines = order.items.iter();
    let lines: Vec<_> = lines
        .map(|it| (shelf.packed(&it.name, &it.label, it.sku.as_deref()), it.quantity))
        .collect();
    let digits: String =
        script.phone.chars().map(ascii_digit).filter(char::is_ascii_digit).collect();
    let note = plain(order.note.as_deref().unwrap_or_default());
    lines.len() == script.wants.len()
        && script.wants.iter().all(|it| lines.contains(&(Some(shelf.wanted(it)), it.quantity)))
        && order.total == (script.total * 100.0).round() as u64
        && digits.ends_with(&order.phone)
        && script.note.iter().all(|words| note.contains(&plain(words)))
}

/// The words of the name and the address that the order lacks. They do not decide the outcome.
fn lost_words(order: &Order, script: &Script) -> Vec<String> {
    let lost = |fact: &str, stored: &str| -> Vec<String> {
        let (fact, stored) = (plain(fact), plain(stored));
        fact.split([' ', ',']).filter(|word| !stored.contains(word)).map(str::to_owned).collect()
    };
    [lost(&script.name, &order.name), lost(&script.address, &order.address)].concat()
}

fn judge(phone: &Phone, script: &Script, shelf: &Shelf) -> Outcome {
    match &phone.orders[..] {
        [] if script.wants.is_empty() && phone.was_answered => Outcome::Right,
        [] if phone.owner_was_told => Outcome::HandedToAPerson,
        [] => Outcome::LostSilently,
        [order] if is_right(order, script, shelf) => Outcome::Right,
        _ => Outcome::WrongOrder,
    }
}

/// Plays a batch, prints the chats that went badly, and demands what a shop owner would.
fn assert_sells(folder: &Path) {
    let read = |name: &str| std::fs::read(folder.join(name)).unwrap();
    let batch: Batch = serde_json::from_slice(&read("sales.json")).unwrap();
    let mut tally = BTreeMap::<Outcome, usize>::new();
    let (mut with_lost_words, mut with_alert) = (0, 0);
    for (id, trade) in &batch.shops {
        let scripts = || batch.conversations.iter().filter(|script| script.shop == *id);
        let wants = scripts().flat_map(|it| it.wants.iter().chain(it.first_wants.iter().flatten()));
        let named: Vec<_> = wants.flat_map(|wanted| &wanted.is).map(|cell| plain(cell)).collect();
        let sheet = read(&trade.sheet);
        let shop = Arc::new(open(trade, &sheet));
        let shelf = Shelf::read(&sheet, &trade.columns, &named);
        for script in scripts() {
            let mut phone = Phone::new(shop.clone());
            Buyer::play(script, &shelf, &mut phone);
            let outcome = judge(&phone, script, &shelf);
            let lost: Vec<_> = phone.orders.iter().flat_map(|it| lost_words(it, script)).collect();
            *tally.entry(outcome).or_default() += 1;
            with_lost_words += usize::from(!lost.is_empty());
            with_alert += usize::from(phone.owner_was_told && outcome == Outcome::Right);
            if outcome != Outcome::Right
                || !lost.is_empty()
                || std::env::var("KRAMIK_CHATS").is_ok()
            {
                let wants: Vec<_> = script.wants.iter().map(|it| (&it.is, it.quantity)).collect();
                println!(
                    "{} {outcome:?}, wants {wants:?} {:?}, lost {lost:?}",
                    script.id, script.note
                );
                println!("{}", phone.transcript);
            }
        }
    }
    println!("{}: {tally:?}", folder.display());
    println!(
        "{with_lost_words} orders lack a word of the details; {with_alert} right ones alerted"
    );
    let count = |outcome| tally.get(&outcome).copied().unwrap_or(0);
    assert_eq!((count(Outcome::WrongOrder), count(Outcome::LostSilently)), (0, 0));
    assert!(count(Outcome::Right) * 10 >= batch.conversations.len() * 9);
}

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_sells() {
    let corpus = std::env::var("KRAMIK_CORPUS").expect("KRAMIK_CORPUS names the corpus folder");
    assert_sells(&Path::new(&corpus).join("sales"));
}

#[test]
fn every_batch_sells() {
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sales/batches");
    let folders: Vec<_> = match std::env::var("KRAMIK_SALES") {
        Ok(folder) => vec![folder.into()],
        Err(_) => own.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect(),
    };
    assert!(!folders.is_empty());
    folders.iter().for_each(|folder| assert_sells(folder));
}
