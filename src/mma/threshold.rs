//! MMA's first stage: groups of levels within a threshold of a leader.
//!
//! The paper's example, with its three given leaders:
//!
//! ```
//! use modeseg::mma::threshold::{Leaders, Thresholding};
//! use modeseg::ndarray::array;
//!
//! let values = array![[26_u8, 30, 134, 138, 82], [23, 29, 132, 133, 81]];
//! let groups = Leaders::within(5).starting_with(&[26, 80, 134]).group_values(&values)?;
//! assert_eq!(groups, array![[1, 1, 3, 3, 2], [1, 1, 3, 3, 2]]);
//! # Ok::<(), modeseg::Error>(())
//! ```

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt::Debug;

use ndarray::{Array, ArrayRef, Dimension};

use super::Histogram;
use crate::error::Result;
use crate::raster::Sample;

/// Forms a channel's first groups. [`Mma::thresholding`](crate::Mma::thresholding) takes any
/// implementation.
pub trait Thresholding: Any + Debug + Send + Sync {
    /// Gives each level a tag. Levels with equal tags form a group, and the tags of levels that do
    /// not occur are ignored.
    fn tag(&self, histogram: &Histogram) -> [usize; 256];

    /// The group of each value, numbered from 1 in the order of the tags. NaN and infinities get 0.
    ///
    /// # Errors
    /// As [`Histogram::of_values`].
    fn group_values<A: Sample, D: Dimension>(
        &self,
        values: &ArrayRef<A, D>,
    ) -> Result<Array<u32, D>>
    where
        Self: Sized,
    {
        let histogram = Histogram::of_values(values)?;
        histogram.membership(values, &groups(self, &histogram))
    }
}

/// The levels of each group that has pixels, in the order of the tags.
pub(super) fn groups(thresholding: &dyn Thresholding, histogram: &Histogram) -> Vec<Vec<u8>> {
    let tags = thresholding.tag(histogram);
    let mut groups = BTreeMap::<usize, Vec<u8>>::new();
    for level in histogram.levels() {
        groups.entry(tags[usize::from(level)]).or_default().push(level);
    }
    groups.into_values().collect()
}

/// The order in which [`Leaders`] visits the levels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Order {
    /// As they first occur, like the paper. Mirroring an image changes the result.
    #[default]
    Raster,
    /// Most frequent first, and the lowest on a tie. The result depends on the counts alone.
    Frequency,
}

/// The paper's rule: a level joins the earliest group whose leader is within the threshold, or
/// else leads a new group.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Leaders {
    pub(crate) threshold: u8,
    pub(crate) order: Order,
    pub(crate) given: Vec<u8>,
}

impl Leaders {
    /// With this threshold, in levels. The default is the paper's 5.
    pub fn within(threshold: u8) -> Self {
        Self { threshold, order: Order::default(), given: Vec::new() }
    }

    /// Sets the order of the scan.
    pub fn order(self, order: Order) -> Self {
        Self { order, ..self }
    }

    /// Makes these levels the first leaders.
    pub fn starting_with(self, leaders: &[u8]) -> Self {
        Self { given: leaders.to_vec(), ..self }
    }
}

impl Default for Leaders {
    fn default() -> Self {
        Self::within(5)
    }
}

impl Thresholding for Leaders {
    fn tag(&self, histogram: &Histogram) -> [usize; 256] {
        let mut levels: Vec<u8> = histogram.levels().collect();
        levels.sort_by_cached_key(|&level| match self.order {
            Order::Raster => histogram.first_position(level).unwrap_or_default(),
            Order::Frequency => u64::MAX - histogram.count(level),
        });
        // A leader claims the levels within the threshold that no earlier one has.
        let (mut claims, mut leaders) = ([None; 256], 0);
        for (index, &level) in self.given.iter().chain(&levels).enumerate() {
            if index < self.given.len() || claims[usize::from(level)].is_none() {
                for near in
                    level.saturating_sub(self.threshold)..=level.saturating_add(self.threshold)
                {
                    claims[usize::from(near)].get_or_insert(leaders);
                }
                leaders += 1;
            }
        }
        claims.map(Option::unwrap_or_default)
    }
}
