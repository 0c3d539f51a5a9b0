//! Measures understanding on model-labelled messages, which are not part of the repository.
//!
//! `KRAMIK_CORPUS` names the folder that holds `messages/` and `catalogues/`. `KRAMIK_SOURCES`
//! limits the run to some sources, parted by commas, and `KRAMIK_MISSES` prints what was missed.

use std::collections::{BTreeMap, BTreeSet};
use std::env::var;

use kramik_commerce::{Catalog, ReadOptions, StockLedger};
use kramik_core::Timestamp;
use kramik_core::event::CustomerMessage;
use kramik_shop::{
    AnsweredBy, DialogueState, Intent, Shop, ShopInfo, ShopProfile, Situation, Turn, sample,
};

struct Row {
    text: String,
    intents: BTreeSet<Intent>,
    source: String,
}

#[derive(Default)]
struct Tally {
    rows: usize,
    right: usize,
    shopping: usize,
    answered: usize,
}

fn corpus(path: &str) -> String {
    let folder = var("KRAMIK_CORPUS").expect("KRAMIK_CORPUS names the corpus folder");
    std::fs::read_to_string(format!("{folder}/{path}")).unwrap()
}

fn rows() -> Vec<Row> {
    let files = ["written", "found"].map(|name| corpus(&format!("messages/{name}.tsv")));
    let row = |line: &str| {
        let cells: Vec<_> = line.split('\t').collect();
        let intents = cells[1].split('+').map(|name| serde_json::from_value(name.into()).unwrap());
        Row { text: cells[0].into(), intents: intents.collect(), source: cells[2].into() }
    };
    let only = var("KRAMIK_SOURCES").ok();
    let is_chosen =
        |row: &Row| only.as_ref().is_none_or(|only| only.split(',').any(|it| it == row.source));
    files.iter().flat_map(|file| file.lines().skip(1)).map(row).filter(is_chosen).collect()
}

fn open(file: &str) -> Shop {
    let info = ShopInfo {
        location: Some("New Road".into()),
        hours: Some("10 to 7".into()),
        returns: Some("Exchange within a week.".into()),
        size_chart: Some("chart.png".into()),
        ..ShopInfo::default()
    };
    let catalog = Catalog::read(file.as_bytes(), &ReadOptions::default()).unwrap().catalog;
    Shop::new(ShopProfile { info, ..ShopProfile::default() }, catalog).unwrap()
}

/// The settings above hold no amount, so each must be a price of the product named, or of any
/// product where cards are shown.
fn assert_amounts(shop: &Shop, turn: &Turn, message: &str) {
    let is_browsing = turn.intents.contains(&Intent::Browse);
    let mut text = turn.reply.iter().flat_map(|part| part.copy()).collect::<Vec<_>>().join(" ");
    let currency = &shop.profile().currency;
    let products = shop.catalog().products.iter();
    let named = products.filter(|product| is_browsing || text.contains(&product.name));
    let variants = named.flat_map(|product| &product.variants);
    let amounts: BTreeSet<_> = variants.flat_map(|it| [Some(it.price), it.was]).flatten().collect();
    for &amount in amounts.iter().rev() {
        for written in [currency.format(amount), currency.format_devanagari(amount)] {
            text = text.replace(&written, "¤");
        }
    }
    let is_cut_short = text.split('¤').skip(1).any(|rest| rest.starts_with(char::is_numeric));
    assert!(!text.contains("Rs.") && !text.contains("रु.") && !is_cut_short, "{message}: {text}");
}

fn measure(shop: &Shop) -> BTreeMap<String, Tally> {
    use Intent::*;
    let mut tallies = BTreeMap::<String, Tally>::new();
    let ledger = StockLedger::default();
    for row in rows() {
        let situation = Situation::plain(Timestamp::default(), &ledger);
        let message = CustomerMessage::typed(&row.text);
        let turn = shop.respond(&DialogueState::default(), &message, &situation);
        assert_amounts(shop, &turn, &row.text);
        let is_right = turn.intents.iter().copied().collect::<BTreeSet<_>>() == row.intents;
        let answerable =
            [Price, Availability, Photo, SizeChart, Browse, Discount, Location, Hours, Returns];
        let is_shopping = row.intents.iter().all(|intent| answerable.contains(intent));
        let is_answered = turn.answered_by == AnsweredBy::Rules && !turn.reply.is_empty();
        if var("KRAMIK_MISSES").is_ok() && (!is_right || (is_shopping && !is_answered)) {
            println!("{} {:?}: {:?} {:?}", row.text, row.intents, turn.intents, turn.answered_by);
        }
        let tally = tallies.entry(row.source).or_default();
        tally.rows += 1;
        tally.right += usize::from(is_right);
        tally.shopping += usize::from(is_shopping);
        tally.answered += usize::from(is_shopping && is_answered);
    }
    tallies
}

#[test]
#[ignore = "needs the corpus"]
fn intents_are_right_and_no_amount_is_invented() {
    let apparel = corpus("catalogues/shopify_apparel.csv");
    let mut totals = Vec::new();
    for (name, file) in [("sample", sample::PRODUCTS_CSV), ("Shopify apparel", &apparel)] {
        let tallies = measure(&open(file));
        println!("\n{name} catalogue: source, intents right, shopping messages answered by rules");
        for (source, it) in &tallies {
            println!("{source:14} {:3}/{:<3} {:3}/{}", it.right, it.rows, it.answered, it.shopping);
        }
        let sum = |part: fn(&Tally) -> usize| tallies.values().map(part).sum::<usize>();
        let right = 100 * sum(|it| it.right) / sum(|it| it.rows);
        totals.push((right, 100 * sum(|it| it.answered) / sum(|it| it.shopping)));
    }
    assert!(totals.iter().all(|&(right, answered)| right >= 85 && answered >= 80), "{totals:?}");
}
