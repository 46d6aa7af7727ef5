//! MMA against the paper's steps, done pixel by pixel with no histogram.

use ndarray::{Array4, Axis};
use proptest::prelude::*;

use super::cases::{Case, Pixel, cases};
use super::machines::everywhere;
use super::regions::{flood, labels_of};
use crate::{Mma, Segmenter};

fn mode(values: &[u8], group: &[usize]) -> u8 {
    let mut occurrences = [0; 256];
    group.iter().for_each(|&pixel| occurrences[usize::from(values[pixel])] += 1);
    (0..=255).rev().max_by_key(|&value| occurrences[usize::from(value)]).unwrap()
}

/// Steps 3 to 6 of the paper, for one component.
fn posterize_component(values: &[u8], threshold: u8, bits: u32) -> Vec<u8> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (pixel, value) in values.iter().enumerate() {
        match groups.iter_mut().find(|group| values[group[0]].abs_diff(*value) <= threshold) {
            Some(group) => group.push(pixel),
            None => groups.push(vec![pixel]),
        }
    }
    loop {
        let centroids: Vec<u8> = groups.iter().map(|group| mode(values, group)).collect();
        let mut pairs =
            (0..groups.len()).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
        let similar =
            pairs.find(|&(a, b)| u32::from(centroids[a] ^ centroids[b]) >> (8 - bits) == 0);
        let Some((earlier, later)) = similar else { break };
        let merged = groups.remove(later);
        groups[earlier].extend(merged);
    }
    let mut output = values.to_vec();
    for group in &groups {
        let centroid = mode(values, group);
        group.iter().for_each(|&pixel| output[pixel] = centroid);
    }
    output
}

fn posterize(case: &Case, threshold: u8, bits: u32) -> Array4<u8> {
    let mut output = Array4::zeros(case.pixels.dim());
    for (plane, mut out) in case.pixels.axis_iter(Axis(3)).zip(output.axis_iter_mut(Axis(3))) {
        let values: Vec<u8> = case.valid_pixels().map(|pixel| plane[pixel]).collect();
        for (pixel, centroid) in
            case.valid_pixels().zip(posterize_component(&values, threshold, bits))
        {
            out[pixel] = centroid;
        }
    }
    output
}

proptest! {
    #![proptest_config(super::config(150))]

    #[test]
    fn mma_is_the_papers_method(case in cases(), threshold in 0..20_u8, bits in 0..=8_u32) {
        let mma = Mma::new().threshold(threshold).bits(bits);
        let (picture, classes, regions) = everywhere(|| case.with_raster(|raster| {
            let levels = mma.fit(&raster).unwrap();
            (levels.apply::<u8>(&raster).unwrap(), levels.classify(&raster).unwrap(), mma.segment(&raster).unwrap())
        }));
        let expected = posterize(&case, threshold, bits);
        prop_assert_eq!(&case.unfold(picture), &expected);

        let color = |(z, y, x): Pixel| (0..expected.dim().3).map(|c| expected[[z, y, x, c]]).collect::<Vec<_>>();
        prop_assert_eq!(labels_of(&case, &regions), flood(&case, |a, b| color(a) == color(b)));
        prop_assert_eq!(&classes.connected(), &regions);

        let (labels, mut colors) = (case.unfold(classes.labels().to_owned()), Vec::new());
        for (z, y, x) in case.valid_pixels() {
            let class = colors.iter().position(|seen| *seen == color((z, y, x))).unwrap_or(colors.len());
            colors.resize(colors.len().max(class + 1), color((z, y, x)));
            prop_assert_eq!(labels[[z, y, x, 0]] as usize, class + 1);
        }
        prop_assert_eq!(classes.count(), colors.len());
    }

    #[test]
    fn deep_samples_are_replaced_by_real_ones(case in cases()) {
        let deep = case.pixels.map(|&level| 1000 + 13 * u16::from(level) + u16::from(level % 7));
        let picture = everywhere(|| case.with_samples(&deep, |raster| Mma::new().fit(&raster).unwrap().apply::<u16>(&raster).unwrap()));
        for (before, after) in deep.axis_iter(Axis(3)).zip(case.unfold(picture).axis_iter(Axis(3))) {
            let real: std::collections::HashSet<u16> = case.valid_pixels().map(|pixel| before[pixel]).collect();
            prop_assert!(case.valid_pixels().all(|pixel| real.contains(&after[pixel])));
        }

        // Under this range each sample falls into its own level's bin, so the bytes' result is the answer.
        let binned = case.unfold(case.with_samples(&deep, |raster| {
            let raster = raster.with_range(1003.0, 1003.0 + 13.0 * 255.0).unwrap();
            Mma::new().fit(&raster).unwrap().apply::<u16>(&raster).unwrap()
        }));
        let bytes = case.unfold(case.with_samples(&case.pixels, |raster| {
            let raster = raster.with_range(0.0, 255.0).unwrap();
            Mma::new().fit(&raster).unwrap().apply::<u8>(&raster).unwrap()
        }));
        for (binned, bytes) in binned.axis_iter(Axis(3)).zip(bytes.axis_iter(Axis(3))) {
            prop_assert!(case.valid_pixels().all(|pixel| (binned[pixel] - 1000) / 13 == u16::from(bytes[pixel])));
        }
    }
}
