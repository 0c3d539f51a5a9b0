//! The one way to decode a picture, whoever sent it, within one budget of memory.
//!
//! A small file can hold a huge picture. So its header is read first, and decoding waits until the
//! memory that it will need is free. Each size of picture has a queue and a share of its own, so
//! that no number of large ones holds up a small one.

mod decode;
mod shrink;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use bytes::Bytes;
use decode::Header;
use image::{ImageFormat, RgbImage};
use tokio::sync::Semaphore;

const MIB: u64 = 1 << 20;
/// A picture joins the first queue that it fits. Their shares make 300 MiB.
const QUEUES: [Queue; 3] = [
    // A photo as chats and websites pass it on.
    Queue { most_pixels: 4_000_000, share_mib: 40, at_once: 4 },
    // A photo as most phones save it.
    Queue { most_pixels: 16_000_000, share_mib: 60, at_once: 1 },
    Queue { most_pixels: MOST_PIXELS, share_mib: LARGEST_SHARE_MIB, at_once: 1 },
];
const LARGEST_SHARE_MIB: u32 = 200;
/// Allows a 50-megapixel phone photo.
const MOST_PIXELS: u64 = 64_000_000;
/// The most that a JPEG or a GIF can have.
const LONGEST_SIDE: u32 = 65_535;
/// Room for the work on a decoded picture, as a multiple of its size: enough to encode it.
const COPIES_FOR_WORK: u64 = 3;

/// Why a picture was not decoded. None of these passes with time.
#[derive(Debug, thiserror::Error)]
pub enum PictureError {
    #[error("it is not a JPEG, PNG, WebP or GIF picture")]
    UnknownFormat,
    #[error("the picture cannot be read: {0}")]
    Damaged(String),
    #[error(
        "it has {0} x {1} pixels, and the limit is {most} million, and {LONGEST_SIDE} on a side",
        most = MOST_PIXELS / 1_000_000
    )]
    TooManyPixels(u32, u32),
    #[error(
        "it has {0} x {1} pixels, which in its format take more than {LARGEST_SHARE_MIB} MiB to \
         read; save it smaller"
    )]
    TooMuchMemory(u32, u32),
}

pub struct Picture {
    /// Upright, on white, and no larger than was asked for.
    pub pixels: RgbImage,
    pub format: ImageFormat,
    /// How the file itself holds its colours.
    pub colours: Colours,
    /// The file holds the picture turned or mirrored.
    pub was_turned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Colours {
    /// Opaque, with eight bits to a channel.
    Rgb,
    /// Opaque too, with eight bits at most.
    GreyOrPalette,
    /// CMYK, sixteen bits to a channel, or partly transparent.
    Other,
}

struct Queue {
    /// Many pixels take long, however little memory they need.
    most_pixels: u64,
    share_mib: u32,
    at_once: u32,
}

pub struct PictureGate {
    /// One for each queue. A permit is a MiB.
    shares: [Arc<Semaphore>; QUEUES.len()],
}

impl Default for PictureGate {
    fn default() -> Self {
        Self { shares: QUEUES.map(|queue| Semaphore::new(queue.share_mib as usize).into()) }
    }
}

impl PictureGate {
    /// Decodes the file, shrunk to `longest_side` if it is larger, and runs `work` on it on a thread
    /// that may block. The memory counts as taken until `work` ends, so it should keep no pixels.
    pub async fn decode<T: Send + 'static>(
        &self,
        file: Bytes,
        longest_side: u32,
        work: impl FnOnce(Picture) -> T + Send + 'static,
    ) -> Result<T, PictureError> {
        let read = file.clone();
        let header = off_runtime(move || Header::read(&read, longest_side)).await?;
        let (queue, mib) = charge(&header)?;
        let permit = self.shares[queue].clone().acquire_many_owned(mib).await;
        // The thread holds the permit, since it runs on even if the caller has gone.
        off_runtime(move || {
            let outcome = header.decode(&file).map(work);
            // Otherwise the allocator keeps the freed memory while the next picture takes more.
            mimalloc::collect(true);
            drop(permit);
            outcome
        })
        .await
    }
}

/// The picture's queue, and how many MiB of that queue's share it takes.
fn charge(header: &Header) -> Result<(usize, u32), PictureError> {
    let (width, height) = header.size;
    let pixels = u64::from(width) * u64::from(height);
    if pixels > MOST_PIXELS || width.max(height) > LONGEST_SIDE {
        return Err(PictureError::TooManyPixels(width, height));
    }
    // The decoder's memory is freed before the work begins.
    let result = 3 * u64::from(header.shrunk.0) * u64::from(header.shrunk.1);
    let mib = (result + header.decoder_bytes.max(result * COPIES_FOR_WORK)).div_ceil(MIB);
    let fits = |queue: &Queue| pixels <= queue.most_pixels && mib <= queue.share_mib.into();
    let index = QUEUES.iter().position(fits).ok_or(PictureError::TooMuchMemory(width, height))?;
    Ok((index, (mib as u32).max(QUEUES[index].share_mib / QUEUES[index].at_once)))
}

async fn off_runtime<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, PictureError> + Send + 'static,
) -> Result<T, PictureError> {
    let broke_off = |_| PictureError::Damaged("its decoder broke off".into());
    tokio::task::spawn_blocking(work).await.map_err(broke_off)?
}
