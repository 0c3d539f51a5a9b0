//! Pads a stored picture to a square, since a card crops any other shape.

use image::{Rgb, RgbImage, imageops};
use kramik_core::Channel;
use kramik_core::send::{Failure, SendError};
use kramik_store::Blob;
use std::sync::Arc;

use super::{MediaLibrary, fit, unavailable};
use crate::digest::digest;

/// About the width of a card on a phone. A tap opens the whole picture.
const SIDE: u32 = 800;

/// The padding takes the colour of the top left corner, which on most product photos is the backdrop.
fn padded(picture: &RgbImage) -> RgbImage {
    let (width, height) = picture.dimensions();
    let side = width.max(height);
    let mut square = RgbImage::from_pixel(
        side,
        side,
        picture.get_pixel_checked(0, 0).copied().unwrap_or(Rgb([255; 3])),
    );
    imageops::replace(
        &mut square,
        picture,
        ((side - width) / 2).into(),
        ((side - height) / 2).into(),
    );
    square
}

impl MediaLibrary {
    /// The padded copy of the picture with this hash. It is made once, and stored.
    pub async fn square(self: &Arc<Self>, hash: &str) -> Result<Blob, SendError> {
        let key = hex::encode(digest(&[b"square", hash.as_bytes()]));
        if let Some(made) = self.runtime.store.blob(&key).await.map_err(unavailable)? {
            return Ok(made);
        }
        let (library, hash) = (self.clone(), hash.to_owned());
        self.padding
            .run(key.clone(), async move {
                let (runtime, refuse) =
                    (&library.runtime, |cause: String| SendError::Refused(Failure::new(cause)));
                let whole = runtime
                    .store
                    .blob(&hash)
                    .await
                    .map_err(unavailable)?
                    .ok_or_else(|| refuse("no such picture".into()))?;
                let encoded = runtime.pictures.decode(whole.bytes, SIDE, |it| {
                    fit::encode(&padded(&it.pixels), it.format, &Channel::Messenger.spec().media)
                });
                let made = encoded
                    .await
                    .map_err(|it| refuse(it.to_string()))?
                    .map_err(|it| refuse(it.to_string()))?;
                runtime
                    .store
                    .put_blob(runtime.now(), &key, made.clone())
                    .await
                    .map_err(unavailable)?;
                Ok(made)
            })
            .await
    }
}
