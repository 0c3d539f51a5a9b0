//! Answers that are about the shop and not about one product.

use kramik_commerce::text::shorten;
use kramik_core::event::{AttachmentKind, CustomerMessage};

use super::DialogueState;
use super::draft::{Draft, Gap};
use super::wording::Facts;
use crate::language::{Intent, Reading, Signal};
use crate::{Effect, OwnerText};

const MAX_LISTED_SALES: usize = 3;

fn text<'a>(draft: &Draft<'_>, text: Option<&'a OwnerText>) -> Option<&'a str> {
    text?.get(draft.language)
}

/// Returns whether the chat goes to a person, in which case nothing else is said.
pub(super) fn hand_over(draft: &mut Draft<'_>, reading: &Reading) -> bool {
    let has_contact = text(draft, draft.shop.profile.info.contact.as_ref()).is_some();
    let wants_person = reading.open_intents().any(|intent| intent == Intent::Human)
        && !(reading.has(Signal::Contact) && has_contact);
    let (template, reason) = if reading.has(Signal::Complaint) {
        ("complaint", "has a complaint")
    } else if reading.has(Signal::AsksBot) {
        draft.say("bot", Facts::default());
        return true;
    } else if wants_person {
        ("human", "asked for a person")
    } else {
        return false;
    };
    draft.say(template, Facts::default());
    // So that someone who writes at night knows when to expect a person.
    if let Some(hours) = text(draft, draft.shop.profile.info.hours.as_ref()) {
        draft.say("hours", Facts::text(hours));
    }
    draft.leave_to_owner(reason);
    draft.effects.push(Effect::HandOver);
    true
}

pub(super) fn faq(draft: &mut Draft<'_>, reading: &Reading) {
    let answer = reading.faq.map(|at| &draft.shop.profile.faqs[at].answer);
    if let Some(answer) = text(draft, answer) {
        draft.say("faq", Facts::text(answer));
    }
}

pub(super) fn contact(draft: &mut Draft<'_>) {
    if let Some(contact) = text(draft, draft.shop.profile.info.contact.as_ref()) {
        draft.say("contact", Facts::text(contact));
    }
}

pub(super) fn info(draft: &mut Draft<'_>, intent: Intent) {
    let info = &draft.shop.profile.info;
    let (template, setting, reason) = match intent {
        Intent::Location => ("location", &info.location, "asked where the shop is"),
        Intent::Hours => ("hours", &info.hours, "asked when the shop is open"),
        _ => ("returns", &info.returns, "asked about returns"),
    };
    match text(draft, setting.as_ref()) {
        Some(setting) => draft.say(template, Facts::text(setting)),
        None => {
            draft.say(&format!("{template}_unknown"), Facts::default());
            draft.leave_to_owner(reason);
        }
    }
}

/// The customer's own figure is never repeated, so it cannot be taken as agreed.
pub(super) fn discount(draft: &mut Draft<'_>, reading: &Reading) {
    let shop = draft.shop;
    let is_many = reading.quantity.is_some_and(|count| count >= shop.profile.info.bulk_from);
    if is_many || reading.has(Signal::Bulk) {
        draft.say("bulk", Facts::default());
        return draft.leave_to_owner("asked for a bulk price");
    }
    draft.say("fixed_price", Facts::default());
    if let Some(offer) = text(draft, shop.profile.info.offer.as_ref()) {
        draft.say("offer", Facts::text(offer));
    } else if draft.product.is_none() && draft.quick_replies.is_empty() {
        let on_sale = shop.catalog.products.iter().filter(|product| {
            let reduced = product.variants.iter().filter(|variant| variant.was.is_some());
            !draft.available(product, reduced).is_empty()
        });
        let names: Vec<_> =
            on_sale.take(MAX_LISTED_SALES).map(|product| shorten(&product.name, 80)).collect();
        if !names.is_empty() {
            draft.say("on_sale", Facts { choices: draft.list(&names, "and"), ..Facts::default() });
        }
    }
}

pub(super) fn other(
    draft: &mut Draft<'_>,
    state: &DialogueState,
    reading: &Reading,
    message: &CustomerMessage,
) {
    let is_unread = |kind| {
        matches!(kind, AttachmentKind::File | AttachmentKind::Location | AttachmentKind::Unknown)
    };
    if reading.has(Signal::Detail) && !reading.intents.contains(&Intent::Browse) {
        // It was answered with the product.
    } else if reading.has(Signal::Restock) {
        no_restock_date(draft);
    } else if reading.has(Signal::Later) || reading.has(Signal::Declines) {
        if !state.is_left_alone {
            draft.say("later", Facts::default());
        }
    } else if message.attachments.iter().any(|attachment| is_unread(attachment.kind)) {
        draft.gap = Some(Gap::ForOwner);
    } else if reading.has(Signal::Nudge) && state.held_at.is_none() {
        draft.say("listening", Facts::default());
    } else if !reading.is_acknowledgement {
        draft.gap.get_or_insert(Gap::Unknown);
    }
}

pub(super) fn no_restock_date(draft: &mut Draft<'_>) {
    draft.say("no_restock_date", Facts::default());
    draft.call_owner("is waiting for something that is sold out");
}

pub(super) fn voice_note(draft: &mut Draft<'_>, state: &mut DialogueState) {
    draft.needs_owner = true;
    if state.asked_to_type_at.is_none() {
        state.asked_to_type_at = Some(state.last_message_at);
        draft.say("voice_note", Facts::default());
        draft.call_owner("sent a voice note");
    }
}
