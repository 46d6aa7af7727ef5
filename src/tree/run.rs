//! One call of `SupTree`: from its settings to a subject's describer, and on to the merges.

use ndarray::ArrayViewMutD;

use super::block::BLOCK_CELLS;
use super::cells::{Cells, ScaleSpace, typical_diameter};
use super::chooser::{Glance, glance_at_content};
use super::engine::{Describer, FittedCost, Plan, Scorer, Sizing, ball};
use super::graphics::Graphics;
use super::model::{CellNetworks, Networks};
use super::photo::Photo;
use super::survey::windows::{WHOLE_PIXELS, with_sample};
use super::survey::{Picture, Steps};
use super::{Model, Settled, SupTree, consensus};
use crate::error::Result;
use crate::exec::Exec;
use crate::raster::Raster;
use crate::regions::{Hierarchy, Merge, Runs, Summary, regions_after};
use crate::subject::Subject;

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
    setup: Setup,
    leaves: Runs,
    merges: Vec<Merge>,
    /// At the default cut, a leaf of each region that is ground, and the size of each other in pixels.
    ground: Vec<u32>,
    sizes: Vec<f64>,
    summary: Summary,
}

impl Grown {
    /// The regions at the default cut.
    fn count(&self) -> usize {
        self.ground.len() + self.sizes.len()
    }

    pub fn hierarchy(self, min_size: usize) -> Hierarchy {
        Hierarchy::new(self.leaves, self.merges, self.summary).with_min_size(min_size)
    }

    fn write_objects(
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
        self.leaves.paint(labels, exec, |leaf| numbers[regions[leaf as usize] as usize])?;
        Ok(self.summary.with_count(objects as usize))
    }
}

/// What one call asks of any describer.
pub(super) struct Request<'a> {
    picture: &'a Picture<'a>,
    networks: &'a Networks,
    given: Option<&'a Runs>,
    extent: Extent,
    /// The largest leaf, and the regions' mean size, in pixels.
    max_leaf: Option<f64>,
    mean_size: Option<f64>,
    compactness: f32,
}

impl SupTree {
    /// The subject, as far as the settings decide it.
    fn given_subject(&self) -> Subject {
        match self.model.as_ref().map_or(self.subject, Model::subject) {
            Subject::Auto if self.objects => Subject::Blobs,
            // Tiles of one scene must not differ in their subject, nor in their levels.
            Subject::Auto if self.size.is_some() || self.compactness > 0.0 => Subject::Photo,
            subject => subject,
        }
    }

    pub(super) fn survey<'a>(&self, raster: &'a Raster<'a>, exec: Exec<'_>) -> Result<Picture<'a>> {
        self.check()?;
        match (self.given_subject(), self.size) {
            (Subject::Photo, Some(_)) => Picture::plain(raster, exec),
            _ => Picture::survey(raster, exec),
        }
    }

    pub(super) fn grow_hierarchy(
        &self,
        raster: &Raster<'_>,
        given: Option<&Runs>,
        exec: Exec<'_>,
    ) -> Result<Hierarchy> {
        let picture = self.survey(raster, exec.part(0.03))?;
        let hierarchy =
            self.grow(&picture, given, Extent::Whole, exec.part(0.87))?.hierarchy(self.min_size);
        hierarchy.with_colors(|leaves| picture.colors_of(leaves, exec.part(0.1)))
    }

    pub(super) fn grow(
        &self,
        picture: &Picture<'_>,
        given: Option<&Runs>,
        extent: Extent,
        exec: Exec<'_>,
    ) -> Result<Grown> {
        let (subject, steps) = choose(self.given_subject(), picture, exec.part(0.0))?;
        let request = self.request(subject, picture, given, extent, exec.part(0.0))?;
        match &request.networks.cells {
            None => request.grow(self.plain_setup(subject, picture, steps), self.size, exec),
            Some(cells) if picture.raster.grid.pixels() <= WHOLE_PIXELS => {
                match request.grow_cells(cells, self.size, exec)? {
                    grown if self.is_mistaken(picture, &grown, exec)? => {
                        self.as_photo().grow(picture, given, extent, exec.part(0.0))
                    }
                    grown => Ok(grown),
                }
            }
            // The size is then tried on a sample only, and it is the sample that tiles of this picture take.
            Some(_) => {
                let tree =
                    Self { subject, regions: None, leaves: 1, compactness: 0.0, ..self.clone() };
                let settled = with_sample(picture.raster, exec, |sample| {
                    Settled::on(&tree, sample, exec.part(0.1))
                })?;
                let sampled = &settled.picture(picture.raster, (picture.scene, picture.origin));
                let mut grown = Request { picture: sampled, ..request }.grow(
                    settled.setup,
                    settled.size,
                    exec.part(0.9),
                )?;
                grown.summary = Summary::new(0, picture.ranges).with_subject(subject, settled.size);
                Ok(grown)
            }
        }
    }

    fn plain_setup(&self, subject: Subject, picture: &Picture<'_>, steps: Steps) -> Setup {
        match subject {
            Subject::Graphics => Setup::Graphics(Graphics::new(picture, steps)),
            _ => Setup::Photo(Photo::new(picture, self.size)),
        }
    }

    /// The subject, setup and size that [`grow`](Self::grow) would end with.
    pub(super) fn settle(
        &self,
        picture: &Picture<'_>,
        exec: Exec<'_>,
    ) -> Result<(Subject, Setup, Option<f64>)> {
        let (subject, steps) = choose(self.given_subject(), picture, exec.part(0.0))?;
        let request = self.request(subject, picture, None, Extent::DefaultCut, exec.part(0.0))?;
        Ok(match (&request.networks.cells, self.size) {
            (None, size) => (subject, self.plain_setup(subject, picture, steps), size),
            (Some(cells), Some(size)) => {
                let scales = ScaleSpace::measure(picture, 1.0, exec)?;
                let found = scales.choose(&cells.scale, Some(size), exec.simd());
                (subject, Setup::Cells(Cells::new(subject, &scales, found, &[])), Some(size))
            }
            (Some(cells), None) => match request.grow_cells(cells, None, exec)? {
                grown if self.is_mistaken(picture, &grown, exec)? => {
                    self.as_photo().settle(picture, exec.part(0.0))?
                }
                grown => (subject, grown.setup, grown.summary.size()),
            },
        })
    }

    /// Whether a supposed crowd is nothing, or a few large shapes in which a photograph's model sees more.
    fn is_mistaken(&self, picture: &Picture<'_>, crowd: &Grown, exec: Exec<'_>) -> Result<bool> {
        let frame = picture.raster.grid.pixels() as f64 * picture.spacing().iter().product::<f64>();
        let is_large = crowd.sizes.iter().any(|&size| size > LARGE_SHARE * frame);
        Ok(match crowd.sizes.len() {
            _ if self.given_subject() != Subject::Auto => false,
            0 => true,
            1..=FEW_OBJECTS if is_large => {
                let photo = SupTree::new().as_photo();
                photo.grow(picture, None, Extent::DefaultCut, exec.part(0.0))?.count()
                    > crowd.count()
            }
            _ => false,
        })
    }

    fn as_photo(&self) -> Self {
        Self { subject: Subject::Photo, ..self.clone() }
    }

    /// How far `segment` must merge.
    pub(super) fn extent(&self) -> Extent {
        match self {
            Self { objects: true, .. } | Self { regions: None, min_size: ..=1, .. } => {
                Extent::DefaultCut
            }
            Self { regions: Some(count), min_size: ..=1, .. } => Extent::Count(*count),
            _ => Extent::Whole,
        }
    }

    pub(super) fn write(
        &self,
        grown: Grown,
        labels: ArrayViewMutD<'_, u32>,
        exec: Exec<'_>,
    ) -> Result<Summary> {
        match self.objects {
            true => grown.write_objects(self.min_size, labels, exec),
            false => grown.hierarchy(self.min_size).write_cut(self.regions, labels, exec),
        }
    }

    pub(super) fn request<'a>(
        &'a self,
        subject: Subject,
        picture: &'a Picture<'a>,
        given: Option<&'a Runs>,
        extent: Extent,
        exec: Exec<'_>,
    ) -> Result<Request<'a>> {
        let networks = &*self.model.as_ref().unwrap_or_else(|| Model::built_in(subject)).0;

        // With some leaves to spare, the specks and slivers among them are merged away.
        let leaves =
            self.regions.map_or(0, |count| count.saturating_add(count / 8)).max(self.leaves);
        let pixel = picture.spacing().iter().product::<f64>();
        let mean_size = self
            .size
            .filter(|_| networks.cells.is_none())
            .map(|size| ball(size, picture.dimensions()) / pixel);
        let mean_size = match self.regions.filter(|_| self.compactness > 0.0) {
            Some(count) => Some(picture.count_valid(exec.part(0.0))? as f64 / count.max(1) as f64),
            None => mean_size,
        };
        let max_leaf = match given {
            Some(given) => Some(
                GIVEN_LEAF_SHARE * picture.raster.grid.pixels() as f64
                    / f64::from(given.count.max(1)),
            ),
            None if leaves > 1 => Some(picture.count_valid(exec.part(0.0))? as f64 / leaves as f64),
            None => None,
        };
        let max_leaf =
            max_leaf.into_iter().chain(mean_size.map(|size| 2.0 * size)).reduce(f64::min);
        Ok(Request {
            picture,
            networks,
            given,
            extent,
            max_leaf,
            mean_size,
            compactness: self.compactness as f32,
        })
    }
}

/// Settles an automatic subject. Also returns the picture's steps, if it is a drawing.
fn choose(subject: Subject, picture: &Picture<'_>, exec: Exec<'_>) -> Result<(Subject, Steps)> {
    let is_tiny = subject == Subject::Auto && picture.raster.grid.pixels() <= TINY_PIXELS;
    Ok(match if is_tiny { Subject::Graphics } else { subject } {
        Subject::Auto => {
            let glance = Glance::take(picture, exec)?;
            let whole = glance.choose(exec.simd());
            // A drawing with no noise is exact as it is.
            let is_exact = whole == Subject::Graphics && picture.sample.median_noise(0) == 0.0;
            let content = if is_exact {
                None
            } else {
                glance_at_content(picture, exec, |content| content.choose(exec.simd()))?
            };
            // Only these two keep small things on a wide ground.
            let content = content.filter(|own| matches!(own, Subject::Blobs | Subject::Graphics));
            (content.unwrap_or(whole), glance.steps)
        }
        Subject::Graphics => (Subject::Graphics, Steps::count(picture, exec)?),
        _ => (subject, Steps::default()),
    })
}

/// Statistics of so few pixels mean nothing, and only graphics resolve single ones.
const TINY_PIXELS: usize = 48;

/// Up to this many objects are hardly a crowd, if one fills this share of the frame.
const FEW_OBJECTS: usize = 6;
const LARGE_SHARE: f64 = 0.04;

/// Given leaves are not cut, so they need fewer cells than the watershed's: the working image is made as
/// for leaves this many times their mean size.
const GIVEN_LEAF_SHARE: f64 = 5.0;

/// Fine leaves over more cells than this get no consensus, whose runs would each copy a vast graph.
const CONSENSUS_CELLS: usize = 1 << 22;

/// If the objects that are found differ from the size that was assumed by more than this factor, the
/// work is repeated at their size, at most this often.
const SIZE_TOLERANCE: f64 = 1.25;
const RETRIES: usize = 2;

impl Request<'_> {
    fn grow_cells(
        &self,
        networks: &CellNetworks,
        size: Option<f64>,
        exec: Exec<'_>,
    ) -> Result<Grown> {
        let scales = ScaleSpace::measure(self.picture, 1.0, exec.part(0.05))?;
        let mut found = scales.choose(&networks.scale, size, exec.simd());
        let known = |size: f64| size.clamp(networks.sizes[0].into(), networks.sizes[1].into());
        found.size = size.unwrap_or(known(found.size));
        let (mut retries, mut exec) = (if size.is_none() { RETRIES } else { 0 }, exec.part(0.9));
        loop {
            let setup = Setup::Cells(Cells::new(self.networks.subject, &scales, found, &[]));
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

    /// The `size` is the one to report.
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
