//! Taps, yeses and noes: messages that mean something only because of what was last said.

use kramik_core::event::AttachmentKind;

use super::CheckoutTurn;
use super::classify::{Classified, is_vague};
use super::steps::CartEvent;
use crate::Intent;
use crate::language::{Mention, OrderRole, Particle};
use crate::payload::{CONFIRM_PAYLOAD, ORDER_PAYLOAD, Payload};
use crate::state::Field;

impl CheckoutTurn<'_> {
    pub(super) fn classify_tap(&mut self) -> Option<Classified> {
        let payload = self.message.payload.as_deref()?;
        let applied = match (payload.strip_prefix(ORDER_PAYLOAD), Payload::decode(payload)) {
            (Some(id), _) => Some(self.shop.position(id).map(|at| self.add_product(at))),
            // A second tap on a size must not start another order once the first is placed.
            (_, Some(Payload::Choose { .. } | Payload::Skip | Payload::Pickup))
                if !self.cart.is_open && !self.situation.orders.is_empty() =>
            {
                self.tell_status();
                return Some(Classified::default());
            }
            (
                _,
                Some(Payload::Choose { product, options } | Payload::Order { product, options }),
            ) => Some(self.choose(&product, &options)),
            (_, Some(Payload::Pickup)) => {
                (self.cart.is_pickup, self.cart.address) = (true, None);
                Some(Some(()))
            }
            (_, Some(Payload::Skip)) => {
                self.skip_request();
                Some(Some(()))
            }
            _ => None,
        };
        if let Some(applied) = applied {
            if applied.is_none() {
                self.reply.say_plain("order_withdrawn");
                return Some(Classified {
                    event: self.cart.is_open.then_some(CartEvent::Aside),
                    ..Classified::default()
                });
            }
            (self.cart.is_open, self.has_new_goods) = (true, true);
            return Some(Classified::only(CartEvent::Progress));
        }
        let count = payload.strip_prefix(CONFIRM_PAYLOAD)?;
        if !self.cart.is_open && !self.situation.orders.is_empty() {
            self.tell_status();
            return Some(Classified::default());
        }
        self.cart.is_open = true;
        let is_latest = count == self.cart.summaries.to_string();
        Some(Classified::only(if is_latest { CartEvent::Yes } else { CartEvent::Progress }))
    }

    /// A picture or a post, sent in answer to "which product?".
    pub(super) fn classify_shown_answer(&mut self) -> Option<Classified> {
        let is_answer = self.cart.is_open
            && self.cart.is_asking(Field::Product)
            && self.utterance.words.is_empty();
        let (at, _) = self.shop.shown(self.message).flatten().filter(|_| is_answer)?;
        self.add_product(at);
        self.has_new_goods = true;
        Some(Classified::only(CartEvent::Progress))
    }

    fn skip_request(&mut self) {
        if !self.cart.unclear.is_empty() {
            let said = self.cart.unclear.remove(0).said;
            self.cart.drop_from_note(&said);
        }
    }

    /// A yes or a no to a question about the goods that offered just one answer.
    fn answer_about_goods(&mut self) -> Option<Classified> {
        use OrderRole::*;
        let agrees = self.utterance.is_only(&[Yes, Confirm], &[Order, Want]);
        let refuses = self.utterance.is_only(&[No, NotPrevious], &[Yes, Want, Remove]);
        let open = self
            .shop
            .open_line(&self.cart)
            .and_then(|(open, _)| self.cart.lines.iter().position(|it| it == open));
        match (self.cart.asked?.0, &self.cart.unclear[..], open) {
            (Field::Product, [_, ..], _) if refuses && !self.cart.lines.is_empty() => {
                self.skip_request()
            }
            (Field::Product, [request, ..], _) if agrees && request.choices.len() == 1 => {
                self.add_product(self.shop.position(&request.choices[0])?);
            }
            (Field::Option, _, Some(at)) if agrees => {
                let [button] = &self.before.buttons[..] else { return None };
                let Some(Payload::Choose { options, .. }) = Payload::decode(&button.payload) else {
                    return None;
                };
                self.choose(&self.cart.lines[at].product.clone(), &options)?;
            }
            _ => return None,
        }
        self.has_new_goods = true;
        Some(Classified::only(CartEvent::Progress))
    }

    pub(super) fn classify_short_answer(&mut self) -> Option<Classified> {
        let utterance = &self.utterance;
        if !self.cart.is_open {
            let confirms_again = utterance
                .is_only(&[OrderRole::Confirm], &[OrderRole::Yes, OrderRole::Order])
                && self.cart.interest.is_none()
                && !self.situation.orders.is_empty();
            return confirms_again.then(|| self.tell_status()).map(|()| Classified::default());
        }
        if self.before.pending.is_some() && !utterance.has(&[OrderRole::Confirm, OrderRole::Cancel])
        {
            return None;
        }
        if let Some(intent) = self.asks_for_recap() {
            self.intents.push(intent);
            self.has_new_goods = true;
            return Some(Classified::only(CartEvent::Progress));
        }
        if let Some(classified) = self.answer_about_goods() {
            return Some(classified);
        }
        let utterance = &self.utterance;
        if self.says_yes() {
            return Some(Classified::only(CartEvent::Yes));
        }
        let is_about_placed = self.order_number().is_some() && !self.situation.orders.is_empty();
        let is_bare_no = matches!(&utterance.words[..], [word] if word.marks(&[Particle::BareNo]));
        let objects = utterance.is_only(
            &[OrderRole::Wrong, OrderRole::NotPrevious],
            &[OrderRole::No, OrderRole::AddressLabel, OrderRole::NameLabel, OrderRole::PhoneLabel],
        );
        let refuses = utterance.is_only(
            &[OrderRole::No],
            &[OrderRole::Yes, OrderRole::Order, OrderRole::Want, OrderRole::Cancel],
        );
        let template = if is_bare_no || objects {
            self.cart.is_paused = is_bare_no;
            "order_what_to_change"
        } else if (refuses || self.plainly_cancels()) && !is_about_placed {
            self.cart.close();
            self.intents.push(Intent::Cancel);
            "order_dropped"
        } else if utterance.is_only(
            &[OrderRole::Later],
            &[OrderRole::Yes, OrderRole::No, OrderRole::Order, OrderRole::Confirm],
        ) {
            self.cart.is_paused = true;
            self.intents.push(Intent::Other);
            "later"
        } else if utterance.is_only(&[OrderRole::Wait], &[OrderRole::Yes]) {
            self.reply.say_plain("order_waiting");
            return Some(Classified::default());
        } else if utterance.is_only(&[OrderRole::NoteLabel], &[OrderRole::Remove, OrderRole::No])
            && utterance.words.len() > 1
        {
            self.cart.note = None;
            return Some(Classified::only(CartEvent::Progress));
        } else {
            return None;
        };
        self.cart.shown = None;
        self.reply.say_plain(template);
        Some(Classified::default())
    }

    /// The intent of "total?", "yes?" or a lone "hello", which all get a recap of the order.
    fn asks_for_recap(&self) -> Option<Intent> {
        let reading = &self.reading;
        let asks_total = self.utterance.has(&[OrderRole::Total])
            && reading.mention == Mention::None
            && reading.wants.is_empty()
            && reading.quantity.is_none()
            && reading.intents.iter().all(|intent| is_vague(intent) || *intent == Intent::Price);
        let greets = reading.intents == [Intent::Greeting]
            && !reading.has_unknown_words
            && !self.cart.is_paused
            && !self.says_yes()
            && !self.is_likely_yes();
        let intent = asks_total.then_some(Intent::Price).or(greets.then_some(Intent::Greeting));
        let is_unsure = self.cart.shown.is_some()
            && reading.is_acknowledgement
            && self.message.text.contains('?');
        intent.or(is_unsure.then_some(Intent::Order)).filter(|_| !self.cart.lines.is_empty())
    }

    fn says_yes(&self) -> bool {
        let message = self.message;
        let has_thumb = message.text.contains(['👍', '👌', '✅'])
            || message.attachments.iter().any(|it| it.kind == AttachmentKind::ThumbsUp);
        if self.utterance.words.is_empty() {
            return has_thumb && self.cart.is_summary_last;
        }
        let Some(shown) = &self.cart.shown else {
            // With no summary to agree to, "ok" only means that the details will follow.
            let is_awaited = self.cart.asked.is_none_or(|(field, _)| field == Field::Confirmation);
            let roles: &[_] = if is_awaited && !self.cart.is_paused {
                &[OrderRole::Yes, OrderRole::Confirm]
            } else {
                &[OrderRole::Confirm]
            };
            return self.utterance.is_only(roles, &[OrderRole::Yes, OrderRole::Order]);
        };
        let cash = if shown.advance == 0 { OrderRole::Cod } else { OrderRole::Yes };
        self.utterance.is_only(
            &[OrderRole::Yes, OrderRole::Confirm, OrderRole::Order, OrderRole::Want],
            &[OrderRole::Change, cash],
        ) && !self.utterance.has_particle(Particle::Swap)
    }
}
