//! `Points` against equation 1 over all pairs, with no index and no fusing.

#[path = "../../tests/common/supc.rs"]
mod supc;

use ndarray::{Array1, Array2, ArrayView1};
use proptest::prelude::*;

use super::cases::uniform;
use super::machines::everywhere;
use crate::sup::kernel::{Distance, L1, L2};
use crate::sup::{Points, Temperature};

/// The final positions and the number of steps, at radius 1.
fn equation_1(
    mut points: Array2<f64>,
    masses: &Array1<f64>,
    apart: impl Fn(ArrayView1<f64>, ArrayView1<f64>) -> f64,
    max_steps: usize,
) -> (Array2<f64>, usize) {
    for step in 1..=max_steps {
        let (mut moved, mut have_met) = (Array2::zeros(points.dim()), true);
        for (own, mut sum) in points.rows().into_iter().zip(moved.rows_mut()) {
            let mut total = 0.0;
            for (other, mass) in points.rows().into_iter().zip(masses) {
                let distance = apart(own, other);
                if distance <= 1.0 {
                    let weight = mass * (-distance / 0.2).exp();
                    sum.scaled_add(weight, &other);
                    total += weight;
                    have_met &= distance <= 1e-3;
                }
            }
            sum /= total;
        }
        if have_met && (&moved - &points).iter().all(|change| change.abs() < 1e-4) {
            return (points, step);
        }
        points = moved;
    }
    (points, max_steps)
}

fn check(
    data: Array2<f64>,
    masses: &Array1<f64>,
    distance: impl Distance + Copy,
    max_steps: usize,
) {
    let points = Points::new().radius(1.0).distance(distance).max_steps(max_steps);
    let quick = points.fit_weighted(&data, masses).unwrap();
    let (labels, positions, steps) = everywhere(|| {
        let clusters = points.clone().tolerances(1e-4, 1e-3).fit_weighted(&data, masses).unwrap();
        (clusters.labels().to_vec(), clusters.positions().to_owned(), clusters.steps())
    });
    let apart = |a: ArrayView1<f64>, b: ArrayView1<f64>| distance.between(&a, &b).unwrap();
    let (expected, expected_steps) = equation_1(data, masses, apart, max_steps);
    assert!((&positions - &expected).iter().all(|error| error.abs() < 1e-5));
    assert_eq!(steps, expected_steps);
    assert!((&quick.positions() - &expected).iter().all(|error| error.abs() < 2e-4));
    if steps < max_steps {
        assert_eq!(quick.labels(), labels);
        for (row, own) in expected.rows().into_iter().enumerate() {
            assert!(
                (0..row).all(|other| (labels[row] == labels[other])
                    == (apart(own, expected.row(other)) <= 1e-3))
            );
        }
    }
}

fn scatter(rows: usize, columns: usize, extent: f64, seed: u64) -> (Array2<f64>, Array1<f64>) {
    let mut random = uniform(seed);
    (
        Array2::from_shape_simple_fn((rows, columns), || extent * random()),
        Array1::from_shape_simple_fn(rows, || 0.5 + random()),
    )
}

proptest! {
    #![proptest_config(super::config(30))]

    #[test]
    fn pruning_and_fusing_change_nothing(rows in 1..200_usize, columns in 1..7_usize, extent in 0.3..5.0, is_l1: bool, seed: u64) {
        let (data, masses) = scatter(rows, columns, extent, seed);
        if is_l1 { check(data, &masses, L1, 40) } else { check(data, &masses, L2, 40) }
    }
}

#[test]
fn pairs_across_tasks_count_once() {
    let (data, masses) = scatter(7000, 2, 15.0, 1);
    check(data, &masses, L2, 1);
}

#[test]
#[ignore = "needs MODESEG_DATA"]
fn a_randomised_run_of_supc_is_reproduced_from_its_groups() {
    let groups = supc::table("random/mix2d_r2_dynamic_k4.groups.csv");
    let mut grouping = |step: usize| {
        let column = groups.column(step);
        (1..=4)
            .map(|group| {
                (0..)
                    .zip(column)
                    .filter(|&(_, &of_row)| of_row == f64::from(group))
                    .map(|(row, _)| row)
                    .collect()
            })
            .collect()
    };
    let points = Points::new().radius(2.0).temperature(Temperature::Dynamic).tolerances(1e-4, 1e-3);
    // supc counts its last step but does not apply it, and stops there with some pairs unconverged.
    let found = points
        .max_steps(groups.ncols() - 1)
        .replay(&supc::table("inputs/mix2d.csv"), &mut grouping);
    assert_eq!(found.labels(), supc::partition("random/mix2d_r2_dynamic_k4.labels.csv"));
}
