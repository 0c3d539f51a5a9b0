//! Sorts PostgreSQL's errors by what the caller does next.

use std::error::Error;

use postgres::error::SqlState;
use postgres::types::WrongType;

use crate::StoreError;

/// The SQLSTATE classes that blame the statement or its values: cardinality, data, constraints,
/// syntax, limits, and an exception raised by a trigger.
const PERMANENT_CLASSES: [&str; 6] = ["21", "22", "23", "42", "54", "P0"];

pub(super) fn store_error(error: &postgres::Error) -> StoreError {
    let cause = describe(error);
    match error.code() {
        Some(
            &SqlState::DATA_CORRUPTED | &SqlState::INDEX_CORRUPTED | &SqlState::UNDEFINED_TABLE,
        ) => StoreError::Damaged(cause),
        // A missing grant stops all writes until the operator restores it, as an outage does.
        Some(&SqlState::INSUFFICIENT_PRIVILEGE) => StoreError::Unavailable(cause),
        Some(state) if PERMANENT_CLASSES.iter().any(|class| state.code().starts_with(class)) => {
            StoreError::Refused(cause)
        }
        None if error.source().is_some_and(<dyn Error>::is::<WrongType>) => {
            StoreError::Refused(cause)
        }
        _ => StoreError::Unavailable(cause),
    }
}

/// How a statement may have lost a race with another transaction.
#[derive(PartialEq)]
pub(super) enum Race {
    Deadlock,
    /// `key` quotes the row, so it must stay out of logs.
    DuplicateKey {
        key: Option<String>,
    },
}

impl Race {
    pub fn of(error: &postgres::Error) -> Option<Self> {
        let error = error.as_db_error()?;
        match *error.code() {
            SqlState::T_R_DEADLOCK_DETECTED => Some(Self::Deadlock),
            SqlState::UNIQUE_VIOLATION => {
                Some(Self::DuplicateKey { key: error.detail().map(str::to_owned) })
            }
            _ => None,
        }
    }
}

/// Leaves out the server's detail, which quotes the row.
pub(super) fn describe(error: &postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}
