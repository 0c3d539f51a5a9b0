//! Starts the work that the lane asks for. Each piece ends by giving the lane an input.

use std::time::Duration;

use kramik_core::Address;
use kramik_core::account::TripClass;
use kramik_core::lane::{Call, Input};
use kramik_core::message::{Caller, MediaHandle};
use kramik_core::send::{Failure, SendError};
use kramik_meta::wire::{self, Typing};
use kramik_store::Entry;

use super::driver::Driver;

/// Meta sometimes reports a fault for a message that it sent. The echo then outranks the error.
const CHANCE_FOR_ECHO: Duration = Duration::from_secs(2);

impl Driver {
    pub(super) fn prepare_media(&mut self) {
        let jobs = self.lane.media_to_prepare(self.engine.clock.now(), &self.account.state.lock());
        for job in jobs {
            let seq = job.seq;
            // With its media at hand, a photo's attempt is committed together with the turn.
            if let Some(handles) = self.engine.media_at_hand(&self.account, &job) {
                self.observe(Input::MediaPrepared { seq, outcome: Ok(handles) });
                continue;
            }
            let (engine, account) = (self.engine.clone(), self.account.clone());
            self.preparations.push(tokio::spawn(async move {
                Input::MediaPrepared { seq, outcome: engine.prepare_media(&account, &job).await }
            }));
        }
    }

    /// A hit is media that Meta already had when the part was queued.
    pub(super) fn note_media_cache(&mut self, seq: kramik_core::PartSeq) {
        let Some(part) = self.lane.part(seq) else { return };
        let Some(uploaded_at) = self.engine.last_upload(&self.account, &part.message.media_needs())
        else {
            return;
        };
        let is_hit = uploaded_at <= part.queued_at;
        self.engine
            .metrics
            .media_cache
            .add(self.account.channel(), if is_hit { "hit" } else { "miss" });
        self.lane.note_media_cache(seq, is_hit);
    }

    /// If the call is the shop's private reply to a comment, returns what its author's chat should
    /// be told once Meta has said who that is.
    fn note_private_reply(&self, call: &Call) -> Option<Entry> {
        let (Call::Send { part, .. }, Address::Comment(_), Some(counter)) =
            (call, &self.address, &self.counter)
        else {
            return None;
        };
        self.account.private_replies.lock().put(part.message.plain_text()?.to_owned(), ());
        Some(Entry::Introduction { dialogue: serde_json::to_string(&counter.chat.dialogue).ok()? })
    }

    pub(super) fn start(&mut self, call: Call) {
        if self.account.is_website() {
            return self
                .calls
                .push(tokio::spawn(std::future::ready(crate::website::answer(&call))));
        }
        let (engine, account, to) =
            (self.engine.clone(), self.account.clone(), self.address.clone());
        let introduction = self.note_private_reply(&call);
        let answering = self.lane.state().last_message_id.clone();
        self.calls.push(tokio::spawn(async move {
            match call {
                Call::Send { part, media, permission } => {
                    let mut body = wire::send(account.channel(), &to, &part, &media, permission);
                    engine.name_the_file(&part.message, &mut body).await;
                    let video_link = part.journey.trip == TripClass::Video
                        && matches!(media[..], [MediaHandle::Link(_)]);
                    let awaited = matches!(part.caller, Caller::WaitingUntil(_));
                    if awaited {
                        engine.waiters.begin_attempt(&part.reply, &media);
                    }
                    let answer = engine.call_send_api(&account, &body, video_link).await;
                    if awaited {
                        engine.waiters.note_answer(&part.reply, &media, answer.as_ref().ok());
                    }
                    if let Some((entry, customer)) = introduction
                        .and_then(|entry| Some((entry, answer.as_ref().ok()?.recipient_id()?)))
                        && let Err(error) =
                            engine.append_once(&account, Address::Customer(customer), entry).await
                    {
                        tracing::warn!("a comment's topic was not passed on to its chat: {error}");
                    }
                    let outcome = match answer.map(|answer| answer.message_id()) {
                        // A waiting caller is owed Meta's own error, and decides for itself whether to try again.
                        Ok(Err(SendError::OutcomeUnknown(cause))) if awaited => {
                            tokio::time::sleep(CHANCE_FOR_ECHO).await;
                            Err(SendError::Refused(Failure::new(cause)))
                        }
                        outcome => outcome.flatten(),
                    };
                    Input::Answered { seq: part.seq, outcome }
                }
                Call::ReadHistory { seq } => Input::History {
                    seq,
                    listed: engine.graph.history(&account.credentials, to.id()).await,
                },
                Call::TypingOn => {
                    engine.set_typing(&account, &to, Typing::On(answering.as_deref())).await;
                    Input::TypingAnswered
                }
                Call::TypingOff => {
                    engine.set_typing(&account, &to, Typing::Off).await;
                    Input::TypingOffAnswered
                }
            }
        }));
    }
}
