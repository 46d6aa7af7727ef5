//! Finds the blocks that have a point within a radius of one point.

use fearless_simd::{f64x8, prelude::*};

use super::index::{Index, Lanes};
use crate::exec::lanes::with_channels;
use crate::sup::kernel::Distance;

/// One block in this many may be kept though it has no near point.
const BLOCKS_PER_FAR: usize = 6;

pub(super) struct Near {
    /// The largest total of terms whose distance is within the radius. Testing that, and not the
    /// distance, spares the search a square root.
    pub limit: f64,
    blocks: Vec<usize>,
    totals: Vec<Lanes>,
    masks: Vec<u8>,
}

impl Near {
    pub fn new(distance: &impl Distance, radius: f64) -> Self {
        // Positive floats are ordered like their bits, so this is a bisection.
        let is_within = |bits: u64| distance.finish(f64::from_bits(bits)) <= radius;
        let bits = (0..63)
            .rev()
            .fold(0, |bits, bit| if is_within(bits | 1 << bit) { bits | 1 << bit } else { bits });
        Self {
            limit: f64::from_bits(bits),
            blocks: Vec::new(),
            totals: Vec::new(),
            masks: Vec::new(),
        }
    }

    /// The `candidates` that have a near point, and perhaps a few others. Each comes with its points' totals of
    /// terms, and a bit for each that is near.
    #[inline(always)]
    pub fn find<S: Simd>(
        &mut self,
        simd: S,
        distance: &impl Distance,
        index: &Index,
        own: usize,
        candidates: &[usize],
    ) -> (&[usize], &mut [Lanes], &[u8]) {
        // Two blocks at once keep the adder busy, so a last odd one is measured twice.
        let (count, even) = (candidates.len(), candidates.len().next_multiple_of(2));
        self.blocks.clear();
        self.blocks.extend_from_slice(candidates);
        self.blocks.resize(even, candidates.last().copied().unwrap_or(0));
        if self.totals.len() < even {
            self.totals.resize(even, Lanes::default());
            self.masks.resize(even, 0);
        }
        let (blocks, totals, masks) =
            (&mut self.blocks[..even], &mut self.totals[..even], &mut self.masks[..even]);
        let (point, all, limit) = (index.cloud.point(own), &index.blocks[..], self.limit);
        let dimensions = point.len();
        let results = totals.as_chunks_mut::<2>().0.iter_mut().zip(masks.as_chunks_mut::<2>().0);
        with_channels!(
            dimensions,
            for (&[first, second], (totals, masks)) in blocks.as_chunks().0.iter().zip(results) {
                let row = |block: usize| {
                    &all[block * (dimensions + 1)..block * (dimensions + 1) + dimensions]
                };
                let both =
                    total_terms(simd, distance, &point[..dimensions], [row(first), row(second)]);
                for side in 0..2 {
                    totals[side].0 = both[side].into();
                    masks[side] = both[side].simd_le(limit).to_bitmask() as u8;
                }
            }
        );

        // In a dense cloud, weighing the few far blocks is quicker than dropping them.
        let mut kept = count;
        if masks.iter().map(|&mask| u32::from(mask == 0)).sum::<u32>() as usize
            > count / BLOCKS_PER_FAR
        {
            kept = 0;
            for at in 0..count {
                let mask = masks[at];
                (blocks[kept], totals[kept], masks[kept]) = (blocks[at], totals[at], mask);
                kept += usize::from(mask != 0);
            }
        }
        (&blocks[..kept], &mut totals[..kept], &masks[..kept])
    }
}

#[inline(always)]
fn total_terms<S: Simd>(
    simd: S,
    distance: &impl Distance,
    point: &[f64],
    others: [&[Lanes]; 2],
) -> [f64x8<S>; 2] {
    let mut totals = [others[0][0].load(simd) - point[0], others[1][0].load(simd) - point[0]];
    for total in &mut totals {
        total.as_mut_slice().iter_mut().for_each(|total| *total = distance.term(*total));
    }
    for ((first, second), &own) in others[0][1..].iter().zip(&others[1][1..]).zip(&point[1..]) {
        for (total, other) in totals.iter_mut().zip([first, second]) {
            let difference = other.load(simd) - own;
            for (total, &difference) in total.as_mut_slice().iter_mut().zip(difference.as_slice()) {
                *total = distance.combine(*total, distance.term(difference));
            }
        }
    }
    totals
}
