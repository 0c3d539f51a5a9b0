//! Turns PostgreSQL's errors into the store's.

use std::error::Error;

use crate::StoreError;

pub(super) fn store_error(error: &postgres::Error) -> StoreError {
    StoreError::Unavailable(describe(error))
}

/// Leaves out the server's detail, which quotes the row.
pub(super) fn describe(error: &postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}
