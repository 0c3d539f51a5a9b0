//! Judges the language model by its answer to one made-up message.

use std::time::Duration;

use kramik_engine::ModelError;
use kramik_shop::model::check_form;

use crate::doctor::finding::{Check, Finding};

const MODEL: Check = Check("language model");

/// A fault is only a warning, since the rules and the owner answer without a model.
pub fn model(name: &str, answer: &Result<String, ModelError>, took: Duration) -> Finding {
    match answer.as_deref().map(check_form) {
        Ok(Ok(())) => MODEL.ok(format!("{name} read a message in {} ms", took.as_millis())),
        Ok(Err(fault)) => MODEL.warn(fault.to_string(), "Use a model that follows instructions."),
        Err(error @ ModelError::Late) => {
            MODEL.warn(error.explained(), "Raise llm.deadline_ms, or use a quicker model.")
        }
        Err(error @ ModelError::CutShort) => {
            MODEL.warn(error.explained(), "Use a model that reasons less before it answers.")
        }
        Err(error) => MODEL.warn(
            error.explained(),
            "Check llm.url, llm.model and llm.api_key. Until then the shop answers without a model.",
        ),
    }
}
