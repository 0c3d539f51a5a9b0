//! Sets of pixels. A pixel is named by its position, row after row.

pub(crate) struct Mask {
    width: usize,
    height: usize,
    pub is_set: Vec<bool>,
}

impl Mask {
    pub fn from_fn(width: usize, height: usize, test: impl Fn(usize, usize) -> bool) -> Self {
        let mut is_set = Vec::with_capacity(width * height);
        (0..height).for_each(|y| is_set.extend((0..width).map(|x| test(x, y))));
        Self { width, height, is_set }
    }

    /// The pixel and those round it.
    fn around(&self, x: usize, y: usize) -> impl Iterator<Item = usize> + use<> {
        let (width, columns) = (self.width, x.saturating_sub(1)..(x + 2).min(self.width));
        let rows = y.saturating_sub(1)..(y + 2).min(self.height);
        rows.flat_map(move |y| columns.clone().map(move |x| y * width + x))
    }

    pub fn grown(&self) -> Self {
        self.spread(|a, b| a | b)
    }

    pub fn shrunk(&self) -> Self {
        self.spread(|a, b| a & b)
    }

    /// Joins each pixel with those round it, along the rows and then down the columns.
    fn spread(&self, join: impl Fn(bool, bool) -> bool + Copy) -> Self {
        let with_neighbours = |own: &[bool], step: usize| {
            let mut joined = own.to_vec();
            joined
                .iter_mut()
                .zip(own.iter().skip(step))
                .for_each(|(it, &next)| *it = join(*it, next));
            joined.iter_mut().skip(step).zip(own).for_each(|(it, &last)| *it = join(*it, last));
            joined
        };
        let rows: Vec<_> =
            self.is_set.chunks(self.width).map(|row| with_neighbours(row, 1)).collect();
        Self { is_set: with_neighbours(&rows.concat(), self.width), ..*self }
    }

    pub fn without(&self, other: &Self) -> Self {
        let is_set = self.is_set.iter().zip(&other.is_set).map(|(&own, &other)| own && !other);
        Self { is_set: is_set.collect(), ..*self }
    }

    /// The groups of pixels that touch.
    pub fn regions(&self) -> Vec<Vec<usize>> {
        let (mut is_left, mut regions) = (self.is_set.clone(), Vec::new());
        for first in 0..is_left.len() {
            if !std::mem::take(&mut is_left[first]) {
                continue;
            }
            let (mut region, mut next) = (vec![first], 0);
            while let Some(&at) = region.get(next) {
                let around = self.around(at % self.width, at / self.width);
                region.extend(around.filter(|&it| std::mem::take(&mut is_left[it])));
                next += 1;
            }
            regions.push(region);
        }
        regions
    }
}
