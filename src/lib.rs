//! Unsupervised image segmentation by mode-seeking clustering.

#![forbid(unsafe_code)]
#![cfg_attr(
    not(test),
    warn(clippy::unwrap_used, clippy::panic, clippy::print_stdout, clippy::print_stderr)
)]

pub mod color;
mod control;
mod error;
mod exec;
#[cfg(feature = "io")]
pub mod io;
mod math;
pub mod metrics;
pub mod mma;
#[cfg(test)]
mod properties;
mod raster;
mod regions;
pub mod sup;
mod tree;

pub use ndarray;

pub use crate::control::Control;
pub use crate::error::{Error, Result};
pub use crate::mma::Mma;
pub use crate::raster::{Channels, Raster, Sample, ValueRange};
pub use crate::regions::{Classes, Hierarchy, Segmentation, Segmenter, Summary};
pub use crate::sup::Sup;
pub use crate::tree::{SupTree, segment};
