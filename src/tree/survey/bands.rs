//! Projects any number of bands to three false colours.

use super::{Point, Sample, principal_components};
use crate::exec::{Level, dispatch};
use crate::math::{at_least, at_most};
use crate::raster::{Line, Raster};

/// The standard deviation, in levels, that a strong component is given. A weak one gets less, so that
/// its noise stays under the second number.
const SPREAD: f32 = 20.0;
const MAX_NOISE: f32 = 6.0;
/// Rounding leaves this much noise in the cleanest band.
const MIN_NOISE: f32 = 0.3;
/// The colours of the three components: grey, and two at right angles to it that are about as dull as a
/// photograph's.
const COLORS: [[f32; 3]; 3] = [[1.5, 1.5, 1.5], [0.36, 0.0, -0.36], [-0.15, 0.3, -0.15]];

/// For red, green and blue, a constant and a weight per band.
pub(super) struct Projection([(f32, Vec<f32>); 3]);

impl Projection {
    /// Two bands become magenta and green. More than three are reduced to the components of highest
    /// signal over noise (the minimum noise fraction), so that one good band among many counts fully.
    pub fn fit(raster: &Raster<'_>, sample: &Sample, simd: Level) -> Option<Self> {
        let bands = match sample.channels {
            1 | 3 => return None,
            2 => {
                return Some(Self(
                    [[1.0, 0.0], [0.0, 1.0], [1.0, 0.0]].map(|row| (0.0, row.into())),
                ));
            }
            bands => bands,
        };
        let whitening = |band: usize| {
            let weight = raster.weight(band);
            weight / sample.noise(band, &[1.0]).max(MIN_NOISE * weight).max(1e-6)
        };
        let gains: Vec<f32> = (0..bands).map(whitening).collect();
        // Padding would dwarf the rest. It is flat, but so is all of a drawing.
        let is_noisy =
            |point: &Point<'_>| (0..bands).any(|band| point.mixed_difference(band, &[1.0]) > 0.0);
        let mut points: Vec<_> = sample.points().filter(is_noisy).collect();
        if 4 * points.len() < sample.points().count() {
            points = sample.points().collect();
        }
        let (components, means) = principal_components(&points, &gains, 3, simd);
        // The strongest component that pure noise shows in a sample of this size.
        let chance = 1.5 * (bands as f32 / points.len().max(1) as f32).sqrt();

        Some(Self([0, 1, 2].map(|color| {
            let mut weights = vec![0.0; bands];
            for (component, colors) in components.iter().zip(COLORS) {
                let trust = (component.variance / chance - 1.0).clamp(0.0, 1.0);
                let gain =
                    colors[color] * trust * (SPREAD / component.variance.sqrt()).min(MAX_NOISE);
                for ((weight, share), whitening) in
                    weights.iter_mut().zip(&component.direction).zip(&gains)
                {
                    *weight += gain * share * whitening;
                }
            }
            let mean: f32 = weights.iter().zip(&means).map(|(weight, mean)| weight * mean).sum();
            (128.0 - mean, weights)
        })))
    }

    pub fn apply(&self, simd: Level, bands: &Line<f32>, colors: &mut Line<f32>) {
        colors.resize(3, bands.valid.len());
        colors.valid.copy_from_slice(&bands.valid);
        dispatch!(simd, _ => for (levels, (constant, weights)) in colors.planes_mut().zip(&self.0) {
            levels.fill(*constant);
            for (band, weight) in bands.planes().zip(weights) {
                levels.iter_mut().zip(band).for_each(|(level, value)| *level += weight * value);
            }
            levels.iter_mut().for_each(|level| *level = at_most(at_least(*level, 0.0), 255.0));
        });
        colors.fill_left_out(simd, 0.0);
    }
}
