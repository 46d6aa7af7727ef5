//! The temperature of each step.

use std::fmt;
use std::sync::Arc;

/// The paper's T: how slowly attraction fades with distance. A higher one gives fewer clusters.
#[derive(Clone, Default)]
#[non_exhaustive]
pub enum Temperature {
    /// r / 5 at every step, as the paper suggests.
    #[default]
    Static,
    /// r / 20 + t r / 50 at step t, counted from 0.
    Dynamic,
    /// This value at every step, in the units of the radius.
    Fixed(f64),
    /// Any function of the step, counted from 0, in the units of the radius.
    Schedule(Arc<dyn Fn(usize) -> f64 + Send + Sync>),
}

impl Temperature {
    /// The temperature at `step`, counted from 0, for this radius.
    pub fn at(&self, step: usize, radius: f64) -> f64 {
        match self {
            Self::Static => radius / 5.0,
            Self::Dynamic => radius / 20.0 + step as f64 * radius / 50.0,
            Self::Fixed(temperature) => *temperature,
            Self::Schedule(schedule) => schedule(step),
        }
    }
}

impl From<f64> for Temperature {
    fn from(temperature: f64) -> Self {
        Self::Fixed(temperature)
    }
}

impl fmt::Debug for Temperature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Static => f.write_str("Static"),
            Self::Dynamic => f.write_str("Dynamic"),
            Self::Fixed(temperature) => f.debug_tuple("Fixed").field(temperature).finish(),
            Self::Schedule(_) => f.write_str("Schedule(..)"),
        }
    }
}
