//! SUP against equation 3, done pair by pair in `f64` with the library's `exp`.

use std::cell::Cell;

use ndarray::Array3;
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use super::cases::{Case, Pixel, cases};
use super::machines::everywhere;
use super::regions::{flood, labels_of};
use crate::sup::Temperature;
use crate::sup::kernel::{Distance, L1, L2};
use crate::{Channels, Segmenter, Sup};

#[derive(Clone, Copy, Debug)]
struct Parameters {
    radius: f64,
    ratio: f64,
    window: usize,
    steps: usize,
    dynamic: bool,
    /// 1 for L1 and 2 for L2.
    power: i32,
    /// The distance between slices.
    thickness: f64,
}

fn parameters() -> impl Strategy<Value = Parameters> {
    let window = prop_oneof![6 => 1..4_usize, 1 => 4..20_usize];
    (5.0..120.0, 0.3..5.0, window, 0..4_usize, any::<bool>(), 1..=2, 1.0..2.5).prop_map(
        |(radius, ratio, window, steps, dynamic, power, thickness)| Parameters {
            radius,
            ratio,
            window,
            steps,
            dynamic,
            power,
            thickness,
        },
    )
}

#[derive(Clone, Default)]
struct Point {
    coordinates: Vec<f64>,
    /// It depends on a pair so near the cutoff that rounding decides its weight.
    is_unsure: bool,
}

impl Parameters {
    fn temperature(self, step: usize) -> f64 {
        if self.dynamic {
            self.radius / 20.0 + step as f64 * self.radius / 50.0
        } else {
            self.radius / 5.0
        }
    }

    fn start(self, case: &Case, (z, y, x): Pixel) -> Point {
        let levels: Vec<f64> =
            (0..case.channels.count()).map(|c| case.pixels[[z, y, x, c]].into()).collect();
        let color = match (case.channels, &levels[..]) {
            (Channels::Rgb, &[r, g, b]) => {
                let luma = 0.299 * r + 0.587 * g + 0.114 * b;
                vec![luma, 0.492 * (b - luma), 0.877 * (r - luma)]
            }
            _ => {
                let gain = (2.0 / levels.len() as f64).min(1.0).powf(1.0 / f64::from(self.power));
                levels.iter().map(|level| level * gain).collect()
            }
        };
        let position =
            [z as f64 * self.thickness, y as f64, x as f64].map(|along| along / self.ratio);
        Point {
            coordinates: [&position[usize::from(!case.is_volume())..], &color].concat(),
            is_unsure: false,
        }
    }

    fn update(self, case: &Case, points: &Array3<Point>, (z, y, x): Pixel, step: usize) -> Point {
        let own = &points[(z, y, x)];
        let (mut sums, mut total, mut is_unsure) = (vec![0.0; own.coordinates.len()], 0.0, false);
        let around =
            |at: usize, half: usize, len: usize| at.saturating_sub(half)..len.min(at + half + 1);
        let (depth, height, width) = case.dim();
        for z in around(z, (self.window as f64 / self.thickness).round() as usize, depth) {
            for y in around(y, self.window, height) {
                for x in around(x, self.window, width).filter(|&x| case.is_valid((z, y, x))) {
                    let other = &points[(z, y, x)];
                    let terms = own
                        .coordinates
                        .iter()
                        .zip(&other.coordinates)
                        .map(|(a, b)| (a - b).abs().powi(self.power));
                    let distance = terms.sum::<f64>().powf(1.0 / f64::from(self.power));
                    let weight = if distance <= self.radius {
                        (-distance / self.temperature(step)).exp()
                    } else {
                        0.0
                    };
                    sums.iter_mut()
                        .zip(&other.coordinates)
                        .for_each(|(sum, coordinate)| *sum += weight * coordinate);
                    total += weight;
                    is_unsure |= (distance - self.radius).abs() < 1e-3
                        || (other.is_unsure && distance < self.radius + 2.0);
                }
            }
        }
        Point { coordinates: sums.iter().map(|sum| sum / total).collect(), is_unsure }
    }

    fn equation_3(self, case: &Case) -> Array3<Point> {
        (0..self.steps).fold(
            Array3::from_shape_fn(case.dim(), |pixel| self.start(case, pixel)),
            |points, step| {
                let moved = |pixel| {
                    if case.is_valid(pixel) {
                        self.update(case, &points, pixel, step)
                    } else {
                        Point::default()
                    }
                };
                Array3::from_shape_fn(case.dim(), moved)
            },
        )
    }

    /// Checks the points and the labels, and returns how many points were sure.
    fn check(self, case: &Case, distance: impl Distance + Copy) -> Result<usize, TestCaseError> {
        let temperature = if self.dynamic { Temperature::Dynamic } else { Temperature::Static };
        let sup =
            Sup::new().radius(self.radius).ratio(self.ratio).window(self.window).steps(self.steps);
        let sup = sup.temperature(temperature).min_size(1).distance(distance);
        let (bits, regions) = everywhere(|| {
            case.with_raster(|mut raster| {
                if case.is_volume() {
                    raster = raster.with_spacing(&[0.5 * self.thickness, 0.5, 0.5]).unwrap();
                }
                (
                    sup.moved_points(&raster).unwrap().mapv(f32::to_bits),
                    sup.segment(&raster).unwrap(),
                )
            })
        });
        let (found, mut sure) = (case.unfold(bits).mapv(f32::from_bits), 0);

        for (((z, y, x), point), found) in self.equation_3(case).indexed_iter().zip(found.rows()) {
            if !case.is_valid((z, y, x)) {
                prop_assert!(found.iter().all(|coordinate| coordinate.is_nan()));
            } else if !point.is_unsure {
                let near = found
                    .iter()
                    .zip(&point.coordinates)
                    .all(|(&a, b)| (f64::from(a) - b).abs() < 0.01);
                prop_assert!(
                    near && found.len() == point.coordinates.len(),
                    "at {:?}: {found} is not {:?}",
                    (z, y, x),
                    point.coordinates
                );
                sure += 1;
            }
        }
        let colors = found.dim().3 - case.channels.count()..found.dim().3;
        let color = |(z, y, x): Pixel| {
            colors.clone().map(|c| found[[z, y, x, c]]).collect::<ndarray::Array1<f32>>()
        };
        let tolerance = self.temperature(self.steps.saturating_sub(1)) as f32;
        let expected =
            flood(case, |a, b| distance.between(&color(a), &color(b)).unwrap() <= tolerance);
        prop_assert_eq!(labels_of(case, &regions), expected);
        Ok(sure)
    }
}

#[test]
fn sup_is_equation_3() {
    let (sure, all) = (Cell::new(0), Cell::new(0));
    let outcome =
        TestRunner::new(super::config(150)).run(&(cases(), parameters()), |(case, parameters)| {
            sure.set(
                sure.get()
                    + if parameters.power == 1 {
                        parameters.check(&case, L1)?
                    } else {
                        parameters.check(&case, L2)?
                    },
            );
            all.set(all.get() + case.valid_pixels().count());
            Ok(())
        });
    outcome.unwrap();
    assert!(sure.get() > all.get() * 9 / 10, "only {sure:?} of {all:?} points were compared");
}
