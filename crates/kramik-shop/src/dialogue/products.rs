//! Settles which product a question is about, and asks when that is not certain.

use kramik_commerce::text::shorten;
use kramik_core::event::{AttachmentKind, CustomerMessage};
use kramik_core::reply::QuickReply;

use super::shown::has_picture_or_share;
use super::subject::Subject;
use super::{answers, photos};
use crate::language::{Intent, Kind, MAX_CHOICES, Mention, Reading, Signal};
use crate::payload::Payload;
use crate::reply::{ReplyBuilder, titles};
use crate::state::Question;
use crate::wording::Facts;
use crate::{DialogueState, Shop};

impl Shop {
    pub(super) fn answer_about_products(
        &self,
        reply: &mut ReplyBuilder<'_>,
        state: &mut DialogueState,
        reading: &Reading,
        message: &CustomerMessage,
    ) {
        let only_product =
            (self.catalog.products.len() == 1 && !has_picture_or_share(message)).then_some(0);
        let current = state.product.as_deref().and_then(|id| self.position(id)).or(only_product);
        let is_known = current.is_some() || reading.mention != Mention::None;
        let mut question = self.question(reading, is_known);
        if reply.is_comment && !question.intents.contains(&Intent::Price) && is_known {
            question.intents.insert(0, Intent::Price);
        }
        if question.intents.is_empty() {
            match reading.mention {
                // A list is about to follow, which needs to know the one before it.
                _ if reading.open_intents().any(|intent| intent == Intent::Browse) => {}
                Mention::One(at) => self.set_topic(state, at),
                Mention::Unsure(_) => state.forget_topic(),
                Mention::None => {}
            }
            return;
        }
        let is_other_thing = reading.has_unknown_words && !reading.refers_to_topic;
        let is_detail = |at: usize| {
            question.intents == [Intent::Availability]
                && !reading.names_goods
                && answers::detail(&Subject::new(self, at, &[]), &question.about).is_some()
        };
        let asks_figures = question.intents.iter().any(|intent| intent.is_about_product());
        let (template, choices) = match (&reading.mention, current) {
            (Mention::Unsure(candidates), _) => {
                self.answer_others(reply, state, reading, &question);
                ("choose", candidates.clone())
            }
            (Mention::None, Some(at)) if is_other_thing && is_detail(at) => {
                question.intents = vec![Intent::Other];
                return self.answer_about(reply, state, at, question);
            }
            (Mention::None, _) if reading.names_goods && asks_figures => {
                ("not_sold", self.suggestions(reply, reading))
            }
            // The unknown word may name something else, so the chat's product is only offered.
            (Mention::None, Some(at)) if is_other_thing && asks_figures => ("not_found", vec![at]),
            (&Mention::One(at), _) | (Mention::None, Some(at)) => {
                return self.answer_each(reply, state, at, reading, question);
            }
            _ if has_picture_or_share(message) => {
                let is_picture =
                    message.attachments.iter().any(|it| it.kind == AttachmentKind::Image);
                (
                    if is_picture { "ask_picture" } else { "ask_shared" },
                    self.suggestions(reply, reading),
                )
            }
            _ if is_other_thing && asks_figures => ("not_found", self.suggestions(reply, reading)),
            _ if state.offered.len() > 1 => (
                "choose",
                state.offered.iter().filter_map(|id| self.position(id)).take(MAX_CHOICES).collect(),
            ),
            _ => ("ask_product", self.suggestions(reply, reading)),
        };
        reply.is_unmatched = template != "choose" && (is_other_thing || reading.names_goods);
        if matches!(template, "not_sold" | "not_found") {
            question.wants.clear();
        }
        self.offer(reply, state, template, &choices, question);
    }

    /// The part of the message that cannot be answered without knowing the product.
    fn question(&self, reading: &Reading, is_known: bool) -> Question {
        // Cards carry their own prices and pictures, so they need no choice before them.
        let shows_cards = reading.open_intents().any(|intent| intent == Intent::Browse)
            && !matches!(reading.mention, Mention::One(_));
        let needs_product = |intent: &Intent| match intent {
            _ if shows_cards => false,
            Intent::Discount => is_known && !reading.names_goods && !reading.has_unknown_words,
            Intent::Other => reading.has(Signal::Detail),
            Intent::SizeChart => true,
            _ => intent.is_about_product(),
        };
        Question::of(reading.open_intents().filter(needs_product).collect(), reading)
    }

    fn offer(
        &self,
        reply: &mut ReplyBuilder<'_>,
        state: &mut DialogueState,
        template: &str,
        choices: &[usize],
        question: Question,
    ) {
        // One chart for the whole shop needs no product.
        if question.intents == [Intent::SizeChart]
            && self.profile.info.size_charts.is_empty()
            && photos::size_chart(reply, None)
        {
            return state.forget_topic();
        }
        let products: Vec<_> = choices.iter().map(|&at| &self.catalog.products[at]).collect();
        let names: Vec<_> = products.iter().map(|product| shorten(&product.name, 80)).collect();
        let joiner = if template == "not_sold" { "and" } else { "or" };
        reply.say(template, Facts { choices: reply.list(&names, joiner), ..Facts::default() });
        reply.quick_replies.extend(products.iter().zip(titles(&names)).map(|(product, title)| {
            let pick = Payload::Pick { product: product.id.clone(), question: question.clone() };
            QuickReply { title, payload: pick.encode() }
        }));
        state.forget_topic();
        state.pending = Some(question);
        state.offered = products.iter().map(|product| product.id.clone()).collect();
    }

    fn answer_each(
        &self,
        reply: &mut ReplyBuilder<'_>,
        state: &mut DialogueState,
        first: usize,
        reading: &Reading,
        question: Question,
    ) {
        self.answer_about(reply, state, first, question.clone());
        self.answer_others(reply, state, reading, &question);
        // After two products, "this" means neither.
        if !reading.also.is_empty() {
            state.forget_topic();
            let all = [first].into_iter().chain(reading.also.iter().map(|(at, _)| *at));
            state.offered = all.map(|at| self.catalog.products[at].id.clone()).collect();
        }
    }

    fn answer_others(
        &self,
        reply: &mut ReplyBuilder<'_>,
        state: &mut DialogueState,
        reading: &Reading,
        question: &Question,
    ) {
        for (at, wants) in &reading.also {
            self.answer_about(
                reply,
                state,
                *at,
                Question { wants: wants.clone(), ..question.clone() },
            );
        }
    }

    fn answer_about(
        &self,
        reply: &mut ReplyBuilder<'_>,
        state: &mut DialogueState,
        at: usize,
        mut question: Question,
    ) {
        self.set_topic(state, at);
        reply.product.get_or_insert(at);
        let colour = question.wants.iter().find(|want| want.kind == Kind::Colour).cloned();
        if let Some(colour) = colour {
            state.colour =
                Some(colour).filter(|colour| !self.reader.options.values(at, colour).is_empty());
        } else if !question.wants.is_empty() || question.intents.contains(&Intent::Photo) {
            // "XL?" after "maroon?" means maroon XL, but "which colours?" means all of them.
            question.wants.splice(..0, state.colour.clone());
        }
        answers::answer(reply, &Subject::new(self, at, &question.wants), &question);
    }

    /// Products in stock, those with the colour or size asked for coming first.
    fn suggestions(&self, reply: &ReplyBuilder<'_>, reading: &Reading) -> Vec<usize> {
        let products = &self.catalog.products;
        let is_in_stock =
            |&at: &usize| !reply.available(&products[at], &products[at].variants).is_empty();
        let fits = |&at: &usize| self.reader.options.offers(at, &reading.wants);
        let fitting = (0..products.len()).filter(fits).filter(is_in_stock);
        let others = (0..products.len()).filter(|at| !fits(at)).filter(is_in_stock);
        fitting.chain(others).take(MAX_CHOICES).collect()
    }
}
