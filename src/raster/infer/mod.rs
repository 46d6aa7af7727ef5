//! Finds value ranges for a raster that declares none.

mod eight_bit;
mod noise;
mod tails;

use std::cell::LazyCell;

pub(crate) use self::noise::deviation as noise_deviation;
use self::tails::Tails;
use super::{Raster, Sample, ValueRange, View};
use crate::error::Result;
use crate::exec::Exec;

/// One value in this many is clipped at each end, so that hot pixels do not set the scale.
const TAIL: usize = 1000;
/// A range spans at least this many standard deviations of noise, so that a flat frame stays flat.
const NOISE_SPAN: f64 = 25.0;
/// Up to this many dark pixels are a sensor's faults, and more are an object.
const DEAD_PIXELS: usize = 8;

pub(super) fn ranges<A: Sample>(
    raster: &Raster<'_>,
    view: View<'_, A>,
    exec: Exec<'_>,
) -> Result<Vec<ValueRange>> {
    let channels = raster.channels.count();
    let (groups, shared_by) =
        if raster.channels.is_color() { (1, channels) } else { (channels, 1) };
    if let Some(range) = eight_bit::range(raster, view, groups, exec.part(0.2))? {
        return Ok(vec![range; channels]);
    }
    let wanted = raster.grid.pixels() / TAIL * shared_by + shared_by;
    let mut tails = Tails::find(raster, view, groups, wanted, exec.part(0.8))?;
    if tails.valid_pixels == 0 {
        return Ok(vec![ValueRange::BYTE; channels]);
    }
    let rank = (tails.valid_pixels as u64 * shared_by as u64 / TAIL as u64) as usize;
    let noises = noise::deviations(raster, view, groups, tails.valid_pixels, exec.simd());
    let (lows, highs): (Vec<_>, Vec<_>) = (0..groups)
        .map(|group| match tails.ends(group, rank) {
            (low, high) if low < high => (low, high),
            (ground, _) => tails.beyond(group, ground),
        })
        .unzip();
    let are_specks = LazyCell::new(|| noise::are_specks(raster, view, &lows, exec.simd()));
    let ranges = noises.into_iter().enumerate().map(|(group, noise)| {
        let (low, high) = (lows[group], highs[group]);
        // Noise of a count or two is given the scale that it would have in 8 bits.
        let is_quiet = matches!(high - low, 1.0 | 2.0) && low.fract() == 0.0 && are_specks[group];
        let span = if is_quiet { 255.0 } else { NOISE_SPAN * noise };
        widened(low, high, span, tails.ends(group, rank.min(DEAD_PIXELS)).0)
    });
    Ok(ranges.flat_map(|range| std::iter::repeat_n(range, shared_by)).collect())
}

/// Widens upward to `span`, or both ways if something as low as `darkest` would be lost.
fn widened(mut low: f64, high: f64, span: f64, darkest: f64) -> ValueRange {
    let lowered = high.midpoint(low) - 0.5 * span;
    if darkest < lowered && lowered < low {
        low = lowered;
    }
    let high = high.max(low + span).min(f64::MAX);
    // Constant data has no scale of its own.
    let ends = [(low, high), (low, low + low.abs().max(1.0)), (0.0, low)];
    ends.into_iter()
        .find_map(|(low, high)| ValueRange::new(low, high).ok())
        .unwrap_or(ValueRange::BYTE)
}
