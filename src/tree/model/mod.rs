//! `Model`: the fitted networks of a subject.

mod built_in;

use std::fmt;
use std::sync::Arc;

use ndarray::array;

pub(super) use self::built_in::built_in_chooser;
use super::cells::{Cells, OUTPUTS, PixelCues, PixelFeatures, Predictions, ScaleSpace};
use super::engine::Describer;
use super::graphics::Graphics;
use super::network::Network;
use super::photo::Photo;
use super::survey::Picture;
use crate::error::{Error, Result, check_between};
use crate::exec::Exec;
use crate::image::{Planes, RowsMut};
use crate::raster::Raster;
use crate::subject::Subject;

/// What [`SupTree`](crate::SupTree) knows about one kind of picture: a few small networks over named
/// features.
///
/// Each [`Subject`] has a built-in model, and [`fit`](Self::fit) makes one from your own labels. With
/// the feature `serde` it can be stored, and every later version will read it. Cloning is cheap.
#[derive(Clone, PartialEq)]
pub struct Model(pub(crate) Arc<Networks>);

/// Its numbers are never NaN.
impl Eq for Model {}

#[derive(PartialEq)]
pub(crate) struct Networks {
    pub subject: Subject,
    /// For blobs and membranes.
    pub cells: Option<CellNetworks>,
    /// The logit that two touching regions are apart.
    pub borders: Network,
    /// The logit that a region is an object, and not the ground.
    pub objects: Option<Network>,
}

#[derive(PartialEq)]
pub(crate) struct CellNetworks {
    /// The least and the largest size that it may find, in pixels.
    pub sizes: [f32; 2],
    /// Finds the size and the polarity.
    pub scale: Network,
    /// The stages that classify pixels.
    pub pixels: Vec<Network>,
}

impl Model {
    /// The subject that it is for. Never [`Subject::Auto`].
    pub fn subject(&self) -> Subject {
        self.0.subject
    }

    /// Whether it was taught to tell [objects](crate::SupTree::objects) from the ground.
    pub fn has_objects(&self) -> bool {
        self.0.objects.is_some()
    }

    /// Checks networks that were read or fitted.
    pub(crate) fn new(networks: Networks) -> Result<Self> {
        match (networks.subject, &networks.cells) {
            (Subject::Photo, None) => networks.check_graph(&Photo::default()),
            (Subject::Graphics, None) => networks.check_graph(&Graphics::default()),
            (Subject::Blobs | Subject::Membranes, Some(cells)) => {
                networks.check_graph(&Cells::default()).and_then(|()| cells.check())
            }
            (subject, cells) => {
                let allowed =
                    if cells.is_some() { "blobs or membranes" } else { "photo or graphics" };
                Err(Error::parameter(
                    "the subject",
                    subject,
                    format!("{allowed} for these networks"),
                ))
            }
        }?;
        Ok(Self(Arc::new(networks)))
    }
}

impl Networks {
    fn check_graph(&self, describer: &impl Describer) -> Result<()> {
        self.borders.check(&describer.border_names(), 1)?;
        self.objects.iter().try_for_each(|network| network.check(&describer.region_names(), 1))
    }
}

impl CellNetworks {
    fn check(&self) -> Result<()> {
        check_between("the model's least size", self.sizes[0], 1.0, 1e6)?;
        check_between("the model's largest size", self.sizes[1], self.sizes[0], 1e6)?;
        check_between("the model's number of stages", self.pixels.len(), 1, 16)?;
        // The features' names come from a run on one pixel.
        let pixel = array![[0_u8]];
        let raster = Raster::grey(&pixel)?;
        Exec::run(&crate::Control::new(), |exec| {
            let picture = Picture::survey(&raster, exec)?;
            let scales = ScaleSpace::measure(&picture, 1.0, exec)?;
            self.scale.check(&scales.names(), 2)?;

            let layout = (raster.grid, [1.0; 3]);
            let placeholder =
                Planes::build(layout, OUTPUTS, 1, exec, || |_, _: &mut RowsMut<'_>| {})?;
            let (cues, earlier) = (
                PixelCues::new(&placeholder, scales.signal(), exec)?,
                Predictions::new(placeholder, exec)?,
            );
            self.pixels.iter().enumerate().try_for_each(|(stage, network)| {
                let features = PixelFeatures::new(&cues, (stage > 0).then_some(&earlier), 0);
                network.check(&features.names(exec.simd()), OUTPUTS)
            })
        })
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model")
            .field("subject", &self.subject())
            .field("has_objects", &self.has_objects())
            .finish_non_exhaustive()
    }
}
