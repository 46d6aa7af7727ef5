//! Soft histograms that describe a region's colours and textures.
//!
//! A leaf is nearly uniform, so its mean stands for its pixels, and bins are filled per leaf.

use crate::exec::{Level, dispatch};
use crate::math;

pub(super) const COLORS: usize = 32;
pub(super) const GRAINS: usize = 8;

/// The palette is fitted to about this many leaves, in this many rounds.
const SAMPLE: usize = 1024;
const ROUNDS: usize = 4;
/// Lightness counts for this much beside chroma.
const LIGHTNESS_GAIN: f32 = 0.5;
/// Colours closer than about the root of this, in levels, fall into the same bins.
const MIN_BANDWIDTH: f32 = 30.0;
/// The first bin of the log of the finest detail, and the step to the next.
const FIRST_GRAIN: f32 = -0.6;
const GRAIN_STEP: f32 = 0.45;

/// Typical colours of one picture.
pub(super) struct Palette {
    /// For each channel, its gain and the entries' values.
    channels: Vec<(f32, [f32; COLORS])>,
    bandwidth: f32,
}

impl Palette {
    /// Spreads entries over the leaves' `means`, and moves each to the centre of those nearest to it.
    pub fn fit(means: &[f32], channels: usize, is_color: bool, simd: Level) -> Self {
        let sample: Vec<&[f32]> =
            means.chunks_exact(channels).step_by(means.len() / channels / SAMPLE + 1).collect();
        let start = |channel: usize| {
            let entry = |entry: usize| {
                sample
                    .get((2 * entry + 1) * sample.len() / (2 * COLORS))
                    .map_or(0.0, |mean| mean[channel])
            };
            (
                if channel == 0 && (is_color || channels == 1) { LIGHTNESS_GAIN } else { 1.0 },
                std::array::from_fn(entry),
            )
        };
        let mut palette =
            Self { channels: (0..channels).map(start).collect(), bandwidth: MIN_BANDWIDTH };
        for _ in 0..ROUNDS {
            let (mut sums, mut counts, mut error) =
                (vec![[0.0; COLORS]; channels], [0.0; COLORS], 0.0);
            dispatch!(simd, _ => for mean in &sample {
                // The entry's index in the low bits makes the nearest one a plain minimum.
                let squares = (0..).zip(palette.squared_distances(mean));
                let keys = squares.map(|(entry, square)| square.to_bits() & !(COLORS as u32 - 1) | entry);
                let nearest = keys.fold(u32::MAX, u32::min);
                error += f32::from_bits(nearest);
                counts[nearest as usize % COLORS] += 1.0;
                sums.iter_mut().zip(*mean).for_each(|(sums, value)| sums[nearest as usize % COLORS] += value);
            });
            for ((_, values), sums) in palette.channels.iter_mut().zip(sums) {
                *values = std::array::from_fn(|entry| {
                    if counts[entry] > 0.0 { sums[entry] / counts[entry] } else { values[entry] }
                });
            }
            palette.bandwidth = MIN_BANDWIDTH + error / sample.len().max(1) as f32;
        }
        palette
    }

    #[inline(always)]
    fn squared_distances(&self, color: &[f32]) -> [f32; COLORS] {
        let mut squares = [0.0; COLORS];
        for ((gain, values), level) in self.channels.iter().zip(color) {
            for (square, value) in squares.iter_mut().zip(values) {
                let difference = gain * (value - level);
                *square += difference * difference;
            }
        }
        squares
    }

    #[inline(always)]
    pub fn histogram(&self, color: &[f32]) -> [f32; COLORS] {
        let mut bins = self.squared_distances(color);
        for bin in &mut bins {
            let nearness = self.bandwidth / (self.bandwidth + *bin);
            *bin = nearness * nearness * nearness;
        }
        normalised(bins)
    }
}

#[inline(always)]
pub(super) fn grain_histogram(grain: f32) -> [f32; GRAINS] {
    let mut bins = [0.0; GRAINS];
    for (index, bin) in bins.iter_mut().enumerate() {
        let steps = (grain - FIRST_GRAIN) / GRAIN_STEP - index as f32;
        *bin = math::decay(steps * steps, 0.8) + 1e-6;
    }
    normalised(bins)
}

#[inline(always)]
fn normalised<const N: usize>(mut bins: [f32; N]) -> [f32; N] {
    let share = 1.0 / total(bins);
    bins.iter_mut().for_each(|bin| *bin *= share);
    bins
}

/// The chi-squared distance, from 0 to 1.
#[inline(always)]
pub(super) fn chi_squared<const N: usize>(a: &[f32; N], b: &[f32; N]) -> f32 {
    let mut terms = [0.0; N];
    for ((term, a), b) in terms.iter_mut().zip(a).zip(b) {
        *term = (a - b) * (a - b) / (a + b + 1e-6);
    }
    0.5 * total(terms)
}

/// The sum of a power of two of values, by halves, which vectorises in one fixed order.
#[inline(always)]
fn total<const N: usize>(mut values: [f32; N]) -> f32 {
    for half in [16, 8, 4, 2, 1] {
        for index in 0..if half < N { half } else { 0 } {
            values[index] += values[index + half];
        }
    }
    values[0]
}
