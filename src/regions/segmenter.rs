//! What every method offers.

use ndarray::{ArrayD, ArrayViewMutD};

use super::{Links, Runs, Segmentation, absorb_small};
use crate::control::Control;
use crate::error::Result;
use crate::exec::Exec;
use crate::raster::{Raster, ValueRange};
use crate::subject::Subject;

/// A segmentation method. It can be chosen at run time:
///
/// ```
/// use modeseg::{Control, Mma, Raster, Segmenter, Sup, ndarray::Array2};
///
/// let pixels = Array2::from_shape_fn((20, 30), |(_, x)| if x < 10 { 40_u8 } else { 200 });
/// let raster = Raster::grey(&pixels)?;
/// let mut labels = Array2::zeros((20, 30));
///
/// for method in [&Mma::new() as &dyn Segmenter, &Sup::new()] {
///     let summary = method.segment_into(&raster, labels.view_mut().into_dyn(), &Control::new())?;
///     assert_eq!((summary.count(), labels[[0, 9]], labels[[0, 10]]), (2, 1, 2));
/// }
/// # Ok::<(), modeseg::Error>(())
/// ```
///
/// Your own method makes a [`Segmentation`], whose labels keep every promise, and hands that over:
///
/// ```
/// use modeseg::ndarray::{ArrayViewMutD, array};
/// use modeseg::{Classes, Control, Raster, Result, Segmenter, Summary};
///
/// struct Above(f64);
///
/// impl Segmenter for Above {
///     fn segment_into(
///         &self,
///         raster: &Raster<'_>,
///         labels: ArrayViewMutD<'_, u32>,
///         control: &Control<'_>,
///     ) -> Result<Summary> {
///         let sides = raster.to_array().mapv(|value| value.partial_cmp(&self.0));
///         control.checkpoint(0.5)?;
///         Classes::from_labels(&sides, Some(None))?.connected().write_into(labels)
///     }
/// }
///
/// let regions = Above(4.5).segment(&Raster::grey(&array![[1_u8, 9, 8, 2]])?)?;
/// assert_eq!(regions.as_slice(), [1, 2, 2, 3]);
/// # Ok::<(), modeseg::Error>(())
/// ```
pub trait Segmenter: Send + Sync {
    /// Writes a label for each pixel into your own array, which may have any strides.
    ///
    /// Regions are 1 to n in raster order of their first pixels, and each is connected through
    /// 4 neighbours, or 6 in a volume. Left-out pixels get 0.
    ///
    /// # Errors
    /// [`Error::Parameter`](crate::Error::Parameter) for a setting outside its domain,
    /// [`Error::Shape`](crate::Error::Shape) unless `labels` has the raster's shape, and
    /// [`Error::Cancelled`](crate::Error::Cancelled), after which `labels` may be partly written.
    fn segment_into(
        &self,
        raster: &Raster<'_>,
        labels: ArrayViewMutD<'_, u32>,
        control: &Control<'_>,
    ) -> Result<Summary>;

    /// [`segment_into`](Self::segment_into) a new array.
    ///
    /// # Errors
    /// As [`segment_into`](Self::segment_into).
    fn segment_with(&self, raster: &Raster<'_>, control: &Control<'_>) -> Result<Segmentation> {
        let mut labels = ArrayD::zeros(raster.shape());
        let summary = self.segment_into(raster, labels.view_mut(), control)?;
        Ok(Segmentation { grid: raster.grid, labels, summary })
    }

    /// [`segment_with`](Self::segment_with) the default [`Control`].
    ///
    /// # Errors
    /// As [`segment_into`](Self::segment_into).
    fn segment(&self, raster: &Raster<'_>) -> Result<Segmentation> {
        self.segment_with(raster, &Control::new())
    }
}

/// What a [`Segmenter`] found, apart from the labels.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    count: usize,
    ranges: Vec<ValueRange>,
    subject: Option<Subject>,
    size: Option<f64>,
}

impl Summary {
    pub(crate) fn new(count: usize, ranges: &[ValueRange]) -> Self {
        Self { count, ranges: ranges.to_vec(), subject: None, size: None }
    }

    pub(crate) fn with_subject(self, subject: Subject, size: Option<f64>) -> Self {
        Self { subject: Some(subject), size, ..self }
    }

    pub(crate) fn with_count(&self, count: usize) -> Self {
        Self { count, ..self.clone() }
    }

    /// What [`SupTree`](crate::SupTree) took the picture for. Never [`Subject::Auto`].
    pub fn subject(&self) -> Option<Subject> {
        self.subject
    }

    /// The [size](crate::SupTree::size) that `SupTree` was given or found, in pixels.
    pub fn size(&self) -> Option<f64> {
        self.size
    }

    /// The number of regions, which is the highest label.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The value range that was used for each channel. Empty if no raster was involved.
    pub fn ranges(&self) -> &[ValueRange] {
        &self.ranges
    }
}

/// The way from a local stage's links to labels.
pub(crate) fn label(
    links: Links,
    raster: &Raster<'_>,
    min_size: usize,
    labels: ArrayViewMutD<'_, u32>,
    exec: Exec<'_>,
) -> Result<Summary> {
    let mut runs = Runs::connect(links, exec.part(0.3))?;
    absorb_small(&mut runs, raster, None, min_size, exec.part(0.5))?;
    runs.paint(labels, exec.part(0.2), |label| label)?;
    Ok(Summary::new(runs.count as usize, raster.find_ranges(exec.part(0.0))?))
}
