//! Margins of one exact value around a picture, whose edges would drown the statistics of its content.

use std::ops::Range;

use super::{Picture, Sample};
use crate::error::Result;
use crate::exec::Exec;
use crate::raster::{Line, Raster};

/// A smaller patch on a flat ground is an object, and no picture in a frame.
const MIN_SIDE: usize = 48;
/// If the margins' colour fills more of the inside than this, it is a ground and no padding.
const MAX_SHARE_INSIDE: f64 = 0.01;

/// The margins' levels, and the median levels inside.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::tree) struct Padding {
    color: [f32; 3],
    ground: [f32; 3],
}

impl Padding {
    /// Paints the margins like the ground, so that their edges make no objects.
    pub fn cover(&self, line: &mut Line<f32>) {
        let width = line.valid.len();
        let is_content = |&x: &usize| color_at(line, x) != Some(self.color);
        let start = (0..width).find(is_content).unwrap_or(width);
        let end = (start..width).rfind(is_content).map_or(width, |last| last + 1);
        for (plane, level) in line.planes_mut().zip(self.ground) {
            plane[..start].fill(level);
            plane[end..].fill(level);
        }
    }
}

fn color_at(line: &Line<f32>, x: usize) -> Option<[f32; 3]> {
    line.valid[x].then(|| [0, 1, 2].map(|channel| line.plane(channel % line.planes().len())[x]))
}

impl<'a> Picture<'a> {
    /// What lies inside its padding, and the padding's levels, if it has any.
    pub fn interior(&self, exec: Exec<'_>) -> Result<Option<(Raster<'a>, [f32; 3])>> {
        let grid = self.raster.grid;
        let (mut load, mut line) = (self.loader(exec.simd()), Line::default());
        // Most pictures end here: padding makes the first or last line or column constant.
        let mut margin = None;
        for (index, x) in [(0, 0), (grid.lines() - 1, grid.width() - 1)] {
            load(index, &mut line);
            let corner = color_at(&line, x);
            let is_line = (0..grid.width()).all(|x| color_at(&line, x) == corner);
            let is_column = self.sample.upper_rows().all(|row| color_at(row, x) == corner);
            margin = margin.or(corner.filter(|_| is_line || is_column));
        }
        let Some(margin) = margin else { return Ok(None) };

        let (mut bounds, mut content) = ([[usize::MAX, 0]; 3], 0);
        for index in 0..grid.lines() {
            load(index, &mut line);
            // The first channel alone settles most pixels, and quickly.
            let first = line.plane(0);
            let is_content =
                |&x: &usize| first[x] != margin[0] || color_at(&line, x) != Some(margin);
            let ((z, y), mut columns) =
                (grid.position(index), (0..grid.width()).filter(is_content));
            content += columns.clone().count();
            for x in [columns.next(), columns.next_back()].into_iter().flatten() {
                for ([start, end], at) in bounds.iter_mut().zip([z, y, x]) {
                    (*start, *end) = (at.min(*start), (at + 1).max(*end));
                }
            }
            exec.check()?;
        }
        let window = bounds.map(|[start, end]| start..end);
        let inside: usize = window.iter().map(Range::len).product();
        let is_solid = content as f64 >= (1.0 - MAX_SHARE_INSIDE) * inside as f64;
        let is_wide = window[1..].iter().all(|range| range.len() >= MIN_SIDE);
        let is_padded = is_solid && is_wide && (window[0].len() > 1) == (grid.depth() > 1);
        Ok(is_padded.then(|| (self.raster.crop(&window[3 - grid.shape().len()..]), margin)))
    }

    /// Does `work` on the picture inside its padding, in the same levels, or on itself.
    pub fn without_padding<R>(
        &self,
        exec: Exec<'_>,
        work: impl FnOnce(&Picture<'_>, Option<Padding>) -> Result<R>,
    ) -> Result<R> {
        let Some((interior, color)) = self.interior(exec)? else { return work(self, None) };
        let (rendering, sample) = (self.rendering.clone(), Sample::default());
        let view = Picture { raster: &interior, rendering, sample, scene: interior.grid, ..*self };
        let sample = Sample::take(interior.grid, view.channels(), view.loader(exec.simd()), exec)?;
        // A flat rectangle is itself the object.
        if sample.median_noise(sample.channels / 2) == 0.0 {
            return work(self, None);
        }
        let ground = sample.median_color();
        work(&Picture { sample, ..view }, Some(Padding { color, ground }))
    }
}
