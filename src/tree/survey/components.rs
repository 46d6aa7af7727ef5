//! The principal components of what neighbouring pixels have in common.

use super::Point;
use crate::exec::{Level, dispatch};

const ITERATIONS: usize = 24;

pub(in crate::tree) struct Component {
    /// Of unit length, and with a sum that is not negative.
    pub direction: Vec<f32>,
    pub variance: f32,
}

/// The `count` strongest components of the channels times their `gains`, and the channels' means.
///
/// The covariance is that between each block's two diagonals. Noise is independent there, so it
/// drops out, however many channels have nothing else. Power iteration never forms the matrix.
pub(in crate::tree) fn principal_components(
    points: &[Point<'_>],
    gains: &[f32],
    count: usize,
    simd: Level,
) -> (Vec<Component>, Vec<f32>) {
    let total = points.len().max(1);
    let mut means = Vec::new();
    let mut centred = |(channel, gain): (usize, &f32)| {
        let mean = points.iter().map(|point| f64::from(point.mean(channel))).sum::<f64>();
        let mean = (mean / total as f64) as f32;
        means.push(mean);
        [[0, 3], [1, 2]].map(|[a, b]| {
            let blocks = points.iter().map(|point| point.block(channel));
            blocks.map(|block| gain * (0.5 * (block[a] + block[b]) - mean)).collect::<Vec<_>>()
        })
    };
    let channels: Vec<[Vec<f32>; 2]> = gains.iter().enumerate().map(&mut centred).collect();

    let mut components: Vec<Component> = Vec::new();
    for order in 0..count {
        // The first starts as grey, and stays so if the sample shows nothing.
        let start = |channel: usize| 1.0 + (order * (channel + order) * (channel + 2) % 7) as f32;
        let mut direction: Vec<f32> = (0..gains.len()).map(start).collect();
        let mut variance = 0.0;
        for iteration in 0..=ITERATIONS {
            for Component { direction: earlier, .. } in &components {
                let overlap = dot(&direction, earlier);
                direction
                    .iter_mut()
                    .zip(earlier)
                    .for_each(|(ours, theirs)| *ours -= overlap * theirs);
            }
            let length = dot(&direction, &direction).sqrt().max(1e-20);
            let sign = if direction.iter().sum::<f32>() < 0.0 { -1.0 } else { 1.0 };
            direction.iter_mut().for_each(|weight| *weight *= sign / length);
            if iteration < ITERATIONS {
                let product = dispatch!(simd, _ => covariance_times(&channels, &direction));
                variance = dot(&product, &direction) / total as f32;
                let next = |(weight, product): (&mut f32, f32)| *weight += product / total as f32;
                direction.iter_mut().zip(product).for_each(next);
            }
        }
        components.push(Component { direction, variance: variance.max(0.0) });
    }
    (components, means)
}

#[inline(always)]
fn covariance_times(channels: &[[Vec<f32>; 2]], direction: &[f32]) -> Vec<f32> {
    let mut product = vec![0.0; channels.len()];
    for diagonal in 0..2 {
        let mut scores = vec![0.0; channels[0][0].len()];
        for (channel, weight) in channels.iter().zip(direction) {
            scores
                .iter_mut()
                .zip(&channel[diagonal])
                .for_each(|(sum, value)| *sum += weight * value);
        }
        for (sum, channel) in product.iter_mut().zip(channels) {
            *sum += 0.5 * dot(&scores, &channel[1 - diagonal]);
        }
    }
    product
}

/// In 16 lanes, which vectorises in one fixed order.
#[inline(always)]
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let (mut sums, (a, a_rest), (b, b_rest)) =
        ([0.0; 16], a.as_chunks::<16>(), b.as_chunks::<16>());
    for (a, b) in a.iter().zip(b) {
        (0..16).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}
