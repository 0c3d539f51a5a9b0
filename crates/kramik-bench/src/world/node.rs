//! What one Kramik process holds in memory, and a crash destroys.

use std::collections::{BTreeMap, HashMap};

use kramik_core::Timestamp;
use kramik_core::account::Account;
use kramik_core::conversation::{Conversation, Input, Writes};

use crate::Customer;
use crate::graph::Ending;

pub type NodeId = u32;

#[derive(Clone, Copy)]
pub struct RunnerId {
    pub node: NodeId,
    pub customer: Customer,
}

pub struct Node {
    pub account: Account,
    pub runners: BTreeMap<Customer, Runner>,
    /// The latest upload of each photo, which every conversation that needs the photo shares.
    pub uploading: HashMap<String, Ending<String>>,
    /// When this node will notice that another has taken its lease.
    pub stops_at: Option<Timestamp>,
}

/// Stands for the server's task for one busy conversation.
#[derive(Default)]
pub struct Runner {
    /// `None` until it has been loaded.
    pub conversation: Option<Box<Conversation>>,
    /// Mail stays in the mailbox while the runner waits for the store.
    pub waits_for: Option<StoreCall>,
    pub mailbox: Vec<Input>,
    /// Mail has come since the last step, even if it held no input.
    pub has_mail: bool,
    pub timer: Option<Timestamp>,
}

pub enum StoreCall {
    /// A read of the conversation or of its inbox.
    Load,
    Commit {
        writes: Box<Writes>,
        is_retry: bool,
    },
    /// The load that follows a commit conflict.
    Reload,
}
