//! One step of equation 3, as a sweep down the lines.

use std::ops::Range;

use fearless_simd::{f32x16, prelude::*};

use super::influence::{Pair, Sums};
use super::process::{Process, Step};
use super::row::{FAR, Lanes, Layout, Row, UNROLL};
use crate::error::{Error, Result};
use crate::exec::{Exec, dispatch};

/// Each line is paired with those ahead of it, and its own sums are then complete.
///
/// A line's sums are added in the same order wherever a sweep starts, because a sweep first lets
/// the lines before its start add to its sums. That work is repeated, so sweeps are kept going.
pub(super) struct Sweep<'a> {
    process: &'a Process<'a>,
    step: Step,
    /// The first line to be moved.
    first: usize,
    /// The next line to pair with those ahead.
    next: usize,
    /// The sums of the lines ahead, by line modulo the length.
    ring: Vec<Row>,
    own_sums: Row,
    /// [`Pair::first`] and [`Pair::across`], for another line and for the same line.
    windows: [(usize, Vec<[f32; UNROLL]>); 2],
}

impl<'a> Sweep<'a> {
    pub fn new(process: &'a Process<'a>, step: Step, first: usize) -> Self {
        let margin = process.layout().margin;
        let windows = [0, margin + 1].map(|first| (first, across(first, margin, process.pitch[2])));
        let (next, ring) =
            (first.saturating_sub(process.reach()), vec![Row::new(); process.reach() + 1]);
        Self { process, step, first, next, ring, own_sums: Row::new(), windows }
    }

    /// Moves the next `lines` into `rows`. `before` gives the points of any line within reach.
    pub fn advance<'r>(
        &mut self,
        lines: Range<usize>,
        before: impl Fn(usize) -> &'r [Lanes],
        rows: &mut [Row],
        exec: Exec<'_>,
    ) -> Result<()> {
        let (layout, simd) = (self.process.layout(), exec.simd());
        for line in std::mem::replace(&mut self.next, lines.end)..lines.end {
            self.accumulate_ahead(line, &before, exec)?;
            let Some(row) = line.checked_sub(lines.start).map(|index| &mut rows[index]) else {
                continue;
            };
            row.resize(layout.len(layout.coordinates), Lanes::default());
            let slot = line % self.ring.len();
            let (own_sums, sums) = (&self.own_sums, &mut self.ring[slot]);
            let is_finite = dispatch!(simd, simd => {
                move_points(simd, layout, self.step, before(line), own_sums, sums, row)
            });
            if !is_finite {
                return Err(Error::parameter(
                    "a weight from the kernel",
                    "negative or not finite",
                    "finite and at least 0",
                ));
            }
            sums.clear();
            exec.tick(self.process.raster.grid.lines())?;
        }
        Ok(())
    }

    fn accumulate_ahead<'r>(
        &mut self,
        line: usize,
        before: impl Fn(usize) -> &'r [Lanes],
        exec: Exec<'_>,
    ) -> Result<()> {
        let (process, layout, slots) = (self.process, self.process.layout(), self.ring.len());
        let zero_if_empty = |sums: &mut Row| {
            dispatch!(exec.simd(), _ => sums.resize(layout.len(layout.coordinates + 1), Lanes::default()));
        };
        self.own_sums.clear();
        zero_if_empty(&mut self.own_sums);
        for (other, [dz, dy]) in
            lines_ahead(process, line).filter(|&(other, _)| other >= self.first)
        {
            let (first, across) = &self.windows[usize::from(other == line)];
            let pair = Pair {
                layout,
                own: before(line),
                other: before(other),
                first: *first,
                across,
                along: [dy * process.pitch[1], dz * process.pitch[0]],
                radius: process.radius,
                temperature: self.step.temperature,
            };
            zero_if_empty(&mut self.ring[other % slots]);
            let (own, other) = (&mut self.own_sums, &mut self.ring[other % slots]);
            process.influence.accumulate(exec.simd(), &pair, Sums { own, other });
            exec.check()?;
        }
        Ok(())
    }
}

/// The unrolled columns' windows are one apart, so each sees one column that is out of its reach.
fn across(first: usize, margin: usize, pitch: f32) -> Vec<[f32; UNROLL]> {
    let offsets = (first..=2 * margin).map(|column| (column as f32 - margin as f32) * pitch);
    // Not `FAR` itself, which that of a left-out pixel would cancel.
    let beyond = [4.0 * FAR];
    offsets.clone().chain(beyond).zip(beyond.into_iter().chain(offsets)).map(Into::into).collect()
}

/// The lines from `line` on that its window covers, with their offsets along (z, y).
fn lines_ahead(process: &Process<'_>, line: usize) -> impl Iterator<Item = (usize, [f32; 2])> {
    let (grid, [depth, height, _]) = (process.raster.grid, process.window);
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
