//! Reads BMP, PNM and WebP.

use std::io::{BufReader, Cursor};

use image::ImageDecoder;
use image::codecs::{bmp::BmpDecoder, pnm::PnmDecoder, pnm::PnmSubtype, webp::WebPDecoder};
use image::metadata::Orientation;
use ndarray::Axis;

use super::request::Request;
use super::source::{Source, check_size};
use crate::io::Cause;
use crate::io::description::{Color, Description, Display, Number, Values};

/// A byte of BMP may stand for this many pixels: two of them end a row that is left blank.
const BMP_RATIO: u64 = 4096;

const BMP_FILE_HEADER: usize = 14;

pub(super) fn read_bmp(mut source: Source<'_>, request: &Request) -> Result<Description, Cause> {
    let mut bytes = source.bytes(0, source.length)?;
    let palette = BmpDecoder::new(Cursor::new(&bytes))?.get_palette().map(<[_]>::to_vec);
    if palette.is_some() {
        number_the_palette(&mut bytes);
    }
    let decoder = BmpDecoder::new(Cursor::new(&bytes))?;
    let mut description =
        decode(decoder, request, |bytes| check_size(bytes, source.length, BMP_RATIO))?;
    if let (Some(colors), Values::U8(indices)) = (palette, &mut description.samples) {
        *indices = indices.slice_axis(Axis(3), (..1).into()).as_standard_layout().into_owned();
        let color = Color::Palette(
            colors.iter().map(|&[red, green, blue]| [red, green, blue, 255]).collect(),
        );
        description.display = Display { color, ..Display::default() };
    }
    Ok(description)
}

/// Makes each entry of a checked header's palette its own index, since the decoder's way to give indices
/// fails on all but plain 8 bits.
fn number_the_palette(bytes: &mut [u8]) {
    let number = |at: usize| {
        bytes[at..].first_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes) as usize)
    };
    let (end, header) = (number(BMP_FILE_HEADER - 4), number(BMP_FILE_HEADER));
    let entries = bytes.get_mut(BMP_FILE_HEADER + header..end).unwrap_or_default();
    // The oldest header has entries with no padding.
    entries
        .chunks_mut(if header == 12 { 3 } else { 4 })
        .zip(0..=255)
        .for_each(|(entry, index)| entry.fill(index));
}

pub(super) fn read_pnm(source: Source<'_>, request: &Request) -> Result<Description, Cause> {
    // It reads a sample at a time, and needs a buffer whose type it can see.
    let decoder = PnmDecoder::new(BufReader::new(source.input))?;
    let (white, is_bitmap) =
        (decoder.header().maximal_sample(), matches!(decoder.subtype(), PnmSubtype::Bitmap(_)));
    let mut description = decode(decoder, request, |bytes| check_size(bytes, source.length, 8))?;
    // The decoder stretches the stored values over the whole of their type.
    let shrink = |sample: u32, full: u32| (sample * white + full / 2) / full;
    match &mut description.samples {
        Values::U8(samples) if white < 255 => {
            samples.mapv_inplace(|sample| shrink(sample.into(), 255) as u8)
        }
        Values::U16(samples) if white < 65_535 => {
            samples.mapv_inplace(|sample| shrink(sample.into(), 65_535) as u16)
        }
        _ => {}
    }
    description.display.white = Some(white.into());
    if is_bitmap {
        description.display.color = Color::Grey { is_inverted: false };
    }
    Ok(description)
}

pub(super) fn read_webp(source: Source<'_>, request: &Request) -> Result<Description, Cause> {
    let mut decoder = WebPDecoder::new(BufReader::new(source.input))?;
    let exif = decoder.exif_metadata()?;
    // A few bytes can hold a flat picture of any size.
    let mut description = decode(decoder, request, |_| Ok(()))?;
    description.display.orientation = orientation(exif.as_deref());
    Ok(description)
}

pub(super) fn orientation(exif: Option<&[u8]>) -> u8 {
    // Some writers of WebP and PNG keep JPEG's prefix.
    let chunk = exif.map(|exif| exif.strip_prefix(b"Exif\0\0").unwrap_or(exif));
    chunk.and_then(Orientation::from_exif_chunk).map_or(0, Orientation::to_exif)
}

fn decode(
    decoder: impl ImageDecoder,
    request: &Request,
    check: impl Fn(u64) -> Result<(), Cause>,
) -> Result<Description, Cause> {
    let ((width, height), color) = (decoder.dimensions(), decoder.color_type());
    let samples = usize::from(color.channel_count());
    let (number, white) = if color.bytes_per_pixel() == color.channel_count() {
        (Number::U8, 255.0)
    } else {
        (Number::U16, 65_535.0)
    };
    let axes = request.admit_picture([height as usize, width as usize, samples], number)?;
    check(decoder.total_bytes())?;
    let mut decoder = Some(decoder);
    let values = Values::read(number, &axes, &mut |bytes| {
        Ok(decoder.take().expect("it is filled once").read_image(bytes)?)
    })?;
    Ok(Description {
        display: Display::of_picture(samples, white),
        ..Description::new(values, axes)
    })
}
