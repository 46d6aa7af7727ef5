//! Finds the parts of a picture that are drawn in flat colours, where every edge counts.

use crate::error::Result;
use crate::exec::Exec;
use crate::raster::{Grid, Line, Raster, ValueRange};

/// A tile of this many pixels a side looks drawn if it has few colours, no two of them near, and is
/// no dither pattern. It counts as drawn if the tiles around it look so too.
const TILE: usize = 16;
const MAX_COLORS: usize = 10;
/// Colours within this many levels in every channel betray noise, shading or anti-aliasing.
const NEAR: f64 = 3.0;
/// The share of neighbours that differ in a dither pattern.
const DITHER: f32 = 0.75;

pub(super) struct Drawn {
    pixels: Grid,
    tiles: Grid,
    flags: Vec<bool>,
}

const FACTORS: [usize; 3] = [1, TILE, TILE];

impl Drawn {
    pub fn find(raster: &Raster<'_>, exec: Exec<'_>) -> Result<Self> {
        let (ranges, pixels, tiles) =
            (raster.find_ranges(exec.part(0.0))?, raster.grid, raster.grid.shrunk(FACTORS));
        // Successive counts of a sensor are near, however far the range stretches them.
        let count = |range: &ValueRange| {
            if raster.samples.is_float() { 0.0 } else { 255.0 / (range.high() - range.low()) }
        };
        let near: Vec<u8> =
            ranges.iter().map(|range| NEAR.max(count(range).ceil()) as u8).collect();

        let mut looks = vec![false; tiles.pixels()];
        exec.fill(0..tiles.lines(), 4 * pixels.width(), &mut looks, |strip, looks| {
            let (mut reader, mut lines) =
                (raster.reader(exec.simd()), [Line::default(), Line::default()]);
            let mut row = vec![Tile::default(); tiles.width()];
            strip.zip(looks.chunks_exact_mut(tiles.width())).try_for_each(|(index, looks)| {
                row.iter_mut().for_each(Tile::clear);
                looks.fill(true);
                for (y, index) in pixels.lines_in_box(tiles.position(index), FACTORS).enumerate() {
                    lines.swap(0, 1);
                    reader.bins(index, ranges, &mut lines[0]);
                    for (x, (tile, look)) in
                        row.iter_mut().zip(&mut *looks).enumerate().filter(|(_, (_, look))| **look)
                    {
                        *look = tile.add(
                            &lines[0],
                            (y > 0).then_some(&lines[1]),
                            x * TILE..pixels.width().min((x + 1) * TILE),
                            &near,
                        );
                    }
                    if !looks.contains(&true) {
                        break;
                    }
                }
                looks.iter_mut().zip(&row).for_each(|(look, tile)| *look &= !tile.is_dither());
                exec.tick(tiles.lines())
            })
        })?;

        let is_surrounded = |tile: usize| {
            let (line, x) = (tile / tiles.width(), tile % tiles.width());
            let columns = x.saturating_sub(1)..tiles.width().min(x + 2);
            (-1..=1).all(|dy| {
                !looks[tiles.clamped(line, 1, dy) * tiles.width()..][columns.clone()]
                    .contains(&false)
            })
        };
        Ok(Self { pixels, tiles, flags: (0..looks.len()).map(is_surrounded).collect() })
    }

    /// The columns of each drawn tile that `line` crosses.
    pub fn spans(&self, line: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
        let (flags, width) = (self.flags_of(line), self.pixels.width());
        (0..flags.len())
            .filter(|&tile| flags[tile])
            .map(move |tile| tile * TILE..width.min((tile + 1) * TILE))
    }

    pub fn contains(&self, line: usize, x: usize) -> bool {
        self.flags_of(line)[x / TILE]
    }

    fn flags_of(&self, line: usize) -> &[bool] {
        &self.flags[self.pixels.box_of(line, FACTORS) * self.tiles.width()..][..self.tiles.width()]
    }
}

#[derive(Clone, Default)]
struct Tile {
    colors: Vec<u8>,
    pairs: usize,
    changes: usize,
}

impl Tile {
    fn clear(&mut self) {
        self.colors.clear();
        (self.pairs, self.changes) = (0, 0);
    }

    /// Adds one row of the tile, and says whether its colours are still those of a drawing.
    fn add(
        &mut self,
        line: &Line<u8>,
        above: Option<&Line<u8>>,
        columns: std::ops::Range<usize>,
        near: &[u8],
    ) -> bool {
        let (width, channels) = (line.valid.len(), near.len());
        self.pairs += 2 * columns.len();
        let repeats = |above: &Line<u8>| {
            let mut planes = line.planes().zip(above.planes());
            line.valid[columns.clone()] == above.valid[columns.clone()]
                && planes.all(|(a, b)| a[columns.clone()] == b[columns.clone()])
        };
        if above.is_some_and(repeats) {
            return true;
        }
        for x in columns.clone().filter(|&x| line.valid[x]) {
            let level = |channel: usize| line.samples[channel * width + x];
            let is_like = |other: &Line<u8>, x: usize| {
                other.valid[x]
                    && (0..channels)
                        .all(|channel| other.samples[channel * width + x] == level(channel))
            };
            let like = [
                x > columns.start && is_like(line, x - 1),
                above.is_some_and(|above| is_like(above, x)),
            ];
            self.changes += usize::from(x > columns.start && !like[0])
                + usize::from(above.is_some() && !like[1]);
            if like.contains(&true) {
                continue;
            }
            let is_near = |color: &&[u8]| {
                (0..channels)
                    .all(|channel| color[channel].abs_diff(level(channel)) <= near[channel])
            };
            match self.colors.chunks_exact(channels).find(is_near) {
                Some(color) if (0..channels).all(|channel| color[channel] == level(channel)) => {}
                None if self.colors.len() < MAX_COLORS * channels => {
                    self.colors.extend((0..channels).map(level))
                }
                _ => return false,
            }
        }
        true
    }

    fn is_dither(&self) -> bool {
        self.changes as f32 > DITHER * self.pairs as f32
    }
}
