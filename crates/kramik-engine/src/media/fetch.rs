//! Reads media from a URL or a file, within limits, and says how long the content stays fresh.

use std::path::Path;
use std::time::{Duration, SystemTime};

use headers::{Age, CacheControl, Date, Expires, HeaderMapExt};
use http::{HeaderMap, StatusCode, header};
use kramik_store::{Blob, Origin};
use url::Url;

use crate::guard::{check_url, guarded_client};
use crate::transport::file_name;

const MOST_REDIRECTS: usize = 5;
const WAIT_BEFORE_RETRY: Duration = Duration::from_millis(300);
const FRESH_WHEN_HOST_IS_SILENT: Duration = Duration::from_mins(10);
/// Looking at a file costs little, so a replaced photo is noticed quickly.
const FILE_FRESH_FOR: Duration = Duration::from_secs(2);

pub struct Limits {
    pub bytes: usize,
    pub time: Duration,
}

pub struct Fetched {
    /// `None` if the content has not changed since it was last fetched.
    pub content: Option<Blob>,
    pub fresh_for: Duration,
    pub etag: Option<String>,
    pub last_modified: Option<String>,
}

pub struct Fetcher {
    http: reqwest::Client,
    allow_private_hosts: bool,
}

fn too_large(limits: &Limits) -> String {
    format!("it is larger than the limit of {} MB", limits.bytes / 1_000_000)
}

impl Fetcher {
    pub fn new(allow_private_hosts: bool) -> reqwest::Result<Self> {
        let redirects = reqwest::redirect::Policy::custom(move |hop| {
            match check_url(hop.url(), allow_private_hosts) {
                Err(forbidden) => hop.error(forbidden),
                Ok(()) if hop.previous().len() > MOST_REDIRECTS => {
                    hop.error("it redirects too many times")
                }
                Ok(()) => hop.follow(),
            }
        });
        let http = guarded_client(allow_private_hosts).redirect(redirects).build()?;
        Ok(Self { http, allow_private_hosts })
    }

    /// The error is the cause alone. The caller names the link.
    pub async fn url(
        &self,
        url: &str,
        known: Option<&Origin>,
        limits: &Limits,
    ) -> Result<Fetched, String> {
        let url = Url::parse(url).map_err(|error| format!("it is not a URL: {error}"))?;
        check_url(&url, self.allow_private_hosts).map_err(|forbidden| forbidden.to_string())?;
        let file_name = file_name(&url);
        let mut request = self.http.get(url).timeout(limits.time);
        if let Some(known) = known {
            for (name, value) in [
                (header::IF_NONE_MATCH, &known.etag),
                (header::IF_MODIFIED_SINCE, &known.last_modified),
            ] {
                request = value.iter().fold(request, |request, value| request.header(&name, value));
            }
        }
        let cause = |error: reqwest::Error| match error.is_timeout() {
            true => format!("its host took more than {} s", limits.time.as_secs()),
            false => kramik_meta::root_cause(error),
        };
        let again = request.try_clone();
        let mut response = request.send().await;
        let passing_fault = response.as_ref().map_or_else(
            |error| error.is_request() && !error.is_timeout(),
            |response| response.status().is_server_error(),
        );
        if let Some(again) = again.filter(|_| passing_fault) {
            tokio::time::sleep(WAIT_BEFORE_RETRY).await;
            response = again.send().await;
        }
        let mut response = response.map_err(cause)?;
        let text = |name| {
            response.headers().get(name).and_then(|value| value.to_str().ok()).map(str::to_owned)
        };
        let content_type = text(header::CONTENT_TYPE).unwrap_or_default();
        let mut fetched = Fetched {
            content: None,
            fresh_for: fresh_for(response.headers()),
            etag: text(header::ETAG),
            last_modified: text(header::LAST_MODIFIED),
        };
        match (response.status(), known) {
            (StatusCode::NOT_MODIFIED, Some(known)) => {
                fetched.etag = fetched.etag.or_else(|| known.etag.clone());
                fetched.last_modified =
                    fetched.last_modified.or_else(|| known.last_modified.clone());
                return Ok(fetched);
            }
            (StatusCode::OK, _) => {}
            (status, _) => return Err(format!("its host answered {status}")),
        }
        if response.content_length().is_some_and(|length| length > limits.bytes as u64) {
            return Err(too_large(limits));
        }
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(cause)? {
            if bytes.len() + chunk.len() > limits.bytes {
                return Err(too_large(limits));
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(Fetched {
            content: Some(Blob { content_type, file_name, bytes: bytes.into() }),
            ..fetched
        })
    }
}

pub async fn file(path: &Path, known: Option<&Origin>, limits: &Limits) -> Result<Fetched, String> {
    let metadata = tokio::fs::metadata(path).await.map_err(|error| match error.kind() {
        std::io::ErrorKind::NotFound => "there is no such file on the server".into(),
        _ => error.to_string(),
    })?;
    if !metadata.is_file() {
        return Err("it is not a file".into());
    } else if kramik_store::is_open_database(path) {
        return Err("it is a database".into());
    }
    if metadata.len() > limits.bytes as u64 {
        return Err(too_large(limits));
    }
    let modified =
        metadata.modified().ok().and_then(|at| at.duration_since(SystemTime::UNIX_EPOCH).ok());
    let etag = modified.map(|at| format!("{}-{}", metadata.len(), at.as_nanos()));
    let mut content = None;
    if etag.is_none() || known.is_none_or(|known| known.etag != etag) {
        let bytes = tokio::fs::read(path).await.map_err(|error| error.to_string())?;
        let file_name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        content = Some(Blob { content_type: String::new(), file_name, bytes: bytes.into() });
    }
    Ok(Fetched { content, fresh_for: FILE_FRESH_FOR, etag, last_modified: None })
}

/// The freshness lifetime of RFC 9111, less the age that the response already has.
fn fresh_for(headers: &HeaderMap) -> Duration {
    let control = headers.typed_get::<CacheControl>().unwrap_or_else(CacheControl::new);
    if control.no_store() || control.no_cache() {
        return Duration::ZERO;
    }
    // An `Expires` that cannot be read means "already".
    let until_expiry = || {
        let sent = headers.typed_get::<Date>().map_or_else(SystemTime::now, SystemTime::from);
        let expires = headers.typed_get::<Expires>().map(SystemTime::from);
        expires.and_then(|at| at.duration_since(sent).ok()).unwrap_or_default()
    };
    let stated = control
        .s_max_age()
        .or(control.max_age())
        .or_else(|| headers.contains_key(header::EXPIRES).then(until_expiry));
    let age = headers.typed_get::<Age>().map(Duration::from).unwrap_or_default();
    stated.map_or(FRESH_WHEN_HOST_IS_SILENT, |lifetime| lifetime.saturating_sub(age))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds(headers: &[(&'static str, &str)]) -> u64 {
        fresh_for(
            &headers
                .iter()
                .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
                .collect(),
        )
        .as_secs()
    }

    #[test]
    fn freshness_follows_the_host() {
        assert_eq!(seconds(&[]), 600);
        assert_eq!(seconds(&[("cache-control", "public, max-age=3600"), ("age", "600")]), 3000);
        assert_eq!(seconds(&[("cache-control", "no-cache, max-age=3600")]), 0);
        assert_eq!(
            seconds(&[
                ("date", "Fri, 15 Jan 2027 08:00:00 GMT"),
                ("expires", "Fri, 15 Jan 2027 08:01:00 GMT")
            ]),
            60
        );
        assert_eq!(seconds(&[("expires", "0")]), 0);
    }
}
