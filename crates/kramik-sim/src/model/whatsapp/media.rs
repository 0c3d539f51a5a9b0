//! Media ids in both directions, and the checks on a file's bytes.

use bytes::Bytes;
use serde_json::{Value, json};

use super::{LateFailure, check_product, message};
use crate::model::graph::Request;
use crate::model::{Model, Refusal, image_type};
use crate::{Answer, Bubble, BubbleKind, DAY_MS, Fetched, GraphCall, Image, Millis};

pub(crate) const DOWNLOAD_PATH: &str = "/whatsapp_business/attachments/";
const MB: usize = 1_000_000;
const UPLOAD_LIFETIME_MS: Millis = 30 * DAY_MS;
const INBOUND_LIFETIME_MS: Millis = 7 * DAY_MS;
const LINK_LIFETIME_MS: Millis = 5 * 60_000;

fn kind_of(media_type: &str) -> Option<BubbleKind> {
    let name = media_type.split(';').next().unwrap_or_default();
    let is_office = name.starts_with("application/vnd.openxmlformats-officedocument.");
    match name {
        "image/jpeg" | "image/png" => Some(BubbleKind::Image),
        "video/mp4" | "video/3gpp" => Some(BubbleKind::Video),
        "audio/aac" | "audio/amr" | "audio/mpeg" | "audio/mp4" | "audio/ogg" => {
            Some(BubbleKind::Audio)
        }
        // A sticker is shown as a file.
        "text/plain"
        | "application/pdf"
        | "application/msword"
        | "application/vnd.ms-excel"
        | "application/vnd.ms-powerpoint"
        | "image/webp" => Some(BubbleKind::File),
        _ => is_office.then_some(BubbleKind::File),
    }
}

fn is_acceptable(kind: BubbleKind, bytes: &[u8]) -> bool {
    // The bit depth and colour type in a PNG's header: 8-bit RGB or RGBA.
    let is_rgb =
        bytes.get(12..16) != Some(b"IHDR") || matches!(bytes.get(24..26), Some([8, 2 | 6]));
    match kind {
        BubbleKind::Image => {
            bytes.len() <= 5 * MB
                && is_rgb
                && matches!(image_type(bytes), Some("image/jpeg" | "image/png"))
        }
        BubbleKind::Audio | BubbleKind::Video => (1..=16 * MB).contains(&bytes.len()),
        _ => (1..=100 * MB).contains(&bytes.len()),
    }
}

impl Model {
    /// The links that a send would make Meta fetch.
    pub(in crate::model) fn whatsapp_links(&self, call: &GraphCall) -> Vec<String> {
        let account = check_product(&call.params).and_then(|()| self.authenticate(call));
        let bubble =
            account.and_then(|at| message::read(&call.params, &self.accounts[at].templates));
        let images = bubble.ok().flatten().into_iter().flat_map(|bubble| bubble.images);
        images.filter_map(|image| image.url).collect()
    }

    pub(super) fn whatsapp_upload(&mut self, request: &Request) -> Result<Answer, Refusal> {
        check_product(request.params)?;
        let file = request.call.file.as_ref();
        let file = file.ok_or_else(|| Refusal::bad_param("The parameter file is required"))?;
        let kind = request.params["type"].as_str().and_then(kind_of);
        let kind = kind
            .ok_or_else(|| Refusal::bad_param("The file's type is not one that WhatsApp takes"))?;
        if !is_acceptable(kind, &file.bytes) {
            return Err(Refusal::new(
                131_053,
                None,
                "The file is too large, or is not of its type",
            ));
        }
        let picture =
            (kind == BubbleKind::Image).then(|| self.pictures.keep(file.bytes.clone(), None));
        let at = request
            .accepted_at
            .max(request.arrived_at + self.draw(self.setup.profile.timings.upload));
        let id =
            self.save_attachment(request.account, at, kind, &Image { picture, ..Image::default() });
        Ok(Answer::ok(at, json!({"id": id})))
    }

    /// Meta does not say how it refuses an old id. Here one that it never had is refused at once,
    /// and one that has aged fails afterwards, so that a sender meets both.
    pub(super) fn resolve_whatsapp_media(
        &mut self,
        request: &Request,
        bubble: &mut Bubble,
    ) -> Result<Option<LateFailure>, Refusal> {
        let failed = |details| Ok(Some(LateFailure(131_053, details)));
        let (kind, profile) = (bubble.kind, &self.setup.profile);
        let Some(image) = bubble.images.first_mut() else { return Ok(None) };
        if let Some(id) = &image.attachment_id {
            let saved =
                id.parse().ok().and_then(|id| self.accounts[request.account].attachments.get(&id));
            let unknown = "The id is not a valid whatsapp business account media attachment ID";
            let saved =
                saved.filter(|saved| saved.kind == kind).ok_or(Refusal::bad_param(unknown))?;
            image.picture = saved.picture;
            let lifetime = profile.attachment_lifetime_ms.min(UPLOAD_LIFETIME_MS);
            return if request.arrived_at - saved.made_at < lifetime {
                Ok(None)
            } else {
                failed("The media has expired")
            };
        }
        self.counters.url_fetches += 1;
        match image.url.as_ref().and_then(|url| request.call.fetched.get(url)) {
            _ if profile.links_fail => {
                failed("Downloading the media from its link failed with 429")
            }
            Some(Fetched::Body(bytes)) if is_acceptable(kind, bytes) => {
                image.picture =
                    (kind == BubbleKind::Image).then(|| self.pictures.keep(bytes.clone(), None));
                Ok(None)
            }
            Some(_) => failed("The link gave no media that WhatsApp takes"),
            None => Ok(None),
        }
    }

    /// Answers `GET /{media-id}`. The link is only a path, and the server puts its origin before
    /// it.
    pub(super) fn media_link(&self, id: &str, request: &Request) -> Result<Value, Refusal> {
        let bytes = self.customers_file(request.account, id, request.arrived_at);
        let bytes = bytes.ok_or_else(Refusal::no_such_object)?;
        Ok(json!({
            "messaging_product": "whatsapp",
            "id": id,
            "url": format!("{DOWNLOAD_PATH}?mid={id}&ext={}", request.arrived_at + LINK_LIFETIME_MS),
            "mime_type": image_type(&bytes),
            "sha256": super::events::sha256(&bytes),
            "file_size": bytes.len(),
        }))
    }

    /// What a link from `GET /{media-id}` gives to the holder of `token`.
    pub fn download(
        &self,
        now: Millis,
        token: &str,
        id: &str,
        expires_at: Millis,
    ) -> Option<Bytes> {
        let mut accounts = self.linked_accounts(self.token_owner(token)?).into_iter();
        accounts
            .find_map(|account| self.customers_file(account, id, now))
            .filter(|_| now < expires_at)
    }

    fn customers_file(&self, account: usize, id: &str, now: Millis) -> Option<Bytes> {
        let &(picture, sent_at) = self.accounts[account].whatsapp.files.get(id)?;
        self.pictures.by_key(picture).filter(|_| now - sent_at < INBOUND_LIFETIME_MS)
    }
}
