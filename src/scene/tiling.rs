//! Where a scene's tiles lie.

use std::ops::Range;

use ndarray::{ArrayRef, Dimension};

use crate::control::Control;
use crate::error::{Error, Result, check_between, check_not_empty, check_shape};
use crate::exec::Exec;
use crate::raster::Raster;
use crate::regions::Totals;

/// Places stay exact in `f64`, and sums of them in `usize`.
const MAX_PIXELS: u128 = if usize::BITS < 64 { (usize::MAX / 4) as u128 } else { 1 << 53 };

/// Equal tiles that cover a scene, in raster order. The last along an axis takes what is left, and is at
/// least as thick as the overlap.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Tiling {
    shape: Vec<usize>,
    sides: Vec<usize>,
    overlap: Vec<usize>,
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Tiling {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(serde::Deserialize)]
        #[serde(rename = "Tiling")]
        struct Unchecked {
            shape: Vec<usize>,
            sides: Vec<usize>,
            overlap: Vec<usize>,
        }
        let Unchecked { shape, sides, overlap } = Unchecked::deserialize(deserializer)?;
        Self::new(&shape, &sides, &overlap).map_err(serde::de::Error::custom)
    }
}

/// One tile of a [`Tiling`]. Its ranges are the scene's indices, along (y, x) or (z, y, x).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tile {
    index: usize,
    core: Vec<Range<usize>>,
    window: Vec<Range<usize>>,
    next: Vec<usize>,
}

/// Refuses all but the shape of an image or volume.
pub(super) fn check_scene(shape: &[usize]) -> Result<()> {
    check_between("the number of axes", shape.len(), 2, 3)?;
    check_not_empty(shape)?;
    match shape.iter().fold(1_u128, |pixels, &extent| pixels.saturating_mul(extent as u128)) {
        ..=MAX_PIXELS => Ok(()),
        found => Err(Error::TooLarge { found, limit: MAX_PIXELS, unit: "pixels" }),
    }
}

/// Numbers for two or three axes as those for three.
pub(super) fn zyx(numbers: &[usize], missing: usize) -> [usize; 3] {
    let mut all = [missing; 3];
    all[3 - numbers.len()..].copy_from_slice(numbers);
    all
}

impl Tiling {
    /// Tiles of these `sides`, or of the `overlap` if that is more.
    ///
    /// # Errors
    /// [`Error::Empty`], [`Error::Shape`] unless all three have one number per axis, [`Error::Parameter`] for
    /// a 0 or unless there are two or three axes, and [`Error::TooLarge`] past 2^53 pixels.
    pub fn new(shape: &[usize], sides: &[usize], overlap: &[usize]) -> Result<Self> {
        check_scene(shape)?;
        for (name, numbers) in [("the tile", sides), ("the overlap", overlap)] {
            if numbers.contains(&0) {
                return Err(Error::parameter(
                    name,
                    format!("{numbers:?}"),
                    "1 or more along each axis",
                ));
            }
            check_shape(name, &[numbers.len()], &[shape.len()])?;
        }
        let overlap = Vec::from_iter(
            overlap.iter().zip(shape).map(|(&overlap, &extent)| overlap.min(extent)),
        );
        let side = |axis: usize| sides[axis].clamp(overlap[axis], shape[axis]);
        Ok(Self { shape: shape.to_vec(), sides: (0..shape.len()).map(side).collect(), overlap })
    }

    /// The scene's shape.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The sides of all tiles but the last along each axis.
    pub fn sides(&self) -> &[usize] {
        &self.sides
    }

    /// How far a tile's window reaches past each of its sides.
    pub fn overlap(&self) -> &[usize] {
        &self.overlap
    }

    /// The number of tiles along each axis.
    pub fn counts(&self) -> Vec<usize> {
        let count = |axis: usize| (self.shape[axis] - self.overlap[axis]) / self.sides[axis] + 1;
        (0..self.shape.len()).map(count).collect()
    }

    /// The number of tiles.
    pub fn count(&self) -> usize {
        self.counts().iter().product()
    }

    /// The tiles in order.
    pub fn tiles(&self) -> impl ExactSizeIterator<Item = Tile> {
        (0..self.count()).map(|index| self.locate(index))
    }

    /// The tile of this `index`.
    ///
    /// # Errors
    /// [`Error::Parameter`] if there is none.
    pub fn tile(&self, index: usize) -> Result<Tile> {
        check_between("the tile", index, 0, self.count() - 1).map(|()| self.locate(index))
    }

    fn locate(&self, index: usize) -> Tile {
        let mut tile = Tile { index, core: Vec::new(), window: Vec::new(), next: Vec::new() };
        let mut stride = self.count();
        for (axis, count) in self.counts().into_iter().enumerate() {
            stride /= count;
            let (place, extent, overlap) =
                (index / stride % count, self.shape[axis], self.overlap[axis]);
            let (start, is_last) = (place * self.sides[axis], place + 1 == count);
            let end = if is_last { extent } else { start + self.sides[axis] };
            tile.core.push(start..end);
            tile.window.push(start.saturating_sub(overlap)..extent.min(end + overlap));
            tile.next.extend((!is_last).then_some(index + stride));
        }
        tile
    }

    /// Measures the tile of this `index` under anyone's labels, given both over its [`window`](Tile::window).
    /// An overlap of 1 is enough. [`Totals::combine`] makes one table of all tiles.
    ///
    /// ```
    /// use modeseg::ndarray::{array, s};
    /// use modeseg::scene::{Tiling, Totals};
    /// use modeseg::{Control, Raster};
    ///
    /// let (labels, counts) = (array![[7_u32, 7, 7, 0]], array![[10_u8, 20, 60, 0]]);
    /// let tiling = Tiling::new(&[1, 4], &[1, 2], &[1, 1])?;
    /// let totals = tiling.tiles().map(|tile| {
    ///     let window = s![.., tile.window()[1].clone()];
    ///     tiling.measure(tile.index(), &labels.slice(window), &Raster::grey(counts.slice(window))?, &Control::new())
    /// });
    /// let table = Totals::combine(totals.collect::<Result<Vec<_>, _>>()?)?;
    /// assert_eq!((table.labels(), table.column("mean_0")), (&[7][..], Some(&[30.0][..])));
    /// # Ok::<(), modeseg::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shape`] unless both have the window's shape, [`Error::Parameter`] if there is no such tile or it
    /// has 2^31 pixels, and [`Error::Cancelled`].
    pub fn measure<L: Copy + Into<u64>, D: Dimension>(
        &self,
        index: usize,
        labels: &ArrayRef<L, D>,
        window: &Raster<'_>,
        control: &Control<'_>,
    ) -> Result<Totals> {
        let tile = self.tile(index)?;
        check_shape("the labels", labels.shape(), &tile.window_shape())?;
        check_shape("the window", window.shape(), labels.shape())?;
        let (labels, core, place) =
            (labels.view().into_dyn(), tile.core_in_window(), [index, self.count()]);
        Exec::run(control, |exec| Totals::of(labels, window, &core, tile.origin(), place, exec))
    }
}

impl Tile {
    /// Its place in the order of the tiles.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The pixels that it gives labels to.
    pub fn core(&self) -> &[Range<usize>] {
        &self.core
    }

    /// The pixels that it reads: the core and the overlap around it.
    pub fn window(&self) -> &[Range<usize>] {
        &self.window
    }

    /// The index of the tile after it along each axis that has one.
    pub fn next(&self) -> &[usize] {
        &self.next
    }

    pub(super) fn window_shape(&self) -> Vec<usize> {
        self.window.iter().map(Range::len).collect()
    }

    pub(super) fn core_in_window(&self) -> Vec<Range<usize>> {
        let ranges = self.core.iter().zip(&self.window);
        ranges.map(|(core, window)| core.start - window.start..core.end - window.start).collect()
    }

    /// Where the window starts, along (z, y, x).
    pub(super) fn origin(&self) -> [usize; 3] {
        zyx(&Vec::from_iter(self.window.iter().map(|range| range.start)), 0)
    }
}
