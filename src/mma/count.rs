//! The one pass over the pixels that makes histograms.

use std::ops::Range;

use super::histogram::{Bin, Histogram};
use crate::error::Result;
use crate::exec::lanes::{self, with_channels};
use crate::exec::{Exec, Level, dispatch};
use crate::raster::{Pixels, Raster, Reader, ValueRange};

/// Pixels that are counted before looking for new levels: rarely enough to cost nothing, and often
/// enough that the search for where a level began is short.
const BLOCK_PIXELS: usize = 4096;

/// Neighbours are often equal, and take turns among this many counters so as not to wait for one.
const WAYS: usize = 4;

/// A counter per level. The spare ones keep the channels' tables out of each other's cache sets.
type Ways = [[u32; 256 + 4]; WAYS];

pub(super) fn count(raster: &Raster<'_>, exec: Exec<'_>) -> Result<Vec<Histogram>> {
    let ranges = raster.find_ranges(exec.part(0.5))?;
    let strips = exec.strips(0..raster.grid.lines(), raster.grid.width() * ranges.len() / 3, 1);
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
    let (mut counter, mut reader) =
        (Counter::new(raster, ranges, exec.simd()), raster.reader(exec.simd()));
    let block = BLOCK_PIXELS.div_ceil(raster.grid.width());
    for lines in strip.clone().step_by(block).map(|first| first..strip.end.min(first + block)) {
        for line in lines.clone() {
            counter.add(reader.pixels(line, ranges));
            exec.tick(raster.grid.lines())?;
        }
        if counter.update_totals() {
            lines.for_each(|line| counter.locate(line, strip.start, &mut *reader));
        }
    }
    Ok(counter.finish(strip.len()))
}

/// The tables have an entry per channel.
struct Counter<'a> {
    raster: &'a Raster<'a>,
    ranges: &'a [ValueRange],
    simd: Level,
    counts: Vec<Ways>,
    /// These pixels were counted at level 0.
    left_out: u32,
    totals: Vec<[u32; 256]>,
    bins: Vec<Box<[Option<Bin>; 256]>>,
    /// 1 for the levels that still lack a sample within the range.
    wanted: Vec<[u8; 256]>,
    /// Scratch: which of a line's samples are wanted.
    hits: Vec<u8>,
    hit_bits: Vec<u64>,
}

impl<'a> Counter<'a> {
    fn new(raster: &'a Raster<'a>, ranges: &'a [ValueRange], simd: Level) -> Self {
        let channels = ranges.len();
        Self {
            raster,
            ranges,
            simd,
            counts: vec![[[0; _]; WAYS]; channels],
            left_out: 0,
            totals: vec![[0; 256]; channels],
            bins: vec![Box::new([None; 256]); channels],
            wanted: vec![[1; 256]; channels],
            hits: vec![0; raster.grid.width() * channels],
            hit_bits: vec![0; (raster.grid.width() * channels).div_ceil(64)],
        }
    }

    fn add(&mut self, Pixels { samples, valid }: Pixels<'_, u8>) {
        let channels = self.counts.len();
        with_channels!(channels, tally(&mut self.counts[..channels], samples));
        if let Some(valid) = valid {
            self.left_out += (valid.len() - lanes::count(self.simd, valid)) as u32;
        }
    }

    /// Also says whether a wanted level has occurred since the last call.
    fn update_totals(&mut self) -> bool {
        dispatch!(self.simd, _ => {
            let mut found = false;
            for ((ways, totals), wanted) in self.counts.iter().zip(&mut self.totals).zip(&self.wanted) {
                for level in 0..256 {
                    let left_out = if level == 0 { self.left_out } else { 0 };
                    let total = ways.iter().map(|way| way[level]).sum::<u32>() - left_out;
                    found |= (wanted[level] == 1) & (total != totals[level]);
                    totals[level] = total;
                }
            }
            found
        })
    }

    /// Records the position and value of a line's wanted samples.
    fn locate(&mut self, line: usize, first_line: usize, reader: &mut dyn Reader) {
        let pixels = reader.pixels(line, self.ranges);
        lanes::look_up_bytes(self.simd, &self.wanted, pixels.samples, &mut self.hits);

        lanes::pack(self.simd, &self.hits, &mut self.hit_bits);
        lanes::for_each_one(&self.hit_bits, |index| {
            let (x, channel) = (index / self.ranges.len(), index % self.ranges.len());
            let level = usize::from(pixels.samples[index]);
            if self.wanted[channel][level] == 1 && pixels.is_valid(x) {
                let (value, range) = (self.raster.value(line, x, channel), self.ranges[channel]);
                let first = ((line - first_line) * self.raster.grid.width() + x) as u64;
                self.bins[channel][level]
                    .get_or_insert(Bin { count: 0, first, value })
                    .offer(value, range);
                self.wanted[channel][level] = u8::from(range.excess(value) > 0.0);
            }
        });
    }

    fn finish(self, lines: usize) -> Vec<Histogram> {
        let scanned = (lines * self.raster.grid.width()) as u64;
        let mut histograms = Vec::new();
        for ((mut bins, totals), &range) in self.bins.into_iter().zip(&self.totals).zip(self.ranges)
        {
            for (bin, &total) in bins.iter_mut().zip(totals) {
                bin.iter_mut().for_each(|bin| bin.count = total.into());
            }
            let weight = self.raster.weight(histograms.len());
            histograms.push(Histogram { range, weight, bins, scanned });
        }
        histograms
    }
}

#[inline(always)]
fn tally(counts: &mut [Ways], samples: &[u8]) {
    let channels = counts.len();
    if channels > 2 * WAYS {
        // The other channels fill the wait, and one counter each stays in cache.
        for pixel in samples.chunks_exact(channels) {
            counts
                .iter_mut()
                .zip(pixel)
                .for_each(|(ways, &level)| ways[0][usize::from(level)] += 1);
        }
        return;
    }
    let turns = samples.chunks_exact(WAYS * channels);
    for (index, &level) in turns.remainder().iter().enumerate() {
        counts[index % channels][0][usize::from(level)] += 1;
    }
    for turn in turns {
        for way in 0..WAYS {
            for (ways, &level) in counts.iter_mut().zip(&turn[way * channels..][..channels]) {
                ways[way][usize::from(level)] += 1;
            }
        }
    }
}
