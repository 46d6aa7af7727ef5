//! `Points`: the process on any points.

mod cloud;
mod clusters;
mod index;
mod near;
mod pairs;
mod run;
mod step;

use ndarray::{ArrayRef1, ArrayRef2};

use self::cloud::{Cloud, LARGEST};
pub use self::clusters::Clusters;
pub use self::pairs::PairDistances;
use self::run::{Grouping, Run};
use super::Temperature;
use super::kernel::{Distance, Exponential, Kernel, L2, Real};
use crate::control::Control;
use crate::error::{Error, Result, check_between, check_shape};
use crate::exec::Exec;
use crate::random::Random;

/// The self-updating process on the rows of a table (Chen and Shiu's equations 1 and 2).
///
/// In each step all points move at once to the weighted mean of the points within the radius. Those
/// that end in one place are a cluster, so the number of clusters is found and not given. A row with
/// a NaN or an infinity is left out, and affects no other.
///
/// Memory is linear in the rows. A step's time follows the number of pairs within the radius, or of
/// all pairs in many dimensions, and falls as points coincide.
///
/// ```
/// use modeseg::{ndarray::array, sup::Points};
///
/// let data = array![[0.0, 0.0], [9.0, 9.0], [0.5, 0.2], [f64::NAN, 1.0], [9.0, 8.5]];
/// let clusters = Points::new().radius(2.0).fit(&data)?;
/// assert_eq!(clusters.labels(), [1, 2, 1, 0, 2]);
/// assert_eq!(clusters.assign(&array![[8.0, 8.0], [5.0, 5.0]])?, [2, 0]);
/// # Ok::<(), modeseg::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Points<D = L2, K = Exponential> {
    pub(crate) distance: D,
    pub(crate) kernel: K,
    pub(crate) settings: Settings,
}

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub radius: Radius,
    pub temperature: Temperature,
    /// The two tolerances, if they are not relative to the radius.
    pub tolerances: Option<[f64; 2]>,
    pub max_steps: usize,
    pub groups: usize,
    pub seed: u64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Radius {
    Automatic,
    Given(f64),
    Quantile(f64),
}

/// Points are still if none moves by the first share of the radius, and joined within the second.
const TOLERANCES: [f64; 2] = [1e-4, 1e-3];

impl Points {
    /// The defaults: an automatic radius, a static temperature, Euclidean distance, tolerances
    /// relative to the radius, and at most 1,000 steps.
    ///
    /// The automatic radius is the first clear valley in the histogram of [`PairDistances`], or else
    /// their median.
    pub fn new() -> Self {
        let settings = Settings {
            radius: Radius::Automatic,
            temperature: Temperature::Static,
            tolerances: None,
            max_steps: 1000,
            groups: 1,
            seed: 0,
        };
        Self { distance: L2, kernel: Exponential, settings }
    }
}

impl Default for Points {
    fn default() -> Self {
        Self::new()
    }
}

impl<D: Distance + Clone, K: Kernel> Points<D, K> {
    /// Sets r: points farther apart do not attract. A larger radius gives fewer clusters. From
    /// 10^-100 to 10^100.
    pub fn radius(mut self, radius: f64) -> Self {
        self.settings.radius = Radius::Given(radius);
        self
    }

    /// Takes the radius from this [`quantile`](PairDistances::quantile) of the pair distances.
    pub fn radius_quantile(mut self, quantile: f64) -> Self {
        self.settings.radius = Radius::Quantile(quantile);
        self
    }

    /// Sets T: a [`Temperature`], or a number in the data's units.
    pub fn temperature(mut self, temperature: impl Into<Temperature>) -> Self {
        self.settings.temperature = temperature.into();
        self
    }

    /// Sets the tolerances in the data's units, in place of 10^-4 and 10^-3 times the radius.
    ///
    /// The process stops when no coordinate moves by `still`, and no two points within the radius are
    /// farther apart than `joined`. Final points within `joined` of each other are in one cluster.
    ///
    /// Setting them also makes centres good to 10^-6 times the radius, in place of 10^-4.
    pub fn tolerances(mut self, still: f64, joined: f64) -> Self {
        self.settings.tolerances = Some([still, joined]);
        self
    }

    /// Sets the most steps to take. [`Clusters::converged`] says whether they were enough.
    pub fn max_steps(mut self, max_steps: usize) -> Self {
        self.settings.max_steps = max_steps;
        self
    }

    /// Chooses the randomised variant: each step shuffles the points into this many near-equal groups,
    /// and moves them within each. The default of 1 is the plain process.
    pub fn groups(mut self, groups: usize) -> Self {
        self.settings.groups = groups;
        self
    }

    /// Sets the seed of the shuffles and of the sample of pairs. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }

    /// Replaces the distance.
    pub fn distance<E: Distance + Clone>(self, distance: E) -> Points<E, K> {
        Points { distance, kernel: self.kernel, settings: self.settings }
    }

    /// Replaces the kernel.
    pub fn kernel<L: Kernel>(self, kernel: L) -> Points<D, L> {
        Points { distance: self.distance, kernel, settings: self.settings }
    }

    /// Clusters the rows of `data`. Positions and distances are in `f64` for either type.
    ///
    /// # Errors
    /// [`Error::Empty`], or [`Error::Parameter`] for a setting outside its domain, a quantile that
    /// gives a radius of 0, or a value beyond 10^100.
    pub fn fit<F: Real>(&self, data: &ArrayRef2<F>) -> Result<Clusters<D>> {
        self.fit_with(data, None, &Control::new())
    }

    /// [`fit`](Self::fit) where a row of weight w counts as w rows. Weight 0 leaves a row out.
    ///
    /// # Errors
    /// Also [`Error::Shape`] unless there is one weight per row, and [`Error::Parameter`] unless each
    /// is 0 or from 10^-100 to 10^100.
    pub fn fit_weighted<F: Real>(
        &self,
        data: &ArrayRef2<F>,
        weights: &ArrayRef1<F>,
    ) -> Result<Clusters<D>> {
        self.fit_with(data, Some(weights), &Control::new())
    }

    /// [`fit`](Self::fit) or [`fit_weighted`](Self::fit_weighted) under a [`Control`].
    ///
    /// # Errors
    /// Also [`Error::Cancelled`].
    pub fn fit_with<F: Real>(
        &self,
        data: &ArrayRef2<F>,
        weights: Option<&ArrayRef1<F>>,
        control: &Control<'_>,
    ) -> Result<Clusters<D>> {
        Exec::run(control, |exec| self.fit_on(data, weights, exec))
    }

    pub(super) fn fit_on<F: Real>(
        &self,
        data: &ArrayRef2<F>,
        weights: Option<&ArrayRef1<F>>,
        exec: Exec<'_>,
    ) -> Result<Clusters<D>> {
        if let Some(weights) = weights {
            check_shape("the weights", weights.shape(), &[data.nrows()])?;
            let mut used =
                weights.iter().map(|&weight| weight.into()).filter(|&weight: &f64| weight != 0.0);
            used.try_for_each(|weight| {
                check_between("a weight that is not 0", weight, 1.0 / LARGEST, LARGEST)
            })?;
        }
        let Settings { groups, seed, .. } = self.settings;
        check_between("the number of groups", groups, 1, u32::MAX as usize)?;
        let start = Cloud::of_rows(data, |row| weights.map_or(1.0, |weights| weights[row].into()))?;
        let (count, mut random) = (start.0.len(), Random(seed));
        let mut shuffle = |_| random.groups(count, groups);
        self.cluster(data.nrows(), start, (groups > 1).then_some(&mut shuffle), exec)
    }

    /// The distances between the rows of `data`, to choose a radius by.
    ///
    /// ```
    /// use modeseg::{ndarray::array, sup::Points};
    ///
    /// let pairs = Points::new().pair_distances(&array![[0.0], [1.0], [10.0]])?;
    /// assert_eq!((pairs.quantile(0.25)?, pairs.histogram(2)?), (5.0, vec![1, 2]));
    /// # Ok::<(), modeseg::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`fit`](Self::fit), or [`Error::NoValues`] with fewer than two complete rows.
    pub fn pair_distances<F: Real>(&self, data: &ArrayRef2<F>) -> Result<PairDistances> {
        let (cloud, _) = Cloud::of_rows(data, |_| 1.0)?;
        Exec::run(&Control::new(), |exec| {
            PairDistances::new(&cloud, &self.distance, self.settings.seed, exec)
        })
    }

    fn cluster(
        &self,
        rows: usize,
        start: (Cloud, Vec<usize>),
        grouping: Option<Grouping<'_>>,
        exec: Exec<'_>,
    ) -> Result<Clusters<D>> {
        let Settings { temperature, tolerances, max_steps, .. } = &self.settings;
        let radius = self.find_radius(&start.0, exec.part(0.1))?;
        check_between("radius", radius, 1.0 / LARGEST, LARGEST)?;
        let [still, joined] = tolerances.unwrap_or(TOLERANCES.map(|share| share * radius));
        [still, joined]
            .into_iter()
            .try_for_each(|tolerance| check_between("a tolerance", tolerance, 1e-150, LARGEST))?;

        // Merging points that count as joined saves a step or two, and keeps their mean.
        // Set tolerances ask for precision instead.
        let merge_within = if tolerances.is_some() {
            (1e-6 * radius).min(1e-2 * still).min(1e-3 * joined)
        } else {
            joined
        };

        let mut cloud = start.0.clone();
        let origin = cloud.centre();
        let run = Run {
            distance: &self.distance,
            kernel: &self.kernel,
            radius,
            temperature,
            still,
            joined,
            merge_within,
            is_precise: tolerances.is_some(),
            max_steps: *max_steps,
        };
        let outcome = run.converge(cloud, grouping, exec.part(0.9))?;
        Ok(Clusters::new(rows, start, &origin, &outcome, radius, self.distance.clone()))
    }

    fn find_radius(&self, cloud: &Cloud, exec: Exec<'_>) -> Result<f64> {
        let pairs = || PairDistances::new(cloud, &self.distance, self.settings.seed, exec);
        match self.settings.radius {
            Radius::Given(radius) => Ok(radius),
            Radius::Automatic if cloud.len() < 2 => Ok(1.0),
            Radius::Automatic => pairs()?.automatic_radius(),
            Radius::Quantile(quantile) => match pairs()?.select(quantile)? {
                0.0 => Err(Error::parameter(
                    "the quantile",
                    quantile,
                    "above the share of pairs of equal points",
                )),
                radius => Ok(radius),
            },
        }
    }
}

#[cfg(test)]
impl Points {
    /// The randomised variant with given groups, to replay another implementation's run.
    pub(crate) fn replay(&self, data: &ArrayRef2<f64>, grouping: Grouping<'_>) -> Clusters {
        Exec::run_to_end(|exec| {
            self.cluster(data.nrows(), Cloud::of_rows(data, |_| 1.0)?, Some(grouping), exec)
        })
    }
}
