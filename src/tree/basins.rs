//! Base regions at the working scale: each cell slides down the edge strength to a basin.

use super::choice::{Candidate, Labelled, MARGIN, choose};
use super::planes::Planes;
use super::sketch::Sketch;
use crate::error::Result;
use crate::exec::{Exec, dispatch};

/// The blur of the edge strength, in cells, and a generous size of the basins that it gives. The blur
/// is lessened, down to the last number, if more basins are wanted.
const SIGMA: f32 = 1.3;
pub(super) const CELLS_PER_BASIN: usize = 80;
const MIN_SIGMA: f32 = 0.6;
/// Faint dimples, this many cells apart and with this slope, divide flat ground into basins too.
const DIMPLE_PERIOD: usize = 7;
const DIMPLE_SLOPE: f32 = 0.02;
/// How much nearer, in levels, a neighbouring basin's mean must be for a cell to change sides.
const LOYALTY: f32 = 3.0;
/// A cell is a spot or a thin line, and leaves its basin, if it is further from all nearby means than
/// this many levels plus a multiple of the edge strength at the bottom of its basin.
const OUTLIER_FLOOR: f32 = 25.0;
const OUTLIER_SPREAD: f32 = 4.0;

/// A label for each cell, up to `count`. A basin may be in several pieces.
pub(super) struct Basins {
    pub labels: Vec<u32>,
    pub count: u32,
}

impl Basins {
    pub fn new(sketch: &Sketch, wanted: usize, exec: Exec<'_>) -> Result<Self> {
        let plenty = sketch.valid_cells / (CELLS_PER_BASIN as f32 * wanted as f32);
        let mut heights = sketch.edges.blur(
            (SIGMA * plenty).clamp(MIN_SIGMA, SIGMA),
            sketch.pitch,
            exec.part(0.3),
        )?;
        add_dimples(&mut heights);
        let (mut basins, floors) =
            Self::at_the_bottom(downhill(&heights, exec.part(0.3))?, heights);
        // A slice may differ from the next all over, so in a volume cells change sides twice.
        if sketch.grid().depth() > 1 {
            basins = basins.sharpened(None, &sketch.colors, exec.part(0.0))?;
        }
        basins.sharpened(Some(&floors), &sketch.colors, exec.part(0.4))
    }

    /// Follows each cell's way down. Also returns the height of each basin's bottom.
    fn at_the_bottom(mut targets: Vec<u32>, heights: Planes) -> (Self, Vec<f32>) {
        // A pass each way cuts nearly all ways down to one step, with no branch to mispredict.
        let cells = 0..targets.len();
        cells
            .clone()
            .chain(cells.rev())
            .for_each(|cell| targets[cell] = targets[targets[targets[cell] as usize] as usize]);
        let (mut floors, mut labels) = (vec![0.0], vec![u32::MAX; targets.len()]);
        for cell in 0..targets.len() {
            let mut bottom = targets[cell] as usize;
            while targets[bottom] as usize != bottom {
                targets[bottom] = targets[targets[bottom] as usize];
                bottom = targets[bottom] as usize;
            }
            if labels[bottom] == u32::MAX {
                labels[bottom] = floors.len() as u32;
                floors.push(heights.values[bottom]);
            }
            labels[cell] = labels[bottom];
        }
        (Self { labels, count: floors.len() as u32 - 1 }, floors)
    }

    /// Gives each cell to the touching basin of nearest mean, which undoes the blur along sharp edges.
    /// Given their `floors`, each basin gets a second label for its outliers.
    fn sharpened(self, floors: Option<&[f32]>, colors: &Planes, exec: Exec<'_>) -> Result<Self> {
        let (grid, width) = (colors.grid, colors.grid.width());
        let labelled = Labelled::new(&self.labels, self.count, colors, exec.simd());

        let mut labels = vec![0; grid.pixels()];
        exec.fill(0..grid.lines(), 2 * width * colors.channels, &mut labels, |strip, labels| {
            let (mut offers, mut costs, nearness) =
                (Vec::new(), vec![0.0; width], &vec![1.0; width]);
            strip.zip(labels.chunks_exact_mut(width)).try_for_each(|(line, labels)| {
                let lines = [(1, -1), (1, 0), (1, 1), (0, -1), (0, 1)]
                    .map(|(axis, offset)| grid.clamped(line, axis, offset));
                labelled.offer(&lines[..if grid.depth() > 1 { 5 } else { 3 }], 1, &mut offers);
                let own = Candidate { offer: &offers[1], shift: MARGIN, votes: LOYALTY, nearness };
                let others = offers
                    .iter()
                    .enumerate()
                    .filter(|&(index, _)| index != 1)
                    .map(|(_, offer)| (offer, MARGIN));
                let others = others
                    .chain([(own.offer, MARGIN - 1), (own.offer, MARGIN + 1)])
                    .map(|(offer, shift)| Candidate { offer, shift, votes: 0.0, nearness });
                let candidates: Vec<_> = others.chain([own]).collect();
                choose(
                    exec.simd(),
                    colors.line(line),
                    1.0,
                    &candidates,
                    labels,
                    floors.and(Some(&mut costs)),
                );
                let Some(floors) = floors else { return exec.tick(grid.lines()) };
                for (label, &cost) in
                    labels.iter_mut().zip(&costs).filter(|(_, cost)| **cost > OUTLIER_FLOOR)
                {
                    *label += self.count
                        * u32::from(
                            cost > OUTLIER_FLOOR + OUTLIER_SPREAD * floors[*label as usize],
                        );
                }
                exec.tick(grid.lines())
            })
        })?;
        Ok(Self { labels, count: self.count << u32::from(floors.is_some()) })
    }
}

fn add_dimples(heights: &mut Planes) {
    let grid = heights.grid;
    let dimple = |at: usize| DIMPLE_SLOPE * (at % DIMPLE_PERIOD).abs_diff(DIMPLE_PERIOD / 2) as f32;
    let across: Vec<f32> = (0..grid.width()).map(dimple).collect();
    for (line, heights) in heights.values.chunks_exact_mut(grid.width()).enumerate() {
        let (z, y) = grid.position(line);
        let along = dimple(z) + dimple(y);
        heights.iter_mut().zip(&across).for_each(|(height, across)| *height += along + across);
    }
}

/// Each cell's lowest neighbour, diagonal ones within the slice included, or itself if none is lower.
fn downhill(heights: &Planes, exec: Exec<'_>) -> Result<Vec<u32>> {
    let (grid, width) = (heights.grid, heights.grid.width());
    let mut targets = vec![0; grid.pixels()];
    exec.fill(0..grid.lines(), width, &mut targets, |strip, targets| {
        let mut lowest = vec![0.0; width];
        strip.zip(targets.chunks_exact_mut(width)).try_for_each(|(line, targets)| {
            lowest.fill(f32::INFINITY);
            let in_slice = [0, -1, 1].into_iter().flat_map(|dy| {
                [(0, 0), (1, 0), (0, 1)].map(|shifts| (grid.clamped(line, 1, dy), shifts))
            });
            let in_depth = [-1, 1]
                .map(|dz| (grid.clamped(line, 0, dz), (0, 0)))
                .into_iter()
                .filter(|&(other, _)| other != line);
            for (other, (ours, theirs)) in in_slice.chain(in_depth) {
                let first = (other * width + theirs) as u32;
                let (lowest, targets) = (&mut lowest[ours..], &mut targets[ours..]);
                let heights = &heights.line(other)[theirs..];
                dispatch!(exec.simd(), _ => keep_lower(heights, first, lowest, targets));
            }
            exec.tick(grid.lines())
        })
    })?;
    Ok(targets)
}

#[inline(always)]
fn keep_lower(heights: &[f32], first: u32, lowest: &mut [f32], targets: &mut [u32]) {
    for (x, ((lowest, target), &height)) in lowest.iter_mut().zip(targets).zip(heights).enumerate()
    {
        *target = if height < *lowest { first.wrapping_add(x as u32) } else { *target };
        *lowest = crate::math::at_most(height, *lowest);
    }
}
