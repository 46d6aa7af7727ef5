//! Statistics, the graph, outlines and edits, against their definitions.

use std::collections::{BTreeMap, BTreeSet};

use ndarray::{Array2, Array3, ArrayD, Axis};
use proptest::prelude::*;

use super::cases::{Case, Pixel, cases, uniform};
use super::machines::everywhere;
use super::regions::{coarse_regions, flood, labels_of, neighbours};
use crate::{Control, Measurements, Outlines};

/// Labels that ignore the mask, are not connected, and are `gap` apart.
fn loose_labels(case: &Case, gap: u32) -> (Array3<u32>, ArrayD<u32>) {
    let labels = case.pixels.index_axis(Axis(3), 0).map(|&level| u32::from(level / 50) * gap);
    let mut by_columns = labels.t().as_standard_layout().into_owned().reversed_axes().into_dyn();
    if !case.is_volume() {
        by_columns = by_columns.remove_axis(Axis(0));
    }
    (labels, by_columns)
}

fn mean(values: impl Iterator<Item = f64> + Clone) -> f64 {
    values.clone().sum::<f64>() / values.count() as f64
}

fn is_near(found: f64, expected: f64) -> bool {
    approx::abs_diff_eq!(found, expected, epsilon = 1e-4) || (found.is_nan() && expected.is_nan())
}

/// The steps of one pixel's side each that a ring takes.
fn steps(ring: &[[u32; 2]]) -> Vec<[[u32; 2]; 2]> {
    let mut steps = Vec::new();
    for side in ring.windows(2) {
        let mut at = side[0];
        assert!((at[0] == side[1][0]) != (at[1] == side[1][1]));
        while at != side[1] {
            let next = [0, 1]
                .map(|axis| at[axis].wrapping_add_signed(side[1][axis].cmp(&at[axis]) as i32));
            steps.push([std::mem::replace(&mut at, next), next]);
        }
    }
    steps
}

proptest! {
    #![proptest_config(super::config(100))]

    #[test]
    fn statistics_follow_their_definitions(case in cases(), gap in prop::sample::select(&[1, 3, 800_000_000][..])) {
        let ((labels, stored), axes) = (loose_labels(&case, gap), 2 + usize::from(case.is_volume()));
        let values = case.pixels.map(|&level| 1e9 + 0.37 * f64::from(level));
        let spacing = [if case.is_volume() { 4.0 } else { 1.0 }, 0.5, 3.0];
        let measure = || case.with_samples(&values, |raster| {
            Measurements::of(&stored, &raster.with_spacing(&spacing[3 - axes..]).unwrap(), &Control::new()).unwrap()
        });
        everywhere(|| format!("{:?}", measure()));

        let mut members = BTreeMap::<u32, Vec<Pixel>>::new();
        labels.indexed_iter().filter(|(_, label)| **label != 0).for_each(|(pixel, &label)| members.entry(label).or_default().push(pixel));
        let (found, size) = (measure(), spacing.iter().product::<f64>());
        prop_assert!(found.iter().map(|region| region.label()).eq(members.keys().copied()));
        for (&label, pixels) in &members {
            let (region, mut borders) = (&found[label], BTreeMap::<u32, f64>::new());
            prop_assert_eq!(region.area(), size * pixels.len() as f64);
            for (axis, step) in spacing.iter().enumerate().skip(3 - axes) {
                let places = pixels.iter().map(|&pixel| <[usize; 3]>::from(pixel)[axis]);
                prop_assert_eq!(&region.bounds()[axis + axes - 3], &(places.clone().min().unwrap()..places.clone().max().unwrap() + 1));
                prop_assert!(is_near(region.centroid()[axis + axes - 3], step * mean(places.map(|at| at as f64))));
            }
            for (pixel, other) in pixels.iter().flat_map(|&pixel| neighbours(pixel, case.dim()).map(move |other| (pixel, other))) {
                *borders.entry(labels[other]).or_default() += size / spacing[usize::from(pixel.1 != other.1) + 2 * usize::from(pixel.2 != other.2)];
            }
            let all_sides: f64 = spacing[3 - axes..].iter().map(|step| 2.0 * size / step).sum();
            prop_assert_eq!(region.perimeter(), all_sides * pixels.len() as f64 - borders.remove(&label).unwrap_or(0.0));
            borders.remove(&0);
            prop_assert_eq!(region.neighbours(), Vec::from_iter(borders));

            for c in 0..case.channels.count() {
                let own = pixels.iter().filter(|&&pixel| case.is_valid(pixel)).map(|&(z, y, x)| values[[z, y, x, c]] - 1e9);
                let centre = mean(own.clone());
                prop_assert!(is_near(region.mean()[c] - 1e9, centre));
                prop_assert!(is_near(region.variance()[c], mean(own.clone().map(|value| (value - centre).powi(2)))));
                prop_assert!(is_near(region.min()[c] - 1e9, own.clone().fold(f64::NAN, f64::min)));
                prop_assert!(is_near(region.max()[c] - 1e9, own.fold(f64::NAN, f64::max)));
            }
        }
    }

    #[test]
    fn outlines_are_simple_rings_that_draw_the_labels(case in cases().prop_filter("an image", |case| !case.is_volume())) {
        let ((labels, stored), (_, height, width)) = (loose_labels(&case, 7), case.dim());
        let outlines = everywhere(|| Outlines::of(&stored, &Control::new()).unwrap());
        let unmasked = Case { mask: Some(labels.map(|&label| label != 0)), ..case };
        let pieces = flood(&unmasked, |a, b| labels[a] == labels[b]);
        prop_assert_eq!(outlines.polygons().count(), pieces.fold(0, |most, &piece| most.max(piece)) as usize);
        prop_assert!(outlines.polygons().is_sorted_by_key(|polygon| polygon.label()));

        // Each upward step enters its region from the left, and each downward step leaves it.
        let (mut drawn, mut sides) = (Array2::<i64>::zeros((height, width + 1)), BTreeSet::new());
        for polygon in outlines.polygons() {
            for (index, ring) in [polygon.exterior()].into_iter().chain(polygon.holes()).enumerate() {
                let (steps, mut area) = (steps(ring), 0);
                prop_assert_eq!(ring.first(), ring.last());
                prop_assert_eq!(steps.iter().map(|[from, _]| from).collect::<BTreeSet<_>>().len(), steps.len());
                for [[x, from], [_, to]] in steps.into_iter().filter(|[from, to]| from[1] != to[1]) {
                    let rise = i64::from(from) - i64::from(to);
                    drawn[[from.min(to) as usize, x as usize]] += rise * i64::from(polygon.label());
                    area -= rise * i64::from(x);
                }
                prop_assert_eq!(area > 0, index == 0);
                sides.extend(ring.windows(2).map(|side| [side[0], side[1]]));
            }
        }
        drawn.accumulate_axis_inplace(Axis(1), |left, here| *here += left);
        prop_assert!(labels.indexed_iter().all(|((_, y, x), &label)| drawn[[y, x]] == i64::from(label)));
        let all_steps: BTreeSet<_> = sides.iter().flat_map(|side| steps(side)).collect();
        for side in &sides {
            let is_shared = steps(side).iter().any(|&[from, to]| all_steps.contains(&[to, from]));
            prop_assert_eq!(sides.contains(&[side[1], side[0]]), is_shared);
        }
    }

    #[test]
    fn edits_are_numbered_anew(case in cases(), seed: u64) {
        let (regions, mut random) = (coarse_regions(&case), uniform(seed));
        let labels = labels_of(&case, &regions);
        let chosen: Vec<bool> = (0..=regions.count()).map(|label| label > 0 && random() < 0.5).collect();
        let is_chosen = |label: u32| chosen[label as usize];

        let kept = Case { mask: Some(labels.mapv(is_chosen)), ..case.clone() };
        prop_assert_eq!(labels_of(&case, &regions.filter(is_chosen)), flood(&kept, |a, b| labels[a] == labels[b]));
        let merged = regions.merge_where(|a, b| a < b && is_chosen(a) && is_chosen(b));
        let expected = flood(&case, |a, b| labels[a] == labels[b] || (is_chosen(labels[a]) && is_chosen(labels[b])));
        prop_assert_eq!(labels_of(&case, &merged), expected);
    }
}
