//! The readers, each of which turns a file into a [`Description`].

mod gif;
mod jpeg;
mod nifti;
mod npy;
mod picture;
mod png;
mod request;
mod source;
mod tiff;

use std::io::SeekFrom;
use std::path::Path;

use image::ImageFormat;

pub(super) use self::request::Request;
pub(super) use self::source::is_tiff;
use self::source::{Input, Source};
use super::Cause;
use super::description::Description;

/// Chooses the reader by the file's content.
pub(super) fn describe(
    input: &mut dyn Input,
    name: &Path,
    request: &Request,
) -> Result<Description, Cause> {
    let length = input.seek(SeekFrom::End(0))?;
    input.rewind()?;
    let start = input.fill_buf()?.iter().take(16).copied().collect::<Vec<_>>();
    let source = Source { input, length };
    if is_tiff(&start) {
        return tiff::read(source, name, request);
    }
    request.check_series(1)?;
    match (&start[..], image::guess_format(&start).ok()) {
        ([], _) => Err("the file is empty".into()),
        ([0x93, b'N', b'U', b'M', b'P', b'Y', ..], _) => npy::read(source, request),
        ([0x1f, 0x8b, ..], _) => nifti::read(source, true, request),
        // A NIfTI header starts with its size, in either byte order.
        ([92, 1, 0, 0, ..] | [0, 0, 1, 92, ..], _) => nifti::read(source, false, request),
        ([28, 2, 0, 0, ..] | [0, 0, 2, 28, ..], _) => Err("NIfTI-2 is not supported".into()),
        (_, Some(ImageFormat::Png)) => png::read(source, request),
        (_, Some(ImageFormat::Jpeg)) => jpeg::read(source, request),
        (_, Some(ImageFormat::Gif)) => gif::read(source, request),
        (_, Some(ImageFormat::Bmp)) => picture::read_bmp(source, request),
        (_, Some(ImageFormat::Pnm)) => picture::read_pnm(source, request),
        (_, Some(ImageFormat::WebP)) => picture::read_webp(source, request),
        _ => Err("not a PNG, JPEG, GIF, BMP, WebP, PNM, TIFF, NIfTI or .npy file".into()),
    }
}
