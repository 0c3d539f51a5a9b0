//! Orders that are already placed: their status, cancelling, and claims of payment.
//!
//! Invariant: only recorded facts are told, and nothing that a customer says marks an order paid.

use kramik_core::event::AttachmentKind;
use kramik_core::order::{FIRST_ORDER_NUMBER, Order, OrderStatus};

use super::CheckoutTurn;
use crate::Effect;
use crate::language::{Intent, OrderRole, Word};
use crate::wording::OrderFacts;

/// A larger number is a phone number.
const MAX_ORDER_NUMBER: u32 = 999_999;

impl<'a> CheckoutTurn<'a> {
    pub(super) fn order_number(&self) -> Option<u32> {
        let parts =
            self.utterance.words.iter().flat_map(|word| word.text.split(char::is_alphabetic));
        let mut numbers = parts.filter_map(|part| part.parse().ok());
        numbers.find(|number| (FIRST_ORDER_NUMBER..=MAX_ORDER_NUMBER).contains(number))
    }

    /// The orders that the message could mean, the newest first.
    fn meant_orders(&self) -> Vec<&'a Order> {
        let number = self.order_number();
        let orders = self.situation.orders.iter();
        orders.filter(|order| number.is_none_or(|number| order.number == number)).collect()
    }

    pub(super) fn tell_status(&mut self) {
        let orders = self.meant_orders();
        let is_live = |order: &&&Order| order.status != OrderStatus::Cancelled;
        let Some(order) = orders.iter().find(is_live).or(orders.first()) else {
            self.reply.say_plain("order_none");
            return self
                .reply
                .leave_to_owner("asked about an order that this chat has no record of");
        };
        let at = jiff::Timestamp::from_millisecond(order.updated_at.millis()).unwrap_or_default();
        let date =
            at.to_zoned_datetime(self.shop.profile.timezone.clone()).strftime("%b %-d").to_string();
        let status = serde_json::to_value(order.status).unwrap_or_default();
        let status = status.as_str().unwrap_or_default().to_owned();
        self.reply.say("order_status", OrderFacts { status, date, ..self.facts(order) });
        let facts = self.facts(order);
        let is_returned = facts.is_returned;
        if !facts.courier.is_empty()
            && (is_returned
                || !matches!(order.status, OrderStatus::Delivered | OrderStatus::Cancelled))
        {
            self.reply.say("parcel_status", facts);
        }
        self.offer_wallets(order);
        if self.has_role(&[OrderRole::Late])
            || order.status == OrderStatus::Delivered
            || is_returned
        {
            self.reply.say_plain("order_told_shop");
            self.reply.leave_to_owner(format!("is waiting for order #{}", order.number));
        }
    }

    /// Whether the message asks to cancel, with no doubt, condition or "not" anywhere in it.
    pub(super) fn plainly_cancels(&self) -> bool {
        let allowed = [
            OrderRole::Cancel,
            OrderRole::Padding,
            OrderRole::Order,
            OrderRole::Want,
            OrderRole::Change,
            OrderRole::Polite,
            OrderRole::Yes,
            OrderRole::No,
            OrderRole::PhoneLabel,
            OrderRole::Joiner,
        ];
        let is_plain = |run: &[Word]| {
            let has = |role| run.iter().any(|word| word.is(&[role]));
            let is_refusal = run.windows(2).any(|pair| {
                (pair[0].is(&[OrderRole::No])
                    && pair[1].is(&[OrderRole::Cancel, OrderRole::Want])
                    && pair[0].text.is_ascii())
                    || (pair[0].is(&[OrderRole::Cancel]) && pair[1].is(&[OrderRole::No]))
            }) || (has(OrderRole::No)
                && run.iter().any(|word| ["dont", "not"].contains(&&*word.text)));
            has(OrderRole::Cancel)
                && !is_refusal
                && run.iter().all(|word| word.is(&allowed) || word.is_digits())
                && (has(OrderRole::Polite) || !run[0].in_question)
        };
        !self.has_role(&[
            OrderRole::Condition,
            OrderRole::Negation,
            OrderRole::Later,
            OrderRole::Wait,
        ]) && self.utterance.words.chunk_by(|a, b| a.segment == b.segment).any(is_plain)
    }

    pub(super) fn answer_cancel(&mut self) {
        if self.has_role(&[OrderRole::Negation]) && !self.has_role(&[OrderRole::Condition]) {
            return self.reply.say_plain("cancel_kept");
        }
        let orders = self.meant_orders();
        let is_open = |order: &&Order| {
            !matches!(order.status, OrderStatus::Cancelled | OrderStatus::Delivered)
        };
        let open: Vec<_> = orders.iter().copied().filter(is_open).collect();
        match (&open[..], self.plainly_cancels()) {
            // The courier takes no cancellation, so a booked parcel is the owner's to stop.
            ([order], true) if order.status.can_be_cancelled() && order.parcel().is_none() => {
                self.reply.say("cancel_done", self.facts(order));
                self.reply.effects.push(Effect::CancelOrder { number: order.number });
                if order.paid > 0 {
                    self.reply.leave_to_owner(format!(
                        "cancelled order #{}, which was paid for",
                        order.number
                    ));
                }
            }
            ([_, _, ..], true) => {
                let numbers: Vec<_> =
                    open.iter().map(|order| format!("#{}", order.number)).collect();
                let (choices, number) =
                    (self.reply.list(&numbers, "or"), open[0].number.to_string());
                self.reply
                    .say("cancel_which", OrderFacts { choices, number, ..OrderFacts::default() });
            }
            ([], true) => self.tell_status(),
            _ => {
                self.reply.say_plain("cancel_owner");
                self.reply.leave_to_owner("wrote about cancelling an order");
            }
        }
    }

    pub(super) fn claims_payment(&self) -> bool {
        let is_owing =
            self.situation.orders.iter().any(|order| order.status == OrderStatus::AwaitingAdvance);
        let is_expected = is_owing || self.cart.sent_qr;
        let has_picture = self.message.attachments.iter().any(|attachment| {
            matches!(attachment.kind, AttachmentKind::Image | AttachmentKind::File)
        });
        let says_paid = self.has_role(&[OrderRole::Paid]) && !self.utterance.is_question();
        (says_paid && (is_expected || self.reading.intents.contains(&Intent::Payment)))
            || (has_picture
                && self.shop.picture_choices(self.message).is_empty()
                && is_expected
                && (self.utterance.words.is_empty()
                    || !self.reading.intents.iter().any(|intent| intent.is_about_product())))
    }

    pub(super) fn acknowledge_payment(&mut self) {
        self.reply.say_plain("payment_received");
        self.cart.sent_qr = false;
        self.reply.leave_to_owner(
            match self.situation.orders.first().filter(|_| !self.cart.is_open) {
                Some(order) => format!("says that they have paid for order #{}", order.number),
                None => "says that they have paid".to_owned(),
            },
        );
    }
}
