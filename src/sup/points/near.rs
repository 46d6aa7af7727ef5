//! Finds the blocks that have a point within a radius of one point.

use fearless_simd::{f64x8, prelude::*};

use super::index::{Index, Lanes};
use crate::exec::lanes::with_channels;
use crate::sup::kernel::Distance;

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

    /// Those of the `candidates`, each with its points' totals of terms, and a bit for each that is near.
    #[inline(always)]
    pub fn find<S: Simd>(
        &mut self,
        simd: S,
        distance: &impl Distance,
        index: &Index,
        own: usize,
        candidates: &[usize],
    ) -> (&[usize], &mut [Lanes], &[u8]) {
        if self.blocks.len() < candidates.len() {
            self.blocks.resize(candidates.len(), 0);
            self.totals.resize(candidates.len(), Lanes::default());
            self.masks.resize(candidates.len(), 0);
        }
        let (blocks, totals, masks, limit) = (
            &mut self.blocks[..candidates.len()],
            &mut self.totals[..candidates.len()],
            &mut self.masks[..candidates.len()],
            self.limit,
        );
        let (point, all, mut count) = (index.cloud.point(own), &index.blocks[..], 0);
        let dimensions = point.len();
        with_channels!(
            dimensions,
            for pair in candidates.chunks(2) {
                // Two blocks at once keep the adder busy. A last odd one is measured twice, and kept once.
                let rows = [pair[0], pair[pair.len() - 1]].map(
                    #[inline(always)]
                    |block| &all[block * (dimensions + 1)..][..dimensions],
                );
                let both = total_terms(simd, distance, &point[..dimensions], rows);
                for (side, total) in both.into_iter().enumerate() {
                    if let Some(&block) = pair.get(side) {
                        let mask = total.simd_le(limit).to_bitmask() as u8;
                        (blocks[count], totals[count].0, masks[count]) =
                            (block, total.into(), mask);
                        count += usize::from(mask != 0);
                    }
                }
            }
        );
        (&blocks[..count], &mut totals[..count], &masks[..count])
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
