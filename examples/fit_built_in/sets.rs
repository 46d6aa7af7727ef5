//! What each built-in model is fitted to: real pictures, changed copies of them, and generated scenes.

use std::path::Path;

use modeseg::ndarray::{Array3, Array4, Axis, s};
use modeseg::{Channels, Example, Raster, Subject, io};

use crate::Result;
use crate::scenes::{self, Random, Scene};

#[derive(Clone)]
pub struct Labelled {
    /// Along z, y, x and channel.
    pub pixels: Array4<u8>,
    pub spacing: [f64; 3],
    pub truths: Vec<Array3<u32>>,
    pub has_ground: bool,
}

impl From<Scene> for Labelled {
    fn from(Scene { pixels, spacing, truth, has_ground }: Scene) -> Self {
        Self { pixels, spacing, truths: vec![truth], has_ground }
    }
}

impl Labelled {
    pub fn raster(&self) -> Result<Raster<'_>> {
        let channels = if self.pixels.dim().3 == 3 { Channels::Rgb } else { Channels::Grey };
        Ok(Raster::volume(&self.pixels, channels)?.with_spacing(&self.spacing)?)
    }

    pub fn example(&self) -> Result<Example<'_>> {
        let first = match self.has_ground {
            true => Example::objects(&self.raster()?, &self.truths[0])?,
            false => Example::regions(&self.raster()?, &self.truths[0])?,
        };
        Ok(self.truths[1..].iter().try_fold(first, |example, truth| example.with_truth(truth))?)
    }

    fn with_pixels(&self, pixels: Array4<u8>) -> Self {
        Self { pixels, ..self.clone() }
    }

    fn inverted(&self) -> Self {
        self.with_pixels(self.pixels.mapv(|level| 255 - level))
    }

    fn grey(&self) -> Self {
        let luma = |rgb: &[u8]| {
            0.299 * f64::from(rgb[0]) + 0.587 * f64::from(rgb[1]) + 0.114 * f64::from(rgb[2])
        };
        let grey = self.pixels.map_axis(Axis(3), |rgb| luma(&rgb.to_vec()).round() as u8);
        self.with_pixels(grey.insert_axis(Axis(3)))
    }

    /// As another stain, camera or exposure would show it.
    fn restained(&self, random: &mut Random) -> Self {
        let (gamma, channels) = (random.log_uniform(0.7, 1.4), self.pixels.dim().3);
        let mut mixing = [[0.0; 3]; 3];
        for (channel, row) in mixing.iter_mut().enumerate() {
            *row = row.map(|_| if channels == 3 { random.uniform(-0.15, 0.15) } else { 0.0 });
            row[channel] += random.log_uniform(0.85, 1.2);
        }
        let (gain, noise) = (random.log_uniform(0.7, 1.1), random.log_uniform(0.3, 5.0));
        let mut pixels = self.pixels.clone();
        for mut pixel in pixels.rows_mut() {
            // Stains mix in optical density.
            let densities = pixel.mapv(|level| -((f64::from(level) + 1.0) / 256.0).ln());
            for (level, row) in pixel.iter_mut().zip(mixing) {
                let density: f64 =
                    row.iter().zip(&densities).map(|(share, density)| share * density).sum();
                *level = (256.0 * gain * (-gamma * density).exp() - 1.0 + noise * random.gaussian())
                    .round() as u8;
            }
        }
        self.with_pixels(pixels)
    }

    /// Mirrored and a little smaller, so that its leaves are others.
    pub fn shifted(&self, margin: usize) -> Self {
        let pixels =
            self.pixels.slice(s![.., margin.., margin..;-1, ..]).as_standard_layout().into_owned();
        let shifted = |truth: &Array3<u32>| {
            truth.slice(s![.., margin.., margin..;-1]).as_standard_layout().into_owned()
        };
        Self { pixels, truths: self.truths.iter().map(shifted).collect(), ..self.clone() }
    }

    /// Faint within a disc, and padded outside it, as a CT scan is.
    fn padded(&self, random: &mut Random) -> Self {
        let (gain, ground) = (random.log_uniform(0.12, 0.4), random.uniform(120.0, 200.0));
        let ((_, height, width, _), mut padded) = (self.pixels.dim(), self.clone());
        let is_outside = |y: usize, x: usize| {
            (y as f64 / height as f64 - 0.5).hypot(x as f64 / width as f64 - 0.5) > 0.55
        };
        for ((_, y, x, _), level) in padded.pixels.indexed_iter_mut() {
            *level = if is_outside(y, x) {
                0
            } else {
                (ground + gain * f64::from(*level)).round() as u8
            };
        }
        for ((_, y, x), label) in padded.truths[0].indexed_iter_mut() {
            *label = if is_outside(y, x) { u32::MAX } else { *label + 1 };
        }
        Self { has_ground: false, ..padded }
    }

    fn quarters(&self) -> [Self; 4] {
        let (_, height, width, _) = self.pixels.dim();
        [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(row, column)| {
            let (y, x) = (
                row * height / 2..(row + 1) * height / 2,
                column * width / 2..(column + 1) * width / 2,
            );
            Self {
                pixels: self.pixels.slice(s![.., y.clone(), x.clone(), ..]).to_owned(),
                truths: vec![self.truths[0].slice(s![.., y, x]).to_owned()],
                ..self.clone()
            }
        })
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
        })
    };
    paths.iter().map(labelled).collect()
}

fn generated(scene: fn(u64) -> Scene, count: u64) -> impl Iterator<Item = Labelled> {
    (0..count).map(move |seed| scene(seed).into())
}

/// `real` reads the training split of a set.
pub fn training(
    subject: Subject,
    real: &dyn Fn(&str) -> Result<Vec<Labelled>>,
) -> Result<Vec<Labelled>> {
    let (mut all, random) = (Vec::new(), &mut Random::new(1));
    match subject {
        Subject::Blobs => {
            for (index, picture) in real("nuclei")?.into_iter().enumerate() {
                all.extend((index % 3 == 0).then(|| picture.inverted()));
                all.extend((index % 3 == 1).then(|| picture.restained(random)));
                all.push(picture);
            }
            let tissue = real("tissue")?.into_iter().flat_map(|picture| picture.quarters());
            for (index, picture) in real("stained")?.into_iter().chain(tissue).enumerate() {
                all.extend((index % 3 == 0).then(|| picture.grey()));
                all.extend([picture.restained(random), picture.restained(random), picture]);
            }
            all.extend(generated(scenes::blobs, 160).chain(generated(scenes::blob_volume, 80)));
        }
        Subject::Membranes => {
            for picture in real("membranes")?.iter().flat_map(Labelled::quarters) {
                all.extend([
                    picture.restained(random),
                    picture.restained(random).inverted(),
                    picture,
                ]);
            }
            all.extend(
                generated(scenes::membranes, 60).chain(generated(scenes::membrane_volume, 16)),
            );
        }
        Subject::Graphics => all.extend(generated(scenes::graphics, 1000)),
        _ => {
            for (index, picture) in real("bsds")?.into_iter().enumerate() {
                all.extend((index % 3 == 0).then(|| picture.grey()));
                all.extend([picture.shifted(9).restained(random), picture.shifted(2)]);
                all.push(picture);
            }
            all.extend(generated(scenes::photo, 360).skip(300).map(|scene| scene.padded(random)));
            all.extend(generated(scenes::photo, 300).chain(generated(scenes::photo_volume, 40)));
        }
    }
    Ok(all)
}
