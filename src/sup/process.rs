//! The process for one raster, with its parameters checked: points from pixels, and one step of
//! equation 3 for a strip of lines.

use std::ops::Range;

use fearless_simd::{f32x16, prelude::*};

use super::pull::{Force, Pair};
use super::row::{FAR, LANES, Lanes, Layout, Row};
use crate::color::ColorSpace;
use crate::error::{Error, Result};
use crate::exec::{Exec, Level, dispatch};
use crate::raster::{Line, Raster, ValueRange};

/// What a step needs besides the points.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub temperature: f32,
    /// The weight that a point gives itself.
    pub own_weight: f32,
}

/// A point is its offset from its own pixel along x, y and z, as far as the raster has them, and
/// then its colour. Offsets keep `f32` precise in an image of any size.
pub(crate) struct Process<'a> {
    pub(super) raster: &'a Raster<'a>,
    pub(super) ranges: &'a [ValueRange],
    pub(super) color: &'a dyn ColorSpace,
    pub(super) force: Box<dyn Force + 'a>,
    pub(super) radius: f32,
    pub(super) steps: Vec<Step>,
    /// The window's half-width in pixels along (z, y, x).
    pub(super) window: [usize; 3],
    /// The distance between pixels along (z, y, x).
    pub(super) pitch: [f32; 3],
    /// How many coordinates are positions.
    pub(super) positions: usize,
    /// What each channel's levels are multiplied by.
    pub(super) gain: f32,
}

impl Process<'_> {
    pub(super) fn layout(&self) -> Layout {
        let columns = self.raster.grid.width().div_ceil(LANES);
        Layout { columns, margin: self.window[2], coordinates: self.positions + self.ranges.len() }
    }

    /// How many lines apart two points can be and still attract.
    pub(super) fn reach(&self) -> usize {
        self.window[0] * self.raster.grid.height() + self.window[1]
    }

    /// The rough cost of one step for one line, in nanoseconds.
    pub(super) fn line_cost(&self) -> usize {
        let neighbours: usize = self.window.iter().map(|half| 2 * half + 1).product();
        self.layout().len(self.layout().coordinates).saturating_mul(neighbours)
    }

    /// Makes the starting points of `lines`.
    pub(super) fn start(
        &self,
        lines: Range<usize>,
        rows: &mut [Row],
        exec: Exec<'_>,
    ) -> Result<()> {
        let (layout, simd, width) = (self.layout(), exec.simd(), self.raster.grid.width());
        let (mut reader, mut line) = (self.raster.reader(simd), Line::default());
        let mut padded = vec![0.0; layout.padded_width()];
        for (index, row) in lines.zip(rows) {
            reader.levels(index, self.ranges, &mut line);
            if self.raster.channels().is_color() {
                self.convert(simd, &mut line)?;
            }
            row.resize(layout.len(layout.coordinates), Lanes::default());
            for coordinate in 0..layout.coordinates {
                match coordinate.checked_sub(self.positions) {
                    Some(channel) => {
                        dispatch!(simd, _ => for (out, level) in padded.iter_mut().zip(line.plane(channel)) {
                            *out = level * self.gain;
                        })
                    }
                    None => padded.fill(0.0),
                }
                padded[width..].fill(if coordinate == 0 { FAR } else { 0.0 });
                if coordinate == 0 {
                    dispatch!(simd, _ => for (out, &valid) in padded.iter_mut().zip(&line.valid) {
                        *out = if valid { *out } else { FAR };
                    });
                }
                layout.store(simd, &padded, coordinate, row);
            }
            dispatch!(simd, simd => layout.fill_margins(simd, row));
            exec.tick(self.raster.grid.lines())?;
        }
        Ok(())
    }

    fn convert(&self, simd: Level, line: &mut Line<f32>) -> Result<()> {
        let (red, rest) = line.samples.split_at_mut(line.valid.len());
        let (green, blue) = rest.split_at_mut(line.valid.len());
        self.color.encode_planes([red, green, blue]);
        line.clear_left_out(simd);
        if dispatch!(simd, _ => line.samples.iter().fold(true, |all, value| all & (value.abs() <= 1e9)))
        {
            return Ok(());
        }
        Err(Error::parameter("a converted colour", "NaN or huge", "from -1e9 to 1e9"))
    }

    /// Reads `coordinates` of a row's points as planes. `padded` is scratch space.
    pub(super) fn unpack(
        &self,
        simd: Level,
        row: &[Lanes],
        coordinates: Range<usize>,
        padded: &mut Vec<f32>,
        line: &mut Line<f32>,
    ) {
        let (layout, width) = (self.layout(), self.raster.grid.width());
        line.resize(coordinates.len(), width);
        padded.resize(layout.padded_width(), 0.0);
        layout.load(simd, row, 0, padded);
        dispatch!(simd, _ => for (valid, &first) in line.valid.iter_mut().zip(&*padded) {
            *valid = first < FAR / 2.0;
        });
        for (coordinate, plane) in coordinates.zip(line.planes_mut()) {
            if coordinate > 0 {
                layout.load(simd, row, coordinate, padded);
            }
            plane.copy_from_slice(&padded[..width]);
        }
        line.clear_left_out(simd);
    }

    /// The lines from `line` on that its window covers, with their offsets along (z, y).
    fn lines_ahead(&self, line: usize) -> impl Iterator<Item = (usize, [f32; 2])> {
        let (grid, [depth, height, _]) = (self.raster.grid, self.window);
        let (z, y) = grid.position(line);
        (z..grid.depth().min(z + depth + 1)).flat_map(move |other_z| {
            let first = if other_z == z { y } else { y.saturating_sub(height) };
            (first..grid.height().min(y + height + 1)).map(move |other_y| {
                let offsets =
                    [other_z - z, other_y.wrapping_sub(y)].map(|offset| offset as isize as f32);
                (other_z * grid.height() + other_y, offsets)
            })
        })
    }

    /// Moves the points of `lines` by one step. `before` gives any line within reach of them.
    ///
    /// A line's sums are complete once it has pulled on the lines ahead, and are added in the same
    /// order wherever the strip starts. For that, the lines just before the strip pull on it again.
    pub(super) fn step<'r>(
        &self,
        step: Step,
        lines: Range<usize>,
        before: impl Fn(usize) -> &'r [Lanes],
        rows: &mut [Row],
        exec: Exec<'_>,
    ) -> Result<()> {
        let (layout, simd) = (self.layout(), exec.simd());
        let margin = layout.margin;
        let across: Vec<f32> = (0..=2 * margin)
            .map(|column| (column as f32 - margin as f32) * self.pitch[2])
            .collect();
        let empty = vec![Lanes::default(); layout.len(layout.coordinates + 1)];
        let (mut own_sums, mut unwanted) = (empty.clone(), empty.clone());
        let mut ring = vec![empty; lines.len().min(self.reach() + 1)];
        let slots = ring.len();

        for line in lines.start.saturating_sub(self.reach())..lines.end {
            own_sums.fill(Lanes::default());
            for (other, [dz, dy]) in self.lines_ahead(line) {
                let other_sums = match lines.contains(&other) {
                    true => &mut ring[other % slots],
                    false if line >= lines.start => &mut unwanted,
                    false => continue,
                };
                let pair = Pair {
                    layout,
                    own: before(line),
                    other: before(other),
                    reach: if other == line { margin + 1 } else { 0 }..=2 * margin,
                    across: &across,
                    along: [dy * self.pitch[1], dz * self.pitch[0]],
                    radius: self.radius,
                    temperature: step.temperature,
                };
                self.force.pull(simd, &pair, &mut own_sums, other_sums);
                exec.check()?;
            }
            let Some(row) = line.checked_sub(lines.start).map(|index| &mut rows[index]) else {
                continue;
            };
            row.resize(layout.len(layout.coordinates), Lanes::default());
            let sums = &mut ring[line % slots];
            if !dispatch!(simd, simd => move_points(simd, layout, step, before(line), &own_sums, sums, row))
            {
                return Err(Error::parameter(
                    "a weight from the kernel",
                    "negative or not finite",
                    "finite and at least 0",
                ));
            }
            sums.fill(Lanes::default());
            exec.tick(self.raster.grid.lines())?;
        }
        Ok(())
    }
}

/// Moves each point by its weighted mean difference, and says whether all total weights are sound.
#[inline(always)]
fn move_points<S: Simd>(
    simd: S,
    layout: Layout,
    step: Step,
    before: &[Lanes],
    own_sums: &[Lanes],
    sums: &mut [Lanes],
    after: &mut [Lanes],
) -> bool {
    layout.fold_margins(simd, sums);
    let count = layout.coordinates;
    let points = before.chunks_exact(count).zip(after.chunks_exact_mut(count));
    let sums = own_sums.chunks_exact(count + 1).zip(sums.chunks_exact(count + 1));
    let mut sound = f32x16::splat(simd, 0.0).simd_eq(0.0);
    for ((before, after), (own, sums)) in points.zip(sums).skip(layout.margin).take(layout.columns)
    {
        let neighbours = own[count].load(simd) + sums[count].load(simd);
        sound &= neighbours.simd_ge(0.0) & neighbours.simd_le(f32::MAX);
        let share = (neighbours + step.own_weight).recip();
        for (((before, after), own), sum) in before.iter().zip(after).zip(own).zip(sums) {
            after.0 = (before.load(simd) + (own.load(simd) + sum.load(simd)) * share).into();
        }
    }
    layout.fill_margins(simd, after);
    sound.all_true()
}
