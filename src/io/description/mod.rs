//! What every reader returns: the stored samples, and apart from them what the file says they mean.

mod axes;
mod calibration;
mod display;
mod values;

use ndarray::{Array3, Zip};

pub(super) use self::axes::{Axes, Axis};
pub(super) use self::calibration::{Calibration, Polynomial};
pub(super) use self::display::{Alpha, Color, Display, Shown};
use self::values::map_values;
pub(super) use self::values::{Number, Values, swap_bytes, unpack, with_values};
use super::space::Space;
use crate::error::{Result, check_shape};
use crate::raster::Channels;

pub(super) struct Description {
    pub samples: Values,
    pub axes: Axes,
    pub calibration: Calibration,
    /// As it is stored.
    pub nodata: Option<f64>,
    /// The pixels that hold data, along (slice, y, x).
    pub mask: Option<Array3<bool>>,
    pub space: Space,
    pub display: Display,
    /// How many images the file holds.
    pub series_count: usize,
    /// What a user should know of how it was read.
    pub notes: Vec<String>,
}

impl Description {
    /// Plain measurements, of which nothing more is known.
    pub fn new(samples: Values, axes: Axes) -> Self {
        Self {
            samples,
            axes,
            calibration: Calibration::default(),
            nodata: None,
            mask: None,
            space: Space::default(),
            display: Display::default(),
            series_count: 1,
            notes: Vec::new(),
        }
    }

    /// Leaves out the pixels where `keep`, which has all slices or one for all, is false.
    pub fn add_mask(&mut self, keep: Array3<bool>) -> Result<()> {
        let [slices, height, width, _] = self.samples.shape();
        check_shape("its mask", &keep.shape()[1..], &[height, width])?;
        let mask =
            self.mask.get_or_insert_with(|| Array3::from_elem((slices, height, width), true));
        Zip::from(mask).and_broadcast(&keep).for_each(|own, &keep| *own &= keep);
        Ok(())
    }

    /// Applies the orientation.
    pub fn upright(mut self) -> Self {
        if self.display.is_transposed() {
            self.space.spacing.swap(1, 2);
        }
        let mask = self.mask.map(|mask| self.display.upright(mask));
        Self {
            samples: map_values!(self.samples, array => self.display.upright(array)),
            mask,
            ..self
        }
    }

    /// Drops the hints about a pixel's samples, if those are not its channels or are wanted `as_bands`.
    pub fn settle_display(&mut self, as_bands: bool) {
        let Self { display, axes, samples, .. } = self;
        let is_one_intensity = samples.shape()[3] == 1
            && matches!(display.color, Color::Grey { .. } | Color::Palette(_));
        if as_bands || !(is_one_intensity || (axes.has(Axis::Sample) && !axes.has(Axis::Channel))) {
            display.color =
                if axes.has(Axis::Color) && !as_bands { Color::Rgb } else { Color::Plain };
            display.alpha = None;
        }
    }

    /// Turns the samples into measurements, with a user's `nodata` in place of the file's. Returns how far
    /// that may have moved a whole number.
    pub fn calibrate(&mut self, nodata: Option<f64>) -> Result<f64> {
        let mut calibration = std::mem::take(&mut self.calibration);
        self.display.alpha.iter().for_each(|alpha| calibration.spare(alpha.sample));
        let applies =
            !calibration.is_identity() && !matches!(self.display.color, Color::Palette(_));
        let mut rounding = 0.0;
        if applies {
            let stored = if nodata.is_some() {
                nodata.filter(|_| calibration.has_stored_nodata)
            } else {
                self.nodata
            };
            if let Some(value) = stored.map(|value| self.samples.snap_to(value)) {
                let count = self.samples.shape()[3];
                let channels = if matches!((&self.display.color, count), (Color::Rgb, 3)) {
                    Channels::Rgb
                } else {
                    Channels::Bands(count)
                };
                self.add_mask(self.samples.volume(channels)?.with_nodata(value).valid_pixels())?;
            }
            (self.samples, rounding) =
                (calibration.apply(&self.samples), calibration.rounding(&self.samples));
            self.nodata = stored.map_or(nodata, |_| self.samples.is_float().then_some(f64::NAN));
            if matches!(self.display.color, Color::Grey { .. }) {
                self.display.color = Color::Plain;
            }
        } else {
            self.nodata = nodata.or(self.nodata);
        }
        self.nodata = self.nodata.map(|value| self.samples.snap_to(value));
        Ok(rounding)
    }

    /// Headers often hold 0 for a spacing that is unknown.
    pub fn settle_spacing(&mut self) {
        let is_usable = |step: &f64| (1e-30..=1e30).contains(step);
        let [z, y, x] = self.space.spacing.map(|step| Some(step).filter(is_usable));
        self.space.spacing = [z, y.or(x), x.or(y)].map(|step| step.unwrap_or(1.0));
        if y.or(x).is_none() {
            (self.space.spacing, self.space.unit) = ([1.0; 3], None);
        } else if z.is_none() && self.axes.has(Axis::Z) {
            let unit = self.space.unit.as_deref().unwrap_or("unit");
            self.notes.push(format!(
                "it states no distance between its slices, which is taken for 1 {unit}"
            ));
        }
    }
}
