//! Photos, which here are only names: uploaded once, and again when Meta refuses their id.

use std::collections::HashMap;

use kramik_core::account::CallClass;
use kramik_core::conversation::PreparedMedia;
use kramik_core::lane::MediaJob;
use kramik_core::message::{Content, MediaForm, MediaHandle, MediaNeed, Message};
use kramik_core::reply::{MediaKind, MediaSource, ReplyPart};
use kramik_core::send::SendError;
use kramik_sim::Bubble;

use super::node::RunnerId;
use super::{Task, World};
use crate::Customer;
use crate::graph::Ending;

const PUBLIC_URL: &str = "https://shop.invalid/";

pub fn photo(name: &str) -> ReplyPart {
    ReplyPart::image(MediaSource::Stored(name.into()))
}

fn link(need: &MediaNeed) -> MediaHandle {
    MediaHandle::Link(format!("{PUBLIC_URL}{}", name_of(&need.media.source)))
}

fn name_of(source: &MediaSource) -> String {
    match source {
        MediaSource::Stored(name) | MediaSource::Url(name) => name.clone(),
        MediaSource::File(path) => path.display().to_string(),
    }
}

/// What [`World::label_of`] gives for the message's bubble.
pub fn label(message: &Message) -> String {
    let pieces: Vec<String> = match &message.content {
        Content::Text(text) | Content::Buttons { text, .. } => vec![text.clone()],
        Content::Cards(cards) => {
            cards.iter().map(|card| format!("[card: {}]", card.title)).collect()
        }
        content => {
            let words = match content {
                Content::Media { caption, .. } => caption.clone(),
                Content::Interactive { text, .. } => Some(text.clone()),
                _ => None,
            };
            let needs = message.media_needs();
            needs
                .iter()
                .map(|need| format!("[{}]", name_of(&need.media.source)))
                .chain(words)
                .collect()
        }
    };
    pieces.join(" ")
}

/// The handle for a piece of media that needs no upload. `uploads` has the stored attachment ids.
pub(super) fn at_hand(
    uploads: &HashMap<String, String>,
    need: &MediaNeed,
    refused: &[MediaHandle],
) -> Option<MediaHandle> {
    let name = name_of(&need.media.source);
    if need.form == MediaForm::LinkOnly {
        return Some(link(need));
    }
    Some(MediaHandle::Id(uploads.get(&name)?.clone())).filter(|id| !refused.contains(id))
}

impl World {
    /// Uploads a photo before anyone asks for it, as is done for a catalogue.
    pub fn upload_ahead(&mut self, name: &str) {
        let runner = RunnerId { node: self.store.lease, customer: 0 };
        let (done_at, _) = self.upload(runner, name, MediaKind::Image);
        self.run_for(done_at.since(self.now));
    }

    /// The bubble's text, with `[name]` for each photo and `[card: title]` for each card.
    pub fn label_of(&self, bubble: &Bubble) -> String {
        let ids = bubble.images.iter().filter_map(|image| image.attachment_id.as_ref());
        ids.fold(bubble.summary().replace(PUBLIC_URL, ""), |label, id| {
            label.replace(id, &self.photo_names[id])
        })
    }

    /// The labels of what the customer has received, in the order in which it appeared.
    pub fn shown(&self, customer: Customer) -> Vec<String> {
        self.screen(customer).received().map(|bubble| self.label_of(bubble)).collect()
    }

    pub(super) fn prepare_media(
        &mut self,
        runner: RunnerId,
        job: &MediaJob,
    ) -> Ending<PreparedMedia> {
        let (mut ready_at, mut handles) = (self.now, Vec::new());
        for need in &job.needs {
            if let Some(handle) = at_hand(&self.store.uploads, need, &job.refused) {
                handles.push(Ok(handle));
            } else {
                let (at, id) = self.upload(runner, &name_of(&need.media.source), need.media.kind);
                ready_at = ready_at.max(at);
                handles.push(match id {
                    Err(error) if need.falls_back_to_link(&error, &job.refused) => Ok(link(need)),
                    id => id.map(MediaHandle::Id),
                });
            }
        }
        let handles = SendError::gather(handles);
        (ready_at, handles.map(|handles| PreparedMedia { handles, uploaded_at: None }))
    }

    fn upload(&mut self, runner: RunnerId, name: &str, kind: MediaKind) -> Ending<String> {
        let now = self.now;
        let node = self.node(runner.node);
        if let Some(shared) = node.uploading.get(name).filter(|(ends_at, _)| now < *ends_at) {
            return shared.clone();
        }
        // The simulator cannot take a call from the future, so the wait for a slot is added after it.
        let queue = node.account.reserve(now, CallClass::Any).since(now);
        let (answered_at, outcome) = self.graph.upload(now, kind);
        let ending = (answered_at + queue, outcome);
        if let (at, Ok(id)) = &ending {
            self.photo_names.insert(id.clone(), name.into());
            self.schedule(*at, runner, Task::Uploaded { name: name.into(), id: id.clone() });
        } else {
            self.log.failed_uploads.push(ending.0);
        }
        self.node(runner.node).uploading.insert(name.into(), ending.clone());
        ending
    }
}
