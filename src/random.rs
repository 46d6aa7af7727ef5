//! Seeded choices, which stay the same whatever other crates do.

/// Steele, Lea and Flood's SplitMix64.
pub(crate) struct Random(pub u64);

impl Random {
    /// A number under `bound`.
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = [(30, 0xbf58_476d_1ce4_e5b9), (27, 0x94d0_49bb_1331_11eb), (31, 1)];
        let bits = mixed
            .into_iter()
            .fold(self.0, |bits, (shift, factor)| (bits ^ bits >> shift).wrapping_mul(factor));
        ((u128::from(bits) * bound as u128) >> 64) as usize
    }

    /// A number from 0 up to 1.
    pub fn uniform(&mut self) -> f32 {
        self.below(1 << 24) as f32 / (1 << 24) as f32
    }

    /// The numbers under `count`, shuffled into near-equal groups.
    pub fn groups(&mut self, count: usize, groups: usize) -> Vec<Vec<u32>> {
        let mut order: Vec<u32> = (0..count as u32).collect();
        (1..count).rev().for_each(|last| order.swap(last, self.below(last + 1)));
        (0..groups.min(count))
            .map(|group| order[group..].iter().copied().step_by(groups).collect())
            .collect()
    }
}
