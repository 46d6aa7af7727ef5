//! A flag per pixel, and the same as bits.

use fearless_simd::{prelude::*, u8x64};

use super::with_channels;
use crate::exec::{Level, dispatch};

#[inline(always)]
fn word<S: Simd>(simd: S, flags: &[impl Copy + Into<u8>; 64]) -> u64 {
    u8x64::from_fn(
        simd,
        #[inline(always)]
        |lane| flags[lane].into(),
    )
    .simd_ne(0)
    .to_bitmask()
}

/// Packs 64 flags into each word, the first flag in the lowest bit.
pub(crate) fn pack<F: Copy + Default + Into<u8>>(simd: Level, flags: &[F], words: &mut [u64]) {
    let (whole, rest) = flags.as_chunks::<64>();
    dispatch!(simd, simd => {
        for (out, flags) in words.iter_mut().zip(whole) {
            *out = word(simd, flags);
        }
        if !rest.is_empty() {
            let mut last = [F::default(); 64];
            last[..rest.len()].copy_from_slice(rest);
            words[whole.len()] = word(simd, &last);
        }
    });
}

/// The positions of a word's set bits, lowest first.
#[inline(always)]
pub(crate) fn ones(mut word: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let bit = (word != 0).then(|| word.trailing_zeros());
            word &= word.wrapping_sub(1);
            bit
        },
    )
}

/// Visits the index of each set bit of [`pack`]ed flags.
#[inline(always)]
pub(crate) fn for_each_one(words: &[u64], mut visit: impl FnMut(usize)) {
    for (word, &bits) in words.iter().enumerate() {
        for bit in ones(bits) {
            visit(64 * word + bit as usize);
        }
    }
}

pub(crate) fn count(simd: Level, flags: &[bool]) -> usize {
    dispatch!(simd, _ => flags.iter().map(|&flag| u32::from(flag)).sum::<u32>() as usize)
}

/// Sets the interleaved samples of the pixels that are not `valid` to `value`.
pub(crate) fn blank<T: Copy>(
    simd: Level,
    channels: usize,
    valid: &[bool],
    samples: &mut [T],
    value: T,
) {
    dispatch!(simd, simd => for (valid, samples) in valid.chunks(64).zip(samples.chunks_mut(64 * channels)) {
        let left_out = match valid.try_into() {
            Ok(valid) => !word(simd, valid),
            Err(_) => valid.iter().rev().fold(0, |bits, &valid| bits << 1 | u64::from(!valid)),
        };
        match left_out {
            u64::MAX => samples.fill(value),
            _ => with_channels!(channels, for x in ones(left_out) {
                samples[x as usize * channels..][..channels].fill(value);
            }),
        }
    });
}

/// Sets each flag to whether `a` and `b` differ there.
pub(crate) fn mark_changes(simd: Level, a: &[u32], b: &[u32], flags: &mut [bool]) {
    dispatch!(simd, _ => for ((flag, a), b) in flags.iter_mut().zip(a).zip(b) {
        *flag = a != b;
    });
}
