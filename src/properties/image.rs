//! The filters on planes, against their definitions.

use ndarray::Array3;
use proptest::prelude::*;

use super::cases::{Pixel, uniform};
use super::machines::everywhere;
use crate::exec::Exec;
use crate::image::{Planes, Resampling, RowsMut, distance_to_other_labels};
use crate::raster::{Grid, Line};

pub fn noise() -> impl Strategy<Value = Array3<f32>> {
    (prop_oneof![Just(1), 2..6_usize], 1..12_usize, 1..40_usize, any::<u64>()).prop_map(
        |(depth, height, width, seed)| {
            let mut random = uniform(seed);
            Array3::from_shape_simple_fn((depth, height, width), || (255.0 * random()) as f32)
        },
    )
}

pub fn planes(values: &Array3<f32>, pitch: [f32; 3], exec: Exec<'_>) -> Planes {
    let (grid, values) = (Grid::new(values.shape()).unwrap(), values.as_slice().unwrap());
    let fill = |line: usize, output: &mut RowsMut<'_>| {
        output.row(0)[..grid.width()]
            .copy_from_slice(&values[line * grid.width()..][..grid.width()]);
    };
    Planes::build((grid, pitch), 1, 1, exec, || fill).unwrap()
}

pub fn array(planes: &Planes) -> Array3<f32> {
    let height = planes.grid.height();
    Array3::from_shape_fn(planes.grid.extent(), |(z, y, x)| planes.row(z * height + y, 0)[x])
}

/// The value at an offset, or the nearest within the array.
pub fn near(values: &Array3<f32>, (z, y, x): Pixel, offset: [isize; 3]) -> f32 {
    values[[0, 1, 2].map(|axis| {
        [z, y, x][axis].saturating_add_signed(offset[axis]).min(values.shape()[axis] - 1)
    })]
}

proptest! {
    #![proptest_config(super::config(60))]

    #[test]
    fn filters_weigh_five_taps_along_each_axis(values in noise(), step in 1..9_isize, thickness in 1..4_isize) {
        let [blurred, highest] = everywhere(|| Exec::run_to_end(|exec| {
            let planes = planes(&values, [thickness as f32, 1.0, 1.0], exec);
            Ok([array(&planes.blur(step as usize, exec)?), array(&planes.dilate(step as usize, exec)?)])
        }));
        let steps = [(2 * step + thickness) / (2 * thickness), step, step];
        for (pixel, &found) in blurred.indexed_iter() {
            let (mut sum, mut most) = (0.0, 0.0_f32);
            for taps in ndarray::indices([5; 3]).into_iter().map(<[usize; 3]>::from) {
                let value = near(&values, pixel, [0, 1, 2].map(|axis| (taps[axis] as isize - 2) * steps[axis]));
                sum += value * taps.iter().map(|&tap| [1.0, 4.0, 6.0, 4.0, 1.0][tap] / 16.0).product::<f32>();
                most = most.max(value);
            }
            prop_assert!((found - sum).abs() < 1e-3 && highest[pixel] == most);
        }
    }

    #[test]
    fn coring_moves_towards_the_blur_by_at_most_its_limit(values in noise(), limit in 0.0..100.0_f32) {
        let [blurred, cored] = everywhere(|| Exec::run_to_end(|exec| {
            let planes = planes(&values, [1.0; 3], exec);
            Ok([array(&planes.blur(1, exec)?), array(&planes.cored([limit; 3], exec)?)])
        }));
        let expected = &values + (blurred - &values).clamp(-limit, limit);
        prop_assert!(cored.abs_diff_eq(&expected, 1e-3));
    }

    #[test]
    fn sharpening_adds_the_detail_beyond_its_limit(values in noise(), limit in 0.0..100.0_f32) {
        let [blurred, sharpened] = everywhere(|| Exec::run_to_end(|exec| {
            let planes = planes(&values, [1.0; 3], exec);
            Ok([array(&planes.blur(1, exec)?), array(&planes.sharpened(0.5, limit, exec)?)])
        }));
        let detail = &values - blurred;
        prop_assert!(sharpened.abs_diff_eq(&(&values + 0.5 * (&detail - detail.clamp(-limit, limit))), 1e-3));
    }

    #[test]
    fn a_cell_is_the_mean_of_the_valid_pixels_under_it(values in noise(), side in 0.4..5.0, least in 0.0..200.0_f32) {
        let grid = Grid::new(values.shape()).unwrap();
        let resampling = Resampling::new(grid, [2.0, 1.0, 1.0], side);
        let load = |index: usize, line: &mut Line<f32>| {
            let row = &values.as_slice().unwrap()[index * grid.width()..][..grid.width()];
            line.valid = row.iter().map(|&value| value > least).collect();
            line.samples = row.iter().map(|&value| if value > least { value } else { 0.0 }).collect();
        };
        let cells = everywhere(|| Exec::run_to_end(|exec| Ok(array(&resampling.resample(1, exec, || load)?).mapv(f32::to_bits))));
        for (cell, found) in cells.mapv(f32::from_bits).indexed_iter() {
            let (mut sum, mut cover) = (0.0, 0.0);
            for (pixel, &value) in values.indexed_iter().filter(|(_, value)| **value > least) {
                let overlap = |axis: usize| {
                    let factor = grid.extent()[axis] as f64 / cells.shape()[axis] as f64;
                    let (centre, start) = ((<[usize; 3]>::from(cell)[axis] as f64 + 0.5) * factor, <[usize; 3]>::from(pixel)[axis] as f64);
                    let length = (centre + 0.5 * factor.max(1.0)).min(start + 1.0) - (centre - 0.5 * factor.max(1.0)).max(start);
                    if length > 1e-6 { length } else { 0.0 }
                };
                let weight = overlap(0) * overlap(1) * overlap(2);
                (sum, cover) = (sum + weight * f64::from(value), cover + weight);
            }
            let is_close = (f64::from(*found) - sum / cover).abs() < 1e-2;
            prop_assert!(is_close || (cover == 0.0 && found.is_nan()));
        }
    }

    #[test]
    fn distances_are_to_the_nearest_other_label(values in noise()) {
        let labels = values.mapv(|value| (value as u32).saturating_sub(240) / 5);
        let layout = (Grid::new(values.shape()).unwrap(), [2.0, 1.0, 1.0]);
        let found = distance_to_other_labels(labels.as_slice().unwrap(), layout, 5.0);
        for (((z, y, x), &own), found) in labels.indexed_iter().zip(found) {
            let others = labels.indexed_iter().filter(|&(_, &other)| other != own);
            let squares = others.map(|((c, b, a), _)| 4 * z.abs_diff(c).pow(2) + y.abs_diff(b).pow(2) + x.abs_diff(a).pow(2));
            prop_assert_eq!(found, (squares.fold(25, usize::min) as f32).sqrt());
        }
    }
}
