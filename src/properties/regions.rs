//! Labelling against a flood fill, and the smallest size against its definition.

use std::collections::BTreeMap;

use ndarray::{Array3, Array4, Axis};
use proptest::prelude::*;

use super::cases::{Case, Pixel, cases, uniform};
use super::machines::everywhere;
use crate::{Classes, Segmentation};

pub fn neighbours((z, y, x): Pixel, (depth, height, width): Pixel) -> impl Iterator<Item = Pixel> {
    let before = [(z.wrapping_sub(1), y, x), (z, y.wrapping_sub(1), x), (z, y, x.wrapping_sub(1))];
    let around = before.into_iter().chain([(z + 1, y, x), (z, y + 1, x), (z, y, x + 1)]);
    around.filter(move |&(z, y, x)| z < depth && y < height && x < width)
}

pub fn flood(case: &Case, joined: impl Fn(Pixel, Pixel) -> bool) -> Array3<u32> {
    let (mut labels, mut count) = (Array3::zeros(case.dim()), 0);
    for seed in case.valid_pixels() {
        if labels[seed] != 0 {
            continue;
        }
        count += 1;
        labels[seed] = count;
        let mut front = vec![seed];
        while let Some(pixel) = front.pop() {
            for next in neighbours(pixel, case.dim()) {
                if labels[next] == 0 && case.is_valid(next) && joined(pixel, next) {
                    labels[next] = count;
                    front.push(next);
                }
            }
        }
    }
    labels
}

pub fn labels_of(case: &Case, regions: &Segmentation) -> Array3<u32> {
    assert_eq!(regions.count(), regions.labels().fold(0, |most, &label| most.max(label)) as usize);
    case.unfold(regions.labels().to_owned()).remove_axis(Axis(3))
}

/// The pieces of a coarse threshold of the first channel.
pub fn coarse_regions(case: &Case) -> Segmentation {
    let class = |(z, y, x)| {
        if case.is_valid((z, y, x)) { i32::from(case.pixels[[z, y, x, 0]] / 64) } else { -1 }
    };
    let classes = Array3::from_shape_fn(case.dim(), class).into_dyn();
    let classes = if case.is_volume() { classes } else { classes.remove_axis(Axis(0)) };
    Classes::from_labels(&classes, Some(-1)).unwrap().connected()
}

fn absorb_plainly(
    case: &Case,
    levels: &Array4<f32>,
    mut labels: Array3<u32>,
    min_size: usize,
) -> Array3<u32> {
    loop {
        let mut members = BTreeMap::<u32, Vec<Pixel>>::new();
        case.valid_pixels().for_each(|pixel| members.entry(labels[pixel]).or_default().push(pixel));
        let mean = |pixels: &[Pixel], c| {
            pixels.iter().map(|&(z, y, x)| f64::from(levels[[z, y, x, c]])).sum::<f64>()
                / pixels.len() as f64
        };
        let means: BTreeMap<u32, Vec<f64>> = members
            .iter()
            .map(|(&label, pixels)| (label, (0..levels.dim().3).map(|c| mean(pixels, c)).collect()))
            .collect();

        let mut choices = BTreeMap::new();
        for (&label, pixels) in members.iter().filter(|(_, pixels)| pixels.len() < min_size) {
            let distance = |other: &u32| {
                means[&label].iter().zip(&means[other]).map(|(a, b)| (a - b).abs()).sum::<f64>()
            };
            let around = pixels
                .iter()
                .flat_map(|&pixel| neighbours(pixel, case.dim()))
                .map(|pixel| labels[pixel]);
            let nearest = around
                .filter(|&other| other != 0 && other != label)
                .min_by(|a, b| distance(a).total_cmp(&distance(b)));
            choices.extend(nearest.map(|nearest| (label, nearest)));
        }
        if choices.is_empty() {
            return labels;
        }
        let chose = |a: Pixel, b: Pixel| choices.get(&labels[a]) == Some(&labels[b]);
        labels = flood(case, |a, b| labels[a] == labels[b] || chose(a, b) || chose(b, a));
    }
}

proptest! {
    #![proptest_config(super::config(150))]

    #[test]
    fn connected_pieces_are_those_of_a_flood_fill(case in cases()) {
        let class = |(z, y, x): Pixel| case.pixels[[z, y, x, 0]] / 64;
        let regions = everywhere(|| coarse_regions(&case));
        prop_assert_eq!(labels_of(&case, &regions), flood(&case, |a, b| class(a) == class(b)));
    }

    #[test]
    fn small_regions_join_their_nearest_neighbours(case in cases(), min_size in 0..40_usize, seed: u64) {
        // Fractions keep the means from tying, where the oracle's precision would decide.
        let mut random = uniform(seed);
        let levels = case.pixels.map(|&level| f32::from(level.min(254)) + 0.01 + 0.98 * random() as f32);
        let regions = coarse_regions(&case);
        let absorbed = everywhere(|| case.with_samples(&levels, |raster| {
            regions.absorb_small(&raster.with_range(0.0, 255.0).unwrap(), min_size).unwrap()
        }));
        let expected = absorb_plainly(&case, &levels, labels_of(&case, &regions), min_size);
        prop_assert_eq!(labels_of(&case, &absorbed), expected);
    }
}
