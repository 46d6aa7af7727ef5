//! One line of pixels as planes: the form in which methods see a raster.

use super::Pixels;
use crate::exec::{Level, lanes};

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

    /// Takes interleaved `pixels`.
    pub fn set(&mut self, simd: Level, channels: usize, pixels: Pixels<'_, T>) {
        self.resize(channels, pixels.samples.len() / channels);
        lanes::deinterleave(simd, channels, pixels.samples, &mut self.samples);
        let Some(valid) = pixels.valid else { return self.valid.fill(true) };
        self.valid.copy_from_slice(valid);
        self.fill_left_out(simd, T::default());
    }

    pub fn fill_left_out(&mut self, simd: Level, value: T) {
        if !lanes::all(simd, &self.valid, |valid| valid) {
            for plane in self.samples.chunks_exact_mut(self.valid.len()) {
                lanes::blank(simd, 1, &self.valid, plane, value);
            }
        }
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
