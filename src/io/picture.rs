//! Reads PNG, JPEG, BMP and WebP.

use std::io::BufReader;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use ndarray::Array4;

use super::open::Input;
use super::{Cause, Image, OpenOptions};
use crate::raster::Channels;

pub(super) fn read(input: &mut dyn Input, options: &OpenOptions) -> Result<Image, Cause> {
    let format = image::guess_format(input.fill_buf()?)
        .map_err(|_| "not a PNG, JPEG, BMP, WebP, TIFF, NIfTI or .npy file")?;
    // Decoders that read a pixel at a time need a buffer whose type they can see.
    let mut reader = ImageReader::with_format(BufReader::new(&mut *input), format);

    reader.no_limits();
    let mut decoder = reader.into_decoder()?;
    let ((width, height), color) = (decoder.dimensions(), decoder.color_type());
    let samples = usize::from(color.channel_count());
    options.admit(
        &[height as usize, width as usize, samples],
        samples,
        usize::from(color.bytes_per_pixel()) / samples,
    )?;

    // Some writers of WebP keep JPEG's prefix.
    let exif = decoder.exif_metadata()?.unwrap_or_default();
    let orientation = Orientation::from_exif_chunk(exif.strip_prefix(b"Exif\0\0").unwrap_or(&exif));
    let mut picture = DynamicImage::from_decoder(decoder)?;
    if format == ImageFormat::Jpeg && !jpeg_has_its_end(input)? {
        return Err("the file ends before its pixels do".into());
    }
    let orientation = orientation.unwrap_or(Orientation::NoTransforms);
    picture.apply_orientation(orientation);
    let mut image = to_image(picture)?;
    image.is_turned = orientation != Orientation::NoTransforms;
    Ok(image)
}

fn to_image(picture: DynamicImage) -> Result<Image, Cause> {
    let samples = usize::from(picture.color().channel_count());

    let shape = (1, picture.height() as usize, picture.width() as usize, samples);
    let channels =
        [Channels::Grey, Channels::GreyAlpha, Channels::Rgb, Channels::Rgba][samples - 1];
    let deep = match picture {
        DynamicImage::ImageLuma16(picture) => picture.into_raw(),
        DynamicImage::ImageLumaA16(picture) => picture.into_raw(),
        DynamicImage::ImageRgb16(picture) => picture.into_raw(),
        DynamicImage::ImageRgba16(picture) => picture.into_raw(),
        picture => {
            return Ok(Image::new(
                Array4::from_shape_vec(shape, picture.into_bytes())?,
                false,
                channels,
            )?);
        }
    };
    Ok(Image::new(Array4::from_shape_vec(shape, deep)?, false, channels)?)
}

/// The decoder fills in what a JPEG lacks without a word, so look for the end marker. Segments before
/// the first scan are skipped, since a thumbnail has one too.
fn jpeg_has_its_end(input: &mut dyn Input) -> std::io::Result<bool> {
    let mut file = Vec::new();
    input.rewind()?;
    input.read_to_end(&mut file)?;
    let mut at = 2;
    while let Some(&[0xff, ..=0xd9 | 0xdb..=0xfe, high, low]) = file.get(at..at + 4) {
        at += 2 + usize::from(u16::from_be_bytes([high, low]));
    }
    Ok(file.get(at..).is_some_and(|scans| scans.windows(2).any(|pair| pair == [0xff, 0xd9])))
}
