//! Finds the parts of a picture that are drawn in exact colours, where every edge counts.

use std::ops::Range;

use crate::error::Result;
use crate::exec::{Exec, Level, dispatch};
use crate::raster::{Grid, Line, Raster, ValueRange};

const TILE: usize = 16;
const FACTORS: [usize; 3] = [1, TILE, TILE];
/// A step between neighbours is their largest difference in any channel. Up to the first number of
/// levels it is shading, from the second on it is strong, and between them it is faint.
const SHADING: u8 = 3;
const STRONG: u8 = 32;
/// A tile is natural, and not drawn, if it has more than these: faint steps, unless all are alike;
/// faint steps and shading together; and pixels like none of their eight neighbours.
const MAX_FAINT: u16 = 80;
const MAX_MIXED: u16 = 24;
const MAX_LONE: u16 = 20;
/// Noise and anti-aliasing leave lone pixels a faint step from a neighbour. Faint text has this many.
const MAX_GRAINS: u16 = 3;
/// In a dither pattern more than this share of the neighbours differ.
const DITHER: f32 = 0.52;

/// What the steps in one tile are like.
#[derive(Clone, Copy, Default)]
struct Steps {
    shading: u16,
    faint: u16,
    strong: u16,
    lone: u16,
    grains: u16,
    /// The largest, and how many are that large.
    largest: (u8, u16),
}

impl Steps {
    fn is_natural(&self) -> bool {
        let steps = self.shading + self.faint + self.strong;
        let is_textured = self.grains > 0 || self.faint > MAX_FAINT;
        (is_textured && (self.largest.1 < steps || self.grains > MAX_GRAINS))
            || (self.shading > 0 && self.faint > 0 && self.shading + self.faint > MAX_MIXED)
            || self.lone > MAX_LONE
            || f32::from(steps) > DITHER * (2 * TILE * TILE) as f32
    }

    /// The least step that is an edge, if the tile is drawn, given how many around it are `natural`.
    fn least_edge(&self, natural: usize) -> Option<u8> {
        // Plain strokes count even beside a photograph, but not inside one.
        let is_plain = self.shading + self.faint + self.lone == 0 && self.strong > 0;
        match self {
            _ if self.is_natural() || natural > if is_plain { 3 } else { 0 } => None,
            Self { shading: 0, .. } => Some(SHADING + 1),
            Self { strong: 0, .. } => None,
            _ => Some(STRONG),
        }
    }
}

/// What lies between two neighbours, of which at least one is drawn.
pub(super) enum Seam {
    Edge,
    /// Too faint for an edge here, but more than shading.
    Unclear,
    /// The same colour, or shading.
    Blend,
}

pub(super) struct Drawn<'a> {
    raster: &'a Raster<'a>,
    ranges: &'a [ValueRange],
    tiles: Grid,
    least_edges: Vec<Option<u8>>,
}

impl<'a> Drawn<'a> {
    pub fn find(raster: &'a Raster<'a>, exec: Exec<'_>) -> Result<Self> {
        let (ranges, pixels, tiles) =
            (raster.find_ranges(exec.part(0.0))?, raster.grid, raster.grid.shrunk(FACTORS));
        let mut steps = vec![Steps::default(); tiles.pixels()];
        exec.fill(0..tiles.lines(), 4 * pixels.width(), &mut steps, |strip, steps| {
            let (mut reader, mut lines) = (raster.reader(exec.simd()), <[Line<u8>; 3]>::default());
            let mut counter = Counter::new(exec.simd(), pixels.width());
            strip.zip(steps.chunks_exact_mut(tiles.width())).try_for_each(|(index, steps)| {
                for (y, line) in pixels.lines_in_box(tiles.position(index), FACTORS).enumerate() {
                    lines.rotate_left(1);
                    let around = [-1, 0, 1].map(|offset| pixels.clamped(line, 1, offset));
                    (if y == 0 { 0 } else { 2 }..3)
                        .for_each(|slot| reader.bins(around[slot], ranges, &mut lines[slot]));
                    counter.add(&lines, around.map(|other| other != line), steps);
                    if steps.iter().all(Steps::is_natural) {
                        break;
                    }
                }
                exec.tick(tiles.lines())
            })
        })?;

        let least_edge = |(tile, own): (usize, &Steps)| {
            let (line, x) = (tile / tiles.width(), tile % tiles.width());
            let row = |dy| {
                &steps[tiles.clamped(line, 1, dy) * tiles.width()..]
                    [x.saturating_sub(1)..tiles.width().min(x + 2)]
            };
            own.least_edge((-1..=1).flat_map(row).filter(|steps| steps.is_natural()).count())
        };
        Ok(Self {
            raster,
            ranges,
            tiles,
            least_edges: steps.iter().enumerate().map(least_edge).collect(),
        })
    }

    /// The columns of each drawn tile that `line` crosses.
    pub fn spans(&self, line: usize) -> impl Iterator<Item = Range<usize>> {
        let (tiles, width) = (self.tiles_of(line), self.raster.grid.width());
        (0..tiles.len())
            .filter(|&tile| tiles[tile].is_some())
            .map(move |tile| tile * TILE..width.min((tile + 1) * TILE))
    }

    pub fn is_empty(&self) -> bool {
        self.least_edges.iter().all(Option::is_none)
    }

    /// Each pixel is a line and a column.
    pub fn between(&self, a: (usize, usize), b: (usize, usize)) -> Option<Seam> {
        let least_edge = self.tiles_of(a.0)[a.1 / TILE].max(self.tiles_of(b.0)[b.1 / TILE])?;
        let steps = (0..self.ranges.len()).map(|channel| {
            let [a, b] = [a, b].map(|(line, x)| {
                let level = self.ranges[channel].to_level()(self.raster.value(line, x, channel));
                crate::math::round_to_byte(self.raster.weight(channel) * level)
            });
            a.abs_diff(b)
        });
        Some(match steps.max()? {
            ..=SHADING => Seam::Blend,
            step if step < least_edge => Seam::Unclear,
            _ => Seam::Edge,
        })
    }

    fn tiles_of(&self, line: usize) -> &[Option<u8>] {
        &self.least_edges[self.raster.grid.box_of(line, FACTORS) * self.tiles.width()..]
            [..self.tiles.width()]
    }
}

/// Counts the steps of one line into its tiles.
struct Counter {
    simd: Level,
    /// Each pixel's step to the left, to above, and the least to any neighbour.
    left: Vec<u8>,
    up: Vec<u8>,
    least: Vec<u8>,
    steps: Vec<u8>,
}

impl Counter {
    fn new(simd: Level, width: usize) -> Self {
        Self {
            simd,
            left: vec![0; width],
            up: vec![0; width],
            least: vec![0; width],
            steps: vec![0; width],
        }
    }

    /// `lines` are the one above, the line and the one below, of which only `others` are real.
    fn add(&mut self, lines: &[Line<u8>; 3], others: [bool; 3], tiles: &mut [Steps]) {
        dispatch!(self.simd, _ => {
            self.measure(lines, others);
            for (index, tile) in tiles.iter_mut().enumerate() {
                if !tile.is_natural() {
                    self.count(index * TILE..self.least.len().min((index + 1) * TILE), tile);
                }
            }
        });
    }

    #[inline(always)]
    fn measure(&mut self, lines: &[Line<u8>; 3], others: [bool; 3]) {
        let Self { left, up, least, steps, .. } = self;
        least.fill(u8::MAX);
        up.fill(0);
        for (row, other) in lines.iter().enumerate().filter(|&(row, _)| row == 1 || others[row]) {
            for (ours, theirs) in
                [(1, 0), (0, 1), (0, 0)].into_iter().take(if row == 1 { 2 } else { 3 })
            {
                let count = steps.len() - ours - theirs;
                let steps = &mut steps[..count];
                measure(&lines[1], ours, other, theirs, steps);
                least[ours..]
                    .iter_mut()
                    .zip(&*steps)
                    .for_each(|(least, &step)| *least = step.min(*least));
                match (row, ours, theirs) {
                    (1, 1, 0) => left[1..].copy_from_slice(steps),
                    (0, 0, 0) => up.copy_from_slice(steps),
                    _ => {}
                }
            }
        }
    }

    #[inline(always)]
    fn count(&self, columns: Range<usize>, tile: &mut Steps) {
        // Steps of 0 count as nothing, and a fixed length makes each count one comparison.
        let [mut sides, mut least] = [[0; 2 * TILE]; 2];
        sides[..columns.len()].copy_from_slice(&self.left[columns.clone()]);
        sides[TILE..][..columns.len()].copy_from_slice(&self.up[columns.clone()]);
        least[..columns.len()].copy_from_slice(&self.least[columns]);
        let largest = sides.into_iter().fold(0, u8::max);
        if largest > 0 {
            tile.largest = tile.largest.max((largest, 0));
            tile.largest.1 += within(sides, tile.largest.0, u8::MAX);
            tile.shading += within(sides, 1, SHADING);
            tile.faint += within(sides, SHADING + 1, STRONG - 1);
            tile.strong += within(sides, STRONG, u8::MAX);
            tile.grains += within(least, SHADING + 1, STRONG - 1);
            tile.lone += within(least, 1, u8::MAX);
        }
    }
}

#[inline(always)]
fn within(steps: [u8; 2 * TILE], low: u8, high: u8) -> u16 {
    steps.into_iter().map(|step| u8::from((step >= low) & (step <= high))).sum::<u8>().into()
}

/// The steps between the pixels of `a` from column `ours` and those of `b` from `theirs`. It is 0
/// where either is left out.
#[inline(always)]
fn measure(a: &Line<u8>, ours: usize, b: &Line<u8>, theirs: usize, steps: &mut [u8]) {
    steps.fill(0);
    for (a, b) in a.planes().zip(b.planes()) {
        for ((step, a), b) in steps.iter_mut().zip(&a[ours..]).zip(&b[theirs..]) {
            *step = a.abs_diff(*b).max(*step);
        }
    }
    for ((step, &a), &b) in steps.iter_mut().zip(&a.valid[ours..]).zip(&b.valid[theirs..]) {
        *step = if a & b { *step } else { 0 };
    }
}
