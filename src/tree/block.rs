//! One block of the work: a range of rows, or of slices, whose cues are held at once.

use std::ops::AddAssign;

use super::assign::Labelled;
use super::survey::Picture;
use super::upsample::Upsampler;
use super::watershed::Basins;
use crate::error::Result;
use crate::exec::{Exec, dispatch};
use crate::image::{Planes, Resampling, RowsMut};
use crate::raster::Line;
use crate::regions::{self, Edge, Equal, Graph, LabelSums, Links, Node, Pooled, Runs};

/// A block has at least this many cells, and is this many times as thick as its halo.
pub(super) const BLOCK_CELLS: usize = 1 << 19;
const HALOS: usize = 4;
/// From this many pixels on there are two blocks at least, if each is this many halos thick. Threads
/// share nearly all the work of blocks, and only half of that within one.
const SHARED_PIXELS: usize = 1 << 20;
const THIN_HALOS: usize = 3;

/// Where a block's leaves come from.
#[derive(Clone, Copy)]
pub(super) enum Leaves<'a> {
    /// The subject's own, each within a box of these sides in cells, if any.
    Found(Option<[usize; 3]>),
    Given(&'a Runs),
}

pub(super) struct Block<'a> {
    pub picture: &'a Picture<'a>,
    /// Its pixels, and its cells with a halo as wide as the cues reach.
    pub window: Resampling,
    /// How many of its first lines are its predecessor's, and how many of its last its successor's.
    pub overlap: [usize; 2],
    pub leaves: Leaves<'a>,
}

/// The places, in some planes, of the cells of two touching pixels.
pub(super) type Places = [usize; 2];

impl<'a> Block<'a> {
    /// Blocks of at least about `cells`. They depend on the input alone.
    pub fn cover(
        picture: &'a Picture<'a>,
        whole: &Resampling,
        leaves: Leaves<'a>,
        halo: usize,
        cells: usize,
    ) -> Vec<Self> {
        let (grid, axis) = (picture.raster.grid, 3 - picture.dimensions());
        let (layers, cell_layers) = (whole.axes[axis].pixels.len(), whole.axes[axis].cells.len());
        let halo = (halo as f32 / whole.layout().1[axis]) as usize + 2;
        let thickness = (cells / (whole.cells().pixels() / cell_layers)).max(HALOS * halo);
        let is_shared = grid.pixels() >= SHARED_PIXELS && cell_layers >= 2 * THIN_HALOS * halo;
        let count = (cell_layers / thickness).max(1 + usize::from(is_shared));
        let lines = grid.lines() / layers;
        let start = |block: usize| (block as u64 * layers as u64 / count as u64) as usize;
        let block = |index: usize| Self {
            picture,
            window: whole.window(axis, start(index).saturating_sub(1)..start(index + 1), halo),
            overlap: [index > 0, index + 1 < count].map(|is_shared| usize::from(is_shared) * lines),
            leaves,
        };
        (0..count).map(block).collect()
    }

    /// The working image: the picture's levels over the cells, with no gaps.
    pub fn levels(&self, exec: Exec<'_>) -> Result<Planes> {
        Ok(self.resampled(exec)?.without_gaps(exec.simd()))
    }

    /// The same with NaN where pixels are left out.
    pub fn resampled(&self, exec: Exec<'_>) -> Result<Planes> {
        self.window.resample(self.picture.channels(), exec, || self.picture.loader(exec.simd()))
    }

    /// The given leaves, or else those that `find` makes from a bound on their sides.
    pub fn leaves_or(
        &self,
        exec: Exec<'_>,
        find: impl FnOnce(Option<[usize; 3]>) -> Result<Runs>,
    ) -> Result<Runs> {
        let given = match self.leaves {
            Leaves::Found(bound) => return find(bound),
            Leaves::Given(given) => given,
        };
        self.connect(exec, || {
            |line, labels: &mut Line<u32>| {
                given.paint_line(self.window.first_line() + line, &mut labels.samples, |label| {
                    label
                });
                crate::exec::lanes::map(exec.simd(), &labels.samples, &mut labels.valid, |label| {
                    label != 0
                });
            }
        })
    }

    /// The connected components of the keys that `loader` gives each line.
    pub fn connect<L: FnMut(usize, &mut Line<u32>)>(
        &self,
        exec: Exec<'_>,
        loader: impl Fn() -> L + Sync,
    ) -> Result<Runs> {
        let grid = self.window.pixels();
        let linker = || {
            let mut load = loader();
            Equal::new(exec.simd(), move |line, keys: &mut Line<u32>| {
                keys.resize(1, grid.width());
                load(line, keys);
            })
        };
        Runs::connect(Links::of(grid, 4, exec.part(0.8), linker)?, exec.part(0.2))
    }

    /// The basins at full size. Their borders follow the pixels' colours, given the cells' `levels`.
    /// Pixels where a `foreground` plane is under its level are cut out of them, as ground.
    pub fn upsample(
        &self,
        basins: &Basins,
        levels: Option<&Planes>,
        foreground: Option<(&Planes, f32)>,
        exec: Exec<'_>,
    ) -> Result<Runs> {
        let (simd, window) = (exec.simd(), &self.window);
        // The ground is one leaf, unless leaves are bounded.
        let is_bounded = matches!(self.leaves, Leaves::Found(Some(_)));
        let ground = move |basin: u32| if is_bounded { !basin } else { 0 };
        let labelled = &match levels.filter(|_| !window.is_identity()) {
            Some(levels) => Labelled::new(&basins.labels, basins.count(), levels, simd),
            None => Labelled::colorless(&basins.labels, window.cells(), simd),
        };
        self.connect(exec, || {
            let (mut load, mut pixels) = (self.picture.loader(simd), Line::default());
            let mut upsampler = Upsampler::new(window, simd);
            move |line, Line { samples: keys, valid }: &mut Line<u32>| {
                load(window.first_line() + line, &mut pixels);
                valid.copy_from_slice(&pixels.valid);
                match window.is_identity() {
                    true => keys.copy_from_slice(
                        &basins.labels[window.cell_line_of(line) * valid.len()..][..valid.len()],
                    ),
                    false => upsampler.label(labelled, line, &pixels, keys),
                }
                if let Some((foreground, level)) = foreground {
                    upsampler.mark_under(foreground, level, line, ground, keys);
                }
            }
        })
    }

    /// Each leaf's means in turn, over the cells whose centres it covers, or else at its first pixel.
    /// `describe` writes the `channels` of a line of cells.
    pub fn means(
        &self,
        leaves: &Runs,
        channels: usize,
        exec: Exec<'_>,
        describe: impl Fn(usize, &mut RowsMut<'_>),
    ) -> Vec<f32> {
        let (window, cells, mut scratch) = (&self.window, self.window.cells(), Vec::new());
        let mut rows = RowsMut::scratch(&mut scratch, cells, channels);
        let mut sums = LabelSums::new(exec.simd(), leaves.count, channels, cells.width());
        let centres: Vec<_> =
            (0..cells.width()).map(|cell| window.axes[2].centre_of(cell)).collect();
        let (mut pixels, mut labels) = (vec![0; leaves.grid.width()], vec![0; cells.width()]);
        for line in 0..cells.lines() {
            let own = window.centre_line_of(line).wrapping_sub(window.first_line());
            if (self.overlap[0]..leaves.grid.lines()).contains(&own) {
                leaves.paint_line(own, &mut pixels, |label| label);
                if !window.is_identity() {
                    labels.iter_mut().zip(&centres).for_each(|(label, &x)| *label = pixels[x]);
                }
                describe(line, &mut rows);
                sums.add(if window.is_identity() { &pixels } else { &labels }, |channel| {
                    rows.written(channel)
                });
            }
        }
        let mut means = sums.means();
        if means[channels..].iter().any(|mean| mean.is_nan()) {
            let (firsts, mut described) = (leaves.first_pixels(), None);
            for (means, (line, x)) in
                means.chunks_exact_mut(channels).zip(firsts).filter(|(means, _)| means[0].is_nan())
            {
                let (line, x) = (window.cell_line_of(line), window.axes[2].cell_of(x));
                if described.replace(line) != Some(line) {
                    describe(line, &mut rows);
                }
                (0..).zip(means).for_each(|(channel, mean)| *mean = rows.written(channel)[x]);
            }
        }
        means
    }

    /// The adjacency graph of the `leaves`, which are these `regions`. `measure` gives what lies between
    /// two pixels, from their places in planes like `cues`, times a length.
    pub fn graph<R: Pooled, B: AddAssign + Copy + Default + Send>(
        &self,
        leaves: &Runs,
        regions: impl Iterator<Item = R>,
        cues: Option<&Planes>,
        exec: Exec<'_>,
        measure: impl Fn(Places, f32) -> B + Sync,
    ) -> Result<Graph<R, B>> {
        let (window, grid) = (&self.window, leaves.grid);
        let start = |line| cues.map_or(0, |cues| cues.start_of(window.cell_line_of(line)));
        let lines: Vec<usize> = (0..grid.lines()).map(start).collect();
        let columns: Vec<usize> = (0..grid.width()).map(|x| window.axes[2].cell_of(x)).collect();
        let (faces, step) = (self.faces(), (window.axes[2].factor as usize).max(1));
        let mut borders = regions::borders(
            leaves,
            self.overlap[0],
            exec,
            #[inline(always)]
            |line, contact| {
                let (axis, pixels) = (contact.axis(line, grid), &contact.columns);
                let (mut sums, mut x) = (B::default(), pixels.start);
                while x < pixels.end {
                    let other = lines[contact.other_line] + columns[x - usize::from(axis == 2)];
                    let length = faces[axis] * step.min(pixels.end - x) as f32;
                    sums += measure([lines[line] + columns[x], other], length);
                    x += step;
                }
                let length = faces[axis] * pixels.len() as f32;
                Edge { sums, length, leaves: contact.labels, cost: f32::NAN }
            },
        )?;

        let mut nodes = Vec::with_capacity(leaves.count as usize + 1);
        dispatch!(exec.simd(), _ => for (leaf, region) in (0..).zip(regions) {
            nodes.push(Node { region, leaf, height: f32::MIN, ..Node::default() });
        });
        self.measure_extents(leaves, &mut nodes);
        borders.retain(|border| {
            let [lower, higher] = border.regions;
            nodes[higher as usize].rim += if lower == 0 { border.total.length } else { 0.0 };
            lower != 0
        });
        Ok(Graph { nodes, borders })
    }

    /// The areas of a pixel's faces across z, y and x, which in an image are lengths.
    fn faces(&self) -> [f32; 3] {
        let [z, y, x] = self.window.pixel_sides;
        if self.picture.dimensions() == 3 { [y * x, z * x, z * y] } else { [0.0, x, y] }
    }

    /// Finds each leaf's size, its length along the picture's rim, and whether it is open.
    fn measure_extents<R>(&self, leaves: &Runs, nodes: &mut [Node<R>]) {
        let (picture, faces, lines) = (self.picture.raster.grid, self.faces(), leaves.grid.lines());
        let mut pixels = vec![0_u32; nodes.len()];
        for line in 0..lines {
            let (z, y) = picture.position(self.window.first_line() + line);
            let ends = |at: usize, extent: usize| {
                f32::from(u8::from(at == 0) + u8::from(at + 1 == extent))
            };
            let rim = faces[0] * ends(z, picture.depth()) + faces[1] * ends(y, picture.height());
            let is_own = line >= self.overlap[0];
            let is_open = !is_own || line >= lines - self.overlap[1];
            leaves.for_each_run(line, |leaf, run| {
                pixels[leaf as usize] += u32::from(is_own) * run.len() as u32;
                let sides = u8::from(run.start == 0) + u8::from(run.end == picture.width());
                if is_open || sides > 0 || rim > 0.0 {
                    let node = &mut nodes[leaf as usize];
                    node.is_open |= is_open;
                    node.rim +=
                        f32::from(is_own) * (rim * run.len() as f32 + faces[2] * f32::from(sides));
                }
            });
        }
        nodes
            .iter_mut()
            .zip(pixels)
            .for_each(|(node, pixels)| node.size = pixels as f32 * self.window.pixel_size());
    }
}
