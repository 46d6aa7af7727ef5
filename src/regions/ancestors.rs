//! The lowest common ancestor of two leaves of a hierarchy.

/// Which merge unites any two leaves. Each root is hung under that of more leaves, so paths are short.
pub(super) struct CommonAncestors {
    /// The merge that hung a leaf under another, and that other.
    above: Vec<Option<(usize, u32)>>,
}

impl CommonAncestors {
    pub fn new(leaves: u32, merges: impl Iterator<Item = [u32; 2]>) -> Self {
        let entries = leaves as usize + 1;
        let (mut above, mut weights) = (vec![None; entries], vec![1_u32; entries]);
        for (index, merge) in merges.enumerate() {
            let mut roots = merge.map(|mut leaf| {
                while let Some((_, parent)) = above[leaf as usize] {
                    leaf = parent;
                }
                leaf as usize
            });
            roots.sort_by_key(|&root| weights[root]);
            above[roots[0]] = Some((index, roots[1] as u32));
            weights[roots[1]] += weights[roots[0]];
        }
        Self { above }
    }

    pub fn of(&self, [mut a, mut b]: [u32; 2]) -> Option<usize> {
        let mut latest = None;
        while a != b {
            let step = |leaf: u32| self.above[leaf as usize];
            if step(a).is_none() || step(b).is_some_and(|theirs| Some(theirs) < step(a)) {
                (a, b) = (b, a);
            }
            let (merge, parent) = step(a)?;
            (latest, a) = (Some(merge), parent);
        }
        latest
    }
}
