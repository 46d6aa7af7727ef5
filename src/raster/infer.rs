//! Finds value ranges for a raster that declares none.

use super::range::SNAP;
use super::sample::View;
use super::source::Source;
use super::tails::Tails;
use super::{Raster, Sample, Samples, ValueRange};
use crate::error::Result;
use crate::exec::{Exec, Level, lanes};
use crate::math::round;

/// One value in this many is clipped at each end, so that hot pixels do not set the scale.
const TAIL: usize = 1000;
/// A range spans at least this many standard deviations of noise, so that a flat frame stays flat.
const NOISE_SPAN: f64 = 25.0;
/// The median absolute 2x2 mixed difference of unit Gaussian noise.
const MIXED_DIFFERENCE_MEDIAN: f64 = 1.349;
/// Its mean, for noise rounded to whole counts, where that leaves most differences 0.
const MIXED_DIFFERENCE_MEAN: f64 = 1.0;
/// About how many pixels the noise is estimated from.
const NOISE_PIXELS: usize = 1 << 12;

pub(super) fn ranges<A: Sample>(
    raster: &Raster<'_>,
    view: View<'_, A>,
    exec: Exec<'_>,
) -> Result<Vec<ValueRange>> {
    let channels = raster.channels.count();
    if let Some(range) = eight_bit_range(raster, view, exec.part(0.2))? {
        return Ok(vec![range; channels]);
    }
    let (groups, shared_by) =
        if raster.channels.is_color() { (1, channels) } else { (channels, 1) };
    let wanted = raster.grid.pixels() / TAIL * shared_by + shared_by;
    let mut tails = Tails::find(raster, view, groups, wanted, exec.part(0.8))?;
    if tails.valid_pixels == 0 {
        return Ok(vec![ValueRange::BYTE; channels]);
    }
    let rank = (tails.valid_pixels as u64 * shared_by as u64 / TAIL as u64) as usize;
    let noises = noise(raster, view, groups, tails.valid_pixels, exec.simd());
    let ranges = noises.into_iter().enumerate().map(|(group, noise)| {
        let bulk = Some(tails.ends(group, rank)).filter(|(low, high)| low < high);
        widened(bulk.unwrap_or_else(|| tails.ends(group, 0)), noise)
    });
    Ok(ranges.flat_map(|range| std::iter::repeat_n(range, shared_by)).collect())
}

/// The range of 8-bit data in a wider type, if every valid value is one of its 256 levels.
fn eight_bit_range<A: Sample>(
    raster: &Raster<'_>,
    view: View<'_, A>,
    exec: Exec<'_>,
) -> Result<Option<ValueRange>> {
    let highs: &[f64] = match raster.samples {
        Samples::U8(_) => return Ok(Some(ValueRange::BYTE)),
        Samples::I16(_) => &[],
        Samples::U16(_) => &[65_535.0],
        Samples::U32(_) | Samples::I32(_) => &[255.0],
        Samples::F32(_) | Samples::F64(_) => &[1.0, 255.0],
    };
    let (simd, channels, grid) = (exec.simd(), raster.channels.count(), raster.grid);
    let fits = |strip, gain: f64| {
        let (mut source, mut are_levels) =
            (Source::new(raster, view, simd), vec![true; grid.width() * channels]);
        for line in strip {
            lanes::map(simd, source.load(line), &mut are_levels, |sample| {
                let level = (sample.into() * gain) as f32;
                ((level - round(level)).abs() <= SNAP) & ((level - 127.5).abs() < 128.0)
            });
            let all = |flags: &[bool]| lanes::all(simd, flags, |flag| flag);
            if !all(&are_levels) {
                let Some(valid) = source.pixels().valid else { return Ok(false) };
                lanes::blank(simd, channels, valid, &mut are_levels, true);
                if !all(&are_levels) {
                    return Ok(false);
                }
            }
            exec.tick(highs.len() * grid.lines())?;
        }
        Ok(true)
    };
    for &high in highs {
        let strips = exec.strips(0..grid.lines(), grid.width() * channels / 4, 1);
        if !exec.map(strips, |strip| fits(strip, 255.0 / high))?.contains(&false) {
            return Ok(Some(ValueRange { low: 0.0, high }));
        }
    }
    Ok(None)
}

/// The standard deviation of each group's noise, from a lattice of 2x2 blocks.
fn noise<A: Sample>(
    raster: &Raster<'_>,
    view: View<'_, A>,
    groups: usize,
    valid_pixels: usize,
    simd: Level,
) -> Vec<f64> {
    let (grid, channels) = (raster.grid, raster.channels.count());
    // Odd, so as not to keep step with JPEG's blocks or a sensor's pattern.
    let step = (valid_pixels / NOISE_PIXELS).isqrt().saturating_sub(1) | 1;
    let mut differences = vec![Vec::new(); groups];
    let [mut upper, mut lower] = [(); 2].map(|()| Source::new(raster, view, simd));
    let pairs = (0..grid.lines()).filter_map(|line| Some((grid.earlier(line)[0]?, line)));
    for (above, line) in pairs.step_by(step) {
        upper.load(above);
        lower.load(line);
        let rows = [upper.pixels(), lower.pixels()];
        let is_whole = |&x: &usize| {
            rows.iter().all(|row| row.valid.is_none_or(|valid| valid[x - 1] && valid[x]))
        };
        for x in (1..grid.width()).step_by(step).filter(is_whole) {
            for (index, group) in (x * channels..).zip((0..groups).cycle().take(channels)) {
                let [a, b] = rows
                    .map(|row| row.samples[index].into() - row.samples[index - channels].into());
                differences[group].push((a - b).abs());
            }
        }
    }
    differences.into_iter().map(deviation).collect()
}

fn deviation(mut differences: Vec<f64>) -> f64 {
    let count = differences.len();
    if count == 0 {
        return 0.0;
    }
    match *differences.select_nth_unstable_by(count / 2, f64::total_cmp).1 {
        // Noise of under one count has no median, but a mean.
        0.0 => {
            differences.iter().map(|difference| difference / count as f64).sum::<f64>()
                / MIXED_DIFFERENCE_MEAN
        }
        median => median / MIXED_DIFFERENCE_MEDIAN,
    }
}

fn widened((low, high): (f64, f64), noise: f64) -> ValueRange {
    let high = high.max(low + NOISE_SPAN * noise).min(f64::MAX);
    // Constant data has no scale of its own.
    let widened = [(low, high), (low, low + low.abs().max(1.0)), (0.0, low)];
    widened
        .into_iter()
        .find_map(|(low, high)| ValueRange::new(low, high).ok())
        .unwrap_or(ValueRange::BYTE)
}
