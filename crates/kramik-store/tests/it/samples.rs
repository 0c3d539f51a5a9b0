//! Records to put in a store.

use kramik_core::conversation::Writes;
use kramik_core::event::{CustomerMessage, Event};
use kramik_core::inbox::{Entry, EntryKey};
use kramik_core::job::Job;
use kramik_core::lane::{Part, PartState, Retries};
use kramik_core::message::{Author, Content, Outgoing};
use kramik_core::order::{Order, OrderItem, OrderWrite};
use kramik_core::{AccountId, Address, ConversationId, PartSeq, ReplyId, Timestamp};
use kramik_store::*;

pub const NOW: Timestamp = Timestamp::from_seconds(1_800_000_000);

pub fn account() -> AccountId {
    AccountId::new("1001")
}

pub fn customer(id: &str) -> Address {
    Address::Customer(id.into())
}

pub fn event(key: u128, event: Event) -> NewEntry {
    NewEntry { entry: Entry::Event { event, stamp: NOW }, ..message(key, &["7"]) }
}

pub fn message(key: u128, addresses: &[&str]) -> NewEntry {
    NewEntry {
        account: account(),
        shop: Some("himal".into()),
        addresses: addresses.iter().map(|id| customer(id)).collect(),
        key: EntryKey(key.to_be_bytes()),
        received_at: NOW,
        entry: Entry::Event { event: Event::Message(CustomerMessage::typed("pp")), stamp: NOW },
        body: None,
        forward: None,
        erases: None,
        name: None,
        author: None,
        files: Vec::new(),
    }
}

pub fn reply(key: u128) -> NewEntry {
    let outgoing = Outgoing {
        reply: ReplyId::new("r"),
        author: Author::Bot,
        messages: vec![Content::Text("hi".into()).into()],
        caller: Default::default(),
    };
    NewEntry { entry: Entry::Reply { outgoing, fingerprint: "f".into() }, ..message(key, &["7"]) }
}

pub fn part(seq: i64, state: PartState) -> Part {
    Part {
        seq: PartSeq(seq),
        reply: ReplyId::new("r"),
        author: Author::Bot,
        message: Content::Text(format!("part {seq}")).into(),
        retries: Retries { attempts: u32::from(state != PartState::Queued), ..Retries::default() },
        state,
        pieces: None,
        queued_at: NOW,
        journey: Default::default(),
        caller: Default::default(),
        joined: Vec::new(),
        lingers_until: None,
    }
}

pub async fn append(store: &Store, entry: NewEntry) -> (ConversationId, i64) {
    match store.append(vec![entry]).await.unwrap().remove(0) {
        Appended::Stored { conversation, entry } => (conversation, entry.seq),
        other => panic!("not stored: {other:?}"),
    }
}

pub fn order(number: u32, quantity: u32) -> Order {
    let item = OrderItem {
        product: "hoodie".into(),
        variant: "size=l".into(),
        quantity,
        sheet_stock: Some(3),
        ..OrderItem::default()
    };
    Order { shop: "himal".into(), number, items: vec![item], ..Order::default() }
}

pub fn placing(order: Order) -> Writes {
    Writes { cursor: 1, orders: vec![OrderWrite::Place(Box::new(order))], ..Writes::default() }
}

pub fn job(key: &str) -> Job {
    Job { key: key.into(), kind: "alert".into(), payload: "{}".into(), due: NOW, attempts: 0 }
}

/// Every pending conversation that this node is given, in one page.
pub async fn pending(store: &Store) -> Vec<Pending> {
    store.pending(NOW, ConversationId(0), 1000).await.unwrap()
}
