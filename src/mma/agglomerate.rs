//! MMA's third stage: merging groups whose centroids begin with the same bits.
//!
//! The paper's four centroids, of which the first two merge:
//!
//! ```
//! use modeseg::mma::agglomerate::{Agglomeration, XorPrefix};
//! use modeseg::{mma::modal::Mode, ndarray::array};
//!
//! let centroids = array![0b1100_1110_u8, 0b1100_1111, 0b1110_0101, 0b0110_0101];
//! assert_eq!(XorPrefix::bits(4).group_values(&centroids, &Mode)?, array![1, 1, 2, 3]);
//! # Ok::<(), modeseg::Error>(())
//! ```

use std::any::Any;
use std::fmt::Debug;

use ndarray::{Array, ArrayRef, Dimension};

use super::Histogram;
use super::modal::{CentroidUpdate, checked_centroid};
use super::threshold::{self, Leaders};
use crate::error::{Result, check_between};
use crate::raster::Sample;

/// Decides which groups merge. [`Mma::agglomeration`](crate::Mma::agglomeration) takes any
/// implementation.
///
/// In each round a group joins the earliest one that it [`merges`](Self::merges) with, and then all
/// centroids are updated. Rounds repeat until nothing merges.
pub trait Agglomeration: Any + Debug + Send + Sync {
    /// Whether groups with these centroids, rounded to whole levels, merge.
    fn merges(&self, a: u8, b: u8) -> bool;

    /// Checks the parameters, once before any work.
    ///
    /// # Errors
    /// [`Error::Parameter`](crate::Error::Parameter) for one outside its domain.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Starts with a group for each level in `values` and merges them. Returns each value's final
    /// group, numbered from 1 in order of appearance. NaN and infinities get 0.
    ///
    /// # Errors
    /// As [`check`](Self::check) and [`CentroidUpdate::centroid_of_values`].
    fn group_values<A: Sample, D: Dimension>(
        &self,
        values: &ArrayRef<A, D>,
        update: &dyn CentroidUpdate,
    ) -> Result<Array<u32, D>>
    where
        Self: Sized,
    {
        self.check()?;
        let histogram = Histogram::of_values(values)?;
        let singles = threshold::groups(&Leaders::within(0), &histogram);
        let (groups, _) = agglomerate(self, update, &histogram, singles)?;
        histogram.membership(values, &groups)
    }
}

/// The stable groups and their centroids. Every round but the last leaves fewer groups.
pub(super) fn agglomerate(
    rule: &dyn Agglomeration,
    update: &dyn CentroidUpdate,
    histogram: &Histogram,
    mut groups: Vec<Vec<u8>>,
) -> Result<(Vec<Vec<u8>>, Vec<f64>)> {
    loop {
        let centroids = groups.iter().map(|group| checked_centroid(update, histogram, group));
        let centroids = centroids.collect::<Result<Vec<_>>>()?;
        let mut merged: Vec<(u8, Vec<u8>)> = Vec::new();
        for (group, centroid) in groups.iter().zip(&centroids) {
            let level = centroid.round() as u8;
            match merged.iter_mut().find(|(earlier, _)| rule.merges(*earlier, level)) {
                Some((_, earlier)) => earlier.extend(group),
                None => merged.push((level, group.clone())),
            }
        }
        if merged.len() == groups.len() {
            return Ok((groups, centroids));
        }
        groups = merged.into_iter().map(|(_, group)| group).collect();
        groups.iter_mut().for_each(|group| group.sort_unstable());
    }
}

/// The paper's rule: two centroids merge if their XOR begins with enough zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct XorPrefix {
    pub(crate) bits: u32,
}

impl XorPrefix {
    /// With a prefix of this length, from 0 to 8, which leaves at most 2^`bits` groups. The default
    /// is the paper's 4.
    pub fn bits(bits: u32) -> Self {
        Self { bits }
    }
}

impl Default for XorPrefix {
    fn default() -> Self {
        Self::bits(4)
    }
}

impl Agglomeration for XorPrefix {
    fn merges(&self, a: u8, b: u8) -> bool {
        (a ^ b).leading_zeros() >= self.bits
    }

    fn check(&self) -> Result<()> {
        check_between("bits", self.bits, 0, u8::BITS)
    }
}
