//! Turns a TIFF's stored samples into grey, RGB or bands.

use ndarray::{Array4, ArrayView1, Axis, Zip};

use super::pages::{BLACK_IS_ZERO, CMYK, PALETTE, Pages, RGB, UNSIGNED, WHITE_IS_ZERO, YCBCR};
use crate::io::{Cause, Image, Layout, OpenOptions};
use crate::raster::{Channels, Sample};

pub(super) fn interpret<A: Sample>(
    mut pixels: Array4<A>,
    pages: &Pages,
    options: &OpenOptions,
) -> Result<Image, Cause> {
    let opaque = pages.alpha.filter(|_| !options.as_bands).map(|(alpha, is_multiplied)| {
        for mut pixel in pixels.rows_mut().into_iter().filter(|_| is_multiplied) {
            let opacity = pixel[alpha].into() / full::<A>(pages);
            pixel
                .iter_mut()
                .take(alpha)
                .for_each(|sample| *sample = A::nearest((*sample).into() / opacity));
        }
        let opaque = pixels.index_axis(Axis(3), alpha).map(|&alpha| alpha.into() > 0.0);
        pixels.remove_index(Axis(3), alpha);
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
                let light = |ink: ArrayView1<'_, A>| {
                    [0, 1, 2].map(|c| (full - ink[c].into()) * (full - ink[3].into()) / full)
                };
                Image::new(to_rgb::<A, A>(&pixels, light), is_volume, Channels::Rgb)?
            }
            (YCBCR, 3) => {
                Image::new(to_rgb::<A, u8>(&pixels, from_jpeg_ycbcr), is_volume, Channels::Rgb)?
            }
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
    let color = |index: ArrayView1<'_, A>| {
        [0, 1, 2].map(|c| f64::from(pages.palette[c * entries + index[0].into() as usize] >> shift))
    };
    let image = Image::new(to_rgb::<A, u8>(indices, color), pages.images.len() > 1, Channels::Rgb)?;
    let Some(nodata) = pages.nodata else { return Ok(image) };
    let keep =
        indices.map(|&index| index.into() != nodata).into_shape_clone(image.raster().shape())?;
    Ok(image.with_mask(keep)?)
}

fn from_jpeg_ycbcr<A: Sample>(pixel: ArrayView1<'_, A>) -> [f64; 3] {
    let (y, cb, cr) = (pixel[0].into(), pixel[1].into() - 128.0, pixel[2].into() - 128.0);
    [y + 1.402 * cr, y - 0.344_136 * cb - 0.714_136 * cr, y + 1.772 * cb]
}

fn to_rgb<A: Sample, B: Sample>(
    pixels: &Array4<A>,
    convert: impl Fn(ArrayView1<'_, A>) -> [f64; 3],
) -> Array4<B> {
    let (depth, height, width, _) = pixels.dim();
    let mut rgb = Array4::default((depth, height, width, 3));
    Zip::from(rgb.rows_mut()).and(pixels.rows()).for_each(|mut out, pixel| {
        out.iter_mut().zip(convert(pixel)).for_each(|(out, value)| *out = B::nearest(value));
    });
    rgb
}
