//! Regions as polygons.

use std::fmt;
use std::ops::Range;

use ndarray::{ArrayRef, Dimension};

use super::simplify::Simplified;
use super::{LabelView, trace};
use crate::control::Control;
use crate::error::{Error, Result, check_between};
use crate::exec::Exec;

/// The exact outlines of an image's regions, as polygons with holes.
///
/// Corners are (x, y), and pixel (0, 0) spans from (0, 0) to (1, 1). Polygons are valid by the rules of
/// Simple Features, and two neighbours have the same corners along their border.
///
/// ```
/// use modeseg::{Control, Outlines, ndarray::array};
///
/// let outlines = Outlines::of(&array![[1, 1, 1], [1, 0, 1], [1, 1, 1]], &Control::new())?;
/// let ring = outlines.polygons().next().unwrap();
/// assert_eq!(ring.exterior(), [[0, 0], [3, 0], [3, 3], [0, 3], [0, 0]]);
/// assert_eq!(ring.holes().len(), 1);
/// # Ok::<(), modeseg::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Outlines {
    shape: [usize; 2],
    corners: Vec<[u32; 2]>,
    /// For each corner, whether it must stay when borders are straightened.
    are_fixed: Vec<bool>,
    /// By label and then by piece, each with its exterior first.
    rings: Vec<Ring>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Ring {
    label: u32,
    piece: u32,
    corners: Range<usize>,
}

impl Outlines {
    /// The outlines of anyone's labels, with axes (y, x) and any strides. Label 0 is left out, and a
    /// label in several pieces has a polygon for each. Takes time linear in the pixels.
    ///
    /// # Errors
    /// [`Error::Empty`], [`Error::Parameter`] for a volume or any other number of axes,
    /// [`Error::TooLarge`] for 2^32 corners, and
    /// [`Error::Cancelled`].
    pub fn of<D: Dimension>(labels: &ArrayRef<u32, D>, control: &Control<'_>) -> Result<Self> {
        let labels = LabelView::new(labels)?;
        if labels.grid.depth() > 1 {
            return Err(Error::parameter(
                "the number of slices",
                labels.grid.depth(),
                "1 for outlines",
            ));
        }
        let mut linked = Exec::run(control, |exec| {
            trace::corners(&labels.pieces(exec.part(0.6))?, exec.part(0.4))
        })?;

        let (mut corners, mut rings) = (Vec::with_capacity(linked.len() / 4 * 5), Vec::new());
        let (mut names, mut are_fixed) = (vec![0], Vec::with_capacity(corners.capacity()));
        let ends = [labels.grid.width(), labels.grid.height()].map(|side| [0, side as u32]);
        for first in 0..linked.len() {
            let (trace::Corner { at, region: piece, .. }, start) = (linked[first], corners.len());
            if piece == 0 {
                continue;
            }
            // Pieces are numbered as they are met, at the upper left of their first pixels.
            if piece as usize == names.len() {
                names.push(labels.at((at[1] as usize, at[0] as usize)));
            }
            let mut index = first;
            while std::mem::take(&mut linked[index].region) != 0 {
                let at = linked[index].at;
                corners.push(at);
                are_fixed.push(
                    linked[index].is_junction
                        | (ends[0].contains(&at[0]) & ends[1].contains(&at[1])),
                );
                index = linked[index].next as usize;
            }
            corners.push(at);
            are_fixed.push(are_fixed[start]);
            rings.push(Ring { label: names[piece as usize], piece, corners: start..corners.len() });
        }
        rings.sort_by_key(|ring| (ring.label, ring.piece));
        Ok(Self { shape: [labels.grid.height(), labels.grid.width()], corners, are_fixed, rings })
    }

    /// The same with fewer corners: each border stays within `tolerance` pixels of where it was, though a
    /// corner may move a pixel off it. Neighbours still share their borders, so polygons stay valid, with no gap
    /// or overlap.
    ///
    /// ```
    /// use modeseg::{Control, Outlines, ndarray::Array2};
    ///
    /// let halves = Array2::from_shape_fn((50, 50), |(y, x)| 1 + u32::from(x > y));
    /// let outlines = Outlines::of(&halves, &Control::new())?.simplify(1.0, &Control::new())?;
    /// assert!(outlines.polygons().all(|polygon| polygon.exterior().len() <= 6));
    /// # Ok::<(), modeseg::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Parameter`] unless `tolerance` is from 0 to 10^6, and [`Error::Cancelled`].
    pub fn simplify(&self, tolerance: f64, control: &Control<'_>) -> Result<Self> {
        check_between("the tolerance", tolerance, 0.0, 1e6)?;
        let open = |ring: &Ring| ring.corners.start..ring.corners.end - 1;
        let rings =
            self.rings.iter().map(|ring| (&self.corners[open(ring)], &self.are_fixed[open(ring)]));
        let simplified =
            Exec::run(control, |exec| Simplified::new(self.shape, rings, tolerance, exec))?;
        let (mut corners, mut are_fixed) = (Vec::new(), Vec::new());
        let thin = |ring: &Ring| {
            let place = |index| Some((index, simplified.place_of(self.corners[index])?));
            let (start, kept) = (corners.len(), open(ring).filter_map(place));
            for (index, at) in kept.clone().chain(kept.take(1)) {
                corners.push(at);
                are_fixed.push(self.are_fixed[index]);
            }
            Ring { corners: start..corners.len(), ..*ring }
        };
        let rings = self.rings.iter().map(thin).collect();
        Ok(Self { shape: self.shape, corners, are_fixed, rings })
    }

    /// The image's (y, x).
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// The polygons by rising label. A [`Segmentation`](crate::Segmentation) has one per region.
    pub fn polygons(&self) -> impl Iterator<Item = Polygon<'_>> + Clone {
        self.rings
            .chunk_by(|a, b| a.piece == b.piece)
            .map(|rings| Polygon { corners: &self.corners, rings })
    }
}

impl fmt::Debug for Outlines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.polygons()).finish()
    }
}

/// One connected piece of a region. Each of its rings ends with its first corner again.
#[derive(Clone, Copy)]
pub struct Polygon<'a> {
    corners: &'a [[u32; 2]],
    rings: &'a [Ring],
}

impl<'a> Polygon<'a> {
    /// Its region's label.
    pub fn label(self) -> u32 {
        self.rings[0].label
    }

    /// The outer ring. Its signed area is positive, so with y downward it runs clockwise.
    pub fn exterior(self) -> &'a [[u32; 2]] {
        &self.corners[self.rings[0].corners.clone()]
    }

    /// The inner rings, which run the other way.
    pub fn holes(self) -> impl ExactSizeIterator<Item = &'a [[u32; 2]]> + Clone {
        self.rings[1..].iter().map(move |ring| &self.corners[ring.corners.clone()])
    }
}

impl fmt::Debug for Polygon<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Polygon")
            .field("label", &self.label())
            .field("exterior", &self.exterior())
            .field("holes", &self.holes().collect::<Vec<_>>())
            .finish()
    }
}
