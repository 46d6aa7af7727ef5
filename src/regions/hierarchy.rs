//! Nested segmentations, from the finest to one region per island.

use std::fmt;
use std::ops::RangeInclusive;

use ndarray::{ArrayD, ArrayViewMutD};

use super::union_find::UnionFind;
use super::{Runs, Segmentation, Summary};
use crate::error::{Result, check_between};
use crate::exec::Exec;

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
}

impl Hierarchy {
    /// The level at which [`SupTree`](crate::SupTree) cuts.
    pub const DEFAULT_LEVEL: f64 = 0.5;

    /// `merges` come after those that made their regions, and at no lower level.
    pub(crate) fn new(leaves: Runs, mut merges: Vec<Merge>, summary: Summary) -> Self {
        merges.sort_by(|a, b| a.level.total_cmp(&b.level));
        Self { leaves, merges, summary }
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
        check_between("the level", level, 0.0, 1.0)?;
        Ok(self.after(self.merges_up_to(level)))
    }

    /// Exactly `count` regions.
    ///
    /// # Errors
    /// [`Error::Parameter`](crate::Error::Parameter) unless `count` is within
    /// [`counts`](Self::counts). [`SupTree::leaves`](crate::SupTree::leaves) raises the top.
    pub fn cut_to(&self, count: usize) -> Result<Segmentation> {
        Ok(self.after(self.merges_down_to(count)?))
    }

    /// For each pixel, the level at which it comes to share a region with its neighbours to the left,
    /// above and in the slice before. It is 0 inside a leaf and at left-out pixels, so the borders of
    /// `cut(level)` are where it exceeds `level`.
    pub fn border_strength(&self) -> ArrayD<f32> {
        let (grid, ancestors) = (self.leaves.grid, CommonAncestors::new(self));
        let mut strength = ArrayD::<f32>::zeros(grid.shape());
        for (line, pixels) in
            strength.as_slice_mut().unwrap_or_default().chunks_exact_mut(grid.width()).enumerate()
        {
            self.leaves.for_each_contact(line, |contact| {
                if let Some(merge) = ancestors.of(contact.labels) {
                    pixels[contact.columns]
                        .iter_mut()
                        .for_each(|pixel| *pixel = pixel.max(self.merges[merge].level));
                }
            });
        }
        strength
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
            None => self.merges_up_to(Self::DEFAULT_LEVEL),
        };
        self.write(merges, labels, exec)
    }

    fn merges_down_to(&self, count: usize) -> Result<usize> {
        let (islands, leaves) = self.counts().into_inner();
        check_between("the number of regions", count, islands, leaves)?;
        Ok(leaves - count)
    }

    fn merges_up_to(&self, level: f64) -> usize {
        self.merges.partition_point(|merge| f64::from(merge.level) <= level)
    }

    fn after(&self, merges: usize) -> Segmentation {
        let (grid, mut labels) = (self.leaves.grid, ArrayD::zeros(self.leaves.grid.shape()));
        let summary = Exec::run_to_end(|exec| self.write(merges, labels.view_mut(), exec));
        Segmentation { grid, labels, summary }
    }

    fn write(
        &self,
        merges: usize,
        labels: ArrayViewMutD<'_, u32>,
        exec: Exec<'_>,
    ) -> Result<Summary> {
        let (table, count) = regions_after(&self.leaves, &self.merges[..merges]);
        // Long runs are painted several times faster than the leaves' short ones.
        let mut regions = self.leaves.clone();
        regions.relabel(&table, count);
        regions.paint(labels, exec, |label| label)?;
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

/// Which merge unites any two leaves. Each root is hung under that of more leaves, so paths are short.
struct CommonAncestors {
    /// The merge that hung a leaf under another, and that other.
    above: Vec<Option<(usize, u32)>>,
}

impl CommonAncestors {
    fn new(hierarchy: &Hierarchy) -> Self {
        let entries = hierarchy.leaves.count as usize + 1;
        let (mut above, mut weights) = (vec![None; entries], vec![1_u32; entries]);
        for (index, merge) in hierarchy.merges.iter().enumerate() {
            let mut roots = merge.leaves.map(|mut leaf| {
                while let Some((_, parent)) = above[leaf as usize] {
                    leaf = parent;
                }
                leaf as usize
            });
            roots.sort_by_key(|&root| weights[root]);
            above[roots[0]] = Some((index, roots[1] as u32));
            weights[roots[1]] += weights[roots[0]];
        }
        Self { above }
    }

    fn of(&self, [mut a, mut b]: [u32; 2]) -> Option<usize> {
        let mut latest = None;
        while a != b {
            let step = |leaf: u32| self.above[leaf as usize];
            if step(a).is_none() || step(b).is_some_and(|theirs| Some(theirs) < step(a)) {
                (a, b) = (b, a);
            }
            let (merge, parent) = step(a)?;
            (latest, a) = (Some(merge), parent);
        }
        latest
    }
}
