//! Joins the leaves, merges and graphs of blocks that were worked on apart.
//!
//! A block is a range of whole rows, or of whole slices in a volume. It labels its predecessor's last
//! row or slice again, without measuring it, and leaves that share a pixel there are one.

use std::ops::AddAssign;

use super::{Agglomerator, Graph, Node, Pooled, Runs, UnionFind};
use crate::raster::Grid;

/// What remains of a block.
pub(crate) struct Part<R, B> {
    pub leaves: Runs,
    /// How many of its first lines are its predecessor's.
    pub overlap: usize,
    pub merged: Agglomerator<R, B>,
}

/// The blocks so far, with their leaves numbered on from one to the next.
pub(crate) struct Stitcher<R, B> {
    leaves: Runs,
    whole: Agglomerator<R, B>,
    lines: usize,
    /// Pairs of leaves that are one.
    seams: Vec<[u32; 2]>,
}

impl<R: Pooled, B: AddAssign + Copy> Stitcher<R, B> {
    pub fn new(grid: Grid, tolerance: f32) -> Self {
        let graph = Graph { nodes: vec![Node::default()], borders: Vec::new() };
        let whole = Agglomerator::new(graph, tolerance);
        Self { leaves: Runs::empty(grid), whole, lines: 0, seams: Vec::new() }
    }

    pub fn push(&mut self, Part { leaves, overlap, merged }: Part<R, B>) {
        let offset = self.leaves.count;
        let rename = |leaf: u32| if leaf == 0 { 0 } else { offset + leaf };
        let [mut ours, mut theirs] = [(); 2].map(|()| vec![0; leaves.grid.width()]);
        for line in 0..overlap {
            self.leaves.paint_line(self.lines - overlap + line, &mut theirs, |leaf| leaf);
            leaves.paint_line(line, &mut ours, rename);
            let pairs = theirs.iter().zip(&ours).map(|(&a, &b)| [a, b]);
            let mut pairs = Vec::from_iter(pairs.filter(|&[a, _]| a != 0));
            pairs.dedup();
            self.seams.extend(pairs);
        }
        self.leaves.append(&leaves, overlap, rename);
        self.leaves.count += leaves.count;
        self.lines += leaves.grid.lines() - overlap;

        let (Agglomerator { graph, merges, .. }, mut merged) = (&mut self.whole, merged);
        merged.rename_leaves(rename);
        merges.extend(merged.merges);
        let before = graph.nodes.len() as u32 - 1;
        graph.nodes.extend_from_slice(&merged.graph.nodes[1..]);
        graph.borders.extend(merged.graph.borders.into_iter().map(|mut border| {
            border.regions = border.regions.map(|label| label + before);
            border
        }));
    }

    /// The leaves of the whole grid, and all merges so far with the graph that they leave.
    pub fn finish(self) -> (Runs, Agglomerator<R, B>) {
        let Self { mut leaves, mut whole, seams, .. } = self;
        if !whole.graph.nodes.iter().any(|node| node.is_open) {
            return (leaves, whole);
        }
        let mut sets = UnionFind::new(leaves.count);
        seams.into_iter().for_each(|[a, b]| sets.join(a, b));
        let (table, count) = sets.number();
        leaves.relabel(&table, count);
        whole.rename_leaves(|leaf| table[leaf as usize]);
        whole.forget_costs();

        // No open leaf has been taken in by another, so the pieces of one are the nodes that name it.
        let (nodes, mut firsts) = (&mut whole.graph.nodes, foldhash::HashMap::default());
        let hosts = Vec::from_iter((0..nodes.len()).map(|label| {
            let piece = nodes[label];
            if !std::mem::take(&mut nodes[label].is_open) {
                return label as u32;
            }
            let host = *firsts.entry(piece.leaf).or_insert(label as u32);
            if host as usize != label {
                nodes[host as usize].absorb(&piece);
            }
            host
        }));
        whole.graph.contract(&hosts);
        (leaves, whole)
    }
}
