//! Timings and faults, as plain data. Every figure is an estimate; none was measured against Meta.

use std::str::FromStr;

use crate::{DAY_MS, Millis};

/// A length of time, drawn evenly between two bounds in milliseconds, both included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span(pub Millis, pub Millis);

impl Span {
    pub(crate) fn draw(self, rng: &mut fastrand::Rng) -> Millis {
        if self.1 <= self.0 { self.0 } else { rng.i64(self.0..=self.1) }
    }
}

/// How long things take when nothing goes wrong. The default is no time at all.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Timings {
    /// From a call to its answer.
    pub accept: Span,
    /// From the call to the screen, for text and templates.
    pub text: Span,
    /// From the call to the screen, for an image sent by attachment id.
    pub image_by_id: Span,
    /// From the call to the screen, for an image sent by URL or as bytes.
    pub image_by_url: Span,
    /// The part of `image_by_url` that a blocking send waits for.
    pub fetch: Span,
    /// From a call to `/message_attachments` to its answer.
    pub upload: Span,
    /// The end of each trip to the screen, after Meta has finished with the message.
    pub last_mile: Span,
    /// From an event to the bot's webhook.
    pub webhook: Span,
    /// From a bubble's appearing to its being read.
    pub read: Span,
    /// From a card's appearing to its image's.
    pub card_image: Span,
}

const REFERENCE: Timings = Timings {
    accept: Span(45, 80),
    text: Span(300, 600),
    image_by_id: Span(300, 450),
    image_by_url: Span(1800, 3500),
    fetch: Span(350, 800),
    upload: Span(900, 2000),
    last_mile: Span(80, 150),
    webhook: Span(50, 200),
    read: Span(500, 2000),
    card_image: Span(0, 0),
};

/// Which receipts Messenger sends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Receipts {
    Full,
    /// Delivery receipts lack `mids`.
    WatermarkOnly,
    /// No delivery receipts and no read receipts.
    None,
}

/// How the simulated Meta behaves. Each `_rate` is a chance from 0 to 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    pub name: String,
    pub timings: Timings,
    /// Added to each direction of a call, and to each webhook.
    pub host_distance_ms: Millis,
    /// From the customer's send to Meta.
    pub customer_uplink_ms: Millis,
    /// Added to everything on its way to the customer's screen.
    pub customer_downlink_ms: Millis,
    /// Answer a send by URL only after `timings.fetch`.
    pub answer_after_fetch: bool,
    pub echoes: bool,
    /// Echo, and stamp, a message when it is accepted instead of when it is processed.
    pub early_echo: bool,
    pub receipts: Receipts,
    pub instagram_read_receipts: bool,
    pub late_picture_rate: f64,
    pub late_picture_delay: Span,
    /// The chance that a phone goes offline just after its owner writes.
    pub offline_rate: f64,
    pub offline_for: Span,
    /// A message this soon after the last one to the same customer is held for `burst_delay`.
    pub burst_gap_ms: Millis,
    pub burst_delay: Span,
    /// Echoes and receipts vanish. Other events only arrive later, as a retry would.
    pub webhook_lost_rate: f64,
    pub webhook_doubled_rate: f64,
    pub webhook_late_rate: f64,
    pub webhook_late_delay: Span,
    /// The message is delivered, but the call gets a reset, code 1 or code 2.
    pub reset_after_delivery_rate: f64,
    /// The call gets a reset, and the message is not delivered.
    pub reset_before_delivery_rate: f64,
    /// The message is delivered, but the call is never answered.
    pub unanswered_rate: f64,
    /// The chance that a send starts a spell of error 613 for its account.
    pub rate_limit_rate: f64,
    pub rate_limit_for: Span,
    /// Calls to `/messages` for each account. `None` lifts the limit.
    pub calls_per_second: Option<u32>,
    /// Calls to the Conversations API for each account. `None` lifts the limit.
    pub conversation_calls_per_second: Option<u32>,
    /// On WhatsApp, 30 days at the most.
    pub attachment_lifetime_ms: Millis,
    /// The share of WhatsApp customers who keep the chat open, and so give `read` and no `delivered`.
    pub chat_open_rate: f64,
    /// WhatsApp accepts media by link, and then fails it with 131053.
    pub links_fail: bool,
    /// Every upload is refused, with 100/2018047 or on WhatsApp 131053.
    pub uploads_fail: bool,
    /// Several images in one message are refused if one goes by id.
    pub albums_need_urls: bool,
    /// How many messages one WhatsApp customer may be sent at once. One more is earned every 6 s.
    pub pair_burst: u32,
}

impl Default for Profile {
    /// The `async` profile.
    fn default() -> Self {
        Self {
            name: "async".into(),
            timings: REFERENCE,
            host_distance_ms: 0,
            customer_uplink_ms: 0,
            customer_downlink_ms: 0,
            answer_after_fetch: false,
            echoes: true,
            early_echo: false,
            receipts: Receipts::Full,
            instagram_read_receipts: false,
            late_picture_rate: 0.0,
            late_picture_delay: Span(1000, 4000),
            offline_rate: 0.0,
            offline_for: Span(30_000, 120_000),
            burst_gap_ms: 0,
            burst_delay: Span(500, 2000),
            webhook_lost_rate: 0.0,
            webhook_doubled_rate: 0.0,
            webhook_late_rate: 0.0,
            webhook_late_delay: Span(200, 2000),
            reset_after_delivery_rate: 0.0,
            reset_before_delivery_rate: 0.0,
            unanswered_rate: 0.0,
            rate_limit_rate: 0.0,
            rate_limit_for: Span(2000, 8000),
            calls_per_second: Some(300),
            conversation_calls_per_second: Some(2),
            attachment_lifetime_ms: 90 * DAY_MS,
            chat_open_rate: 0.0,
            links_fail: false,
            uploads_fail: false,
            albums_need_urls: false,
            pair_burst: 45,
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("no profile is named {0:?}; the names are {names}", names = all_names())]
pub struct UnknownProfile(pub String);

fn all_names() -> String {
    Profile::NAMES.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ")
}

impl Profile {
    /// Each name that [`Profile::named`] takes, with a description.
    pub const NAMES: &[(&str, &str)] = &[
        ("async", "the reference timings: a send is answered at once and processed afterwards"),
        ("blocking", "a send by URL is answered after the fetch; the rest still takes time"),
        ("slow", "text and images by id take 1-2 s, images by URL 2.5-4.5 s"),
        ("instant", "nothing takes any time"),
        ("late-pictures", "one picture in ten is 1-4 s late, even by id"),
        ("no-receipts", "no delivery or read receipts"),
        ("watermark-only", "delivery receipts carry no message ids"),
        ("early-echo", "the echo leaves when the message is accepted"),
        ("no-signals", "no echoes and no receipts"),
        ("phone-offline", "one time in five, a phone goes offline for 30-120 s after writing"),
        ("late-card-images", "a card's image loads 1-3 s after the card"),
        ("throttled-bursts", "a message within 1 s of the last one is held for 0.5-2 s"),
        ("flaky-webhooks", "of webhooks, 10% are lost, 10% doubled and 20% up to 2 s late"),
        ("lagging-webhooks", "every webhook is 15-30 s late"),
        ("reset-after-delivery", "one send in ten is delivered but gets a reset or code 1 or 2"),
        ("rate-limits", "one send in fifty starts 2-8 s of error 613"),
        ("expired-ids", "attachment ids expire after 5 s"),
        ("refused-uploads", "every upload is refused, so media can go only by link"),
        ("albums-by-url", "several images in one message are refused if one goes by id"),
        ("whatsapp", "early-echo+late-pictures, and half of WhatsApp's customers skip `delivered`"),
        ("whatsapp-bad-links", "WhatsApp accepts media by link, and then fails it with 131053"),
    ];

    /// Applies names joined by `+` or `,` to the reference timings, from left to right.
    pub fn named(names: &str) -> Result<Self, UnknownProfile> {
        let mut profile = Self { name: names.into(), ..Self::default() };
        for name in names.split(['+', ',']) {
            profile.apply(name.trim())?;
        }
        Ok(profile)
    }

    fn apply(&mut self, name: &str) -> Result<(), UnknownProfile> {
        match name {
            "async" => {}
            "blocking" => self.answer_after_fetch = true,
            "slow" => {
                self.timings.text = Span(1000, 2000);
                self.timings.image_by_id = Span(1000, 2000);
                self.timings.image_by_url = Span(2500, 4500);
            }
            "instant" => self.timings = Timings::default(),
            "late-pictures" => self.late_picture_rate = 0.1,
            "no-receipts" => self.receipts = Receipts::None,
            "watermark-only" => self.receipts = Receipts::WatermarkOnly,
            "early-echo" => self.early_echo = true,
            "no-signals" => (self.echoes, self.receipts) = (false, Receipts::None),
            "phone-offline" => self.offline_rate = 0.2,
            "late-card-images" => self.timings.card_image = Span(1000, 3000),
            "throttled-bursts" => self.burst_gap_ms = 1000,
            "flaky-webhooks" => {
                self.webhook_lost_rate = 0.1;
                self.webhook_doubled_rate = 0.1;
                self.webhook_late_rate = 0.2;
            }
            "lagging-webhooks" => self.timings.webhook = Span(15_000, 30_000),
            "reset-after-delivery" => self.reset_after_delivery_rate = 0.1,
            "rate-limits" => self.rate_limit_rate = 0.02,
            "expired-ids" => self.attachment_lifetime_ms = 5000,
            "refused-uploads" => self.uploads_fail = true,
            "albums-by-url" => self.albums_need_urls = true,
            "whatsapp" => {
                (self.early_echo, self.late_picture_rate, self.chat_open_rate) = (true, 0.1, 0.5);
            }
            "whatsapp-bad-links" => self.links_fail = true,
            _ => return Err(UnknownProfile(name.into())),
        }
        Ok(())
    }
}

impl FromStr for Profile {
    type Err = UnknownProfile;

    fn from_str(names: &str) -> Result<Self, UnknownProfile> {
        Self::named(names)
    }
}
