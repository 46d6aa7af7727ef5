//! The steps of `modeseg::scene`. What passes between them is bytes, which Dask can weigh, send and spill.

use std::ops::Range;

use modeseg::Error;
use modeseg::scene::{Edges, Numbers, Pieces, Seams, Totals};
use numpy::{IntoPyArray, PyReadonlyArrayDyn};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::arrays::{Columns, Picture, columns, pairs};
use crate::run::{Run, value_error};
use crate::tree::{Summary, Tree};

fn encode(message: &impl Serialize) -> modeseg::Result<Vec<u8>> {
    postcard::to_vec(message).map_err(|cause| Error::parameter("a message", cause, "writable"))
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> modeseg::Result<T> {
    let allowed =
        concat!("from modeseg ", env!("CARGO_PKG_VERSION"), ", on the client and on every worker");
    postcard::from_bytes_exact(bytes)
        .map_err(|_| Error::parameter("a task's input", "unreadable", allowed))
}

fn decode_all<T: DeserializeOwned>(messages: &[PyBackedBytes]) -> modeseg::Result<Vec<T>> {
    messages.iter().map(|bytes| decode(bytes)).collect()
}

/// A window's start and end along each axis.
type Ends = Vec<(usize, usize)>;

struct Raised(PyErr);

impl From<Error> for Raised {
    fn from(error: Error) -> Self {
        Self(value_error(error))
    }
}

#[pyfunction]
pub fn sample_windows(shape: Vec<usize>, are_blank: &Bound<'_, PyAny>) -> PyResult<Vec<Ends>> {
    let ends = |windows: &[Vec<Range<usize>>]| -> Vec<Ends> {
        windows
            .iter()
            .map(|window| window.iter().map(|range| (range.start, range.end)).collect())
            .collect()
    };
    let ask = |batch: &[_]| {
        are_blank.call1((ends(batch),)).and_then(|answer| answer.extract()).map_err(Raised)
    };
    Ok(ends(&modeseg::scene::sample_windows(&shape, ask).map_err(|Raised(error)| error)?))
}

#[pyfunction]
pub fn is_blank(py: Python<'_>, window: Picture<'_>, run: Run) -> PyResult<bool> {
    let window = window.raster()?;
    run.call(py, |control| modeseg::scene::is_blank(&window, control))
}

#[pyclass(frozen, module = "modeseg._native")]
pub struct Tiling(modeseg::scene::Tiling);

#[pymethods]
impl Tiling {
    #[new]
    fn new(shape: Vec<usize>, sides: Vec<usize>, overlap: Vec<usize>) -> PyResult<Self> {
        modeseg::scene::Tiling::new(&shape, &sides, &overlap).map(Self).map_err(value_error)
    }

    fn __getnewargs__(&self) -> (&[usize], &[usize], &[usize]) {
        (self.0.shape(), self.0.sides(), self.0.overlap())
    }

    fn overlap(&self) -> &[usize] {
        self.0.overlap()
    }

    /// The tiles' sides along each axis, as Dask states them.
    fn chunks(&self) -> Vec<Vec<usize>> {
        let axes = self.0.counts().into_iter().zip(self.0.sides()).zip(self.0.shape());
        axes.map(|((count, &side), extent)| {
            [vec![side; count - 1], vec![extent - (count - 1) * side]].concat()
        })
        .collect()
    }

    /// For each tile, those after it.
    fn next(&self) -> Vec<Vec<usize>> {
        self.0.tiles().map(|tile| tile.next().to_vec()).collect()
    }

    fn measure(
        &self,
        py: Python<'_>,
        index: usize,
        labels: PyReadonlyArrayDyn<'_, u64>,
        picture: Picture<'_>,
        run: Run,
    ) -> PyResult<Vec<u8>> {
        let (labels, raster) = (labels.as_array(), picture.raster()?);
        run.call(py, |control| encode(&self.0.measure(index, &labels, &raster, control)?))
    }
}

#[pyfunction]
pub fn combine(py: Python<'_>, totals: Vec<PyBackedBytes>) -> PyResult<Columns<'_>> {
    Ok(columns(py, Run::default().call(py, |_| Totals::combine(decode_all(&totals)?))?))
}

#[pyclass(frozen, module = "modeseg._native")]
pub struct Scene(modeseg::scene::Scene);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    level: Option<f64>,
    tile: Option<Vec<usize>>,
    overlap: Option<Vec<usize>>,
}

#[pymethods]
impl Scene {
    #[new]
    fn new(py: Python<'_>, message: &[u8]) -> PyResult<Self> {
        Run::default().call(py, |_| decode(message)).map(Self)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        Ok((encode(&self.0).map_err(value_error)?,))
    }

    #[staticmethod]
    fn survey(
        py: Python<'_>,
        tree: &Tree,
        shape: Vec<usize>,
        sample: Picture<'_>,
        settings: Settings,
        run: Run,
    ) -> PyResult<Self> {
        let sample = sample.raster()?;
        run.call(py, |control| {
            let mut scene = modeseg::scene::Scene::survey(&tree.0, &shape, &sample, control)?;
            if let Some(level) = settings.level {
                scene = scene.with_level(level)?;
            }
            if let Some(overlap) = &settings.overlap {
                scene = scene.with_overlap(overlap)?;
            }
            if let Some(sides) = &settings.tile {
                scene = scene.with_tile(sides)?;
            }
            Ok(Self(scene))
        })
    }

    fn summary(&self) -> Summary {
        (self.0.subject().to_string(), self.0.size(), pairs(self.0.ranges()))
    }

    fn tiling(&self) -> Tiling {
        Tiling(self.0.tiling().clone())
    }

    /// The tile's pieces and its edges.
    fn segment(
        &self,
        py: Python<'_>,
        index: usize,
        window: Picture<'_>,
        run: Run,
    ) -> PyResult<(Vec<u8>, Vec<u8>)> {
        let window = window.raster()?;
        run.call(py, |control| {
            let (pieces, edges) = self.0.segment(index, &window, control)?;
            Ok((encode(&pieces)?, encode(&edges)?))
        })
    }

    fn stitch(&self, py: Python<'_>, edges: &[u8], next: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
        let seams =
            py.detach(|| encode(&self.0.stitch(&decode(edges)?, &decode_all::<Edges>(&next)?)?));
        seams.map_err(value_error)
    }

    fn join(&self, py: Python<'_>, seams: Vec<PyBackedBytes>) -> PyResult<Vec<Vec<u8>>> {
        let numbers = py.detach(|| {
            self.0.join(&decode_all::<Seams>(&seams)?)?.iter().map(encode).collect::<Result<_, _>>()
        });
        numbers.map_err(value_error)
    }
}

/// In 64 bits if `is_wide`, and else in 32.
#[pyfunction]
pub fn paint<'py>(
    py: Python<'py>,
    pieces: &[u8],
    numbers: &[u8],
    is_wide: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let decoded = py.detach(|| Ok((decode::<Pieces>(pieces)?, decode::<Numbers>(numbers)?)));
    let (pieces, numbers) = decoded.map_err(value_error)?;
    match is_wide {
        true => py
            .detach(|| pieces.paint::<u64>(&numbers))
            .map(|labels| labels.into_pyarray(py).into_any()),
        false => py
            .detach(|| pieces.paint::<u32>(&numbers))
            .map(|labels| labels.into_pyarray(py).into_any()),
    }
    .map_err(value_error)
}
