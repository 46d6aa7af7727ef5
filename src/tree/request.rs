//! From a subject's describer to the merges.

use ndarray::ArrayViewMutD;

use super::block::BLOCK_CELLS;
use super::cells::{Cells, ScaleSpace, typical_diameter};
use super::consensus;
use super::engine::{Describer, FittedCost, Plan, Scorer, Sizing};
use super::graphics::Graphics;
use super::model::{CellNetworks, Networks};
use super::photo::Photo;
use super::survey::{Padding, Picture};
use crate::error::Result;
use crate::exec::Exec;
use crate::regions::{Hierarchy, Merge, Runs, Summary, regions_after};

/// Fine leaves over more cells than this get no consensus, whose runs would each copy a vast graph.
const CONSENSUS_CELLS: usize = 1 << 22;

/// If the objects that are found differ from the size that was assumed by more than this factor, the
/// work is repeated at their size, at most this often.
const SIZE_TOLERANCE: f64 = 1.25;
const RETRIES: usize = 2;

/// How far to merge.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    DefaultCut,
    /// Until a cut to this many regions is settled.
    Count(usize),
    Whole,
}

/// A subject's describer, with all that it takes from the picture as a whole.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Setup {
    Photo(Photo),
    Graphics(Graphics),
    Cells(Cells<'static>),
}

pub(super) struct Grown {
    pub setup: Setup,
    leaves: Runs,
    merges: Vec<Merge>,
    /// At the default cut, a leaf of each region that is ground, and the size of each other in pixels.
    ground: Vec<u32>,
    pub sizes: Vec<f64>,
    pub summary: Summary,
}

impl Grown {
    /// The regions at the default cut.
    pub fn count(&self) -> usize {
        self.ground.len() + self.sizes.len()
    }

    pub fn hierarchy(self, min_size: usize) -> Hierarchy {
        Hierarchy::new(self.leaves, self.merges, self.summary).with_min_size(min_size)
    }

    pub fn write_objects(
        self,
        min_size: usize,
        labels: ArrayViewMutD<'_, u32>,
        exec: Exec<'_>,
    ) -> Result<Summary> {
        let (regions, count) = regions_after(&self.leaves, &self.merges);
        let mut sizes = vec![0; count as usize + 1];
        regions
            .iter()
            .zip(self.leaves.sizes())
            .for_each(|(&region, size)| sizes[region as usize] += size as usize);
        self.ground.iter().chain([&0]).for_each(|&leaf| sizes[regions[leaf as usize] as usize] = 0);
        let mut objects = 0;
        let number = |size: &usize| {
            objects += u32::from(*size >= min_size.max(1));
            if *size >= min_size.max(1) { objects } else { 0 }
        };
        let numbers: Vec<u32> = sizes.iter().map(number).collect();
        let table = Vec::from_iter(regions.iter().map(|&region| numbers[region as usize]));
        self.leaves.paint_merged(labels, exec, &table)?;
        Ok(self.summary.with_count(objects as usize))
    }
}

/// What one call asks of any describer.
pub(super) struct Request<'a> {
    pub picture: &'a Picture<'a>,
    pub networks: &'a Networks,
    pub given: Option<&'a Runs>,
    pub extent: Extent,
    /// The largest leaf, and the regions' mean size, in pixels.
    pub max_leaf: Option<f64>,
    pub mean_size: Option<f64>,
    pub compactness: f32,
}

impl Request<'_> {
    pub fn grow_cells(
        &self,
        networks: &CellNetworks,
        size: Option<f64>,
        exec: Exec<'_>,
    ) -> Result<Grown> {
        let grow = |picture: &Picture<'_>, padding, exec: Exec<'_>| {
            let scales = ScaleSpace::measure(picture, 1.0, exec.part(0.05))?;
            self.grow_at_own_size(networks, (&scales, padding), size, exec)
        };
        self.picture.without_padding(exec.part(0.0), |inside, padding| {
            match grow(inside, padding, exec)? {
                // A rectangle with nothing in it is itself the object.
                grown if padding.is_some() && grown.sizes.is_empty() => {
                    grow(self.picture, None, exec.part(0.0))
                }
                grown => Ok(grown),
            }
        })
    }

    fn grow_at_own_size(
        &self,
        networks: &CellNetworks,
        (scales, padding): (&ScaleSpace<'_>, Option<Padding>),
        size: Option<f64>,
        exec: Exec<'_>,
    ) -> Result<Grown> {
        let mut found = scales.choose(&networks.scale, size, exec.simd());
        let known = |size: f64| size.clamp(networks.sizes[0].into(), networks.sizes[1].into());
        found.size = size.unwrap_or(known(found.size));
        let (mut retries, mut exec) = (if size.is_none() { RETRIES } else { 0 }, exec.part(0.9));
        loop {
            let setup =
                Setup::Cells(Cells::new(self.networks.subject, scales, found, padding, &[]));
            let grown = self.grow(setup, Some(found.size), exec)?;
            let measured =
                typical_diameter(grown.sizes.clone(), self.picture.dimensions()).map(known);
            match measured.filter(|size| {
                retries > 0 && (size / found.size).max(found.size / size) > SIZE_TOLERANCE
            }) {
                Some(size) => (found.size, retries, exec) = (size, retries - 1, exec.part(0.04)),
                None => return Ok(grown),
            }
        }
    }

    /// The result reports `size` as that of its regions.
    pub fn grow(&self, setup: Setup, size: Option<f64>, exec: Exec<'_>) -> Result<Grown> {
        let stages = self.networks.cells.as_ref().map_or(&[][..], |cells| &cells.pixels);
        let mut grown = match setup {
            Setup::Photo(photo) => self.merge(&photo, setup, exec),
            Setup::Graphics(graphics) => self.merge(&graphics, setup, exec),
            Setup::Cells(cells) => self.merge(&cells.with_stages(stages), setup, exec),
        }?;
        grown.summary = grown.summary.with_subject(self.networks.subject, size);
        Ok(grown)
    }

    fn merge<D: Describer>(&self, describer: &D, setup: Setup, exec: Exec<'_>) -> Result<Grown> {
        let plan =
            Plan::new(self.picture, describer.cell_side(), self.given, self.max_leaf, BLOCK_CELLS);
        let scorer = &Scorer::new(&self.networks.borders, describer.border_names(), exec.simd());
        let sizing = self.mean_size.map(|pixels| Sizing {
            mean_size: pixels as f32 * plan.whole.pixel_size(),
            compactness: self.compactness,
            is_volume: self.picture.dimensions() == 3,
        });
        let cost = || FittedCost { describer, scorer, sizing };

        let is_vast = self.max_leaf.is_some() && plan.whole.cells().pixels() > CONSENSUS_CELLS;
        let is_averaged = D::NEEDS_CONSENSUS && sizing.is_none() && !is_vast;
        let limit = if is_averaged { consensus::START } else { 0.0 };
        let (leaves, mut merged) = plan.run(describer, exec.part(0.9), |merged, exec| {
            merged.merge_up_to(limit, &mut cost(), exec)
        })?;
        merged.merge_up_to(limit, &mut cost(), exec.part(0.05))?;
        // Later merges are all at higher levels.
        let is_done = matches!(self.extent, Extent::Count(count) if (merged.graph.nodes.len() - 1..=leaves.count as usize).contains(&count));
        if is_averaged && !is_done {
            consensus::merge(&mut merged, cost, self.picture.dimensions() == 3, exec.part(0.0))?;
        }
        let objects = self
            .networks
            .objects
            .as_ref()
            .map(|network| Scorer::new(network, describer.region_names(), exec.simd()));
        let logits = objects.map(|scorer| scorer.objects(describer, &merged.graph));
        let (mut ground, mut sizes) = (Vec::new(), Vec::new());
        let unit =
            self.picture.spacing().iter().product::<f64>() / f64::from(plan.whole.pixel_size());
        for (label, node) in merged.graph.nodes.iter().enumerate().skip(1) {
            match logits.as_ref().is_some_and(|logits| logits[label] < 0.0) {
                true => ground.push(node.leaf),
                false => sizes.push(f64::from(node.size) * unit),
            }
        }
        if self.extent != Extent::DefaultCut && !is_done {
            merged.merge_up_to(f32::MAX, &mut cost(), exec.part(0.05))?;
        }
        Ok(Grown {
            setup,
            leaves,
            merges: merged.merges,
            ground,
            sizes,
            summary: Summary::new(0, self.picture.ranges),
        })
    }
}
