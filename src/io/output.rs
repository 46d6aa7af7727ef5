//! Writes results whole or not at all.

use std::fs::File;
use std::io::{BufWriter, ErrorKind};
use std::path::{Path, PathBuf};

use ndarray::{ArrayRef, ArrayView4, ArrayViewD, Axis, Dimension};

use super::encode::{self, Format, has_extension};
use super::{Cause, Georeference, table, vector};
use crate::error::{Error, Result, check_shape};
use crate::mma::Levels;
use crate::raster::{Channels, Grid, Raster, Sample, with_view};
use crate::regions::{Measurements, Outlines};
use crate::tree::Model;

pub(super) type Sink<'a> = BufWriter<&'a File>;

/// A file to write, in the format that its extension names.
///
/// It appears whole or not at all. Writing takes time linear in the result.
///
/// ```no_run
/// use modeseg::io::{self, Output};
///
/// let scene = io::open("scene.tif")?;
/// let regions = modeseg::segment(&scene.raster())?;
/// let output = |path| Output::new(path).georeference(scene.georeference());
/// output("labels.tif").write_labels(&regions.labels())?;
/// output("fields.geojson").write_outlines(&regions.outlines()?)?;
/// output("fields.csv").write_stats(&regions.measure(&scene.raster())?)?;
/// # Ok::<(), modeseg::Error>(())
/// ```
///
/// # Errors
/// Every method fails with [`Error::File`] if the format cannot hold the result, the file exists and may
/// not be replaced, or writing fails.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Output {
    path: PathBuf,
    overwrite: bool,
    place: Option<Georeference>,
}

impl Output {
    /// A file that must not exist yet.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), overwrite: false, place: None }
    }

    /// Sets whether an existing file may be replaced.
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// Places a TIFF, GeoJSON or CSV on the map. Writing then fails with [`Error::Shape`] for a result
    /// of another size than the image that `place` came from.
    pub fn georeference(self, place: Option<&Georeference>) -> Self {
        Self { place: place.cloned(), ..self }
    }

    /// Writes labels with axes (y, x) or (z, y, x) as .npy or .tif, or an image's labels up to 65,535
    /// as a 16-bit .png.
    ///
    /// # Errors
    /// [`Error::Parameter`] unless there are two or three axes, and [those of every
    /// output](Output#errors).
    pub fn write_labels<D: Dimension>(&self, labels: &ArrayRef<u32, D>) -> Result<()> {
        let (grid, place) = (Grid::new(labels.shape())?, self.place(labels.shape())?);
        self.write(|sink| {
            encode::labels(sink, Format::of(&self.path)?, labels.view().into_dyn(), grid, place)
        })
    }

    /// Writes a picture of `raster`, with its channels or in RGB, such as
    /// [`draw_means`](crate::Segmentation::draw_means) makes.
    ///
    /// .npy and .tif hold all of it. A .png, .jpg, .bmp or .webp shows bands as [`Raster::to_rgb`]
    /// does, and a volume's slices side by side.
    ///
    /// # Errors
    /// [`Error::Shape`] unless `picture` fits `raster`, and [those of every output](Output#errors).
    pub fn write_picture<D: Dimension>(
        &self,
        picture: &ArrayRef<u8, D>,
        raster: &Raster<'_>,
    ) -> Result<()> {
        let is_rgb = picture.shape() == [raster.shape(), &[3]].concat();
        if !is_rgb {
            check_shape("the picture", picture.shape(), &raster.picture_shape())?;
        }
        let channels = if is_rgb { Channels::Rgb } else { raster.channels().plain() };
        self.write_raster(&as_raster(picture.view().into_dyn(), raster, channels)?)
    }

    /// Writes MMA's posterised image like [`write_picture`](Self::write_picture). It keeps the
    /// raster's sample type where the format can, and is otherwise scaled to 8 bits.
    ///
    /// # Errors
    /// As [`Levels::apply`] and [every output](Output#errors).
    pub fn write_posterized(&self, levels: &Levels, raster: &Raster<'_>) -> Result<()> {
        with_view!(raster.samples, view => self.posterize(view, levels, raster))
    }

    /// Writes a .csv with a row per region. The columns are named after [`Region`](crate::Region)'s
    /// methods, with an axis or a channel's number after those that have several values.
    ///
    /// # Errors
    /// As [every output](Output#errors).
    pub fn write_stats(&self, regions: &Measurements) -> Result<()> {
        let transform = self.place(regions.shape())?.and_then(Georeference::transform);
        self.write(|sink| match has_extension(&self.path, "csv") {
            true => Ok(table::write(sink, regions, transform)?),
            false => Err("the extension must be .csv".into()),
        })
    }

    /// Writes .svg or .geojson with one feature per label, in their order. SVG is in pixels, and so is
    /// GeoJSON without a [`georeference`](Self::georeference).
    ///
    /// # Errors
    /// As [every output](Output#errors).
    pub fn write_outlines(&self, outlines: &Outlines) -> Result<()> {
        let (place, is) = (self.place(&outlines.shape())?, |name| has_extension(&self.path, name));
        self.write(|sink| {
            if is("svg") {
                vector::svg(sink, outlines)
            } else if is("geojson") || is("json") {
                vector::geojson(sink, outlines, place)
            } else {
                Err("the extension must be .svg or .geojson".into())
            }
        })
    }

    /// Writes a model as JSON, for [`open_model`](super::open_model).
    ///
    /// # Errors
    /// As [every output](Output#errors).
    pub fn write_model(&self, model: &Model) -> Result<()> {
        self.write(|sink| Ok(serde_json::to_writer(sink, model)?))
    }

    fn place(&self, shape: &[usize]) -> Result<Option<&Georeference>> {
        let Some(place) = &self.place else { return Ok(None) };
        check_shape("a georeferenced result", &shape[shape.len() - 2..], &place.shape)?;
        Ok(Some(place))
    }

    fn posterize<A: Sample>(
        &self,
        _: ArrayView4<'_, A>,
        levels: &Levels,
        raster: &Raster<'_>,
    ) -> Result<()> {
        let samples = levels.apply::<A>(raster)?;
        let mut picture = as_raster(samples.view(), raster, raster.channels().plain())?;
        picture.nodata = raster.nodata;
        self.write_raster(&picture.with_ranges(levels.ranges())?)
    }

    fn write_raster(&self, picture: &Raster<'_>) -> Result<()> {
        let place = self.place(picture.shape())?;
        self.write(|sink| encode::picture(sink, Format::of(&self.path)?, picture, place))
    }

    fn write(&self, encode: impl FnOnce(&mut Sink<'_>) -> Result<(), Cause>) -> Result<()> {
        self.replace(encode).map_err(|cause| Error::File { path: self.path.clone(), cause })
    }

    fn replace(
        &self,
        encode: impl FnOnce(&mut Sink<'_>) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        let folder = self.path.parent().unwrap_or(Path::new(""));
        // Made with the usual permissions, unlike a plain temporary file.
        let draft = tempfile::Builder::new()
            .prefix(".modeseg")
            .make_in(folder, |path| File::create_new(path))?;
        let mut sink = BufWriter::with_capacity(1 << 16, draft.as_file());
        encode(&mut sink)?;
        sink.into_inner().map_err(|failed| failed.into_error())?;
        match if self.overwrite {
            draft.persist(&self.path)
        } else {
            draft.persist_noclobber(&self.path)
        } {
            Ok(_) => Ok(()),
            Err(failed) if failed.error.kind() == ErrorKind::AlreadyExists => {
                Err(std::io::Error::new(ErrorKind::AlreadyExists, "the file exists already").into())
            }
            Err(failed) => Err(failed.error.into()),
        }
    }
}

/// A picture with the axes of `like`, and a channel axis unless it is grey.
fn as_raster<'a, A: Sample>(
    mut picture: ArrayViewD<'a, A>,
    like: &Raster<'_>,
    channels: Channels,
) -> Result<Raster<'a>> {
    if channels.is_grey() {
        picture.insert_axis_inplace(Axis(picture.ndim()));
    }
    let shape = picture.shape().to_vec();
    if like.shape().len() == 2 {
        picture.insert_axis_inplace(Axis(0));
    }
    Raster::new(
        A::wrap(picture.into_dimensionality().expect("there are four axes")),
        &shape,
        channels,
    )
}
