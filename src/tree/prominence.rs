//! Keeps apart what anyone would, where a cost fitted to photographs would not: shapes under heavy
//! noise, small spots and drawings.

use super::cost::distance;
use super::graph::{Evidence, Graph};
use crate::math::at_least;
use crate::regions::Border;

/// Two regions stand out from each other if their means are further apart than this many levels,
/// plus multiples of the larger's and the smaller's standard deviations.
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
/// The cells that the larger region needs to be a background.
const BACKGROUND_CELLS: f32 = 400.0;
/// The cost of a pending pair is at least this, so that the background forms first.
const PENDING_COST: f32 = -2.0;

pub(super) enum Prominence {
    Ordinary,
    /// It would be obvious if the larger region were a background, which it may yet become.
    Pending,
    /// It stays apart at the default cut.
    Obvious,
}

impl Prominence {
    #[inline(always)]
    pub fn adjust(self, cost: f32) -> f32 {
        match self {
            Self::Ordinary => cost,
            Self::Pending => at_least(cost, PENDING_COST),
            // Above 0, and still in the order of the costs.
            Self::Obvious => at_least(cost, 0.0) + 1.0 / (1.0 + cost.abs() - cost),
        }
    }
}

impl Graph {
    #[inline(always)]
    pub fn prominence(
        &self,
        Border { regions: [a, b], total: evidence }: &Border<Evidence>,
    ) -> Prominence {
        if 2.0 * evidence.drawn > evidence.length {
            return Prominence::Obvious;
        }
        let size = |label: u32| self.regions[label as usize].size;
        let (large, small) =
            std::hint::select_unpredictable(size(*a) >= size(*b), (*a, *b), (*b, *a));
        let deviation = |label: u32| self.regions[label as usize].variance.sqrt();
        let uncertainty = (self.scene.cell / size(small)).sqrt();
        let bar = FLOOR
            + SMALL_FLOOR * uncertainty
            + (DEVIATIONS[0] + SMALL_DEVIATIONS * uncertainty) * deviation(large)
            + DEVIATIONS[1] * deviation(small);
        let is_sharp = evidence.edge > SHARPNESS * evidence.clutter;
        match (distance(self.mean(*a), self.mean(*b)) > bar)
            & is_sharp
            & (size(small) >= MIN_PIXELS)
        {
            true if size(large) >= BACKGROUND_CELLS * self.scene.cell => Prominence::Obvious,
            true => Prominence::Pending,
            false => Prominence::Ordinary,
        }
    }
}
