//! Scenes too large for one call, or for one machine, in overlapping tiles.
//!
//! A [`Scene`] takes its subject, size and value range from a sample, once. Each step after that needs one
//! tile and its neighbours' edges, except for [`Scene::join`], which sees only the regions on the seams. So
//! any scheduler can run the steps, on any number of machines. The labels are 1 to n over the whole scene,
//! numbered tile by tile, and each region is connected.
//!
//! ```
//! use modeseg::ndarray::{Array2, ArrayD, Slice};
//! use modeseg::{Control, Raster, SupTree, scene::Scene};
//!
//! let is_spot = |y: usize, x: usize| (y % 24).abs_diff(12).pow(2) + (x % 24).abs_diff(12).pow(2) < 40;
//! let pixels = Array2::from_shape_fn((240, 240), |(y, x)| if is_spot(y, x) { 200_u8 } else { 30 });
//! let (tree, control) = (SupTree::new().objects(true), Control::new());
//!
//! let sample = Raster::grey(&pixels)?; // of a large scene, its `sample_windows`
//! let scene = Scene::survey(&tree, &[240, 240], &sample, &control)?.with_tile(&[60, 130])?;
//! let (tiling, mut pieces, mut edges) = (scene.tiling(), Vec::new(), Vec::new());
//! for tile in tiling.tiles() {
//!     let window = pixels.slice_each_axis(|axis| Slice::from(tile.window()[axis.axis.0].clone()));
//!     let (own, edge) = scene.segment(tile.index(), &Raster::grey(window)?, &control)?;
//!     pieces.push(own);
//!     edges.push(edge);
//! }
//! let seams = tiling.tiles().map(|tile| scene.stitch(&edges[tile.index()], tile.next().iter().map(|&next| &edges[next])));
//! let numbers = scene.join(&seams.collect::<Result<Vec<_>, _>>()?)?;
//!
//! let mut labels = ArrayD::<u64>::zeros(tiling.shape());
//! for ((tile, pieces), numbers) in tiling.tiles().zip(&pieces).zip(&numbers) {
//!     let mut core = labels.slice_each_axis_mut(|axis| Slice::from(tile.core()[axis.axis.0].clone()));
//!     core.assign(&pieces.paint::<u64>(numbers)?);
//! }
//! assert_eq!(labels.iter().max(), Some(&100));
//! # Ok::<(), modeseg::Error>(())
//! ```
//!
//! With the feature `serde`, these types can be sent between processes. They are messages, and not a form
//! to store: each must arrive unchanged, at the version of modeseg that wrote it. [`Scene`] and [`Totals`] check
//! that version, and one of them passes through every process.

mod join;
mod pieces;
mod sample;
mod seams;
mod tiling;

use std::fmt;

pub use self::join::Numbers;
pub use self::pieces::{Edges, Pieces};
pub use self::sample::{is_blank, sample_windows};
pub use self::seams::Seams;
use self::tiling::zyx;
pub use self::tiling::{Tile, Tiling};
use crate::control::Control;
use crate::error::{Error, Result, check_between, check_shape};
use crate::exec::Exec;
use crate::raster::{Raster, ValueRange};
pub use crate::regions::Totals;
use crate::release::SameRelease;
use crate::subject::Subject;
use crate::tree::{Settled, SupTree};

/// The side of an image's tile, in pixels. It is doubled for a wide overlap, to waste less work, and in a vast
/// scene, to make fewer tasks.
const IMAGE_SIDE: usize = 2048;
const WIDE_OVERLAP: usize = 160;
const VAST_PIXELS: usize = 1 << 30;
const MIN_OVERLAPS_PER_SIDE: usize = 6;
/// A volume's memory follows the cells of its working image, so a tile's side is up to this many of those.
const VOLUME_SIDE_IN_CELLS: f64 = 140.0;
const MIN_VOLUME_SIDE: usize = 64;
const MAX_VOLUME_SIDE: usize = 256;
/// A photograph's regions follow its frame. A scene is too large for that, so they get this size, in an
/// image and in a volume.
const PHOTO_SIZES: [f64; 2] = [64.0, 12.0];

/// A [`SupTree`] with its choices made for a whole scene, and the scene's tiles.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct Scene {
    #[cfg_attr(not(feature = "serde"), expect(dead_code, reason = "only serde reads it"))]
    release: SameRelease,
    settled: Settled,
    tiling: Tiling,
    level: Option<f64>,
}

impl Scene {
    /// Surveys the `sample` of a scene of this `shape`, which is (y, x) or (z, y, x). The sample is the whole
    /// scene, or its [`sample_windows`] put end to end along the first of its longest axes.
    ///
    /// A photograph with no [size](SupTree::size) is one tile if the sample is all of it. Otherwise it gets a
    /// size of 64 pixels, or 12 in a volume.
    ///
    /// # Errors
    /// [`Error::Parameter`] for a setting outside its domain, a [number of regions](SupTree::regions) or of
    /// [leaves](SupTree::leaves), or a sample of other dimensions than the scene. [`Error::Cancelled`].
    pub fn survey(
        tree: &SupTree,
        shape: &[usize],
        sample: &Raster<'_>,
        control: &Control<'_>,
    ) -> Result<Self> {
        if let Some(count) = tree.regions.or((tree.leaves > 1).then_some(tree.leaves)) {
            let allowed = "left unset for a scene, whose regions can have a size";
            return Err(Error::parameter("the number of regions or leaves", count, allowed));
        }
        let whole = Tiling::new(shape, shape, &vec![1; shape.len()])?;
        let is_volume = zyx(shape, 1)[0] > 1;
        if sample.shape().len() != shape.len() || (sample.grid.depth() > 1) != is_volume {
            let allowed = format!("that of a part of the scene, which is {shape:?}");
            return Err(Error::parameter(
                "the sample's shape",
                format!("{:?}", sample.shape()),
                allowed,
            ));
        }
        let settled = Exec::run(control, |exec| match Settled::on(tree, sample, exec)? {
            settled if settled.reach(is_volume).is_some() || sample.shape() == shape => Ok(settled),
            _ => {
                let size = PHOTO_SIZES[usize::from(is_volume)];
                Settled::on(
                    &tree.clone().subject(Subject::Photo).size(size),
                    sample,
                    exec.part(0.0),
                )
            }
        })?;

        let steps = &sample.relative_spacing()[3 - shape.len()..];
        let tiling = match settled.reach(is_volume) {
            Some(reach) => {
                let axis = |step: &f64| {
                    let overlap = (reach / step).ceil().clamp(2.0, 1e8) as usize;
                    (
                        if is_volume {
                            volume_side(settled.cell_side() / step)
                        } else {
                            image_side(overlap, shape.iter().product())
                        },
                        overlap,
                    )
                };
                let (sides, overlap): (Vec<_>, Vec<_>) = steps.iter().map(axis).unzip();
                Tiling::new(shape, &sides, &overlap)?
            }
            None => whole,
        };
        Ok(Self { release: SameRelease, settled, tiling, level: None })
    }

    /// Sets a tile's sides, in pixels. Smaller tiles take less memory and more time. A side is at least the
    /// overlap, and a photograph with no size stays one tile.
    ///
    /// # Errors
    /// [`Error::Shape`] unless there is one side per axis, and [`Error::Parameter`] for a side of 0.
    pub fn with_tile(self, sides: &[usize]) -> Result<Self> {
        let tiling = Tiling::new(self.tiling.shape(), sides, self.tiling.overlap())?;
        Ok(self.with_tiling(tiling))
    }

    /// Sets how far each tile is read past its sides, in pixels. The default is a few times the size. Less is
    /// faster, and changes more regions along the seams.
    ///
    /// # Errors
    /// [`Error::Shape`] unless there is one number per axis, and [`Error::Parameter`] for an overlap of 0.
    pub fn with_overlap(self, overlap: &[usize]) -> Result<Self> {
        let tiling = Tiling::new(self.tiling.shape(), self.tiling.sides(), overlap)?;
        Ok(self.with_tiling(tiling))
    }

    fn with_tiling(self, tiling: Tiling) -> Self {
        if self.settled.reach(false).is_some() { Self { tiling, ..self } } else { self }
    }

    /// Cuts each tile's [`Hierarchy`](crate::Hierarchy) at this level, from 0 to 1.
    ///
    /// # Errors
    /// [`Error::Parameter`] for another level, or if the regions are [objects](SupTree::objects).
    pub fn with_level(self, level: f64) -> Result<Self> {
        check_between("the level", level, 0.0, 1.0)?;
        if self.settled.tree.objects {
            return Err(Error::parameter("the level", level, "left unset for objects"));
        }
        Ok(Self { level: Some(level), ..self })
    }

    /// The subject of every tile.
    pub fn subject(&self) -> Subject {
        self.settled.subject
    }

    /// The size that every tile is segmented at, if any.
    pub fn size(&self) -> Option<f64> {
        self.settled.size
    }

    /// Each channel's value range.
    pub fn ranges(&self) -> &[ValueRange] {
        &self.settled.ranges
    }

    /// The tiles.
    pub fn tiling(&self) -> &Tiling {
        &self.tiling
    }

    /// Segments the [`window`](Tile::window) of the tile of this `index`. Returns its regions in run-length
    /// encoding, and what [`stitch`](Self::stitch) needs of them.
    ///
    /// # Errors
    /// [`Error::Shape`] unless `window` has that shape, [`Error::Parameter`] if there is no such tile or the
    /// channels, spacing or weights are not the sample's, and [`Error::Cancelled`].
    pub fn segment(
        &self,
        index: usize,
        window: &Raster<'_>,
        control: &Control<'_>,
    ) -> Result<(Pieces, Edges)> {
        let tile = self.tiling.tile(index)?;
        check_shape("the window", window.shape(), &tile.window_shape())?;
        let place = (window.grid.resized(zyx(self.tiling.shape(), 1)), tile.origin());
        Exec::run(control, |exec| {
            let labels = self.settled.segment(window, place, self.level, exec.part(0.95))?;
            // Small objects become ground, so they need no neighbours.
            let SupTree { min_size, objects, .. } = self.settled.tree;
            pieces::cut_out(
                labels.view(),
                &tile,
                if objects { 0 } else { min_size },
                exec.part(0.05),
            )
        })
    }

    /// Finds which of a tile's regions go on in its [`next`](Tile::next) tiles, from the edges of each.
    ///
    /// # Errors
    /// [`Error::Parameter`] unless `next` are the edges of those tiles, in that order.
    pub fn stitch<'a>(
        &self,
        edges: &Edges,
        next: impl IntoIterator<Item = &'a Edges>,
    ) -> Result<Seams> {
        Seams::between(&self.tiling.tile(edges.tile)?, edges, &Vec::from_iter(next))
    }

    /// Numbers the regions of the whole scene, from the `seams` of every tile in order. Returns each tile's
    /// numbers, for [`Pieces::paint`].
    ///
    /// # Errors
    /// [`Error::Parameter`] unless there are seams for each tile, in order and of one picture, and [`Error::TooLarge`] if 2^32
    /// pieces lie on seams.
    pub fn join(&self, seams: &[Seams]) -> Result<Vec<Numbers>> {
        if !seams.iter().map(|seams| seams.tile).eq(0..self.tiling.count()) {
            let allowed = format!("those of all {} tiles, in order", self.tiling.count());
            return Err(Error::parameter(
                "the list of seams",
                "incomplete or out of order",
                allowed,
            ));
        }
        let SupTree { min_size, objects, .. } = self.settled.tree;
        join::number(seams, min_size as u64, objects)
    }
}

// Sides are powers of two, as those of stored chunks mostly are.
fn image_side(overlap: usize, pixels: usize) -> usize {
    let side =
        if overlap >= WIDE_OVERLAP || pixels >= VAST_PIXELS { 2 * IMAGE_SIDE } else { IMAGE_SIDE };
    side.max((MIN_OVERLAPS_PER_SIDE * overlap).next_power_of_two())
}

fn volume_side(pixels_per_cell: f64) -> usize {
    let side = (VOLUME_SIDE_IN_CELLS * pixels_per_cell) as usize;
    1 << side.clamp(MIN_VOLUME_SIDE, MAX_VOLUME_SIDE).ilog2()
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scene")
            .field("subject", &self.subject())
            .field("size", &self.size())
            .field("tiling", &self.tiling)
            .finish_non_exhaustive()
    }
}
