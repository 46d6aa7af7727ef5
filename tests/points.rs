//! SUP on points: the authors' package's results, and none of its faults.

mod common;
#[path = "common/supc.rs"]
mod supc;

use std::collections::HashMap;
use std::sync::Arc;

use common::{message, scene};
use modeseg::ndarray::{Array1, Array2, Axis, array};
use modeseg::sup::{CLASS_RADIUS, Points, Temperature, classify};
use modeseg::{Raster, Segmenter, Sup, SupTree};

/// Unit Gaussians 12 apart on a square lattice, with rows taking turns among them.
fn blobs(rows: usize, clusters: usize, columns: usize) -> Array2<f64> {
    let (mut gaussian, side) = (scene::gaussian(1), clusters.isqrt() + 1);
    Array2::from_shape_fn((rows, columns), |(row, column)| {
        12.0 * [row % clusters % side, row % clusters / side, 0][column.min(2)] as f64 + gaussian()
    })
}

fn turns(rows: usize, clusters: usize) -> Vec<u32> {
    (0..rows).map(|row| (row % clusters + 1) as u32).collect()
}

#[test]
#[ignore = "needs MODESEG_DATA"]
fn every_case_of_supc_is_reproduced() {
    let cases: Vec<HashMap<String, String>> =
        csv::Reader::from_path(common::data("supc/cases.csv"))
            .unwrap()
            .deserialize()
            .map(Result::unwrap)
            .collect();
    assert!(cases.len() >= 16);
    for case in cases {
        let (name, number) = (&case["case"], |column: &str| case[column].parse::<f64>().unwrap());
        let (data, radius) = (supc::table(&case["input"]), number("r"));
        let expected = supc::partition(&format!("expected/{name}.labels.csv"));
        let points = |scale: f64| {
            let points = Points::new().temperature(match &*case["temperature"] {
                "static" => Temperature::Static,
                "dynamic" => Temperature::Dynamic,
                _ => Temperature::Fixed(scale * number("temperature")),
            });
            if case["rp"].is_empty() {
                points.radius(scale * radius)
            } else {
                points.radius_quantile(number("rp"))
            }
        };
        for (scale, shift) in [(1.0, 0.0), (1e-7, 0.0), (3e5, 0.0), (0.3, 1000.0)] {
            assert_eq!(
                points(scale).fit(&(&data * scale + shift)).unwrap().labels(),
                expected,
                "{name} times {scale} plus {shift}"
            );
        }

        let found = points(1.0)
            .tolerances(number("tolerance"), number("cluster_tolerance"))
            .fit(&data)
            .unwrap();
        assert_eq!(found.labels(), expected, "{name}");
        assert!((found.radius() / radius - 1.0).abs() < 1e-12, "{name}");
        if case["compare"] != "labels only" {
            assert_eq!(found.steps() as f64, number("iterations"), "{name}");
            let (theirs, centres) = (
                supc::table(&format!("expected/{name}.labels.csv")),
                supc::table(&format!("expected/{name}.centres.csv")),
            );
            for (&ours, &theirs) in found.labels().iter().zip(&theirs) {
                let row = centres.row(theirs as usize - 1);
                assert_eq!(found.sizes()[ours as usize - 1] as f64, row[1]);
                let errors = found.centres().row(ours as usize - 1).to_owned()
                    - row.slice_axis(Axis(0), (2..).into());
                assert!(
                    errors.iter().all(|error| error.abs() <= 1e-6 * radius),
                    "{name}: {errors}"
                );
            }
        }
    }
}

#[test]
fn the_dynamic_schedule_does_not_stop_while_cold() {
    let clusters = Points::new()
        .radius(1.0)
        .temperature(Temperature::Dynamic)
        .fit(&array![[0.0], [0.5]])
        .unwrap();
    assert_eq!((clusters.labels(), clusters.converged()), (&[1, 1][..], true));
}

#[test]
fn a_process_that_never_settles_ends_and_says_so() {
    let frozen = Temperature::Schedule(Arc::new(|_| 1e-6));
    let clusters = Points::new()
        .radius(1.0)
        .temperature(frozen)
        .max_steps(40)
        .fit(&array![[0.0], [0.5]])
        .unwrap();
    assert_eq!((clusters.count(), clusters.steps(), clusters.converged()), (2, 40, false));
}

#[test]
fn a_row_with_a_missing_value_affects_no_other() {
    let mut data = blobs(300, 3, 2);
    let complete = Points::new().fit(&data).unwrap();
    data.push_row(array![f64::NAN, 1.0].view()).unwrap();
    let clusters = Points::new().fit(&data).unwrap();
    assert_eq!((&clusters.labels()[..300], clusters.labels()[300]), (complete.labels(), 0));
    assert_eq!(clusters.centres(), complete.centres());
    assert!(clusters.positions()[[300, 1]].is_nan());
    assert_eq!(Points::new().fit(&array![[f32::NAN]]).unwrap().count(), 0);
}

#[test]
fn a_weight_counts_as_that_many_rows() {
    let points = Points::new().radius(3.0);
    let weighted = points
        .fit_weighted(&array![[0.0], [1.0], [2.5], [1.5]], &array![3.0, 1.0, 2.0, 0.0])
        .unwrap();
    let repeated = points.fit(&array![[0.0], [0.0], [0.0], [1.0], [2.5], [2.5]]).unwrap();
    assert!((weighted.centres()[[0, 0]] - repeated.centres()[[0, 0]]).abs() < 1e-9);
    assert_eq!((weighted.steps(), weighted.labels()[3]), (repeated.steps(), 0));
}

#[test]
fn the_automatic_radius_finds_separate_clusters() {
    for (rows, clusters, columns) in
        [(200, 2, 1), (600, 6, 5), (5000, 10, 2), (6000, 200, 2), (500, 1, 2)]
    {
        let data = blobs(rows, clusters, columns).mapv(|value| value as f32);
        let found = Points::new().fit(&data).unwrap();
        let right =
            found.labels().iter().zip(turns(rows, clusters)).filter(|(a, b)| *a == b).count();
        assert!(right * 100 >= rows * 97, "{found:?} for {clusters} clusters");
        assert_eq!(found.assign(&data).unwrap(), found.labels());
    }
}

#[test]
fn the_randomised_variant_follows_its_seed() {
    let fit = |seed| Points::new().radius(5.0).groups(4).seed(seed).fit(&blobs(400, 4, 2)).unwrap();
    assert_eq!(fit(1).labels(), turns(400, 4));
    assert_eq!(fit(1).positions(), fit(1).positions());
    assert_ne!(fit(1).positions(), fit(2).positions());
}

#[test]
fn a_sampled_quantile_is_near_the_true_one() {
    let line = Array1::linspace(0.0, 1.0, 20_000).insert_axis(Axis(1));
    let pairs = Points::new().pair_distances(&line).unwrap();
    assert!(!pairs.is_exact() && (pairs.quantile(0.19).unwrap() - 0.1).abs() < 0.001);
}

#[test]
fn a_million_copies_of_one_point_are_one_step() {
    let clusters = Points::new()
        .radius(1.0)
        .fit(&array![0.1, 7.0].broadcast((1_000_000, 2)).unwrap())
        .unwrap();
    assert_eq!(
        (clusters.sizes(), clusters.steps(), clusters.centres()),
        (&[1_000_000][..], 1, array![[0.1, 7.0]].view())
    );
}

#[test]
fn bad_settings_and_arrays_are_named() {
    let data = array![[0.0], [0.0], [1.0]];
    assert!(message(Points::new().radius(f64::NAN).fit(&data)).starts_with("radius is NaN"));
    assert!(message(Points::new().temperature(-1.0).fit(&data)).starts_with("temperature is -1.0"));
    assert!(
        message(Points::new().radius_quantile(1.5).fit(&data)).starts_with("the quantile is 1.5")
    );
    assert!(message(Points::new().radius_quantile(0.0).fit(&data)).contains("equal points"));
    assert!(
        message(Points::new().tolerances(0.0, 1.0).fit(&data)).starts_with("a tolerance is 0.0")
    );
    assert!(message(Points::new().groups(0).fit(&data)).contains("groups is 0"));
    assert!(message(Points::new().fit_weighted(&data, &array![1.0])).contains("the weights"));
    assert!(
        message(Points::new().fit_weighted(&data, &array![1.0, -1.0, 1.0])).contains("is -1.0")
    );
    assert!(message(Points::new().fit(&array![[1e200]])).starts_with("a coordinate is 1e200"));
    assert!(message(Points::new().fit(&Array2::<f32>::zeros((0, 2)))).contains("empty"));
    assert!(
        message(Points::new().fit(&data).unwrap().assign(&array![[1.0, 2.0]]))
            .contains("must be [1, 1]")
    );
}

#[test]
fn the_papers_scene_has_two_classes() {
    let pixels = scene::pixels(10.0, 1);
    let raster = Raster::grey(&pixels).unwrap();
    for method in [&Sup::new() as &dyn Segmenter, &SupTree::new()] {
        let classes = classify(&method.segment(&raster).unwrap(), &raster, CLASS_RADIUS).unwrap();
        assert_eq!(
            [[0, 0], [50, 50], [140, 140], [140, 170]].map(|at| classes.labels()[at]),
            [1, 2, 1, 2]
        );
        assert_eq!(classes.count(), 2);
    }
}

#[test]
fn a_crowd_of_specks_falls_into_its_classes() {
    let mut gaussian = scene::gaussian(1);
    let pixels = modeseg::ndarray::Array3::from_shape_fn((100, 100, 6), |(y, _, _)| {
        (if y < 50 { 70.0 } else { 180.0 } + 8.0 * gaussian()) as u8
    });
    let raster = Raster::bands(&pixels).unwrap();
    let specks = modeseg::Mma::new().bits(6).segment(&raster).unwrap();
    assert!(specks.count() > 9000);
    assert_eq!(
        classify(&specks, &raster, CLASS_RADIUS).unwrap().as_slice(),
        [[1; 5000], [2; 5000]].concat()
    );
}

#[test]
fn a_rare_colour_among_many_is_one_class() {
    let mut gaussian = scene::gaussian(1);
    let pixels = modeseg::ndarray::Array3::from_shape_fn((120, 120, 3), |(y, x, _)| match (y, x) {
        (119, 114..) => 235 + 4 * (x - 114) as u8,
        _ => (70.0 + 30.0 * gaussian()) as u8,
    });
    let each_pixel = Array2::from_shape_fn((120, 120), |at| at);
    let specks = modeseg::Classes::from_labels(&each_pixel, None).unwrap().connected();
    let classes = classify(&specks, &Raster::rgb(&pixels).unwrap(), CLASS_RADIUS).unwrap();
    assert_eq!(classes.as_slice()[120 * 120 - 6..], [classes.count() as u32; 6]);
}
