//! Pictures of regions.

use ndarray::ArrayD;

use super::{Means, Runs, Segmentation};
use crate::control::Control;
use crate::error::Result;
use crate::exec::lanes::with_channels;
use crate::exec::{Exec, uncancelled};
use crate::math::round_to_byte;
use crate::raster::Raster;

const YELLOW: [u8; 3] = [255, 230, 0];

/// Pictures have the labels' axes and then a channel axis, in levels from 0 to 255 over the raster's
/// value range. Left-out pixels are black. Each takes time linear in the pixels.
///
/// ```
/// use modeseg::{Raster, ndarray::array};
///
/// let pixels = array![[10_u8, 10, 200], [10, 10, 200]];
/// let raster = Raster::grey(&pixels)?;
/// let regions = modeseg::segment(&raster)?;
/// assert_eq!(regions.draw_means(&raster)?, pixels.clone().into_dyn());
/// assert_eq!(regions.draw_borders(&raster)?.shape(), [2, 3, 3]);
/// assert_eq!(regions.draw_labels().shape(), [2, 3, 3]);
/// # Ok::<(), modeseg::Error>(())
/// ```
impl Segmentation {
    /// Each region in its mean, with the raster's channels. A grey raster gives no channel axis.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) unless `raster` has the labels' shape.
    pub fn draw_means(&self, raster: &Raster<'_>) -> Result<ArrayD<u8>> {
        self.draw_means_with(raster, &Control::new())
    }

    /// [`draw_means`](Self::draw_means) under a [`Control`].
    ///
    /// # Errors
    /// Also [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn draw_means_with(
        &self,
        raster: &Raster<'_>,
        control: &Control<'_>,
    ) -> Result<ArrayD<u8>> {
        Exec::run(control, |exec| {
            let exec = exec.part(1.0 / 3.0);
            let runs = self.runs_over(raster, exec)?;
            let means = Means::measure(&runs, &raster.unweighted(), exec)?;
            let black = std::iter::repeat_n(0, raster.channels().count());
            let levels =
                (1..=runs.count).flat_map(|label| means.of(label)).map(|&mean| round_to_byte(mean));
            fill(&runs, &black.chain(levels).collect::<Vec<_>>(), raster.picture_shape(), exec)
        })
    }

    /// The raster [in RGB](Raster::to_rgb), with a yellow line between regions within each slice.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) unless `raster` has the labels' shape.
    pub fn draw_borders(&self, raster: &Raster<'_>) -> Result<ArrayD<u8>> {
        self.draw_borders_with(raster, &Control::new())
    }

    /// [`draw_borders`](Self::draw_borders) under a [`Control`].
    ///
    /// # Errors
    /// Also [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn draw_borders_with(
        &self,
        raster: &Raster<'_>,
        control: &Control<'_>,
    ) -> Result<ArrayD<u8>> {
        Exec::run(control, |exec| {
            let exec = exec.part(1.0 / 3.0);
            let runs = self.runs_over(raster, exec)?;
            let (grid, mut picture) = (runs.grid, raster.rgb_picture(exec)?);
            let (pixels, _) = picture.as_slice_mut().unwrap_or_default().as_chunks_mut();
            for (line, pixels) in pixels.chunks_exact_mut(grid.width()).enumerate() {
                runs.for_each_contact(line, |contact| {
                    let in_slice = grid.earlier(line)[1] != Some(contact.other_line);
                    if in_slice && contact.labels[0] != contact.labels[1] {
                        pixels[contact.columns].fill(YELLOW);
                    }
                });
                exec.tick(grid.lines())?;
            }
            Ok(picture)
        })
    }

    /// Each region in an RGB colour that depends on its label alone. No two of the first 16 million
    /// are the same, and successive ones are far apart.
    pub fn draw_labels(&self) -> ArrayD<u8> {
        uncancelled(self.draw_labels_with(&Control::new()))
    }

    /// [`draw_labels`](Self::draw_labels) under a [`Control`].
    ///
    /// # Errors
    /// [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn draw_labels_with(&self, control: &Control<'_>) -> Result<ArrayD<u8>> {
        Exec::run(control, |exec| {
            let exec = exec.part(0.5);
            let runs = self.view().pieces(exec)?;
            let colors: Vec<u8> = (0..=runs.count).flat_map(label_color).collect();
            fill(&runs, &colors, [self.grid.shape(), &[3]].concat(), exec)
        })
    }
}

/// The factor is odd, so colours repeat only after 2^24, and its bytes step evenly through the cube.
pub(crate) fn label_color(label: u32) -> [u8; 3] {
    let [_, red, green, blue] = label.wrapping_mul(0xd1_ab_4d).to_be_bytes();
    [red, green, blue]
}

/// `colors` has each label's samples in turn.
pub(super) fn fill(
    runs: &Runs,
    colors: &[u8],
    shape: Vec<usize>,
    exec: Exec<'_>,
) -> Result<ArrayD<u8>> {
    let (grid, mut picture) = (runs.grid, ArrayD::zeros(shape));
    let channels = picture.len() / grid.pixels();
    let samples = picture.as_slice_mut().unwrap_or_default();
    exec.fill(0..grid.lines(), grid.width(), samples, |strip, samples| {
        for (line, samples) in strip.zip(samples.chunks_exact_mut(grid.width() * channels)) {
            with_channels!(
                channels,
                runs.for_each_run(line, |label, run| {
                    let color = &colors[label as usize * channels..][..channels];
                    for pixel in
                        samples[run.start * channels..run.end * channels].chunks_exact_mut(channels)
                    {
                        pixel.copy_from_slice(color);
                    }
                })
            );
            exec.tick(grid.lines())?;
        }
        Ok(())
    })?;
    Ok(picture)
}
