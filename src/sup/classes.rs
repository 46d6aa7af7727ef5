//! Groups regions into classes, by the process on their mean colours.

use ndarray::{Array1, Array2};

use super::Points;
use crate::color::{ColorSpace, Yuv};
use crate::control::Control;
use crate::error::{Result, check_between};
use crate::exec::Exec;
use crate::raster::Raster;
use crate::regions::{Classes, Means, Segmentation};

/// Means are rounded to this share of the radius, so that a million specks make few points.
const ROUNDING: f32 = 1.0 / 16.0;

/// Groups regions into classes of like colour, whichever method found them.
///
/// It runs [`Points`] on the regions' mean levels, weighted by area: in YUV for colour, and with more
/// than two bands scaled to weigh as much as two. `radius` is in levels, and a larger one gives fewer
/// classes. [`CLASS_RADIUS`] suits most pictures.
///
/// ```
/// use modeseg::sup::{CLASS_RADIUS, classify};
/// use modeseg::{Raster, ndarray::array};
///
/// let pixels = array![[20_u8, 200, 26, 194]];
/// let raster = Raster::grey(&pixels)?;
/// let classes = classify(&modeseg::segment(&raster)?, &raster, CLASS_RADIUS)?;
/// assert_eq!(classes.as_slice(), [1, 2, 1, 2]);
/// # Ok::<(), modeseg::Error>(())
/// ```
///
/// # Errors
/// [`Error::Shape`](crate::Error::Shape) unless `raster` has the labels' shape, and
/// [`Error::Parameter`](crate::Error::Parameter) unless `radius` is from 0.001 to 1,000,000.
pub fn classify(regions: &Segmentation, raster: &Raster<'_>, radius: f64) -> Result<Classes> {
    classify_with(regions, raster, radius, &Control::new())
}

/// [`classify`] under a [`Control`].
pub fn classify_with(
    regions: &Segmentation,
    raster: &Raster<'_>,
    radius: f64,
    control: &Control<'_>,
) -> Result<Classes> {
    check_between("radius", radius, 1e-3, 1e6)?;
    Exec::run(control, |whole| {
        let exec = whole.part(0.1);
        let (runs, channels) = (regions.runs_over(raster, exec)?, raster.channels());
        let means = Means::measure(&runs, raster, exec)?;
        let (gain, step) =
            ((2.0 / channels.count() as f32).min(1.0).sqrt(), ROUNDING * radius as f32);
        let mut colors =
            Array2::from_shape_fn((means.sizes.len(), channels.count()), |(label, channel)| {
                match *means.of(label as u32) {
                    [r, g, b] if channels.is_color() => Yuv.encode([r, g, b])[channel],
                    ref levels => gain * levels[channel],
                }
            });
        colors.mapv_inplace(|level| (level / step).round() * step);

        let mut areas: Array1<f32> = means.sizes.iter().map(|&size| size as f32).collect();
        areas[0] = 0.0;
        let clusters =
            Points::new().radius(radius).fit_on(&colors, Some(&areas), whole.part(0.6))?;
        Classes::from_runs(&runs, clusters.labels(), raster.find_ranges(exec)?, exec)
    })
}

/// A radius for [`classify`], in levels, that keeps apart colours that are plainly different.
pub const CLASS_RADIUS: f64 = 25.0;
