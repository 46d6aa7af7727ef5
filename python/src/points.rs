//! SUP on the rows of a table.

use modeseg::Control;
use modeseg::ndarray::{Array1, Array2, ArrayView1, ArrayView2};
use modeseg::sup::Points;
use modeseg::sup::kernel::{Distance, L1, L2};
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::Labels;
use crate::methods::TemperatureSetting;
use crate::run::{Run, set};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    radius: Option<f64>,
    quantile: Option<f64>,
    temperature: TemperatureSetting,
    distance: String,
    max_steps: usize,
    groups: usize,
    seed: u64,
}

/// The labels, the centres, the radius, the steps, and whether the points came to rest.
type Found<L, C> = (L, C, f64, usize, bool);
type Centres<'py> = Bound<'py, PyArray2<f64>>;

#[pyfunction]
pub fn cluster<'py>(
    py: Python<'py>,
    points: PyReadonlyArray2<'py, f64>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    settings: Settings,
    run: Run,
) -> PyResult<Found<Labels<'py>, Centres<'py>>> {
    let (points, weights) = (points.as_array(), weights.as_ref().map(|weights| weights.as_array()));
    let (labels, centres, radius, steps, converged) =
        run.call(py, |control| match settings.distance.as_str() {
            "l1" => fit(L1, points, weights, settings, control),
            _ => fit(L2, points, weights, settings, control),
        })?;
    Ok((
        Array1::from(labels).into_dyn().into_pyarray(py),
        centres.into_pyarray(py),
        radius,
        steps,
        converged,
    ))
}

fn fit(
    distance: impl Distance + Clone,
    points: ArrayView2<'_, f64>,
    weights: Option<ArrayView1<'_, f64>>,
    settings: Settings,
    control: &Control<'_>,
) -> modeseg::Result<Found<Vec<u32>, Array2<f64>>> {
    let process = set(Points::new(), settings.quantile, Points::radius_quantile);
    let found = set(process, settings.radius, Points::radius)
        .temperature(settings.temperature)
        .max_steps(settings.max_steps)
        .groups(settings.groups)
        .seed(settings.seed)
        .distance(distance)
        .fit_with(&points, weights.as_deref(), control)?;
    Ok((
        found.labels().to_vec(),
        found.centres().to_owned(),
        found.radius(),
        found.steps(),
        found.converged(),
    ))
}
