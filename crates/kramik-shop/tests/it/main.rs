//! Tests of the crate from outside, on small model-written catalogues and messages.

mod answers;
mod any_input;
mod buttons;
mod chat;
mod checkout;
mod context;
mod dialogue;
mod goods;
mod losses;
mod model;
mod options;
mod owner;
mod phrasings;
mod pictures;
mod stories;
mod understanding;
