//! When two touching regions meet.
//!
//! Summed over two regions, SUP's equation 3 has them meet after a time of about
//! `n1 n2 / (n1 + n2) / (border * exp(-difference / T))`. The cost is the logarithm of such a time:
//! a weighted sum of the size, the border's length, and several measures of the difference. The
//! default cut is at cost 0.

use super::measures::Measures;
use super::prominence;
use crate::math::{at_least, ln};

pub(super) const TERMS: usize = 16;
pub(super) type Weights = [f32; TERMS];

/// Fitted to the BSDS500 training images by `tuning.rs`.
pub(super) const WEIGHTS: Weights = [
    -4.01,  // a constant, which sets the cut
    0.27,   // size: large regions move slowly
    -0.57,  // the border's length: long borders pull harder
    0.32,   // its share of the shorter perimeter: enclosed regions are often objects
    1.64,   // unlike colour histograms
    0.30,   // the same times the size: histograms of large regions are reliable
    1.37,   // unlike texture histograms
    1.56,   // unlike directions of texture
    -0.29,  // the difference in lightness alone, which is often shading
    0.06,   // the difference in hue
    2.13,   // the edge along the border
    0.21,   // the same times the size: long edges are rarely chance
    1.86,   // the broad edge along the border
    -1.58,  // the clutter around the border
    -0.67,  // the whole picture's contrast, so that haze changes little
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
    /// How many cells are not left out.
    pub cells: f32,
    /// The log of the pixels that count as one, which makes sizes relative to the picture's.
    pub log_unit: f32,
    /// The log of the mean broad edge.
    pub log_contrast: f32,
}

impl Measures {
    #[inline(always)]
    pub fn cost(&self, scene: &Scene, weights: &Weights) -> f32 {
        let (terms, mut sum) = (self.terms(scene), 0.0);
        for term in 0..TERMS {
            sum += terms[term] * weights[term];
        }
        prominence::adjust(sum, self, scene)
    }

    /// What the [`WEIGHTS`] multiply. Each logarithm has a floor, below which a cue is rounding.
    #[inline(always)]
    pub fn terms(&self, scene: &Scene) -> Weights {
        let mass = self.larger_size * self.smaller_size / (self.larger_size + self.smaller_size);
        // A volume's sizes and borders are scaled to those of a cross-section.
        let size = (ln(mass) - scene.log_unit) * (2.0 / scene.axes);
        let length = ln(self.length) * (1.0 / (scene.axes - 1.0)) - scene.log_unit / scene.axes;
        let (growth, per_length) = (size - TYPICAL_SIZE, 1.0 / self.length);
        let (colors, edge) = (self.colors.sqrt(), ln(self.edge * per_length + 0.5));
        let squared_hue = at_least(2.0 * (self.chromas.sqrt() - self.chroma_overlap), 0.0);
        [
            1.0,
            size,
            length,
            ln(self.length / self.shorter_perimeter),
            colors,
            colors * growth,
            self.grains.sqrt(),
            self.directions.sqrt(),
            ln(self.lightness.sqrt() + 8.0),
            ln(squared_hue + 16.0),
            edge,
            edge * growth,
            ln(self.broad_edge * per_length + 0.2),
            ln(self.clutter * per_length + 0.5),
            scene.log_contrast,
            scene.cell / mass,
        ]
    }
}

/// The public level of a cost: between 0 and 1, and above a half just if the cost is above 0.
pub(super) fn level(cost: f32) -> f32 {
    let level = (0.5 + 0.5 * cost / (4.0 + cost.abs())).clamp(f32::MIN_POSITIVE, 1.0);
    if cost > 0.0 { level.max(0.5_f32.next_up()) } else { level }
}
