//! Scores that compare two partitions of the pixels.

use std::iter::Sum;

use super::contingency::Regions;
use crate::error::{Error, Result};
use crate::math::log2_f64;

/// The Berkeley benchmark's scores and two more of the Rand family, averaged over the references.
///
/// The [`Sum`] of several images' scores is that of the data set: covering is pooled by area, and
/// the others are averaged over the images. With no image, every score is NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scores {
    images: f64,
    pri: f64,
    vi: f64,
    ari: f64,
    rand_f: f64,
    covered: f64,
    area: f64,
}

impl Scores {
    /// The probabilistic Rand index: the share of pixel pairs on which both agree. 1 is best.
    pub fn pri(&self) -> f64 {
        self.pri / self.images
    }

    /// The variation of information, in bits. 0 is best.
    pub fn vi(&self) -> f64 {
        self.vi / self.images
    }

    /// The mean, by area, of each reference region's best intersection over union. 1 is best.
    pub fn covering(&self) -> f64 {
        self.covered / self.area
    }

    /// The adjusted Rand index. 1 is best, and chance gives 0.
    pub fn ari(&self) -> f64 {
        self.ari / self.images
    }

    /// The Rand F-score: the harmonic mean of the precision and recall of the pixel pairs that share
    /// a region. It is 1 minus the adapted Rand error, and 1 if neither side has such a pair.
    pub fn rand_f(&self) -> f64 {
        self.rand_f / self.images
    }

    pub(super) fn new(regions: &Regions) -> Result<Self> {
        let Regions { sizes: [ours, theirs], overlaps } = regions;
        if overlaps.is_empty() {
            return Err(Error::NoValues { what: "the overlap of the labels and a reference" });
        }
        let area: f64 = ours.iter().sum();

        let (mut vi, mut best) = (0.0, vec![0.0_f64; theirs.len()]);
        for overlap @ &([our, their], shared) in overlaps {
            vi += shared / area * log2_f64(ours[our] / shared * theirs[their] / shared);
            best[their] = best[their].max(regions.iou(overlap));
        }
        let covered = best.iter().zip(theirs).map(|(best, size)| size * best).sum();

        let pairs = |size: &f64| size * (size - 1.0) / 2.0;
        let [in_ours, in_theirs]: [f64; 2] =
            [ours, theirs].map(|sizes| sizes.iter().map(pairs).sum());
        let in_both: f64 = overlaps.iter().map(|(_, shared)| pairs(shared)).sum();
        let disagreements = in_ours + in_theirs - 2.0 * in_both;
        let by_chance = in_ours + in_theirs - 2.0 * in_ours * in_theirs / pairs(&area);
        let is_same = overlaps.len() == ours.len() && overlaps.len() == theirs.len();
        let agreement = |most: f64| if is_same { 1.0 } else { 1.0 - disagreements / most };
        Ok(Self {
            images: 1.0,
            pri: agreement(pairs(&area)),
            vi,
            ari: agreement(by_chance),
            rand_f: agreement(in_ours + in_theirs),
            covered,
            area,
        })
    }

    /// Makes the sum over one image's references count as one image, unless there was none.
    pub(super) fn into_one_image(self) -> Option<Self> {
        let (pri, vi, ari, rand_f) = (self.pri(), self.vi(), self.ari(), self.rand_f());
        (self.images > 0.0).then_some(Self { images: 1.0, pri, vi, ari, rand_f, ..self })
    }
}

impl Sum for Scores {
    fn sum<I: Iterator<Item = Self>>(scores: I) -> Self {
        scores.fold(Self::default(), |a, b| Self {
            images: a.images + b.images,
            pri: a.pri + b.pri,
            vi: a.vi + b.vi,
            ari: a.ari + b.ari,
            rand_f: a.rand_f + b.rand_f,
            covered: a.covered + b.covered,
            area: a.area + b.area,
        })
    }
}
