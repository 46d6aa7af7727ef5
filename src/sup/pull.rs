//! The vector kernel: the pull between the points of two lines.
//!
//! A point's sums are the weighted differences to its neighbours, one per coordinate, and then the
//! total weight. Each weight is computed once and serves both of its points.

use std::ops::RangeInclusive;

use fearless_simd::prelude::*;

use super::kernel::{Distance, Kernel};
use super::row::{LANES, Lanes, Layout};
use crate::exec::{Level, dispatch};
use crate::raster::Line;

/// Two lines of points, and how the second lies relative to the first.
pub(super) struct Pair<'a> {
    pub layout: Layout,
    pub own: &'a [Lanes],
    pub other: &'a [Lanes],
    /// The columns of the other line that a point reaches, with its own at `layout.margin`.
    pub reach: RangeInclusive<usize>,
    /// The first coordinate's difference for each of those columns, before any movement.
    pub across: &'a [f32],
    /// Likewise for the second and third coordinates, and 0 if they are colours.
    pub along: [f32; 2],
    pub radius: f32,
    pub temperature: f32,
}

/// All that depends on the distance and the kernel, so that the rest is compiled once.
pub(super) trait Force: Sync {
    fn pull(&self, simd: Level, pair: &Pair<'_>, own_sums: &mut [Lanes], other_sums: &mut [Lanes]);

    /// Sets `distances[x]` to that between pixel `x + shift` of `a` and pixel `x` of `b`.
    fn distances(
        &self,
        simd: Level,
        a: &Line<f32>,
        b: &Line<f32>,
        shift: usize,
        distances: &mut [f32],
    );
}

impl<D: Distance, K: Kernel> Force for (&D, &K) {
    fn pull(&self, simd: Level, pair: &Pair<'_>, own_sums: &mut [Lanes], other_sums: &mut [Lanes]) {
        let (distance, kernel) = *self;
        // The usual numbers of coordinates get arrays, which stay in registers.
        macro_rules! with {
            ($point:expr) => {
                dispatch!(simd, simd => pull(simd, distance, kernel, pair, own_sums, other_sums, $point))
            };
        }
        match pair.layout.coordinates {
            1 => with!(|zero| [zero; 1]),
            3 => with!(|zero| [zero; 3]),
            4 => with!(|zero| [zero; 4]),
            5 => with!(|zero| [zero; 5]),
            count => with!(|zero| vec![zero; count]),
        }
    }

    fn distances(
        &self,
        simd: Level,
        a: &Line<f32>,
        b: &Line<f32>,
        shift: usize,
        distances: &mut [f32],
    ) {
        let distance = self.0;
        dispatch!(simd, _ => {
            for (plane, (a, b)) in a.planes().zip(b.planes()).enumerate() {
                for ((total, a), b) in distances.iter_mut().zip(&a[shift..]).zip(b) {
                    let term = distance.term(a - b);
                    *total = if plane == 0 { term } else { distance.combine(*total, term) };
                }
            }
            for total in distances {
                *total = distance.finish(*total);
            }
        });
    }
}

#[inline(always)]
fn pull<S: Simd, P: AsMut<[S::f32s]>>(
    simd: S,
    distance: &impl Distance,
    kernel: &impl Kernel,
    pair: &Pair<'_>,
    own_sums: &mut [Lanes],
    other_sums: &mut [Lanes],
    point: impl Fn(S::f32s) -> P,
) {
    let &Pair { layout, own, other, across, along, radius, temperature, .. } = pair;
    let (first, last) = (*pair.reach.start(), *pair.reach.end());
    let zero = S::f32s::splat(simd, 0.0);
    let (mut centre, mut differences, mut sums) = (point(zero), point(zero), point(zero));
    let (centre, differences, sums) = (centre.as_mut(), differences.as_mut(), sums.as_mut());
    let count = centre.len();

    for column in 0..layout.columns {
        let own = &own[(column + layout.margin) * count..][..count];
        let own_sums = &mut own_sums[(column + layout.margin) * (count + 1)..][..count + 1];
        let others = &other[(column + first) * count..(column + last + 1) * count];
        let other_sums =
            &mut other_sums[(column + first) * (count + 1)..(column + last + 1) * (count + 1)];

        for lane in (0..LANES).step_by(S::f32s::LEN) {
            let lanes = lane..lane + S::f32s::LEN;
            macro_rules! load {
                ($values:expr) => {
                    S::f32s::from_slice(simd, &$values.0[lanes.clone()])
                };
            }
            for index in 0..count {
                centre[index] = load!(own[index]);
                sums[index] = load!(own_sums[index]);
            }
            for (centre, along) in centre[1..].iter_mut().zip(along) {
                *centre -= along;
            }
            let mut total_weight = load!(own_sums[count]);

            let neighbours = others.chunks_exact(count).zip(other_sums.chunks_exact_mut(count + 1));
            for ((other, other_sums), &across) in neighbours.zip(&across[first..]) {
                differences[0] = load!(other[0]) - centre[0] + across;
                let mut total = differences[0];
                for lane in total.as_mut_slice() {
                    *lane = distance.term(*lane);
                }
                for index in 1..count {
                    differences[index] = load!(other[index]) - centre[index];
                    for (total, &difference) in
                        total.as_mut_slice().iter_mut().zip(differences[index].as_slice())
                    {
                        *total = distance.combine(*total, distance.term(difference));
                    }
                }
                let mut weight = total;
                for (weight, total) in weight.as_mut_slice().iter_mut().zip(total.as_mut_slice()) {
                    *total = distance.finish(*total);
                    *weight = kernel.weight(*total, radius, temperature);
                }
                let weight = total.simd_le(radius).select(weight, zero);

                for index in 0..count {
                    let pull = weight * differences[index];
                    sums[index] += pull;
                    (load!(other_sums[index]) - pull)
                        .store_slice(&mut other_sums[index].0[lanes.clone()]);
                }
                total_weight += weight;
                (load!(other_sums[count]) + weight)
                    .store_slice(&mut other_sums[count].0[lanes.clone()]);
            }

            for index in 0..count {
                sums[index].store_slice(&mut own_sums[index].0[lanes.clone()]);
            }
            total_weight.store_slice(&mut own_sums[count].0[lanes]);
        }
    }
}
