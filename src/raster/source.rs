//! A raster's lines in their stored type, and which of their pixels are left out.

use ndarray::Axis;

use super::gather::Gather;
use super::sample::View;
use super::{Raster, Sample};
use crate::exec::lanes::{self, with_channels};
use crate::exec::{Level, dispatch};

/// One line with its channels interleaved.
#[derive(Clone, Copy)]
pub(crate) struct Pixels<'a, T> {
    pub samples: &'a [T],
    /// Which pixels are not left out, unless none is.
    pub valid: Option<&'a [bool]>,
}

impl<T> Pixels<'_, T> {
    #[inline(always)]
    pub fn is_valid(&self, x: usize) -> bool {
        self.valid.is_none_or(|valid| valid[x])
    }
}

/// Gives the channels alone, and colours as red, green, blue. Plain lines are not copied.
pub(crate) struct Source<'a, A> {
    raster: &'a Raster<'a>,
    simd: Level,
    line: usize,
    stored: Gather<'a, A>,
    /// The channels, if the stored samples are more or in another order.
    picked: Option<Vec<A>>,
    valid: Vec<bool>,
}

impl<'a, A: Sample> Source<'a, A> {
    pub fn new(raster: &'a Raster<'a>, view: View<'a, A>, simd: Level) -> Self {
        let (channels, width) = (raster.channels, raster.grid.width());
        let is_plain = channels.samples() == channels.count() && !channels.is_reversed();
        Self {
            raster,
            simd,
            line: 0,
            stored: Gather::new(view, raster.grid, simd),
            picked: (!is_plain).then(|| vec![A::default(); width * channels.count()]),
            valid: vec![true; width],
        }
    }

    /// Moves to `line` and returns its samples. Work on them best comes before
    /// [`pixels`](Self::pixels), since it then hides the wait for memory.
    pub fn load(&mut self, line: usize) -> &[A] {
        self.line = line;
        self.stored.load(line);
        let (stored, channels) = (self.stored.samples(), self.raster.channels);
        let Some(picked) = &mut self.picked else { return stored };
        dispatch!(self.simd, _ => match (channels.samples(), channels.is_reversed()) {
            (2, _) => pick(stored, picked, |[grey, _]| [grey]),
            (3, _) => pick(stored, picked, |[b, g, r]| [r, g, b]),
            (_, true) => pick(stored, picked, |[b, g, r, _]| [r, g, b]),
            (_, false) => pick(stored, picked, |[r, g, b, _]| [r, g, b]),
        });
        picked
    }

    /// The loaded line with its alpha or padding.
    pub fn stored(&self) -> &[A] {
        self.stored.samples()
    }

    /// The loaded line. Left-out pixels hold whatever is stored.
    pub fn pixels(&mut self) -> Pixels<'_, A> {
        let Self { raster, simd, stored, picked, valid, line } = self;
        let (samples, count) =
            (picked.as_deref().unwrap_or(stored.samples()), raster.channels.count());
        let is_finite = |sample: A| sample.is_finite();
        let is_infinite = A::IS_FLOAT && !lanes::all(*simd, samples, is_finite);
        let nodata = raster
            .nodata_sample::<A>()
            .filter(|&nodata| !lanes::all(*simd, samples, |sample| sample != nodata));
        if !(is_infinite
            || nodata.is_some()
            || raster.mask.is_some()
            || raster.channels.has_alpha())
        {
            return Pixels { samples, valid: None };
        }

        let (z, y) = raster.grid.position(*line);
        match &raster.mask {
            Some(mask) => mask.index_axis(Axis(0), z).row(y).assign_to(&mut valid[..]),
            None => valid.fill(true),
        }
        if raster.channels.has_alpha() {
            let is_shown = |pixel: &[A]| pixel[pixel.len() - 1] > A::default();
            require(*simd, valid, count + 1, stored.samples(), is_shown);
        }
        if is_infinite {
            require(*simd, valid, count, samples, |pixel| {
                count_of(pixel, is_finite) == pixel.len()
            });
        }
        if let Some(nodata) = nodata {
            let fatal =
                if raster.channels.is_color() || nodata == A::default() { count } else { 1 };
            require(*simd, valid, count, samples, |pixel| {
                count_of(pixel, |sample| sample == nodata) < fatal
            });
        }
        Pixels { samples, valid: (!lanes::all(*simd, valid, |valid| valid)).then_some(valid) }
    }
}

#[inline(always)]
fn pick<A: Copy, const STORED: usize, const PICKED: usize>(
    stored: &[A],
    picked: &mut [A],
    channels: impl Fn([A; STORED]) -> [A; PICKED],
) {
    for (out, &pixel) in picked.as_chunks_mut().0.iter_mut().zip(stored.as_chunks().0) {
        *out = channels(pixel);
    }
}

#[inline(always)]
fn count_of<A: Copy>(pixel: &[A], test: impl Fn(A) -> bool) -> usize {
    pixel.iter().map(|&sample| u32::from(test(sample))).sum::<u32>() as usize
}

/// Leaves out the pixels, of `count` samples each, that fail `test`.
fn require<A>(
    simd: Level,
    valid: &mut [bool],
    count: usize,
    samples: &[A],
    test: impl Fn(&[A]) -> bool,
) {
    dispatch!(simd, _ => with_channels!(
        count,
        for (valid, pixel) in valid.iter_mut().zip(samples.chunks_exact(count)) {
            *valid &= test(pixel);
        }
    ));
}
