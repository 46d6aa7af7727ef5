//! The process for one raster, with its parameters checked, and the way from pixels to points and back.

use std::ops::Range;

use super::influence::Influence;
use super::row::{FAR, LANES, Lanes, Layout, Row, UNROLL};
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
    pub(super) influence: Box<dyn Influence + 'a>,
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
        let columns = self.raster.grid.width().div_ceil(LANES).next_multiple_of(UNROLL);
        Layout { columns, margin: self.window[2], coordinates: self.positions + self.ranges.len() }
    }

    /// How many lines apart two points can be and still attract.
    pub(super) fn reach(&self) -> usize {
        self.window[0] * self.raster.grid.height() + self.window[1]
    }

    /// The rough cost of one step for one line, in nanoseconds.
    pub(super) fn line_cost(&self) -> usize {
        let neighbours: usize = self.window.iter().map(|half| 2 * half + 1).product();
        self.layout().len(self.layout().coordinates).saturating_mul(neighbours + 20)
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
        line.fill_left_out(simd, 0.0);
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
        line.fill_left_out(simd, 0.0);
    }
}
