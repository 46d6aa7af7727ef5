//! The curve from a picture's values to levels, which undoes any gain and offset.
//!
//! It is a sum of ramps, and for most pictures a single one that stretches the bulk of the values.

use crate::error::Result;
use crate::exec::{Exec, Level, dispatch, lanes};
use crate::math::{at_least, at_most};
use crate::raster::{
    Distribution, Line, NOISE_SPAN, Raster, ValueRange, mixed_difference, noise_deviation,
};

/// The levels that the bulk of the values is stretched to, and how far outliers may go beyond.
pub(in crate::tree) const BLACK: f32 = 8.0;
pub(in crate::tree) const WHITE: f32 = 240.0;
const HEADROOM: f64 = 128.0;
/// Noise is not raised above this many levels, so that a flat frame stays flat.
const MAX_NOISE: f64 = 255.0 / NOISE_SPAN;
/// Noise of more than the first share of the values' span is a dither's. So is that of more than the
/// second, if diagonal neighbours are more alike than white noise would make them, by this factor.
const DITHER_NOISE: [f64; 2] = [1.0 / 3.0, 1.0 / 16.0];
const DITHER_PATTERN: f64 = 1.12;
/// Up to this many empty gaps between values, as padding makes, are narrowed: to the width of all the
/// rest, or these multiples of the noise and of the smallest step if they are more.
const GAPS: usize = 3;
const GAP_NOISE: f64 = 60.0;
const GAP_STEPS: f64 = 16.0;
/// In data deeper than 8 bits, noise is measured in this many bins, since it may grow with the value.
/// A bin's counts where it is over this factor from the whole's.
const NOISE_BINS: usize = 8;
const NOISE_FACTOR: f64 = 1.5;
/// In such data, the outer shares of the values may overflow beyond this multiple of their noise, but
/// by no more than this factor.
const TAIL_SHARE: f64 = 0.02;
const TAIL_NOISE: f64 = 6.0;
const MAX_OVERFLOW: f64 = 64.0;

/// From one value to another, levels rise by `slope` per unit.
#[derive(Clone, Copy, Default)]
struct Ramp {
    ends: [f64; 2],
    slope: f64,
}

/// One ramp of each channel.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Layer {
    /// What the raster is read over.
    ranges: Vec<ValueRange>,
    /// Where the ramp starts in those levels, its slope, and its height.
    ramps: Vec<[f32; 3]>,
}

#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Tone {
    /// Each channel's level below all its ramps.
    floors: Vec<f32>,
    layers: Vec<Layer>,
    pub is_dithered: bool,
    /// The factor by which noise keeps the values from spanning black to white.
    pub spare_gain: f32,
}

impl Tone {
    /// Keeps the levels of the raster's ranges.
    pub fn plain(raster: &Raster<'_>, exec: Exec<'_>) -> Result<Self> {
        let ranges = raster.find_ranges(exec)?.to_vec();
        let (floors, ramps) = (vec![0.0; ranges.len()], vec![[0.0, 1.0, 255.0]; ranges.len()]);
        Ok(Self {
            floors,
            layers: vec![Layer { ranges, ramps }],
            is_dithered: false,
            spare_gain: 1.0,
        })
    }

    pub fn fit(raster: &Raster<'_>, exec: Exec<'_>) -> Result<Self> {
        let (distributions, scale) = raster.distributions(exec)?;
        // Within one level of a declared range, values are too coarse to stretch.
        if distributions.iter().all(|Distribution { ends: [low, high], .. }| high - low < 1.0)
            && let Some(free) = raster.undeclared()
            && let Some(declared) = scale
        {
            let mut ranges = free.find_ranges(exec.part(0.0))?.iter().zip(declared);
            if ranges
                .all(|(own, declared)| own.low() < declared.high() && declared.low() < own.high())
            {
                return Self::fit(&free, exec.part(0.0));
            }
        }
        let curves: Vec<_> = distributions.iter().map(curve).collect();
        let channels = || curves.iter().cycle().take(raster.channels().count()).enumerate();
        let layer = |index: usize| {
            let (ranges, ramps) = channels()
                .map(|(channel, (_, ramps))| {
                    let Ramp { ends: [low, high], slope } =
                        ramps.get(index).copied().unwrap_or_default();
                    let (weight, height) = (raster.weight(channel), (slope * (high - low)) as f32);
                    // The reader's levels are weighted already.
                    match (scale, ValueRange::new(low, high)) {
                        (Some(scale), _) => {
                            (scale[channel], [weight * low as f32, slope as f32, weight * height])
                        }
                        (None, Ok(range)) => (range, [0.0, height / 255.0, weight * height]),
                        (None, Err(_)) => (ValueRange::BYTE, [0.0; 3]),
                    }
                })
                .unzip();
            Layer { ranges, ramps }
        };
        Ok(Self {
            floors: channels()
                .map(|(channel, (floor, _))| raster.weight(channel) * floor)
                .collect(),
            layers: (0..curves.iter().map(|(_, ramps)| ramps.len()).max().unwrap_or(1))
                .map(layer)
                .collect(),
            is_dithered: distributions.iter().all(is_dithered),
            spare_gain: (WHITE - BLACK) / curves.iter().map(span).fold(1.0, f32::max),
        })
    }

    /// Gives a line in levels, with 0 where pixels are left out.
    pub fn loader<'a>(
        &'a self,
        raster: &'a Raster<'a>,
        simd: Level,
    ) -> impl FnMut(usize, &mut Line<f32>) {
        let mut readers: Vec<_> = self.layers.iter().map(|_| raster.reader(simd)).collect();
        let (mut read, mut bytes) = (Line::default(), Line::default());
        let is_bytes = matches!(&self.layers[..], [layer] if raster.holds_levels(&layer.ranges));
        move |index, line| {
            // The commonest input is widened and stretched in one pass.
            if is_bytes {
                readers[0].bins(index, &self.layers[0].ranges, &mut bytes);
                line.resize(self.floors.len(), bytes.valid.len());
                line.valid.copy_from_slice(&bytes.valid);
                let ramps = self.layers[0].ramps.iter().zip(&self.floors);
                for ((levels, bytes), (&ramp, &floor)) in
                    line.planes_mut().zip(bytes.planes()).zip(ramps)
                {
                    lanes::map(simd, bytes, levels, move |byte| floor + rise(ramp, byte.into()));
                }
                return line.fill_left_out(simd, 0.0);
            }
            for (depth, (layer, reader)) in self.layers.iter().zip(&mut readers).enumerate() {
                reader.levels(index, &layer.ranges, if depth == 0 { line } else { &mut read });
                let channels = line.planes_mut().zip(&layer.ramps).zip(&self.floors).enumerate();
                dispatch!(simd, _ => for (channel, ((levels, &ramp), floor)) in channels {
                    match depth {
                        0 => levels.iter_mut().for_each(|level| *level = floor + rise(ramp, *level)),
                        _ => levels.iter_mut().zip(read.plane(channel)).for_each(|(level, &own)| *level += rise(ramp, own)),
                    }
                });
            }
            line.fill_left_out(simd, 0.0);
        }
    }
}

#[inline(always)]
fn rise([start, slope, height]: [f32; 3], level: f32) -> f32 {
    at_most(at_least((level - start) * slope, 0.0), height)
}

/// The levels between the least and the greatest value of a [`curve`].
fn span((_, ramps): &(f32, Vec<Ramp>)) -> f32 {
    let height = |Ramp { ends: [low, high], slope }: &Ramp| slope * (high - low);
    (ramps.iter().map(height).sum::<f64>() - 2.0 * HEADROOM) as f32
}

fn is_dithered(Distribution { ends: [low, high], noise, blocks }: &Distribution) -> bool {
    let sum = |order: [usize; 4]| {
        blocks.iter().map(|block| mixed_difference(&order.map(|at| block[at]))).sum::<f64>()
    };
    let is_patterned =
        || 2.0 * sum([0, 1, 2, 3]) > DITHER_PATTERN * (sum([0, 1, 3, 2]) + sum([0, 3, 2, 1]));
    let [dense, sparse] = DITHER_NOISE.map(|share| *noise > share * (high - low));
    dense || (sparse && is_patterned())
}

/// The level below all ramps, and the ramps in rising order.
fn curve(distribution: &Distribution) -> (f32, Vec<Ramp>) {
    let (&Distribution { ends: [low, high], ref blocks, .. }, middle) =
        (distribution, BLACK.midpoint(WHITE));
    if !(high - low).is_normal() {
        return (middle, vec![Ramp { ends: [low, low], slope: 0.0 }]);
    }
    let noise = if is_dithered(distribution) { 0.0 } else { distribution.noise };
    let mut values: Vec<f64> = blocks.iter().map(|block| block[0].clamp(low, high)).collect();
    values.extend([low, high]);
    values.sort_unstable_by(f64::total_cmp);
    let width = |[low, high]: [f64; 2]| high - low;
    let mut gaps: Vec<[f64; 2]> =
        values.windows(2).map(|pair| [pair[0], pair[1]]).filter(|&gap| width(gap) > 0.0).collect();
    gaps.sort_by(|&a, &b| width(b).total_cmp(&width(a)));
    let step = gaps.last().map_or(high - low, |&gap| width(gap));
    let rest: f64 = gaps.iter().skip(GAPS).map(|&gap| width(gap)).sum();
    let widest = rest.max(GAP_NOISE * noise).max(GAP_STEPS * step);
    gaps.truncate(GAPS);
    gaps.retain(|&gap| width(gap) > widest);

    let (mut bins, mut fitted) = (vec![(low, noise)], [low, high]);
    if rest > 300.0 * step && blocks.len() >= 32 * NOISE_BINS {
        bins = noise_bins(blocks, noise);
        let rank = (TAIL_SHARE * values.len() as f64) as usize;
        let bulk = [values[rank], values[values.len() - 1 - rank]];
        let reach = |tail: f64, (_, noise): (f64, f64)| {
            tail.min((TAIL_NOISE * noise).max(0.5 * width(bulk)).max(tail / MAX_OVERFLOW))
        };
        fitted = [
            bulk[0] - reach(bulk[0] - low, bins[0]),
            bulk[1] + reach(high - bulk[1], bins[NOISE_BINS - 1]),
        ];
    }

    let mut knots: Vec<f64> = bins[1..].iter().map(|(start, _)| start.clamp(low, high)).collect();
    knots.extend(gaps.as_flattened().iter().chain(&[low, high]));
    knots.sort_unstable_by(f64::total_cmp);
    knots.dedup();
    let piece = |pair: &[f64]| {
        let gap = gaps.iter().find(|gap| (gap[0]..gap[1]).contains(&pair[0]));
        let (_, noise) = bins[bins[1..].partition_point(|&(start, _)| start <= pair[0])];
        Piece {
            ends: [pair[0], pair[1]],
            narrowing: gap.map_or(1.0, |&gap| widest / width(gap)),
            max_gain: MAX_NOISE / noise,
        }
    };
    stretch(&knots.windows(2).map(piece).collect::<Vec<_>>(), fitted)
}

/// Where each bin of equally many blocks starts, and its noise.
fn noise_bins(blocks: &[[f64; 4]], noise: f64) -> Vec<(f64, f64)> {
    let mut points: Vec<_> = blocks
        .iter()
        .map(|block| (0.25 * block.iter().sum::<f64>(), mixed_difference(block)))
        .collect();
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    let bin =
        |points: &[(f64, f64)]| match noise_deviation(points.iter().map(|point| point.1).collect())
        {
            // Padding says nothing of the noise beside it.
            0.0 => (points[0].0, noise),
            own => (points[0].0, noise.clamp(own / NOISE_FACTOR, own * NOISE_FACTOR)),
        };
    points.chunks(points.len().div_ceil(NOISE_BINS)).map(bin).collect()
}

/// A stretch of values whose slope is `narrowing` times the picture's gain, or its `max_gain` if less.
struct Piece {
    ends: [f64; 2],
    narrowing: f64,
    max_gain: f64,
}

/// The curve of the highest gain that keeps the `fitted` values between black and white.
fn stretch(pieces: &[Piece], fitted: [f64; 2]) -> (f32, Vec<Ramp>) {
    let within = |piece: &Piece, [low, high]: [f64; 2]| {
        piece.narrowing * (piece.ends[1].min(high) - piece.ends[0].max(low)).max(0.0)
    };
    let rise = |gain: f64, values: [f64; 2]| {
        pieces.iter().map(|piece| within(piece, values) * gain.min(piece.max_gain)).sum::<f64>()
    };
    // What the pieces at their limits leave of the levels goes to the others.
    let mut gain = 0.0;
    for _ in pieces {
        let free = pieces.iter().filter(|piece| piece.max_gain > gain);
        let free: f64 = free.map(|piece| within(piece, fitted)).sum();
        gain +=
            if free > 0.0 { (f64::from(WHITE - BLACK) - rise(gain, fitted)) / free } else { 0.0 };
    }

    let ramp = |piece: &Piece| Ramp {
        ends: piece.ends,
        slope: piece.narrowing * gain.min(piece.max_gain),
    };
    let mut ramps: Vec<Ramp> = pieces.iter().map(ramp).collect();
    ramps.dedup_by(|next, kept| {
        kept.ends[1] = if next.slope == kept.slope { next.ends[1] } else { kept.ends[1] };
        next.slope == kept.slope
    });
    let last = ramps.len() - 1;
    ramps[0].ends[0] -= HEADROOM / ramps[0].slope;
    ramps[last].ends[1] += HEADROOM / ramps[last].slope;
    let below = 0.5 * rise(gain, fitted) + rise(gain, [f64::MIN, fitted[0]]) + HEADROOM;
    (BLACK.midpoint(WHITE) - below as f32, ramps)
}
