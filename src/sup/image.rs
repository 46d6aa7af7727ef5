//! `Sup`: the parameters of the process on images.

use std::sync::Arc;

use ndarray::{Array2, ArrayD, ArrayViewMutD};

use super::Temperature;
use super::kernel::{Distance, Exponential, Kernel, L1, length};
use super::process::{Process, Step};
use crate::color::{ColorSpace, Yuv};
use crate::control::Control;
use crate::error::{Result, check_between, check_shape};
use crate::exec::Exec;
use crate::raster::{Channels, Raster};
use crate::regions::{self, Segmenter, Summary};

/// The self-updating process on an image (Chen's equation 3).
///
/// A pixel is the point (x / ratio, y / ratio, colour). In each step all points move at once to the
/// weighted mean of the points whose pixels lie in a window around their own. Then neighbours whose
/// colours differ by at most the last step's temperature are joined, and small regions are absorbed.
///
/// Time is proportional to pixels x steps x the window's area. Memory for the points grows with the
/// width alone.
///
/// ```
/// use modeseg::{Raster, Segmenter, Sup, ndarray::Array2};
///
/// let noisy = |(y, x): (usize, usize)| (if x < 20 { 80 } else { 160 } + (7 * x + 13 * y) % 21) as u8;
/// let pixels = Array2::from_shape_fn((30, 40), noisy);
/// let regions = Sup::new().radius(50.0).segment(&Raster::grey(&pixels)?)?;
/// assert_eq!(regions.count(), 2);
/// # Ok::<(), modeseg::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Sup<D = L1, K = Exponential> {
    pub(crate) distance: D,
    pub(crate) kernel: K,
    pub(crate) settings: Settings,
}

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub radius: f64,
    pub ratio: f64,
    pub window: Option<usize>,
    pub steps: usize,
    pub temperature: Temperature,
    pub color: Arc<dyn ColorSpace>,
    pub min_size: usize,
}

const IMAGE_WINDOW: usize = 10;
/// A cube of 343 voxels costs about as much as the paper's square of 441 pixels.
const VOLUME_WINDOW: usize = 3;
const MAX_STEPS: usize = 100_000;
/// Bounds on the radius, the ratio and the temperature, which keep all arithmetic finite.
const SCALES: [f64; 2] = [1e-6, 1e9];

impl Sup {
    /// The defaults: radius 40, ratio 3, window 10, 10 steps, a static temperature, L1 distance in
    /// YUV, and a smallest size of 20.
    pub fn new() -> Self {
        let settings = Settings {
            radius: 40.0,
            ratio: 3.0,
            window: None,
            steps: 10,
            temperature: Temperature::Static,
            color: Arc::new(Yuv),
            min_size: 20,
        };
        Self { distance: L1, kernel: Exponential, settings }
    }
}

impl Default for Sup {
    fn default() -> Self {
        Self::new()
    }
}

impl<D: Distance, K: Kernel> Sup<D, K> {
    /// Sets the paper's r, in levels: points farther apart do not attract. A larger radius gives
    /// fewer regions. From 10^-6 to 10^9.
    pub fn radius(mut self, radius: f64) -> Self {
        self.settings.radius = radius;
        self
    }

    /// Sets how many pixels count as one level. A larger ratio makes position matter less. From
    /// 10^-6 to 10^9.
    pub fn ratio(mut self, ratio: f64) -> Self {
        self.settings.ratio = ratio;
        self
    }

    /// Sets the paper's R: the window reaches this many pixels each way along the finest axis, and as
    /// far along the others, to the nearest pixel. At least 1. The default is 10, or 3 for a volume.
    pub fn window(mut self, window: usize) -> Self {
        self.settings.window = Some(window);
        self
    }

    /// Sets the number of steps, up to 100,000. Beyond about 30, regions tear or leak.
    pub fn steps(mut self, steps: usize) -> Self {
        self.settings.steps = steps;
        self
    }

    /// Sets the paper's T: a [`Temperature`] or a number of levels, from 10^-6 to 10^9.
    pub fn temperature(mut self, temperature: impl Into<Temperature>) -> Self {
        self.settings.temperature = temperature.into();
        self
    }

    /// Sets the space that RGB rasters are converted to. Grey and bands are never converted.
    pub fn color(mut self, space: impl ColorSpace) -> Self {
        self.settings.color = Arc::new(space);
        self
    }

    /// Sets the smallest region, in pixels.
    pub fn min_size(mut self, min_size: usize) -> Self {
        self.settings.min_size = min_size;
        self
    }

    /// Replaces the distance.
    pub fn distance<E: Distance>(self, distance: E) -> Sup<E, K> {
        Sup { distance, kernel: self.kernel, settings: self.settings }
    }

    /// Replaces the kernel.
    pub fn kernel<L: Kernel>(self, kernel: L) -> Sup<D, L> {
        Sup { distance: self.distance, kernel, settings: self.settings }
    }

    /// Runs the steps and returns where each pixel's point ends.
    ///
    /// The axes are the raster's and one more, which holds (y / ratio, x / ratio, colour), with
    /// z / ratio first for a volume. Colour is in levels of the chosen space, and more than two bands
    /// are scaled to weigh as much as two. Left-out pixels are NaN.
    ///
    /// ```
    /// use modeseg::{Raster, Sup, ndarray::array};
    ///
    /// let pixels = array![[100_u8, 104, 250]];
    /// let points = Sup::new().steps(30).moved_points(&Raster::grey(&pixels)?)?;
    /// let levels = [0, 1, 2].map(|x| points[[0, x, 2]].round());
    /// assert_eq!(levels, [102.0, 102.0, 250.0]);
    /// # Ok::<(), modeseg::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Parameter`](crate::Error::Parameter) for a setting outside its domain.
    pub fn moved_points(&self, raster: &Raster<'_>) -> Result<ArrayD<f32>> {
        self.moved_points_with(raster, &Control::new())
    }

    /// [`moved_points`](Self::moved_points) under a [`Control`].
    ///
    /// # Errors
    /// Also [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn moved_points_with(
        &self,
        raster: &Raster<'_>,
        control: &Control<'_>,
    ) -> Result<ArrayD<f32>> {
        Exec::run(control, |exec| self.process(raster, exec.part(0.01))?.points(exec.part(0.99)))
    }

    /// The starting points as a table, so that any clusterer can run on equal terms: a row per pixel in
    /// raster order, with the columns of [`moved_points`](Self::moved_points).
    ///
    /// ```
    /// use modeseg::{Classes, Raster, Sup, ndarray::array};
    ///
    /// let pixels = array![[10_u8, 200], [12, 15]];
    /// let rows = Sup::new().ratio(2.0).features(&Raster::grey(&pixels)?)?;
    /// assert_eq!(rows.row(1), array![0.0, 0.5, 200.0]);
    ///
    /// let labels = rows.column(2).mapv(|level| level > 100.0); // your clusterer
    /// let classes = Classes::from_labels(&labels.into_shape_with_order((2, 2))?, None)?;
    /// assert_eq!(classes.as_slice(), [1, 2, 1, 1]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Parameter`](crate::Error::Parameter) for a setting outside its domain.
    pub fn features(&self, raster: &Raster<'_>) -> Result<Array2<f32>> {
        let points = Exec::run(&Control::new(), |exec| {
            Process { steps: Vec::new(), ..self.process(raster, exec)? }.points(exec)
        })?;
        let shape = (raster.grid.pixels(), points.len() / raster.grid.pixels());
        Ok(points.into_shape_with_order(shape).expect("new arrays are in standard order"))
    }

    fn process<'a>(&'a self, raster: &'a Raster<'a>, exec: Exec<'_>) -> Result<Process<'a>> {
        let Settings { radius, ratio, window, steps, .. } = self.settings;
        let window =
            window.unwrap_or(if raster.grid.depth() > 1 { VOLUME_WINDOW } else { IMAGE_WINDOW });
        check_between("radius", radius, SCALES[0], SCALES[1])?;
        check_between("ratio", ratio, SCALES[0], SCALES[1])?;
        check_between("window", window, 1, u32::MAX as usize)?;
        check_between("steps", steps, 0, MAX_STEPS)?;

        let (grid, spacing) = (raster.grid, raster.relative_spacing());
        let extent = [grid.depth(), grid.height(), grid.width()];
        Ok(Process {
            raster,
            color: &*self.settings.color,
            influence: Box::new((&self.distance, &self.kernel)),
            radius: radius as f32,
            steps: (0..steps).map(|step| self.step(step)).collect::<Result<_>>()?,
            window: std::array::from_fn(|axis| {
                ((window as f64 / spacing[axis]).round() as usize).min(extent[axis] - 1)
            }),
            pitch: spacing.map(|step| (step / ratio).min(2.0 * SCALES[1]) as f32),
            positions: raster.shape().len(),
            gain: self.gain(raster.channels()),
            ranges: raster.find_ranges(exec)?,
        })
    }

    fn step(&self, step: usize) -> Result<Step> {
        let temperature = self.settings.temperature.at(step, self.settings.radius);
        check_between("temperature", temperature, SCALES[0] / 20.0, SCALES[1])?;
        let own_weight = self.kernel.weight(0.0, self.settings.radius as f32, temperature as f32);
        check_between(
            "the kernel's weight at distance 0",
            own_weight,
            f32::MIN_POSITIVE,
            f32::MAX,
        )?;
        Ok(Step { temperature: temperature as f32, own_weight })
    }

    /// Makes any number of bands weigh as much as two, or their noise would part every pixel.
    fn gain(&self, channels: Channels) -> f32 {
        let diagonal = |bands| length(&self.distance, std::iter::repeat_n(1.0_f32, bands));
        match channels {
            Channels::Bands(bands @ 3..) => diagonal(2) / diagonal(bands),
            _ => 1.0,
        }
    }
}

impl<D: Distance, K: Kernel> Segmenter for Sup<D, K> {
    fn segment_into(
        &self,
        raster: &Raster<'_>,
        labels: ArrayViewMutD<'_, u32>,
        control: &Control<'_>,
    ) -> Result<Summary> {
        check_shape("the labels", labels.shape(), raster.shape())?;
        Exec::run(control, |exec| {
            let process = self.process(raster, exec.part(0.01))?;
            let tolerance = self.step(self.settings.steps.saturating_sub(1))?.temperature;
            let links = process.link(tolerance, exec.part(0.97))?;
            regions::label(links, raster, self.settings.min_size, labels, exec.part(0.02))
        })
    }
}
