//! What the shop remembers of one chat.
//!
//! The state is stored as JSON and outlives both the program's version and the catalogue. A new
//! field needs a default, and products are named by id, never by position.

mod cart;

use std::time::Duration;

use kramik_core::Timestamp;
use kramik_core::reply::QuickReply;
use serde::{Deserialize, Serialize};

pub(crate) use self::cart::{Cart, Field, Line, Request, TRIES_BEFORE_OWNER};
use crate::language::{Intent, Language, Reading, Signal, Want};

const VERSION: u32 = 1;
/// After this long, "pp" (price, please) is more likely about a new post than about the last
/// product.
const TOPIC_LIFETIME: Duration = Duration::from_secs(6 * 60 * 60);
const HOLDING_LINE_INTERVAL: Duration = Duration::from_secs(60 * 60);

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct DialogueState {
    pub version: u32,
    pub language: Language,
    pub(crate) last_message_at: Timestamp,
    /// The id of the product that "this" means.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) product: Option<String>,
    /// The colour of that product that the customer last asked about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) colour: Option<Want>,
    /// The options of that product that the customer showed, as by a picture of one variant.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) shown_options: Vec<Want>,
    /// The options of that product that the last comparison kept to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) compared: Vec<Want>,
    /// The question that waits for the customer to say which product.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) pending: Option<Question>,
    /// The ids of the products in the last list or cards, in their order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) offered: Vec<String>,
    /// The ids of the products on earlier cards, which "show me others" passes over.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) passed_over: Vec<String>,
    /// The last reply's buttons, so that typing a title is the same as tapping it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) buttons: Vec<QuickReply>,
    /// When the customer was told that the owner will reply, if nothing has been answered since.
    #[serde(rename = "held_at", skip_serializing_if = "Option::is_none")]
    pub(crate) holding_line_at: Option<Timestamp>,
    /// When a voice note was last answered with a request to type.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) asked_to_type_at: Option<Timestamp>,
    /// The id of the product that "this" meant before the last reply, if that reply changed it.
    #[serde(rename = "displaced", skip_serializing_if = "Option::is_none")]
    pub(crate) previous_product: Option<String>,
    /// The last reply said "sold out", so "when will it come?" is not about delivery.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) told_sold_out: bool,
    /// The last reply gave the product's price, so "how much is this?" is likely about a picture to come.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) told_price: bool,
    /// The holiday notice has been given.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) told_holiday: bool,
    /// The customer said "later" or "no", and has not asked to order since. Send no reminder.
    #[serde(rename = "is_left_alone", skip_serializing_if = "std::ops::Not::not")]
    pub(crate) has_declined: bool,
    /// A message has been read, so `language` is the customer's and not just the default.
    pub(crate) has_spoken: bool,
    #[serde(skip_serializing_if = "Cart::is_blank")]
    pub(crate) cart: Cart,
}

/// What is asked about a product.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Question {
    pub intents: Vec<Intent>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wants: Vec<Want>,
    /// The view or the detail asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub about: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub signals: Vec<Signal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quantity: Option<u32>,
}

impl Question {
    pub fn of(intents: Vec<Intent>, reading: &Reading) -> Self {
        let kept = [Signal::Detail, Signal::Count, Signal::Restock, Signal::Bulk];
        Self {
            intents,
            wants: reading.wants.clone(),
            about: reading.about.clone(),
            signals: kept.into_iter().filter(|&signal| reading.has(signal)).collect(),
            quantity: reading.quantity,
        }
    }

    /// Puts this question into `reading`, which names the product. Options in `reading` win.
    pub fn restore(self, reading: &mut Reading) {
        let is_new = |want: &Want| reading.wants.iter().all(|given| !given.is_same_option(want));
        let wants: Vec<_> = self.wants.into_iter().filter(is_new).collect();
        reading.wants.extend(wants);
        reading.wants.sort_by_key(|want| want.kind);
        reading.signals.extend(self.signals);
        (reading.intents, reading.about) = (self.intents, self.about);
        reading.quantity = reading.quantity.or(self.quantity);
    }
}

impl Default for DialogueState {
    fn default() -> Self {
        Self {
            version: VERSION,
            language: Language::default(),
            last_message_at: Timestamp::default(),
            product: None,
            colour: None,
            shown_options: Vec::new(),
            compared: Vec::new(),
            pending: None,
            offered: Vec::new(),
            passed_over: Vec::new(),
            buttons: Vec::new(),
            holding_line_at: None,
            asked_to_type_at: None,
            previous_product: None,
            told_sold_out: false,
            told_price: false,
            told_holiday: false,
            has_declined: false,
            has_spoken: false,
            cart: Cart::default(),
        }
    }
}

impl DialogueState {
    /// Whether an unfinished order waits for the owner's help.
    pub fn has_stuck_order(&self) -> bool {
        self.cart.is_stuck()
    }

    /// The id of the product under discussion.
    pub fn topic(&self) -> Option<&str> {
        self.product.as_deref()
    }

    /// Whether the cart holds anything.
    pub fn has_cart(&self) -> bool {
        !self.cart.lines.is_empty()
    }

    /// Sets the cart aside while a person has the chat. They may agree on another price, so the
    /// shop sends no reminder, and places nothing without a new summary.
    pub(crate) fn leave_cart_to_a_person(&mut self) {
        self.cart.pause();
        self.cart.was_reported |= self.cart.is_open;
        self.buttons.clear();
    }

    /// Ends the cart if the owner has written its order down, so that a later yes makes no second one.
    pub(crate) fn note_manual_order(&mut self, placed_at: Timestamp) {
        if self.cart.is_open && self.last_message_at <= placed_at {
            self.cart.close();
            self.buttons.clear();
        }
    }

    /// The name, the phone number and the address that the customer has given so far.
    pub fn contact(&self) -> [Option<&String>; 3] {
        [self.cart.name.as_ref(), self.cart.phones.first(), self.cart.address.as_ref()]
    }

    /// The state in which a message that arrives at `now` is read.
    pub(crate) fn resumed(&self, now: Timestamp) -> Self {
        let mut state = Self { version: VERSION, last_message_at: now, ..self.clone() };
        state.cart.upgrade();
        if now.since(self.last_message_at) > TOPIC_LIFETIME {
            state.passed_over.clear();
            state.told_holiday = false;
            state.forget_topic();
            state.cart.age(now.since(self.last_message_at));
            state.product = state.cart.last_product();
        }
        state.holding_line_at =
            state.holding_line_at.filter(|&at| now.since(at) < HOLDING_LINE_INTERVAL);
        state.asked_to_type_at =
            state.asked_to_type_at.filter(|&at| now.since(at) < HOLDING_LINE_INTERVAL);
        state
    }

    pub(crate) fn forget_topic(&mut self) {
        (self.product, self.colour, self.pending) = (None, None, None);
        self.previous_product = None;
        self.offered.clear();
        self.shown_options.clear();
        self.compared.clear();
    }
}
