//! What a chat's state means for its next message, as positions in today's catalogue.

use crate::language::{Asked, ChatContext, Want};
use crate::state::{Cart, Field, Line};
use crate::{DialogueState, Shop};

/// Owns the lists that a [`ChatContext`] borrows.
#[derive(Default)]
pub(crate) struct Memory {
    pub product: Option<usize>,
    pub offered: Vec<usize>,
    pub in_cart: Vec<usize>,
    pub recent: Vec<usize>,
    pub wants: Vec<Want>,
    asked: Option<Asked>,
}

impl Memory {
    pub fn context(&self) -> ChatContext<'_> {
        let Self { product, offered, in_cart, recent, wants, asked } = self;
        ChatContext { product: *product, offered, in_cart, recent, wants, asked: *asked }
    }
}

impl Shop {
    /// `is_seen` is whether the last reply was seen. If not, "the second one" can mean nothing in it.
    pub(crate) fn memory(&self, state: &DialogueState, is_seen: bool) -> Memory {
        let cart = &state.cart;
        let positions = |ids: &mut dyn Iterator<Item = &String>| {
            ids.filter_map(|id| self.position(id)).collect()
        };
        let choices = cart.unclear.first().filter(|_| cart.is_asking(Field::Product));
        let offered = choices.map_or(&state.offered, |request| &request.choices);
        let asked = self.open_line(cart).filter(|(_, field)| cart.is_asking(*field));
        let topic = state
            .product
            .as_ref()
            .filter(|_| state.previous_product.is_none() && choices.is_none());
        let product = asked.filter(|_| cart.asides == 0).map(|(line, _)| &line.product).or(topic);
        let line =
            cart.lines.iter().chain(&cart.interest).rfind(|line| Some(&line.product) == product);
        let settled = line.map(|line| &line.wants).filter(|_| state.compared.is_empty());
        Memory {
            wants: settled.unwrap_or(&state.compared).clone(),
            product: product.and_then(|id| self.position(id)),
            offered: positions(&mut offered.iter().filter(|_| is_seen)),
            in_cart: positions(&mut cart.lines.iter().map(|line| &line.product)),
            recent: positions(
                &mut cart.earlier_interests.iter().chain(&cart.interest).map(|it| &it.product),
            ),
            asked: asked.map(
                |(_, field)| if field == Field::Option { Asked::Option } else { Asked::Quantity },
            ),
        }
    }

    /// The first line that still needs an answer, and what it needs.
    pub(crate) fn open_line<'c>(&self, cart: &'c Cart) -> Option<(&'c Line, Field)> {
        let unfinished = cart.lines.iter().find(|line| self.is_unfinished(line));
        let uncounted = || cart.lines.iter().find(|line| line.is_count_open);
        unfinished
            .map(|line| (line, Field::Option))
            .or_else(|| Some((uncounted()?, Field::Quantity)))
    }

    pub(crate) fn is_unfinished(&self, line: &Line) -> bool {
        line.must_choose || self.variants(line).len() > 1
    }

    /// The variants that a line could still mean, in stock or not.
    pub(crate) fn variants(&self, line: &Line) -> Vec<&kramik_commerce::catalog::Variant> {
        let Some(at) = self.position(&line.product) else { return Vec::new() };
        self.reader.options.matching_recorded(at, &self.catalog.products[at], &line.wants)
    }
}
