//! The `kramik` command: its config and its subcommands.
//!
//! This library is internal, and exists so that the tests can start a server. Kramik offers the
//! command, the config file and the routes; nothing here is covered by its compatibility promise.

mod certificates;
pub mod commands;
pub mod config;
mod demo;
mod doctor;
mod photos;
pub mod server;
mod shops;
mod starter;
