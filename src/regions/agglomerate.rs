//! Agglomeration: merges the regions of an adjacency graph, cheapest border first.
//!
//! It works in rounds, and needs no priority queue. A border that is the cheapest of both its regions
//! would be merged by the one-at-a-time algorithm too, so a round merges all of those (reciprocal
//! nearest neighbours). That alone is quadratic when one region has a million neighbours, so a region
//! also takes in smaller ones whose cost is within a tolerance of its cheapest. Every choice is local.

use std::ops::AddAssign;

use super::Merge;
use super::adjacency::{Border, unite};
use crate::error::Result;
use crate::exec::{Exec, Level, dispatch};

/// What is known of a region, as means over it.
pub(crate) trait Pooled: Copy + Default + Send + Sync {
    /// Takes in `other`, which is this `share` of the union.
    fn pool(&mut self, other: &Self, share: f32);
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Node<R> {
    pub region: R,
    pub size: f32,
    /// The length of its borders with other regions, and of that with no region.
    pub perimeter: f32,
    pub rim: f32,
    /// The highest cost of a merge that made it.
    pub height: f32,
    /// By how much it has grown since the costs of its borders were found.
    pub growth: f32,
    /// One of its leaves.
    pub leaf: u32,
    /// It goes on in another block, so it and its neighbours must wait, unless it is vast.
    pub is_open: bool,
}

/// From this size on, the part of a region that one block holds stands for all of it. Otherwise every
/// glyph of a page would wait for the paper.
const VAST: f32 = 4096.0;

impl<R> Node<R> {
    /// Whether `other` must wait for the rest of this region.
    #[inline(always)]
    fn holds_up(&self, other: &Self) -> bool {
        self.is_open && (other.is_open || self.size <= other.size.max(VAST))
    }
}

impl<R: Pooled> Node<R> {
    #[inline(always)]
    pub fn absorb(&mut self, other: &Self) {
        self.size += other.size;
        self.rim += other.rim;
        self.height = self.height.max(other.height);
        self.region.pool(&other.region, other.size / self.size);
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Edge<B> {
    /// Sums along the border, weighted by length.
    pub sums: B,
    pub length: f32,
    /// Two leaves that touch along it.
    pub leaves: [u32; 2],
    /// That of merging, or NaN if a region has changed since.
    pub cost: f32,
}

impl<B: AddAssign> AddAssign for Edge<B> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.leaves = if other.length > self.length { other.leaves } else { self.leaves };
        self.length += other.length;
        self.cost = f32::NAN;
        self.sums += other.sums;
    }
}

/// Nodes are indexed by label, with an unused one for label 0.
#[derive(Clone)]
pub(crate) struct Graph<R, B> {
    pub nodes: Vec<Node<R>>,
    pub borders: Vec<Border<Edge<B>>>,
}

/// Two touching regions.
pub(crate) struct Pair<'a, R, B> {
    pub labels: [u32; 2],
    pub larger: &'a Node<R>,
    pub smaller: &'a Node<R>,
    pub edge: &'a Edge<B>,
}

impl<R, B> Pair<'_, R, B> {
    /// Ward's weight: about the smaller size, or half of it for equal ones.
    #[inline(always)]
    pub fn mass(&self) -> f32 {
        self.larger.size * self.smaller.size / (self.larger.size + self.smaller.size)
    }
}

impl<R: Pooled, B: AddAssign + Copy> Graph<R, B> {
    #[inline(always)]
    pub fn pair(&self, border: u32) -> Pair<'_, R, B> {
        let Border { regions: [a, b], total: edge } = &self.borders[border as usize];
        let is_ordered = self.nodes[*a as usize].size >= self.nodes[*b as usize].size;
        let labels = std::hint::select_unpredictable(is_ordered, [*a, *b], [*b, *a]);
        let (larger, smaller) = (&self.nodes[labels[0] as usize], &self.nodes[labels[1] as usize]);
        Pair { labels, larger, smaller, edge }
    }

    /// Keeps the nodes that are their own `hosts`, and returns each node's new label.
    pub(super) fn contract(&mut self, hosts: &[u32]) -> Vec<u32> {
        let (mut labels, mut count) = (vec![0; hosts.len()], 0);
        for old in (0..hosts.len()).filter(|&old| hosts[old] as usize == old) {
            labels[old] = count as u32;
            self.nodes[count] = self.nodes[old];
            count += 1;
        }
        self.nodes.truncate(count);
        let table: Vec<u32> = hosts.iter().map(|&host| labels[host as usize]).collect();
        self.borders = unite(&self.borders, count as u32, |label| table[label as usize]);
        table
    }
}

/// The linkage: what merging two regions costs. It may depend on nothing but the two and their border.
pub(crate) trait Criterion<R, B> {
    /// Adds the cost of each of these borders to `costs`.
    fn costs(&mut self, graph: &Graph<R, B>, borders: &[u32], costs: &mut Vec<f32>);

    /// Learns each region's new label after a round.
    fn renumber(&mut self, _: &[u32]) {}
}

/// A region takes in others during a round until it has grown by this factor.
const GROWTH: f32 = 1.25;
/// A vast one keeps its costs until it has grown by this share.
const SLIGHT_GROWTH: f32 = 0.01;

pub(crate) struct Agglomerator<R, B> {
    pub graph: Graph<R, B>,
    pub merges: Vec<Merge>,
    /// How far above its cheapest border a region may merge.
    pub tolerance: f32,
}

impl<R: Pooled, B: AddAssign + Copy> Agglomerator<R, B> {
    pub fn new(graph: Graph<R, B>, tolerance: f32) -> Self {
        Self { graph, merges: Vec::new(), tolerance }
    }

    /// Merges until no border that need not wait costs `limit` or less.
    pub fn merge_up_to(
        &mut self,
        limit: f32,
        criterion: &mut impl Criterion<R, B>,
        exec: Exec<'_>,
    ) -> Result<()> {
        let start = self.graph.nodes.len();
        loop {
            self.update_costs(criterion);
            let (before, candidates) = (self.graph.nodes.len(), self.candidates(limit));
            if candidates.is_empty() {
                return Ok(());
            }
            criterion.renumber(&self.merge(&candidates, exec.simd()));
            exec.part((before - self.graph.nodes.len()) as f64).tick(start)?;
        }
    }

    /// Frees what the merges have left unused.
    pub fn shrink_to_fit(&mut self) {
        self.graph.nodes.shrink_to_fit();
        self.graph.borders.shrink_to_fit();
        self.merges.shrink_to_fit();
    }

    pub(super) fn rename_leaves(&mut self, rename: impl Fn(u32) -> u32) {
        let edges = self.graph.borders.iter_mut().map(|border| &mut border.total.leaves);
        let pairs = edges.chain(self.merges.iter_mut().map(|merge| &mut merge.leaves));
        pairs.for_each(|leaves| *leaves = leaves.map(&rename));
        self.graph.nodes.iter_mut().for_each(|node| node.leaf = rename(node.leaf));
    }

    /// Before a change of criterion.
    pub fn forget_costs(&mut self) {
        self.graph.borders.iter_mut().for_each(|border| border.total.cost = f32::NAN);
    }

    pub(super) fn forget_costs_around(&mut self, is_changed: &[bool]) {
        for Border { regions: [a, b], total: edge } in &mut self.graph.borders {
            let is_stale = is_changed[*a as usize] | is_changed[*b as usize];
            edge.cost = if is_stale { f32::NAN } else { edge.cost };
        }
    }

    fn update_costs(&mut self, criterion: &mut impl Criterion<R, B>) {
        let Graph { nodes, borders } = &mut self.graph;
        nodes.iter_mut().for_each(|node| node.perimeter = 0.0);
        let (mut stale, mut count) = (vec![0; borders.len()], 0);
        for (index, Border { regions, total: edge }) in (0..).zip(borders) {
            regions.iter().for_each(|&label| nodes[label as usize].perimeter += edge.length);
            let [a, b] = regions.map(|label| &nodes[label as usize]);
            let waits = a.holds_up(b) || b.holds_up(a);
            edge.cost = if waits { f32::NEG_INFINITY } else { edge.cost };
            stale[count] = index;
            count += usize::from(edge.cost.is_nan());
        }
        let mut costs = Vec::with_capacity(count);
        criterion.costs(&self.graph, &stale[..count], &mut costs);
        for (&index, cost) in stale.iter().zip(costs) {
            // A cost that is no number would never be merged, and a hierarchy must be whole.
            self.graph.borders[index as usize].total.cost =
                crate::math::at_most(cost, 1e9).max(-1e9);
        }
    }

    /// The borders that may merge in this round, cheapest first.
    fn candidates(&self, limit: f32) -> Vec<u32> {
        // Ties are shuffled, or a round would take only the top of a regular pattern.
        const SHUFFLE: [u32; 2] = [0x9e37_79b9, 0x144c_bc89];
        let key = |cost: f32, index: u32| {
            let ordered = cost.to_bits() ^ ((cost.to_bits() as i32 >> 31) as u32 | 1 << 31);
            u64::from(ordered) << 32 | u64::from(index.wrapping_mul(SHUFFLE[0]))
        };
        let index_of = |key: u64| (key as u32).wrapping_mul(SHUFFLE[1]);

        let (graph, mut cheapest) = (&self.graph, vec![u64::MAX; self.graph.nodes.len()]);
        for (index, border) in (0..).zip(&graph.borders) {
            let key = key(border.total.cost, index);
            border.regions.iter().for_each(|&label| {
                cheapest[label as usize] = key.min(cheapest[label as usize]);
            });
        }

        // Each region that is the smaller at its cheapest border, with its host.
        let allowed = key(f32::MIN, 0)..=key(limit, 0) | u64::from(u32::MAX);
        let guests = (0..).zip(&cheapest).filter(|(_, own)| allowed.contains(own));
        let guests = Vec::from_iter(guests.filter_map(|(label, &own)| {
            let Pair { labels: [host, guest], larger, .. } = graph.pair(index_of(own));
            (guest == label).then_some((own, host as usize, larger.is_open))
        }));
        // An open host's own cheapest border always waits, so its cheapest guest sets the bar.
        for &(own, host, _) in guests.iter().filter(|(.., is_open)| *is_open) {
            let best = &mut cheapest[host];
            *best = if allowed.contains(best) { own.min(*best) } else { own };
        }
        let is_near = |&(own, host, _): &(u64, usize, bool)| {
            own >> 32 <= key(pair_cost(graph, index_of(cheapest[host])) + self.tolerance, 0) >> 32
        };
        let mut keys = Vec::from_iter(guests.into_iter().filter(is_near).map(|(own, ..)| own));
        keys.sort_unstable();
        keys.into_iter().map(index_of).collect()
    }

    /// Makes the merges that do not disturb one another, and returns each region's new label.
    fn merge(&mut self, candidates: &[u32], simd: Level) -> Vec<u32> {
        let Self { graph, merges, .. } = self;
        let pairs: Vec<_> = candidates.iter().map(|&index| graph.pair(index).labels).collect();
        let mut hosts: Vec<u32> = (0..graph.nodes.len() as u32).collect();
        // The size at which a region is full, or 0 while it is unchanged.
        let mut limits = vec![0.0_f32; hosts.len()];
        dispatch!(simd, _ => for (&index, labels) in candidates.iter().zip(pairs) {
            let [host, guest] = labels.map(|label| label as usize);
            let is_full = limits[host] > 0.0 && graph.nodes[host].size > limits[host];
            if limits[guest] > 0.0 || hosts[host] as usize != host || is_full {
                continue;
            }
            let (edge, other) = (&graph.borders[index as usize].total, graph.nodes[guest]);
            let node = &mut graph.nodes[host];
            if limits[host] == 0.0 {
                limits[host] = GROWTH * node.size;
            }
            (hosts[guest], limits[guest]) = (host as u32, 1.0);
            node.absorb(&other);
            node.growth += other.size;
            node.height = node.height.max(edge.cost);
            merges.push(Merge { leaves: edge.leaves, level: level(node.height) });
        });
        // A vast region has many borders, and a few specks more change none of their costs.
        let changes = graph.nodes.iter_mut().zip(limits).zip((0..).zip(&hosts));
        let is_changed = Vec::from_iter(changes.map(|((node, limit), (label, &host))| {
            let is_same = (node.size > VAST) & (node.growth < SLIGHT_GROWTH * node.size);
            node.growth = if is_same { node.growth } else { 0.0 };
            (host != label) | (limit > 0.0) & !is_same
        }));
        self.forget_costs_around(&is_changed);
        self.graph.contract(&hosts)
    }
}

fn pair_cost<R, B>(graph: &Graph<R, B>, border: u32) -> f32 {
    graph.borders[border as usize].total.cost
}

/// A hierarchy's level for a cost: between 0 and 1, and above a half just if the cost is above 0.
fn level(cost: f32) -> f32 {
    let level = (1.0 - 0.5 / (1.0 + 0.25 * cost.abs())).min(1.0);
    match cost > 0.0 {
        true => level.max(0.5_f32.next_up()),
        false => (1.0 - level).max(f32::MIN_POSITIVE),
    }
}

/// The cost of a [`level`].
pub(super) fn cost_of(level: f32) -> f32 {
    if level > 0.5 { 2.0 / (1.0 - level) - 4.0 } else { 4.0 - 2.0 / level }
}
