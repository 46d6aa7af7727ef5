//! Reads a raster of any type and layout, one line at a time, as planes.

use ndarray::{ArrayView2, ArrayViewMut2, Axis};

use super::sample::{View, with_view};
use super::{Raster, Sample, ValueRange};
use crate::exec::{Level, dispatch, lanes};
use crate::math::round_to_byte;

/// One line of pixels, a plane per channel. Left-out pixels hold 0, so they can affect nothing.
#[derive(Clone, Default)]
pub(crate) struct Line<T> {
    pub samples: Vec<T>,
    pub valid: Vec<bool>,
}

impl<T: Copy + Default> Line<T> {
    pub fn resize(&mut self, channels: usize, width: usize) {
        self.samples.resize(channels * width, T::default());
        self.valid.resize(width, true);
    }

    pub fn is_complete(&self, simd: Level) -> bool {
        dispatch!(simd, _ => self.valid.iter().fold(true, |all, &valid| all & valid))
    }

    pub fn fill_left_out(&mut self, simd: Level, value: T) {
        dispatch!(simd, _ => if !self.is_complete(simd) {
            for plane in self.samples.chunks_exact_mut(self.valid.len()) {
                for (sample, &valid) in plane.iter_mut().zip(&self.valid) {
                    *sample = if valid { *sample } else { value };
                }
            }
        });
    }

    #[inline(always)]
    pub fn planes(&self) -> std::slice::ChunksExact<'_, T> {
        self.samples.chunks_exact(self.valid.len())
    }

    #[inline(always)]
    pub fn planes_mut(&mut self) -> std::slice::ChunksExactMut<'_, T> {
        self.samples.chunks_exact_mut(self.valid.len())
    }

    #[inline(always)]
    pub fn plane(&self, channel: usize) -> &[T] {
        &self.samples[channel * self.valid.len()..][..self.valid.len()]
    }
}

pub(crate) trait Reader {
    /// In the input's units.
    fn values(&mut self, line: usize, output: &mut Line<f64>);

    /// In levels from 0 to 255.
    fn levels(&mut self, line: usize, ranges: &[ValueRange], output: &mut Line<f32>);

    /// In the nearest whole levels.
    fn bins(&mut self, line: usize, ranges: &[ValueRange], output: &mut Line<u8>);

    /// [`bins`](Self::bins) with the channels interleaved, and which pixels are valid unless all are.
    /// Plain bytes are not copied.
    fn pixels(&mut self, line: usize, ranges: &[ValueRange]) -> (&[u8], Option<&[bool]>);
}

impl Raster<'_> {
    pub(crate) fn reader(&self, simd: Level) -> Box<dyn Reader + '_> {
        with_view!(self.samples, view => {
            let planes = vec![Default::default(); self.grid.width() * self.channels.samples()];
            Box::new(TypedReader { raster: self, view, simd, planes, bins: Line::default(), pixels: Vec::new() })
        })
    }
}

struct TypedReader<'a, A> {
    raster: &'a Raster<'a>,
    view: View<'a, A>,
    simd: Level,
    /// The current line's samples as stored, a plane each.
    planes: Vec<A>,
    bins: Line<u8>,
    pixels: Vec<u8>,
}

impl<A: Sample> Reader for TypedReader<'_, A> {
    fn values(&mut self, line: usize, output: &mut Line<f64>) {
        self.read(line, output, |_| A::into);
    }

    fn levels(&mut self, line: usize, ranges: &[ValueRange], output: &mut Line<f32>) {
        if self.holds_levels(ranges) {
            return self.read(line, output, |_| |sample: A| f32::from(sample.as_()));
        }
        let raster = self.raster;
        self.read(line, output, |channel| {
            let to_level = raster.to_level(ranges, channel);
            move |sample: A| to_level(sample.into())
        });
    }

    fn bins(&mut self, line: usize, ranges: &[ValueRange], output: &mut Line<u8>) {
        if self.holds_levels(ranges) {
            return self.read(line, output, |_| A::as_);
        }
        let raster = self.raster;
        self.read(line, output, |channel| {
            let to_level = raster.to_level(ranges, channel);
            move |sample: A| round_to_byte(to_level(sample.into()))
        });
    }

    fn pixels(&mut self, line: usize, ranges: &[ValueRange]) -> (&[u8], Option<&[bool]>) {
        let Raster { channels, mask, nodata, .. } = self.raster;
        let in_order = channels.samples() == channels.count() && channels.sample_of(0) == 0;
        if in_order
            && mask.is_none()
            && nodata.is_none()
            && self.holds_levels(ranges)
            && let Some(bytes) = self.stored(line).to_slice().and_then(A::as_bytes)
        {
            return (bytes, None);
        }
        let mut bins = std::mem::take(&mut self.bins);
        self.bins(line, ranges, &mut bins);
        self.pixels.resize(bins.samples.len(), 0);
        lanes::interleave(self.simd, ranges.len(), &bins.samples, &mut self.pixels);
        self.bins = bins;
        (&self.pixels, (!self.bins.is_complete(self.simd)).then_some(&self.bins.valid))
    }
}

impl<'a, A: Sample> TypedReader<'a, A> {
    fn stored(&self, line: usize) -> ArrayView2<'a, A> {
        let (z, y) = self.raster.grid.position(line);
        self.view.index_axis_move(Axis(0), z).index_axis_move(Axis(0), y)
    }

    fn holds_levels(&self, ranges: &[ValueRange]) -> bool {
        size_of::<A>() == 1
            && self.raster.weights.is_none()
            && ranges.iter().all(|&range| range == ValueRange::BYTE)
    }

    fn read<T, F>(&mut self, line: usize, output: &mut Line<T>, converter: impl Fn(usize) -> F)
    where
        T: Copy + Default,
        F: Fn(A) -> T,
    {
        let (z, y) = self.raster.grid.position(line);
        output.resize(self.raster.channels.count(), self.raster.grid.width());
        self.gather(self.stored(line));
        self.find_valid(z, y, &mut output.valid);

        dispatch!(self.simd, _ => for (channel, plane) in output.planes_mut().enumerate() {
            let convert = converter(channel);
            for (out, &sample) in plane.iter_mut().zip(self.channel(channel)) {
                *out = convert(sample);
            }
        });
        output.fill_left_out(self.simd, T::default());
    }

    fn gather(&mut self, pixels: ArrayView2<'_, A>) {
        let (width, samples) = pixels.dim();
        if let Some(interleaved) = pixels.as_slice() {
            lanes::deinterleave(self.simd, samples, interleaved, &mut self.planes);
        } else if let Ok(mut planes) = ArrayViewMut2::from_shape((samples, width), &mut self.planes)
        {
            planes.assign(&pixels.t());
        }
    }

    #[inline(always)]
    fn plane(&self, sample: usize) -> &[A] {
        let width = self.raster.grid.width();
        &self.planes[sample * width..][..width]
    }

    #[inline(always)]
    fn channel(&self, channel: usize) -> &[A] {
        self.plane(self.raster.channels.sample_of(channel))
    }

    fn find_valid(&self, z: usize, y: usize, valid: &mut [bool]) {
        let Raster { channels, mask, .. } = self.raster;
        match mask {
            Some(mask) => mask.index_axis(Axis(0), z).index_axis(Axis(0), y).assign_to(&mut *valid),
            None => valid.fill(true),
        }
        let nodata = self.raster.nodata_sample::<A>();

        dispatch!(self.simd, _ => {
            if channels.has_alpha() {
                require(valid, self.plane(channels.count()), |alpha| alpha.into() > 0.0);
            }
            for channel in (0..channels.count()).filter(|_| A::IS_FLOAT) {
                require(valid, self.channel(channel), |sample| sample.into().is_finite());
            }
            match nodata {
                Some(nodata) if channels.is_color() => {
                    let pixels = self.plane(0).iter().zip(self.plane(1)).zip(self.plane(2));
                    for (valid, ((&a, &b), &c)) in valid.iter_mut().zip(pixels) {
                        *valid &= (a != nodata) | (b != nodata) | (c != nodata);
                    }
                }
                Some(nodata) => {
                    for channel in 0..channels.count() {
                        require(valid, self.channel(channel), |sample| sample != nodata);
                    }
                }
                None => {}
            }
        });
    }
}

#[inline(always)]
fn require<A: Copy>(valid: &mut [bool], plane: &[A], test: impl Fn(A) -> bool) {
    for (valid, &sample) in valid.iter_mut().zip(plane) {
        *valid &= test(sample);
    }
}
