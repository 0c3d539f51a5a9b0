//! The whole wait, from the customer's send to their screen, on the profile `slow`.

use std::time::Duration;

use kramik_core::Channel;
use kramik_core::account::Policy;
use kramik_core::compose::Layout;
use kramik_core::reply::ReplyPart;
use kramik_sim::{Bubble, Millis};
use serde::Serialize;

use crate::agenda::START;
use crate::figures::{Delivery, Figures, median};
use crate::recipes::ARRIVAL_GAP;
use crate::{Answerer, Reply, Scene, World};

const SENTENCES: [&str; 3] = ["The red kurta is in stock.", "It costs Rs. 1,800.", "Which size?"];

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Case {
    pub responder: &'static str,
    pub thinking_ms: u64,
    pub bubbles: usize,
    pub host: &'static str,
    host_to_meta_ms: Millis,
    inbound_ms: Millis,
    outbound_ms: Millis,
}

#[derive(Debug, Serialize)]
pub struct WholeWait {
    #[serde(flatten)]
    pub case: Case,
    /// `None` where the dots light again between bubbles, since a screen keeps only the last time.
    pub dots_median_ms: Option<Millis>,
    #[serde(flatten)]
    pub figures: Figures,
}

impl Case {
    pub fn all() -> Vec<Self> {
        let mut cases = Vec::new();
        for (host, host_to_meta_ms, inbound_ms, outbound_ms) in
            [("Singapore", 15, 0, 0), ("US East", 100, 220, 200)]
        {
            for (responder, thinking_ms) in [("rules", 0), ("2 s language model", 2000)] {
                cases.extend([1, SENTENCES.len()].map(|bubbles| Self {
                    responder,
                    thinking_ms,
                    bubbles,
                    host,
                    host_to_meta_ms,
                    inbound_ms,
                    outbound_ms,
                }));
            }
        }
        cases
    }

    pub fn measure(self, customers: usize, seed: u64) -> WholeWait {
        let mut scene = Scene::named(Channel::Messenger, "slow", seed);
        scene.profile.host_distance_ms = self.host_to_meta_ms;
        scene.profile.customer_uplink_ms = self.inbound_ms;
        scene.profile.customer_downlink_ms = self.outbound_ms;
        let reply = Reply {
            layout: if self.bubbles == 1 { Layout::Auto } else { Layout::AsIs },
            thinking: Duration::from_millis(self.thinking_ms),
            ..Reply::of(SENTENCES.map(ReplyPart::text))
        };
        let answerer = if self.thinking_ms == 0 { Answerer::Script } else { Answerer::ExternalBot };
        let mut world = World::new(&scene, Policy::default(), answerer);
        let delay = |customer| ARRIVAL_GAP * customer as u32;
        for customer in 0..customers {
            world.customer_writes(delay(customer), customer, reply.clone());
        }
        world.run_until_idle(Duration::from_hours(48));

        let piece = |bubble: &Bubble| {
            let text = bubble.text.as_deref()?;
            SENTENCES.iter().position(|sentence| text.starts_with(sentence))
        };
        let delivery = |customer| {
            Delivery::read(world.screen(customer), START + delay(customer), self.bubbles, piece)
        };
        let deliveries: Vec<_> = (0..customers).map(delivery).collect();
        let dots = deliveries.iter().filter_map(|delivery| delivery.dots);
        WholeWait {
            case: self,
            dots_median_ms: median(dots).filter(|_| self.bubbles == 1),
            figures: Figures::of(&deliveries, world.meta().counters().calls),
        }
    }
}
