//! A driver that does what the story says, and remembers what the lane asked for.

use std::collections::BTreeMap;
use std::time::Duration;

use kramik_core::account::{Account, Policy};
use kramik_core::event::{Echo, Receipt, ReceiptKind, Signal};
use kramik_core::lane::{Call, Input, Lane, LaneState, MediaJob, Notice, Part, Release};
use kramik_core::message::{Author, Content, MediaHandle, Message, Outgoing};
use kramik_core::reply::{MediaKind, MediaSource};
use kramik_core::send::SendError;
use kramik_core::{Address, Channel, PartSeq, ReplyId, Timestamp};

pub const START: Timestamp = Timestamp::from_seconds(1_800_000_000);

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// `[a]` is a photo, `[a,b]` an album, and anything else a text.
fn message(label: &str) -> Message {
    let Some(names) = label.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else {
        return Content::Text(label.into()).into();
    };
    let sources = names.split(',').map(|name| MediaSource::Stored(name.into())).collect();
    Content::Media { kind: MediaKind::Image, sources, caption: None }.into()
}

pub fn outgoing(reply: &str, labels: &[&str]) -> Outgoing {
    let messages = labels.iter().map(|label| message(label)).collect();
    Outgoing {
        reply: ReplyId::new(reply),
        author: Author::Bot,
        messages,
        caller: Default::default(),
    }
}

pub fn new_lane(now: Timestamp, state: LaneState, parts: Vec<Part>) -> Lane {
    Lane::restore(now, &Address::Customer("42".into()), state, parts)
}

pub struct Rig {
    pub now: Timestamp,
    pub account: Account,
    pub sent: Vec<Part>,
    /// `true` for each `typing_on`, `false` for each `typing_off`.
    pub typing: Vec<bool>,
    pub lookups: usize,
    pub notices: Vec<Notice>,
    /// Once set, media jobs wait here for the story to answer them.
    pub held_jobs: Option<Vec<MediaJob>>,
    channel: Channel,
    pub lane: Lane,
    stored: BTreeMap<PartSeq, Part>,
    wake: Option<Timestamp>,
}

impl Rig {
    pub fn messenger() -> Self {
        Self::new(Channel::Messenger, Policy::default())
    }

    pub fn instagram() -> Self {
        Self::new(Channel::Instagram, Policy::default())
    }

    /// The customer has just written.
    pub fn new(channel: Channel, policy: Policy) -> Self {
        let mut rig = Self {
            now: START,
            account: Account::new(channel.spec(), policy, START),
            sent: Vec::new(),
            typing: Vec::new(),
            lookups: 0,
            notices: Vec::new(),
            held_jobs: None,
            channel,
            lane: new_lane(START, LaneState::default(), Vec::new()),
            stored: BTreeMap::new(),
            wake: None,
        };
        rig.tell(Input::WindowOpened(START));
        rig
    }

    pub fn tell(&mut self, input: Input) {
        self.lane.observe(self.now, &mut self.account, input);
        self.step();
    }

    fn step(&mut self) {
        for job in self.lane.media_to_prepare(self.now, &self.account) {
            if let Some(held) = &mut self.held_jobs {
                held.push(job);
            } else {
                let outcome = Ok(vec![MediaHandle::Id("id".into()); job.needs.len()]);
                let input = Input::MediaPrepared { seq: job.seq, outcome };
                self.lane.observe(self.now, &mut self.account, input);
            }
        }
        let step = self.lane.advance(self.now, &mut self.account);
        self.stored.extend(step.writes.into_iter().map(|part| (part.seq, part)));
        self.notices.extend(step.notices);
        self.wake = step.wake.map(|(at, _)| at);
        for call in step.calls {
            match call {
                Call::Send { part, .. } => self.sent.push(*part),
                Call::ReadHistory { .. } => self.lookups += 1,
                Call::Probe => self.tell(Input::Probed(Ok(()))),
                Call::TypingOff => self.typing.push(false),
                Call::TypingOn => {
                    self.typing.push(true);
                    self.tell(Input::TypingAnswered);
                }
            }
        }
    }

    pub fn wait(&mut self, millis: u64) {
        let end = self.now + ms(millis);
        while let Some(at) = self.wake.filter(|&at| at <= end) {
            self.now = self.now.max(at);
            self.step();
        }
        self.now = end;
    }

    /// Asserts that the next call leaves exactly this long from now.
    #[track_caller]
    pub fn next_send_leaves_in(&mut self, millis: u64) {
        let before = self.sent.len();
        self.wait(millis - 1);
        assert_eq!(self.sent.len(), before, "it left early");
        self.wait(1);
        assert_eq!(self.sent.len(), before + 1, "it has not left");
    }

    pub fn restart(&mut self) {
        let parts = self.stored.values().cloned().collect();
        self.lane = new_lane(self.now, self.lane.state().clone(), parts);
        self.account = Account::new(self.channel.spec(), self.account.policy, self.now);
        self.step();
    }

    pub fn reply(&mut self, labels: &[&str]) {
        self.tell(Input::Enqueue(outgoing(&format!("reply {}", self.stored.len()), labels)));
    }

    pub fn last(&self) -> &Part {
        self.sent.last().expect("something has been sent")
    }

    pub fn released_by(&self) -> Release {
        self.last().journey.released_by.unwrap()
    }

    /// Meta's id for the latest call.
    pub fn id(&self) -> String {
        format!("m_{}", self.sent.len())
    }

    pub fn accept(&mut self) {
        self.tell(Input::Answered { seq: self.last().seq, outcome: Ok(Some(self.id())) });
    }

    pub fn answer_with(&mut self, error: SendError) {
        self.tell(Input::Answered { seq: self.last().seq, outcome: Err(error) });
    }

    pub fn echo(&mut self) {
        self.tell(Input::Signal(Signal::Echo(Echo {
            message_id: self.id(),
            stamp: self.now,
            tag: (self.channel == Channel::Messenger).then(|| self.last().tag()),
            app_id: None,
            from_inbox: false,
            is_blank: false,
            text: self.last().message.plain_text().map(Into::into),
        })));
    }

    pub fn receipt(&mut self, message_ids: Vec<String>, watermark: Option<Timestamp>) {
        let receipt = Receipt { kind: ReceiptKind::Delivered, message_ids, watermark, stamp: None };
        self.tell(Input::Signal(Signal::Receipt(receipt)));
    }

    /// Accepts the latest call, and reports it delivered.
    pub fn deliver(&mut self) {
        let id = self.id();
        self.accept();
        self.receipt(vec![id], None);
    }

    pub fn part(&self, index: usize) -> &Part {
        self.stored.values().nth(index).expect("the part is stored")
    }

    #[track_caller]
    pub fn assert_sent(&self, labels: &[&str]) {
        let sent: Vec<_> = self.sent.iter().map(|part| part.message.clone()).collect();
        assert_eq!(sent, outgoing("", labels).messages);
    }
}
