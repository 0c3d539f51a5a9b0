//! Shrinks a picture as its rows arrive, so that the large one need never be in memory.
//!
//! Each new pixel is the average of the area that it covers. Transparent pixels are put on white
//! first, or the colours hidden under them would bleed into the edges.

use image::RgbImage;

/// A width and a height.
pub type Size = (u32, u32);

/// The size with the same shape that is no longer than `longest_side`.
pub fn shrunk((width, height): Size, longest_side: u32) -> Size {
    let longest = u64::from(width.max(height));
    let wanted = longest.min(longest_side.into());
    let side = |side: u32| ((u64::from(side) * wanted + longest / 2) / longest).max(1) as u32;
    (side(width), side(height))
}

/// Along a side, an old pixel is as many units long as there are new pixels, and the reverse. So
/// every overlap is a whole number, and an old pixel touches two new ones at most.
pub struct Shrinker {
    from: (u64, u64),
    to: (u64, u64),
    /// Grey, grey with alpha, RGB or RGBA, a byte each.
    channels: usize,
    /// The latest old row, at the new width.
    narrowed: Vec<u64>,
    /// The new row that is being gathered, and how many of its units are still to come.
    gathered: Vec<u64>,
    room: u64,
    pixels: Vec<u8>,
    is_opaque: bool,
}

impl Shrinker {
    pub fn new(from: Size, to: Size, channels: usize) -> Self {
        let to = (to.0.min(from.0), to.1.min(from.1));
        let row = 3 * to.0 as usize;
        Self {
            from: (from.0.into(), from.1.into()),
            to: (to.0.into(), to.1.into()),
            channels,
            narrowed: vec![0; row],
            gathered: vec![0; row],
            room: from.1.into(),
            pixels: Vec::with_capacity(row * to.1 as usize),
            is_opaque: true,
        }
    }

    /// Takes the next rows, one or many.
    pub fn add(&mut self, rows: &[u8]) {
        for row in rows.chunks_exact(self.from.0 as usize * self.channels) {
            if self.from == self.to && self.channels == 3 {
                self.pixels.extend_from_slice(row);
            } else {
                self.narrow(row);
                self.gather();
            }
        }
    }

    fn narrow(&mut self, row: &[u8]) {
        let (old, new) = (self.to.0, self.from.0);
        let (mut at, mut room) = (0, new);
        let (mut red, mut green, mut blue) = (0, 0, 0);
        for pixel in row.chunks_exact(self.channels) {
            let (r, g, b, alpha) = match *pixel {
                [r, g, b] => (r, g, b, u8::MAX),
                [r, g, b, alpha] => (r, g, b, alpha),
                [grey, alpha] => (grey, grey, grey, alpha),
                _ => (pixel[0], pixel[0], pixel[0], u8::MAX),
            };
            let (mut r, mut g, mut b) = (r as u64, g as u64, b as u64);
            if alpha != u8::MAX {
                self.is_opaque = false;
                let on_white = |colour| 255 - (255 - colour) * alpha as u64 / 255;
                (r, g, b) = (on_white(r), on_white(g), on_white(b));
            }
            if old < room {
                (red, green, blue) = (red + r * old, green + g * old, blue + b * old);
                room -= old;
            } else {
                let whole = [red + r * room, green + g * room, blue + b * room];
                self.narrowed[at..at + 3].copy_from_slice(&whole);
                let rest = old - room;
                (red, green, blue) = (r * rest, g * rest, b * rest);
                (at, room) = (at + 3, new - rest);
            }
        }
    }

    fn gather(&mut self) {
        let (old, new) = (self.to.1, self.from.1);
        let sums = self.gathered.iter_mut().zip(&self.narrowed);
        if old < self.room {
            sums.for_each(|(sum, value)| *sum += value * old);
            self.room -= old;
            return;
        }
        let (area, rest) = (self.from.0 * self.from.1, old - self.room);
        for (sum, value) in sums {
            self.pixels.push(((*sum + value * self.room + area / 2) / area) as u8);
            *sum = value * rest;
        }
        self.room = new - rest;
    }

    pub fn is_opaque(&self) -> bool {
        self.is_opaque
    }

    /// `None` if rows are missing.
    pub fn finish(self) -> Option<RgbImage> {
        RgbImage::from_raw(self.to.0 as u32, self.to.1 as u32, self.pixels)
    }
}

#[test]
fn each_new_pixel_is_the_average_of_the_area_that_it_covers() {
    let mut shrinker = Shrinker::new((3, 3), (2, 2), 1);
    shrinker.add(&[90, 0, 0, 0, 180, 0]);
    shrinker.add(&[0, 0, 225]);
    let greys: Vec<_> = shrinker.finish().unwrap().pixels().map(|pixel| pixel[0]).collect();
    assert_eq!(greys, [60, 20, 20, 120]);
    assert_eq!([shrunk((60_000, 2), 2048), shrunk((30, 40), 2048)], [(2048, 1), (30, 40)]);
}
