//! Gives every pixel the value of a seed: a geodesic graph cut over a hierarchy's leaves.
//!
//! Each leaf first goes to its nearest seed, by paths on which late merges are long. Each border between
//! two values then moves to the minimum cut that weighs those merges, the seeds' colours and the distances.

mod colors;
mod flood;
mod graph;
mod marks;
mod max_flow;

use foldhash::HashSet;
use ndarray::{ArrayViewMutD, Axis, Ix3};

use self::colors::ColorModel;
pub(super) use self::graph::LeafGraph;
use self::marks::Mark;
use self::max_flow::Network;
use super::view::close_gaps;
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

pub(super) fn spread(
    leaves: &Runs,
    graph: &LeafGraph,
    seeds: LabelView<'_>,
    mut labels: ArrayViewMutD<'_, u32>,
    exec: Exec<'_>,
) -> Result<()> {
    let strokes = seeds.pieces(exec.part(0.1))?;
    let firsts = strokes.first_pixels().into_iter().skip(1);
    // Each stroke's value, which then becomes its rank among the names.
    let mut ranks = Vec::from_iter([0].into_iter().chain(firsts.map(|pixel| seeds.at(pixel))));
    let names = close_gaps(&mut ranks);
    let marks = marks::marks(leaves, graph, &strokes, &ranks);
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
    let labels = if labels.ndim() == 2 { labels.insert_axis(Axis(0)) } else { labels };
    let mut labels = labels.into_dimensionality::<Ix3>().expect("there are three axes");
    if is_shared.contains(&true) {
        let sources = marks::without_slips(&marks, names.len());
        let sources =
            HashSet::from_iter(sources.iter().map(|mark| (mark.leaf, names[mark.value as usize])));
        let is_source = |leaf, value| sources.contains(&(leaf, value));
        flood::divide(leaves, &is_shared, is_source, seeds, labels.view_mut(), exec)?;
    }
    // Grazes and slips keep just their own pixels. Left-out pixels are 0, and stay so.
    for line in 0..leaves.grid.lines() {
        let (z, y) = leaves.grid.position(line);
        strokes.for_each_run(line, |stroke, run| {
            for x in if stroke == 0 { 0..0 } else { run } {
                let label = &mut labels[[z, y, x]];
                *label = if *label == 0 { 0 } else { names[ranks[stroke as usize] as usize] };
            }
        });
    }
    Ok(())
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
    let (mut members, mut marked_leaves) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    (0..).zip(&*values).for_each(|(leaf, &value)| members[value as usize].push(leaf));
    marks
        .iter()
        .for_each(|&mark| marked_leaves[mark.value as usize].push((mark.leaf, mark.pixels as f32)));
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
        let part = graph.part(&leaves, &mut places);
        let marked = pair.map(|value| {
            ColorModel::of(graph, marked_leaves[value].iter().copied())
                .densities(&part, exec.simd())
        });
        let seeds = Vec::from_iter(
            leaves
                .iter()
                .map(|&leaf| pair.iter().position(|&value| value as u32 == owners[leaf as usize])),
        );
        // A few strokes miss many of a thing's colours, which a first cut shows.
        let first = divide(&part, &marked, &seeds, exec)?;
        let blended = [0, 1].map(|side| {
            let own = (0..).zip(part.weights.iter().copied());
            let own = own.filter(|&(leaf, _)| first[leaf as usize] == side);
            let found = ColorModel::of(&part, own).densities(&part, exec.simd());
            Vec::from_iter(
                found.iter().zip(&marked[side]).map(|(found, marked)| 0.5 * (found + marked)),
            )
        });
        let sides = divide(&part, &blended, &seeds, exec)?;
        for (leaf, side) in leaves.into_iter().zip(sides) {
            values[leaf as usize] = pair[side] as u32;
            members[pair[side]].push(leaf);
        }
        budget = left;
        exec.tick(pairs.len())?;
    }
    Ok(())
}

/// Each leaf's side, 0 or 1, given those of the `seeds` and the density of its colour on each side.
fn divide(
    graph: &LeafGraph,
    [first, second]: &[Vec<f32>; 2],
    seeds: &[Option<usize>],
    exec: Exec<'_>,
) -> Result<Vec<usize>> {
    let shares = Vec::from_iter(first.iter().zip(second).map(|(a, b)| a / (a + b)));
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
