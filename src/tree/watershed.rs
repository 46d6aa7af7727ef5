//! The watershed by steepest descent: each cell belongs to the minimum that it drains to.

use fearless_simd::{f32x16, prelude::*, u32x16};

use crate::error::Result;
use crate::exec::{Exec, dispatch, lanes};
use crate::image::{LANES, Planes};
use crate::raster::Grid;

/// A label for each cell, from 1. A basin may be in several pieces.
pub(super) struct Basins {
    pub labels: Vec<u32>,
    /// The cell at the bottom of each basin, after an unused entry for label 0.
    pub minima: Vec<u32>,
}

impl Basins {
    pub fn of(heights: &Planes, exec: Exec<'_>) -> Result<Self> {
        let mut targets = downhill(heights, exec)?;
        // After the forward pass, three steps lead nearly every cell to one that the backward pass has labelled.
        let cells = 0..targets.len();
        let (mut labels, mut minima) = (vec![0; targets.len()], vec![0]);
        for cell in cells.clone() {
            if targets[cell] as usize == cell {
                labels[cell] = minima.len() as u32;
                minima.push(cell as u32);
            }
            targets[cell] = targets[targets[targets[cell] as usize] as usize];
        }
        for cell in cells.rev() {
            let mut bottom = targets[targets[targets[cell] as usize] as usize] as usize;
            while labels[bottom] == 0 {
                // Halving the way keeps a winding valley from taking quadratic time.
                targets[bottom] = targets[targets[bottom] as usize];
                bottom = targets[bottom] as usize;
            }
            labels[cell] = labels[bottom];
        }
        Ok(Self { labels, minima })
    }

    pub fn count(&self) -> u32 {
        self.minima.len() as u32 - 1
    }

    /// Makes the watershed compact: cuts each basin into boxes of these `sides`, of which one is
    /// centred on its minimum. Small basins stay whole, and a shifted picture is cut alike.
    pub fn bound(&mut self, grid: Grid, sides: [usize; 3]) {
        let boxes = [0, 1, 2].map(|axis| {
            // Whether an offset, counted from minus the extent, lies in an even box or an odd one.
            let (extent, side) = (grid.extent()[axis] as isize, sides[axis] as isize);
            let parity = |offset: isize| ((offset + side / 2).div_euclid(side) & 1) as u8;
            (-extent..extent).map(parity).collect::<Vec<_>>()
        });
        let origin = |&cell: &u32| {
            let (z, y) = grid.position(cell as usize / grid.width());
            [grid.depth() - z, grid.height() - y, grid.width() - cell as usize % grid.width()]
        };
        let origins: Vec<_> = self.minima.iter().map(origin).collect();
        let mut pieces: Vec<[u32; 8]> =
            (0..=self.count()).map(|basin| [basin, 0, 0, 0, 0, 0, 0, 0]).collect();
        for (line, labels) in self.labels.chunks_exact_mut(grid.width()).enumerate() {
            let (z, y) = grid.position(line);
            for (x, label) in labels.iter_mut().enumerate() {
                let [dz, dy, dx] = origins[*label as usize];
                let corner = 4 * boxes[0][z + dz] + 2 * boxes[1][y + dy] + boxes[2][x + dx];
                let piece = &mut pieces[*label as usize][usize::from(corner)];
                if *piece == 0 {
                    *piece = self.minima.len() as u32;
                    self.minima.push(self.minima[*label as usize]);
                }
                *label = *piece;
            }
        }
    }
}

/// Each cell's lowest neighbour, itself and the diagonal ones within its slice included. The earliest
/// wins a tie, so a plateau drains to a corner.
fn downhill(heights: &Planes, exec: Exec<'_>) -> Result<Vec<u32>> {
    let (grid, width) = (heights.grid, heights.grid.width());
    let mut targets = vec![0; grid.pixels()];
    exec.fill(0..grid.lines(), width, &mut targets, |strip, targets| {
        strip.zip(targets.chunks_exact_mut(width)).try_for_each(|(line, targets)| {
            let lines = [(0, -1), (1, -1), (1, 0), (1, 1), (0, 1)]
                .map(|(axis, offset)| (axis, grid.clamped(line, axis, offset)));
            let rows = lines.map(|(_, line)| heights.padded(line, 0));
            dispatch!(exec.simd(), simd => for x in (0..width).step_by(LANES) {
                let columns = u32x16::from_fn(simd, |lane| lane as u32) + x as u32;
                let sides = [(-1, columns.max(1) - 1), (0, columns), (1, (columns + 1).min(width as u32 - 1))];
                let mut best = (f32x16::splat(simd, f32::INFINITY), columns + (line * width) as u32);
                for ((axis, other), row) in lines.into_iter().zip(rows) {
                    for (shift, columns) in sides {
                        if axis == 1 || (shift == 0 && other != line) {
                            let height = row.shifted(simd, x, shift);
                            let is_lower = height.simd_lt(best.0);
                            let cells = columns + (other * width) as u32;
                            best = (is_lower.select(height, best.0), is_lower.select(cells, best.1));
                        }
                    }
                }
                lanes::store(best.1, targets, x);
            });
            exec.tick(grid.lines())
        })
    })?;
    Ok(targets)
}
