use std::io::Cursor;

use futures_util::FutureExt;
use image::{GrayImage, Rgb};

use super::*;

/// 32 x 16, progressive: red on the left, and blue on the right.
const CMYK: &[u8] = include_bytes!("cmyk.jpg");

/// A PNG's header and nothing more, which is all that a charge depends on.
fn png_header(side: u32, is_interlaced: bool) -> Vec<u8> {
    let mut info = png::Info::with_size(side, side);
    (info.color_type, info.interlaced) = (png::ColorType::Rgba, is_interlaced);
    let mut file = Vec::new();
    let mut writer = png::Encoder::with_info(&mut file, info).unwrap().write_header().unwrap();
    writer.write_chunk(png::chunk::IDAT, &[]).unwrap();
    drop(writer);
    file
}

fn encoded(picture: impl Into<image::DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut file = Vec::new();
    picture.into().write_to(&mut Cursor::new(&mut file), format).unwrap();
    file
}

/// The same JPEG, claiming another size.
fn resized_jpeg(mut file: Vec<u8>, frame_marker: u8, width: u16, height: u16) -> Vec<u8> {
    let at = file.windows(2).position(|pair| pair == [0xff, frame_marker]).unwrap();
    file[at + 5..at + 9].copy_from_slice(&[height.to_be_bytes(), width.to_be_bytes()].concat());
    file
}

#[test]
fn a_picture_is_charged_by_its_header_and_refused_if_it_cannot_fit() {
    let charged = |file: &[u8]| charge(&Header::read(file, 2048).unwrap());
    let jpeg = encoded(RgbImage::new(8, 8), ImageFormat::Jpeg);
    let phone_photo = |width, height| charged(&resized_jpeg(jpeg.clone(), 0xc0, width, height));
    assert_eq!(charged(&jpeg).unwrap(), (0, 10));
    assert_eq!(phone_photo(4032, 3024).unwrap(), (1, 60));
    assert_eq!(phone_photo(2048, 1536).unwrap(), (0, 36));
    assert_eq!(phone_photo(8160, 6144).unwrap(), (2, 200));
    assert_eq!(charged(&png_header(7990, false)).unwrap(), (2, 200));

    let mut gif = encoded(RgbImage::new(1, 1), ImageFormat::Gif);
    gif[6..10].copy_from_slice(&[7990_u16.to_le_bytes(); 2].concat());
    for costly in [png_header(7990, true), resized_jpeg(CMYK.into(), 0xc2, 7990, 7990), gif] {
        assert!(matches!(charged(&costly), Err(PictureError::TooMuchMemory(7990, 7990))));
    }
    assert!(matches!(charged(&png_header(8001, false)), Err(PictureError::TooManyPixels(..))));
}

#[tokio::test]
async fn large_pictures_go_one_at_a_time_and_a_small_one_passes_them() {
    let gate = Arc::new(PictureGate::default());
    let large = Bytes::from(encoded(GrayImage::new(4100, 4000), ImageFormat::Png));
    let ((started, has_started), (release, released)) =
        (tokio::sync::oneshot::channel(), std::sync::mpsc::channel::<()>());
    let hold = move |picture: Picture| {
        started.send(picture.pixels.dimensions()).unwrap();
        released.recv().unwrap_err();
    };
    let first = gate.clone();
    let first = tokio::spawn(async move { first.decode(large, 41, hold).await });
    assert_eq!(has_started.await.unwrap(), (41, 40));
    // The picture is still in memory, though its caller has gone.
    first.abort();
    first.await.unwrap_err();

    let mut second = Box::pin(gate.decode(png_header(7990, false).into(), 41, drop));
    assert!((&mut second).now_or_never().is_none());
    gate.decode(CMYK.into(), 41, drop).await.unwrap();
    assert_eq!(gate.shares[2].available_permits(), 0);
    drop(release);
    assert!(matches!(second.await, Err(PictureError::Damaged(_))));
}

#[tokio::test]
async fn every_format_gives_its_colours_at_any_size() {
    let halves =
        RgbImage::from_fn(32, 16, |x, _| Rgb(if x < 16 { [255, 0, 0] } else { [0, 0, 255] }));
    let deep = image::DynamicImage::from(halves.clone()).into_rgb16();
    for (file, colours) in [
        (CMYK.to_vec(), Colours::Other),
        (encoded(deep, ImageFormat::Png), Colours::Other),
        (encoded(halves.clone(), ImageFormat::Png), Colours::Rgb),
        (encoded(halves.clone(), ImageFormat::Jpeg), Colours::Rgb),
        (encoded(halves.clone(), ImageFormat::WebP), Colours::Rgb),
        (encoded(halves, ImageFormat::Gif), Colours::GreyOrPalette),
    ] {
        for side in [32, 14, 4] {
            let gate = PictureGate::default();
            let picture = gate.decode(file.clone().into(), side, |it| it).await.unwrap();
            assert_eq!((picture.pixels.dimensions(), picture.colours), ((side, side / 2), colours));
            let bright = |x| picture.pixels.get_pixel(x, 0).0.map(|channel| channel > 128);
            assert_eq!([bright(0), bright(side - 1)], [[true, false, false], [false, false, true]]);
        }
    }
}
