//! Small vector loops over one line, for several stages to share.

use fearless_simd::{prelude::*, u8x64};

use super::{Level, dispatch};

/// Packs 64 flags into each word, the first flag in the lowest bit.
pub(crate) fn pack(simd: Level, flags: &[bool], words: &mut [u64]) {
    #[inline(always)]
    fn word<S: Simd>(simd: S, flags: &[bool; 64]) -> u64 {
        u8x64::from_fn(
            simd,
            #[inline(always)]
            |lane| u8::from(flags[lane]),
        )
        .simd_ne(0)
        .to_bitmask()
    }
    let (whole, rest) = flags.as_chunks::<64>();
    dispatch!(simd, simd => {
        for (out, flags) in words.iter_mut().zip(whole) {
            *out = word(simd, flags);
        }
        if !rest.is_empty() {
            let mut last = [false; 64];
            last[..rest.len()].copy_from_slice(rest);
            words[whole.len()] = word(simd, &last);
        }
    });
}

/// Sets each output to the table's entry for its index.
pub(crate) fn look_up<T: Copy>(table: &[T; 256], indices: &[u8], output: &mut [T]) {
    for (out, &index) in output.iter_mut().zip(indices) {
        *out = table[usize::from(index)];
    }
}

/// [`look_up`] for a table of bytes, which fits in vector registers.
pub(crate) fn look_up_bytes(simd: Level, table: &[u8; 256], indices: &[u8], output: &mut [u8]) {
    let (whole, rest) = indices.as_chunks::<64>();
    let (whole_output, rest_output) = output.as_chunks_mut::<64>();
    dispatch!(simd, simd => {
        let [a, b, c, d] = [0, 64, 128, 192].map(|at| u8x64::from_slice(simd, &table[at..at + 64]));
        for (out, indices) in whole_output.iter_mut().zip(whole) {
            let indices = u8x64::load_array_ref(simd, indices);
            let low = a.concat_swizzle_dyn(b, indices & 127);
            let high = c.concat_swizzle_dyn(d, indices & 127);
            indices.simd_lt(128).select(low, high).store_array(out);
        }
    });
    look_up(table, rest, rest_output);
}

/// Runs `$body` with `$count` known at compile time if it is small, so that loops over
/// interleaved channels become vector shuffles.
macro_rules! for_channels {
    ($simd:expr, $count:ident, $body:expr) => {
        dispatch!($simd, _ => match $count {
            1 => { let $count = 1; $body }
            2 => { let $count = 2; $body }
            3 => { let $count = 3; $body }
            4 => { let $count = 4; $body }
            _ => $body,
        })
    };
}

/// Turns pixels of `channels` samples into one plane per channel.
pub(crate) fn deinterleave<T: Copy>(simd: Level, channels: usize, pixels: &[T], planes: &mut [T]) {
    #[inline(always)]
    fn split<T: Copy>(channels: usize, pixels: &[T], planes: &mut [T]) {
        for (channel, plane) in
            planes.chunks_exact_mut(pixels.len() / channels).enumerate().take(channels)
        {
            for (out, pixel) in plane.iter_mut().zip(pixels.chunks_exact(channels)) {
                *out = pixel[channel];
            }
        }
    }
    for_channels!(simd, channels, split(channels, pixels, planes));
}

/// The inverse of [`deinterleave`].
pub(crate) fn interleave<T: Copy>(simd: Level, channels: usize, planes: &[T], pixels: &mut [T]) {
    #[inline(always)]
    fn join<T: Copy>(channels: usize, planes: &[T], pixels: &mut [T]) {
        let width = pixels.len() / channels;
        for (x, pixel) in pixels.chunks_exact_mut(channels).enumerate() {
            for (channel, out) in pixel.iter_mut().enumerate() {
                *out = planes[channel * width + x];
            }
        }
    }
    for_channels!(simd, channels, join(channels, planes, pixels));
}
