//! Reads a signed-in browser's form, plain or with files, and checks its CSRF token.

use std::collections::BTreeMap;

use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use bytes::Bytes;
use futures_util::stream;
use kramik_commerce::text::ascii_digit;
use kramik_engine::keys::random_token;
use serde::de::DeserializeOwned;

use super::error::Problem;
use super::page::Page;
use super::text;
use crate::{api, body, is_secret};

const MOST_BYTES: usize = 1_000_000;
const MOST_BYTES_WITH_FILES: usize = 50_000_000;
const MOST_FIELDS: usize = 2000;
const MOST_ROWS: usize = 300;

type Fields = Vec<(String, String)>;

/// A form that holds `{{ page.csrf_field()|safe }}`. It is the handler's last argument.
pub struct Posted<T = NoFields> {
    pub form: T,
    /// In the order sent. A file input that was left empty adds none.
    pub files: Vec<Upload>,
    /// The same for each sending of one drawn form, and another for each time that it is drawn.
    pub nonce: String,
}

#[derive(serde::Deserialize)]
pub struct NoFields {}

/// A form whose fields are numbered or come from a table, as it was typed or is to be shown.
#[derive(Default, serde::Deserialize)]
#[serde(transparent)]
pub struct Typed(BTreeMap<String, String>);

impl Typed {
    pub fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", |value| value.trim())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn set(&mut self, name: impl Into<String>, value: impl ToString) {
        self.0.insert(name.into(), value.to_string());
    }

    /// How many of the fields `stem0`, `stem1` and so on there are.
    pub fn count(&self, stem: &str) -> usize {
        (0..MOST_ROWS).take_while(|at| self.has(&format!("{stem}{at}"))).count()
    }

    pub fn nth(&self, stem: &str, at: impl std::fmt::Display) -> &str {
        self.get(&format!("{stem}{at}"))
    }
}

/// Reads `1,250`, `Rs. 1250` and `१२५०` as hundredths.
pub fn amount(typed: &str) -> Option<u64> {
    let typed = typed.trim().to_lowercase();
    let bare = ["rs", "रु", "रू"]
        .iter()
        .find_map(|it| typed.strip_prefix(it))
        .map_or(&typed[..], |it| it.trim_start_matches(['.', ' ']));
    api::orders::minor_units(
        &bare.chars().filter(|&it| it != ',').map(ascii_digit).collect::<String>(),
    )
}

/// A search that is only a phone number, as orders hold it. Any other stays as it is.
pub fn search_words(typed: &str) -> String {
    let bare: String = typed.chars().filter(|it| !"+-() ".contains(*it)).map(ascii_digit).collect();
    let phone = bare.strip_prefix("977").filter(|it| it.len() == 10).unwrap_or(&bare);
    if phone.len() == 10 && phone.bytes().all(|it| it.is_ascii_digit()) { phone } else { typed }
        .into()
}

pub fn whole_number(typed: &str) -> Option<u32> {
    typed.trim().chars().map(ascii_digit).collect::<String>().parse().ok()
}

pub struct Upload {
    pub field: String,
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
        let sent = fields.iter().find(|(name, _)| name == "csrf").map_or("", |it| &it.1);
        let (sent, nonce) = sent.split_once('.').unwrap_or((sent, ""));
        let nonce = if nonce.is_empty() { random_token() } else { nonce.to_owned() };
        if !is_secret(&token, sent) {
            let message = "This form is out of date. Go back, reload the page and try again.";
            return Err(Problem::new(StatusCode::FORBIDDEN, message));
        }
        fields.retain(|(name, _)| name != "csrf");
        // Browsers send every line break as CRLF.
        fields.iter_mut().for_each(|(_, value)| *value = value.replace("\r\n", "\n"));
        let encoded = serde_urlencoded::to_string(fields).map_err(unreadable)?;
        Ok(Self { form: decode(encoded.as_bytes())?, files, nonce })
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
            Some(file_name) => files.push(Upload { field: name, file_name, bytes }),
            None => fields.push((name, String::from_utf8_lossy(&bytes).into_owned())),
        }
    }
    Err(unreadable(format!("it has more than {MOST_FIELDS} fields")))
}

fn unreadable(cause: impl std::fmt::Display) -> Problem {
    Problem::invalid(format!("The request could not be read: {cause}."))
}
