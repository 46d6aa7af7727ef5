//! The adjacency graph of a hierarchy's leaves, weighted by when they merge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::colors::square;
use crate::error::Result;
use crate::exec::Exec;
use crate::math::{decay, power};
use crate::regions::{Runs, borders};

/// Merge costs count between these. Crossing a border gets longer by e for the first number of them, and
/// cutting it cheaper for the second.
const COSTS: [f32; 2] = [-6.0, 3.0];
const PATH_SCALE: f32 = 1.1;
const BOND_SCALE: f32 = 1.7;
/// A step in colour of this many levels leaves the price of a cut as it is, and a steeper one lowers it.
const USUAL_STEP: f32 = 20.0;
const FAINT_STEP: f32 = 5.0;
/// The side of a photograph's typical leaf, in pixels.
const USUAL_LEAF: f32 = 8.4;

#[derive(Clone, Copy, Default)]
pub(super) struct Border {
    /// The other one.
    pub leaf: u32,
    /// The length of a path across it.
    pub step: f32,
    /// The price of cutting it.
    pub bond: f32,
}

#[derive(Clone)]
pub(in crate::regions) struct LeafGraph {
    pub(super) colors: Vec<[f32; 3]>,
    /// Sizes, scaled so that they compare with borders alike at any resolution.
    pub(super) weights: Vec<f32>,
    /// Where each leaf's borders start, and where the last one's end.
    starts: Vec<usize>,
    borders: Vec<Border>,
}

impl LeafGraph {
    /// `cost` gives that at which two touching leaves come to share a region.
    pub fn new(
        leaves: &Runs,
        colors: Vec<[f32; 3]>,
        cost: impl Fn([u32; 2]) -> f32,
        exec: Exec<'_>,
    ) -> Result<Self> {
        let mut all = Vec::new();
        for border in borders(leaves, 0, exec, |_, contact| contact.columns.len() as u32)? {
            let [a, b] = border.regions;
            if a != 0 {
                let cost = cost([a, b]).clamp(COSTS[0], COSTS[1]);
                let step = decay(COSTS[1] - cost, PATH_SCALE) / decay(COSTS[1], PATH_SCALE);
                let bond = border.total as f32 * decay(cost - COSTS[0], BOND_SCALE)
                    / decay(-COSTS[0], BOND_SCALE);
                let contrast = square(colors[a as usize], colors[b as usize]).sqrt();
                let bond = bond * ((USUAL_STEP + FAINT_STEP) / (contrast + FAINT_STEP)).sqrt();
                all.extend([
                    (a, Border { leaf: b, step, bond }),
                    (b, Border { leaf: a, step, bond }),
                ]);
            }
        }
        all.sort_unstable_by_key(|&(leaf, border)| (leaf, border.leaf));
        let sizes = leaves.sizes();
        let mean = sizes[1..].iter().map(|&size| f64::from(size)).sum::<f64>()
            / f64::from(leaves.count.max(1));
        let side =
            power(mean.max(1.0) as f32, if leaves.grid.depth() > 1 { 1.0 / 3.0 } else { 0.5 });
        Ok(Self {
            colors,
            weights: sizes.iter().map(|&size| size as f32 * USUAL_LEAF / side).collect(),
            starts: (0..=sizes.len())
                .map(|leaf| all.partition_point(|&(own, _)| (own as usize) < leaf))
                .collect(),
            borders: all.into_iter().map(|(_, border)| border).collect(),
        })
    }

    pub(super) fn len(&self) -> usize {
        self.weights.len()
    }

    pub(super) fn of(&self, leaf: u32) -> &[Border] {
        &self.borders[self.starts[leaf as usize]..self.starts[leaf as usize + 1]]
    }

    /// Each twice, with the leaf that it is seen from.
    pub(super) fn borders(&self) -> impl Iterator<Item = (u32, &Border)> + Clone {
        (0..self.len() as u32)
            .flat_map(|leaf| self.of(leaf).iter().map(move |border| (leaf, border)))
    }

    /// That of some `leaves`, numbered by their order. `places` is scratch space of `u32::MAX` for each leaf.
    pub(super) fn part(&self, leaves: &[u32], places: &mut [u32]) -> Self {
        (0..).zip(leaves).for_each(|(place, &leaf)| places[leaf as usize] = place);
        let (mut starts, mut borders) = (vec![0], Vec::new());
        for &leaf in leaves {
            let renamed = self
                .of(leaf)
                .iter()
                .map(|border| Border { leaf: places[border.leaf as usize], ..*border });
            borders.extend(renamed.filter(|border| border.leaf != u32::MAX));
            starts.push(borders.len());
        }
        leaves.iter().for_each(|&leaf| places[leaf as usize] = u32::MAX);
        let (colors, weights) = leaves
            .iter()
            .map(|&leaf| (self.colors[leaf as usize], self.weights[leaf as usize]))
            .unzip();
        Self { colors, weights, starts, borders }
    }

    /// Each leaf's distance from the nearest of the `sources` and that one's value, or a great one and 0
    /// (Dijkstra's algorithm). `extra` is added to the step between two leaves.
    pub(super) fn nearest(
        &self,
        sources: impl Iterator<Item = (u32, u32)>,
        extra: impl Fn(usize, usize) -> f32,
    ) -> Vec<(f32, u32)> {
        let (mut found, mut queue) = (vec![(1e30_f32, 0); self.len()], BinaryHeap::new());
        for (leaf, value) in sources {
            found[leaf as usize] = (0.0, value);
            queue.push(Reverse(u64::from(leaf)));
        }
        // The bits of positive floats are in their order.
        while let Some(Reverse(key)) = queue.pop() {
            let (leaf, (distance, value)) = (key as u32, found[key as u32 as usize]);
            for border in
                self.of(leaf).iter().take_while(|_| key >> 32 == u64::from(distance.to_bits()))
            {
                let further = distance + border.step + extra(leaf as usize, border.leaf as usize);
                if further < found[border.leaf as usize].0 {
                    found[border.leaf as usize] = (further, value);
                    queue
                        .push(Reverse(u64::from(further.to_bits()) << 32 | u64::from(border.leaf)));
                }
            }
        }
        found
    }
}
