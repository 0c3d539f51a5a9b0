//! Turns a conversation's notices into metrics, logs, alerts and answers to waiting callers.

use kramik_core::conversation::Notice;
use kramik_core::lane::{self, Lane, Part, PartState};
use kramik_core::{Channel, ConversationId};

use super::Runners;
use super::environment::RunnerEnvironment;
use crate::cluster::NodeMessage;
use crate::health::without_long_numbers;
use crate::metrics::Metrics;

pub fn report(env: &RunnerEnvironment, id: ConversationId, lane: &Lane, notice: Notice) {
    let (metrics, channel) = (&env.runners.runtime.metrics, env.account.channel);
    match notice {
        Notice::Lane(notice) => report_from_lane(env, id, lane, notice),
        Notice::Turn { answered_by } => metrics.turns.add(channel, answered_by),
        Notice::Unsendable { problem } => {
            tracing::error!(conversation = id.0, "a reply cannot be sent: {problem}");
        }
        Notice::MediaCache { is_hit } => {
            metrics.media_cache.add(channel, if is_hit { "hit" } else { "miss" });
        }
    }
}

fn report_from_lane(
    env: &RunnerEnvironment,
    id: ConversationId,
    lane: &Lane,
    notice: lane::Notice,
) {
    use lane::Notice::*;
    let Runners { runtime, cluster, callers, health, media, .. } = &*env.runners;
    let (metrics, account, channel) = (&runtime.metrics, &env.account, env.account.channel);
    if let Accepted(seq) | Dropped(seq) = notice
        && let Some(part) = lane.part(seq)
        && let Some(attempt) = callers.resolve(part)
    {
        cluster.broadcast(&NodeMessage::SendEnded { reply: part.reply.clone(), attempt });
    }
    match notice {
        Released(release) => metrics.releases.add(channel, release.name()),
        Accepted(seq) => {
            metrics.by_account.add(&account.id, "accepted");
            lane.part(seq)
                .into_iter()
                .for_each(|part| record_acceptance(metrics, channel, id, part));
        }
        OnScreen(seq) => {
            lane.part(seq).into_iter().for_each(|part| record_delivery(metrics, channel, part));
        }
        Dropped(seq) => {
            metrics.outcomes.add(channel, "dropped");
            metrics.by_account.add(&account.id, "dropped");
            if let Some(Part { reply, state: PartState::Failed(failure), .. }) = lane.part(seq) {
                let reason = without_long_numbers(&failure.reason);
                tracing::warn!(conversation = id.0, %reply, ?reason, "a message failed");
            }
        }
        ResentBlind(_) => metrics.outcomes.add(channel, "resent_without_proof"),
        Doubled(_) => metrics.outcomes.add(channel, "doubled"),
        Overtook(_) => metrics.outcomes.add(channel, "overtook"),
        TypingShown(time) => metrics.typing.record(channel, "text", time),
        MediaRefused(handles) => media.forget_uploads(account, &handles),
        PictureLeftOut(cause) => {
            let reason = without_long_numbers(&cause.reason);
            tracing::warn!(conversation = id.0, ?reason, "a picture was left out");
        }
        HoldEased => health.mailboxes.wake_all_of(&account.id),
        Trouble(trouble) => health.report_trouble(account, trouble),
        AccountPaused(cause) => health.report_pause(account, &cause),
        AccountResumed => health.report_resumption(account),
        SignalsLost(level) => health.report_signals_lost(account, level),
        // The conversation gives these to its responder.
        ForeignEcho(_) => {}
        Read(_) => {}
    }
}

fn record_acceptance(metrics: &Metrics, channel: Channel, id: ConversationId, part: &Part) {
    let (kind, journey) = (part.message.kind_name(), &part.journey);
    metrics.outcomes.add(channel, "accepted");
    let Some((dispatched, accepted)) = journey.dispatched_at.zip(journey.accepted_at) else {
        return;
    };
    let (lane_wait, meta_answer) = (dispatched.since(part.queued_at), accepted.since(dispatched));
    metrics.lane_wait.record(channel, kind, lane_wait);
    metrics.meta_answer.record(channel, kind, meta_answer);
    let Some(turn) = journey.turn.as_ref().filter(|it| !it.is_continued) else { return };
    let thinking = part.queued_at.since(turn.written.received_at);
    metrics.webhook_lag.record(channel, kind, turn.webhook_lag());
    metrics.thinking.record(channel, kind, thinking);
    tracing::debug!(
        conversation = id.0,
        reply = %part.reply,
        channel = channel.spec().name,
        kind,
        answered_by = turn.answered_by,
        webhook_lag_ms = turn.webhook_lag().as_millis() as u64,
        typing_ms = turn.typing().map(|time| time.as_millis() as u64),
        thinking_ms = thinking.as_millis() as u64,
        lane_wait_ms = lane_wait.as_millis() as u64,
        waited_for = ?journey.waited_for,
        meta_answer_ms = meta_answer.as_millis() as u64,
        "turn"
    );
}

fn record_delivery(metrics: &Metrics, channel: Channel, part: &Part) {
    let Some(proof) = part.journey.on_screen() else { return };
    let kind = part.message.kind_name();
    metrics.delivery.record(channel, kind, proof.at.since(part.queued_at));
    if let Some(turn) = part.journey.turn.as_ref().filter(|it| !it.is_continued) {
        metrics.customer_wait.record(channel, kind, proof.at.since(turn.written_at()));
    }
}
