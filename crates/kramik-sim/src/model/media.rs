//! Uploads, attachment ids, and the checks on a file's bytes.

use bytes::Bytes;
use serde_json::json;

use super::batch::batch_calls;
use super::graph::{Request, flag, split_path};
use super::message::{attachment, read_message};
use super::{Model, Refusal};
use crate::{Answer, BubbleKind, Channel, Fetched, GraphCall, Image, Millis};

const IMAGE_BYTES_MAX: usize = 8_000_000;
pub(crate) const FILE_BYTES_MAX: usize = 25_000_000;
/// How many attachment ids an account keeps. Beyond this, the oldest expires early.
const ATTACHMENTS_MAX: usize = 100_000;

pub(super) struct Attachment {
    pub kind: BubbleKind,
    pub picture: Option<u64>,
    pub made_at: Millis,
}

/// The URLs that a call would make Meta fetch.
#[derive(Default)]
pub(crate) struct Fetches {
    /// Attachment URLs. If one cannot be fetched, the call fails.
    pub attachments: Vec<String>,
    /// Card images. They are fetched after the answer, and a failure only leaves the frame empty.
    pub card_images: Vec<String>,
}

impl Model {
    /// The URLs to fetch for a call: none if its token is bad or its message malformed.
    pub(crate) fn fetches(&self, call: &GraphCall) -> Fetches {
        let mut fetches = Fetches::default();
        let items = split_path(&call.path).1.is_empty().then(|| batch_calls(call));
        for call in items.iter().flatten().flatten().chain([call]) {
            fetches.attachments.extend(self.whatsapp_links(call));
            let message = &call.params["message"];
            if message["attachment"].is_null() && message["attachments"].is_null() {
                continue;
            }
            let Ok(account) = self.authenticate(call).map(|at| &self.accounts[at]) else {
                continue;
            };
            let Ok(bubble) = read_message(message, account.rules, &account.templates) else {
                continue;
            };
            fetches.attachments.extend(bubble.images.into_iter().filter_map(|image| image.url));
            fetches.card_images.extend(bubble.cards.into_iter().filter_map(|card| card.image_url));
        }
        fetches
    }

    pub(super) fn upload(&mut self, request: &Request) -> Result<Answer, Refusal> {
        if self.setup.profile.uploads_fail {
            return Err(Refusal::bad_param_with(2_018_047, "Upload attachment failure"));
        }
        let given = &request.params["message"]["attachment"];
        let mut bubble = attachment(given, self.accounts[request.account].rules)?;
        let kind = bubble.kind;
        let Some(image) = bubble.images.first_mut().filter(|one| one.attachment_id.is_none())
        else {
            return Err(Refusal::bad_param("An upload needs a url or the part filedata"));
        };
        self.resolve_image(request, kind, image)?;
        let took = self.draw(self.setup.profile.timings.upload);
        let at = request.accepted_at.max(request.arrived_at + took);
        let id = self.save_attachment(request.account, at, kind, image);
        Ok(Answer::ok(at, json!({"attachment_id": id})))
    }

    /// Saves what a send carried, if the send asked for that.
    pub(super) fn save_if_reusable(
        &mut self,
        request: &Request,
        kind: BubbleKind,
        image: &Image,
    ) -> Option<String> {
        let reusable = flag(&request.params["message"]["attachment"]["payload"]["is_reusable"]);
        (reusable == Some(true) && image.attachment_id.is_none())
            .then(|| self.save_attachment(request.account, request.accepted_at, kind, image))
    }

    pub(super) fn save_attachment(
        &mut self,
        account: usize,
        made_at: Millis,
        kind: BubbleKind,
        image: &Image,
    ) -> String {
        // The time keeps an id that a bot stored in an earlier run from naming another picture now.
        self.last_serial += 1;
        let id = self.now.max(1).unsigned_abs() * 100_000 + self.last_serial % 100_000;
        let attachments = &mut self.accounts[account].attachments;
        attachments.insert(id, Attachment { kind, picture: image.picture, made_at });
        if attachments.len() > ATTACHMENTS_MAX {
            attachments.pop_first();
        }
        id.to_string()
    }

    /// Finds the image's bytes by its id, by its URL or in the call, and checks them.
    pub(super) fn resolve_image(
        &mut self,
        request: &Request,
        kind: BubbleKind,
        image: &mut Image,
    ) -> Result<(), Refusal> {
        let account = &self.accounts[request.account];
        if let Some(id) = &image.attachment_id {
            let lifetime = self.setup.profile.attachment_lifetime_ms;
            let saved = id.parse().ok().and_then(|id| account.attachments.get(&id));
            let saved = saved.filter(|saved| {
                saved.kind == kind && request.arrived_at - saved.made_at < lifetime
            });
            let invalid = "The attachment id is invalid, expired or another account's";
            image.picture = saved.ok_or(Refusal::bad_param_with(2_018_074, invalid))?.picture;
            return Ok(());
        }
        let bytes = match (&image.url, &request.call.file) {
            (Some(url), _) => {
                self.counters.url_fetches += 1;
                match request.call.fetched.get(url) {
                    None => return Ok(()),
                    Some(Fetched::Body(bytes)) => bytes,
                    Some(Fetched::TooLarge) => return Err(too_large()),
                    Some(Fetched::Failed) => {
                        return Err(Refusal::bad_param_with(2_018_008, "Failed to fetch the URL"));
                    }
                }
            }
            (None, Some(file)) => {
                if account.channel == Channel::Instagram && !file.file_name.is_ascii() {
                    return Err(Refusal::bad_param("The file's name must be ASCII"));
                }
                &file.bytes
            }
            (None, None) => {
                return Err(Refusal::bad_param(
                    "Give a url, an attachment_id or the part filedata",
                ));
            }
        };
        check_file(kind, bytes)?;
        if kind == BubbleKind::Image {
            image.picture = Some(self.pictures.keep(bytes.clone(), None));
        }
        Ok(())
    }
}

fn check_file(kind: BubbleKind, bytes: &Bytes) -> Result<(), Refusal> {
    let is_image = kind == BubbleKind::Image;
    if bytes.len() > if is_image { IMAGE_BYTES_MAX } else { FILE_BYTES_MAX } {
        return Err(too_large());
    }
    if bytes.is_empty() || (is_image && image_type(bytes).is_none()) {
        let reason = "Upload failed: the file is empty, or the image is not JPEG, PNG or GIF";
        return Err(Refusal::bad_param_with(2_018_047, reason));
    }
    Ok(())
}

fn too_large() -> Refusal {
    Refusal::bad_param_with(2_018_109, "The attachment is too large")
}

/// The media type of an image that Meta takes, judged by its first bytes.
pub(crate) fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [0x89, b'P', b'N', b'G', 0x0d, 0x0a, 0x1a, 0x0a, ..] => Some("image/png"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        _ => None,
    }
}
