//! Projects any number of bands to three false colours, or to a few components.

use super::components::{Component, principal_components};
use super::sample::{Point, Sample};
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

/// The most components that classes are sought in.
const COMPONENTS: usize = 16;

/// For each output, a constant and a weight per band.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Projection(Vec<(f32, Vec<f32>)>);

/// The components of highest signal over noise (the minimum noise fraction), so that one good band among many
/// counts fully.
struct Components {
    components: Vec<Component>,
    /// What makes each band's noise 1.
    gains: Vec<f32>,
    means: Vec<f32>,
    /// The strongest component that pure noise shows in a sample of this size.
    chance: f32,
}

impl Components {
    fn of(raster: &Raster<'_>, sample: &Sample, count: usize, simd: Level) -> Self {
        let bands = sample.channels;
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
        let (components, means) = principal_components(&points, &gains, count, simd);
        Self {
            components,
            gains,
            means,
            chance: 1.5 * (bands as f32 / points.len().max(1) as f32).sqrt(),
        }
    }

    /// From 0 for what chance gives, to 1.
    fn trust(&self, component: &Component) -> f32 {
        (component.variance / self.chance - 1.0).clamp(0.0, 1.0)
    }

    /// An output around mid-grey: the sum of the components, each times its `factor` of its index.
    fn blend(&self, factor: impl Fn(usize, &Component) -> f32) -> (f32, Vec<f32>) {
        let mut weights = vec![0.0; self.gains.len()];
        for (index, component) in self.components.iter().enumerate() {
            let gain = factor(index, component);
            for ((weight, share), whitening) in
                weights.iter_mut().zip(&component.direction).zip(&self.gains)
            {
                *weight += gain * share * whitening;
            }
        }
        let mean: f32 = weights.iter().zip(&self.means).map(|(weight, mean)| weight * mean).sum();
        (128.0 - mean, weights)
    }
}

impl Projection {
    /// To red, green and blue. Two bands become magenta and green, and more than three their first components.
    pub fn fit(raster: &Raster<'_>, sample: &Sample, simd: Level) -> Option<Self> {
        let found = match sample.channels {
            1 | 3 => return None,
            2 => {
                return Some(Self(
                    [[1.0, 0.0], [0.0, 1.0], [1.0, 0.0]].map(|row| (0.0, row.into())).into(),
                ));
            }
            _ => Components::of(raster, sample, 3, simd),
        };
        let output = |color: usize| {
            found.blend(|index, own| {
                COLORS[index][color]
                    * found.trust(own)
                    * (SPREAD / own.variance.sqrt()).min(MAX_NOISE)
            })
        };
        Some(Self((0..3).map(output).collect()))
    }

    /// To the components that hold signal, each with one spread, or less as it nears the noise. None for a
    /// picture too small or too clean to tell.
    pub fn whitening(raster: &Raster<'_>, sample: &Sample, simd: Level) -> Option<Self> {
        let has_noise = (0..sample.channels).any(|band| sample.median_noise(band) > 0.0);
        let found = has_noise
            .then(|| Components::of(raster, sample, sample.channels.min(COMPONENTS), simd))?;
        let output = |wanted: usize| {
            found.blend(|index, own| {
                f32::from(index == wanted) * SPREAD * own.variance.sqrt() / (own.variance + 1.0)
            })
        };
        let trusted = (0..found.components.len())
            .filter(|&index| found.trust(&found.components[index]) == 1.0);
        Some(Self(trusted.map(output).collect())).filter(|projection| projection.len() > 0)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn apply(&self, simd: Level, bands: &Line<f32>, colors: &mut Line<f32>) {
        colors.resize(self.len(), bands.valid.len());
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
