//! Reads PNG, JPEG, BMP and WebP.

use image::{DynamicImage, ImageDecoder, ImageReader};
use ndarray::Array4;

use super::open::Input;
use super::{Cause, Image, OpenOptions};
use crate::raster::Channels;

pub(super) fn read(input: &mut dyn Input, options: &OpenOptions) -> Result<Image, Cause> {
    let mut reader = ImageReader::new(input).with_guessed_format()?;
    if reader.format().is_none() {
        return Err("not a PNG, JPEG, BMP, WebP, TIFF or .npy file".into());
    }
    reader.no_limits();
    let mut decoder = reader.into_decoder()?;
    let ((width, height), color) = (decoder.dimensions(), decoder.color_type());
    let samples = usize::from(color.channel_count());
    options.admit(
        &[height as usize, width as usize, samples],
        samples,
        usize::from(color.bytes_per_pixel()) / samples,
    )?;

    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);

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
