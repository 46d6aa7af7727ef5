//! Finds value ranges for a raster that declares none.

use super::range::SNAP;
use super::{Line, Raster, Samples, ValueRange};
use crate::error::Result;
use crate::exec::{Exec, Level, dispatch};

/// One value in this many is clipped at each end, so that hot pixels do not set the scale.
const TAIL: usize = 1000;
/// A range spans at least this many standard deviations of noise, so that a flat frame stays flat.
const NOISE_SPAN: f64 = 25.0;
/// The median absolute 2x2 mixed difference of unit Gaussian noise.
const MIXED_DIFFERENCE_MEDIAN: f64 = 1.349;
/// Its mean, for noise rounded to whole counts, where that leaves most differences 0.
const MIXED_DIFFERENCE_MEAN: f64 = 1.0;
/// About how many pixels the noise is estimated from.
const NOISE_PIXELS: usize = 1 << 16;

pub(super) fn ranges(raster: &Raster<'_>, exec: Exec<'_>) -> Result<Vec<ValueRange>> {
    let channels = raster.channels.count();
    if let Some(range) = eight_bit_range(raster, exec.part(0.2))? {
        return Ok(vec![range; channels]);
    }
    let shared_by = if raster.channels.is_color() { channels } else { 1 };
    let (tails, valid_pixels) = tails(raster, shared_by, exec.part(0.8))?;
    let noise = noise(raster, shared_by, valid_pixels, exec.simd());
    let ranges = tails
        .into_iter()
        .zip(noise)
        .map(|(tails, noise)| bulk(tails, valid_pixels * shared_by, noise));
    Ok(ranges.flat_map(|range| std::iter::repeat_n(range, shared_by)).collect())
}

/// The range of 8-bit data in a wider type, if every valid value is one of its 256 levels.
fn eight_bit_range(raster: &Raster<'_>, exec: Exec<'_>) -> Result<Option<ValueRange>> {
    let mut candidates = match raster.samples {
        Samples::U8(_) => return Ok(Some(ValueRange::BYTE)),
        Samples::I16(_) => return Ok(None),
        Samples::U16(_) => vec![65_535.0],
        Samples::U32(_) | Samples::I32(_) => vec![255.0],
        Samples::F32(_) | Samples::F64(_) => vec![1.0, 255.0],
    };
    let (mut reader, mut line) = (raster.reader(exec.simd()), Line::default());
    for index in 0..raster.grid.lines() {
        reader.values(index, &mut line);
        candidates.retain(|&high| are_levels(exec.simd(), &line.samples, 255.0 / high));
        if candidates.is_empty() {
            break;
        }
        exec.tick(raster.grid.lines())?;
    }
    Ok(candidates.first().map(|&high| ValueRange { low: 0.0, high }))
}

fn are_levels(simd: Level, values: &[f64], gain: f64) -> bool {
    dispatch!(simd, _ => values.iter().fold(true, |all, value| {
        let level = (value * gain) as f32;
        let whole = crate::math::round(level);
        all & ((level - whole).abs() <= SNAP) & ((whole - 127.5).abs() <= 127.5)
    }))
}

/// The lowest of the values seen, exactly, in memory proportional to how many are wanted.
#[derive(Clone)]
struct Lowest {
    wanted: usize,
    values: Vec<f64>,
    /// No value at or above this can be among the lowest.
    bar: f64,
}

impl Lowest {
    #[inline(always)]
    fn offer(&mut self, values: &[f64], valid: &[bool], sign: f64) {
        for (values, valid) in values.chunks(32).zip(valid.chunks(32)) {
            let bar = self.bar;
            let signed = values.iter().zip(valid).map(|(value, &valid)| (sign * value, valid));
            if signed.clone().fold(false, |any, (value, valid)| any | (valid & (value < bar))) {
                self.values.extend(
                    signed.filter(|&(value, valid)| valid && value < bar).map(|(value, _)| value),
                );
            }
        }
        if self.values.len() > 2 * self.wanted {
            self.bar = self.nth(self.wanted - 1);
            self.values.truncate(self.wanted);
        }
    }

    fn nth(&mut self, rank: usize) -> f64 {
        *self.values.select_nth_unstable_by(rank, f64::total_cmp).1
    }
}

/// The lowest values and the lowest negated values of each group of channels, and the valid pixels.
fn tails(
    raster: &Raster<'_>,
    shared_by: usize,
    exec: Exec<'_>,
) -> Result<(Vec<[Lowest; 2]>, usize)> {
    let wanted = raster.grid.pixels() * shared_by / TAIL + 1;
    let empty = Lowest { wanted, values: Vec::new(), bar: f64::INFINITY };
    let mut tails = vec![[empty.clone(), empty]; raster.channels.count() / shared_by];
    let mut valid_pixels = 0;
    let (mut reader, mut line) = (raster.reader(exec.simd()), Line::default());
    for index in 0..raster.grid.lines() {
        reader.values(index, &mut line);
        dispatch!(exec.simd(), _ => {
            valid_pixels += line.valid.iter().filter(|&&valid| valid).count();
            for (channel, plane) in line.planes().enumerate() {
                let [low, high] = &mut tails[channel / shared_by];
                low.offer(plane, &line.valid, 1.0);
                high.offer(plane, &line.valid, -1.0);
            }
        });
        exec.tick(raster.grid.lines())?;
    }
    Ok((tails, valid_pixels))
}

/// The standard deviation of each group's noise, from evenly spread pairs of rows.
fn noise(raster: &Raster<'_>, shared_by: usize, valid_pixels: usize, simd: Level) -> Vec<f64> {
    let grid = raster.grid;
    let mut differences = vec![Vec::new(); raster.channels.count() / shared_by];
    let (mut reader, mut upper, mut lower) =
        (raster.reader(simd), Line::default(), Line::default());
    let pairs = (0..grid.lines()).filter_map(|line| Some((grid.earlier(line)[0]?, line)));
    for (above, line) in pairs.step_by(valid_pixels / NOISE_PIXELS + 1) {
        reader.values(above, &mut upper);
        reader.values(line, &mut lower);
        let whole = |&x: &usize| {
            upper.valid[x - 1] && upper.valid[x] && lower.valid[x - 1] && lower.valid[x]
        };
        for (channel, (a, b)) in upper.planes().zip(lower.planes()).enumerate() {
            let mixed = |x: usize| ((a[x] - a[x - 1]) - (b[x] - b[x - 1])).abs();
            differences[channel / shared_by].extend((1..grid.width()).filter(whole).map(mixed));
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

fn bulk([mut lowest, mut highest]: [Lowest; 2], count: usize, noise: f64) -> ValueRange {
    if count == 0 {
        return ValueRange::BYTE;
    }
    let mut ends = |rank| (lowest.nth(rank), -highest.nth(rank));
    let (low, high) =
        Some(ends(count / TAIL)).filter(|(low, high)| low < high).unwrap_or_else(|| ends(0));
    let high = high.max(low + NOISE_SPAN * noise).min(f64::MAX);
    // Constant data has no scale of its own.
    let widened = [(low, high), (low, low + low.abs().max(1.0)), (0.0, low)];
    widened
        .into_iter()
        .find_map(|(low, high)| ValueRange::new(low, high).ok())
        .unwrap_or(ValueRange::BYTE)
}
