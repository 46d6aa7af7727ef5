//! The tags of GeoTIFF and GDAL.

use tiff::tags::Tag;

use super::directory::{Directory, File};
use crate::io::Cause;
use crate::io::description::Polynomial;
use crate::io::geo::{GeoTags, RPC_COEFFICIENTS};

const GDAL_METADATA: Tag = Tag::Unknown(42112);

pub(super) fn geo_tags(file: &mut File<'_>, directory: &Directory) -> Result<GeoTags, Cause> {
    let mut numbers = |tag| file.numbers(directory, tag);
    Ok(GeoTags {
        scale: numbers(Tag::ModelPixelScaleTag)?,
        tiepoints: numbers(Tag::ModelTiepointTag)?,
        matrix: numbers(Tag::ModelTransformationTag)?,
        doubles: numbers(Tag::GeoDoubleParamsTag)?,
        rpc: numbers(RPC_COEFFICIENTS)?,
        keys: numbers(Tag::GeoKeyDirectoryTag)?.into_iter().map(|key| key as u16).collect(),
        text: file.bytes(directory, Tag::GeoAsciiParamsTag)?,
    })
}

pub(super) fn nodata(file: &mut File<'_>, directory: &Directory) -> Result<Option<f64>, Cause> {
    // GDAL reads a decimal comma too.
    Ok(file
        .texts(directory, Tag::GdalNodata)?
        .first()
        .and_then(|text| text.replace(',', ".").parse().ok()))
}

/// The scale and offset of each of the `bands`, or none at all.
pub(super) fn calibration(
    file: &mut File<'_>,
    directory: &Directory,
    bands: usize,
) -> Result<Vec<Polynomial>, Cause> {
    let Some(text) = file.texts(directory, GDAL_METADATA)?.pop().filter(|text| !text.is_empty())
    else {
        return Ok(Vec::new());
    };
    let document = roxmltree::Document::parse(&text)
        .map_err(|cause| format!("its GDAL metadata is damaged: {cause}"))?;
    let mut curves = Vec::new();
    for item in document.root_element().children() {
        let role = item.attribute("role").unwrap_or_default();
        let Some(power) = ["offset", "scale"].iter().position(|own| own.eq_ignore_ascii_case(role))
        else {
            continue;
        };
        let band = item
            .attribute("sample")
            .and_then(|band| band.parse().ok())
            .filter(|&band: &usize| band < bands);
        let value = item
            .text()
            .and_then(|text| text.trim().parse().ok())
            .filter(|value: &f64| value.is_finite());
        if let Some(band) = band {
            curves.resize(bands, Polynomial::IDENTITY);
            curves[band].0[power] =
                value.ok_or_else(|| format!("the {role} of band {band} is no number"))?;
        }
    }
    Ok(curves)
}
