//! Uploads media, and downloads what customers send.

use bytes::Bytes;
use http::Method;
use kramik_core::send::{Failure, SendError};
use reqwest::multipart::{Form, Part};
use secrecy::ExposeSecret;
use url::Url;

use crate::json::text;
use crate::{Credentials, GraphClient, MEDIA_TIMEOUT, Upload, root_cause};

/// A download carries the account's token, so it may go only to these domains and the Graph host.
const MEDIA_DOMAINS: [&str; 3] = [".fbsbx.com", ".fbcdn.net", ".whatsapp.net"];

#[derive(Debug)]
pub struct Download {
    pub content_type: String,
    pub bytes: Bytes,
}

fn refuse(reason: impl Into<String>) -> SendError {
    SendError::Refused(Failure::new(reason))
}

/// The upload's content type as WhatsApp lists it, which for some formats is not the detected type.
fn listed_type(upload: &Upload) -> &str {
    match upload.content_type.as_str() {
        "audio/m4a" => "audio/mp4",
        "audio/opus" => "audio/ogg",
        "video/x-m4v" => "video/mp4",
        "application/octet-stream" if str::from_utf8(&upload.bytes).is_ok() => "text/plain",
        other => other,
    }
}

impl GraphClient {
    pub(crate) async fn upload_to_whatsapp(
        &self,
        account: &Credentials,
        upload: Upload,
    ) -> Result<String, SendError> {
        let content_type = listed_type(&upload).to_owned();
        let length = upload.bytes.len() as u64;
        let file = Part::stream_with_length(upload.bytes, length)
            .file_name(upload.file_name)
            .mime_str(&content_type)
            .map_err(|_| refuse("the media's content type is malformed"))?;
        let form = Form::new()
            .text("messaging_product", "whatsapp")
            .text("type", content_type)
            .part("file", file);
        let request = self.edge(account, Method::POST, "media");
        let answer =
            request.with(|call| call.multipart(form).timeout(MEDIA_TIMEOUT)).send().await?;
        text(&answer.json()?["id"]).ok_or_else(|| refuse("Meta took the upload but gave no id"))
    }

    /// Fetches a customer's file by its id. A refusal with a code means that Meta no longer has it.
    pub async fn download(
        &self,
        account: &Credentials,
        media_id: &str,
        most_bytes: usize,
    ) -> Result<Download, SendError> {
        // The link lasts five minutes, so it is asked for afresh each time.
        let request = self.request(account, Method::GET, &[self.version(), media_id]);
        let request = request.with(|call| call.query(&[("phone_number_id", account.id.as_str())]));
        let found = request.send().await?.json()?;
        let url = found["url"].as_str().and_then(|url| self.media_url(url));
        let url = url.ok_or_else(|| refuse("Meta gave no link on a host of its own"))?;

        let broke =
            |error| SendError::NotSent(format!("the download failed: {}", root_cause(error)));
        let request = self.http.get(url).bearer_auth(account.token().value.expose_secret());
        let response = request.timeout(MEDIA_TIMEOUT).send().await.map_err(broke)?;
        let mut response = match response.status() {
            status if status.is_success() => response,
            status => return Err(SendError::NotSent(format!("the download gave {status}"))),
        };
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(broke)? {
            if bytes.len() + chunk.len() > most_bytes {
                return Err(refuse(format!("it is larger than {} MB", most_bytes / 1_000_000)));
            }
            bytes.extend_from_slice(&chunk);
        }
        let content_type = text(&found["mime_type"]).filter(|name| name.len() < 200);
        let content_type = content_type.unwrap_or_else(|| "application/octet-stream".into());
        Ok(Download { content_type, bytes: bytes.into() })
    }

    fn media_url(&self, link: &str) -> Option<Url> {
        let (url, graph) = (Url::parse(link).ok()?, &self.hosts.facebook);
        let is_metas = url.scheme() == "https"
            && url.domain().is_some_and(|host| MEDIA_DOMAINS.iter().any(|end| host.ends_with(end)));
        match is_metas {
            true if graph.domain() == Some("graph.facebook.com") => Some(url),
            // A configured Graph URL replaces Meta's media hosts too.
            true => {
                let mut stand_in = graph.clone();
                stand_in.set_path(url.path());
                stand_in.set_query(url.query());
                Some(stand_in)
            }
            false => (url.origin() == graph.origin()).then_some(url),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Hosts;

    #[test]
    fn the_token_follows_a_link_only_to_meta_or_to_its_stand_in() {
        let target = |hosts, link| {
            GraphClient::new(hosts, "v26.0".into()).unwrap().media_url(link).map(String::from)
        };
        let link = "https://lookaside.fbsbx.com/a?mid=1";
        assert_eq!(target(Hosts::meta(), link).as_deref(), Some(link));
        assert_eq!(target(Hosts::meta(), "https://fbsbx.com.shop.invalid/a"), None);
        assert_eq!(target(Hosts::meta(), "http://lookaside.fbsbx.com/a"), None);
        let stand_in = Hosts::stand_in("http://sim.invalid".parse().unwrap());
        assert_eq!(target(stand_in, link).as_deref(), Some("http://sim.invalid/a?mid=1"));
    }
}
