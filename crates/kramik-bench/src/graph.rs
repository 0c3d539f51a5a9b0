//! The Graph client's calls, made straight to the simulator's model instead of over HTTP.

use std::time::Duration;

use bytes::Bytes;
use http::{HeaderName, StatusCode};
use kramik_core::reply::MediaKind;
use kramik_core::send::{ListedMessage, SendError};
use kramik_core::{Address, Channel, Timestamp};
use kramik_meta::Answer;
use kramik_sim::{Account, GraphCall, Model, Outcome, Screen, Setup, Upload};
use serde_json::{Value, json};

use crate::{Customer, Scene};

pub const ACCOUNT: &str = "1001";
pub const TOKEN: &str = "token";
/// The one template that the WhatsApp number has.
pub const TEMPLATE: &str = "order_left";
const CALL_TIMEOUT: Duration = Duration::from_secs(15);
/// The simulator judges an image by its first bytes.
const PICTURE: Bytes = Bytes::from_static(b"\x89PNG\r\n\x1a\n");

/// A call's outcome, and the time at which the caller learns it.
pub type Ending<T> = (Timestamp, Result<T, SendError>);

pub fn address(customer: Customer) -> Address {
    Address::Customer(customer.to_string())
}

pub fn customer_of(id: &str) -> Customer {
    id.parse().expect("a customer's id is their number")
}

pub struct Graph {
    pub model: Model,
    pub channel: Channel,
}

impl Graph {
    pub fn new(scene: &Scene) -> Self {
        let account = match scene.channel {
            Channel::Messenger => Account::messenger(ACCOUNT, TOKEN),
            Channel::Instagram => Account::instagram(ACCOUNT, TOKEN),
            Channel::WhatsApp => Account {
                templates: vec![(TEMPLATE.into(), "Your order has left.".into())],
                ..Account::whatsapp(ACCOUNT, TOKEN)
            },
            Channel::Website => panic!("a website is no channel of Meta's"),
        };
        let (seed, profile) = (scene.seed, scene.profile.clone());
        Self {
            model: Model::new(Setup { seed, profile, accounts: vec![account], ..Setup::default() }),
            channel: scene.channel,
        }
    }

    pub fn next_due(&self) -> Option<Timestamp> {
        self.model.next_due().map(Timestamp::from_millis)
    }

    pub fn screen(&self, customer: Customer) -> &Screen {
        self.model.screen(ACCOUNT, address(customer).id())
    }

    /// Returns the id of the customer's message.
    pub fn customer_writes(&mut self, now: Timestamp, customer: Customer) -> String {
        self.model
            .customer_says(now.millis(), ACCOUNT, address(customer).id(), "Which colours are left?")
            .expect("the account exists and the simulator has room")
    }

    pub fn send(&mut self, now: Timestamp, body: Value) -> Ending<Answer> {
        self.call(now, GraphCall::post(&format!("/{ACCOUNT}/messages"), TOKEN, body))
    }

    pub fn identity(&mut self, now: Timestamp) -> Ending<Answer> {
        self.call(now, GraphCall::get(&format!("/{ACCOUNT}"), TOKEN, json!({})))
    }

    /// Returns the attachment id.
    pub fn upload(&mut self, now: Timestamp, kind: MediaKind) -> Ending<String> {
        let (edge, params, id_field) = if self.channel == Channel::WhatsApp {
            let media_type = match kind {
                MediaKind::Image => "image/png",
                MediaKind::Video => "video/mp4",
                MediaKind::Audio => "audio/ogg",
                MediaKind::File => "application/pdf",
            };
            ("media", json!({ "messaging_product": "whatsapp", "type": media_type }), "id")
        } else {
            let attachment = json!({ "type": kind.name(), "payload": { "is_reusable": true } });
            (
                "message_attachments",
                json!({ "message": { "attachment": attachment } }),
                "attachment_id",
            )
        };
        let call = GraphCall {
            file: Some(Upload { file_name: "photo.png".into(), bytes: PICTURE }),
            ..GraphCall::post(&format!("/{ACCOUNT}/{edge}"), TOKEN, params)
        };
        let (at, answer) = self.call(now, call);
        let id = |body: Value| body[id_field].as_str().unwrap_or_default().to_owned();
        (at, answer.and_then(|answer| answer.json()).map(id))
    }

    /// The first of a history lookup's two calls.
    pub fn find_thread(
        &mut self,
        now: Timestamp,
        customer: Customer,
    ) -> (Timestamp, Option<String>) {
        let query = json!({ "user_id": address(customer).id() });
        let (at, answer) = self.call(now, GraphCall::get("/me/conversations", TOKEN, query));
        let body = answer.and_then(|answer| answer.json()).unwrap_or_default();
        (at, body["data"][0]["id"].as_str().map(str::to_owned))
    }

    pub fn list_messages(
        &mut self,
        now: Timestamp,
        customer: Customer,
        thread: &str,
    ) -> (Timestamp, Option<Vec<ListedMessage>>) {
        let query = json!({ "fields": "id,message,from,created_time" });
        let (at, answer) =
            self.call(now, GraphCall::get(&format!("/{thread}/messages"), TOKEN, query));
        (at, answer.ok().and_then(|answer| answer.listed_messages(address(customer).id())))
    }

    fn call(&mut self, now: Timestamp, call: GraphCall) -> Ending<Answer> {
        let answer = self.model.call(now.millis(), call);
        let (at, timeout) = (Timestamp::from_millis(answer.at), now + CALL_TIMEOUT);
        let unknown = |cause: &str| Err(SendError::OutcomeUnknown(cause.into()));
        match answer.outcome {
            Outcome::Response(response) if at <= timeout => {
                let headers = response.headers.into_iter().filter_map(|(name, value)| {
                    Some((HeaderName::from_static(name), value.try_into().ok()?))
                });
                let answer = Answer {
                    status: StatusCode::from_u16(response.status).expect("the status is valid"),
                    headers: headers.collect(),
                    body: response.json.to_string().into(),
                };
                (at, Ok(answer))
            }
            Outcome::Reset if at <= timeout => (at, unknown("the connection to Meta broke")),
            _ => (timeout, unknown("Meta did not answer in time")),
        }
    }
}
