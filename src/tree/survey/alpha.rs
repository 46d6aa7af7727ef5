//! Shows partly transparent pixels over a backdrop, as a viewer does.

use super::Sample;
use super::tone::{BLACK, WHITE};
use crate::exec::{Level, dispatch};
use crate::math::at_most;
use crate::raster::{Line, Raster};

/// Alpha counts if this share of the pixels is partly transparent, as are those around them. Less is
/// anti-aliasing, whose fringe belongs to its shape.
const TRANSLUCENT_SHARE: f64 = 0.1;

#[derive(Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Backdrop {
    /// The highest alpha in the sample. Files differ in what they store for opaque.
    opaque: f32,
    /// Black or white, whichever is further from the picture.
    level: f32,
}

impl Backdrop {
    pub fn choose(raster: &Raster<'_>, sample: &Sample, simd: Level) -> Option<Self> {
        let mut reader = raster.channels().has_alpha().then(|| raster.reader(simd))?;
        let mut read = |line| {
            let mut alphas = Vec::new();
            reader.alphas(line, &mut alphas);
            alphas
        };
        let rows =
            |&line: &usize| [-1, 0, 1].map(|offset| read(raster.grid.clamped(line, 1, offset)));
        let rows: Vec<[Vec<f32>; 3]> = sample.lines.iter().map(rows).collect();
        let all = || rows.iter().flat_map(|rows| &rows[1]).filter(|&&alpha| alpha > 0.0);
        let opaque = all().copied().fold(0.0, f32::max);
        let count_translucent = |rows: &[Vec<f32>; 3]| {
            let is_partial = |x: &usize| {
                rows.iter()
                    .all(|row| row[x - 2..=*x].iter().all(|&alpha| 0.0 < alpha && alpha < opaque))
            };
            (2..rows[0].len()).filter(is_partial).count()
        };
        if rows.iter().map(count_translucent).sum::<usize>() as f64
            <= TRANSLUCENT_SHARE * all().count() as f64
        {
            return None;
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
