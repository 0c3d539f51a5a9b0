//! The adapter for the WhatsApp Cloud API. Its webhooks are read in `webhook::whatsapp`.

mod media;
pub mod relayed;
pub mod wire;

use kramik_core::Address;
use kramik_core::reply::MediaKind;
pub use media::Download;

/// The field of a send that Meta returns in each of the message's status webhooks.
pub const TAG_FIELD: &str = "biz_opaque_callback_data";
/// Begins every WhatsApp message id, so the ids that Kramik gives for queued messages have it too.
pub const ID_PREFIX: &str = "wamid.";

/// A phone number can be written with `+`, spaces, hyphens and brackets, and webhooks give only its
/// digits. A user id stays as it is.
pub fn address(id: &str) -> Address {
    let digits: String = id.chars().filter(|letter| !"+-() ".contains(*letter)).collect();
    Address::Customer(if is_phone_number(&digits) { digits } else { id.to_owned() })
}

fn is_phone_number(id: &str) -> bool {
    !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_digit())
}

fn type_name(kind: MediaKind) -> &'static str {
    if kind == MediaKind::File { "document" } else { kind.name() }
}
