//! Turns interleaved samples into levels, at the same speed for any number of channels.

use num_traits::{AsPrimitive, Float};

use super::range::Scale;
use super::{Raster, Sample, ValueRange};
use crate::exec::{Level, dispatch, lanes};

pub(super) enum Scales {
    Narrow(Table<f32>),
    Wide(Table<f64>),
}

/// Each channel's scale and weight, repeated for enough pixels to fill whole vectors.
pub(super) struct Table<F> {
    origins: Vec<F>,
    gains: Vec<F>,
    weights: Vec<f32>,
}

impl Scales {
    pub fn new<A: Sample>(raster: &Raster<'_>, ranges: &[ValueRange]) -> Self {
        let wide: Vec<_> = ranges.iter().map(|range| range.scale()).collect();
        match wide.iter().map(|scale| scale.narrowed()).collect::<Option<Vec<_>>>() {
            Some(narrow) if A::FITS_F32 => Self::Narrow(Table::new(raster, &narrow)),
            _ => Self::Wide(Table::new(raster, &wide)),
        }
    }

    /// Sets each output to `finish` of its sample's clipped level and its weight.
    pub fn apply<A: Sample, T: Copy + Default>(
        &self,
        simd: Level,
        samples: &[A],
        output: &mut Vec<T>,
        finish: impl Fn(f32, f32) -> T,
    ) {
        output.resize(samples.len(), T::default());
        match self {
            Self::Narrow(table) => {
                table.apply(simd, samples, |sample| sample.into() as f32, output, finish)
            }
            Self::Wide(table) => table.apply(simd, samples, A::into, output, finish),
        }
    }
}

impl<F: Float + From<f32> + AsPrimitive<f32>> Table<F> {
    fn new(raster: &Raster<'_>, scales: &[Scale<F>]) -> Self {
        let channels = (0..scales.len()).cycle().take(lanes::period(scales.len()));
        Self {
            origins: channels.clone().map(|channel| scales[channel].origin).collect(),
            gains: channels.clone().map(|channel| scales[channel].gain).collect(),
            weights: channels.map(|channel| raster.weight(channel)).collect(),
        }
    }

    fn apply<A: Copy, T>(
        &self,
        simd: Level,
        samples: &[A],
        widen: impl Fn(A) -> F,
        output: &mut [T],
        finish: impl Fn(f32, f32) -> T,
    ) {
        let Self { origins, gains, weights } = self;
        let stretches = output.chunks_mut(origins.len()).zip(samples.chunks(origins.len()));
        dispatch!(simd, _ => for (output, samples) in stretches {
            let scales = origins.iter().zip(gains).zip(weights);
            for ((out, &sample), ((&origin, &gain), &weight)) in output.iter_mut().zip(samples).zip(scales) {
                *out = finish(Scale { origin, gain }.clipped_level(widen(sample)), weight);
            }
        });
    }
}
