//! Hands arrays to the encoders.

use std::path::Path;

use image::{EncodableLayout, ExtendedColorType, ImageFormat};
use ndarray::{Array3, ArrayView4, ArrayViewD, Axis, CowArray, Ix3, Slice};
use ndarray_npy::{WritableElement, WriteNpyExt};

use super::output::Sink;
use super::tiff::{Description, TiffSample};
use super::{Cause, Georeference};
use crate::raster::{Grid, Raster, Sample, Samples, with_view};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Npy,
    Tiff,
    Picture(ImageFormat),
}

pub(super) fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

impl Format {
    pub fn of(path: &Path) -> Result<Self, Cause> {
        match ImageFormat::from_path(path) {
            Ok(ImageFormat::Tiff) => Ok(Self::Tiff),
            Ok(format) if format.writing_enabled() => Ok(Self::Picture(format)),
            _ if has_extension(path, "npy") => Ok(Self::Npy),
            _ => Err("the extension must be .png, .jpg, .bmp, .webp, .tif or .npy".into()),
        }
    }
}

pub(super) fn labels(
    sink: &mut Sink<'_>,
    format: Format,
    labels: ArrayViewD<'_, u32>,
    grid: Grid,
    place: Option<&Georeference>,
) -> Result<(), Cause> {
    let pages = labels.to_shape((grid.depth(), grid.height(), grid.width(), 1))?;
    match format {
        Format::Npy => Ok(labels.write_npy(sink)?),
        Format::Tiff => u32::write_tiff(
            sink,
            pages.view(),
            Description { is_color: false, nodata: place.and(Some(0.0)), place },
        ),
        Format::Picture(ImageFormat::Png) if grid.depth() == 1 => {
            match labels.fold(0, |highest, &label| label.max(highest)) {
                ..=0xffff => flat(sink, ImageFormat::Png, pages.mapv(|label| label as u16).view()),
                highest => Err(format!(
                    "a PNG holds labels up to 65535, but there are {highest}: use .npy or .tif"
                )
                .into()),
            }
        }
        Format::Picture(_) => Err("labels need .npy or .tif, or .png for a single image".into()),
    }
}

/// `picture` has no samples but its channels.
pub(super) fn picture(
    sink: &mut Sink<'_>,
    format: Format,
    picture: &Raster<'_>,
    place: Option<&Georeference>,
) -> Result<(), Cause> {
    fn npy<A: Sample + WritableElement>(
        sink: &mut Sink<'_>,
        pages: ArrayView4<'_, A>,
        shape: Vec<usize>,
    ) -> Result<(), Cause> {
        Ok(pages.to_shape(shape)?.write_npy(sink)?)
    }
    let (channels, grid) = (picture.channels(), picture.grid);
    let about = Description { is_color: channels.is_color(), nodata: picture.nodata, place };
    let is_plain = channels.is_color() || channels.count() == 1;
    match (format, picture.samples) {
        (Format::Npy, samples) => {
            with_view!(samples, view => npy(sink, view, picture.picture_shape()))
        }
        (Format::Tiff, samples) => {
            with_view!(samples, view => TiffSample::write_tiff(sink, view, about))
        }
        (Format::Picture(format), Samples::U8(view)) if is_plain => flat(sink, format, view),
        (Format::Picture(ImageFormat::Png), Samples::U16(view)) if is_plain => {
            flat(sink, ImageFormat::Png, view)
        }
        (Format::Picture(format), _) => {
            let mut rgb = picture.to_rgb().into_shape_with_order((
                grid.depth(),
                grid.height(),
                grid.width(),
                3,
            ))?;
            rgb.slice_axis_inplace(
                Axis(3),
                Slice::from(..if channels.count() == 1 { 1 } else { 3 }),
            );
            flat(sink, format, rgb.view())
        }
    }
}

/// Lays slices out in a near square.
fn sheet<A: Sample>(pages: ArrayView4<'_, A>) -> CowArray<'_, A, Ix3> {
    let (depth, height, width, channels) = pages.dim();
    if depth == 1 {
        return pages.remove_axis(Axis(0)).into();
    }
    let across = (depth - 1).isqrt() + 1;
    let mut sheet = Array3::default((depth.div_ceil(across) * height, across * width, channels));
    for (tile, page) in
        sheet.exact_chunks_mut((height, width, channels)).into_iter().zip(pages.outer_iter())
    {
        page.assign_to(tile);
    }
    sheet.into()
}

/// Writes one or three channels of `u8` or `u16`.
fn flat<A: Sample>(
    sink: &mut Sink<'_>,
    format: ImageFormat,
    pages: ArrayView4<'_, A>,
) -> Result<(), Cause>
where
    [A]: EncodableLayout,
{
    let sheet = sheet(pages);
    let ((height, width, channels), samples) = (sheet.dim(), sheet.as_standard_layout());
    let color = match (channels, size_of::<A>()) {
        (1, 1) => ExtendedColorType::L8,
        (1, _) => ExtendedColorType::L16,
        (_, 1) => ExtendedColorType::Rgb8,
        _ => ExtendedColorType::Rgb16,
    };
    let bytes = EncodableLayout::as_bytes(samples.as_slice().unwrap_or_default());
    Ok(image::write_buffer_with_format(
        sink,
        bytes,
        width.try_into()?,
        height.try_into()?,
        color,
        format,
    )?)
}
