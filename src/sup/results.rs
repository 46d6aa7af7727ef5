//! What is made of the moved points: links between neighbours, or an array.

use ndarray::ArrayD;

use super::influence::Influence;
use super::pipeline::Pipeline;
use super::process::Process;
use crate::error::Result;
use crate::exec::{Exec, Level, dispatch, lanes};
use crate::raster::Line;
use crate::regions::{Linker, Links};

/// Joins neighbours whose final colours are within a tolerance.
struct Near<'a, F> {
    simd: Level,
    load: F,
    influence: &'a dyn Influence,
    tolerance: f32,
    distances: Vec<f32>,
}

impl<F: FnMut(usize, &mut Line<f32>)> Linker for Near<'_, F> {
    type Sample = f32;

    fn load(&mut self, index: usize, line: &mut Line<f32>) {
        (self.load)(index, line);
    }

    fn compare(&mut self, a: &Line<f32>, b: &Line<f32>, shift: usize, alike: &mut [bool]) {
        self.distances.resize(alike.len(), 0.0);
        self.influence.distances(self.simd, a, b, shift, &mut self.distances);
        let tolerance = self.tolerance;
        dispatch!(self.simd, _ => for (alike, &distance) in alike.iter_mut().zip(&self.distances) {
            *alike = distance <= tolerance;
        });
    }
}

impl Process<'_> {
    pub(super) fn link(&self, tolerance: f32, exec: Exec<'_>) -> Result<Links> {
        let (grid, simd) = (self.raster.grid, exec.simd());
        let (mut links, mut pipeline) = (Links::new(grid), Pipeline::new(self));
        let colors = self.positions..self.layout().coordinates;
        for batch in pipeline.batches(exec) {
            pipeline.advance(
                batch.start.saturating_sub(grid.line_reach())..batch.end,
                exec.part(0.99),
            )?;
            links.fill(batch, colors.len(), exec.part(0.01), || {
                let load = pipeline.loader(simd, colors.clone());
                Near { simd, load, influence: &*self.influence, tolerance, distances: Vec::new() }
            })?;
        }
        Ok(links)
    }

    /// The final points, with positions in the order of the raster's axes.
    pub(super) fn points(&self, exec: Exec<'_>) -> Result<ArrayD<f32>> {
        let coordinates = self.layout().coordinates;
        let mut points = ArrayD::zeros([self.raster.shape(), &[coordinates]].concat());
        self.write(points.as_slice_mut().unwrap_or_default(), exec, |index, line, output| {
            self.place(index, line);
            lanes::interleave(exec.simd(), coordinates, &line.samples, output);
        })?;
        Ok(points)
    }

    /// Runs the steps, and hands `put` each final line, NaN where left out, with its part of `output`.
    fn write(
        &self,
        output: &mut [f32],
        exec: Exec<'_>,
        put: impl Fn(usize, &mut Line<f32>, &mut [f32]) + Sync,
    ) -> Result<()> {
        let (coordinates, mut pipeline) = (self.layout().coordinates, Pipeline::new(self));
        let stride = self.raster.grid.width() * coordinates;
        for batch in pipeline.batches(exec) {
            pipeline.advance(batch.clone(), exec)?;
            exec.fill(
                batch.clone(),
                stride,
                &mut output[batch.start * stride..batch.end * stride],
                |strip, output| {
                    let (mut load, mut line) =
                        (pipeline.loader(exec.simd(), 0..coordinates), Line::default());
                    for (index, output) in strip.zip(output.chunks_exact_mut(stride)) {
                        load(index, &mut line);
                        line.fill_left_out(exec.simd(), f32::NAN);
                        put(index, &mut line, output);
                    }
                    Ok(())
                },
            )?;
        }
        Ok(())
    }

    /// Turns a line's offsets into positions, in the order of the raster's axes.
    fn place(&self, index: usize, line: &mut Line<f32>) {
        let (z, y) = self.raster.grid.position(index);
        let width = line.valid.len();
        let starts = [
            (0.0, self.pitch[2]),
            (y as f32 * self.pitch[1], 0.0),
            (z as f32 * self.pitch[0], 0.0),
        ];
        for (plane, (origin, slope)) in line.planes_mut().zip(starts).take(self.positions) {
            (0_i32..).zip(plane).for_each(|(x, offset)| *offset += origin + x as f32 * slope);
        }
        let (first, rest) = line.samples.split_at_mut(width);
        first.swap_with_slice(&mut rest[(self.positions - 2) * width..][..width]);
    }
}
