//! Reads TIFF: the `tiff` crate decodes the samples, and the tags say what they mean.

mod hyperstack;
mod meaning;
mod pages;
mod patch;
mod write;

use std::io::{Read, Seek, SeekFrom};

use ndarray::{Array4, ArrayView3, ArrayViewMut3, Axis, Slice};
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;

use self::pages::{BLACK_IS_ZERO, FLOAT, Format, LZW, Page, Pages, SIGNED, UNSIGNED};
use self::patch::Patched;
pub(super) use self::write::{Description, TiffSample};
use super::open::Input;
use super::{Cause, Image, OpenOptions};
use crate::raster::Sample;

type Plain<'a> = Decoder<Patched<'a>>;

pub(super) fn read(input: &mut dyn Input, options: &OpenOptions) -> Result<Image, Cause> {
    let mut file = Patched::new(input)?;
    let pages = Pages::survey(&mut file)?;
    let Format { height, width, samples, bits, sample_format, .. } = pages.format();
    options.admit(&[pages.images.len(), height, width, samples], samples, bits.div_ceil(8))?;
    for page in pages.images.iter().chain(&pages.mask) {
        options.admit(&[page.chunk.0, page.chunk.1, samples], samples, bits.div_ceil(8))?;
        prepare(&mut file, page)?;
    }
    file.rewind()?;
    let decoder = &mut Decoder::new(file)?.with_limits(Limits::unlimited());

    macro_rules! decode {
        ($variant:ident, $widen:expr) => {
            decode_all(decoder, &pages, options, |chunk, _| match chunk {
                DecodingResult::$variant(samples) => samples.into_iter().map($widen).collect(),
                _ => Vec::new(),
            })
        };
    }
    match (sample_format, bits) {
        (UNSIGNED, 8) => decode!(U8, u8::from),
        (UNSIGNED, 16) => decode!(U16, u16::from),
        (UNSIGNED, 32) => decode!(U32, u32::from),
        (UNSIGNED, 64) => decode!(U64, |sample| sample as f64),
        (UNSIGNED, ..8) => decode_all(decoder, &pages, options, unpack::<u8>),
        (UNSIGNED, ..16) => decode_all(decoder, &pages, options, unpack::<u16>),
        (SIGNED, 8) => decode!(I8, i16::from),
        (SIGNED, 16) => decode!(I16, i16::from),
        (SIGNED, 32) => decode!(I32, i32::from),
        (SIGNED, 64) => decode!(I64, |sample| sample as f64),
        (FLOAT, 16) => decode!(F16, f32::from),
        (FLOAT, 32) => decode!(F32, f32::from),
        (FLOAT, 64) => decode!(F64, f64::from),
        _ => {
            Err(format!("TIFF with {bits}-bit samples of format {sample_format} is not supported")
                .into())
        }
    }
}

/// Checks that a page's chunks are there, and describes it to the decoder as the plainest kind.
fn prepare(file: &mut Patched<'_>, page: &Page) -> Result<(), Cause> {
    let length = file.seek(SeekFrom::End(0))?;
    if page.chunks.iter().any(|&(offset, size)| offset.saturating_add(size) > length) {
        return Err("the file ends before its pixels do".into());
    }
    if let (LZW, Some(&(offset, 2..))) = (page.compression, page.chunks.first()) {
        let mut start = [0; 2];
        file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut start))?;
        if start[0] == 0 && start[1] & 1 == 1 {
            return Err(
                "TIFF with old-style LZW compression (before TIFF 6) is not supported".into()
            );
        }
    }
    // Samples that are not whole bytes are fetched as bits.
    let stretch = if page.format.bits.is_multiple_of(8) { 1 } else { page.format.bits };
    let width = (page.chunk.1 * stretch).try_into()?;
    file.set(page.index, Tag::PhotometricInterpretation, BLACK_IS_ZERO.into());
    file.set(page.index, Tag::BitsPerSample, (page.format.bits / stretch) as u32);
    file.set(page.index, Tag::ImageWidth, width);
    if page.is_tiled {
        file.set(page.index, Tag::TileWidth, width);
        file.set(
            page.index,
            Tag::ImageLength,
            (page.chunk.0 * page.chunks.len() / page.planes()).try_into()?,
        );
    }
    Ok(())
}

fn unpack<A: Sample>(chunk: DecodingResult, page: &Page) -> Vec<A> {
    let DecodingResult::U8(bytes) = chunk else { return Vec::new() };
    let (bits, per_row) = (page.format.bits, page.chunk.1 * page.format.samples / page.planes());
    let sample = move |row: &[u8], index: usize| {
        let value = (index * bits..(index + 1) * bits)
            .fold(0, |value, bit| value << 1 | u16::from(row[bit / 8] >> (7 - bit % 8) & 1));
        A::nearest(value.into())
    };
    bytes
        .chunks_exact((per_row * bits).div_ceil(8))
        .flat_map(|row| (0..per_row).map(move |index| sample(row, index)))
        .collect()
}

fn decode_all<A: Sample>(
    decoder: &mut Plain<'_>,
    pages: &Pages,
    options: &OpenOptions,
    samples_of: fn(DecodingResult, &Page) -> Vec<A>,
) -> Result<Image, Cause> {
    let Format { height, width, samples, .. } = pages.format();
    // A sparse file leaves out the chunks that hold nothing else.
    let mut pixels = Array4::from_elem(
        (pages.images.len(), height, width, samples),
        A::nearest(pages.nodata.unwrap_or(0.0)),
    );
    for (page, pixels) in pages.images.iter().zip(pixels.outer_iter_mut()) {
        decode_page(decoder, page, samples_of, pixels)?;
    }
    let mut image = meaning::interpret(pages.upright(pixels), pages, options)?;
    (image.place, image.is_turned) = (pages.place.clone(), matches!(pages.orientation, 2..=8));

    let Some(page) = pages.mask.as_ref().filter(|page| page.format.samples == 1) else {
        return Ok(image);
    };
    let mut mask = Array4::<u8>::zeros((1, page.format.height, page.format.width, 1));
    decode_page(decoder, page, unpack, mask.index_axis_mut(Axis(0), 0))?;
    Ok(image.with_mask(
        pages
            .upright(mask)
            .mapv(|sample| sample != 0)
            .remove_axis(Axis(3))
            .remove_axis(Axis(0))
            .into_dyn(),
    )?)
}

fn decode_page<A: Sample>(
    decoder: &mut Plain<'_>,
    page: &Page,
    samples_of: fn(DecodingResult, &Page) -> Vec<A>,
    mut pixels: ArrayViewMut3<'_, A>,
) -> Result<(), Cause> {
    decoder.seek_to_image(page.index)?;
    let (height, width, samples) = pixels.dim();
    let (across, per_plane) = (width.div_ceil(page.chunk.1), page.chunks.len() / page.planes());
    for index in (0..page.chunks.len()).filter(|&index| page.chunks[index].1 > 0) {
        let starts = [
            index % per_plane / across * page.chunk.0,
            index % per_plane % across * page.chunk.1,
            index / per_plane,
        ];
        let shape = [page.chunk.0.min(height - starts[0]), page.chunk.1, samples / page.planes()];
        let found = samples_of(decoder.read_chunk(index.try_into()?)?, page);

        let mut chunk = ArrayView3::from_shape(shape, &found)?;
        chunk.slice_axis_inplace(Axis(1), Slice::from(..page.chunk.1.min(width - starts[1])));
        let place = |axis: usize| Slice::from(starts[axis]..starts[axis] + chunk.shape()[axis]);
        pixels.slice_each_axis_mut(|axis| place(axis.axis.index())).assign(&chunk);
    }
    Ok(())
}
