//! A bot as most are written: on each message it awaits one Send API call after another, with
//! photos by URL. It has Kramik's answers, in the same bubbles, and none of Kramik's sending.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::Router;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use bytes::Bytes;
use kramik_commerce::StockLedger;
use kramik_core::Channel;
use kramik_core::compose::{Layout, compose};
use kramik_core::event::{CustomerMessage, Event};
use kramik_core::message::{MediaHandle, Message};
use kramik_core::order::{Order, OrderStatus};
use kramik_core::reply::MediaSource;
use kramik_engine::Clock;
use kramik_meta::{DEFAULT_VERSION, http_client, signature, webhook, wire};
use kramik_shop::{DialogueState, Effect, Shop, Situation, sample};
use kramik_sim::Account;
use serde_json::json;
use tokio::sync::Mutex;

const CALL_TIMEOUT: Duration = Duration::from_secs(15);
/// Past this many customers, the bot forgets them all.
const MOST_CHATS: usize = 10_000;

pub struct NaiveBot {
    shop: Shop,
    account: Account,
    http: reqwest::Client,
    send_url: String,
    own_url: String,
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    /// Each customer's dialogue state and orders, the newest order first.
    chats: HashMap<String, (DialogueState, Vec<Order>)>,
    ledger: StockLedger,
}

impl NaiveBot {
    pub fn routes(
        shop: Shop,
        account: Account,
        graph_url: &str,
        own_url: String,
    ) -> Result<Router> {
        let http = http_client().no_proxy().timeout(CALL_TIMEOUT).build()?;
        let send_url = format!("{graph_url}/{DEFAULT_VERSION}/me/messages");
        let bot = Self { shop, account, http, send_url, own_url, memory: Mutex::default() };
        let routes =
            Router::new().route("/webhook", post(receive)).route("/photos/{name}", get(photo));
        Ok(routes.with_state(Arc::new(bot)))
    }

    async fn answer(self: Arc<Self>, customer: String, message: CustomerMessage) {
        for message in self.think(&customer, &message).await {
            let needs = message.media_needs();
            let links: Vec<_> = needs.iter().map(|need| self.link(&need.media.source)).collect();
            let body = json!({
                "recipient": {"id": customer},
                "messaging_type": "RESPONSE",
                "message": wire::message(&message, &links),
            });
            let call = self.http.post(&self.send_url).bearer_auth(&self.account.token).json(&body);
            if call.send().await.and_then(reqwest::Response::error_for_status).is_err() {
                return;
            }
        }
    }

    async fn think(&self, customer: &str, message: &CustomerMessage) -> Vec<Message> {
        let Memory { chats, ledger } = &mut *self.memory.lock().await;
        if chats.len() >= MOST_CHATS {
            chats.clear();
        }
        let (state, orders) = chats.entry(customer.to_owned()).or_default();
        let situation = Situation { orders, ..Situation::plain(Clock::default().now(), ledger) };
        let turn = self.shop.respond(state, message, &situation);
        *state = turn.state;
        for effect in turn.effects {
            match effect {
                Effect::PlaceOrder(order) => {
                    ledger.record(&order);
                    orders.insert(0, *order);
                }
                Effect::CancelOrder { number } => (orders.iter_mut())
                    .filter(|order| order.number == number)
                    .for_each(|order| order.status = OrderStatus::Cancelled),
                // This bot has no owner to call.
                _ => {}
            }
        }
        compose(&turn.reply, Layout::Auto, Channel::Messenger.spec()).unwrap_or_default()
    }

    fn link(&self, source: &MediaSource) -> MediaHandle {
        MediaHandle::Link(match source {
            MediaSource::File(path) => {
                format!(
                    "{}/photos/{}",
                    self.own_url,
                    path.file_name().unwrap_or_default().display()
                )
            }
            MediaSource::Url(link) | MediaSource::Stored(link) => link.clone(),
        })
    }
}

async fn receive(State(bot): State<Arc<NaiveBot>>, headers: HeaderMap, body: Bytes) -> StatusCode {
    let claimed = headers.get(signature::HEADER).and_then(|value| value.to_str().ok());
    if !signature::verify(&bot.account.app_secret.as_str().into(), &body, claimed.unwrap_or("")) {
        return StatusCode::UNAUTHORIZED;
    }
    for inbound in webhook::read(&body).unwrap_or_default() {
        if let (Event::Message(message), Some(customer)) =
            (inbound.event, inbound.addresses.first())
        {
            tokio::spawn(bot.clone().answer(customer.id().to_owned(), message));
        }
    }
    StatusCode::OK
}

async fn photo(Path(name): Path<String>) -> Result<&'static [u8], StatusCode> {
    let found = sample::PHOTOS.iter().find(|(known, _)| *known == name);
    found.map(|&(_, bytes)| bytes).ok_or(StatusCode::NOT_FOUND)
}
