//! Makes media acceptable to a channel. The type is told from the bytes, never from the name.

use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::imageops::FilterType;
use image::metadata::Orientation;
use image::{ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader, Rgb, RgbImage};
use kramik_core::channel::MediaLimits;
use kramik_core::reply::MediaKind;
use kramik_store::Blob;

/// The largest picture that is decoded. It allows a 50-megapixel phone photo, and takes 256 MB.
const MOST_PIXELS: u64 = 64_000_000;
const JPEG_QUALITY: u8 = 85;
const LONGEST_FILE_NAME: usize = 100;
/// A colour type in a PNG's header. Decoding hides it.
const PNG_PALETTE: u8 = 3;

/// The error is the cause alone. The caller names the source.
pub fn fit(blob: Blob, kind: MediaKind, limits: &MediaLimits) -> Result<Blob, String> {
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
        (MediaKind::Image, _) => return fit_image(blob, limits),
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

fn fit_image(blob: Blob, limits: &MediaLimits) -> Result<Blob, String> {
    let format = image::guess_format(&blob.bytes).ok().filter(ImageFormat::reading_enabled);
    let format = format.ok_or("it is not a JPEG, PNG, WebP or GIF picture")?;
    let damaged = |error: image::ImageError| format!("the picture cannot be read: {error}");
    let mut decoder = ImageReader::with_format(Cursor::new(&blob.bytes), format)
        .into_decoder()
        .map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MOST_PIXELS || decoder.total_bytes() > MOST_PIXELS * 4
    {
        return Err(format!(
            "it has {width} x {height} pixels, and the limit is {} million",
            MOST_PIXELS / 1_000_000
        ));
    }
    let orientation = decoder.orientation().map_err(damaged)?;
    let mut picture = DynamicImage::from_decoder(decoder).map_err(damaged)?;

    let fine_as_it_is = match format {
        ImageFormat::Gif => limits.takes_gif,
        ImageFormat::Jpeg | ImageFormat::Png => {
            let has_palette =
                format == ImageFormat::Png && blob.bytes.get(25) == Some(&PNG_PALETTE);
            let is_rgb = picture.color().has_color() && !has_palette;
            orientation == Orientation::NoTransforms
                && is_plain(&picture)
                && (is_rgb || limits.takes_any_colour_type)
        }
        _ => false,
    };
    if fine_as_it_is && blob.bytes.len() <= limits.image_bytes {
        return Ok(picture_blob(format, blob.bytes));
    }
    if width.max(height) > limits.longest_side {
        // Flattened first, or hidden colours under transparent pixels would bleed into the edges.
        picture = DynamicImage::from(on_white(picture)).resize(
            limits.longest_side,
            limits.longest_side,
            FilterType::Triangle,
        );
    }
    picture.apply_orientation(orientation);
    encode(&on_white(picture), format, limits).map_err(damaged)
}

/// Whether the picture is opaque, with eight bits to a channel. A chat's dark theme would show
/// through a transparent one.
fn is_plain(picture: &DynamicImage) -> bool {
    match picture {
        DynamicImage::ImageRgba8(pixels) => pixels.pixels().all(|pixel| pixel[3] == u8::MAX),
        _ => matches!(picture.color(), ColorType::Rgb8 | ColorType::L8),
    }
}

fn on_white(picture: DynamicImage) -> RgbImage {
    if !picture.color().has_alpha() {
        return picture.into_rgb8();
    }
    let pixels = picture.into_rgba8();
    RgbImage::from_fn(pixels.width(), pixels.height(), |x, y| {
        let [red, green, blue, alpha] = pixels.get_pixel(x, y).0.map(u32::from);
        Rgb([red, green, blue].map(|colour| ((colour * alpha + 255 * (255 - alpha)) / 255) as u8))
    })
}

/// A PNG stays a PNG if the result is small, since it may be a QR code or a chart.
fn encode(picture: &RgbImage, was: ImageFormat, limits: &MediaLimits) -> image::ImageResult<Blob> {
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
    use image::{ImageEncoder, Rgba, RgbaImage};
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
        fit(blob, kind, &Channel::WhatsApp.spec().media)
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
