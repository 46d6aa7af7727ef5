//! Scores of a segmentation against one or many references.
//!
//! For [`score`], **label 0** in either array means "left out": such a pixel is not scored against
//! that reference. Add 1 to labels that count from 0. For [`score_objects`], 0 is the ground.
//! Labels need not be connected or consecutive.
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

mod contingency;
mod objects;
mod partitions;

use ndarray::{ArrayBase, ArrayRef, Data, Dimension};

pub(crate) use self::contingency::Contingency;
pub use self::objects::ObjectScores;
pub use self::partitions::Scores;
use crate::error::{Error, Result, check_not_empty, check_shape};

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
    let each = references.into_iter().map(|reference| tabulate(&ours, reference)?.scores());
    let all = each.sum::<Result<Scores>>()?;
    all.into_one_image().ok_or(Error::NoValues { what: "the list of references" })
}

/// Matches the objects of `labels` with those of `reference`. In both, 0 is the ground.
///
/// ```
/// use modeseg::{metrics, ndarray::array};
///
/// // The first object is found, and the second is missed.
/// let scores = metrics::score_objects(&array![[4, 4, 0, 0, 0]], &array![[1, 1, 1, 0, 2]])?;
/// assert_eq!((scores.ap50(), scores.precision50(), scores.ap75()), (0.5, 1.0, 0.0));
/// # Ok::<(), modeseg::Error>(())
/// ```
///
/// # Errors
/// [`Error::Empty`] for an empty array, and [`Error::Shape`] if shapes differ.
pub fn score_objects<D: Dimension, E: Dimension>(
    labels: &ArrayRef<u32, D>,
    reference: &ArrayRef<u32, E>,
) -> Result<ObjectScores> {
    check_not_empty(labels.shape())?;
    Ok(tabulate(labels, reference)?.object_scores())
}

fn tabulate<D: Dimension, E: Dimension>(
    labels: &ArrayRef<u32, D>,
    reference: &ArrayRef<u32, E>,
) -> Result<Contingency> {
    check_shape("a reference", reference.shape(), labels.shape())?;
    let (ours, theirs) = (labels.as_standard_layout(), reference.as_standard_layout());
    Ok(Contingency::of_pixels(
        ours.as_slice().unwrap_or_default(),
        theirs.as_slice().unwrap_or_default(),
    ))
}
