//! What a step must store, and what follows once the store has answered.

use super::{
    Action, CommitOutcome, Conversation, Environment, Notice, Snapshot, WAKE_POLL_INTERVAL, Writes,
};
use crate::job::Alert;
use crate::lane::{self, LaneState, Part};
use crate::responder::{Effects, Responder, ResponderInput, Waiting};
use crate::{Address, Timestamp};

/// What the store holds, so that a step which changes nothing costs no write.
pub(super) struct Stored {
    pub epoch: i64,
    cursor: i64,
    lane_state: LaneState,
    wake_at: Option<Timestamp>,
    /// A commit is under way. It stores the conversation as it stands now.
    is_being_written: bool,
}

impl Stored {
    pub fn of(snapshot: &Snapshot) -> Self {
        Self {
            epoch: snapshot.epoch,
            cursor: snapshot.cursor,
            lane_state: snapshot.lane_state.clone(),
            wake_at: snapshot.wake_at,
            is_being_written: false,
        }
    }
}

impl Conversation {
    pub(super) fn take_writes(
        &mut self,
        now: Timestamp,
        env: &mut impl Environment,
        parts: Vec<Part>,
    ) -> Option<Writes> {
        let Effects { dialogue, orders, missed, unmet, alerts } = self.responder.take_effects();
        let (stored, wake_at) = (&mut self.stored, self.waiting.wake_at);
        stored.is_being_written = !(parts.is_empty()
            && dialogue.is_none()
            && orders.is_empty()
            && missed.is_empty()
            && unmet.is_empty()
            && alerts.is_empty()
            && (self.cursor, wake_at) == (stored.cursor, stored.wake_at)
            && *self.lane.state() == stored.lane_state);
        if !stored.is_being_written {
            return None;
        }
        let id = Some(env.random().cast_signed());
        let about_this_customer = |alert| {
            let (account, customer) = (self.account.clone(), self.address.id().to_owned());
            Alert { account: Some(account), customer: Some(customer), ..alert }
                .to_job(now, env.random())
        };
        Some(Writes {
            id,
            cursor: self.cursor,
            lane_state: self.lane.state().clone(),
            dialogue,
            parts,
            open_parts: self.lane.open_parts(),
            wake_at,
            orders,
            missed,
            unmet,
            jobs: alerts.into_iter().map(about_this_customer).collect(),
            refuses_bots_until: self.responder.refuses_replies_until(),
            news: Vec::new(),
            forwards: Vec::new(),
        })
    }

    /// Takes the fate of the last step's writes, and returns what may start now.
    pub fn committed(
        &mut self,
        now: Timestamp,
        env: &mut impl Environment,
        outcome: CommitOutcome,
    ) -> Vec<Action> {
        let mut actions = std::mem::take(&mut self.actions);
        match outcome {
            CommitOutcome::Stored => {}
            // The commit was delayed, so the lane must check the messaging window, the rate limit
            // and the caller again before it sends.
            CommitOutcome::StoredAfterOutage => actions.retain(|action| {
                let Action::Send { part, .. } = action else { return true };
                self.calls.skip_send(now, part, "the database was away");
                false
            }),
            CommitOutcome::Conflict(snapshot, responder) => {
                self.reload(now, *snapshot, responder);
                actions.retain(is_news_of_the_account);
                return actions;
            }
        }
        self.note_commit(now, env);
        actions.iter().for_each(|action| self.note_start(env, action));
        actions
    }

    fn note_commit(&mut self, now: Timestamp, env: &mut impl Environment) {
        let Waiting { wake_at, paused_until, .. } = self.waiting;
        if self.stored.is_being_written {
            self.stored = Stored {
                epoch: self.stored.epoch + 1,
                cursor: self.cursor,
                lane_state: self.lane.state().clone(),
                wake_at,
                is_being_written: false,
            };
            self.responder.handle(now, ResponderInput::Committed);
        }
        self.calls.note_commit();
        if let Address::Customer(_) = self.address {
            env.account().note_bot_paused(&self.address, paused_until);
        }
        let soon = wake_at.filter(|at| at.since(now) <= 2 * WAKE_POLL_INTERVAL);
        self.wake = self.wake.into_iter().chain(soon).min();
    }

    /// Goes back to what the store holds. The inbox entries since then will be read again, and
    /// the calls that are open will still be heard from.
    fn reload(&mut self, now: Timestamp, snapshot: Snapshot, responder: Box<dyn Responder>) {
        self.stored = Stored::of(&snapshot);
        let Snapshot { address, cursor, last_entry, lane_state, parts, .. } = snapshot;
        self.lane.reload(now, lane_state, parts, self.calls.last_attempt, &self.calls.media_jobs);
        self.calls.note_conflict(now);
        (self.address, self.cursor, self.last_entry) = (address, cursor, last_entry);
        (self.responder, self.waiting) = (responder, Waiting::default());
        self.wake = Some(now);
    }
}

/// A conflict does not undo a change to the account, so taking the step again would not report it.
fn is_news_of_the_account(action: &Action) -> bool {
    use lane::Notice::{AccountPaused, AccountResumed, HoldEased, SignalsLost, Trouble};
    matches!(
        action,
        Action::Report(Notice::Lane(
            AccountPaused(_) | AccountResumed | HoldEased | SignalsLost(_) | Trouble(_)
        ))
    )
}
