//! The vector kernel: the mutual influence of the points of two lines.
//!
//! A point's sums are the weighted differences to its neighbours, one per coordinate, and then the
//! total weight. Each weight is computed once and serves both of its points.

use fearless_simd::prelude::*;

use super::kernel::{Distance, Kernel};
use super::row::{LANES, Lanes, Layout, UNROLL};
use crate::exec::{Level, dispatch};
use crate::raster::Line;

/// Two lines of points, and how the second lies relative to the first.
pub(super) struct Pair<'a> {
    pub layout: Layout,
    pub own: &'a [Lanes],
    pub other: &'a [Lanes],
    /// The first column that is reached, where the first unrolled column is `layout.margin`.
    pub first: usize,
    /// From there on, each unrolled column's difference in the first coordinate before any movement.
    pub across: &'a [[f32; UNROLL]],
    /// The same for the second and third coordinates, or 0 if they are colours.
    pub along: [f32; 2],
    pub radius: f32,
    pub temperature: f32,
}

/// What a pair of lines adds to.
pub(super) struct Sums<'a> {
    pub own: &'a mut [Lanes],
    pub other: &'a mut [Lanes],
}

/// All that depends on the distance and the kernel, so that the rest is compiled once.
pub(super) trait Influence: Sync {
    fn accumulate(&self, simd: Level, pair: &Pair<'_>, sums: Sums<'_>);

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

impl<D: Distance, K: Kernel> Influence for (&D, &K) {
    fn accumulate(&self, simd: Level, pair: &Pair<'_>, sums: Sums<'_>) {
        // The usual numbers of coordinates get arrays, which stay in registers.
        macro_rules! with {
            ($point:expr) => {
                dispatch!(simd, simd => accumulate(simd, *self, pair, sums, $point))
            };
        }
        match pair.layout.coordinates {
            1 => with!(|zero| [zero; 1]),
            3 => with!(|zero| [zero; 3]),
            4 => with!(|zero| [zero; 4]),
            5 => with!(|zero| [zero; 5]),
            6 => with!(|zero| [zero; 6]),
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

/// So many neighbours are measured, then weighed, then added. In one loop, each would wait on a long
/// chain of results and leave the vector units idle.
const GROUP: usize = 32;

/// One vector's worth of the lanes.
#[derive(Clone, Copy)]
struct Part<S> {
    simd: S,
    first: usize,
}

impl<S: Simd> Part<S> {
    #[inline(always)]
    fn load(self, lanes: &Lanes) -> S::f32s {
        S::f32s::from_slice(self.simd, &lanes.0[self.first..self.first + S::f32s::LEN])
    }

    #[inline(always)]
    fn store(self, vector: S::f32s, lanes: &mut Lanes) {
        vector.store_slice(&mut lanes.0[self.first..self.first + S::f32s::LEN]);
    }
}

/// `point` makes room for one point's coordinates.
#[inline(always)]
fn accumulate<S: Simd, P: AsMut<[S::f32s]>>(
    simd: S,
    (distance, kernel): (&impl Distance, &impl Kernel),
    pair: &Pair<'_>,
    Sums { own: own_sums, other: other_sums }: Sums<'_>,
    point: impl Fn(S::f32s) -> P,
) {
    let &Pair { layout, own, other, along, radius, temperature, .. } = pair;
    let zero = S::f32s::splat(simd, 0.0);
    let (mut centres, mut sums) = ([point(zero), point(zero)], [point(zero), point(zero)]);
    let (mut centres, mut sums) =
        (centres.each_mut().map(P::as_mut), sums.each_mut().map(P::as_mut));
    let count = centres[0].len();

    let (stride, mut weights) = (UNROLL * (count + 1), [[zero; UNROLL]; GROUP]);
    let mut differences: [_; GROUP] = std::array::from_fn(|_| [point(zero), point(zero)]);

    for (first, across) in (pair.first..).step_by(GROUP).zip(pair.across.chunks(GROUP)) {
        for column in (0..layout.columns).step_by(UNROLL) {
            let own = &own[(column + layout.margin) * count..][..UNROLL * count];
            let own_sums = &mut own_sums[(column + layout.margin) * (count + 1)..][..stride];
            let others = &other[(column + first) * count..][..across.len() * count];
            let other_sums =
                &mut other_sums[(column + first) * (count + 1)..][..across.len() * (count + 1)];

            for part in (0..LANES).step_by(S::f32s::LEN).map(|first| Part { simd, first }) {
                for (offset, centre) in centres.iter_mut().enumerate() {
                    for index in 0..count {
                        centre[index] = part.load(&own[offset * count + index]);
                    }
                    for (centre, along) in centre[1..].iter_mut().zip(along) {
                        *centre -= along;
                    }
                }
                let neighbours = others.chunks_exact(count).zip(across).zip(&mut weights);
                for (((other, across), totals), [first, second]) in neighbours.zip(&mut differences)
                {
                    totals[0] =
                        subtract(part, distance, centres[0], other, across[0], first.as_mut());
                    totals[1] =
                        subtract(part, distance, centres[1], other, across[1], second.as_mut());
                }
                for totals in weights[..across.len().next_multiple_of(2)]
                    .as_flattened_mut()
                    .as_chunks_mut::<4>()
                    .0
                {
                    for total in totals {
                        *total = weight::<S>(distance, kernel, *total, radius, temperature);
                    }
                }
                add_terms(part, &weights, &mut differences, &mut sums, own_sums, other_sums);
            }
        }
    }
}

/// Stores the differences and returns the total of their terms. Here and in [`weight`], scalar
/// methods are applied lane by lane, which the compiler turns back into vectors.
#[inline(always)]
fn subtract<S: Simd>(
    part: Part<S>,
    distance: &impl Distance,
    centre: &[S::f32s],
    other: &[Lanes],
    across: f32,
    differences: &mut [S::f32s],
) -> S::f32s {
    let mut total = part.load(&other[0]) - centre[0] + across;
    differences[0] = total;
    for total in total.as_mut_slice() {
        *total = distance.term(*total);
    }
    for index in 1..centre.len() {
        let difference = part.load(&other[index]) - centre[index];
        differences[index] = difference;
        for (total, &difference) in total.as_mut_slice().iter_mut().zip(difference.as_slice()) {
            *total = distance.combine(*total, distance.term(difference));
        }
    }
    total
}

#[inline(always)]
fn weight<S: Simd>(
    distance: &impl Distance,
    kernel: &impl Kernel,
    total: S::f32s,
    radius: f32,
    temperature: f32,
) -> S::f32s {
    let (mut length, mut weight) = (total, total);
    for (weight, length) in weight.as_mut_slice().iter_mut().zip(length.as_mut_slice()) {
        *length = distance.finish(*length);
        *weight = kernel.weight(*length, radius, temperature);
    }
    length.simd_le(radius).select(weight, S::f32s::splat(total.token(), 0.0))
}

#[inline(always)]
fn add_terms<S: Simd>(
    part: Part<S>,
    weights: &[[S::f32s; UNROLL]],
    differences: &mut [[impl AsMut<[S::f32s]>; UNROLL]],
    sums: &mut [&mut [S::f32s]; UNROLL],
    own_sums: &mut [Lanes],
    other_sums: &mut [Lanes],
) {
    let [first_sums, second_sums] = sums;
    let count = first_sums.len();
    let (first_own, second_own) = own_sums.split_at_mut(count + 1);
    for index in 0..count {
        (first_sums[index], second_sums[index]) =
            (part.load(&first_own[index]), part.load(&second_own[index]));
    }
    let (mut first_total, mut second_total) =
        (part.load(&first_own[count]), part.load(&second_own[count]));

    let neighbours = differences.iter_mut().zip(other_sums.chunks_exact_mut(count + 1));
    for (([first, second], other_sums), &[first_weight, second_weight]) in neighbours.zip(weights) {
        let (first, second) = (first.as_mut(), second.as_mut());
        for index in 0..count {
            let (first, second) = (first[index], second[index]);
            first_sums[index] = first_weight.mul_add_precise(first, first_sums[index]);
            second_sums[index] = second_weight.mul_add_precise(second, second_sums[index]);
            let theirs = (-first_weight).mul_add_precise(first, part.load(&other_sums[index]));
            part.store((-second_weight).mul_add_precise(second, theirs), &mut other_sums[index]);
        }
        first_total += first_weight;
        second_total += second_weight;
        part.store(
            part.load(&other_sums[count]) + first_weight + second_weight,
            &mut other_sums[count],
        );
    }

    for index in 0..count {
        part.store(first_sums[index], &mut first_own[index]);
        part.store(second_sums[index], &mut second_own[index]);
    }
    part.store(first_total, &mut first_own[count]);
    part.store(second_total, &mut second_own[count]);
}
