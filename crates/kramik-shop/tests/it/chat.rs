//! A customer to test with.

use std::time::Duration;

use kramik_commerce::{Catalog, Import, ReadOptions, StockLedger};
use kramik_core::Timestamp;
use kramik_core::event::{Attachment, AttachmentKind, CustomerMessage};
use kramik_core::order::{Order, OrderStatus};
use kramik_core::picture::{PhotoMatches, ShopPhoto};
use kramik_core::reply::{MediaSource, ReplyPart};
use kramik_shop::{DialogueState, Effect, Shop, ShopProfile, Situation, Turn, Visibility, sample};

pub fn import(file: impl AsRef<[u8]>) -> Import {
    Catalog::read(file.as_ref(), &ReadOptions::default()).unwrap()
}

pub fn shop(file: &str) -> Shop {
    let profile = ShopProfile {
        name: "Pasal".into(),
        photo_folder: "photos".into(),
        ..ShopProfile::default()
    };
    Shop::new(profile, import(file).catalog).unwrap()
}

pub struct Chat {
    pub shop: Shop,
    pub state: DialogueState,
    pub now: Timestamp,
    /// The newest first.
    pub orders: Vec<Order>,
    pub last_reply: Visibility,
    pub ledger: StockLedger,
}

impl Chat {
    pub fn with(shop: Shop) -> Self {
        Self {
            shop,
            state: DialogueState::default(),
            now: Timestamp::from_seconds(1_800_000_000),
            orders: Vec::new(),
            last_reply: Visibility::Seen,
            ledger: StockLedger::default(),
        }
    }

    pub fn sample() -> Self {
        Self::with(shop(sample::PRODUCTS_CSV))
    }

    /// The sample catalogue, with `[info]`, `[[faqs]]` and `[posts]` as an owner would write them.
    pub fn with_settings(settings: &str) -> Self {
        Self::selling(sample::PRODUCTS_CSV, settings)
    }

    pub fn selling(sheet: &str, settings: &str) -> Self {
        let settings: toml::Table = settings.parse().unwrap();
        fn part<T: serde::de::DeserializeOwned + Default>(settings: &toml::Table, name: &str) -> T {
            settings.get(name).map_or_else(T::default, |value| value.clone().try_into().unwrap())
        }
        let profile = ShopProfile {
            info: part(&settings, "info"),
            faqs: part(&settings, "faqs"),
            posts: part(&settings, "posts"),
            delivery: part(&settings, "delivery"),
            checkout: part(&settings, "checkout"),
            ..Self::sample().shop.profile().clone()
        };
        Self::with(Shop::new(profile, import(sheet).catalog).unwrap())
    }

    pub fn situation(&self) -> Situation<'_> {
        Situation {
            pay_links: None,
            now: self.now,
            last_reply: self.last_reply,
            orders: &self.orders,
            ledger: &self.ledger,
        }
    }

    /// Plays lines of `message => expected | expected | !absent`. `-` expects silence, `OWNER` an
    /// alert, and a message that begins with `[image]` comes with a picture. `[image a.jpg ?b.jpg]` is one
    /// in which the first photo was surely found, and the second perhaps. In `[image ]` none was.
    #[track_caller]
    pub fn play(&mut self, script: &str) {
        let mut faults = Vec::new();
        for line in script.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let (text, expected) = line.split_once(" => ").unwrap();
            let (mut words, mut attachments) = (text, Vec::new());
            while let Some((found, rest)) =
                words.strip_prefix("[image").and_then(|it| it.split_once(']'))
            {
                let (plausible, sure) =
                    found.split_whitespace().partition::<Vec<_>, _>(|it| it.starts_with('?'));
                let listed = |all: Vec<&str>| {
                    all.iter().map(|it| ShopPhoto::Listed(it.replace('?', ""))).collect()
                };
                let matches = (!found.is_empty())
                    .then(|| PhotoMatches { sure: listed(sure), plausible: listed(plausible) });
                attachments
                    .push(Attachment { matches, ..Attachment::new(AttachmentKind::Image, None) });
                words = rest;
            }
            let message = CustomerMessage {
                attachments,
                ..CustomerMessage::typed(words.replace("\\n", "\n"))
            };
            let turn = self.send(message);
            let calls = turn.effects.iter().any(|it| matches!(it, Effect::CallOwner { .. }));
            let shown = screen(&turn) + if calls { " OWNER" } else { "" };
            println!("> {text}\n{shown}");
            let holds = |part: &&str| match part.strip_prefix('!') {
                Some(absent) => !shown.contains(absent),
                None if *part == "-" => shown.is_empty(),
                None => shown.contains(part),
            };
            faults.extend(
                expected
                    .split(" | ")
                    .filter(|part| !holds(part))
                    .map(|part| format!("{text} => {part}")),
            );
        }
        assert_eq!(faults, [""; 0]);
    }

    pub fn wait_hours(&mut self, hours: u64) {
        self.now = self.now + Duration::from_secs(hours * 3_600);
    }

    /// The state passes through JSON between turns, as it does in the store.
    pub fn send(&mut self, message: CustomerMessage) -> Turn {
        let turn = self.shop.respond(&self.state, &message, &self.situation());
        for effect in &turn.effects {
            match effect {
                Effect::PlaceOrder(order) => {
                    self.ledger.record(order);
                    self.orders.insert(0, (**order).clone());
                }
                Effect::CancelOrder { number } => {
                    let order = self.orders.iter_mut().find(|order| order.number == *number);
                    order.unwrap().status = OrderStatus::Cancelled;
                }
                Effect::CallOwner { .. } | Effect::HandOver => {}
            }
        }
        self.state = serde_json::from_value(serde_json::to_value(&turn.state).unwrap()).unwrap();
        turn
    }

    pub fn say(&mut self, text: &str) -> Turn {
        self.send(CustomerMessage::typed(text))
    }

    pub fn ask(&mut self, text: &str) -> String {
        screen(&self.say(text))
    }
}

/// The reply's parts in order: `<photo> | text | [quick reply]`.
pub fn screen(turn: &Turn) -> String {
    let show = |part: &ReplyPart| match part {
        ReplyPart::Text(text) => text.clone(),
        ReplyPart::Media(media) => match &media.source {
            MediaSource::File(path) => {
                format!("<{}>", path.strip_prefix("photos").unwrap().display())
            }
            other => format!("{other:?}"),
        },
        ReplyPart::QuickReplies(replies) => {
            replies.iter().map(|reply| format!("[{}]", reply.title)).collect()
        }
        ReplyPart::Cards(cards) => cards.iter().map(|card| format!("({})", card.title)).collect(),
        other => format!("{other:?}"),
    };
    turn.reply.iter().map(show).collect::<Vec<_>>().join(" | ")
}
