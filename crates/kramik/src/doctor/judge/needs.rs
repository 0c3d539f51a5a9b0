//! What each route needs from Meta, as data.

use kramik_meta::Route;

use crate::doctor::Level;

pub struct Needs {
    pub name: &'static str,
    /// Whether `/me` is the account, or its Page. Otherwise the account is asked for by its id.
    pub token_names_account: bool,
    /// The field of that node which holds the id that webhooks use.
    pub identity_field: &'static str,
    pub permissions: &'static [&'static str],
    /// Completes "Make …".
    pub lasting_token: &'static str,
    pub has_subscribed_apps: bool,
    /// Whether the account's own subscription chooses the fields, and not only the app's.
    pub account_chooses_fields: bool,
    pub webhook_object: &'static str,
    pub fields: &'static [Field],
}

/// A webhook field, how much its absence matters, and what is then lost.
pub struct Field(pub &'static str, pub Level, pub &'static str);

const MESSAGES: Field = Field("messages", Level::Failure, "no customer is heard");
const POSTBACKS: Field = Field("messaging_postbacks", Level::Failure, "buttons do nothing");
const NO_READS: &str = "Kramik cannot tell what a customer has seen";

const MESSENGER: Needs = Needs {
    name: "Messenger",
    token_names_account: true,
    identity_field: "id",
    permissions: &["pages_messaging", "pages_manage_metadata"],
    lasting_token: "a Page token from a long-lived user token",
    has_subscribed_apps: true,
    account_chooses_fields: true,
    webhook_object: "page",
    fields: &[
        MESSAGES,
        POSTBACKS,
        Field(
            "message_echoes",
            Level::Failure,
            "a send cannot be proved, and a person's reply goes unnoticed",
        ),
        Field("message_deliveries", Level::Failure, "text can overtake a photo"),
        Field("message_reads", Level::Warning, NO_READS),
        Field("message_edits", Level::Warning, "an edited phone number or address goes unnoticed"),
    ],
};

const INSTAGRAM_VIA_PAGE: Needs = Needs {
    name: "Instagram, through its Page",
    identity_field: "instagram_business_account",
    permissions: &["instagram_basic", "instagram_manage_messages", "pages_manage_metadata"],
    account_chooses_fields: false,
    webhook_object: "instagram",
    // Instagram's echoes come under `messages`, and it has no delivery receipts.
    fields: &[MESSAGES, POSTBACKS, Field("messaging_seen", Level::Warning, NO_READS)],
    ..MESSENGER
};

const INSTAGRAM_LOGIN: Needs = Needs {
    name: "Instagram Login",
    identity_field: "user_id",
    permissions: &["instagram_business_basic", "instagram_business_manage_messages"],
    lasting_token: "a new token in the app's dashboard, under Instagram",
    account_chooses_fields: true,
    ..INSTAGRAM_VIA_PAGE
};

const WHATSAPP: Needs = Needs {
    name: "WhatsApp",
    token_names_account: false,
    identity_field: "id",
    permissions: &["whatsapp_business_messaging"],
    lasting_token: "a system user's token that never expires",
    has_subscribed_apps: false,
    account_chooses_fields: false,
    webhook_object: "whatsapp_business_account",
    // Statuses come under `messages` too.
    fields: &[MESSAGES],
};

pub fn needs(route: Route) -> &'static Needs {
    match route {
        Route::Messenger => &MESSENGER,
        Route::InstagramViaPage => &INSTAGRAM_VIA_PAGE,
        Route::InstagramLogin => &INSTAGRAM_LOGIN,
        Route::WhatsApp => &WHATSAPP,
    }
}
