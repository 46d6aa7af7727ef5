//! Lone bright pixels, which would pass for small blobs.

use crate::exec::{Level, dispatch};
use crate::math::at_least;
use crate::raster::Line;

/// A hot pixel is this many levels above all eight of its neighbours.
const EXCESS: f32 = 100.0;
/// Smaller objects may themselves be lone pixels.
pub(super) const MIN_OBJECT_SIZE: f64 = 6.0;

/// Space for the rows above and below.
#[derive(Default)]
pub(super) struct HotPixels([Line<f32>; 2]);

impl HotPixels {
    /// Lowers each to its brightest neighbour. `load` gives the row that many steps away, if it is needed.
    pub fn lower(
        &mut self,
        simd: Level,
        line: &mut Line<f32>,
        mut load: impl FnMut(isize, &mut Line<f32>),
    ) {
        let is_peak = |&[left, own, right]: &[f32; 3]| own - at_least(left, right) > EXCESS;
        let has_peak = |plane: &[f32]| dispatch!(simd, _ => plane.array_windows().fold(false, |any, three| any | is_peak(three)));
        if !line.planes().any(has_peak) {
            return;
        }
        [-1, 1].into_iter().zip(&mut self.0).for_each(|(step, row)| load(step, row));
        for (channel, plane) in line.planes_mut().enumerate() {
            for x in 1..plane.len() - 1 {
                let beside = at_least(plane[x - 1], plane[x + 1]);
                if plane[x] - beside > EXCESS {
                    let others = self.0.iter().flat_map(|row| &row.plane(channel)[x - 1..=x + 1]);
                    let brightest = others.copied().fold(beside, at_least);
                    plane[x] = if plane[x] - brightest > EXCESS { brightest } else { plane[x] };
                }
            }
        }
    }
}
