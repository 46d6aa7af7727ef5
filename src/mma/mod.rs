//! Modal and mutational agglomeration (Halder et al.), and its three stages.

pub mod agglomerate;
mod count;
mod histogram;
mod levels;
pub mod modal;
pub mod threshold;

use std::sync::Arc;

use ndarray::ArrayViewMutD;

use self::agglomerate::{Agglomeration, XorPrefix};
pub use self::histogram::Histogram;
pub use self::levels::Levels;
pub(crate) use self::levels::Palette;
use self::modal::{CentroidUpdate, Mode};
use self::threshold::{Leaders, Thresholding};
use crate::control::Control;
use crate::error::{Result, check_not_empty, check_shape};
use crate::exec::Exec;
use crate::raster::Raster;
use crate::regions::{self, Segmenter, Summary};

/// Modal and mutational agglomeration: finds each channel's dominant levels from its histogram.
///
/// Levels are [grouped](threshold), each group takes its [mode](modal), and groups whose modes begin
/// with the same bits [merge](agglomerate). Classes are the distinct posterised colours, and regions
/// are their connected pieces. The channels are used as given, with no colour conversion. Time is
/// linear in the samples.
///
/// ```
/// use modeseg::{Mma, Raster, Segmenter, ndarray::array};
///
/// let pixels = array![[26_u8, 30, 134, 26], [26, 29, 134, 24]];
/// let raster = Raster::grey(&pixels)?;
///
/// let levels = Mma::new().fit(&raster)?;
/// assert_eq!(levels.apply::<u8>(&raster)?, array![[26, 26, 134, 26], [26, 26, 134, 26]].into_dyn());
/// assert_eq!(levels.classify(&raster)?.count(), 2);
/// assert_eq!(Mma::new().segment(&raster)?.count(), 3);
/// # Ok::<(), modeseg::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Mma {
    pub(crate) thresholding: Arc<dyn Thresholding>,
    pub(crate) centroid: Arc<dyn CentroidUpdate>,
    pub(crate) agglomeration: Arc<dyn Agglomeration>,
    pub(crate) min_size: usize,
}

impl Mma {
    /// The paper's method: a threshold of 5, the mode, 4 bits, and no smallest size.
    pub fn new() -> Self {
        Self {
            thresholding: Arc::new(Leaders::default()),
            centroid: Arc::new(Mode),
            agglomeration: Arc::new(XorPrefix::default()),
            min_size: 1,
        }
    }

    /// Short for `thresholding(Leaders::within(threshold))`.
    pub fn threshold(self, threshold: u8) -> Self {
        self.thresholding(Leaders::within(threshold))
    }

    /// Short for `agglomeration(XorPrefix::bits(bits))`. Fewer bits give fewer levels.
    pub fn bits(self, bits: u32) -> Self {
        self.agglomeration(XorPrefix::bits(bits))
    }

    /// Sets the smallest region, in pixels. Photographs are mostly specks without one.
    pub fn min_size(self, min_size: usize) -> Self {
        Self { min_size, ..self }
    }

    /// Replaces the first stage.
    pub fn thresholding(self, stage: impl Thresholding) -> Self {
        Self { thresholding: Arc::new(stage), ..self }
    }

    /// Replaces the second stage.
    pub fn centroid(self, stage: impl CentroidUpdate) -> Self {
        Self { centroid: Arc::new(stage), ..self }
    }

    /// Replaces the third stage.
    pub fn agglomeration(self, stage: impl Agglomeration) -> Self {
        Self { agglomeration: Arc::new(stage), ..self }
    }

    /// Finds each channel's centroids, in one pass over the pixels.
    ///
    /// # Errors
    /// [`Error::Parameter`](crate::Error::Parameter) for a setting outside its domain.
    pub fn fit(&self, raster: &Raster<'_>) -> Result<Levels> {
        self.fit_with(raster, &Control::new())
    }

    /// [`fit`](Self::fit) under a [`Control`].
    ///
    /// # Errors
    /// Also [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn fit_with(&self, raster: &Raster<'_>, control: &Control<'_>) -> Result<Levels> {
        Exec::run(control, |exec| self.fit_on(raster, exec))
    }

    /// Fits to one histogram per channel, so that a fit can span tiles or frames.
    ///
    /// ```
    /// use modeseg::{Mma, Raster, mma::Histogram, ndarray::array};
    ///
    /// let frames = [array![[10_u8, 11, 11]], array![[90, 90, 11]]];
    /// let mut histograms = Histogram::of_raster(&Raster::grey(&frames[0])?);
    /// histograms[0].append(&Histogram::of_raster(&Raster::grey(&frames[1])?)[0])?;
    /// let levels = Mma::new().fit_histograms(&histograms)?;
    /// assert_eq!(levels.centroids().collect::<Vec<_>>(), [[11.0, 90.0]]);
    /// # Ok::<(), modeseg::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`fit`](Self::fit), or [`Error::Empty`](crate::Error::Empty) if there is no histogram.
    pub fn fit_histograms(&self, histograms: &[Histogram]) -> Result<Levels> {
        self.agglomeration.check()?;
        check_not_empty(&[histograms.len()])?;
        let palettes = histograms.iter().map(|histogram| {
            let groups = threshold::groups(&*self.thresholding, histogram);
            let (groups, centroids) =
                agglomerate::agglomerate(&*self.agglomeration, &*self.centroid, histogram, groups)?;
            Ok(Palette::new(histogram, &groups, &centroids))
        });
        Ok(Levels::new(
            histograms.iter().map(Histogram::range).collect(),
            (histograms.len() > 1)
                .then(|| histograms.iter().map(|histogram| histogram.weight).collect()),
            palettes.collect::<Result<_>>()?,
        ))
    }

    fn fit_on(&self, raster: &Raster<'_>, exec: Exec<'_>) -> Result<Levels> {
        self.fit_histograms(&count::count(raster, exec)?)
    }
}

impl Default for Mma {
    fn default() -> Self {
        Self::new()
    }
}

impl Segmenter for Mma {
    fn segment_into(
        &self,
        raster: &Raster<'_>,
        labels: ArrayViewMutD<'_, u32>,
        control: &Control<'_>,
    ) -> Result<Summary> {
        check_shape("the labels", labels.shape(), raster.shape())?;
        Exec::run(control, |exec| {
            let links = self.fit_on(raster, exec.part(0.2))?.link(raster, exec.part(0.1))?;
            regions::label(links, raster, self.min_size, labels, exec.part(0.7))
        })
    }
}
