//! The picture at the working scale: its colours after a few SUP steps, its edges and its texture.
//!
//! A large picture is shrunk to about the size of the photographs that the constants were fitted
//! to. That makes regions independent of the resolution, and leaves little to do per full pixel.

use ndarray::ArrayView4;

use super::planes::Planes;
use super::survey;
use super::texture::Texture;
use crate::color::{ColorSpace, Oklab};
use crate::error::Result;
use crate::exec::Exec;

use crate::raster::{Channels, Grid, Line, Raster};
use crate::sup::Sup;
use crate::sup::kernel::L2;

/// The cells that an image, and a volume, are shrunk to.
pub(super) const IMAGE_CELLS: f32 = 154_401.0;
const VOLUME_CELLS: f32 = 1e6;
/// Left-out cells do not count, but with them there may be only this many times as many.
const MAX_SPARSENESS: f32 = 16.0;
/// The most pixels along a cell's side. Beyond it, small objects in large scans would vanish.
const MAX_FACTOR: f32 = 8.0;
/// The SUP steps flatten noise, but no edge much stronger than a fifth of the radius.
const SUP_STEPS: usize = 2;
const SUP_RADIUS: f64 = 80.0;
/// Objects differ in chroma more reliably than in lightness, which shadows change.
const CHROMA_GAIN: f32 = 4.0;
/// The gain falls, down to the second number, as noise in the chroma exceeds the first, in levels.
const QUIET_CHROMA: f32 = 4.0;
const MIN_CHROMA_GAIN: f32 = 0.7;
/// The blur under broad edges, in cells, and the further weight of chroma in them.
const BROAD_SIGMA: f32 = 5.0;
const BROAD_CHROMA_GAIN: f32 = 2.0;
/// The reach of the surroundings that an edge must stand out from, in cells.
const CLUTTER_SIGMA: f32 = 8.0;
/// Broad edges and clutter are smooth, so they are kept for boxes of this many cells a side.
const BOX: usize = 2;

pub(super) struct Sketch {
    /// Pixels per cell along (z, y, x).
    pub factors: [usize; 3],
    /// Roughly how many are not left out.
    pub valid_cells: f32,
    /// The distances between cells along (z, y, x), in steps of the finest axis.
    pub pitch: [f32; 3],
    /// The cells' levels, if they are not just the pixels.
    pub levels: Option<Planes>,
    pub colors: Planes,
    /// The gradient of the colours.
    pub edges: Planes,
}

/// What merging needs besides the [`Sketch`].
pub(super) struct Cues {
    pub texture: Texture,
    /// Cells per box along (z, y, x).
    pub boxes: [usize; 3],
    pub broad_edges: Planes,
    pub clutter: Planes,
}

#[derive(Debug)]
struct VividOklab {
    chroma_gain: f32,
}

impl ColorSpace for VividOklab {
    #[inline(always)]
    fn encode(&self, rgb: [f32; 3]) -> [f32; 3] {
        let [l, a, b] = Oklab::from_light([light(rgb[0]), light(rgb[1]), light(rgb[2])]);
        [l, self.chroma_gain * a, self.chroma_gain * b]
    }

    fn decode(&self, [l, a, b]: [f32; 3]) -> [f32; 3] {
        Oklab.decode([l, a / self.chroma_gain, b / self.chroma_gain])
    }
}

/// A cubic near the sRGB curve, which costs a tenth of it.
#[inline(always)]
fn light(level: f32) -> f32 {
    let x = level * (1.0 / 255.0);
    x * (0.03 + x * (0.63 + x * 0.34))
}

/// Pixels per cell along (z, y, x), such that cells are near cubes and at least `min_cells` in all.
fn factors(raster: &Raster<'_>, valid_share: f32, min_cells: usize) -> [usize; 3] {
    let (grid, spacing) = (raster.grid, raster.relative_spacing());
    let usual = if grid.depth() > 1 { VOLUME_CELLS } else { IMAGE_CELLS }
        / valid_share.max(1.0 / MAX_SPARSENESS);
    let extent = [grid.depth(), grid.height(), grid.width()];
    let of_side = |side: usize| {
        std::array::from_fn(|axis| {
            ((side as f64 / spacing[axis]).round() as usize).clamp(1, extent[axis])
        })
    };
    let cells = |side: usize| grid.shrunk(of_side(side)).pixels();
    let misfit = |side: usize| (cells(side) as f32 / usual).max(usual / cells(side) as f32);
    let sides = (1..=MAX_FACTOR as usize).filter(|&side| cells(side) >= min_cells);
    of_side(sides.min_by(|&a, &b| misfit(a).total_cmp(&misfit(b))).unwrap_or(1))
}

impl Sketch {
    pub fn new(raster: &Raster<'_>, min_cells: usize, exec: Exec<'_>) -> Result<Self> {
        let (ranges, valid_share) =
            (raster.find_ranges(exec.part(0.1))?, survey::valid_share(raster, exec)?);
        let factors = factors(raster, valid_share, min_cells);
        let loader = || {
            let mut reader = raster.reader(exec.simd());
            move |index, line: &mut Line<f32>| reader.levels(index, ranges, line)
        };
        let shrunk = || Planes::shrink(raster.grid, ranges.len(), factors, exec.part(0.4), loader);
        let levels = (factors != [1; 3]).then(shrunk).transpose()?;

        let grid = raster.grid.shrunk(factors);
        let sides: [f64; 3] =
            std::array::from_fn(|axis| factors[axis] as f64 * raster.relative_spacing()[axis]);
        let finest =
            sides[usize::from(grid.depth() == 1)..].iter().copied().fold(f64::INFINITY, f64::min);
        let pitch = sides.map(|side| (side / finest).clamp(1.0, 1e6) as f32);

        let cells = cells(raster, levels.as_ref(), pitch)?;
        let noise =
            if cells.channels().is_color() { survey::chroma_noise(&cells, exec)? } else { 0.0 };
        let chroma_gain = (CHROMA_GAIN * QUIET_CHROMA / noise).clamp(MIN_CHROMA_GAIN, CHROMA_GAIN);
        let sup = Sup::new()
            .distance(L2)
            .color(VividOklab { chroma_gain })
            .radius(SUP_RADIUS)
            .window(1)
            .steps(SUP_STEPS);
        let values = sup.moved_colors(&cells, exec.part(0.4))?;
        let mut colors = Planes { grid, channels: ranges.len(), values };
        colors.fill_gaps(exec.simd());
        let edges = colors.gradient(&vec![1.0; colors.channels], pitch, exec.part(0.1))?;
        Ok(Self {
            factors,
            valid_cells: valid_share * grid.pixels() as f32,
            pitch,
            levels,
            colors,
            edges,
        })
    }

    pub fn grid(&self) -> Grid {
        self.colors.grid
    }

    pub fn cues(&self, raster: &Raster<'_>, exec: Exec<'_>) -> Result<Cues> {
        let exec = exec.part(1.0 / 7.0);
        let boxes = self.pitch.map(|pitch| if pitch < BOX as f32 { BOX } else { 1 });
        let pitch = std::array::from_fn(|axis| self.pitch[axis] * boxes[axis] as f32);
        let shrunk = |planes: &Planes| {
            let load = |index, line: &mut Line<f32>| {
                line.resize(planes.channels, planes.grid.width());
                line.samples.copy_from_slice(planes.line(index));
            };
            Planes::shrink(planes.grid, planes.channels, boxes, exec, || load)
        };
        let weights = match raster.channels().is_color() {
            true => vec![1.0, BROAD_CHROMA_GAIN, BROAD_CHROMA_GAIN],
            false => vec![1.0; self.colors.channels],
        };
        Ok(Cues {
            texture: Texture::new(&cells(raster, self.levels.as_ref(), self.pitch)?, exec)?,
            boxes,
            broad_edges: shrunk(&self.colors)?
                .blur(BROAD_SIGMA, pitch, exec)?
                .gradient(&weights, pitch, exec)?,
            clutter: shrunk(&self.edges)?.blur(CLUTTER_SIGMA, pitch, exec)?,
        })
    }
}

/// The cells as a raster.
fn cells<'a>(
    raster: &Raster<'a>,
    levels: Option<&'a Planes>,
    pitch: [f32; 3],
) -> Result<Raster<'a>> {
    let Some(Planes { grid, channels, values }) = levels else { return Ok(raster.clone()) };
    let view =
        ArrayView4::from_shape((grid.depth(), grid.height(), *channels, grid.width()), values);
    let view =
        view.expect("planes hold a value for each cell and channel").permuted_axes([0, 1, 3, 2]);
    let channels =
        if raster.channels().is_color() { Channels::Rgb } else { Channels::Bands(*channels) };
    Raster::volume(view, channels)?.with_range(0.0, 255.0)?.with_spacing(&pitch.map(f64::from))
}
