//! Writes TIFF.

use ndarray::ArrayView4;
use tiff::Directory;
use tiff::encoder::colortype::{self, ColorType};
use tiff::encoder::{
    Compression, DeflateLevel, DirectoryEncoder, TiffEncoder, TiffKind, TiffValue,
};
use tiff::tags::{ExtraSamples, Tag, Type};

use crate::io::geo::GeoTags;
use crate::io::output::Sink;
use crate::io::{Cause, Georeference};

/// What a file says besides its samples.
#[derive(Clone, Copy)]
pub(in crate::io) struct Description<'a> {
    pub is_color: bool,
    pub nodata: Option<f64>,
    pub place: Option<&'a Georeference>,
}

pub(in crate::io) trait TiffSample: Sized {
    /// `pages` has axes (page, y, x, sample).
    fn write_tiff(
        sink: &mut Sink<'_>,
        pages: ArrayView4<'_, Self>,
        about: Description<'_>,
    ) -> Result<(), Cause>;
}

macro_rules! tiff_samples {
    ($($type:ty: $grey:ident $rgb:ident,)*) => {
        $(impl TiffSample for $type {
            fn write_tiff(
                sink: &mut Sink<'_>,
                pages: ArrayView4<'_, Self>,
                about: Description<'_>,
            ) -> Result<(), Cause> {
                match about.is_color {
                    true => write::<colortype::$rgb>(sink, pages, about),
                    false => write::<colortype::$grey>(sink, pages, about),
                }
            }
        })*
    };
}

// The encoder has no signed RGB, so such colours are written as three bands.
tiff_samples! {
    u8: Gray8 RGB8,
    u16: Gray16 RGB16,
    i16: GrayI16 GrayI16,
    u32: Gray32 RGB32,
    i32: GrayI32 GrayI32,
    f32: Gray32Float RGB32Float,
    f64: Gray64Float RGB64Float,
}

fn write<C: ColorType<Inner: Copy>>(
    sink: &mut Sink<'_>,
    pages: ArrayView4<'_, C::Inner>,
    about: Description<'_>,
) -> Result<(), Cause>
where
    [C::Inner]: TiffValue,
{
    // Plain TIFF is the more widely read, but its offsets end at 4 GiB.
    if pages.len() * size_of::<C::Inner>() < 3 << 30 {
        write_pages::<C, _>(TiffEncoder::new(sink)?, pages, about)
    } else {
        write_pages::<C, _>(TiffEncoder::new_big(sink)?, pages, about)
    }
}

fn write_pages<C: ColorType<Inner: Copy>, K: TiffKind>(
    encoder: TiffEncoder<&mut Sink<'_>, K>,
    pages: ArrayView4<'_, C::Inner>,
    about: Description<'_>,
) -> Result<(), Cause>
where
    [C::Inner]: TiffValue,
{
    let (_, height, width, channels) = pages.dim();
    let mut encoder = encoder.with_compression(Compression::Deflate(DeflateLevel::Fast));
    for page in pages.outer_iter() {
        let mut image = encoder.new_image::<C>(width.try_into()?, height.try_into()?)?;
        if channels > C::BITS_PER_SAMPLE.len() {
            image.extra_samples(&vec![
                ExtraSamples::Unspecified;
                channels - C::BITS_PER_SAMPLE.len()
            ])?;
        }
        if let Some(place) = about.place {
            write_geo_tags(image.encoder(), &place.tags)?;
        }
        if let Some(nodata) = about.nodata {
            image.encoder().write_tag(Tag::GdalNodata, &*nodata.to_string())?;
        }
        image.write_data(page.as_standard_layout().as_slice().unwrap_or_default())?;
    }
    Ok(())
}

fn write_geo_tags<K: TiffKind>(
    directory: &mut DirectoryEncoder<'_, &mut Sink<'_>, K>,
    tags: &GeoTags,
) -> Result<(), Cause> {
    let doubles = [
        (Tag::ModelPixelScaleTag, &tags.scale),
        (Tag::ModelTiepointTag, &tags.tiepoints),
        (Tag::ModelTransformationTag, &tags.matrix),
        (Tag::GeoDoubleParamsTag, &tags.doubles),
    ];
    for (tag, numbers) in doubles.into_iter().filter(|(_, numbers)| !numbers.is_empty()) {
        directory.write_tag(tag, &numbers[..])?;
    }
    if !tags.keys.is_empty() {
        directory.write_tag(Tag::GeoKeyDirectoryTag, &tags.keys[..])?;
    }
    if !tags.text.is_empty() {
        // As bytes, since keys point into it and it may not be ASCII.
        let entry = directory.write_entry_bytes(Type::ASCII, &tags.text)?;
        directory.extend_from(&Directory::from_iter([(Tag::GeoAsciiParamsTag, entry)]));
    }
    Ok(())
}
