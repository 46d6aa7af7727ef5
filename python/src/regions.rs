//! What is done with anyone's labels: statistics, outlines and scores.

use modeseg::ndarray::Array2;
use modeseg::{Classes, Measurements, Outlines, Palette, RegionGraph, metrics};
use numpy::{IntoPyArray, PyArray2};
use pyo3::prelude::*;

use crate::arrays::{Columns, Labels, LabelsIn, Picture, columns};
use crate::run::Run;

/// All rings' corners as (x, y), and for each polygon its label and where each of its rings ends.
type Rings<'py> = (Bound<'py, PyArray2<f64>>, Vec<(u32, Vec<usize>)>);

/// The classes, their pixels, and each channel's values.
type PaletteColumns = (Vec<u32>, Vec<usize>, Vec<Vec<f64>>);

#[pyfunction]
pub fn measure<'py>(
    py: Python<'py>,
    labels: LabelsIn<'py>,
    picture: Picture<'py>,
    run: Run,
) -> PyResult<Columns<'py>> {
    let (labels, raster) = (labels.as_array(), picture.raster()?);
    let table =
        run.call(py, |control| Ok(Measurements::of(&labels, &raster, control)?.to_table()))?;
    Ok(columns(py, table))
}

#[pyfunction]
pub fn palette(
    py: Python<'_>,
    labels: LabelsIn<'_>,
    picture: Picture<'_>,
    run: Run,
) -> PyResult<PaletteColumns> {
    let (labels, raster) = (labels.as_array(), picture.raster()?);
    let palette = run.call(py, |control| Palette::of(&labels, &raster, control))?;
    let (classes, pixels) = palette.iter().map(|(label, pixels, _)| (label, pixels)).unzip();
    let values = |channel: usize| palette.iter().map(|(.., value)| value[channel]).collect();
    Ok((classes, pixels, (0..palette.channels()).map(values).collect()))
}

#[pyfunction]
pub fn connected<'py>(py: Python<'py>, labels: LabelsIn<'py>, run: Run) -> PyResult<Labels<'py>> {
    let labels = labels.as_array();
    run.labels(py, |control| {
        Ok(Classes::from_labels(&labels, Some(0))?.connected_with(control)?.into_labels())
    })
}

/// A row for each border: its two labels and its length.
#[pyfunction]
pub fn adjacency<'py>(
    py: Python<'py>,
    labels: LabelsIn<'py>,
    run: Run,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let labels = labels.as_array();
    let graph = run.call(py, |control| RegionGraph::of(&labels, control))?;
    let rows = Vec::from_iter(graph.borders().map(|(a, b, length)| [a.into(), b.into(), length]));
    Ok(Array2::from(rows).into_pyarray(py))
}

#[pyfunction]
pub fn outlines<'py>(
    py: Python<'py>,
    labels: LabelsIn<'py>,
    tolerance: Option<f64>,
    run: Run,
) -> PyResult<Rings<'py>> {
    let labels = labels.as_array();
    let outlines = run.call(py, |control| match tolerance {
        Some(tolerance) => Outlines::of(&labels, control)?.simplify(tolerance, control),
        None => Outlines::of(&labels, control),
    })?;
    let (mut corners, mut polygons) = (Vec::new(), Vec::new());
    for polygon in outlines.polygons() {
        let ends = std::iter::once(polygon.exterior()).chain(polygon.holes()).map(|ring| {
            corners.extend(ring.iter().map(|corner| corner.map(f64::from)));
            corners.len()
        });
        polygons.push((polygon.label(), ends.collect()));
    }
    Ok((Array2::from(corners).into_pyarray(py), polygons))
}

#[pyfunction]
pub fn score(
    py: Python<'_>,
    labels: LabelsIn<'_>,
    truths: Vec<LabelsIn<'_>>,
) -> PyResult<[(&'static str, f64); 5]> {
    let (labels, truths) =
        (labels.as_array(), Vec::from_iter(truths.iter().map(|truth| truth.as_array())));
    let scores: metrics::Scores = Run::default()
        .call(py, |_| truths.iter().map(|truth| metrics::score(&labels, [truth])).sum())?;
    Ok([
        ("pri", scores.pri()),
        ("vi", scores.vi()),
        ("covering", scores.covering()),
        ("ari", scores.ari()),
        ("rand_f", scores.rand_f()),
    ])
}

#[pyfunction]
pub fn score_objects(
    py: Python<'_>,
    labels: LabelsIn<'_>,
    truth: LabelsIn<'_>,
) -> PyResult<[(&'static str, f64); 6]> {
    let (labels, truth) = (labels.as_array(), truth.as_array());
    let scores = Run::default().call(py, |_| metrics::score_objects(&labels, &truth))?;
    Ok([
        ("ap50", scores.ap50()),
        ("ap75", scores.ap75()),
        ("f1_50", scores.f1_50()),
        ("f1_75", scores.f1_75()),
        ("recall50", scores.recall50()),
        ("precision50", scores.precision50()),
    ])
}
