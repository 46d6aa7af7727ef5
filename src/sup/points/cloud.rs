//! Weighted points, and the checks on the way in.

use ndarray::{ArrayRef2, Axis};

use crate::error::{Error, Result, check_not_empty};
use crate::sup::kernel::Real;

/// Coordinates and weights up to this size keep every square and sum finite.
pub(super) const LARGEST: f64 = 1e100;

#[derive(Clone, Debug, Default)]
pub(super) struct Cloud {
    pub dimensions: usize,
    /// Point after point.
    pub coordinates: Vec<f64>,
    pub masses: Vec<f64>,
}

impl Cloud {
    pub fn new(dimensions: usize) -> Self {
        Self { dimensions, ..Self::default() }
    }

    /// The rows that have no missing value and whose `mass` is not 0, with their indices.
    pub fn of_rows<F: Real>(
        data: &ArrayRef2<F>,
        mass: impl Fn(usize) -> f64,
    ) -> Result<(Self, Vec<usize>)> {
        check_not_empty(data.shape())?;
        let limit = u128::from(u32::MAX - 1);
        if data.nrows() as u128 > limit {
            return Err(Error::TooLarge { found: data.nrows() as u128, limit, unit: "rows" });
        }
        let (mut cloud, mut rows) = (Self::new(data.ncols()), Vec::new());
        for (index, row) in data.axis_iter(Axis(0)).enumerate() {
            if mass(index) > 0.0 && row.iter().all(|value| value.is_finite()) {
                cloud.push(row.iter().map(|&value| value.into()), mass(index));
                rows.push(index);
            }
        }
        match cloud.coordinates.iter().find(|value| value.abs() > LARGEST) {
            Some(value) => {
                Err(Error::parameter("a coordinate", format!("{value:?}"), "from -1e100 to 1e100"))
            }
            None => Ok((cloud, rows)),
        }
    }

    pub fn len(&self) -> usize {
        self.masses.len()
    }

    #[inline(always)]
    pub fn point(&self, index: usize) -> &[f64] {
        &self.coordinates[index * self.dimensions..][..self.dimensions]
    }

    pub fn push(&mut self, point: impl IntoIterator<Item = f64>, mass: f64) {
        self.coordinates.extend(point);
        self.masses.push(mass);
    }

    /// Adds the weighted mean of some points of `source`, exactly so if they are equal.
    pub fn push_mean(&mut self, source: &Self, members: &[u32]) {
        let members = members.iter().map(|&member| member as usize);
        let Some(first) = members.clone().next().map(|first| source.point(first)) else { return };
        let mass: f64 = members.clone().map(|member| source.masses[member]).sum();
        let offset = |axis: usize| {
            members
                .clone()
                .skip(1)
                .map(|member| source.masses[member] * (source.point(member)[axis] - first[axis]))
                .sum::<f64>()
        };
        self.push((0..self.dimensions).map(|axis| first[axis] + offset(axis) / mass), mass);
    }

    /// Moves the origin to the median, where coordinates are most precise, and returns it.
    pub fn centre(&mut self) -> Vec<f64> {
        let median = |axis: usize| {
            let mut values: Vec<f64> =
                self.coordinates.iter().copied().skip(axis).step_by(self.dimensions).collect();
            if values.is_empty() {
                0.0
            } else {
                *values.select_nth_unstable_by(self.len() / 2, f64::total_cmp).1
            }
        };
        let origin: Vec<f64> = (0..self.dimensions).map(median).collect();
        self.coordinates
            .iter_mut()
            .zip(origin.iter().cycle())
            .for_each(|(value, origin)| *value -= origin);
        origin
    }
}
