//! The one way from a picture to its merges, whatever the subject.

use std::ops::AddAssign;

use super::block::{Block, Leaves};
use super::features::{self, Batch, Feature, Sink};
use super::network::{Evaluator, Network, logistic};
use super::survey::Picture;
use crate::error::Result;
use crate::exec::{Exec, Level, dispatch};
use crate::image::{LANES, Resampling};
use crate::math::{ln, power};
use crate::regions::{Agglomerator, Criterion, Edge, Graph, Node, Pair, Part, Pooled, Runs};

/// With fewer pixels than this for each wanted leaf, cells are pixels.
const PIXELS_PER_LEAF: f64 = 80.0;
/// What waited at the seams is merged as soon as this many blocks are joined, which frees its memory.
const GROUP: usize = 4;
const KEPT_BYTES: usize = 12 << 20;

/// The cues, leaves and features of a subject, set up for one picture.
pub(super) trait Describer: Sync {
    type Region: Pooled;
    type Border: AddAssign + Copy + Default + Send + Sync;

    /// The border feature `size` of two typical regions.
    const USUAL_SIZE: f32;

    /// Slopes on border features that a fit adds to what it has learnt. A logit says how likely a merge is
    /// to be wrong, and these how much it would matter.
    const PRIOR: &[(&str, f32)] = &[];

    /// Border features that depend on which way the merging went, each with how many standard deviations
    /// a fit shakes it by. A cost that leans on them less is steadier under noise.
    const JITTER: &[(&str, f32)] = &[];

    /// The share of the borders that a fit samples, by their importance. Leaves of a pixel have too many.
    const SAMPLED_SHARE: f32 = 1.0;

    /// How many networks a fit averages.
    const MEMBERS: u64 = 2;

    /// How far above its cheapest border a region may merge, in logits. More takes fewer rounds.
    const TOLERANCE: f32 = 0.5;

    /// Whether the last merges are in such doubt that several runs should vote on them.
    const NEEDS_CONSENSUS: bool = false;

    /// How many cells the cues reach.
    fn halo(&self) -> usize;

    /// The side of a cell of the working image, in pixels, or none to work on the pixels.
    fn cell_side(&self) -> Option<f64>;

    /// A block's leaves and their graph.
    fn describe(&self, block: &Block<'_>, exec: Exec<'_>) -> Result<(Runs, GraphOf<Self>)>;

    /// What the cost of a merge is computed from.
    fn border_features(&self, pair: &PairOf<'_, Self>, sink: &mut impl Sink<f32>);

    /// What tells an object from the ground.
    fn region_features(&self, node: &Node<Self::Region>, sink: &mut impl Sink<f32>);

    /// How much a wrong merge of this pair would matter to a fit. At 1 and above it is always sampled.
    fn importance(&self, pair: &PairOf<'_, Self>) -> f32;

    fn border_names(&self) -> Vec<Feature> {
        let node = &Node::default();
        let edge = &Edge { sums: Self::Border::default(), length: 0.0, leaves: [0; 2], cost: 0.0 };
        let pair = Pair { labels: [0; 2], larger: node, smaller: node, edge };
        features::list(|sink| self.border_features(&pair, sink))
    }

    fn region_names(&self) -> Vec<Feature> {
        features::list(|sink| self.region_features(&Node::default(), sink))
    }
}

pub(super) type GraphOf<D> = Graph<<D as Describer>::Region, <D as Describer>::Border>;
pub(super) type PairOf<'a, D> = Pair<'a, <D as Describer>::Region, <D as Describer>::Border>;
pub(super) type MergerOf<D> = Agglomerator<<D as Describer>::Region, <D as Describer>::Border>;

/// A picture's working image, and what its leaves are to be.
pub(super) struct Plan<'a> {
    picture: &'a Picture<'a>,
    pub whole: Resampling,
    leaves: Leaves<'a>,
    block_cells: usize,
}

impl<'a> Plan<'a> {
    /// Either `given` leaves or at least `min_leaves`, each of no more than `max_size` pixels.
    pub fn new(
        picture: &'a Picture<'a>,
        cell_side: Option<f64>,
        given: Option<&'a Runs>,
        max_size: Option<f64>,
        block_cells: usize,
    ) -> Self {
        let (grid, spacing) = (picture.scene, picture.spacing());
        let resampled = |side: f64| match max_size {
            Some(size) if size < PIXELS_PER_LEAF => Resampling::identity(grid, spacing),
            Some(size) => {
                let room = size / PIXELS_PER_LEAF * spacing.iter().product::<f64>();
                Resampling::new(grid, spacing, side.min(root(room, picture.dimensions())))
            }
            None => Resampling::new(grid, spacing, side),
        };
        let whole = cell_side.map_or_else(|| Resampling::identity(grid, spacing), resampled);
        let whole = whole.cropped(picture.origin, picture.raster.grid);
        let bound = max_size.map(|size| {
            let fits =
                |side: &usize| side.saturating_pow(picture.dimensions() as u32) as f64 <= size;
            let side = (1..).take_while(fits).last().unwrap_or(1);
            // Upsampling may widen a box by a cell.
            whole.axes.each_ref().map(|axis| match whole.is_identity() {
                true => side,
                false => (((side - 1) as f64 / axis.factor) as usize).max(2) - 1,
            })
        });
        Self {
            picture,
            whole,
            leaves: given.map_or(Leaves::Found(bound), Leaves::Given),
            block_cells,
        }
    }

    pub fn blocks(&self, halo: usize) -> Vec<Block<'a>> {
        Block::cover(self.picture, &self.whole, self.leaves, halo, self.block_cells)
    }

    /// Makes the leaves block by block. `merge` does what it can in each, which bounds the memory.
    pub fn run<D: Describer>(
        &self,
        describer: &D,
        exec: Exec<'_>,
        merge: impl Fn(&mut MergerOf<D>, Exec<'_>) -> Result<()> + Sync + Send,
    ) -> Result<(Runs, MergerOf<D>)> {
        // Once glibc has freed a block this large, it keeps freed pages for the next picture.
        // Mapping them afresh is much of a small photograph's time.
        drop(std::hint::black_box(Vec::<u8>::with_capacity(KEPT_BYTES)));
        let whole = merge_blocks(&self.blocks(describer.halo()), describer, exec, &merge)?;
        Ok((whole.leaves, whole.merged))
    }
}

/// Joins the blocks half by half, and merges in each block and in each group of them.
fn merge_blocks<D: Describer>(
    blocks: &[Block<'_>],
    describer: &D,
    exec: Exec<'_>,
    merge: &(impl Fn(&mut MergerOf<D>, Exec<'_>) -> Result<()> + Sync),
) -> Result<Part<D::Region, D::Border>> {
    let (mut part, exec) = if let [block] = blocks {
        let (leaves, graph) = describer.describe(block, exec.part(0.8))?;
        let merged = Agglomerator::new(graph, D::TOLERANCE);
        (Part { leaves, overlap: block.overlap, merged }, exec.part(0.2))
    } else {
        let half = |half: &[Block<'_>]| {
            merge_blocks(half, describer, exec.part(half.len() as f64 / blocks.len() as f64), merge)
        };
        let (upper, lower) = blocks.split_at(blocks.len() / 2);
        let (upper, lower) = exec.join(|| half(upper), || half(lower))?;
        (upper.join(lower), exec.part(0.0))
    };
    // Every round passes over the whole graph, so this is not done at each join.
    if blocks.len() == 1 || (GROUP..2 * GROUP).contains(&blocks.len()) {
        merge(&mut part.merged, exec)?;
    }
    part.merged.shrink_to_fit();
    Ok(part)
}

/// The square or cube root.
pub(super) fn root(size: f64, dimensions: usize) -> f64 {
    if dimensions == 2 { size.sqrt() } else { power(size as f32, 1.0 / 3.0).into() }
}

/// The area of a disc, or the volume of a ball.
pub(super) fn ball(diameter: f64, dimensions: usize) -> f64 {
    std::f64::consts::PI * diameter * diameter * if dimensions == 2 { 0.25 } else { diameter / 6.0 }
}

/// A network with the features that it is run on.
pub(super) struct Scorer {
    features: Vec<Feature>,
    evaluator: Evaluator<1>,
    simd: Level,
}

impl Scorer {
    pub fn new(network: &Network, features: Vec<Feature>, simd: Level) -> Self {
        Self { evaluator: network.bind(&features), features, simd }
    }

    /// Adds the logit of each of the `items`, whose features `state` puts, to `logits`.
    #[inline(always)]
    pub fn score<T>(
        &self,
        items: &[T],
        logits: &mut Vec<f32>,
        state: impl Fn(&T, &mut features::Writer<'_>),
    ) {
        let (mut batch, mut scratch) = (Batch::new(&self.features), Vec::new());
        dispatch!(self.simd, simd => for items in items.chunks(LANES) {
            for (lane, item) in items.iter().enumerate() {
                state(item, &mut batch.writer(lane));
            }
            batch.finish();
            logits.extend(&self.evaluator.run(simd, &batch.rows, &mut scratch)[0][..items.len()]);
        });
    }

    /// The logit that each region is an object.
    pub fn objects<D: Describer>(&self, describer: &D, graph: &GraphOf<D>) -> Vec<f32> {
        let mut logits = Vec::with_capacity(graph.nodes.len());
        self.score(&graph.nodes, &mut logits, |node, sink| describer.region_features(node, sink));
        logits
    }
}

/// The cost of a merge: the model's logit that two regions are apart.
pub(super) struct FittedCost<'a, D> {
    pub describer: &'a D,
    pub scorer: &'a Scorer,
    pub sizing: Option<Sizing>,
}

#[derive(Clone, Copy)]
pub(super) struct Sizing {
    /// The mean size that regions are to have at cost 0, in the graph's unit.
    pub mean_size: f32,
    pub compactness: f32,
    pub is_volume: bool,
}

/// Under a mean size, like regions stop merging when their mass is this share of it.
const MASS_SHARE: f32 = 0.75;
/// The model lowers that by up to this factor's logarithm, over a few of the second number in logits
/// around the third.
const SIZE_LEEWAY: f32 = 7.5;
const LOGIT_SCALE: f32 = 1.25;
const MIDDLE_LOGIT: f32 = -1.2;

impl<D: Describer> Criterion<D::Region, D::Border> for FittedCost<'_, D> {
    fn costs(&mut self, graph: &GraphOf<D>, borders: &[u32], costs: &mut Vec<f32>) {
        self.scorer.score(
            borders,
            costs,
            #[inline(always)]
            |&border, sink| self.describer.border_features(&graph.pair(border), sink),
        );
        // Ward's criterion, with the model in place of a distance.
        let Some(sizing) = self.sizing else { return };
        for (cost, &border) in costs.iter_mut().zip(borders) {
            let (unlikeness, pair) =
                (logistic((*cost - MIDDLE_LOGIT) / LOGIT_SCALE), graph.pair(border));
            *cost = SIZE_LEEWAY * unlikeness + ln(pair.mass() / (MASS_SHARE * sizing.mean_size));
            if sizing.compactness > 0.0 {
                *cost += sizing.compactness * sizing.unevenness(&pair);
            }
        }
    }
}

/// What full compactness adds to a cost: by the cube of a union's size over the mean, and by the logarithm
/// of its outline over a square's. A usual union's sum is taken off, so that the mean size stays.
const SIZE_PENALTY: f32 = 0.1;
const SHAPE_PENALTY: f32 = 5.0;
const USUAL_PENALTY: f32 = 1.8;

impl Sizing {
    /// What a union pays for being larger than the mean, and for being less round than its parts.
    #[inline(always)]
    fn unevenness<R, B>(self, Pair { larger, smaller, edge, .. }: &Pair<'_, R, B>) -> f32 {
        let size = larger.size + smaller.size;
        let outline = |node: &Node<R>| node.perimeter + node.rim;
        let roundest =
            if self.is_volume { 6.0 * power(size, 2.0 / 3.0) } else { 4.0 * size.sqrt() };
        let raggedness =
            (outline(larger) + outline(smaller) - 2.0 * edge.length).max(roundest) / roundest;
        let excess = size / self.mean_size;
        SIZE_PENALTY * excess * excess * excess + SHAPE_PENALTY * ln(raggedness) - USUAL_PENALTY
    }
}
