//! Asks a language model, at any OpenAI-compatible endpoint, what the rules could not answer.

use kramik_shop::ShopProfile;
use kramik_shop::model::{RejectedAnswer, check_answer, instructions};
use kramik_store::StoreError;
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use crate::runtime::Runtime;
use crate::settings::ModelSettings;

const LONGEST_QUESTION_CHARS: usize = 1000;
const MOST_ANSWER_TOKENS: u32 = 200;
const MILLIS_PER_DAY: i64 = 86_400_000;

/// Why the model gave no answer. In every case the shop's owner is called instead.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error("the model did not answer within the deadline")]
    Late,
    #[error("the model cannot be reached: {0}")]
    Unreachable(String),
    #[error("today's cap on calls to the model is used up")]
    CapReached,
    #[error(transparent)]
    RejectedAnswer(#[from] RejectedAnswer),
    #[error(transparent)]
    Store(#[from] StoreError),
}

pub struct Model {
    http: reqwest::Client,
    settings: ModelSettings,
}

impl Model {
    pub fn new(settings: ModelSettings) -> reqwest::Result<Self> {
        Ok(Self { http: kramik_meta::http_client().timeout(settings.deadline).build()?, settings })
    }

    /// Returns only an answer that is fit to send.
    pub async fn answer(
        &self,
        shop_name: &str,
        facts: &[String],
        question: &str,
    ) -> Result<String, ModelError> {
        let question: String = question.chars().take(LONGEST_QUESTION_CHARS).collect();
        let base =
            self.settings.url.as_str().trim_end_matches('/').trim_end_matches("/chat/completions");
        let mut request = self.http.post(format!("{base}/chat/completions")).json(&json!({
            "model": self.settings.model,
            "temperature": 0,
            "max_tokens": MOST_ANSWER_TOKENS,
            "messages": [{ "role": "system", "content": instructions(shop_name, facts) }, { "role": "user", "content": question }],
        }));
        if let Some(key) = &self.settings.api_key {
            request = request.bearer_auth(key.expose_secret());
        }
        let answer = async { request.send().await?.error_for_status()?.json::<Value>().await };
        let answer = answer.await.map_err(|error| match error.is_timeout() {
            true => ModelError::Late,
            false => ModelError::Unreachable(kramik_meta::root_cause(error)),
        })?;
        let choice = &answer["choices"][0];
        if choice["finish_reason"] == "length" {
            return Err(RejectedAnswer::TooLong.into());
        }
        Ok(check_answer(choice["message"]["content"].as_str().unwrap_or_default(), facts)?)
    }

    /// [`Self::answer`], within the shop's daily cap. Calls are counted in the store, so that a
    /// restart does not renew the day's allowance.
    pub(crate) async fn answer_within_cap(
        &self,
        runtime: &Runtime,
        shop: &ShopProfile,
        facts: &[String],
        question: &str,
    ) -> Result<String, ModelError> {
        let today = runtime.now().millis().div_euclid(MILLIS_PER_DAY);
        if runtime.store.count_model_call(&shop.id, today).await? > self.settings.daily_cap {
            return Err(ModelError::CapReached);
        }
        self.answer(&shop.name, facts, question).await
    }
}
