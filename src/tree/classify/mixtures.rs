//! Gives an anti-aliased pixel to one of the two classes that it blends, and not to a third that it resembles.

use super::k_means::{Centres, square};
use super::points::neighbour;
use crate::error::Result;
use crate::exec::{Exec, lanes};
use crate::image::Planes;

/// A pixel belongs where it is if it is within these multiples of the classes' deviation, and levels, of its
/// centre.
const DEVIATIONS: f64 = 4.0;
const LEVELS: f64 = 1.0;
/// How far off the two classes may be, in pixels.
const REACH: isize = 2;

/// `scatter` is the mean squared distance from a centre.
pub(super) fn resolve(
    planes: &Planes,
    centres: &Centres,
    scatter: f64,
    labels: &mut [u32],
    exec: Exec<'_>,
) -> Result<()> {
    let (grid, width) = (planes.grid, planes.grid.width());
    let limit = (DEVIATIONS * scatter.sqrt() + LEVELS) as f32;
    let (mut changes, mut color, mut squares) =
        (Vec::new(), vec![0.0; planes.channels], vec![0.0; width]);
    let means = Vec::from_iter((0..planes.channels).map(|channel| {
        Vec::from_iter([0.0].into_iter().chain(centres.0.iter().map(|centre| centre[channel])))
    }));
    for line in 0..grid.lines() {
        squares.fill(0.0);
        for (channel, means) in means.iter().enumerate() {
            for ((square, level), &label) in
                squares.iter_mut().zip(planes.row(line, channel)).zip(&labels[line * width..])
            {
                *square += (level - means[label as usize]) * (level - means[label as usize]);
            }
        }
        let is_settled =
            lanes::all(exec.simd(), &squares, |square| square.is_nan() | (square <= limit * limit));
        for (x, &own) in squares
            .iter()
            .enumerate()
            .take_while(|_| !is_settled)
            .filter(|(_, square)| **square > limit * limit)
        {
            color
                .iter_mut()
                .enumerate()
                .for_each(|(channel, level)| *level = planes.row(line, channel)[x]);
            let sides = (0..3).flat_map(|axis| {
                (1..=REACH).map(move |reach| {
                    [-reach, reach].map(|offset| neighbour(planes, (line, x), axis, offset))
                })
            });
            let pairs = sides
                .map(|places| places.map(|(line, x)| labels[line * width + x]))
                .filter(|&[a, b]| a != 0 && b != 0 && a != b);
            let best =
                pairs.map(|pair| blend(centres, pair, &color)).min_by(|a, b| a.0.total_cmp(&b.0));
            changes.extend(
                best.filter(|&(square, _)| square < 0.25 * own)
                    .map(|(_, label)| (line * width + x, label)),
            );
        }
        exec.check()?;
    }
    // With more classes than colours some are all mixtures, and those must stay.
    let mut staying = vec![0_usize; centres.len() + 1];
    if !changes.is_empty() {
        labels.iter().for_each(|&label| staying[label as usize] += 1);
    }
    changes.iter().for_each(|&(at, _)| staying[labels[at] as usize] -= 1);
    changes.retain(|&(at, _)| staying[labels[at] as usize] > 0);
    changes.into_iter().for_each(|(at, label)| labels[at] = label);
    Ok(())
}

/// The squared distance from the nearest blend of two classes, and the class that it has more of.
fn blend(centres: &Centres, pair: [u32; 2], color: &[f32]) -> (f32, u32) {
    let [a, b] = pair.map(|label| &centres.0[label as usize - 1]);
    let (from_a, from_b, length) = (square(color, a), square(color, b), square(a, b));
    let share = (0.5 * (from_a - from_b + length) / length).clamp(0.0, 1.0);
    (
        (1.0 - share) * from_a + share * from_b - share * (1.0 - share) * length,
        pair[usize::from(share > 0.5)],
    )
}
