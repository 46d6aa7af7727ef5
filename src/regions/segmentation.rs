//! The result of every method.

use ndarray::{ArrayD, ArrayViewD};

use super::{Means, Runs, Summary, absorb_small};
use crate::control::Control;
use crate::error::{Result, check_shape};
use crate::exec::Exec;
use crate::math::round_to_byte;
use crate::raster::{Grid, Raster, ValueRange};

/// Connected regions, labelled 1 to n in raster order of their first pixels. Left-out pixels have
/// label 0.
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
#[derive(Clone, Debug, PartialEq)]
pub struct Segmentation {
    pub(super) grid: Grid,
    pub(super) labels: ArrayD<u32>,
    pub(super) summary: Summary,
}

impl Segmentation {
    pub(crate) fn from_runs(runs: &Runs, ranges: &[ValueRange], exec: Exec<'_>) -> Result<Self> {
        let labels = runs.to_array(exec, |label| label)?;
        Ok(Self { grid: runs.grid, labels, summary: Summary::new(runs.count as usize, ranges) })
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

    /// The value range that was used for each channel. Empty if no raster was involved.
    pub fn ranges(&self) -> &[ValueRange] {
        self.summary.ranges()
    }

    /// Merges each region of under `min_size` pixels into the neighbour whose mean in `raster` is
    /// nearest, until only islands are that small. Takes time linear in the pixels.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) unless `raster` has the labels' shape.
    pub fn absorb_small(&self, raster: &Raster<'_>, min_size: usize) -> Result<Self> {
        Exec::run(&Control::new(), |exec| {
            let mut runs = self.runs_over(raster, exec)?;
            absorb_small(&mut runs, raster, min_size, exec)?;
            Self::from_runs(&runs, raster.find_ranges(exec)?, exec)
        })
    }

    /// A picture of each region in its mean level, from 0 to 255 over the raster's value range.
    /// A channel axis follows the labels' axes unless the raster is grey. Left-out pixels are 0.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) unless `raster` has the labels' shape.
    pub fn draw_means(&self, raster: &Raster<'_>) -> Result<ArrayD<u8>> {
        Exec::run(&Control::new(), |exec| {
            let runs = self.runs_over(raster, exec)?;
            let means = Means::measure(&runs, &raster.unweighted(), exec)?;
            let channels = raster.channels().count();
            let mut picture = ArrayD::zeros(raster.picture_shape());
            let lines = picture
                .as_slice_mut()
                .unwrap_or_default()
                .chunks_exact_mut(self.grid.width() * channels);
            for (line, samples) in lines.enumerate() {
                runs.for_each_run(line, |label, run| {
                    let color = means
                        .of(label)
                        .iter()
                        .map(|&mean| round_to_byte(mean) * u8::from(label != 0));
                    for (sample, level) in samples[run.start * channels..run.end * channels]
                        .iter_mut()
                        .zip(color.cycle())
                    {
                        *sample = level;
                    }
                });
            }
            Ok(picture)
        })
    }

    pub(crate) fn runs_over(&self, raster: &Raster<'_>, exec: Exec<'_>) -> Result<Runs> {
        check_shape("the raster", raster.shape(), self.grid.shape())?;
        Runs::of_labels(self.grid, self.as_slice(), exec)
    }
}
