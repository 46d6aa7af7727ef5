//! Gives every pixel the value of a seed: a geodesic graph cut over a hierarchy's leaves.
//!
//! Each leaf first goes to its nearest seed, by paths on which late merges are long. Each border between
//! two values then moves to the minimum cut that weighs those merges, the seeds' colours and the distances.

mod colors;
mod flood;
mod graph;
mod max_flow;

use foldhash::HashSet;
use ndarray::ArrayViewMutD;

use self::colors::ColorModel;
pub(super) use self::graph::LeafGraph;
use self::max_flow::Network;
use super::{LabelView, Runs};
use crate::error::{Error, Result};
use crate::exec::Exec;
use crate::math::ln;

/// What a step from one value's colours to the other's adds to a path.
const COLOR_STEP: f32 = 5.0;
/// What a pixel pays for a unit of log odds of colour, and for lying at the other value's seed, in sides of
/// pixels along a border of merge cost 0.
const COLOR_WEIGHT: f32 = 0.06;
const DISTANCE_WEIGHT: f32 = 0.5;
/// Capacities are whole multiples of one over this.
const RESOLUTION: f32 = 256.0;
/// Cuts visit each leaf this often on average at most, so that thousands of values stay quick.
const CUTS_PER_LEAF: usize = 16;

/// A mark is a slip if its value has this many times its pixels, and so has another mark in its leaf.
const SLIP: u32 = 8;

/// The marked pixels of one value in one leaf. Values are ranks, from 1.
#[derive(Clone, Copy)]
struct Mark {
    leaf: u32,
    value: u32,
    pixels: u32,
}

pub(super) fn spread(
    leaves: &Runs,
    graph: &LeafGraph,
    seeds: LabelView<'_>,
    mut labels: ArrayViewMutD<'_, u32>,
    exec: Exec<'_>,
) -> Result<()> {
    let (strokes, names) = seeds.groups(exec.part(0.1))?;
    let marks = marks(leaves, &strokes);
    if marks.is_empty() {
        return Err(Error::parameter(
            "the number of seeds",
            0,
            "at least 1, on a pixel that is not left out",
        ));
    }
    let (mut owners, mut is_shared) = (vec![0; graph.len()], vec![false; graph.len()]);
    for marks in marks.chunk_by(|a, b| a.leaf == b.leaf) {
        let most = marks.iter().max_by_key(|mark| mark.pixels).unwrap_or(&marks[0]);
        (owners[most.leaf as usize], is_shared[most.leaf as usize]) = (most.value, marks.len() > 1);
    }
    let sources = marks.iter().map(|mark| (mark.leaf, owners[mark.leaf as usize]));
    let mut values =
        Vec::from_iter(graph.nearest(sources, |_, _| 0.0).into_iter().map(|(_, value)| value));
    refine(graph, &marks, &owners, &mut values, exec.part(0.8))?;
    colors::assign_islands(graph, &marks, &mut values);

    leaves
        .paint(labels.view_mut(), exec.part(0.1), |leaf| names[values[leaf as usize] as usize])?;
    if is_shared.contains(&true) {
        let slips = HashSet::from_iter(
            slips(&marks, &strokes.sizes()).map(|mark| (mark.leaf, names[mark.value as usize])),
        );
        flood::divide(
            leaves,
            &is_shared,
            |leaf, value| slips.contains(&(leaf, value)),
            seeds,
            labels,
            exec,
        )?;
    }
    Ok(())
}

/// By leaf, and then by value.
fn marks(leaves: &Runs, strokes: &Runs) -> Vec<Mark> {
    let (mut marks, mut row) = (Vec::new(), vec![0; leaves.grid.width()]);
    for line in (0..leaves.grid.lines()).filter(|&line| strokes.labels(line) != [0]) {
        leaves.paint_line(line, &mut row, |leaf| leaf);
        strokes.for_each_run(line, |value, run| {
            let parts = row[if value == 0 { 0..0 } else { run }]
                .chunk_by(|a, b| a == b)
                .filter(|part| part[0] != 0);
            marks.extend(parts.map(|part| Mark {
                leaf: part[0],
                value,
                pixels: part.len() as u32,
            }));
        });
    }
    marks.sort_unstable_by_key(|mark| (mark.leaf, mark.value));
    marks.dedup_by(|next, kept| {
        let is_same = (next.leaf, next.value) == (kept.leaf, kept.value);
        kept.pixels += u32::from(is_same) * next.pixels;
        is_same
    });
    marks
}

/// The ends of strokes that overshoot into another value's leaf, which may be a whole flat ground.
fn slips<'a>(marks: &'a [Mark], totals: &'a [u32]) -> impl Iterator<Item = &'a Mark> {
    marks.chunk_by(|a, b| a.leaf == b.leaf).flat_map(move |marks| {
        let most = marks.iter().map(|mark| mark.pixels).max().unwrap_or(0);
        marks.iter().filter(move |mark| mark.pixels <= most.min(totals[mark.value as usize]) / SLIP)
    })
}

/// Divides the leaves of each two values that touch anew, the fewest first.
fn refine(
    graph: &LeafGraph,
    marks: &[Mark],
    owners: &[u32],
    values: &mut [u32],
    exec: Exec<'_>,
) -> Result<()> {
    let count = marks.iter().map(|mark| mark.value as usize + 1).max().unwrap_or(0);
    let (mut members, mut own_marks) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    (0..).zip(&*values).for_each(|(leaf, &value)| members[value as usize].push(leaf));
    marks.iter().for_each(|&mark| own_marks[mark.value as usize].push(mark));
    let sides = graph.borders().map(|(a, border)| {
        [values[a as usize], values[border.leaf as usize]].map(|value| value as usize)
    });
    let mut pairs = Vec::from_iter(
        sides.filter(|[a, b]| a < b).map(|[a, b]| (members[a].len() + members[b].len(), [a, b])),
    );
    pairs.sort_unstable();
    pairs.dedup();

    let (mut budget, mut places) = (CUTS_PER_LEAF * graph.len(), vec![u32::MAX; graph.len()]);
    for &(_, pair) in &pairs {
        let Some(left) = budget.checked_sub(members[pair[0]].len() + members[pair[1]].len()) else {
            break;
        };
        let leaves = pair.map(|value| std::mem::take(&mut members[value])).concat();
        let models = pair.map(|value| ColorModel::of(graph, &own_marks[value]));
        let seeds = Vec::from_iter(
            leaves
                .iter()
                .map(|&leaf| pair.iter().position(|&value| value as u32 == owners[leaf as usize])),
        );
        let sides = divide(&graph.part(&leaves, &mut places), &models, &seeds, exec)?;
        for (leaf, side) in leaves.into_iter().zip(sides) {
            values[leaf as usize] = pair[side] as u32;
            members[pair[side]].push(leaf);
        }
        budget = left;
        exec.tick(pairs.len())?;
    }
    Ok(())
}

/// Each leaf's side, 0 or 1, given those of the `seeds`.
fn divide(
    graph: &LeafGraph,
    models: &[ColorModel; 2],
    seeds: &[Option<usize>],
    exec: Exec<'_>,
) -> Result<Vec<usize>> {
    let [first, second] = models.each_ref().map(|model| model.densities(graph, exec.simd()));
    let shares = Vec::from_iter(first.iter().zip(&second).map(|(a, b)| a / (a + b)));
    let [near, far] = [0, 1].map(|side| {
        let sources =
            (0..).zip(seeds).filter(|(_, seed)| **seed == Some(side)).map(|(leaf, _)| (leaf, 1));
        graph.nearest(sources, |a, b| COLOR_STEP * (shares[a] - shares[b]).abs())
    });
    let whole = |capacity: f32| (RESOLUTION * capacity) as i64;
    let lean = |(leaf, seed): (usize, &Option<usize>)| match seed {
        Some(side) => [max_flow::UNLIMITED, -max_flow::UNLIMITED][*side],
        None => {
            let nearness = (far[leaf].0 - near[leaf].0) / (far[leaf].0 + near[leaf].0);
            whole(
                graph.weights[leaf]
                    * (COLOR_WEIGHT * ln(first[leaf] / second[leaf]) + DISTANCE_WEIGHT * nearness),
            )
        }
    };
    let borders = graph.borders().filter(|(leaf, border)| *leaf < border.leaf);
    let network = Network::new(
        seeds.iter().enumerate().map(lean).collect(),
        borders.map(|(leaf, border)| ([leaf, border.leaf], whole(border.bond))),
    );
    Ok(network.source_side(exec)?.into_iter().map(|is_first| usize::from(!is_first)).collect())
}
