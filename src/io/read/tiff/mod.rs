//! Reads TIFF, with what ImageJ, OME, tifffile and GDAL have added to it.

mod codec;
mod directory;
mod gdal;
mod imagej;
mod ome;
mod page;
mod predictor;
mod series;
mod shaped;
mod survey;

use std::path::Path;

use ndarray::Array3;
use tiff::tags::Tag;

use self::directory::{Directory, File};
use self::page::{BLACK_IS_ZERO, CMYK, Format, PALETTE, Page, RGB, UNSIGNED, WHITE_IS_ZERO, YCBCR};
use self::series::{Maker, Series};
use self::survey::Survey;
use super::request::Request;
use super::source::Source;
use crate::io::Cause;
use crate::io::description::{
    Alpha, Axis, Calibration, Color, Description, Display, Number, Values,
};
use crate::io::geo::Georeference;
use crate::io::space::Space;

pub(super) fn read(
    source: Source<'_>,
    name: &Path,
    request: &Request,
) -> Result<Description, Cause> {
    let (ref mut file, directories) = File::open(source)?;
    let survey = Survey::take(file, &directories)?;
    let (series, series_count) = survey.choose(file, name, request)?;
    let mask = survey.mask_of(&series)?;
    let Series { maker, axes, pages, space, calibration, mut notes } = series;
    let (first, format) = (&directories[pages[0]], survey.formats[pages[0]]);
    let stated = matches!(maker, Maker::Microscopy | Maker::Tifffile { names_axes: true });
    let (number, nodata) = (format.number()?, gdal::nodata(file, first)?);
    let axes = request.admit(axes, stated, number)?;

    let mut pages = pages
        .iter()
        .map(|&page| Page::read(file, &directories[page], format))
        .collect::<Result<Vec<_>, _>>()?;
    while pages.len() < axes.shape().iter().product::<usize>() / format.len() {
        pages.push(pages[pages.len() - 1].next(file.source.length)?);
    }
    let map = Georeference::new(gdal::geo_tags(file, first)?, [format.height, format.width]);
    let mut display = display(file, first, format, maker, map.is_some())?;
    if request.layout.is_some() {
        notes.clear();
    }
    // tifffile marks the last of any four channels as alpha.
    if let Some(alpha) = &mut display.alpha
        && maker == (Maker::Tifffile { names_axes: false })
        && axes.has(Axis::Sample)
        && (format.is_planar || format.bits > 8)
    {
        alpha.is_mask = true;
        notes.push(
            "its axes have no names, and its last channel is taken for alpha, as its tags say"
                .into(),
        );
    }

    let blank = number.encode(nodata.unwrap_or(0.0));
    let samples = Values::read(number, &axes, &mut |bytes| {
        let mut outputs = bytes.chunks_exact_mut(format.len() * number.bytes()).zip(&pages);
        outputs.try_for_each(|(output, page)| page.decode(file, &blank, output))
    })?;
    let bands =
        if axes.length(Axis::Channel, Axis::Sample) == format.samples { format.samples } else { 1 };
    let calibration = match calibration {
        Some(curve) => Calibration::of(Some(curve)),
        None => {
            Calibration { curves: gdal::calibration(file, first, bands)?, has_stored_nodata: true }
        }
    };
    let space = Space { map, ..space };
    let mut description = Description {
        samples,
        axes,
        calibration,
        nodata,
        mask: None,
        space,
        display,
        series_count,
        notes,
    };
    if let Some(page) = mask {
        description.add_mask(read_mask(file, &directories[page], survey.formats[page], format)?)?;
    }
    Ok(description)
}

fn read_mask(
    file: &mut File<'_>,
    directory: &Directory,
    format: Format,
    image: Format,
) -> Result<Array3<bool>, Cause> {
    if (format.height, format.width, format.number()?) != (image.height, image.width, Number::U8) {
        return Err("TIFF with a mask of another size, or of over 8 bits, is not supported".into());
    }
    let mut samples = vec![0; format.len()];
    Page::read(file, directory, format)?.decode(file, &[0], &mut samples)?;
    Ok(Array3::from_shape_vec((1, format.height, format.width), samples)?
        .mapv(|sample| sample != 0))
}

fn display(
    file: &mut File<'_>,
    directory: &Directory,
    format: Format,
    maker: Maker,
    is_map: bool,
) -> Result<Display, Cause> {
    let Format { photometric, bits, samples, .. } = format;
    let is_unsigned = format.sample_format == UNSIGNED;
    let holds_measurements = maker == Maker::Microscopy || is_map || !is_unsigned || bits > 32;
    let color = match photometric {
        PALETTE if maker == Maker::Microscopy => Color::Plain,
        PALETTE => palette(&file.numbers(directory, Tag::ColorMap)?, bits)?,
        WHITE_IS_ZERO | BLACK_IS_ZERO if holds_measurements => Color::Plain,
        // tifffile marks booleans so, and means nothing by it.
        WHITE_IS_ZERO if bits == 1 => Color::Grey { is_inverted: maker == Maker::Unknown },
        WHITE_IS_ZERO if bits >= 8 || 8 % bits == 0 => Color::Grey { is_inverted: true },
        BLACK_IS_ZERO if bits == 1 => Color::Grey { is_inverted: false },
        WHITE_IS_ZERO | BLACK_IS_ZERO => Color::Plain,
        RGB | YCBCR => Color::Rgb,
        CMYK => Color::Cmyk,
        8..=10 => return Err("TIFF in CIELab is not supported".into()),
        kind => {
            return Err(
                format!("TIFF with photometric interpretation {kind} is not supported").into()
            );
        }
    };
    let extra = file.numbers(directory, Tag::ExtraSamples)?;
    let alpha =
        extra.iter().position(|&kind| kind == 1.0 || kind == 2.0).filter(|_| extra.len() < samples);
    Ok(Display {
        color,
        // GDAL marks the fourth of four bands as alpha, so in a map that may be infrared.
        alpha: alpha.map(|index| Alpha {
            sample: samples - extra.len() + index,
            is_premultiplied: extra[index] == 1.0,
            is_mask: is_map,
        }),
        white: is_unsigned.then(|| 2.0_f64.powi(bits as i32) - 1.0),
        // The map places the pixels as they are stored.
        orientation: if is_map {
            0
        } else {
            file.number(directory, Tag::Orientation, 0)?.try_into().unwrap_or(0)
        },
    })
}

fn palette(entries: &[f64], bits: usize) -> Result<Color, Cause> {
    let count = entries.len() / 3;
    if count.checked_ilog2() != Some(bits as u32) {
        return Err("its palette is missing or of the wrong size".into());
    }
    // Entries have 16 bits, but old writers left 8-bit colours unscaled.
    let shift = if entries.iter().all(|&entry| entry < 256.0) { 0 } else { 8 };
    let level =
        |channel: usize, index: usize| (entries[channel * count + index] as u16 >> shift) as u8;
    Ok(Color::Palette(
        (0..count).map(|index| [level(0, index), level(1, index), level(2, index), 255]).collect(),
    ))
}
