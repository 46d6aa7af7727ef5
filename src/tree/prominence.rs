//! Keeps apart what anyone would, where a cost fitted to photographs would not: shapes under heavy
//! noise, small spots and drawings.

use super::cost::Scene;
use super::measures::Measures;
use crate::math::at_least;

/// Two regions stand out from each other if their means are further apart than this many levels,
/// plus multiples of the larger's and the smaller's standard deviations in that direction.
const FLOOR: f32 = 10.0;
const DEVIATIONS: [f32; 2] = [3.5, 1.0];
/// A small region's mean is uncertain. These are added to the floor and to the first multiple, over
/// the root of its cells.
const SMALL_FLOOR: f32 = 50.0;
const SMALL_DEVIATIONS: f32 = 8.0;
/// The edge between them must also exceed the clutter by this factor, which on a ramp it does not.
const SHARPNESS: f32 = 1.1;
/// Regions of fewer pixels may be faults of the sensor.
const MIN_PIXELS: f32 = 4.0;
/// The larger region is a background if it has this share of the picture, or this many cells.
const BACKGROUND_SHARE: f32 = 0.1;
const BACKGROUND_CELLS: f32 = 400.0;
/// Until then the pair costs at least this, so that the spot and the background form first.
const PENDING_COST: f32 = -0.1;

/// Parts of one drawn shape merge before anything else.
const BLEND_COST: f32 = -20.0;

/// Raises the `cost` of a pair that stands out.  Lowers it for two parts of one drawn shape.
#[inline(always)]
pub(super) fn adjust(cost: f32, pair: &Measures, &Scene { cell, cells, .. }: &Scene) -> f32 {
    let per_square = 1.0 / (pair.means + 1e-6);
    let uncertainty = (cell / pair.smaller_size).sqrt();
    let bar = (FLOOR + SMALL_FLOOR * uncertainty)
        + (DEVIATIONS[0] + SMALL_DEVIATIONS * uncertainty)
            * (pair.larger_variance * per_square).sqrt()
        + DEVIATIONS[1] * (pair.smaller_variance * per_square).sqrt();
    let stands_out = (pair.means > bar * bar) & (pair.edge > SHARPNESS * pair.clutter);
    let are_large = (pair.smaller_size >= MIN_PIXELS)
        & (pair.larger_size >= BACKGROUND_CELLS.min(BACKGROUND_SHARE * cells) * cell);
    let is_obvious = (stands_out & are_large) | (2.0 * pair.drawn > pair.length);

    // Above the default cut, and still in the order of the costs.
    let obvious = at_least(cost, 0.0) + 1.0 / (1.0 + cost.abs() - cost);
    let pending = if stands_out { at_least(cost, PENDING_COST) } else { cost };
    let ordinary = if 2.0 * pair.drawn < -pair.length { BLEND_COST + 0.1 * cost } else { pending };
    if is_obvious { obvious } else { ordinary }
}
