//! One channel of a picture, and the filters on it. Pixel `(x, y)` covers `x..x + 1` and `y..y + 1`.

#[derive(Clone)]
pub(crate) struct Plane {
    pub width: usize,
    pub height: usize,
    pub values: Vec<f32>,
}

impl Plane {
    pub fn from_fn(
        width: usize,
        height: usize,
        mut value: impl FnMut(usize, usize) -> f32,
    ) -> Self {
        let mut values = Vec::with_capacity(width * height);
        (0..height).for_each(|y| values.extend((0..width).map(|x| value(x, y))));
        Self { width, height, values }
    }

    pub fn at(&self, x: usize, y: usize) -> f32 {
        self.values[y * self.width + x]
    }

    pub fn row(&self, y: usize) -> &[f32] {
        &self.values[y * self.width..][..self.width]
    }

    /// The value at a position in pixel indices. Outside the plane, its border goes on.
    pub fn interpolated(&self, x: f32, y: f32) -> f32 {
        let x = x.clamp(0.0, self.width as f32 - 1.001);
        let y = y.clamp(0.0, self.height as f32 - 1.001);
        let (left, top) = (x as usize, y as usize);
        let along =
            |y| self.at(left, y) + (self.at(left + 1, y) - self.at(left, y)) * (x - left as f32);
        along(top) + (along(top + 1) - along(top)) * (y - top as f32)
    }

    /// The change over one pixel, to the right and downwards. It is zero on the border.
    pub fn gradient(&self, x: usize, y: usize) -> [f32; 2] {
        if x == 0 || y == 0 || x + 1 >= self.width || y + 1 >= self.height {
            return [0.0; 2];
        }
        [
            (self.at(x + 1, y) - self.at(x - 1, y)) / 2.0,
            (self.at(x, y + 1) - self.at(x, y - 1)) / 2.0,
        ]
    }

    /// Every other pixel of every other row.
    pub fn halved(&self) -> Self {
        Self::from_fn(self.width / 2, self.height / 2, |x, y| self.at(2 * x, 2 * y))
    }

    pub fn blurred(&self, sigma: f32) -> Self {
        let radius = (2.6 * sigma).ceil() as usize;
        let bell = |at: usize| (-(at as f32 - radius as f32).powi(2) / (2.0 * sigma * sigma)).exp();
        let total: f32 = (0..=2 * radius).map(bell).sum();
        let kernel: Vec<_> = (0..=2 * radius).map(|at| bell(at) / total).collect();
        let mut values = vec![0.0; self.values.len()];
        let mut padded = vec![0.0; self.width + 2 * radius];
        for (y, out) in values.chunks_exact_mut(self.width).enumerate() {
            padded.fill(0.0);
            for (at, &weight) in kernel.iter().enumerate() {
                let source = (y + at).saturating_sub(radius).min(self.height - 1);
                add_scaled(&mut padded[radius..], self.row(source), weight);
            }
            let (first, last) = (padded[radius], padded[radius + self.width - 1]);
            padded[..radius].fill(first);
            padded[radius + self.width..].fill(last);
            for (at, &weight) in kernel.iter().enumerate() {
                add_scaled(out, &padded[at..], weight);
            }
        }
        Self { values, ..*self }
    }
}

pub(crate) fn add_scaled<T: Copy + Into<f32>>(sums: &mut [f32], values: &[T], weight: f32) {
    sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum += value.into() * weight);
}

/// A summed-area table, which gives the mean of any square in constant time.
pub(crate) struct Sums {
    width: usize,
    height: usize,
    /// One row and one column larger than the plane.
    totals: Vec<f64>,
}

impl Sums {
    pub fn of(plane: &Plane) -> Self {
        let Plane { width, height, .. } = *plane;
        let mut totals = vec![0.0; (width + 1) * (height + 1)];
        for y in 0..height {
            let mut in_row = 0.0;
            for (x, &value) in plane.row(y).iter().enumerate() {
                in_row += f64::from(value);
                totals[(y + 1) * (width + 1) + x + 1] = totals[y * (width + 1) + x + 1] + in_row;
            }
        }
        Self { width, height, totals }
    }

    /// The mean of the square with this centre and side. `None` unless it lies inside the plane.
    pub fn mean(&self, [x, y]: [f32; 2], side: f32) -> Option<f32> {
        let (left, top, right, bottom) =
            (x - side / 2.0, y - side / 2.0, x + side / 2.0, y + side / 2.0);
        if !(left >= 0.0 && top >= 0.0 && right < self.width as f32 && bottom < self.height as f32)
        {
            return None;
        }
        let sum = self.up_to(right, bottom) - self.up_to(left, bottom) - self.up_to(right, top)
            + self.up_to(left, top);
        Some(sum as f32 / ((right - left) * (bottom - top)))
    }

    fn up_to(&self, x: f32, y: f32) -> f64 {
        let (left, top) = (x as u32, y as u32);
        let (across, down) = (f64::from(x - left as f32), f64::from(y - top as f32));
        let along = |y: u32| {
            let at = y as usize * (self.width + 1) + left as usize;
            self.totals[at] + (self.totals[at + 1] - self.totals[at]) * across
        };
        let upper = along(top);
        upper + (along(top + 1) - upper) * down
    }
}
