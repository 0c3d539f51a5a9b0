//! Photos, which here are only names: uploaded once, and again when Meta refuses their id.

use kramik_core::account::CallClass;
use kramik_core::lane::MediaJob;
use kramik_core::message::{Content, MediaForm, MediaHandle, Message};
use kramik_core::reply::{MediaKind, MediaSource, ReplyPart};
use kramik_sim::Bubble;

use super::{Customer, Task, World};
use crate::graph::Ending;

pub fn photo(name: &str) -> ReplyPart {
    ReplyPart::image(MediaSource::Stored(name.into()))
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

impl World {
    /// Uploads a photo before anyone asks for it, as is done for a catalogue.
    pub fn upload_ahead(&mut self, name: &str) {
        let (done_at, _) = self.upload(name, MediaKind::Image, &[]);
        self.run_for(done_at.since(self.now));
    }

    /// The bubble's text, with `[name]` for each photo and `[card: title]` for each card.
    pub fn label_of(&self, bubble: &Bubble) -> String {
        let ids = bubble.images.iter().filter_map(|image| image.attachment_id.as_ref());
        ids.fold(bubble.summary(), |label, id| label.replace(id, &self.photo_names[id]))
    }

    /// The labels of what the customer has received, in the order in which it appeared.
    pub fn shown(&self, customer: Customer) -> Vec<String> {
        self.screen(customer).received().map(|bubble| self.label_of(bubble)).collect()
    }

    pub(super) fn prepare(&mut self, job: &MediaJob) -> Ending<Vec<MediaHandle>> {
        let (mut ready_at, mut handles) = (self.now, Vec::new());
        for need in &job.needs {
            let name = name_of(&need.media.source);
            if need.form == MediaForm::LinkOnly {
                handles.push(Ok(MediaHandle::Link(format!("https://shop.invalid/{name}"))));
            } else {
                let (at, id) = self.upload(&name, need.media.kind, &job.refused);
                ready_at = ready_at.max(at);
                handles.push(id.map(MediaHandle::Id));
            }
        }
        (ready_at, handles.into_iter().collect())
    }

    fn upload(&mut self, name: &str, kind: MediaKind, refused: &[MediaHandle]) -> Ending<String> {
        let now = self.now;
        let usable = |id: &&String| !refused.contains(&MediaHandle::Id((*id).clone()));
        if let Some(id) = self.uploads.get(name).filter(usable) {
            return (now, Ok(id.clone()));
        }
        if let Some(shared) = self.process().uploading.get(name).filter(|(ends, _)| now < *ends) {
            return shared.clone();
        }
        // The model cannot take a call from the future, so the wait for a slot comes afterwards.
        let queue = self.process().account.reserve(now, CallClass::Any).since(now);
        let (answered_at, outcome) = self.graph.upload(now, kind);
        let ending = (answered_at + queue, outcome);
        if let (at, Ok(id)) = &ending {
            self.photo_names.insert(id.clone(), name.into());
            self.schedule(*at, 0, Task::Uploaded { name: name.into(), id: id.clone() });
        }
        self.process().uploading.insert(name.into(), ending.clone());
        ending
    }
}
