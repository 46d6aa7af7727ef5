//! Each region's size and mean level, in as little memory as merging millions of specks allows.

use super::Runs;
use crate::error::Result;
use crate::exec::Exec;
use crate::exec::lanes::{self, with_channels};
use crate::math::round_to_fixed;
use crate::raster::{Line, Raster};

/// Indexed by label. Running means keep `f32` precise where sums would not be.
pub(crate) struct Means {
    pub channels: usize,
    pub sizes: Vec<u32>,
    pub levels: Vec<f32>,
}

/// Levels are added up as whole multiples of this, which is exact and quick.
const UNIT: f32 = 1.0 / (1 << 14) as f32;

impl Means {
    /// Measures the pixels that `raster`, of the runs' shape, does not leave out.
    pub fn measure(runs: &Runs, raster: &Raster<'_>, exec: Exec<'_>) -> Result<Self> {
        let (ranges, simd, width) =
            (raster.find_ranges(exec.part(0.0))?, exec.simd(), runs.grid.width());
        let (channels, mut reader, mut line) = (ranges.len(), raster.reader(simd), Line::default());
        let entries = runs.count as usize + 1;
        let mut means = Self {
            channels,
            sizes: Vec::with_capacity(entries),
            levels: Vec::with_capacity(entries * channels),
        };
        // Totals up to each column, so that a run of any length costs one subtraction.
        let (mut units, mut totals) = (vec![0; width], vec![0; (width + 1) * (channels + 1)]);
        for index in 0..runs.grid.lines() {
            reader.levels(index, ranges, &mut line);
            let (counts, sums) = totals.split_at_mut(width + 1);
            for (plane, sums) in line.planes().zip(sums.chunks_exact_mut(width + 1)) {
                lanes::map(simd, plane, &mut units, |level| round_to_fixed(level / UNIT));
                accumulate(&units, sums);
            }
            let is_complete = lanes::all(simd, &line.valid, |valid| valid);
            if !is_complete {
                accumulate(&line.valid, counts);
            }
            // Growing by the line spares each fresh page a second fault.
            let highest = runs.labels(index).iter().fold(0, |highest, &label| label.max(highest));
            means.resize(means.sizes.len().max(highest as usize + 1));
            with_channels!(
                channels,
                runs.for_each_run(
                    index,
                    #[inline(always)]
                    |label, run| {
                        let within = |totals: &[i64]| totals[run.end] - totals[run.start];
                        let size =
                            if is_complete { run.len() as u32 } else { within(counts) as u32 };
                        means.add(label as usize, channels, size, |_, channel| {
                            within(&sums[channel * (width + 1)..]) as f32 * UNIT
                        });
                    }
                )
            );
            exec.tick(runs.grid.lines())?;
        }
        Ok(means)
    }

    fn resize(&mut self, entries: usize) {
        self.sizes.resize(entries, 0);
        self.levels.resize(entries * self.channels, 0.0);
    }

    /// Adds `size` pixels, with the `sum` that it gives for the present levels and each channel.
    #[inline(always)]
    fn add(
        &mut self,
        label: usize,
        channels: usize,
        size: u32,
        sum: impl Fn(&[f32], usize) -> f32,
    ) {
        self.sizes[label] += size;
        let total = self.sizes[label].max(1) as f32;
        for channel in 0..channels {
            let sum = sum(&self.levels, channel);
            let mean = &mut self.levels[label * channels + channel];
            *mean += (sum - size as f32 * *mean) / total;
        }
    }

    #[inline(always)]
    pub fn of(&self, label: u32) -> &[f32] {
        &self.levels[label as usize * self.channels..][..self.channels]
    }

    /// Makes each region its entry of `table`, whose numbers first occur in rising order.
    pub fn merge(&mut self, table: &[u32]) {
        let (channels, mut count) = (self.channels, 0);
        with_channels!(
            channels,
            for (label, &target) in table.iter().enumerate() {
                let (target, size) = (target as usize, self.sizes[label]);
                if target == count {
                    self.sizes[target] = size;
                    self.levels
                        .copy_within(label * channels..(label + 1) * channels, target * channels);
                    count += 1;
                } else {
                    self.add(target, channels, size, |levels, channel| {
                        size as f32 * levels[label * channels + channel]
                    });
                }
            }
        );
        self.resize(count);
        self.sizes.shrink_to_fit();
        self.levels.shrink_to_fit();
    }
}

fn accumulate<T: Copy + Into<i64>>(values: &[T], totals: &mut [i64]) {
    let mut total = 0;
    for (out, &value) in totals[1..].iter_mut().zip(values) {
        total += value.into();
        *out = total;
    }
}
