//! A channel as data: its limits, its signals and what it can show.
//!
//! Where Meta leaves a unit open, the stricter reading stands: a megabyte is 10^6 bytes, and a
//! character is a UTF-16 unit.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::reply::MediaKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Channel {
    Messenger,
    Instagram,
    WhatsApp,
    /// The chat widget on a shop's own site.
    Website,
}

impl Channel {
    pub fn spec(self) -> &'static ChannelSpec {
        match self {
            Self::Messenger => &MESSENGER,
            Self::Instagram => &INSTAGRAM,
            Self::WhatsApp => &WHATSAPP,
            Self::Website => &WEBSITE,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ChannelSpec {
    pub name: &'static str,
    pub text: TextLimit,
    /// `None` where media cannot carry text.
    pub caption: Option<TextLimit>,
    /// The text that stands above buttons.
    pub button_text: TextLimit,
    pub images_per_message: usize,
    /// Set where the channel has interactive messages in place of cards and quick replies.
    pub interactive: Option<InteractiveLimits>,
    pub has_delivery_receipts: bool,
    /// Whether an echo is a copy of the finished message. Otherwise it is a bare status, which
    /// quotes nothing and says nothing of how soon the message will show.
    pub echo_is_a_copy: bool,
    /// The webhook fields that bring echoes and receipts.
    pub signal_fields: &'static str,
    /// Whether sent messages can be listed, to learn if one of them arrived.
    pub has_history: bool,
    /// Without a `typing_off` call, the indicator ends only with a message or by lapsing.
    pub has_typing_off: bool,
    pub has_media_template: bool,
    /// Every client shows a card, and a photo cannot carry words, so a card saves a message.
    pub suits_photo_cards: bool,
    pub has_utility_templates: bool,
    /// Whether a message needs the customer to have written in the last 24 hours.
    pub has_window: bool,
    /// Whether the customer's screen reports all that it has shown ahead of each of their messages.
    /// A missing receipt then means "not seen", and never a broken subscription.
    pub screen_reports: bool,
    /// Whether a person may answer for seven days, with the `HUMAN_AGENT` tag.
    pub has_human_agent_tag: bool,
    pub calls_per_second: u32,
    pub pair_limit: Option<PairLimit>,
    pub media: MediaLimits,
}

#[derive(Clone, Copy, Debug)]
pub struct InteractiveLimits {
    pub buttons: usize,
    pub button_payload: TextLimit,
    pub list_rows: usize,
    pub row_title: TextLimit,
    pub row_description: TextLimit,
    pub row_payload: TextLimit,
    pub carousel_text: TextLimit,
}

/// One message to a customer in each `interval`. A burst borrows from the intervals to come.
#[derive(Clone, Copy, Debug)]
pub struct PairLimit {
    pub interval: Duration,
    pub burst: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct MediaLimits {
    pub image_bytes: usize,
    /// In pixels, for a picture that has to be encoded again.
    pub longest_side: u32,
    pub audio_and_video_bytes: usize,
    pub file_bytes: usize,
    pub takes_gif: bool,
    /// Whether a picture may be greyscale or have a palette.
    pub takes_any_colour_type: bool,
    /// Whether a customer's file comes as a media id, and not as a link.
    pub customers_files_have_ids: bool,
    /// A few days short of the age at which Meta forgets an uploaded id.
    pub renew_ids_after: Duration,
}

impl MediaLimits {
    pub fn max_bytes(&self, kind: MediaKind) -> usize {
        match kind {
            MediaKind::Image => self.image_bytes,
            MediaKind::Audio | MediaKind::Video => self.audio_and_video_bytes,
            MediaKind::File => self.file_bytes,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextLimit {
    Utf16Units(usize),
    Utf8Bytes(usize),
}

impl TextLimit {
    pub fn max(self) -> usize {
        match self {
            Self::Utf16Units(max) | Self::Utf8Bytes(max) => max,
        }
    }

    pub fn measure(self, text: &str) -> usize {
        match self {
            Self::Utf16Units(_) => text.encode_utf16().count(),
            Self::Utf8Bytes(_) => text.len(),
        }
    }

    pub fn fits(self, text: &str) -> bool {
        self.measure(text) <= self.max()
    }
}

const MB: usize = 1_000_000;
/// A phone's screen shows no more, and a JPEG of this size is under each of Meta's limits.
const LONGEST_SIDE: u32 = 2048;
const DAY: Duration = Duration::from_hours(24);

const MESSENGER: ChannelSpec = ChannelSpec {
    name: "messenger",
    // Meta's page says "less than 2000", and its error text allows exactly 2000.
    text: TextLimit::Utf16Units(1999),
    caption: None,
    button_text: TextLimit::Utf16Units(640),
    images_per_message: 30,
    suits_photo_cards: true,
    interactive: None,
    has_delivery_receipts: true,
    echo_is_a_copy: true,
    signal_fields: "message_echoes and message_deliveries",
    has_history: true,
    has_typing_off: true,
    has_media_template: true,
    has_utility_templates: true,
    has_window: true,
    screen_reports: false,
    has_human_agent_tag: true,
    // The documented limit is 300, but a Page can be blocked from about 40 messages a second.
    calls_per_second: 40,
    pair_limit: None,
    media: MediaLimits {
        image_bytes: 8 * MB,
        longest_side: LONGEST_SIDE,
        audio_and_video_bytes: 25 * MB,
        file_bytes: 25 * MB,
        takes_gif: true,
        takes_any_colour_type: true,
        customers_files_have_ids: false,
        renew_ids_after: DAY.saturating_mul(85),
    },
};

const INSTAGRAM: ChannelSpec = ChannelSpec {
    name: "instagram",
    text: TextLimit::Utf8Bytes(1000),
    images_per_message: 10,
    suits_photo_cards: false,
    has_delivery_receipts: false,
    signal_fields: "messages",
    has_media_template: false,
    has_utility_templates: false,
    calls_per_second: 100,
    ..MESSENGER
};

const WHATSAPP: ChannelSpec = ChannelSpec {
    name: "whatsapp",
    text: TextLimit::Utf16Units(4096),
    caption: Some(TextLimit::Utf16Units(1024)),
    button_text: TextLimit::Utf16Units(1024),
    images_per_message: 1,
    suits_photo_cards: false,
    interactive: Some(InteractiveLimits {
        buttons: 3,
        button_payload: TextLimit::Utf16Units(256),
        list_rows: 10,
        row_title: TextLimit::Utf16Units(24),
        row_description: TextLimit::Utf16Units(72),
        row_payload: TextLimit::Utf16Units(200),
        carousel_text: TextLimit::Utf16Units(160),
    }),
    has_delivery_receipts: true,
    echo_is_a_copy: false,
    signal_fields: "messages",
    has_history: false,
    has_typing_off: false,
    has_media_template: false,
    has_utility_templates: true,
    has_window: true,
    screen_reports: false,
    has_human_agent_tag: false,
    calls_per_second: 80,
    // Meta allows a burst of 45. One is kept back, since calls are counted as they arrive.
    pair_limit: Some(PairLimit { interval: Duration::from_secs(6), burst: 44 }),
    media: MediaLimits {
        image_bytes: 5 * MB,
        longest_side: LONGEST_SIDE,
        audio_and_video_bytes: 16 * MB,
        file_bytes: 100 * MB,
        takes_gif: false,
        takes_any_colour_type: false,
        customers_files_have_ids: true,
        renew_ids_after: DAY.saturating_mul(25),
    },
};

const WEBSITE: ChannelSpec = ChannelSpec {
    name: "website",
    text: TextLimit::Utf16Units(4096),
    button_text: TextLimit::Utf16Units(4096),
    images_per_message: 10,
    suits_photo_cards: false,
    has_utility_templates: false,
    has_window: false,
    screen_reports: true,
    has_human_agent_tag: false,
    // A website has no outside rate limit.
    calls_per_second: 100_000,
    // Pictures are small, since nobody shrinks them on the way and the text waits for them to load.
    media: MediaLimits { image_bytes: 300_000, longest_side: 1080, ..MESSENGER.media },
    ..MESSENGER
};
