//! Gathers what the cost needs from the graph, for a batch of borders at a time.

use super::cost::{Scene, Weights};
use super::graph::{Evidence, Graph};
use super::palette::chi_squared;
use crate::exec::{Level, dispatch};
use crate::math::at_most;
use crate::regions::Border;

/// All that a border's cost depends on, before any root, logarithm or division. Those are then taken
/// for many borders at once.
#[derive(Clone, Copy)]
pub(super) struct Measures {
    pub larger_size: f32,
    pub smaller_size: f32,
    /// The channels' variances, weighted by the squared differences of the means.
    pub larger_variance: f32,
    pub smaller_variance: f32,
    pub shorter_perimeter: f32,
    /// Squared distances between the regions.
    pub colors: f32,
    pub grains: f32,
    pub directions: f32,
    pub means: f32,
    pub lightness: f32,
    /// The product of the squared chromas, and the dot product of the chroma vectors.
    pub chromas: f32,
    pub chroma_overlap: f32,
    /// As in [`Evidence`].
    pub length: f32,
    pub edge: f32,
    pub broad_edge: f32,
    pub clutter: f32,
    pub drawn: f32,
}

const BATCH: usize = 64;

/// Defines a batch of [`Measures`] as an array per field, which is what vector instructions need.
macro_rules! batch {
    ($($field:ident)*) => {
        struct Batch {
            $($field: [f32; BATCH],)*
        }

        impl Batch {
            const ONES: Self = Self { $($field: [1.0; BATCH],)* };

            #[inline(always)]
            fn set(&mut self, index: usize, measures: Measures) {
                $(self.$field[index] = measures.$field;)*
            }

            #[inline(always)]
            fn get(&self, index: usize) -> Measures {
                Measures { $($field: self.$field[index],)* }
            }
        }
    };
}

batch! {
    larger_size smaller_size larger_variance smaller_variance shorter_perimeter colors grains directions
    means lightness chromas chroma_overlap length edge broad_edge clutter drawn
}

impl Graph {
    /// Works out the costs of the borders that lack one.
    pub fn update_costs(&mut self, weights: &Weights, simd: Level) {
        self.regions.iter_mut().for_each(|region| region.perimeter = 0.0);
        let (mut stale, mut count) = (vec![0; self.borders.len()], 0);
        for (index, border) in self.borders.iter().enumerate() {
            border
                .regions
                .iter()
                .for_each(|&label| self.regions[label as usize].perimeter += border.total.length);
            stale[count] = index;
            count += usize::from(border.total.cost.is_none());
        }
        let (scene, mut batch, mut costs) = (self.scene, Batch::ONES, [0.0; BATCH]);
        dispatch!(simd, _ => for indices in stale[..count].chunks(BATCH) {
            for (slot, &index) in indices.iter().enumerate() {
                batch.set(slot, self.measures(&self.borders[index]));
            }
            fill_costs(&batch, &scene, weights, &mut costs[..indices.len().next_multiple_of(16)]);
            indices.iter().zip(costs).for_each(|(&index, cost)| self.borders[index].total.cost = Some(cost));
        });
    }

    #[inline(always)]
    pub fn measures(&self, border: &Border<Evidence>) -> Measures {
        let [a, b] = border.regions;
        let is_ordered = self.regions[a as usize].size >= self.regions[b as usize].size;
        let [large, small] = std::hint::select_unpredictable(is_ordered, [a, b], [b, a]);
        let (a, b) = (&self.regions[large as usize], &self.regions[small as usize]);
        let (mut means, mut larger_variance, mut smaller_variance) = (0.0, 0.0, 0.0);
        let variances = self.variance(large).iter().zip(self.variance(small));
        for ((a, b), (larger, smaller)) in
            self.mean(large).iter().zip(self.mean(small)).zip(variances)
        {
            let square = (a - b) * (a - b);
            (means, larger_variance, smaller_variance) = (
                means + square,
                larger_variance + square * larger,
                smaller_variance + square * smaller,
            );
        }
        let (lightness, chromas, chroma_overlap) = match (self.mean(large), self.mean(small)) {
            (&[l1, a1, b1], &[l2, a2, b2]) if self.scene.is_color => (
                (l1 - l2) * (l1 - l2),
                (a1 * a1 + b1 * b1) * (a2 * a2 + b2 * b2),
                a1 * a2 + b1 * b2,
            ),
            _ => (means, 0.0, 0.0),
        };
        let Evidence { length, edge, broad_edge, clutter, drawn, .. } = border.total;
        Measures {
            larger_size: a.size,
            smaller_size: b.size,
            larger_variance,
            smaller_variance,
            shorter_perimeter: at_most(a.perimeter, b.perimeter),
            colors: chi_squared(&a.colors, &b.colors),
            grains: chi_squared(&a.grains, &b.grains),
            directions: squared_distance(&a.direction, &b.direction),
            means,
            lightness,
            chromas,
            chroma_overlap,
            length,
            edge,
            broad_edge,
            clutter,
            drawn,
        }
    }
}

#[inline(always)]
fn fill_costs(batch: &Batch, scene: &Scene, weights: &Weights, costs: &mut [f32]) {
    for (slot, cost) in (0..BATCH).zip(costs) {
        *cost = batch.get(slot).cost(scene, weights);
    }
}

#[inline(always)]
fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}
