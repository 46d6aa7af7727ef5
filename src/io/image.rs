//! A decoded file: the one place where pictures, masks and labels are derived from its description.

use std::fmt;
use std::ops::Range;

use ndarray::{Array3, Array4, ArrayD, Axis as Dim, Zip};

use super::Cause;
use super::description::{Axis, Description, Shown, Values};
use super::geo::Georeference;
use super::space::Geometry;
use crate::error::{Error, Result, check_shape};
use crate::exec::Machine;
use crate::raster::{Channels, Line, Raster};

/// A decoded image, volume or time series, with what its file says about it.
///
/// ```no_run
/// use modeseg::io::{self, OpenOptions, Output};
///
/// let movie = io::open("time-lapse.tif")?;
/// let keep = OpenOptions::new().single_channel().open("well.tif")?.mask_for(&movie)?;
/// let movie = movie.with_mask(keep)?;
/// let frames = movie.frames().map(|frame| modeseg::segment(&frame));
/// let regions = modeseg::Segmentation::stack(frames.collect::<modeseg::Result<_>>()?)?;
/// Output::new("labels.tif").like(&movie).write_labels(&regions.labels())?;
/// # Ok::<(), modeseg::Error>(())
/// ```
pub struct Image {
    values: Values,
    channels: Channels,
    /// Along (slice, y, x), like the values.
    mask: Option<Array3<bool>>,
    nodata: Option<f64>,
    white: Option<f64>,
    /// What masks and labels are made of, with its no-data value, if the values are display colours.
    stored: Option<(Values, Option<f64>)>,
    /// How far calibration may have moved a whole number.
    rounding: f64,
    pub(super) geometry: Geometry,
    series_count: usize,
    notes: Vec<String>,
}

impl Image {
    pub(super) fn new(
        description: Description,
        as_bands: bool,
        given_nodata: Option<f64>,
    ) -> Result<Self, Cause> {
        let mut description = description.upright();
        description.settle_display(as_bands);
        description.settle_spacing();
        let rounding = description.calibrate(given_nodata)?;
        let Description {
            samples,
            axes,
            nodata,
            mask,
            space,
            display,
            series_count,
            mut notes,
            ..
        } = description;

        let [_, height, width, count] = samples.shape();
        let Shown { values, channels, nodata: shown_nodata, white, opaque, stored } =
            display.show(samples, nodata)?;
        let channels = if as_bands { Channels::Bands(count) } else { channels };
        if !values.volume(channels)?.can_hold(nodata.unwrap_or(0.0)) {
            notes.extend(given_nodata.map(|value| {
                format!("the no-data value {value} has no effect, since its samples cannot hold it")
            }));
        }
        let length = |axis| axes.has(axis).then(|| axes.length(axis, axis));
        Ok(Self {
            values,
            channels,
            mask: both(mask, opaque),
            nodata: shown_nodata,
            white,
            stored: stored.map(|stored| (stored, nodata)),
            rounding,
            geometry: Geometry {
                frames: length(Axis::Time),
                slices: length(Axis::Z),
                height,
                width,
                space,
            },
            series_count,
            notes,
        })
    }

    /// The pixels, with the file's calibration, transparency, no-data value and spacing. Of a time
    /// series this is the first of the [`frames`](Self::frames).
    pub fn raster(&self) -> Raster<'_> {
        self.frames().next().expect("there is a frame")
    }

    /// Each frame of a time series, or else the one [`raster`](Self::raster). Frames share their value
    /// ranges, which come from them all.
    pub fn frames(&self) -> impl ExactSizeIterator<Item = Raster<'_>> {
        let ([frames, slices, ..], stack) = (self.geometry.extent(), self.stack());
        (0..frames).map(move |frame| {
            let raster =
                self.view(frame * slices..(frame + 1) * slices, self.geometry.frame_shape());
            if frames > 1 { raster.with_ranges_of(&stack) } else { raster }
        })
    }

    /// The [`frames`](Self::frames) one after another as one volume, for drawing a
    /// [`Segmentation::stack`](crate::Segmentation::stack). Without a time axis it is the raster.
    pub fn stack(&self) -> Raster<'_> {
        self.view(0..self.values.shape()[0], self.geometry.stack_shape())
    }

    fn view(&self, slices: Range<usize>, shape: Vec<usize>) -> Raster<'_> {
        let build = || {
            let full_shape = [&shape[..], &[self.channels.samples()]].concat();
            let mut raster =
                Raster::new(self.values.slices(slices.clone()), &full_shape, self.channels)?;
            if let Some(mask) = &self.mask {
                let keep = mask.slice_axis(Dim(0), slices.into()).into_dyn();
                raster = raster.with_mask(if shape.len() == 2 {
                    keep.remove_axis(Dim(0))
                } else {
                    keep
                })?;
            }
            raster.nodata = self.nodata;
            if let Some(white) = self.white {
                raster = raster.with_range(0.0, white)?;
            }
            raster.with_spacing(&self.geometry.space.spacing[3 - shape.len()..])
        };
        build().expect("checked when the image was made")
    }

    /// The shape of its labels: the raster's, after the number of frames in a time series.
    pub fn shape(&self) -> Vec<usize> {
        self.geometry.shape()
    }

    /// Whether the first axis of its [`shape`](Self::shape) is time.
    pub fn is_time_series(&self) -> bool {
        self.geometry.frames.is_some()
    }

    /// How many images the file holds, of which [`OpenOptions::series`](super::OpenOptions::series)
    /// chooses one.
    pub fn series_count(&self) -> usize {
        self.series_count
    }

    /// What a user should be told of how the file was read, such as a side file that was not.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Where a GeoTIFF lies on the map.
    pub fn georeference(&self) -> Option<&Georeference> {
        self.geometry.space.map.as_ref()
    }

    /// Leaves out the pixels where `keep` is false, besides those that the file leaves out. A mask of one
    /// frame holds for all.
    ///
    /// # Errors
    /// [`Error::Shape`] unless `keep` has the image's [`shape`](Self::shape) or the raster's.
    pub fn with_mask(self, mut keep: ArrayD<bool>) -> Result<Self> {
        let (shape, [slices, height, width, _]) = (self.shape(), self.values.shape());
        if keep.shape() != shape {
            check_shape("the mask", keep.shape(), &self.geometry.frame_shape())?;
            keep = keep.broadcast(shape).expect("checked").to_owned();
        }
        let keep = keep.into_shape_clone((slices, height, width)).expect("checked");
        Ok(Self { mask: both(self.mask, Some(keep)), ..self })
    }

    /// As [`Raster::with_spacing`], in place of the file's own spacing and unit.
    ///
    /// # Errors
    /// As that.
    pub fn with_spacing(mut self, spacing: &[f64]) -> Result<Self> {
        let spacing = self
            .view(0..self.geometry.extent()[1], self.geometry.frame_shape())
            .with_spacing(spacing)?
            .spacing_zyx();
        (self.geometry.space.spacing, self.geometry.space.unit) = (spacing, None);
        Ok(self)
    }

    /// The image as a mask of its [`shape`](Self::shape): true where a pixel is not left out and is not 0 in
    /// every channel. Stored values and a palette's indices count, and not the colours that show them.
    pub fn to_mask(&self) -> ArrayD<bool> {
        self.set_pixels().into_shape_with_order(self.shape()).expect("the extent is the same")
    }

    /// The image as labels, from the same values as [`to_mask`](Self::to_mask). Left-out pixels are 0, and
    /// an RGB colour is the number 0xRRGGBB.
    ///
    /// # Errors
    /// [`Error::Parameter`] unless it has one channel of whole numbers that fit `u32`, or 8-bit
    /// colour.
    pub fn to_labels(&self) -> Result<ArrayD<u32>> {
        Ok(self.labels()?.into_shape_with_order(self.shape()).expect("the extent is the same"))
    }

    /// [`to_mask`](Self::to_mask), turned to lie on `image` if both files say where they lie.
    ///
    /// # Errors
    /// [`Error::Parameter`] if it lies elsewhere, or on another grid.
    pub fn mask_for(&self, image: &Self) -> Result<ArrayD<bool>> {
        self.geometry.align(self.set_pixels(), &image.geometry)
    }

    /// [`to_labels`](Self::to_labels), turned like [`mask_for`](Self::mask_for).
    ///
    /// # Errors
    /// As those two.
    pub fn labels_for(&self, image: &Self) -> Result<ArrayD<u32>> {
        self.geometry.align(self.labels()?, &image.geometry)
    }

    fn set_pixels(&self) -> Array4<bool> {
        self.fold_channels(|keep, value| keep | (value != 0.0))
    }

    fn labels(&self) -> Result<Array4<u32>> {
        let is_bytes = self.stored.is_some()
            || (self.channels.is_color() && matches!(self.values, Values::U8(_)));
        if self.channels.count() > 1 && !is_bytes {
            return Err(Error::parameter(
                "the number of channels",
                self.channels.count(),
                "1 for labels",
            ));
        }
        let mut wrong = None;
        let labels = self.fold_channels(|label: u32, value| {
            if f64::from(value as u32) != value {
                wrong.get_or_insert(value);
            }
            label << 8 | value as u32
        });
        wrong.map_or(Ok(labels), |value| {
            Err(Error::parameter("a label", value, "a whole number from 0 to 2^32 - 1"))
        })
    }

    /// Along (t, z, y, x). Left-out pixels count as 0.
    fn fold_channels<T: Copy + Default>(&self, mut fold: impl FnMut(T, f64) -> T) -> Array4<T> {
        let stored = self.stored.as_ref().map(|(stored, nodata)| {
            let mut raster = stored.volume(Channels::Grey)?;
            raster.nodata = *nodata;
            self.mask.iter().try_fold(raster, Raster::with_mask)
        });
        let raster = stored.unwrap_or_else(|| Ok(self.stack())).expect("it has the values' shape");
        let (mut reader, mut line) = (raster.reader(Machine::current().simd), Line::default());
        let mut output = Array4::from_elem(self.geometry.extent(), T::default());
        for (index, row) in output
            .as_slice_mut()
            .unwrap_or_default()
            .chunks_exact_mut(raster.grid.width())
            .enumerate()
        {
            reader.values(index, &mut line);
            if self.rounding > 0.0 {
                let whole = line
                    .samples
                    .iter_mut()
                    .filter(|value| (**value - value.round()).abs() <= self.rounding);
                whole.for_each(|value| *value = value.round());
            }
            for plane in line.planes() {
                row.iter_mut().zip(plane).for_each(|(out, &value)| *out = fold(*out, value));
            }
        }
        output
    }
}

fn both(a: Option<Array3<bool>>, b: Option<Array3<bool>>) -> Option<Array3<bool>> {
    a.into_iter().chain(b).reduce(|mut a, b| {
        Zip::from(&mut a).and(&b).for_each(|a, &b| *a &= b);
        a
    })
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Image").field(&self.stack()).finish()
    }
}
