//! Nested segmentations, from the finest to one region per island.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::OnceLock;

use ndarray::{Array2, ArrayD, ArrayRef, ArrayViewMutD, Dimension};

use super::agglomerate::cost_of;
use super::ancestors::CommonAncestors;
use super::seeds::{self, LeafGraph};
use super::union_find::UnionFind;
use super::{LabelView, Runs, Segmentation, Summary};
use crate::control::Control;
use crate::error::{Result, check_between, check_shape};
use crate::exec::{Exec, uncancelled};

/// The union of the regions that two touching leaves are in.
#[derive(Clone, Copy)]
pub(crate) struct Merge {
    pub leaves: [u32; 2],
    pub level: f32,
}

/// Each leaf's region after `merges`, and the number of regions.
pub(crate) fn regions_after(leaves: &Runs, merges: &[Merge]) -> (Vec<u32>, u32) {
    let mut sets = UnionFind::new(leaves.count);
    merges.iter().for_each(|merge| sets.join(merge.leaves[0], merge.leaves[1]));
    sets.number()
}

/// An order in which regions merge. Build it once and cut it often: a cut takes about as long as
/// writing its labels, and any two cuts nest.
///
/// ```
/// use modeseg::{Raster, SupTree, ndarray::Array2};
///
/// let stripes = Array2::from_shape_fn((40, 60), |(_, x)| [20_u8, 50, 240][x / 20]);
/// let tree = SupTree::new().hierarchy(&Raster::grey(&stripes)?)?;
/// assert_eq!(tree.counts(), 1..=3);
///
/// let two = tree.cut_to(2)?;
/// assert_eq!([0, 20, 40].map(|x| two.labels()[[0, x]]), [1, 1, 2]);
/// # Ok::<(), modeseg::Error>(())
/// ```
#[derive(Clone)]
pub struct Hierarchy {
    leaves: Runs,
    /// By rising level.
    merges: Vec<Merge>,
    /// That of a cut, but for its count.
    summary: Summary,
    /// Each leaf's mean lightness and chroma, and their graph once seeds have needed it.
    colors: Vec<[f32; 3]>,
    graph: OnceLock<LeafGraph>,
}

impl Hierarchy {
    /// The level at which [`SupTree`](crate::SupTree) cuts.
    pub const DEFAULT_LEVEL: f64 = 0.5;

    /// `merges` come after those that made their regions, and at no lower level.
    pub(crate) fn new(leaves: Runs, mut merges: Vec<Merge>, summary: Summary) -> Self {
        merges.sort_by(|a, b| a.level.total_cmp(&b.level));
        Self { leaves, merges, summary, colors: Vec::new(), graph: OnceLock::new() }
    }

    /// Seeds need the colours that `measure` gives the leaves.
    pub(crate) fn with_colors(
        self,
        measure: impl FnOnce(&Runs) -> Result<Vec<[f32; 3]>>,
    ) -> Result<Self> {
        Ok(Self { colors: measure(&self.leaves)?, ..self })
    }

    /// Makes at once every merge that takes in a region of under `min_size` pixels.
    pub(crate) fn with_min_size(mut self, min_size: usize) -> Self {
        if min_size <= 1 {
            return self;
        }
        let (mut sizes, mut regions) = (self.leaves.sizes(), UnionFind::new(self.leaves.count));
        let mut leaves = UnionFind::new(self.leaves.count);
        self.merges.retain(|merge| {
            let [a, b] = merge.leaves.map(|leaf| regions.root(leaf) as usize);
            let is_early = (sizes[a].min(sizes[b]) as usize) < min_size;
            sizes[a.min(b)] = sizes[a] + sizes[b];
            regions.join(a as u32, b as u32);
            if is_early {
                leaves.join(merge.leaves[0], merge.leaves[1]);
            }
            !is_early
        });
        let (table, count) = leaves.number();
        self.leaves.relabel(&table, count);
        self.merges
            .iter_mut()
            .for_each(|merge| merge.leaves = merge.leaves.map(|leaf| table[leaf as usize]));
        self
    }

    /// The numbers of regions that a cut can have: from that of the islands to that of the leaves.
    pub fn counts(&self) -> RangeInclusive<usize> {
        let leaves = self.leaves.count as usize;
        leaves - self.merges.len()..=leaves
    }

    /// The regions at a `level` from 0, which gives the leaves, to 1, which gives the islands.
    ///
    /// Levels are comparable between images of one subject and a given
    /// [size](crate::SupTree::size). Their scale may change between versions.
    ///
    /// # Errors
    /// [`Error::Parameter`](crate::Error::Parameter) unless `level` is from 0 to 1.
    pub fn cut(&self, level: f64) -> Result<Segmentation> {
        self.cut_with(level, &Control::new())
    }

    /// [`cut`](Self::cut) under a [`Control`].
    ///
    /// # Errors
    /// Also [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn cut_with(&self, level: f64, control: &Control<'_>) -> Result<Segmentation> {
        self.after(self.merges_up_to(level)?, control)
    }

    /// [`cut_with`](Self::cut_with) into your own buffer, which may have any strides.
    ///
    /// # Errors
    /// Also [`Error::Shape`](crate::Error::Shape) unless `labels` has the raster's shape.
    pub fn cut_into(
        &self,
        level: f64,
        labels: ArrayViewMutD<'_, u32>,
        control: &Control<'_>,
    ) -> Result<Summary> {
        Exec::run(control, |exec| self.write_level(level, labels, exec))
    }

    /// Exactly `count` regions.
    ///
    /// # Errors
    /// [`Error::Parameter`](crate::Error::Parameter) unless `count` is within
    /// [`counts`](Self::counts). [`SupTree::leaves`](crate::SupTree::leaves) raises the top.
    pub fn cut_to(&self, count: usize) -> Result<Segmentation> {
        self.cut_to_with(count, &Control::new())
    }

    /// [`cut_to`](Self::cut_to) under a [`Control`].
    ///
    /// # Errors
    /// Also [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn cut_to_with(&self, count: usize, control: &Control<'_>) -> Result<Segmentation> {
        self.after(self.merges_down_to(count)?, control)
    }

    /// [`cut_to_with`](Self::cut_to_with) into your own buffer, which may have any strides.
    ///
    /// # Errors
    /// Also [`Error::Shape`](crate::Error::Shape) unless `labels` has the raster's shape.
    pub fn cut_to_into(
        &self,
        count: usize,
        labels: ArrayViewMutD<'_, u32>,
        control: &Control<'_>,
    ) -> Result<Summary> {
        Exec::run(control, |exec| self.write_cut(Some(count), labels, exec))
    }

    /// Gives every pixel the value of one of the `seeds`, which are clicks or strokes of any values on a
    /// ground of 0. Each seed keeps its own value, and left-out pixels get 0. For a photograph this takes a
    /// few milliseconds, so it can follow every stroke.
    ///
    /// ```
    /// use modeseg::{Raster, SupTree, ndarray::Array2};
    ///
    /// let stripes = Array2::from_shape_fn((40, 60), |(_, x)| [20_u8, 50, 240][x / 20]);
    /// let tree = SupTree::new().hierarchy(&Raster::grey(&stripes)?)?;
    /// let mut seeds = Array2::zeros((40, 60));
    /// (seeds[[5, 5]], seeds[[5, 55]]) = (7, 9);
    /// let values = tree.cut_by_seeds(&seeds)?;
    /// assert_eq!([0, 20, 40].map(|x| values[[30, x]]), [7, 7, 9]);
    /// # Ok::<(), modeseg::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) unless `seeds` has the raster's shape, and
    /// [`Error::Parameter`](crate::Error::Parameter) if none lies on a valid pixel.
    pub fn cut_by_seeds<D: Dimension>(&self, seeds: &ArrayRef<u32, D>) -> Result<ArrayD<u32>> {
        let mut values = ArrayD::zeros(self.leaves.grid.shape());
        self.cut_by_seeds_into(seeds, values.view_mut(), &Control::new()).map(|()| values)
    }

    /// [`cut_by_seeds`](Self::cut_by_seeds) into your own buffer, under a [`Control`].
    ///
    /// # Errors
    /// Also if `values` has another shape, and [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn cut_by_seeds_into<D: Dimension>(
        &self,
        seeds: &ArrayRef<u32, D>,
        values: ArrayViewMutD<'_, u32>,
        control: &Control<'_>,
    ) -> Result<()> {
        check_shape("the seeds", seeds.shape(), self.leaves.grid.shape())?;
        check_shape("the labels", values.shape(), self.leaves.grid.shape())?;
        Exec::run(control, |exec| {
            let graph = match self.graph.get() {
                Some(graph) => graph,
                None => {
                    let ancestors = self.ancestors();
                    let cost = |leaves| {
                        ancestors
                            .of(leaves)
                            .map_or(f32::MAX, |merge| cost_of(self.merges[merge].level))
                    };
                    let graph =
                        LeafGraph::new(&self.leaves, self.colors.clone(), cost, exec.part(0.0))?;
                    self.graph.get_or_init(|| graph)
                }
            };
            seeds::spread(&self.leaves, graph, LabelView::new(seeds)?, values, exec)
        })
    }

    /// The merges in the form of SciPy's `linkage`: a row for each, with two clusters, the level, and the
    /// number of leaves that they have together. Cluster `i` is the leaf of label `i + 1` in `cut(0.0)`,
    /// and row `r` makes the cluster `r` plus the number of leaves. Islands, which never merge, are joined
    /// last, at level 2.
    ///
    /// ```
    /// use modeseg::{Raster, SupTree, ndarray::Array2};
    ///
    /// let stripes = Array2::from_shape_fn((40, 60), |(_, x)| [20_u8, 50, 240][x / 20]);
    /// let linkage = SupTree::new().hierarchy(&Raster::grey(&stripes)?)?.linkage();
    /// assert_eq!([0, 1, 3].map(|column| linkage[[1, column]]), [2.0, 3.0, 3.0]);
    /// # Ok::<(), modeseg::Error>(())
    /// ```
    pub fn linkage(&self) -> Array2<f64> {
        let leaves = self.leaves.count;
        let (mut sets, mut rows) = (UnionFind::new(leaves), Vec::new());
        // Each root's cluster, and its number of leaves.
        let mut clusters = Vec::from_iter((0..=leaves).map(|leaf| [f64::from(leaf) - 1.0, 1.0]));
        let islands = (2..=leaves).map(|leaf| Merge { leaves: [1, leaf], level: 2.0 });
        for merge in self.merges.iter().copied().chain(islands) {
            let [a, b] = merge.leaves.map(|leaf| sets.root(leaf));
            if a != b {
                let ([ours, our_leaves], [theirs, their_leaves]) =
                    (clusters[a as usize], clusters[b as usize]);
                sets.join(a, b);
                clusters[a.min(b) as usize] =
                    [f64::from(leaves) + rows.len() as f64, our_leaves + their_leaves];
                rows.push([
                    ours.min(theirs),
                    ours.max(theirs),
                    merge.level.into(),
                    our_leaves + their_leaves,
                ]);
            }
        }
        rows.into()
    }

    fn ancestors(&self) -> CommonAncestors {
        CommonAncestors::new(self.leaves.count, self.merges.iter().map(|merge| merge.leaves))
    }

    /// For each pixel, the level at which it comes to share a region with its neighbours to the left,
    /// above and in the slice before. It is 0 inside a leaf and at left-out pixels, so the borders of
    /// `cut(level)` are where it exceeds `level`.
    pub fn border_strength(&self) -> ArrayD<f32> {
        uncancelled(self.border_strength_with(&Control::new()))
    }

    /// [`border_strength`](Self::border_strength) under a [`Control`].
    ///
    /// # Errors
    /// [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn border_strength_with(&self, control: &Control<'_>) -> Result<ArrayD<f32>> {
        Exec::run(control, |exec| {
            let (grid, ancestors) = (self.leaves.grid, self.ancestors());
            let mut strength = ArrayD::<f32>::zeros(grid.shape());
            for (line, pixels) in strength
                .as_slice_mut()
                .unwrap_or_default()
                .chunks_exact_mut(grid.width())
                .enumerate()
            {
                self.leaves.for_each_contact(line, |contact| {
                    if let Some(merge) = ancestors.of(contact.labels) {
                        pixels[contact.columns]
                            .iter_mut()
                            .for_each(|pixel| *pixel = pixel.max(self.merges[merge].level));
                    }
                });
                exec.tick(grid.lines())?;
            }
            Ok(strength)
        })
    }

    /// Writes the cut to `count` regions, or else the default one.
    pub(crate) fn write_cut(
        &self,
        count: Option<usize>,
        labels: ArrayViewMutD<'_, u32>,
        exec: Exec<'_>,
    ) -> Result<Summary> {
        let merges = match count {
            Some(count) => self.merges_down_to(count)?,
            None => self.merges_up_to(Self::DEFAULT_LEVEL)?,
        };
        self.write(merges, labels, exec)
    }

    pub(crate) fn write_level(
        &self,
        level: f64,
        labels: ArrayViewMutD<'_, u32>,
        exec: Exec<'_>,
    ) -> Result<Summary> {
        self.write(self.merges_up_to(level)?, labels, exec)
    }

    fn merges_down_to(&self, count: usize) -> Result<usize> {
        let (islands, leaves) = self.counts().into_inner();
        check_between("the number of regions", count, islands, leaves)?;
        Ok(leaves - count)
    }

    fn merges_up_to(&self, level: f64) -> Result<usize> {
        check_between("the level", level, 0.0, 1.0)?;
        Ok(self.merges.partition_point(|merge| f64::from(merge.level) <= level))
    }

    fn after(&self, merges: usize, control: &Control<'_>) -> Result<Segmentation> {
        let (grid, mut labels) = (self.leaves.grid, ArrayD::zeros(self.leaves.grid.shape()));
        let summary = Exec::run(control, |exec| self.write(merges, labels.view_mut(), exec))?;
        Ok(Segmentation { grid, labels, summary })
    }

    fn write(
        &self,
        merges: usize,
        labels: ArrayViewMutD<'_, u32>,
        exec: Exec<'_>,
    ) -> Result<Summary> {
        check_shape("the labels", labels.shape(), self.leaves.grid.shape())?;
        let (table, count) = regions_after(&self.leaves, &self.merges[..merges]);
        self.leaves.paint_merged(labels, exec, &table)?;
        Ok(self.summary.with_count(count as usize))
    }
}

impl fmt::Debug for Hierarchy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hierarchy")
            .field("shape", &self.leaves.grid.shape())
            .field("counts", &self.counts())
            .finish()
    }
}
