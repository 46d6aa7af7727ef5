//! Scores of a segmentation against one or many references.
//!
//! **Label 0** in either array means "left out": such a pixel is not scored against that reference.
//! Add 1 to labels that count from 0. Labels need not be connected or consecutive.
//!
//! ```
//! use modeseg::{metrics, ndarray::array};
//!
//! let labels = array![[1_u32, 1, 2, 2]];
//! let people = [array![[5_u32, 5, 3, 3]], array![[1, 1, 1, 1]]];
//! let scores = metrics::score(&labels, &people)?;
//! assert_eq!((scores.vi(), scores.covering(), scores.ari()), (0.5, 0.75, 0.5));
//! # Ok::<(), modeseg::Error>(())
//! ```

use std::iter::Sum;

use foldhash::HashMap;
use ndarray::{ArrayBase, ArrayRef, Data, Dimension};

use crate::error::{Error, Result, check_not_empty, check_shape};
use crate::regions::Numbering;

/// Scores as the Berkeley benchmark defines them, averaged over the references.
///
/// The [`Sum`] of several images' scores is that of the data set: covering is pooled by area, and
/// the others are averaged over the images. With no image, every score is NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scores {
    images: f64,
    pri: f64,
    vi: f64,
    ari: f64,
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
}

impl Sum for Scores {
    fn sum<I: Iterator<Item = Self>>(scores: I) -> Self {
        scores.fold(Self::default(), |a, b| Self {
            images: a.images + b.images,
            pri: a.pri + b.pri,
            vi: a.vi + b.vi,
            ari: a.ari + b.ari,
            covered: a.covered + b.covered,
            area: a.area + b.area,
        })
    }
}

/// Scores `labels` against each of `references`, in time about linear in the pixels.
///
/// # Errors
/// [`Error::Empty`] for an empty array, [`Error::Shape`] if shapes differ, and [`Error::NoValues`]
/// if there is no reference, or one has no labelled pixel in common with `labels`.
pub fn score<'a, D: Dimension, S: Data<Elem = u32> + 'a, E: Dimension + 'a>(
    labels: &ArrayRef<u32, D>,
    references: impl IntoIterator<Item = &'a ArrayBase<S, E>>,
) -> Result<Scores> {
    check_not_empty(labels.shape())?;
    let ours = labels.as_standard_layout();
    let each = references.into_iter().map(|reference| {
        check_shape("a reference", reference.shape(), labels.shape())?;
        let theirs = reference.as_standard_layout();
        compare(&overlaps(
            ours.as_slice().unwrap_or_default(),
            theirs.as_slice().unwrap_or_default(),
        ))
    });
    match each.sum::<Result<Scores>>()? {
        Scores { images: 0.0, .. } => Err(Error::NoValues { what: "the list of references" }),
        all => Ok(Scores { images: 1.0, pri: all.pri(), vi: all.vi(), ari: all.ari(), ..all }),
    }
}

/// How many pixels each pair of labels shares, in the order of the pairs.
fn overlaps(ours: &[u32], theirs: &[u32]) -> Vec<([u32; 2], f64)> {
    let (mut overlaps, mut start) = (HashMap::default(), 0);
    for run in ours.chunk_by(|a, b| a == b) {
        for part in theirs[start..][..run.len()].chunk_by(|a, b| a == b) {
            if run[0] != 0 && part[0] != 0 {
                *overlaps.entry([run[0], part[0]]).or_default() += part.len() as f64;
            }
        }
        start += run.len();
    }
    let mut overlaps = Vec::from_iter(overlaps);
    overlaps.sort_unstable_by_key(|&(labels, _)| labels);
    overlaps
}

/// The size of each region on one `side`, and which of them each overlap lies in.
fn regions(overlaps: &[([u32; 2], f64)], side: usize) -> (Vec<f64>, Vec<usize>) {
    let (mut numbering, mut sizes) = (Numbering::new(), Vec::new());
    let indices = overlaps.iter().map(|(labels, shared)| {
        let index = numbering.number(labels[side]) as usize - 1;
        sizes.resize(sizes.len().max(index + 1), 0.0);
        sizes[index] += shared;
        index
    });
    let indices = indices.collect();
    (sizes, indices)
}

fn compare(overlaps: &[([u32; 2], f64)]) -> Result<Scores> {
    if overlaps.is_empty() {
        return Err(Error::NoValues { what: "the overlap of the labels and a reference" });
    }
    let [(ours, in_our), (theirs, in_their)] = [0, 1].map(|side| regions(overlaps, side));
    let area: f64 = ours.iter().sum();

    let (mut vi, mut best) = (0.0, vec![0.0_f64; theirs.len()]);
    for ((&(_, shared), our), their) in overlaps.iter().zip(in_our).zip(in_their) {
        vi += shared / area * (ours[our] / shared * theirs[their] / shared).log2();
        best[their] = best[their].max(shared / (ours[our] + theirs[their] - shared));
    }
    let covered = best.iter().zip(&theirs).map(|(best, size)| size * best).sum();

    let pairs = |size: &f64| size * (size - 1.0) / 2.0;
    let [in_ours, in_theirs]: [f64; 2] =
        [&ours, &theirs].map(|sizes| sizes.iter().map(pairs).sum());
    let disagreements =
        in_ours + in_theirs - 2.0 * overlaps.iter().map(|(_, shared)| pairs(shared)).sum::<f64>();
    let by_chance = in_ours + in_theirs - 2.0 * in_ours * in_theirs / pairs(&area);
    let is_same = overlaps.len() == ours.len() && overlaps.len() == theirs.len();
    let agreement = |most: f64| if is_same { 1.0 } else { 1.0 - disagreements / most };
    Ok(Scores {
        images: 1.0,
        pri: agreement(pairs(&area)),
        vi,
        ari: agreement(by_chance),
        covered,
        area,
    })
}
