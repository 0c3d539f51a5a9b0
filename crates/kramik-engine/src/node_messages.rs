//! Hands each message from another node to the part of the engine that it concerns.

use std::sync::Arc;

use kramik_core::conversation::Input;
use kramik_store::NodeEvent;
use tokio::sync::mpsc;

use crate::cluster::{HEARTBEAT_INTERVAL, NodeMessage};
use crate::mailboxes::Mail;
use crate::runner::Runners;

pub(crate) async fn dispatch(runners: Arc<Runners>, mut events: mpsc::Receiver<NodeEvent>) {
    let Runners { registry, cluster, shops, .. } = &*runners;
    while let Some(event) = events.recv().await {
        match event {
            NodeEvent::Message(line) => {
                if let Ok(message) = serde_json::from_str(&line) {
                    act_on(&runners, message);
                }
            }
            // Messages may have been missed while the connection was down.
            NodeEvent::Connected => {
                cluster.heartbeat_now.notify_one();
                cluster.sweep_now.notify_one();
                registry.current().shops.values().for_each(|shop| shops.reload_stock_later(shop));
            }
        }
    }
}

fn act_on(runners: &Arc<Runners>, message: NodeMessage) {
    let Runners { runtime, registry, cluster, mailboxes, callers, transports, shops, .. } =
        &**runners;
    match message {
        NodeMessage::NewEntries { account, conversation, last_entry, owes_typing } => {
            let input = Input::NewEntries { last_entry, owes_typing };
            runners.post_if_driven(&account, conversation, Mail::Input(input));
        }
        NodeMessage::BotTyping { account, conversation, on } => {
            let input =
                if on { Input::BotTypingOn { call_started: false } } else { Input::BotTypingOff };
            runners.post_if_driven(&account, conversation, Mail::Input(input));
        }
        NodeMessage::CallerLeft { conversation, reply } => {
            callers.note_departure(reply);
            conversation.into_iter().for_each(|id| mailboxes.send_if_awake(id, Mail::Wake));
        }
        NodeMessage::Forward(queue) => {
            if registry.driven_account(&queue.account).is_some() {
                runners.forwarding.drain(queue);
            }
        }
        NodeMessage::VisitorHasNews(visitor) => transports.watchers.wake(&visitor),
        NodeMessage::SendEnded { reply, attempt } => callers.end(&reply, attempt),
        NodeMessage::OrderChanged { conversation, order } => {
            if order.has_due_notice() {
                cluster.sweep_now.notify_one();
            }
            mailboxes.send_if_awake(conversation, Mail::Input(Input::OrderChanged(order)));
        }
        NodeMessage::StockChanged { shop } => {
            registry.shop(&shop).into_iter().for_each(|shop| shops.reload_stock_later(&shop));
        }
        NodeMessage::SettingsChanged => cluster.settings_changed.notify_one(),
        NodeMessage::CatalogueChanged => shops.catalogue_changed.notify_one(),
        NodeMessage::AccountOverloaded(account) => {
            if let Some(account) = registry.account(&account) {
                account
                    .lease_slot
                    .note_overloaded_elsewhere(runtime.now() + 2 * HEARTBEAT_INTERVAL);
            }
        }
        NodeMessage::LeasesChanged => cluster.heartbeat_now.notify_one(),
    }
}
