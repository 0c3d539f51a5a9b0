//! What the latest turns were about, for when the customer quotes or edits one of their messages.

use kramik_core::ReplyId;
use kramik_core::lane::Lane;
use serde::{Deserialize, Serialize};

use crate::DialogueState;
use crate::checkout::Contribution;

const MOST_TURNS: usize = 30;
/// Meta's ids are long, and differ at their end.
const ID_TAIL_BYTES: usize = 24;

/// Stored as JSON, the oldest first. A new field needs a default.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct History(Vec<PastTurn>);

#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct PastTurn {
    /// The tails of the ids of the customer's messages, and of the reply's.
    ids: Vec<String>,
    /// The reply, while the lane may still learn ids for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    reply: Option<ReplyId>,
    /// The id of the product that "this" meant after the turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub product: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gave: Option<Contribution>,
}

fn tail(id: &str) -> &str {
    &id[id.floor_char_boundary(id.len().saturating_sub(ID_TAIL_BYTES))..]
}

impl History {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn record(&mut self, answered: &[String], before: &DialogueState, after: &DialogueState) {
        self.0.reserve_exact(1);
        self.0.push(PastTurn {
            ids: answered.iter().map(|id| tail(id).to_owned()).collect(),
            reply: None,
            product: after.product.clone(),
            gave: Contribution::between(&before.cart, &after.cart),
        });
        self.0.drain(..self.0.len().saturating_sub(MOST_TURNS));
        if before.cart.is_open && !after.cart.is_open {
            self.0.iter_mut().flat_map(|turn| &mut turn.gave).for_each(Contribution::close);
        }
    }

    pub fn note_reply(&mut self, reply: ReplyId) {
        if let Some(turn) = self.0.last_mut() {
            turn.reply = Some(reply);
        }
    }

    /// Copies the replies' ids from the lane, which forgets them sooner.
    pub fn learn_ids(&mut self, lane: &Lane) {
        let count = self.0.len();
        for (at, turn) in self.0.iter_mut().enumerate() {
            let Some(reply) = turn.reply.clone() else { continue };
            for id in lane.message_ids(&reply).map(|id| tail(id).to_owned()) {
                turn.ids.extend((!turn.ids.contains(&id)).then_some(id));
            }
            // The last reply, and the one before it, may still be on their way.
            turn.reply.take_if(|_| at + 2 < count);
        }
    }

    /// The latest turn that has this message, and whether no turn has come since.
    pub fn find(&self, message_id: &str) -> Option<(&PastTurn, bool)> {
        let at =
            self.0.iter().rposition(|turn| turn.ids.iter().any(|id| id == tail(message_id)))?;
        Some((&self.0[at], at + 1 == self.0.len()))
    }
}
