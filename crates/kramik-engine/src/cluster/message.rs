//! What one node tells the others. A lost message only delays what a look at the store also finds.

use kramik_core::order::Order;
use kramik_core::{AccountId, Address, ConversationId, ReplyId};
use kramik_store::ForwardQueue;
use serde::{Deserialize, Serialize};

use crate::callers::LastAttempt;

/// Nodes of two releases meet during a deploy, so a name in the JSON never changes, and a kind
/// that a node does not know is passed over.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum NodeMessage {
    /// For the node that drives the account.
    #[serde(rename = "grown")]
    NewEntries {
        account: AccountId,
        conversation: ConversationId,
        last_entry: i64,
        owes_typing: bool,
    },
    BotTyping {
        account: AccountId,
        conversation: ConversationId,
        on: bool,
    },
    CallerLeft {
        conversation: Option<ConversationId>,
        reply: ReplyId,
    },
    Forward(ForwardQueue),
    /// For the nodes on which a visitor's browser waits.
    VisitorHasNews(Address),
    /// For the node on which the send's caller waits.
    #[serde(rename = "ended")]
    SendEnded {
        reply: ReplyId,
        attempt: LastAttempt,
    },
    OrderChanged {
        conversation: ConversationId,
        order: Box<Order>,
    },
    StockChanged {
        shop: String,
    },
    CatalogueChanged,
    SettingsChanged,
    /// Repeated at every heartbeat, for as long as the account has no room.
    #[serde(rename = "crowded")]
    AccountOverloaded(AccountId),
    /// A node has come or gone, or has given up an account.
    #[serde(rename = "roll")]
    LeasesChanged,
}

#[test]
fn messages_keep_the_json_that_released_nodes_speak() {
    for json in [
        r#"{"grown":{"account":"1","conversation":2,"last_entry":3,"owes_typing":true}}"#,
        r#"{"bot_typing":{"account":"1","conversation":2,"on":false}}"#,
        r#"{"caller_left":{"conversation":null,"reply":"rep_1"}}"#,
        r#"{"forward":{"account":"1","conversation":2,"traffic":"Signals"}}"#,
        r#"{"visitor_has_news":{"customer":"7"}}"#,
        r#"{"ended":{"reply":"rep_1","attempt":{"answer":[200,[["a","b"]],"{}"],"media":[]}}}"#,
        r#"{"stock_changed":{"shop":"himal"}}"#,
        r#""catalogue_changed""#,
        r#"{"crowded":"1"}"#,
        r#""roll""#,
    ] {
        let message: NodeMessage = serde_json::from_str(json).unwrap();
        assert_eq!(serde_json::to_string(&message).unwrap(), json);
    }
}
