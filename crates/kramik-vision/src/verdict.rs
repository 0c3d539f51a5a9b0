//! Decides which photos are surely in a picture, and which only might be.

use std::sync::Arc;

use crate::compare::{self, Likeness};
use crate::overlay::Overlay;
use crate::picture::Picture;
use crate::placement::Placement;
use crate::{Fingerprint, align};

const MOST_COMPARED: usize = 24;
/// One design seldom comes in more colours than this.
const MOST_AT_ONE_PLACE: usize = 8;
/// A photo with less than this share of the support that another has at its place is no rival.
const MIN_SUPPORT_SHARE: f32 = 0.2;
const MOST_RIVALS: usize = 3;
const MIN_OWN_SHARE: f32 = 0.4;
/// Two photos whose errors are this close, in grey levels, cannot be told apart.
const TIE: f32 = 0.35;
/// Beside a photo, one that shows this much smaller is the next post or a thumbnail.
const MINOR_AREA: f32 = 0.35;

/// Photos, by their position in the index, the likeliest first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verdict {
    /// Several stand side by side in the picture, or cannot be told apart.
    pub sure: Vec<usize>,
    /// In another colour, mostly hidden, or too small a part of the picture to be what is meant.
    pub plausible: Vec<usize>,
}

/// The part of the picture that a photo covers.
#[derive(Clone, Copy)]
struct Place {
    from: [f32; 2],
    to: [f32; 2],
}

impl Place {
    fn of(placement: &Placement, photo: [f32; 2], picture: [f32; 2]) -> Self {
        let clamp = |at: [f32; 2]| [0, 1].map(|axis| at[axis].clamp(0.0, picture[axis]));
        Self { from: clamp(placement.apply([0.0; 2])), to: clamp(placement.apply(photo)) }
    }

    fn area(&self) -> f32 {
        (0..2).map(|axis| (self.to[axis] - self.from[axis]).max(0.0)).product()
    }

    fn overlaps(&self, other: &Self) -> bool {
        let from = [0, 1].map(|axis| self.from[axis].max(other.from[axis]));
        let to = [0, 1].map(|axis| self.to[axis].min(other.to[axis]));
        Self { from, to }.area() > 0.5 * self.area().max(other.area())
    }
}

struct Sighting {
    photo: usize,
    copy: Picture,
    placement: Placement,
    place: Place,
    overlay: Overlay,
    likeness: Likeness,
    /// It is as small as one tile of a grid, or is the edge of a post that has scrolled away.
    is_in_passing: bool,
}

impl Likeness {
    fn is_copy(&self) -> bool {
        self.same > 0.45
            && self.detail > 0.86
            && self.recoloured < 0.03
            && self.replaced < 0.1
            && self.in_view > 0.1
    }

    fn is_plausible(&self) -> bool {
        self.same_shape > 0.6 || (self.same > 0.25 && self.detail > 0.86)
    }
}

/// `placed` has each candidate's photo, placement and support, the likeliest first.
pub(crate) fn judge(
    photos: &[Arc<Fingerprint>],
    picture: &Picture,
    placed: &[(usize, Placement, f32)],
) -> Verdict {
    let (mut tried, mut seen) = (Vec::<(Place, f32)>::new(), Vec::new());
    for &(photo, placement, support) in placed {
        let Some(copy) = photos[photo].copy().filter(|_| tried.len() < MOST_COMPARED) else {
            break;
        };
        let place = Place::of(&placement, copy.size, picture.size);
        let rivals: Vec<_> = tried.iter().filter(|it| it.0.overlaps(&place)).collect();
        if rivals.len() < MOST_AT_ONE_PLACE
            && rivals.iter().all(|it| support >= MIN_SUPPORT_SHARE * it.1)
        {
            tried.push((place, support));
            seen.extend(sight(photo, photos[photo].frame(), copy, picture, placement));
        }
    }
    seen.sort_by(|a, b| a.likeness.error.total_cmp(&b.likeness.error));
    weigh(&seen)
}

fn sight(
    photo: usize,
    frame: [f32; 2],
    copy: Picture,
    picture: &Picture,
    rough: Placement,
) -> Option<Sighting> {
    let placement = align::refine(&copy, picture, rough)?;
    let overlay = Overlay::new(&copy, picture, &placement)?;
    let likeness = Some(compare::likeness(&overlay)).filter(Likeness::is_plausible)?;
    let place = Place::of(&placement, copy.size, picture.size);
    let is_tile = (0..2).all(|axis| frame[axis] * placement.scale() < 0.42 * picture.size[axis]);
    let is_sliver =
        likeness.in_view < 0.5 && place.area() < 0.2 * picture.size[0] * picture.size[1];
    let is_in_passing = is_tile || is_sliver;
    Some(Sighting { photo, copy, placement, place, overlay, likeness, is_in_passing })
}

impl Sighting {
    /// Whether the picture has little of this photo beyond what other photos have too, such as a
    /// backdrop, a watermark or a model.
    fn shows_only_what_is_shared(&self, all: &[Sighting]) -> bool {
        let rivals =
            all.iter().filter(|it| it.photo != self.photo && it.place.overlaps(&self.place));
        let own_share = |rival: &Self| {
            let placement = self.placement.within(&rival.placement);
            let on_rival =
                Overlay::with_side(&self.copy, &rival.copy, &placement, self.overlay.side)?;
            compare::own_share(&self.overlay, &on_rival)
        };
        rivals.take(MOST_RIVALS).filter_map(own_share).any(|share| share < MIN_OWN_SHARE)
    }
}

/// `seen` has the least error first.
fn weigh(seen: &[Sighting]) -> Verdict {
    let copies = || seen.iter().filter(|it| it.likeness.is_copy());
    let largest = seen.iter().map(|it| it.place.area()).fold(0.0, f32::max);
    let mut verdict = Verdict::default();
    let mut has_open_place = false;
    for sighting in seen {
        let (place, likeness) = (&sighting.place, &sighting.likeness);
        let is_beaten =
            |by: &Sighting| by.place.overlaps(place) && by.likeness.error + TIE < likeness.error;
        let is_minor = place.area() < MINOR_AREA * largest;
        if is_minor
            && copies().any(|it| !it.is_in_passing && it.place.area() * MINOR_AREA > place.area())
            || copies().any(is_beaten)
        {
            continue;
        }
        if likeness.is_copy()
            && !sighting.is_in_passing
            && !seen.iter().any(is_beaten)
            && !sighting.shows_only_what_is_shared(seen)
        {
            verdict.sure.push(sighting.photo);
        } else {
            has_open_place |= !copies().any(|it| it.place.overlaps(place) && !it.is_in_passing);
            verdict.plausible.push(sighting.photo);
        }
    }
    // Beside another product that is only half recognised, either could be meant.
    if has_open_place {
        verdict.plausible.splice(..0, verdict.sure.drain(..));
    }
    verdict
}
