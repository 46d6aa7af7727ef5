//! A borrowed image or volume, with what its numbers mean.

mod channels;
mod crop;
mod export;
mod gather;
mod grid;
mod infer;
mod line;
mod range;
mod reader;
mod sample;
mod scales;
mod source;

use std::fmt;
use std::sync::OnceLock;

use ndarray::{
    ArrayBase, ArrayView, AsArray, Axis, Dimension, Ix2, Ix3, Ix4, ShapeBuilder, ViewRepr,
};

pub use self::channels::Channels;
pub(crate) use self::gather::Gather;
pub(crate) use self::grid::Grid;
use self::infer::Inferred;
pub(crate) use self::infer::{Distribution, NOISE_SPAN, mixed_difference, noise_deviation};
pub(crate) use self::line::Line;
pub use self::range::ValueRange;
pub(crate) use self::reader::Reader;
pub use self::sample::Sample;
#[cfg(feature = "io")]
pub(crate) use self::sample::Stored;
pub(crate) use self::sample::{Samples, View, with_view};
pub(crate) use self::source::{Pixels, Source};
use crate::error::{Error, Result, check_between, check_not_empty, check_shape};
use crate::exec::Exec;

/// A borrowed image or volume: the input of every method.
///
/// The constructor states the layout, which is never guessed. Any strides work, and nothing is
/// copied. Masked, no-data, NaN, infinite and fully transparent pixels are *left out*: they get
/// label 0 and their values affect nothing.
///
/// ```
/// use modeseg::{Raster, ndarray::array};
///
/// let heights = array![[310.5_f32, 312.0, -9999.0], [311.0, 480.0, 482.5]];
/// let raster = Raster::grey(&heights)?.with_nodata(-9999.0).with_range(300.0, 500.0)?;
/// assert_eq!(raster.shape(), [2, 3]);
/// # Ok::<(), modeseg::Error>(())
/// ```
///
/// # Errors
/// Every constructor gives [`Error::Empty`] for an axis of length 0, [`Error::Shape`] if the last
/// axis does not fit the channels, and [`Error::TooLarge`] at 2^32 - 2 pixels or more.
#[derive(Clone)]
#[must_use]
pub struct Raster<'a> {
    pub(crate) samples: Samples<'a>,
    pub(crate) grid: Grid,
    channels: Channels,
    mask: Option<ArrayBase<ViewRepr<&'a bool>, Ix3, bool>>,
    pub(crate) nodata: Option<f64>,
    spacing: [f64; 3],
    weights: Option<Vec<f32>>,
    declared: Option<Vec<ValueRange>>,
    inferred: OnceLock<Inferred>,
}

impl<'a> Raster<'a> {
    /// A grey image with axes (y, x).
    ///
    /// # Errors
    /// As [every constructor](Raster#errors).
    pub fn grey<A: Sample>(pixels: impl AsArray<'a, A, Ix2>) -> Result<Self> {
        Self::image(pixels.into().insert_axis(Axis(2)), Channels::Grey)
    }

    /// A colour image with axes (y, x, 3).
    ///
    /// # Errors
    /// As [every constructor](Raster#errors).
    pub fn rgb<A: Sample>(pixels: impl AsArray<'a, A, Ix3>) -> Result<Self> {
        Self::image(pixels, Channels::Rgb)
    }

    /// An image of any number of bands, with axes (y, x, band).
    ///
    /// # Errors
    /// As [every constructor](Raster#errors).
    pub fn bands<A: Sample>(pixels: impl AsArray<'a, A, Ix3>) -> Result<Self> {
        let pixels = pixels.into();
        Self::image(pixels, Channels::Bands(pixels.len_of(Axis(2))))
    }

    /// An image with axes (y, x, sample).
    ///
    /// # Errors
    /// As [every constructor](Raster#errors).
    pub fn image<A: Sample>(pixels: impl AsArray<'a, A, Ix3>, channels: Channels) -> Result<Self> {
        let pixels = pixels.into();
        Self::new(A::wrap(pixels.insert_axis(Axis(0))), pixels.shape(), channels)
    }

    /// A grey volume with axes (z, y, x).
    ///
    /// # Errors
    /// As [every constructor](Raster#errors).
    pub fn grey_volume<A: Sample>(voxels: impl AsArray<'a, A, Ix3>) -> Result<Self> {
        Self::volume(voxels.into().insert_axis(Axis(3)), Channels::Grey)
    }

    /// A volume with axes (z, y, x, sample).
    ///
    /// # Errors
    /// As [every constructor](Raster#errors).
    pub fn volume<A: Sample>(voxels: impl AsArray<'a, A, Ix4>, channels: Channels) -> Result<Self> {
        let voxels = voxels.into();
        Self::new(A::wrap(voxels), voxels.shape(), channels)
    }

    /// An image of interleaved samples, such as a camera's buffer, whose rows start `pitch`
    /// samples apart.
    ///
    /// ```
    /// use modeseg::{Channels, Raster};
    ///
    /// let (width, height, pitch) = (5, 4, 16); // each row has one byte of padding
    /// let frame = vec![0_u8; height * pitch];
    /// let raster = Raster::from_slice(&frame, width, height, pitch, Channels::Bgr)?;
    /// assert_eq!(raster.shape(), [4, 5]);
    /// # Ok::<(), modeseg::Error>(())
    /// ```
    ///
    /// A buffer of the `image` crate is taken in the same way, also without a copy:
    ///
    /// ```
    /// use modeseg::{Channels, Raster};
    ///
    /// let photo = image::RgbaImage::from_pixel(6, 4, image::Rgba([9, 90, 200, 255]));
    /// let (width, height) = (photo.width() as usize, photo.height() as usize);
    /// let raster = Raster::from_slice(&photo, width, height, 4 * width, Channels::Rgba)?;
    /// assert_eq!(modeseg::segment(&raster)?.count(), 1);
    /// # Ok::<(), modeseg::Error>(())
    /// ```
    ///
    /// # Errors
    /// Also [`Error::Parameter`] if `pitch` is less than a row, or `samples` is too short.
    pub fn from_slice<A: Sample>(
        samples: &'a [A],
        width: usize,
        height: usize,
        pitch: usize,
        channels: Channels,
    ) -> Result<Self> {
        let shape = [height, width, channels.samples()];
        check_not_empty(&shape)?;
        let row = width.saturating_mul(channels.samples());
        if pitch < row {
            return Err(Error::parameter(
                "the row pitch",
                pitch,
                format!("at least {row} samples"),
            ));
        }
        let pixels = ArrayView::from_shape(shape.strides([pitch, channels.samples(), 1]), samples);
        let pixels = pixels.map_err(|_| {
            let needed = pitch.saturating_mul(height - 1).saturating_add(row);
            Error::parameter("the slice's length", samples.len(), format!("at least {needed}"))
        })?;
        Self::image(pixels, channels)
    }

    pub(crate) fn new(samples: Samples<'a>, shape: &[usize], channels: Channels) -> Result<Self> {
        check_not_empty(shape)?;
        let grid = Grid::new(&shape[..shape.len() - 1])?;
        check_shape("the pixels", shape, &[grid.shape(), &[channels.samples()]].concat())?;
        let (mask, nodata, declared, inferred) = (None, None, None, OnceLock::new());
        Ok(Self {
            samples,
            grid,
            channels,
            mask,
            nodata,
            spacing: [1.0; 3],
            weights: None,
            declared,
            inferred,
        })
    }

    /// Leaves out the pixels where `keep` is false, in place of any earlier mask.
    ///
    /// # Errors
    /// [`Error::Shape`] unless `keep` has the raster's [`shape`](Self::shape).
    pub fn with_mask<D: Dimension>(self, keep: impl AsArray<'a, bool, D>) -> Result<Self> {
        let mut keep = keep.into().into_dyn();
        check_shape("the mask", keep.shape(), self.shape())?;
        if keep.ndim() == 2 {
            keep.insert_axis_inplace(Axis(0));
        }
        Ok(Self { mask: keep.into_dimensionality().ok(), inferred: OnceLock::new(), ..self })
    }

    /// Leaves out the pixels that hold `value` in any band. For colour, and for the value 0, all channels
    /// must hold it, since one dark channel is an ordinary measurement.
    pub fn with_nodata(self, value: f64) -> Self {
        Self { nodata: Some(value), inferred: OnceLock::new(), ..self }
    }

    /// Declares the value range of all channels. Frames or tiles should share one.
    ///
    /// # Errors
    /// As [`ValueRange::new`].
    pub fn with_range(self, low: f64, high: f64) -> Result<Self> {
        let ranges = vec![ValueRange::new(low, high)?; self.channels.count()];
        self.with_ranges(&ranges)
    }

    /// Declares a value range for each channel, such as another raster's [`ranges`](Self::ranges).
    ///
    /// # Errors
    /// [`Error::Shape`] unless there is one range per channel.
    pub fn with_ranges(self, ranges: &[ValueRange]) -> Result<Self> {
        check_shape("the list of ranges", &[ranges.len()], &[self.channels.count()])?;
        Ok(Self { declared: Some(ranges.to_vec()), ..self })
    }

    /// Sets the distance between pixels along each axis, in the order of [`shape`](Self::shape)
    /// and in any one unit. Methods count distance in steps of the finest axis.
    ///
    /// # Errors
    /// [`Error::Shape`] unless there is one number per axis, and [`Error::Parameter`] unless each
    /// is from 10^-30 to 10^30.
    pub fn with_spacing(mut self, spacing: &[f64]) -> Result<Self> {
        check_shape("the spacing", &[spacing.len()], &[self.shape().len()])?;
        spacing.iter().try_for_each(|&step| check_between("a spacing", step, 1e-30, 1e30))?;
        self.spacing[3 - spacing.len()..].copy_from_slice(spacing);
        Ok(self)
    }

    /// Sets how much each band counts: its levels are multiplied by its weight over the largest. Weight
    /// 0 ignores a band. MMA then finds fewer levels in a band that weighs less.
    ///
    /// # Errors
    /// [`Error::Shape`] unless there is one weight per channel, and [`Error::Parameter`] for a raster
    /// that is not of [`Channels::Bands`], a weight that is not from 0 to 10^30, or none above 0.
    pub fn with_weights(self, weights: &[f64]) -> Result<Self> {
        if !matches!(self.channels, Channels::Bands(_)) {
            return Err(Error::parameter(
                "the meaning of the channels",
                format!("{:?}", self.channels),
                "bands to take weights",
            ));
        }
        check_shape("the list of weights", &[weights.len()], &[self.channels.count()])?;
        weights.iter().try_for_each(|&weight| check_between("a weight", weight, 0.0, 1e30))?;
        let largest = weights.iter().copied().fold(0.0, f64::max);
        check_between("the largest weight", largest, 1e-30, 1e30)?;
        Ok(Self {
            weights: Some(weights.iter().map(|weight| (weight / largest) as f32).collect()),
            ..self
        })
    }

    /// (y, x) for an image and (z, y, x) for a volume: the shape of its labels.
    pub fn shape(&self) -> &[usize] {
        self.grid.shape()
    }

    /// What a pixel's samples mean.
    pub fn channels(&self) -> Channels {
        self.channels
    }

    /// The distance between pixels along each axis, 1 by default.
    pub fn spacing(&self) -> &[f64] {
        &self.spacing[3 - self.shape().len()..]
    }

    /// Each channel's value range. Unless it was declared, the first call reads the pixels:
    ///
    /// - 8-bit data keeps its scale, whether it is stored as `u8`, as `u16` multiples of 257, as
    ///   floats k / 255, or as whole numbers k in floats or 32-bit integers.
    /// - Otherwise the range runs from the 0.1 to the 99.9 percentile, but leaves out at most a quarter of
    ///   the values that differ from a flat ground. It is widened to 25 times the noise.
    /// - Colour channels share a range. Each band has its own.
    pub fn ranges(&self) -> &[ValueRange] {
        Exec::run_to_end(|exec| self.find_ranges(exec))
    }

    pub(crate) fn find_ranges(&self, exec: Exec<'_>) -> Result<&[ValueRange]> {
        match (&self.declared, self.inferred.get()) {
            (Some(ranges), _) | (_, Some(Inferred { ranges, .. })) => Ok(ranges),
            _ => Inferred::of(self, exec)
                .map(|inferred| &*self.inferred.get_or_init(|| inferred).ranges),
        }
    }

    /// Those of the channels or of the colours, and the ranges in whose levels they are. Data that is
    /// not 8-bit and declares no range keeps its own units.
    pub(crate) fn distributions(
        &self,
        exec: Exec<'_>,
    ) -> Result<(Vec<Distribution>, Option<&[ValueRange]>)> {
        let ranges = self.find_ranges(exec)?;
        Ok(match self.inferred.get().filter(|_| self.declared.is_none()) {
            Some(Inferred { distributions: Some(own), .. }) => (own.clone(), None),
            _ => (Distribution::measure(self, Some(ranges), exec.part(0.0))?, Some(ranges)),
        })
    }

    /// The spacing along (z, y, x), which is 1 along an axis that the raster lacks.
    pub(crate) fn spacing_zyx(&self) -> [f64; 3] {
        self.spacing
    }

    /// The spacing along (z, y, x) in steps of the finest axis.
    pub(crate) fn relative_spacing(&self) -> [f64; 3] {
        let finest = self.spacing().iter().copied().fold(f64::INFINITY, f64::min);
        self.spacing.map(|step| step / finest)
    }

    /// The shape of a picture of this raster: a channel axis follows, unless it is grey.
    pub(crate) fn picture_shape(&self) -> Vec<usize> {
        let channels = (!self.channels.is_grey()).then(|| self.channels.count());
        self.shape().iter().copied().chain(channels).collect()
    }

    /// The same pixels with every band at its full weight, as pictures show them.
    pub(crate) fn unweighted(&self) -> Self {
        Self { weights: None, ..self.clone() }
    }

    /// The same pixels with no declared range, if they have one.
    pub(crate) fn undeclared(&self) -> Option<Self> {
        self.declared.as_ref().map(|_| Self { declared: None, ..self.clone() })
    }

    /// The same pixels with the ranges that are inferred from `other`, which has the same channels.
    #[cfg(feature = "io")]
    pub(crate) fn with_ranges_of(self, other: &Self) -> Self {
        other.ranges();
        Self { inferred: other.inferred.clone(), ..self }
    }

    /// Whether a sample could be `value`.
    #[cfg(feature = "io")]
    pub(crate) fn can_hold(&self, value: f64) -> bool {
        fn holds<A: Sample>(_: View<'_, A>, raster: &Raster<'_>) -> bool {
            raster.nodata_sample::<A>().is_some()
        }
        with_view!(self.samples, view => holds(view, &self.clone().with_nodata(value)))
    }

    /// The same pixels with these weights, of which the largest is 1.
    pub(crate) fn weighted(&self, weights: &[f32]) -> Self {
        let weights = weights.iter().any(|&weight| weight != 1.0).then(|| weights.to_vec());
        Self { weights, ..self.clone() }
    }

    pub(crate) fn weight(&self, channel: usize) -> f32 {
        self.weights.as_ref().map_or(1.0, |weights| weights[channel])
    }

    /// The no-data value as a sample, unless that is an integer type that cannot hold it.
    pub(crate) fn nodata_sample<A: Sample>(&self) -> Option<A> {
        self.nodata
            .filter(|&value| A::IS_FLOAT || A::nearest(value).into() == value)
            .map(A::nearest)
    }

    pub(crate) fn value(&self, line: usize, x: usize, channel: usize) -> f64 {
        fn widen<A: Sample>(sample: A) -> f64 {
            sample.into()
        }
        let (z, y) = self.grid.position(line);
        with_view!(self.samples, view => widen(view[[z, y, x, self.channels.sample_of(channel)]]))
    }
}

impl fmt::Debug for Raster<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Raster")
            .field("shape", &self.shape())
            .field("channels", &self.channels)
            .field("sample", &self.samples.type_name())
            .finish_non_exhaustive()
    }
}
