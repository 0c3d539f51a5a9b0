//! Makes the pictures that customers send, from a photo and a seed.

use fastrand::Rng;
use image::codecs::jpeg::JpegEncoder;
use image::imageops::{self, FilterType};
use image::{Rgb, RgbImage};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    LightFeed,
    DarkFeed,
    Story,
    Crop,
    Circled,
    SmallCopy,
}

pub const KINDS: [Kind; 6] =
    [Kind::LightFeed, Kind::DarkFeed, Kind::Story, Kind::Crop, Kind::Circled, Kind::SmallCopy];
const WIDTH: u32 = 1080;

pub fn between(rng: &mut Rng, low: f32, high: f32) -> f32 {
    low + rng.f32() * (high - low)
}

pub fn any_colour(rng: &mut Rng) -> Rgb<u8> {
    Rgb([rng.u8(..), rng.u8(..), rng.u8(..)])
}

pub fn resized(image: &RgbImage, width: u32) -> RgbImage {
    let height = (image.height() as f32 * width as f32 / image.width() as f32).round() as u32;
    imageops::resize(image, width, height, FilterType::Triangle)
}

pub fn jpeg(image: &RgbImage, quality: u8) -> Vec<u8> {
    let mut bytes = Vec::new();
    JpegEncoder::new_with_quality(&mut bytes, quality).encode_image(image).unwrap();
    bytes
}

pub fn decoded(bytes: &[u8]) -> RgbImage {
    image::load_from_memory(bytes).unwrap().into_rgb8()
}

/// Paints the pixels of a box for which `is_inside` holds. It is given them from -1 to 1.
pub fn paint(
    image: &mut RgbImage,
    [x, y, width, height]: [u32; 4],
    colour: Rgb<u8>,
    is_inside: impl Fn(f32, f32) -> bool,
) {
    let centred = |at: u32, side: u32| 2.0 * (at as f32 + 0.5) / side as f32 - 1.0;
    for (dx, dy) in (0..height).flat_map(|dy| (0..width).map(move |dx| (dx, dy))) {
        if let Some(pixel) = image.get_pixel_mut_checked(x + dx, y + dy)
            && is_inside(centred(dx, width), centred(dy, height))
        {
            *pixel = colour;
        }
    }
}

/// Marks that look like a line of letters.
pub fn write(image: &mut RgbImage, rng: &mut Rng, [x, y, width, height]: [u32; 4], ink: Rgb<u8>) {
    for left in (x..x + width).step_by(height as usize * 3 / 4) {
        let strokes = if rng.u8(..6) == 0 { 0 } else { rng.u8(1..64) };
        let has = |bit: u8| strokes >> bit & 1 == 1;
        paint(image, [left, y, height * 3 / 5, height], ink, |u, v| {
            (has(0) && u < -0.55)
                || (has(1) && u > 0.55)
                || (has(2) && v < -0.75)
                || (has(3) && v > 0.75)
                || (has(4) && v.abs() < 0.13)
                || (has(5) && (u - v).abs() < 0.25)
        });
    }
}

fn blank_screen(rng: &mut Rng, is_dark: bool) -> RgbImage {
    let (paper, ink) = if is_dark { ([10; 3], [235; 3]) } else { ([255; 3], [30; 3]) };
    let mut screen = RgbImage::from_pixel(WIDTH, rng.u32(1920..2400), Rgb(paper));
    for y in (20..screen.height() - 40).step_by(85) {
        let width = rng.u32(200..850);
        write(&mut screen, rng, [130, y, width, 32], Rgb(ink));
        if rng.bool() {
            paint(&mut screen, [25, y, 70, 70], any_colour(rng), |u, v| u * u + v * v < 1.0);
        }
    }
    screen
}

fn part(photo: &RgbImage, rng: &mut Rng, width: f32, height: f32) -> RgbImage {
    let (width, height) =
        ((photo.width() as f32 * width) as u32, (photo.height() as f32 * height) as u32);
    let near_middle = |rng: &mut Rng, room: u32| (room as f32 * between(rng, 0.2, 0.8)) as u32;
    let (x, y) =
        (near_middle(rng, photo.width() - width), near_middle(rng, photo.height() - height));
    imageops::crop_imm(photo, x, y, width, height).to_image()
}

fn feed(photo: &RgbImage, rng: &mut Rng, is_dark: bool) -> RgbImage {
    let mut screen = blank_screen(rng, is_dark);
    // A feed often cuts a tall photo square.
    let height =
        if rng.bool() { (photo.width() as f32 / photo.height() as f32).min(1.0) } else { 1.0 };
    let shown = resized(
        &part(photo, rng, 1.0, height),
        if rng.bool() { WIDTH } else { rng.u32(640..WIDTH) },
    );
    imageops::replace(&mut screen, &shown, (WIDTH - shown.width()) as i64 / 2, rng.i64(150..600));
    screen
}

fn story(photo: &RgbImage, rng: &mut Rng) -> RgbImage {
    let (top, bottom) = (any_colour(rng), any_colour(rng));
    let blend = |y: u32, at: usize| {
        ((u32::from(top[at]) * (1920 - y) + u32::from(bottom[at]) * y) / 1920) as u8
    };
    let mut screen = RgbImage::from_fn(WIDTH, 1920, |_, y| Rgb([0, 1, 2].map(|at| blend(y, at))));
    let shown = resized(photo, rng.u32(760..=WIDTH));
    imageops::replace(
        &mut screen,
        &shown,
        (WIDTH - shown.width()) as i64 / 2,
        (1920 - shown.height() as i64) / 2,
    );
    write(&mut screen, rng, [120, 70, 400, 34], Rgb([255; 3]));
    let [x, y, width, height] =
        [rng.u32(60..300), rng.u32(550..1250), rng.u32(500..760), rng.u32(110..220)];
    let colour = [Rgb([255; 3]), Rgb([0; 3]), any_colour(rng)][rng.usize(..3)];
    paint(&mut screen, [x, y, width, height], colour, |_, _| true);
    write(
        &mut screen,
        rng,
        [x + 30, y + height / 2 - 30, width - 100, 60],
        Rgb(colour.0.map(|it| it ^ 0x80)),
    );
    screen
}

fn circled(photo: &RgbImage, rng: &mut Rng) -> RgbImage {
    let is_dark = rng.bool();
    let mut picture = if rng.bool() { resized(photo, WIDTH) } else { feed(photo, rng, is_dark) };
    let (width, height) = (rng.u32(450..900), rng.u32(450..900));
    let place = [(WIDTH - width) / 2, rng.u32(100..500), width, height];
    let inner = 1.0 - between(rng, 24.0, 50.0) / width as f32;
    paint(&mut picture, place, Rgb([235, 25, 35]), |u, v| (inner..1.0).contains(&u.hypot(v)));
    picture
}

/// A profile page that shows these photos as square tiles.
pub fn grid(photos: &[&RgbImage], rng: &mut Rng) -> Vec<u8> {
    let is_dark = rng.bool();
    let mut screen = blank_screen(rng, is_dark);
    for (photo, at) in photos.iter().zip(0..) {
        let square = part(photo, rng, 1.0, (photo.width() as f32 / photo.height() as f32).min(1.0));
        imageops::replace(&mut screen, &resized(&square, 356), at % 3 * 362, 600 + at / 3 * 362);
    }
    jpeg(&screen, 70)
}

/// The photo as it was posted, captured, and then compressed again by the chat app.
pub fn send(kind: Kind, photo: &RgbImage, rng: &mut Rng) -> Vec<u8> {
    let posted = decoded(&jpeg(photo, 80));
    let picture = match kind {
        Kind::LightFeed | Kind::DarkFeed => feed(&posted, rng, kind == Kind::DarkFeed),
        Kind::Story => story(&posted, rng),
        Kind::Crop => {
            let (width, height) = (between(rng, 0.5, 0.85), between(rng, 0.5, 0.85));
            part(&posted, rng, width, height)
        }
        Kind::Circled => circled(&posted, rng),
        Kind::SmallCopy => resized(&posted, rng.u32(150..320)),
    };
    let width = picture.width().min([540, 720, WIDTH][rng.usize(..3)]);
    jpeg(&resized(&picture, width), rng.u8(50..85))
}
