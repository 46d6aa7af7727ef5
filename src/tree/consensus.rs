//! Averages several shaken runs of the last merges (evidence accumulation: Fred and Jain 2005).
//!
//! Greedy merging is chaotic: one close decision changes all later ones. The mean height at which two
//! regions join is a better judge than any one run.

use std::ops::AddAssign;

use crate::error::Result;
use crate::exec::Exec;
use crate::math::{ln, round};
use crate::random::Random;
use crate::regions::{Agglomerator, Border, Criterion, Edge, Graph, Pair, Pooled};

/// The runs start at this cost.
pub(super) const START: f32 = -2.8;
/// Heights count only between these, so that no one run outvotes the rest.
const HEIGHTS: [f32; 2] = [-0.7, 1.4];
/// Borders stay whose blended height is above this. The runs leave more of them than one plain run, on which
/// a fit sets its cut.
const CUT: f32 = 0.3;
/// People take a photograph's foliage for one texture, but not a scan's tissues. Much lower, smeared noise shatters.
const VOLUME_CUT: f32 = -0.8;
/// The model's own cost of a pair errs in other ways than the runs do, so it has this share of the say,
/// between these bounds.
const OWN_SHARE: f32 = 0.4;
const OWN_COSTS: [f32; 2] = [-2.0, 2.5];
/// A wrong merge spoils more the larger its regions, so a height rises by this for each factor of e in their
/// mass, over this share of the picture. It falls by at most the last, so that a clear small thing stays.
const MASS_SLOPE: f32 = 0.1;
const USUAL_SHARE: f32 = 0.02;
const GREATEST_FALL: f32 = 0.4;
/// A short border says little about two large regions, and noise opens and closes it. So a height rises by this
/// for each factor of e by which the border is shorter than twice their width, up to the second number.
const NECK_SLOPE: f32 = 0.35;
const GREATEST_RISE: f32 = 0.6;
/// Runs come in pairs with opposite shakes, which then add no bias (antithetic sampling).
const RUNS: u64 = 6;
/// Each cost is moved by up to the first number, and by the second more for regions under the third, in
/// cells. It is among those that the order of the merges is chance.
const SHAKE: f32 = 0.1;
const SMALL_SHAKE: f32 = 0.6;
const SMALL: f32 = 1000.0;
/// The most turns of the shake's wave per factor of e.
const FREQUENCY: f32 = 0.23;
/// The time of all runs, in rough nanoseconds per border.
const BORDER_COST: usize = 2000;

/// Merges up to cost 0, by average linkage over the mean heights of the borders.
pub(super) fn merge<R: Pooled, B: AddAssign + Copy + Sync, C: Criterion<R, B>>(
    merged: &mut Agglomerator<R, B>,
    cost: impl Fn() -> C + Sync + Send,
    is_volume: bool,
    exec: Exec<'_>,
) -> Result<()> {
    let graph = &merged.graph;
    let places =
        || graph.borders.iter().map(|border| border.regions).enumerate().collect::<Vec<_>>();
    let runs =
        exec.sized(BORDER_COST * graph.borders.len()).map(Vec::from_iter(0..RUNS), |run| {
            let mut random = Random(run / 2);
            let wave = [(); 3].map(|()| FREQUENCY * (2.0 * random.uniform() - 1.0));
            let phase = random.uniform() + 0.5 * run as f32;
            let heights = vec![HEIGHTS[1]; graph.borders.len()];
            let mut shaken =
                Shaken { cost: cost(), wave, phase, open: places(), closed: Vec::new(), heights };
            let mut merger = Agglomerator::new(graph.clone(), merged.tolerance);
            merger.forget_costs();
            merger.merge_up_to(HEIGHTS[1], &mut shaken, exec)?;
            Ok(shaken.heights)
        })?;
    let weighted = |(index, border): (usize, &Border<Edge<B>>)| {
        let total: f32 = runs.iter().map(|heights| heights[index]).sum();
        total / RUNS as f32 * border.total.length
    };
    let heights = graph.borders.iter().enumerate().map(weighted).collect();
    let usual_mass = USUAL_SHARE * graph.nodes[1..].iter().map(|node| node.size).sum::<f32>();
    let (section, cut) = if is_volume { (2.0 / 3.0, VOLUME_CUT) } else { (0.5, CUT) };
    let mut linkage = AverageLinkage {
        cost: cost(),
        open: places(),
        weighted_heights: heights,
        usual_mass,
        section,
        cut,
    };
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

/// One run, which notes in `heights` where each border closes.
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
            self.heights[border] = graph.nodes[region as usize].height.max(HEIGHTS[0]);
        }
        self.cost.costs(graph, borders, costs);

        for (cost, &border) in costs.iter_mut().zip(borders) {
            let (Pair { larger, smaller, edge, .. }, [a, b, c]) = (graph.pair(border), self.wave);
            let turns =
                self.phase + a * ln(larger.size) + b * ln(smaller.size) + c * ln(edge.length);
            let shake = SHAKE + SMALL_SHAKE * SMALL / (SMALL + smaller.size);
            *cost += shake * (4.0 * (turns - round(turns)).abs() - 1.0);
        }
    }

    fn renumber(&mut self, table: &[u32]) {
        renumber(&mut self.open, table, |border, region| self.closed.push((border, region)));
    }
}

struct AverageLinkage<C> {
    cost: C,
    open: Open,
    /// Each border's mean height times its length.
    weighted_heights: Vec<f32>,
    usual_mass: f32,
    /// The power of a region's size that gives its cross-section.
    section: f32,
    cut: f32,
}

impl<R: Pooled, B: AddAssign + Copy, C: Criterion<R, B>> Criterion<R, B> for AverageLinkage<C> {
    fn costs(&mut self, graph: &Graph<R, B>, borders: &[u32], costs: &mut Vec<f32>) {
        let mut sums = foldhash::HashMap::<[u32; 2], f32>::default();
        for &(border, [a, b]) in &self.open {
            *sums.entry([a.min(b), a.max(b)]).or_default() += self.weighted_heights[border];
        }
        self.cost.costs(graph, borders, costs);
        for (cost, &index) in costs.iter_mut().zip(borders) {
            let (border, mass) = (&graph.borders[index as usize], graph.pair(index).mass());
            let bulk = (MASS_SLOPE * ln(mass / self.usual_mass)).max(-GREATEST_FALL);
            let neck = NECK_SLOPE * (self.section * ln(mass) - ln(0.5 * border.total.length));
            let height = sums[&border.regions] / border.total.length;
            let blend = height + OWN_SHARE * (cost.clamp(OWN_COSTS[0], OWN_COSTS[1]) - height);
            *cost = blend - self.cut + bulk + neck.clamp(0.0, GREATEST_RISE);
        }
    }

    fn renumber(&mut self, table: &[u32]) {
        renumber(&mut self.open, table, |_, _| {});
    }
}
