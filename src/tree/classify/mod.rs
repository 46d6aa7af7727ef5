//! Exactly k classes: k-means without a seed, on smoothed levels, under a smooth shading.

mod k_means;
mod mixtures;
mod points;
mod shading;
mod smooth;

use ndarray::ArrayD;

use self::k_means::Centres;
use self::points::Points;
use self::shading::Shading;
use super::survey::Measurement;
use crate::control::Control;
use crate::error::{Error, Result, check_between};
use crate::exec::Exec;
use crate::image::{Planes, Resampling};
use crate::raster::Raster;
use crate::regions::{Classes, LabelView, Means};

const MAX_CLASSES: usize = 4096;
/// The shares of red, green and blue in brightness.
const LUMA: [f32; 3] = [0.299, 0.587, 0.114];

/// Sorts the pixels into exactly `count` classes, numbered from dark to bright.
///
/// It does k-means' job with no seed. Noise is first smoothed away, as far as the classes need it and not
/// across edges, and a smooth shading is allowed for where it makes them tighter.
/// [`Palette`](crate::Palette) gives their colours.
///
/// ```
/// use modeseg::{Raster, ndarray::array};
///
/// let pixels = array![[200_u8, 200, 10, 10, 90, 90, 200, 200]];
/// let classes = modeseg::classify(&Raster::grey(&pixels)?, 3)?;
/// assert_eq!(classes.as_slice(), [3, 3, 1, 1, 2, 2, 3, 3]);
/// # Ok::<(), modeseg::Error>(())
/// ```
///
/// # Errors
/// [`Error::Parameter`] unless `count` is from 1 to 4096, and at most the number of distinct values.
pub fn classify(raster: &Raster<'_>, count: usize) -> Result<Classes> {
    classify_with(raster, count, &Control::new())
}

/// [`classify`] under a [`Control`].
///
/// # Errors
/// Also [`Error::Cancelled`].
pub fn classify_with(raster: &Raster<'_>, count: usize, control: &Control<'_>) -> Result<Classes> {
    check_between("the number of classes", count, 1, MAX_CLASSES)?;
    Exec::run(control, |exec| {
        let measurement = Measurement::of(raster, exec.part(0.0))?;
        let whole = Resampling::identity(raster.grid, raster.relative_spacing());
        let planes = whole.resample(measurement.sample.channels, exec.part(0.1), || {
            measurement.loader(exec.simd())
        })?;
        // A picture of so few values has no noise, and is its own answer.
        let values = Points::none(&planes).with_distinct(&planes, count + 1);
        let labels = match values.len() <= count {
            true => assign(&planes, &fit(&values, count, exec.part(0.0))?, None, exec.part(0.7)),
            false => {
                cluster(planes, &measurement, raster.channels().is_color(), count, exec.part(0.7))
            }
        }?;
        by_brightness(
            ArrayD::from_shape_vec(raster.shape(), labels).expect("there is one for each pixel"),
            raster,
            exec.part(0.2),
        )
    })
}

fn fit(points: &Points, count: usize, exec: Exec<'_>) -> Result<Centres> {
    let centres = Centres::fit(points, count, exec)?;
    if centres.len() < count {
        let allowed = format!(
            "at most {}, the number of distinct values within the value range",
            centres.len()
        );
        return Err(Error::parameter("the number of classes", count, allowed));
    }
    Ok(centres)
}

fn cluster(
    planes: Planes,
    measurement: &Measurement<'_>,
    is_color: bool,
    count: usize,
    exec: Exec<'_>,
) -> Result<Vec<u32>> {
    let (planes, noise) = smooth::denoise(planes, &measurement.sample, count, exec.part(0.4))?;
    let mut points = Points::sample(&planes, measurement.sample.valid_share, noise);
    let mut centres = Centres::fit(&points, count, exec.part(0.3))?;
    if centres.len() < count {
        // The sample has missed rare values.
        points = points.with_distinct(&planes, count);
        centres = fit(&points, count, exec.part(0.0))?;
    }
    let shading = match measurement.zeros() {
        Some(zeros) => Shading::fit(&mut points, &mut centres, zeros, is_color, exec)?,
        None => None,
    };
    let mut labels = assign(&planes, &centres, shading.as_ref(), exec.part(0.3))?;
    if shading.is_none() {
        mixtures::resolve(
            &planes,
            &centres,
            centres.scatter(&points, exec.simd()),
            &mut labels,
            exec,
        )?;
    }
    Ok(labels)
}

/// Each pixel's nearest centre, from 1, or 0 if it is left out.
fn assign(
    planes: &Planes,
    centres: &Centres,
    shading: Option<&Shading>,
    exec: Exec<'_>,
) -> Result<Vec<u32>> {
    let (grid, width) = (planes.grid, planes.grid.width());
    let mut labels = vec![0; grid.pixels()];
    exec.fill(
        0..grid.lines(),
        width * (1 + centres.len() * planes.channels / 8),
        &mut labels,
        |strip, labels| {
            let mut rows = vec![Vec::new(); planes.channels];
            strip.zip(labels.chunks_exact_mut(width)).try_for_each(|(line, labels)| {
                rows.iter_mut()
                    .enumerate()
                    .for_each(|(channel, row)| planes.row(line, channel).clone_into(row));
                shading.iter().for_each(|shading| {
                    shading.remove_from_line(grid.position(line), &mut rows, exec.simd())
                });
                centres.nearest(&rows, labels, exec.simd());
                exec.tick(grid.lines())
            })
        },
    )?;
    Ok(labels)
}

fn by_brightness(mut labels: ArrayD<u32>, raster: &Raster<'_>, exec: Exec<'_>) -> Result<Classes> {
    let (runs, _) = LabelView::new(&labels)?.groups(exec.part(0.2))?;
    let means = Means::measure(&runs, raster, exec.part(0.6))?;
    let brightness = |label: u32| match raster.channels().is_color() {
        true => means.of(label).iter().zip(LUMA).map(|(mean, share)| mean * share).sum::<f32>(),
        false => means.of(label).iter().sum(),
    };
    let (mut order, mut ranks) = (Vec::from_iter(1..=runs.count), vec![0; runs.count as usize + 1]);
    order.sort_by(|&a, &b| brightness(a).total_cmp(&brightness(b)));
    (1..).zip(order).for_each(|(rank, label)| ranks[label as usize] = rank);
    runs.paint(labels.view_mut(), exec.part(0.2), |label| ranks[label as usize])?;
    Ok(Classes::new(labels, runs.count as usize, raster.find_ranges(exec)?))
}
