//! A Graph API call, read from any of the forms in which clients write one.

use std::io::Read;

use axum::http::{HeaderMap, Method, header};
use bytes::Bytes;
use futures_util::stream;
use kramik_meta::{MEDIA_TIMEOUT, Request, relayed};
use percent_encoding::percent_decode_str;
use reqwest::multipart::{Form, Part};
use serde_json::{Map, Value};

const CREDENTIALS: [&str; 3] = ["access_token", "appsecret_proof", "appsecret_time"];
const MOST_MULTIPART_FIELDS: usize = 200;

type Pairs = Vec<(String, String)>;

#[derive(Clone)]
pub struct File {
    pub field: String,
    pub name: String,
    pub content_type: Option<String>,
    pub bytes: Bytes,
}

/// The body in the encoding that it came in, so that it can be passed on in the same one.
pub enum Payload {
    Json(Map<String, Value>),
    Form(Pairs),
    Multipart(Pairs, Vec<File>),
    /// Empty, or of a kind that only Meta reads.
    Other {
        content_type: Option<String>,
        bytes: Bytes,
    },
}

pub struct Call {
    pub method: Method,
    /// The path's segments, with the API version if there is one.
    pub path: Vec<String>,
    pub query: Pairs,
    pub payload: Payload,
}

pub fn pairs(text: &[u8]) -> Pairs {
    url::form_urlencoded::parse(text).into_owned().collect()
}

fn is_credential(name: &str) -> bool {
    CREDENTIALS.contains(&name)
}

impl Call {
    /// `target` is a path with its query.
    pub fn new(method: Method, target: &str) -> Self {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let segments = path.split('/').filter(|segment| !segment.is_empty());
        Self {
            method,
            path: segments
                .map(|segment| percent_decode_str(segment).decode_utf8_lossy().into_owned())
                .collect(),
            query: pairs(query.as_bytes()),
            payload: Payload::Other { content_type: None, bytes: Bytes::new() },
        }
    }

    pub fn version(&self) -> Option<&String> {
        self.path.first().filter(|first| kramik_meta::is_version(first))
    }

    /// The path after the version.
    pub fn route(&self) -> &[String] {
        &self.path[usize::from(self.version().is_some())..]
    }

    /// The edge that a POST is for.
    fn posted_edge(&self) -> Option<&str> {
        match self.route() {
            [_, edge] if self.method == Method::POST => Some(edge),
            _ => None,
        }
    }

    pub fn is_send(&self) -> bool {
        self.posted_edge() == Some("messages")
    }

    pub fn takes_thread(&self) -> bool {
        self.posted_edge() == Some("take_thread_control")
    }

    /// The parameter that lists the webhook fields, if the call sets them.
    pub fn subscription_list(&self) -> Option<&'static str> {
        match self.posted_edge()? {
            "subscribed_apps" => Some("subscribed_fields"),
            "subscriptions" => Some("fields"),
            _ => None,
        }
    }

    pub fn passes_unchanged(&self) -> bool {
        !self.is_send() && !self.takes_thread() && self.subscription_list().is_none()
    }

    pub fn token(&self) -> Option<String> {
        self.all_params().get("access_token")?.as_str().map(str::to_owned)
    }

    /// The query and the body as one object, without credentials.
    pub fn params(&self) -> Map<String, Value> {
        let mut params = self.all_params();
        params.retain(|name, _| !is_credential(name));
        params
    }

    fn all_params(&self) -> Map<String, Value> {
        let strings = |pairs: &Pairs| {
            pairs
                .iter()
                .map(|(name, value)| (name.clone(), value.as_str().into()))
                .collect::<Map<_, _>>()
        };
        let mut params = strings(&self.query);
        params.extend(match &self.payload {
            Payload::Json(fields) => fields.clone(),
            Payload::Form(fields) | Payload::Multipart(fields, _) => strings(fields),
            Payload::Other { .. } => Map::new(),
        });
        params
    }

    /// Gives a parameter a new value, in each place where the call has it.
    pub fn replace_param(&mut self, name: &str, value: &str) {
        let replace = |pairs: &mut Pairs| {
            pairs.iter_mut().filter(|it| it.0 == name).for_each(|it| it.1 = value.to_owned())
        };
        replace(&mut self.query);
        match &mut self.payload {
            Payload::Json(fields) => {
                fields.get_mut(name).into_iter().for_each(|it| *it = value.into())
            }
            Payload::Form(fields) | Payload::Multipart(fields, _) => replace(fields),
            Payload::Other { .. } => {}
        }
    }

    pub fn files(&self) -> &[File] {
        if let Payload::Multipart(_, files) = &self.payload { files } else { &[] }
    }

    /// Puts the query and the body on a request that has credentials of its own.
    pub fn onto(self, request: Request) -> Request {
        let public = |mut pairs: Pairs| {
            pairs.retain(|(name, _)| !is_credential(name));
            pairs
        };
        request.with(|request| {
            let request = request.query(&public(self.query)).timeout(MEDIA_TIMEOUT);
            match self.payload {
                Payload::Json(mut fields) => {
                    fields.retain(|name, _| !is_credential(name));
                    request.json(&fields)
                }
                Payload::Form(fields) => request.form(&public(fields)),
                Payload::Multipart(fields, files) => {
                    request.multipart(multipart_form(public(fields), files))
                }
                Payload::Other { content_type: Some(content_type), bytes } => {
                    request.header(header::CONTENT_TYPE, content_type).body(bytes)
                }
                Payload::Other { content_type: None, bytes } => request.body(bytes),
            }
        })
    }
}

fn multipart_form(fields: Pairs, files: Vec<File>) -> Form {
    let form = fields.into_iter().fold(Form::new(), |form, (name, value)| form.text(name, value));
    files.into_iter().fold(form, |form, file| {
        let part = || {
            Part::stream_with_length(file.bytes.clone(), file.bytes.len() as u64)
                .file_name(file.name.clone())
        };
        let typed =
            file.content_type.as_ref().and_then(|content_type| part().mime_str(content_type).ok());
        form.part(file.field.clone(), typed.unwrap_or_else(part))
    })
}

impl Payload {
    /// `limit` holds for the body once it is unpacked, too. The error is for the caller to read.
    pub async fn read(headers: &HeaderMap, mut bytes: Bytes, limit: usize) -> Result<Self, String> {
        let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
        match text(header::CONTENT_ENCODING).map(str::to_ascii_lowercase).as_deref() {
            Some("gzip") if !bytes.is_empty() => bytes = gunzip(&bytes, limit)?,
            None | Some("gzip" | "identity") => {}
            Some(other) => {
                return Err(format!(
                    "The Content-Encoding {other} is not supported; use gzip or none"
                ));
            }
        }
        let content_type = text(header::CONTENT_TYPE);
        let media_type = content_type
            .unwrap_or_default()
            .split(';')
            .next()
            .unwrap_or_default()
            .trim()
            .to_ascii_lowercase();
        let looks_like_json = bytes.trim_ascii_start().starts_with(b"{");
        match media_type.as_str() {
            _ if bytes.is_empty() => Ok(Self::Other { content_type: None, bytes }),
            "multipart/form-data" => {
                let parts = multipart(content_type.unwrap_or_default(), bytes).await;
                parts.map_err(|error| format!("The multipart body cannot be read: {error}"))
            }
            "application/json" => json(&bytes),
            // curl calls everything a form, and fetch calls everything plain text.
            "application/x-www-form-urlencoded" | "text/plain" | "" if looks_like_json => {
                json(&bytes)
            }
            "application/x-www-form-urlencoded" => Ok(Self::Form(pairs(&bytes))),
            _ => Ok(Self::Other { content_type: content_type.map(str::to_owned), bytes }),
        }
    }
}

fn gunzip(packed: &[u8], limit: usize) -> Result<Bytes, String> {
    let mut bytes = Vec::new();
    let read =
        flate2::read::MultiGzDecoder::new(packed).take(limit as u64 + 1).read_to_end(&mut bytes);
    match read.map_err(|error| format!("The body is not gzip: {error}"))? {
        length if length > limit => {
            Err(format!("The body unpacks to more than {} MB", limit / 1_000_000))
        }
        _ => Ok(bytes.into()),
    }
}

fn json(bytes: &[u8]) -> Result<Payload, String> {
    let text = str::from_utf8(bytes).map_err(|error| format!("The body is not UTF-8: {error}"))?;
    match relayed::loose_json(text).map_err(|error| format!("The body is not JSON: {error}"))? {
        Value::Object(fields) => Ok(Payload::Json(fields)),
        _ => Err("The body must be a JSON object".into()),
    }
}

async fn multipart(
    content_type: &str,
    bytes: Bytes,
) -> Result<Payload, Box<dyn std::error::Error + Send + Sync>> {
    let body = stream::iter([Ok::<_, std::convert::Infallible>(bytes)]);
    let mut reader = multer::Multipart::new(body, multer::parse_boundary(content_type)?);
    let (mut fields, mut files) = (Vec::new(), Vec::new());
    while let Some(part) = reader.next_field().await? {
        if fields.len() + files.len() == MOST_MULTIPART_FIELDS {
            return Err(format!("it has more than {MOST_MULTIPART_FIELDS} parts").into());
        }
        let field = part.name().unwrap_or_default().to_owned();
        // Some clients give no file name to a file, and others give one to a field of JSON.
        let is_parameter = ["recipient", "message", "batch"].contains(&field.as_str());
        if !is_parameter && (field == "filedata" || part.file_name().is_some()) {
            let (name, content_type) = (
                part.file_name().unwrap_or("file").to_owned(),
                part.content_type().map(ToString::to_string),
            );
            files.push(File { field, name, content_type, bytes: part.bytes().await? });
        } else {
            fields.push((field, part.text().await?));
        }
    }
    Ok(Payload::Multipart(fields, files))
}
