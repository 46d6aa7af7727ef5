//! Finds value ranges for a raster that declares none.

mod distribution;
mod eight_bit;
mod tails;

pub(crate) use self::distribution::{Distribution, NOISE_SPAN, mixed_difference, noise_deviation};
use super::{Raster, ValueRange, with_view};
use crate::error::Result;
use crate::exec::Exec;

#[derive(Clone)]
pub(super) struct Inferred {
    pub ranges: Vec<ValueRange>,
    /// What the ranges came from, unless the data is 8-bit.
    pub distributions: Option<Vec<Distribution>>,
}

impl Inferred {
    pub fn of(raster: &Raster<'_>, exec: Exec<'_>) -> Result<Self> {
        let channels = raster.channels.count();
        let eight_bit =
            with_view!(raster.samples, view => eight_bit::range(raster, view, exec.part(0.2)))?;
        if let Some(range) = eight_bit {
            return Ok(Self { ranges: vec![range; channels], distributions: None });
        }
        let distributions = Distribution::measure(raster, None, exec.part(0.8))?;
        let ranges = distributions.iter().cycle().take(channels).map(Distribution::range).collect();
        Ok(Self { ranges, distributions: Some(distributions) })
    }
}
