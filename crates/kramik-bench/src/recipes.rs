//! The usual ways to send a photo and its caption without Kramik: one call after another, with no
//! typing indicator and no retry.

use std::collections::BTreeMap;
use std::time::Duration;

use kramik_core::reply::MediaKind;
use kramik_core::{Channel, Timestamp};
use kramik_sim::{Screen, WebhookKind};
use serde_json::{Value, json};

use crate::agenda::{Agenda, START};
use crate::figures::{Delivery, Figures};
use crate::graph::{Graph, address, customer_of};
use crate::{Customer, Scene};

pub const CAPTION: &str = "Only this colour is left.";
/// One customer writes this long after the one before, which is well within every rate limit.
pub const ARRIVAL_GAP: Duration = Duration::from_millis(500);
const PHOTO_URL: &str = "https://shop.invalid/kurta.jpg";

enum Event {
    CustomerWrites(Customer),
    Send(Customer, usize),
}

pub struct Recipe {
    graph: Graph,
    start: Timestamp,
    messages: Vec<Value>,
    /// The pause between each of Meta's answers and the next call.
    pause: Duration,
}

impl Recipe {
    pub fn by_url(scene: &Scene, pause: Duration) -> Self {
        let messages = photo_then_caption(json!({ "url": PHOTO_URL }));
        Self { graph: Graph::new(scene), start: START, messages, pause }
    }

    pub fn by_id(scene: &Scene) -> Self {
        let mut graph = Graph::new(scene);
        let (start, id) = graph.upload(START, MediaKind::Image);
        let messages = photo_then_caption(json!({ "attachment_id": id.ok() }));
        Self { graph, start, messages, pause: Duration::ZERO }
    }

    pub fn card(scene: &Scene) -> Self {
        let card = json!({ "title": CAPTION, "image_url": PHOTO_URL });
        let payload = json!({ "template_type": "generic", "elements": [card] });
        let messages = vec![json!({ "attachment": { "type": "template", "payload": payload } })];
        Self { graph: Graph::new(scene), start: START, messages, pause: Duration::ZERO }
    }

    /// `messages` are whole WhatsApp bodies, apart from the recipient.
    pub fn on_whatsapp(
        graph: Graph,
        start: Timestamp,
        messages: Vec<Value>,
        pause: Duration,
    ) -> Self {
        Self { graph, start, messages, pause }
    }

    pub fn measure(self, customers: usize) -> Figures {
        self.measure_by(customers, Delivery::of_photo_and_caption)
    }

    fn body(&self, customer: Customer, index: usize) -> Value {
        let (to, mut message) = (address(customer), self.messages[index].clone());
        if self.graph.channel != Channel::WhatsApp {
            return json!({ "recipient": { "id": to.id() }, "message": message });
        }
        message["to"] = to.id().into();
        message
    }

    pub fn measure_by(
        mut self,
        customers: usize,
        read: impl Fn(&Screen, Timestamp) -> Delivery,
    ) -> Figures {
        let (mut agenda, mut first_message_at) = (Agenda::default(), BTreeMap::new());
        for customer in 0..customers {
            agenda.add(self.start + ARRIVAL_GAP * customer as u32, Event::CustomerWrites(customer));
        }
        while let Some(now) = agenda.next_due().into_iter().chain(self.graph.next_due()).min() {
            let webhooks = self.graph.model.poll(now.millis());
            for webhook in webhooks.iter().filter(|webhook| webhook.kind == WebhookKind::Message) {
                let customer = customer_of(&webhook.customer);
                first_message_at.entry(customer).or_insert_with(|| {
                    agenda.add(now, Event::Send(customer, 0));
                    now
                });
            }
            match agenda.pop_due(now) {
                Some(Event::CustomerWrites(customer)) => {
                    drop(self.graph.customer_writes(now, customer))
                }
                Some(Event::Send(customer, index)) => {
                    let body = self.body(customer, index);
                    let (answered_at, _) = self.graph.send(now, body);
                    if index + 1 < self.messages.len() {
                        agenda.add(answered_at + self.pause, Event::Send(customer, index + 1));
                    }
                }
                None => {}
            }
        }
        let delivery = |(customer, at)| read(self.graph.screen(customer), at);
        let deliveries: Vec<_> = first_message_at.into_iter().map(delivery).collect();
        Figures::of(&deliveries, self.graph.model.counters().calls)
    }
}

fn photo_then_caption(payload: Value) -> Vec<Value> {
    vec![
        json!({ "attachment": { "type": "image", "payload": payload } }),
        json!({ "text": CAPTION }),
    ]
}
