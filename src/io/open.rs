//! Chooses a decoder by a file's content, and holds it to a size limit.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use super::{Cause, Image, Layout, nifti, npy, picture, tiff};
use crate::error::{Error, Result};

/// Reads a PNG, JPEG, BMP, WebP, TIFF, NIfTI or .npy file with the default [`OpenOptions`].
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct OpenOptions {
    pub(super) layout: Option<Layout>,
    pub(super) single_channel: bool,
    pub(super) as_bands: bool,
    max_pixels: u64,
}

impl OpenOptions {
    /// No stated layout, and a limit of 10^9 pixels.
    pub fn new() -> Self {
        Self { layout: None, single_channel: false, as_bands: false, max_pixels: 1_000_000_000 }
    }

    /// States the axes of files that do not: an .npy, or a grey TIFF whose pages are bands
    /// ([`Layout::Cyx`]). Without it, an .npy must be (y, x) or (y, x, 3).
    pub fn layout(self, layout: Layout) -> Self {
        Self { layout: Some(layout), ..self }
    }

    /// Takes an .npy of three axes for a volume, as suits labels and masks.
    pub fn single_channel(self) -> Self {
        Self { single_channel: true, ..self }
    }

    /// Takes every sample for a band, whatever the file calls it: three channels are not colour, and
    /// alpha is a measurement.
    pub fn bands(self) -> Self {
        Self { as_bands: true, ..self }
    }

    /// Refuses, from its header, a file of more pixels than this or over four times as many samples.
    pub fn max_pixels(self, max_pixels: u64) -> Self {
        Self { max_pixels, ..self }
    }

    /// Reads a file, whose format comes from its content and not its name. If GDAL's `.msk` file lies
    /// beside it, that is its mask.
    ///
    /// # Errors
    /// [`Error::File`] with the cause if it is unreadable, damaged, too large or of a form that no
    /// decoder supports.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Image> {
        let path = path.as_ref();
        let file = File::open(path).map_err(|cause| Error::file(path, cause))?;
        let image = self.read(file, path)?;

        self.with_side_mask(
            image,
            &PathBuf::from([path.as_os_str(), ".msk".as_ref()].join("".as_ref())),
        )
    }

    fn with_side_mask(&self, image: Image, path: &Path) -> Result<Image> {
        let mut start = [0; 4];
        if File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_err()
            || !is_tiff(&start)
        {
            return Ok(image);
        }
        if image.is_turned {
            return Err(Error::file(
                path,
                "a mask for an image that has an orientation tag is not supported",
            ));
        }
        // A pixel that is missing from any band is left out.
        let mut mask = Self::new().max_pixels(self.max_pixels).bands().open(path)?;
        mask.nodata = Some(0.0);
        image.with_mask(mask.to_mask()).map_err(|cause| Error::file(path, cause))
    }

    /// Like [`open`](Self::open), from the start of `reader`. Errors call it `name`.
    ///
    /// # Errors
    /// As [`open`](Self::open).
    pub fn read(&self, reader: impl Read + Seek, name: impl AsRef<Path>) -> Result<Image> {
        // One damaged file must not end a batch, even if it makes a decoder panic.
        let decoded = catch_unwind(AssertUnwindSafe(|| self.decode(&mut BufReader::new(reader))));
        let image = decoded
            .unwrap_or_else(|_| Err("the decoder failed on it".into()))
            .map_err(|cause| Error::file(name.as_ref(), cause))?;
        Ok(if self.as_bands { image.into_bands() } else { image })
    }

    fn decode(&self, input: &mut dyn Input) -> Result<Image, Cause> {
        input.rewind()?;
        match input.fill_buf()? {
            [] => Err("the file is empty".into()),
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => npy::read(input, self),
            start if is_tiff(start) => tiff::read(input, self),
            [0x1f, 0x8b, ..] => nifti::read(input, true, self),
            // A NIfTI header starts with its size, in either byte order.
            [92, 1, 0, 0, ..] | [0, 0, 1, 92, ..] => nifti::read(input, false, self),
            [28, 2, 0, 0, ..] | [0, 0, 2, 28, ..] => Err("NIfTI-2 is not supported".into()),
            _ => picture::read(input, self),
        }
    }

    /// Checks what a header claims, before anything is allocated for it.
    pub(super) fn admit(
        &self,
        shape: &[usize],
        channels: usize,
        sample_bytes: usize,
    ) -> Result<(), Cause> {
        let samples =
            shape.iter().fold(1_u128, |product, &axis| product.saturating_mul(axis as u128));
        let limit = u128::from(self.max_pixels);
        for (found, limit, unit) in
            [(samples / channels.max(1) as u128, limit, "pixels"), (samples, 4 * limit, "samples")]
        {
            if found > limit {
                return Err(Error::TooLarge { found, limit, unit }.into());
            }
        }
        // Decoders abort when memory runs out, so ask first.
        let bytes = samples * sample_bytes as u128;
        let reserved = Vec::<u8>::new().try_reserve_exact(bytes.try_into().unwrap_or(usize::MAX));
        reserved.map_err(|_| format!("there is not enough memory for its {bytes} bytes").into())
    }
}

fn is_tiff(start: &[u8]) -> bool {
    matches!(start, [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..])
}

impl Default for OpenOptions {
    fn default() -> Self {
        Self::new()
    }
}

pub(super) trait Input: BufRead + Seek {}

impl<T: BufRead + Seek> Input for T {}
