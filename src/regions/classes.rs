//! Labels that need not be connected.

use std::hash::Hash;

use foldhash::HashMap;
use ndarray::{ArrayD, ArrayRef, ArrayViewD, Dimension};

use super::{LabelView, Runs, Segmentation};

use crate::control::Control;
use crate::error::Result;
use crate::exec::{Exec, uncancelled};
use crate::raster::{Grid, ValueRange};

/// Classes of pixels, such as tissues or kinds of land cover, each of any number of pieces.
///
/// They are labelled 1 to n in raster order of their first pixels, or by [`classify`](crate::classify) from dark
/// to bright. Left-out pixels have label 0.
///
/// ```
/// use modeseg::{Classes, ndarray::array};
///
/// let from_k_means = array![[0, 7, 0], [-1, 7, 0]];
/// let classes = Classes::from_labels(&from_k_means, Some(-1))?;
/// assert_eq!(classes.labels(), array![[1, 2, 1], [0, 2, 1]].into_dyn());
/// assert_eq!(classes.connected().labels(), array![[1, 2, 3], [0, 2, 3]].into_dyn());
/// # Ok::<(), modeseg::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Classes {
    labels: ArrayD<u32>,
    count: usize,
    ranges: Vec<ValueRange>,
}

/// Numbers keys from 1, in the order in which they first come.
pub(crate) struct Numbering<K>(HashMap<K, u32>);

impl<K: Eq + Hash> Numbering<K> {
    pub fn new() -> Self {
        Self(HashMap::default())
    }

    pub fn number(&mut self, key: K) -> u32 {
        let next = self.0.len() as u32 + 1;
        *self.0.entry(key).or_insert(next)
    }
}

impl Classes {
    /// Takes anyone's labels, with axes (y, x) or (z, y, x). Pixels labelled `ignore` are left out,
    /// and every other value, 0 included, is a class.
    ///
    /// # Errors
    /// [`Error::Empty`](crate::Error::Empty), or [`Error::Parameter`](crate::Error::Parameter)
    /// unless there are two or three axes.
    pub fn from_labels<L: Copy + Eq + Hash, D: Dimension>(
        labels: &ArrayRef<L, D>,
        ignore: Option<L>,
    ) -> Result<Self> {
        let grid = Grid::new(labels.shape())?;
        let (mut numbering, mut previous) = (Numbering::new(), (ignore, 0));
        let mut numbers = ArrayD::zeros(grid.shape());
        for (number, &label) in numbers.as_slice_mut().unwrap_or_default().iter_mut().zip(labels) {
            if previous.0 != Some(label) {
                previous =
                    (Some(label), if ignore == Some(label) { 0 } else { numbering.number(label) });
            }
            *number = previous.1;
        }
        Ok(Self { labels: numbers, count: numbering.0.len(), ranges: Vec::new() })
    }

    pub(crate) fn new(labels: ArrayD<u32>, count: usize, ranges: &[ValueRange]) -> Self {
        Self { labels, count, ranges: ranges.to_vec() }
    }

    /// From regions and the class of each, already in raster order and with 0 for label 0.
    pub(crate) fn from_runs(
        runs: &Runs,
        classes: &[u32],
        ranges: &[ValueRange],
        exec: Exec<'_>,
    ) -> Result<Self> {
        let labels = runs.to_array(exec, |label| classes[label as usize])?;
        let count = classes.iter().max().map_or(0, |&count| count as usize);
        Ok(Self::new(labels, count, ranges))
    }

    /// The number of classes, which is the highest label.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The labels, with axes (y, x) or (z, y, x).
    pub fn labels(&self) -> ArrayViewD<'_, u32> {
        self.labels.view()
    }

    /// The labels in raster order.
    pub fn as_slice(&self) -> &[u32] {
        self.labels.as_slice().unwrap_or_default()
    }

    /// The labels, without a copy.
    pub fn into_labels(self) -> ArrayD<u32> {
        self.labels
    }

    /// Makes a region of each connected piece of each class, in time linear in the pixels.
    pub fn connected(&self) -> Segmentation {
        uncancelled(self.connected_with(&Control::new()))
    }

    /// [`connected`](Self::connected) under a [`Control`].
    ///
    /// # Errors
    /// [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn connected_with(&self, control: &Control<'_>) -> Result<Segmentation> {
        Exec::run(control, |exec| {
            let exec = exec.part(0.5);
            let runs = LabelView::new(&self.labels)?.pieces(exec)?;
            Segmentation::from_runs(&runs, &self.ranges, exec)
        })
    }
}
