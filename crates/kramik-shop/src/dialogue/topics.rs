//! Answers that are about the shop and not about one product.

use kramik_commerce::text::shorten;

use crate::language::{Intent, Reading, Signal};
use crate::reply::{ReplyBuilder, Unanswered};
use crate::wording::Facts;
use crate::{DialogueState, Effect, OwnerText};

const MAX_LISTED_SALES: usize = 3;

fn text<'a>(reply: &ReplyBuilder<'_>, text: Option<&'a OwnerText>) -> Option<&'a str> {
    text?.get(reply.language)
}

/// Returns whether the chat goes to a person, in which case nothing else is said.
pub(super) fn hand_over(reply: &mut ReplyBuilder<'_>, reading: &Reading) -> bool {
    let has_contact = text(reply, reply.shop.profile.info.contact.as_ref()).is_some();
    let wants_person = reading.open_intents().any(|intent| intent == Intent::Human)
        && !(reading.has(Signal::Contact) && has_contact);
    let (template, reason) = if reading.has(Signal::Complaint) {
        ("complaint", "has a complaint")
    } else if reading.has(Signal::AsksBot) {
        reply.say_plain("bot");
        return true;
    } else if wants_person {
        ("human", "asked for a person")
    } else {
        return false;
    };
    reply.say_plain(template);
    // So that someone who writes at night knows when to expect a person.
    if let Some(hours) = text(reply, reply.shop.profile.info.hours.as_ref()) {
        reply.say("hours", Facts::text(hours));
    }
    reply.leave_to_owner(reason);
    reply.effects.push(Effect::HandOver);
    true
}

pub(super) fn faq(reply: &mut ReplyBuilder<'_>, reading: &Reading) {
    let answer = reading.faq.map(|at| &reply.shop.profile.faqs[at].answer);
    if let Some(answer) = text(reply, answer) {
        reply.say("faq", Facts::text(answer));
    }
}

pub(super) fn contact(reply: &mut ReplyBuilder<'_>) {
    if let Some(contact) = text(reply, reply.shop.profile.info.contact.as_ref()) {
        reply.say("contact", Facts::text(contact));
    }
}

pub(super) fn info(reply: &mut ReplyBuilder<'_>, intent: Intent) {
    let info = &reply.shop.profile.info;
    let (template, setting, reason) = match intent {
        Intent::Location => ("location", &info.location, "asked where the shop is"),
        Intent::Hours => ("hours", &info.hours, "asked when the shop is open"),
        _ => ("returns", &info.returns, "asked about returns"),
    };
    match text(reply, setting.as_ref()) {
        Some(setting) => reply.say(template, Facts::text(setting)),
        None => {
            reply.say_plain(&format!("{template}_unknown"));
            reply.lacks_a_fact = true;
            reply.leave_to_owner(reason);
        }
    }
    if intent == Intent::Location && reply.shop.profile.checkout.pickup {
        reply.say_plain("pickup_offered");
    }
}

/// Answers a request for a discount. The customer's figure is never repeated, or it would seem
/// agreed.
pub(super) fn discount(reply: &mut ReplyBuilder<'_>, reading: &Reading) {
    let shop = reply.shop;
    let is_many = reading.quantity.is_some_and(|count| count >= shop.profile.info.bulk_from);
    if is_many || reading.has(Signal::Bulk) {
        reply.say_plain("bulk");
        return reply.leave_to_owner("asked for a bulk price");
    }
    if let Some(sale) = &shop.profile.sale {
        return reply.say(
            "sale",
            Facts { count: reply.figure(sale.percent), ..Facts::text(&sale.until.spoken()) },
        );
    }
    reply.say_plain("fixed_price");
    if let Some(offer) = text(reply, shop.profile.info.offer.as_ref()) {
        reply.say("offer", Facts::text(offer));
    } else if reply.product.is_none() && reply.quick_replies.is_empty() {
        let on_sale = shop.catalog.products.iter().filter(|product| {
            let reduced = product.variants.iter().filter(|variant| variant.was.is_some());
            !reply.available(product, reduced).is_empty()
        });
        let names: Vec<_> =
            on_sale.take(MAX_LISTED_SALES).map(|product| shorten(&product.name, 80)).collect();
        if !names.is_empty() {
            reply.say("on_sale", Facts { choices: reply.list(&names, "and"), ..Facts::default() });
        }
    }
}

pub(super) fn other(reply: &mut ReplyBuilder<'_>, state: &DialogueState, reading: &Reading) {
    if reading.has(Signal::Detail) && !reading.intents.contains(&Intent::Browse) {
        // A question about a detail is answered with the product.
    } else if reading.has(Signal::Restock) {
        no_restock_date(reply);
    } else if reading.has(Signal::Later) || reading.has(Signal::Declines) {
        if !state.has_declined {
            reply.say_plain("later");
        }
    } else if reading.has(Signal::Nudge) && state.holding_line_at.is_none() {
        reply.say_plain("listening");
    } else if !reading.is_acknowledgement {
        reply.unanswered.get_or_insert(Unanswered::Unknown);
    }
}

pub(super) fn no_restock_date(reply: &mut ReplyBuilder<'_>) {
    reply.say_plain("no_restock_date");
    reply.alert_owner("is waiting for something that is sold out");
}
