//! SupTree: watershed leaves, merged in the order of a fitted cost.

mod assign;
mod block;
mod cells;
mod chooser;
mod classify;
mod consensus;
mod engine;
mod features;
mod fit;
mod graphics;
mod ground;
mod model;
mod network;
mod photo;
#[cfg(test)]
mod properties;
mod request;
mod run;
mod settled;
mod survey;
mod upsample;
mod watershed;

use ndarray::{ArrayD, ArrayViewMutD};

pub use self::classify::{classify, classify_with};
#[cfg(feature = "serde")]
pub use self::fit::ChooserFit;
pub use self::fit::Example;
pub use self::model::Model;
#[cfg(feature = "serde")]
pub(crate) use self::model::{CellNetworks, Networks};
#[cfg(feature = "serde")]
pub(crate) use self::network::{Input, Network};
pub(crate) use self::settled::Settled;
pub(crate) use self::survey::windows::{WHOLE_PIXELS, choose_windows, is_blank};
use crate::control::Control;
use crate::error::{Error, Result, check_between, check_shape};
use crate::exec::Exec;
use crate::raster::Raster;
use crate::regions::{Hierarchy, Segmentation, Segmenter, Summary};
use crate::subject::Subject;

/// The default method: finds the things in a picture.
///
/// A watershed cuts the picture into small leaves, and these merge in the order of a cost that was
/// fitted to labelled pictures of its [`Subject`]. A gain, an offset or another sample type leaves the
/// regions alone. Time is linear in the pixels.
///
/// ```
/// use modeseg::{Raster, Segmenter, Subject, SupTree, ndarray::Array2};
///
/// let near = |y: usize, x: usize, centre: usize| y.abs_diff(40).pow(2) + x.abs_diff(centre).pow(2) < 150;
/// let grain = |y: usize, x: usize| ((7 * x + 13 * y) % 17) as u8;
/// let pixels = Array2::from_shape_fn((80, 100), |(y, x)| {
///     grain(y, x) + if near(y, x, 39) || near(y, x, 61) { 160 } else { 80 }
/// });
/// let raster = Raster::grey(&pixels)?;
///
/// // A shape on a ground, two discs that touch, or superpixels.
/// assert_eq!(SupTree::new().segment(&raster)?.count(), 2);
/// let discs = SupTree::new().subject(Subject::Blobs).objects(true).segment(&raster)?;
/// assert_eq!([0, 39, 61].map(|x| discs.labels()[[40, x]]), [0, 1, 2]);
/// assert_eq!(SupTree::new().regions(100).segment(&raster)?.count(), 100);
/// # Ok::<(), modeseg::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct SupTree {
    pub(crate) min_size: usize,
    pub(crate) leaves: usize,
    pub(crate) subject: Subject,
    pub(crate) size: Option<f64>,
    pub(crate) regions: Option<usize>,
    pub(crate) objects: bool,
    pub(crate) model: Option<Model>,
    pub(crate) compactness: f64,
}

impl SupTree {
    /// The defaults: the subject is chosen from the picture, and so is the number of regions.
    pub fn new() -> Self {
        let (size, regions, model) = (None, None, None);
        Self {
            min_size: 1,
            leaves: 1,
            subject: Subject::Auto,
            size,
            regions,
            objects: false,
            model,
            compactness: 0.0,
        }
    }

    /// Says what the picture shows.
    pub fn subject(self, subject: Subject) -> Self {
        Self { subject, ..self }
    }

    /// Sets a diameter in pixels along the finest axis, from 2 to 10^6.
    ///
    /// For blobs and membranes it is that of a typical object or cell, which is otherwise found. For
    /// other subjects it is that of a disc of the regions' mean area, and a region then depends on its
    /// surroundings and the value range alone, so crops and tiles of a scene agree.
    pub fn size(self, size: f64) -> Self {
        Self { size: Some(size), ..self }
    }

    /// Asks for exactly this many regions, from that of the mask's islands to that of the pixels.
    pub fn regions(self, count: usize) -> Self {
        Self { regions: Some(count), ..self }
    }

    /// Makes the regions of a [number](Self::regions) or [size](Self::size) evener and rounder, from 0, the
    /// default, to 1. At 0.5 the largest is a few times the mean. The subject is then [`Photo`](Subject::Photo)
    /// unless another is set.
    pub fn compactness(self, compactness: f64) -> Self {
        Self { compactness, ..self }
    }

    /// Gives the ground label 0, so that the regions are the objects on it. The subject is then
    /// [`Blobs`](Subject::Blobs) unless another is set. Packed cells have no ground.
    pub fn objects(self, objects: bool) -> Self {
        Self { objects, ..self }
    }

    /// Uses a [fitted](Model::fit) model, with its subject, in place of the built-in one.
    pub fn model(self, model: Model) -> Self {
        Self { model: Some(model), ..self }
    }

    /// Sets the smallest region, in pixels. It applies to the leaves, so it holds in every cut. Smaller
    /// [`objects`](Self::objects) become ground.
    pub fn min_size(self, min_size: usize) -> Self {
        Self { min_size, ..self }
    }

    /// Asks for at least this many leaves, before the smallest size applies, or one per pixel if
    /// there are fewer. A photograph has a few thousand by itself, and a drawing one per shape.
    pub fn leaves(self, leaves: usize) -> Self {
        Self { leaves, ..self }
    }

    /// The whole order of merges, to cut at any level or count. Its cuts keep the ground, whatever
    /// [`objects`](Self::objects) is.
    ///
    /// # Errors
    /// [`Error::Parameter`] for a setting outside its domain, or two that contradict each other.
    pub fn hierarchy(&self, raster: &Raster<'_>) -> Result<Hierarchy> {
        self.hierarchy_with(raster, &Control::new())
    }

    /// [`hierarchy`](Self::hierarchy) under a [`Control`].
    ///
    /// # Errors
    /// Also [`Error::Cancelled`].
    pub fn hierarchy_with(&self, raster: &Raster<'_>, control: &Control<'_>) -> Result<Hierarchy> {
        Exec::run(control, |exec| self.grow_hierarchy(raster, None, exec))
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
    /// Also [`Error::Shape`] unless `raster` has the labels' shape.
    pub fn hierarchy_over(&self, start: &Segmentation, raster: &Raster<'_>) -> Result<Hierarchy> {
        self.hierarchy_over_with(start, raster, &Control::new())
    }

    /// [`hierarchy_over`](Self::hierarchy_over) under a [`Control`].
    ///
    /// # Errors
    /// Also [`Error::Cancelled`].
    pub fn hierarchy_over_with(
        &self,
        start: &Segmentation,
        raster: &Raster<'_>,
        control: &Control<'_>,
    ) -> Result<Hierarchy> {
        Exec::run(control, |exec| {
            let leaves = start.runs_over(raster, exec.part(0.1))?;
            self.grow_hierarchy(raster, Some(&leaves), exec.part(0.9))
        })
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.size.iter().try_for_each(|&size| check_between("the size", size, 2.0, 1e6))?;
        check_between("the compactness", self.compactness, 0.0, 1.0)?;
        let sets_cells = self.objects
            || matches!(
                self.model.as_ref().map_or(self.subject, Model::subject),
                Subject::Blobs | Subject::Membranes
            );
        if self.compactness > 0.0 && self.regions.is_none() && (self.size.is_none() || sets_cells) {
            return Err(Error::parameter(
                "the compactness",
                self.compactness,
                "0 unless the regions have a number or a size",
            ));
        }
        if let Some(count) = self.regions.filter(|_| self.objects) {
            return Err(Error::parameter("the number of regions", count, "left unset for objects"));
        }
        let Some(model) = &self.model else { return Ok(()) };
        if ![Subject::Auto, model.subject()].contains(&self.subject) {
            let allowed = format!("the model's, which is {}", model.subject());
            return Err(Error::parameter("the subject", self.subject, allowed));
        }
        if self.objects && !model.has_objects() {
            return Err(Error::parameter(
                "the model",
                "fitted to regions",
                "fitted to objects to tell them from the ground",
            ));
        }
        Ok(())
    }
}

impl Default for SupTree {
    fn default() -> Self {
        Self::new()
    }
}

impl PartialEq for SupTree {
    fn eq(&self, other: &Self) -> bool {
        let settings = |tree: &Self| {
            let Self { min_size, leaves, subject, size, regions, objects, model, compactness } =
                tree.clone();
            (
                min_size,
                leaves,
                subject,
                size.map(f64::to_bits),
                regions,
                objects,
                model,
                compactness.to_bits(),
            )
        };
        settings(self) == settings(other)
    }
}

impl Eq for SupTree {}

impl Segmenter for SupTree {
    fn segment_into(
        &self,
        raster: &Raster<'_>,
        labels: ArrayViewMutD<'_, u32>,
        control: &Control<'_>,
    ) -> Result<Summary> {
        check_shape("the labels", labels.shape(), raster.shape())?;
        Exec::run(control, |exec| {
            self.write(self.grow_to_cut(raster, exec)?, labels, exec.part(0.05))
        })
    }

    fn segment_with(&self, raster: &Raster<'_>, control: &Control<'_>) -> Result<Segmentation> {
        Exec::run(control, |exec| {
            // Another thread clears the labels while this one surveys.
            let (grown, mut labels) = exec
                .sized(raster.grid.pixels())
                .join(|| self.grow_to_cut(raster, exec), || Ok(ArrayD::zeros(raster.shape())))?;
            let summary = self.write(grown, labels.view_mut(), exec.part(0.05))?;
            Ok(Segmentation { grid: raster.grid, labels, summary })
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
