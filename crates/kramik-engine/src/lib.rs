//! Drives the core with real time, a store and a network.
//!
//! Every way in appends to a conversation's inbox and wakes it. One runner for each busy
//! conversation then feeds it, commits its writes, and hands its sends to the account's transport.
//!
//! The modules are listed lowest first, and each uses only those before it. News for a later
//! module travels on a channel. [`Engine`] only puts them together, starts them and stops them.
//!
//! This crate is internal. Kramik offers a command, a config file and HTTP routes; nothing here
//! is covered by its compatibility promise.

// Helpers that every other module uses.
mod clock;
mod digest;
mod guard;
pub mod keys;
mod metrics;
mod pay_links;
mod pictures;
mod plain_words;

mod runtime;

// What the server runs, and which part of it falls to this node.
mod catalogue;

mod settings;

pub mod declared;

mod callers;
mod mailboxes;
mod registry;

mod cluster;

// What conversations need done.
mod jobs;
mod model;
mod transport;

mod businesses;
mod health;
mod media;
mod shops;

mod recognition;

mod services;

mod fulfilment;

// The tasks that do the work.
mod account_monitor;
mod backups;
mod database_monitor;
mod forwarding;
mod retention;
mod runner;

mod inbox;
mod node_messages;
mod sweep;

// The ways in.
mod erasure;
mod ingress;
mod management;
mod names;
mod replies;
mod website;

pub mod relay;

mod engine;

pub use catalogue::{
    CatalogueError, Corrections, FileCopy, LoadError, LoadedShop, ShopLoader, ShopRevision,
};
pub use clock::Clock;
pub use digest::{file_source, token_fingerprint};
pub use engine::{Engine, StartError};
pub use erasure::Deletion;
pub use fulfilment::{Checkout, Fulfilment, ParcelRequest, PayError, ShipError};
pub use ingress::WebhookError;
pub use management::{ManageError, Management, PageChoice, PastedToken, ServerSettings};
pub use media::{CustomerFileError, MOST_UPLOAD_BYTES, PhotoError, PhotoState, Preupload};
pub use model::{Model, ModelError};
pub use plain_words::plain_words;
pub use recognition::{TieError, TiedPicture, try_picture};
pub use registry::{AccountOverloaded, RegistrySnapshot};
pub use replies::{Submission, SubmitError};
pub use runtime::log_store_failure;
pub use services::{Branch, Services};
pub use settings::*;
pub use shops::{OrderError, Preview, Proposal, SeenPost};
pub use website::{PictureRequest, PollRequest, View, VisitError, Visitor, VisitorPost};

/// A turn makes a few thousand small allocations on several threads. With the system's allocator
/// they took a fifth of its time. This is not in the binary's crate, which is not optimised.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[cfg(test)]
mod tests;
