//! Meta's wire formats in both directions, its error table, and the Graph client.
//!
//! This crate is internal. Kramik offers a command, a config file and HTTP routes; nothing here
//! is covered by its compatibility promise.

mod answer;
mod client;
mod credentials;
mod errors;
pub mod forwarded;
mod json;
mod login;
mod profile;
pub mod relayed;
mod send_call;
pub mod signature;
mod template;
pub mod webhook;
mod whatsapp;
pub mod wire;

pub use answer::Answer;
pub use client::{
    DEFAULT_VERSION, GraphClient, Hosts, MEDIA_TIMEOUT, Request, Upload, http_client, is_loopback,
    is_version, root_cause,
};
pub use credentials::{Credentials, Route};
pub use login::{App, ManagedPage};
pub use whatsapp::Download;
