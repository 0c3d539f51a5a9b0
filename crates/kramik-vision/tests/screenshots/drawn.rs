//! Stories about drawn goods, which need no corpus.

use std::sync::Arc;

use fastrand::Rng;
use image::{Rgb, RgbImage};
use kramik_vision::{Fingerprint, Index, Verdict};

use crate::phone::{self, KINDS, Kind};

/// A patterned oval on white. The seed gives the design.
pub fn goods(seed: u64) -> RgbImage {
    let (mut rng, mut photo) =
        (Rng::with_seed(seed), RgbImage::from_pixel(600, 600, Rgb([255; 3])));
    phone::paint(&mut photo, [40, 20, 520, 560], phone::any_colour(&mut rng), |u, v| {
        u * u + v * v < 1.0
    });
    for _ in 0..120 {
        let place = [rng.u32(90..460), rng.u32(80..470), rng.u32(12..60), rng.u32(12..60)];
        let slant = phone::between(&mut rng, -1.0, 1.0);
        phone::paint(&mut photo, place, phone::any_colour(&mut rng), |u, v| {
            (u + slant * v).abs() + v * v < 0.9
        });
    }
    photo
}

fn shop(photos: &[RgbImage]) -> Index {
    Index::new(photos.iter().map(|it| Arc::new(Fingerprint::of_photo(it).unwrap())).collect())
}

fn search(index: &Index, kind: Kind, photo: &RgbImage) -> Verdict {
    index.search(&phone::decoded(&phone::send(kind, photo, &mut Rng::with_seed(3))))
}

#[test]
fn a_photo_is_found_in_every_kind_of_picture_and_other_goods_in_none() {
    let photos = [1, 2, 3].map(goods);
    let index = shop(&photos);
    for kind in KINDS {
        assert_eq!(search(&index, kind, &photos[1]).sure, [1], "{kind:?}");
        assert_eq!(search(&index, kind, &goods(4)), Verdict::default(), "{kind:?}");
    }
}

#[test]
fn another_colour_is_only_plausible_unless_the_shop_has_it_too() {
    let (sold, mut other) = (goods(1), goods(1));
    other.pixels_mut().for_each(|pixel| pixel.0.swap(0, 2));
    let alone = search(&shop(std::slice::from_ref(&sold)), Kind::LightFeed, &other);
    assert_eq!(alone, Verdict { sure: vec![], plausible: vec![0] });
    assert_eq!(search(&shop(&[sold, other.clone()]), Kind::LightFeed, &other).sure, [1]);
}

#[test]
fn every_tile_of_a_grid_is_plausible_and_none_is_sure() {
    let photos = [1, 2, 3, 4].map(goods);
    let grid =
        phone::grid(&[&photos[0], &goods(5), &photos[2], &photos[3]], &mut Rng::with_seed(1));
    let mut verdict = shop(&photos).search(&phone::decoded(&grid));
    verdict.plausible.sort_unstable();
    assert_eq!(verdict, Verdict { sure: vec![], plausible: vec![0, 2, 3] });
}

#[test]
fn a_learnt_screenshot_matches_its_goods_and_not_the_app_around_them() {
    let learnt = phone::decoded(&phone::send(Kind::DarkFeed, &goods(1), &mut Rng::with_seed(3)));
    let index = Index::new(vec![Arc::new(Fingerprint::of_screenshot(&learnt).unwrap())]);
    let later = phone::send(Kind::LightFeed, &goods(1), &mut Rng::with_seed(8));
    assert_eq!(index.search(&phone::decoded(&later)).sure, [0]);
    assert_eq!(search(&index, Kind::DarkFeed, &goods(2)).sure, [0; 0]);
}

#[test]
fn tiny_narrow_and_blank_pictures_match_nothing() {
    let index = shop(&[goods(1)]);
    for (width, height) in [(1, 1), (1600, 2), (40, 1600), (49, 49), (64, 1600), (500, 500)] {
        let mut rng = Rng::with_seed(1);
        let noise = RgbImage::from_fn(width, height, |_, _| phone::any_colour(&mut rng));
        for picture in [noise, RgbImage::new(width, height)] {
            assert_eq!(index.search(&picture), Verdict::default(), "{width} x {height}");
            let prints = [Fingerprint::of_photo(&picture), Fingerprint::of_screenshot(&picture)];
            let own = Index::new(prints.into_iter().flatten().map(Arc::new).collect());
            assert_eq!(own.search(&goods(1)), Verdict::default(), "{width} x {height}");
        }
    }
}

#[test]
fn a_fingerprint_survives_storage_and_a_cut_one_is_refused() {
    let print = Fingerprint::of_photo(&goods(1)).unwrap();
    assert_eq!(Fingerprint::from_bytes(print.as_bytes().to_vec()).as_ref(), Some(&print));
    assert_eq!(Fingerprint::from_bytes(print.as_bytes()[..100].to_vec()), None);
}
