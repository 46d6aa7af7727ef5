//! How strongly two points attract: a [`Distance`], and a [`Kernel`] that turns it into a weight.
//!
//! ```
//! use modeseg::ndarray::array;
//! use modeseg::sup::kernel::{Distance, Exponential, Kernel, L1, L2};
//!
//! let (a, b) = (array![0.0, 0.0], array![3.0, 4.0]);
//! assert_eq!((L1.between(&a, &b)?, L2.between(&a, &b)?), (7.0, 5.0));
//!
//! let weights = Exponential.weights(&array![0.0_f64, 2.0, 10.5], 10.0, 2.0)?;
//! assert_eq!((weights[0], weights[2]), (1.0, 0.0));
//! assert!((weights[1] - (-1.0_f64).exp()).abs() < 1e-10);
//! # Ok::<(), modeseg::Error>(())
//! ```
//!
//! Your own implementations run in the same vector loop as these. For their speed, mark the methods
//! `#[inline(always)]`, avoid branches and calls, and prefer [`Real::decay`] to `exp`.

use std::fmt::Debug;

use ndarray::{Array, ArrayRef, Dimension};
use num_traits::Float;

use crate::error::{Result, check_between, check_not_empty, check_shape};
use crate::exec::{Machine, dispatch};
use crate::math;

/// `f32` or `f64`.
#[expect(private_bounds, reason = "the trait is sealed")]
pub trait Real: Sealed + Float + Debug + Default + Into<f64> + Send + Sync + 'static {
    /// The nearest value of this type, for constants.
    fn of(value: f64) -> Self;

    /// e^(-`self` / `scale`) for `self` of 0 or more, with the same bits on every machine and in a
    /// few vector instructions. It is within 10^-5 for `f32` and 10^-10 for `f64`, and 1 at 0.
    fn decay(self, scale: Self) -> Self;
}

trait Sealed {}
impl Sealed for f32 {}
impl Sealed for f64 {}

impl Real for f32 {
    #[inline(always)]
    fn of(value: f64) -> Self {
        value as Self
    }

    #[inline(always)]
    fn decay(self, scale: Self) -> Self {
        math::decay(self, scale)
    }
}

impl Real for f64 {
    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn decay(self, scale: Self) -> Self {
        math::exp2_f64(self * (-std::f64::consts::LOG2_E / scale))
    }
}

/// A distance built from the differences of two points' coordinates:
/// `finish(combine(combine(term(d0), term(d1)), term(d2)))` and so on.
///
/// It must be symmetric, never less than any one difference's magnitude, and never fall as one
/// grows. That is what lets each weight serve both points, and far points be passed over.
pub trait Distance: Debug + Send + Sync {
    /// What one coordinate's difference contributes.
    fn term<F: Real>(&self, difference: F) -> F;

    /// Adds a term to the total so far. The default is their sum.
    #[inline(always)]
    fn combine<F: Real>(&self, total: F, term: F) -> F {
        total + term
    }

    /// The distance, given the total. The default is the total.
    #[inline(always)]
    fn finish<F: Real>(&self, total: F) -> F {
        total
    }

    /// The distance between two points.
    ///
    /// # Errors
    /// [`Error::Empty`](crate::Error::Empty), or [`Error::Shape`](crate::Error::Shape) if their
    /// shapes differ.
    fn between<F: Real, D: Dimension>(&self, a: &ArrayRef<F, D>, b: &ArrayRef<F, D>) -> Result<F> {
        check_not_empty(a.shape())?;
        check_shape("the second point", b.shape(), a.shape())?;
        Ok(length(self, a.iter().zip(b).map(|(&a, &b)| a - b)))
    }
}

#[inline(always)]
pub(crate) fn length<F: Real>(
    distance: &(impl Distance + ?Sized),
    differences: impl Iterator<Item = F>,
) -> F {
    let total = differences
        .map(|difference| distance.term(difference))
        .reduce(|total, term| distance.combine(total, term));
    total.map_or(F::zero(), |total| distance.finish(total))
}

/// The sum of the differences' magnitudes: the paper's choice for images.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct L1;

impl Distance for L1 {
    #[inline(always)]
    fn term<F: Real>(&self, difference: F) -> F {
        difference.abs()
    }
}

/// The Euclidean distance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct L2;

impl Distance for L2 {
    #[inline(always)]
    fn term<F: Real>(&self, difference: F) -> F {
        difference * difference
    }

    #[inline(always)]
    fn finish<F: Real>(&self, total: F) -> F {
        total.sqrt()
    }
}

/// The weight of a neighbour within the radius. Beyond the radius every weight is 0.
pub trait Kernel: Debug + Send + Sync {
    /// The weight at `distance`: finite, not negative, and positive at 0.
    ///
    /// It is also called for distances beyond `radius`, and the result is discarded.
    fn weight<F: Real>(&self, distance: F, radius: F, temperature: F) -> F;

    /// The weight of each of `distances`, with the cutoff.
    ///
    /// # Errors
    /// [`Error::Parameter`](crate::Error::Parameter) unless `radius` and `temperature` are positive
    /// and finite.
    fn weights<F: Real, D: Dimension>(
        &self,
        distances: &ArrayRef<F, D>,
        radius: F,
        temperature: F,
    ) -> Result<Array<F, D>> {
        check_between("radius", radius, F::min_positive_value(), F::max_value())?;
        check_between("temperature", temperature, F::min_positive_value(), F::max_value())?;
        let mut weights = distances.as_standard_layout().into_owned();
        dispatch!(Machine::current().simd, _ => for value in weights.as_slice_mut().unwrap_or_default() {
            let weight = self.weight(*value, radius, temperature);
            *value = if *value <= radius { weight } else { F::zero() };
        });
        Ok(weights)
    }
}

/// The paper's equation 2: exp(-d / T) within the radius.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Exponential;

impl Kernel for Exponential {
    #[inline(always)]
    fn weight<F: Real>(&self, distance: F, _radius: F, temperature: F) -> F {
        distance.decay(temperature)
    }
}
