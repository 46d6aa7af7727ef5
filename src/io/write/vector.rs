//! Writes outlines as SVG and GeoJSON.

use std::io::Write;

use serde_json::{Value, json};

use crate::io::Cause;
use crate::io::geo::{Georeference, pixel_area, to_map};
use crate::regions::{Outlines, Polygon, label_color};

/// Visits each label with its polygons, and its frame if there are several.
fn for_each_region(
    frames: &[Outlines],
    mut visit: impl FnMut(u32, &[Polygon<'_>], Option<usize>) -> Result<(), Cause>,
) -> Result<(), Cause> {
    frames.iter().enumerate().try_for_each(|(frame, outlines)| {
        let polygons: Vec<_> = outlines.polygons().collect();
        let mut regions = polygons.chunk_by(|a, b| a.label() == b.label());
        regions.try_for_each(|pieces| {
            visit(pieces[0].label(), pieces, (frames.len() > 1).then_some(frame))
        })
    })
}

fn rings(polygon: Polygon<'_>) -> impl Iterator<Item = &[[u32; 2]]> {
    std::iter::once(polygon.exterior()).chain(polygon.holes())
}

pub(in crate::io) fn svg(sink: &mut impl Write, frames: &[Outlines]) -> Result<(), Cause> {
    let [height, width] = frames[0].shape();
    writeln!(
        sink,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" shape-rendering="crispEdges">"#
    )?;
    for_each_region(frames, |label, pieces, frame| {
        let [red, green, blue] = label_color(label);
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
    frames: &[Outlines],
    place: Option<&Georeference>,
) -> Result<(), Cause> {
    let (transform, system) =
        place.filter(|place| place.has_tiepoints()).map(map_of).transpose()?.unzip();
    write!(
        sink,
        r#"{{"type":"FeatureCollection","crs":{},"features":["#,
        system.unwrap_or_default()
    )?;
    let (mut separator, mut on_map) = ("", Vec::new());
    for_each_region(frames, |label, pieces, frame| {
        let (kind, open, close) =
            if pieces.len() == 1 { ("Polygon", "", "") } else { ("MultiPolygon", "[", "]") };
        writeln!(sink, "{}", std::mem::replace(&mut separator, ","))?;
        let frame = frame.map(|frame| format!(r#","frame":{frame}"#)).unwrap_or_default();
        write!(sink, r#"{{"type":"Feature","properties":{{"label":{label}{frame}}},"#)?;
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
