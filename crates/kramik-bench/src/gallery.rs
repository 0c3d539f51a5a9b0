//! Three photos and then a text, on WhatsApp, where each photo is a message of its own.

use std::time::Duration;

use kramik_core::account::Policy;
use kramik_core::compose::Layout;
use kramik_core::reply::{MediaKind, ReplyPart};
use serde::Serialize;
use serde_json::{Value, json};

use crate::agenda::START;
use crate::figures::{Delivery, Figures};
use crate::graph::Graph;
use crate::recipes::{ARRIVAL_GAP, CAPTION, Recipe};
use crate::{Answerer, Reply, Scene, World, photo};

const PHOTOS: [&str; 3] = ["front", "back", "side"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Gallery {
    Await,
    Sleep,
    MediaId,
    /// The text is the last photo's caption.
    Kramik,
    /// The text is a fourth message.
    KramikAsIs,
}

impl Gallery {
    pub const ALL: [Self; 5] =
        [Self::Await, Self::Sleep, Self::MediaId, Self::Kramik, Self::KramikAsIs];

    pub fn name(self) -> &'static str {
        match self {
            Self::Await => "Await each call",
            Self::Sleep => "Sleep 1,800 ms",
            Self::MediaId => "Media id",
            Self::Kramik => "Kramik, caption",
            Self::KramikAsIs => "Kramik, as_is",
        }
    }

    /// How the photos reach Meta.
    pub fn photo(self) -> &'static str {
        if matches!(self, Self::Await | Self::Sleep) { "by URL" } else { "uploaded ahead" }
    }

    /// Times run from the moment that the bot has the customer's message.
    pub fn measure(self, scene: &Scene, customers: usize) -> Figures {
        match self {
            Self::Await => without_kramik(scene, customers, "link", Duration::ZERO),
            Self::Sleep => without_kramik(scene, customers, "link", Duration::from_millis(1800)),
            Self::MediaId => without_kramik(scene, customers, "id", Duration::ZERO),
            Self::Kramik => through_kramik(scene, customers, Layout::Auto),
            Self::KramikAsIs => through_kramik(scene, customers, Layout::AsIs),
        }
    }
}

/// The text by which each piece of the reply is found on screen, in the intended order.
fn marks<T: std::fmt::Display>(photos: &[T]) -> Vec<String> {
    photos.iter().map(|name| format!("[{name}]")).chain([CAPTION.into()]).collect()
}

fn without_kramik(scene: &Scene, customers: usize, field: &str, pause: Duration) -> Figures {
    let (mut graph, mut start) = (Graph::new(scene), START);
    let photos = PHOTOS.map(|name| {
        if field == "link" {
            return format!("https://shop.invalid/{name}.jpg");
        }
        let (done_at, id) = graph.upload(start, MediaKind::Image);
        start = done_at;
        id.unwrap_or_default()
    });
    let body = |kind: &str, content: Value| json!({ "messaging_product": "whatsapp", "type": kind, kind: content });
    let messages = photos.iter().map(|photo| body("image", json!({ field: photo })));
    let messages = messages.chain([body("text", json!({ "body": CAPTION }))]).collect();
    let marks = marks(&photos);
    Recipe::on_whatsapp(graph, start, messages, pause).measure_by(customers, |screen, at| {
        Delivery::of_marks(screen, at, &screen.summary(), &marks)
    })
}

fn through_kramik(scene: &Scene, customers: usize, layout: Layout) -> Figures {
    let mut world = World::new(scene, Policy::default(), Answerer::Script);
    PHOTOS.iter().for_each(|name| world.upload_ahead(name));
    let parts = PHOTOS.map(photo).into_iter().chain([ReplyPart::text(CAPTION)]);
    let reply = Reply { layout, ..Reply::of(parts) };
    for customer in 0..customers {
        world.customer_writes(ARRIVAL_GAP * customer as u32, customer, reply.clone());
    }
    world.run_until_idle(Duration::from_hours(48));
    let marks = marks(&PHOTOS);
    let delivery = |(&customer, &first)| {
        Delivery::of_marks(world.screen(customer), first, &world.shown(customer), &marks)
    };
    let deliveries: Vec<_> = world.log().first_message_at.iter().map(delivery).collect();
    Figures::of(&deliveries, world.meta().counters().calls)
}
