//! Reads a signed-in browser's form, plain or with files, and checks its CSRF token.

use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use bytes::Bytes;
use futures_util::stream;
use serde::de::DeserializeOwned;

use super::error::Problem;
use super::page::Page;
use super::text;
use crate::{body, is_secret};

const MOST_BYTES: usize = 1_000_000;
const MOST_BYTES_WITH_FILES: usize = 50_000_000;
const MOST_FIELDS: usize = 2000;

type Fields = Vec<(String, String)>;

/// A form that holds `{{ page.csrf_field()|safe }}`. It is the handler's last argument.
pub struct Posted<T = NoFields> {
    pub form: T,
    /// In the order sent. A file input that was left empty adds none.
    pub files: Vec<Upload>,
}

#[derive(serde::Deserialize)]
pub struct NoFields {}

pub struct Upload {
    pub file_name: String,
    pub bytes: Bytes,
}

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Posted<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        let (head, content) = request.into_parts();
        let page = head.extensions.get::<Page>().ok_or_else(Problem::not_found)?;
        let content_type = text(&head.headers, "content-type").unwrap_or_default();
        let (mut fields, files) = match multer::parse_boundary(content_type) {
            Ok(boundary) => {
                multipart(body::read(content, MOST_BYTES_WITH_FILES).await?, boundary).await?
            }
            Err(_) => (decode(&body::read(content, MOST_BYTES).await?)?, Vec::new()),
        };
        let token = page.csrf_token().into();
        if !fields.iter().any(|(name, value)| name == "csrf" && is_secret(&token, value)) {
            let message = "This form is out of date. Go back, reload the page and try again.";
            return Err(Problem::new(StatusCode::FORBIDDEN, message));
        }
        fields.retain(|(name, _)| name != "csrf");
        // Browsers send every line break as CRLF.
        fields.iter_mut().for_each(|(_, value)| *value = value.replace("\r\n", "\n"));
        let encoded = serde_urlencoded::to_string(fields).map_err(unreadable)?;
        Ok(Self { form: decode(encoded.as_bytes())?, files })
    }
}

/// The query, refused with the console's own page.
pub struct Params<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Params<T> {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Problem> {
        decode(request.uri.query().unwrap_or_default().as_bytes()).map(Self)
    }
}

/// The path's parameters, by name. One that cannot be read names no page.
pub struct PathParams<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for PathParams<T> {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, state: &S) -> Result<Self, Problem> {
        let path = Path::from_request_parts(request, state).await;
        path.map(|path| Self(path.0)).map_err(|_| Problem::not_found())
    }
}

pub fn decode<T: DeserializeOwned>(encoded: &[u8]) -> Result<T, Problem> {
    let fields = serde_urlencoded::Deserializer::new(url::form_urlencoded::parse(encoded));
    serde_path_to_error::deserialize(fields).map_err(unreadable)
}

async fn multipart(bytes: Bytes, boundary: String) -> Result<(Fields, Vec<Upload>), Problem> {
    let whole = stream::iter([Ok::<_, std::io::Error>(bytes)]);
    let mut parts = multer::Multipart::new(whole, boundary);
    let (mut fields, mut files) = (Fields::new(), Vec::new());
    for _ in 0..=MOST_FIELDS {
        let Some(part) = parts.next_field().await.map_err(unreadable)? else {
            return Ok((fields, files));
        };
        let name = part.name().unwrap_or_default().to_owned();
        let file_name = part.file_name().map(str::to_owned);
        let bytes = part.bytes().await.map_err(unreadable)?;
        match file_name {
            Some(file_name) if file_name.is_empty() && bytes.is_empty() => {}
            Some(file_name) => files.push(Upload { file_name, bytes }),
            None => fields.push((name, String::from_utf8_lossy(&bytes).into_owned())),
        }
    }
    Err(unreadable(format!("it has more than {MOST_FIELDS} fields")))
}

fn unreadable(cause: impl std::fmt::Display) -> Problem {
    Problem::invalid(format!("The request could not be read: {cause}."))
}
