//! One call of `SupTree`: from its settings to a subject and its describer.

use ndarray::ArrayViewMutD;

use super::cells::{Cells, ScaleSpace};
use super::chooser::choose;
use super::engine::ball;
use super::graphics::Graphics;
use super::photo::Photo;
use super::request::{Extent, Grown, Request, Setup};
use super::survey::windows::{WHOLE_PIXELS, with_sample};
use super::survey::{Picture, Steps};
use super::{Model, Settled, SupTree};
use crate::error::Result;
use crate::exec::Exec;
use crate::raster::Raster;
use crate::regions::{Hierarchy, Runs, Summary};
use crate::subject::Subject;

/// Up to this many objects are hardly a crowd, if one fills this share of the frame.
const FEW_OBJECTS: usize = 6;
const LARGE_SHARE: f64 = 0.04;

/// Given leaves are not cut, so they need fewer cells than the watershed's: the working image is made as
/// for leaves this many times their mean size.
const GIVEN_LEAF_SHARE: f64 = 5.0;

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

    /// Merges as far as `segment` needs.
    pub(super) fn grow_to_cut(&self, raster: &Raster<'_>, exec: Exec<'_>) -> Result<Grown> {
        self.grow(&self.survey(raster, exec.part(0.03))?, None, self.extent(), exec.part(0.92))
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
                picture.without_padding(exec.part(0.0), |inside, padding| {
                    let scales = ScaleSpace::measure(inside, 1.0, exec)?;
                    let found = scales.choose(&cells.scale, Some(size), exec.simd());
                    Ok((
                        subject,
                        Setup::Cells(Cells::new(subject, &scales, found, padding, &[])),
                        Some(size),
                    ))
                })?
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
