//! The leaves at full size, strip by strip: basins with their borders placed to the pixel, and the
//! exact shapes of whatever is drawn.

use super::basins::Basins;
use super::choice::{Candidate, Labelled, MARGIN, Offer, choose};
use super::drawn::Drawn;
use super::sketch::Sketch;
use crate::error::Result;
use crate::exec::{Exec, Level, dispatch};
use crate::raster::{Grid, Line, Raster};
use crate::regions::{Equal, Links, Runs};

/// How many levels of colour difference the votes of the cells around a pixel are worth together.
const VOTES: f32 = 16.0;
/// Marks a key that is a drawn colour and no basin.
const DRAWN_KEY: u32 = 1 << 31;

pub(super) fn find(
    raster: &Raster<'_>,
    sketch: &Sketch,
    basins: &Basins,
    drawn: &Drawn<'_>,
    exec: Exec<'_>,
) -> Result<Runs> {
    let (grid, ranges, simd) = (raster.grid, raster.find_ranges(exec.part(0.0))?, exec.simd());
    let labelled = sketch
        .levels
        .as_ref()
        .map(|levels| Labelled::new(&basins.labels, basins.count, levels, simd));
    let loader = || {
        let (mut reader, mut levels) = (raster.reader(simd), Line::default());
        let mut enlarger =
            labelled.as_ref().map(|labelled| Enlarger::new(labelled, grid, sketch.factors, simd));
        move |index: usize, line: &mut Line<u32>| {
            reader.levels(index, ranges, &mut levels);
            line.resize(1, grid.width());
            line.valid.copy_from_slice(&levels.valid);
            let keys = &mut line.samples;
            match &mut enlarger {
                Some(enlarger) => enlarger.label(index, &levels, keys),
                None => {
                    keys.copy_from_slice(&basins.labels[index * grid.width()..][..grid.width()])
                }
            }
            dispatch!(simd, _ => for span in drawn.spans(index) {
                color_keys(&levels, span.start, &mut keys[span]);
            });
        }
    };
    let links = Links::of(grid, 3 * ranges.len(), exec.part(0.8), || Equal::new(simd, loader()))?;
    Runs::connect(links, exec.part(0.2))
}

/// Cuts the leaves that are larger than a lattice's squares along it, with ever smaller squares, until
/// there are `min_count` leaves or every pixel is one.
pub(super) fn split_largest(leaves: Runs, min_count: usize, exec: Exec<'_>) -> Result<Runs> {
    if leaves.count as usize >= min_count {
        return Ok(leaves);
    }
    let (grid, sizes) = (leaves.grid, leaves.sizes());
    let square = |side: usize| side.pow(if grid.depth() > 1 { 3 } else { 2 });
    let mean_size = (grid.pixels() - sizes[0] as usize) / min_count;
    let mut side = (1..).find(|&side| square(side) > 4 * mean_size).unwrap_or(1);
    loop {
        let load = |index: usize, line: &mut Line<u32>| {
            line.resize(2, grid.width());
            let ((labels, squares), (z, y)) =
                (line.samples.split_at_mut(grid.width()), grid.position(index));
            leaves.paint_line(index, labels, |label| label);
            for (x, ((&label, number), valid)) in
                labels.iter().zip(squares).zip(&mut line.valid).enumerate()
            {
                let is_large = sizes[label as usize] as usize > square(side);
                (*number, *valid) =
                    (u32::from(is_large) * (z / side + y / side + x / side) as u32, label != 0);
            }
        };
        let split =
            Runs::connect(Links::of(grid, 3, exec, || Equal::new(exec.simd(), load))?, exec)?;
        if split.count as usize >= min_count || side == 1 {
            return Ok(split);
        }
        side = side * 4 / 5;
    }
}

/// One number for each colour from column `first` on: exact for three channels, a hash for more.
#[inline(always)]
fn color_keys(levels: &Line<f32>, first: usize, keys: &mut [u32]) {
    keys.fill(0);
    for plane in levels.planes() {
        for (key, &level) in keys.iter_mut().zip(&plane[first..]) {
            *key = key.wrapping_mul(257).wrapping_add(crate::math::round_to_byte(level).into())
                | DRAWN_KEY;
        }
    }
}

/// Gives each pixel the basin of one of the cells around it. The cells vote by their nearness,
/// which keeps weak borders smooth, and the pixel's colour decides along strong ones.
struct Enlarger<'a> {
    labelled: &'a Labelled<'a>,
    grid: Grid,
    factors: [usize; 3],
    simd: Level,
    /// The nearness of each column to the cells to its left and right.
    nearness: [Vec<f32>; 2],
    offers: Vec<Offer>,
}

/// The two cells whose centres are around pixel `at`, each with its nearness from 0 to 1.
fn around(at: usize, factor: usize, cells: usize) -> [(usize, f32); 2] {
    let halves = 2 * at + 1 + factor;
    let (after, fraction) =
        (halves / (2 * factor), (halves % (2 * factor)) as f32 / (2 * factor) as f32);
    [(after.saturating_sub(1).min(cells - 1), 1.0 - fraction), (after.min(cells - 1), fraction)]
}

impl<'a> Enlarger<'a> {
    fn new(labelled: &'a Labelled<'a>, grid: Grid, factors: [usize; 3], simd: Level) -> Self {
        let across = |x| around(x, factors[2], grid.shrunk(factors).width());
        let nearness = [0, 1].map(|side| (0..grid.width()).map(|x| across(x)[side].1).collect());
        Self { labelled, grid, factors, simd, nearness, offers: Vec::new() }
    }

    fn label(&mut self, line: usize, levels: &Line<f32>, labels: &mut [u32]) {
        let (cells, (z, y)) = (self.grid.shrunk(self.factors), self.grid.position(line));
        let slices = around(z, self.factors[0], cells.depth())
            .into_iter()
            .filter(|&(_, nearness)| nearness > 0.0);
        let rows = around(y, self.factors[1], cells.height());
        let (lines, votes): (Vec<_>, Vec<_>) = slices
            .flat_map(|(z, a)| rows.map(|(y, b)| (z * cells.height() + y, VOTES * a * b)))
            .unzip();
        self.labelled.offer(&lines, self.factors[2], &mut self.offers);

        let mut candidates = Vec::with_capacity(8);
        let left = (MARGIN - 1) * self.factors[2] + self.factors[2].div_ceil(2);
        for (offer, votes) in self.offers.iter().zip(votes) {
            let sides = [left, left + self.factors[2]].into_iter().zip(&self.nearness);
            candidates.extend(sides.map(|(shift, nearness)| Candidate {
                offer,
                shift,
                votes,
                nearness,
            }));
        }
        let scale = (labels.len() as f32 / levels.samples.len() as f32).sqrt();
        choose(self.simd, &levels.samples, scale, &candidates, labels, None);
    }
}
