//! Writes TIFF.

use ndarray::ArrayView4;
use tiff::Directory;
use tiff::encoder::colortype::{self, ColorType};
use tiff::encoder::{
    Compression, DeflateLevel, DirectoryEncoder, Rational, TiffEncoder, TiffKind, TiffValue,
};
use tiff::tags::{ExtraSamples, Tag, Type};

use crate::io::Cause;
use crate::io::geo::{GeoTags, RPC_COEFFICIENTS};
use crate::io::space::Geometry;

pub(super) type Sink<'a> = std::io::BufWriter<&'a std::fs::File>;

/// What a file says besides its samples.
#[derive(Clone, Copy)]
pub(super) struct Contents<'a> {
    pub is_color: bool,
    pub nodata: Option<f64>,
    pub geometry: &'a Geometry,
}

pub(super) trait TiffSample: Sized {
    /// `pages` has axes (page, y, x, sample).
    fn write_tiff(
        sink: &mut Sink<'_>,
        pages: ArrayView4<'_, Self>,
        contents: Contents<'_>,
    ) -> Result<(), Cause>;
}

macro_rules! tiff_samples {
    ($($type:ty: $grey:ident $rgb:ident,)*) => {
        $(impl TiffSample for $type {
            fn write_tiff(
                sink: &mut Sink<'_>,
                pages: ArrayView4<'_, Self>,
                contents: Contents<'_>,
            ) -> Result<(), Cause> {
                match contents.is_color {
                    true => write::<colortype::$rgb>(sink, pages, contents),
                    false => write::<colortype::$grey>(sink, pages, contents),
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
    contents: Contents<'_>,
) -> Result<(), Cause>
where
    [C::Inner]: TiffValue,
{
    // Plain TIFF is the more widely read, but its offsets end at 4 GiB.
    if pages.len() * size_of::<C::Inner>() < 3 << 30 {
        write_pages::<C, _>(TiffEncoder::new(sink)?, pages, contents)
    } else {
        write_pages::<C, _>(TiffEncoder::new_big(sink)?, pages, contents)
    }
}

fn write_pages<C: ColorType<Inner: Copy>, K: TiffKind>(
    encoder: TiffEncoder<&mut Sink<'_>, K>,
    pages: ArrayView4<'_, C::Inner>,
    contents: Contents<'_>,
) -> Result<(), Cause>
where
    [C::Inner]: TiffValue,
{
    let (_, height, width, channels) = pages.dim();
    let mut encoder = encoder.with_compression(Compression::Deflate(DeflateLevel::Fast));
    let space = &contents.geometry.space;
    // ImageJ cannot open bands that share a pixel.
    let mut description = imagej(contents.geometry).map(|text| {
        if channels == C::BITS_PER_SAMPLE.len() {
            text
        } else {
            shaped(contents.geometry, channels)
        }
    });
    for page in pages.outer_iter() {
        let mut image = encoder.new_image::<C>(width.try_into()?, height.try_into()?)?;
        if channels > C::BITS_PER_SAMPLE.len() {
            image.extra_samples(&vec![
                ExtraSamples::Unspecified;
                channels - C::BITS_PER_SAMPLE.len()
            ])?;
        }
        if let Some(description) = description.take() {
            image.encoder().write_tag(Tag::ImageDescription, &*description)?;
        }
        image.y_resolution(per_unit(space.spacing[1]));
        image.x_resolution(per_unit(space.spacing[2]));
        if let Some(place) = &space.map {
            write_geo_tags(image.encoder(), &place.tags)?;
        }
        if let Some(nodata) = contents.nodata {
            image.encoder().write_tag(Tag::GdalNodata, &*nodata.to_string())?;
        }
        image.write_data(page.as_standard_layout().as_slice().unwrap_or_default())?;
    }
    Ok(())
}

/// The axes, spacing and unit as ImageJ states them, which tifffile and Bio-Formats read too. A plain
/// image needs none.
fn imagej(geometry: &Geometry) -> Option<String> {
    let Geometry { frames, slices, space, .. } = geometry;
    if frames.or(*slices).is_none() && space.unit.is_none() && space.spacing[1..] == [1.0; 2] {
        return None;
    }
    let escape = |code: u16| match code {
        0x20..0x7f if code != u16::from(b'\\') => char::from(code as u8).to_string(),
        _ => format!("\\u{code:04X}"),
    };
    let lines = [
        Some(format!("ImageJ=1.11a\nimages={}\n", frames.unwrap_or(1) * slices.unwrap_or(1))),
        slices.map(|count| format!("slices={count}\nspacing={}\n", space.spacing[0])),
        frames.map(|count| format!("frames={count}\n")),
        frames.and(*slices).map(|_| "hyperstack=true\n".into()),
        frames.and(space.interval).map(|seconds| format!("finterval={seconds}\n")),
        space
            .unit
            .as_ref()
            .map(|unit| format!("unit={}\n", String::from_iter(unit.encode_utf16().map(escape)))),
    ];
    Some(lines.into_iter().flatten().collect())
}

/// The same as tifffile states them.
fn shaped(geometry: &Geometry, bands: usize) -> String {
    let axes =
        [geometry.frames.map_or("", |_| "T"), geometry.slices.map_or("", |_| "Z"), "YXS"].concat();
    let shape = [geometry.shape(), vec![bands]].concat();
    let unit = geometry.space.unit.as_ref().filter(|unit| unit.is_ascii());
    // tifffile looks for the shape at the very start.
    format!(
        r#"{{"shape": {shape:?}, "axes": "{axes}", "spacing": {}, "unit": {}}}"#,
        geometry.space.spacing[0],
        serde_json::json!(unit)
    )
}

/// One over `step`, with a power of ten above the line, so that a short decimal stays exact. Some readers
/// take both parts for signed.
fn per_unit(step: f64) -> Rational {
    let limit = f64::from(i32::MAX);
    let pixels = (0..10)
        .map(|power| 10_u32.pow(power))
        .rfind(|&pixels| f64::from(pixels) * step <= limit)
        .unwrap_or(1);
    Rational { n: pixels, d: (f64::from(pixels) * step).round().clamp(1.0, limit) as u32 }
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
        (RPC_COEFFICIENTS, &tags.rpc),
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
