//! Regions as polygons.

use std::fmt;
use std::ops::Range;

use ndarray::{ArrayRef, Dimension};

use super::{LabelView, trace};
use crate::control::Control;
use crate::error::{Error, Result};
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
        let mut names = vec![0];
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
                corners.push(linked[index].at);
                index = linked[index].next as usize;
            }
            corners.push(at);
            rings.push(Ring { label: names[piece as usize], piece, corners: start..corners.len() });
        }
        rings.sort_by_key(|ring| (ring.label, ring.piece));
        Ok(Self { shape: [labels.grid.height(), labels.grid.width()], corners, rings })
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
