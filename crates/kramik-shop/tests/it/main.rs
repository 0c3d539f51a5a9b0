//! Tests of the crate from outside, on small model-written catalogues and messages.

mod answers;
mod any_input;
mod chat;
mod checkout;
mod context;
mod dialogue;
mod model;
mod options;
mod owner;
mod phrasings;
mod stories;
mod understanding;
