//! Cuts a message's journey into stages, and lays a reply's stages out on one time line.

use std::time::Duration;

use kramik_core::lane::{Part, Release, WaitReason};
use kramik_core::{Channel, Timestamp};

use super::waits::{Sign, arrival};
use crate::badge::Badge;
use crate::thread;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    WebhookLag,
    Typing,
    Thinking,
    Lane,
    Answer,
    Echo,
    Delivered,
    Read,
}

impl Stage {
    pub const ALL: [Self; 8] = [
        Self::WebhookLag,
        Self::Typing,
        Self::Thinking,
        Self::Lane,
        Self::Answer,
        Self::Echo,
        Self::Delivered,
        Self::Read,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::WebhookLag => "Webhook lag",
            Self::Typing => "Typing shown",
            Self::Thinking => "Thinking",
            Self::Lane => "In the lane",
            Self::Answer => "Meta's answer",
            Self::Echo => "Echo",
            Self::Delivered => "Delivered",
            Self::Read => "Read",
        }
    }

    /// Whose time it is, as a class of the stylesheet.
    pub fn owner(self) -> &'static str {
        match self {
            Self::Thinking | Self::Lane => "ours",
            Self::Typing | Self::Read => "aside",
            Self::WebhookLag | Self::Answer | Self::Echo | Self::Delivered => "metas",
        }
    }

    /// `None` if the part has no such stage, or has not finished it.
    pub fn span(self, part: &Part) -> Option<(Timestamp, Timestamp)> {
        let (journey, turn) = (&part.journey, part.journey.turn.as_ref());
        let (received, left) = (turn.map(|turn| turn.written.received_at), journey.dispatched_at);
        match self {
            Self::WebhookLag => Some(turn?.written_at()).zip(received),
            Self::Typing => received.zip(turn?.typing_at),
            Self::Thinking => received.zip(Some(part.queued_at)),
            Self::Lane => Some(part.queued_at).zip(left),
            Self::Answer => left.zip(journey.accepted_at),
            Self::Echo => left.zip(journey.echoed_at),
            Self::Delivered => left.zip(journey.delivered.map(|proof| proof.at)),
            Self::Read => left.zip(journey.read.map(|proof| proof.at)),
        }
    }

    pub fn time(self, part: &Part) -> Option<Duration> {
        self.span(part).map(|(from, to)| to.since(from))
    }
}

pub fn duration(time: Duration) -> String {
    match time.as_millis() {
        millis @ ..1000 => format!("{millis} ms"),
        1000..10_000 => format!("{:.2} s", time.as_secs_f32()),
        10_000..120_000 => format!("{} s", time.as_secs()),
        120_000..7_200_000 => format!("{} min", time.as_secs() / 60),
        _ => format!("{} h", time.as_secs() / 3600),
    }
}

pub struct Waterfall {
    pub started_at: Timestamp,
    pub channel: &'static str,
    pub answered_by: &'static str,
    /// The time until the last message arrived. `None` while that is not known.
    pub total: Option<(String, Sign)>,
    is_website: bool,
    pub legs: Vec<MessageRow>,
}

/// One message of the reply.
pub struct MessageRow {
    pub kind: &'static str,
    pub gist: String,
    pub state: Option<Badge>,
    pub remarks: Vec<String>,
    pub bars: Vec<Bar>,
}

pub struct Bar {
    pub stage: Stage,
    pub time: String,
    /// `x` and `width` are percentages of the time line.
    pub x: f32,
    pub width: f32,
}

impl Waterfall {
    pub fn owner_of(&self, stage: &Stage) -> &'static str {
        if self.is_website && stage.owner() == "metas" { "aside" } else { stage.owner() }
    }

    /// `parts` are one answer's, in order.
    pub fn new(parts: &[Part], channel: Channel) -> Option<Self> {
        let (first, last) = (parts.first()?, parts.last()?);
        let turn = first.journey.turn.as_ref();
        let started_at = turn.map_or(first.queued_at, |turn| turn.written_at());
        // The wait for a read receipt is left out, since it can take hours and would dwarf the
        // rest.
        let ends = (Stage::ALL.iter().filter(|&&stage| stage != Stage::Read))
            .flat_map(|stage| parts.iter().filter_map(|part| Some(stage.span(part)?.1)));
        let whole = ends
            .chain(arrival(last, channel).map(|it| it.0))
            .max()
            .unwrap_or(started_at)
            .since(started_at)
            .max(Duration::from_millis(1));
        let percent =
            |at: Timestamp| (100.0 * at.since(started_at).div_duration_f32(whole)).min(100.0);
        let bar = |stage: Stage, part| {
            // No part of a website's turn is Meta's.
            let (from, to) = stage.span(part).filter(|_| {
                channel != Channel::Website
                    || !matches!(stage, Stage::WebhookLag | Stage::Typing | Stage::Answer)
            })?;
            // A stage that took no time still gets a visible bar.
            let width = (percent(to) - percent(from)).max(1.0);
            Some(Bar {
                stage,
                time: duration(to.since(from)),
                x: percent(from).min(100.0 - width),
                width,
            })
        };
        let leg = |part| {
            let mut bubble = thread::of_part(part);
            MessageRow {
                kind: part.message.kind_name(),
                state: bubble.state.take(),
                remarks: remarks(part).into_iter().chain(bubble.reason.take()).collect(),
                gist: bubble.preview().chars().take(120).collect(),
                bars: Stage::ALL.into_iter().filter_map(|stage| bar(stage, part)).collect(),
            }
        };
        Some(Self {
            started_at,
            channel: channel.spec().name,
            answered_by: match turn.map(|turn| turn.answered_by.as_deref()) {
                Some(Some("rules")) => "rules",
                Some(Some("notice")) => "notice",
                Some(Some("llm")) => "language model",
                Some(Some(_)) => "left to the owner",
                Some(None) => "your bot",
                None => "not an answer",
            },
            total: arrival(last, channel).map(|(at, sign)| (duration(at.since(started_at)), sign)),
            is_website: channel == Channel::Website,
            legs: parts.iter().map(leg).collect(),
        })
    }
}

fn remarks(part: &Part) -> Vec<String> {
    let journey = &part.journey;
    let waits = journey.waited_for.iter().filter_map(|reason| match reason {
        WaitReason::Media => Some("Waited for its media"),
        WaitReason::PartBefore => Some("Waited for the message before it"),
        WaitReason::Pace => Some("Waited for its place under the rate limit"),
        WaitReason::Throttled => Some("Waited because Meta asked to slow down"),
        WaitReason::AccountPaused => Some("Waited while the account was paused"),
        WaitReason::Outage => Some("Waited for Meta to answer again"),
        WaitReason::Retry => Some("Waited to try again"),
        WaitReason::Proof => Some("Waited for proof of an unanswered call"),
        WaitReason::Linger => Some("Waited for more text to join it"),
        _ => None,
    });
    let release = journey.released_by.and_then(|release| match release {
        Release::Free | Release::Accepted => None,
        Release::Receipt | Release::Watermark => Some("Released by a receipt"),
        Release::Echo => Some("Released by an echo"),
        Release::Trip | Release::Sleep => Some("Released after a set time"),
        Release::Deadline => Some("Released by the deadline, since no signal came"),
    });
    let cached = (journey.media_was_cached == Some(true)).then_some("Its media was uploaded ahead");
    let overtook = journey.overtook.then_some("Its echo shows that it overtook an earlier message");
    waits.chain(release).chain(cached).chain(overtook).map(String::from).collect()
}
