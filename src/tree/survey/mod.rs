//! A quick look at a picture, before the real work.

mod bands;
mod components;
mod flatness;
mod sample;

use self::bands::Projection;
pub(super) use self::components::principal_components;
pub(super) use self::flatness::Steps;
pub(super) use self::sample::Sample;
use crate::error::Result;
use crate::exec::{Exec, Level, lanes};
use crate::raster::{Line, Raster, ValueRange};

/// A raster as every subject sees it: in levels of grey, or of red, green and blue.
pub(super) struct Picture<'a> {
    pub raster: &'a Raster<'a>,
    pub ranges: &'a [ValueRange],
    /// For any number of channels but one and three.
    projection: Option<Projection>,
    pub sample: Sample,
}

impl<'a> Picture<'a> {
    pub fn survey(raster: &'a Raster<'a>, exec: Exec<'_>) -> Result<Self> {
        let (ranges, simd) = (raster.find_ranges(exec)?, exec.simd());
        let mut reader = raster.reader(simd);
        let load = |index, line: &mut Line<f32>| reader.levels(index, ranges, line);
        let mut sample = Sample::take(raster.grid, ranges.len(), load, exec)?;
        let projection = Projection::fit(raster, &sample, simd);
        if let Some(projection) = &projection {
            sample.map(3, |bands, colors| projection.apply(simd, bands, colors));
        }
        Ok(Self { raster, ranges, projection, sample })
    }

    /// 1 or 3.
    pub fn channels(&self) -> usize {
        if self.ranges.len() == 1 { 1 } else { 3 }
    }

    /// 2 or 3.
    pub fn dimensions(&self) -> usize {
        2 + usize::from(self.raster.grid.depth() > 1)
    }

    /// Along (z, y, x), in steps of the finest axis. An image's pixels are 1 deep.
    pub fn spacing(&self) -> [f64; 3] {
        let spacing = self.raster.spacing_zyx();
        let first = 3 - self.dimensions();
        let finest = spacing[first..].iter().copied().fold(f64::INFINITY, f64::min);
        std::array::from_fn(
            |axis| if axis < first { 1.0 } else { (spacing[axis] / finest).min(1e4) },
        )
    }

    pub fn loader(&self, simd: Level) -> impl FnMut(usize, &mut Line<f32>) {
        let (mut reader, mut bands) = (self.raster.reader(simd), Line::default());
        move |index, line| match &self.projection {
            None => reader.levels(index, self.ranges, line),
            Some(projection) => {
                reader.levels(index, self.ranges, &mut bands);
                projection.apply(simd, &bands, line);
            }
        }
    }

    /// How many pixels are not left out. Reads them all.
    pub fn count_valid(&self, exec: Exec<'_>) -> Result<usize> {
        let (mut reader, grid) = (self.raster.reader(exec.simd()), self.raster.grid);
        (0..grid.lines()).try_fold(0, |count, line| {
            let valid = reader.pixels(line, self.ranges).valid;
            exec.check()?;
            Ok(count + valid.map_or(grid.width(), |valid| lanes::count(exec.simd(), valid)))
        })
    }
}

/// Every number under `count` once, in an order of which any start is evenly spread.
pub(super) fn spread(count: usize) -> impl Iterator<Item = usize> {
    let power = count.next_power_of_two();
    let reversed =
        move |index: usize| index.reverse_bits() >> 1 >> (usize::BITS - 1 - power.ilog2());
    (0..power).map(reversed).filter(move |&at| at < count).map(move |at| (at + count / 2) % count)
}
