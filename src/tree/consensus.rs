//! Averages several shaken runs of the last merges (evidence accumulation: Fred and Jain 2005).
//!
//! Greedy merging is chaotic: one close decision changes all later ones. The mean height at which two
//! regions join is a better judge than any one run.

use std::ops::AddAssign;

use crate::error::Result;
use crate::exec::Exec;
use crate::math::{ln, round};
use crate::random::Random;
use crate::regions::{Agglomerator, Criterion, Graph, Pair, Pooled};

/// The runs start at this cost. Heights count up to the second either way, so no one run outvotes the rest.
pub(super) const START: f32 = -2.5;
const END: f32 = 1.0;
/// Borders stay whose mean height is above this. The runs leave more of them than one plain run, on which
/// a fit sets its cut.
const CUT: f32 = 0.2;
/// A wrong merge spoils more the larger its regions, so a height rises by this for each factor of e in their
/// mass, over this share of the picture. It falls by at most the last, so that a clear small thing stays.
const MASS_SLOPE: f32 = 0.12;
const USUAL_SHARE: f32 = 0.02;
const GREATEST_FALL: f32 = 0.4;
const RUNS: u64 = 8;
/// Each cost is moved by up to this much, in a wave of up to this many turns per factor of e.
const SHAKE: f32 = 0.25;
const FREQUENCY: f32 = 1.0;

/// Merges up to cost 0, by average linkage over the mean heights of the borders.
pub(super) fn merge<R: Pooled, B: AddAssign + Copy, C: Criterion<R, B>>(
    merged: &mut Agglomerator<R, B>,
    cost: impl Fn() -> C,
    exec: Exec<'_>,
) -> Result<()> {
    let graph = &merged.graph;
    let places =
        || graph.borders.iter().map(|border| border.regions).enumerate().collect::<Vec<_>>();
    let mut heights = vec![0.0; graph.borders.len()];
    for run in 0..RUNS {
        let mut random = Random(run);
        let wave = [(); 3].map(|()| FREQUENCY * (2.0 * random.uniform() - 1.0));
        let phase = run as f32 / RUNS as f32;
        let mut shaken =
            Shaken { cost: cost(), wave, phase, open: places(), closed: Vec::new(), heights };
        let mut merger = Agglomerator::new(graph.clone(), merged.tolerance);
        merger.forget_costs();
        merger.merge_up_to(END, &mut shaken, exec)?;
        heights = shaken.heights;
        shaken.open.iter().for_each(|&(border, _)| heights[border] += END);
    }
    for (height, border) in heights.iter_mut().zip(&graph.borders) {
        *height = (*height / RUNS as f32 - CUT) * border.total.length;
    }
    let usual_mass = USUAL_SHARE * graph.nodes[1..].iter().map(|node| node.size).sum::<f32>();
    let mut linkage = AverageLinkage { open: places(), weighted_heights: heights, usual_mass };
    merged.forget_costs();
    merged.merge_up_to(0.0, &mut linkage, exec)?;
    merged.forget_costs();
    // What is left stays apart at the default cut, whatever it costs alone.
    merged.graph.nodes.iter_mut().for_each(|node| node.height = f32::MIN_POSITIVE);
    Ok(())
}

/// The borders that the runs started from and that still lie between two regions, with those regions.
type Open = Vec<(usize, [u32; 2])>;

/// Renames the regions, and hands each border that is now inside one to `close`.
fn renumber(open: &mut Open, table: &[u32], mut close: impl FnMut(usize, u32)) {
    open.retain_mut(|(border, regions)| {
        *regions = regions.map(|region| table[region as usize]);
        if regions[0] == regions[1] {
            close(*border, regions[0]);
        }
        regions[0] != regions[1]
    });
}

/// One run, which adds the height at which each border closes to its entry of `heights`.
struct Shaken<C> {
    cost: C,
    /// The shake is a wave over the logarithms of the two sizes and the border's length. Unlike random
    /// numbers in turn, it is much the same for a picture that is much the same.
    wave: [f32; 3],
    phase: f32,
    open: Open,
    /// Those of the last round, each with its region.
    closed: Vec<(usize, u32)>,
    heights: Vec<f32>,
}

impl<R: Pooled, B: AddAssign + Copy, C: Criterion<R, B>> Criterion<R, B> for Shaken<C> {
    fn costs(&mut self, graph: &Graph<R, B>, borders: &[u32], costs: &mut Vec<f32>) {
        for (border, region) in self.closed.drain(..) {
            self.heights[border] += graph.nodes[region as usize].height.max(-END);
        }
        self.cost.costs(graph, borders, costs);

        for (cost, &border) in costs.iter_mut().zip(borders) {
            let (Pair { larger, smaller, edge, .. }, [a, b, c]) = (graph.pair(border), self.wave);
            let turns =
                self.phase + a * ln(larger.size) + b * ln(smaller.size) + c * ln(edge.length);
            *cost += SHAKE * (4.0 * (turns - round(turns)).abs() - 1.0);
        }
    }

    fn renumber(&mut self, table: &[u32]) {
        renumber(&mut self.open, table, |border, region| self.closed.push((border, region)));
    }
}

struct AverageLinkage {
    open: Open,
    /// Each border's mean height times its length.
    weighted_heights: Vec<f32>,
    usual_mass: f32,
}

impl<R: Pooled, B: AddAssign + Copy> Criterion<R, B> for AverageLinkage {
    fn costs(&mut self, graph: &Graph<R, B>, borders: &[u32], costs: &mut Vec<f32>) {
        let mut sums = foldhash::HashMap::<[u32; 2], f32>::default();
        for &(border, [a, b]) in &self.open {
            *sums.entry([a.min(b), a.max(b)]).or_default() += self.weighted_heights[border];
        }
        costs.extend(borders.iter().map(|&index| {
            let border = &graph.borders[index as usize];
            let rise = MASS_SLOPE * ln(graph.pair(index).mass() / self.usual_mass);
            sums[&border.regions] / border.total.length + rise.max(-GREATEST_FALL)
        }));
    }

    fn renumber(&mut self, table: &[u32]) {
        renumber(&mut self.open, table, |_, _| {});
    }
}
