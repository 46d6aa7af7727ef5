//! Separable filters of five taps with gaps between them ("à trous").
//!
//! Doubling the step doubles the reach at the same cost. Nothing is decimated, so shifting a picture
//! only shifts the result.

use super::planes::{MARGIN, Planes, RowsMut, stride};
use crate::error::Result;
use crate::exec::{Exec, Level, dispatch};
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
        let lines = |line, axis: usize| {
            [-2, -1, 0, 1, 2].map(|tap| grid.clamped(line, axis, tap * steps[axis] as isize))
        };
        let flat = Self::build(self.layout(), channels, 1, exec, || {
            let mut column = vec![0.0; stride(grid)];
            move |line, output: &mut RowsMut<'_>| {
                let lines = lines(line, 1);
                for channel in 0..channels {
                    apply(
                        simd,
                        kernel,
                        lines.map(|line| self.padded(line, channel).0),
                        &mut column,
                    );
                    let taps = [0, 1, 2, 3, 4].map(|tap| MARGIN + tap * steps[2] - 2 * steps[2]);
                    apply(simd, kernel, taps.map(|start| &column[start..]), output.row(channel));
                }
            }
        })?;
        if grid.depth() == 1 || steps[0] == 0 {
            return Ok(flat);
        }
        Self::build(self.layout(), channels, 1, exec.part(0.0), || {
            |line, output: &mut RowsMut<'_>| {
                for channel in 0..channels {
                    let rows = lines(line, 0).map(|line| &flat.padded(line, channel).0[MARGIN..]);
                    apply(simd, kernel, rows, output.row(channel));
                }
            }
        })
    }
}

fn apply(simd: Level, kernel: impl Fn([f32; 5]) -> f32, taps: [&[f32]; 5], output: &mut [f32]) {
    // As an argument, the output is known not to overlap the taps.
    #[inline(always)]
    fn each(kernel: impl Fn([f32; 5]) -> f32, [a, b, c, d, e]: [&[f32]; 5], output: &mut [f32]) {
        for (((((out, &a), &b), &c), &d), &e) in
            output.iter_mut().zip(a).zip(b).zip(c).zip(d).zip(e)
        {
            *out = kernel([a, b, c, d, e]);
        }
    }
    dispatch!(simd, _ => each(kernel, taps, output));
}
