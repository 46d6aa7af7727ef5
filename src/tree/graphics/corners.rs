//! Joins thin strokes whose pixels touch only at their corners.
//!
//! Regions are connected through the sides of pixels, but an anti-aliased hairline steps diagonally. Filling
//! one pixel of each such step joins it at every threshold, as in a well-composed picture (Latecki 1997).

use fearless_simd::{f32x16, prelude::*};

use super::lightness;
use crate::error::Result;
use crate::exec::{Exec, dispatch};
use crate::image::{LANES, Planes, RowsMut};

/// How many pixels away a result depends on.
pub(super) const REACH: usize = 18;

/// Where both pixels of one diagonal of a 2x2 square have more ink than those of the other, the inkier of
/// those takes the fainter colour of the first two. The fourth pixel must have `least_step` less ink than that.
/// Also gives the [`skew`], which tells the ink.
pub(super) fn join(levels: &Planes, least_step: f32, exec: Exec<'_>) -> Result<(Planes, Planes)> {
    let (grid, lightness) = (levels.grid, lightness(levels, exec)?);
    let skew = skew(&lightness, exec)?;
    let joined = Planes::build(levels.layout(), levels.channels, 1, exec, || {
        |line, output: &mut RowsMut<'_>| {
            let lights = lightness.rows_around(line, 0, 1);
            let rows =
                [0, 1, 2].map(|channel| levels.rows_around(line, channel % levels.channels, 1));
            dispatch!(exec.simd(), simd => for x in (0..grid.width()).step_by(LANES) {
                let is_light = skew.padded(line, 0).at(simd, x).simd_gt(0.0);
                let sign = is_light.select(f32x16::splat(simd, 1.0), f32x16::splat(simd, -1.0));
                // A left-out pixel is NaN, and fails every comparison.
                let own = sign * lights[1].at(simd, x);
                let (mut most, mut color) = (own, [own; 3]);
                for (level, rows) in color.iter_mut().zip(&rows) {
                    *level = rows[1].at(simd, x);
                }
                for (row, shift) in [(0, -1), (0, 1), (2, -1), (2, 1)] {
                    let upright = sign * lights[row].at(simd, x);
                    let beside = sign * lights[1].shifted(simd, x, shift);
                    let opposite = sign * lights[row].shifted(simd, x, shift);
                    let is_upright = upright.simd_lt(beside);
                    let fainter = is_upright.select(upright, beside);
                    // Of two equal pixels, the lower one is filled.
                    let is_inkier = if row == 0 { own.simd_ge(opposite) } else { own.simd_gt(opposite) };
                    let is_step = upright.simd_gt(most) & beside.simd_gt(most);
                    let is_filled = is_inkier & is_step & fainter.simd_gt(opposite + least_step);
                    most = is_filled.select(fainter, most);
                    for (level, rows) in color.iter_mut().zip(&rows).take(levels.channels) {
                        let theirs = is_upright.select(rows[row].at(simd, x), rows[1].shifted(simd, x, shift));
                        *level = is_filled.select(theirs, *level);
                    }
                }
                (0..levels.channels).for_each(|channel| output.store(channel, x, color[channel]));
            })
        }
    })?;
    Ok((joined, skew))
}

/// The local third moment. Ink is rarer than its ground, so this is positive just where the ink is light.
fn skew(lightness: &Planes, exec: Exec<'_>) -> Result<Planes> {
    let lightness = lightness.clone().without_gaps(exec.simd());
    let ground = lightness.blur(1, exec)?.blurred(&[2], exec)?;
    let cubes = ground.mixed(&lightness, exec, |_, ground, own| {
        (own - ground) * (own - ground) * (own - ground)
    })?;
    cubes.blurred(&[2, 4], exec)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::properties::image::{array, near, noise, planes};
    use crate::properties::machines::everywhere;

    proptest! {
        #![proptest_config(crate::properties::config(60))]

        #[test]
        fn the_inkier_pixel_of_a_diagonal_step_is_filled(values in noise(), least_step in 0.0..60.0_f32) {
            // Ties are common, and far enough apart that rounding the lightness keeps their order.
            let values = values.mapv(|value| 16.0 * (value / 16.0).floor());
            let [skews, joined] = everywhere(|| Exec::run_to_end(|exec| {
                let levels = planes(&values, [1.0; 3], exec);
                join(&levels, least_step, exec).map(|(joined, skew)| [array(&skew), array(&joined)])
            }));
            for (pixel, &found) in joined.indexed_iter() {
                let sign = if skews[pixel] > 0.0 { 1.0 } else { -1.0 };
                let ink = |dy, dx| sign * near(&values, pixel, [0, dy, dx]);
                let fills = [(-1, -1), (-1, 1), (1, -1), (1, 1)].into_iter().filter_map(|(dy, dx)| {
                    let fainter = ink(dy, 0).min(ink(0, dx));
                    let is_inkier = (ink(0, 0), 0) > (ink(dy, dx), dy);
                    (is_inkier && fainter > ink(dy, dx) + least_step).then_some(fainter)
                });
                prop_assert_eq!(sign * found, fills.fold(ink(0, 0), f32::max));
            }
        }
    }
}
