//! Averages each pixel with those neighbours that differ from it by little more than the noise.

use fearless_simd::prelude::*;

use crate::error::Result;
use crate::exec::{Exec, dispatch};
use crate::image::{LANES, Planes, RowsMut};
use crate::tree::survey::Sample;

/// Each pass's step in pixels, its reach in multiples of the first noise, and about what is left of that.
const PASSES: [(usize, f32, f32); 6] =
    [(1, 8.0, 0.42), (1, 5.0, 0.3), (2, 2.0, 0.18), (2, 1.5, 0.13), (4, 1.0, 0.09), (4, 1.0, 0.07)];
/// Components of many bands vary within a class by far more than their noise, and differ between classes in
/// many at once, so their reach stays at least this.
const REACH_OF_BANDS: f32 = 9.0;
/// Passes go on until the noise is this share of the levels' deviation over the number of classes.
const QUIET: f32 = 0.25;

/// Also returns the noise that is left, as the length of its vector of deviations.
pub(super) fn denoise(
    mut planes: Planes,
    sample: &Sample,
    classes: usize,
    exec: Exec<'_>,
) -> Result<(Planes, f32)> {
    let noises = Vec::from_iter((0..planes.channels).map(|channel| sample.median_noise(channel)));
    let noise = noises.iter().map(|noise| noise * noise).sum::<f32>().sqrt();
    let variance = |channel: usize| {
        let count = sample.points().count().max(1) as f32;
        let mean = sample.points().map(|point| point.mean(channel)).sum::<f32>() / count;
        sample
            .points()
            .map(|point| (point.mean(channel) - mean) * (point.mean(channel) - mean))
            .sum::<f32>()
            / count
    };
    let (deviation, mut left) = ((0..planes.channels).map(variance).sum::<f32>().sqrt(), 1.0);
    for (step, reach, share) in PASSES {
        if left * noise <= QUIET * deviation / classes as f32 {
            break;
        }
        let reach = noise * if planes.channels > 3 { REACH_OF_BANDS } else { reach };
        (planes, left) = (pass(&planes, step, reach, exec.part(1.0 / PASSES.len() as f64))?, share);
    }
    Ok((planes, left * noise))
}

/// Left-out pixels are NaN, and stay so.
fn pass(planes: &Planes, step: usize, reach: f32, exec: Exec<'_>) -> Result<Planes> {
    let (grid, channels, per_square) = (planes.grid, planes.channels, 1.0 / (reach * reach));
    let steps = planes.pitch.map(|pitch| (step as f32 / pitch).round() as isize);
    Planes::build(planes.layout(), channels, 4, exec, || {
        |line, output: &mut RowsMut<'_>| {
            let sides = (0..3)
                .filter(|&axis| steps[axis] > 0 && grid.extent()[axis] > 1)
                .flat_map(|axis| [(axis, -steps[axis]), (axis, steps[axis])]);
            let sides = Vec::from_iter(sides.map(|(axis, offset)| {
                if axis == 2 { (line, offset) } else { (grid.clamped(line, axis, offset), 0) }
            }));
            dispatch!(exec.simd(), simd => for x in (0..grid.width()).step_by(LANES) {
                let zero = fearless_simd::f32x16::splat(simd, 0.0);
                let (mut weights, mut total) = ([zero; 6], zero + 1.0);
                for (weight, &(other, shift)) in weights.iter_mut().zip(&sides) {
                    let mut square = zero;
                    for channel in 0..channels {
                        let difference = planes.padded(other, channel).shifted(simd, x, shift) - planes.padded(line, channel).at(simd, x);
                        square += difference * difference;
                    }
                    let nearness = zero + 1.0 - square * per_square;
                    *weight = nearness.simd_gt(0.0).select(nearness * nearness, zero);
                    total += *weight;
                }
                for channel in 0..channels {
                    let (own, mut pull) = (planes.padded(line, channel).at(simd, x), zero);
                    for (&weight, &(other, shift)) in weights.iter().zip(&sides) {
                        let difference = planes.padded(other, channel).shifted(simd, x, shift) - own;
                        pull += weight.simd_gt(0.0).select(weight * difference, zero);
                    }
                    output.store(channel, x, own + pull / total);
                }
            })
        }
    })
}
