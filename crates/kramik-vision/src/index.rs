//! Finds the photos whose features are like a picture's, without looking at every feature.
//!
//! Each code is filed under each of its eight 16-bit parts. Two codes that are nearly alike almost
//! always share a part, once its least sure bits have been tried both ways.

use std::sync::Arc;

use image::RgbImage;

use crate::Fingerprint;
use crate::features::{self, BITS, Feature};
use crate::fingerprint::has_room;
use crate::picture::{Picture, Window, brightness};
use crate::placement::{self, Pair, Placement};
use crate::verdict::{self, Verdict};

const PARTS: usize = 8;
const PART_BITS: usize = BITS / PARTS;
const PICTURE_SIDE: f32 = 480.0;
const MOST_PICTURE_PIXELS: f32 = 560_000.0;
const FINEST_FEATURES: usize = 600;
const MAX_DISTANCE: u32 = 30;
/// A photo whose feature is this much further than the nearest is no rival to it.
const RIVAL_DISTANCE: u32 = 9;
const MOST_RIVALS: usize = 12;
/// A patch as common as this says nothing, and would take most of the time.
const MOST_IN_BUCKET: usize = 400;
const MOST_PLACED: usize = 120;

pub struct Index {
    photos: Vec<Arc<Fingerprint>>,
    /// The codes of all photos, one photo after another.
    codes: Vec<u128>,
    /// Where each photo's codes begin.
    firsts: Vec<u32>,
    tables: Vec<Table>,
    /// A small shop uses only some bits of each part, and so has smaller tables.
    key_bits: usize,
}

struct Table {
    /// Where each key's entries begin, and then where the last one's end.
    starts: Vec<u32>,
    /// Positions in `codes`.
    entries: Vec<u32>,
}

fn key(code: u128, part: usize, bits: usize) -> usize {
    (code >> (part * PART_BITS)) as usize & ((1 << bits) - 1)
}

impl Table {
    fn new(codes: &[u128], part: usize, bits: usize) -> Self {
        let mut starts = vec![0_u32; (1 << bits) + 1];
        codes.iter().for_each(|&code| starts[key(code, part, bits)] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut entries = vec![0; codes.len()];
        for (at, &code) in codes.iter().enumerate() {
            let start = &mut starts[key(code, part, bits)];
            *start -= 1;
            entries[*start as usize] = at as u32;
        }
        Self { starts, entries }
    }

    fn bucket(&self, key: usize) -> &[u32] {
        &self.entries[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}

impl Index {
    /// A [`Verdict`] names photos by their position in `photos`.
    pub fn new(photos: Vec<Arc<Fingerprint>>) -> Self {
        let (mut codes, mut firsts) = (Vec::new(), Vec::new());
        for photo in &photos {
            firsts.push(codes.len() as u32);
            codes.extend(photo.codes());
        }
        codes.shrink_to_fit();
        let key_bits = ((codes.len() / 16).max(2).ilog2() as usize).min(PART_BITS);
        let tables = (0..PARTS).map(|part| Table::new(&codes, part, key_bits)).collect();
        Self { photos, codes, firsts, tables, key_bits }
    }

    pub fn search(&self, image: &RgbImage) -> Verdict {
        if self.photos.is_empty() || !has_room(image) {
            return Verdict::default();
        }
        let content = Window::whole(image).trimmed(image);
        let [width, height] = content.size();
        let scale =
            (PICTURE_SIDE / width.min(height)).min((MOST_PICTURE_PIXELS / (width * height)).sqrt());
        let Some(scaled) = content.scaled(image, scale) else { return Verdict::default() };
        let placed = self.place(&features::detect(&brightness(&scaled), FINEST_FEATURES));
        verdict::judge(&self.photos, &Picture::of(&scaled, scale.max(1.0)), &placed)
    }

    /// The photos that could be in the picture, each with its place and support, the likeliest first.
    fn place(&self, features: &[Feature]) -> Vec<(usize, Placement, f32)> {
        let mut pairs: Vec<(usize, u32, Pair)> = Vec::new();
        for feature in features {
            let rivals = self.nearest(feature);
            let weight = 1.0 / (rivals.len() as f32).sqrt();
            pairs.extend(rivals.into_iter().take(MOST_RIVALS).map(|(distance, photo, at)| {
                let in_photo = self.photos[photo].spot(at);
                (photo, distance, Pair { in_photo, in_picture: feature.spot, weight })
            }));
        }
        pairs.sort_by_key(|&(photo, distance, _)| (photo, distance));
        let votes = |pairs: &[(usize, u32, Pair)]| pairs.iter().map(|it| it.2.weight).sum::<f32>();
        let mut by_photo: Vec<_> =
            pairs.chunk_by(|a, b| a.0 == b.0).map(|it| (votes(it), it)).collect();
        by_photo.sort_by(|a, b| b.0.total_cmp(&a.0));
        let place = |(_, pairs): &(f32, &[(usize, u32, Pair)])| {
            let (placement, support) =
                placement::find(&pairs.iter().map(|it| it.2).collect::<Vec<_>>())?;
            Some((pairs[0].0, placement, support))
        };
        let mut placed: Vec<_> = by_photo.iter().take(MOST_PLACED).filter_map(place).collect();
        placed.sort_by(|a, b| b.2.total_cmp(&a.2));
        placed
    }

    /// The distance, photo and position of each photo's nearest feature, the nearest first.
    fn nearest(&self, feature: &Feature) -> Vec<(u32, usize, usize)> {
        let (code, mut near) = (feature.code(), Vec::new());
        for (part, table) in self.tables.iter().enumerate() {
            let sureness = &feature.description[part * PART_BITS..][..self.key_bits];
            let least_sure = |but: Option<usize>| {
                let others = (0..self.key_bits).filter(|&bit| Some(bit) != but);
                others.min_by(|&a, &b| sureness[a].abs().total_cmp(&sureness[b].abs()))
            };
            let first = least_sure(None);
            let [first, second] =
                [first, least_sure(first)].map(|bit| bit.map_or(0, |bit| 1 << bit));
            for flips in [0, first, second, first | second] {
                let bucket = table.bucket(key(code, part, self.key_bits) ^ flips);
                let distances = bucket
                    .iter()
                    .take(MOST_IN_BUCKET)
                    .map(|&at| ((self.codes[at as usize] ^ code).count_ones(), at));
                near.extend(distances.filter(|&(distance, _)| distance <= MAX_DISTANCE));
            }
        }
        let furthest = near.iter().map(|it| it.0).min().unwrap_or(0) + RIVAL_DISTANCE;
        let locate = |(distance, at): (u32, u32)| {
            let photo = self.firsts.partition_point(|&first| first <= at) - 1;
            (distance, photo, (at - self.firsts[photo]) as usize)
        };
        let mut near: Vec<_> = near.into_iter().filter(|it| it.0 <= furthest).map(locate).collect();
        near.sort_unstable_by_key(|&(distance, photo, _)| (photo, distance));
        near.dedup_by_key(|it| it.1);
        near.sort_unstable();
        near
    }
}
