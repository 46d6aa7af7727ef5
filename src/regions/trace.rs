//! Finds every region's rings in one sweep down the runs.
//!
//! A ring keeps its region on the right as the picture is shown. It has a corner wherever it turns or
//! its neighbour changes, so that two neighbours list the same corners.

use super::Runs;
use crate::error::{Error, Result};
use crate::exec::Exec;
use crate::exec::lanes::for_each_one;

/// One ring's visit to a point between four pixels.
#[derive(Clone, Copy)]
pub(super) struct Corner {
    /// (x, y).
    pub at: [u32; 2],
    pub region: u32,
    pub next: u32,
    /// Three or four borders meet there.
    pub is_junction: bool,
}

/// Arm `k` of a point lies between its pixels `k` and `k + 1`, clockwise from the upper left.
const NORTH: usize = 0;
const EAST: usize = 1;
const SOUTH: usize = 2;
const WEST: usize = 3;

/// The corners whose rings run along a border that the sweep has yet to finish.
#[derive(Clone, Copy, Default)]
struct Open {
    leaving: u32,
    arriving: u32,
}

/// The corners in raster order, for connected regions of an image.
pub(super) fn corners(runs: &Runs, exec: Exec<'_>) -> Result<Vec<Corner>> {
    let (height, width) = (runs.grid.height(), runs.grid.width());
    let (mut corners, mut columns) = (Vec::new(), vec![Open::default(); width + 1]);
    let (mut outside, mut either) = (vec![0; runs.starts(0).len()], Vec::new());
    outside[0] = 1;
    for y in 0..=height {
        let [(upper_starts, upper), (lower_starts, lower)] = [y.wrapping_sub(1), y].map(|line| {
            if line < height {
                (runs.starts(line), runs.labels(line))
            } else {
                (&outside[..], &[0][..])
            }
        });
        either.clear();
        either.extend(upper_starts.iter().zip(lower_starts).map(|(a, b)| a | b));
        let (mut row, mut left, mut seen) = (Open::default(), [0, 0], [0, 0]);
        let mut visit = |x: usize, right: [u32; 2]| {
            let pixels = [left[0], right[0], right[1], left[1]];
            if pixels[0] != pixels[3] || pixels[1] != pixels[2] {
                turn(&mut corners, [x as u32, y as u32], pixels, &mut columns[x], &mut row);
            }
            left = right;
        };
        for_each_one(&either, |x| {
            seen[0] += (upper_starts[x / 64] >> (x % 64) & 1) as usize;
            seen[1] += (lower_starts[x / 64] >> (x % 64) & 1) as usize;
            visit(x, [upper[seen[0] - 1], lower[seen[1] - 1]]);
        });
        visit(width, [0, 0]);
        if u32::try_from(corners.len()).is_err() {
            return Err(Error::TooLarge {
                found: corners.len() as u128,
                limit: u32::MAX.into(),
                unit: "corners",
            });
        }
        exec.tick(height + 1)?;
    }
    Ok(corners)
}

/// Adds a corner for each ring that passes between `pixels`, and links it with earlier ones.
#[inline(always)]
fn turn(
    corners: &mut Vec<Corner>,
    at: [u32; 2],
    pixels: [u32; 4],
    column: &mut Open,
    row: &mut Open,
) {
    if pixels[0] == pixels[1] && pixels[2] == pixels[3] {
        return;
    }
    let (north, west) = (*column, *row);
    let is_junction = (0..4).filter(|&arm| pixels[arm] != pixels[(arm + 1) % 4]).count() > 2;
    for arm in [NORTH, EAST, SOUTH, WEST] {
        let (region, index) = (pixels[arm], corners.len() as u32);
        if region == 0 || region == pixels[(arm + 1) % 4] {
            continue;
        }
        match arm {
            NORTH => corners[north.leaving as usize].next = index,
            EAST => row.arriving = index,
            SOUTH => column.arriving = index,
            _ => corners[west.leaving as usize].next = index,
        }
        // Where a region touches itself, crossing over keeps each ring from touching itself.
        let turns = if pixels[(arm + 2) % 4] == region {
            1
        } else if pixels[(arm + 3) % 4] == region {
            2
        } else {
            3
        };
        let mut next = index;
        match (arm + turns) % 4 {
            NORTH => next = north.arriving,
            EAST => row.leaving = index,
            SOUTH => column.leaving = index,
            _ => next = west.arriving,
        }
        corners.push(Corner { at, region, next, is_junction });
    }
}
