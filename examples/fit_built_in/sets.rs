//! What each built-in model is fitted to: real pictures, changed copies of them, and generated scenes.

use std::path::Path;

use modeseg::ndarray::{Array2, Array3, Array4, Axis, s};
use modeseg::{Channels, Classes, Example, Raster, Subject, io};

use crate::Result;
use crate::scenes::{self, Random, Scene};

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
    pub fn raster(&self) -> Result<Raster<'_>> {
        let channels = if self.pixels.dim().3 == 3 { Channels::Rgb } else { Channels::Grey };
        let raster = Raster::volume(&self.pixels, channels)?.with_spacing(&self.spacing)?;
        Ok(self.mask.iter().try_fold(raster, |raster, mask| raster.with_mask(mask))?)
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

    /// With a frame, a margin or a scale bar, which are ground.
    fn marked(&self, random: &mut Random) -> Self {
        let ((_, height, width, _), mut marked) = (self.pixels.dim(), self.clone());
        let (level, is_bar) = (if random.chance(0.5) { 0 } else { 255 }, random.chance(0.4));
        let thickness = random.log_uniform(1.0, 14.0) as usize;
        let bar =
            width * 2 / 3..width * 2 / 3 + (random.uniform(0.15, 0.3) * width as f64) as usize;
        for ((_, y, x), label) in marked.truths[0].indexed_iter_mut() {
            let is_marked = match is_bar {
                true => {
                    bar.contains(&x)
                        && (height * 7 / 8..).contains(&y)
                        && y <= height * 7 / 8 + thickness / 2 + 1
                }
                false => x.min(y).min(width - 1 - x).min(height - 1 - y) < thickness,
            };
            if is_marked {
                *label = 0;
                marked.pixels.slice_mut(s![0, y, x, ..]).fill(level);
            }
        }
        marked
    }

    /// With a band masked most of the way across, so that regions have necks.
    fn barred(self, random: &mut Random) -> Self {
        let (depth, height, width, _) = self.pixels.dim();
        let top = (random.uniform(0.05, 0.6) * height as f64) as usize;
        let (rows, gap) =
            (top..top + 1 + height / 40, (random.log_uniform(0.03, 0.4) * width as f64) as usize);
        let mask = Array3::from_shape_fn((depth, height, width), |(_, y, x)| {
            x <= gap || !rows.contains(&y)
        });
        Self { mask: Some(mask), ..self }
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
            mask: None,
        })
    };
    paths.iter().map(labelled).collect()
}

/// A field with no object: shading, and noise that lenses or compression have smeared.
fn blank(random: &mut Random) -> Labelled {
    const SIDE: usize = 200;
    let (ground, vignette, noise) =
        (random.uniform(15.0, 220.0), random.uniform(0.0, 1.2), random.log_uniform(1.0, 12.0));
    let mut field = Array2::from_shape_simple_fn((SIDE + 8, SIDE + 8), || random.gaussian());
    for axis in [0, 1].repeat(random.uniform(0.0, 6.0) as usize) {
        let (earlier, later) = (
            field.slice_axis(Axis(axis), (..-1).into()),
            field.slice_axis(Axis(axis), (1..).into()),
        );
        field = 0.58 * (&earlier + &later);
    }
    let pixels = Array4::from_shape_fn((1, SIDE, SIDE, 1), |(_, y, x, _)| {
        let light = 1.0
            - vignette
                * [y, x].map(|at| (at as f64 / SIDE as f64 - 0.5).powi(2)).iter().sum::<f64>();
        (ground * light + noise * light.sqrt() * field[[y, x]]).round() as u8
    });
    Labelled {
        pixels,
        spacing: [1.0; 3],
        truths: vec![Array3::zeros((1, SIDE, SIDE))],
        has_ground: true,
        mask: None,
    }
}

/// Spots in a frame that is large enough to be shrunk, where they cover only a few cells.
fn distant_spots(random: &mut Random) -> Labelled {
    let (side, period) =
        (random.uniform(600.0, 1100.0) as usize, random.uniform(130.0, 300.0) as usize);
    let radius = random.uniform(1.4, 3.5) * side as f64 / 400.0;
    let (contrast, noise) = (random.uniform(70.0, 170.0), random.uniform(1.0, 9.0));
    let levels =
        if random.chance(0.5) { [30.0, 30.0 + contrast] } else { [220.0, 220.0 - contrast] };
    let truth = Array3::from_shape_fn((1, side, side), |(_, y, x)| {
        let [dy, dx] = [y, x].map(|at| (at % period) as f64 - 60.0);
        u32::from(dy.hypot(dx) <= radius)
    });
    let pixels =
        truth.mapv(|label| (levels[label as usize] + noise * random.gaussian()).round() as u8);
    Scene { pixels: pixels.insert_axis(Axis(3)), spacing: [1.0; 3], truth, has_ground: true }.into()
}

/// Long thin lines, some of them faint, as in a table or a chart.
fn ruled(random: &mut Random) -> Labelled {
    let [height, width] = [(); 2].map(|()| random.log_uniform(60.0, 1000.0) as usize);
    let mut pixels = Array4::from_elem((1, height, width, 1), random.uniform(128.0, 256.0) as u8);
    let ground = pixels[[0; 4]];
    for axis in [1, 2, 1, 2, 2] {
        let at = random.uniform(0.0, pixels.shape()[axis] as f64) as usize;
        pixels
            .index_axis_mut(Axis(axis), at)
            .fill(ground - 6 * random.log_uniform(1.0, 20.0) as u8);
    }
    let mut truth = pixels.index_axis(Axis(3), 0).mapv(u32::from);
    if let Ok(classes) = Classes::from_labels(&truth, None) {
        truth.assign(&classes.connected().labels());
    }
    Scene { pixels, spacing: [1.0; 3], truth, has_ground: false }.into()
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
                all.extend((index % 3 == 2).then(|| picture.marked(random)));
                all.push(picture);
            }
            let tissue = real("tissue")?.into_iter().flat_map(|picture| picture.quarters());
            for (index, picture) in real("stained")?.into_iter().chain(tissue).enumerate() {
                all.extend((index % 3 == 0).then(|| picture.grey()));
                all.extend((index % 2 == 1).then(|| picture.marked(random)));
                all.extend([picture.restained(random), picture.restained(random), picture]);
            }
            all.extend((0..60).map(|_| blank(random)));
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
        Subject::Graphics => {
            all.extend(generated(scenes::graphics, 1000).chain((0..100).map(|_| ruled(random))))
        }
        _ => {
            for (index, picture) in real("bsds")?.into_iter().enumerate() {
                all.extend((index % 3 == 0).then(|| picture.grey()));
                all.extend([picture.shifted(9).restained(random), picture.shifted(2)]);
                all.push(picture);
            }
            all.extend((0..30).map(|_| distant_spots(random)));
            all.extend(generated(scenes::photo, 200).skip(150).map(|scene| scene.barred(random)));
            all.extend(generated(scenes::photo, 150).chain(generated(scenes::photo_volume, 40)));
        }
    }
    Ok(all)
}
