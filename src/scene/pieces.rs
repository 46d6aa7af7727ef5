//! What is kept of a segmented tile.

use std::fmt;
use std::ops::Range;

use ndarray::{ArrayD, ArrayViewD, Slice};
use num_traits::PrimInt;

use super::seams::Contact;
use super::{Numbers, Tile};
use crate::error::{Error, Result};
use crate::exec::Exec;
use crate::regions::{LabelView, Runs, borders};

/// Two tiles are compared up to the overlap over this number from their seam. Further out, one of them sees too
/// little.
const STRIP_DIVISOR: usize = 6;

/// The connected pieces of regions in a tile's core, in run-length encoding.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Pieces {
    tile: usize,
    runs: Runs,
}

/// A tile's regions along its seams.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Edges {
    pub(super) tile: usize,
    /// The pixels of each piece of the core, after those of label 0.
    pub(super) sizes: Vec<u32>,
    /// For each axis, the seams before and after the tile, if there are any.
    pub(super) strips: Vec<[Option<Strip>; 2]>,
    /// The contacts within the core of the pieces that a seam has cut to under the smallest size.
    pub(super) inner: Vec<Contact>,
}

/// How one tile has labelled the pixels on both sides of a seam.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Strip {
    /// The connected pieces of its regions there, with the seam in the middle.
    pub runs: Runs,
    /// The core's piece at each of its pixels that touch the seam.
    pub face: Vec<u32>,
}

/// Takes a tile's core and seams out of the `labels` of its window.
pub(super) fn cut_out(
    labels: ArrayViewD<'_, u32>,
    tile: &Tile,
    min_size: usize,
    exec: Exec<'_>,
) -> Result<(Pieces, Edges)> {
    let pieces_in = |ranges: &[Range<usize>], exec| {
        let part = labels.slice_each_axis(|axis| Slice::from(ranges[axis.axis.0].clone()));
        LabelView::new(&part)?.pieces(exec)
    };
    let core = tile.core_in_window();
    let runs = pieces_in(&core, exec)?;

    let strip = |axis: usize, is_after: bool| {
        let Range { start, end } = core[axis];
        let (seam, overlap) =
            if is_after { (end, labels.shape()[axis] - end) } else { (start, start) };
        let (mut ranges, reach) = (core.clone(), overlap.div_ceil(STRIP_DIVISOR));
        ranges[axis] = seam - reach..seam + reach;
        let layer = if is_after { end - start - 1 } else { 0 };
        let face = || layer_of(&runs, axis + 3 - core.len(), layer);
        (reach > 0)
            .then(|| Ok(Strip { runs: pieces_in(&ranges, exec.part(0.0))?, face: face() }))
            .transpose()
    };
    let strips = (0..core.len()).map(|axis| Ok([strip(axis, false)?, strip(axis, true)?]));
    let (strips, sizes, mut inner) = (strips.collect::<Result<_>>()?, runs.sizes(), Vec::new());
    let is_small = |piece: u32| (sizes[piece as usize] as usize) < min_size;
    if (1..=runs.count).any(is_small) {
        for border in borders(&runs, 0, exec.part(0.0), |_, contact| contact.columns.len() as u32)?
        {
            let (pieces, length) = (border.regions, border.total);
            if pieces[0] != 0 && pieces.into_iter().any(is_small) {
                inner.push(Contact { pieces, length, is_joined: false });
            }
        }
    }
    let edges = Edges { tile: tile.index(), sizes, strips, inner };
    Ok((Pieces { tile: tile.index(), runs }, edges))
}

/// The labels at one `place` along an `axis` of (z, y, x), in raster order.
pub(super) fn layer_of(runs: &Runs, axis: usize, place: usize) -> Vec<u32> {
    let mut labels = Vec::new();
    for line in 0..runs.grid.lines() {
        let (z, y) = runs.grid.position(line);
        if axis == 2 {
            runs.for_each_run(line, |label, run| {
                labels.extend(run.contains(&place).then_some(label))
            });
        } else if [z, y][axis] == place {
            runs.for_each_run(line, |label, run| labels.extend(run.map(|_| label)));
        }
    }
    labels
}

impl Pieces {
    /// The labels of the tile's [`core`](Tile::core), given its `numbers`.
    ///
    /// # Errors
    /// [`Error::Parameter`] for another tile's numbers, or if a label does not fit in `L`.
    pub fn paint<L: PrimInt>(&self, numbers: &Numbers) -> Result<ArrayD<L>> {
        if (numbers.tile, numbers.pieces) != (self.tile, self.runs.count) {
            return Err(Error::parameter("the numbers' tile", numbers.tile, "that of the pieces"));
        }
        let narrowed = |label: u64| {
            let allowed = || format!("small enough for {}", std::any::type_name::<L>());
            L::from(label).ok_or_else(|| Error::parameter("a label", label, allowed()))
        };
        let (table, grid) =
            (numbers.labels().map(narrowed).collect::<Result<Vec<_>>>()?, self.runs.grid);
        let mut labels = Vec::with_capacity(grid.pixels());
        for line in 0..grid.lines() {
            self.runs.for_each_run(line, |piece, run| {
                labels.resize(labels.len() + run.len(), table[piece as usize])
            });
        }
        Ok(ArrayD::from_shape_vec(grid.shape(), labels).expect("the runs fill the grid"))
    }
}

impl fmt::Debug for Pieces {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pieces").field("tile", &self.tile).finish_non_exhaustive()
    }
}

impl fmt::Debug for Edges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Edges").field("tile", &self.tile).finish_non_exhaustive()
    }
}
