//! Scenes in tiles, against one call on the whole.

mod common;

use std::ops::Range;

use approx::assert_relative_eq;
use common::{balls, message, scene};
use modeseg::ndarray::{
    Array2, Array3, ArrayBase, ArrayD, ArrayView, Axis, Data, Dimension, Slice,
};
use modeseg::scene::{Scene, Tiling, Totals, is_blank, sample_windows};
use modeseg::{Classes, Control, Measurements, Raster, Segmenter, Subject, SupTree, metrics};
use proptest::prelude::*;

fn part<'a, S: Data, D: Dimension>(
    array: &'a ArrayBase<S, D>,
    ranges: &[Range<usize>],
) -> ArrayView<'a, S::Elem, D> {
    array.slice_each_axis(|axis| Slice::from(ranges[axis.axis.0].clone()))
}

fn raster<'a>(voxels: ArrayView<'a, f32, modeseg::ndarray::Ix3>) -> Raster<'a> {
    Raster::grey_volume(voxels).unwrap()
}

fn survey(tree: &SupTree, voxels: &Array3<f32>) -> Scene {
    Scene::survey(tree, voxels.shape(), &raster(voxels.view()), &Control::new()).unwrap()
}

/// Also checks that the labels are 1 to n, and each connected.
fn tiled(scene: &Scene, voxels: &Array3<f32>) -> ArrayD<u32> {
    let tiles = Vec::from_iter(scene.tiling().tiles());
    let (pieces, edges): (Vec<_>, Vec<_>) = tiles
        .iter()
        .map(|tile| {
            scene
                .segment(tile.index(), &raster(part(voxels, tile.window())), &Control::new())
                .unwrap()
        })
        .unzip();
    let seams = tiles.iter().map(|tile| {
        scene.stitch(&edges[tile.index()], tile.next().iter().map(|&next| &edges[next])).unwrap()
    });
    let numbers = scene.join(&Vec::from_iter(seams)).unwrap();
    let mut labels = ArrayD::from_elem(voxels.shape(), u32::MAX);
    for ((tile, pieces), numbers) in tiles.iter().zip(pieces).zip(&numbers) {
        let mut core =
            labels.slice_each_axis_mut(|axis| Slice::from(tile.core()[axis.axis.0].clone()));
        core.assign(&pieces.paint(numbers).unwrap());
    }
    let (count, classes) =
        (numbers.last().unwrap().count() as usize, Classes::from_labels(&labels, Some(0)).unwrap());
    assert_eq!(
        [classes.count(), classes.connected().count(), *labels.iter().max().unwrap() as usize],
        [count; 3]
    );
    labels
}

fn noisy(truth: &Array3<u32>, level: impl Fn(u32) -> f32, noise: f32) -> Array3<f32> {
    let mut gaussian = scene::gaussian(1);
    truth.map(|&label| level(label) + noise * gaussian() as f32)
}

#[test]
fn objects_are_those_of_one_call_in_images_and_volumes() {
    for (shape, diameter, tile) in
        [([1, 330, 410], 19.0, [1, 90, 101]), ([60, 70, 90], 11.0, [33, 40, 47])]
    {
        // One end is dim, which a tile by itself would stretch.
        let mut voxels = noisy(
            &balls(shape, diameter, 1.0),
            |label| if label == 0 { 300.0 } else { 900.0 },
            40.0,
        );
        voxels
            .indexed_iter_mut()
            .for_each(|((_, _, x), value)| *value *= 0.4 + x as f32 / shape[2] as f32);
        let tree = SupTree::new().objects(true);
        let whole = tree.segment(&raster(voxels.view())).unwrap();
        let scene =
            survey(&tree, &voxels).with_overlap(&[25; 3]).unwrap().with_tile(&tile).unwrap();
        assert!(scene.tiling().count() >= 8 && scene.size() == whole.size() && whole.count() > 50);
        let ap = metrics::score_objects(&tiled(&scene, &voxels), &whole.labels()).unwrap().ap75();
        assert!(ap >= 0.97, "{shape:?}: AP75 {ap}");
    }
}

#[test]
fn regions_of_a_size_are_those_of_one_call() {
    let voxels = noisy(&common::cells([1, 400, 400], 50), |label| (label * 37 % 200) as f32, 6.0);
    for size in [12.0, 25.0] {
        let tree = SupTree::new().size(size);
        let scene = survey(&tree, &voxels).with_tile(&[1, 130, 130]).unwrap();
        let whole = tree.segment(&raster(voxels.view())).unwrap();
        let ari = metrics::score(&tiled(&scene, &voxels), [&whole.labels()]).unwrap().ari();
        assert!(scene.tiling().count() >= 9 && ari > 0.9, "size {size}: ARI {ari}");
    }
}

#[test]
fn a_shape_that_winds_through_every_tile_is_one_region() {
    let comb = |(_, y, x): (usize, usize, usize)| {
        (10..290).contains(&y) && (x % 40 >= 20 || y >= 270) && x < 370
    };
    let voxels = Array3::from_shape_fn((1, 300, 390), |at| if comb(at) { 30.0 } else { 220.0 });
    let scene = survey(&SupTree::new().subject(Subject::Graphics), &voxels)
        .with_tile(&[1, 50, 60])
        .unwrap();
    assert!(scene.tiling().count() > 20);
    assert_eq!(
        tiled(&scene, &voxels),
        voxels.mapv(|value| 1 + u32::from(value < 100.0)).into_dyn()
    );
}

#[test]
fn a_photograph_has_a_size_only_if_it_is_more_than_its_sample() {
    let voxels = noisy(&common::cells([1, 120, 120], 50), |label| (label * 37 % 200) as f32, 6.0);
    let (tree, sample) = (SupTree::new().subject(Subject::Photo), raster(voxels.view()));
    let scene = survey(&tree, &voxels).with_tile(&[1, 30, 30]).unwrap();
    assert_eq!(tiled(&scene, &voxels), tree.segment(&sample).unwrap().labels());
    let vast = Scene::survey(&tree, &[1, 20_000, 30_000], &sample, &Control::new()).unwrap();
    assert!(vast.size() == Some(64.0) && vast.tiling().count() > 1);
}

#[test]
fn sample_windows_are_spread_and_a_blank_scene_is_searched_all_over() {
    for shape in [&[9000, 7000][..], &[3, 9_000_000], &[500, 600, 700], &[7, 5000, 5000]] {
        let (last, mut asked) = (shape.len() - 1, Vec::new());
        let mut choose = |is_blank| {
            sample_windows(shape, |batch| {
                asked.extend_from_slice(batch);
                Ok::<_, modeseg::Error>(vec![is_blank; batch.len()])
            })
        };
        let windows = choose(false).unwrap();
        assert_eq!(choose(true).unwrap(), windows);
        let pixels = |window: &Vec<Range<usize>>| window.iter().map(Range::len).product::<usize>();
        assert!((1 << 22..5 << 20).contains(&windows.iter().map(pixels).sum::<usize>()));
        let halves = windows.iter().map(|window| 2 * window[last].start / shape[last]);
        assert_eq!(std::collections::BTreeSet::from_iter(halves).len(), 2, "{shape:?}");

        let mut all = asked.split_off(windows.len());
        let count: usize =
            shape.iter().zip(&all[0]).map(|(extent, range)| extent.div_ceil(range.len())).product();
        all.sort_by_key(|window| Vec::from_iter(window.iter().map(|range| range.start)));
        all.dedup();
        assert!(all.len() == count && all[count - 1].iter().map(|range| &range.end).eq(shape));
    }
}

#[test]
fn objects_in_one_corner_of_a_large_frame_are_found() {
    let mut gaussian = scene::gaussian(1);
    let noise = Vec::from_iter((0..100_003).map(|_| 300.0 + 10.0 * gaussian()));
    for side in [2000, 4200] {
        let voxels = Array3::from_shape_fn((1, side, side), |(_, y, x)| {
            (noise[(y * side + x) % noise.len()]
                + 200.0 * common::colony(side - 1 - y, side - 1 - x)) as f32
        });
        let is_blank = |start: usize| {
            let window = part(&voxels, &[0..1, start..start + 512, start..start + 512]);
            is_blank(&raster(window), &Control::new()).unwrap()
        };
        assert!(is_blank(0) && !is_blank(side - 512));
        let count = |tree: SupTree| tree.segment(&raster(voxels.view())).unwrap().count();
        assert_eq!(
            [count(SupTree::new().objects(true)), count(SupTree::new())],
            [144, 145],
            "at {side}"
        );
    }
}

#[test]
fn steps_out_of_order_are_refused() {
    let (voxels, control) = (
        noisy(&balls([1, 60, 200], 12.0, 1.0), |label| 99.0 * label.min(1) as f32, 2.0),
        Control::new(),
    );
    let scene = survey(&SupTree::new().objects(true), &voxels).with_tile(&[1, 60, 100]).unwrap();
    let window = |index| raster(part(&voxels, scene.tiling().tile(index).unwrap().window()));
    let [(pieces, first), (_, second)] =
        [0, 1].map(|index| scene.segment(index, &window(index), &control).unwrap());
    let seams = [scene.stitch(&first, [&second]).unwrap(), scene.stitch(&second, []).unwrap()];
    let stretched = window(0).with_spacing(&[1.0, 1.0, 2.0]).unwrap();

    assert!(message(scene.segment(2, &window(0), &control)).starts_with("the tile is 2"));
    assert!(
        message(scene.segment(0, &raster(voxels.view()), &control)).contains("shape of the window")
    );
    assert!(message(scene.segment(0, &stretched, &control)).contains("must be the sample's"));
    assert!(message(scene.stitch(&first, [&first])).contains("must be [1]"));
    assert!(message(scene.join(&seams[..1])).contains("all 2 tiles"));
    assert!(
        message(pieces.paint::<u32>(&scene.join(&seams).unwrap()[1]))
            .contains("that of the pieces")
    );
    assert!(message(scene.clone().with_level(0.3)).contains("unset for objects"));
    assert!(
        message(Scene::survey(&SupTree::new().regions(9), &[1, 60, 200], &window(0), &control))
            .contains("can have a size")
    );
    assert!(
        message(Scene::survey(&SupTree::new(), &[60, 200], &window(0), &control))
            .contains("sample's shape")
    );
}

#[test]
fn seams_of_two_pictures_and_totals_of_some_tiles_are_refused() {
    let (spots, control) = (balls([1, 60, 200], 12.0, 1.0), Control::new());
    let frames = [0.0, 99.0].map(|gain| noisy(&spots, |label| gain * label.min(1) as f32, 2.0));
    let scene = survey(&SupTree::new().subject(Subject::Blobs), &frames[1])
        .with_tile(&[1, 60, 90])
        .unwrap();
    let tile = |index| scene.tiling().tile(index).unwrap();
    let edges = |frame: usize, index| {
        scene
            .segment(index, &raster(part(&frames[frame], tile(index).window())), &control)
            .unwrap()
            .1
    };
    let seams = [
        scene.stitch(&edges(1, 0), [&edges(1, 1)]).unwrap(),
        scene.stitch(&edges(0, 1), []).unwrap(),
    ];
    assert!(message(scene.join(&seams)).contains("several pictures"));

    let first = tile(0);
    let window = raster(part(&frames[1], first.window()));
    let totals =
        scene.tiling().measure(0, &part(&spots, first.window()), &window, &control).unwrap();
    for list in [vec![], vec![totals.clone()], vec![totals.clone(), totals]] {
        assert!(message(Totals::combine(list)).contains("all tiles"));
    }
}

#[test]
fn labels_that_do_not_fit_their_type_are_refused() {
    let dots =
        Array2::from_shape_fn((120, 120), |(y, x)| 255.0 * f32::from(y % 6 < 3 && x % 6 < 3))
            .insert_axis(Axis(0));
    let scene = survey(&SupTree::new().subject(Subject::Graphics), &dots);
    let (pieces, edges) = scene.segment(0, &raster(dots.view()), &Control::new()).unwrap();
    let numbers = scene.join(&[scene.stitch(&edges, []).unwrap()]).unwrap();
    assert_eq!(
        message(pieces.paint::<u8>(&numbers[0])),
        "a label is 256, but must be small enough for u8"
    );
}

#[cfg(feature = "serde")]
#[test]
fn a_scene_is_read_by_its_own_version_alone() {
    let voxels = noisy(&balls([1, 90, 90], 12.0, 1.0), |label| 99.0 * label.min(1) as f32, 2.0);
    let scene = survey(&SupTree::new(), &voxels);
    let text = serde_json::to_string(&scene).unwrap();
    assert_eq!(tiled(&serde_json::from_str(&text).unwrap(), &voxels), tiled(&scene, &voxels));
    let error =
        serde_json::from_str::<Scene>(&text.replace(env!("CARGO_PKG_VERSION"), "9.9")).unwrap_err();
    assert!(error.to_string().contains("version of modeseg is 9.9"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Tiles this small, of noise, disagree all over.
    #[test]
    fn any_tiling_keeps_the_mask_and_the_smallest_size(
        shape in [1..4_usize, 20..50, 20..50], tile in [1..4_usize, 1..30, 4..30], overlap in 1..9_usize, objects: bool, min_size in 2..60_usize,
    ) {
        let mut voxels = noisy(&balls(shape, 7.0, 1.0), |label| 50.0 * label.min(1) as f32, 20.0);
        voxels.slice_mut(modeseg::ndarray::s![.., ..7, ..9]).fill(f32::NAN);
        let tree = SupTree::new().size(6.0).min_size(min_size).objects(objects);
        let scene = survey(&tree, &voxels).with_overlap(&[overlap; 3]).unwrap().with_tile(&tile).unwrap();
        let labels = tiled(&scene, &voxels);
        let is_right = |(&label, value): (&u32, &f32)| if value.is_nan() { label == 0 } else { objects || label > 0 };
        prop_assert!(labels.iter().zip(&voxels).all(is_right));
        let regions = Measurements::of(&labels, &raster(voxels.view()), &Control::new()).unwrap();
        prop_assert!(regions.iter().all(|region| region.pixels() >= min_size));
    }

    #[test]
    fn totals_add_up_to_the_measurements(shape in [1..5_usize, 1..20, 1..20], tile in [1..5_usize, 1..9, 1..9], overlap in 1..3_usize, seed: u64) {
        let mut gaussian = scene::gaussian(seed);
        let labels = Array3::from_shape_fn(shape, |(z, y, x)| (z / 2 + y / 5 + x / 4 + usize::from(gaussian() > 1.5)) as u32 % 6);
        let voxels = labels.map(|&label| if gaussian() > 1.0 || label == 5 { f32::NAN } else { 1e4 + 9.0 * gaussian() as f32 });
        let (spaced, control) = (|view| raster(view).with_spacing(&[3.0, 2.0, 0.5]).unwrap(), Control::new());
        let expected = Measurements::of(&labels, &spaced(voxels.view()), &control).unwrap().to_table();

        let (tiling, wide) = (Tiling::new(&shape, &tile, &[overlap; 3]).unwrap(), labels.mapv(|label| u64::from(label) << 40));
        let totals = tiling.tiles().map(|tile| {
            tiling.measure(tile.index(), &part(&wide, tile.window()), &spaced(part(&voxels, tile.window())), &control).unwrap()
        });
        let table = Totals::combine(totals).unwrap();
        prop_assert!(table.labels().iter().map(|label| label >> 40).eq(expected.labels().iter().copied()));
        let columns = expected.into_columns().into_iter().filter(|(name, _)| name != "solidity" && name != "median_0");
        let found = table.columns();
        prop_assert_eq!(found.len(), 21);
        for ((name, found), (expected_name, expected)) in found.zip(columns) {
            prop_assert_eq!(name, &expected_name);
            for (found, expected) in found.iter().copied().zip(expected).filter(|(a, b)| !(a.is_nan() && b.is_nan())) {
                assert_relative_eq!(found, expected, epsilon = 1e-5, max_relative = 1e-9);
            }
        }
    }
}
