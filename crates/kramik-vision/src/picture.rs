//! A picture as brightness and two colour differences, cut to its content and scaled.

use std::ops::Range;

use image::RgbImage;

use crate::plane::{Plane, Sums, add_scaled};

/// Smaller than this, there is nothing to recognise.
pub(crate) const MIN_SIDE: usize = 24;
/// A pixel within this of a border's colour, in each channel, is of that border.
const BORDER_TOLERANCE: u8 = 14;

#[derive(Clone, Debug)]
pub(crate) struct Window {
    pub columns: Range<usize>,
    pub rows: Range<usize>,
}

impl Window {
    pub fn whole(image: &RgbImage) -> Self {
        Self { columns: 0..image.width() as usize, rows: 0..image.height() as usize }
    }

    pub fn size(&self) -> [f32; 2] {
        [self.columns.len() as f32, self.rows.len() as f32]
    }

    /// The part inside any plain border, with a margin. A ring is a small part of its photo.
    pub fn trimmed(&self, image: &RgbImage) -> Self {
        let pixel = |x: usize, y: usize| image.get_pixel(x as u32, y as u32).0;
        let border = pixel(self.columns.start, self.rows.start);
        let is_content =
            |x, y| (0..3).any(|at| pixel(x, y)[at].abs_diff(border[at]) > BORDER_TOLERANCE);
        let in_row = |&y: &usize| self.columns.clone().step_by(2).any(|x| is_content(x, y));
        let in_column = |&x: &usize| self.rows.clone().step_by(2).any(|y| is_content(x, y));
        let span = |all: &Range<usize>, test: &dyn Fn(&usize) -> bool| {
            Some(all.clone().find(test)?..all.clone().rfind(test)? + 1)
        };
        match span(&self.columns, &in_column).zip(span(&self.rows, &in_row)) {
            Some((columns, rows)) => Self { columns, rows }.with_margin(self),
            None => self.clone(),
        }
    }

    pub fn with_margin(&self, within: &Self) -> Self {
        let margin = (self.columns.len().max(self.rows.len()) / 16).max(MIN_SIDE / 2);
        let widen = |own: &Range<usize>, all: &Range<usize>| {
            own.start.saturating_sub(margin).max(all.start)..(own.end + margin).min(all.end)
        };
        Self {
            columns: widen(&self.columns, &within.columns),
            rows: widen(&self.rows, &within.rows),
        }
    }

    /// This part of the image, `scale` times as large. `None` if that leaves too little.
    pub fn scaled(&self, image: &RgbImage, scale: f32) -> Option<RgbImage> {
        let [width, height] = self.size().map(|side| (side * scale).round() as usize);
        if width.min(height) < MIN_SIDE {
            return None;
        }
        let across = taps(self.columns.len(), width);
        let mut line = vec![0.0; 3 * self.columns.len()];
        let mut bytes = Vec::with_capacity(3 * width * height);
        for (first, weights) in taps(self.rows.len(), height) {
            line.fill(0.0);
            for (y, weight) in (self.rows.start + first..).zip(weights) {
                let start = 3 * (y * image.width() as usize + self.columns.start);
                add_scaled(&mut line, &image.as_raw()[start..], weight);
            }
            for (first, weights) in &across {
                let mut pixel = [0.5; 3];
                for (source, &weight) in line[3 * first..].chunks_exact(3).zip(weights) {
                    add_scaled(&mut pixel, source, weight);
                }
                bytes.extend(pixel.map(|value| value as u8));
            }
        }
        RgbImage::from_raw(width as u32, height as u32, bytes)
    }
}

/// For each new pixel, the first old one that it draws on, and the weights of a tent filter.
///
/// The `image` crate's own resizing would take a third of a whole search.
fn taps(old: usize, new: usize) -> Vec<(usize, Vec<f32>)> {
    let step = old as f32 / new as f32;
    let reach = step.max(1.0);
    let tap = |at: usize| {
        let centre = (at as f32 + 0.5) * step - 0.5;
        let first = (centre - reach).ceil().max(0.0) as usize;
        let last = ((centre + reach) as usize).min(old - 1);
        let tent = |at: usize| (1.0 - (at as f32 - centre).abs() / reach).max(0.0);
        let total: f32 = (first..=last).map(tent).sum();
        (first, (first..=last).map(|at| tent(at) / total).collect())
    };
    (0..new).map(tap).collect()
}

/// Brightness, blueness and redness, as JPEG defines them.
const CHANNELS: [[f32; 3]; 3] =
    [[0.299, 0.587, 0.114], [-0.1687, -0.3313, 0.5], [0.5, -0.4187, -0.0813]];

fn channel(image: &RgbImage, [red, green, blue]: [f32; 3]) -> Plane {
    let mix =
        |it: &[u8]| red * f32::from(it[0]) + green * f32::from(it[1]) + blue * f32::from(it[2]);
    let values = image.as_raw().chunks_exact(3).map(mix).collect();
    Plane { width: image.width() as usize, height: image.height() as usize, values }
}

pub(crate) fn brightness(image: &RgbImage) -> Plane {
    channel(image, CHANNELS[0])
}

/// A picture that can be read at any position and any coarseness.
pub(crate) struct Picture {
    pub size: [f32; 2],
    /// Brightness first.
    pub channels: [Sums; 3],
    /// The size of the finest detail, in pixels. It is above 1 in a picture that was enlarged.
    pub grain: f32,
}

impl Picture {
    /// The sides of the squares that blur a photo and this picture alike. `cell` is in the photo's
    /// pixels, and `scale` is how many of this picture's pixels make one of those.
    pub fn matching_sides(&self, cell: f32, scale: f32) -> (f32, f32) {
        // Scaling and sampling blur a picture as much as a square of this many grains would.
        let blur = |grain: f32| 3.0 * grain * grain;
        let lacking = blur(1.0) - blur(self.grain / scale);
        let widened = |by: f32| (cell * cell + by.max(0.0)).sqrt();
        (widened(-lacking), widened(lacking) * scale)
    }

    pub fn of(image: &RgbImage, grain: f32) -> Self {
        let channels = CHANNELS.map(|mix| Sums::of(&channel(image, mix)));
        Self { size: Window::whole(image).size(), channels, grain }
    }
}
