//! Merging, dropping and picking regions.

use ndarray::ArrayD;

use super::{Segmentation, UnionFind, absorb_small};
use crate::control::Control;
use crate::error::{Error, Result, check_between};
use crate::exec::Exec;
use crate::raster::Raster;

/// Each of these takes time linear in the pixels, and numbers its result anew from 1.
impl Segmentation {
    /// Keeps the regions whose label passes `keep`. The others' pixels get label 0.
    ///
    /// ```
    /// use modeseg::{Raster, ndarray::array};
    ///
    /// let pixels = array![[0_u8, 90, 90, 250, 250]];
    /// let raster = Raster::grey(&pixels)?;
    /// let regions = modeseg::segment(&raster)?;
    /// let stats = regions.measure(&raster)?;
    /// assert_eq!(regions.filter(|label| stats[label].area() > 1.0).as_slice(), [0, 1, 1, 2, 2]);
    /// # Ok::<(), modeseg::Error>(())
    /// ```
    #[must_use]
    pub fn filter(&self, mut keep: impl FnMut(u32) -> bool) -> Self {
        self.join((1..=self.count() as u32).filter(|&label| !keep(label)).map(|label| (label, 0)))
    }

    /// Merges each pair of touching regions whose labels, the lower first, pass `merges`.
    ///
    /// ```
    /// use modeseg::{Raster, ndarray::array};
    ///
    /// let pixels = array![[0_u8, 200, 250, 0]];
    /// let raster = Raster::grey(&pixels)?;
    /// let regions = modeseg::segment(&raster)?;
    /// let stats = regions.measure(&raster)?;
    /// let alike = |a: u32, b: u32| (stats[a].mean()[0] - stats[b].mean()[0]).abs() < 60.0;
    /// assert_eq!(regions.merge_where(alike).as_slice(), [1, 2, 2, 3]);
    /// assert_eq!(regions.merge([(4, 3)])?.as_slice(), [1, 2, 3, 3]);
    /// # Ok::<(), modeseg::Error>(())
    /// ```
    #[must_use]
    pub fn merge_where(&self, mut merges: impl FnMut(u32, u32) -> bool) -> Self {
        self.join(self.graph().borders().map(|(a, b, _)| (a, b)).filter(|&(a, b)| merges(a, b)))
    }

    /// Merges these pairs of regions.
    ///
    /// # Errors
    /// [`Error::Parameter`] for a pair that does not touch, since regions are connected.
    pub fn merge(&self, pairs: impl IntoIterator<Item = (u32, u32)>) -> Result<Self> {
        let (graph, pairs) = (self.graph(), Vec::from_iter(pairs));
        let touch =
            |a, b| graph.neighbours(a).binary_search_by_key(&b, |&(label, _)| label).is_ok();
        match pairs.iter().find(|&&(a, b)| !touch(a, b)) {
            Some(pair) => Err(Error::parameter(
                "a pair to merge",
                format!("{pair:?}"),
                "the labels of two regions that touch",
            )),
            None => Ok(self.join(pairs.into_iter())),
        }
    }

    /// Merges each region of under `min_size` pixels into the neighbour whose mean in `raster` is
    /// nearest, until only islands are that small. Pixels that `raster` leaves out count for sizes, but
    /// not for means.
    ///
    /// # Errors
    /// [`Error::Shape`] unless `raster` has the labels' shape.
    pub fn absorb_small(&self, raster: &Raster<'_>, min_size: usize) -> Result<Self> {
        Exec::run(&Control::new(), |exec| {
            let mut runs = self.runs_over(raster, exec)?;
            let sizes = Some(runs.sizes());
            absorb_small(&mut runs, raster, sizes, min_size, exec)?;
            Self::from_runs(&runs, raster.find_ranges(exec)?, exec)
        })
    }

    /// Which pixels have `label`. For many regions, compare the labels within each one's
    /// [`bounds`](crate::Region::bounds) instead.
    ///
    /// # Errors
    /// [`Error::Parameter`] if `label` is above [`count`](Self::count).
    pub fn mask(&self, label: u32) -> Result<ArrayD<bool>> {
        check_between("the label", label as usize, 0, self.count())?;
        Ok(self.labels.mapv(|pixel| pixel == label))
    }

    fn join(&self, pairs: impl Iterator<Item = (u32, u32)>) -> Self {
        Exec::run_to_end(|exec| {
            let mut runs = self.view().pieces(exec)?;
            let mut sets = UnionFind::new(runs.count.max(self.count() as u32));
            pairs.for_each(|(a, b)| sets.join(a, b));
            let (table, count) = sets.number();
            runs.relabel(&table, count);
            Self::from_runs(&runs, self.ranges(), exec)
        })
    }
}
