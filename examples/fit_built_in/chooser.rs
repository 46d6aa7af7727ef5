//! What the choice of a subject is fitted to: each subject's pictures, in many changed forms.

use std::path::Path;

use modeseg::Subject::{self, Blobs, Graphics, Membranes, Photo};
use modeseg::ndarray::{Axis, s};
use modeseg::{Channels, ChooserFit, Classes, Raster, Segmenter, SupTree, metrics};

use crate::Result;
use crate::labelled::{Labelled, read};
use crate::scenes::{self, Random, Scene};

/// Most pictures are photographs, so taking one for something else counts this many times.
const PHOTO_WEIGHT: f32 = 3.0;
/// The mean step between pixels of a drawing under moderate noise, over its span, is at most this.
const MAX_ROUGHNESS: f64 = 0.075;
const RADAR_SCENES: u64 = 600;
/// The work is shared out among this many threads, whatever the machine.
const PARTS: usize = 2;

type Change = fn(Labelled, &mut Random) -> Labelled;

/// Its subjects, of which the first is the best, its pictures, and how many copies of each are made.
type Kind<'a> = (&'a [Subject], Source<'a>, Change, usize);

#[derive(Clone, Copy)]
enum Source<'a> {
    Real(&'a [Labelled]),
    Generated(fn(u64) -> Scene, usize),
}

/// A part, a zoom or a mosaic of it, or itself.
fn reframed(picture: Labelled, random: &mut Random) -> Labelled {
    let is_small = picture.pixels.len() / picture.pixels.dim().3 < 200_000;
    match random.integer(0, 11) {
        0..3 => picture.cropped(random, 0.5),
        3 if is_small => picture.tiled(random.integer(2, 3)),
        4 if is_small => picture.zoomed(random.uniform(1.3, 2.4)),
        5 => picture.zoomed(random.uniform(0.55, 0.9)),
        _ => picture,
    }
}

fn photograph(picture: Labelled, random: &mut Random) -> Labelled {
    let picture = if random.chance(0.4) { picture.grey() } else { picture };
    let picture = if random.chance(0.3) { picture.restained(random) } else { picture };
    match random.integer(0, 22) {
        0 => picture.cropped(random, 0.3).tiled(2),
        1 => picture.peppered(random),
        2 => picture.dithered(random),
        3 => picture.zoomed(random.log_uniform(0.1, 0.5)).enlarged(random.log_uniform(2.0, 10.0)),
        4 => picture.cropped(random, 0.5).enlarged(random.uniform(1.5, 4.0)),
        5 | 6 => picture.zoomed(random.uniform(0.3, 1.0)).in_oval(random),
        7 => picture.thumbnail(random),
        8 => picture.compressed(random),
        9 => picture.inverted(),
        10 => picture.cropped(random, 0.2),
        11 => picture.padded(random.uniform(1.1, 1.8)),
        12 => picture.in_canvas(random),
        13 => picture.bordered(random),
        14..17 => picture.cropped(random, 0.5).magnified(random),
        _ => reframed(picture, random),
    }
}

/// The grain of some surface in it, which fills the frame. Sand is no crowd, and grass is not cells.
fn texture(picture: Labelled, random: &mut Random) -> Labelled {
    let patches = [(); 2].map(|()| picture.patch(random, 70, 200));
    let patch = patches.into_iter().max_by(|a, b| a.roughness().total_cmp(&b.roughness()));
    let patch = patch.expect("there are patches").mirrored_out(random.integer(2, 3));
    let patch = if random.chance(0.5) { patch.grey() } else { patch };
    if random.chance(0.6) { patch.zoomed(random.uniform(1.2, 3.5)) } else { patch }
}

/// Lying on a plain sheet, with a scanner's noise over both.
fn on_sheet(picture: Labelled, random: &mut Random) -> Labelled {
    let picture = if random.chance(0.4) { picture.grey() } else { picture };
    let mut picture = picture.cropped(random, 0.4);
    picture.pixels.slice_mut(s![0, 0, 0, ..]).fill(random.integer(150, 255) as u8);
    let sigma = random.log_uniform(0.7, 5.0);
    picture.padded(random.uniform(1.3, 3.2)).noisy(random, sigma)
}

fn mosaic(picture: Labelled, random: &mut Random) -> Labelled {
    let (picture, times) =
        (if random.chance(0.4) { picture.inverted() } else { picture }, random.integer(1, 4));
    if random.chance(0.3) { picture.mirrored_out(times) } else { picture.tiled(times) }
}

/// With so few levels that it has flat patches, as a drawing does.
fn posterized(picture: Labelled, random: &mut Random) -> Labelled {
    let picture = if random.chance(0.7) { picture.grey() } else { picture };
    let (mut picture, step) = (
        picture.cropped(random, 0.4).zoomed(random.log_uniform(0.6, 1.8)),
        random.integer(5, 24) as u8,
    );
    picture.pixels.mapv_inplace(|level| level / step * step);
    picture
}

/// With so much contrast that its shadows and highlights are flat, as in snow or against the light.
fn contrasty(picture: Labelled, random: &mut Random) -> Labelled {
    let picture = if random.chance(0.6) { picture.grey() } else { picture };
    let (mut picture, gain, middle) =
        (picture.cropped(random, 0.5), random.uniform(1.8, 4.5), random.uniform(90.0, 180.0));
    let (black, white) =
        (random.sometimes(0.7, 0.0, 20.0), 255.0 - random.sometimes(0.4, 0.0, 20.0));
    picture.pixels.mapv_inplace(|level| {
        let share = 1.0 / (1.0 + (gain * (middle - f64::from(level)) / 50.0).exp());
        (black + share * (white - black) + 0.5) as u8
    });
    if random.chance(0.6) { picture.compressed(random) } else { picture }
}

/// Dim, beside a few pixels that are stuck at white.
fn hot_pixels(mut picture: Labelled, random: &mut Random) -> Labelled {
    let (gain, share) = (random.log_uniform(0.12, 0.5), random.log_uniform(0.0001, 0.006));
    picture.pixels.mapv_inplace(|level| {
        if random.chance(share) { 255 } else { (gain * f64::from(level)) as u8 }
    });
    picture
}

fn micrograph(picture: Labelled, random: &mut Random) -> Labelled {
    let (is_grey, is_flat) = (picture.pixels.dim().3 == 1, picture.pixels.dim().0 == 1);
    let picture = reframed(picture, random);
    match random.integer(0, 11) {
        0 | 1 => picture.inverted(),
        2 | 3 if is_grey => picture.tinted(random),
        2 => picture.grey(),
        3..6 => picture.restained(random),
        6 if is_flat => picture.compressed(random),
        7 if !is_flat => picture.in_oval(random),
        7 => picture.in_canvas(random),
        8 if is_flat && picture.pixels.len() < 600_000 => picture.bordered(random),
        _ => picture,
    }
}

fn scene(picture: Labelled, random: &mut Random) -> Labelled {
    match random.integer(0, 15) {
        0 | 1 => picture.dithered(random),
        2 => picture.zoomed(random.uniform(1.3, 2.4)).noisy(random, 2.0),
        3 | 4 => picture.in_canvas(random),
        5 => picture.smeared(random),
        9..12 => picture.faded(random).noisy(random, 1.0).bordered(random),
        6..9 if picture.pixels.dim().3 == 1 => picture.tinted(random),
        _ => picture,
    }
}

fn scan(picture: Labelled, random: &mut Random) -> Labelled {
    let mask =
        random.chance(0.5).then(|| picture.pixels.index_axis(Axis(3), 0).mapv(|level| level > 15));
    Labelled { mask, ..picture }
}

fn drawing(picture: Labelled, random: &mut Random) -> Labelled {
    match random.integer(0, 9) {
        0 => picture.tiled(random.integer(2, 4)),
        1 => picture.padded(random.log_uniform(1.2, 6.0)),
        2 => picture.inverted(),
        5 if picture.sides()[0] > 20 && random.chance(0.7) => picture.with_outlier(),
        4 if picture.sides()[0] < 13 && picture.pixels.dim().0 == 1 => {
            picture.enlarged(3.0).padded(random.log_uniform(2.0, 30.0))
        }
        3 if picture.sides()[0] > 20 && random.chance(0.3) => picture.in_canvas(random),
        _ => picture,
    }
}

/// A logo with few and small details, under a camera's noise.
fn noisy_print(picture: Labelled, random: &mut Random) -> Labelled {
    let picture = picture.zoomed(random.uniform(1.0, 2.0)).padded(random.uniform(1.0, 1.6));
    let picture = if random.chance(0.5) { picture.restained(random) } else { picture };
    let sigma = random.uniform(1.0, 8.0);
    picture.noisy(random, sigma)
}

/// Alone or repeated on a wide ground, as a scanner, a camera or JPEG gives it.
fn signage(picture: Labelled, random: &mut Random) -> Labelled {
    let picture = picture.blurred(random.uniform(0.35, 0.7));
    let picture = match random.integer(0, 11) {
        0..3 => picture.padded(random.uniform(1.2, 2.5)),
        3 if picture.pixels.len() < 400_000 => picture.padded(random.uniform(1.2, 1.8)).tiled(2),
        _ => picture,
    };
    let sigma = picture.span() / random.log_uniform(9.0, 120.0);
    match random.integer(0, 9) {
        0 => picture.compressed(random),
        1..5 => picture.scanned(random),
        _ => picture.noisy(random, sigma),
    }
}

/// Scanned or photographed, and then saved as JPEG, which wipes out some of the noise and smears the rest.
fn photocopy(picture: Labelled, random: &mut Random) -> Labelled {
    let picture = picture.blurred(random.uniform(0.35, 0.9));
    let picture =
        if random.chance(0.2) { picture.padded(random.uniform(1.1, 1.8)) } else { picture };
    let sigma = random.log_uniform(1.0, 7.0);
    if random.chance(0.7) { picture.scanned(random) } else { picture.noisy(random, sigma) }
        .compressed(random)
}

/// On a ground so white that it clips, and has less noise than the ink.
fn on_white(mut picture: Labelled, random: &mut Random) -> Labelled {
    let (ground, white) =
        (picture.pixels.slice(s![0, 0, 0, ..]).to_owned(), random.integer(250, 255) as u8);
    for mut pixel in picture.pixels.rows_mut() {
        match pixel == ground {
            true => pixel.fill(white),
            false => pixel.mapv_inplace(|level| level - level / 8),
        }
    }
    let picture =
        picture.blurred(random.uniform(0.35, 0.7)).padded(random.log_uniform(0.6, 2.2).max(1.0));
    let picture = if picture.pixels.len() < 900_000 && random.chance(0.2) {
        picture.padded(1.5).tiled(2)
    } else {
        picture
    };
    let sigma = random.log_uniform(1.0, 12.0);
    picture.noisy(random, sigma)
}

/// A clear page under noise of up to a seventh of its contrast.
fn grainy_print(picture: Labelled, random: &mut Random) -> Labelled {
    let picture = picture.zoomed(random.uniform(1.2, 2.2));
    let sigma = picture.span() / random.uniform(7.0, 16.0);
    picture.noisy(random, sigma)
}

/// As in poor light, with noise of up to half its contrast.
fn underexposed(picture: Labelled, random: &mut Random) -> Labelled {
    let picture =
        if random.chance(0.4) && picture.pixels.dim().3 == 3 { picture.grey() } else { picture };
    let picture = reframed(picture, random).faded(random);
    let sigma = picture.span() / random.log_uniform(2.0, 20.0);
    picture.noisy(random, sigma)
}

fn print(picture: Labelled, random: &mut Random) -> Labelled {
    let picture = match random.integer(0, 9) {
        0 | 1 => picture.tiled(random.integer(2, 3)),
        2 | 3 => picture.padded(random.log_uniform(1.2, 3.0)),
        4 => picture.zoomed(random.uniform(1.2, 2.0)),
        5 | 6 => picture.tiled(2).zoomed(random.uniform(0.65, 0.95)),
        _ => picture,
    };
    let picture = match random.integer(0, 9) {
        0 => picture,
        1 | 2 => {
            let sigma = random.log_uniform(0.5, 6.0);
            picture.noisy(random, sigma)
        }
        _ => picture.damaged(random),
    };
    if random.chance(0.25) { picture.bordered(random) } else { picture }
}

/// Whether it is flat shapes under moderate noise, which `graphics` finds exactly. Such a picture looks like a
/// logo, whose small parts only graphics keep.
fn is_drawing(picture: &Labelled, graphics: &SupTree) -> modeseg::Result<bool> {
    let Some(truth) = picture.truths.first() else { return Ok(false) };
    let truth = Classes::from_labels(truth, None)?.connected();
    if truth.count() == 1 || picture.roughness() > MAX_ROUGHNESS {
        return Ok(false);
    }
    let found = graphics.segment(&picture.raster()?)?;
    Ok(metrics::score_objects(&found.labels(), &truth.labels())?.ap50() == 1.0)
}

pub fn fit(data: &Path, graphics: &SupTree) -> Result<serde_json::Value> {
    let real = |set| -> Result<Vec<_>> {
        Ok(read(data, set, "train")?.into_iter().map(Labelled::without_truths).collect())
    };
    let [photos, nuclei, stained, tissue, membranes] =
        [real("bsds")?, real("nuclei")?, real("stained")?, real("tissue")?, real("membranes")?];
    let quarter: Change = |picture, random| micrograph(picture.cropped(random, 0.4), random);
    let histology: Change = |picture, random| {
        let picture = micrograph(picture.cropped(random, 0.3), random);
        let picture =
            if random.chance(0.3) { picture.blurred(random.uniform(0.5, 1.5)) } else { picture };
        if random.chance(0.6) { picture.restained(random) } else { picture }
    };
    let colony: Change = |picture, random| picture.cropped(random, 0.6).in_field(random);
    let enlargement: Change =
        |picture, random| picture.cropped(random, 0.4).zoomed(random.uniform(2.0, 3.5));
    let text: fn(u64) -> Scene = |seed| scenes::page(2 * seed);
    let logo: fn(u64) -> Scene = |seed| scenes::page(2 * seed + 1);
    let kinds: &[Kind<'_>] = &[
        (&[Photo], Source::Real(&photos), photograph, 36),
        (&[Photo], Source::Real(&photos), enlargement, 2),
        (&[Photo], Source::Real(&photos), underexposed, 5),
        (&[Photo], Source::Generated(scenes::photo, 1500), scene, 1),
        (&[Photo], Source::Generated(scenes::photo_volume, 200), |volume, _| volume, 1),
        (&[Photo], Source::Generated(scenes::cutouts, 600), scene, 1),
        (
            &[Photo],
            Source::Generated(scenes::cutouts, 200),
            |shapes, random| shapes.peppered(random),
            1,
        ),
        (&[Photo], Source::Generated(scenes::ramp, 200), |ramp, _| ramp, 1),
        (&[Photo], Source::Generated(scenes::quiet, 150), |frame, _| frame, 1),
        (&[Photo], Source::Generated(scenes::flat, 500), |frame, random| frame.smeared(random), 1),
        (&[Photo], Source::Generated(scenes::organ, 500), scan, 1),
        (&[Photo], Source::Generated(scenes::blank, 100), reframed, 1),
        (&[Blobs], Source::Real(&nuclei), micrograph, 6),
        (&[Blobs], Source::Real(&stained), micrograph, 20),
        (&[Blobs], Source::Real(&tissue), histology, 130),
        (&[Blobs], Source::Generated(scenes::blobs, 2000), reframed, 1),
        (&[Blobs], Source::Generated(scenes::blob_volume, 150), micrograph, 1),
        (&[Blobs], Source::Generated(scenes::discs, 1100), micrograph, 1),
        (&[Blobs], Source::Generated(scenes::medals, 1200), mosaic, 1),
        (&[Blobs, Photo], Source::Generated(scenes::spots, 200), |spots, _| spots, 1),
        (&[Blobs], Source::Real(&nuclei), colony, 2),
        (&[Blobs], Source::Real(&stained), colony, 2),
        (&[Blobs], Source::Generated(scenes::blobs, 500), colony, 1),
        (&[Membranes], Source::Real(&membranes), quarter, 35),
        (&[Membranes], Source::Generated(scenes::membranes, 400), reframed, 1),
        (&[Membranes], Source::Generated(scenes::membrane_volume, 40), |volume, _| volume, 1),
        (&[Graphics], Source::Generated(scenes::label_mask, 400), |mask, _| mask, 1),
        (&[Graphics], Source::Generated(scenes::label_volume, 200), |volume, _| volume, 1),
        (&[Graphics], Source::Generated(scenes::graphics, 2500), drawing, 1),
        (&[Graphics], Source::Generated(scenes::ruled, 400), drawing, 1),
        (&[Graphics], Source::Generated(text, 2000), print, 1),
        (&[Graphics], Source::Generated(logo, 1000), print, 1),
        (&[Graphics], Source::Generated(logo, 1000), noisy_print, 2),
        (&[Graphics], Source::Generated(text, 600), grainy_print, 1),
        (&[Graphics], Source::Generated(logo, 300), grainy_print, 1),
        (&[Graphics], Source::Generated(scenes::confetti, 1300), |discs, _| discs, 1),
        (&[Photo], Source::Real(&photos), texture, 10),
        (&[Graphics], Source::Generated(scenes::sign, 3500), signage, 1),
        (&[Photo], Source::Real(&photos), on_sheet, 6),
        (&[Photo], Source::Generated(scenes::straw, 700), reframed, 1),
        (&[Blobs], Source::Generated(scenes::balls, 400), |volume, _| volume, 1),
        (&[Graphics], Source::Generated(scenes::badge, 1500), signage, 1),
        (&[Graphics], Source::Generated(scenes::badge, 1200), on_white, 1),
        (&[Graphics], Source::Generated(scenes::sign, 500), on_white, 1),
        (&[Photo], Source::Generated(scenes::terraces, 900), |fields, _| fields, 1),
        (&[Photo], Source::Real(&photos), posterized, 6),
        (&[Blobs], Source::Generated(scenes::discs, 700), hot_pixels, 1),
        (&[Blobs], Source::Real(&nuclei), hot_pixels, 1),
        (&[Photo], Source::Generated(scenes::solids, 700), |volume, _| volume, 1),
        (&[Graphics], Source::Generated(scenes::figure, 2200), photocopy, 1),
        (&[Graphics], Source::Generated(scenes::figure, 1000), signage, 1),
        (&[Graphics], Source::Generated(scenes::badge, 1000), photocopy, 1),
        (&[Graphics], Source::Generated(scenes::sign, 700), photocopy, 1),
        (&[Graphics], Source::Generated(logo, 500), photocopy, 1),
        (&[Graphics], Source::Generated(scenes::typeset, 600), print, 1),
        (
            &[Photo],
            Source::Real(&photos),
            |photo, random| photocopy(reframed(photo, random), random),
            6,
        ),
        (&[Blobs], Source::Real(&nuclei), |nuclei, random| nuclei.compressed(random), 2),
        (&[Photo], Source::Real(&photos), contrasty, 10),
        (&[Graphics], Source::Generated(scenes::cards, 1300), photocopy, 1),
        (
            &[Graphics],
            Source::Generated(scenes::cards, 300),
            |cards, random| cards.damaged(random),
            1,
        ),
        (&[Graphics], Source::Generated(scenes::banded, 500), print, 1),
    ];

    let part = |part: usize| -> modeseg::Result<ChooserFit> {
        let mut fit = ChooserFit::default();
        for (kind, &(suited, source, change, copies)) in kinds.iter().enumerate() {
            let count = match source {
                Source::Real(pictures) => pictures.len(),
                Source::Generated(_, count) => count,
            };
            for copy in (part..count * copies).step_by(PARTS) {
                // With a stream each, a changed or appended kind leaves the others as they are.
                let random = &mut Random::new((kind as u64) << 32 | copy as u64);
                let picture = match source {
                    Source::Real(pictures) => pictures[copy % count].clone(),
                    Source::Generated(scene, _) => Labelled::from(scene((copy % count) as u64)),
                };
                let (suited, change) = match suited == [Photo] && is_drawing(&picture, graphics)? {
                    true => (&[Graphics, Photo][..], drawing as Change),
                    false => (suited, change),
                };
                let picture = picture.without_truths();
                let weight = if suited == [Photo] { PHOTO_WEIGHT } else { 1.0 };
                let picture = if random.chance(0.15) { picture.transposed() } else { picture };
                fit.add(&change(picture, random).raster()?, suited, weight)?;
            }
        }
        for seed in (part as u64..RADAR_SCENES).step_by(PARTS) {
            let scene =
                if seed < 100 { photos[seed as usize].clone() } else { scenes::photo(seed).into() };
            let scene = if scene.pixels.dim().3 == 3 { scene.grey() } else { scene };
            // As intensity, as amplitude, or in decibels.
            let scale: fn(f32) -> f32 = [|own| own, f32::sqrt, f32::ln][seed as usize % 3];
            let speckled = scene.speckled(&mut Random::new(!seed)).mapv(scale);
            fit.add(&Raster::volume(&speckled, Channels::Grey)?, &[Photo], 1.0)?;
        }
        Ok(fit)
    };
    let parts = std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..PARTS).map(|index| scope.spawn(move || part(index))));
        threads
            .into_iter()
            .map(|thread| thread.join().expect("no part panics"))
            .collect::<modeseg::Result<_>>()
    })?;
    Ok(serde_json::to_value(ChooserFit::finish(parts)?)?)
}
