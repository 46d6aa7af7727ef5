//! Where to look at a picture that is too large to survey whole.

use std::ops::Range;

use super::Picture;
use crate::error::Result;
use crate::exec::Exec;
use crate::image::Resampling;
use crate::raster::Raster;

/// A range of indices along each axis.
pub(crate) type Window = Vec<Range<usize>>;

/// A picture of up to this many pixels is its own sample.
pub(crate) const WHOLE_PIXELS: usize = 1 << 24;
const SAMPLE_PIXELS: usize = 1 << 22;
/// The windows of a sample, in an image and in a volume. A sparse picture may give a quarter of them.
const WINDOWS: [usize; 2] = [16, 4];
/// The search for windows that are not blank ends after this many pixels.
const SEARCHED_PIXELS: usize = 1 << 30;
/// Steps whose multiples, modulo 1, fill a square and a cube evenly: the inverse powers of the roots of
/// x^3 = x + 1 and x^4 = x + 1.
const SQUARE_STEPS: [f64; 2] = [0.754_877_666_246_692_7, 0.569_840_290_998_053_2];
const CUBE_STEPS: [f64; 3] =
    [0.819_172_513_396_164_4, 0.671_043_606_703_789_2, 0.549_700_477_901_970_2];

/// Noise moves the mean of a square of this side by up to about a pixel's deviation, and content by more.
const SQUARE_SIDE: f64 = 4.0;
const CONTENT_IN_NOISE: f32 = 2.0;

/// The windows of a sample. `are_blank` is asked about ever larger batches until enough are not.
pub(crate) fn choose_windows<E>(
    shape: &[usize],
    mut are_blank: impl FnMut(&[Window]) -> Result<Vec<bool>, E>,
) -> Result<Vec<Window>, E> {
    let wanted = WINDOWS[usize::from(shape.len() == 3 && shape[0] > 1)];
    let (all, mut chosen, mut seen) =
        (spread_windows(shape, SAMPLE_PIXELS / wanted), Vec::new(), 0);
    while chosen.len() < wanted / 4 && seen < all.len() {
        let batch = &all[seen..all.len().min(seen + seen.max(wanted))];
        let verdicts = batch.iter().zip(are_blank(batch)?);
        chosen.extend(verdicts.filter(|(_, is_blank)| !is_blank).map(|(window, _)| window.clone()));
        seen += batch.len();
    }
    Ok((if chosen.is_empty() { all } else { chosen }).into_iter().take(wanted).collect())
}

/// Equal windows of about these `pixels` that cover the picture, in an order of which any start is evenly spread.
fn spread_windows(shape: &[usize], pixels: usize) -> Vec<Window> {
    let sides_up_to = |side: usize| shape.iter().map(move |&extent| extent.min(side));
    let side = (1..=pixels).find(|&side| sides_up_to(side).product::<usize>() >= pixels);
    let sides = Vec::from_iter(sides_up_to(side.unwrap_or(pixels)));

    let steps = if shape.len() == 2 { &SQUARE_STEPS[..] } else { &CUBE_STEPS[..] };
    let window = |turn: usize| {
        let range = |axis: usize| {
            let count = shape[axis].div_ceil(sides[axis]);
            let place = ((0.5 + turn as f64 * steps[axis]).fract() * count as f64) as usize;
            let start = (place * sides[axis]).min(shape[axis] - sides[axis]);
            start..start + sides[axis]
        };
        Vec::from_iter((0..shape.len()).map(range))
    };
    let (most, mut seen) = (SEARCHED_PIXELS / pixels, foldhash::HashSet::default());
    (0..8 * most).map(window).filter(|window| seen.insert(window.clone())).take(most).collect()
}

/// The axis along which a sample's windows are put end to end: the first of the longest.
fn longest_axis(shape: &[usize]) -> usize {
    (0..shape.len()).rev().max_by_key(|&axis| shape[axis]).unwrap_or(0)
}

/// Does `work` on the sample of a raster that is at hand.
pub(in crate::tree) fn with_sample<R>(
    raster: &Raster<'_>,
    exec: Exec<'_>,
    work: impl FnOnce(&Raster<'_>) -> Result<R>,
) -> Result<R> {
    let windows = choose_windows(raster.shape(), |batch| {
        exec.map(batch.iter().collect(), |window| is_blank(&raster.crop(window), exec.part(0.0)))
    })?;
    raster.with_mosaic(&windows, longest_axis(raster.shape()), work)
}

/// Whether it shows nothing but a level and its noise.
pub(crate) fn is_blank(raster: &Raster<'_>, exec: Exec<'_>) -> Result<bool> {
    Ok(bounds_of_content(&Picture::survey(raster, exec.part(0.5))?, exec.part(0.5))?.is_none())
}

/// The box around all that differs from the median by more than noise, if anything does.
pub(in crate::tree) fn bounds_of_content(
    picture: &Picture<'_>,
    exec: Exec<'_>,
) -> Result<Option<Window>> {
    let (grid, sample) = (picture.raster.grid, &picture.sample);
    let squares = Resampling::new(grid, [1.0; 3], SQUARE_SIDE);
    let means = squares.resample(picture.channels(), exec, || picture.loader(exec.simd()))?;
    let mut bounds = [[usize::MAX, 0]; 3];
    for channel in 0..means.channels {
        let median = sample.quantile(0.5, |point| point.mean(channel));
        let limit = CONTENT_IN_NOISE * sample.noise(channel, &[1.0]).max(0.25);
        let differs = |mean: &f32| (mean - median).abs() > limit;
        for line in 0..means.grid.lines() {
            let ((z, y), row) = (means.grid.position(line), means.row(line, channel));
            for x in
                [row.iter().position(differs), row.iter().rposition(differs)].into_iter().flatten()
            {
                for ([first, last], at) in bounds.iter_mut().zip([z, y, x]) {
                    (*first, *last) = (at.min(*first), at.max(*last));
                }
            }
        }
    }
    let pixels = |axis: usize| {
        let ([first, last], factor) = (bounds[axis], squares.axes[axis].factor);
        (first as f64 * factor) as usize
            ..grid.extent()[axis].min(((last + 1) as f64 * factor).ceil() as usize)
    };
    Ok((bounds[0][0] != usize::MAX).then(|| (3 - grid.shape().len()..3).map(pixels).collect()))
}
