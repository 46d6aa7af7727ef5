//! Whole planes of floats, with margins that spare filters any care at the ends of a row.

use fearless_simd::{f32x16, prelude::*};

use super::buffer::Buffer;
use crate::error::Result;
use crate::exec::{Exec, Level, dispatch, lanes};
use crate::raster::Grid;

pub(crate) const LANES: usize = 16;
/// How far past its ends a row may be read.
pub(super) const MARGIN: usize = 16;

/// Line after line, each with one row per channel.
#[derive(Clone)]
pub(crate) struct Planes {
    pub grid: Grid,
    /// The distances between neighbours along (z, y, x), of which the least is about 1.
    pub pitch: [f32; 3],
    pub channels: usize,
    values: Buffer,
}

/// A row with its margins, which repeat its ends.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a>(pub(super) &'a [f32]);

impl<'a> Row<'a> {
    /// The values from a column on, which may be in the left margin.
    #[inline(always)]
    pub(super) fn starting_at(self, column: isize) -> &'a [f32] {
        &self.0[MARGIN.wrapping_add_signed(column)..]
    }

    /// The vector that starts `shift` columns from column `x`.
    #[inline(always)]
    pub fn shifted<S: Simd>(self, simd: S, x: usize, shift: isize) -> f32x16<S> {
        f32x16::from_slice(simd, &self.0[(x + MARGIN).wrapping_add_signed(shift)..][..LANES])
    }

    #[inline(always)]
    pub fn at<S: Simd>(self, simd: S, x: usize) -> f32x16<S> {
        self.shifted(simd, x, 0)
    }
}

/// The rows of one line, to be written. Each is as long as a whole number of vectors, and starts with any values.
pub(crate) struct RowsMut<'a> {
    values: &'a mut [f32],
    stride: usize,
}

impl<'a> RowsMut<'a> {
    /// Rows for a line of `grid` that is not kept.
    pub fn scratch(values: &'a mut Vec<f32>, grid: Grid, channels: usize) -> Self {
        values.resize(channels * stride(grid), 0.0);
        Self { values, stride: stride(grid) }
    }

    pub fn written(&self, channel: usize) -> &[f32] {
        &self.values[channel * self.stride + MARGIN..]
    }

    #[inline(always)]
    pub fn row(&mut self, channel: usize) -> &mut [f32] {
        &mut self.values[channel * self.stride..][MARGIN..self.stride - MARGIN]
    }

    /// The first `N` rows at once.
    #[inline(always)]
    pub fn rows<const N: usize>(&mut self) -> [&mut [f32]; N] {
        let (stride, mut rows) = (self.stride, self.values.chunks_exact_mut(self.stride));
        [(); N].map(|()| &mut rows.next().unwrap_or_default()[MARGIN..stride - MARGIN])
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, channel: usize, x: usize, vector: f32x16<S>) {
        vector.store_slice(&mut self.row(channel)[x..][..LANES]);
    }
}

pub(super) fn stride(grid: Grid) -> usize {
    grid.width().next_multiple_of(LANES) + 2 * MARGIN
}

/// Repeats the ends of a row of `width` values in its margins.
#[inline(always)]
fn fill_margins(row: &mut [f32], width: usize) {
    let (first, last) = (row[MARGIN], row[MARGIN + width - 1]);
    row[..MARGIN].fill(first);
    // Fixed lengths make these single vectors.
    row[MARGIN + width..][..MARGIN].fill(last);
    row[width.next_multiple_of(LANES) + MARGIN..][..MARGIN].fill(last);
}

impl Planes {
    /// Fills each line by its index, at about `cost` nanoseconds a value. `worker` makes the filler of
    /// a strip, with its scratch space.
    pub fn build<F: FnMut(usize, &mut RowsMut<'_>)>(
        (grid, pitch): (Grid, [f32; 3]),
        channels: usize,
        cost: usize,
        exec: Exec<'_>,
        worker: impl Fn() -> F + Sync,
    ) -> Result<Self> {
        let stride = stride(grid);
        let mut values = Buffer::new(grid.lines() * channels * stride);
        exec.fill(0..grid.lines(), cost * channels * stride, &mut values, |strip, values| {
            let mut fill = worker();
            strip.zip(values.chunks_exact_mut(channels * stride)).try_for_each(|(line, values)| {
                fill(line, &mut RowsMut { values, stride });
                values.chunks_exact_mut(stride).for_each(|row| fill_margins(row, grid.width()));
                exec.tick(grid.lines())
            })
        })?;
        Ok(Self { grid, pitch, channels, values })
    }

    /// Replaces each value by a `mix` of its channel, itself and its like in `other`.
    pub fn mixed(
        mut self,
        other: &Self,
        exec: Exec<'_>,
        mix: impl Fn(usize, f32, f32) -> f32 + Sync,
    ) -> Result<Self> {
        let (stride, channels) = (stride(self.grid), self.channels);
        exec.fill(0..self.grid.lines(), channels * stride, &mut self.values, |strip, values| {
            let others = other.values[strip.start * channels * stride..].chunks_exact(stride);
            let rows = values.chunks_exact_mut(stride).zip(others).zip((0..channels).cycle());
            dispatch!(exec.simd(), _ => for ((row, others), channel) in rows {
                row.iter_mut().zip(others).for_each(|(own, &other)| *own = mix(channel, *own, other));
            });
            exec.check()
        })?;
        Ok(self)
    }

    /// What other planes over the same cells are built from.
    pub fn layout(&self) -> (Grid, [f32; 3]) {
        (self.grid, self.pitch)
    }

    #[inline(always)]
    pub fn padded(&self, line: usize, channel: usize) -> Row<'_> {
        let stride = stride(self.grid);
        Row(&self.values[(line * self.channels + channel) * stride..][..stride])
    }

    /// A line's row, between those a `step` above and below it.
    #[inline(always)]
    pub fn rows_around(&self, line: usize, channel: usize, step: isize) -> [Row<'_>; 3] {
        let (above, below) = (self.grid.clamped(line, 1, -step), self.grid.clamped(line, 1, step));
        [self.padded(above, channel), self.padded(line, channel), self.padded(below, channel)]
    }

    #[inline(always)]
    pub fn row(&self, line: usize, channel: usize) -> &[f32] {
        &self.padded(line, channel).0[MARGIN..][..self.grid.width()]
    }

    /// Where a line starts in [`values`](Self::values).
    #[inline(always)]
    pub fn start_of(&self, line: usize) -> usize {
        line * self.channels * stride(self.grid) + MARGIN
    }

    #[inline(always)]
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// The value at a line's [start](Self::start_of) plus a column.
    #[inline(always)]
    pub fn value(&self, place: usize, channel: usize) -> f32 {
        self.values[place + channel * stride(self.grid)]
    }

    pub fn has_gaps(&self, simd: Level) -> bool {
        !lanes::all(simd, &self.values, |value| !value.is_nan())
    }

    /// Gives each NaN a nearby value, so that the rim of a mask is no edge.
    pub fn without_gaps(mut self, simd: Level) -> Self {
        if !self.has_gaps(simd) {
            return self;
        }
        for row in self.values.chunks_exact_mut(stride(self.grid)) {
            copy_nearest(row, 1);
        }
        let line = self.channels * stride(self.grid);
        for slice in self.values.chunks_exact_mut(line * self.grid.height()) {
            copy_nearest(slice, line);
        }
        copy_nearest(&mut self.values, line * self.grid.height());
        if self.values[0].is_nan() {
            self.values.fill(0.0);
        }
        self
    }
}

/// Replaces each chunk of `size` values that starts with NaN by the nearest that does not.
fn copy_nearest(values: &mut [f32], size: usize) {
    let (chunks, mut start) = (values.len() / size, 0);
    while start < chunks {
        let end = (start..chunks).find(|chunk| !values[chunk * size].is_nan()).unwrap_or(chunks);
        for chunk in (start..end).filter(|_| end - start < chunks) {
            let is_before = end == chunks || (start > 0 && chunk - start < end - chunk);
            let source = if is_before { start - 1 } else { end };
            values.copy_within(source * size..(source + 1) * size, chunk * size);
        }
        start = end + 1;
    }
}
