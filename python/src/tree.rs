//! `SupTree`, its hierarchies and its models.

use modeseg::ndarray::ArrayD;
use modeseg::{Classes, Example, Segmenter, SupTree};
use numpy::{IntoPyArray, PyArray2, PyArrayDyn};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{Labels, LabelsIn, Picture, pairs};
use crate::run::{Run, set, value_error};

/// The subject, the size and the ranges.
pub type Summary = (String, Option<f64>, Vec<(f64, f64)>);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    subject: String,
    size: Option<f64>,
    objects: bool,
    model: Option<Py<Model>>,
    regions: Option<usize>,
    compactness: f64,
    min_size: usize,
    leaves: usize,
}

#[pyclass(frozen, module = "modeseg._native")]
pub struct Tree(pub SupTree);

#[pymethods]
impl Tree {
    #[new]
    fn new(settings: Settings) -> PyResult<Self> {
        let tree = SupTree::new()
            .subject(settings.subject.parse().map_err(value_error)?)
            .objects(settings.objects)
            .compactness(settings.compactness)
            .min_size(settings.min_size)
            .leaves(settings.leaves);
        let tree = set(set(tree, settings.size, SupTree::size), settings.regions, SupTree::regions);
        Ok(Self(set(tree, settings.model.map(|model| model.get().0.clone()), SupTree::model)))
    }

    /// Cut at a `level`, if any.
    fn segment<'py>(
        &self,
        py: Python<'py>,
        picture: Picture<'py>,
        level: Option<f64>,
        run: Run,
    ) -> PyResult<(Labels<'py>, Summary)> {
        let raster = picture.raster()?;
        let regions = run.call(py, |control| match level {
            Some(level) => self.0.hierarchy_with(&raster, control)?.cut(level),
            None => self.0.segment_with(&raster, control),
        })?;
        let summary = (
            regions.subject().unwrap_or_default().to_string(),
            regions.size(),
            pairs(regions.ranges()),
        );
        Ok((regions.into_labels().into_pyarray(py), summary))
    }

    fn hierarchy(
        &self,
        py: Python<'_>,
        picture: Picture<'_>,
        over: Option<LabelsIn<'_>>,
        run: Run,
    ) -> PyResult<Hierarchy> {
        let (raster, over) = (picture.raster()?, over.as_ref().map(|labels| labels.as_array()));
        let hierarchy = run.call(py, |control| match over {
            Some(labels) => {
                let start = Classes::from_labels(&labels, Some(0))?.connected();
                self.0.hierarchy_over_with(&start, &raster, control)
            }
            None => self.0.hierarchy_with(&raster, control),
        });
        hierarchy.map(Hierarchy)
    }
}

#[pyclass(frozen, module = "modeseg._native")]
pub struct Hierarchy(modeseg::Hierarchy);

#[pymethods]
impl Hierarchy {
    fn counts(&self) -> (usize, usize) {
        self.0.counts().into_inner()
    }

    fn cut<'py>(&self, py: Python<'py>, level: f64, run: Run) -> PyResult<Labels<'py>> {
        run.labels(py, |control| Ok(self.0.cut_with(level, control)?.into_labels()))
    }

    fn cut_to<'py>(&self, py: Python<'py>, count: usize, run: Run) -> PyResult<Labels<'py>> {
        run.labels(py, |control| Ok(self.0.cut_to_with(count, control)?.into_labels()))
    }

    fn cut_by_seeds<'py>(
        &self,
        py: Python<'py>,
        seeds: LabelsIn<'py>,
        run: Run,
    ) -> PyResult<Labels<'py>> {
        let seeds = seeds.as_array();
        run.labels(py, |control| {
            let mut values = ArrayD::zeros(seeds.shape());
            self.0.cut_by_seeds_into(&seeds, values.view_mut(), control).map(|()| values)
        })
    }

    fn linkage<'py>(&self, py: Python<'py>, run: Run) -> PyResult<Bound<'py, PyArray2<f64>>> {
        Ok(run.call(py, |_| Ok(self.0.linkage()))?.into_pyarray(py))
    }

    fn border_strength<'py>(
        &self,
        py: Python<'py>,
        run: Run,
    ) -> PyResult<Bound<'py, PyArrayDyn<f32>>> {
        Ok(run.call(py, |control| self.0.border_strength_with(control))?.into_pyarray(py))
    }
}

#[pyclass(frozen, module = "modeseg._native")]
pub struct Model(modeseg::Model);

#[pymethods]
impl Model {
    /// Reading a model tries it on a picture, so this is work like any other.
    #[new]
    fn new(py: Python<'_>, json: &str) -> PyResult<Self> {
        let model = Run::default().call(py, |_| Ok(serde_json::from_str(json)))?;
        model
            .map(Self)
            .map_err(|cause| PyValueError::new_err(format!("this is no valid model: {cause}")))
    }

    #[staticmethod]
    fn fit(
        py: Python<'_>,
        examples: Vec<(Picture<'_>, LabelsIn<'_>)>,
        subject: &str,
        objects: bool,
        run: Run,
    ) -> PyResult<Self> {
        let subject = subject.parse().map_err(value_error)?;
        let views =
            examples.iter().map(|(picture, truth)| Ok((picture.raster()?, truth.as_array())));
        let views = views.collect::<PyResult<Vec<_>>>()?;
        let model = run.call(py, |control| {
            let example = if objects { Example::objects } else { Example::regions };
            let examples = views.iter().map(|(raster, truth)| example(raster, truth));
            modeseg::Model::fit_with(
                &examples.collect::<modeseg::Result<Vec<_>>>()?,
                subject,
                control,
            )
        });
        model.map(Self)
    }

    fn json(&self) -> PyResult<String> {
        serde_json::to_string(&self.0).map_err(|cause| PyValueError::new_err(cause.to_string()))
    }

    fn subject(&self) -> String {
        self.0.subject().to_string()
    }

    fn has_objects(&self) -> bool {
        self.0.has_objects()
    }
}
