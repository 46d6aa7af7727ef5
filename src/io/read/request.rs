//! What a caller asks of a reader, and the checks on a header that follow from it.

use crate::error::{Error, check_between, check_not_empty};
use crate::io::Cause;
use crate::io::description::{Axes, Axis, Number};
use crate::io::layout::Layout;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::io) struct Request {
    pub layout: Option<Layout>,
    pub single_channel: bool,
    pub series: usize,
    pub max_pixels: u64,
}

impl Default for Request {
    fn default() -> Self {
        Self { layout: None, single_channel: false, series: 0, max_pixels: 1_000_000_000 }
    }
}

impl Request {
    pub(super) fn check_series(&self, count: usize) -> Result<(), Cause> {
        Ok(check_between("the series", self.series, 0, count - 1)?)
    }

    /// Settles the names of the `axes`, which the file has `stated` or not, and checks their size before
    /// anything is allocated.
    pub(super) fn admit(&self, axes: Axes, stated: bool, number: Number) -> Result<Axes, Cause> {
        let axes = match self.layout {
            Some(layout) => axes.renamed(layout, stated)?,
            None => axes.resolved()?,
        };
        check_not_empty(&axes.shape())?;
        let samples =
            axes.shape().iter().fold(1_u128, |product, &axis| product.saturating_mul(axis as u128));
        let (pixels, limit) = (
            samples / axes.length(Axis::Channel, Axis::Sample) as u128,
            u128::from(self.max_pixels),
        );
        for (found, limit, unit) in [(pixels, limit, "pixels"), (samples, 4 * limit, "samples")] {
            if found > limit {
                return Err(Error::TooLarge { found, limit, unit }.into());
            }
        }
        reserve(samples * number.bytes() as u128).map(|()| axes)
    }

    /// The same for one picture of interleaved `samples`.
    pub(super) fn admit_picture(
        &self,
        [height, width, samples]: [usize; 3],
        number: Number,
    ) -> Result<Axes, Cause> {
        self.admit(
            Axes::squeezed([(Axis::Y, height), (Axis::X, width), (Axis::Sample, samples)]),
            true,
            number,
        )
    }
}

/// An allocation that fails would abort, so ask first.
pub(super) fn reserve(bytes: u128) -> Result<(), Cause> {
    let reserved = Vec::<u8>::new().try_reserve_exact(bytes.try_into().unwrap_or(usize::MAX));
    reserved.map_err(|_| format!("there is not enough memory for its {bytes} bytes").into())
}
