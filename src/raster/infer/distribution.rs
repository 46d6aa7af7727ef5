//! Where the bulk of a channel's values lies, and how noisy they are.

use super::tails::Tails;
use crate::error::Result;
use crate::exec::{Exec, Level};
use crate::raster::range::snap;
use crate::raster::{Raster, Sample, Source, ValueRange, View, with_view};

/// One value in this many is an outlier at each end, so that hot pixels do not set the scale.
const TAIL: usize = 1000;
/// Of the values that differ from a flat ground, at most one in this many is.
const SPARSE_TAIL: usize = 4;
/// A range spans at least this many standard deviations of noise, so that a flat frame stays flat.
pub(crate) const NOISE_SPAN: f64 = 25.0;
/// The median absolute 2x2 mixed difference of unit Gaussian noise.
const MIXED_DIFFERENCE_MEDIAN: f64 = 1.349;
/// About how many blocks the noise is estimated from.
const BLOCKS: usize = 2000;
/// Enough to find gaps between values.
const FEW_BLOCKS: usize = 200;
/// About how many pixels the ends are found from, where they need not be exact.
const SCANNED: usize = 200_000;
/// Sums of a few values up to this do not overflow.
const LARGEST: f64 = 1e307;

/// That of one band, or of colour channels together.
#[derive(Clone)]
pub(crate) struct Distribution {
    /// The lowest and highest values that are no outliers.
    pub ends: [f64; 2],
    /// The standard deviation of the noise.
    pub noise: f64,
    /// A lattice of 2x2 blocks. Of more than two bands only a few are kept.
    pub blocks: Vec<[f64; 4]>,
}

impl Distribution {
    /// In the levels of `ranges`, if any, and otherwise in the input's units.
    pub fn measure(
        raster: &Raster<'_>,
        ranges: Option<&[ValueRange]>,
        exec: Exec<'_>,
    ) -> Result<Vec<Self>> {
        let channels = raster.channels.count();
        let is_shared = raster.channels.is_color()
            && ranges.is_none_or(|ranges| ranges.iter().all(|&range| range == ranges[0]));
        let (groups, shared_by) = if is_shared { (1, channels) } else { (channels, 1) };
        let rank = |pixels: usize| (pixels as u64 * shared_by as u64 / TAIL as u64) as usize;
        let grid = raster.grid;
        let scan = |stride: usize, tail: usize, exec| {
            with_view!(raster.samples, view => {
                let wanted = tail * rank(grid.lines().div_ceil(stride) * grid.width()) + 1;
                let tails = Tails::find(raster, view, groups, wanted, stride, exec)?;
                let blocks = lattice(raster, view, groups, stride * tails.valid_pixels, exec.simd());
                Result::Ok((tails, blocks))
            })
        };
        // Ranges are exact. Within them a part of the lines will do, unless nearly all is flat ground.
        let stride =
            if ranges.is_some() { (grid.pixels() / SCANNED).min(grid.lines() / 64) | 1 } else { 1 };
        let (mut tails, mut all_blocks) = scan(stride, 1, exec)?;
        let is_sparse = all_blocks.iter().any(|blocks| is_mostly_flat(blocks));
        if is_sparse {
            (tails, all_blocks) = scan(1, SPARSE_TAIL, exec.part(0.0))?;
        }

        let describe = |(group, mut blocks): (usize, Vec<[f64; 4]>)| {
            let mut rank = rank(tails.valid_pixels);
            if is_sparse
                && let [ground, high] = tails.ends(group, SPARSE_TAIL * rank)
                && ground == high
            {
                rank = rank.min(tails.count_unlike(group, ground) / SPARSE_TAIL);
            }
            let mut ends =
                if tails.valid_pixels > 0 { tails.ends(group, rank) } else { [0.0, 255.0] };
            let scale = ranges.map(|ranges| ranges[group].scale());
            for value in blocks.as_flattened_mut().iter_mut().chain(&mut ends) {
                *value = match scale {
                    Some(scale) => snap(scale.clipped_level(*value)).into(),
                    None => value.clamp(-LARGEST, LARGEST),
                };
            }
            let noise = noise_deviation(blocks.iter().map(mixed_difference).collect());
            let step = if groups > 2 { blocks.len() / FEW_BLOCKS + 1 } else { 1 };
            Self { ends, noise, blocks: blocks.iter().step_by(step).copied().collect() }
        };
        Ok(all_blocks.into_iter().enumerate().map(describe).collect())
    }

    /// From end to end, and wider if the noise asks for it: mostly upward, since a ground at level 128
    /// would straddle the first of MMA's splits.
    pub(super) fn range(&self) -> ValueRange {
        let [low, high] = self.ends;
        let margin = (0.25 * (NOISE_SPAN * self.noise - (high - low))).clamp(0.0, LARGEST);
        // Constant data has no scale of its own.
        ValueRange::new(low - margin, high + 3.0 * margin)
            .or_else(|_| ValueRange::new(low, low + low.abs().max(1.0)))
            .unwrap_or(ValueRange::BYTE)
    }
}

/// Whether nine in ten have no step, or there are none.
fn is_mostly_flat(blocks: &[[f64; 4]]) -> bool {
    10 * blocks.iter().filter(|block| block[0] != block[1]).count() <= blocks.len()
}

/// Each group's blocks of valid pixels.
fn lattice<A: Sample>(
    raster: &Raster<'_>,
    view: View<'_, A>,
    groups: usize,
    valid_pixels: usize,
    simd: Level,
) -> Vec<Vec<[f64; 4]>> {
    let (grid, channels) = (raster.grid, raster.channels.count());
    // Odd, so as not to keep step with JPEG's blocks or a sensor's pattern.
    let step = (valid_pixels / BLOCKS * (channels / groups)).isqrt().saturating_sub(1) | 1;
    let mut blocks = vec![Vec::new(); groups];
    let [mut upper, mut lower] = [(); 2].map(|()| Source::new(raster, view, simd));
    for (row, line) in (1..grid.lines()).step_by(step).enumerate() {
        let Some(above) = grid.earlier(line)[0] else { continue };
        upper.load(above);
        lower.load(line);
        let rows = [upper.pixels(), lower.pixels()];
        let is_whole = |&x: &usize| rows.iter().all(|row| row.is_valid(x - 1) && row.is_valid(x));
        for x in (1 + row % step..grid.width()).step_by(step).filter(is_whole) {
            for (index, group) in (x * channels..).zip((0..groups).cycle().take(channels)) {
                let [[a, b], [c, d]] =
                    rows.map(|row| [row.samples[index - channels], row.samples[index]]);
                blocks[group].push([a, b, c, d].map(A::into));
            }
        }
    }
    blocks
}

/// What is left of a 2x2 block once its level and slopes are taken away.
#[inline(always)]
pub(crate) fn mixed_difference(&[a, b, c, d]: &[f64; 4]) -> f64 {
    ((a - b) - (c - d)).abs()
}

/// The standard deviation of noise, from [mixed differences](mixed_difference).
pub(crate) fn noise_deviation(mut differences: Vec<f64>) -> f64 {
    let count = differences.len();
    if count == 0 {
        return 0.0;
    }
    match *differences.select_nth_unstable_by(count / 2, f64::total_cmp).1 {
        // Noise of under one count has no median, but a mean. Larger differences are edges or impulses.
        0.0 => {
            let others = differences[count / 2..].iter().filter(|&&difference| difference > 0.0);
            let one = others.clone().copied().fold(f64::MAX, f64::min);
            let small = others.filter(|&&difference| difference < 2.5 * one);
            small.fold(0.0, |mean, difference| mean + difference / count as f64)
        }
        median => median / MIXED_DIFFERENCE_MEDIAN,
    }
}
