//! What a TIFF's directories say, read before any pixel.

use ndarray::{Array4, Axis};
use tiff::decoder::ifd::Value;
use tiff::decoder::{ChunkType, Decoder};
use tiff::tags::{Tag, Type, ValueBuffer};

use super::hyperstack::Hyperstack;
use super::patch::Patched;
use crate::io::geo::GeoTags;
use crate::io::{Cause, Georeference};

pub(super) const WHITE_IS_ZERO: u16 = 0;
pub(super) const BLACK_IS_ZERO: u16 = 1;
pub(super) const RGB: u16 = 2;
pub(super) const PALETTE: u16 = 3;
pub(super) const CMYK: u16 = 5;
pub(super) const YCBCR: u16 = 6;

pub(super) const UNSIGNED: u16 = 1;
pub(super) const SIGNED: u16 = 2;
pub(super) const FLOAT: u16 = 3;

pub(super) const LZW: u16 = 5;
const JPEG: u16 = 7;

const IMAGE_DEPTH: Tag = Tag::Unknown(32997);

const OVERVIEW: u32 = 1;
const MASK: u32 = 4;

type Tags<'a, 'file> = Decoder<&'a mut Patched<'file>>;

/// What all pages of a stack must agree in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Format {
    pub height: usize,
    pub width: usize,
    pub samples: usize,
    pub bits: usize,

    pub photometric: u16,
    pub sample_format: u16,
}

pub(super) struct Page {
    pub index: usize,
    pub format: Format,
    pub compression: u16,
    pub is_tiled: bool,
    is_planar: bool,
    /// The height and width of a strip or tile.
    pub chunk: (usize, usize),
    /// The offset and size of each, plane by plane and row by row.
    pub chunks: Vec<(u64, u64)>,
}

pub(super) struct Pages {
    /// Those of full size.
    pub images: Vec<Page>,
    /// GDAL's internal mask.
    pub mask: Option<Page>,
    /// Which sample is alpha, and whether the others are multiplied by it.
    pub alpha: Option<(usize, bool)>,
    pub palette: Vec<u16>,
    pub nodata: Option<f64>,
    pub stack: Hyperstack,
    pub place: Option<Georeference>,
    pub orientation: u16,
}

/// The first of a tag's numbers.
fn number(tags: &mut Tags<'_, '_>, tag: Tag, default: u16) -> Result<u16, Cause> {
    Ok(tags
        .find_tag_unsigned_vec(tag)?
        .and_then(|values| values.first().copied())
        .unwrap_or(default))
}

fn bytes(tags: &mut Tags<'_, '_>, tag: Tag) -> Vec<u8> {
    let mut bytes = ValueBuffer::empty(Type::ASCII);
    match tags.image_ifd().find_tag_buf(tag, &mut bytes) {
        Ok(Some(_)) => bytes.as_bytes().to_vec(),
        _ => Vec::new(),
    }
}

/// Lossy, because descriptions often hold a Latin-1 "µ".
fn text(tags: &mut Tags<'_, '_>, tag: Tag) -> String {
    String::from_utf8_lossy(&bytes(tags, tag)).trim_end_matches('\0').to_owned()
}

/// Some writers store a narrower type than the standard's double.
fn real_numbers(value: Value) -> Vec<f64> {
    match value {
        Value::List(values) => values.into_iter().flat_map(real_numbers).collect(),
        Value::Double(number) => vec![number],
        Value::Float(number) => vec![number.into()],
        whole => whole
            .clone()
            .into_i32()
            .map(f64::from)
            .or(whole.into_u32().map(f64::from))
            .into_iter()
            .collect(),
    }
}

fn geo_tags(tags: &mut Tags<'_, '_>) -> Result<GeoTags, Cause> {
    let mut doubles = |tag| tags.find_tag(tag).map(|value| value.map_or(Vec::new(), real_numbers));
    Ok(GeoTags {
        scale: doubles(Tag::ModelPixelScaleTag)?,
        tiepoints: doubles(Tag::ModelTiepointTag)?,
        matrix: doubles(Tag::ModelTransformationTag)?,
        doubles: doubles(Tag::GeoDoubleParamsTag)?,
        keys: tags.find_tag_unsigned_vec(Tag::GeoKeyDirectoryTag)?.unwrap_or_default(),
        text: bytes(tags, Tag::GeoAsciiParamsTag),
    })
}

impl Format {
    fn read(tags: &mut Tags<'_, '_>) -> Result<Self, Cause> {
        let (width, height) = tags.dimensions()?;
        Ok(Self {
            height: height as usize,
            width: width as usize,
            samples: number(tags, Tag::SamplesPerPixel, 1)?.into(),
            bits: number(tags, Tag::BitsPerSample, 1)?.into(),

            photometric: number(tags, Tag::PhotometricInterpretation, BLACK_IS_ZERO)?,
            sample_format: number(tags, Tag::SampleFormat, UNSIGNED)?,
        })
    }
}

impl Page {
    fn read(tags: &mut Tags<'_, '_>, index: usize) -> Result<Self, Cause> {
        let (format, compression) = (Format::read(tags)?, number(tags, Tag::Compression, 1)?);
        let unsupported = match compression {
            _ if format.photometric == YCBCR && compression != JPEG => {
                Some("YCbCr but no JPEG compression")
            }
            _ if number(tags, Tag::FillOrder, 1)? == 2 => Some("reversed bit order (FillOrder 2)"),
            _ if number(tags, IMAGE_DEPTH, 1)? > 1 => Some("a volume in one page (ImageDepth)"),
            34887 => Some("LERC compression"),
            50000 => Some("Zstandard compression"),
            50001 => Some("WebP compression"),
            34925 => Some("LZMA compression"),
            _ => None,
        };
        if let Some(form) = unsupported {
            return Err(format!("TIFF with {form} is not supported").into());
        }
        let is_tiled = tags.get_chunk_type() == ChunkType::Tile;
        let lists = if is_tiled {
            [Tag::TileOffsets, Tag::TileByteCounts]
        } else {
            [Tag::StripOffsets, Tag::StripByteCounts]
        };
        let chunks = tags
            .get_tag_u64_vec(lists[0])?
            .into_iter()
            .zip(tags.get_tag_u64_vec(lists[1])?)
            .collect();
        let (width, height) = tags.chunk_dimensions();
        let chunk = (
            if is_tiled { height as usize } else { format.height.min(height as usize) },
            width as usize,
        );
        let is_planar = number(tags, Tag::PlanarConfiguration, 1)? == 2;
        Ok(Self { index, format, compression, is_tiled, is_planar, chunk, chunks })
    }

    pub fn planes(&self) -> usize {
        if self.is_planar { self.format.samples } else { 1 }
    }
}

impl Pages {
    pub fn survey(file: &mut Patched<'_>) -> Result<Self, Cause> {
        let tags = &mut Decoder::new(file)?;
        let (mut images, mut mask, mut index) = (Vec::<Page>::new(), None, 0);
        loop {
            let by_old_tag = u32::from(number(tags, Tag::SubfileType, 1)? == 2) * OVERVIEW;
            match tags.find_tag_unsigned(Tag::NewSubfileType)?.unwrap_or(by_old_tag)
                & (OVERVIEW | MASK)
            {
                0 => {
                    let page = Page::read(tags, index)?;
                    if let Some(first) = images.first().filter(|first| first.format != page.format)
                    {
                        let (this, that) = (index + 1, first.index + 1);
                        let cause = format!("page {this} differs from page {that} in size or type");
                        return Err(format!("{cause}, so they are no volume").into());
                    }
                    images.push(page);
                }
                MASK if Format::read(tags)?.bits == 1 => mask = Some(Page::read(tags, index)?),
                _ => {}
            }
            if !tags.more_images() {
                break;
            }
            tags.next_image()?;
            index += 1;
        }
        if mask.is_some() && images.len() > 1 {
            return Err("TIFF with several pages and a mask is not supported".into());
        }
        // A lone overview is the image, unless that is hidden below it.
        tags.seek_to_image(images.first().map_or(0, |first| first.index))?;
        if images.is_empty() {
            if tags.find_tag(Tag::SubIfd)?.is_some() {
                return Err("TIFF with its image in a sub-directory is not supported".into());
            }
            if index > 0 {
                return Err("every page is marked as an overview or a mask".into());
            }
            images.push(Page::read(tags, 0)?);
        }
        let extra: Vec<u16> = tags.find_tag_unsigned_vec(Tag::ExtraSamples)?.unwrap_or_default();
        let alpha = extra.iter().position(|kind| matches!(kind, 1 | 2));
        let resolution = [Tag::YResolution, Tag::XResolution].map(|tag| match tags.get_tag(tag) {
            Ok(Value::Rational(pixels, units)) => f64::from(pixels) / f64::from(units),
            _ => 1.0,
        });
        let place =
            Georeference::new(geo_tags(tags)?, [images[0].format.height, images[0].format.width]);
        Ok(Self {
            alpha: alpha
                .map(|index| (images[0].format.samples - extra.len() + index, extra[index] == 1)),
            palette: tags.find_tag_unsigned_vec(Tag::ColorMap)?.unwrap_or_default(),
            nodata: text(tags, Tag::GdalNodata).trim().parse().ok(),
            stack: Hyperstack::read(&text(tags, Tag::ImageDescription), images.len(), resolution)?,
            // The map places the pixels as they are stored.
            orientation: if place.is_some() { 1 } else { number(tags, Tag::Orientation, 1)? },
            place,
            images,
            mask,
        })
    }

    pub fn format(&self) -> Format {
        self.images[0].format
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
