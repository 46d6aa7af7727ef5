//! A gain that is a quadratic of the place, fitted in turns with the classes.

use super::k_means::Centres;
use super::points::Points;
use crate::error::Result;
use crate::exec::{Exec, Level, dispatch};
use crate::math::{at_least, at_most};

const TERMS: usize = 9;
const POINTS: usize = 4000;
const TURNS: usize = 20;
/// The turns end when no coefficient moves by this much.
const SETTLED: f32 = 5e-4;
const GAINS: [f32; 2] = [0.4, 1.6];
/// Penalties on the linear and the quadratic terms. A free quadratic explains anatomy too, such as a brain's
/// bright core, so it is tried second, and must do much better.
const RIDGES: [[f64; 2]; 2] = [[0.1, 9.0], [1e-4, 1e-4]];
const FREE_GAIN: f64 = 0.7;
/// The first must cut the share of the variance that the classes leave by this factor, in grey and in colour,
/// where it would more often only explain the scene.
const NEEDED_GAIN: [f64; 2] = [0.98, 0.75];

#[derive(Clone)]
pub(super) struct Shading {
    /// Each channel's level of the value 0, which no gain changes.
    zeros: Vec<f32>,
    /// The points' mean place, and one over its deviation.
    centre: [f32; 3],
    scale: [f32; 3],
    constant: f32,
    coefficients: [f32; TERMS],
}

impl Shading {
    /// If one helps, it is removed from the `points`, and the `centres` follow.
    pub fn fit(
        points: &mut Points,
        centres: &mut Centres,
        zeros: Vec<f32>,
        is_color: bool,
        exec: Exec<'_>,
    ) -> Result<Option<Self>> {
        let few = points.thinned(POINTS.max(32 * centres.len()));
        let mean = |value: &dyn Fn([f32; 3]) -> f32| {
            few.places.iter().map(|&place| f64::from(value(place))).sum::<f64>() / few.len() as f64
        };
        let centre = [0, 1, 2].map(|axis| mean(&|place| place[axis]) as f32);
        let variances = [0, 1, 2]
            .map(|axis| mean(&|place| (place[axis] - centre[axis]) * (place[axis] - centre[axis])));
        let scale = variances
            .map(|variance| if variance > 0.0 { 1.0 / variance.sqrt() as f32 } else { 0.0 });
        let none = Self { zeros, centre, scale, constant: 1.0, coefficients: [0.0; TERMS] };

        let (mut best, mut bar) =
            (None, NEEDED_GAIN[usize::from(is_color)] * centres.unexplained(&few, exec.simd()));
        // Flat colours are perfect already, and a few points can be fitted to anything.
        for ridges in RIDGES.into_iter().filter(|_| few.len() > 16 * TERMS * centres.len().min(16))
        {
            if bar < 1e-9 {
                break;
            }
            let (mut shading, mut own) = (none.clone(), centres.clone());
            let unexplained = shading.alternate(&few, &mut own, ridges, exec)?;
            best = if unexplained < bar { Some((shading, own)) } else { best };
            bar = FREE_GAIN * bar.min(unexplained);
        }
        let Some((shading, own)) = best else { return Ok(None) };
        (*points, *centres) = (shading.remove(points), own);
        centres.refine(points, TURNS, exec)?;
        Ok(Some(shading))
    }

    /// Returns the share of the variance that the classes then leave.
    fn alternate(
        &mut self,
        points: &Points,
        centres: &mut Centres,
        ridges: [f64; 2],
        exec: Exec<'_>,
    ) -> Result<f64> {
        let mut terms = Vec::from_iter(points.places.iter().map(|&place| self.terms(place)));
        // The mean gain stays 1.
        let means: [f32; TERMS] = std::array::from_fn(|term| {
            terms.iter().map(|own| own[term]).sum::<f32>() / terms.len() as f32
        });
        terms.iter_mut().for_each(|own| (0..TERMS).for_each(|term| own[term] -= means[term]));
        let mut even = points.clone();
        for _ in 0..TURNS {
            let labels = centres.refine(&even, 2, exec)?;
            let (mut equations, mut total) = ([[0.0; TERMS + 1]; TERMS], 0.0);
            dispatch!(exec.simd(), _ => for (at, (&label, terms)) in labels.iter().zip(&terms).enumerate() {
                let (mut square, mut excess) = (0.0, 0.0);
                for ((row, mean), zero) in points.levels.iter().zip(&centres.0[label as usize - 1]).zip(&self.zeros) {
                    (square, excess) = (square + (mean - zero) * (mean - zero), excess + (row[at] - mean) * (mean - zero));
                }
                let (weight, mut right) = (f64::from(points.weights[at]), [f64::from(excess); TERMS + 1]);
                right.iter_mut().zip(terms).for_each(|(right, &term)| *right = f64::from(square * term));
                for (equation, &term) in equations.iter_mut().zip(terms) {
                    equation.iter_mut().zip(right).for_each(|(sum, right)| *sum += weight * f64::from(term) * right);
                }
                total += weight * f64::from(square);
            });
            (0..TERMS).for_each(|term| {
                equations[term][term] += ridges[usize::from(term >= 3)] * total + 1e-30
            });
            let before = std::mem::replace(&mut self.coefficients, solve(equations));
            self.constant =
                1.0 - self.coefficients.iter().zip(means).map(|(a, b)| a * b).sum::<f32>();
            even = self.remove(points);
            if before.iter().zip(self.coefficients).all(|(a, b)| (a - b).abs() < SETTLED) {
                break;
            }
        }
        centres.refine(&even, 2, exec)?;
        Ok(centres.unexplained(&even, exec.simd()))
    }

    #[inline(always)]
    fn terms(&self, [z, y, x]: [f32; 3]) -> [f32; TERMS] {
        let (z, y, x) = (
            (z - self.centre[0]) * self.scale[0],
            (y - self.centre[1]) * self.scale[1],
            (x - self.centre[2]) * self.scale[2],
        );
        [z, y, x, z * z, y * y, x * x, z * y, z * x, y * x]
    }

    #[inline(always)]
    fn even(&self, level: f32, zero: f32, place: [f32; 3]) -> f32 {
        let (terms, mut gain) = (self.terms(place), self.constant);
        for (coefficient, term) in self.coefficients.iter().zip(&terms) {
            gain += coefficient * term;
        }
        zero + (level - zero) / at_most(at_least(gain, GAINS[0]), GAINS[1])
    }

    fn remove(&self, points: &Points) -> Points {
        let mut even = points.clone();
        for (row, &zero) in even.levels.iter_mut().zip(&self.zeros) {
            row.iter_mut()
                .zip(&points.places)
                .for_each(|(level, &place)| *level = self.even(*level, zero, place));
        }
        even
    }

    pub fn remove_from_line(&self, (z, y): (usize, usize), rows: &mut [Vec<f32>], simd: Level) {
        dispatch!(simd, _ => for (row, &zero) in rows.iter_mut().zip(&self.zeros) {
            for (x, level) in (0_u32..).zip(row) {
                *level = self.even(*level, zero, [z as f32, y as f32, x as f32]);
            }
        });
    }
}

/// By Gauss-Jordan elimination, which needs no pivoting for a positive definite matrix.
fn solve(mut equations: [[f64; TERMS + 1]; TERMS]) -> [f32; TERMS] {
    for pivot in 0..TERMS {
        let own = equations[pivot];
        for (_, other) in equations.iter_mut().enumerate().filter(|(row, _)| *row != pivot) {
            let factor = other[pivot] / own[pivot];
            other.iter_mut().zip(own).for_each(|(theirs, ours)| *theirs -= factor * ours);
        }
    }
    std::array::from_fn(|term| (equations[term][TERMS] / equations[term][term]) as f32)
}
