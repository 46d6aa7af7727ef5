//! Each region's size and place.

use std::ops::Range;

use super::ellipse::{Ellipse, Moments};
use crate::error::Result;
use crate::exec::Exec;
use crate::regions::Runs;

/// Arrays are along (z, y, x).
#[derive(Clone)]
pub(super) struct Shape {
    pub pixels: u32,
    pub bounds: [Range<usize>; 3],
    pub centroid: [f64; 3],
    pub ellipse: Ellipse,
    /// The length that lies on the rim of the image.
    pub rim: f64,
}

/// Indexed by label. `sizes` are those of a pixel's sides across each axis.
pub(super) fn shapes(
    runs: &Runs,
    spacing: [f64; 3],
    sizes: [f64; 3],
    exec: Exec<'_>,
) -> Result<(Vec<Shape>, Vec<Moments>)> {
    let (grid, none) = (runs.grid, || Range { start: usize::MAX, end: 0 });
    let empty = Shape {
        pixels: 0,
        bounds: [none(), none(), none()],
        centroid: [0.0; 3],
        ellipse: Ellipse::default(),
        rim: 0.0,
    };
    let mut shapes = vec![empty; runs.count as usize + 1];
    let mut moments = vec![Moments::default(); shapes.len()];
    let on_rim = |span: &Range<usize>, extent| {
        f64::from(u8::from(span.start == 0) + u8::from(span.end == extent))
    };
    for line in 0..grid.lines() {
        let (z, y) = grid.position(line);
        let (slice, row) = (z..z + 1, y..y + 1);
        let rim = sizes[0] * on_rim(&slice, grid.depth()) + sizes[1] * on_rim(&row, grid.height());
        runs.for_each_run(line, |label, run| {
            let (shape, length) = (&mut shapes[label as usize], f64::from(run.len() as u32));
            shape.pixels += run.len() as u32;
            shape.rim += length * rim + sizes[2] * on_rim(&run, grid.width());
            for (axis, span) in [&slice, &row, &run].into_iter().enumerate() {
                let bounds = &mut shape.bounds[axis];
                *bounds = bounds.start.min(span.start)..bounds.end.max(span.end);
            }
            moments[label as usize].add([z, y, run.start].map(|at| f64::from(at as u32)), length);
        });
        exec.tick(grid.lines())?;
    }
    for (shape, moments) in shapes.iter_mut().zip(&moments) {
        (shape.centroid, shape.ellipse) =
            (moments.centroid(spacing), moments.ellipse(spacing, grid.depth() > 1));
    }
    Ok((shapes, moments))
}
