//! From stored samples to the measurements that they stand for.

use ndarray::{Array4, Axis, Zip};

use super::values::{Values, with_values};
use crate::raster::Sample;

/// The coefficients of the powers from 0 to 4.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::io) struct Polynomial(pub [f64; 5]);

impl Polynomial {
    pub const IDENTITY: Self = Self::line(0.0, 1.0);

    pub const fn line(offset: f64, slope: f64) -> Self {
        Self([offset, slope, 0.0, 0.0, 0.0])
    }

    #[inline(always)]
    fn at(self, x: f64) -> f64 {
        let [a, b, c, d, e] = self.0;
        a + x * (b + x * (c + x * (d + x * e)))
    }

    fn keeps_integers(self) -> bool {
        self == Self::line(self.0[0].round(), self.0[1].round())
    }
}

#[derive(Default)]
pub(in crate::io) struct Calibration {
    /// None, one for all channels, or one for each.
    pub curves: Vec<Polynomial>,
    /// GDAL's no-data value is a stored one, and so then is a user's.
    pub has_stored_nodata: bool,
}

/// No label is taken for a whole number that is further from it.
const MAX_ROUNDING: f64 = 0.25;

impl Calibration {
    pub fn of(curve: Option<Polynomial>) -> Self {
        Self { curves: Vec::from_iter(curve), has_stored_nodata: false }
    }

    pub fn is_identity(&self) -> bool {
        self.curves.iter().all(|&curve| curve == Polynomial::IDENTITY)
    }

    /// Leaves one of several channels as it is stored.
    pub fn spare(&mut self, channel: usize) {
        self.curves.get_mut(channel).into_iter().for_each(|curve| *curve = Polynomial::IDENTITY);
    }

    /// How far from a whole number the nearest measurement can be that is `stored` as an integer.
    pub fn rounding(&self, stored: &Values) -> f64 {
        if stored.is_float() { 0.0 } else { (0.5 * self.curves[0].0[1].abs()).min(MAX_ROUNDING) }
    }

    /// Whole numbers stay integers.
    pub fn apply(&self, stored: &Values) -> Values {
        let curves = &self.curves[..];
        let is_uniform = curves.iter().all(|curve| *curve == curves[0]);
        let curves = if is_uniform { &curves[..1] } else { curves };
        if is_uniform && curves[0].keeps_integers() && !stored.is_float() {
            let ends = with_values!(stored, array => extremes(array)).map(|end| curves[0].at(end));
            if ends.iter().all(|&end| f64::from(end as i16) == end) {
                return Values::I16(with_values!(stored, array => apply(array, curves)));
            }
            if ends.iter().all(|&end| f64::from(end as i32) == end) {
                return Values::I32(with_values!(stored, array => apply(array, curves)));
            }
        }
        match stored {
            Values::U32(_) | Values::I32(_) | Values::F64(_) => {
                Values::F64(with_values!(stored, array => apply(array, curves)))
            }
            _ => Values::F32(with_values!(stored, array => apply(array, curves))),
        }
    }
}

fn extremes<A: Sample>(array: &Array4<A>) -> [f64; 2] {
    let first = array.first().copied().unwrap_or_default();
    let widen = |[low, high]: [A; 2], &own: &A| {
        [if own < low { own } else { low }, if own > high { own } else { high }]
    };
    array.fold([first; 2], widen).map(A::into)
}

fn apply<A: Sample, B: Sample>(stored: &Array4<A>, curves: &[Polynomial]) -> Array4<B>
where
    f64: num_traits::AsPrimitive<B>,
{
    let at = |curve: &Polynomial, sample: A| num_traits::AsPrimitive::as_(curve.at(sample.into()));
    if let [curve] = curves {
        return stored.mapv(|sample| at(curve, sample));
    }
    let mut values = Array4::default(stored.raw_dim());
    Zip::from(values.lanes_mut(Axis(3))).and(stored.lanes(Axis(3))).for_each(|values, stored| {
        for ((value, &sample), curve) in values.into_iter().zip(stored).zip(curves) {
            *value = at(curve, sample);
        }
    });
    values
}
