//! A decoded file.

use std::fmt;

use ndarray::{Array4, ArrayD, Zip};

use super::Georeference;
use crate::error::{Error, Result, check_shape};
use crate::exec::Machine;
use crate::raster::{Channels, Line, Raster, Sample, Samples};

/// An array of any sample type, with axes (z, y, x, sample).
pub(super) trait Pixels: Send + Sync {
    fn samples(&self) -> Samples<'_>;
    fn shape(&self) -> &[usize];
}

impl<A: Sample> Pixels for Array4<A> {
    fn samples(&self) -> Samples<'_> {
        A::wrap(self.view())
    }

    fn shape(&self) -> &[usize] {
        ndarray::LayoutRef::shape(self)
    }
}

/// A decoded image or volume, with what its file says about it.
pub struct Image {
    pixels: Box<dyn Pixels>,
    shape: Vec<usize>,
    channels: Channels,
    mask: Option<ArrayD<bool>>,
    pub(super) nodata: Option<f64>,
    spacing: [f64; 3],
    pub(super) place: Option<Georeference>,
    /// Whether an orientation tag has moved the pixels.
    pub(super) is_turned: bool,
}

impl Image {
    pub(super) fn new<A: Sample>(
        pixels: Array4<A>,
        is_volume: bool,
        channels: Channels,
    ) -> Result<Self> {
        let shape = pixels.shape()[usize::from(!is_volume)..3].to_vec();
        let image = Self {
            pixels: Box::new(pixels),
            shape,
            channels,
            mask: None,
            nodata: None,
            spacing: [1.0; 3],
            place: None,
            is_turned: false,
        };
        image.try_raster().map(drop)?;
        Ok(image)
    }

    /// The pixels, with the file's transparency, no-data value and spacing.
    pub fn raster(&self) -> Raster<'_> {
        self.try_raster().expect("checked when the image was made")
    }

    /// Where a GeoTIFF lies on the map.
    pub fn georeference(&self) -> Option<&Georeference> {
        self.place.as_ref()
    }

    fn try_raster(&self) -> Result<Raster<'_>> {
        let shape = [&self.shape, &self.pixels.shape()[3..]].concat();
        let mut raster = Raster::new(self.pixels.samples(), &shape, self.channels)?;
        if let Some(mask) = &self.mask {
            raster = raster.with_mask(mask)?;
        }
        if let Some(nodata) = self.nodata {
            raster = raster.with_nodata(nodata);
        }
        raster.with_spacing(&self.spacing[3 - self.shape.len()..])
    }

    pub(super) fn into_bands(self) -> Self {
        Self { channels: Channels::Bands(self.channels.samples()), ..self }
    }

    /// Along (z, y, x). Headers often hold 0 for "unknown", which is ignored.
    pub(super) fn set_spacing(&mut self, spacing: [f64; 3]) {
        if self.raster().with_spacing(&spacing[3 - self.shape.len()..]).is_ok() {
            self.spacing = spacing;
        }
    }

    /// Leaves out the pixels where `keep` is false, besides those that the file leaves out.
    ///
    /// # Errors
    /// [`Error::Shape`] unless `keep` has the raster's shape.
    pub fn with_mask(mut self, mut keep: ArrayD<bool>) -> Result<Self> {
        check_shape("the mask", keep.shape(), &self.shape)?;
        if let Some(own) = &self.mask {
            Zip::from(&mut keep).and(own).for_each(|keep, &own| *keep &= own);
        }
        self.mask = Some(keep);
        Ok(self)
    }

    /// The image as a mask: true where a pixel is not left out and is not 0 in every channel.
    pub fn to_mask(&self) -> ArrayD<bool> {
        self.fold_channels(|keep, value| keep | (value != 0.0))
    }

    /// The image as labels. Left-out pixels are 0, and a colour is the number 0xRRGGBB.
    ///
    /// # Errors
    /// [`Error::Parameter`] unless it has one channel of whole numbers that fit `u32`, or 8-bit
    /// colour.
    pub fn to_labels(&self) -> Result<ArrayD<u32>> {
        if self.channels.count() > 1
            && !(self.channels.is_color() && matches!(self.pixels.samples(), Samples::U8(_)))
        {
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

    /// Left-out pixels count as 0.
    fn fold_channels<T: Copy + Default>(&self, mut fold: impl FnMut(T, f64) -> T) -> ArrayD<T> {
        let raster = self.raster();
        let (mut reader, mut line) = (raster.reader(Machine::current().simd), Line::default());
        let mut output = ArrayD::from_elem(raster.shape(), T::default());
        for (index, row) in output
            .as_slice_mut()
            .unwrap_or_default()
            .chunks_exact_mut(raster.grid.width())
            .enumerate()
        {
            reader.values(index, &mut line);
            for plane in line.planes() {
                row.iter_mut().zip(plane).for_each(|(out, &value)| *out = fold(*out, value));
            }
        }
        output
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Image").field(&self.raster()).finish()
    }
}
