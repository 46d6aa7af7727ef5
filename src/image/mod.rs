//! Planes of floats, and the filters on them.

mod buffer;
mod derivatives;
mod distance;
mod filter;
mod planes;
mod resample;

pub(crate) use self::derivatives::{Jet, Stencil};
pub(crate) use self::distance::distance_to_other_labels;
pub(crate) use self::planes::{LANES, Planes, Row, RowsMut};
pub(crate) use self::resample::Resampling;
