//! Joins the leaves, merges and graphs of blocks that were worked on apart.
//!
//! A block is a range of whole rows, or of whole slices in a volume. It labels its predecessor's last
//! row or slice again, without measuring it, and leaves that share a pixel there are one.

use std::ops::AddAssign;

use super::{Agglomerator, Graph, Pooled, Runs, UnionFind};

/// What remains of one block, or of several in a row.
pub(crate) struct Part<R, B> {
    pub leaves: Runs,
    /// How many of its first lines are its predecessor's, and how many of its last its successor's.
    pub overlap: [usize; 2],
    pub merged: Agglomerator<R, B>,
}

impl<R: Pooled, B: AddAssign + Copy> Part<R, B> {
    /// This part and its successor as one, in which only the regions at the two outer ends are open.
    pub fn join(mut self, next: Self) -> Self {
        let Self { leaves, overlap, mut merged } = next;
        let offset = self.leaves.count;
        let shift = |leaf: u32| if leaf == 0 { 0 } else { offset + leaf };

        let mut sets = UnionFind::new(offset + leaves.count);
        let shared = self.leaves.grid.lines() - overlap[0];
        let [mut ours, mut theirs] = [(); 2].map(|()| vec![0; leaves.grid.width()]);
        for line in 0..overlap[0] {
            self.leaves.paint_line(shared + line, &mut ours, |leaf| leaf);
            leaves.paint_line(line, &mut theirs, shift);
            let pairs = ours.iter().zip(&theirs).filter(|(ours, _)| **ours != 0);
            pairs.for_each(|(&ours, &theirs)| sets.join(ours, theirs));
        }
        let (table, count) = sets.number();
        self.leaves.append(&leaves, overlap[0], shift);
        self.leaves.relabel(&table, count);
        drop(leaves);

        self.merged.rename_leaves(|leaf| table[leaf as usize]);
        merged.rename_leaves(|leaf| table[shift(leaf) as usize]);
        self.merged.merges.extend(merged.merges);
        append(&mut self.merged.graph, merged.graph);
        self.overlap[1] = overlap[1];
        self.unite_pieces();
        self
    }

    /// No open leaf has been taken in by another, so the pieces of one are the nodes that name it.
    fn unite_pieces(&mut self) {
        let (lines, mut at_ends) = (self.leaves.grid.lines(), foldhash::HashSet::<u32>::default());
        let ends = (0..self.overlap[0]).chain(lines - self.overlap[1]..lines);
        ends.for_each(|line| at_ends.extend(self.leaves.labels(line)));

        let (nodes, mut firsts) = (&mut self.merged.graph.nodes, foldhash::HashMap::default());
        let was_open = Vec::from_iter(nodes.iter().map(|node| node.is_open));
        let mut hosts = Vec::from_iter(0..nodes.len() as u32);
        for label in (1..nodes.len()).filter(|&label| was_open[label]) {
            let piece = nodes[label];
            nodes[label].is_open = at_ends.contains(&piece.leaf);
            hosts[label] = *firsts.entry(piece.leaf).or_insert(label as u32);
            if hosts[label] as usize != label {
                nodes[hosts[label] as usize].absorb(&piece);
            }
        }
        self.merged.forget_costs_around(&was_open);
        self.merged.graph.contract(&hosts);
    }
}

fn append<R: Copy, B>(graph: &mut Graph<R, B>, other: Graph<R, B>) {
    let offset = graph.nodes.len() as u32 - 1;
    graph.nodes.extend_from_slice(&other.nodes[1..]);
    drop(other.nodes);
    graph.borders.extend(other.borders.into_iter().map(|mut border| {
        border.regions = border.regions.map(|label| label + offset);
        border
    }));
}
