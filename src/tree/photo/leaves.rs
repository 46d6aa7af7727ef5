//! A photograph's leaves: the watershed of its edges, with borders moved to where the colour changes.

use crate::error::Result;
use crate::exec::{Exec, dispatch, lanes};
use crate::image::{LANES, Planes, RowsMut};
use crate::math::at_least;
use crate::tree::assign::{Candidate, Labelled, Spans, assign};
use crate::tree::watershed::Basins;

/// Leaves that must fit in a box of fewer cells than this come from edges that are blurred less.
const FINE_SIDE: usize = 20;
/// The other leaves come from what the fine edges have above this, with these multiples of all of them and
/// of the broad ones.
const FAINT_EDGE: f32 = 18.0;
const FAINT_GAIN: f32 = 0.3;
const BROAD_GAIN: f32 = 1.5;
/// How much nearer, in levels, a neighbouring basin's mean must be for a cell to change sides.
const HYSTERESIS: f32 = 5.0;
/// A cell is a spot or a thin line, and leaves its basin, if it is further from all nearby means than
/// this many levels plus a multiple of the edge strength at the bottom of its basin.
const OUTLIER_FLOOR: f32 = 25.0;
const OUTLIER_SPREAD: f32 = 7.0;

pub(super) fn basins(
    colors: &Planes,
    mut edges: Planes,
    broad: &Planes,
    bound: Option<[usize; 3]>,
    exec: Exec<'_>,
) -> Result<Basins> {
    let exec = exec.part(1.0 / 3.0);
    let mut basins = if bound.is_none_or(|sides| sides[2] >= FINE_SIDE) {
        edges = edges.blur(1, exec.part(0.5))?;
        Basins::of(&steady_heights(&edges, broad, exec.part(0.5))?, exec)?
    } else {
        Basins::of(&edges, exec)?
    };
    // A slice may differ from the next all over, so in a volume cells change sides twice.
    if colors.grid.depth() > 1 {
        basins.labels = reassign(&basins, None, colors, exec.part(0.0))?;
    }
    let width = colors.grid.width();
    let limit = |&cell: &u32| {
        OUTLIER_FLOOR + OUTLIER_SPREAD * edges.row(cell as usize / width, 0)[cell as usize % width]
    };
    let limits: Vec<f32> = basins.minima.iter().map(limit).collect();
    basins.labels = reassign(&basins, Some(&limits), colors, exec)?;
    basins.minima.extend_from_within(1..);
    if let Some(sides) = bound {
        basins.bound(colors.grid, sides);
    }
    Ok(basins)
}

/// Faint edges are redrawn by a little noise, so among them the `broad` ones have more say.
fn steady_heights(fine: &Planes, broad: &Planes, exec: Exec<'_>) -> Result<Planes> {
    Planes::build(fine.layout(), 1, 1, exec, || {
        |line, output: &mut RowsMut<'_>| {
            let edges = fine.row(line, 0).iter().zip(broad.row(line, 0));
            dispatch!(exec.simd(), _ => for (height, (fine, broad)) in output.row(0).iter_mut().zip(edges) {
                *height = at_least(fine - FAINT_EDGE, 0.0) + FAINT_GAIN * fine + BROAD_GAIN * broad;
            })
        }
    })
}

/// Gives each cell to the touching basin of nearest mean, which undoes the blur along sharp edges.
/// Cells beyond its entry of `limits` get the basin's label plus the number of basins.
fn reassign(
    basins: &Basins,
    limits: Option<&[f32]>,
    colors: &Planes,
    exec: Exec<'_>,
) -> Result<Vec<u32>> {
    let (grid, width) = (colors.grid, colors.grid.width());
    let labelled = Labelled::new(&basins.labels, basins.count(), colors, exec.simd());
    let columns: Vec<u32> = (0..width + 2).map(|x| x.clamp(1, width) as u32 - 1).collect();
    let columns = Spans::of(&columns, width);

    let mut labels = vec![0; grid.pixels()];
    exec.fill(0..grid.lines(), 2 * width * colors.channels, &mut labels, |strip, labels| {
        let (mut rows, mut costs, nearness) =
            (Vec::new(), vec![0.0; width], &vec![1.0; width + LANES]);
        let (mut are_far, mut far_bits) = (vec![false; width], vec![0; width.div_ceil(64)]);
        strip.zip(labels.chunks_exact_mut(width)).try_for_each(|(line, labels)| {
            let lines = [(1, -1), (1, 0), (1, 1), (0, -1), (0, 1)]
                .map(|(axis, offset)| grid.clamped(line, axis, offset));
            labelled.gather(&lines[..if grid.depth() > 1 { 5 } else { 3 }], &columns, &mut rows);
            let candidate = |(row, shift): (usize, usize)| {
                let votes = if (row, shift) == (1, 1) { HYSTERESIS } else { 0.0 };
                Candidate { row: &rows[row], shift, votes, nearness }
            };
            let sides = (0..rows.len()).map(|row| (row, 1)).chain([(1, 0), (1, 2)]);
            let candidates: Vec<_> = sides.map(candidate).collect();
            let own: Vec<_> =
                (0..colors.channels).map(|channel| colors.row(line, channel)).collect();
            assign(exec.simd(), &own, 1.0, &candidates, labels, limits.and(Some(&mut costs)));
            if let Some(limits) = limits {
                lanes::map(exec.simd(), &costs, &mut are_far, |cost| cost > OUTLIER_FLOOR);
                lanes::pack(exec.simd(), &are_far, &mut far_bits);
                lanes::for_each_one(&far_bits, |x| {
                    labels[x] += basins.count() * u32::from(costs[x] > limits[labels[x] as usize]);
                });
            }
            exec.tick(grid.lines())
        })
    })?;
    Ok(labels)
}
