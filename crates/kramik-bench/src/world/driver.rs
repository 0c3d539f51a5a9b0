//! A conversation's loop: take in facts, advance the lane, commit, and only then call Meta.

use std::time::Duration;

use kramik_core::Timestamp;
use kramik_core::account::Usage;
use kramik_core::event::{CustomerMessage, Event};
use kramik_core::lane::{Call, Input, Lane, Notice, Step};
use kramik_core::window::WINDOW;

use super::store::Entry;
use super::{COMMIT, Customer, Gap, Task, World};
use crate::graph::address;

/// How long the dots stay on for a bot that has not answered yet.
const TYPING_TIMEOUT: Duration = Duration::from_secs(60);

pub enum Mail {
    Wake,
    /// Ingress has started a `typing_on` call.
    Typing,
    /// The end of a call or of a media job.
    Ended(Input, Option<Usage>),
}

pub struct Driver {
    lane: Lane,
    cursor: usize,
    /// Calls and media jobs that have not ended.
    running: usize,
    /// The step whose writes are on their way to the store. Mail waits meanwhile.
    committing: Option<Step>,
    mailbox: Vec<Mail>,
    timer: Option<Timestamp>,
}

impl World {
    pub(super) fn post(&mut self, customer: Customer, mail: Mail) {
        let process = self.process.as_mut().expect("a task does not outlive its process");
        let stored = &self.store[&customer];
        let driver = process.drivers.entry(customer).or_insert_with(|| Driver {
            lane: stored.restore(self.now, &address(customer)),
            cursor: stored.cursor,
            running: 0,
            committing: None,
            mailbox: Vec::new(),
            timer: None,
        });
        driver.mailbox.push(mail);
        if driver.committing.is_none() {
            self.step(customer);
        }
    }

    pub(super) fn on_timer(&mut self, customer: Customer) {
        let now = self.now;
        let driver = self.process().drivers.get_mut(&customer);
        if driver.and_then(|driver| driver.timer.take_if(|at| *at <= now)).is_some() {
            self.post(customer, Mail::Wake);
        }
    }

    fn step(&mut self, customer: Customer) {
        let now = self.now;
        for mail in std::mem::take(&mut self.driver(customer).mailbox) {
            self.open(customer, mail);
        }
        let cursor = self.driver(customer).cursor;
        let unread: Vec<Entry> = self.store[&customer].inbox[cursor..].into();
        self.driver(customer).cursor += unread.len();
        unread.into_iter().for_each(|entry| self.act_on(customer, entry));
        self.start_media_jobs(customer);

        let process = self.process.as_mut().expect("a task does not outlive its process");
        let driver = process.drivers.get_mut(&customer).expect("the driver was just loaded");
        let step = driver.lane.advance(now, &mut process.account);
        let stored = &self.store[&customer];
        if step.writes.is_empty()
            && driver.cursor == stored.cursor
            && *driver.lane.state() == stored.lane_state
        {
            return self.finish(customer, step);
        }
        driver.committing = Some(step);
        self.schedule(now + COMMIT, customer, Task::Commit);
    }

    fn open(&mut self, customer: Customer, mail: Mail) {
        match mail {
            Mail::Wake => {}
            Mail::Typing => {
                self.driver(customer).running += 1;
                self.observe(customer, Input::TypingStarted);
            }
            Mail::Ended(input, usage) => {
                let now = self.now;
                usage.into_iter().for_each(|usage| self.process().account.note_usage(now, usage));
                if let Input::History { listed: Some(listed), .. } = &input {
                    self.log.listed.extend(listed.iter().map(|message| (message.id.clone(), now)));
                }
                self.driver(customer).running -= 1;
                self.observe(customer, input);
            }
        }
    }

    fn act_on(&mut self, customer: Customer, entry: Entry) {
        let (event, stamp, received_at) = match entry {
            Entry::Reply(outgoing) => return self.observe(customer, Input::Enqueue(outgoing)),
            Entry::Event { event, stamp, received_at } => (event, stamp, received_at),
        };
        if event.opens_window() {
            self.observe(customer, Input::Heard(stamp));
        }
        if let Event::Message(CustomerMessage { id: Some(id), .. }) = &event {
            self.observe(customer, Input::Wrote(id.clone()));
        }
        let input = match event {
            Event::Signal(signal) => Input::Signal(signal),
            Event::Message(message) if self.now.since(stamp) < WINDOW => {
                match message.id.and_then(|id| self.script.get(&id)) {
                    Some((Duration::ZERO, outgoing)) => Input::Enqueue(outgoing.clone()),
                    Some(_) => Input::ExpectReplyUntil(received_at + TYPING_TIMEOUT),
                    None => return,
                }
            }
            _ => return,
        };
        self.observe(customer, input);
    }

    fn start_media_jobs(&mut self, customer: Customer) {
        let now = self.now;
        let process = self.process();
        let driver = process.drivers.get_mut(&customer).expect("the driver was just loaded");
        for job in driver.lane.media_to_prepare(now, &process.account) {
            let (ready_at, outcome) = self.prepare(&job);
            let input = Input::MediaPrepared { seq: job.seq, outcome };
            if ready_at <= now {
                self.observe(customer, input);
            } else {
                self.driver(customer).running += 1;
                self.schedule(ready_at, customer, Task::Post(Mail::Ended(input, None)));
            }
        }
    }

    pub(super) fn commit(&mut self, customer: Customer) {
        let driver = self.driver(customer);
        let mut step = driver.committing.take().expect("a commit is scheduled with its step");
        let (cursor, lane_state) = (driver.cursor, driver.lane.state().clone());
        let sends = step.calls.iter().any(|call| matches!(call, Call::Send { .. }));
        let trap = self.trap.take_if(|_| sends);
        if !matches!(trap, Some((Gap::BeforeWrite, _))) {
            let stored = self.store.entry(customer).or_default();
            (stored.cursor, stored.lane_state) = (cursor, lane_state);
            stored.parts.extend(step.writes.drain(..).map(|part| (part.seq, part)));
        }
        match trap {
            Some((_, downtime)) => self.crash(downtime),
            None => self.finish(customer, step),
        }
    }

    fn finish(&mut self, customer: Customer, step: Step) {
        self.driver(customer).running += step.calls.len();
        step.calls.into_iter().for_each(|call| self.start(customer, call));
        for notice in step.notices {
            match notice {
                Notice::AccountResumed => self.wake_all(),
                Notice::Accepted(_) | Notice::Dropped(_) => {
                    self.log.finished.insert(customer, self.now);
                }
                _ => {}
            }
            self.log.notices.push((customer, notice));
        }
        let wake = step.wake.map(|(at, _)| at);
        let driver = self.driver(customer);
        if !driver.mailbox.is_empty() {
            return self.step(customer);
        }
        let earlier = std::mem::replace(&mut driver.timer, wake);
        match wake {
            Some(at) if wake != earlier => self.schedule(at, customer, Task::Timer),
            None if driver.running == 0 => drop(self.process().drivers.remove(&customer)),
            _ => {}
        }
    }

    fn observe(&mut self, customer: Customer, mut input: Input) {
        if let Some(tamper) = &mut self.tamper {
            tamper(&mut input);
        }
        let now = self.now;
        let process = self.process();
        let driver = process.drivers.get_mut(&customer).expect("the driver was just loaded");
        driver.lane.observe(now, &mut process.account, input);
    }

    fn driver(&mut self, customer: Customer) -> &mut Driver {
        self.process().drivers.get_mut(&customer).expect("a driver stays while it has work")
    }
}
