//! Small vector loops over one line, for several stages to share.

mod flags;
mod planes;
mod tables;

use fearless_simd::prelude::*;

pub(crate) use self::flags::{blank, count, for_each_one, mark_changes, ones, pack};
pub(crate) use self::planes::{deinterleave, interleave};
pub(crate) use self::tables::{look_up, look_up_bytes};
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

pub(crate) fn all<T: Copy>(simd: Level, values: &[T], test: impl Fn(T) -> bool) -> bool {
    dispatch!(simd, _ => values.iter().fold(true, |all, &value| all & test(value)))
}

pub(crate) fn map<T: Copy, U>(simd: Level, input: &[T], output: &mut [U], map: impl Fn(T) -> U) {
    dispatch!(simd, _ => output.iter_mut().zip(input).for_each(|(out, &value)| *out = map(value)));
}

/// A length, of whole pixels and whole vectors, for a table that has an entry per sample.
pub(crate) fn period(channels: usize) -> usize {
    channels * if channels > 64 { 1 } else { 64 * (8 / channels).max(1) }
}
