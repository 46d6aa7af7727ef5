//! Writes results whole or not at all.

use std::io::{BufWriter, ErrorKind};
use std::path::{Path, PathBuf};

use ndarray::{ArrayRef, ArrayView4, ArrayViewD, Dimension};

use super::Cause;
use super::encode::{self, Encodable, Format, Sink};
use crate::error::{Error, Result, check_shape};
use crate::mma::Levels;
use crate::raster::{Grid, Raster, with_view};

/// A file to write, in the format that its extension names.
///
/// It appears whole or not at all. Every method fails with [`Error::File`] if the format cannot hold
/// the result, the file exists and may not be replaced, or writing fails.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Output {
    path: PathBuf,
    overwrite: bool,
}

impl Output {
    /// A file that must not exist yet.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), overwrite: false }
    }

    /// Sets whether an existing file may be replaced.
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// Writes labels with axes (y, x) or (z, y, x) as .npy or .tif, or an image's labels up to 65,535
    /// as a 16-bit .png.
    pub fn write_labels<D: Dimension>(&self, labels: &ArrayRef<u32, D>) -> Result<()> {
        let grid = Grid::new(labels.shape())?;
        self.write(|sink| {
            encode::labels(sink, Format::of(&self.path)?, labels.view().into_dyn(), grid)
        })
    }

    /// Writes a picture of `raster`, such as [`draw_means`](crate::Segmentation::draw_means) makes.
    ///
    /// .npy and .tif hold all of it. A .png, .jpg, .bmp or .webp shows the first three bands, and a
    /// volume's slices side by side.
    pub fn write_picture<D: Dimension>(
        &self,
        picture: &ArrayRef<u8, D>,
        raster: &Raster<'_>,
    ) -> Result<()> {
        check_shape("the picture", picture.shape(), &raster.picture_shape())?;
        self.write_samples(picture.view().into_dyn(), raster)
    }

    /// Writes MMA's posterised image like [`write_picture`](Self::write_picture). It keeps the
    /// raster's sample type where the format can, and is otherwise scaled to 8 bits.
    pub fn write_posterized(&self, levels: &Levels, raster: &Raster<'_>) -> Result<()> {
        with_view!(raster.samples, view => self.posterize(view, levels, raster))
    }

    fn posterize<A: Encodable>(
        &self,
        _: ArrayView4<'_, A>,
        levels: &Levels,
        raster: &Raster<'_>,
    ) -> Result<()> {
        let raster = raster.clone().with_ranges(levels.ranges())?;
        self.write_samples(levels.apply::<A>(&raster)?.view(), &raster)
    }

    fn write_samples<A: Encodable>(
        &self,
        picture: ArrayViewD<'_, A>,
        raster: &Raster<'_>,
    ) -> Result<()> {
        self.write(|sink| encode::picture(sink, Format::of(&self.path)?, picture, raster))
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
            .make_in(folder, |path| std::fs::File::create_new(path))?;
        let mut sink = BufWriter::new(draft.as_file());
        encode(&mut sink)?;
        sink.into_inner().map_err(|failed| failed.into_error())?;
        match if self.overwrite {
            draft.persist(&self.path)
        } else {
            draft.persist_noclobber(&self.path)
        } {
            Ok(_) => Ok(()),
            Err(failed) if failed.error.kind() == ErrorKind::AlreadyExists => {
                Err("the file exists already".into())
            }
            Err(failed) => Err(failed.error.into()),
        }
    }
}
