//! Moves a placement until the photo's edges lie on the picture's, by the Lucas-Kanade method.

use crate::picture::Picture;
use crate::placement::Placement;
use crate::plane::Plane;

/// The sides of the cells that are compared, in the photo's pixels. Coarse ones see further.
const CELLS: [f32; 3] = [7.0, 3.5, 1.75];
const STEPS: usize = 4;
const MIN_EDGE: f32 = 3.0;
const MOST_EDGES: usize = 1200;
/// A difference of this many grey levels halves a cell's say, since a sticker may cover it.
const OUTLIER: f32 = 14.0;

struct Edge {
    at: [f32; 2],
    brightness: f32,
    /// The change over one pixel of the photo.
    gradient: [f32; 2],
}

/// `None` if the photo would have to be bent out of shape.
pub(crate) fn refine(
    photo: &Picture,
    picture: &Picture,
    mut placement: Placement,
) -> Option<Placement> {
    for cell in CELLS {
        let cell = cell.max(1.2 * picture.grain / placement.scale());
        let edges = edges(photo, cell);
        for _ in 0..STEPS {
            let Some(shift) = misfit(&edges, photo, picture, &placement, cell) else { break };
            placement = moved_back(&placement, &shift, photo.size);
            if shift.iter().all(|it| it.abs() < 0.03 * cell) {
                break;
            }
        }
        placement.is_natural().then_some(())?;
    }
    Some(placement)
}

fn edges(photo: &Picture, cell: f32) -> Vec<Edge> {
    let [width, height] = photo.size.map(|side| ((side - 0.1) / cell) as usize);
    let centre = |x: usize, y: usize| [x, y].map(|it| (it as f32 + 0.5) * cell + 0.01);
    let cells = Plane::from_fn(width, height, |x, y| {
        photo.channels[0].mean(centre(x, y), cell).unwrap_or(0.0)
    });
    let edge = |at: usize| {
        let (x, y) = (at % width, at / width);
        let gradient =
            Some(cells.gradient(x, y)).filter(|[dx, dy]| dx.abs() + dy.abs() > MIN_EDGE)?;
        Some(Edge {
            at: centre(x, y),
            brightness: cells.at(x, y),
            gradient: gradient.map(|it| it / cell),
        })
    };
    let all: Vec<_> = (0..width * height).filter_map(edge).collect();
    let stride = all.len().div_ceil(MOST_EDGES).max(1);
    all.into_iter().step_by(stride).collect()
}

/// The photo runs from -1 to 1, which keeps the equations well conditioned.
fn centred(at: [f32; 2], size: [f32; 2]) -> [f32; 2] {
    [0, 1].map(|axis| 2.0 * at[axis] / size[axis] - 1.0)
}

/// How far the picture is shifted against the photo: for each axis, the part that grows across, the
/// part that grows downwards, and the even part.
fn misfit(
    edges: &[Edge],
    photo: &Picture,
    picture: &Picture,
    placement: &Placement,
    cell: f32,
) -> Option<[f32; 6]> {
    let (mut equations, side) =
        ([[0.0_f32; 7]; 6], picture.matching_sides(cell, placement.scale()).1);
    for edge in edges {
        let Some(seen) = picture.channels[0].mean(placement.apply(edge.at), side) else { continue };
        let ([x, y], [dx, dy]) = (centred(edge.at, photo.size), edge.gradient);
        let error = seen - edge.brightness;
        let expected = OUTLIER + 0.3 * cell * (dx.abs() + dy.abs());
        let weight = (expected / (expected * expected + error * error)).powi(2);
        let terms = [dx * x, dx * y, dx, dy * x, dy * y, dy, error];
        for (equation, factor) in equations.iter_mut().zip(terms) {
            crate::plane::add_scaled(equation, &terms, weight * factor);
        }
    }
    solve(equations)
}

/// Gauss-Jordan elimination. The matrix is positive definite, so no rows need swapping.
fn solve(mut rows: [[f32; 7]; 6]) -> Option<[f32; 6]> {
    // Damping holds still whatever the edges say nothing about.
    let damping = (0..6).map(|at| rows[at][at]).sum::<f32>() * 1e-4;
    (0..6).for_each(|at| rows[at][at] += damping);
    for at in 0..6 {
        let pivot = rows[at].map(|it| it / rows[at][at]);
        for row in &mut rows {
            let factor = -row[at];
            crate::plane::add_scaled(row, &pivot, factor);
        }
        rows[at] = pivot;
    }
    Some(rows.map(|row| row[6])).filter(|all| all.iter().all(|it| it.is_finite()))
}

fn moved_back(placement: &Placement, shift: &[f32; 6], size: [f32; 2]) -> Placement {
    let moved = |at: [f32; 2]| {
        let [x, y] = centred(at, size);
        let along =
            |axis: usize| shift[3 * axis] * x + shift[3 * axis + 1] * y + shift[3 * axis + 2];
        placement.apply([at[0] - along(0), at[1] - along(1)])
    };
    let (origin, right, bottom) = (moved([0.0; 2]), moved([size[0], 0.0]), moved([0.0, size[1]]));
    let row = |axis: usize| {
        [
            (right[axis] - origin[axis]) / size[0],
            (bottom[axis] - origin[axis]) / size[1],
            origin[axis],
        ]
    };
    Placement([row(0), row(1)])
}
