//! One step of equation 1, and the clusters that the final points form.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};

use super::cloud::Cloud;
use super::index::{Index, LANES, Lanes, Leaf};
use super::near::Near;
use crate::error::{Error, Result};
use crate::exec::lanes::with_channels;
use crate::exec::{Exec, dispatch};
use crate::math::at_most;
use crate::regions::UnionFind;
use crate::sup::kernel::{Distance, Kernel, Real};

/// Within a task each weight serves both points. Tasks depend on the points alone, so that sums are
/// added in one order on any number of threads.
const MIN_TASK_BLOCKS: usize = 768;
const MAX_TASKS: usize = 64;
/// Lengths whose squares and cubes are well within `f32`.
const SINGLE_SCALES: Range<f64> = 1e-6..1e6;

pub(super) struct Step<'a, D, K> {
    pub distance: &'a D,
    pub kernel: &'a K,
    pub radius: f64,
    pub temperature: f64,
    /// A pair within the radius but farther apart than this has not converged.
    pub joined: f64,
    /// Whether weights need `f64`. The error of `f32` is a tenth of the default tolerance.
    pub is_precise: bool,
}

/// An index's points after a step.
pub(super) struct Moved {
    pub cloud: Cloud,
    /// Whether any pair was unconverged before it.
    pub is_unconverged: bool,
    /// Which points had no other within the radius, and so have not moved.
    pub are_alone: Vec<bool>,
}

/// A little more than `radius`, so that exact ties survive scaling and shifting.
pub(super) fn with_slack(radius: f64) -> f64 {
    radius * (1.0 + 1e-9)
}

impl<D: Distance, K: Kernel> Step<'_, D, K> {
    pub fn run(&self, index: &Index, exec: Exec<'_>) -> Result<Moved> {
        let (dimensions, stride) = (index.cloud.dimensions, index.cloud.dimensions + 1);
        let mut sums = vec![Lanes::default(); index.blocks.len()];
        let size = MIN_TASK_BLOCKS.max(sums.len() / stride / MAX_TASKS);
        let (mut rest, mut first, mut tasks) = (&mut sums[..], 0, Vec::new());
        for leaves in index.leaves.chunk_by(|a, b| a.blocks.start / size == b.blocks.start / size) {
            let blocks: usize = leaves.iter().map(|leaf| leaf.blocks.len()).sum();
            tasks.extend(
                rest.split_off_mut(..blocks * stride)
                    .map(|sums| (first..first + leaves.len(), sums)),
            );
            first += leaves.len();
        }
        let (are_unconverged, have_company): (Vec<_>, Vec<_>) = exec
            .map(tasks, |(leaves, sums)| self.accumulate_leaves(index, leaves, sums, exec))?
            .into_iter()
            .unzip();
        let have_company = have_company.concat();

        let (mut moved, mut are_alone) = (index.cloud.clone(), Vec::new());
        for leaf in &index.leaves {
            for (offset, point) in leaf.points.clone().enumerate() {
                let (block, lane) = (leaf.blocks.start + offset / LANES, offset % LANES);
                let sum = |value: usize| sums[block * stride + value].0[lane];
                are_alone.push(have_company[block] >> lane & 1 == 0);
                if !(sum(dimensions) > 0.0 && sum(dimensions).is_finite()) {
                    return Err(Error::parameter(
                        "a total weight from the kernel",
                        sum(dimensions),
                        "positive and finite",
                    ));
                }
                (0..dimensions).for_each(|axis| {
                    moved.coordinates[point * dimensions + axis] += sum(axis) / sum(dimensions)
                });
            }
        }
        Ok(Moved { cloud: moved, is_unconverged: are_unconverged.contains(&true), are_alone })
    }

    /// Fills the `sums` of a task's `leaves`: weighted differences, and then the total weight. Says whether
    /// any pair was unconverged, and gives each block a bit for each point that has a neighbour.
    fn accumulate_leaves(
        &self,
        index: &Index,
        leaves: Range<usize>,
        sums: &mut [Lanes],
        exec: Exec<'_>,
    ) -> Result<(bool, Vec<u8>)> {
        let reach = with_slack(self.radius);
        let ours = index.leaves[leaves.start].blocks.start..index.leaves[leaves.end - 1].blocks.end;
        let (mut found, mut candidates, mut near, mut is_unconverged) =
            (Vec::new(), Vec::new(), Near::new(self.distance, reach), false);
        let (mut have_company, limit) = (vec![0; ours.len()], near.limit);
        let (mut singles, mut doubles) = (Vec::new(), Vec::new());
        let are_compact = Vec::from_iter(
            index.leaves[leaves.clone()]
                .iter()
                .map(|leaf| index.is_compact(self.distance, leaf, reach)),
        );
        let is_single = !self.is_precise
            && [self.radius, self.temperature, limit.sqrt()]
                .iter()
                .all(|scale| SINGLE_SCALES.contains(scale));
        for (number, leaf) in leaves.clone().zip(&index.leaves[leaves.clone()]) {
            index.leaves_near(self.distance, leaf, reach, &mut found);
            // Two points that were alone have not moved, so they are still apart.
            found.retain(|&other| {
                other == number || !(leaf.is_alone && index.leaves[other].is_alone)
            });
            let unserved = found.iter().filter(|&other| !(leaves.start..number).contains(other));
            // In a compact leaf every point has company, and in a dense cloud nearly all leaves are.
            let is_compact =
                |&other: &usize| !leaves.contains(&other) || are_compact[other - leaves.start];
            let is_accompanied = |&other: &usize| {
                let Leaf { blocks, points, .. } = &index.leaves[other];
                let bits = have_company[blocks.start - ours.start..blocks.end - ours.start].iter();
                bits.map(|bits: &u8| bits.count_ones() as usize).sum::<usize>() >= points.len()
            };
            let may_be_alone =
                !found.iter().all(|other| is_compact(other) || is_accompanied(other));
            if is_compact(&number) {
                have_company[leaf.blocks.start - ours.start..leaf.blocks.end - ours.start]
                    .fill(u8::MAX);
            }
            candidates.clear();
            candidates.extend(unserved.flat_map(|&other| index.leaves[other].blocks.clone()));

            for (offset, own) in leaf.points.clone().enumerate() {
                let place = (leaf.blocks.start + offset / LANES - ours.start, offset % LANES);
                let accumulator = Accumulator {
                    index,
                    own,
                    place,
                    first_block: ours.start,
                    served: leaf.blocks.end..ours.end,
                };
                dispatch!(exec.simd(), simd => {
                    let (blocks, weights, masks) = near.find(simd, self.distance, index, own, &candidates);
                    is_unconverged |= match is_single {
                        true => self.weigh::<f32, _>(simd, limit, weights, &mut singles),
                        false => self.weigh::<f64, _>(simd, limit, weights, &mut doubles),
                    };
                    accumulator.add(simd, blocks, weights, sums);
                    if may_be_alone {
                        accumulator.note_company(blocks, masks, &mut have_company);
                    }
                });
            }
            exec.check()?;
        }
        Ok((is_unconverged, have_company))
    }

    /// Turns totals of terms into weights, which are 0 beyond the total `limit`. Says whether any was that of an
    /// unconverged pair. Short loops overlap their iterations better than one long one.
    #[inline(always)]
    fn weigh<F: Real, S: Simd>(
        &self,
        simd: S,
        limit: f64,
        values: &mut [Lanes],
        scratch: &mut Vec<[F; LANES]>,
    ) -> bool {
        let &Self { distance, kernel, joined, .. } = self;
        let (radius, temperature) = (F::of(self.radius), F::of(self.temperature));
        let (zero, mut farthest) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
        scratch.resize(scratch.len().max(values.len()), [F::zero(); LANES]);
        let scratch = &mut scratch[..values.len()];
        for (own, value) in scratch.iter_mut().zip(&*values) {
            let total = value.load(simd).simd_le(limit).select(value.load(simd), zero);
            farthest = farthest.max(total);
            own.iter_mut().zip(total.as_slice()).for_each(|(own, &total)| *own = F::of(total));
        }
        scratch.as_flattened_mut().iter_mut().for_each(|own| *own = distance.finish(*own));
        for own in scratch.as_flattened_mut() {
            *own = kernel.weight(at_most(*own, radius), radius, temperature);
        }
        for (own, value) in scratch.iter().zip(values) {
            let mut weight = zero;
            weight
                .as_mut_slice()
                .iter_mut()
                .zip(own)
                .for_each(|(weight, &own)| *weight = own.into());
            value.0 = value.load(simd).simd_le(limit).select(weight, zero).into();
        }
        distance.finish(farthest.reduce_max()) > joined
    }
}

/// One point's influence on its neighbours, and theirs on it.
struct Accumulator<'a> {
    index: &'a Index,
    own: usize,
    /// Its block among the task's sums, and its lane.
    place: (usize, usize),
    first_block: usize,
    /// The blocks that rely on this point for their side of each pair.
    served: Range<usize>,
}

/// Axes whose sums are kept in registers together.
const AXES: usize = 5;

impl Accumulator<'_> {
    #[inline(always)]
    fn add<S: Simd>(&self, simd: S, blocks: &[usize], weights: &[Lanes], sums: &mut [Lanes]) {
        let dimensions = self.index.cloud.dimensions;
        for first in (0..dimensions).step_by(AXES) {
            let count = AXES.min(dimensions - first);
            with_channels!(count, self.add_axes(simd, first, count, blocks, weights, sums));
        }
    }

    #[inline(always)]
    fn note_company(&self, blocks: &[usize], masks: &[u8], have_company: &mut [u8]) {
        let ((own_block, lane), mut others) = (self.place, 0);
        for (&block, &mask) in blocks.iter().zip(masks) {
            let block = block.wrapping_sub(self.first_block);
            let mask = mask & !(u8::from(block == own_block) << lane);
            others |= mask;
            if let Some(theirs) = have_company.get_mut(block) {
                *theirs |= mask;
            }
        }
        have_company[own_block] |= u8::from(others != 0) << lane;
    }

    /// Adds the differences along `count` axes, and with the first axes the weights too.
    #[inline(always)]
    fn add_axes<S: Simd>(
        &self,
        simd: S,
        first: usize,
        count: usize,
        blocks: &[usize],
        weights: &[Lanes],
        sums: &mut [Lanes],
    ) {
        let (&Self { index, own, place, first_block, .. }, served) = (self, self.served.clone());
        let (dimensions, all, mass) =
            (index.cloud.dimensions, &index.blocks[..], index.cloud.masses[own]);
        let zero = f64x8::splat(simd, 0.0);
        let (mut point, mut totals, mut total_weight) = ([zero; AXES], [zero; AXES], zero);
        for (point, &value) in point[..count].iter_mut().zip(&index.cloud.point(own)[first..]) {
            *point = f64x8::splat(simd, value);
        }
        // Both rows start at the first axis, and end with the mass or the total weight.
        let (stride, last) = (dimensions + 1, (dimensions - first).max(count));
        for (&block, weight) in blocks.iter().zip(weights) {
            let (others, weight) = (&all[block * stride + first..][..=last], weight.load(simd));
            let (on_own, on_others, mut differences) =
                (weight * others[last].load(simd), weight * mass, [zero; AXES]);
            for axis in 0..count {
                differences[axis] = others[axis].load(simd) - point[axis];
                totals[axis] = on_own.mul_add_precise(differences[axis], totals[axis]);
            }
            total_weight += on_own;
            if served.contains(&block) {
                let theirs = &mut sums[(block - first_block) * stride + first..][..=last];
                for axis in 0..count {
                    theirs[axis].0 = (-on_others)
                        .mul_add_precise(differences[axis], theirs[axis].load(simd))
                        .into();
                }
                if first == 0 {
                    theirs[last].0 = (theirs[last].load(simd) + on_others).into();
                }
            }
        }
        let ours = &mut sums[place.0 * stride + first..][..=last];
        for axis in 0..count {
            ours[axis].0[place.1] += sum_lanes(totals[axis].into());
        }
        if first == 0 {
            ours[last].0[place.1] += sum_lanes(total_weight.into());
        }
    }
}

#[inline(always)]
fn sum_lanes([a, b, c, d, e, f, g, h]: [f64; LANES]) -> f64 {
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// For each of the index's points, its connected component, from 1, under links of up to `joined`.
pub(super) fn components(
    index: &Index,
    distance: &impl Distance,
    joined: f64,
    exec: Exec<'_>,
) -> Result<Vec<u32>> {
    let points_of = |&Leaf { points: Range { start, end }, .. }| {
        (start..end).step_by(LANES).map(move |first| first..end.min(first + LANES))
    };
    let points_of_block: Vec<Range<usize>> = index.leaves.iter().flat_map(points_of).collect();
    let (mut sets, mut found, mut near) =
        (UnionFind::new(index.cloud.len() as u32), Vec::new(), Near::new(distance, joined));

    for (number, leaf) in index.leaves.iter().enumerate() {
        index.leaves_near(distance, leaf, joined, &mut found);
        let candidates: Vec<usize> = found
            .iter()
            .filter(|&&other| other >= number)
            .flat_map(|&other| index.leaves[other].blocks.clone())
            .collect();
        for own in leaf.points.clone() {
            let (blocks, _, masks) =
                dispatch!(exec.simd(), simd => near.find(simd, distance, index, own, &candidates));
            for (&block, mask) in blocks.iter().zip(masks) {
                let others = points_of_block[block].clone().zip(0..);
                for (other, _) in others.filter(|(_, lane)| mask >> lane & 1 == 1) {
                    sets.join(own as u32 + 1, other as u32 + 1);
                }
            }
        }
        exec.check()?;
    }
    Ok(sets.number().0.split_off(1))
}
