//! An example's leaves and their graph, with how the leaves overlap the true regions.

use super::Example;
use crate::error::Result;
use crate::exec::Exec;
use crate::metrics::Contingency;
use crate::regions::Runs;
use crate::tree::block::BLOCK_CELLS;
use crate::tree::engine::{Describer, GraphOf, Plan};
use crate::tree::survey::Picture;

pub(super) struct Lesson<D: Describer> {
    pub describer: D,
    pub graph: GraphOf<D>,
    /// One per person.
    pub overlaps: Vec<Overlaps>,
    pub has_ground: bool,
}

impl<D: Describer> Lesson<D> {
    pub fn new(
        describer: D,
        picture: &Picture<'_>,
        example: &Example<'_>,
        exec: Exec<'_>,
    ) -> Result<Self> {
        let plan = Plan::new(picture, describer.cell_side(), None, None, BLOCK_CELLS);
        let (leaves, merger) = plan.run(&describer, exec, |_, _| Ok(()))?;
        let mut nodes = vec![0; merger.graph.nodes.len()];
        (0..).zip(&merger.graph.nodes).for_each(|(label, node)| nodes[node.leaf as usize] = label);
        let overlaps = example
            .truths
            .iter()
            .map(|truth| Overlaps::count(&leaves, &nodes, truth, example.has_ground));
        Ok(Self {
            describer,
            graph: merger.graph,
            overlaps: overlaps.collect(),
            has_ground: example.has_ground,
        })
    }
}

/// The pixels that each region shares with each of one person's.
#[derive(Clone)]
pub(super) struct Overlaps {
    /// Ordered by our label and then theirs. Unlabelled pixels have no entry.
    entries: Vec<([u32; 2], f32)>,
    /// Where each region's entries start, and where the last one's end.
    starts: Vec<usize>,
    /// Each region's labelled pixels, and the root of the sum of the squares of its entries.
    totals: Vec<[f32; 2]>,
    /// The pixels of each of their regions.
    true_sizes: Vec<f32>,
}

impl Overlaps {
    fn count(leaves: &Runs, nodes: &[u32], truth: &Runs, has_ground: bool) -> Self {
        let (mut theirs, mut counts) =
            (vec![0; leaves.grid.width()], foldhash::HashMap::<_, u32>::default());
        for line in 0..leaves.grid.lines() {
            truth.paint_line(line, &mut theirs, |label| label);
            leaves.for_each_run(line, |leaf, run| {
                for part in theirs[run]
                    .chunk_by(|a, b| a == b)
                    .filter(|part| leaf != 0 && (has_ground || part[0] != 0))
                {
                    *counts.entry([nodes[leaf as usize], part[0]]).or_default() +=
                        part.len() as u32;
                }
            });
        }
        Self::new(
            counts.into_iter().map(|(labels, pixels)| (labels, pixels as f32)).collect(),
            nodes.len(),
        )
    }

    fn new(mut entries: Vec<([u32; 2], f32)>, regions: usize) -> Self {
        entries.sort_by_key(|&([ours, theirs], _)| u64::from(ours) << 32 | u64::from(theirs));
        entries.dedup_by(|next, kept| {
            kept.1 += if next.0 == kept.0 { next.1 } else { 0.0 };
            next.0 == kept.0
        });
        let (mut starts, mut totals) = (vec![0; regions + 1], vec![[0.0_f32; 2]; regions]);
        let mut true_sizes = Vec::new();
        for &([ours, theirs], pixels) in &entries {
            true_sizes.resize(true_sizes.len().max(theirs as usize + 1), 0.0);
            true_sizes[theirs as usize] += pixels;
            let [sum, squares] = &mut totals[ours as usize];
            starts[ours as usize + 1] += 1;
            (*sum, *squares) = (*sum + pixels, *squares + pixels * pixels);
        }
        (1..starts.len()).for_each(|region| starts[region] += starts[region - 1]);
        totals.iter_mut().for_each(|[_, squares]| *squares = squares.sqrt());
        Self { entries, starts, totals, true_sizes }
    }

    /// Gives each region its entry of `table`.
    pub fn renumber(&mut self, table: &[u32]) {
        let mut entries = std::mem::take(&mut self.entries);
        entries.iter_mut().for_each(|([ours, _], _)| *ours = table[*ours as usize]);
        *self = Self::new(entries, table.iter().max().map_or(0, |&last| last as usize + 1));
    }

    fn of(&self, region: u32) -> &[([u32; 2], f32)] {
        &self.entries[self.starts[region as usize]..self.starts[region as usize + 1]]
    }

    /// How unlike the two regions' mixes of true labels are, from 0 to 1, unless one has none.
    pub fn apart(&self, [larger, smaller]: [u32; 2]) -> Option<f32> {
        let theirs = self.of(larger);
        let shared = |&([_, label], pixels): &([u32; 2], f32)| {
            theirs
                .binary_search_by_key(&label, |([_, label], _)| *label)
                .map_or(0.0, |at| pixels * theirs[at].1)
        };
        let lengths = self.totals[larger as usize][1] * self.totals[smaller as usize][1];
        (lengths > 0.0)
            .then(|| (1.0 - self.of(smaller).iter().map(shared).sum::<f32>() / lengths).max(0.0))
    }

    /// Whether a region matches a true one, with an intersection of over half their union.
    pub fn is_whole(&self, region: u32) -> bool {
        let size = self.totals[region as usize][0];
        self.of(region)
            .iter()
            .any(|&([_, label], shared)| 3.0 * shared > size + self.true_sizes[label as usize])
    }

    /// The share of a region that is not ground.
    pub fn object_share(&self, region: u32) -> f32 {
        let objects = self.of(region).iter().filter(|([_, label], _)| *label != 0);
        objects.map(|(_, pixels)| pixels).sum::<f32>() / self.totals[region as usize][0].max(1.0)
    }

    /// The table for scoring, with each pair of labels as `rename` gives it.
    pub fn contingency(&self, rename: impl Fn([u32; 2]) -> [u32; 2]) -> Contingency {
        Contingency::new(
            self.entries.iter().map(|&(labels, pixels)| (rename(labels), pixels.into())).collect(),
        )
    }
}
