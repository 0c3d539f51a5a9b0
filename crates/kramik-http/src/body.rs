//! Reads a request's body within a limit of size and time.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use bytes::{Bytes, BytesMut};
use futures_util::StreamExt;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

/// How long a caller may go without sending any of its body.
const LONGEST_SILENCE: Duration = Duration::from_secs(20);
const LONGEST_UPLOAD: Duration = Duration::from_mins(5);
/// A body up to this size takes nothing from `BODY_MEMORY_BUDGET`. Nearly every webhook is smaller, so large
/// bodies can never crowd webhooks out.
const ALWAYS_ROOM_FOR: usize = 32_000;
/// The bytes that all larger bodies may take together while they arrive.
static BODY_MEMORY_BUDGET: Semaphore = Semaphore::const_new(256_000_000);

#[derive(Debug, thiserror::Error)]
pub enum BodyError {
    #[error("the body is larger than the limit of {} MB", .0 / 1_000_000)]
    TooLarge(usize),
    #[error("the body did not arrive whole")]
    Incomplete,
    #[error("too many large bodies are arriving at once; try again")]
    NoRoom,
}

impl BodyError {
    pub fn status(&self) -> StatusCode {
        match self {
            Self::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Incomplete => StatusCode::BAD_REQUEST,
            Self::NoRoom => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

/// A body that declares too great a length is refused before any of it is read.
pub async fn read(body: Body, limit: usize) -> Result<Bytes, BodyError> {
    if body.size_hint().lower() > limit as u64 {
        return Err(BodyError::TooLarge(limit));
    }
    let (mut chunks, mut bytes) = (body.into_data_stream(), BytesMut::new());
    let (deadline, mut room_taken) = (Instant::now() + LONGEST_UPLOAD, Vec::new());
    let patience = || deadline.min(Instant::now() + LONGEST_SILENCE);
    while let Some(chunk) =
        timeout_at(patience(), chunks.next()).await.map_err(|_| BodyError::Incomplete)?
    {
        let chunk = chunk.map_err(|_| BodyError::Incomplete)?;
        if bytes.len() + chunk.len() > limit {
            return Err(BodyError::TooLarge(limit));
        }
        while bytes.len() + chunk.len() > ALWAYS_ROOM_FOR * (room_taken.len() + 1) {
            let more = BODY_MEMORY_BUDGET.try_acquire_many(ALWAYS_ROOM_FOR as u32);
            room_taken.push(more.map_err(|_| BodyError::NoRoom)?);
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes.freeze())
}
