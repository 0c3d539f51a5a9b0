//! The stock that all of a shop's conversations draw on.
//!
//! It is a cache, and the store has the last word: a commit is refused if its order's number is
//! taken or its stock is gone.

use kramik_commerce::StockLedger;
use kramik_core::order::Order;
use parking_lot::RwLock;

use crate::Effect;
use crate::chat::Next;

#[derive(Default)]
pub struct SharedStock(RwLock<Ledgers>);

#[derive(Default)]
struct Ledgers {
    stored: StockLedger,
    /// Orders that a turn has placed and that are not committed yet.
    pending: Vec<Order>,
    /// The stored orders and the pending ones together.
    current: StockLedger,
}

impl Ledgers {
    fn add_pending_to_stored(&mut self) {
        self.current = self.stored.clone();
        self.pending.iter().for_each(|order| self.current.record(order));
    }
}

fn placed_order(next: Option<&Next>) -> Option<&Order> {
    let Next::Say(turn) = next? else { return None };
    turn.effects.iter().find_map(|effect| match effect {
        Effect::PlaceOrder(order) => Some(&**order),
        _ => None,
    })
}

impl SharedStock {
    pub fn read<T>(&self, read: impl FnOnce(&StockLedger) -> T) -> T {
        read(&self.0.read().current)
    }

    /// Takes what the store holds now. No pending order may be committed between that read and
    /// this call, or it would count twice or not at all.
    pub fn reload(&self, stored: StockLedger) {
        let mut ledgers = self.0.write();
        ledgers.stored = stored;
        ledgers.add_pending_to_stored();
    }

    /// Two buyers can both see the last piece. So a turn that places an order is taken again under
    /// the write lock, where the second buyer is told that the piece is gone.
    pub(super) fn decide(&self, decide: impl Fn(&StockLedger) -> Option<Next>) -> Option<Next> {
        let next = self.read(&decide);
        if placed_order(next.as_ref()).is_none() {
            return next;
        }
        let mut ledgers = self.0.write();
        let next = decide(&ledgers.current);
        if let Some(order) = placed_order(next.as_ref()) {
            ledgers.current.record(order);
            ledgers.pending.push(order.clone());
        }
        next
    }

    /// Takes the stock and the number of an order that no turn places. [`Self::confirm`] or
    /// [`Self::release`] must follow.
    pub fn reserve<E>(
        &self,
        write: impl FnOnce(&StockLedger) -> Result<Order, E>,
    ) -> Result<Order, E> {
        let mut ledgers = self.0.write();
        let order = write(&ledgers.current)?;
        ledgers.current.record(&order);
        ledgers.pending.push(order.clone());
        Ok(order)
    }

    /// The pending orders with these numbers are committed.
    pub fn confirm(&self, numbers: &[u32]) {
        if !numbers.is_empty() {
            let Ledgers { stored, pending, .. } = &mut *self.0.write();
            let confirmed = pending.extract_if(.., |order| numbers.contains(&order.number));
            confirmed.for_each(|order| stored.record(&order));
        }
    }

    /// The pending orders with these numbers will never be committed.
    pub fn release(&self, numbers: &[u32]) {
        if !numbers.is_empty() {
            let mut ledgers = self.0.write();
            ledgers.pending.retain(|order| !numbers.contains(&order.number));
            ledgers.add_pending_to_stored();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{AnsweredBy, Turn};

    fn place_next_order(stock: &SharedStock) -> u32 {
        let next = stock.decide(|ledger| {
            let order = Order { number: ledger.next_order_number(), ..Order::default() };
            Some(Next::Say(Box::new(Turn {
                photo_card: None,
                state: Default::default(),
                reply: Vec::new(),
                intents: Vec::new(),
                product: None,
                answered_by: AnsweredBy::Rules,
                effects: vec![Effect::PlaceOrder(Box::new(order))],
                is_fragment: false,
                is_half_of_picture: false,
                is_missed: false,
                unmet: Vec::new(),
                doubt: None,
            })))
        });
        placed_order(next.as_ref()).unwrap().number
    }

    #[test]
    fn a_reload_keeps_an_order_that_is_not_committed_yet() {
        let stock = SharedStock::default();
        assert_eq!(place_next_order(&stock), 101);
        stock.reload(StockLedger::default());
        assert_eq!(place_next_order(&stock), 102);
    }

    #[test]
    fn an_order_that_was_never_committed_gives_its_number_back_and_a_committed_one_does_not() {
        let stock = SharedStock::default();
        stock.confirm(&[place_next_order(&stock)]);
        stock.release(&[place_next_order(&stock)]);
        assert_eq!(place_next_order(&stock), 102);
    }
}
