//! The filters that templates use.

use std::fmt::Display;

/// The text in the viewer's language.
#[askama::filter_fn]
pub fn t(text: impl Display, _: &dyn askama::Values) -> askama::Result<String> {
    Ok(super::language::translate(text.to_string()))
}

/// An error's text without what only an operator can use.
#[askama::filter_fn]
pub fn plain(text: impl Display, _: &dyn askama::Values) -> askama::Result<String> {
    Ok(kramik_engine::plain_words(&text.to_string()))
}
