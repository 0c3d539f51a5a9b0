//! Times indexing and searching, in shops of 250 and of 5,000 photos.
//!
//! The corpus is smaller than that. So each further photo is a corpus photo mirrored, turned and
//! sheared, which gives it features of its own.

#[path = "../tests/screenshots/phone.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod phone;

use std::sync::Arc;
use std::time::{Duration, Instant};

use fastrand::Rng;
use image::{Rgb, RgbImage};
use kramik_vision::{Fingerprint, Index};

const SEARCHES: usize = 120;

fn distorted(photo: &RgbImage, rng: &mut Rng) -> RgbImage {
    let (sin, cos) = phone::between(rng, 0.3, 6.0).sin_cos();
    let (shear, mirror) = (phone::between(rng, -0.4, 0.4), if rng.bool() { 1.0 } else { -1.0 });
    let [across, down] = [photo.width(), photo.height()].map(|side| side as f32 / 2.0);
    RgbImage::from_fn(photo.width(), photo.height(), |x, y| {
        let (u, v) = (mirror * (x as f32 - across) + shear * (y as f32 - down), y as f32 - down);
        let [x, y] =
            [u * cos - v * sin + across, u * sin + v * cos + down].map(|it| it as i32 as u32);
        photo.get_pixel_checked(x, y).copied().unwrap_or(Rgb([255; 3]))
    })
}

fn main() {
    let corpus = std::env::var("KRAMIK_CORPUS").expect("KRAMIK_CORPUS names the corpus folder");
    let paths = std::fs::read_dir(corpus + "/photos").unwrap().map(|it| it.unwrap().path());
    let mut paths: Vec<_> =
        paths.filter(|it| it.extension().is_some_and(|it| it == "jpg")).collect();
    paths.sort();
    let photos: Vec<_> = paths.iter().map(|it| image::open(it).unwrap().into_rgb8()).collect();
    let (mut rng, mut prints, mut indexing) = (Rng::with_seed(1), Vec::new(), Duration::ZERO);
    for size in [250, 5000] {
        while prints.len() < size {
            let own = &photos[prints.len() % photos.len()];
            let photo =
                if prints.len() < photos.len() { own.clone() } else { distorted(own, &mut rng) };
            let started = Instant::now();
            prints.push(Arc::new(Fingerprint::of_photo(&photo).unwrap()));
            indexing += started.elapsed();
        }
        let largest = prints.iter().map(|it| it.as_bytes().len()).max().unwrap();
        let started = Instant::now();
        let (index, building) = (Index::new(prints.clone()), started.elapsed());
        let (mut times, mut found) = (Vec::new(), 0);
        for (at, &kind) in phone::KINDS.iter().cycle().take(SEARCHES).enumerate() {
            let sent = phone::send(kind, &photos[at], &mut rng);
            let started = Instant::now();
            found += usize::from(index.search(&phone::decoded(&sent)).sure.contains(&at));
            times.push(started.elapsed());
        }
        times.sort();
        println!(
            "{size} photos: {:.0?} and at most {largest} bytes each, {building:.0?} to build the index; \
             decoding and search, median {:.0?}, slowest {:.0?}; {found} of {SEARCHES} found",
            indexing / size as u32,
            times[SEARCHES / 2],
            times[SEARCHES - 1],
        );
    }
}
