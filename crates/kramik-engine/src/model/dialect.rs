//! The optional fields that an endpoint takes. No one set suits them all, so a request starts with
//! the quickest and steadiest settings, and gives up each one that is refused.

use serde_json::{Value, json};

/// An answer takes some 50 tokens. The limit also covers hidden reasoning, so it can be raised.
const TOKEN_LIMITS: [u32; 2] = [512, 4096];
const LIMIT_FIELDS: [&str; 2] = ["max_completion_tokens", "max_tokens"];
const EFFORTS: [&str; 2] = ["none", "low"];

/// Each number is a position in the list of that name. Past its end, the field is left out.
#[derive(Clone, Copy, Default)]
pub(super) struct Dialect {
    token_limit: usize,
    limit_field: usize,
    effort: usize,
    omits_temperature: bool,
    has_worked: bool,
}

impl Dialect {
    pub fn applied_to(self, request: &Value) -> Value {
        let mut request = request.clone();
        for (name, value, _) in self.fields() {
            request[name] = value;
        }
        request
    }

    pub fn proven(self) -> Self {
        Self { has_worked: true, ..self }
    }

    pub fn with_more_tokens(self) -> Option<Self> {
        let token_limit = self.token_limit + 1;
        (token_limit < TOKEN_LIMITS.len()).then_some(Self { token_limit, ..self })
    }

    /// What to try if an error names one of the fields that were sent, as its `field` or in its
    /// text. A text can go on to name others as advice, so the first counts.
    pub fn without_named(self, field: Option<&str>, text: &str) -> Option<Self> {
        let place = |name| if field == Some(name) { Some(0) } else { Some(text.find(name)? + 1) };
        let named = self.fields().filter_map(|(name, _, next)| Some((place(name)?, next)));
        named.min_by_key(|&(place, _)| place).map(|(_, next)| next)
    }

    /// What to try after an error that names no field. Fields that have worked are not its cause.
    pub fn next_guess(self) -> Option<Self> {
        self.fields().next().filter(|_| !self.has_worked).map(|(.., next)| next)
    }

    /// Each field that is sent, with its value and the dialect to try if it is refused. The most
    /// often refused comes first.
    fn fields(self) -> impl Iterator<Item = (&'static str, Value, Self)> {
        let this = Self { has_worked: false, ..self };
        let effort = EFFORTS.get(self.effort).map(|effort| {
            ("reasoning_effort", json!(effort), Self { effort: self.effort + 1, ..this })
        });
        let temperature = (!self.omits_temperature)
            .then(|| ("temperature", json!(0), Self { omits_temperature: true, ..this }));
        let limit = LIMIT_FIELDS.get(self.limit_field).map(|&name| {
            let next = Self { limit_field: self.limit_field + 1, ..this };
            (name, json!(TOKEN_LIMITS[self.token_limit]), next)
        });
        [effort, temperature, limit].into_iter().flatten()
    }
}
