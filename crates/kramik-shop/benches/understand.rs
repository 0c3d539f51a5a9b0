//! Times a whole turn, from text to reply, in a shop with 10,000 variants.

use std::hint::black_box;
use std::time::{Duration, Instant};

use kramik_commerce::{Catalog, ReadOptions, StockLedger};
use kramik_core::Timestamp;
use kramik_core::event::CustomerMessage;
use kramik_shop::{DialogueState, Shop, ShopProfile, Situation};

const LINES: &str = "Annapurna Bagmati Dolpo Everest Gandaki Gosaikunda Helambu Ilam Janaki \
    Karnali Khaptad Koshi Langtang Lumbini Makalu Manang Manaslu Mustang Namche Phewa Rara Rolwaling \
    Sagarmatha Tilicho Trishuli";
const CLOTHS: &str = "Cotton Fleece Denim Linen Silk Wool Hemp Velvet Nylon Leather";
const GOODS: &str = "Hoodie Jacket Kurta Saree Shirt Pants Shawl Sweater Cap Bag";
const MESSAGES: [&str; 13] = [
    "pp",
    "namaste",
    "mustang fleece hudi ko price kati ho",
    "kalo jyaket L ma xa?",
    "मनाङ सिल्क साडीको मूल्य कति हो?",
    "makalu denim jacket ra rara wool cap ko rate",
    "2 hajar samma ko rato kurtha haru dekhaunu",
    "sasto khalko kei cha",
    "Can I see the back of the Dolpo hemp bag?",
    "hlo\nlumbini linen shirt\nM xa? kti ho",
    "laptop paincha",
    "mustang fleece hudi L euta pathaidinu, Sita Rai, 9800000001, kalanki chowk",
    "asti magako sweater ajhai aayena, pokhara samma kati din lagcha bhanera sodheko thiye hajur",
];
const ROUNDS: usize = if cfg!(debug_assertions) { 20 } else { 1_000 };

/// 2,500 products of four variants each. Every word is shared by at least a hundred names.
fn shop() -> Shop {
    let mut sheet = String::from("name,price,color,size,category\n");
    for (at, line) in LINES.split_whitespace().enumerate() {
        for cloth in CLOTHS.split(' ') {
            for goods in GOODS.split(' ') {
                let price = 900 + 100 * at;
                sheet += &format!("{line} {cloth} {goods},{price},Black;Red,M;L,{goods}\n");
            }
        }
    }
    let import = Catalog::read(sheet.as_bytes(), &ReadOptions::default()).unwrap();
    let variants: usize = import.catalog.products.iter().map(|it| it.variants.len()).sum();
    assert_eq!(variants, 10_000);
    Shop::new(ShopProfile::default(), import.catalog).unwrap()
}

fn report(times: &mut [Duration], label: &str) {
    times.sort();
    let micros = |percent: usize| times[(times.len() - 1) * percent / 100].as_micros();
    println!("{:>7} {:>7}  {label}", micros(50), micros(99));
}

fn main() {
    let (shop, state, ledger) = (shop(), DialogueState::default(), StockLedger::default());
    let situation = Situation::plain(Timestamp::default(), &ledger);
    println!(" p50 µs  p99 µs  message");
    let mut all = Vec::new();
    for text in MESSAGES {
        let message = CustomerMessage::typed(text);
        let time = |_| {
            let start = Instant::now();
            black_box(shop.respond(&state, black_box(&message), &situation));
            start.elapsed()
        };
        let mut times: Vec<_> = (0..ROUNDS).map(time).collect();
        report(&mut times, &text.replace('\n', " / "));
        all.extend(times);
    }
    report(&mut all, "all messages");
}
