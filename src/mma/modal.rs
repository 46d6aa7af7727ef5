//! MMA's second stage: the centroid of a group.
//!
//! ```
//! use modeseg::mma::modal::{CentroidUpdate, Mean, Mode};
//! use modeseg::ndarray::array;
//!
//! let group = array![12_u8, 12, 13, 27];
//! assert_eq!(Mode.centroid_of_values(&group)?, 12.0);
//! assert_eq!(Mean.centroid_of_values(&group)?, 16.0);
//! # Ok::<(), modeseg::Error>(())
//! ```

use std::any::Any;
use std::cmp::Reverse;
use std::fmt::Debug;

use ndarray::{ArrayRef, Dimension};

use super::Histogram;
use crate::error::{Result, check_between};
use crate::raster::Sample;

/// Chooses the level that stands for a group. [`Mma::centroid`](crate::Mma::centroid) takes any
/// implementation.
pub trait CentroidUpdate: Any + Debug + Send + Sync {
    /// The centroid, from 0 to 255, of a `group`: one or more levels that occur, lowest first.
    fn centroid(&self, histogram: &Histogram, group: &[u8]) -> f64;

    /// The centroid of all of `values` as one group, in their own units. Values deeper than 8 bits
    /// are binned first, so it is right to one level.
    ///
    /// # Errors
    /// As [`Histogram::of_values`], or [`Error::Parameter`](crate::Error::Parameter) if the centroid
    /// is not from 0 to 255.
    fn centroid_of_values<A: Sample, D: Dimension>(&self, values: &ArrayRef<A, D>) -> Result<f64>
    where
        Self: Sized,
    {
        let histogram = Histogram::of_values(values)?;
        let centroid = checked_centroid(self, &histogram, &histogram.levels().collect::<Vec<_>>())?;
        Ok(histogram.centroid_value(centroid))
    }
}

pub(super) fn checked_centroid(
    update: &dyn CentroidUpdate,
    histogram: &Histogram,
    group: &[u8],
) -> Result<f64> {
    let centroid = update.centroid(histogram, group);
    check_between("a group's centroid", centroid, 0.0, 255.0)?;
    Ok(centroid)
}

/// The paper's centroid: the most frequent level, and the lowest on a tie. It never makes a value
/// that the image lacks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mode;

impl CentroidUpdate for Mode {
    fn centroid(&self, histogram: &Histogram, group: &[u8]) -> f64 {
        let mode = group.iter().min_by_key(|&&level| Reverse(histogram.count(level)));
        mode.map_or(f64::NAN, |&level| level.into())
    }
}

/// The mean level, as in k-means, for comparison.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mean;

impl CentroidUpdate for Mean {
    fn centroid(&self, histogram: &Histogram, group: &[u8]) -> f64 {
        let pixels: u64 = group.iter().map(|&level| histogram.count(level)).sum();
        let sum: u64 = group.iter().map(|&level| u64::from(level) * histogram.count(level)).sum();
        sum as f64 / pixels as f64
    }
}
