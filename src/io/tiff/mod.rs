//! Reads TIFF: the `tiff` crate decodes the samples, and the tags say what they mean.

mod meaning;
mod pages;

use std::io::Cursor;

use ndarray::{Array4, Axis};
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;

use self::pages::{Format, Pages};
use super::open::Input;
use super::{Cause, Image, OpenOptions};
use crate::raster::Sample;

pub(super) fn read(input: &mut dyn Input, options: &OpenOptions) -> Result<Image, Cause> {
    let pages = Pages::survey(input)?;
    let Format { height, width, samples, bits, .. } = pages.format;
    options.admit(&[pages.images.len(), height, width, samples], samples, bits.div_ceil(8))?;

    let mut bytes = Vec::new();
    input.rewind()?;
    input.read_to_end(&mut bytes)?;
    pages.refuse_unsupported(&bytes)?;
    pages.present_as_grey(&mut bytes)?;
    let mut decoder = Decoder::new(Cursor::new(bytes))?.with_limits(Limits::unlimited());

    macro_rules! stack {
        ($($variant:ident => $widen:expr,)*) => {
            match decode_page(&mut decoder, pages.images[0], &pages.format)? {
                $(DecodingResult::$variant(mut all) => {
                    for &page in &pages.images[1..] {
                        if let DecodingResult::$variant(more) = decode_page(&mut decoder, page, &pages.format)? {
                            all.extend(more);
                        }
                    }
                    meaning::interpret(arrange(all.into_iter().map($widen).collect(), &pages)?, &pages, options)?
                })*
            }
        };
    }
    let image = stack! {
        U8 => u8::from,
        I8 => i16::from,
        U16 => u16::from,
        I16 => i16::from,
        U32 => u32::from,
        I32 => i32::from,
        U64 => |sample| sample as f64,
        I64 => |sample| sample as f64,
        F16 => f32::from,
        F32 => f32::from,
        F64 => f64::from,
    };

    let Some((page, format)) = &pages.mask else { return Ok(image) };
    let DecodingResult::U8(mask) = decode_page(&mut decoder, *page, format)? else {
        return Ok(image);
    };
    let mask = pages.upright(Array4::from_shape_vec((1, format.height, format.width, 1), mask)?);
    Ok(image.with_mask(
        mask.mapv(|sample| sample != 0).remove_axis(Axis(3)).remove_axis(Axis(0)).into_dyn(),
    )?)
}

/// All planes of one page, with samples of under 8 bits a byte each.
fn decode_page(
    decoder: &mut Decoder<Cursor<Vec<u8>>>,
    page: usize,
    format: &Format,
) -> Result<DecodingResult, Cause> {
    decoder.seek_to_image(page)?;
    // No chunk may be larger than the file, whatever its header says.
    let file_size = decoder.inner().get_ref().len() as u64;
    let chunk_sizes = [Tag::StripByteCounts, Tag::TileByteCounts]
        .map(|tag| decoder.find_tag_unsigned_vec::<u64>(tag));
    if chunk_sizes.into_iter().flatten().flatten().flatten().any(|size| size > file_size) {
        return Err("the file ends before its pixels do".into());
    }
    let mut samples = DecodingResult::U8(Vec::new());
    decoder.read_image_to_buffer(&mut samples)?;
    match samples {
        DecodingResult::U8(packed) if format.bits < 8 => {
            let (bits, per_row) =
                (format.bits, format.width * if format.planar { 1 } else { format.samples });
            let sample = move |row: &[u8], index: usize| {
                row[index * bits / 8] << (index * bits % 8) >> (8 - bits)
            };
            let rows = packed.chunks_exact((per_row * bits).div_ceil(8));
            Ok(DecodingResult::U8(
                rows.flat_map(|row| (0..per_row).map(move |index| sample(row, index))).collect(),
            ))
        }
        samples => Ok(samples),
    }
}

/// Gives the samples the axes (page, y, x, sample).
fn arrange<A: Sample>(samples: Vec<A>, pages: &Pages) -> Result<Array4<A>, Cause> {
    let (depth, Format { height, width, samples: count, planar, .. }) =
        (pages.images.len(), pages.format);
    Ok(pages.upright(match planar {
        true => Array4::from_shape_vec((depth, count, height, width), samples)?
            .permuted_axes([0, 2, 3, 1]),
        false => Array4::from_shape_vec((depth, height, width, count), samples)?,
    }))
}
