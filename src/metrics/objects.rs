//! Scores that count the objects on which two labellings agree.

use std::iter::Sum;

use super::contingency::Regions;

/// How well objects on a ground match a reference's. Each score is from 0 to 1, and 1 is best.
///
/// Two objects match if their intersection over union (IoU) is above 0.5, or above 0.75. If neither
/// side has an object every score is 1, and if only one side has, every score is 0.
///
/// The [`Sum`] of several images' scores is their mean. With no image, every score is NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ObjectScores {
    images: f64,
    ap50: f64,
    ap75: f64,
    f1_50: f64,
    f1_75: f64,
    recall50: f64,
    precision50: f64,
}

impl ObjectScores {
    /// Matched / (ours + theirs - matched) at IoU 0.5: the average precision of the benchmarks on
    /// nuclei, which involves no ranking.
    pub fn ap50(&self) -> f64 {
        self.ap50 / self.images
    }

    /// [`ap50`](Self::ap50) at IoU 0.75, which needs closer outlines.
    pub fn ap75(&self) -> f64 {
        self.ap75 / self.images
    }

    /// The harmonic mean of precision and recall at IoU 0.5.
    pub fn f1_50(&self) -> f64 {
        self.f1_50 / self.images
    }

    /// [`f1_50`](Self::f1_50) at IoU 0.75.
    pub fn f1_75(&self) -> f64 {
        self.f1_75 / self.images
    }

    /// The share of the reference's objects that are matched at IoU 0.5.
    pub fn recall50(&self) -> f64 {
        self.recall50 / self.images
    }

    /// The share of the scored labels' objects that are matched at IoU 0.5.
    pub fn precision50(&self) -> f64 {
        self.precision50 / self.images
    }

    pub(super) fn new(regions: &Regions) -> Self {
        let [ours, theirs] = regions.sizes.each_ref().map(|sizes| sizes.len() as f64);
        // Above one half an object has at most one match, so no assignment is needed.
        let [matched50, matched75] = [0.5, 0.75].map(|threshold| {
            regions.overlaps.iter().filter(|overlap| regions.iou(overlap) > threshold).count()
                as f64
        });
        let all = ours + theirs;
        let share = |part: f64, whole: f64| if all == 0.0 { 1.0 } else { part / whole.max(1.0) };
        Self {
            images: 1.0,
            ap50: share(matched50, all - matched50),
            ap75: share(matched75, all - matched75),
            f1_50: share(2.0 * matched50, all),
            f1_75: share(2.0 * matched75, all),
            recall50: share(matched50, theirs),
            precision50: share(matched50, ours),
        }
    }
}

impl Sum for ObjectScores {
    fn sum<I: Iterator<Item = Self>>(scores: I) -> Self {
        scores.fold(Self::default(), |a, b| Self {
            images: a.images + b.images,
            ap50: a.ap50 + b.ap50,
            ap75: a.ap75 + b.ap75,
            f1_50: a.f1_50 + b.f1_50,
            f1_75: a.f1_75 + b.f1_75,
            recall50: a.recall50 + b.recall50,
            precision50: a.precision50 + b.precision50,
        })
    }
}
