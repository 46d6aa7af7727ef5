//! The distances between pairs of points, from which a radius is chosen.

use std::fmt;

use super::cloud::Cloud;
use crate::error::{Error, Result, check_between};
use crate::exec::Exec;
use crate::random::Random;
use crate::sup::kernel::{Distance, length};

const SAMPLED_PAIRS: usize = 1 << 21;

/// The distances of all pairs of up to 4,096 points, or else of two
/// million pairs drawn with the seed. Point weights play no part.
///
/// Well separated clusters show as a valley in the histogram, and that is a good radius.
#[derive(Clone)]
pub struct PairDistances {
    distances: Vec<f64>,
    is_exact: bool,
}

impl PairDistances {
    /// The most points for which every pair is measured.
    const EXACT_POINTS: usize = 4096;

    pub(super) fn new(
        cloud: &Cloud,
        distance: &impl Distance,
        seed: u64,
        exec: Exec<'_>,
    ) -> Result<Self> {
        let (count, mut random, mut distances) = (cloud.len(), Random(seed), Vec::new());
        if count < 2 {
            return Err(Error::NoValues { what: "the list of pairs of points" });
        }
        let between = |a: usize, b: usize| {
            length(distance, cloud.point(a).iter().zip(cloud.point(b)).map(|(a, b)| a - b))
        };
        let is_exact = count <= Self::EXACT_POINTS;
        let rounds = count.min(Self::EXACT_POINTS);
        for round in 0..rounds {
            if is_exact {
                distances.extend((0..round).map(|other| between(round, other)));
            } else {
                distances.extend((0..SAMPLED_PAIRS / rounds).map(|_| {
                    let first = random.below(count);
                    between(first, (first + 1 + random.below(count - 1)) % count)
                }));
            }
            exec.tick(rounds)?;
        }
        Ok(Self { distances, is_exact })
    }

    /// Whether every pair was measured.
    pub fn is_exact(&self) -> bool {
        self.is_exact
    }

    /// The distance below which the share `quantile` of pairs lie, with linear interpolation.
    ///
    /// # Errors
    /// [`Error::Parameter`] unless `quantile` is from 0 to 1.
    pub fn quantile(&self, quantile: f64) -> Result<f64> {
        self.clone().select(quantile)
    }

    pub(super) fn select(&mut self, quantile: f64) -> Result<f64> {
        check_between("the quantile", quantile, 0.0, 1.0)?;
        let rank = quantile * (self.distances.len() - 1) as f64;
        let (_, &mut lower, above) =
            self.distances.select_nth_unstable_by(rank as usize, f64::total_cmp);
        let upper = above.iter().copied().reduce(f64::min).unwrap_or(lower);
        Ok(lower + rank.fract() * (upper - lower))
    }

    /// The largest distance.
    pub fn max(&self) -> f64 {
        self.distances.iter().copied().fold(0.0, f64::max)
    }

    /// How many pairs fall into each of `bins` equal steps from 0 to [`max`](Self::max).
    ///
    /// # Errors
    /// [`Error::Parameter`] unless `bins` is from 1 to a million.
    pub fn histogram(&self, bins: usize) -> Result<Vec<usize>> {
        check_between("the number of bins", bins, 1, 1_000_000)?;
        Ok(self.counts(bins, self.max()))
    }

    fn counts(&self, bins: usize, top: f64) -> Vec<usize> {
        let mut counts = vec![0; bins];
        for distance in self.distances.iter().filter(|&&distance| distance <= top) {
            counts[((distance / top * bins as f64) as usize).min(bins - 1)] += 1;
        }
        counts
    }

    /// The first clear valley of the histogram. With none, the points look like one cluster, and it is
    /// the median. Pairs of equal points are ignored, and 1 is returned if there are no others.
    pub(super) fn automatic_radius(mut self) -> Result<f64> {
        /// Far outliers must not squeeze all other pairs into the first bins.
        const BULK: f64 = 0.95;

        self.distances.retain(|&distance| distance > 0.0);
        if self.distances.is_empty() {
            return Ok(1.0);
        }
        // Coarser views come first, and finer ones find many small clusters.
        let top = self.select(BULK)?;
        for bins in [32, 128, 512] {
            if let Some(valley) = first_valley(&self.counts(bins, top)[..bins.min(64)]) {
                return Ok((valley + 0.5) * top / bins as f64);
            }
        }
        self.select(0.5)
    }
}

/// The lowest bin between the first peak and the next rise, where both stand clear of the noise.
fn first_valley(counts: &[usize]) -> Option<f64> {
    const DEPTH: f64 = 1.15;
    const DEVIATIONS: f64 = 4.0;

    let smooth: Vec<f64> =
        counts.windows(3).map(|bins| (bins[0] + 2 * bins[1] + bins[2]) as f64 / 4.0).collect();
    let smooth = [&[(2 * counts[0] + counts[1]) as f64 / 4.0], &smooth[..]].concat();
    let is_clear = |high: f64, low: f64| high > DEPTH * low + DEVIATIONS * high.sqrt();
    let (mut peak, mut valley) = (0, 0);
    for (bin, &count) in smooth.iter().enumerate() {
        if is_clear(smooth[peak], smooth[valley]) && is_clear(count, smooth[valley]) {
            return Some(valley as f64);
        }
        if count > smooth[peak] {
            (peak, valley) = (bin, bin);
        } else if count < smooth[valley] {
            valley = bin;
        }
    }
    None
}

impl fmt::Debug for PairDistances {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PairDistances")
            .field("pairs", &self.distances.len())
            .field("is_exact", &self.is_exact)
            .finish()
    }
}
