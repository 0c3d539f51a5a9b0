//! Sends an order's notices, or holds them while the messaging window is closed.

use std::time::Duration;

use kramik_core::compose::Layout;
use kramik_core::lane::Lane;
use kramik_core::order::{NoticeState, OrderWrite};
use kramik_core::responder::Response;
use kramik_core::window::WINDOW;
use kramik_core::{ReplyId, Timestamp};

use super::ShopResponder;

/// A message that is queued this close to the window's end may not leave in time.
const WINDOW_MARGIN: Duration = Duration::from_mins(2);

/// An order's position among the chat's, and a notice's position in that order.
#[derive(Clone, Copy)]
pub(super) struct Place(usize, usize);

impl ShopResponder {
    fn set_notice(&mut self, Place(order, notice): Place, state: NoticeState) {
        let from = Box::new(self.orders[order].clone());
        self.orders[order].notices[notice].state = state;
        self.effects
            .orders
            .push(OrderWrite::Change { from, to: Box::new(self.orders[order].clone()) });
    }

    /// The oldest order's first.
    fn notices_where(&self, is_wanted: impl Fn(&NoticeState) -> bool) -> Vec<Place> {
        let orders = self.orders.iter().enumerate().rev();
        let all = orders.flat_map(|(at, order)| {
            order.notices.iter().enumerate().map(move |(place, it)| (Place(at, place), it))
        });
        all.filter(|(_, it)| is_wanted(&it.state)).map(|(place, _)| place).collect()
    }

    pub(super) fn next_notice(&mut self, now: Timestamp, lane: &Lane) -> Option<Response> {
        // The last notice gave no message that this channel can carry.
        if let Some((place, _)) = self.telling.take() {
            self.set_notice(place, NoticeState::Dropped);
        }
        let spec = self.channel.spec();
        let is_open = !spec.has_window
            || lane.state().last_heard.is_some_and(|at| now.since(at) < WINDOW - WINDOW_MARGIN);
        for place in
            self.notices_where(|it| *it == NoticeState::Due || is_open && *it == NoticeState::Held)
        {
            let (shop, order) = (self.shared.current(), &self.orders[place.0]);
            let notice = &order.notices[place.1];
            let parts = match is_open {
                _ if order.is_stale(notice, now) => Err(NoticeState::Dropped),
                true => Ok(shop.notice(
                    order,
                    notice.kind,
                    self.chat.dialogue.language,
                    self.shared.pay_links().as_deref(),
                )),
                false => shop
                    .notice_by_template(order, notice.kind)
                    .filter(|_| spec.has_utility_templates)
                    .map(|it| vec![it])
                    .ok_or(NoticeState::Held),
            };
            match parts {
                Ok(parts) => {
                    self.telling = Some((place, !is_open));
                    // An "ok" would now answer the notice, and not a summary that came before it.
                    if self.chat.unanswered().is_none() {
                        self.chat.dialogue.cart.shown = None;
                    }
                    return Some(Response::Reply {
                        parts,
                        layout: Layout::Auto,
                        answered_by: "notice",
                    });
                }
                Err(state) => self.set_notice(place, state),
            }
        }
        None
    }

    /// Returns whether the reply is a notice.
    pub(super) fn note_notice_queued(&mut self, reply: &ReplyId) -> bool {
        let Some((place, by_template)) = self.telling.take() else { return false };
        self.set_notice(place, NoticeState::Sent { reply: reply.clone(), by_template });
        true
    }

    /// A notice whose template was refused can still go when the customer next writes.
    pub(super) fn note_notice_failed(&mut self, failed: &ReplyId) {
        for place in self
            .notices_where(|it| matches!(it, NoticeState::Sent { reply, .. } if reply == failed))
        {
            let by_template = matches!(
                self.orders[place.0].notices[place.1].state,
                NoticeState::Sent { by_template: true, .. }
            );
            self.set_notice(
                place,
                if by_template { NoticeState::Held } else { NoticeState::Dropped },
            );
        }
    }
}
