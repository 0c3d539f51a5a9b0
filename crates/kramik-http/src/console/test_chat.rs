//! A chat with the shop that needs no account. It lives in its form: nothing is sent or stored.

use askama::Template;
use axum::extract::State;
use kramik_commerce::StockLedger;
use kramik_core::Timestamp;
use kramik_core::event::CustomerMessage;
use kramik_core::order::{Order, OrderStatus};
use kramik_core::reply::{Button, ButtonAction, ReplyPart};
use kramik_shop::{DialogueState, Effect, Shop, Situation};
use serde::{Deserialize, Serialize};

use super::catalogue::{location_of, photo_link};
use super::error::{Outcome, Problem};
use super::filters;
use super::form::Posted;
use super::page::{Page, ShopPage};
use crate::Shared;

const MOST_LINES: usize = 30;
const MOST_ORDERS: usize = 3;

#[derive(Default, Serialize, Deserialize)]
struct TestChat {
    dialogue: DialogueState,
    orders: Vec<Order>,
    lines: Vec<Line>,
}

#[derive(Default, Serialize, Deserialize)]
struct Line {
    /// `customer`, `bot` or `note`.
    side: String,
    text: String,
    photo: Option<String>,
    /// Each title with its payload.
    choices: Vec<(String, String)>,
}

impl Line {
    fn new(side: &str, text: &str) -> Self {
        Self { side: side.into(), text: text.into(), ..Self::default() }
    }

    fn of_bot(text: &str, buttons: Vec<Button>) -> Self {
        let choice = |button: Button| match button.action {
            ButtonAction::Payload(payload) => Some((button.title, payload)),
            ButtonAction::Url(_) => None,
        };
        Self { choices: buttons.into_iter().filter_map(choice).collect(), ..Self::new("bot", text) }
    }
}

impl TestChat {
    fn answer(
        &mut self,
        shop: &Shop,
        message: &CustomerMessage,
        now: Timestamp,
        mut ledger: StockLedger,
    ) {
        self.orders.iter().for_each(|order| ledger.record(order));
        let turn = shop.respond(
            &self.dialogue,
            message,
            &Situation { orders: &self.orders, ..Situation::plain(now, &ledger) },
        );
        self.dialogue = turn.state;
        self.lines.push(Line::new("customer", &message.text));
        turn.reply.into_iter().for_each(|part| self.show(shop, part));
        for effect in turn.effects {
            match effect {
                Effect::PlaceOrder(order) => {
                    self.orders.insert(0, *order);
                    self.lines
                        .push(Line::new("note", "This was only a test, so no order was made."));
                }
                Effect::CancelOrder { number } => {
                    self.orders
                        .iter_mut()
                        .filter(|it| it.number == number)
                        .for_each(|it| it.status = OrderStatus::Cancelled);
                }
                Effect::CallOwner { .. } => {
                    self.lines.push(Line::new("note", "In a real chat, you would be alerted now."))
                }
                Effect::HandOver => {}
            }
        }
        self.orders.truncate(MOST_ORDERS);
        self.lines.drain(..self.lines.len().saturating_sub(MOST_LINES));
    }

    fn show(&mut self, shop: &Shop, part: ReplyPart) {
        let location = |source| location_of(shop, &source);
        match part {
            ReplyPart::Text(text) => self.lines.push(Line::new("bot", &text)),
            ReplyPart::Media(media) => self
                .lines
                .push(Line { photo: Some(location(media.source)), ..Line::new("bot", "") }),
            ReplyPart::Cards(cards) => self.lines.extend(cards.into_iter().map(|card| {
                let text = format!("{}\n{}", card.title, card.subtitle.unwrap_or_default());
                Line { photo: card.image.map(location), ..Line::of_bot(text.trim(), card.buttons) }
            })),
            ReplyPart::Buttons { text, buttons } => {
                self.lines.push(Line::of_bot(&text.unwrap_or_default(), buttons))
            }
            ReplyPart::QuickReplies(options) => {
                let last = self.lines.last_mut().into_iter();
                last.for_each(|line| {
                    line.choices
                        .extend(options.iter().map(|it| (it.title.clone(), it.payload.clone())))
                });
            }
            ReplyPart::MediaTemplate { .. } | ReplyPart::Template(_) => {}
        }
    }
}

#[derive(Template)]
#[template(path = "test_chat.html")]
struct Drawn<'a> {
    page: &'a Page,
    lines: &'a [Line],
    state: String,
}

fn draw(page: &Page, chat: &TestChat) -> Outcome {
    page.render(&Drawn {
        page,
        lines: &chat.lines,
        state: serde_json::to_string(chat).unwrap_or_default(),
    })
}

pub async fn show(page: ShopPage) -> Outcome {
    draw(&page, &TestChat::default())
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Sent {
    state: String,
    text: String,
    /// A tapped choice: its title, a line break and its payload.
    tap: String,
}

pub async fn answer(
    page: ShopPage,
    State(app): Shared,
    Posted { form, .. }: Posted<Sent>,
) -> Outcome {
    let mut chat: TestChat = serde_json::from_str(&form.state).unwrap_or_default();
    let message = match form.tap.split_once('\n') {
        Some((title, payload)) => {
            CustomerMessage { payload: Some(payload.into()), ..CustomerMessage::typed(title) }
        }
        None => CustomerMessage::typed(format!("{:.2000}", form.text.trim())),
    };
    if !message.text.is_empty() {
        let (_, ledger) = app
            .engine
            .shops
            .latest_revision(&page.shop.profile().id)
            .await
            .map_err(Problem::from)?;
        chat.answer(&page.shop, &message, page.now, ledger);
    }
    draw(&page, &chat)
}
