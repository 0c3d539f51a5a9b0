//! Stories of one lane, with every answer and signal timed by the story.

mod callers;
mod failure;
mod order;
mod pictures;
mod rig;
mod timing;
mod typing;
mod unknown;
mod visibility;
mod whatsapp;
