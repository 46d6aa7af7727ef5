//! The result of every method.

use ndarray::{ArrayD, ArrayViewD, ArrayViewMutD};

use super::{LabelView, Measurements, Outlines, RegionGraph, Runs, Summary};
use crate::control::Control;
use crate::error::{Result, check_not_empty, check_shape};
use crate::exec::Exec;
use crate::raster::{Grid, Raster, ValueRange};
use crate::subject::Subject;

/// Connected regions, labelled 1 to n in raster order of their first pixels. Left-out pixels have
/// label 0. Two are equal if their labels and their [`ranges`](Self::ranges) are.
///
/// ```
/// use modeseg::{Mma, Raster, Segmenter, ndarray::array};
///
/// let pixels = array![[10_u8, 12, 200, 11], [11, 202, 201, 10]];
/// let regions = Mma::new().segment(&Raster::grey(&pixels)?)?;
/// assert_eq!(regions.count(), 3);
/// assert_eq!(regions.labels(), array![[1, 1, 2, 3], [1, 2, 2, 3]].into_dyn());
/// # Ok::<(), modeseg::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Segmentation {
    pub(crate) grid: Grid,
    pub(crate) labels: ArrayD<u32>,
    pub(crate) summary: Summary,
}

impl PartialEq for Segmentation {
    fn eq(&self, other: &Self) -> bool {
        self.labels == other.labels && self.ranges() == other.ranges()
    }
}

impl Segmentation {
    pub(crate) fn from_runs(runs: &Runs, ranges: &[ValueRange], exec: Exec<'_>) -> Result<Self> {
        let labels = runs.to_array(exec, |label| label)?;
        Ok(Self { grid: runs.grid, labels, summary: Summary::new(runs.count as usize, ranges) })
    }

    /// The `frames` of a time series one after another as one volume, in which each frame's labels go on
    /// from the last one's. A single frame stays as it is. The ranges, subject and size are the first's.
    ///
    /// # Errors
    /// [`Error::Empty`](crate::Error::Empty) for no frames, [`Error::Shape`](crate::Error::Shape) unless all
    /// have one shape, and [`Error::TooLarge`](crate::Error::TooLarge) past a raster's limit.
    pub fn stack(mut frames: Vec<Self>) -> Result<Self> {
        check_not_empty(&[frames.len()])?;
        if frames.len() == 1 {
            return Ok(frames.remove(0));
        }
        let (first, summary) = (frames[0].grid, frames[0].summary.clone());
        let grid = Grid::new(&[frames.len() * first.depth(), first.height(), first.width()])?;
        let (mut labels, mut count) = (Vec::with_capacity(grid.pixels()), 0);
        for frame in frames {
            check_shape("a frame", frame.grid.shape(), first.shape())?;
            labels.extend(
                frame.as_slice().iter().map(|&label| if label == 0 { 0 } else { label + count }),
            );
            count += frame.count() as u32;
        }
        let labels = ArrayD::from_shape_vec(grid.shape(), labels).expect("the frames fill it");
        Ok(Self { grid, labels, summary: summary.with_count(count as usize) })
    }

    /// The number of regions, which is the highest label.
    pub fn count(&self) -> usize {
        self.summary.count()
    }

    /// The labels, with the raster's axes: (y, x) or (z, y, x).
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

    /// Copies the labels to `labels`, as your own [`Segmenter`](crate::Segmenter) must.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) unless both have one shape.
    pub fn write_into(&self, mut labels: ArrayViewMutD<'_, u32>) -> Result<Summary> {
        check_shape("the labels", labels.shape(), self.labels.shape())?;
        labels.assign(&self.labels);
        Ok(self.summary.clone())
    }

    /// The value range that was used for each channel. Empty if no raster was involved.
    pub fn ranges(&self) -> &[ValueRange] {
        self.summary.ranges()
    }

    /// What [`SupTree`](crate::SupTree) took the picture for. Never [`Subject::Auto`].
    pub fn subject(&self) -> Option<Subject> {
        self.summary.subject()
    }

    /// The [size](crate::SupTree::size) that `SupTree` was given or found, in pixels.
    pub fn size(&self) -> Option<f64> {
        self.summary.size()
    }

    /// Each region's size, place, values and neighbours. `raster` may be another than the one that was
    /// segmented, such as a second stain.
    ///
    /// ```
    /// use modeseg::{Raster, ndarray::array};
    ///
    /// let pixels = array![[0_u8, 0, 255], [0, 255, 255]];
    /// let raster = Raster::grey(&pixels)?;
    /// for region in modeseg::segment(&raster)?.measure(&raster)? {
    ///     assert_eq!((region.area(), region.perimeter()), (3.0, 8.0));
    /// }
    /// # Ok::<(), modeseg::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) unless `raster` has the labels' shape.
    pub fn measure(&self, raster: &Raster<'_>) -> Result<Measurements> {
        Measurements::of(&self.labels, raster, &Control::new())
    }

    /// Which regions touch. Short for [`RegionGraph::of`].
    pub fn graph(&self) -> RegionGraph {
        RegionGraph::of(&self.labels, &Control::new()).expect("the labels have a raster's shape")
    }

    /// A polygon for each region. Short for [`Outlines::of`].
    ///
    /// # Errors
    /// [`Error::Parameter`](crate::Error::Parameter) for a volume.
    pub fn outlines(&self) -> Result<Outlines> {
        Outlines::of(&self.labels, &Control::new())
    }

    pub(super) fn view(&self) -> LabelView<'_> {
        LabelView::new(&self.labels).expect("the labels have a raster's shape")
    }

    pub(crate) fn runs_over(&self, raster: &Raster<'_>, exec: Exec<'_>) -> Result<Runs> {
        check_shape("the raster", raster.shape(), self.grid.shape())?;
        self.view().pieces(exec)
    }
}
