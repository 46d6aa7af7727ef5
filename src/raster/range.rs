//! The scale between a channel's values and levels from 0 to 255.

use std::fmt;

use num_traits::{AsPrimitive, Float};

use crate::error::{Error, Result};
use crate::math::{at_least, at_most, round};

/// A value this near to a whole level is that level, so that 8-bit data survives being stored as
/// floats.
const SNAP: f32 = 0.001;

/// The values that stand for level 0 and level 255 of a channel. Values outside are clipped.
///
/// Colour parameters, such as SUP's radius and MMA's threshold, are in levels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ValueRange {
    pub(super) low: f64,
    pub(super) high: f64,
}

impl ValueRange {
    pub(crate) const BYTE: Self = Self { low: 0.0, high: 255.0 };

    /// The range from `low` to `high`.
    ///
    /// # Errors
    /// [`Error::Parameter`] unless both are finite and `low < high`.
    pub fn new(low: f64, high: f64) -> Result<Self> {
        let range = Self { low, high };
        if range.step() > 0.0 && range.step().is_normal() {
            return Ok(range);
        }
        Err(Error::parameter("the value range", range, "two finite numbers, the lower first"))
    }

    /// The value of level 0.
    pub fn low(self) -> f64 {
        self.low
    }

    /// The value of level 255.
    pub fn high(self) -> f64 {
        self.high
    }

    /// The value of `level`.
    pub fn value(self, level: f64) -> f64 {
        2.0 * (0.5 * self.low + 0.5 * level * self.step())
    }

    /// The width of one level. Ends are halved, here and elsewhere, so that no difference overflows.
    fn step(self) -> f64 {
        (0.5 * self.high - 0.5 * self.low) / 127.5
    }

    pub(super) fn scale(self) -> Scale<f64> {
        Scale { origin: 0.5 * self.low, gain: 2.0 / self.step() }
    }

    /// How far outside the range `value` is.
    pub(crate) fn excess(self, value: f64) -> f64 {
        (self.low - value).max(value - self.high).max(0.0)
    }
}

impl fmt::Display for ValueRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} to {:?}", self.low, self.high)
    }
}

/// A range in the form that conversion needs.
#[derive(Clone, Copy)]
pub(super) struct Scale<F> {
    pub origin: F,
    pub gain: F,
}

impl<F: Float + From<f32> + AsPrimitive<f32>> Scale<F> {
    #[inline(always)]
    pub fn clipped_level(self, value: F) -> f32 {
        let level = (value * 0.5.into() - self.origin) * self.gain;
        at_most(at_least(level.as_(), 0.0), 255.0)
    }
}

impl Scale<f64> {
    /// The same in `f32`, which is twice as fast, unless that would shift a level.
    pub fn narrowed(self) -> Option<Scale<f32>> {
        let (origin, gain) = (self.origin as f32, self.gain as f32);
        let shift = (f64::from(origin) - self.origin) * self.gain;
        (gain.is_normal() && shift.abs() < 0.1 * f64::from(SNAP)).then_some(Scale { origin, gain })
    }
}

#[inline(always)]
pub(super) fn snap(level: f32) -> f32 {
    if (level - round(level)).abs() <= SNAP { round(level) } else { level }
}
