//! Projects any number of bands to three false colours.

use super::components::Component;
use super::{Sample, principal_components};
use crate::exec::{Level, dispatch};
use crate::math::{at_least, at_most};
use crate::raster::{Line, Raster};

/// How far from its mean, in levels, a strong component may reach. A weak one gets less, so that its noise
/// stays under the second number.
const REACH: f32 = 78.0;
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
        let (components, means) = principal_components(sample, &gains, 3, simd);
        // The strongest component that pure noise shows in a sample of this size.
        let chance = 1.5 * (bands as f32 / sample.points().count().max(1) as f32).sqrt();

        let gain_of = |component: &Component| {
            let reach = sample.quantile(0.998, |point| {
                let score = |band: usize| {
                    component.direction[band] * gains[band] * (point.mean(band) - means[band])
                };
                (0..bands).map(score).sum::<f32>().abs()
            });
            (component.variance / chance - 1.0).clamp(0.0, 1.0) * (REACH / reach).min(MAX_NOISE)
        };
        let component_gains: Vec<f32> = components.iter().map(gain_of).collect();

        Some(Self([0, 1, 2].map(|color| {
            let mut weights = vec![0.0; bands];
            for ((component, gain), colors) in components.iter().zip(&component_gains).zip(COLORS) {
                let gain = colors[color] * gain;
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
