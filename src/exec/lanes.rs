//! Small vector loops over one line, for several stages to share.

use fearless_simd::{prelude::*, u8x64};

use super::{Level, dispatch};

/// Runs `$body` with `$count` known at compile time if it is small, so that loops over
/// interleaved channels become vector shuffles.
macro_rules! with_channels {
    ($count:ident, $body:expr) => {
        match $count {
            1 => {
                let $count = 1;
                $body
            }
            2 => {
                let $count = 2;
                $body
            }
            3 => {
                let $count = 3;
                $body
            }
            4 => {
                let $count = 4;
                $body
            }
            5 => {
                let $count = 5;
                $body
            }
            _ => $body,
        }
    };
}
pub(crate) use with_channels;

/// The vector of up to 16 lanes at `start`, filled up with zeros past the end of `values`.
#[inline(always)]
pub(crate) fn load<S: Simd, V: SimdBase<S, Element: Default>>(
    simd: S,
    values: &[V::Element],
    start: usize,
) -> V {
    match values.get(start..start + V::LEN) {
        Some(whole) => V::from_slice(simd, whole),
        None => V::from_slice(simd, &padded(&values[start..])[..V::LEN]),
    }
}

#[cold]
fn padded<T: Copy + Default>(rest: &[T]) -> [T; 16] {
    let mut padded = [T::default(); 16];
    padded[..rest.len()].copy_from_slice(rest);
    padded
}

/// Stores as much of `vector` at `start` as fits.
#[inline(always)]
pub(crate) fn store<S: Simd, V: SimdBase<S>>(vector: V, values: &mut [V::Element], start: usize) {
    match values.get_mut(start..start + V::LEN) {
        Some(whole) => vector.store_slice(whole),
        None => {
            let (rest, last) = (&mut values[start..], vector.to_array());
            rest.copy_from_slice(&last.as_ref()[..rest.len()]);
        }
    }
}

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
        ones(bits).for_each(|bit| visit(64 * word + bit as usize));
    }
}

pub(crate) fn all<T: Copy>(simd: Level, values: &[T], test: impl Fn(T) -> bool) -> bool {
    dispatch!(simd, _ => values.iter().fold(true, |all, &value| all & test(value)))
}

pub(crate) fn count(simd: Level, flags: &[bool]) -> usize {
    dispatch!(simd, _ => flags.iter().map(|&flag| u32::from(flag)).sum::<u32>() as usize)
}

pub(crate) fn map<T: Copy, U>(simd: Level, input: &[T], output: &mut [U], map: impl Fn(T) -> U) {
    dispatch!(simd, _ => output.iter_mut().zip(input).for_each(|(out, &value)| *out = map(value)));
}

/// A length, of whole pixels and whole vectors, for a table that has an entry per sample.
pub(crate) fn period(channels: usize) -> usize {
    channels * if channels > 64 { 1 } else { 64 * (8 / channels).max(1) }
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
