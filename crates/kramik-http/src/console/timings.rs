//! Where the seconds go: figures over the latest messages, and the latest turns one by one.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;
use kramik_core::lane::{Part, Release};
use kramik_core::{Channel, ConversationId, ReplyId};
use kramik_shop::AnsweredBy;
use serde::Deserialize;

use super::chat::ChatPage;
use super::error::{Outcome, Problem};
use super::filters;
use super::form::{Params, PathParams};
use super::in_both_scopes;
use super::page::Page;
use super::waits::{Sign, Wait, answers, waits};
use super::waterfall::{Stage, Waterfall, duration};
use crate::{App, Shared};

/// The figures cover at most this many chats and messages. Prometheus covers longer spans.
const CHATS: usize = 200;
const MESSAGES: usize = 2000;
const TURNS_SHOWN: usize = 20;
const PERCENTILES: [usize; 3] = [50, 90, 99];

pub fn routes() -> Router<Arc<App>> {
    in_both_scopes(vec![("/timings", get(overview)), ("/timings/{chat}/{reply}", get(one_turn))])
}

/// Percentiles are by nearest rank, so that each is a time that was really seen.
fn percentiles(times: impl Iterator<Item = Duration>) -> Option<[String; 3]> {
    let mut times: Vec<_> = times.collect();
    times.sort_unstable();
    let at = |percent: usize| duration(times[(times.len() * percent).div_ceil(100) - 1]);
    (!times.is_empty()).then(|| PERCENTILES.map(at))
}

struct Tile {
    label: &'static str,
    value: String,
    detail: String,
    class: &'static str,
}

impl Tile {
    fn median(
        label: &'static str,
        class: &'static str,
        times: impl Iterator<Item = Duration>,
    ) -> Self {
        let (value, detail) = match percentiles(times) {
            Some([median, _, slow]) => (median, format!("median · p99 {slow}")),
            None => ("–".into(), "no turn has arrived yet".into()),
        };
        Self { label, value, detail, class }
    }

    fn share(label: &'static str, noun: &str, cases: impl Iterator<Item = bool>) -> Self {
        let (yes, all) = cases.fold((0, 0), |(yes, all), case| (yes + usize::from(case), all + 1));
        let value =
            (100 * yes).checked_div(all).map_or("–".into(), |percent| format!("{percent}%"));
        Self { label, value, detail: format!("{yes} of {all} {noun}"), class: "" }
    }

    /// A tile for what should never happen. It shows a count, since a percentage could round to
    /// zero.
    fn count(label: &'static str, noun: &str, cases: impl Iterator<Item = bool>) -> Self {
        let (yes, all) = cases.fold((0, 0), |(yes, all), case| (yes + usize::from(case), all + 1));
        let class = if yes > 0 { "warn" } else { "" };
        Self { label, value: yes.to_string(), detail: format!("of {all} {noun}"), class }
    }
}

/// The customer's wait is our time plus Meta's for each message, though the medians need not add up.
fn wait_tiles(all: &[Option<Wait>]) -> Vec<Tile> {
    let waits = || all.iter().flatten();
    let on_meta = waits().filter(|it| it.channel != Channel::Website && it.sign != Sign::Inbox);
    let signs = Sign::ALL.map(|sign| (waits().filter(|it| it.sign == sign).count(), sign.label()));
    let mut whole = Tile::median("The customer waits", "", waits().map(|it| it.whole));
    whole.detail.extend(
        signs.iter().filter(|it| it.0 > 0).map(|(count, label)| format!(" · {count} {label}")),
    );
    vec![
        whole,
        Tile::median("Our time", "ours", waits().map(|it| it.ours)),
        Tile::median("Meta's time", "metas", on_meta.map(|it| it.whole.saturating_sub(it.ours))),
    ]
}

fn rates(messages: &[(Channel, &Part)]) -> Vec<Tile> {
    let journeys = || messages.iter().map(|(_, part)| &part.journey);
    let answerers = journeys().filter_map(|journey| journey.turn.as_ref()?.answered_by.as_deref());
    let releases = journeys().filter_map(|journey| journey.released_by);
    let echoed = journeys().filter(|journey| journey.echoed_at.is_some());
    vec![
        Tile::share(
            "Answered by rules",
            "replies",
            answerers.map(|name| name == AnsweredBy::Rules.name()),
        ),
        Tile::share(
            "Media cache hits",
            "with media",
            journeys().filter_map(|journey| journey.media_was_cached),
        ),
        Tile::count(
            "Released by deadline",
            "messages",
            releases.map(|release| release == Release::Deadline),
        ),
        Tile::count("Inversions in echoes", "echoed", echoed.map(|journey| journey.overtook)),
    ]
}

struct Group {
    channel: &'static str,
    kind: &'static str,
    count: usize,
    rows: Vec<(Stage, [String; 3])>,
}

fn groups(messages: &[(Channel, &Part)]) -> Vec<Group> {
    let mut groups = BTreeMap::<_, Vec<&Part>>::new();
    for &(channel, part) in messages.iter().filter(|(_, part)| part.journey.dispatched_at.is_some())
    {
        groups.entry((channel.spec().name, part.message.kind_name())).or_default().push(part);
    }
    let group = |((channel, kind), parts): (_, Vec<&Part>)| {
        let row = |stage: Stage| {
            Some((stage, percentiles(parts.iter().filter_map(|part| stage.time(part)))?))
        };
        Group {
            channel,
            kind,
            count: parts.len(),
            rows: Stage::ALL.into_iter().filter_map(row).collect(),
        }
    };
    let mut groups: Vec<_> = groups.into_iter().map(group).collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.count));
    groups
}

#[derive(Template)]
#[template(path = "timings.html")]
struct Overview<'a> {
    page: &'a Page,
    messages: usize,
    has_questions: bool,
    waits: Vec<Tile>,
    rates: Vec<Tile>,
    groups: Vec<Group>,
    turns: Vec<(ConversationId, Waterfall)>,
}

#[derive(Deserialize)]
struct Filter {
    account: Option<String>,
}

async fn overview(page: Page, State(app): Shared, Params(filter): Params<Filter>) -> Outcome {
    let mut accounts = page.accounts(&app);
    accounts.retain(|id, _| filter.account.as_ref().is_none_or(|it| it == id.as_str()));
    let (ids, shop) = (accounts.keys().cloned().collect(), page.shop_id().map(Into::into));
    let chats = app.engine.store().latest_talk(ids, shop, CHATS, MESSAGES).await?;
    let (mut messages, mut replies, mut all_waits) = (Vec::new(), Vec::new(), Vec::new());
    for talk in &chats {
        let Some(&channel) = accounts.get(&talk.account) else { continue };
        messages.extend(talk.parts.iter().map(|part| (channel, part)));
        replies.extend(answers(&talk.parts).into_iter().map(|reply| (talk.id, channel, reply)));
        all_waits.extend(waits(talk, channel));
    }
    replies.sort_by_key(|(_, _, reply)| std::cmp::Reverse(reply[0].queued_at));
    let turns = (replies.iter().take(TURNS_SHOWN))
        .filter_map(|&(id, channel, reply)| Some((id, Waterfall::new(reply, channel)?)));
    let unanswered =
        Tile::count("Got no answer", "customers' messages", all_waits.iter().map(Option::is_none));
    page.render(&Overview {
        page: &page,
        messages: messages.len(),
        has_questions: !all_waits.is_empty(),
        waits: wait_tiles(&all_waits),
        rates: [unanswered].into_iter().chain(rates(&messages)).collect(),
        groups: groups(&messages),
        turns: turns.collect(),
    })
}

#[derive(Template)]
#[template(path = "turn.html")]
struct Turn<'a> {
    page: &'a Page,
    chat_link: String,
    turn: Waterfall,
}

#[derive(Deserialize)]
struct Reply {
    reply: String,
}

async fn one_turn(
    open: ChatPage,
    State(app): Shared,
    PathParams(path): PathParams<Reply>,
) -> Outcome {
    let chat = &open.customer.chat;
    let reply = app.engine.replies.find(&ReplyId::new(path.reply)).await?;
    let turn = (reply.filter(|reply| reply.conversation == chat.id))
        .and_then(|reply| Waterfall::new(&reply.parts, open.customer.channel))
        .ok_or_else(Problem::not_found)?;
    open.page.render(&Turn { page: &open.page, chat_link: open.link(), turn })
}

#[test]
fn a_percentile_is_the_time_of_that_rank() {
    let of = |count| percentiles((1..=count).rev().map(Duration::from_millis));
    assert_eq!(of(200).unwrap(), ["100 ms", "180 ms", "198 ms"]);
    assert_eq!(of(1).unwrap(), ["1 ms"; 3]);
    assert_eq!(of(0), None);
}
