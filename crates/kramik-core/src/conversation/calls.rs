//! Turns the lane's calls and media jobs into actions, and their outcomes into news for the lane.

use std::time::Duration;

use super::{Action, Conversation, Environment, Notice, Outcome, PreparedMedia};
use crate::lane::{self, Call, Part};
use crate::message::Caller;
use crate::send::{Failure, SendError};
use crate::{Address, PartSeq, Timestamp};

/// Meta sometimes reports a fault for a message that it sent. An echo within this time outranks it.
const CHANCE_FOR_ECHO: Duration = Duration::from_secs(2);

/// The work that is under way outside the conversation. It outlives a commit conflict.
#[derive(Debug, Default)]
pub(super) struct OpenCalls {
    /// Calls to Meta that have not ended.
    count: usize,
    /// The parts whose media is being fetched or uploaded.
    pub media_jobs: Vec<PartSeq>,
    /// The latest send whose attempt this conversation stored, and when that was.
    pub last_attempt: Option<(PartSeq, Timestamp)>,
    /// Results of calls that the lane is to get at a later step.
    delayed: Vec<(Timestamp, lane::Input)>,
    /// Results of sends and lookups since the last commit. The inbox has no copy of these.
    uncommitted: Vec<lane::Input>,
}

impl OpenCalls {
    pub fn any_open(&self) -> bool {
        self.count > 0 || !self.delayed.is_empty()
    }

    pub fn any_media_job(&self) -> bool {
        !self.media_jobs.is_empty()
    }

    pub fn next_delayed_result(&self) -> Option<Timestamp> {
        self.delayed.iter().map(|(at, _)| *at).min()
    }

    pub fn note_commit(&mut self) {
        self.uncommitted = Vec::new();
    }

    /// The lane has gone back to its stored state, so it must get the same results again.
    pub fn note_conflict(&mut self, now: Timestamp) {
        self.delayed.extend(self.uncommitted.drain(..).map(|result| (now, result)));
    }

    fn note_attempt(&mut self, part: &Part) {
        self.last_attempt = part.journey.dispatched_at.map(|at| (part.seq, at));
    }

    /// Ends a send whose attempt is stored, without making its call.
    pub fn skip_send(&mut self, now: Timestamp, part: &Part, cause: &str) {
        self.note_attempt(part);
        let outcome = Err(SendError::NotSent(cause.into()));
        self.delayed.push((now, lane::Input::Answered { seq: part.seq, outcome }));
    }
}

impl Conversation {
    /// Typing calls and probes go to `typing`. The others wait for the commit.
    pub(super) fn plan_call(&mut self, call: Call, typing: &mut Vec<Action>) {
        match call {
            Call::Send { part, media, permission } => {
                let is_private_reply = matches!(self.address, Address::Comment(_));
                let topic = is_private_reply.then(|| self.responder.topic()).flatten();
                self.actions.push(Action::Send { part, media, permission, topic });
            }
            Call::ReadHistory { seq } => self.actions.push(Action::ReadHistory { seq }),
            Call::Probe => {
                self.calls.count += 1;
                typing.push(Action::Probe { answering: self.lane.state().last_message_id.clone() });
            }
            Call::TypingOn => {
                self.calls.count += 1;
                typing.push(self.typing_on());
            }
            Call::TypingOff => {
                self.calls.count += 1;
                typing.push(Action::TypingOff);
            }
        }
    }

    /// Records that the driver is starting an action which waited for its commit.
    pub(super) fn note_start(&mut self, env: &mut impl Environment, action: &Action) {
        match action {
            Action::Send { part, topic, .. } => {
                self.calls.count += 1;
                self.calls.note_attempt(part);
                if let (Some(_), Some(text)) = (topic, part.message.plain_text()) {
                    env.account().note_private_reply(text);
                }
            }
            Action::ReadHistory { .. } => self.calls.count += 1,
            Action::PrepareMedia(job) => self.calls.media_jobs.push(job.seq),
            _ => {}
        }
    }

    fn typing_on(&self) -> Action {
        Action::TypingOn { answering: self.lane.state().last_message_id.clone() }
    }

    pub(super) fn on_typing_started(&mut self, now: Timestamp, env: &mut impl Environment) {
        self.calls.count += 1;
        self.tell_lane(now, env, lane::Input::TypingStarted);
    }

    pub(super) fn owed_typing(
        &mut self,
        now: Timestamp,
        env: &mut impl Environment,
    ) -> Option<Action> {
        let is_due = std::mem::take(&mut self.owes_typing)
            && env.responder_is_on()
            && env.account().allow_typing_to(now, &self.address);
        is_due.then(|| {
            self.on_typing_started(now, env);
            self.typing_on()
        })
    }

    pub(super) fn prepare_media(&mut self, now: Timestamp, env: &mut impl Environment) {
        let jobs = self.lane.media_to_prepare(now, &env.account());
        for job in jobs {
            // With its media at hand, a photo's attempt is committed together with the turn.
            match env.media_at_hand(&job) {
                Some(media) => self.on_media(now, env, job.seq, Ok(media)),
                None => self.actions.push(Action::PrepareMedia(job)),
            }
        }
    }

    fn on_media(
        &mut self,
        now: Timestamp,
        env: &mut impl Environment,
        seq: PartSeq,
        result: Result<PreparedMedia, SendError>,
    ) {
        if let (Ok(PreparedMedia { uploaded_at: Some(at), .. }), Some(part)) =
            (&result, self.lane.part(seq))
        {
            let is_hit = *at <= part.queued_at;
            self.lane.note_media_cache(seq, is_hit);
            self.report(Notice::MediaCache { is_hit });
        }
        let outcome = result.map(|media| media.handles);
        self.tell_lane(now, env, lane::Input::MediaPrepared { seq, outcome });
    }

    pub(super) fn on_outcome(
        &mut self,
        now: Timestamp,
        env: &mut impl Environment,
        outcome: Outcome,
    ) {
        if !matches!(outcome, Outcome::Media { .. }) {
            self.calls.count = self.calls.count.saturating_sub(1);
        }
        match outcome {
            // A waiting caller is owed Meta's own error, and decides for itself whether to retry.
            Outcome::Answered { seq, result: Err(error) }
                if error.leaves_outcome_unknown() && self.is_awaited(seq) =>
            {
                self.lane.note_failed_send(now, &mut env.account(), seq, &error);
                let outcome = Err(SendError::Refused(Failure::new(error.to_string())));
                self.calls
                    .delayed
                    .push((now + CHANCE_FOR_ECHO, lane::Input::Answered { seq, outcome }));
            }
            Outcome::Answered { seq, result } => {
                self.on_call_result(now, env, lane::Input::Answered { seq, outcome: result })
            }
            Outcome::Unanswered { seq, error } => {
                self.on_call_result(now, env, lane::Input::Answered { seq, outcome: Err(error) })
            }
            Outcome::History { seq, listed } => {
                self.on_call_result(now, env, lane::Input::History { seq, listed });
            }
            Outcome::Probe(result) => self.tell_lane(now, env, lane::Input::Probed(result)),
            Outcome::TypingOn => self.tell_lane(now, env, lane::Input::TypingAnswered),
            Outcome::TypingOff => self.tell_lane(now, env, lane::Input::TypingOffAnswered),
            Outcome::Media { seq, result } => {
                self.calls.media_jobs.retain(|&open| open != seq);
                self.on_media(now, env, seq, result);
            }
        }
    }

    fn is_awaited(&self, seq: PartSeq) -> bool {
        self.lane.part(seq).is_some_and(|part| matches!(part.caller, Caller::WaitingUntil(_)))
    }

    fn on_call_result(&mut self, now: Timestamp, env: &mut impl Environment, result: lane::Input) {
        self.calls.uncommitted.push(result.clone());
        self.tell_lane(now, env, result);
    }

    pub(super) fn apply_delayed_results(&mut self, now: Timestamp, env: &mut impl Environment) {
        let due: Vec<_> = self.calls.delayed.extract_if(.., |(at, _)| *at <= now).collect();
        for (_, result) in due {
            self.on_call_result(now, env, result);
        }
    }
}
