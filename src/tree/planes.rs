//! Whole planes of floats at the working scale, and the filters on them.

use fearless_simd::{f32x16, prelude::*};

use crate::error::Result;
use crate::exec::{Exec, Level, dispatch, lanes};
use crate::math;
use crate::raster::{Grid, Line};

/// Line after line, each with one row per channel.
pub(super) struct Planes {
    pub grid: Grid,
    pub channels: usize,
    pub values: Vec<f32>,
}

impl Planes {
    /// Fills each line by its index. `worker` makes the filler of a strip, with its scratch space.
    pub fn build<F: FnMut(usize, &mut [f32])>(
        grid: Grid,
        channels: usize,
        cost: usize,
        exec: Exec<'_>,
        worker: impl Fn() -> F + Sync,
    ) -> Result<Self> {
        let stride = channels * grid.width();
        let mut values = vec![0.0; grid.lines() * stride];
        exec.fill(0..grid.lines(), cost, &mut values, |strip, values| {
            let mut fill = worker();
            strip.zip(values.chunks_exact_mut(stride)).try_for_each(|(index, line)| {
                // Writing first costs a fresh page one fault, and reading first two.
                line.fill(0.0);
                fill(index, line);
                exec.tick(grid.lines())
            })
        })?;
        Ok(Self { grid, channels, values })
    }

    /// The means of the valid pixels of `fine` in boxes of `factors` along (z, y, x), or NaN for none.
    pub fn shrink<L: FnMut(usize, &mut Line<f32>)>(
        fine: Grid,
        channels: usize,
        factors: [usize; 3],
        exec: Exec<'_>,
        loader: impl Fn() -> L + Sync,
    ) -> Result<Self> {
        let (grid, width) = (fine.shrunk(factors), fine.width());
        Self::build(grid, channels, factors[0] * factors[1] * width * channels / 3, exec, || {
            let (mut load, mut line) = (loader(), Line::default());
            let (mut sums, mut counts) =
                (vec![0.0; (channels + 1) * width], vec![0.0; grid.width()]);
            move |index, output: &mut [f32]| {
                sums.fill(0.0);
                let (sums, valid_sums) = sums.split_at_mut(channels * width);
                for index in fine.lines_in_box(grid.position(index), factors) {
                    load(index, &mut line);
                    dispatch!(exec.simd(), _ => {
                        sums.iter_mut().zip(&line.samples).for_each(|(sum, level)| *sum += level);
                        for (sum, &valid) in valid_sums.iter_mut().zip(&line.valid) {
                            *sum += f32::from(valid);
                        }
                    });
                }
                dispatch!(exec.simd(), _ => {
                    add_in_groups(valid_sums, factors[2], &mut counts);
                    for (means, sums) in output.chunks_exact_mut(grid.width()).zip(sums.chunks_exact(width)) {
                        add_in_groups(sums, factors[2], means);
                        means.iter_mut().zip(&counts).for_each(|(mean, count)| *mean /= count);
                    }
                });
            }
        })
    }

    #[inline(always)]
    pub fn line(&self, line: usize) -> &[f32] {
        let stride = self.channels * self.grid.width();
        &self.values[line * stride..][..stride]
    }

    #[inline(always)]
    pub fn row(&self, line: usize, channel: usize) -> &[f32] {
        &self.values[(line * self.channels + channel) * self.grid.width()..][..self.grid.width()]
    }

    /// Gives each NaN a nearby value, so that the rim of a mask is no edge.
    pub fn fill_gaps(&mut self, simd: Level) {
        if !dispatch!(simd, _ => self.values.iter().fold(false, |any, value| any | value.is_nan()))
        {
            return;
        }
        for row in self.values.chunks_exact_mut(self.grid.width()) {
            let first = row.iter().copied().find(|value| !value.is_nan()).unwrap_or(f32::NAN);
            row.iter_mut().fold(first, |last, value| {
                *value = if value.is_nan() { last } else { *value };
                *value
            });
        }
        let stride = self.channels * self.grid.width();
        let Some(mut source) = self.values.iter().step_by(stride).position(|value| !value.is_nan())
        else {
            return self.values.fill(0.0);
        };
        for line in 0..self.grid.lines() {
            match self.values[line * stride].is_nan() {
                true => {
                    self.values.copy_within(source * stride..(source + 1) * stride, line * stride)
                }
                false => source = line,
            }
        }
    }

    /// A Gaussian blur of `sigma` pixels, whose distances along (z, y, x) are `pitch`.
    pub fn blur(&self, sigma: f32, pitch: [f32; 3], exec: Exec<'_>) -> Result<Self> {
        let [slices, rows, columns] = pitch.map(|pitch| gaussian(sigma / pitch));
        let (grid, reach) = (self.grid, columns.len() / 2);
        let cost = self.channels * grid.width() * (1 + columns.len() / 8);
        let across = |source: &Self, axis: usize, taps: &[f32], line: usize, output: &mut [f32]| {
            let offsets = -(taps.len() as isize / 2)..=taps.len() as isize / 2;
            let lines: Vec<_> =
                offsets.map(|offset| source.line(grid.clamped(line, axis, offset))).collect();
            dispatch!(exec.simd(), simd => convolve(simd, taps, #[inline(always)] |tap| lines[tap], output));
        };
        let flat = Self::build(grid, self.channels, cost, exec, || {
            let (mut padded, across, rows, columns) = (Vec::new(), &across, &rows, &columns);
            move |line, output: &mut [f32]| {
                across(self, 1, rows, line, output);
                for row in output.chunks_exact_mut(grid.width()) {
                    pad(row, reach, &mut padded);
                    dispatch!(exec.simd(), simd => {
                        convolve(simd, columns, #[inline(always)] |tap| &padded[tap..], row)
                    });
                }
            }
        })?;
        if grid.depth() == 1 {
            return Ok(flat);
        }
        Self::build(grid, self.channels, cost, exec.part(0.0), || {
            |line, output: &mut [f32]| across(&flat, 0, &slices, line, output)
        })
    }

    /// The magnitude of the central differences, over all channels with these `weights`.
    pub fn gradient(&self, weights: &[f32], pitch: [f32; 3], exec: Exec<'_>) -> Result<Self> {
        let grid = self.grid;
        Self::build(grid, 1, self.channels * grid.width(), exec, || {
            let mut padded = Vec::new();
            move |line, output: &mut [f32]| {
                dispatch!(exec.simd(), _ => {
                    for (channel, weight) in weights.iter().enumerate() {
                        pad(self.row(line, channel), 1, &mut padded);
                        add_squares(output, &padded, &padded[2..], weight / pitch[2]);
                        for axis in [0, 1].into_iter().skip(usize::from(grid.depth() == 1)) {
                            let row = |offset| self.row(grid.clamped(line, axis, offset), channel);
                            add_squares(output, row(-1), row(1), weight / pitch[axis]);
                        }
                    }
                    output.iter_mut().for_each(|square| *square = square.sqrt());
                })
            }
        })
    }
}

/// Copies `row` with its ends repeated `reach` times.
#[inline(always)]
pub(super) fn pad<T: Copy>(row: &[T], reach: usize, padded: &mut Vec<T>) {
    padded.clear();
    padded.resize(reach, row[0]);
    padded.extend_from_slice(row);
    padded.resize(row.len() + 2 * reach, row[row.len() - 1]);
}

/// Sets `output` to the sum over the taps of each times its `source`.
#[inline(always)]
fn convolve<'a, S: Simd>(
    simd: S,
    taps: &[f32],
    source: impl Fn(usize) -> &'a [f32],
    output: &mut [f32],
) {
    for x in (0..output.len()).step_by(16) {
        let mut sum = f32x16::splat(simd, 0.0);
        for (index, &tap) in taps.iter().enumerate() {
            sum += lanes::load::<_, f32x16<S>>(simd, source(index), x) * tap;
        }
        lanes::store(sum, output, x);
    }
}

#[inline(always)]
fn add_squares(sums: &mut [f32], a: &[f32], b: &[f32], factor: f32) {
    for ((sum, a), b) in sums.iter_mut().zip(a).zip(b) {
        let difference = factor * (a - b);
        *sum += difference * difference;
    }
}

#[inline(always)]
fn add_in_groups(values: &[f32], size: usize, sums: &mut [f32]) {
    lanes::with_channels!(
        size,
        for (sum, group) in sums.iter_mut().zip(values.chunks_exact(size)) {
            *sum = group.iter().sum();
        }
    );
    if let Some(last) = sums.get_mut(values.len() / size) {
        *last = values.chunks_exact(size).remainder().iter().sum();
    }
}

fn gaussian(sigma: f32) -> Vec<f32> {
    let reach = (2.2 * sigma).round() as i32;
    let taps = (-reach..=reach).map(|offset| {
        math::decay((offset * offset) as f32, math::at_least(2.0 * sigma * sigma, 1e-6))
    });
    let total: f32 = taps.clone().sum();
    taps.map(|tap| tap / total).collect()
}
