//! Finds blobs at every scale, and describes the edges round each in 128 bits.
//!
//! This is Lowe's SIFT without its rotation step. Screenshots are upright, and a patch that keeps
//! its direction tells more.

use crate::plane::Plane;

const LEVELS: usize = 3;
const FIRST_SIGMA: f32 = 1.6;
const MIN_OCTAVE_SIDE: usize = 20;
/// In grey levels. It is low, since plain cloth has only faint folds.
const MIN_CONTRAST: f32 = 0.7;
/// A blob that is this many times longer than wide is an edge, and slides along it.
const MAX_ELONGATION: f32 = 12.0;
/// Features are shared out among squares of this many pixels, so that text cannot take them all.
const SQUARE: f32 = 48.0;
const SAMPLES: usize = 16;

pub(crate) const BITS: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Spot {
    pub at: [f32; 2],
    pub sigma: f32,
}

pub(crate) struct Feature {
    pub spot: Spot,
    /// Each sign is one bit of the code, and each size says how sure that bit is.
    pub description: [f32; BITS],
}

impl Feature {
    pub fn code(&self) -> u128 {
        self.description.iter().rev().fold(0, |code, &value| code << 1 | u128::from(value > 0.0))
    }
}

struct Blob {
    /// In the pixel indices of its octave.
    spot: Spot,
    level: usize,
    contrast: f32,
}

/// At most `finest` features of the finest octave, and fewer of each coarser one.
pub(crate) fn detect(brightness: &Plane, finest: usize) -> Vec<Feature> {
    let (mut features, mut base) = (Vec::new(), brightness.blurred(FIRST_SIGMA * 0.9));
    let (mut step, mut quota) = (1.0, finest);
    while base.width.min(base.height) >= MIN_OCTAVE_SIDE {
        let mut levels = vec![base];
        for level in 1..LEVELS + 3 {
            let added = (sigma(level as f32).powi(2) - sigma(level as f32 - 1.0).powi(2)).sqrt();
            levels.push(levels[level - 1].blurred(added));
        }
        for Blob { spot, level, .. } in spread(blobs(&levels), quota) {
            let description = describe(&levels[level], spot);
            let spot = Spot { at: spot.at.map(|it| it * step + 0.5), sigma: spot.sigma * step };
            features.push(Feature { spot, description });
        }
        (base, step, quota) = (levels[LEVELS].halved(), 2.0 * step, quota * 3 / 4);
    }
    features
}

fn sigma(level: f32) -> f32 {
    FIRST_SIGMA * (level / LEVELS as f32).exp2()
}

/// The extremes of the differences between successive blurs.
fn blobs(levels: &[Plane]) -> Vec<Blob> {
    let difference = |pair: &[Plane]| {
        let values = pair[0].values.iter().zip(&pair[1].values).map(|(fine, coarse)| fine - coarse);
        Plane { values: values.collect(), ..pair[0] }
    };
    let differences: Vec<_> = levels.windows(2).map(difference).collect();
    let mut found = Vec::new();
    for (stack, level) in differences.windows(3).zip(1..) {
        for y in 2..stack[1].height - 2 {
            for (three, x) in stack[1].row(y).windows(3).zip(1..) {
                let value = three[1];
                if value.abs() > MIN_CONTRAST && (value - three[0]) * (value - three[2]) > 0.0 {
                    found.extend(blob_at(stack, x, y, level));
                }
            }
        }
    }
    found
}

fn blob_at(stack: &[Plane], x: usize, y: usize, level: usize) -> Option<Blob> {
    let (own, value) = (&stack[1], stack[1].at(x, y));
    let is_beaten = |plane: &Plane| {
        (y - 1..=y + 1)
            .any(|y| plane.row(y)[x - 1..=x + 1].iter().any(|it| (it - value) * value > 0.0))
    };
    if is_beaten(own) || is_beaten(&stack[0]) || is_beaten(&stack[2]) {
        return None;
    }
    let xx = own.at(x + 1, y) + own.at(x - 1, y) - 2.0 * value;
    let yy = own.at(x, y + 1) + own.at(x, y - 1) - 2.0 * value;
    let xy =
        (own.at(x + 1, y + 1) + own.at(x - 1, y - 1) - own.at(x + 1, y - 1) - own.at(x - 1, y + 1))
            / 4.0;
    let determinant = xx * yy - xy * xy;
    if (xx + yy).powi(2) * MAX_ELONGATION >= (MAX_ELONGATION + 1.0).powi(2) * determinant {
        return None;
    }
    // The top of a parabola through the neighbours lies between pixels, and between levels.
    let [dx, dy] = own.gradient(x, y);
    let shift =
        [xy * dy - yy * dx, xy * dx - xx * dy].map(|it| (it / determinant).clamp(-1.0, 1.0));
    let (below, above) = (stack[0].at(x, y) - value, stack[2].at(x, y) - value);
    let rise = if below + above == 0.0 { 0.0 } else { (below - above) / (2.0 * (below + above)) };
    let spot =
        Spot { at: [x as f32 + shift[0], y as f32 + shift[1]], sigma: sigma(level as f32 + rise) };
    Some(Blob { spot, level, contrast: value.abs() })
}

/// The strongest blobs, with each further one in a square counting for less.
fn spread(mut blobs: Vec<Blob>, quota: usize) -> Vec<Blob> {
    let square = |blob: &Blob| blob.spot.at.map(|it| (it / SQUARE) as u32);
    blobs.sort_by(|a, b| square(a).cmp(&square(b)).then(b.contrast.total_cmp(&a.contrast)));
    for same in blobs.chunk_by_mut(|a, b| square(a) == square(b)) {
        for (blob, rank) in same.iter_mut().zip(1..) {
            blob.contrast = blob.contrast.sqrt() / rank as f32;
        }
    }
    blobs.sort_by(|a, b| b.contrast.total_cmp(&a.contrast));
    blobs.truncate(quota);
    blobs
}

/// How much the brightness rises in each of 8 directions, in each of 4 by 4 cells.
fn describe(level: &Plane, spot: Spot) -> [f32; BITS] {
    let offset = |at: usize| (at as f32 - (SAMPLES + 1) as f32 / 2.0) * spot.sigma * 0.7;
    let sample = |x, y| level.interpolated(spot.at[0] + offset(x), spot.at[1] + offset(y));
    let patch = Plane::from_fn(SAMPLES + 2, SAMPLES + 2, sample);
    // A sample counts for the two cells nearest to it, so that a small shift changes little.
    let cells = |at: usize| {
        let place = ((at as f32 - 0.5) / 4.0 - 0.5).clamp(0.0, 2.999);
        [(place as usize, 1.0 - place.fract()), (place as usize + 1, place.fract())]
    };
    let mut histogram = [0.0; BITS];
    for (x, y) in (1..=SAMPLES).flat_map(|y| (1..=SAMPLES).map(move |x| (x, y))) {
        let [dx, dy] = patch.gradient(x, y);
        let (rising, falling) = ((dx + dy) * 0.707, (dx - dy) * 0.707);
        let floor = (dx * dx + dy * dy).sqrt() * 0.65;
        let rises =
            [dx, rising, dy, -falling, -dx, -rising, -dy, falling].map(|it| (it - floor).max(0.0));
        for ((column, across), (row, down)) in
            cells(y).into_iter().flat_map(|row| cells(x).map(|it| (it, row)))
        {
            let cell = &mut histogram[8 * (4 * row + column)..][..8];
            crate::plane::add_scaled(cell, &rises, across * down);
        }
    }
    mixed(histogram.map(f32::sqrt))
}

/// A fixed rotation, after which each sign says something of the whole patch. Stored codes depend
/// on it.
fn mixed(mut values: [f32; BITS]) -> [f32; BITS] {
    const FLIPS: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c834;
    let mean = values.iter().sum::<f32>() / BITS as f32;
    for (at, value) in values.iter_mut().enumerate() {
        *value = if FLIPS >> at & 1 == 1 { *value - mean } else { mean - *value };
    }
    // The Walsh-Hadamard transform.
    for half in (0..BITS.ilog2()).map(|step| 1 << step) {
        for block in values.chunks_exact_mut(2 * half) {
            let (left, right) = block.split_at_mut(half);
            left.iter_mut().zip(right).for_each(|(a, b)| (*a, *b) = (*a + *b, *a - *b));
        }
    }
    values
}
