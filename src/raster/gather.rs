//! Brings a line of any strides into one slice of interleaved samples.

use std::ops::Range;

use ndarray::{ArrayView3, ArrayViewMut3, Axis, Slice, Zip};

use super::sample::View;
use super::{Grid, Sample};
use crate::exec::{Level, lanes};

/// Where columns are contiguous, up to this many lines are read together, in tiles of this width.
const BLOCK_LINES: usize = 32;
const TILE_WIDTH: usize = 128;

pub(crate) struct Gather<'a, A> {
    view: View<'a, A>,
    grid: Grid,
    simd: Level,
    /// The current line, unless it had to be copied.
    borrowed: Option<&'a [A]>,
    copy: Vec<A>,
    /// The lines that were read ahead, and a plane for each of their samples.
    block: Range<usize>,
    planes: Vec<A>,
}

impl<'a, A: Sample> Gather<'a, A> {
    pub fn new(view: View<'a, A>, grid: Grid, simd: Level) -> Self {
        Self { view, grid, simd, borrowed: None, copy: Vec::new(), block: 0..0, planes: Vec::new() }
    }

    pub fn samples(&self) -> &[A] {
        self.borrowed.unwrap_or(&self.copy)
    }

    pub fn load(&mut self, line: usize) {
        let (z, y) = self.grid.position(line);
        let slice = self.view.index_axis_move(Axis(0), z);
        self.borrowed = slice.index_axis_move(Axis(0), y).to_slice();
        if self.borrowed.is_some() {
            return;
        }
        let (height, width, samples) = slice.dim();
        if !self.block.contains(&line) {
            let by_columns = slice.strides()[0].abs() < slice.strides()[1].abs();
            // Reading ahead grows while lines are asked for in order.
            let ahead = if by_columns && line == self.block.end { 2 * self.block.len() } else { 1 };
            let lines = ahead.clamp(1, BLOCK_LINES).min(height - y);
            self.block = line..line + lines;
            self.read_block(slice.slice_axis_move(Axis(0), Slice::from(y..y + lines)));
        }
        self.copy.resize(width * samples, A::default());
        let planes = &self.planes[(line - self.block.start) * self.copy.len()..][..self.copy.len()];
        lanes::interleave(self.simd, samples, planes, &mut self.copy);
    }

    fn read_block(&mut self, block: ArrayView3<'_, A>) {
        let block = block.permuted_axes([0, 2, 1]);
        self.planes.resize(self.planes.len().max(block.len()), A::default());
        let mut planes = ArrayViewMut3::from_shape(block.dim(), &mut self.planes[..block.len()])
            .expect("the planes have the block's length");
        let tile = if self.block.len() > 1 { TILE_WIDTH } else { self.grid.width() };
        for (mut to, from) in
            planes.axis_chunks_iter_mut(Axis(2), tile).zip(block.axis_chunks_iter(Axis(2), tile))
        {
            Zip::from(to.rows_mut()).and(from.rows()).for_each(|to, from| from.assign_to(to));
        }
    }
}
