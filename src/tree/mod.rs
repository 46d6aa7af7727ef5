//! SupTree: the self-updating process on regions.

mod basins;
mod choice;
mod cost;
mod drawn;
mod graph;
mod leaves;
mod measures;
mod merge;
mod palette;
mod planes;
mod prominence;
mod sketch;
mod sums;
mod survey;
mod texture;
#[cfg(all(test, feature = "io"))]
mod tuning;

use ndarray::ArrayViewMutD;

use self::basins::Basins;
use self::cost::WEIGHTS;
use self::drawn::Drawn;
use self::graph::Graph;
use self::sketch::Sketch;
use crate::control::Control;
use crate::error::{Result, check_shape};
use crate::exec::Exec;
use crate::raster::Raster;
use crate::regions::{Hierarchy, Runs, Segmentation, Segmenter, Summary};

/// The default method: finds a picture's objects with no parameter to choose.
///
/// A few SUP steps flatten noise, the picture is cut into a few thousand leaves, and these merge in
/// the order in which the process would bring them together. Graphics in flat colours keep every
/// edge. The result depends little on the resolution, and time is linear in the pixels.
///
/// ```
/// use modeseg::{Raster, Segmenter, SupTree, ndarray::Array2};
///
/// let disc = |(y, x): (usize, usize)| y.abs_diff(40).pow(2) + x.abs_diff(50).pow(2) < 500;
/// let grain = |(y, x): (usize, usize)| ((7 * x + 13 * y) % 17) as u8;
/// let pixels = Array2::from_shape_fn((80, 100), |at| if disc(at) { 160 } else { 80 } + grain(at));
/// let raster = Raster::grey(&pixels)?;
///
/// assert_eq!(SupTree::new().segment(&raster)?.count(), 2);
/// let superpixels = SupTree::new().leaves(300).hierarchy(&raster)?.cut_to(100)?;
/// assert_eq!(superpixels.count(), 100);
/// # Ok::<(), modeseg::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct SupTree {
    pub(crate) min_size: usize,
    pub(crate) leaves: usize,
}

/// The fewest cells that describe a region well.
const CELLS_PER_REGION: usize = 16;

impl SupTree {
    /// The defaults: no smallest size, and the leaves that the picture has by itself.
    pub fn new() -> Self {
        Self { min_size: 1, leaves: 1 }
    }

    /// Sets the smallest region, in pixels. It applies to the leaves, so it holds in every cut.
    pub fn min_size(self, min_size: usize) -> Self {
        Self { min_size, ..self }
    }

    /// Asks for at least this many leaves, before the smallest size applies, or one per pixel if
    /// there are fewer. A photograph has about 3,000 by itself, and a drawing one per shape.
    pub fn leaves(self, leaves: usize) -> Self {
        Self { leaves, ..self }
    }

    /// The whole order of merges, to cut at any level or count.
    ///
    /// # Errors
    /// None at present.
    pub fn hierarchy(&self, raster: &Raster<'_>) -> Result<Hierarchy> {
        self.hierarchy_with(raster, &Control::new())
    }

    /// [`hierarchy`](Self::hierarchy) under a [`Control`].
    ///
    /// # Errors
    /// Also [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn hierarchy_with(&self, raster: &Raster<'_>, control: &Control<'_>) -> Result<Hierarchy> {
        Exec::run(control, |exec| {
            self.grow(self.graph(raster, exec.part(0.8))?, raster, true, exec.part(0.2))
        })
    }

    /// A hierarchy whose leaves are the regions of `start`, which any method may have made.
    ///
    /// ```
    /// use modeseg::{Mma, Raster, Segmenter, SupTree, ndarray::Array2};
    ///
    /// let ramp = Array2::from_shape_fn((20, 256), |(_, x)| x as u8);
    /// let raster = Raster::grey(&ramp)?;
    /// let bands = Mma::new().segment(&raster)?;
    /// assert_eq!(SupTree::new().hierarchy_over(&bands, &raster)?.counts(), 1..=16);
    /// # Ok::<(), modeseg::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) unless `raster` has the labels' shape.
    pub fn hierarchy_over(&self, start: &Segmentation, raster: &Raster<'_>) -> Result<Hierarchy> {
        self.hierarchy_over_with(start, raster, &Control::new())
    }

    /// [`hierarchy_over`](Self::hierarchy_over) under a [`Control`].
    ///
    /// # Errors
    /// Also [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn hierarchy_over_with(
        &self,
        start: &Segmentation,
        raster: &Raster<'_>,
        control: &Control<'_>,
    ) -> Result<Hierarchy> {
        Exec::run(control, |exec| {
            let exec = exec.part(0.2);
            let leaves = start.runs_over(raster, exec)?;
            let sketch =
                Sketch::new(raster, CELLS_PER_REGION.saturating_mul(leaves.count as usize), exec)?;
            let graph =
                Graph::new(&leaves, raster, &sketch, &sketch.cues(raster, exec)?, None, exec)?;
            self.grow((leaves, graph), raster, true, exec)
        })
    }

    fn graph(&self, raster: &Raster<'_>, exec: Exec<'_>) -> Result<(Runs, Graph)> {
        let sketch = Sketch::new(
            raster,
            basins::CELLS_PER_BASIN.saturating_mul(self.leaves),
            exec.part(0.3),
        )?;
        let basins = || Basins::new(&sketch, self.leaves, exec.part(0.1));
        let rest =
            || Ok((sketch.cues(raster, exec.part(0.1))?, Drawn::find(raster, exec.part(0.05))?));
        let (basins, (cues, drawn)) = exec.sized(8 * sketch.grid().pixels()).join(basins, rest)?;
        let leaves = leaves::find(raster, &sketch, &basins, &drawn, exec.part(0.3))?;
        let leaves = leaves::split_largest(leaves, self.leaves, exec.part(0.0))?;
        let graph = Graph::new(
            &leaves,
            raster,
            &sketch,
            &cues,
            Some(&drawn).filter(|drawn| !drawn.is_empty()),
            exec.part(0.15),
        )?;
        Ok((leaves, graph))
    }

    /// Merges up to the default cut, and beyond it if the `whole` hierarchy is wanted.
    fn grow(
        &self,
        (leaves, mut graph): (Runs, Graph),
        raster: &Raster<'_>,
        whole: bool,
        exec: Exec<'_>,
    ) -> Result<Hierarchy> {
        let mut merges = Vec::with_capacity(leaves.count as usize);
        graph.merge_up_to(0.0, &WEIGHTS, &mut merges, exec.part(0.9))?;
        if whole {
            graph.merge_up_to(f32::MAX, &WEIGHTS, &mut merges, exec.part(0.1))?;
        }
        Ok(Hierarchy::new(leaves, merges, raster.find_ranges(exec.part(0.0))?)
            .with_min_size(self.min_size))
    }
}

impl Default for SupTree {
    fn default() -> Self {
        Self::new()
    }
}

impl Segmenter for SupTree {
    fn segment_into(
        &self,
        raster: &Raster<'_>,
        labels: ArrayViewMutD<'_, u32>,
        control: &Control<'_>,
    ) -> Result<Summary> {
        check_shape("the labels", labels.shape(), raster.shape())?;
        Exec::run(control, |exec| {
            let hierarchy = self.grow(
                self.graph(raster, exec.part(0.8))?,
                raster,
                self.min_size > 1,
                exec.part(0.15),
            )?;
            hierarchy.write_default_cut(labels, exec.part(0.05))
        })
    }
}

/// Finds the objects of `raster` with [`SupTree`] and its defaults.
///
/// ```
/// use modeseg::{Raster, ndarray::array};
///
/// let pixels = array![[0_u8, 0, 255], [0, 255, 255]];
/// let regions = modeseg::segment(&Raster::grey(&pixels)?)?;
/// assert_eq!(regions.labels(), array![[1, 1, 2], [1, 2, 2]].into_dyn());
/// # Ok::<(), modeseg::Error>(())
/// ```
///
/// # Errors
/// None at present.
pub fn segment(raster: &Raster<'_>) -> Result<Segmentation> {
    SupTree::new().segment(raster)
}
