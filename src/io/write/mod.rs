//! Hands arrays to the encoders.

mod nifti;
pub(super) mod table;
mod tiff;
pub(super) mod vector;

use std::path::Path;

use image::{EncodableLayout, ExtendedColorType, ImageFormat};
use ndarray::{Array3, ArrayView4, ArrayViewD, Axis, CowArray, Ix3, Slice};
use ndarray_npy::{WritableElement, WriteNpyExt};

use self::tiff::{Contents, Sink, TiffSample};
use super::Cause;
use super::space::Geometry;
use crate::raster::{Raster, Sample, Samples, with_view};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Npy,
    Nifti { is_gzipped: bool },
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
            Ok(
                format @ (ImageFormat::Png
                | ImageFormat::Jpeg
                | ImageFormat::Bmp
                | ImageFormat::WebP),
            ) => Ok(Self::Picture(format)),
            _ if has_extension(path, "npy") => Ok(Self::Npy),
            _ if has_extension(path, "nii") => Ok(Self::Nifti { is_gzipped: false }),
            _ if has_extension(path, "gz") && has_extension(&path.with_extension(""), "nii") => {
                Ok(Self::Nifti { is_gzipped: true })
            }
            _ => {
                Err("the extension must be .png, .jpg, .bmp, .webp, .tif, .npy, .nii or .nii.gz"
                    .into())
            }
        }
    }
}

pub(super) fn labels(
    sink: &mut Sink<'_>,
    format: Format,
    labels: ArrayViewD<'_, u32>,
    geometry: &Geometry,
) -> Result<(), Cause> {
    let [frames, slices, height, width] = geometry.extent();
    let pages = labels.to_shape((frames * slices, height, width, 1))?;
    match format {
        Format::Npy => Ok(labels.to_shape(geometry.shape())?.write_npy(sink)?),
        Format::Nifti { is_gzipped } => nifti::labels(
            sink,
            is_gzipped,
            pages.as_standard_layout().as_slice().unwrap_or_default(),
            geometry,
        ),
        Format::Tiff => {
            let nodata = geometry.space.map.as_ref().and(Some(0.0));
            u32::write_tiff(sink, pages.view(), Contents { is_color: false, nodata, geometry })
        }
        Format::Picture(ImageFormat::Png) if frames * slices == 1 => {
            match labels.fold(0, |highest, &label| label.max(highest)) {
                ..=0xffff => flat(sink, ImageFormat::Png, pages.mapv(|label| label as u16).view()),
                highest => Err(format!(
                    "a PNG holds labels up to 65535, but the highest is {highest}: use .npy or .tif"
                )
                .into()),
            }
        }
        Format::Picture(_) => {
            Err("labels need .npy, .tif or .nii, or .png for a single image".into())
        }
    }
}

/// `picture` has no samples but its channels.
pub(super) fn picture(
    sink: &mut Sink<'_>,
    format: Format,
    picture: &Raster<'_>,
    geometry: &Geometry,
) -> Result<(), Cause> {
    fn npy<A: Sample + WritableElement>(
        sink: &mut Sink<'_>,
        pages: ArrayView4<'_, A>,
        shape: Vec<usize>,
    ) -> Result<(), Cause> {
        Ok(pages.to_shape(shape)?.write_npy(sink)?)
    }
    let (channels, grid) = (picture.channels(), picture.grid);
    let contents = Contents { is_color: channels.is_color(), nodata: picture.nodata, geometry };
    let is_plain = channels.is_color() || channels.count() == 1;
    match (format, picture.samples) {
        (Format::Npy, samples) => {
            let shape =
                [&geometry.shape(), &picture.picture_shape()[picture.shape().len()..]].concat();
            with_view!(samples, view => npy(sink, view, shape))
        }
        (Format::Nifti { .. }, _) => Err("NIfTI is written only for labels".into()),
        (Format::Tiff, samples) => {
            with_view!(samples, view => TiffSample::write_tiff(sink, view, contents))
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
