//! The contingency table of two labellings, from which every score follows.

use foldhash::HashMap;

use super::{ObjectScores, Scores};
use crate::error::Result;
use crate::regions::Numbering;

/// How many pixels each pair of our label and their label shares.
pub(crate) struct Contingency {
    /// Each pair once and in order, so that sums over them have the same bits however they came.
    overlaps: Vec<([u32; 2], f64)>,
}

impl Contingency {
    /// Takes pairs in any order, and adds up those that repeat.
    pub fn new(mut overlaps: Vec<([u32; 2], f64)>) -> Self {
        overlaps.retain(|&(_, shared)| shared > 0.0);
        overlaps.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| a.1.total_cmp(&b.1)));
        overlaps.dedup_by(|next, kept| {
            let repeats = next.0 == kept.0;
            if repeats {
                kept.1 += next.1;
            }
            repeats
        });
        Self { overlaps }
    }

    pub(super) fn of_pixels(ours: &[u32], theirs: &[u32]) -> Self {
        let (mut overlaps, mut start) = (HashMap::default(), 0);
        for run in ours.chunk_by(|a, b| a == b) {
            for part in theirs[start..][..run.len()].chunk_by(|a, b| a == b) {
                *overlaps.entry([run[0], part[0]]).or_default() += part.len() as f64;
            }
            start += run.len();
        }
        Self::new(Vec::from_iter(overlaps))
    }

    /// Leaves out the pairs with a 0, and fails if there is no other.
    pub fn scores(&self) -> Result<Scores> {
        let scored = self.overlaps.iter().filter(|(labels, _)| !labels.contains(&0));
        Scores::new(&Regions::new(scored))
    }

    /// Takes 0 for the ground.
    pub fn object_scores(&self) -> ObjectScores {
        ObjectScores::new(&Regions::new(self.overlaps.iter()))
    }
}

/// The table without label 0, with each side's regions indexed from 0.
pub(super) struct Regions {
    /// The sizes of our regions and of theirs: the table's marginals.
    pub sizes: [Vec<f64>; 2],
    pub overlaps: Vec<([usize; 2], f64)>,
}

impl Regions {
    /// Pixels that a region shares with label 0 count towards its size.
    fn new<'a>(pairs: impl Iterator<Item = &'a ([u32; 2], f64)>) -> Self {
        let mut numberings = [Numbering::new(), Numbering::new()];
        let (mut sizes, mut overlaps) = ([Vec::new(), Vec::new()], Vec::new());
        for &(labels, shared) in pairs {
            let indices = [0, 1].map(|side| {
                (labels[side] != 0).then(|| {
                    let index = numberings[side].number(labels[side]) as usize - 1;
                    let sizes = &mut sizes[side];
                    sizes.resize(sizes.len().max(index + 1), 0.0);
                    sizes[index] += shared;
                    index
                })
            });
            if let [Some(our), Some(their)] = indices {
                overlaps.push(([our, their], shared));
            }
        }
        Self { sizes, overlaps }
    }

    /// The intersection over union of an overlap's two regions.
    pub fn iou(&self, &([our, their], shared): &([usize; 2], f64)) -> f64 {
        shared / (self.sizes[0][our] + self.sizes[1][their] - shared)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairs_may_repeat_be_empty_and_come_in_any_order() {
        let pixels = Contingency::of_pixels(&[1, 1, 1, 1, 2, 2, 0], &[5, 5, 5, 0, 5, 3, 3]);
        let pairs = Contingency::new(vec![
            ([2, 5], 1.0),
            ([1, 5], 2.0),
            ([0, 3], 1.0),
            ([9, 9], 0.0),
            ([2, 3], 1.0),
            ([1, 0], 1.0),
            ([1, 5], 1.0),
        ]);
        assert_eq!(pairs.overlaps, pixels.overlaps);
        assert_eq!(pairs.scores().unwrap().rand_f(), 0.6);
        assert_eq!(pairs.object_scores().ap50(), 1.0 / 3.0);
    }
}
