use std::collections::VecDeque;
use std::ops::DerefMut;

use super::*;
use crate::account::{Account, Policy};
use crate::compose::Layout;
use crate::event::{CustomerMessage, Echo, Event, Signal};
use crate::inbox::{Entry, InboxEntry};
use crate::lane::{MediaJob, Part, PartState};
use crate::message::{Author, Caller, Content, MediaHandle, Outgoing};
use crate::reply::{Media, MediaKind, MediaSource, ReplyPart};
use crate::responder::Response;
use crate::send::{Failure, SendError};
use crate::{Channel, PartSeq, ReplyId};

const START: Timestamp = Timestamp::from_seconds(1_800_000_000);
const FIRST: PartSeq = PartSeq(0);

/// Answers "photo" with a photo, and anything else with the same words, until a person writes.
#[derive(Default)]
struct Parrot {
    unanswered: VecDeque<String>,
    is_paused: bool,
}

impl Responder for Parrot {
    fn handle(&mut self, _: Timestamp, input: ResponderInput) {
        match input {
            ResponderInput::Message(message, _) if !self.is_paused => {
                self.unanswered.push_back(message.text);
            }
            ResponderInput::ForeignEcho { .. } => self.is_paused = true,
            _ => {}
        }
    }

    fn respond(&mut self, _: Timestamp, _: &Lane) -> Response {
        let part = match self.unanswered.pop_front() {
            None => return Response::Wait(Waiting::default()),
            Some(text) if text == "photo" => ReplyPart::Media(Media {
                kind: MediaKind::Image,
                source: MediaSource::Stored(text),
            }),
            Some(text) => ReplyPart::Text(text),
        };
        Response::Reply { parts: vec![part], layout: Layout::Auto, answered_by: "parrot" }
    }
}

struct Process {
    account: Account,
    ids: u64,
    caller_is_waiting: bool,
}

impl Environment for Process {
    fn account(&mut self) -> impl DerefMut<Target = Account> {
        &mut self.account
    }

    fn responder_is_on(&self) -> bool {
        true
    }

    fn media_at_hand(&mut self, _: &MediaJob) -> Option<PreparedMedia> {
        None
    }

    fn caller_is_waiting(&self, _: &ReplyId) -> bool {
        self.caller_is_waiting
    }

    fn random(&mut self) -> u64 {
        self.ids += 1;
        self.ids
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Trouble {
    Conflict,
    Outage,
}

struct Story {
    now: Timestamp,
    process: Process,
    conversation: Conversation,
    stored: Snapshot,
    inbox: Vec<InboxEntry>,
    next_commit: Option<Trouble>,
    actions: Vec<Action>,
}

impl Story {
    fn new() -> Self {
        let opened = Snapshot::opened(AccountId::new("1001"), Address::Customer("7".into()));
        let stored = Snapshot { last_entry: 0, ..opened };
        let account = Account::new(Channel::Messenger.spec(), Policy::default(), START);
        Self {
            now: START,
            process: Process { account, ids: 0, caller_is_waiting: true },
            conversation: Conversation::restore(START, stored.clone(), Box::new(Parrot::default())),
            stored,
            inbox: Vec::new(),
            next_commit: None,
            actions: Vec::new(),
        }
    }

    fn append(&mut self, entry: Entry) {
        self.stored.last_entry += 1;
        let last_entry = self.stored.last_entry;
        self.inbox.push(InboxEntry { seq: last_entry, received_at: self.now, entry });
        self.tell(Input::NewEntries { last_entry, owes_typing: false });
    }

    fn customer_says(&mut self, text: &str) {
        let event = Event::Message(CustomerMessage::typed(text));
        self.append(Entry::Event { event, stamp: self.now });
    }

    fn caller_submits(&mut self, text: &str) {
        let outgoing = Outgoing {
            reply: ReplyId::new(text),
            author: Author::Bot,
            messages: vec![Content::Text(text.into()).into()],
            caller: Caller::WaitingUntil(self.now + Duration::from_secs(15)),
        };
        self.append(Entry::Reply { outgoing, fingerprint: String::new() });
    }

    fn meta_answers(&mut self, result: Result<Option<String>, SendError>) {
        self.tell(Input::Ended(Outcome::Answered { seq: FIRST, result }));
    }

    fn tell(&mut self, input: Input) {
        self.conversation.handle(self.now, &mut self.process, input);
        self.step();
        self.wait(Duration::ZERO);
    }

    fn wait(&mut self, time: Duration) {
        let end = self.now + time;
        while let Some(at) = self.conversation.next_wake().filter(|&at| at <= end) {
            self.now = self.now.max(at);
            self.step();
        }
        self.now = end;
    }

    fn step(&mut self) {
        let read = self.conversation.unread_after().map_or(self.inbox.len(), |it| it as usize);
        for entry in self.inbox[read..].iter().cloned() {
            self.conversation.handle(self.now, &mut self.process, Input::Entry(entry.into()));
        }
        let step = self.conversation.advance(self.now, &mut self.process);
        let outcome = step.writes.map_or(CommitOutcome::Stored, |writes| self.commit(writes));
        self.actions.extend(self.conversation.committed(self.now, &mut self.process, outcome));
    }

    fn commit(&mut self, writes: Writes) -> CommitOutcome {
        let trouble = self.next_commit.take();
        if trouble == Some(Trouble::Conflict) {
            return CommitOutcome::Conflict(
                self.stored.clone().into(),
                Box::new(Parrot::default()),
            );
        }
        assert_eq!(self.conversation.epoch(), self.stored.epoch);
        self.stored.epoch += 1;
        (self.stored.cursor, self.stored.lane_state) = (writes.cursor, writes.lane_state);
        self.stored.parts.retain(|old| writes.parts.iter().all(|new| new.seq != old.seq));
        self.stored.parts.extend(writes.parts);
        if trouble.is_some() { CommitOutcome::StoredAfterOutage } else { CommitOutcome::Stored }
    }

    fn count(&self, is_counted: impl Fn(&Action) -> bool) -> usize {
        self.actions.iter().filter(|action| is_counted(action)).count()
    }

    fn sent(&self) -> Vec<&str> {
        let sent = self.actions.iter().filter_map(|action| match action {
            Action::Send { part, .. } => Some(part.message.plain_text().unwrap_or("[photo]")),
            _ => None,
        });
        sent.collect()
    }

    fn first_part(&self) -> &Part {
        self.stored.parts.iter().find(|part| part.seq == FIRST).unwrap()
    }
}

#[test]
fn a_turn_whose_commit_conflicts_is_taken_again_and_sent_once() {
    let mut story = Story::new();
    story.next_commit = Some(Trouble::Conflict);
    story.customer_says("one");
    assert_eq!(story.sent(), ["one"]);
    assert_eq!(story.count(|it| matches!(it, Action::Report(Notice::Turn { .. }))), 1);
}

#[test]
fn a_call_that_is_open_during_a_conflict_still_gets_its_answer() {
    let mut story = Story::new();
    story.customer_says("one");
    story.next_commit = Some(Trouble::Conflict);
    story.customer_says("two");
    story.meta_answers(Ok(Some("m_1".into())));
    assert_eq!(story.first_part().state, PartState::Accepted);
    story.wait(Duration::from_secs(60));
    assert_eq!(story.sent(), ["one", "two"]);
}

#[test]
fn an_answer_whose_own_commit_conflicts_is_not_lost() {
    let mut story = Story::new();
    story.customer_says("one");
    story.next_commit = Some(Trouble::Conflict);
    story.meta_answers(Ok(Some("m_1".into())));
    assert!(story.first_part().has_id("m_1"));
    story.wait(Duration::from_secs(60));
    assert_eq!(story.sent(), ["one"]);
    assert!(story.conversation.is_idle());
}

#[test]
fn a_conflict_neither_repeats_nor_loses_a_media_job() {
    let mut story = Story::new();
    story.customer_says("photo");
    story.next_commit = Some(Trouble::Conflict);
    story.customer_says("two");
    assert_eq!(story.count(|action| matches!(action, Action::PrepareMedia(_))), 1);
    let media = PreparedMedia { handles: vec![MediaHandle::Id("1".into())], uploaded_at: None };
    story.tell(Input::Ended(Outcome::Media { seq: FIRST, result: Ok(media) }));
    assert_eq!(story.sent(), ["[photo]"]);
}

#[test]
fn a_pause_of_the_account_is_reported_once_even_if_its_commit_conflicts() {
    let mut story = Story::new();
    story.customer_says("one");
    story.next_commit = Some(Trouble::Conflict);
    story.meta_answers(Err(SendError::AccountBroken(Failure::new("the token is dead"))));
    let is_pause =
        |it: &Action| matches!(it, Action::Report(Notice::Lane(lane::Notice::AccountPaused(_))));
    assert_eq!(story.count(is_pause), 1);
}

#[test]
fn a_send_that_was_committed_after_an_outage_is_judged_again() {
    for (caller_is_waiting, sent) in [(true, 1), (false, 0)] {
        let mut story = Story::new();
        story.next_commit = Some(Trouble::Outage);
        story.caller_submits("one");
        story.process.caller_is_waiting = caller_is_waiting;
        story.wait(Duration::from_secs(1));
        assert_eq!(story.sent().len(), sent);
    }
}

#[test]
fn a_waiting_caller_gets_metas_fault_once_no_echo_has_come() {
    let mut story = Story::new();
    story.caller_submits("one");
    story.meta_answers(Err(SendError::OutcomeUnknown("Meta had a fault".into())));
    assert!(story.first_part().is_open() && story.conversation.has_open_calls());
    story.wait(Duration::from_secs(2));
    assert_eq!(story.first_part().state, PartState::Failed(Failure::new("Meta had a fault")));
}

#[test]
fn an_echo_that_is_held_behind_an_open_call_does_not_undo_a_later_hand_back() {
    for (is_handed_back, sent) in [(false, &["one"][..]), (true, &["one", "two"])] {
        let mut story = Story::new();
        story.customer_says("one");
        let text = Some("Let me help.".into());
        let echo = Echo { message_id: "theirs".into(), stamp: story.now, text, ..Echo::default() };
        story.append(Entry::Event { event: Event::Signal(Signal::Echo(echo)), stamp: story.now });
        if is_handed_back {
            story.append(Entry::HandBack);
        }
        story.meta_answers(Ok(Some("m_1".into())));
        story.customer_says("two");
        story.wait(Duration::from_secs(60));
        assert_eq!(story.sent(), sent);
    }
}
