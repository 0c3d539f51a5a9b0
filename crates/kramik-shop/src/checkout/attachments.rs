//! Takes what an order needs from a WhatsApp cart, a contact card, a map pin or a form.

use kramik_core::event::{Attachment, AttachmentKind};

use super::CheckoutTurn;
use super::details::Details;
use super::phone::{self, Phone};
use crate::language::Quantity;
use crate::state::{Line, Request};

const NAME_FIELDS: [&str; 3] = ["name", "naam", "नाम"];
const PHONE_FIELDS: [&str; 5] = ["phone", "mobile", "contact", "फोन", "मोबाइल"];
const ADDRESS_FIELDS: [&str; 12] = [
    "address",
    "place",
    "location",
    "street",
    "landmark",
    "city",
    "town",
    "district",
    "ward",
    "tole",
    "thegana",
    "ठेगाना",
];

impl CheckoutTurn<'_> {
    pub(super) fn is_for_the_order(&self, attachment: &Attachment) -> bool {
        use AttachmentKind::{Contact, Form, Location};
        attachment.quantity.is_some()
            || (self.cart.is_open && matches!(attachment.kind, Contact | Location | Form))
    }

    /// `None` if no attachment is for the order. Otherwise the phone numbers that they gave.
    pub(super) fn take_attachments(&mut self) -> Option<Vec<Phone>> {
        let (mut details, mut is_taken) = (Details::default(), false);
        for attachment in &self.message.attachments {
            match (attachment.kind, attachment.quantity) {
                _ if !self.is_for_the_order(attachment) => continue,
                (_, Some(count)) => self.take_cart_line(attachment, count),
                (AttachmentKind::Location, _) if attachment.fields.is_empty() => {
                    self.reply.say_plain("order_pin");
                }
                _ => self.read_fields(attachment, &mut details),
            }
            is_taken = true;
        }
        details.apply_to(&mut self.cart, &self.shop.zones);
        is_taken.then_some(details.phones)
    }

    fn take_cart_line(&mut self, line: &Attachment, count: u32) {
        let (shop, id) = (self.shop, line.id.as_deref().unwrap_or_default());
        (self.cart.is_open, self.has_new_goods) = (true, true);
        let mut new = Line::default();
        new.count(Some(Quantity::of(count)));
        // The customer has set this count with a button, and has seen it.
        new.is_count_confirmed = true;
        let Some((at, wants)) = shop.find_by_retailer_id(id) else {
            self.reply.alert_owner("has goods in their cart that are not in the product sheet");
            return self.push_request(Request {
                said: id.to_owned(),
                line: new,
                ..Request::default()
            });
        };
        let new = Line { product: shop.catalog.products[at].id.clone(), wants, ..new };
        // A cart that is sent again gives the whole count, and does not add to it.
        self.cart.lines.retain(|old| {
            let is_within = || shop.variants(old).iter().any(|it| shop.variants(&new).contains(it));
            old.product != new.product || !is_within()
        });
        self.push_line(new);
    }

    fn read_fields(&mut self, attachment: &Attachment, details: &mut Details) {
        for (field, value) in &attachment.fields {
            let is = |names: &[&str]| names.iter().any(|name| field.to_lowercase().contains(name));
            let phones = phone::find(&self.shop.reader.utterance(value));
            let is_mobile = matches!(phones[..], [(_, Phone::Mobile(_))]);
            if is(&ADDRESS_FIELDS) && !value.contains('@') {
                // A pin's address often begins with the name of its place.
                details.address.retain(|part| !value.contains(part));
                details.address.push(value.clone());
                details.is_whole_address = true;
            } else if is_mobile || (is(&PHONE_FIELDS) && !phones.is_empty()) {
                details.phones.extend(phones.into_iter().map(|(_, phone)| phone));
            } else if !is(&NAME_FIELDS) {
                self.cart.add_note(&format!("{field}: {value}"));
            } else if attachment.kind == AttachmentKind::Form {
                // A form can ask for the first and the last name apart.
                let first = details.name.take().map(|first| first + " ").unwrap_or_default();
                details.name = Some(first + value);
            } else if self.cart.name.is_none() {
                // A card is often saved as "Didi", so a name that was typed is the better one.
                details.name.get_or_insert_with(|| value.clone());
            }
        }
    }
}
