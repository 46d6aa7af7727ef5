//! Unsupervised image segmentation by mode-seeking clustering.
//!
//! ```
//! use modeseg::{Raster, SupTree, ndarray::Array3};
//!
//! let pixels = Array3::from_shape_fn((40, 60, 3), |(_, x, c)| if x / 20 == c { 200_u8 } else { 50 });
//! let raster = Raster::rgb(&pixels)?;
//! assert_eq!(modeseg::segment(&raster)?.count(), 3);
//!
//! let tree = SupTree::new().hierarchy(&raster)?; // build once, cut often
//! assert_eq!(tree.cut_to(2)?.count(), 2);
//! # Ok::<(), modeseg::Error>(())
//! ```
//!
//! A [`Raster`] borrows your pixels, a [`Segmenter`] labels them, and a [`Segmentation`] holds the
//! result.
//!
//! | To find | Use |
//! |---|---|
//! | A picture's objects, or any number of regions | [`segment`], [`SupTree`] and [`Hierarchy`] |
//! | Nuclei, particles or cells with walls | [`SupTree::objects`] and [`Subject`] |
//! | Regions like those that you have labelled | [`Model::fit`] |
//! | Flat regions under noise, at a contrast that you choose | [`Sup`] |
//! | Dominant levels and colour classes, fastest of all | [`Mma`] |
//! | Regions of a scene too large for memory, tile by tile | [`scene`] |
//! | Clusters in a table, without giving their number | [`sup::Points`] |
//!
//! [`Segmentation::measure`] and [`Segmentation::outlines`] give the regions' statistics and polygons.
//!
//! Within a version, the same input gives the same labels whatever the threads, the strides or the
//! machine. A later version may find other labels, but keeps the API by semantic versioning.
//!
//! | Feature | Adds |
//! |---|---|
//! | `rayon` (default) | Threads, in the caller's pool |
//! | `io` | The `io` module, which reads and writes files, and `serde` |
//! | `serde` | `Serialize` and `Deserialize` for the methods' parameters, [`Model`], [`ValueRange`] and [`mma::Levels`] |
//! | `cli` | The `modeseg` command |

#![forbid(unsafe_code)]
#![cfg_attr(
    not(test),
    warn(
        clippy::missing_errors_doc,
        clippy::unwrap_used,
        clippy::panic,
        clippy::print_stdout,
        clippy::print_stderr
    )
)]

pub mod color;
mod control;
mod error;
mod exec;
mod image;
#[cfg(feature = "io")]
pub mod io;
mod math;
pub mod metrics;
pub mod mma;
#[cfg(test)]
mod properties;
mod random;
mod raster;
mod regions;
mod release;
pub mod scene;
#[cfg(feature = "serde")]
mod stored;
mod subject;
pub mod sup;
mod tree;

pub use ndarray;

pub use crate::control::Control;
pub use crate::error::{Error, Result};
pub use crate::mma::Mma;
pub use crate::raster::{Channels, Raster, Sample, ValueRange};
pub use crate::regions::{
    Classes, Hierarchy, Measurements, Outlines, Palette, Polygon, Region, RegionGraph,
    Segmentation, Segmenter, Summary, Table,
};
pub use crate::subject::Subject;
pub use crate::sup::Sup;
#[cfg(feature = "serde")]
#[doc(hidden)]
pub use crate::tree::ChooserFit;
pub use crate::tree::{Example, Model, SupTree, classify, classify_with, segment};

#[cfg(all(doctest, feature = "io"))]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(all(doctest, feature = "io"))]
#[doc = include_str!("../docs/steering.md")]
struct Steering;
