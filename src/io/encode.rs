//! Hands arrays to the encoders.

use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

use image::{ExtendedColorType, ImageFormat};
use ndarray::{Array3, ArrayView4, ArrayViewD, Axis, Slice};
use ndarray_npy::{WritableElement, WriteNpyExt};
use tiff::encoder::colortype::{self, ColorType};
use tiff::encoder::{Compression, DeflateLevel, TiffEncoder, TiffKind, TiffValue};
use tiff::tags::ExtraSamples;

use super::Cause;
use crate::math::round_to_byte;
use crate::raster::{Grid, Raster, Sample};

pub(super) type Sink<'a> = BufWriter<&'a File>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Npy,
    Tiff,
    Picture(ImageFormat),
}

impl Format {
    pub fn of(path: &Path) -> Result<Self, Cause> {
        match ImageFormat::from_path(path) {
            Ok(ImageFormat::Tiff) => Ok(Self::Tiff),
            Ok(format) if format.writing_enabled() => Ok(Self::Picture(format)),
            _ if path
                .extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("npy")) =>
            {
                Ok(Self::Npy)
            }
            _ => Err("the extension must be .png, .jpg, .bmp, .webp, .tif or .npy".into()),
        }
    }
}

pub(super) trait Encodable: Sample + WritableElement {
    fn tiff(sink: &mut Sink<'_>, pages: ArrayView4<'_, Self>, is_color: bool) -> Result<(), Cause>;
}

macro_rules! encodable {
    ($($type:ty: $grey:ident $rgb:ident,)*) => {
        $(impl Encodable for $type {
            fn tiff(sink: &mut Sink<'_>, pages: ArrayView4<'_, Self>, is_color: bool) -> Result<(), Cause> {
                if is_color { tiff::<colortype::$rgb>(sink, pages) } else { tiff::<colortype::$grey>(sink, pages) }
            }
        })*
    };
}

// The encoder has no signed RGB, so such colours are written as three bands.
encodable! {
    u8: Gray8 RGB8,
    u16: Gray16 RGB16,
    i16: GrayI16 GrayI16,
    u32: Gray32 RGB32,
    i32: GrayI32 GrayI32,
    f32: Gray32Float RGB32Float,
    f64: Gray64Float RGB64Float,
}

pub(super) fn labels(
    sink: &mut Sink<'_>,
    format: Format,
    labels: ArrayViewD<'_, u32>,
    grid: Grid,
) -> Result<(), Cause> {
    let pages = labels.to_shape((grid.depth(), grid.height(), grid.width(), 1))?;
    match format {
        Format::Npy => Ok(labels.write_npy(sink)?),
        Format::Tiff => u32::tiff(sink, pages.view(), false),
        Format::Picture(ImageFormat::Png) if grid.depth() == 1 => match labels.iter().max() {
            Some(&highest) if highest > u16::MAX.into() => Err(format!(
                "a PNG holds labels up to 65535, but there are {highest}: use .npy or .tif"
            )
            .into()),
            _ => flat(
                sink,
                ImageFormat::Png,
                sheet(pages.view(), |_, label| (label as u16).to_ne_bytes()),
            ),
        },
        Format::Picture(_) => Err("labels need .npy or .tif, or .png for a single image".into()),
    }
}

pub(super) fn picture<A: Encodable>(
    sink: &mut Sink<'_>,
    format: Format,
    picture: ArrayViewD<'_, A>,
    raster: &Raster<'_>,
) -> Result<(), Cause> {
    let grid = raster.grid;
    let pages =
        picture.to_shape((grid.depth(), grid.height(), grid.width(), raster.channels().count()))?;
    match format {
        Format::Npy => Ok(picture.write_npy(sink)?),
        Format::Tiff => A::tiff(sink, pages.view(), raster.channels().is_color()),
        Format::Picture(format) if A::NAME == "u8" => {
            flat(sink, format, sheet(pages.view(), |_, sample| [sample.as_()]))
        }
        Format::Picture(ImageFormat::Png) if A::NAME == "u16" => flat(
            sink,
            ImageFormat::Png,
            sheet(pages.view(), |_, sample| (sample.into() as u16).to_ne_bytes()),
        ),
        Format::Picture(format) => {
            let scales: Vec<_> = raster.ranges().iter().map(|range| range.to_level()).collect();
            flat(
                sink,
                format,
                sheet(pages.view(), |channel, sample| {
                    [round_to_byte(scales[channel](sample.into()))]
                }),
            )
        }
    }
}

/// Lays slices out in a near square, as one or three channels of each sample's bytes.
fn sheet<A: Copy, const BYTES: usize>(
    pages: ArrayView4<'_, A>,
    bytes: impl Fn(usize, A) -> [u8; BYTES],
) -> Array3<[u8; BYTES]> {
    let (depth, height, width, channels) = pages.dim();
    let across = (depth - 1).isqrt() + 1;
    let shape =
        (depth.div_ceil(across) * height, across * width, if channels == 1 { 1 } else { 3 });
    let mut sheet = Array3::from_elem(shape, [0; BYTES]);
    for (z, page) in pages.outer_iter().enumerate() {
        let mut tile = sheet.view_mut();
        tile.slice_axis_inplace(
            Axis(0),
            Slice::from(z / across * height..(z / across + 1) * height),
        );
        tile.slice_axis_inplace(Axis(1), Slice::from(z % across * width..(z % across + 1) * width));
        for (channel, (mut out, plane)) in
            tile.axis_iter_mut(Axis(2)).zip(page.axis_iter(Axis(2))).enumerate()
        {
            out.zip_mut_with(&plane, |out, &sample| *out = bytes(channel, sample));
        }
    }
    sheet
}

fn flat<const BYTES: usize>(
    sink: &mut Sink<'_>,
    format: ImageFormat,
    sheet: Array3<[u8; BYTES]>,
) -> Result<(), Cause> {
    let (height, width, channels) = sheet.dim();
    let color = match (channels, BYTES) {
        (1, 1) => ExtendedColorType::L8,
        (1, _) => ExtendedColorType::L16,
        (_, 1) => ExtendedColorType::Rgb8,
        _ => ExtendedColorType::Rgb16,
    };
    let bytes = sheet.as_slice().unwrap_or_default().as_flattened();
    Ok(image::write_buffer_with_format(
        sink,
        bytes,
        width.try_into()?,
        height.try_into()?,
        color,
        format,
    )?)
}

fn tiff<C: ColorType<Inner: Copy>>(
    sink: &mut Sink<'_>,
    pages: ArrayView4<'_, C::Inner>,
) -> Result<(), Cause>
where
    [C::Inner]: TiffValue,
{
    // Plain TIFF is the more widely read, but its offsets end at 4 GiB.
    if pages.len() * size_of::<C::Inner>() < 3 << 30 {
        tiff_pages::<C, _>(TiffEncoder::new(sink)?, pages)
    } else {
        tiff_pages::<C, _>(TiffEncoder::new_big(sink)?, pages)
    }
}

fn tiff_pages<C: ColorType<Inner: Copy>, K: TiffKind>(
    encoder: TiffEncoder<&mut Sink<'_>, K>,
    pages: ArrayView4<'_, C::Inner>,
) -> Result<(), Cause>
where
    [C::Inner]: TiffValue,
{
    let (_, height, width, channels) = pages.dim();
    let mut encoder = encoder.with_compression(Compression::Deflate(DeflateLevel::Fast));
    for page in pages.outer_iter() {
        let mut image = encoder.new_image::<C>(width.try_into()?, height.try_into()?)?;
        if channels > C::BITS_PER_SAMPLE.len() {
            image.extra_samples(&vec![
                ExtraSamples::Unspecified;
                channels - C::BITS_PER_SAMPLE.len()
            ])?;
        }
        image.write_data(page.as_standard_layout().as_slice().unwrap_or_default())?;
    }
    Ok(())
}
