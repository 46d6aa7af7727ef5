//! Each region's mean, variance, minimum and maximum, in one pass over the pixels.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};

use crate::error::Result;
use crate::exec::{Exec, dispatch, lanes};
use crate::math::{at_least, at_most};
use crate::raster::{Line, Raster};
use crate::regions::Runs;

#[derive(Clone, Copy)]
pub(super) enum Statistic {
    Mean,
    Variance,
    Min,
    Max,
}

/// For each label and [`Statistic`], a number per channel.
pub(super) struct Values {
    channels: usize,
    numbers: Vec<f64>,
    /// Each label's valid pixels.
    pub counts: Vec<u32>,
}

/// Sums are taken around a region's first value, so that a large offset costs no precision.
#[derive(Clone, Copy)]
struct Moments {
    first: f64,
    sum: f64,
    squares: f64,
    min: f64,
    max: f64,
}

impl Moments {
    const NONE: Self =
        Self { first: f64::NAN, sum: 0.0, squares: 0.0, min: f64::NAN, max: f64::NAN };

    #[inline(always)]
    fn add<S: Simd>(mut self, simd: S, mut values: &[f64]) -> Self {
        if values.len() >= 16 {
            let [mut sum, mut squares, mut min, mut max] = [0.0, 0.0, self.min, self.max].map(
                #[inline(always)]
                |start| f64x8::splat(simd, start),
            );
            let (vectors, rest) = values.as_chunks();
            for vector in vectors {
                let vector = f64x8::load_array_ref(simd, vector);
                let offset = vector - self.first;
                (sum, squares) = (sum + offset, squares + offset * offset);
                min = vector.simd_lt(min).select(vector, min);
                max = vector.simd_gt(max).select(vector, max);
            }
            for lane in 0..8 {
                (self.sum, self.squares) = (self.sum + sum[lane], self.squares + squares[lane]);
                (self.min, self.max) =
                    (at_most(min[lane], self.min), at_least(max[lane], self.max));
            }
            values = rest;
        }
        for &value in values {
            let offset = value - self.first;
            (self.sum, self.squares) = (self.sum + offset, self.squares + offset * offset);
            (self.min, self.max) = (at_most(value, self.min), at_least(value, self.max));
        }
        self
    }

    /// In the order of [`Statistic`].
    fn finish(self, count: f64) -> [f64; 4] {
        let offset = self.sum / count;
        let variance = (self.squares - self.sum * offset) / count;
        [self.first + offset, if variance < 0.0 { 0.0 } else { variance }, self.min, self.max]
    }
}

impl Values {
    pub fn measure(runs: &Runs, raster: &Raster<'_>, exec: Exec<'_>) -> Result<Self> {
        let (simd, channels) = (exec.simd(), raster.channels().count());
        let mut counts = vec![0_u32; runs.count as usize + 1];
        let mut moments = vec![Moments::NONE; counts.len() * channels];
        let (mut reader, mut line) = (raster.reader(simd), Line::default());
        for index in 0..runs.grid.lines() {
            reader.values(index, &mut line);
            let is_complete = lanes::all(simd, &line.valid, |valid| valid);
            dispatch!(simd, simd => runs.for_each_run(index, #[inline(always)] |label, mut run| {
                let moments = &mut moments[label as usize * channels..][..channels];
                while label != 0 && !run.is_empty() {
                    let stretch = if is_complete { run.clone() } else { first_valid(&line, &run) };
                    run.start = stretch.end;
                    add(simd, &line, stretch, &mut counts[label as usize], moments);
                }
            }));
            exec.tick(runs.grid.lines())?;
        }

        let mut numbers = vec![0.0; 4 * moments.len()];
        let regions = moments.chunks_exact(channels).zip(&counts);
        for (numbers, (moments, &count)) in numbers.chunks_exact_mut(4 * channels).zip(regions) {
            for (channel, moments) in moments.iter().enumerate() {
                for (statistic, number) in moments.finish(count.into()).into_iter().enumerate() {
                    numbers[statistic * channels + channel] = number;
                }
            }
        }
        Ok(Self { channels, numbers, counts })
    }

    pub fn channels(&self) -> usize {
        self.channels
    }

    pub fn of(&self, label: usize, statistic: Statistic) -> &[f64] {
        &self.numbers[(4 * label + statistic as usize) * self.channels..][..self.channels]
    }
}

/// Adds some valid columns to a region.
#[inline(always)]
fn add<S: Simd>(
    simd: S,
    line: &Line<f64>,
    columns: Range<usize>,
    count: &mut u32,
    moments: &mut [Moments],
) {
    for (channel, moments) in moments.iter_mut().enumerate() {
        let values = &line.plane(channel)[columns.clone()];
        if let (0, Some(&first)) = (*count, values.first()) {
            *moments = Moments { first, min: first, max: first, ..Moments::NONE };
        }
        *moments = moments.add(simd, values);
    }
    *count += columns.len() as u32;
}

/// The first stretch of valid columns in `run`, or none at its end.
fn first_valid(line: &Line<f64>, run: &Range<usize>) -> Range<usize> {
    let start = run.clone().find(|&x| line.valid[x]).unwrap_or(run.end);
    start..(start..run.end).find(|&x| !line.valid[x]).unwrap_or(run.end)
}
