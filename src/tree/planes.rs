//! Whole planes of floats at the working scale, and the filters on them.

use crate::error::Result;
use crate::exec::{Exec, Level, dispatch};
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
                        add_scaled(sums, &line.samples, 1.0);
                        valid_sums.iter_mut().zip(&line.valid).for_each(|(sum, &valid)| *sum += f32::from(valid));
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
        let cost = self.channels * grid.width() * columns.len() / 16;
        let across = |source: &Self, axis: usize, taps: &[f32], line: usize, output: &mut [f32]| {
            let lines = (-(taps.len() as isize) / 2..)
                .map(|offset| source.line(grid.clamped(line, axis, offset)));
            dispatch!(exec.simd(), _ => taps.iter().zip(lines).for_each(#[inline(always)] |(&tap, line)| add_scaled(output, line, tap)));
        };
        let flat = Self::build(grid, self.channels, cost, exec, || {
            let (mut padded, across, rows, columns) = (Vec::new(), &across, &rows, &columns);
            move |line, output: &mut [f32]| {
                across(self, 1, rows, line, output);
                for row in output.chunks_exact_mut(grid.width()) {
                    pad(row, reach, &mut padded);
                    row.fill(0.0);
                    dispatch!(exec.simd(), _ => for (shift, &tap) in columns.iter().enumerate() {
                        add_scaled(row, &padded[shift..], tap);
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
        Self::build(grid, 1, self.channels * grid.width() / 3, exec, || {
            let mut padded = Vec::new();
            move |line, output: &mut [f32]| {
                dispatch!(exec.simd(), _ => {
                    for (channel, weight) in weights.iter().enumerate() {
                        pad(self.row(line, channel), 1, &mut padded);
                        add_squares(output, &padded, &padded[2..], weight / pitch[2]);
                        for axis in usize::from(grid.depth() == 1)..2 {
                            let [before, after] = [-1, 1].map(|offset| self.row(grid.clamped(line, axis, offset), channel));
                            add_squares(output, before, after, weight / pitch[axis]);
                        }
                    }
                    output.iter_mut().for_each(|square| *square = square.sqrt());
                })
            }
        })
    }

    /// For each label up to `count`, how many pixels have it and their sum in each channel.
    /// A pixel that is NaN is not counted.
    pub fn sums_by_label(&self, labels: &[u32], count: u32) -> Sums {
        let (width, channels) = (self.grid.width(), self.channels);
        let mut sums =
            Sums { stride: channels + 1, values: vec![0.0; (count as usize + 1) * (channels + 1)] };
        for (line, labels) in labels.chunks_exact(width).enumerate() {
            let line = self.line(line);
            crate::exec::lanes::with_channels!(
                channels,
                for (x, &label) in labels.iter().enumerate().filter(|&(x, _)| !line[x].is_nan()) {
                    let sums = &mut sums.values[label as usize * (channels + 1)..][..channels + 1];
                    sums[channels] += 1.0;
                    for channel in 0..channels {
                        sums[channel] += f64::from(line[channel * width + x]);
                    }
                }
            );
        }
        sums
    }
}

/// The result of [`Planes::sums_by_label`].
pub(super) struct Sums {
    stride: usize,
    values: Vec<f64>,
}

impl Sums {
    /// A label's mean in each channel, if it has a pixel.
    pub fn means(&self, label: usize) -> Option<impl Iterator<Item = f32>> {
        let (&count, sums) = self.values[label * self.stride..][..self.stride].split_last()?;
        (count > 0.0).then(|| sums.iter().map(move |sum| (sum / count) as f32))
    }

    /// The means of each label in turn, with 0 for one that has no pixel.
    pub fn all_means(&self) -> Vec<f32> {
        let mean =
            |sums: &[f64], channel: usize| (sums[channel] / sums[self.stride - 1].max(1.0)) as f32;
        self.values
            .chunks_exact(self.stride)
            .flat_map(|sums| (0..self.stride - 1).map(move |channel| mean(sums, channel)))
            .collect()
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

#[inline(always)]
fn add_scaled(sums: &mut [f32], values: &[f32], factor: f32) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += factor * value;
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
    crate::exec::lanes::with_channels!(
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
