//! A raster in the levels that classes are sought in.

use super::bands::Projection;
use super::sample::Sample;
use crate::error::Result;
use crate::exec::{Exec, Level};
use crate::raster::{Line, Raster, ValueRange};

/// Its own levels, or for more than three bands their components.
pub(in crate::tree) struct Measurement<'a> {
    raster: &'a Raster<'a>,
    ranges: &'a [ValueRange],
    projection: Option<Projection>,
    pub sample: Sample,
}

impl<'a> Measurement<'a> {
    pub fn of(raster: &'a Raster<'a>, exec: Exec<'_>) -> Result<Self> {
        let (ranges, simd) = (raster.find_ranges(exec)?, exec.simd());
        let mut reader = raster.reader(simd);
        let mut sample = Sample::take(
            raster.grid,
            ranges.len(),
            |index, line| reader.levels(index, ranges, line),
            exec,
        )?;
        let projection =
            (ranges.len() > 3).then(|| Projection::whitening(raster, &sample, simd)).flatten();
        if let Some(projection) = &projection {
            sample.map(projection.len(), |bands, components| {
                projection.apply(simd, bands, components)
            });
        }
        Ok(Self { raster, ranges, projection, sample })
    }

    pub fn loader(&self, simd: Level) -> impl FnMut(usize, &mut Line<f32>) {
        let (mut reader, mut bands) = (self.raster.reader(simd), Line::default());
        move |index, line| match &self.projection {
            Some(projection) => {
                reader.levels(index, self.ranges, &mut bands);
                projection.apply(simd, &bands, line);
            }
            None => reader.levels(index, self.ranges, line),
        }
    }

    /// Each channel's level of the value 0, unless they are components.
    pub fn zeros(&self) -> Option<Vec<f32>> {
        let zero = |(channel, range): (usize, &ValueRange)| {
            self.raster.weight(channel)
                * (-255.0 * range.low() / (range.high() - range.low())).clamp(-1e5, 1e5) as f32
        };
        self.projection.is_none().then(|| self.ranges.iter().enumerate().map(zero).collect())
    }
}
