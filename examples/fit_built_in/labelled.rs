//! A picture with its true regions, and the real sets of them.

use std::path::Path;

use modeseg::ndarray::{Array3, Array4, s};
use modeseg::{Channels, Example, Raster, io};

use crate::Result;
use crate::scenes::Scene;

#[derive(Clone)]
pub struct Labelled {
    /// Along z, y, x and channel.
    pub pixels: Array4<u8>,
    pub spacing: [f64; 3],
    pub truths: Vec<Array3<u32>>,
    pub has_ground: bool,
    pub mask: Option<Array3<bool>>,
}

impl From<Scene> for Labelled {
    fn from(Scene { pixels, spacing, truth, has_ground }: Scene) -> Self {
        Self { pixels, spacing, truths: vec![truth], has_ground, mask: None }
    }
}

impl Labelled {
    pub fn raster(&self) -> modeseg::Result<Raster<'_>> {
        let channels = if self.pixels.dim().3 == 3 { Channels::Rgb } else { Channels::Grey };
        let raster = Raster::volume(&self.pixels, channels)?.with_spacing(&self.spacing)?;
        self.mask.iter().try_fold(raster, |raster, mask| raster.with_mask(mask))
    }

    pub fn example(&self) -> Result<Example<'_>> {
        let first = match self.has_ground {
            true => Example::objects(&self.raster()?, &self.truths[0])?,
            false => Example::regions(&self.raster()?, &self.truths[0])?,
        };
        Ok(self.truths[1..].iter().try_fold(first, |example, truth| example.with_truth(truth))?)
    }
}

/// One split of a set of images, in the order of their names.
pub fn read(data: &Path, set: &str, split: &str) -> Result<Vec<Labelled>> {
    let folder = |part: &str| match set {
        "bsds" => data.join(set).join(part).join(split),
        _ => data.join("labelled").join(set).join(split).join(part),
    };
    let mut paths =
        folder("images").read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    let labelled = |path: &std::path::PathBuf| {
        let (image, name) = (io::open(path)?, path.file_stem().unwrap_or_default().display());
        let (raster, has_ground) = (image.raster(), !matches!(set, "bsds" | "membranes"));
        let (height, width) = (raster.shape()[0], raster.shape()[1]);
        let pixels = raster.to_rgb().into_shape_with_order((1, height, width, 3))?;
        let pixels = pixels.slice(s![.., .., .., ..raster.channels().count()]).to_owned();

        let names = std::iter::once(format!("{name}.png"))
            .chain((0..16).map(|person| format!("{name}_{person}.png")));
        let truths = names.map(|name| folder("truth").join(name)).filter(|path| path.exists());
        let truths = truths.map(|path| {
            Ok(io::open(path)?.to_labels()?.into_shape_with_order((1, height, width))?)
        });
        Ok(Labelled {
            pixels,
            spacing: [1.0; 3],
            truths: truths.collect::<Result<_>>()?,
            has_ground,
            mask: None,
        })
    };
    paths.iter().map(labelled).collect()
}
