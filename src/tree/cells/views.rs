//! Which rows of a picture each octave of its scale space is measured on. Volumes are seen slice by slice.

use std::ops::Range;

use super::scale::OCTAVES;
use crate::tree::survey::windows::WHOLE_PIXELS;
use crate::tree::survey::{Picture, spread};

/// A large picture's fine octaves come from strips of this many rows, and its coarse ones, from the
/// second number on, from the whole.
const STRIP_ROWS: usize = 256;
const FINE_OCTAVES: usize = 3;
const LARGE_PIXELS: usize = 1 << 21;

/// A glance has this many cells for each two octaves, or one for the second number of pixels if that is
/// more. Unless they cover a slice, they lie in strips of this many rows.
const GLANCE_CELLS: usize = 24_000;
const GLANCE_SHARE: usize = 48;
const GLANCE_ROWS: usize = 24;

/// Every `stride`th line from the `first`.
pub(super) struct View {
    pub first: usize,
    pub rows: usize,
    pub stride: usize,
    pub octaves: Range<usize>,
}

impl View {
    pub fn thorough(picture: &Picture<'_>) -> Vec<Self> {
        let (grid, height) = (picture.raster.grid, picture.raster.grid.height());
        let is_large = height * grid.width() > LARGE_PIXELS;
        let strips = if is_large { height.div_ceil(STRIP_ROWS) } else { 1 };
        let (rows, stride) = (height / strips, 1);
        let fine = |view: usize| Self {
            first: view / strips * height + view % strips * rows,
            rows,
            stride,
            octaves: 0..if is_large { FINE_OCTAVES } else { OCTAVES },
        };
        let coarse = |z: usize| Self {
            first: z * height,
            rows: height,
            stride,
            octaves: FINE_OCTAVES..OCTAVES,
        };
        let fine = spread(grid.depth() * strips)
            .take((WHOLE_PIXELS / (rows * grid.width())).max(2))
            .map(fine);
        fine.chain(spread(grid.depth()).take(2 * usize::from(is_large)).map(coarse)).collect()
    }

    /// Around the sample's lines, since those are not all left out. Coarse octaves skip rows.
    pub fn quick(picture: &Picture<'_>) -> Vec<Self> {
        let (grid, height) = (picture.raster.grid, picture.raster.grid.height());
        let (budget, mut views) = (GLANCE_CELLS.max(grid.pixels() / GLANCE_SHARE), Vec::new());
        // A few strips would often miss all that a sparse picture shows.
        let busiest = picture.sample.busiest_line().unwrap_or(0);
        let others = picture.sample.lines.iter().copied().filter(|&line| line != busiest);
        let lines = Vec::from_iter([busiest].into_iter().chain(others));
        for octave in (0..OCTAVES).step_by(2) {
            let (stride, columns) = (1 << octave, grid.width().div_ceil(1 << octave));
            let all_rows = height.div_ceil(stride);
            let is_whole = all_rows * columns <= budget || octave + 2 == OCTAVES;
            let rows = if is_whole { all_rows } else { all_rows.min(GLANCE_ROWS) };
            let view = |&line: &usize| {
                let ((z, y), reach) = (grid.position(line), stride * (rows - 1));
                let first = z * height + y.saturating_sub(reach / 2).min(height - 1 - reach);
                Self {
                    first,
                    rows,
                    stride,
                    octaves: octave..if is_whole { OCTAVES } else { octave + 2 },
                }
            };
            let most = if is_whole { grid.depth() } else { usize::MAX };
            views.extend(lines.iter().take((budget / (rows * columns)).max(2).min(most)).map(view));
            if is_whole {
                break;
            }
        }
        views
    }
}
