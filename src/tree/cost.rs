//! When two touching regions meet.
//!
//! Summed over two regions, SUP's equation 3 has them meet after a time of about
//! `n1 n2 / (n1 + n2) / (border * exp(-difference / T))`. The cost is the logarithm of such a time:
//! a weighted sum of the size, the border's length, and several measures of the difference. The
//! default cut is at cost 0.

use super::graph::{Evidence, Graph};
use super::palette::{total, unlikeness};
use crate::math::{self, at_least};
use crate::regions::Border;

pub(super) const TERMS: usize = 16;
pub(super) type Weights = [f32; TERMS];

/// Fitted to the BSDS500 training images by `tuning.rs`.
pub(super) const WEIGHTS: Weights = [
    -5.35,  // a constant, which sets the cut
    0.38,   // size: large regions move slowly
    -0.53,  // the border's length: long borders pull harder
    0.27,   // its share of the shorter perimeter: enclosed regions are often objects
    1.65,   // unlike colour histograms
    0.27,   // the same times the size: histograms of large regions are reliable
    1.38,   // unlike texture histograms
    1.52,   // unlike directions of texture
    -0.27,  // the difference in lightness alone, which is often shading
    0.06,   // the difference in hue
    2.12,   // the edge along the border
    0.20,   // the same times the size: long edges are rarely chance
    1.91,   // the broad edge along the border
    -1.55,  // the clutter around the border
    -0.71,  // the whole picture's contrast, so that haze changes little
    -12.00, // one over the size, so that specks go first; not fitted
];

/// The log of the size, in cells, at which the terms that grow with size are 0.
pub(super) const TYPICAL_SIZE: f32 = 6.0;

/// What holds for all regions of a picture.
#[derive(Clone, Copy)]
pub(super) struct Scene {
    pub channels: usize,
    pub is_color: bool,
    pub axes: f32,
    /// Pixels per cell.
    pub cell: f32,
    /// The log of the pixels that count as one, which makes sizes relative to the picture's.
    pub log_unit: f32,
    /// The log of the mean broad edge.
    pub log_contrast: f32,
}

impl Graph {
    /// What the [`WEIGHTS`] multiply. Each logarithm has a floor, below which a cue is rounding.
    #[inline(always)]
    pub fn terms(&self, border: &Border<Evidence>) -> Weights {
        let (scene, evidence, length) = (&self.scene, &border.total, border.total.length);
        let [a, b] = border.regions.map(|label| &self.regions[label as usize]);
        let (lightness, hue) = match border.regions.map(|label| self.mean(label)) {
            [&[l1, a1, b1], &[l2, a2, b2]] if scene.is_color => {
                let chromas = ((a1 * a1 + b1 * b1) * (a2 * a2 + b2 * b2)).sqrt();
                ((l1 - l2).abs(), at_least(2.0 * (chromas - a1 * a2 - b1 * b2), 0.0))
            }
            [a, b] => (distance(a, b), 0.0),
        };
        let mass = a.size * b.size / (a.size + b.size);
        let mut logs = [
            mass,
            length,
            length / math::at_most(a.perimeter, b.perimeter),
            lightness + 8.0,
            hue + 16.0,
            evidence.edge / length + 0.5,
            evidence.broad_edge / length + 0.2,
            evidence.clutter / length + 0.5,
        ];
        logs.iter_mut().for_each(|value| *value = math::ln(*value));
        let [size, length, enclosure, lightness, hue, edge, broad_edge, clutter] = logs;
        // A volume's sizes and borders are scaled to those of a cross-section.
        let size = (size - scene.log_unit) * 2.0 / scene.axes;
        let length = length / (scene.axes - 1.0) - scene.log_unit / scene.axes;

        let (colors, growth) = (unlikeness(&a.colors, &b.colors), size - TYPICAL_SIZE);
        [
            1.0,
            size,
            length,
            enclosure,
            colors,
            colors * growth,
            unlikeness(&a.grains, &b.grains),
            distance(&a.direction, &b.direction),
            lightness,
            hue,
            edge,
            edge * growth,
            broad_edge,
            clutter,
            scene.log_contrast,
            scene.cell / mass,
        ]
    }

    #[inline(always)]
    pub fn cost(&self, border: &Border<Evidence>, weights: &Weights) -> f32 {
        let mut terms = self.terms(border);
        terms.iter_mut().zip(weights).for_each(|(term, weight)| *term *= weight);

        self.prominence(border).adjust(total(terms))
    }
}

#[inline(always)]
pub(super) fn distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f32>().sqrt()
}

/// The public level of a cost: between 0 and 1, and above a half just if the cost is above 0.
pub(super) fn level(cost: f32) -> f32 {
    let level = (0.5 + 0.5 * cost / (4.0 + cost.abs())).clamp(f32::MIN_POSITIVE, 1.0);
    if cost > 0.0 { level.max(0.5_f32.next_up()) } else { level }
}
