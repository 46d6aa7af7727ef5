//! Separable filters of five taps with gaps between them ("à trous").
//!
//! Doubling the step doubles the reach at the same cost. Nothing is decimated, so shifting a picture
//! only shifts the result.

use super::planes::{LANES, MARGIN, Planes, RowsMut, stride};
use crate::error::Result;
use crate::exec::{Exec, dispatch};
use crate::math::{at_least, at_most};

impl Planes {
    /// A binomial blur whose sigma is `step`, up to 8. Steps 1, 2, 4 and 8 in turn add up to sigmas of
    /// 1, 2.2, 4.6 and 9.2.
    pub fn blur(&self, step: usize, exec: Exec<'_>) -> Result<Self> {
        self.filter(step, self.channels, exec, |[a, b, c, d, e]| {
            0.0625 * (a + e) + 0.25 * (b + d) + 0.375 * c
        })
    }

    /// [`blur`](Self::blur) by each of the `steps` in turn, freeing each source as soon as it is spent.
    pub fn blurred(self, steps: &[usize], exec: Exec<'_>) -> Result<Self> {
        steps.iter().try_fold(self, |planes, &step| planes.blur(step, exec))
    }

    /// Moves each value towards the blur of step 1, by at most its channel's limit. That removes faint
    /// detail, and leaves edges sharp (coring, or soft thresholding).
    pub fn cored(self, limits: [f32; 3], exec: Exec<'_>) -> Result<Self> {
        self.blur(1, exec)?.mixed(&self, exec, move |channel, smooth, own| {
            at_most(at_least(smooth, own - limits[channel]), own + limits[channel])
        })
    }

    /// Adds `gain` times what each value differs from the blur of step 1 by, beyond a `limit` (unsharp masking).
    pub fn sharpened(self, gain: f32, limit: f32, exec: Exec<'_>) -> Result<Self> {
        self.blur(1, exec)?.mixed(&self, exec, move |_, smooth, own| {
            // Beside a NaN, both terms are 0.
            own + gain * (at_least(own - smooth - limit, 0.0) - at_least(smooth - own - limit, 0.0))
        })
    }

    /// The first channel's highest value within two steps.
    pub fn dilate(&self, step: usize, exec: Exec<'_>) -> Result<Self> {
        self.filter(step, 1, exec, |[a, b, c, d, e]| {
            at_least(at_least(at_least(a, b), at_least(c, d)), e)
        })
    }

    /// The first channel's lowest value within two steps.
    pub fn erode(&self, step: usize, exec: Exec<'_>) -> Result<Self> {
        self.filter(step, 1, exec, |[a, b, c, d, e]| {
            at_most(at_most(at_most(a, b), at_most(c, d)), e)
        })
    }

    fn filter(
        &self,
        step: usize,
        channels: usize,
        exec: Exec<'_>,
        kernel: impl Fn([f32; 5]) -> f32 + Copy + Sync,
    ) -> Result<Self> {
        let (grid, simd) = (self.grid, exec.simd());
        let steps =
            self.pitch.map(|pitch| ((step as f32 / pitch).round() as usize).min(MARGIN / 2));
        let (stride, values) = (stride(grid), self.values());
        let flat = Self::build(self.layout(), channels, 1, exec, || {
            let mut column = vec![0.0; stride];
            move |line, output: &mut RowsMut<'_>| {
                let starts = self.starts_around(line, 1, steps[1]);
                let across = [0, 1, 2, 3, 4].map(|tap| MARGIN + tap * steps[2] - 2 * steps[2]);
                dispatch!(simd, _ => for channel in 0..channels {
                    apply(kernel, &values[channel * stride..], starts, &mut column);
                    apply(kernel, &column, across, output.row(channel));
                })
            }
        })?;
        if grid.depth() == 1 || steps[0] == 0 {
            return Ok(flat);
        }
        Self::build(self.layout(), channels, 1, exec.part(0.0), || {
            |line, output: &mut RowsMut<'_>| {
                let starts = flat.starts_around(line, 0, steps[0]);
                dispatch!(simd, _ => for channel in 0..channels {
                    apply(kernel, &flat.values()[channel * stride + MARGIN..], starts, output.row(channel));
                })
            }
        })
    }

    /// Where the margins of five lines start, each a `step` from the next along `axis`.
    #[inline(always)]
    fn starts_around(&self, line: usize, axis: usize, step: usize) -> [usize; 5] {
        let mut starts = [0; 5];
        for (start, tap) in starts.iter_mut().zip(-2..) {
            *start = self.start_of(self.grid.clamped(line, axis, tap * step as isize)) - MARGIN;
        }
        starts
    }
}

/// Each tap runs through the `values` from one of the `starts`.
#[inline(always)]
fn apply(kernel: impl Fn([f32; 5]) -> f32, values: &[f32], starts: [usize; 5], output: &mut [f32]) {
    let (output, [a, b, c, d, e]) = (output.as_chunks_mut::<LANES>().0, starts);
    let tap = |start: usize| &values[start..].as_chunks::<LANES>().0[..output.len()];
    let (a, b, c, d, e) = (tap(a), tap(b), tap(c), tap(d), tap(e));
    for (((((out, a), b), c), d), e) in output.iter_mut().zip(a).zip(b).zip(c).zip(d).zip(e) {
        let mut vector = [0.0; LANES];
        for lane in 0..LANES {
            vector[lane] = kernel([a[lane], b[lane], c[lane], d[lane], e[lane]]);
        }
        *out = vector;
    }
}
