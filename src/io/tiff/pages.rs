//! What a TIFF's directories say, read before any pixel.

use ndarray::{Array4, Axis};
use tiff::decoder::Decoder;
use tiff::tags::Tag;

use crate::io::Cause;
use crate::io::open::Input;

pub(super) const WHITE_IS_ZERO: u16 = 0;
pub(super) const BLACK_IS_ZERO: u16 = 1;
pub(super) const RGB: u16 = 2;
pub(super) const PALETTE: u16 = 3;
pub(super) const CMYK: u16 = 5;
pub(super) const YCBCR: u16 = 6;

const OVERVIEW: u32 = 1;
const MASK: u32 = 4;
const LZW: u16 = 5;
const JPEG: u16 = 7;

type Tags<'a> = Decoder<&'a mut dyn Input>;

/// What all pages of a stack must agree in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Format {
    pub height: usize,
    pub width: usize,
    pub samples: usize,
    pub bits: usize,
    pub planar: bool,
    pub photometric: u16,
    pub sample_format: u16,
}

pub(super) struct Pages {
    pub format: Format,
    /// The indices of the full-size pages.
    pub images: Vec<usize>,
    /// GDAL's internal mask.
    pub mask: Option<(usize, Format)>,
    pub alpha: Option<usize>,
    pub palette: Vec<u16>,
    pub nodata: Option<f64>,
    pub description: String,
    orientation: u16,
    compression: u16,
    first_chunk: usize,
    /// Where each page's photometric interpretation is stored.
    photometric_offsets: Vec<usize>,
}

/// The first of a tag's numbers.
fn number(tags: &mut Tags<'_>, tag: Tag, default: u16) -> Result<u16, Cause> {
    Ok(tags
        .find_tag_unsigned_vec(tag)?
        .and_then(|values| values.first().copied())
        .unwrap_or(default))
}

fn text(tags: &mut Tags<'_>, tag: Tag) -> String {
    tags.get_tag_ascii_string(tag).unwrap_or_default()
}

impl Format {
    fn read(tags: &mut Tags<'_>) -> Result<Self, Cause> {
        let (width, height) = tags.dimensions()?;
        Ok(Self {
            height: height as usize,
            width: width as usize,
            samples: number(tags, Tag::SamplesPerPixel, 1)?.into(),
            bits: number(tags, Tag::BitsPerSample, 1)?.into(),
            planar: number(tags, Tag::PlanarConfiguration, 1)? == 2,
            photometric: number(tags, Tag::PhotometricInterpretation, BLACK_IS_ZERO)?,
            sample_format: number(tags, Tag::SampleFormat, 1)?,
        })
    }
}

impl Pages {
    pub fn survey(input: &mut dyn Input) -> Result<Self, Cause> {
        let is_big = input.fill_buf()?[2..4].contains(&43);
        let tags = &mut Decoder::new(input)?;
        let mut pages = Self::first(tags)?;
        for index in 0.. {
            let (format, kind) =
                (Format::read(tags)?, tags.find_tag_unsigned(Tag::NewSubfileType)?.unwrap_or(0));
            pages.photometric_offsets.extend(photometric_offset(tags, is_big)?);
            match kind & (OVERVIEW | MASK) {
                _ if index == 0 => {}
                0 if format == pages.format => pages.images.push(index),
                0 => {
                    return Err(format!(
                        "page {} differs from page 1 in size or type, so they are no volume",
                        index + 1
                    )
                    .into());
                }
                MASK => pages.mask = Some((index, format)),
                _ => {}
            }
            if !tags.more_images() {
                break;
            }
            tags.next_image()?;
        }
        Ok(pages)
    }

    fn first(tags: &mut Tags<'_>) -> Result<Self, Cause> {
        let format = Format::read(tags)?;
        let extra: Vec<u16> = tags.find_tag_unsigned_vec(Tag::ExtraSamples)?.unwrap_or_default();
        let alpha = extra.iter().position(|kind| matches!(kind, 1 | 2));
        let chunks = tags
            .find_tag_unsigned_vec(Tag::StripOffsets)?
            .or(tags.find_tag_unsigned_vec(Tag::TileOffsets)?);
        Ok(Self {
            format,
            images: vec![0],
            mask: None,
            alpha: alpha.map(|index| format.samples - extra.len() + index),
            palette: tags.find_tag_unsigned_vec(Tag::ColorMap)?.unwrap_or_default(),
            nodata: text(tags, Tag::GdalNodata).trim().parse().ok(),
            description: text(tags, Tag::ImageDescription),
            orientation: number(tags, Tag::Orientation, 1)?,
            compression: number(tags, Tag::Compression, 1)?,
            first_chunk: chunks.and_then(|offsets| offsets.first().copied()).unwrap_or(0),
            photometric_offsets: Vec::new(),
        })
    }

    /// Names the forms that the decoder would misread, or report as damage.
    pub fn refuse_unsupported(&self, file: &[u8]) -> Result<(), Cause> {
        let Format { bits, photometric, .. } = self.format;
        let form = match file.get(self.first_chunk..) {
            _ if !bits.is_power_of_two() => format!("{bits}-bit samples"),
            _ if photometric == YCBCR && self.compression != JPEG => {
                "YCbCr without JPEG compression".into()
            }
            Some([0, second, ..]) if self.compression == LZW && second & 1 == 1 => {
                "old-style LZW compression (before TIFF 6)".into()
            }
            _ => return Ok(()),
        };
        Err(format!("TIFF with {form} is not supported").into())
    }

    /// The decoder refuses palettes and drops the extra bands of RGB, but returns every sample of a
    /// grey page as stored. So it is shown a copy of the file in which all pages are grey.
    pub fn present_as_grey(&self, file: &mut [u8]) -> Result<(), Cause> {
        let grey = if file.starts_with(b"II") {
            BLACK_IS_ZERO.to_le_bytes()
        } else {
            BLACK_IS_ZERO.to_be_bytes()
        };
        for &offset in &self.photometric_offsets {
            file.get_mut(offset..offset + 2)
                .ok_or("a directory is cut short")?
                .copy_from_slice(&grey);
        }
        Ok(())
    }

    /// Applies the orientation tag to an array with axes (page, y, x, sample).
    pub fn upright<A>(&self, mut pixels: Array4<A>) -> Array4<A> {
        if matches!(self.orientation, 5..=8) {
            pixels.swap_axes(1, 2);
        }
        if matches!(self.orientation, 3 | 4 | 7 | 8) {
            pixels.invert_axis(Axis(1));
        }
        if matches!(self.orientation, 2 | 3 | 6 | 7) {
            pixels.invert_axis(Axis(2));
        }
        pixels
    }
}

/// A directory is a count and then entries of a tag, a type, a length and a value.
fn photometric_offset(tags: &mut Tags<'_>, is_big: bool) -> Result<Option<usize>, Cause> {
    let Some(directory) = tags.ifd_pointer() else { return Ok(None) };
    tags.goto_offset_u64(directory.0)?;
    let (count, first, field) =
        if is_big { (tags.read_long8()?, 8, 8) } else { (tags.read_short()?.into(), 2, 4) };
    for entry in (0..count).map(|index| directory.0 + first + index * (4 + 2 * field)) {
        tags.goto_offset_u64(entry)?;
        if tags.read_short()? == Tag::PhotometricInterpretation.to_u16() {
            return Ok(Some((entry + 4 + field).try_into()?));
        }
    }
    Ok(None)
}
