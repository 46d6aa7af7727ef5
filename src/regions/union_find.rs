//! Union-find: disjoint sets of the numbers 0 to n.

/// Every set's root is its lowest member, so sets are numbered in the order of their first members.
/// Member 0 stands for the left-out pixels.
pub(crate) struct UnionFind {
    parents: Vec<u32>,
}

impl UnionFind {
    pub fn new(last: u32) -> Self {
        Self { parents: (0..=last).collect() }
    }

    /// Rem's algorithm: both paths are climbed together, and spliced on the way.
    #[inline(always)]
    pub fn join(&mut self, a: u32, b: u32) {
        let (mut a, mut b) = (a as usize, b as usize);
        loop {
            let (above_a, above_b) = (self.parents[a], self.parents[b]);
            (a, b) = std::hint::select_unpredictable(above_a > above_b, (a, b), (b, a));
            let (higher, lower) = (above_a.max(above_b), above_a.min(above_b));
            self.parents[a] = lower;
            if (higher == lower) | (higher as usize == a) {
                return;
            }
            a = higher as usize;
        }
    }

    /// The lowest member of `member`'s set. Halves the path to it.
    #[inline(always)]
    pub fn root(&mut self, mut member: u32) -> u32 {
        while self.parents[member as usize] != member {
            self.parents[member as usize] = self.parents[self.parents[member as usize] as usize];
            member = self.parents[member as usize];
        }
        member
    }

    /// Each member's set, numbered from 1 but for that of member 0, and the highest number.
    pub fn number(self) -> (Vec<u32>, u32) {
        let (mut sets, mut count) = (self.parents, 0);
        for member in 1..sets.len() {
            let parent = sets[member] as usize;
            count += u32::from(parent == member);
            sets[member] = std::hint::select_unpredictable(parent == member, count, sets[parent]);
        }
        (sets, count)
    }
}
