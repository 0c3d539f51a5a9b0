//! A Graph API call and its answer, free of any transport.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde_json::{Map, Value};

use crate::Millis;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    Get,
    #[default]
    Post,
    Delete,
}

impl Method {
    pub(crate) fn named(name: &str) -> Option<Self> {
        match name.to_ascii_uppercase().as_str() {
            "GET" => Some(Self::Get),
            "POST" => Some(Self::Post),
            "DELETE" => Some(Self::Delete),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct GraphCall {
    pub method: Method,
    /// With or without a version, and without a query: `/v26.0/me/messages`.
    pub path: String,
    /// The bearer token. Without one, the parameter `access_token` is used.
    pub token: Option<String>,
    /// Without one, the parameter `appsecret_proof` is used.
    pub proof: Option<String>,
    /// The query and the body as one object. Nested objects may be JSON in strings.
    pub params: Value,
    pub file: Option<Upload>,
    /// What fetching each URL gave. A URL that is not listed counts as a good file.
    pub fetched: BTreeMap<String, Fetched>,
}

impl GraphCall {
    pub fn post(path: &str, token: &str, params: Value) -> Self {
        Self { path: path.into(), token: Some(token.into()), params, ..Self::default() }
    }

    pub fn get(path: &str, token: &str, params: Value) -> Self {
        Self { method: Method::Get, ..Self::post(path, token, params) }
    }

    pub(crate) fn access_token(&self) -> Option<&str> {
        self.token.as_deref().or(self.params["access_token"].as_str())
    }

    /// Opens the objects that forms, and some JSON clients, send as strings.
    pub(crate) fn parse_nested_json(&mut self) {
        let Some(params) = self.params.as_object_mut() else { return };
        for (name, value) in params {
            let nests = matches!(
                name.as_str(),
                "recipient" | "message" | "batch" | "payload" | "reply_to" | "components"
            ) || value.as_str().is_some_and(|text| text.starts_with("[\""));
            if nests && let Some(Ok(parsed)) = value.as_str().map(serde_json::from_str) {
                *value = parsed;
            }
        }
    }
}

/// Adds the fields of a query string or a form to `params`.
pub(crate) fn add_form_fields(params: &mut Map<String, Value>, form: &[u8]) {
    for (name, value) in url::form_urlencoded::parse(form) {
        params.insert(name.into_owned(), value.into_owned().into());
    }
}

/// The file part of a multipart call. Its type is judged by its bytes.
#[derive(Clone, Debug)]
pub struct Upload {
    pub file_name: String,
    pub bytes: Bytes,
}

/// The result of fetching a URL.
#[derive(Clone, Debug)]
pub enum Fetched {
    /// The body, which is then checked like an upload.
    Body(Bytes),
    TooLarge,
    Failed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// When the outcome reaches the caller.
    pub at: Millis,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Response(Response),
    /// The connection drops. The call may have taken effect.
    Reset,
    /// Nothing comes back, and the caller's own timeout has to end the call.
    NeverAnswered,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Response {
    pub status: u16,
    /// Names are in lower case.
    pub headers: Vec<(&'static str, String)>,
    /// Null for a body that is not JSON.
    pub json: Value,
}

impl Answer {
    pub fn response(&self) -> Option<&Response> {
        match &self.outcome {
            Outcome::Response(response) => Some(response),
            Outcome::Reset | Outcome::NeverAnswered => None,
        }
    }

    pub(crate) fn ok(at: Millis, json: Value) -> Self {
        Self { at, outcome: Outcome::Response(Response { status: 200, headers: Vec::new(), json }) }
    }
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| *key == name).map(|(_, value)| value.as_str())
    }
}
