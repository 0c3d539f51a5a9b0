//! Measures the matcher on public product photos, a quarter of which the shop does not have.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use fastrand::Rng;
use image::{Rgb, RgbImage};
use kramik_vision::{Fingerprint, Index};

use crate::phone::{self, KINDS};

struct Photo {
    /// `DESIGN-COLOUR`.
    name: String,
    image: RgbImage,
}

impl Photo {
    fn design(&self) -> &str {
        self.name.split('-').next().unwrap()
    }
}

fn photos() -> Vec<Photo> {
    let corpus = std::env::var("KRAMIK_CORPUS").expect("KRAMIK_CORPUS names the corpus folder");
    let mut paths: Vec<_> =
        std::fs::read_dir(corpus + "/photos").unwrap().map(|it| it.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == "jpg"));
    paths.sort();
    let read = |path: &std::path::PathBuf| Photo {
        name: path.file_stem().unwrap().to_string_lossy().into(),
        image: image::open(path).unwrap().into_rgb8(),
    };
    paths.iter().map(read).collect()
}

/// Puts the goods, smaller, on one busy backdrop with one watermark, as many shops do.
fn staged(photo: &RgbImage) -> RgbImage {
    let mut rng = Rng::with_seed(1);
    let mut stage = RgbImage::from_pixel(800, 800, Rgb([190, 170, 150]));
    for _ in 0..150 {
        let place = [rng.u32(..780), rng.u32(..780), rng.u32(10..90), rng.u32(10..90)];
        phone::paint(&mut stage, place, phone::any_colour(&mut rng), |u, v| u * u + v * v < 1.2);
    }
    for (x, y, pixel) in phone::resized(photo, 420).enumerate_pixels() {
        if pixel.0.iter().any(|&it| it < 245) {
            stage.put_pixel(x + 190, y + 120, *pixel);
        }
    }
    phone::write(&mut stage, &mut rng, [200, 700, 400, 50], Rgb([255; 3]));
    stage
}

#[derive(Debug, Default)]
struct Tally {
    sold: usize,
    right: usize,
    offered: usize,
    unsold: usize,
    wrong: usize,
}

/// Sends `each` pictures of every photo of one half of the designs, and prints how they fared.
fn measure(photos: &[Photo], each: usize) -> Tally {
    let is_tuning = std::env::var("KRAMIK_TUNING").is_ok();
    let mut rng = Rng::with_seed(15);
    let mut shop: Vec<_> = photos.iter().collect();
    rng.shuffle(&mut shop);
    shop.truncate(photos.len() * 3 / 4);
    let started = Instant::now();
    let prints: Vec<_> =
        shop.iter().map(|it| Arc::new(Fingerprint::of_photo(&it.image).unwrap())).collect();
    let largest = prints.iter().map(|it| it.as_bytes().len()).max().unwrap();
    println!("{:?} and at most {largest} bytes a photo", started.elapsed() / shop.len() as u32);
    assert!(largest < 50_000);
    let index = Index::new(prints);

    let designs: Vec<_> = photos.chunk_by(|a, b| a.design() == b.design()).collect();
    let half = designs.into_iter().skip(usize::from(!is_tuning)).step_by(2).flatten();
    let (mut tally, mut missed, mut times) = (Tally::default(), BTreeMap::new(), Vec::new());
    for (at, photo) in half.enumerate() {
        let is_sold = shop.iter().any(|it| it.name == photo.name);
        for &kind in KINDS.iter().cycle().skip(at * each).take(each) {
            let sent = phone::send(kind, &photo.image, &mut rng);
            let started = Instant::now();
            let verdict = index.search(&phone::decoded(&sent));
            times.push(started.elapsed());
            let names = |all: &[usize]| all.iter().map(|&at| &*shop[at].name).collect::<Vec<_>>();
            let (sure, plausible) = (names(&verdict.sure), names(&verdict.plausible));
            let is_priced = !sure.is_empty()
                && verdict
                    .sure
                    .iter()
                    .all(|&at| shop[at].design() == shop[verdict.sure[0]].design());
            let is_right = is_priced && sure.contains(&&*photo.name);
            *(if is_sold { &mut tally.sold } else { &mut tally.unsold }) += 1;
            tally.right += usize::from(is_right);
            tally.offered += usize::from(
                !is_right && sure.iter().chain(&plausible).any(|it| **it == photo.name),
            );
            tally.wrong += usize::from(is_priced && !is_right);
            if is_right != is_sold || is_priced != is_right {
                *missed.entry(kind).or_insert(0) += 1;
                println!("{} ({is_sold}) as {kind:?}: {sure:?}, or {plausible:?}", photo.name);
            }
        }
    }
    times.sort();
    println!("{tally:?}; missed {missed:?}; median {:?}", times[times.len() / 2]);
    tally
}

#[test]
#[ignore = "needs the corpus"]
fn screenshots_of_the_corpus_are_recognised() {
    let tally = measure(&photos(), KINDS.len());
    assert!(tally.right * 100 >= tally.sold * 95 && tally.wrong * 100 < tally.sold + tally.unsold);
}

#[test]
#[ignore = "needs the corpus"]
fn a_shared_backdrop_and_watermark_give_no_wrong_price() {
    let stage = |photo: Photo| Photo { image: staged(&photo.image), ..photo };
    let tally = measure(&photos().into_iter().map(stage).collect::<Vec<_>>(), 2);
    assert!(tally.right * 100 >= tally.sold * 80 && tally.wrong * 100 < tally.sold + tally.unsold);
}
