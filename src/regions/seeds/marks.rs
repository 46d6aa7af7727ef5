//! Which leaves the strokes claim, and which they only graze.

use super::graph::LeafGraph;
use crate::regions::Runs;

/// A stroke that meets fewer leaves than this claims them all, as a click does.
const LONG_STROKE: usize = 8;
/// A longer one grazes a leaf if it has over this many times the pixels in a neighbour.
const GRAZE: u32 = 4;
/// Neighbours this many times larger do not count. They are a ground, with small shapes on it.
const GROUND: f32 = 4.0;
/// In a leaf that values share, a mark of under this fraction of the largest, and of its value's total, is a slip.
const SLIP: u32 = 8;

/// The marked pixels of one value in one leaf. Values are ranks, from 1.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub leaf: u32,
    pub value: u32,
    pub pixels: u32,
}

/// Pairs of a leaf and a key in rising order, each with a number of pixels.
type Overlaps = Vec<([u32; 2], u32)>;

/// By leaf, and then by value. Each of the `strokes` is connected, and has its entry of `values`.
pub(super) fn marks(leaves: &Runs, graph: &LeafGraph, strokes: &Runs, values: &[u32]) -> Vec<Mark> {
    let overlaps = overlaps(leaves, strokes);
    let mut lengths = vec![0; values.len()];
    overlaps.iter().for_each(|&([_, stroke], _)| lengths[stroke as usize] += 1);
    let mut is_grazed = vec![false; overlaps.len()];
    for &([leaf, stroke], pixels) in &overlaps {
        let least_size = graph.weights[leaf as usize] / GROUND;
        let borders = if lengths[stroke as usize] < LONG_STROKE { &[] } else { graph.of(leaf) };
        for border in
            borders.iter().filter(|border| graph.weights[border.leaf as usize] > least_size)
        {
            if let Ok(at) = overlaps.binary_search_by_key(&[border.leaf, stroke], |own| own.0) {
                is_grazed[at] |= overlaps[at].1 < pixels.div_ceil(GRAZE);
            }
        }
    }
    let claims = overlaps.into_iter().zip(is_grazed).filter(|(_, is_grazed)| !is_grazed);
    let claims =
        claims.map(|(([leaf, stroke], pixels), _)| ([leaf, values[stroke as usize]], pixels));
    let marks = united(claims.collect()).into_iter();
    marks.map(|([leaf, value], pixels)| Mark { leaf, value, pixels }).collect()
}

fn overlaps(leaves: &Runs, strokes: &Runs) -> Overlaps {
    let (mut overlaps, mut row) = (Vec::new(), vec![0; leaves.grid.width()]);
    for line in (0..leaves.grid.lines()).filter(|&line| strokes.labels(line) != [0]) {
        leaves.paint_line(line, &mut row, |leaf| leaf);
        strokes.for_each_run(line, |stroke, run| {
            let parts = row[if stroke == 0 { 0..0 } else { run }]
                .chunk_by(|a, b| a == b)
                .filter(|part| part[0] != 0);
            overlaps.extend(parts.map(|part| ([part[0], stroke], part.len() as u32)));
        });
    }
    united(overlaps)
}

fn united(mut overlaps: Overlaps) -> Overlaps {
    overlaps.sort_unstable();
    overlaps.dedup_by(|next, kept| {
        kept.1 += u32::from(next.0 == kept.0) * next.1;
        next.0 == kept.0
    });
    overlaps
}

/// All but the ends of strokes that overshoot into another value's leaf, which may be a whole flat ground.
pub(super) fn without_slips(marks: &[Mark], values: usize) -> Vec<Mark> {
    let mut totals = vec![0; values];
    marks.iter().for_each(|mark| totals[mark.value as usize] += mark.pixels);
    let kept = marks.chunk_by(|a, b| a.leaf == b.leaf).flat_map(|marks| {
        let (most, totals) = (marks.iter().map(|mark| mark.pixels).max().unwrap_or(0), &totals);
        marks.iter().filter(move |mark| mark.pixels > most.min(totals[mark.value as usize]) / SLIP)
    });
    kept.copied().collect()
}
