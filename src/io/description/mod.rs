//! What every reader returns: the stored samples, and apart from them what the file says they mean.

mod axes;
mod calibration;
mod display;
mod values;

use ndarray::Array2;

pub(super) use self::axes::{Axes, Axis};
pub(super) use self::calibration::{Polynomial, calibrate};
pub(super) use self::display::{Alpha, Color, Display, Shown};
pub(super) use self::values::{Number, Values, map_values, swap_bytes, unpack, with_values};
use super::space::Space;

pub(super) struct Description {
    pub samples: Values,
    pub axes: Axes,
    /// From stored samples to measurements: none, one for all channels, or one for each.
    pub calibration: Vec<Polynomial>,
    /// As it is stored.
    pub nodata: Option<f64>,
    /// The pixels of each slice that hold data.
    pub mask: Option<Array2<bool>>,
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
            calibration: Vec::new(),
            nodata: None,
            mask: None,
            space: Space::default(),
            display: Display::default(),
            series_count: 1,
            notes: Vec::new(),
        }
    }
}
