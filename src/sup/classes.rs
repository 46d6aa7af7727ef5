//! Groups regions into classes, by the process on their mean colours.

use ndarray::{Array1, Array2, Axis};

use super::Points;
use crate::color::{ColorSpace, Yuv};
use crate::control::Control;
use crate::error::{Result, check_between};
use crate::exec::Exec;
use crate::raster::{Channels, Raster};
use crate::regions::{Classes, Means, Numbering, Segmentation};

/// Means are rounded to the first of these shares of the radius that leaves few enough points, so that
/// a million specks cost no more than a thousand regions.
const ROUNDINGS: [f32; 3] = [1.0 / 16.0, 1.0 / 8.0, 1.0 / 4.0];
/// If there are still more, the heaviest are clustered, and each other joins the nearest.
const MAX_POINTS: usize = 1500;
/// Those beyond the radius of all are clustered in turn, and after so many passes are classes alone.
const MAX_PASSES: usize = 8;

/// Groups regions into classes of like colour, whichever method found them.
///
/// It runs [`Points`] on the regions' mean levels, weighted by area: in YUV for colour, and with more
/// than two bands scaled to weigh as much as two. `radius` is in levels, and a larger one gives fewer
/// classes. [`CLASS_RADIUS`] suits most pictures. Time is linear in the pixels, since means are rounded and
/// at most 1,500 distinct ones are clustered at once. Others join the nearest within the radius, or
/// wait for a further pass.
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
///
/// # Errors
/// Also [`Error::Cancelled`](crate::Error::Cancelled).
pub fn classify_with(
    regions: &Segmentation,
    raster: &Raster<'_>,
    radius: f64,
    control: &Control<'_>,
) -> Result<Classes> {
    check_between("radius", radius, 1e-3, 1e6)?;
    Exec::run(control, |whole| {
        let exec = whole.part(0.1);
        let runs = regions.runs_over(raster, exec)?;
        let means = Means::measure(&runs, raster, exec)?;
        let mut bins = Bins::new(&means, raster.channels(), ROUNDINGS[0] * radius as f32);
        for share in &ROUNDINGS[1..] {
            if bins.areas.len() > MAX_POINTS {
                bins = Bins::new(&means, raster.channels(), share * radius as f32);
            }
        }
        let (groups, mut numbering) = (bins.cluster(radius, whole.part(0.6))?, Numbering::new());
        let classes = bins.of_region[1..].iter().map(|&bin| numbering.number(groups[bin as usize]));
        let classes: Vec<u32> = std::iter::once(0).chain(classes).collect();
        Classes::from_runs(&runs, &classes, raster.find_ranges(exec)?, exec)
    })
}

/// The distinct rounded means.
struct Bins {
    colors: Array2<f32>,
    areas: Vec<f32>,
    /// Indexed by label.
    of_region: Vec<u32>,
}

impl Bins {
    fn new(means: &Means, channels: Channels, step: f32) -> Self {
        let (count, gain) = (channels.count(), (2.0 / channels.count() as f32).min(1.0).sqrt());
        let mut steps = Vec::with_capacity(means.levels.len());
        for mean in means.levels.chunks_exact(count) {
            let rounded = |level: f32| (level / step).round() as i32;
            match *mean {
                [r, g, b] if channels.is_color() => {
                    steps.extend(Yuv.encode([r, g, b]).map(rounded))
                }
                _ => steps.extend(mean.iter().map(|level| rounded(gain * level))),
            }
        }
        let (mut numbering, mut colors, mut areas, mut of_region) =
            (Numbering::new(), Vec::new(), Vec::new(), Vec::new());
        for (label, (steps, &size)) in steps.chunks_exact(count).zip(&means.sizes).enumerate() {
            let bin = numbering.number(steps) - 1;
            if bin as usize == areas.len() {
                colors.extend(steps.iter().map(|&steps| steps as f32 * step));
                areas.push(0.0);
            }
            areas[bin as usize] += if label == 0 { 0.0 } else { size as f32 };
            of_region.push(bin);
        }
        let colors =
            Array2::from_shape_vec((areas.len(), count), colors).expect("a row was added per bin");
        Self { colors, areas, of_region }
    }

    /// A number for each bin that is the same within a class.
    fn cluster(&self, radius: f64, exec: Exec<'_>) -> Result<Vec<usize>> {
        let mut waiting: Vec<usize> =
            (0..self.areas.len()).filter(|&bin| self.areas[bin] > 0.0).collect();
        waiting.sort_by(|&a, &b| self.areas[b].total_cmp(&self.areas[a]));
        let (mut groups, mut used) = (Vec::from_iter(0..self.areas.len()), self.areas.len());
        for _ in 0..MAX_PASSES {
            if waiting.is_empty() {
                break;
            }
            let colors = self.colors.select(Axis(0), &waiting);
            let weights = Array1::from_shape_fn(waiting.len(), |row| {
                if row < MAX_POINTS { self.areas[waiting[row]] } else { 0.0 }
            });
            let clusters = Points::new().radius(radius).fit_on(
                &colors,
                Some(&weights),
                exec.part(1.0 / MAX_PASSES as f64),
            )?;
            let labels = if waiting.len() > MAX_POINTS {
                clusters.assign(&colors)?
            } else {
                clusters.labels().to_vec()
            };
            for (bin, label) in std::mem::take(&mut waiting).into_iter().zip(labels) {
                match label {
                    0 => waiting.push(bin),
                    _ => groups[bin] = used + label as usize,
                }
            }
            used += clusters.count();
        }
        Ok(groups)
    }
}

/// A radius for [`classify`], in levels, that keeps apart colours that are plainly different.
pub const CLASS_RADIUS: f64 = 25.0;
