//! The server and the command, driven over loopback against the simulator.

mod accounts;
mod api;
mod backups;
mod browser;
mod catalogue;
mod catalogue_files;
mod clients;
mod commands;
mod console;
mod database_faults;
mod demo;
mod doctor;
mod failures;
mod formats;
mod forwarding;
mod front;
mod host;
mod inbox;
mod media;
mod meta_trouble;
mod model;
#[cfg(unix)]
mod nodes;
mod orders;
mod owner;
mod people;
mod pictures;
mod process;
mod rig;
mod shapes;
mod shop;
mod site;
mod whatsapp;
mod whatsapp_front;
mod widget;
