//! Makes media acceptable to a channel. The type is told from the bytes, never from the name.

use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::{ImageFormat, RgbImage};
use kramik_core::channel::MediaLimits;
use kramik_core::reply::MediaKind;
use kramik_store::Blob;

use crate::pictures::{Colours, Picture, PictureGate};

const JPEG_QUALITY: u8 = 85;
const LONGEST_FILE_NAME: usize = 100;

/// The error is the cause alone. The caller names the source.
pub async fn fit(
    gate: &PictureGate,
    blob: Blob,
    kind: MediaKind,
    limits: &'static MediaLimits,
) -> Result<Blob, String> {
    let sniffed = infer::get(&blob.bytes);
    let content_type = sniffed.map_or("", |sniffed| sniffed.mime_type());
    if blob.bytes.is_empty() {
        return Err("it is empty".into());
    }
    if content_type == "text/html" && !(kind == MediaKind::File && blob.file_name.contains(".htm"))
    {
        return Err("it is a web page; link to the file itself, not to a page that shows it".into());
    }
    let content_type = match (kind, content_type.split_once('/')) {
        (MediaKind::Image, _) => {
            let file = blob.bytes.clone();
            let fitted =
                gate.decode(file, limits.longest_side, |it| fit_picture(blob, &it, limits));
            return fitted.await.map_err(|error| error.to_string())?;
        }
        (MediaKind::Video, Some(("video", _)))
        | (MediaKind::Audio, Some(("audio", _)))
        | (MediaKind::File, Some(_)) => content_type,
        // Audio and video share these containers, and their first bytes do not tell which it is.
        (MediaKind::Audio, Some(("video", "mp4"))) => "audio/mp4",
        (MediaKind::Video, Some(("audio", "ogg"))) => "video/ogg",
        (MediaKind::File, None) => "application/octet-stream",
        _ => return Err(format!("it is not {} in a known format", kind.name())),
    };
    if blob.bytes.len() > limits.max_bytes(kind) {
        return Err(format!(
            "it is larger than the channel's limit of {} MB",
            limits.max_bytes(kind) / 1_000_000
        ));
    }
    let file_name = match (kind, sniffed) {
        (MediaKind::File, _) if !blob.file_name.is_empty() => ascii_name(&blob.file_name),
        (_, sniffed) => {
            format!("{}.{}", kind.name(), sniffed.map_or("bin", |sniffed| sniffed.extension()))
        }
    };
    Ok(Blob { content_type: content_type.into(), file_name, bytes: blob.bytes })
}

/// Instagram takes only ASCII names. The end is kept, since it holds the extension.
fn ascii_name(name: &str) -> String {
    let plain = |letter: char| {
        if letter.is_ascii_alphanumeric() || ".-_ ".contains(letter) { letter } else { '_' }
    };
    let name: String = name.chars().map(plain).collect();
    name[name.len().saturating_sub(LONGEST_FILE_NAME)..].to_owned()
}

fn fit_picture(blob: Blob, picture: &Picture, limits: &MediaLimits) -> Result<Blob, String> {
    let fine_as_it_is = match (picture.format, picture.colours) {
        (ImageFormat::Gif, _) => limits.takes_gif,
        // WhatsApp takes only 8-bit RGB, and a chat's dark theme shows through a transparent picture.
        (ImageFormat::WebP, _) | (_, Colours::Other) => false,
        (_, colours) => {
            !picture.was_turned && (colours == Colours::Rgb || limits.takes_any_colour_type)
        }
    };
    if fine_as_it_is && blob.bytes.len() <= limits.image_bytes {
        return Ok(picture_blob(picture.format, blob.bytes));
    }
    encode(&picture.pixels, picture.format, limits)
        .map_err(|error| format!("the picture cannot be converted: {error}"))
}

/// A PNG stays a PNG if the result is small, since it may be a QR code or a chart.
pub(super) fn encode(
    picture: &RgbImage,
    was: ImageFormat,
    limits: &MediaLimits,
) -> image::ImageResult<Blob> {
    let mut bytes = Vec::new();
    if was == ImageFormat::Png {
        picture.write_to(&mut Cursor::new(&mut bytes), ImageFormat::Png)?;
        if bytes.len() <= limits.image_bytes / 4 {
            return Ok(picture_blob(ImageFormat::Png, bytes.into()));
        }
        bytes.clear();
    }
    JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY).encode_image(picture)?;
    Ok(picture_blob(ImageFormat::Jpeg, bytes.into()))
}

fn picture_blob(format: ImageFormat, bytes: bytes::Bytes) -> Blob {
    Blob {
        content_type: format.to_mime_type().into(),
        file_name: format!("image.{}", format.extensions_str()[0]),
        bytes,
    }
}

#[cfg(test)]
mod tests {
    use image::{ColorType, DynamicImage, ImageEncoder, Rgb, Rgba, RgbaImage};
    use kramik_core::Channel;

    use super::*;

    fn encoded(picture: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
        let mut bytes = Vec::new();
        picture.into().write_to(&mut Cursor::new(&mut bytes), format).unwrap();
        bytes
    }

    fn fitted(bytes: Vec<u8>, name: &str, kind: MediaKind) -> Result<Blob, String> {
        let blob =
            Blob { content_type: "image/jpeg".into(), file_name: name.into(), bytes: bytes.into() };
        let (gate, runtime) = (PictureGate::default(), tokio::runtime::Runtime::new().unwrap());
        runtime.block_on(fit(&gate, blob, kind, &Channel::WhatsApp.spec().media))
    }

    fn picture(bytes: Vec<u8>) -> (Blob, RgbImage) {
        let blob = fitted(bytes, "shirt.jpg", MediaKind::Image).unwrap();
        let pixels = image::load_from_memory(&blob.bytes).unwrap().into_rgb8();
        (blob, pixels)
    }

    fn noise(x: u32, y: u32) -> [u8; 3] {
        let mut random = fastrand::Rng::with_seed(u64::from(x) << 32 | u64::from(y));
        [random.u8(..), random.u8(..), random.u8(..)]
    }

    #[test]
    fn a_picture_that_is_fine_is_left_alone() {
        let jpeg = encoded(RgbImage::new(40, 30), ImageFormat::Jpeg);
        assert_eq!(picture(jpeg.clone()).0.bytes, jpeg);
    }

    #[test]
    fn a_greyscale_picture_becomes_rgb() {
        let (blob, _) = picture(encoded(image::GrayImage::new(40, 30), ImageFormat::Png));
        assert_eq!(image::load_from_memory(&blob.bytes).unwrap().color(), ColorType::Rgb8);
    }

    #[test]
    fn a_cmyk_jpeg_becomes_rgb() {
        let (blob, pixels) = picture(include_bytes!("../pictures/cmyk.jpg").into());
        let frame = blob.bytes.windows(2).position(|pair| pair == [0xff, 0xc0]).unwrap();
        assert_eq!(blob.bytes[frame + 9], 3, "the number of components");
        assert_eq!(pixels.get_pixel(0, 0).0.map(|it| it > 128), [true, false, false]);
    }

    #[test]
    fn webp_becomes_jpeg_whatever_it_is_called() {
        for name in ["shirt.webp", "shirt.jpg"] {
            let blob =
                fitted(encoded(RgbImage::new(40, 30), ImageFormat::WebP), name, MediaKind::Image)
                    .unwrap();
            assert_eq!(
                (blob.content_type.as_str(), image::guess_format(&blob.bytes).unwrap()),
                ("image/jpeg", ImageFormat::Jpeg)
            );
        }
    }

    #[test]
    fn a_large_rotated_phone_photo_is_shrunk_and_stood_upright() {
        // An Exif block whose one field says "turn 90 degrees clockwise".
        let exif = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0".to_vec();
        let sideways = RgbImage::from_fn(2400, 1000, |x, y| {
            Rgb(if x < 200 { [255, 0, 0] } else { noise(x, y) })
        });
        let mut jpeg = Vec::new();
        let mut encoder = JpegEncoder::new_with_quality(&mut jpeg, 100);
        encoder.set_exif_metadata(exif).unwrap();
        encoder.encode_image(&sideways).unwrap();
        assert!(jpeg.len() > 7_000_000);

        let (blob, upright) = picture(jpeg);
        assert!(blob.bytes.len() < 5_000_000);
        assert_eq!(upright.dimensions(), (853, 2048));
        assert!(
            upright.get_pixel(400, 20)[0] > 240 && upright.get_pixel(400, 20)[1] < 20,
            "the red edge is on top"
        );
    }

    #[test]
    fn a_large_transparent_png_is_shrunk_onto_white() {
        let cut_out = RgbaImage::from_fn(1500, 1500, |x, y| {
            let [red, green, blue] = noise(x, y);
            Rgba(if y < 100 { [0; 4] } else { [red, green, blue, 255] })
        });
        let png = encoded(cut_out, ImageFormat::Png);
        assert!(png.len() > 6_000_000);
        let (blob, flat) = picture(png);
        assert!(blob.bytes.len() < 5_000_000);
        assert_eq!(flat.get_pixel(10, 10).0, [255; 3]);
    }

    #[test]
    fn too_many_pixels_are_refused_before_they_are_decoded() {
        let mut gif = encoded(RgbaImage::new(1, 1), ImageFormat::Gif);
        gif[6..10].copy_from_slice(&[0x10, 0x27, 0x10, 0x27]);
        assert!(
            fitted(gif, "a.gif", MediaKind::Image).unwrap_err().contains("10000 x 10000 pixels")
        );
    }

    #[test]
    fn what_is_not_the_media_asked_for_is_named() {
        let page = b"<!DOCTYPE html><html><body>Sign in</body></html>".to_vec();
        assert!(fitted(page, "price list.pdf", MediaKind::File).unwrap_err().contains("web page"));
        assert!(
            fitted(b"%PDF-1.7".to_vec(), "a.mp4", MediaKind::Video)
                .unwrap_err()
                .contains("not video")
        );
        assert_eq!(
            fitted(b"%PDF-1.7".to_vec(), "बिल 7.pdf", MediaKind::File).unwrap().file_name,
            "___ 7.pdf"
        );
    }
}
