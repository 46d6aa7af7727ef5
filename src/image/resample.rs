//! Between a picture's pixels and the cells of a working image, at any ratio.

use std::ops::Range;

use super::planes::{Planes, RowsMut};
use crate::error::Result;
use crate::exec::lanes::{self, with_channels};
use crate::exec::{Exec, dispatch};
use crate::raster::{Grid, Line};

/// One axis, or a window on it. Indices count from the window's start unless stated.
#[derive(Clone)]
pub(crate) struct AxisMap {
    pub pixels: Range<usize>,
    pub cells: Range<usize>,
    /// Pixels per cell.
    pub factor: f64,
    /// The pixels of the whole axis.
    extent: usize,
    /// How far into the first cell they start. Only in a tile of a scene is it not 0.
    shift: f64,
}

impl AxisMap {
    /// Equal cells of about `factor` pixels that fill the axis.
    fn new(extent: usize, factor: f64) -> Self {
        let cells =
            if extent == 1 { 1 } else { ((extent as f64 / factor).round() as usize).max(2) };
        let factor = extent as f64 / cells as f64;
        Self { pixels: 0..extent, cells: 0..cells, factor, extent, shift: 0.0 }
    }

    /// The cells whose centres lie in these pixels, as an axis of their own.
    fn cropped(&self, start: usize, extent: usize) -> Self {
        let [first, end] = [start, start + extent].map(|at| (at as f64 / self.factor).round());
        let shift = start as f64 - first * self.factor;
        match (end - first) as usize {
            ..2 => Self::new(extent, self.factor),
            cells => {
                Self { pixels: 0..extent, cells: 0..cells, factor: self.factor, extent, shift }
            }
        }
    }

    /// A pixel's centre, in cells along the whole axis.
    fn place_of_pixel(&self, pixel: usize) -> f64 {
        ((self.pixels.start + pixel) as f64 + 0.5 + self.shift) / self.factor
    }

    /// A cell's centre, in pixels along the whole axis.
    fn place_of_cell(&self, cell: usize) -> f64 {
        ((self.cells.start + cell) as f64 + 0.5) * self.factor - self.shift
    }

    /// The cell that a pixel's centre lies in.
    pub fn cell_of(&self, pixel: usize) -> usize {
        let cell = self.place_of_pixel(pixel) as usize;
        cell.clamp(self.cells.start, self.cells.end - 1) - self.cells.start
    }

    /// The pixel that a cell's centre lies in, counted along the whole axis.
    pub fn centre_of(&self, cell: usize) -> usize {
        (self.place_of_cell(cell) as usize).min(self.extent - 1)
    }

    /// The two cells whose centres are around a pixel's, with their weights in linear interpolation.
    pub fn around(&self, pixel: usize) -> [(usize, f32); 2] {
        let place = self.place_of_pixel(pixel) + 0.5;
        let (after, fraction) = (place as usize, (place - (place as usize) as f64) as f32);
        let local =
            |cell: usize| cell.clamp(self.cells.start, self.cells.end - 1) - self.cells.start;
        [(local(after.saturating_sub(1)), 1.0 - fraction), (local(after), fraction)]
    }

    /// The pixels under a cell, counted along the whole axis, with their overlaps. A cell covers a
    /// pixel's width at least, which interpolates linearly where cells are the finer.
    fn footprint(&self, cell: usize) -> impl Iterator<Item = (usize, f32)> + Clone + use<> {
        let centre = self.place_of_cell(cell);
        let [low, high] = [-0.5, 0.5].map(|side| centre + side * self.factor.max(1.0));
        let pixels = (low + 1e-6) as usize..((high - 1e-6) as usize + 1).min(self.extent);
        pixels.map(move |pixel| {
            (pixel, (high.min(pixel as f64 + 1.0) - low.max(pixel as f64)) as f32)
        })
    }
}

/// How the cells of a working image, or of a window on it, lie over a picture.
#[derive(Clone)]
pub(crate) struct Resampling {
    /// Along z, y and x.
    pub axes: [AxisMap; 3],
    /// A pixel's sides, in the working image's unit of length.
    pub pixel_sides: [f32; 3],
    picture: Grid,
}

/// Resampling by less than this would cost more time and sharpness than it is worth.
const LEAST_RATIO: f64 = 1.1;
/// Coarse axes are enlarged by at most this.
const MAX_ENLARGEMENT: f64 = 2.0;

impl Resampling {
    /// Cells that are as near as may be to cubes of `side`, which is in the unit of `spacing` and
    /// becomes the unit of length.
    pub fn new(picture: Grid, spacing: [f64; 3], side: f64) -> Self {
        let factor = |step: f64| match (side / step).max(1.0 / MAX_ENLARGEMENT) {
            factor if factor.max(1.0 / factor) < LEAST_RATIO => 1.0,
            factor => factor,
        };
        Self::by(picture, spacing.map(factor), spacing.map(|step| step / side))
    }

    /// A cell for each pixel.
    pub fn identity(picture: Grid, pixel_sides: [f64; 3]) -> Self {
        Self::by(picture, [1.0; 3], pixel_sides)
    }

    fn by(picture: Grid, factors: [f64; 3], pixel_sides: [f64; 3]) -> Self {
        let axes = [0, 1, 2].map(|axis| AxisMap::new(picture.extent()[axis], factors[axis]));
        Self { axes, pixel_sides: pixel_sides.map(|side| side.clamp(1e-4, 1e4) as f32), picture }
    }

    /// The same cells over a `tile` that starts at `origin`, so that overlapping tiles agree.
    pub fn cropped(&self, origin: [usize; 3], tile: Grid) -> Self {
        let axes = [0, 1, 2].map(|axis| self.axes[axis].cropped(origin[axis], tile.extent()[axis]));
        Self { axes, pixel_sides: self.pixel_sides, picture: tile }
    }

    /// The part that holds these `pixels` of an axis, with `halo` further cells on each side.
    pub fn window(&self, axis: usize, pixels: Range<usize>, halo: usize) -> Self {
        let (mut window, whole) = (self.clone(), &self.axes[axis]);
        let [first, last] = [pixels.start, pixels.end - 1].map(|pixel| whole.cell_of(pixel));
        window.axes[axis].cells = first.saturating_sub(halo)..whole.cells.end.min(last + 1 + halo);
        window.axes[axis].pixels = pixels;
        window
    }

    pub fn is_identity(&self) -> bool {
        self.axes.iter().all(|axis| axis.factor == 1.0)
    }

    /// A pixel's area or volume.
    pub fn pixel_size(&self) -> f32 {
        self.pixel_sides[usize::from(self.picture.depth() == 1)..].iter().product()
    }

    pub fn pixels(&self) -> Grid {
        self.picture.resized(self.axes.each_ref().map(|axis| axis.pixels.len()))
    }

    pub fn cells(&self) -> Grid {
        self.picture.resized(self.axes.each_ref().map(|axis| axis.cells.len()))
    }

    /// What planes over the cells are built from.
    pub fn layout(&self) -> (Grid, [f32; 3]) {
        let pitch = |axis: usize| (self.axes[axis].factor as f32 * self.pixel_sides[axis]).max(1.0);
        (self.cells(), [0, 1, 2].map(pitch))
    }

    /// The picture's line that is the window's first.
    pub fn first_line(&self) -> usize {
        self.axes[0].pixels.start * self.picture.height() + self.axes[1].pixels.start
    }

    /// The line of cells that a line of the window's pixels lies in.
    pub fn cell_line_of(&self, line: usize) -> usize {
        let (z, y) = self.pixels().position(line);
        self.axes[0].cell_of(z) * self.axes[1].cells.len() + self.axes[1].cell_of(y)
    }

    /// The picture's line that runs through the centres of a line of cells.
    pub fn centre_line_of(&self, line: usize) -> usize {
        let (z, y) = self.cells().position(line);
        self.axes[0].centre_of(z) * self.picture.height() + self.axes[1].centre_of(y)
    }

    /// The lines of cells around a line of the window's pixels, with their weights.
    pub fn lines_around(&self, line: usize) -> impl Iterator<Item = (usize, f32)> + use<> {
        let ((z, y), height) = (self.pixels().position(line), self.axes[1].cells.len());
        let rows = self.axes[1].around(y);
        let slices = self.axes[0].around(z).into_iter().filter(|&(_, weight)| weight > 0.0);
        slices.flat_map(move |(z, a)| rows.map(|(y, b)| (z * height + y, a * b)))
    }

    /// The mean of the valid pixels under each cell, or NaN for none. `loader` gives the picture's lines.
    pub fn resample<L: FnMut(usize, &mut Line<f32>)>(
        &self,
        channels: usize,
        exec: Exec<'_>,
        loader: impl Fn() -> L + Sync,
    ) -> Result<Planes> {
        let (cells, width, simd) = (self.cells(), self.picture.width(), exec.simd());
        let (columns, is_identity) = (Columns::new(&self.axes[2]), self.is_identity());
        let cost = (self.axes.iter().map(|axis| axis.factor).product::<f64>() / 2.0) as usize + 1;
        Planes::build(self.layout(), channels, cost, exec, || {
            let (mut load, mut line, columns) = (loader(), Line::default(), &columns);
            let (mut sums, mut cover) =
                (vec![0.0; (channels + 1) * width + columns.taps], vec![0.0; cells.width()]);
            let mut loaded = None;
            move |index, output: &mut RowsMut<'_>| {
                if is_identity {
                    load(self.centre_line_of(index), &mut line);
                    line.fill_left_out(simd, f32::NAN);
                    for (channel, plane) in line.planes().enumerate() {
                        output.row(channel)[..width].copy_from_slice(plane);
                    }
                    return;
                }
                let ((z, y), mut is_whole, mut total) = (cells.position(index), true, 0.0);
                for (z, depth) in self.axes[0].footprint(z) {
                    for (y, height) in self.axes[1].footprint(y) {
                        let source = z * self.picture.height() + y;
                        if loaded.replace(source) != Some(source) {
                            load(source, &mut line);
                        }
                        let (levels, valid) = sums.split_at_mut(channels * width);
                        if is_whole && !lanes::all(simd, &line.valid, |valid| valid) {
                            valid[..width].fill(total);
                            is_whole = false;
                        }
                        let (weight, is_first) = (depth * height, total == 0.0);
                        dispatch!(simd, _ => {
                            add_line(&line.samples, weight, is_first, levels);
                            if !is_whole {
                                add_line(&line.valid, weight, false, valid);
                            }
                        });
                        total += weight;
                    }
                }
                match is_whole {
                    true => cover.fill(total),
                    false => columns.reduce(&sums[channels * width..], &mut cover),
                }
                for channel in 0..channels {
                    let means = output.row(channel);
                    columns.reduce(&sums[channel * width..], means);
                    dispatch!(simd, _ => means.iter_mut().zip(&cover).for_each(|(mean, cover)| *mean /= cover));
                }
            }
        })
    }
}

/// The first line replaces the `sums`, which spares clearing them.
#[inline(always)]
fn add_line<T: Copy + Into<f32>>(values: &[T], weight: f32, is_first: bool, sums: &mut [f32]) {
    let terms = sums.iter_mut().zip(values.iter().map(|&value| weight * value.into()));
    match is_first {
        true => terms.for_each(|(sum, term)| *sum = term),
        false => terms.for_each(|(sum, term)| *sum += term),
    }
}

/// Each cell's first pixel along x, and equally many weights for each, which add up to 1.
struct Columns {
    firsts: Vec<usize>,
    weights: Vec<f32>,
    taps: usize,
}

impl Columns {
    fn new(axis: &AxisMap) -> Self {
        let footprints = (0..axis.cells.len()).map(|cell| axis.footprint(cell));
        let taps = footprints.clone().map(Iterator::count).max().unwrap_or(1);
        let (mut firsts, mut weights) = (Vec::new(), Vec::new());
        for footprint in footprints {
            let total: f32 = footprint.clone().map(|(_, weight)| weight).sum();
            firsts.extend(footprint.clone().take(1).map(|(pixel, _)| pixel));
            weights.extend(footprint.map(|(_, weight)| weight / total));
            weights.resize(firsts.len() * taps, 0.0);
        }
        Self { firsts, weights, taps }
    }

    /// `pixels` go on for a cell's width past the row's end.
    fn reduce(&self, pixels: &[f32], cells: &mut [f32]) {
        let taps = self.taps;
        with_channels!(
            taps,
            for ((cell, &first), weights) in
                cells.iter_mut().zip(&self.firsts).zip(self.weights.chunks_exact(taps))
            {
                *cell = weights.iter().zip(&pixels[first..][..taps]).map(|(a, b)| a * b).sum();
            }
        );
    }
}

impl Planes {
    /// An image's first channel at half the resolution. Cells that are NaN do not count.
    pub fn halved(&self, exec: Exec<'_>) -> Result<Self> {
        let spacing = self.pitch.map(f64::from);
        Resampling::new(self.grid, spacing, 2.0).resample(1, exec, || {
            |index, line: &mut Line<f32>| {
                line.resize(1, self.grid.width());
                lanes::map(exec.simd(), self.row(index, 0), &mut line.valid, |value| {
                    !value.is_nan()
                });
                line.samples.copy_from_slice(self.row(index, 0));
                line.fill_left_out(exec.simd(), 0.0);
            }
        })
    }
}
