//! Looks samples up in a table per channel.

use fearless_simd::{prelude::*, u8x64};

use super::with_channels;
use crate::exec::{Level, dispatch};

/// Sets each output to its index's entry in its channel's table. Channels are interleaved.
pub(crate) fn look_up<T: Copy>(tables: &[[T; 256]], indices: &[u8], output: &mut [T]) {
    let channels = tables.len();
    with_channels!(
        channels,
        for (pixel, indices) in
            output.chunks_exact_mut(channels).zip(indices.chunks_exact(channels))
        {
            for ((out, &index), table) in pixel.iter_mut().zip(indices).zip(&tables[..channels]) {
                *out = table[usize::from(index)];
            }
        }
    );
}

/// [`look_up`] for tables of bytes, which fit in vector registers.
pub(crate) fn look_up_bytes(simd: Level, tables: &[[u8; 256]], indices: &[u8], output: &mut [u8]) {
    match tables {
        _ if indices.len() < 64 * tables.len() => look_up(tables, indices, output),
        [grey] => dispatch!(simd, simd => shuffle(simd, [grey], indices, output)),
        [red, green, blue] => {
            dispatch!(simd, simd => shuffle(simd, [red, green, blue], indices, output))
        }
        _ => look_up(tables, indices, output),
    }
}

/// Works in blocks of 64 pixels, of which the last may overlap the one before.
///
/// With an odd number of channels, each lane holds every channel once among a block's vectors. So
/// blends alone gather a channel into one vector, and each table is used once.
#[inline(always)]
fn shuffle<S: Simd, const CHANNELS: usize>(
    simd: S,
    tables: [&[u8; 256]; CHANNELS],
    indices: &[u8],
    output: &mut [u8],
) {
    let zeros = [u8x64::splat(simd, 0); CHANNELS];
    let (mut quarters, mut channel_of) = ([[zeros[0]; 4]; CHANNELS], zeros);
    for part in 0..CHANNELS {
        for (quarter, entries) in quarters[part].iter_mut().zip(tables[part].as_chunks().0) {
            *quarter = u8x64::load_array_ref(simd, entries);
        }
        channel_of[part] = u8x64::from_fn(
            simd,
            #[inline(always)]
            |lane| ((64 * part + lane) % CHANNELS) as u8,
        );
    }
    for start in (0..indices.len()).step_by(64 * CHANNELS) {
        let start = start.min(indices.len() - 64 * CHANNELS);
        let (indices, output) =
            (&indices[start..][..64 * CHANNELS], &mut output[start..][..64 * CHANNELS]);
        let mut results = zeros;
        for (channel, [a, b, c, d]) in (0..).zip(&quarters) {
            let mut gathered = zeros[0];
            for (part, indices) in channel_of.iter().zip(indices.as_chunks().0) {
                gathered =
                    part.simd_eq(channel).select(u8x64::load_array_ref(simd, indices), gathered);
            }
            let (low, high) = (
                a.concat_swizzle_dyn(*b, gathered & 127),
                c.concat_swizzle_dyn(*d, gathered & 127),
            );
            let entries = gathered.simd_lt(128).select(low, high);
            for (part, result) in channel_of.iter().zip(&mut results) {
                *result = part.simd_eq(channel).select(entries, *result);
            }
        }
        for (result, output) in results.iter().zip(output.as_chunks_mut().0) {
            result.store_array(output);
        }
    }
}
