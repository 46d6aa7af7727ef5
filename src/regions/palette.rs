//! A typical colour for each class.

use std::fmt;

use ndarray::{ArrayD, ArrayRef, Dimension};

use super::draw::fill;
use super::{LabelView, Runs};
use crate::control::Control;
use crate::error::{Result, check_shape};
use crate::exec::Exec;
use crate::math::round_to_byte;
use crate::raster::{Line, Raster};

/// About how many of a class's pixels are compared.
const SAMPLES: u32 = 1024;
const ITERATIONS: usize = 16;

/// For each class, the value of one of its own pixels: that nearest to their geometric median. Unlike a
/// mean, it is a colour that the picture really has.
///
/// ```
/// use modeseg::{Control, Palette, Raster, ndarray::array};
///
/// let pixels = array![[10_u8, 10, 12, 90, 200, 200]];
/// let raster = Raster::grey(&pixels)?;
/// let palette = Palette::of(&array![[1, 1, 1, 4, 4, 4]], &raster, &Control::new())?;
/// assert_eq!(Vec::from_iter(palette.iter()), [(1, 3, &[10.0][..]), (4, 3, &[200.0][..])]);
/// # Ok::<(), modeseg::Error>(())
/// ```
#[derive(Clone)]
pub struct Palette {
    runs: Runs,
    picture_shape: Vec<usize>,
    /// Indexed by the runs' labels, like the next three.
    names: Vec<u32>,
    sizes: Vec<u32>,
    values: Vec<f64>,
    levels: Vec<u8>,
}

/// Some of a class's pixels.
#[derive(Clone, Default)]
struct Pixels {
    places: Vec<(usize, usize)>,
    levels: Vec<f32>,
    /// How many to pass over before the next.
    wait: usize,
}

impl Palette {
    /// That of anyone's labels, which keep their numbers. Label 0 is left out.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) unless `labels` has the raster's shape, and
    /// [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn of<D: Dimension>(
        labels: &ArrayRef<u32, D>,
        raster: &Raster<'_>,
        control: &Control<'_>,
    ) -> Result<Self> {
        check_shape("the raster", raster.shape(), labels.shape())?;
        Exec::run(control, |exec| {
            let (runs, names) = LabelView::new(labels)?.groups(exec.part(0.3))?;
            let (sizes, channels) = (runs.sizes(), raster.channels().count());
            let (mut values, mut levels) = (Vec::new(), Vec::new());
            for [inner, outer] in sample(&runs, &sizes, &raster.unweighted(), exec.part(0.7))? {
                // Pixels on a rim are often mixtures.
                let pixels = if inner.places.is_empty() { outer } else { inner };
                let medoid = medoid(&pixels.levels, channels);
                for channel in 0..channels {
                    values.push(medoid.map_or(f64::NAN, |at| {
                        raster.value(pixels.places[at].0, pixels.places[at].1, channel)
                    }));
                    levels.push(
                        medoid
                            .map_or(0, |at| round_to_byte(pixels.levels[at * channels + channel])),
                    );
                }
                exec.check()?;
            }
            Ok(Self { runs, picture_shape: raster.picture_shape(), names, sizes, values, levels })
        })
    }

    /// The number of channels.
    pub fn channels(&self) -> usize {
        self.values.len() / self.names.len()
    }

    /// Each class's label, its number of pixels, and its value in the raster's units, by rising label. The
    /// value is NaN if the raster leaves out all its pixels.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (u32, usize, &[f64])> {
        let classes =
            self.names.iter().zip(&self.sizes).zip(self.values.chunks_exact(self.channels()));
        classes.map(|((&label, &size), value)| (label, size as usize, value)).skip(1)
    }

    /// Each class in its colour, in the form of [`draw_means`](crate::Segmentation::draw_means).
    ///
    /// # Errors
    /// [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn draw(&self, control: &Control<'_>) -> Result<ArrayD<u8>> {
        Exec::run(control, |exec| fill(&self.runs, &self.levels, self.picture_shape.clone(), exec))
    }
}

impl fmt::Debug for Palette {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// Evenly spaced valid pixels of each class: those inside its runs, and those at their ends.
fn sample(
    runs: &Runs,
    sizes: &[u32],
    raster: &Raster<'_>,
    exec: Exec<'_>,
) -> Result<Vec<[Pixels; 2]>> {
    let (ranges, mut reader, mut line) =
        (raster.find_ranges(exec.part(0.0))?, raster.reader(exec.simd()), Line::default());
    let mut classes = vec![<[Pixels; 2]>::default(); sizes.len()];
    for index in 0..runs.grid.lines() {
        reader.levels(index, ranges, &mut line);
        runs.for_each_run(index, |label, run| {
            let step = (sizes[label as usize] / SAMPLES) as usize | 1;
            let [inner, outer] = &mut classes[label as usize];
            let (pixels, columns) =
                if run.len() > 2 { (inner, run.start + 1..run.end - 1) } else { (outer, run) };
            let mut x = columns.start + pixels.wait;
            while label != 0 && x < columns.end {
                if line.valid[x] {
                    pixels.places.push((index, x));
                    pixels.levels.extend(line.planes().map(|plane| plane[x]));
                }
                x += if line.valid[x] { step } else { 1 };
            }
            pixels.wait = x.saturating_sub(columns.end);
        });
        exec.tick(runs.grid.lines())?;
    }
    Ok(classes)
}

/// The point nearest to the geometric median, which Weiszfeld's iteration finds.
fn medoid(points: &[f32], channels: usize) -> Option<usize> {
    let distance =
        |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f32>().sqrt();
    let mut centre = vec![0.0; channels];
    for iteration in 0..ITERATIONS {
        let (mut sums, mut total) = (vec![0.0; channels], 0.0);
        for point in points.chunks_exact(channels) {
            let weight = if iteration == 0 { 1.0 } else { 1.0 / (distance(point, &centre) + 1e-3) };
            sums.iter_mut().zip(point).for_each(|(sum, level)| *sum += weight * level);
            total += weight;
        }
        centre = sums.into_iter().map(|sum| sum / total).collect();
    }
    let distances = points.chunks_exact(channels).map(|point| distance(point, &centre));
    distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
}
