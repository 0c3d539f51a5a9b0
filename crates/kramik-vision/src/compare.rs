//! Measures how much of a photo is there in a picture.
//!
//! Where the two differ, what matters is why. A sticker or a drawn circle hides the photo's edges.
//! The same goods in another colour keep every edge where it was.

use crate::overlay::{Cell, Overlay};

/// A region is a change of colour if it keeps this share of the photo's edges.
const MIN_KEPT: f32 = 0.55;
/// Two photos must differ in this share of their edges for that to tell which is in a picture.
const MIN_DISTINCT: f32 = 0.01;

/// Each share is of the photo's edges, with those near its middle counting for more.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Likeness {
    /// The share that lies inside the picture.
    pub in_view: f32,
    /// Of that, the share which the picture has too, in the same colours.
    pub same: f32,
    /// The share that the picture has too, in whatever colours.
    pub same_shape: f32,
    /// How closely the fine detail agrees wherever nothing covers it. A copy has nearly 1.
    pub detail: f32,
    /// The share that is there in another colour.
    pub recoloured: f32,
    /// The share that is hidden by something with too many colours to be a sticker.
    pub replaced: f32,
    /// The mean difference in grey levels, which ranks photos that are all but alike.
    pub error: f32,
}

fn share(part: f32, whole: f32) -> f32 {
    part / whole.max(f32::EPSILON)
}

fn if_parallel(cell: &Cell) -> f32 {
    if cell.is_parallel { cell.edge } else { 0.0 }
}

fn sum(cells: &[Cell], among: impl Iterator<Item = usize>, of: impl Fn(&Cell) -> f32) -> f32 {
    among.map(|at| &cells[at]).filter(|it| it.is_in_view).map(of).sum()
}

pub(crate) fn likeness(overlay: &Overlay) -> Likeness {
    let Overlay { cells, different, disturbed, .. } = overlay;
    let all = || 0..cells.len();
    let clear = || all().filter(|&at| !disturbed.is_set[at]);
    let edges = sum(cells, all(), |it| it.edge);
    let mut likeness = Likeness {
        in_view: share(edges, cells.iter().map(|it| it.edge).sum()),
        same: share(sum(cells, clear(), if_parallel), edges),
        same_shape: share(sum(cells, all(), if_parallel), edges),
        detail: share(
            sum(cells, clear(), |it| it.edge * it.detail),
            sum(cells, clear(), |it| it.edge),
        ),
        error: share(sum(cells, all(), |it| it.error), sum(cells, all(), |_| 1.0)),
        ..Likeness::default()
    };
    // A drawn line can join patches that have nothing to do with each other, so it is taken apart.
    let patches = different.shrunk().shrunk().grown().grown().grown();
    let lines = disturbed.without(&patches);
    for (regions, is_line) in [(patches.regions(), false), (lines.regions(), true)] {
        for region in regions {
            let of_region = |of: fn(&Cell) -> f32| sum(cells, region.iter().copied(), of);
            let (hidden, kept) = (of_region(|it| it.edge), of_region(if_parallel));
            let differing = of_region(|it| f32::from(it.is_different));
            // A shade that an app lays over a photo darkens its backdrop too.
            let on_backdrop = of_region(|it| f32::from(it.is_different && it.is_backdrop));
            // A chain in another metal is edges throughout, and a drawn line only meets some.
            let follows_edges = !is_line || kept > 0.4 * region.len() as f32;
            if kept > MIN_KEPT * hidden
                && follows_edges
                && on_backdrop < 0.3 * differing
                && differing > 4.0
            {
                likeness.recoloured += share(kept, edges);
            } else if !is_line && !is_sticker(&region, cells) {
                likeness.replaced += share(hidden - kept, edges);
            }
        }
    }
    likeness
}

/// Whether what covers a region is mostly a few flat colours.
fn is_sticker(region: &[usize], cells: &[Cell]) -> bool {
    let differing = region.iter().map(|&at| &cells[at]).filter(|it| it.is_different);
    let mut colours: Vec<_> =
        differing.map(|it| it.seen.map(|it| (it / 6.0).round() as i16)).collect();
    colours.sort_unstable();
    let mut counts: Vec<_> = colours.chunk_by(|a, b| a == b).map(<[_]>::len).collect();
    counts.sort_unstable();
    5 * counts.iter().rev().take(4).sum::<usize>() > 2 * colours.len()
}

/// Of the edges that set a photo apart from another, the share that the picture has. The two
/// overlays have the same cells. `None` if nothing in view sets it apart.
pub(crate) fn own_share(on_picture: &Overlay, on_other_photo: &Overlay) -> Option<f32> {
    let cells = &on_picture.cells;
    let distinct = || (0..cells.len()).filter(|&at| on_other_photo.disturbed.is_set[at]);
    let edges = sum(cells, distinct(), |it| it.edge);
    let seen = sum(cells, distinct().filter(|&at| !on_picture.disturbed.is_set[at]), if_parallel);
    (edges > MIN_DISTINCT * sum(cells, 0..cells.len(), |it| it.edge)).then(|| seen / edges)
}
