//! The result of SUP on points.

use std::fmt;

use ndarray::{Array2, ArrayRef2, ArrayView2};

use super::cloud::Cloud;
use super::index::Index;
use super::run::Outcome;
use super::step::with_slack;
use crate::error::{Result, check_shape};
use crate::regions::Numbering;
use crate::sup::kernel::{Distance, L2, Real};

/// Clusters, labelled 1 to n in the order of their first rows. Left-out rows have label 0.
#[derive(Clone)]
pub struct Clusters<D = L2> {
    labels: Vec<u32>,
    sizes: Vec<usize>,
    centres: Array2<f64>,
    positions: Array2<f64>,
    radius: f64,
    steps: usize,
    converged: bool,
    /// The starting points, with their rows.
    start: (Cloud, Vec<usize>),
    distance: D,
}

impl<D: Distance> Clusters<D> {
    /// `outcome` is relative to `origin`, and `start` is not.
    pub(super) fn new(
        rows: usize,
        start: (Cloud, Vec<usize>),
        origin: &[f64],
        outcome: &Outcome,
        radius: f64,
        distance: D,
    ) -> Self {
        let (mut labels, mut positions) =
            (vec![0; rows], Array2::from_elem((rows, origin.len()), f64::NAN));
        let (mut numbering, mut sizes) = (Numbering::new(), Vec::new());
        let mut numbers = vec![0; outcome.cloud.len()];
        for (&row, place) in start.1.iter().zip(outcome.places.iter().map(|&place| place as usize))
        {
            if numbers[place] == 0 {
                numbers[place] = numbering.number(outcome.clusters[place]);
            }
            labels[row] = numbers[place];
            sizes.resize(sizes.len().max(labels[row] as usize), 0);
            sizes[labels[row] as usize - 1] += 1;
            (0..origin.len()).for_each(|axis| {
                positions[[row, axis]] = origin[axis] + outcome.cloud.point(place)[axis]
            });
        }

        let (mut by_cluster, mut means) =
            ((0..numbers.len() as u32).collect::<Vec<_>>(), Cloud::new(origin.len()));
        by_cluster.sort_by_key(|&place| numbers[place as usize]);
        for members in by_cluster.chunk_by(|&a, &b| numbers[a as usize] == numbers[b as usize]) {
            means.push_mean(&outcome.cloud, members);
        }
        let centres = Array2::from_shape_fn((sizes.len(), origin.len()), |(cluster, axis)| {
            origin[axis] + means.point(cluster)[axis]
        });
        Self {
            labels,
            sizes,
            centres,
            positions,
            radius,
            steps: outcome.steps,
            converged: outcome.converged,
            start,
            distance,
        }
    }

    /// The number of clusters, which is the highest label.
    pub fn count(&self) -> usize {
        self.sizes.len()
    }

    /// Each row's label.
    pub fn labels(&self) -> &[u32] {
        &self.labels
    }

    /// The number of rows in each cluster, starting with that of label 1.
    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    /// The weighted mean of each cluster's final positions, starting with that of label 1.
    pub fn centres(&self) -> ArrayView2<'_, f64> {
        self.centres.view()
    }

    /// Where each row's point ended, or NaN if it was left out.
    pub fn positions(&self) -> ArrayView2<'_, f64> {
        self.positions.view()
    }

    /// The radius that was used.
    pub fn radius(&self) -> f64 {
        self.radius
    }

    /// The number of steps, with the last one, which found the points at rest and was not applied.
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// Whether the points came to rest within [`max_steps`](super::Points::max_steps).
    pub fn converged(&self) -> bool {
        self.converged
    }

    /// Gives each new row the label of the nearest row that was clustered, or 0 if that is beyond the
    /// radius or a value is missing. Each call indexes the clustered rows, so pass many at once.
    ///
    /// # Errors
    /// [`Error::Empty`](crate::Error::Empty), [`Error::Shape`](crate::Error::Shape) for another number
    /// of columns, or [`Error::Parameter`](crate::Error::Parameter) for a value beyond 10^100.
    pub fn assign<F: Real>(&self, data: &ArrayRef2<F>) -> Result<Vec<u32>> {
        check_shape("the new points", data.shape(), &[data.nrows(), self.centres.ncols()])?;
        let ((new, rows), index) =
            (Cloud::of_rows(data, |_| 1.0)?, Index::new(&self.start.0, 0.0, &[]));
        let mut known = vec![0; index.cloud.len()];
        index
            .places
            .iter()
            .zip(&self.start.1)
            .for_each(|(&place, &row)| known[place as usize] = self.labels[row]);

        let mut labels = vec![0; data.nrows()];
        for (point, row) in rows.into_iter().enumerate() {
            labels[row] = index
                .nearest(&self.distance, new.point(point), with_slack(self.radius))
                .map_or(0, |place| known[place]);
        }
        Ok(labels)
    }
}

impl<D> fmt::Debug for Clusters<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Clusters")
            .field("count", &self.sizes.len())
            .field("radius", &self.radius)
            .field("steps", &self.steps)
            .field("converged", &self.converged)
            .finish_non_exhaustive()
    }
}
