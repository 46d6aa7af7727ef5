//! What every hierarchy must keep to, and the region graph against a count of pixel pairs.

use std::collections::{BTreeMap, BTreeSet};

use ndarray::{Array3, Array4, Axis};
use proptest::prelude::*;

use super::cases::{Case, cases, uniform};
use super::machines::everywhere;
use super::regions::{coarse_regions, flood, labels_of, neighbours};
use crate::exec::Exec;
use crate::{Hierarchy, Raster, Segmenter, Subject, SupTree, regions};

/// Any subject, with or without a size.
fn methods() -> impl Strategy<Value = SupTree> {
    let subjects =
        [Subject::Auto, Subject::Photo, Subject::Blobs, Subject::Membranes, Subject::Graphics];
    (prop::sample::select(subjects.to_vec()), prop::option::weighted(0.3, 2.0..150.0)).prop_map(
        |(subject, size)| size.into_iter().fold(SupTree::new().subject(subject), SupTree::size),
    )
}

fn sizes(labels: &Array3<u32>) -> BTreeMap<u32, usize> {
    let mut sizes = BTreeMap::new();
    labels.iter().for_each(|&label| *sizes.entry(label).or_default() += 1);
    sizes
}

fn check_cuts(case: &Case, tree: &Hierarchy, min_size: usize) -> Result<(), TestCaseError> {
    let (islands, (fewest, most)) = (flood(case, |_, _| true), tree.counts().into_inner());
    prop_assert_eq!(&labels_of(case, &tree.cut(1.0).unwrap()), &islands);
    let (island_sizes, mut coarser) = (sizes(&islands), islands.clone());
    for count in [fewest, (3 * fewest + most) / 4, (fewest + most) / 2, most] {
        let regions = tree.cut_to(count).unwrap();
        let labels = labels_of(case, &regions);
        prop_assert_eq!(regions.count(), count);
        // This holds just if regions are connected, numbered in raster order and inside coarser ones.
        prop_assert_eq!(
            &labels,
            &flood(case, |a, b| labels[a] == labels[b] && coarser[a] == coarser[b])
        );
        let sizes = sizes(&labels);
        prop_assert!(
            case.valid_pixels()
                .all(|pixel| sizes[&labels[pixel]] >= min_size.min(island_sizes[&islands[pixel]]))
        );
        coarser = labels;
    }

    let strength = case.unfold(tree.border_strength()).remove_axis(Axis(3));
    for level in [0.0, 0.3, 0.5, 0.6] {
        let labels = labels_of(case, &tree.cut(level).unwrap());
        for (pixel, &label) in labels.indexed_iter() {
            let mut earlier = neighbours(pixel, case.dim()).filter(|&other| other < pixel);
            let is_border =
                label != 0 && earlier.any(|other| labels[other] != 0 && labels[other] != label);
            prop_assert_eq!(f64::from(strength[pixel]) > level, is_border);
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(super::config(100))]

    #[test]
    fn cuts_are_exact_connected_and_nested(case in cases(), min_size in prop_oneof![Just(1), 2..60_usize], leaves in prop_oneof![Just(0), 1..400_usize], method in methods()) {
        let method = method.min_size(min_size).leaves(leaves);
        let (regions, _) = everywhere(|| case.with_raster(|raster| {
            (method.segment(&raster).unwrap(), method.hierarchy(&raster).unwrap().border_strength())
        }));
        let tree = case.with_raster(|raster| method.hierarchy(&raster).unwrap());
        prop_assert_eq!(tree.cut(Hierarchy::DEFAULT_LEVEL).unwrap(), regions);
        prop_assert!(min_size > 1 || *tree.counts().end() >= leaves.min(case.valid_pixels().count()));
        check_cuts(&case, &tree, min_size)?;

        let over = case.with_raster(|raster| method.hierarchy_over(&coarse_regions(&case), &raster).unwrap());
        check_cuts(&case, &over, min_size)?;
    }

    #[test]
    fn objects_are_regions_of_the_default_cut(case in cases(), method in methods(), min_size in 1..30_usize) {
        let method = method.objects(true);
        let objects = everywhere(|| case.with_raster(|raster| method.clone().min_size(min_size).segment(&raster).unwrap()));
        let regions = case.with_raster(|raster| method.hierarchy(&raster).unwrap().cut(Hierarchy::DEFAULT_LEVEL).unwrap());
        let kept: BTreeSet<u32> = regions.as_slice().iter().zip(objects.as_slice()).filter(|(_, object)| **object != 0).map(|(region, _)| *region).collect();
        prop_assert_eq!(&regions.filter(|label| kept.contains(&label)), &objects);
        prop_assert_eq!(objects.count(), kept.len());
        prop_assert!(sizes(&labels_of(&case, &objects)).iter().all(|(&label, &size)| label == 0 || size >= min_size));
    }

    #[test]
    fn borders_are_the_pairs_of_unlike_neighbours(case in cases()) {
        let regions = coarse_regions(&case);
        let (labels, mut expected) = (labels_of(&case, &regions), BTreeMap::new());
        for (pixel, &label) in labels.indexed_iter() {
            for other in neighbours(pixel, case.dim()).filter(|&other| labels[other] > label) {
                *expected.entry([label, labels[other]]).or_default() += 1;
            }
        }
        let mut found = everywhere(|| case.with_raster(|raster| Exec::run_to_end(|exec| {
            let borders = regions::borders(&regions.runs_over(&raster, exec)?, 0, exec, |_, contact| contact.columns.len())?;
            Ok(borders.iter().map(|border| (border.regions, border.total)).collect::<Vec<_>>())
        })));
        found.sort_unstable();
        prop_assert_eq!(found, expected.into_iter().collect::<Vec<_>>());
    }
}

/// Only large inputs are shrunk to cells and enlarged again.
#[test]
fn shrunken_pictures_and_volumes_are_the_same_everywhere() {
    for (depth, height, width, channels) in [(1, 701, 1003, 3), (61, 203, 197, 1)] {
        let mut random = uniform(1);
        let part = |z: usize, y: usize, x: usize| usize::from(3 * x + z > 2 * y + 100);
        let pixels = Array4::from_shape_fn((depth, height, width, channels), |(z, y, x, _)| {
            (60 + 100 * part(z, y, x)) as u8 + (20.0 * random()) as u8
        });
        let keep = Array3::from_shape_fn((depth, height, width), |(_, y, x)| {
            !(50..61).contains(&y) || x < 150
        });
        let raster = Raster::volume(&pixels, crate::Channels::Bands(channels))
            .unwrap()
            .with_mask(&keep)
            .unwrap();
        let labels = everywhere(|| crate::segment(&raster).unwrap()).into_labels();
        let wrong = keep
            .indexed_iter()
            .filter(|&((z, y, x), &keep)| {
                labels[[z, y, x]] as usize != usize::from(keep) * (1 + part(z, y, x))
            })
            .count();
        assert!(wrong * 2000 < keep.len(), "{wrong} pixels are wrong");
    }
}
