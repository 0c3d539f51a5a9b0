//! What differs between channels, as data.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Channel {
    Messenger,
    Instagram,
    #[serde(rename = "whatsapp")]
    WhatsApp,
}

/// A channel's limits, signals and error numbers.
pub(crate) struct Rules {
    pub name: &'static str,
    pub webhook_object: &'static str,
    pub text_max: usize,
    pub text_counts_bytes: bool,
    pub images_max: usize,
    pub button_types: &'static [&'static str],
    pub quick_reply_types: &'static [&'static str],
    pub template_types: &'static [&'static str],
    pub has_utility_templates: bool,
    pub has_delivery_receipts: bool,
    /// Whether an echo carries `app_id` and `metadata`.
    pub echo_names_its_source: bool,
    pub inbox_app_id: u64,
    pub echo_field: &'static str,
    pub read_field: &'static str,
    pub comment_field: &'static str,
    pub handover_field: &'static str,
    pub subscription_fields: &'static [&'static str],
    pub unknown_recipient_subcode: u32,
    pub closed_window_subcode: u32,
    pub long_text_subcode: Option<u32>,
    pub rate_limit_subcode: Option<u32>,
}

const MESSENGER: Rules = Rules {
    name: "messenger",
    webhook_object: "page",
    text_max: 2000,
    text_counts_bytes: false,
    images_max: 30,
    button_types: &["postback", "web_url", "phone_number"],
    quick_reply_types: &["text", "user_phone_number", "user_email"],
    template_types: &["generic", "button", "media"],
    has_utility_templates: true,
    has_delivery_receipts: true,
    echo_names_its_source: true,
    inbox_app_id: 263_902_037_430_900,
    echo_field: "message_echoes",
    read_field: "message_reads",
    comment_field: "feed",
    handover_field: "messaging_handovers",
    subscription_fields: &[
        "messages",
        "message_echoes",
        "message_deliveries",
        "message_reads",
        "message_reactions",
        "message_edits",
        "messaging_postbacks",
        "messaging_referrals",
        "messaging_handovers",
        "messaging_policy_enforcement",
        "standby",
        "feed",
    ],
    unknown_recipient_subcode: 2_018_001,
    closed_window_subcode: 2_018_278,
    long_text_subcode: None,
    rate_limit_subcode: None,
};

const INSTAGRAM: Rules = Rules {
    name: "instagram",
    webhook_object: "instagram",
    text_max: 1000,
    text_counts_bytes: true,
    images_max: 10,
    button_types: &["postback", "web_url"],
    quick_reply_types: &["text"],
    template_types: &["generic", "button"],
    has_utility_templates: false,
    has_delivery_receipts: false,
    echo_names_its_source: false,
    inbox_app_id: 1_217_981_644_879_628,
    echo_field: "messages",
    read_field: "messaging_seen",
    comment_field: "comments",
    handover_field: "messaging_handover",
    subscription_fields: &[
        "messages",
        "message_reactions",
        "message_edit",
        "messaging_seen",
        "messaging_postbacks",
        "messaging_referral",
        "messaging_handover",
        "standby",
        "comments",
    ],
    unknown_recipient_subcode: 2_534_014,
    closed_window_subcode: 2_534_022,
    long_text_subcode: Some(2_534_038),
    rate_limit_subcode: Some(2_534_040),
};

/// WhatsApp's calls and events are handled in `model::whatsapp`, which reads few of these rules.
const WHATSAPP: Rules = Rules {
    name: "whatsapp",
    webhook_object: "whatsapp_business_account",
    text_max: 4096,
    subscription_fields: &[
        "messages",
        "smb_message_echoes",
        "account_update",
        "message_template_status_update",
    ],
    ..MESSENGER
};

impl Channel {
    pub(crate) fn rules(self) -> &'static Rules {
        match self {
            Self::Messenger => &MESSENGER,
            Self::Instagram => &INSTAGRAM,
            Self::WhatsApp => &WHATSAPP,
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        [Self::Messenger, Self::Instagram, Self::WhatsApp]
            .into_iter()
            .find(|channel| channel.rules().name.eq_ignore_ascii_case(name))
    }
}
