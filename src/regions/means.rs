//! Each region's size and mean level, in as little memory as merging millions of specks allows.

use super::Runs;
use crate::error::Result;
use crate::exec::Exec;
use crate::raster::{Line, Raster};

/// Indexed by label. Running means keep `f32` precise where sums would not be.
pub(crate) struct Means {
    channels: usize,
    pub sizes: Vec<u32>,
    levels: Vec<f32>,
}

impl Means {
    fn new(count: u32, channels: usize) -> Self {
        let entries = count as usize + 1;
        Self { channels, sizes: vec![0; entries], levels: vec![0.0; entries * channels] }
    }

    /// Measures the pixels that `raster`, of the runs' shape, does not leave out.
    pub fn measure(runs: &Runs, raster: &Raster<'_>, exec: Exec<'_>) -> Result<Self> {
        let ranges = raster.find_ranges(exec.part(0.0))?;
        let mut means = Self::new(runs.count, ranges.len());
        let (mut reader, mut line) = (raster.reader(exec.simd()), Line::default());
        // Totals up to each column, so that a run of any length costs one subtraction.
        let mut totals = vec![0.0; (runs.grid.width() + 1) * means.channels];
        let mut valid_totals = vec![0; runs.grid.width() + 1];
        for index in 0..runs.grid.lines() {
            reader.levels(index, ranges, &mut line);
            accumulate(&line, &mut totals, &mut valid_totals);
            runs.for_each_run(index, |label, run| {
                let size = valid_totals[run.end] - valid_totals[run.start];
                let sums = totals
                    .chunks_exact(valid_totals.len())
                    .map(|t| (t[run.end] - t[run.start]) as f32);
                means.add(label, size, sums);
            });
            exec.tick(runs.grid.lines())?;
        }
        Ok(means)
    }

    #[inline(always)]
    fn add(&mut self, label: u32, size: u32, sums: impl Iterator<Item = f32>) {
        let label = label as usize;
        self.sizes[label] += size;
        let total = self.sizes[label].max(1) as f32;
        for (mean, sum) in
            self.levels[label * self.channels..][..self.channels].iter_mut().zip(sums)
        {
            *mean += (sum - size as f32 * *mean) / total;
        }
    }

    #[inline(always)]
    pub fn of(&self, label: u32) -> &[f32] {
        &self.levels[label as usize * self.channels..][..self.channels]
    }

    /// The means after each region has become its entry of `table`.
    pub fn merged(&self, table: &[u32], count: u32) -> Self {
        let mut merged = Self::new(count, self.channels);
        for (label, (&target, &size)) in (0..).zip(table.iter().zip(&self.sizes)) {
            merged.add(target, size, self.of(label).iter().map(|mean| mean * size as f32));
        }
        merged
    }
}

fn accumulate(line: &Line<f32>, totals: &mut [f64], valid_totals: &mut [u32]) {
    for (plane, totals) in line.planes().zip(totals.chunks_exact_mut(valid_totals.len())) {
        let mut total = 0.0;
        for (out, &level) in totals[1..].iter_mut().zip(plane) {
            total += f64::from(level);
            *out = total;
        }
    }
    let mut total = 0;
    for (out, &valid) in valid_totals[1..].iter_mut().zip(&line.valid) {
        total += u32::from(valid);
        *out = total;
    }
}
