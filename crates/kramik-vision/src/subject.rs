//! Finds the photo inside a screenshot, without knowing the photo.

use image::RgbImage;

use crate::picture::Window;
use crate::regions::Mask;

/// At this width, the strokes of text are thinner than a pixel.
const WIDTH: f32 = 96.0;
const TOLERANCE: u8 = 20;
/// A smaller share of the picture is more likely an icon than its subject.
const MIN_SHARE: f32 = 0.02;

/// The box round the largest solid thing that differs from the colour at the ends of its rows.
pub(crate) fn find(screenshot: &RgbImage) -> Window {
    let whole = Window::whole(screenshot);
    let [full_width, full_height] = whole.size();
    let scale = WIDTH / full_width.min(full_height);
    let Some(small) = whole.scaled(screenshot, scale.min(1.0)) else { return whole };
    let (width, height) = (small.width() as usize, small.height() as usize);
    let pixel = |x: usize, y: usize| small.get_pixel(x as u32, y as u32).0;
    let differs =
        |x, y, end| (0..3).any(|at| pixel(x, y)[at].abs_diff(pixel(end, y)[at]) > TOLERANCE);
    let content = Mask::from_fn(width, height, |x, y| differs(x, y, 0) || differs(x, y, width - 1));
    let solid = content.shrunk().grown().grown();
    let largest = solid.regions().into_iter().max_by_key(Vec::len);
    let Some(pixels) = largest.filter(|it| it.len() as f32 > MIN_SHARE * (width * height) as f32)
    else {
        return whole;
    };
    let span = |place: &dyn Fn(usize) -> usize, side: usize, full: f32| {
        let places = || pixels.iter().map(|&at| place(at));
        let enlarge = |at: usize| (at as f32 * full / side as f32) as usize;
        enlarge(places().min().unwrap_or(0))
            ..enlarge(places().max().unwrap_or(0) + 1).min(full as usize)
    };
    Window {
        columns: span(&|at| at % width, width, full_width),
        rows: span(&|at| at / width, height, full_height),
    }
}
