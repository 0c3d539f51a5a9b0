//! All that is kept of one photo: its features, and a small copy to compare a picture with.

use image::codecs::jpeg::JpegEncoder;
use image::{ImageFormat, RgbImage};

use crate::features::{self, Spot};
use crate::picture::{MIN_SIDE, Picture, Window, brightness};
use crate::subject;

const DETECTED_PIXELS: f32 = 440.0 * 440.0;
const COPY_PIXELS: f32 = 168.0 * 168.0;
const COPY_QUALITY: u8 = 88;
const FINEST_FEATURES: usize = 170;
/// Positions are stored in sixteenths of a pixel of the small copy.
const FRACTIONS: f32 = 16.0;
const FEATURE_BYTES: usize = 22;
const HEADER_BYTES: usize = 6;

/// Three 16-bit numbers: the count of features, and the whole photo's width and height. Then each
/// feature's code, position and sigma. Then the copy, as a JPEG. All numbers are little-endian.
#[derive(Clone, Debug, PartialEq)]
pub struct Fingerprint(Box<[u8]>);

impl Fingerprint {
    /// Fingerprints of another version cannot be compared with this one's, and must be made anew.
    pub const VERSION: u32 = 1;

    /// `None` if the photo is too small or too narrow to be recognised.
    pub fn of_photo(photo: &RgbImage) -> Option<Self> {
        Self::of(photo, has_room(photo).then(|| Window::whole(photo))?)
    }

    /// Keeps only the photo that a screenshot shows, since the app round it is in every screenshot.
    pub fn of_screenshot(screenshot: &RgbImage) -> Option<Self> {
        Self::of(screenshot, has_room(screenshot).then(|| subject::find(screenshot))?)
    }

    fn of(image: &RgbImage, frame: Window) -> Option<Self> {
        let content = frame.trimmed(image);
        let [width, height] = content.size();
        let scale_for = |pixels: f32| (pixels / (width * height)).sqrt();
        let large = content.scaled(image, scale_for(DETECTED_PIXELS))?;
        let copy_scale = scale_for(COPY_PIXELS).min(1.0);
        let copy = content.scaled(image, copy_scale)?;
        let found = features::detect(&brightness(&large), FINEST_FEATURES);

        let mut bytes = Vec::new();
        let [frame_width, frame_height] = frame.size().map(|side| (side * copy_scale) as u16);
        bytes.extend(
            [found.len() as u16, frame_width, frame_height].map(u16::to_le_bytes).as_flattened(),
        );
        let shrink = |copy: u32, large: u32| FRACTIONS * copy as f32 / large as f32;
        let (across, down) =
            (shrink(copy.width(), large.width()), shrink(copy.height(), large.height()));
        for feature in found {
            let Spot { at: [x, y], sigma } = feature.spot;
            bytes.extend(feature.code().to_le_bytes());
            let numbers = [x * across, y * down, sigma * across];
            bytes.extend(numbers.map(|it| (it.round() as u16).to_le_bytes()).as_flattened());
        }
        JpegEncoder::new_with_quality(&mut bytes, COPY_QUALITY).encode_image(&copy).ok()?;
        Some(Self(bytes.into()))
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// `None` if the bytes are cut short.
    pub fn from_bytes(bytes: Vec<u8>) -> Option<Self> {
        let read = (bytes.len() > HEADER_BYTES).then(|| Self(bytes.into()))?;
        (read.copy_start() < read.0.len()).then_some(read)
    }

    fn number(&self, at: usize) -> u16 {
        u16::from_le_bytes([self.0[at], self.0[at + 1]])
    }

    fn copy_start(&self) -> usize {
        HEADER_BYTES + FEATURE_BYTES * usize::from(self.number(0))
    }

    pub(crate) fn codes(&self) -> impl Iterator<Item = u128> {
        let features = self.0[HEADER_BYTES..self.copy_start()].chunks_exact(FEATURE_BYTES);
        features.filter_map(|it| it.first_chunk().copied().map(u128::from_le_bytes))
    }

    pub(crate) fn spot(&self, feature: usize) -> Spot {
        let start = HEADER_BYTES + FEATURE_BYTES * feature + size_of::<u128>();
        let [x, y, sigma] = [0, 2, 4].map(|at| f32::from(self.number(start + at)) / FRACTIONS);
        Spot { at: [x, y], sigma }
    }

    /// The size of the photo before its border was cut, in the copy's pixels.
    pub(crate) fn frame(&self) -> [f32; 2] {
        [2, 4].map(|at| f32::from(self.number(at)))
    }

    /// The small copy, as a JPEG file.
    pub fn thumbnail(&self) -> &[u8] {
        &self.0[self.copy_start()..]
    }

    pub(crate) fn copy(&self) -> Option<Picture> {
        let copy = image::load_from_memory_with_format(self.thumbnail(), ImageFormat::Jpeg);
        Some(Picture::of(&copy.ok()?.into_rgb8(), 1.0))
    }
}

pub(crate) fn has_room(image: &RgbImage) -> bool {
    image.width().min(image.height()) as usize >= MIN_SIDE
}
