//! The one pass over the pixels that makes histograms.

use std::ops::Range;

use super::histogram::{Bin, Histogram};
use crate::error::Result;
use crate::exec::{Exec, Level, dispatch};
use crate::raster::{Line, Raster, ValueRange};

/// Pixels that are counted before looking for new levels: rarely enough to cost nothing, and often
/// enough that the search for where a level began is short.
const BLOCK_PIXELS: usize = 8192;

/// Neighbours are often equal, and take turns among this many counters so as not to wait for one.
const WAYS: usize = 4;

pub(super) fn count(raster: &Raster<'_>, exec: Exec<'_>) -> Result<Vec<Histogram>> {
    let ranges = raster.find_ranges(exec.part(0.5))?;
    let strips = exec.strips(0..raster.grid.lines(), raster.grid.width() * ranges.len() / 3);
    let mut parts =
        exec.map(strips, |strip| count_strip(raster, ranges, strip, exec.part(0.5)))?.into_iter();
    let mut whole = parts.next().unwrap_or_default();
    for part in parts {
        whole.iter_mut().zip(&part).try_for_each(|(whole, part)| whole.append(part))?;
    }
    Ok(whole)
}

fn count_strip(
    raster: &Raster<'_>,
    ranges: &[ValueRange],
    strip: Range<usize>,
    exec: Exec<'_>,
) -> Result<Vec<Histogram>> {
    let width = raster.grid.width();
    let mut counters: Vec<_> = ranges.iter().map(|&range| Counter::new(range)).collect();
    let mut reader = raster.reader(exec.simd());
    let mut block = vec![Line::default(); BLOCK_PIXELS.div_ceil(width).min(strip.len())];
    let mut left_out = 0;
    for first in strip.clone().step_by(block.len()) {
        block.truncate(strip.end - first);
        for (index, line) in (first..).zip(&mut block) {
            reader.bins(index, ranges, line);
            left_out += dispatch!(exec.simd(), _ => line.valid.iter().map(|&valid| u32::from(!valid)).sum::<u32>());
            counters.iter_mut().zip(line.planes()).for_each(|(counter, plane)| counter.add(plane));
            exec.tick(raster.grid.lines())?;
        }
        for (channel, counter) in counters.iter_mut().enumerate() {
            counter.locate(left_out, |level| {
                let lines = (first..).zip(&block);
                lines.flat_map(move |(index, line)| {
                    let columns = columns_of(exec.simd(), level, line.plane(channel), &line.valid);
                    columns.map(move |x| {
                        ((index - strip.start) * width + x, raster.value(index, x, channel))
                    })
                })
            });
        }
    }
    Ok(counters.into_iter().map(|counter| counter.finish(left_out, strip.len() * width)).collect())
}

/// The valid columns that hold `level`.
fn columns_of(simd: Level, level: u8, plane: &[u8], valid: &[bool]) -> impl Iterator<Item = usize> {
    let pixels = plane.iter().zip(valid).map(move |(&bin, &valid)| valid & (bin == level));
    let occurs = dispatch!(simd, _ => pixels.clone().fold(false, |any, found| any | found));
    pixels
        .take(if occurs { plane.len() } else { 0 })
        .enumerate()
        .filter_map(|(x, found)| found.then_some(x))
}

struct Counter {
    counts: [[u32; 256]; WAYS],
    histogram: Histogram,
    /// The levels that lack a sample within the range, and their counts when last looked at.
    unsettled: Vec<(u8, u32)>,
}

impl Counter {
    fn new(range: ValueRange) -> Self {
        let histogram = Histogram { range, bins: Box::new([None; 256]), scanned: 0 };
        Self {
            counts: [[0; 256]; WAYS],
            histogram,
            unsettled: (0..=u8::MAX).map(|level| (level, 0)).collect(),
        }
    }

    fn add(&mut self, plane: &[u8]) {
        let (turns, rest) = plane.as_chunks::<{ 4 * WAYS }>();
        for turn in turns {
            for (index, &level) in turn.iter().enumerate() {
                self.counts[index % WAYS][usize::from(level)] += 1;
            }
        }
        for &level in rest {
            self.counts[0][usize::from(level)] += 1;
        }
    }

    /// Left-out pixels were counted at level 0.
    fn total(counts: &[[u32; 256]; WAYS], level: u8, left_out: u32) -> u32 {
        let counted: u32 = counts.iter().map(|way| way[usize::from(level)]).sum();
        counted - if level == 0 { left_out } else { 0 }
    }

    /// Records the levels that are new in a block, given each one's positions and values in it.
    fn locate<I: Iterator<Item = (usize, f64)>>(
        &mut self,
        left_out: u32,
        samples: impl Fn(u8) -> I,
    ) {
        let Histogram { range, bins, .. } = &mut self.histogram;
        self.unsettled.retain_mut(|(level, seen)| {
            let total = Self::total(&self.counts, *level, left_out);
            total == std::mem::replace(seen, total)
                || samples(*level).all(|(position, value)| {
                    let new = Bin { count: 0, first: position as u64, value };
                    bins[usize::from(*level)].get_or_insert(new).offer(value, *range);
                    range.excess(value) > 0.0
                })
        });
    }

    fn finish(mut self, left_out: u32, scanned: usize) -> Histogram {
        for (level, bin) in (0..=u8::MAX).zip(self.histogram.bins.iter_mut()) {
            if let Some(bin) = bin {
                bin.count = Self::total(&self.counts, level, left_out).into();
            }
        }
        Histogram { scanned: scanned as u64, ..self.histogram }
    }
}
