//! From basins over cells to labels over pixels.

use super::assign::{Candidate, LabelRow, Labelled, Spans, assign};
use crate::exec::{Level, dispatch, lanes};
use crate::image::{LANES, Planes, Resampling};
use crate::raster::Line;

/// How many levels of colour difference the votes of the cells around a pixel are worth together.
const VOTES: f32 = 16.0;

/// Works on one line of a window's pixels after another.
pub(super) struct Upsampler<'a> {
    window: &'a Resampling,
    simd: Level,
    /// The cell to the left of each pixel, and then that to the right of each.
    columns: Vec<u32>,
    spans: Spans,
    /// Their weights, likewise.
    nearness: Vec<f32>,
    rows: Vec<LabelRow>,
    blend: Vec<f32>,
}

impl<'a> Upsampler<'a> {
    pub fn new(window: &'a Resampling, simd: Level) -> Self {
        let pixels = 0..window.pixels().width();
        let sides =
            (0..2).flat_map(|side| pixels.clone().map(move |x| window.axes[2].around(x)[side]));
        let (columns, mut nearness): (Vec<_>, Vec<_>) =
            sides.map(|(cell, weight)| (cell as u32, weight)).unzip();
        nearness.extend([0.0; LANES]);
        Self {
            window,
            simd,
            spans: Spans::of(&columns, window.cells().width()),
            columns,
            nearness,
            rows: Vec::new(),
            blend: Vec::new(),
        }
    }

    /// Gives each pixel the basin of one of the cells around it. The cells vote by their nearness,
    /// which keeps weak borders smooth, and the pixel's colour decides along strong ones.
    pub fn label(
        &mut self,
        basins: &Labelled<'_>,
        line: usize,
        levels: &Line<f32>,
        labels: &mut [u32],
    ) {
        let (lines, weights): (Vec<_>, Vec<_>) = self.window.lines_around(line).unzip();
        basins.gather(&lines, &self.spans, &mut self.rows);
        let mut candidates = Vec::with_capacity(8);
        for (row, weight) in self.rows.iter().zip(weights) {
            candidates.extend([0, labels.len()].map(|shift| Candidate {
                row,
                shift,
                votes: VOTES * weight,
                nearness: &self.nearness[shift..],
            }));
        }
        let colors: Vec<_> = levels.planes().take(basins.channels()).collect();
        let scale = 1.0 / (colors.len().max(1) as f32).sqrt();
        assign(self.simd, &colors, scale, &candidates, labels, None);
    }

    /// Applies `mark` to the labels of the pixels where a plane, interpolated linearly, is under `level`.
    pub fn mark_under(
        &mut self,
        plane: &Planes,
        level: f32,
        line: usize,
        mark: impl Fn(u32) -> u32,
        labels: &mut [u32],
    ) {
        self.blend.clear();
        self.blend.resize(plane.grid.width(), 0.0);
        for (line, weight) in self.window.lines_around(line) {
            let sums = self.blend.iter_mut().zip(plane.row(line, 0));
            dispatch!(self.simd, _ => sums.for_each(|(sum, value)| *sum += weight * value));
        }
        if lanes::all(self.simd, &self.blend, |value| value < level) {
            return labels.iter_mut().for_each(|own| *own = mark(*own));
        }
        let (left, right) = self.columns.split_at(labels.len());
        for (((own, &left), &right), weight) in
            labels.iter_mut().zip(left).zip(right).zip(&self.nearness)
        {
            let (left, right) = (self.blend[left as usize], self.blend[right as usize]);
            *own = if right + weight * (left - right) < level { mark(*own) } else { *own };
        }
    }
}
