//! Calls a language model at any OpenAI-compatible endpoint. The shop checks what it answers.

mod dialect;
mod response;

use parking_lot::Mutex;
use reqwest::header::{AUTHORIZATION, HeaderValue};
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use url::Url;

use self::dialect::Dialect;
use self::response::Response;
use crate::runtime::Runtime;
use crate::settings::ModelSettings;

const LONGEST_MESSAGE_CHARS: usize = 1000;
const LONGEST_RESPONSE_BYTES: usize = 1 << 20;
const LONGEST_ERROR_CHARS: usize = 400;
/// A shorter value in the URL's query is a setting, and hiding it would garble the error.
const SHORTEST_QUERY_SECRET: usize = 8;
const MILLIS_PER_DAY: i64 = 86_400_000;

/// Why the model gave no answer. In every case the shop answers as it would with no model.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error("the model did not answer within the deadline")]
    Late,
    #[error("the model cannot be reached: {0}")]
    Unreachable(String),
    /// `text` can repeat the customer's message, so only [`ModelError::explained`] shows it.
    #[error("the model's endpoint answered HTTP {status} with an error")]
    Refused { status: u16, text: String },
    #[error("the model's endpoint sent no answer in the form of a chat completion")]
    Empty,
    #[error("the model used up its tokens before it finished an answer")]
    CutShort,
    #[error("the model's endpoint sent more than {LONGEST_RESPONSE_BYTES} bytes")]
    TooLarge,
    #[error("today's cap on calls to the model is used up")]
    CapReached,
    #[error(transparent)]
    Store(#[from] kramik_store::StoreError),
}

impl ModelError {
    /// The error with the endpoint's own words, for a terminal and not for a log. It holds no key.
    pub fn explained(&self) -> String {
        match self {
            Self::Refused { text, .. } if !text.is_empty() => format!("{self}: {text}"),
            _ => self.to_string(),
        }
    }
}

pub struct Model {
    http: reqwest::Client,
    settings: ModelSettings,
    url: Url,
    dialect: Mutex<Dialect>,
}

impl Model {
    pub fn new(settings: ModelSettings) -> reqwest::Result<Self> {
        let mut url = settings.url.clone();
        let base = settings.url.path().trim_end_matches('/').trim_end_matches("/chat/completions");
        url.set_path(&format!("{base}/chat/completions"));
        let http = kramik_meta::http_client().build()?;
        Ok(Self { http, settings, url, dialect: Mutex::default() })
    }

    /// The model's answer, unchecked. One deadline covers every try.
    pub async fn read(&self, instructions: &str, message: &str) -> Result<String, ModelError> {
        let message: String = message.chars().take(LONGEST_MESSAGE_CHARS).collect();
        let request = json!({
            "model": self.settings.model,
            "messages": [
                { "role": "system", "content": instructions },
                { "role": "user", "content": message },
            ],
        });
        let tries = tokio::time::timeout(self.settings.deadline, self.try_dialects(&request));
        tries.await.map_err(|_| ModelError::Late)?
    }

    /// [`Self::read`], within the shop's daily cap. Messages are counted in the store, so that a
    /// restart does not renew the day's allowance.
    pub(crate) async fn read_within_cap(
        &self,
        runtime: &Runtime,
        shop: &str,
        instructions: &str,
        message: &str,
    ) -> Result<String, ModelError> {
        let today = runtime.now().millis().div_euclid(MILLIS_PER_DAY);
        if runtime.store.count_call(shop, today).await? > self.settings.daily_cap {
            return Err(ModelError::CapReached);
        }
        self.read(instructions, message).await
    }

    /// Each retry takes a step that [`Dialect`] never takes back, so the loop ends.
    async fn try_dialects(&self, request: &Value) -> Result<String, ModelError> {
        let mut dialect = *self.dialect.lock();
        let mut has_guessed = false;
        loop {
            dialect = match self.post(&dialect.applied_to(request)).await? {
                Response::Answer(answer) => {
                    *self.dialect.lock() = dialect.proven();
                    return Ok(answer);
                }
                Response::Empty => return Err(ModelError::Empty),
                Response::CutShort => dialect.with_more_tokens().ok_or(ModelError::CutShort)?,
                Response::Error { status, field, text } => {
                    let named = dialect.without_named(field.as_deref(), &text);
                    has_guessed |= named.is_none();
                    let next = named.or_else(|| dialect.next_guess());
                    next.filter(|_| matches!(status, 400 | 422))
                        .ok_or_else(|| ModelError::Refused { status, text: self.shown(&text) })?
                }
            };
            // What an endpoint says of itself is kept even if this message runs out of time. A
            // guess is kept only once it works, since a wrong key can also get a bare 400.
            if !has_guessed {
                *self.dialect.lock() = dialect;
            }
        }
    }

    async fn post(&self, body: &Value) -> Result<Response, ModelError> {
        let mut request = self.http.post(self.url.clone()).json(body);
        if let Some(key) = &self.settings.api_key {
            let key = key.expose_secret();
            let (name, value) = match self.is_azure_deployment() {
                true => ("api-key", key.to_owned()),
                false => (AUTHORIZATION.as_str(), format!("Bearer {key}")),
            };
            let mut value = HeaderValue::try_from(value).map_err(|_| {
                ModelError::Unreachable("the API key holds a line break or the like".into())
            })?;
            value.set_sensitive(true);
            request = request.header(name, value);
        }
        let unreachable = |error| ModelError::Unreachable(kramik_meta::root_cause(error));
        let mut response = request.send().await.map_err(unreachable)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            body.extend(chunk);
            if body.len() > LONGEST_RESPONSE_BYTES {
                return Err(ModelError::TooLarge);
            }
        }
        Ok(Response::read(response.status(), &body))
    }

    /// Azure's versioned URLs take a key only as `api-key`. Its `/openai/v1` takes a bearer too.
    fn is_azure_deployment(&self) -> bool {
        self.url.path().contains("/openai/deployments/")
            || self.url.query_pairs().any(|(name, _)| name == "api-version")
    }

    /// An endpoint's error as one short line, without any secret that it repeats.
    fn shown(&self, text: &str) -> String {
        let in_query = (self.url.query_pairs())
            .filter(|(name, value)| name != "api-version" && value.len() >= SHORTEST_QUERY_SECRET)
            .map(|(_, value)| value.into_owned());
        let key = self.settings.api_key.as_ref().map(|key| key.expose_secret());
        let secrets = key.into_iter().chain(self.url.password()).map(str::to_owned).chain(in_query);
        let text = (secrets.filter(|secret| !secret.is_empty()))
            .fold(text.to_owned(), |text, secret| text.replace(&secret, "[hidden]"));
        let line = kramik_commerce::text::single_spaced(&text.replace(char::is_control, " "));
        kramik_commerce::text::shorten(&line, LONGEST_ERROR_CHARS)
    }
}
