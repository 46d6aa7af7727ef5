//! Merging, dropping and picking regions.

use ndarray::ArrayD;

use super::{RegionGraph, Segmentation, UnionFind, absorb_small};
use crate::control::Control;
use crate::error::{Error, Result, check_between};
use crate::exec::{Exec, uncancelled};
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
    pub fn filter(&self, keep: impl FnMut(u32) -> bool) -> Self {
        uncancelled(self.filter_with(keep, &Control::new()))
    }

    /// [`filter`](Self::filter) under a [`Control`].
    ///
    /// # Errors
    /// [`Error::Cancelled`].
    pub fn filter_with(
        &self,
        mut keep: impl FnMut(u32) -> bool,
        control: &Control<'_>,
    ) -> Result<Self> {
        let dropped = (1..=self.count() as u32).filter(|&label| !keep(label));
        self.join(false, control, |_| Ok(dropped.map(|label| (label, 0)).collect()))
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
    pub fn merge_where(&self, merges: impl FnMut(u32, u32) -> bool) -> Self {
        uncancelled(self.merge_where_with(merges, &Control::new()))
    }

    /// [`merge_where`](Self::merge_where) under a [`Control`].
    ///
    /// # Errors
    /// [`Error::Cancelled`].
    pub fn merge_where_with(
        &self,
        mut merges: impl FnMut(u32, u32) -> bool,
        control: &Control<'_>,
    ) -> Result<Self> {
        self.join(true, control, |graph| {
            Ok(graph
                .iter()
                .flat_map(RegionGraph::borders)
                .map(|(a, b, _)| (a, b))
                .filter(|&(a, b)| merges(a, b))
                .collect())
        })
    }

    /// Merges these pairs of regions.
    ///
    /// # Errors
    /// [`Error::Parameter`] for a pair that does not touch, since regions are connected.
    pub fn merge(&self, pairs: impl IntoIterator<Item = (u32, u32)>) -> Result<Self> {
        self.merge_with(pairs, &Control::new())
    }

    /// [`merge`](Self::merge) under a [`Control`].
    ///
    /// # Errors
    /// Also [`Error::Cancelled`].
    pub fn merge_with(
        &self,
        pairs: impl IntoIterator<Item = (u32, u32)>,
        control: &Control<'_>,
    ) -> Result<Self> {
        self.join(true, control, |graph| {
            let touch = |a, b| {
                graph.iter().any(|graph| {
                    graph.neighbours(a).binary_search_by_key(&b, |&(label, _)| label).is_ok()
                })
            };
            let refusal = |pair| {
                Error::parameter(
                    "a pair to merge",
                    format!("{pair:?}"),
                    "the labels of two regions that touch",
                )
            };
            pairs
                .into_iter()
                .map(|pair @ (a, b)| if touch(a, b) { Ok(pair) } else { Err(refusal(pair)) })
                .collect()
        })
    }

    /// Merges each region of under `min_size` pixels into the neighbour whose mean in `raster` is
    /// nearest, until only islands are that small. Pixels that `raster` leaves out count for sizes, but
    /// not for means.
    ///
    /// # Errors
    /// [`Error::Shape`] unless `raster` has the labels' shape.
    pub fn absorb_small(&self, raster: &Raster<'_>, min_size: usize) -> Result<Self> {
        self.absorb_small_with(raster, min_size, &Control::new())
    }

    /// [`absorb_small`](Self::absorb_small) under a [`Control`].
    ///
    /// # Errors
    /// Also [`Error::Cancelled`].
    pub fn absorb_small_with(
        &self,
        raster: &Raster<'_>,
        min_size: usize,
        control: &Control<'_>,
    ) -> Result<Self> {
        Exec::run(control, |exec| {
            let exec = exec.part(1.0 / 3.0);
            let mut runs = self.runs_over(raster, exec)?;
            let sizes = Some(runs.sizes());
            absorb_small(&mut runs, raster, sizes, min_size, exec)?;
            Self::from_runs(&runs, raster.find_ranges(exec.part(0.0))?, exec)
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

    /// Joins the `pairs`, which are chosen from the graph if they `need_graph`.
    fn join(
        &self,
        need_graph: bool,
        control: &Control<'_>,
        pairs: impl FnOnce(Option<RegionGraph>) -> Result<Vec<(u32, u32)>>,
    ) -> Result<Self> {
        Exec::run(control, |exec| {
            let exec = exec.part(1.0 / 3.0);
            let mut runs = self.view().pieces(exec)?;
            let graph = need_graph
                .then(|| RegionGraph::of_runs(&runs, (0..=runs.count).collect(), [1.0; 3], exec));
            let mut sets = UnionFind::new(runs.count.max(self.count() as u32));
            pairs(graph.transpose()?.map(|(graph, _)| graph))?
                .into_iter()
                .for_each(|(a, b)| sets.join(a, b));
            let (table, count) = sets.number();
            runs.relabel(&table, count);
            Self::from_runs(&runs, self.ranges(), exec)
        })
    }
}
