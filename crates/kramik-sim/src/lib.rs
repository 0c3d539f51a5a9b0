//! A stand-in for Meta's messaging platform. Internal to Kramik: its interface may change at will.
//!
//! It depends on no other Kramik crate, so that it cannot share their mistakes. It has two layers:
//!
//! - [`Model`] reads no clock and does no I/O. The same [`Setup`] and the same inputs give the same
//!   run, so a seed replays a failure.
//! - [`Server`] puts the model behind HTTP on the real clock, and serves a chat page.
//!
//! The timings are estimates. None of them was measured against Meta.
//!
//! ```
//! use kramik_sim::{GraphCall, Model, Setup};
//!
//! let mut model = Model::new(Setup::default());
//! model.customer_says(0, "1001", "42", "Price?").unwrap();
//!
//! let heard_at = model.next_due().unwrap();
//! assert!(model.poll(heard_at)[0].body.contains("Price?"));
//!
//! let reply = serde_json::json!({"recipient": {"id": "42"}, "message": {"text": "Rs 1,200"}});
//! model.call(heard_at, GraphCall::post("/v26.0/me/messages", "page-token", reply));
//! while let Some(due) = model.next_due() {
//!     model.poll(due);
//! }
//! assert_eq!(model.screen("1001", "42").summary(), ["Rs 1,200"]);
//! ```

mod call;
mod channel;
mod model;
mod profile;
mod screen;
mod server;
mod setup;
mod webhook;

pub use call::{Answer, Fetched, GraphCall, Method, Outcome, Response, Upload};
pub use channel::Channel;
pub use model::{Ban, ControlError, Counters, Downtime, Model, Shape, Symptom};
pub use profile::{Profile, Receipts, Span, Timings, UnknownProfile};
pub use screen::{Author, Bubble, BubbleKind, Button, Card, Image, Screen};
pub use server::{Server, StartError, page_file};
pub use setup::{Account, BadAccount, Setup, banner};
pub use webhook::{Webhook, WebhookKind, appsecret_proof};

/// Milliseconds since the Unix epoch, or a length of time in milliseconds.
pub type Millis = i64;

const HOUR_MS: Millis = 3_600_000;
const DAY_MS: Millis = 24 * HOUR_MS;
