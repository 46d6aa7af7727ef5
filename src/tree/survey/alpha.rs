//! Shows partly transparent pixels over a backdrop, as a viewer does.

use super::Sample;
use super::tone::{BLACK, WHITE};
use crate::exec::{Level, dispatch};
use crate::math::at_most;
use crate::raster::{Line, Raster};

#[derive(Clone, Copy)]
pub(super) struct Backdrop {
    /// The highest alpha in the sample. Files differ in what they store for opaque.
    opaque: f32,
    /// Black or white, whichever is further from the picture.
    level: f32,
}

impl Backdrop {
    pub fn choose(raster: &Raster<'_>, sample: &Sample, simd: Level) -> Option<Self> {
        let mut reader = raster.channels().has_alpha().then(|| raster.reader(simd))?;
        let (mut alphas, mut opaque) = (Vec::new(), f32::MIN_POSITIVE);
        for &line in &sample.lines {
            reader.alphas(line, &mut alphas);
            opaque = alphas.iter().copied().fold(opaque, f32::max);
        }
        let median = sample.quantile(0.5, |point| point.lightness(sample.channels));
        Some(Self { opaque, level: if median > BLACK.midpoint(WHITE) { BLACK } else { WHITE } })
    }

    pub fn apply(self, simd: Level, alphas: &[f32], line: &mut Line<f32>) {
        dispatch!(simd, _ => for levels in line.planes_mut() {
            for (level, alpha) in levels.iter_mut().zip(alphas) {
                *level += (1.0 - at_most(alpha / self.opaque, 1.0)) * (self.level - *level);
            }
        });
        line.fill_left_out(simd, 0.0);
    }
}
