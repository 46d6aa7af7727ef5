//! Deep samples, bands and volumes segment as well as a good 8-bit stretch, with no range declared.

mod common;

use common::scene;
use modeseg::ndarray::{Array2, Array3, ArrayD, array};
use modeseg::{Mma, Raster, Segmenter, Sup, SupTree, metrics};

fn methods() -> [(&'static str, Box<dyn Segmenter>); 3] {
    [
        ("mma", Box::new(Mma::new().bits(1).min_size(20))),
        ("sup", Box::new(Sup::new().window(4))),
        ("tree", Box::new(SupTree::new())),
    ]
}

fn assert_found(raster: &Raster<'_>, truth: &ArrayD<u32>, what: &str) {
    for (name, method) in methods() {
        let ari = metrics::score(&method.segment(raster).unwrap().labels(), [truth]).unwrap().ari();
        assert!(ari > 0.97, "{name} on {what}: ARI {ari}");
    }
}

/// The paper's scene with its shapes at `high` on `low`, under noise of a twentieth of that step.
fn scene_between(low: f64, high: f64, seed: u64) -> Array2<f64> {
    let mut gaussian = scene::gaussian(seed);
    scene::pixels(0.0, 0)
        .map(|&level| low + (high - low) * (f64::from(level > 100) + 0.05 * gaussian()))
}

#[test]
fn deep_and_narrow_data_finds_the_shapes() {
    let truth = scene::truth().into_dyn();
    let mut twelve_bit = scene_between(1000.0, 3000.0, 1).mapv(|value| value as u16);
    assert_found(&Raster::grey(&twelve_bit).unwrap(), &truth, "12 bits");
    twelve_bit[[7, 7]] = u16::MAX;
    assert_found(&Raster::grey(&twelve_bit).unwrap(), &truth, "a hot pixel");
    assert_found(
        &Raster::grey(&scene_between(-900.0, 40.0, 2).mapv(|value| value as i16)).unwrap(),
        &truth,
        "CT",
    );
    assert_found(
        &Raster::grey(&scene_between(1350.0, 1620.0, 3).mapv(|value| value as u16)).unwrap(),
        &truth,
        "a narrow band",
    );
    assert_found(&Raster::grey(&scene_between(-1e300, 1e300, 4)).unwrap(), &truth, "huge floats");
}

#[test]
fn bands_of_very_different_scales_all_count() {
    let (truth, mut gaussian) = (scene::truth(), scene::gaussian(1));
    let bands = Array3::from_shape_fn((192, 192, 4), |(y, x, band)| {
        [1e-6, 1.0, 3e4, 1e9][band]
            * (f64::from(truth[[y, x]] as usize == band + 2) + 0.03 * gaussian())
    });
    assert_found(&Raster::bands(&bands).unwrap(), &truth.into_dyn(), "four scales");
}

#[test]
fn a_hundred_noisy_bands_find_the_shapes() {
    let bands: Vec<_> = (0..100)
        .map(|band| scene_between(100.0 * band as f64, 500.0 + 110.0 * band as f64, band))
        .collect();
    let pixels =
        Array3::from_shape_fn((96, 96, 100), |(y, x, band)| bands[band][[2 * y, 2 * x]] as f32);
    let truth = scene::truth().slice_move(modeseg::ndarray::s![..;2, ..;2]).into_dyn();
    assert_found(&Raster::bands(&pixels).unwrap(), &truth, "100 bands");
}

#[test]
fn a_band_of_weight_0_is_ignored() {
    let shapes = scene::pixels(3.0, 1);
    let pixels = Array3::from_shape_fn((192, 192, 2), |(y, x, band)| {
        if band == 0 { shapes[[y, x]] } else { (x / 16 % 2 * 255) as u8 }
    });
    assert_found(
        &Raster::bands(&pixels).unwrap().with_weights(&[2.0, 0.0]).unwrap(),
        &scene::truth().into_dyn(),
        "one band of two",
    );
    assert!(
        common::message(Raster::bands(&pixels).unwrap().with_weights(&[0.0, 0.0]))
            .contains("largest weight")
    );
    assert!(common::message(Raster::grey(&shapes).unwrap().with_weights(&[1.0])).contains("bands"));
}

#[test]
fn sparse_fluorescence_shows_its_spots() {
    let (mut gaussian, is_spot) = (scene::gaussian(1), |y: usize, x: usize| {
        (y % 200).abs_diff(99) + (x % 200).abs_diff(99) <= 3
    });
    let frame = Array2::from_shape_fn((400, 400), |(y, x)| {
        (if is_spot(y, x) { 900.0 } else { 100.0 } + 4.0 * gaussian()) as u16
    });
    for (name, method) in methods() {
        assert_eq!(method.segment(&Raster::grey(&frame).unwrap()).unwrap().count(), 5, "{name}");
    }
}

#[test]
fn a_flat_noisy_frame_is_one_region() {
    for noise in [0.0, 0.14, 0.2, 0.26, 0.3, 0.5, 1.0, 30.0] {
        let mut gaussian = scene::gaussian(1);
        let frame =
            Array2::from_shape_simple_fn((150, 150), || (2000.5 + noise * gaussian()) as u16);
        for (name, method) in methods() {
            assert_eq!(
                method.segment(&Raster::grey(&frame).unwrap()).unwrap().count(),
                1,
                "{name}, noise {noise}"
            );
        }
    }
}

#[test]
fn the_inferred_range_is_the_bulk_of_the_data() {
    let ends = |raster: Raster<'_>| {
        raster.ranges().iter().map(|range| [range.low(), range.high()]).collect::<Vec<_>>()
    };
    let ramp = Array2::from_shape_fn((100, 100), |(y, x)| (100 * y + x) as u16);
    assert_eq!(ends(Raster::grey(&ramp).unwrap()), [[10.0, 9989.0]]);
    assert_eq!(ends(Raster::grey(&ramp).unwrap().with_range(5.0, 6.0).unwrap()), [[5.0, 6.0]]);

    let pixels = array![[[1_i16, 20, 300], [2, 40, 600]]];
    assert_eq!(ends(Raster::rgb(&pixels).unwrap()), [[1.0, 600.0]; 3]);
    assert_eq!(ends(Raster::bands(&pixels).unwrap()), [[1.0, 2.0], [20.0, 40.0], [300.0, 600.0]]);
}

#[test]
fn a_volume_has_regions_that_join_only_through_other_slices() {
    let in_handle = |(z, y, x): (usize, usize, usize)| {
        (8..16).contains(&y) && ((4..12).contains(&(x % 20)) || (z >= 10 && (4..32).contains(&x)))
    };
    let (truth, mut gaussian) = (
        Array3::from_shape_fn((16, 24, 36), |at| 1 + u32::from(in_handle(at))),
        scene::gaussian(1),
    );
    let voxels = truth.map(|&region| (700.0 * f64::from(region) + 30.0 * gaussian()) as i16);
    assert_found(
        &Raster::grey_volume(&voxels).unwrap().with_spacing(&[2.0, 1.0, 1.0]).unwrap(),
        &truth.into_dyn(),
        "a handle",
    );
}

#[test]
fn left_out_pixels_do_not_look_like_data_when_posterised() {
    let pixels = array![[-500_i16, -9999, 300]];
    let raster = Raster::grey(&pixels).unwrap().with_nodata(-9999.0);
    assert_eq!(
        Mma::new().fit(&raster).unwrap().apply::<i16>(&raster).unwrap(),
        pixels.clone().into_dyn()
    );
    let floats = array![[0.0, f32::INFINITY]];
    let raster = Raster::grey(&floats).unwrap();
    assert!(Mma::new().fit(&raster).unwrap().apply::<f32>(&raster).unwrap()[[0, 1]].is_nan());
}

/// A frame of 400x400 with an 8x8 object.
fn frame_with_object(ground: f64, object: f64, noise: f64) -> Array2<f64> {
    let mut gaussian = scene::gaussian(1);
    Array2::from_shape_fn(
        (400, 400),
        |(y, x)| if y / 8 == 20 && x / 8 == 30 { object } else { ground } + noise * gaussian(),
    )
}

fn assert_object_found(raster: &Raster<'_>, what: &str) {
    for (name, method) in methods() {
        let regions = method.segment(raster).unwrap();
        assert_ne!(regions.labels()[[163, 243]], regions.labels()[[9, 9]], "{name} on {what}");
    }
}

#[test]
fn small_objects_are_found_at_any_scale_and_beside_a_hot_pixel() {
    for (ground, object) in [(0.0, 1e-3), (0.0, 1e-30), (50.0, 50.0009)] {
        assert_object_found(
            &Raster::grey(&frame_with_object(ground, object, 0.0)).unwrap(),
            "a faint signal",
        );
    }
    let mut sparse = frame_with_object(0.0, 200.0, 0.0).mapv(|value| value as u16);
    sparse[[300, 7]] = u16::MAX;
    assert_object_found(&Raster::grey(&sparse).unwrap(), "a hot pixel");
    let dark = frame_with_object(1000.0, 500.0, 5.0).mapv(|value| value as u16);
    let raster = Raster::grey(&dark).unwrap();
    assert_eq!(Sup::new().window(4).segment(&raster).unwrap().count(), 2);
    let binary = frame_with_object(0.0, 1.0, 0.0);
    assert_object_found(&Raster::grey(&binary.mapv(|value| value as i32)).unwrap(), "0 and 1");
    assert_object_found(&Raster::grey(&binary.mapv(|value| value as u16)).unwrap(), "0 and 1");
}

#[test]
fn a_shape_of_two_counts_is_not_taken_for_noise() {
    let mut gaussian = scene::gaussian(1);
    let frame = Array2::from_shape_fn((128, 128), |(y, x)| {
        match y.abs_diff(64).pow(2) + x.abs_diff(64).pow(2) {
            ..900 => 102_u16,
            _ => 100 + u16::from(gaussian() > 2.3),
        }
    });
    assert_eq!(
        SupTree::new().min_size(20).segment(&Raster::grey(&frame).unwrap()).unwrap().count(),
        2
    );
}
