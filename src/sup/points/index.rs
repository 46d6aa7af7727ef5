//! A k-d tree that finds the points within a radius, and merges those that coincide.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};

use super::cloud::Cloud;
use crate::math::{at_least, at_most};
use crate::sup::kernel::{Distance, length};

/// Points to a block, one per lane. It is fixed, because it fixes the order of each point's sums.
pub(super) const LANES: usize = 8;
const LEAF_POINTS: usize = 64;
/// Boxes are cut in the middle, which falls between clusters, and from this depth on at the median.
const MIDDLE_DEPTH: usize = 40;

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(super) struct Lanes(pub [f64; LANES]);

impl Lanes {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::load_array_ref(simd, &self.0)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Leaf {
    pub points: Range<usize>,
    pub blocks: Range<usize>,
    /// Its points had no neighbours in the last step.
    pub is_alone: bool,
    node: usize,
}

#[derive(Clone, Copy, Debug)]
enum Node {
    Leaf(usize),
    /// The first child is the next node, and this is the second.
    Split(usize),
}

#[derive(Clone, Debug)]
pub(super) struct Index {
    /// The points that remain, leaf by leaf.
    pub cloud: Cloud,
    /// Which of them each given point is.
    pub places: Vec<u32>,
    pub leaves: Vec<Leaf>,
    /// For each block, a vector per coordinate and then the masses. Spare lanes weigh nothing.
    pub blocks: Vec<Lanes>,
    nodes: Vec<Node>,
    /// For each node, the lowest and the highest value along each axis.
    boxes: Vec<[f64; 2]>,
}

impl Index {
    /// Points in a box whose sides add up to `merge_within` or less become one. Those that `are_alone`,
    /// which may be empty, get leaves of their own.
    pub fn new(source: &Cloud, merge_within: f64, are_alone: &[bool]) -> Self {
        let (cloud, places) = (Cloud::new(source.dimensions), vec![0; source.len()]);
        let mut index = Self {
            cloud,
            places,
            leaves: Vec::new(),
            blocks: Vec::new(),
            nodes: Vec::new(),
            boxes: Vec::new(),
        };
        if source.len() > 0 {
            let is_alone = |point: &u32| are_alone.get(*point as usize) == Some(&true);
            let (alone, mut members): (Vec<_>, Vec<_>) =
                (0..source.len() as u32).partition(is_alone);
            let others = members.len();
            members.extend(alone);
            index.grow(source, &mut members, others, merge_within, 0);
        }
        index
    }

    /// The `members` after the first `others` are alone.
    fn grow(
        &mut self,
        source: &Cloud,
        members: &mut [u32],
        others: usize,
        merge_within: f64,
        depth: usize,
    ) {
        let (node, dimensions) = (self.nodes.len(), source.dimensions);
        self.boxes.extend((0..dimensions).map(|axis| {
            let values = members
                .iter()
                .map(|&member| source.coordinates[member as usize * dimensions + axis]);
            values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], value| {
                [at_most(value, low), at_least(value, high)]
            })
        }));
        let sides = &self.boxes[node * dimensions..];
        let coincide = sides.iter().map(|[low, high]| high - low).sum::<f64>() <= merge_within;
        if coincide || members.len() <= LEAF_POINTS {
            let groups = members.chunks(if coincide { members.len() } else { 1 });
            return self.add_leaf(source, groups, others == 0);
        }
        let lower = match others {
            1.. if others < members.len() => others,
            _ => partition(source, members, sides, depth),
        };
        self.nodes.push(Node::Split(0));
        self.grow(source, &mut members[..lower], others.min(lower), merge_within, depth + 1);
        self.nodes[node] = Node::Split(self.nodes.len());
        let others = others.saturating_sub(lower);
        self.grow(source, &mut members[lower..], others, merge_within, depth + 1);
    }

    fn add_leaf<'a>(
        &mut self,
        source: &Cloud,
        groups: impl Iterator<Item = &'a [u32]>,
        is_alone: bool,
    ) {
        let (first, stride) = (self.cloud.len(), source.dimensions + 1);
        for group in groups {
            group.iter().for_each(|&member| self.places[member as usize] = self.cloud.len() as u32);
            self.cloud.push_mean(source, group);
        }
        let (cloud, first_block) = (&self.cloud, self.blocks.len() / stride);
        for start in (first..cloud.len()).step_by(LANES) {
            let along = |axis: usize| {
                Lanes(std::array::from_fn(|lane| {
                    cloud.point((start + lane).min(cloud.len() - 1))[axis]
                }))
            };
            self.blocks.extend((0..source.dimensions).map(along));
            self.blocks.push(Lanes(std::array::from_fn(|lane| {
                cloud.masses.get(start + lane).copied().unwrap_or(0.0)
            })));
        }
        self.leaves.push(Leaf {
            points: first..cloud.len(),
            blocks: first_block..self.blocks.len() / stride,
            is_alone,
            node: self.nodes.len(),
        });
        self.nodes.push(Node::Leaf(self.leaves.len() - 1));
    }

    fn sides(&self, node: usize) -> &[[f64; 2]] {
        &self.boxes[node * self.cloud.dimensions..][..self.cloud.dimensions]
    }

    fn gap(&self, distance: &impl Distance, node: usize, sides: &[[f64; 2]]) -> f64 {
        let gap =
            |(a, b): (&[f64; 2], &[f64; 2])| at_least(at_least(a[0] - b[1], b[0] - a[1]), 0.0);
        length(distance, self.sides(node).iter().zip(sides).map(gap))
    }

    /// Whether it has several points, all within `radius` of each other.
    pub fn is_compact(&self, distance: &impl Distance, leaf: &Leaf, radius: f64) -> bool {
        leaf.points.len() > 1
            && length(distance, self.sides(leaf.node).iter().map(|[low, high]| high - low))
                <= radius
    }

    /// Lists in order the leaves that may have a point within `radius` of one of `leaf`.
    pub fn leaves_near(
        &self,
        distance: &impl Distance,
        leaf: &Leaf,
        radius: f64,
        found: &mut Vec<usize>,
    ) {
        found.clear();
        let mut pending = vec![0];
        while let Some(node) = pending.pop() {
            match self.nodes[node] {
                _ if self.gap(distance, node, self.sides(leaf.node)) > radius => {}
                Node::Leaf(leaf) => found.push(leaf),
                Node::Split(second) => pending.extend([second, node + 1]),
            }
        }
    }

    /// The nearest point within `radius`.
    pub fn nearest(
        &self,
        distance: &impl Distance,
        point: &[f64],
        mut radius: f64,
    ) -> Option<usize> {
        let sides: Vec<[f64; 2]> = point.iter().map(|&value| [value; 2]).collect();
        let (mut pending, mut nearest) =
            (Vec::from_iter((!self.nodes.is_empty()).then_some((0, 0.0))), None);
        while let Some((node, gap)) = pending.pop() {
            match self.nodes[node] {
                _ if gap > radius => {}
                Node::Leaf(leaf) => {
                    for other in self.leaves[leaf].points.clone() {
                        let apart = length(
                            distance,
                            self.cloud.point(other).iter().zip(point).map(|(a, b)| a - b),
                        );
                        if apart <= radius {
                            (nearest, radius) = (Some(other), apart.next_down());
                        }
                    }
                }
                Node::Split(second) => {
                    let [a, b] =
                        [node + 1, second].map(|child| (child, self.gap(distance, child, &sides)));
                    pending.extend(if a.1 <= b.1 { [b, a] } else { [a, b] });
                }
            }
        }
        nearest
    }
}

/// Orders `members` to either side of a cut across the widest of their box's `sides`, and counts the lower.
fn partition(source: &Cloud, members: &mut [u32], sides: &[[f64; 2]], depth: usize) -> usize {
    let width = |axis: &usize| sides[*axis][1] - sides[*axis][0];
    let axis = (0..sides.len()).max_by(|a, b| width(a).total_cmp(&width(b))).unwrap_or(0);
    let (along, middle) = (
        |member: u32| source.point(member as usize)[axis],
        sides[axis][0].midpoint(sides[axis][1]),
    );
    let mut lower = 0;
    for index in 0..members.len() {
        let is_lower = along(members[index]) <= middle;
        members.swap(lower, index);
        lower += usize::from(is_lower);
    }
    if depth >= MIDDLE_DEPTH || lower == members.len() {
        lower = members.len() / 2;
        members.sort_by(|&a, &b| along(a).total_cmp(&along(b)));
    }
    lower
}
