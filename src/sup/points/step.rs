//! One step of equation 1, and the search for near pairs that it shares with labelling.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};

use super::cloud::Cloud;
use super::index::{Index, LANES, Lanes};
use crate::error::{Error, Result};
use crate::exec::{Exec, dispatch};
use crate::regions::Forest;
use crate::sup::kernel::{Distance, Kernel};

/// Within a task each weight serves both points. Tasks depend on the points alone, so that sums are
/// added in one order on any number of threads.
const MIN_TASK_BLOCKS: usize = 256;
const MAX_TASKS: usize = 64;

pub(super) struct Step<'a, D, K> {
    pub distance: &'a D,
    pub kernel: &'a K,
    pub radius: f64,
    pub temperature: f64,
    /// Points within the radius but farther apart than this have yet to meet.
    pub joined: f64,
}

/// A little more than `radius`, so that exact ties survive scaling and shifting.
pub(super) fn with_slack(radius: f64) -> f64 {
    radius * (1.0 + 1e-9)
}

/// The blocks that have a point within a radius of one point, with their distances.
#[derive(Default)]
struct Near {
    blocks: Vec<usize>,
    lengths: Vec<Lanes>,
    count: usize,
}

#[inline(always)]
fn load<S: Simd>(simd: S, lanes: &Lanes) -> f64x8<S> {
    f64x8::load_array_ref(simd, &lanes.0)
}

impl Near {
    #[inline(always)]
    fn find<S: Simd>(
        &mut self,
        simd: S,
        distance: &impl Distance,
        index: &Index,
        point: &[f64],
        candidates: &[usize],
        radius: f64,
    ) {
        if self.blocks.len() < candidates.len() {
            self.blocks.resize(candidates.len(), 0);
            self.lengths.resize(candidates.len(), Lanes::default());
        }
        let mut count = 0;
        for &block in candidates {
            let others = &index.blocks[block * (point.len() + 1)..][..point.len()];
            let mut length = load(simd, &others[0]) - point[0];
            for total in length.as_mut_slice() {
                *total = distance.term(*total);
            }
            for (other, &own) in others[1..].iter().zip(&point[1..]) {
                let difference = load(simd, other) - own;
                for (total, &difference) in
                    length.as_mut_slice().iter_mut().zip(difference.as_slice())
                {
                    *total = distance.combine(*total, distance.term(difference));
                }
            }
            for total in length.as_mut_slice() {
                *total = distance.finish(*total);
            }
            (self.blocks[count], self.lengths[count].0) = (block, length.into());
            count += usize::from(length.simd_le(radius).any_true());
        }
        self.count = count;
    }
}

impl<D: Distance, K: Kernel> Step<'_, D, K> {
    /// The index's points after the step, and whether any two had yet to meet before it.
    pub fn run(&self, index: &Index, exec: Exec<'_>) -> Result<(Cloud, bool)> {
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
        let have_yet_to_meet = exec
            .map(tasks, |(leaves, sums)| self.pull_leaves(index, leaves, sums, exec))?
            .contains(&true);

        let mut moved = index.cloud.clone();
        for leaf in &index.leaves {
            for (offset, point) in leaf.points.clone().enumerate() {
                let sum = |value: usize| {
                    sums[(leaf.blocks.start + offset / LANES) * stride + value].0[offset % LANES]
                };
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
        Ok((moved, have_yet_to_meet))
    }

    /// Fills the `sums` of a task's `leaves`: weighted differences, and then the total weight.
    fn pull_leaves(
        &self,
        index: &Index,
        leaves: Range<usize>,
        sums: &mut [Lanes],
        exec: Exec<'_>,
    ) -> Result<bool> {
        let (dimensions, reach) = (index.cloud.dimensions, with_slack(self.radius));
        let ours = index.leaves[leaves.start].blocks.start..index.leaves[leaves.end - 1].blocks.end;
        let (mut found, mut candidates, mut near, mut have_yet_to_meet) =
            (Vec::new(), Vec::new(), Near::default(), false);
        for (number, leaf) in leaves.clone().zip(&index.leaves[leaves.clone()]) {
            index.leaves_near(self.distance, leaf, reach, &mut found);
            let unserved = found.iter().filter(|&other| !(leaves.start..number).contains(other));
            candidates.clear();
            candidates.extend(unserved.flat_map(|&other| index.leaves[other].blocks.clone()));

            for (offset, own) in leaf.points.clone().enumerate() {
                let place = (leaf.blocks.start + offset / LANES - ours.start, offset % LANES);
                let pull = Pull {
                    index,
                    own,
                    place,
                    first_block: ours.start,
                    served: leaf.blocks.end..ours.end,
                };
                dispatch!(exec.simd(), simd => {
                    near.find(simd, self.distance, index, index.cloud.point(own), &candidates, reach);
                    have_yet_to_meet |= self.weigh(simd, &mut near.lengths[..near.count]);
                    pull.add(simd, &mut near, dimensions, sums);
                });
            }
            exec.check()?;
        }
        Ok(have_yet_to_meet)
    }

    /// Turns distances into weights, and says whether any was that of a pair yet to meet.
    #[inline(always)]
    fn weigh<S: Simd>(&self, simd: S, values: &mut [Lanes]) -> bool {
        let &Self { kernel, radius, temperature, joined, .. } = self;
        let (zero, mut farthest) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
        for value in values {
            let (length, mut weight) = (load(simd, value), load(simd, value));
            for weight in weight.as_mut_slice() {
                *weight = kernel.weight(crate::math::at_most(*weight, radius), radius, temperature);
            }
            let is_near = length.simd_le(with_slack(radius));
            farthest = farthest.max(is_near.select(length, zero));
            value.0 = is_near.select(weight, zero).into();
        }
        farthest.simd_gt(joined).any_true()
    }
}

/// One point's pull on its neighbours, and theirs on it.
struct Pull<'a> {
    index: &'a Index,
    own: usize,
    /// Its block among the task's sums, and its lane.
    place: (usize, usize),
    first_block: usize,
    /// The blocks that rely on this point for their side of each pair.
    served: Range<usize>,
}

impl Pull<'_> {
    #[inline(always)]
    fn add<S: Simd>(&self, simd: S, near: &mut Near, dimensions: usize, sums: &mut [Lanes]) {
        let (blocks, weights, stride) =
            (&near.blocks[..near.count], &near.lengths[..near.count], dimensions + 1);
        let (point, mass, others) = (
            self.index.cloud.point(self.own),
            self.index.cloud.masses[self.own],
            &self.index.blocks,
        );
        for value in 0..stride {
            // The total weight is the sum of a difference of 1, which has the same sign both ways.
            let (own, sign) = point.get(value).map_or((None, mass), |&own| (Some(own), -mass));
            let mut total = f64x8::splat(simd, 0.0);
            for (&block, weight) in blocks.iter().zip(weights) {
                let pull = match own {
                    Some(own) => {
                        load(simd, weight) * (load(simd, &others[block * stride + value]) - own)
                    }
                    None => load(simd, weight),
                };
                total += pull * load(simd, &others[block * stride + dimensions]);
                if self.served.contains(&block) {
                    let theirs = &mut sums[(block - self.first_block) * stride + value];
                    theirs.0 = (load(simd, theirs) + pull * sign).into();
                }
            }
            let [a, b, c, d, e, f, g, h] = total.to_array();
            sums[self.place.0 * stride + value].0[self.place.1] +=
                ((a + e) + (c + g)) + ((b + f) + (d + h));
        }
    }
}

/// For each of the index's points, the number from 1 of its chain of points within `joined`.
pub(super) fn components(
    index: &Index,
    distance: &impl Distance,
    joined: f64,
    exec: Exec<'_>,
) -> Result<Vec<u32>> {
    let points_of = |leaf: &super::index::Leaf| {
        leaf.points.clone().step_by(LANES).map({
            let end = leaf.points.end;
            move |start| start..end.min(start + LANES)
        })
    };
    let points_of_block: Vec<Range<usize>> = index.leaves.iter().flat_map(points_of).collect();
    let (mut forest, mut found, mut near) =
        (Forest::new(index.cloud.len() as u32), Vec::new(), Near::default());
    for (number, leaf) in index.leaves.iter().enumerate() {
        index.leaves_near(distance, leaf, joined, &mut found);
        let candidates: Vec<usize> = found
            .iter()
            .filter(|&&other| other >= number)
            .flat_map(|&other| index.leaves[other].blocks.clone())
            .collect();
        for own in leaf.points.clone() {
            dispatch!(exec.simd(), simd => near.find(simd, distance, index, index.cloud.point(own), &candidates, joined));
            for (&block, lengths) in near.blocks[..near.count].iter().zip(&near.lengths) {
                for (other, _) in points_of_block[block]
                    .clone()
                    .zip(lengths.0)
                    .filter(|&(_, length)| length <= joined)
                {
                    forest.join(own as u32 + 1, other as u32 + 1);
                }
            }
        }
        exec.check()?;
    }
    Ok(forest.number().0.split_off(1))
}
