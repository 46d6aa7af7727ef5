//! Soft histograms of a region's lightness, chroma and grain.
//!
//! A leaf is nearly uniform, so its means stand for its pixels, and bins are filled per leaf. The bins
//! are the same for every picture.

use crate::math::decay;

const BINS: usize = 8;
/// Chroma is compressed beyond about this many levels, as most colours are dull.
const CHROMA_KNEE: f32 = 30.0;
/// The first bin of the log of the finest detail, and the step to the next.
const FIRST_GRAIN: f32 = -0.6;
const GRAIN_STEP: f32 = 0.45;

#[derive(Clone, Copy, Default)]
pub(super) struct Histograms(pub [[f32; BINS]; 4]);

impl Histograms {
    #[inline(always)]
    pub fn of([lightness, red, blue]: [f32; 3], grain: f32) -> Self {
        let chroma = |level: f32| 3.5 + 4.2 * level / (level.abs() + CHROMA_KNEE);
        let places =
            [lightness / 32.0 - 0.7, chroma(red), chroma(blue), (grain - FIRST_GRAIN) / GRAIN_STEP];
        let mut histograms = [[0.0; BINS]; 4];
        for (bins, place) in histograms.iter_mut().zip(places) {
            for (index, bin) in bins.iter_mut().enumerate() {
                *bin = decay((place - index as f32) * (place - index as f32), 0.5) + 1e-6;
            }
            let share = 1.0 / total(*bins);
            bins.iter_mut().for_each(|bin| *bin *= share);
        }
        Self(histograms)
    }

    /// Each histogram's chi-squared distance, from 0 to 2.
    #[inline(always)]
    pub fn chi_squared(&self, other: &Self) -> [f32; 4] {
        let mut terms = [[0.0; BINS]; 4];
        let bins = self.0.as_flattened().iter().zip(other.0.as_flattened());
        for (term, (a, b)) in terms.as_flattened_mut().iter_mut().zip(bins) {
            *term = (a - b) * (a - b) / (a + b + 1e-6);
        }
        [total(terms[0]), total(terms[1]), total(terms[2]), total(terms[3])]
    }
}

/// By halves, which vectorises in one fixed order.
#[inline(always)]
fn total([a, b, c, d, e, f, g, h]: [f32; BINS]) -> f32 {
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}
