//! Between interleaved pixels and planes.

use super::with_channels;
use crate::exec::{Level, dispatch};

/// Turns pixels of `channels` samples into one plane per channel.
pub(crate) fn deinterleave<T: Copy>(simd: Level, channels: usize, pixels: &[T], planes: &mut [T]) {
    #[inline(always)]
    fn split<T: Copy>(channels: usize, pixels: &[T], planes: &mut [T]) {
        let width = pixels.len() / channels;
        if channels == 3 {
            let (first, rest) = planes.split_at_mut(width);
            let (second, third) = rest.split_at_mut(width);
            for (((a, b), c), pixel) in
                first.iter_mut().zip(second).zip(third).zip(pixels.as_chunks::<3>().0)
            {
                [*a, *b, *c] = *pixel;
            }
            return;
        }
        // A few pixels at a time, so that many bands are not read from memory once each.
        let span = (4096 / channels).max(16);
        for (start, pixels) in (0..).step_by(span).zip(pixels.chunks(span * channels)) {
            for channel in 0..channels {
                for (out, pixel) in
                    planes[channel * width + start..].iter_mut().zip(pixels.chunks_exact(channels))
                {
                    *out = pixel[channel];
                }
            }
        }
    }
    if channels == 1 {
        return planes.copy_from_slice(pixels);
    }
    dispatch!(simd, _ => with_channels!(channels, split(channels, pixels, planes)));
}

/// The inverse of [`deinterleave`].
pub(crate) fn interleave<T: Copy>(simd: Level, channels: usize, planes: &[T], pixels: &mut [T]) {
    #[inline(always)]
    fn join<T: Copy>(channels: usize, planes: &[T], pixels: &mut [T]) {
        let width = pixels.len() / channels;
        if channels == 3 {
            let rows = planes.iter().zip(&planes[width..]).zip(&planes[2 * width..]);
            for (pixel, ((&a, &b), &c)) in pixels.as_chunks_mut().0.iter_mut().zip(rows) {
                *pixel = [a, b, c];
            }
            return;
        }
        for (x, pixel) in pixels.chunks_exact_mut(channels).enumerate() {
            for (channel, out) in pixel.iter_mut().enumerate() {
                *out = planes[channel * width + x];
            }
        }
    }
    if channels == 1 {
        return pixels.copy_from_slice(planes);
    }
    dispatch!(simd, _ => with_channels!(channels, join(channels, planes, pixels)));
}
