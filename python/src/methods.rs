//! SUP on images, MMA, and exactly k classes.

use modeseg::color::{Oklab, Rgb};
use modeseg::sup::Temperature;
use modeseg::sup::kernel::L2;
use modeseg::{Mma, Segmenter, Sup};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{Labels, Picture};
use crate::run::{Run, set};

#[derive(FromPyObject)]
pub enum TemperatureSetting {
    Fixed(f64),
    Named(String),
}

impl From<TemperatureSetting> for Temperature {
    fn from(setting: TemperatureSetting) -> Self {
        match setting {
            TemperatureSetting::Fixed(value) => Self::Fixed(value),
            TemperatureSetting::Named(name) if name == "dynamic" => Self::Dynamic,
            TemperatureSetting::Named(_) => Self::Static,
        }
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct SupSettings {
    radius: f64,
    ratio: f64,
    window: Option<usize>,
    steps: usize,
    temperature: TemperatureSetting,
    distance: String,
    color: String,
    min_size: usize,
}

#[pyfunction]
pub fn sup<'py>(
    py: Python<'py>,
    picture: Picture<'py>,
    settings: SupSettings,
    run: Run,
) -> PyResult<Labels<'py>> {
    let sup = match settings.color.as_str() {
        "rgb" => Sup::new().color(Rgb),
        "oklab" => Sup::new().color(Oklab),
        _ => Sup::new(),
    };
    let sup = set(sup, settings.window, Sup::window)
        .radius(settings.radius)
        .ratio(settings.ratio)
        .steps(settings.steps)
        .temperature(settings.temperature)
        .min_size(settings.min_size);
    let sup: Box<dyn Segmenter> =
        if settings.distance == "l2" { Box::new(sup.distance(L2)) } else { Box::new(sup) };
    let raster = picture.raster()?;
    run.labels(py, |control| Ok(sup.segment_with(&raster, control)?.into_labels()))
}

#[pyfunction]
pub fn mma<'py>(
    py: Python<'py>,
    picture: Picture<'py>,
    threshold: u8,
    bits: u32,
    min_size: usize,
    run: Run,
) -> PyResult<Labels<'py>> {
    let (mma, raster) =
        (Mma::new().threshold(threshold).bits(bits).min_size(min_size), picture.raster()?);
    run.labels(py, |control| Ok(mma.segment_with(&raster, control)?.into_labels()))
}

#[pyfunction]
pub fn classify<'py>(
    py: Python<'py>,
    picture: Picture<'py>,
    count: usize,
    run: Run,
) -> PyResult<Labels<'py>> {
    let raster = picture.raster()?;
    run.labels(py, |control| Ok(modeseg::classify_with(&raster, count, control)?.into_labels()))
}

#[pyclass(frozen, module = "modeseg._native")]
pub struct Levels(modeseg::mma::Levels);

#[pymethods]
impl Levels {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        let levels = serde_json::from_str(json);
        levels
            .map(Self)
            .map_err(|cause| PyValueError::new_err(format!("these are no valid levels: {cause}")))
    }

    #[staticmethod]
    fn fit(
        py: Python<'_>,
        picture: Picture<'_>,
        threshold: u8,
        bits: u32,
        run: Run,
    ) -> PyResult<Self> {
        let (mma, raster) = (Mma::new().threshold(threshold).bits(bits), picture.raster()?);
        run.call(py, |control| mma.fit_with(&raster, control)).map(Self)
    }

    fn json(&self) -> PyResult<String> {
        serde_json::to_string(&self.0).map_err(|cause| PyValueError::new_err(cause.to_string()))
    }

    fn centroids(&self) -> Vec<Vec<f64>> {
        self.0.centroids().map(<[f64]>::to_vec).collect()
    }

    fn classify<'py>(
        &self,
        py: Python<'py>,
        picture: Picture<'py>,
        run: Run,
    ) -> PyResult<Labels<'py>> {
        let raster = picture.raster()?;
        run.labels(py, |control| Ok(self.0.classify_with(&raster, control)?.into_labels()))
    }
}
