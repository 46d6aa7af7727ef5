//! NumPy's arrays as rasters, and results as NumPy's arrays. Neither way copies.

use modeseg::ndarray::{ArrayD, ArrayViewD, Ix3, Ix4};
use modeseg::{Channels, Error, Raster, Sample, Table, ValueRange};
use numpy::{IntoPyArray, PyArray1, PyArrayDyn, PyReadonlyArrayDyn};
use pyo3::prelude::*;

use crate::run::{Run, set, value_error};

pub type LabelsIn<'py> = PyReadonlyArrayDyn<'py, u32>;
pub type Labels<'py> = Bound<'py, PyArrayDyn<u32>>;
pub type Columns<'py> = (Bound<'py, PyArray1<u64>>, Vec<(String, Bound<'py, PyArray1<f64>>)>);

/// What `modeseg._arguments.Picture` holds.
#[derive(FromPyObject)]
pub struct Picture<'py> {
    /// With the channels last, even for grey.
    samples: Samples<'py>,
    channels: String,
    mask: Option<PyReadonlyArrayDyn<'py, bool>>,
    nodata: Option<f64>,
    ranges: Option<Vec<[f64; 2]>>,
    spacing: Option<Vec<f64>>,
    weights: Option<Vec<f64>>,
}

enum Samples<'py> {
    U8(PyReadonlyArrayDyn<'py, u8>),
    U16(PyReadonlyArrayDyn<'py, u16>),
    I16(PyReadonlyArrayDyn<'py, i16>),
    U32(PyReadonlyArrayDyn<'py, u32>),
    I32(PyReadonlyArrayDyn<'py, i32>),
    F32(PyReadonlyArrayDyn<'py, f32>),
    F64(PyReadonlyArrayDyn<'py, f64>),
}

impl<'py> FromPyObject<'_, 'py> for Samples<'py> {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let samples = array.extract().map(Self::U8);
        let samples = samples.or_else(|_| array.extract().map(Self::U16));
        let samples = samples.or_else(|_| array.extract().map(Self::I16));
        let samples = samples.or_else(|_| array.extract().map(Self::U32));
        let samples = samples.or_else(|_| array.extract().map(Self::I32));
        let samples = samples.or_else(|_| array.extract().map(Self::F32));
        samples.or_else(|_| array.extract().map(Self::F64))
    }
}

impl Picture<'_> {
    pub fn raster(&self) -> PyResult<Raster<'_>> {
        match &self.samples {
            Samples::U8(samples) => self.over(samples.as_array()),
            Samples::U16(samples) => self.over(samples.as_array()),
            Samples::I16(samples) => self.over(samples.as_array()),
            Samples::U32(samples) => self.over(samples.as_array()),
            Samples::I32(samples) => self.over(samples.as_array()),
            Samples::F32(samples) => self.over(samples.as_array()),
            Samples::F64(samples) => self.over(samples.as_array()),
        }
        .map_err(value_error)
    }

    fn over<'a, A: Sample>(&'a self, samples: ArrayViewD<'a, A>) -> modeseg::Result<Raster<'a>> {
        let channels = match self.channels.as_str() {
            "grey" => Channels::Grey,
            "grey_alpha" => Channels::GreyAlpha,
            "rgb" => Channels::Rgb,
            "rgba" => Channels::Rgba,
            "bgr" => Channels::Bgr,
            "bgra" => Channels::Bgra,
            _ => Channels::Bands(samples.shape().last().copied().unwrap_or(0)),
        };
        let axes = samples.ndim().saturating_sub(1);
        let mut raster = match (
            samples.clone().into_dimensionality::<Ix3>(),
            samples.into_dimensionality::<Ix4>(),
        ) {
            (Ok(pixels), _) => Raster::image(pixels, channels),
            (_, Ok(voxels)) => Raster::volume(voxels, channels),
            _ => Err(Error::parameter("the number of axes", axes, "2 or 3, besides the channels")),
        }?;
        if let Some(mask) = &self.mask {
            raster = raster.with_mask(mask.as_array())?;
        }
        raster = match self.ranges.as_deref() {
            None => raster,
            Some(&[[low, high]]) => raster.with_range(low, high)?,
            Some(ranges) => {
                let ranges = ranges.iter().map(|&[low, high]| ValueRange::new(low, high));
                raster.with_ranges(&ranges.collect::<modeseg::Result<Vec<_>>>()?)?
            }
        };
        if let Some(spacing) = &self.spacing {
            raster = raster.with_spacing(spacing)?;
        }
        if let Some(weights) = &self.weights {
            raster = raster.with_weights(weights)?;
        }
        Ok(set(raster, self.nodata, Raster::with_nodata))
    }
}

impl Run {
    pub fn labels<'py>(
        &self,
        py: Python<'py>,
        work: impl FnOnce(&modeseg::Control<'_>) -> modeseg::Result<ArrayD<u32>> + Send,
    ) -> PyResult<Labels<'py>> {
        Ok(self.call(py, work)?.into_pyarray(py))
    }
}

pub fn columns(py: Python<'_>, table: Table) -> Columns<'_> {
    let labels = PyArray1::from_slice(py, table.labels());
    let columns = table.into_columns().into_iter();
    (labels, columns.map(|(name, numbers)| (name, numbers.into_pyarray(py))).collect())
}

pub fn pairs(ranges: &[ValueRange]) -> Vec<(f64, f64)> {
    ranges.iter().map(|range| (range.low(), range.high())).collect()
}
