//! Opens a file, with those that lie beside it.

use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use super::description::Description;
use super::image::Image;
use super::layout::Layout;
use super::read::{self, Request};
use super::side_files;
use crate::error::{Error, Result};

/// Reads a PNG, JPEG, GIF, BMP, WebP, PNM, TIFF, NIfTI or .npy file with the default [`OpenOptions`].
///
/// # Errors
/// As [`OpenOptions::open`].
pub fn open(path: impl AsRef<Path>) -> Result<Image> {
    OpenOptions::new().open(path)
}

/// How to read a file.
///
/// ```no_run
/// use modeseg::io::{Layout, OpenOptions};
///
/// let stack = OpenOptions::new().layout(Layout::Zyx).max_pixels(1 << 31).open("stack.npy")?;
/// let regions = modeseg::segment(&stack.raster().with_spacing(&[2.0, 0.5, 0.5])?)?;
/// # Ok::<(), modeseg::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct OpenOptions {
    request: Request,
    as_bands: bool,
    /// Its bits.
    nodata: Option<u64>,
}

impl OpenOptions {
    /// The first image, no stated layout, and a limit of 10^9 pixels.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the file's axes, in the order in which it stores them. Without it, an .npy must be (y, x) or
    /// (y, x, 3). A file that names its own axes keeps y and x, and a layout that would move them is
    /// refused.
    pub fn layout(self, layout: Layout) -> Self {
        Self { request: Request { layout: Some(layout), ..self.request }, ..self }
    }

    /// Takes axes that the file does not name for slices and frames, as suits labels and masks.
    pub fn single_channel(self) -> Self {
        Self { request: Request { single_channel: true, ..self.request }, ..self }
    }

    /// Takes every stored sample for a band, whatever the file calls it: three channels are not colour,
    /// and alpha or a palette's index is a measurement.
    pub fn bands(self) -> Self {
        Self { as_bands: true, ..self }
    }

    /// As [`Raster::with_nodata`](crate::Raster::with_nodata), in place of the file's own value. Like that, it is
    /// a palette's index, and comes before GDAL's scale and offset. It comes after any other calibration.
    pub fn nodata(self, value: f64) -> Self {
        Self { nodata: Some(value.to_bits()), ..self }
    }

    /// Chooses among the [images that a file holds](Image::series_count), from 0.
    pub fn series(self, series: usize) -> Self {
        Self { request: Request { series, ..self.request }, ..self }
    }

    /// Refuses, from its header, a file of more pixels than this or over four times as many samples.
    pub fn max_pixels(self, max_pixels: u64) -> Self {
        Self { request: Request { max_pixels, ..self.request }, ..self }
    }

    /// Reads a file, whose format comes from its content and not its name. If GDAL's `.msk` file lies
    /// beside it, that is its mask. Other side files that matter are named in the image's
    /// [`notes`](Image::notes).
    ///
    /// # Errors
    /// [`Error::File`] with the cause if it is unreadable, damaged, too large or of a form that no
    /// decoder supports.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Image> {
        let path = path.as_ref();
        let file = File::open(path).map_err(|cause| Error::file(path, cause))?;
        let mut description = describe(file, path, &self.request)?;
        description.notes.extend(side_files::unread(path, description.space.map.is_some()));
        if let Some((mask_path, file)) = side_files::mask(path) {
            let request = Request { max_pixels: self.request.max_pixels, ..Request::default() };
            let keep = side_files::valid_pixels(&describe(file, &mask_path, &request)?);
            description.add_mask(keep).map_err(|cause| Error::file(mask_path, cause))?;
        }
        self.derive(description, path)
    }

    /// Like [`open`](Self::open), from the start of `reader`. Errors call it `name`.
    ///
    /// # Errors
    /// As [`open`](Self::open).
    pub fn read(&self, reader: impl Read + Seek, name: impl AsRef<Path>) -> Result<Image> {
        self.derive(describe(reader, name.as_ref(), &self.request)?, name.as_ref())
    }

    fn derive(&self, description: Description, name: &Path) -> Result<Image> {
        Image::new(description, self.as_bands, self.nodata.map(f64::from_bits))
            .map_err(|cause| Error::file(name, cause))
    }
}

fn describe(reader: impl Read + Seek, name: &Path, request: &Request) -> Result<Description> {
    // One damaged file must not end a batch, even if it makes a decoder panic.
    let decoded = catch_unwind(AssertUnwindSafe(|| {
        read::describe(&mut BufReader::new(reader), name, request)
    }));
    decoded
        .unwrap_or_else(|_| Err("the decoder failed on it".into()))
        .map_err(|cause| Error::file(name, cause))
}
