//! Writes outlines as SVG and GeoJSON.

use std::io::Write;

use serde_json::{Value, json};

use super::table;
use crate::io::Cause;
use crate::io::geo::{Georeference, pixel_area, to_map};
use crate::raster::{Channels, Raster};
use crate::regions::{Measurements, Outlines, Polygon, Region, label_color};

/// One frame's outlines, and their statistics if they are wanted.
pub(in crate::io) type Frame<'a> = (&'a Outlines, Option<&'a Measurements>);

/// A label's polygons and statistics, and its frame if there are several.
struct Feature<'a> {
    label: u32,
    pieces: &'a [Polygon<'a>],
    region: Option<&'a Region>,
    frame: Option<usize>,
}

fn for_each_feature(
    frames: &[Frame<'_>],
    mut visit: impl FnMut(Feature<'_>) -> Result<(), Cause>,
) -> Result<(), Cause> {
    for (frame, (outlines, regions)) in frames.iter().enumerate() {
        for pieces in Vec::from_iter(outlines.polygons()).chunk_by(|a, b| a.label() == b.label()) {
            let label = pieces[0].label();
            let region = regions.map(|regions| {
                regions.get(label).ok_or_else(|| format!("the statistics lack label {label}"))
            });
            visit(Feature {
                label,
                pieces,
                region: region.transpose()?,
                frame: (frames.len() > 1).then_some(frame),
            })?;
        }
    }
    Ok(())
}

/// A region's mean as a picture of `raster` would show it.
fn mean_color(region: &Region, raster: &Raster<'_>) -> Result<[u8; 3], Cause> {
    let channels = if raster.channels().is_color() {
        Channels::Rgb
    } else {
        Channels::Bands(raster.channels().count())
    };
    let rgb = Raster::from_slice(region.mean(), 1, 1, region.mean().len(), channels)?
        .with_ranges(raster.ranges())?
        .to_rgb();
    Ok(rgb.as_slice().unwrap_or_default().try_into()?)
}

fn rings(polygon: Polygon<'_>) -> impl Iterator<Item = &[[u32; 2]]> {
    std::iter::once(polygon.exterior()).chain(polygon.holes())
}

pub(in crate::io) fn svg(
    sink: &mut impl Write,
    frames: &[Frame<'_>],
    shown: Option<&Raster<'_>>,
) -> Result<(), Cause> {
    let [height, width] = frames[0].0.shape();
    writeln!(
        sink,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" shape-rendering="crispEdges">"#
    )?;
    for_each_feature(frames, |Feature { label, pieces, region, frame }| {
        let [red, green, blue] = region
            .zip(shown)
            .map_or(Ok(label_color(label)), |(region, raster)| mean_color(region, raster))?;
        let class = frame.map(|frame| format!(r#" class="frame-{frame}""#)).unwrap_or_default();
        write!(
            sink,
            r##"<path id="region-{label}"{class} fill="#{red:02x}{green:02x}{blue:02x}" d=""##
        )?;
        for ring in pieces.iter().copied().flat_map(rings) {
            for (index, [x, y]) in ring[..ring.len() - 1].iter().enumerate() {
                write!(sink, "{}{x} {y}", if index == 0 { 'M' } else { 'L' })?;
            }
            write!(sink, "Z")?;
        }
        Ok(writeln!(sink, r#""/>"#)?)
    })?;
    Ok(writeln!(sink, "</svg>")?)
}

pub(in crate::io) fn geojson(
    sink: &mut impl Write,
    frames: &[Frame<'_>],
    place: Option<&Georeference>,
) -> Result<(), Cause> {
    let (transform, system) =
        place.filter(|place| place.has_tiepoints()).map(map_of).transpose()?.unzip();
    write!(
        sink,
        r#"{{"type":"FeatureCollection","crs":{},"features":["#,
        system.unwrap_or_default()
    )?;
    let columns = Vec::from_iter(
        frames[0].1.into_iter().flat_map(|like| table::columns(like, transform)).flatten(),
    );
    let (mut separator, mut on_map) = ("", Vec::new());
    for_each_feature(frames, |Feature { label, pieces, region, frame }| {
        let (kind, open, close) =
            if pieces.len() == 1 { ("Polygon", "", "") } else { ("MultiPolygon", "[", "]") };
        writeln!(sink, "{}", std::mem::replace(&mut separator, ","))?;
        write!(sink, r#"{{"type":"Feature","properties":{{"label":{label}"#)?;
        for (name, value) in region
            .iter()
            .flat_map(|region| columns.iter().skip(1).map(|(name, value)| (name, value(region))))
        {
            match value.is_finite() {
                true => write!(sink, r#","{name}":{value}"#)?,
                false => write!(sink, r#","{name}":null"#)?,
            }
        }
        frame.iter().try_for_each(|frame| write!(sink, r#","frame":{frame}"#))?;
        write!(sink, "}},")?;
        write!(sink, r#""geometry":{{"type":"{kind}","coordinates":{open}"#)?;
        for (piece, &polygon) in pieces.iter().enumerate() {
            sink.write_all(if piece == 0 { b"[" } else { b",[" })?;
            for (index, ring) in rings(polygon).enumerate() {
                sink.write_all(if index == 0 { b"" } else { b"," })?;
                let Some(transform) = transform else {
                    serde_json::to_writer(&mut *sink, ring)?;
                    continue;
                };
                on_map.clear();
                on_map.extend(ring.iter().map(|corner| to_map(transform, corner.map(f64::from))));
                // GeoJSON wants exteriors anticlockwise on the map.
                if pixel_area(transform) < 0.0 {
                    on_map.reverse();
                }
                serde_json::to_writer(&mut *sink, &on_map)?;
            }
            sink.write_all(b"]")?;
        }
        Ok(write!(sink, "{close}}}}}")?)
    })?;
    Ok(writeln!(sink, "\n]}}")?)
}

/// The transform, and the `crs` member of GeoJSON 2008, which GDAL and QGIS obey.
fn map_of(place: &Georeference) -> Result<([[f64; 3]; 2], Value), Cause> {
    let refusal =
        |why| format!("{why}, so write the labels as .tif, which keeps its georeferencing");
    let transform =
        place.transform().ok_or_else(|| refusal("the input has control points but no map grid"))?;
    let name = match place.system() {
        None if place.names_a_system() => {
            return Err(refusal(
                "the input's coordinate system is neither an EPSG code in its own unit nor a common one",
            )
            .into());
        }
        None => return Ok((transform, Value::Null)),
        Some(name) => match name.strip_prefix("EPSG:") {
            Some(code) => format!("urn:ogc:def:crs:EPSG::{code}"),
            None => name,
        },
    };
    Ok((transform, json!({ "type": "name", "properties": { "name": name } })))
}
