//! The scale between a channel's values and levels from 0 to 255.

use std::fmt;

use crate::error::{Error, Result};
use crate::math::{at_least, at_most, round};

/// A value this near to a whole level is that level, so that 8-bit data survives being stored as
/// floats.
pub(super) const SNAP: f32 = 0.001;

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

    /// The function from a value to its level.
    #[inline(always)]
    pub(crate) fn to_level(self) -> impl Fn(f64) -> f32 + Copy {
        let (origin, gain) = (0.5 * self.low, 2.0 / self.step());
        #[inline(always)]
        move |value| {
            let level = at_most(at_least(((0.5 * value - origin) * gain) as f32, 0.0), 255.0);
            if (level - round(level)).abs() <= SNAP { round(level) } else { level }
        }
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
