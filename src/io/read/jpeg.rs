//! Reads JPEG, alone or as a piece of a TIFF.

use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::picture::orientation;
use super::request::Request;
use super::source::{ENDS_EARLY, Source, check_size};
use crate::io::Cause;
use crate::io::description::{Description, Display, Number, Values};

/// Each block of 8x8 pixels takes a bit at least.
pub(super) const PIXELS_PER_BYTE: u64 = 8 * 64;
const END_MARKER: [u8; 2] = [0xff, 0xd9];

pub(super) fn read(mut source: Source<'_>, request: &Request) -> Result<Description, Cause> {
    let mut bytes = source.bytes(0, source.length)?;
    let is_progressive =
        Jpeg::open(&bytes, true)?.decoder.info().is_some_and(|info| info.sof.is_progressive());
    // Some cameras leave the marker out. Only it tells that a progressive file has all its scans.
    if !is_progressive && !bytes.ends_with(&END_MARKER) {
        bytes.extend(END_MARKER);
    }
    let first_scan = if is_progressive { first_scan_length(&bytes) } else { bytes.len() };
    let mut jpeg = Jpeg::open(&bytes, true)?;
    let [height, width, samples] = jpeg.shape;
    check_size(height as u64 * width as u64, first_scan as u64, PIXELS_PER_BYTE)?;
    let axes = request.admit_picture(jpeg.shape, Number::U8)?;
    let orientation = orientation(jpeg.decoder.exif().map(Vec::as_slice));
    let values = Values::read(Number::U8, &axes, &mut |bytes| jpeg.decode(bytes))?;
    Ok(Description {
        display: Display { orientation, ..Display::of_picture(samples, 255.0) },
        ..Description::new(values, axes)
    })
}

/// About that. It has a code for every block, and the decoder does not notice when a progressive one lacks some.
fn first_scan_length(bytes: &[u8]) -> usize {
    let mut at = 2;
    while let Some(&[0xff, ..=0xd9 | 0xdb..=0xfe, high, low]) = bytes.get(at..at + 4) {
        at += 2 + usize::from(u16::from_be_bytes([high, low]));
    }
    let Some([0xff, 0xda, scans @ ..]) = bytes.get(at..) else { return bytes.len() };
    scans.windows(2).take_while(|pair| pair != &[0xff, 0xda]).count()
}

pub(super) struct Jpeg<'a> {
    decoder: JpegDecoder<ZCursor<&'a [u8]>>,
    /// Along (y, x, sample).
    pub shape: [usize; 3],
}

impl<'a> Jpeg<'a> {
    /// Reads the header. Colours are turned `to_rgb`, or else left as they are stored.
    pub fn open(bytes: &'a [u8], to_rgb: bool) -> Result<Self, Cause> {
        let options = DecoderOptions::default()
            .set_strict_mode(false)
            .set_max_width(usize::MAX)
            .set_max_height(usize::MAX);
        let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
        decoder.decode_headers()?;
        let (stored, (width, height)) =
            decoder.input_colorspace().zip(decoder.dimensions()).ok_or(ENDS_EARLY)?;
        let colors = if to_rgb && stored.num_components() > 2 { ColorSpace::RGB } else { stored };
        // Stray bytes in a header do no harm, but a lenient decoder makes up the pixels that are missing.
        decoder.set_options(options.jpeg_set_out_colorspace(colors).set_strict_mode(true));
        Ok(Self { decoder, shape: [height, width, colors.num_components()] })
    }

    pub fn decode(&mut self, pixels: &mut [u8]) -> Result<(), Cause> {
        self.decoder.decode_into(pixels).map_err(|cause| match cause {
            DecodeErrors::ExhaustedData => ENDS_EARLY.into(),
            cause => format!("its JPEG data is damaged or cut short: {cause}").into(),
        })
    }
}
