//! The ways to send a photo and then its caption that the benchmark compares.

use std::time::Duration;

use kramik_core::account::Policy;
use kramik_core::compose::Layout;
use kramik_core::reply::ReplyPart;
use serde::Serialize;

use crate::figures::{Delivery, Figures};
use crate::recipes::{ARRIVAL_GAP, CAPTION, Recipe};
use crate::{Answerer, Reply, Scene, World, photo};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    Await,
    Sleep,
    AttachmentId,
    Card,
    Kramik,
    /// What the shop sends on Messenger.
    KramikCard,
    /// As if Meta had to fetch each card's picture before the phone could show it.
    KramikCardFirstSight,
    /// Each customer gets a photo that has never been sent, so each waits for an upload.
    KramikFirstSend,
}

impl Strategy {
    pub const ALL: [Self; 8] = [
        Self::Await,
        Self::Sleep,
        Self::AttachmentId,
        Self::Card,
        Self::Kramik,
        Self::KramikFirstSend,
        Self::KramikCard,
        Self::KramikCardFirstSight,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Await => "Await each call",
            Self::Sleep => "Sleep 1,800 ms",
            Self::AttachmentId => "Attachment id",
            Self::Card => "One card",
            Self::Kramik => "Kramik",
            Self::KramikCard => "Kramik, one card",
            Self::KramikCardFirstSight => "Kramik, card's first sight",
            Self::KramikFirstSend => "Kramik, first send",
        }
    }

    /// How the photo reaches Meta.
    pub fn photo(self) -> &'static str {
        match self {
            Self::Await
            | Self::Sleep
            | Self::Card
            | Self::KramikCard
            | Self::KramikCardFirstSight => "by URL",
            Self::AttachmentId | Self::Kramik => "uploaded ahead",
            Self::KramikFirstSend => "uploaded on demand",
        }
    }

    /// Times run from the moment that the bot has the customer's message.
    pub fn measure(self, scene: &Scene, customers: usize) -> Figures {
        match self {
            Self::Await => Recipe::by_url(scene, Duration::ZERO).measure(customers),
            Self::Sleep => Recipe::by_url(scene, Duration::from_millis(1800)).measure(customers),
            Self::AttachmentId => Recipe::by_id(scene).measure(customers),
            Self::Card => Recipe::card(scene).measure(customers),
            Self::Kramik | Self::KramikFirstSend | Self::KramikCard => {
                self.through_kramik(scene, customers)
            }
            Self::KramikCardFirstSight => {
                let mut scene = scene.clone();
                scene.profile.timings.card_image = kramik_sim::Profile::named("late-card-images")
                    .expect("the profile is built in")
                    .timings
                    .card_image;
                self.through_kramik(&scene, customers)
            }
        }
    }

    fn through_kramik(self, scene: &Scene, customers: usize) -> Figures {
        let uploaded_ahead = self != Self::KramikFirstSend;
        let layout = if matches!(self, Self::Kramik | Self::KramikFirstSend) {
            Layout::Auto
        } else {
            Layout::Card
        };
        let mut world = World::new(scene, Policy::default(), Answerer::Script);
        if uploaded_ahead {
            world.upload_ahead("kurta");
        }
        for customer in 0..customers {
            let name = if uploaded_ahead { "kurta".into() } else { format!("kurta-{customer}") };
            let reply = Reply { layout, ..Reply::of([photo(&name), ReplyPart::text(CAPTION)]) };
            world.customer_writes(ARRIVAL_GAP * customer as u32, customer, reply);
        }
        world.run_until_idle(Duration::from_hours(48));
        let delivery =
            |(&customer, &first)| Delivery::of_photo_and_caption(world.screen(customer), first);
        let deliveries: Vec<_> = world.log().first_message_at.iter().map(delivery).collect();
        Figures::of(&deliveries, world.meta().counters().calls)
    }
}
