//! The finest detail of each cell, and its direction.

use super::planes::{Planes, pad};
use crate::error::Result;
use crate::exec::{Exec, Level, dispatch};
use crate::math;
use crate::raster::{Line, Raster};

/// Detail and slopes of about these sizes, in levels, are rounding and have no direction.
const FAINT_DETAIL: f32 = 0.5;
const FAINT_SLOPE: f32 = 4.0;

/// Texture is what the SUP steps remove, so it is measured on the mean of the cells' own levels.
pub(super) struct Texture {
    grey: Planes,
}

impl Texture {
    /// The log of the detail, and its direction as a vector of twice its angle.
    pub const CHANNELS: usize = 3;

    pub fn new(cells: &Raster<'_>, exec: Exec<'_>) -> Result<Self> {
        let ranges = cells.find_ranges(exec.part(0.0))?;
        let mut grey =
            Planes::build(cells.grid, 1, cells.grid.width() * ranges.len() / 2, exec, || {
                let (mut reader, mut line) = (cells.reader(exec.simd()), Line::default());
                move |index, grey: &mut [f32]| {
                    reader.levels(index, ranges, &mut line);
                    line.fill_left_out(exec.simd(), f32::NAN);
                    let share = 1.0 / ranges.len() as f32;
                    dispatch!(exec.simd(), _ => for plane in line.planes() {
                        grey.iter_mut().zip(plane).for_each(|(grey, level)| *grey += share * level);
                    });
                }
            })?;
        grey.fill_gaps(exec.simd());
        Ok(Self { grey })
    }

    /// Writes a line's [`CHANNELS`](Self::CHANNELS) rows. `padded` is scratch space.
    pub fn describe(&self, simd: Level, line: usize, padded: &mut Vec<f32>, output: &mut [f32]) {
        pad(self.grey.line(line), 1, padded);
        let [above, below] =
            [-1, 1].map(|offset| self.grey.line(self.grey.grid.clamped(line, 1, offset)));
        let (grain, direction) = output.split_at_mut(above.len());
        let (cosine, sine) = direction.split_at_mut(above.len());
        dispatch!(simd, _ => describe(above, padded, below, grain, cosine, sine));
    }
}

#[inline(always)]
fn describe(
    above: &[f32],
    padded: &[f32],
    below: &[f32],
    grain: &mut [f32],
    cosine: &mut [f32],
    sine: &mut [f32],
) {
    let rows = padded.iter().zip(&padded[1..]).zip(&padded[2..]).zip(above.iter().zip(below));
    for ((((left, centre), right), (above, below)), ((grain, cosine), sine)) in
        rows.zip(grain.iter_mut().zip(cosine).zip(sine))
    {
        let detail = 0.75 * centre - 0.1875 * (left + right + above + below);
        *grain = math::ln(detail.abs() + FAINT_DETAIL);
        let (dx, dy) = (right - left, below - above);
        let share = 1.0 / (dx * dx + dy * dy + FAINT_SLOPE * FAINT_SLOPE);
        (*cosine, *sine) = ((dx * dx - dy * dy) * share, 2.0 * dx * dy * share);
    }
}
