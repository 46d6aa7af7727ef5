//! The one channel in which a picture shows its objects best, and what is left of its colours.

use crate::error::Result;
use crate::exec::{Exec, Level, dispatch};
use crate::image::{Planes, RowsMut};
use crate::tree::survey::{Picture, Point, Sample, principal_components};

/// Rounding leaves this much noise, in levels.
const MIN_NOISE: f32 = 0.15;

/// The signal is the colours' first principal component, which is the direction of the stain.
#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::tree) struct Signal {
    /// The weights of the channels in the signal, and in two opponent colours of the rest.
    weights: [[f32; 3]; 3],
    /// Their medians.
    medians: [f32; 3],
    /// The signal's, in levels.
    pub noise: f32,
    pub contrast: f32,
}

impl Signal {
    /// With a contrast of 1, and bright where the picture is.
    pub fn of(picture: &Picture<'_>, simd: Level) -> Self {
        let sample = &picture.sample;
        let weights = match sample.channels {
            1 => [[1.0, 0.0, 0.0], [0.0; 3], [0.0; 3]],
            _ => {
                let points: Vec<_> = sample.points().step_by(4).collect();
                let stain = principal_components(&points, &[1.0; 3], 1, simd).0.remove(0).direction;
                let rest = |opponent: [f32; 3]| {
                    let along: f32 = opponent.iter().zip(&stain).map(|(a, b)| a * b).sum();
                    [0, 1, 2].map(|channel| opponent[channel] - along * stain[channel])
                };
                let signal = [0, 1, 2].map(|channel| stain[channel] / 3.0_f32.sqrt());
                [signal, rest([0.5, -0.5, 0.0]), rest([-0.25, -0.25, 0.5])]
            }
        };
        let mut medians = [0.0; 3];
        for (median, weights) in medians.iter_mut().zip(weights).take(sample.channels) {
            *median = sample.quantile(0.5, |point| {
                (0..sample.channels).map(|channel| weights[channel] * point.mean(channel)).sum()
            });
        }
        Self { weights, medians, noise: sample.noise(0, &weights[0]).max(MIN_NOISE), contrast: 1.0 }
    }

    /// How far the sample's colours are from those of the signal, in levels.
    pub fn other_colors(&self, sample: &Sample) -> f32 {
        let points = sample.points().step_by(8);
        let away = |point: Point<'_>| {
            let opponent = |(weights, median): (&[f32; 3], f32)| {
                let terms =
                    (0..sample.channels).map(|channel| weights[channel] * point.mean(channel));
                (terms.sum::<f32>() - median).abs()
            };
            self.weights.iter().zip(self.medians).skip(1).map(opponent).sum::<f32>()
        };
        points.clone().map(away).sum::<f32>() / points.count().max(1) as f32
    }

    /// The same with objects bright, given that they are of this `polarity`, 1 or -1.
    pub fn oriented(self, polarity: f32) -> Self {
        let turned = |values: [f32; 3]| values.map(|value| polarity * value);
        Self { weights: self.weights.map(turned), medians: turned(self.medians), ..self }
    }

    /// The first `channels` of the signal and the two opponent colours, from their medians and over the
    /// contrast.
    pub fn apply(&self, levels: &Planes, channels: usize, exec: Exec<'_>) -> Result<Planes> {
        Planes::build(levels.layout(), channels, levels.channels, exec, || {
            |line, output: &mut RowsMut<'_>| {
                dispatch!(exec.simd(), _ => for channel in 0..channels {
                    let values = output.row(channel);
                    values.fill(-self.medians[channel] / self.contrast);
                    for (source, weight) in self.weights[channel].iter().enumerate().take(levels.channels) {
                        let (levels, gain) = (levels.row(line, source), weight / self.contrast);
                        values.iter_mut().zip(levels).for_each(|(value, level)| *value += gain * level);
                    }
                })
            }
        })
    }
}
