//! The lowest and highest values of each group of channels, exactly and in little memory.

use crate::error::Result;
use crate::exec::{Exec, dispatch, lanes};
use crate::raster::{Raster, Sample, Source, View};

/// Lines are visited in scattered blocks of this many, so that a ramp sets few records.
const BLOCK_LINES: usize = 32;

/// The lowest of the values seen, in memory proportional to how many are wanted.
#[derive(Clone)]
struct Lowest {
    wanted: usize,
    values: Vec<f64>,
    /// Values from this on are not kept. Any wanted ones that are lacking are equal to it.
    bar: f64,
}

impl Lowest {
    /// Says whether the bar has moved.
    fn trim(&mut self) -> bool {
        let is_full = self.values.len() > 2 * self.wanted;
        if is_full {
            self.bar = self.nth(self.wanted - 1);
            self.values.truncate(self.wanted);
        }
        is_full
    }

    fn nth(&mut self, rank: usize) -> f64 {
        if rank >= self.values.len() {
            return self.bar;
        }
        self.values.select_nth_unstable_by(rank, f64::total_cmp).1.min(self.bar)
    }

    fn append(&mut self, other: Self) {
        self.values.extend(other.values);
        self.bar = self.bar.min(other.bar);
    }
}

#[derive(Clone)]
pub(super) struct Tails {
    /// For each group, the lowest values and the lowest negated values.
    groups: Vec<[Lowest; 2]>,
    pub valid_pixels: usize,
}

impl Tails {
    /// Keeps `wanted` values at each end of every `stride`th line. Either all channels are one group, or each is its own.
    pub fn find<A: Sample>(
        raster: &Raster<'_>,
        view: View<'_, A>,
        groups: usize,
        wanted: usize,
        stride: usize,
        exec: Exec<'_>,
    ) -> Result<Self> {
        let lowest = |bar| Lowest { wanted, values: Vec::new(), bar };
        let [low, high]: [f64; 2] =
            [f64::NEG_INFINITY, f64::INFINITY].map(|end| A::nearest(end).into());
        let mut whole =
            Self { groups: vec![[lowest(high), lowest(-low)]; groups], valid_pixels: 0 };
        let cost = raster.grid.width() * raster.channels.count() / 4;
        let parts =
            exec.map(exec.strips(0..raster.grid.lines().div_ceil(stride), cost, 1), |strip| {
                let blocks = strip.len().div_ceil(BLOCK_LINES).next_power_of_two();
                let firsts =
                    (0..blocks).map(|block| block.wrapping_mul(0x9e37_79b9) % blocks * BLOCK_LINES);
                let lines = firsts.flat_map(|first| strip.clone().skip(first).take(BLOCK_LINES));
                let lines = lines.map(|line| stride * line);
                whole.clone().scan(raster, Source::new(raster, view, exec.simd()), lines, exec)
            })?;
        for part in parts {
            whole.valid_pixels += part.valid_pixels;
            let ends = whole.groups.iter_mut().flatten();
            ends.zip(part.groups.into_iter().flatten()).for_each(|(end, part)| end.append(part));
        }
        Ok(whole)
    }

    /// The values of a group that have `rank` others below and above them.
    pub fn ends(&mut self, group: usize, rank: usize) -> [f64; 2] {
        let [lowest, highest] = &mut self.groups[group];
        // Adding 0 makes one value of the two zeros.
        [lowest.nth(rank) + 0.0, -highest.nth(rank) + 0.0]
    }

    /// How many values of a group differ from `ground`, given that all those were kept.
    pub fn count_unlike(&self, group: usize, ground: f64) -> usize {
        let ends = self.groups[group].iter().zip([ground, -ground]);
        ends.map(|(end, ground)| end.values.iter().filter(|&&value| value < ground).count()).sum()
    }

    fn scan<A: Sample>(
        mut self,
        raster: &Raster<'_>,
        mut source: Source<'_, A>,
        lines: impl Iterator<Item = usize>,
        exec: Exec<'_>,
    ) -> Result<Self> {
        let (simd, channels, width) = (exec.simd(), raster.channels.count(), raster.grid.width());
        let (mut hits, mut bits) =
            (vec![false; width * channels], vec![0; (width * channels).div_ceil(64)]);
        let mut bars = self.bars::<A>();
        for line in lines {
            let (samples, [lows, highs]) = (source.load(line), &bars);
            let stretches = hits.chunks_mut(lows.len()).zip(samples.chunks(lows.len()));
            dispatch!(simd, _ => for (hits, samples) in stretches {
                let bars = lows.iter().zip(highs);
                for ((hit, sample), (low, high)) in hits.iter_mut().zip(samples).zip(bars) {
                    *hit = (sample < low) | (sample > high);
                }
            });
            let pixels = source.pixels();
            self.valid_pixels += pixels.valid.map_or(width, |valid| lanes::count(simd, valid));
            if let Some(valid) = pixels.valid {
                lanes::blank(simd, channels, valid, &mut hits, false);
            }
            lanes::pack(simd, &hits, &mut bits);
            lanes::for_each_one(&bits, |index| {
                let group = if self.groups.len() == 1 { 0 } else { index % channels };
                let value: f64 = pixels.samples[index].into();
                for (end, value) in self.groups[group].iter_mut().zip([value, -value]) {
                    if value < end.bar {
                        end.values.push(value);
                    }
                }
            });
            if self.groups.iter_mut().flatten().fold(false, |moved, end| moved | end.trim()) {
                bars = self.bars();
            }
            exec.tick(raster.grid.lines())?;
        }
        Ok(self)
    }

    /// The lower and upper bars as samples, repeated for a few pixels.
    fn bars<A: Sample>(&self) -> [Vec<A>; 2] {
        [(0, 1.0), (1, -1.0)].map(|(end, sign)| {
            let pixel: Vec<_> =
                self.groups.iter().map(|ends| A::nearest(sign * ends[end].bar)).collect();
            pixel.repeat(lanes::period(pixel.len()) / pixel.len())
        })
    }
}
