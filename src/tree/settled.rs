//! A `SupTree` that has made its choices on one picture, to keep them for all tiles of a scene.

use ndarray::ArrayD;

use super::SupTree;
use super::engine::Describer;
use super::run::{Extent, Setup};
use super::survey::{Picture, Rendering, Sample};
use crate::error::{Error, Result};
use crate::exec::Exec;
use crate::raster::{Grid, Raster, ValueRange};
use crate::subject::Subject;

/// How far a region's surroundings matter to it, in diameters. Cues reach the second number of pixels further.
/// Both are for an image, and then for a volume, where overlap costs far more.
const CELL_REACH: [[f64; 2]; 2] = [[4.0, 8.0], [1.5, 8.0]];
const REGION_REACH: [[f64; 2]; 2] = [[3.0, 48.0], [2.0, 12.0]];

#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Settled {
    pub tree: SupTree,
    pub subject: Subject,
    pub size: Option<f64>,
    pub ranges: Vec<ValueRange>,
    rendering: Rendering,
    setup: Setup,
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
        // The size of objects is checked against those that are found, so this is a whole run.
        let grown = tree.grow(&picture, None, Extent::DefaultCut, exec.part(0.97))?;
        Ok(Self {
            tree: tree.clone(),
            subject: grown.summary.subject().unwrap_or_default(),
            size: grown.summary.size(),
            ranges: picture.ranges.to_vec(),
            rendering: picture.rendering,
            setup: grown.setup,
            meaning: meaning(raster),
        })
    }

    /// How far from a pixel its region is decided, in pixels along the finest axis. None for a photograph
    /// with no size, whose regions depend on the whole frame.
    pub fn reach(&self, is_volume: bool) -> Option<f64> {
        let (reach, size) = match self.setup {
            Setup::Cells(_) => (CELL_REACH, self.size?),
            Setup::Photo(_) => (REGION_REACH, self.size?),
            Setup::Graphics(_) => (REGION_REACH, self.size.unwrap_or(0.0)),
        };
        let [diameters, pixels] = reach[usize::from(is_volume)];
        Some(diameters * size + pixels)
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

    /// The labels of the part of a `scene` that starts at `origin`, cut at a `level` or by default.
    pub fn segment(
        &self,
        raster: &Raster<'_>,
        (scene, origin): (Grid, [usize; 3]),
        level: Option<f64>,
        exec: Exec<'_>,
    ) -> Result<ArrayD<u32>> {
        if meaning(raster) != self.meaning {
            let allowed = format!("the sample's: {}", self.meaning);
            return Err(Error::parameter("the tile's layout", meaning(raster), allowed));
        }
        let (ranges, rendering) = (&self.ranges, self.rendering.clone());
        let picture =
            Picture { raster, ranges, rendering, sample: Sample::default(), scene, origin };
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
