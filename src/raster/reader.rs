//! Reads a raster of any type and layout, one line at a time, as values or levels.

use super::range::snap;
use super::sample::with_view;
use super::scales::Scales;
use super::source::{Pixels, Source};
use super::{Line, Raster, Sample, Samples, ValueRange};
use crate::exec::lanes::{self, with_channels};
use crate::exec::{Level, dispatch};
use crate::math::{at_most, round_to_byte};

/// Left-out pixels hold 0 in everything that it gives.
pub(crate) trait Reader {
    /// In the input's units.
    fn values(&mut self, line: usize, output: &mut Line<f64>);

    /// In levels from 0 to 255.
    fn levels(&mut self, line: usize, ranges: &[ValueRange], output: &mut Line<f32>);

    /// In the nearest whole levels.
    fn bins(&mut self, line: usize, ranges: &[ValueRange], output: &mut Line<u8>);

    /// The last of each pixel's samples, which is alpha if there is any.
    fn alphas(&mut self, line: usize, output: &mut Vec<f32>);

    /// [`bins`](Self::bins) with the channels interleaved. Plain bytes are not copied.
    fn pixels(&mut self, line: usize, ranges: &[ValueRange]) -> Pixels<'_, u8>;
}

impl Raster<'_> {
    /// Whether its samples are the levels of these `ranges` already.
    pub(crate) fn holds_levels(&self, ranges: &[ValueRange]) -> bool {
        matches!(self.samples, Samples::U8(_))
            && self.weights.is_none()
            && ranges.iter().all(|&range| range == ValueRange::BYTE)
    }

    /// A reader that must be given the same ranges in every call.
    pub(crate) fn reader(&self, simd: Level) -> Box<dyn Reader + '_> {
        with_view!(self.samples, view => Box::new(TypedReader {
            raster: self,
            simd,
            source: Source::new(self, view, simd),
            scales: None,
            stored: Line::default(),
            levels: Vec::new(),
            bins: Vec::new(),
        }))
    }
}

struct TypedReader<'a, A> {
    raster: &'a Raster<'a>,
    simd: Level,
    source: Source<'a, A>,
    scales: Option<Scales>,
    stored: Line<A>,
    levels: Vec<f32>,
    bins: Vec<u8>,
}

impl<A: Sample> Reader for TypedReader<'_, A> {
    fn values(&mut self, line: usize, output: &mut Line<f64>) {
        self.widen(line, output, A::into);
    }

    fn levels(&mut self, line: usize, ranges: &[ValueRange], output: &mut Line<f32>) {
        if self.raster.holds_levels(ranges) {
            return self.widen(line, output, |sample| f32::from(sample.as_()));
        }
        let scales = self.scales.get_or_insert_with(|| Scales::new::<A>(self.raster, ranges));
        scales.apply(self.simd, self.source.load(line), &mut self.levels, |level, weight| {
            weight * snap(level)
        });
        let pixels = Pixels { samples: &self.levels, valid: self.source.pixels().valid };
        output.set(self.simd, ranges.len(), pixels);
    }

    fn bins(&mut self, line: usize, ranges: &[ValueRange], output: &mut Line<u8>) {
        output.set(self.simd, ranges.len(), self.pixels(line, ranges));
    }

    fn alphas(&mut self, line: usize, output: &mut Vec<f32>) {
        self.source.load(line);
        let (samples, stored) = (self.raster.channels.samples(), self.source.stored());
        output.resize(self.raster.grid.width(), 0.0);
        dispatch!(self.simd, _ => with_channels!(
            samples,
            for (alpha, pixel) in output.iter_mut().zip(stored.chunks_exact(samples)) {
                *alpha = at_most(pixel[samples - 1].into() as f32, f32::MAX);
            }
        ));
        if let Some(valid) = self.source.pixels().valid {
            lanes::blank(self.simd, 1, valid, output, 0.0);
        }
    }

    fn pixels(&mut self, line: usize, ranges: &[ValueRange]) -> Pixels<'_, u8> {
        let (simd, holds_levels) = (self.simd, self.raster.holds_levels(ranges));
        let samples = self.source.load(line);
        if !holds_levels {
            let (scales, bins) = (
                self.scales.get_or_insert_with(|| Scales::new::<A>(self.raster, ranges)),
                &mut self.bins,
            );
            match self.raster.weights {
                Some(_) => scales.apply(simd, samples, bins, |level, weight| {
                    round_to_byte(weight * snap(level))
                }),
                None => scales.apply(simd, samples, bins, |level, _| round_to_byte(level)),
            }
        }
        let Pixels { samples, valid } = self.source.pixels();
        match (A::as_bytes(samples).filter(|_| holds_levels), valid) {
            (Some(samples), None) => return Pixels { samples, valid },
            (Some(bytes), _) => bytes.clone_into(&mut self.bins),
            (None, _) => {}
        }
        if let Some(valid) = valid {
            lanes::blank(simd, ranges.len(), valid, &mut self.bins, 0);
        }
        Pixels { samples: &self.bins, valid }
    }
}

impl<A: Sample> TypedReader<'_, A> {
    fn widen<T: Copy + Default>(
        &mut self,
        line: usize,
        output: &mut Line<T>,
        widen: impl Fn(A) -> T,
    ) {
        let channels = self.raster.channels.count();
        self.source.load(line);
        self.stored.set(self.simd, channels, self.source.pixels());
        output.resize(channels, self.stored.valid.len());
        output.valid.copy_from_slice(&self.stored.valid);
        lanes::map(self.simd, &self.stored.samples, &mut output.samples, widen);
    }
}
