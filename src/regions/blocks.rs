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

/// The leaves of the whole `grid`, and all merges so far with the graph that they leave.
pub(crate) fn stitch<R: Pooled, B: AddAssign + Copy>(
    grid: Grid,
    mut parts: Vec<Part<R, B>>,
) -> (Runs, Agglomerator<R, B>) {
    if parts.len() == 1 {
        let Part { leaves, merged, .. } = parts.remove(0);
        return (leaves, merged);
    }
    let mut offsets = vec![0];
    parts.iter().for_each(|part| offsets.push(offsets[offsets.len() - 1] + part.leaves.count));
    let (table, count) = join_seams(&parts, &offsets).number();

    let graph = Graph { nodes: vec![Node::default()], borders: Vec::new() };
    let (mut leaves, mut whole) =
        (Runs::empty(grid, count), Agglomerator::new(graph, parts[0].merged.tolerance));
    for (Part { leaves: own, overlap, merged }, offset) in parts.into_iter().zip(offsets) {
        let rename = |leaf: u32| if leaf == 0 { 0 } else { table[(offset + leaf) as usize] };
        leaves.append(&own, overlap, rename);
        whole.merges.extend(merged.merges.into_iter().map(|mut merge| {
            merge.leaves = merge.leaves.map(rename);
            merge
        }));
        let before = whole.graph.nodes.len() as u32 - 1;
        let nodes = merged.graph.nodes.into_iter().skip(1);
        whole.graph.nodes.extend(nodes.map(|node| Node {
            leaf: rename(node.leaf),
            is_open: false,
            ..node
        }));
        whole.graph.borders.extend(merged.graph.borders.into_iter().map(|mut border| {
            border.regions = border.regions.map(|label| label + before);
            (border.total.leaves, border.total.cost) = (border.total.leaves.map(rename), f32::NAN);
            border
        }));
    }

    // Open leaves have not merged, so the pieces of one are the nodes that name it.
    let (nodes, mut firsts) = (&mut whole.graph.nodes, vec![None; count as usize + 1]);
    let hosts: Vec<u32> = (0..nodes.len())
        .map(|label| {
            let piece = nodes[label];
            let host = *firsts[piece.leaf as usize].get_or_insert(label as u32);
            if host as usize != label {
                nodes[host as usize].absorb(&piece);
            }
            host
        })
        .collect();
    whole.graph.contract(&hosts);
    (leaves, whole)
}

fn join_seams<R, B>(parts: &[Part<R, B>], offsets: &[u32]) -> UnionFind {
    let mut sets = UnionFind::new(offsets[parts.len()]);
    let [mut ours, mut theirs] = [(); 2].map(|()| vec![0; parts[0].leaves.grid.width()]);
    for (index, [earlier, later]) in (0..).zip(parts.iter().zip(&parts[1..]).map(<[_; 2]>::from)) {
        for line in 0..later.overlap {
            let same_line = earlier.leaves.grid.lines() - later.overlap + line;
            earlier.leaves.paint_line(same_line, &mut theirs, |leaf| leaf);
            later.leaves.paint_line(line, &mut ours, |leaf| leaf);
            for (a, b) in theirs.iter().zip(&ours).filter(|(a, _)| **a != 0) {
                sets.join(offsets[index] + a, offsets[index + 1] + b);
            }
        }
    }
    sets
}
