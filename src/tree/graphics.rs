//! [`Subject::Graphics`](crate::Subject::Graphics): leaves are flat zones, the pieces of one colour.

use std::ops::AddAssign;

use super::block::Block;
use super::engine::{Describer, GraphOf, PairOf};
use super::features::Sink;
use super::survey::{Picture, Steps};
use crate::error::Result;
use crate::exec::{Exec, dispatch};
use crate::math::at_most;
use crate::raster::Line;
use crate::regions::{LabelSums, Node, Pooled, Runs};

#[derive(Default)]
pub(super) struct Graphics {
    anti_aliasing: f32,
    /// The picture's, in pixels.
    size: f32,
    is_volume: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Region {
    color: [f32; 3],
    /// 1 for a leaf that differs from all its neighbours the same way, and near 0 for one whose colour
    /// lies between theirs, as in anti-aliasing.
    extremeness: f32,
    /// The largest step from a leaf to a neighbour.
    steepest: f32,
}

/// The step across it.
#[derive(Clone, Copy, Default)]
pub(super) struct Border(f32);

impl Pooled for Region {
    fn pool(&mut self, other: &Self, share: f32) {
        let blend = |ours: &mut f32, theirs: f32| *ours += share * (theirs - *ours);
        (0..3).for_each(|channel| blend(&mut self.color[channel], other.color[channel]));
        blend(&mut self.extremeness, other.extremeness);
        blend(&mut self.steepest, other.steepest);
    }
}

impl AddAssign for Border {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

/// The largest difference in any channel.
fn step(a: [f32; 3], b: [f32; 3]) -> f32 {
    (0..3).map(|channel| (a[channel] - b[channel]).abs()).fold(0.0, f32::max)
}

impl Graphics {
    pub fn new(picture: &Picture<'_>, steps: Steps) -> Self {
        let pixels = picture.raster.grid.pixels() as f64 * picture.sample.valid_share;
        Self {
            anti_aliasing: steps.anti_aliasing(),
            size: (pixels * picture.spacing().iter().product::<f64>()) as f32,
            is_volume: picture.dimensions() == 3,
        }
    }
}

/// Each is within one box of a lattice of these `sides`, if any.
fn flat_zones(block: &Block<'_>, sides: Option<[usize; 3]>, exec: Exec<'_>) -> Result<Runs> {
    let (raster, simd) = (block.picture.raster, exec.simd());
    let parity = |at: usize, axis: usize| sides.map_or(0, |sides| (at / sides[axis] % 2) as u32);
    let columns: &Vec<u32> = &(0..raster.grid.width()).map(|x| parity(x, 2)).collect();
    block.connect(exec, || {
        let (mut reader, mut bins) = (raster.reader(simd), Line::default());
        move |line, keys: &mut Line<u32>| {
            let line = block.window.first_line() + line;
            reader.bins(line, block.picture.ranges, &mut bins);
            keys.valid.copy_from_slice(&bins.valid);
            let (z, y) = raster.grid.position(line);
            let row = parity(z, 0) ^ parity(y, 1);
            // Exact for three channels, and a hash for more.
            dispatch!(simd, _ => {
                keys.samples.iter_mut().zip(columns).for_each(|(key, column)| *key = row ^ column);
                for plane in bins.planes() {
                    for (key, &bin) in keys.samples.iter_mut().zip(plane) {
                        *key = key.wrapping_mul(257).wrapping_add(bin.into());
                    }
                }
            });
        }
    })
}

fn mean_colors(block: &Block<'_>, leaves: &Runs, exec: Exec<'_>) -> Result<Vec<[f32; 3]>> {
    let (grid, channels) = (leaves.grid, block.picture.channels());
    let mut sums = LabelSums::new(exec.simd(), leaves.count, channels, grid.width());
    let (mut load, mut levels) = (block.picture.loader(exec.simd()), Line::default());
    let mut labels = vec![0; grid.width()];
    for line in 0..grid.lines() {
        load(block.window.first_line() + line, &mut levels);
        leaves.paint_line(line, &mut labels, |label| label);
        sums.add(&labels, |channel| levels.plane(channel));
        exec.tick(grid.lines())?;
    }
    let color = |means: &[f32]| [0, 1, 2].map(|channel| means[channel % channels]);
    Ok(sums.means().chunks_exact(channels).map(color).collect())
}

impl Describer for Graphics {
    type Region = Region;
    type Border = Border;

    const HALO: usize = 0;
    const USUAL_SIZE: f32 = 1.0;
    const PRIOR: &[(&str, f32)] = &[("sliver", -8.0)];

    fn cell_side(&self) -> Option<f64> {
        None
    }

    fn describe(&self, block: &Block<'_>, exec: Exec<'_>) -> Result<(Runs, GraphOf<Self>)> {
        let leaves =
            block.leaves_or(exec.part(0.4), |sides| flat_zones(block, sides, exec.part(0.4)))?;
        let colors = mean_colors(block, &leaves, exec.part(0.3))?;
        let regions = colors.iter().map(|&color| Region { color, ..Region::default() });
        let mut graph = block.graph(&leaves, regions, None, exec.part(0.3), |_, _| Border(0.0))?;

        // The highest step up and down from each leaf, in each channel.
        let mut extremes = vec![[[0.0_f32; 3]; 2]; colors.len()];
        for border in &mut graph.borders {
            let [a, b] = border.regions.map(|leaf| leaf as usize);
            border.total.sums.0 = border.total.length * step(colors[a], colors[b]);
            for (ours, theirs) in [(a, b), (b, a)] {
                for channel in 0..3 {
                    let rise = colors[theirs][channel] - colors[ours][channel];
                    let extreme = &mut extremes[ours][usize::from(rise < 0.0)][channel];
                    *extreme = extreme.max(rise.abs());
                }
            }
        }
        for (node, [up, down]) in graph.nodes.iter_mut().zip(extremes) {
            let between: f32 = (0..3).map(|channel| up[channel].min(down[channel])).sum();
            let span: f32 = up.iter().chain(&down).sum();
            node.region.extremeness = 1.0 - 2.0 * between / (span + 1e-3);
            node.region.steepest = up.into_iter().chain(down).fold(0.0, f32::max);
        }
        Ok((leaves, graph))
    }

    #[inline(always)]
    fn border_features(&self, pair: &PairOf<'_, Self>, sink: &mut impl Sink<f32>) {
        let (larger, smaller, edge) = (pair.larger, pair.smaller, pair.edge);
        let thickness = |node: &Node<Region>| at_most(node.size / (node.perimeter + node.rim), 4.0);
        let own_step = edge.sums.0 / edge.length;
        sink.log("size", pair.mass());
        sink.plain(
            "sliver",
            at_most(10.0 * self.anti_aliasing, 1.0) * at_most(1.5 / smaller.size, 1.0),
        );
        sink.log("larger thickness", thickness(larger));
        sink.log("smaller thickness", thickness(smaller));
        sink.log("step", own_step + 0.5);
        sink.log("step of means", step(larger.region.color, smaller.region.color) + 0.5);
        sink.plain("share of steepest step", own_step / (smaller.region.steepest + 1.0));
        sink.root("larger betweenness", 1.0 - larger.region.extremeness);
        sink.root("smaller betweenness", 1.0 - smaller.region.extremeness);
        sink.root("picture anti-aliasing", self.anti_aliasing);
    }

    fn region_features(&self, node: &Node<Region>, sink: &mut impl Sink<f32>) {
        super::ground::features(node, self.size, self.is_volume, sink);
    }

    fn importance(&self, pair: &PairOf<'_, Self>) -> f32 {
        (0.3 * pair.mass().sqrt()).min(4.0)
    }
}
