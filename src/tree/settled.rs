//! A `SupTree` that has made its choices on one picture, to keep them for all tiles of a scene.

use ndarray::ArrayD;

use super::SupTree;
use super::engine::{Describer, ball, root};
use super::request::{Extent, Setup};
use super::survey::{Picture, Rendering, Sample};
use crate::error::{Error, Result};
use crate::exec::Exec;
use crate::raster::{Grid, Raster, ValueRange};
use crate::subject::Subject;

/// How far its surroundings matter to a region: so many of its diameters, and some pixels for the cues.
struct Reach {
    diameters: f64,
    pixels: f64,
}

// Each in an image and then in a volume, where overlap costs far more.
const CELL_REACH: [Reach; 2] =
    [Reach { diameters: 4.0, pixels: 8.0 }, Reach { diameters: 1.5, pixels: 8.0 }];
const REGION_REACH: [Reach; 2] =
    [Reach { diameters: 3.0, pixels: 48.0 }, Reach { diameters: 2.0, pixels: 12.0 }];

#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Settled {
    pub tree: SupTree,
    pub subject: Subject,
    pub size: Option<f64>,
    pub ranges: Vec<ValueRange>,
    rendering: Rendering,
    pub(super) setup: Setup,
    /// The channels, spacing and weights of the picture, which a tile must share.
    meaning: String,
}

fn meaning(raster: &Raster<'_>) -> String {
    let weights = Vec::from_iter((0..raster.channels().count()).map(|band| raster.weight(band)));
    format!("{:?} with spacing {:?} and weights {weights:?}", raster.channels(), raster.spacing())
}

impl Settled {
    pub fn on(tree: &SupTree, raster: &Raster<'_>, exec: Exec<'_>) -> Result<Self> {
        let picture = tree.survey(raster, exec.part(0.03))?;
        let (subject, setup, size) = tree.settle(&picture, exec.part(0.97))?;
        let (ranges, rendering) = (picture.ranges.to_vec(), picture.rendering);
        Ok(Self {
            tree: tree.clone(),
            subject,
            size,
            ranges,
            rendering,
            setup,
            meaning: meaning(raster),
        })
    }

    /// The part of a `scene` that starts at `origin`, in the sample's levels.
    pub(super) fn picture<'a>(
        &'a self,
        raster: &'a Raster<'a>,
        (scene, origin): (Grid, [usize; 3]),
    ) -> Picture<'a> {
        let (ranges, rendering) = (&self.ranges, self.rendering.clone());
        Picture { raster, ranges, rendering, sample: Sample::default(), scene, origin }
    }

    /// How far from a pixel its region is decided, in pixels along the finest axis. None for a photograph
    /// with no size, whose regions depend on the whole frame.
    pub fn reach(&self, is_volume: bool) -> Option<f64> {
        let (reach, size) = match self.setup {
            Setup::Cells(_) => (CELL_REACH, self.size?),
            Setup::Photo(_) => (REGION_REACH, self.size?),
            Setup::Graphics(_) => (REGION_REACH, self.size.unwrap_or(0.0)),
        };
        let (Reach { diameters, pixels }, dimensions) =
            (&reach[usize::from(is_volume)], 2 + usize::from(is_volume));
        let smallest = root(self.tree.min_size as f64 / ball(1.0, dimensions), dimensions);
        Some(diameters * size.max(smallest) + pixels)
    }

    /// The side of a cell of the working image, in pixels along the finest axis.
    pub fn cell_side(&self) -> f64 {
        match self.setup {
            Setup::Cells(cells) => cells.cell_side(),
            Setup::Photo(photo) => photo.cell_side(),
            Setup::Graphics(graphics) => graphics.cell_side(),
        }
        .unwrap_or(1.0)
    }

    /// The labels of a tile, given its scene and its origin there, cut at a `level` or by default.
    pub fn segment(
        &self,
        raster: &Raster<'_>,
        place: (Grid, [usize; 3]),
        level: Option<f64>,
        exec: Exec<'_>,
    ) -> Result<ArrayD<u32>> {
        if meaning(raster) != self.meaning {
            let allowed = format!("the sample's: {}", self.meaning);
            return Err(Error::parameter("the tile's layout", meaning(raster), allowed));
        }
        let picture = self.picture(raster, place);
        let setup = match self.setup {
            Setup::Graphics(graphics) => Setup::Graphics(graphics.for_tile(&picture)),
            setup => setup,
        };
        let extent = if level.is_some() { Extent::Whole } else { self.tree.extent() };
        let request = self.tree.request(self.subject, &picture, None, extent, exec.part(0.0))?;
        let (grown, exec) = (request.grow(setup, self.size, exec.part(0.95))?, exec.part(0.05));
        let mut labels = ArrayD::zeros(raster.shape());
        match level {
            Some(level) => {
                grown.hierarchy(self.tree.min_size).write_level(level, labels.view_mut(), exec)
            }
            None => self.tree.write(grown, labels.view_mut(), exec),
        }?;
        Ok(labels)
    }
}
