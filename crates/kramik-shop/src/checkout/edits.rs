//! Answers a message that the customer has edited, in place of what it first gave the order.

use kramik_core::event::CustomerMessage;
use serde::{Deserialize, Serialize};

use super::CheckoutTurn;
use crate::language::ChatContext;
use crate::state::Cart;
use crate::{DialogueState, Intent, Shop, Situation, Turn, Visibility};

/// What one turn put into the cart. Stored as JSON, so a new field needs a default.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Contribution {
    /// The ids of the products that it added.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    products: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    name: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    address: bool,
    #[serde(skip_serializing_if = "String::is_empty")]
    note: String,
    /// That cart has since been placed or dropped.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_closed: bool,
}

impl Contribution {
    /// `None` if the turn did nothing to an order.
    pub fn between(before: &Cart, after: &Cart) -> Option<Self> {
        let is_new = |id: &String| before.lines.iter().all(|line| line.product != *id);
        let [old_note, note] = [before, after].map(|it| it.note.as_deref().unwrap_or_default());
        ((before.is_open || after.is_open) && !after.holds_the_same(before)).then(|| Self {
            products: after.lines.iter().map(|it| it.product.clone()).filter(is_new).collect(),
            name: before.name != after.name,
            address: before.address.is_none() && after.address.is_some(),
            note: note.strip_prefix(old_note).unwrap_or_default().trim_start_matches("; ").into(),
            is_closed: false,
        })
    }

    pub fn close(&mut self) {
        *self = Self { is_closed: true, ..Self::default() };
    }
}

impl Shop {
    /// `gave` is what the message put into the cart before it was edited.
    pub(crate) fn respond_to_edit(
        &self,
        state: &DialogueState,
        message: &CustomerMessage,
        gave: &Contribution,
        situation: &Situation<'_>,
    ) -> Turn {
        // The message was written before any summary that followed it, so it can be no yes.
        let situation = &Situation { last_reply: Visibility::OnItsWay, ..*situation };
        if gave.is_closed {
            let before = state.resumed(situation.now);
            let mut turn = CheckoutTurn::new(self, &before, message, situation);
            turn.intents.push(Intent::Order);
            if let Some(order) = situation.orders.first() {
                turn.reply.say_plain("order_change_owner");
                turn.reply.leave_to_owner(format!("edited a message of order #{}", order.number));
            }
            return turn.finish(before.clone(), None);
        }
        let mut without = self.without_replaced_goods(state, message, gave);
        gave.note.split("; ").for_each(|wish| without.cart.drop_from_note(wish));
        without.cart.name.take_if(|_| gave.name);
        without.cart.address.take_if(|_| gave.address);
        // One turn can answer several messages, and the others may be where a detail came from.
        let refilled = self.respond(&without, message, situation).state.cart;
        if refilled.name.is_none() {
            without.cart.name.clone_from(&state.cart.name);
        }
        if refilled.address.is_none() {
            without.cart.address.clone_from(&state.cart.address);
        }
        // A language model would be shown the cart as it was before the edit.
        Turn { doubt: None, is_fragment: false, ..self.respond(&without, message, situation) }
    }

    /// The state without the products that the message brought, if it now names others.
    fn without_replaced_goods(
        &self,
        state: &DialogueState,
        message: &CustomerMessage,
        gave: &Contribution,
    ) -> DialogueState {
        let utterance = self.reader.utterance(&message.text);
        let goods = self.reader.read(&self.catalog, &utterance, &ChatContext::default()).goods;
        let named: Vec<_> =
            goods.wanted().flat_map(|item| self.ids(item.mention.products())).collect();
        let is_replaced =
            |id| !named.is_empty() && gave.products.contains(id) && !named.contains(id);
        let mut without = state.clone();
        without.cart.lines =
            state.cart.lines.iter().filter(|it| !is_replaced(&it.product)).cloned().collect();
        without
    }
}
