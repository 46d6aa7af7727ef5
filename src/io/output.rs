//! Writes results whole or not at all.

use std::fs::File;
use std::io::BufWriter;
use std::path::PathBuf;

use ndarray::{ArrayD, ArrayRef, ArrayView4, ArrayViewD, Axis, Dimension};

use super::Cause;
use super::batch::Batch;
use super::draft::{self, Draft};
use super::geo::Georeference;
use super::image::Image;
use super::space::Geometry;
use super::write::{self, Format, has_extension, table, vector};
use crate::error::{Error, Result, check_not_empty, check_shape};
use crate::mma::Levels;
use crate::raster::{Channels, Grid, Raster, Sample, with_view};
use crate::regions::{Measurements, Outlines, Palette};
use crate::tree::Model;

/// A file to write, in the format that its extension names.
///
/// It appears whole or not at all, and only once it is on the disk. Writing takes time linear in the result.
///
/// ```no_run
/// use modeseg::io::{self, Output};
///
/// let scene = io::open("scene.tif")?;
/// let regions = modeseg::segment(&scene.raster())?;
/// let output = |path| Output::new(path).like(&scene);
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
    like: Option<Geometry>,
    batch: Option<Batch>,
}

impl Output {
    /// A file that must not exist yet.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), overwrite: false, place: None, like: None, batch: None }
    }

    /// Sets whether an existing file may be replaced. It keeps its permissions, and a symbolic link to it
    /// stays one. GDAL's overviews, mask and `.aux.xml` beside it are removed.
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// Makes the result lie on top of `image`: it gets its axes, spacing and unit, and its place on the map
    /// or in the scanner, as far as the format holds them. Writing then fails with [`Error::Shape`] unless
    /// the result has the shape of the image, of its [`stack`](Image::stack) or of one frame.
    pub fn like(self, image: &Image) -> Self {
        Self { like: Some(image.geometry.clone()), ..self.georeference(image.georeference()) }
    }

    /// The file that is written, in one spelling and through any symbolic links, and then the side files
    /// that replacing it would remove.
    pub fn paths(&self) -> Vec<PathBuf> {
        [vec![draft::target(&self.path)], draft::outdated(&self.path)].concat()
    }

    /// Holds the file back until the `batch` is committed.
    pub fn batch(self, batch: &Batch) -> Self {
        Self { batch: Some(batch.clone()), ..self }
    }

    /// Places a TIFF, GeoJSON or CSV on the map. Writing then fails with [`Error::Shape`] for a result
    /// of another size than the image that `place` came from.
    pub fn georeference(self, place: Option<&Georeference>) -> Self {
        Self { place: place.cloned(), ..self }
    }

    /// Writes labels with axes (y, x) or (z, y, x) as .npy, .tif, .nii or .nii.gz, or an image's labels
    /// up to 65,535 as a 16-bit .png.
    ///
    /// # Errors
    /// [`Error::Parameter`] unless there are two or three axes, and [those of every
    /// output](Output#errors).
    pub fn write_labels<D: Dimension>(&self, labels: &ArrayRef<u32, D>) -> Result<()> {
        let geometry = self.geometry(labels.shape())?;
        self.write(|sink| {
            write::labels(sink, Format::of(&self.path)?, labels.view().into_dyn(), &geometry)
        })
    }

    /// Writes a picture of `raster`, with its channels or in RGB, such as
    /// [`draw_means`](crate::Segmentation::draw_means) makes.
    ///
    /// .npy and .tif hold all of it. A .png, .jpg, .bmp or .webp shows bands as [`Raster::to_rgb`]
    /// does, and a volume's slices side by side. In a .tif of a map or of a raster with a no-data value,
    /// left-out pixels are the no-data value 0, and no other sample is.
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
        let picture = picture.view().into_dyn();
        if !matches!(Format::of(&self.path), Ok(Format::Tiff))
            || (self.place.is_none() && raster.nodata.is_none())
        {
            return self.write_raster(&as_raster(picture, raster, channels)?);
        }
        let marked = with_zero_for_nodata(picture.view(), raster);
        let mut picture = as_raster(
            marked.as_ref().map_or(picture.view(), |marked| marked.view()),
            raster,
            channels,
        )?;
        picture.nodata = marked.as_ref().and(Some(0.0));
        self.write_raster(&picture)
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
        self.write_frame_stats(std::slice::from_ref(regions))
    }

    /// [`write_stats`](Self::write_stats) for the `frames` of a time series. If there are several, a last
    /// column `frame` counts them from 0.
    ///
    /// # Errors
    /// [`Error::Empty`] for no frames, [`Error::Shape`] unless they agree in their axes and channels, and
    /// [those of every output](Output#errors).
    pub fn write_frame_stats(&self, frames: &[Measurements]) -> Result<()> {
        let shape =
            common_shape(frames.iter().map(|frame| [frame.shape(), &[frame.channels()]].concat()))?;
        let transform = self
            .geometry(&shape[..shape.len() - 1])?
            .space
            .map
            .as_ref()
            .and_then(Georeference::transform);
        self.write_table(|sink| table::write(sink, frames, transform))
    }

    /// Writes .svg or .geojson with one feature per label, in their order. SVG is in pixels, and so is
    /// GeoJSON without a [`georeference`](Self::georeference).
    ///
    /// # Errors
    /// As [every output](Output#errors).
    pub fn write_outlines(&self, outlines: &Outlines) -> Result<()> {
        self.write_vectors(&[(outlines, None)], None)
    }

    /// [`write_outlines`](Self::write_outlines) with statistics, for one image or for each of the `frames` of a
    /// time series. A GeoJSON feature has the columns of [`write_stats`](Self::write_stats) as its properties,
    /// but for the neighbours. If the raster that was measured is `shown`, an SVG has each region's mean colour.
    ///
    /// With several frames, a feature also has the property `frame`, from 0, and a path the class `frame-N`.
    ///
    /// # Errors
    /// [`Error::Empty`] for no frames, [`Error::Shape`] unless they have one shape and number of channels, and
    /// [those of every output](Output#errors).
    pub fn write_features(
        &self,
        frames: &[(Outlines, Measurements)],
        shown: Option<&Raster<'_>>,
    ) -> Result<()> {
        common_shape(
            frames.iter().map(|(_, regions)| [regions.shape(), &[regions.channels()]].concat()),
        )?;
        self.write_vectors(
            &Vec::from_iter(frames.iter().map(|(outlines, regions)| (outlines, Some(regions)))),
            shown,
        )
    }

    /// Writes a .csv with the columns `class`, `pixels`, `value_0` and so on.
    ///
    /// # Errors
    /// As [every output](Output#errors).
    pub fn write_palette(&self, palette: &Palette) -> Result<()> {
        self.write_table(|sink| table::write_palette(sink, palette))
    }

    fn write_table(
        &self,
        encode: impl FnOnce(&mut BufWriter<&File>) -> std::io::Result<()>,
    ) -> Result<()> {
        self.write(|sink| {
            if has_extension(&self.path, "csv") {
                Ok(encode(sink)?)
            } else {
                Err("the extension must be .csv".into())
            }
        })
    }

    fn write_vectors(
        &self,
        frames: &[vector::Frame<'_>],
        shown: Option<&Raster<'_>>,
    ) -> Result<()> {
        let place = self
            .place(&common_shape(frames.iter().map(|(outlines, _)| outlines.shape().to_vec()))?)?;
        let is = |name| has_extension(&self.path, name);
        self.write(|sink| {
            if is("svg") {
                vector::svg(sink, frames, shown)
            } else if is("geojson") || is("json") {
                vector::geojson(sink, frames, place)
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

    /// That of a result of this `shape`.
    fn geometry(&self, shape: &[usize]) -> Result<Geometry> {
        let mut geometry = match &self.like {
            None => Geometry::plain(Grid::new(shape)?),
            Some(like) if shape == like.frame_shape() => Geometry { frames: None, ..like.clone() },
            Some(like) if shape == like.stack_shape() => like.clone(),
            Some(like) => check_shape("the result", shape, &like.shape()).map(|()| like.clone())?,
        };
        geometry.space.map = self.place(shape)?.cloned();
        Ok(geometry)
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
        let geometry = self.geometry(picture.shape())?;
        self.write(|sink| write::picture(sink, Format::of(&self.path)?, picture, &geometry))
    }

    fn write(&self, encode: impl FnOnce(&mut BufWriter<&File>) -> Result<(), Cause>) -> Result<()> {
        let draft = || {
            let draft = Draft::new(&self.path, self.overwrite)?;
            let mut sink = BufWriter::with_capacity(1 << 16, &draft.file);
            encode(&mut sink)?;
            sink.into_inner().map_err(|failed| failed.into_error())?;
            Ok(draft)
        };
        let draft = draft().map_err(|cause| Error::File { path: self.path.clone(), cause })?;
        let batch = self.batch.clone().unwrap_or_default();
        batch.drafts().push(draft);
        if self.batch.is_some() { Ok(()) } else { batch.commit() }
    }
}

fn common_shape(mut shapes: impl ExactSizeIterator<Item = Vec<usize>>) -> Result<Vec<usize>> {
    check_not_empty(&[shapes.len()])?;
    let first = shapes.next().unwrap_or_default();
    shapes.try_for_each(|shape| check_shape("a frame", &shape, &first)).map(|()| first)
}

/// A `picture` of `raster` in which left-out pixels alone are 0, unless it has neither those nor a
/// no-data value.
fn with_zero_for_nodata(picture: ArrayViewD<'_, u8>, raster: &Raster<'_>) -> Option<ArrayD<u8>> {
    let valid = raster.valid_pixels();
    let valid =
        valid.as_slice().filter(|valid| raster.nodata.is_some() || valid.contains(&false))?;
    let mut picture = picture.as_standard_layout().into_owned();
    let channels = picture.len() / valid.len();
    for (pixel, &is_valid) in picture.as_slice_mut()?.chunks_exact_mut(channels).zip(valid) {
        pixel.iter_mut().for_each(|sample| *sample = if is_valid { (*sample).max(1) } else { 0 });
    }
    Some(picture)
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
