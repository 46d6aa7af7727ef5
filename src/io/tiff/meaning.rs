//! Turns a TIFF's stored samples into grey, RGB or bands.

use ndarray::{Array4, Axis, Slice};

use super::pages::{BLACK_IS_ZERO, CMYK, PALETTE, Pages, RGB, UNSIGNED, WHITE_IS_ZERO, YCBCR};
use crate::exec::{Machine, lanes};
use crate::io::{Cause, Image, Layout, OpenOptions};
use crate::raster::{Channels, Sample};

pub(super) fn interpret<A: Sample>(
    mut pixels: Array4<A>,
    pages: &Pages,
    options: &OpenOptions,
) -> Result<Image, Cause> {
    let opaque = pages.alpha.filter(|_| !options.as_bands).map(|(alpha, is_multiplied)| {
        for mut pixel in pixels.rows_mut().into_iter().take_while(|_| is_multiplied) {
            let opacity = pixel[alpha].into() / full::<A>(pages);
            pixel
                .iter_mut()
                .take(alpha)
                .for_each(|sample| *sample = A::nearest((*sample).into() / opacity));
        }
        let opaque = pixels.index_axis(Axis(3), alpha).map(|&alpha| alpha.into() > 0.0);
        match alpha + 1 == pages.format().samples {
            true => pixels.slice_axis_inplace(Axis(3), Slice::from(..alpha)),
            false => pixels.remove_index(Axis(3), alpha),
        }
        if pages.images.len() > 1 {
            opaque.into_dyn()
        } else {
            opaque.remove_axis(Axis(0)).into_dyn()
        }
    });
    let mut image = colors(pixels, pages, options)?;
    pages.stack.spacing.into_iter().for_each(|spacing| image.set_spacing(spacing));
    Ok(match opaque {
        Some(opaque) => image.with_mask(opaque)?,
        None => image,
    })
}

/// The sample that stands for white, or for opaque.
fn full<A: Sample>(pages: &Pages) -> f64 {
    if A::IS_FLOAT { 1.0 } else { 2.0_f64.powi(pages.format().bits as i32) - 1.0 }
}

fn colors<A: Sample>(
    mut pixels: Array4<A>,
    pages: &Pages,
    options: &OpenOptions,
) -> Result<Image, Cause> {
    let (format, samples) = (pages.format(), pixels.len_of(Axis(3)));
    let is_volume = pages.images.len() > 1;
    let full = full::<A>(pages);
    let mut nodata = pages.nodata;

    let mut image =
        match (format.photometric, samples) {
            (PALETTE, 1) => return from_palette(&pixels, pages),
            (RGB, 3) => Image::new(pixels, is_volume, Channels::Rgb)?,
            (CMYK, 4) => {
                let light = |ink: [A; 4]| {
                    let white = (full - ink[3].into()) / full;
                    [0, 1, 2].map(|c| A::nearest((full - ink[c].into()) * white))
                };
                Image::new(to_rgb(&pixels, light), is_volume, Channels::Rgb)?
            }
            (YCBCR, 3) => Image::new(to_rgb(&pixels, from_jpeg_ycbcr), is_volume, Channels::Rgb)?,
            (BLACK_IS_ZERO | WHITE_IS_ZERO | RGB, _) => {
                let inverted = format.photometric == WHITE_IS_ZERO;
                let gain = if format.bits < 8 { 255.0 / full } else { 1.0 };
                let shown = |stored: f64| gain * if inverted { full - stored } else { stored };
                if inverted || format.bits < 8 {
                    pixels.mapv_inplace(|sample| A::nearest(shown(sample.into())));
                    nodata = nodata.map(shown);
                }
                bands(pixels, pages, options)?
            }
            (kind, _) => return Err(format!(
                "TIFF with photometric interpretation {kind} and {samples} samples is not supported"
            )
            .into()),
        };
    image.nodata = nodata;
    Ok(image)
}

/// Pages are slices, unless the description or the stated layout makes them channels.
fn bands<A: Sample>(
    mut pixels: Array4<A>,
    pages: &Pages,
    options: &OpenOptions,
) -> Result<Image, Cause> {
    let (depth, height, width, samples) = pixels.dim();
    if samples == 1 && options.layout == Some(Layout::Cyx) {
        return Layout::Cyx.image(pixels.remove_axis(Axis(3)).into_dyn());
    }
    let channels = pages.stack.channels;
    if samples == 1 && depth.is_multiple_of(channels) {
        pixels = match pages.stack.slices_first {
            true => pixels
                .into_shape_clone((channels, depth / channels, height, width))?
                .permuted_axes([1, 2, 3, 0]),
            false => pixels
                .into_shape_clone((depth / channels, channels, height, width))?
                .permuted_axes([0, 2, 3, 1]),
        };
    }
    let (depth, _, _, samples) = pixels.dim();
    Ok(Image::new(
        pixels,
        depth > 1,
        if samples == 1 { Channels::Grey } else { Channels::Bands(samples) },
    )?)
}

fn from_palette<A: Sample>(indices: &Array4<A>, pages: &Pages) -> Result<Image, Cause> {
    let entries = pages.palette.len() / 3;
    if entries.checked_ilog2() != Some(pages.format().bits as u32)
        || pages.format().sample_format != UNSIGNED
    {
        return Err("its palette is missing or of the wrong size".into());
    }
    // Entries have 16 bits, but old writers left 8-bit colours unscaled.
    let shift = if pages.palette.iter().all(|&entry| entry < 256) { 0 } else { 8 };
    let colors: Vec<_> = (0..entries)
        .map(|index| [0, 1, 2].map(|c| (pages.palette[c * entries + index] >> shift) as u8))
        .collect();
    let color = |[index]: [A; 1]| colors[index.into() as u32 as usize];
    let image = Image::new(to_rgb(indices, color), pages.images.len() > 1, Channels::Rgb)?;
    let Some(nodata) = pages.nodata else { return Ok(image) };
    let keep =
        indices.map(|&index| index.into() != nodata).into_shape_clone(image.raster().shape())?;
    Ok(image.with_mask(keep)?)
}

fn from_jpeg_ycbcr<A: Sample>(pixel: [A; 3]) -> [u8; 3] {
    let (y, cb, cr) = (pixel[0].into(), pixel[1].into() - 128.0, pixel[2].into() - 128.0);
    [y + 1.402 * cr, y - 0.344_136 * cb - 0.714_136 * cr, y + 1.772 * cb]
        .map(|level| level.round() as u8)
}

fn to_rgb<A: Sample, B: Sample, const SAMPLES: usize>(
    pixels: &Array4<A>,
    convert: impl Fn([A; SAMPLES]) -> [B; 3],
) -> Array4<B> {
    let ((depth, height, width, _), pixels) = (pixels.dim(), pixels.as_standard_layout());
    let mut rgb = Array4::default((depth, height, width, 3));
    let (input, output) =
        (pixels.as_slice().unwrap_or_default(), rgb.as_slice_mut().unwrap_or_default());
    lanes::map(Machine::current().simd, input.as_chunks().0, output.as_chunks_mut().0, convert);
    rgb
}
