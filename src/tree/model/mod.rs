//! `Model`: the fitted networks of a subject.

mod built_in;

use std::fmt;
use std::sync::Arc;

use ndarray::array;

use super::cells::{Cells, OUTPUTS, PixelCues, PixelFeatures, Predictions, ScaleSpace};
use super::engine::Describer;
use super::graphics::Graphics;
use super::network::Network;
use super::photo::Photo;
use super::survey::Picture;
use crate::error::{Error, Result};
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
    /// For blobs and membranes: finds their size and polarity.
    pub scale: Option<Network>,
    /// For blobs and membranes: the stages that classify pixels.
    pub pixels: Vec<Network>,
    /// The logit that two touching regions are apart.
    pub borders: Network,
    /// The logit that a region is an object, and not the ground.
    pub objects: Option<Network>,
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
        let has_pixels = matches!(networks.subject, Subject::Blobs | Subject::Membranes);
        if (networks.scale.is_some(), !networks.pixels.is_empty()) != (has_pixels, has_pixels) {
            let allowed = "blobs or membranes just if the model has networks for the scale and pixels";
            return Err(Error::parameter("the model's subject", networks.subject, allowed));
        }
        match networks.subject {
            Subject::Photo => networks.check_graph(&Photo::default()),
            Subject::Graphics => networks.check_graph(&Graphics::default()),
            Subject::Blobs | Subject::Membranes => {
                networks.check_graph(&Cells::default()).and_then(|()| networks.check_pixels())
            }
            Subject::Auto => Err(Error::parameter("the model's subject", "auto", "a definite one")),
        }?;
        Ok(Self(Arc::new(networks)))
    }
}

impl Networks {
    fn check_graph(&self, describer: &impl Describer) -> Result<()> {
        self.borders.check(&describer.border_names(), 1)?;
        self.objects.iter().try_for_each(|network| network.check(&describer.region_names(), 1))
    }

    /// The features' names come from a run on one pixel.
    fn check_pixels(&self) -> Result<()> {
        let pixel = array![[0_u8]];
        let raster = Raster::grey(&pixel)?;
        Exec::run(&crate::Control::new(), |exec| {
            let picture = Picture::survey(&raster, exec)?;
            let scales = ScaleSpace::measure(&picture, 1.0, exec)?;
            self.scale.iter().try_for_each(|network| network.check(&scales.names(), 2))?;

            let layout = (raster.grid, [1.0; 3]);
            let blank = Planes::build(layout, OUTPUTS, 1, exec, || |_, _: &mut RowsMut<'_>| {})?;
            let (cues, earlier) = (PixelCues::new(&blank, scales.signal(), exec)?, Predictions::new(blank, exec)?);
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
