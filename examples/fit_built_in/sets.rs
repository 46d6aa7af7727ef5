//! What each built-in model is fitted to: real pictures, changed copies of them, and generated scenes.

use std::path::Path;

use modeseg::Subject;

use crate::Result;
use crate::labelled::{Labelled, read};
use crate::scenes::{self, Random, Scene};

fn generated(scene: fn(u64) -> Scene, count: u64) -> impl Iterator<Item = Labelled> {
    (0..count).map(move |seed| scene(seed).into())
}

pub fn training(subject: Subject, data: &Path) -> Result<Vec<Labelled>> {
    let (mut all, random, real) = (Vec::new(), &mut Random::new(1), |set| read(data, set, "train"));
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
            all.extend(generated(scenes::blank, 60).chain(generated(scenes::discs, 60)));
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
            all.extend(generated(scenes::graphics, 1000).chain(generated(scenes::ruled, 100)));
            all.extend(
                generated(scenes::label_volume, 60).chain(generated(scenes::label_mask, 60)),
            );
            all.extend(generated(scenes::page, 780).skip(700));
            all.extend(generated(scenes::page, 700).map(|page| page.damaged(random)));
            all.extend(
                generated(scenes::figure, 40).map(|figure| figure.blurred(0.5).damaged(random)),
            );
            all.extend(generated(scenes::badge, 70).map(|badge| {
                let scan = badge.blurred(0.5).scanned(random);
                if random.chance(0.6) { scan.compressed(random) } else { scan }
            }));
            all.extend(generated(scenes::hinted, 200));
            all.extend(generated(scenes::banded, 400).skip(330));
            all.extend(generated(scenes::banded, 330).map(|page| page.damaged(random)));
            all.extend(generated(scenes::typeset, 550).skip(400));
            all.extend(generated(scenes::typeset, 400).map(|page| page.damaged(random)));
            all.extend(generated(|seed| scenes::page(1001 + 2 * seed), 60).map(|logo| {
                let sigma = random.log_uniform(0.5, 6.0);
                logo.noisy(random, sigma)
            }));
        }
        _ => {
            for (index, picture) in real("bsds")?.into_iter().enumerate() {
                all.extend((index % 3 == 0).then(|| picture.grey()));
                all.extend((index % 3 == 1).then(|| picture.thumbnail(random)));
                all.extend((index % 12 == 1).then(|| picture.grey().dithered(random)));
                all.extend((index % 12 == 2).then(|| picture.dithered(random)));
                all.extend(
                    (index % 12 == 4)
                        .then(|| picture.zoomed(0.3).enlarged(random.uniform(2.0, 5.0))),
                );
                let smaller = picture.zoomed(random.uniform(0.7, 0.95));
                let sigma = random.uniform(0.7, 2.5);
                let noisy = picture.shifted(2).noisy(random, sigma);
                all.extend([picture.shifted(9).restained(random), noisy, smaller]);
                all.push(picture);
            }
            all.extend(generated(scenes::quiet, 10));
            all.extend(generated(scenes::organ, 24).filter(|organ| organ.pixels.dim().0 > 1));
            all.extend(generated(scenes::flat, 20).map(|frame| frame.smeared(random)));
            all.extend(generated(scenes::distant_spots, 30).chain(generated(scenes::spots, 50)));
            all.extend(generated(scenes::photo, 240).skip(200).map(|scene| scene.dithered(random)));
            all.extend(generated(scenes::photo, 180).skip(150).map(|scene| scene.barred(random)));
            all.extend(generated(scenes::photo, 120).chain(generated(scenes::photo_volume, 40)));
        }
    }
    Ok(all)
}
