//! How like a value's seeds a leaf's colour is: a kernel density estimate.

use super::Mark;
use super::graph::LeafGraph;
use crate::exec::{Level, dispatch};
use crate::math::decay;

/// The kernel's standard deviation, in levels, and the density that any colour has.
const BANDWIDTH: f32 = 7.0;
const FLOOR: f32 = 1e-3;
/// The most leaves that are compared with.
const SAMPLES: usize = 256;

/// Colours, each with its share.
pub(super) struct ColorModel(Vec<([f32; 3], f32)>);

fn sample<T>(items: &[T]) -> impl Iterator<Item = &T> {
    items.iter().step_by(items.len().div_ceil(SAMPLES).max(1))
}

#[inline(always)]
pub(super) fn square([a, b, c]: [f32; 3], [d, e, f]: [f32; 3]) -> f32 {
    (a - d) * (a - d) + (b - e) * (b - e) + (c - f) * (c - f)
}

impl ColorModel {
    /// That of some leaves, each with a weight.
    pub fn of(graph: &LeafGraph, leaves: impl Iterator<Item = (u32, f32)>) -> Self {
        let leaves = Vec::from_iter(leaves);
        let total: f32 = sample(&leaves).map(|(_, weight)| weight).sum();
        let shares =
            sample(&leaves).map(|&(leaf, weight)| (graph.colors[leaf as usize], weight / total));
        Self(shares.collect())
    }

    pub fn densities(&self, graph: &LeafGraph, simd: Level) -> Vec<f32> {
        let [a, b, c] = [0, 1, 2]
            .map(|channel| Vec::from_iter(graph.colors.iter().map(|color| color[channel])));
        let mut densities = vec![FLOOR; graph.len()];
        dispatch!(simd, _ => for &(color, share) in &self.0 {
            for (((density, &a), &b), &c) in densities.iter_mut().zip(&a).zip(&b).zip(&c) {
                *density += share * decay(square([a, b, c], color), 2.0 * BANDWIDTH * BANDWIDTH);
            }
        });
        densities
    }
}

/// Gives each leaf that no path reaches the value of the mark of nearest colour.
pub(super) fn assign_islands(graph: &LeafGraph, marks: &[Mark], values: &mut [u32]) {
    for (value, &color) in
        values.iter_mut().zip(&graph.colors).skip(1).filter(|(value, _)| **value == 0)
    {
        let distance = |mark: &Mark| square(graph.colors[mark.leaf as usize], color);
        *value = sample(marks)
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
            .map_or(0, |mark| mark.value);
    }
}
