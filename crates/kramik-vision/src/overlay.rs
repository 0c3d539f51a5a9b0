//! Lays a photo over a picture, and compares the two cell by cell.

use crate::picture::Picture;
use crate::placement::Placement;
use crate::plane::Plane;
use crate::regions::Mask;

/// The side of a cell, in pixels of whichever of the two is coarser.
const CELL: f32 = 1.6;
const MIN_CELLS: usize = 16;
/// Recompression and a phone's screen move brightness and colour by up to this much.
const TOLERANCES: [f32; 3] = [11.0, 6.5, 6.5];
/// A gradient counts as an edge from the first figure, and counts fully from the second.
const EDGE: (f32, f32) = (2.0, 10.0);
const WORST_ERROR: f32 = 25.0;

/// One cell of the photo, against the picture at that place.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cell {
    pub is_in_view: bool,
    /// How much of an edge the photo has here.
    pub edge: f32,
    /// The picture has an edge in the same direction, whichever side is the darker.
    pub is_parallel: bool,
    /// From 0 to 1.
    pub detail: f32,
    pub is_backdrop: bool,
    pub is_different: bool,
    pub error: f32,
    /// The picture's colour here.
    pub seen: [f32; 3],
}

pub(crate) struct Overlay {
    /// The side of a cell, in the photo's pixels.
    pub side: f32,
    pub cells: Vec<Cell>,
    pub different: Mask,
    /// `different`, and the cells beside it, whose edges it can disturb.
    pub disturbed: Mask,
}

impl Overlay {
    /// `None` if the photo is too small in the picture to be compared.
    pub fn new(photo: &Picture, picture: &Picture, placement: &Placement) -> Option<Self> {
        Self::with_side(
            photo,
            picture,
            placement,
            CELL * (picture.grain / placement.scale()).max(1.0),
        )
    }

    pub fn with_side(
        photo: &Picture,
        picture: &Picture,
        placement: &Placement,
        side: f32,
    ) -> Option<Self> {
        let [width, height] = photo.size.map(|it| ((it - 0.1) / side) as usize);
        if width.min(height) < MIN_CELLS {
            return None;
        }
        let centre = |x: usize, y: usize| [x, y].map(|it| (it as f32 + 0.5) * side + 0.01);
        let (own_side, seen_side) = picture.matching_sides(side, placement.scale());
        let own = photo.channels.each_ref().map(|channel| {
            let mean = |at| channel.mean(at, own_side).or_else(|| channel.mean(at, side));
            Plane::from_fn(width, height, |x, y| mean(centre(x, y)).unwrap_or(0.0))
        });
        let mut seen = picture.channels.each_ref().map(|channel| {
            let mean = |x, y| channel.mean(placement.apply(centre(x, y)), seen_side);
            Plane::from_fn(width, height, |x, y| mean(x, y).unwrap_or(f32::NAN))
        });
        even_out(&own[0], &mut seen[0]);
        let cells: Vec<_> =
            (0..width * height).map(|at| cell(&own, &seen, at % width, at / width)).collect();
        let different = Mask::from_fn(width, height, |x, y| cells[y * width + x].is_different);
        Some(Self { side, cells, disturbed: different.grown(), different })
    }
}

/// Undoes a small change of brightness and contrast over the whole picture.
fn even_out(own: &Plane, seen: &mut Plane) {
    let pairs = own
        .values
        .iter()
        .zip(&seen.values)
        .step_by(3)
        .filter(|(own, seen)| (*own - *seen).abs() < 30.0);
    let (mut dark, mut light): (Vec<_>, Vec<_>) = pairs
        .map(|(own, seen)| (*seen, own - seen))
        .filter(|it| it.0 < 250.0)
        .partition(|it| it.0 < 128.0);
    let median = |all: &mut [(f32, f32)]| {
        all.sort_by(|a, b| a.1.total_cmp(&b.1));
        all.get(all.len() / 2).map(|it| it.1)
    };
    // Only what the dark and the light parts agree on is the picture's doing, and not the goods'.
    if let (Some(dark), Some(light)) = (median(&mut dark), median(&mut light))
        && dark * light > 0.0
    {
        let shift = dark.abs().min(light.abs()).copysign(dark);
        seen.values.iter_mut().for_each(|it| *it = (*it + shift).clamp(0.0, 255.0));
    }
}

fn cell(own: &[Plane; 3], seen: &[Plane; 3], x: usize, y: usize) -> Cell {
    let (width, height) = (own[0].width, own[0].height);
    if x == 0 || y == 0 || x + 1 == width || y + 1 == height {
        return Cell::default();
    }
    let gradients = |planes: &[Plane; 3]| planes.each_ref().map(|it| it.gradient(x, y));
    let (own_gradients, seen_gradients) = (gradients(own), gradients(seen));
    let (own_edge, seen_edge) = (direction(own_gradients), direction(seen_gradients));
    let off_centre =
        (x as f32 / width as f32 - 0.5).powi(2) + (y as f32 / height as f32 - 0.5).powi(2);
    let strength = ((own_edge.energy.sqrt() - EDGE.0) / (EDGE.1 - EDGE.0)).clamp(0.0, 1.0);
    let edge = strength * (1.0 - 1.6 * off_centre);
    if seen_edge.energy.is_nan() {
        return Cell { edge, ..Cell::default() };
    }
    let ([a, b], [c, d]) = (own_gradients[0], seen_gradients[0]);
    let agreement = (2.0 * (a * c + b * d) + 8.0) / (a * a + b * b + c * c + d * d + 8.0);
    let alignment =
        own_edge.doubled[0] * seen_edge.doubled[0] + own_edge.doubled[1] * seen_edge.doubled[1];
    let is_like_corner = |at: usize| (own[at].at(x, y) - own[at].at(0, 0)).abs() < TOLERANCES[at];
    let is_outside = |at: usize| {
        is_beyond(&own[at], seen[at].at(x, y), x, y, TOLERANCES[at])
            || is_beyond(&seen[at], own[at].at(x, y), x, y, TOLERANCES[at])
    };
    let error: f32 = (0..3).map(|at| (own[at].at(x, y) - seen[at].at(x, y)).abs()).sum();
    Cell {
        is_in_view: true,
        edge,
        is_parallel: seen_edge.energy > 1.0 && alignment > 0.6 * own_edge.energy * seen_edge.energy,
        detail: agreement.max(0.0),
        is_backdrop: strength == 0.0 && (0..3).all(is_like_corner),
        is_different: (0..3).any(is_outside),
        error: error.min(WORST_ERROR),
        seen: seen.each_ref().map(|it| it.at(x, y)),
    }
}

/// An edge's strength, squared, and its angle, doubled so that opposite directions are the same.
struct Direction {
    energy: f32,
    doubled: [f32; 2],
}

fn direction(gradients: [[f32; 2]; 3]) -> Direction {
    let sum = |of: fn(f32, f32) -> f32| gradients.iter().map(|&[dx, dy]| of(dx, dy)).sum();
    let doubled = [sum(|dx, dy| dx * dx - dy * dy), sum(|dx, dy| 2.0 * dx * dy)];
    Direction { energy: sum(|dx, dy| dx * dx + dy * dy), doubled }
}

/// Whether no slight shift or blur of the plane could give `value` at that cell.
fn is_beyond(plane: &Plane, value: f32, x: usize, y: usize, tolerance: f32) -> bool {
    let middle = plane.at(x, y);
    let around = [plane.at(x - 1, y), plane.at(x + 1, y), plane.at(x, y - 1), plane.at(x, y + 1)];
    let between = around.map(|it| middle + 0.6 * (it - middle));
    let (low, high) =
        between.iter().fold((middle, middle), |(low, high), &it| (low.min(it), high.max(it)));
    value < low - tolerance || value > high + tolerance
}
