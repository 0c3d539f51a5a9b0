//! The pages of a shop's settings, and the keys of its table that each one holds.

pub struct Section {
    pub path: &'static str,
    pub title: &'static str,
    pub about: &'static str,
    pub fields: &'static [Field],
    /// A list of tables: its key, what one of them is called, and the fields of each.
    pub rows: Option<(&'static str, &'static str, &'static [Field])>,
    /// The table that "Turn off" removes.
    pub removable: Option<&'static str>,
}

pub struct Field {
    /// As in the config, such as `info.hours`.
    pub key: &'static str,
    pub label: &'static str,
    pub hint: &'static str,
    pub kind: Kind,
    pub is_required: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    Sentences,
    /// A list, with commas between its items.
    Words,
    /// A list, with an item on each line.
    Lines,
    Number,
    Amount,
    Date,
    /// With its default.
    Tick(bool),
    /// Each value with its label. The first is the default.
    Choice(&'static [(&'static str, &'static str)]),
    /// Never shown, and kept if it is left empty.
    Secret,
    Picture,
}

use Kind::*;

const fn field(key: &'static str, kind: Kind, label: &'static str, hint: &'static str) -> Field {
    Field { key, label, hint, kind, is_required: false }
}

const fn required(key: &'static str, kind: Kind, label: &'static str, hint: &'static str) -> Field {
    Field { key, label, hint, kind, is_required: true }
}

const PLAIN: Section =
    Section { path: "", title: "", about: "", fields: &[], rows: None, removable: None };

pub const SECTIONS: &[Section] = &[
    Section {
        path: "shop",
        title: "Shop details",
        about: "Name, opening hours, location and returns",
        fields: &[
            required("name", Text, "Shop name", ""),
            field(
                "info.hours",
                Sentences,
                "Opening hours",
                "Customers get these words as you write them.",
            ),
            field("info.location", Sentences, "Location", ""),
            field("info.contact", Text, "Phone number", ""),
            field("info.returns", Sentences, "Returns and exchanges", ""),
            field(
                "info.offer",
                Sentences,
                "Standing offer",
                "Told to whoever asks for a discount.",
            ),
            field(
                "info.bulk_from",
                Number,
                "Bulk orders start at",
                "From this many pieces, you are asked about a discount. 10 if empty.",
            ),
            field("info.size_chart", Picture, "Size chart", ""),
            field(
                "photo_cards",
                Tick(true),
                "Send a photo as a card",
                "On Messenger, the photo, its price and an Order button come at once.",
            ),
            field("currency", Text, "Currency", "NPR if empty."),
            field("timezone", Text, "Time zone", "Asia/Kathmandu if empty."),
        ],
        ..PLAIN
    },
    Section {
        path: "delivery",
        title: "Delivery",
        about: "Charges by place, advances and pick-up",
        fields: &[
            field("checkout.free_delivery_from", Amount, "Free delivery from", ""),
            field("checkout.pickup", Tick(false), "Customers can pick up from the shop", ""),
        ],
        rows: Some((
            "delivery",
            "Zone",
            &[
                field(
                    "places",
                    Words,
                    "Places",
                    "Such as valley, or Pokhara, Butwal. Empty means everywhere else.",
                ),
                required("charge", Amount, "Charge", ""),
                field("days", Text, "Days", "Such as 1-2."),
                field("advance", Amount, "Advance", ""),
                field("cod", Tick(true), "Cash on delivery", ""),
            ],
        )),
        ..PLAIN
    },
    Section {
        path: "payment",
        title: "Payment by QR",
        about: "Where customers send an advance",
        rows: Some((
            "checkout.payment",
            "Way to pay",
            &[
                required("name", Text, "Name", "Such as eSewa or Nabil Bank."),
                field("account", Text, "Wallet id or account number", ""),
                field("qr", Picture, "QR picture", ""),
            ],
        )),
        ..PLAIN
    },
    Section {
        path: "khalti",
        title: "Khalti",
        about: "Advances that are checked for you",
        fields: &[
            required(
                "checkout.khalti.secret_key",
                Secret,
                "Secret key",
                "From your Khalti merchant account.",
            ),
            field("checkout.khalti.test", Tick(false), "This is a test account", ""),
        ],
        removable: Some("checkout.khalti"),
        ..PLAIN
    },
    Section {
        path: "esewa",
        title: "eSewa",
        about: "Advances that are checked for you",
        fields: &[
            required("checkout.esewa.product_code", Text, "Merchant code", ""),
            required("checkout.esewa.secret_key", Secret, "Secret key", ""),
            field("checkout.esewa.test", Tick(false), "This is a test account", ""),
        ],
        removable: Some("checkout.esewa"),
        ..PLAIN
    },
    Section {
        path: "ncm",
        title: "Nepal Can Move",
        about: "Book parcels and follow them",
        fields: &[
            required("courier.ncm.token", Secret, "API token", "NCM gives it to its vendors."),
            required("courier.ncm.branch", Text, "Branch where parcels start", "Such as TINKUNE."),
            field("courier.ncm.test", Tick(false), "This is a test account", ""),
        ],
        removable: Some("courier.ncm"),
        ..PLAIN
    },
    Section {
        path: "notices",
        title: "Late notices",
        about: "Telling a customer after 24 hours",
        fields: &[
            required(
                "notices.template",
                Text,
                "Template name",
                "A utility template that Meta has approved. Its first value is the order's number, and its second the news.",
            ),
            field("notices.language", Text, "Its language", "en if empty."),
        ],
        removable: Some("notices"),
        ..PLAIN
    },
    Section {
        path: "holiday",
        title: "Holiday",
        about: "A notice for the days that you are closed",
        fields: &[
            field("holiday.from", Date, "First day", ""),
            required("holiday.until", Date, "Last day", ""),
            field(
                "holiday.notice",
                Sentences,
                "Notice",
                "If empty, customers are told when you are back.",
            ),
        ],
        removable: Some("holiday"),
        ..PLAIN
    },
    Section {
        path: "sale",
        title: "Sale",
        about: "A percentage off everything, until a date",
        fields: &[
            required("sale.percent", Number, "Percent off", ""),
            field("sale.from", Date, "First day", ""),
            required("sale.until", Date, "Last day", ""),
        ],
        removable: Some("sale"),
        ..PLAIN
    },
    Section {
        path: "chat",
        title: "Chat",
        about: "Ice breakers, reminders and stepping aside for you",
        fields: &[
            field(
                "ice_breakers",
                Lines,
                "Ice breakers",
                "Up to four questions that a new customer can tap, one on each line.",
            ),
            field(
                "checkout.reminder",
                Tick(true),
                "Remind a customer once of an unfinished order",
                "",
            ),
            field(
                "checkout.reminder_after_minutes",
                Number,
                "Minutes until the reminder",
                "120 if empty.",
            ),
            field(
                "people.resume_after_minutes",
                Number,
                "Minutes that the bot stays silent after you write",
                "120 if empty.",
            ),
            field(
                "people.resume_command",
                Text,
                "What you type to hand a chat back",
                "/bot if empty.",
            ),
            field("people.auto_replies", Lines, "How your Page's own automatic replies begin", ""),
        ],
        ..PLAIN
    },
    Section {
        path: "website",
        title: "Website chat",
        about: "The chat bubble on your own site",
        fields: &[required(
            "widget.origins",
            Lines,
            "Your sites",
            "Such as https://shop.example, one on each line.",
        )],
        removable: Some("widget"),
        ..PLAIN
    },
    Section {
        path: "alerts",
        title: "Alerts elsewhere",
        about: "Also send alerts to Slack or ntfy",
        fields: &[
            required("alerts.webhook", Secret, "Webhook address", ""),
            field("alerts.format", Choice(&[("json", "Slack"), ("text", "ntfy")]), "Service", ""),
        ],
        removable: Some("alerts"),
        ..PLAIN
    },
];

/// An account that a bot of one's own answers.
pub const ACCOUNT: Section = Section {
    title: "Account",
    fields: &[
        required(
            "channel",
            Choice(&[
                ("messenger", "Messenger"),
                ("instagram", "Instagram"),
                ("whatsapp", "WhatsApp"),
            ]),
            "Channel",
            "",
        ),
        required("id", Text, "Its id", "The Page id, the Instagram id, or the phone number id."),
        field("name", Text, "Name", ""),
        required(
            "token",
            Secret,
            "Access token",
            "After a change, the bot's old token is taken for 24 hours.",
        ),
        field("app_secret", Secret, "Its own app secret, if it has one", ""),
        field("forward_to", Text, "The bot's webhook", ""),
        field("shop", Text, "Or the id of the shop that answers it", ""),
        field(
            "front",
            Choice(&[("direct", "When Meta has answered"), ("queued", "As soon as it is stored")]),
            "A send is answered",
            "",
        ),
        field("burst_ms", Number, "Join texts that come within this many milliseconds", ""),
        field("events_url", Text, "Address for events", ""),
        field("events_secret", Secret, "Secret for events", ""),
    ],
    ..PLAIN
};
