//! Works out where a photo lies in a picture, from pairs of features that look alike.

use crate::features::Spot;

const MIN_PAIRS: usize = 3;
const MOST_GUESSES: usize = 40;
/// Two blobs of one thing differ in size by no more than this, once the photo is scaled.
const MAX_SIZE_RATIO: f32 = 1.4;

/// Takes a position in a photo's small copy to one in the picture. Each row gives one coordinate.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Placement(pub [[f32; 3]; 2]);

impl Placement {
    pub fn apply(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        self.0.map(|[across, down, shift]| across * x + down * y + shift)
    }

    pub fn scale(&self) -> f32 {
        let [[a, b, _], [c, d, _]] = self.0;
        (a * d - b * c).abs().sqrt()
    }

    /// Where this photo lies in another photo, given where that one lies in the same picture.
    pub fn within(&self, other: &Self) -> Self {
        let [[a, b, x], [c, d, y]] = other.0;
        let [across, down] = [self.0[0], self.0[1]];
        let relative =
            |at: usize| if at == 2 { [across[2] - x, down[2] - y] } else { [across[at], down[at]] };
        let row = |[first, second]: [f32; 2]| {
            [0, 1, 2]
                .map(|at| (first * relative(at)[0] + second * relative(at)[1]) / (a * d - b * c))
        };
        Self([row([d, -b]), row([-c, a])])
    }

    /// Whether the photo keeps its shape, and is nearly upright.
    pub fn is_natural(&self) -> bool {
        let ([[a, b, _], [c, d, _]], scale) = (self.0, self.scale());
        (a - d).abs() + (b + c).abs() < 0.12 * scale && a > 0.9 * scale
    }

    fn similarity(cos: f32, sin: f32, from: [f32; 2], to: [f32; 2]) -> Self {
        let [x, y] = Self([[cos, -sin, 0.0], [sin, cos, 0.0]]).apply(from);
        Self([[cos, -sin, to[0] - x], [sin, cos, to[1] - y]])
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Pair {
    pub in_photo: Spot,
    pub in_picture: Spot,
    /// It is small for a patch that many photos have.
    pub weight: f32,
}

fn distance(a: [f32; 2], b: [f32; 2]) -> f32 {
    ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).sqrt()
}

/// The placement that most pairs agree on, with their weight. `pairs` has the most alike first.
pub(crate) fn find(pairs: &[Pair]) -> Option<(Placement, f32)> {
    let agreeing = |placement: &Placement, slack: &dyn Fn(&Pair) -> f32| -> Vec<Pair> {
        let scale = placement.scale();
        let agrees = |pair: &&Pair| {
            let ratio = pair.in_picture.sigma / (pair.in_photo.sigma * scale);
            let error = distance(placement.apply(pair.in_photo.at), pair.in_picture.at);
            (1.0 / MAX_SIZE_RATIO..MAX_SIZE_RATIO).contains(&ratio)
                && error < 1.5 + 0.6 * pair.in_picture.sigma + slack(pair)
        };
        pairs.iter().filter(agrees).copied().collect()
    };
    // One pair gives a scale, but a rough one, so at first the slack grows with the distance from it.
    let grown_from = |seed: &Pair| {
        let scale = seed.in_picture.sigma / seed.in_photo.sigma;
        let mut placement = Placement::similarity(scale, 0.0, seed.in_photo.at, seed.in_picture.at);
        let mut support = Vec::new();
        for share in [0.2, 0.05, 0.0] {
            support =
                agreeing(&placement, &|it| share * distance(it.in_picture.at, seed.in_picture.at));
            placement = fit(&support)?;
        }
        Some((placement, support.iter().map(|pair| pair.weight).sum::<f32>()))
    };
    let guesses = pairs.iter().take(MOST_GUESSES).filter_map(grown_from);
    guesses.filter(|(placement, _)| placement.is_natural()).max_by(|a, b| a.1.total_cmp(&b.1))
}

/// The shift, scale and turn with the least squared error.
fn fit(pairs: &[Pair]) -> Option<Placement> {
    let centre = |of: fn(&Pair) -> [f32; 2]| {
        [0, 1].map(|axis| pairs.iter().map(|it| of(it)[axis]).sum::<f32>() / pairs.len() as f32)
    };
    let (from, to) = (centre(|it| it.in_photo.at), centre(|it| it.in_picture.at));
    let (mut cos, mut sin, mut spread) = (0.0, 0.0, 0.0);
    for pair in pairs {
        let [x, y] = [0, 1].map(|axis| pair.in_photo.at[axis] - from[axis]);
        let [u, v] = [0, 1].map(|axis| pair.in_picture.at[axis] - to[axis]);
        (cos, sin, spread) = (cos + x * u + y * v, sin + x * v - y * u, spread + x * x + y * y);
    }
    (pairs.len() >= MIN_PAIRS && spread > 25.0)
        .then(|| Placement::similarity(cos / spread, sin / spread, from, to))
}
