//! Blobs, membranes, sizes and many bands, on generated pictures and on the labelled sets.

mod common;

use common::{balls, scene};
use modeseg::ndarray::{Array2, Array3, Axis, s};
use modeseg::{Raster, Segmentation, Segmenter, Subject, SupTree, metrics};

fn objects(raster: &Raster<'_>) -> Segmentation {
    SupTree::new().objects(true).segment(raster).unwrap()
}

fn paint(truth: &Array3<u32>, [ground, object]: [f64; 2], noise: f64) -> Array3<u8> {
    let mut gaussian = scene::gaussian(1);
    truth.map(|&label| (if label == 0 { ground } else { object } + noise * gaussian()) as u8)
}

fn assert_found(found: &Segmentation, truth: &Array3<u32>, what: &str) {
    let truth = truth.view().into_shape_with_order(found.labels().shape()).unwrap();
    let ap = metrics::score_objects(&found.labels(), &truth).unwrap().ap50();
    assert!(
        ap >= 0.95,
        "{what}: AP50 {ap} with {} objects of size {:?}",
        found.count(),
        found.size()
    );
}

#[test]
fn blobs_find_their_size_and_polarity_and_part_where_they_touch() {
    for diameter in [9.0, 20.0, 60.0] {
        let side = 9 * diameter as usize;
        let truth = balls([1, side, side], diameter, 1.0);
        for levels in [[20.0, 120.0], [220.0, 120.0]] {
            let pixels = paint(&truth, levels, 6.0).remove_axis(Axis(0));
            let found = objects(&Raster::grey(&pixels).unwrap());
            assert_found(&found, &truth, &format!("{diameter} pixels, {levels:?}"));
            assert!((found.size().unwrap() / diameter).log2().abs() < 0.4);
            assert_eq!(found.subject(), Some(Subject::Blobs));
        }
    }
}

#[test]
fn blobs_are_found_in_color_in_bands_and_in_thick_slices() {
    let truth = balls([1, 160, 160], 18.0, 1.0);
    let channels =
        [[40.0, 200.0], [160.0, 30.0], [50.0, 50.0]].map(|levels| paint(&truth, levels, 5.0));
    let red_on_green = Array3::from_shape_fn((160, 160, 3), |(y, x, c)| channels[c][[0, y, x]]);
    assert_found(&objects(&Raster::rgb(&red_on_green).unwrap()), &truth, "red on green");
    assert_found(&objects(&Raster::bands(&among_noise(&truth, 20)).unwrap()), &truth, "bands");

    let truth = balls([24, 72, 72], 16.0, 3.0);
    let voxels = paint(&truth, [30.0, 110.0], 15.0);
    let raster = Raster::grey_volume(&voxels).unwrap().with_spacing(&[3.0, 1.0, 1.0]).unwrap();
    assert_found(&objects(&raster), &truth, "a volume");
}

#[test]
fn a_bright_frame_hides_no_dim_blobs() {
    let truth = balls([1, 180, 180], 20.0, 1.0);
    let mut pixels = paint(&truth, [10.0, 45.0], 2.0).remove_axis(Axis(0));
    pixels.row_mut(179).fill(255);
    pixels.column_mut(179).fill(255);
    assert!(objects(&Raster::grey(&pixels).unwrap()).count().abs_diff(48) <= 6);
}

#[test]
fn a_frame_of_noise_has_no_objects() {
    for noise in [0.0, 1.0, 20.0] {
        let pixels = paint(&Array3::zeros((1, 200, 300)), [100.0; 2], noise).remove_axis(Axis(0));
        assert_eq!(objects(&Raster::grey(&pixels).unwrap()).count(), 0, "noise {noise}");
    }
}

/// One band shows the objects, and the others hold noise alone.
fn among_noise(truth: &Array3<u32>, bands: usize) -> Array3<f32> {
    let (mut gaussian, (_, height, width)) = (scene::gaussian(2), truth.dim());
    Array3::from_shape_fn((height, width, bands), |(y, x, band)| {
        (gaussian() + 8.0 * f64::from(band == 7 && truth[[0, y, x]] != 0)) as f32
    })
}

#[test]
fn one_good_band_among_200_counts() {
    let truth = Array3::from_shape_fn((1, 96, 96), |(_, y, x)| u32::from(y > 30 && x > 40));
    let regions = modeseg::segment(&Raster::bands(&among_noise(&truth, 200)).unwrap()).unwrap();
    let ari = metrics::score(&regions.labels(), [&(truth.remove_axis(Axis(0)) + 1)]).unwrap().ari();
    assert!(regions.count() == 2 && ari > 0.98, "{} regions, ARI {ari}", regions.count());
}

#[test]
fn membranes_have_dark_or_bright_walls() {
    for shape in [[1, 200, 200], [48, 48, 48]] {
        let truth = common::cells(shape, 24);
        for levels in [[60.0, 160.0], [160.0, 60.0]] {
            let voxels = paint(&truth, levels, 15.0);
            let method = SupTree::new().subject(Subject::Membranes).objects(true);
            let cells = method.segment(&Raster::grey_volume(&voxels).unwrap()).unwrap();
            let rand_f = metrics::score(&cells.labels(), [&truth]).unwrap().rand_f();
            assert!(
                rand_f > 0.95 && !cells.as_slice().contains(&0),
                "{shape:?}, {levels:?}: {rand_f}"
            );
        }
    }
}

#[test]
fn the_ground_of_a_photograph_or_a_drawing_is_label_0() {
    let truth = Array3::from_shape_fn((1, 90, 120), |(_, y, x)| {
        u32::from(y / 30 == 1 && x / 20 % 3 == 1) * (x / 20) as u32
    });
    for (subject, noise) in [(Subject::Photo, 5.0), (Subject::Graphics, 0.0)] {
        let pixels = paint(&truth, [200.0, 60.0], noise).remove_axis(Axis(0));
        let found =
            SupTree::new().subject(subject).objects(true).segment(&Raster::grey(&pixels).unwrap());
        assert_found(&found.unwrap(), &truth, &subject.to_string());
    }
}

#[test]
fn a_size_holds_on_any_ground_and_in_a_crop() {
    for noise in [0.0, 8.0] {
        let pixels =
            paint(&common::cells([1, 400, 400], 70), [60.0, 160.0], noise).remove_axis(Axis(0));
        for size in [12.0, 40.0] {
            let method = SupTree::new().size(size);
            let whole = method.segment(&Raster::grey(&pixels).unwrap()).unwrap();
            let diameter =
                2.0 * (pixels.len() as f64 / whole.count() as f64 / std::f64::consts::PI).sqrt();
            assert!(
                (diameter / size).max(size / diameter) < 1.5,
                "{diameter} for {size}, noise {noise}"
            );

            let crop =
                method.segment(&Raster::grey(pixels.slice(s![13.., 21..])).unwrap()).unwrap();
            let (crop, whole) = (crop.labels(), whole.labels());
            let ari = metrics::score(&crop.slice(s![64.., 64..]), [&whole.slice(s![77.., 85..])])
                .unwrap()
                .ari();
            assert!(noise == 0.0 || ari > 0.8, "ARI {ari} for {size}");
        }
    }
}

#[test]
fn settings_that_cannot_hold_are_refused() {
    let pixels = Array2::<u8>::zeros((4, 5));
    let refusal =
        |method: SupTree| common::message(method.segment(&Raster::grey(&pixels).unwrap()));
    assert!(refusal(SupTree::new().size(f64::NAN)).starts_with("the size is NaN"));
    assert!(refusal(SupTree::new().regions(3).objects(true)).contains("left unset for objects"));
    assert_eq!(
        refusal(SupTree::new().regions(21)),
        "the number of regions is 21, but must be from 1 to 20"
    );
    let spots = paint(&balls([1, 40, 50], 9.0, 1.0), [20.0, 120.0], 6.0).remove_axis(Axis(0));
    let too_many = SupTree::new().regions(9999).segment(&Raster::grey(&spots).unwrap());
    assert!(common::message(too_many).ends_with("from 1 to 2000"));
    assert!(common::message("cells".parse::<Subject>()).ends_with("blobs, membranes, graphics"));
}

#[cfg(feature = "io")]
mod labelled {
    use modeseg::io::{self, Image};
    use modeseg::ndarray::ArrayD;
    use modeseg::{Example, Model};

    use super::*;

    fn read(set: &str, split: &str) -> Vec<(Image, ArrayD<u32>)> {
        let paths = |part: &str| {
            let entries =
                common::data(&format!("labelled/{set}/{split}/{part}")).read_dir().unwrap();
            let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
            paths.sort();
            paths.into_iter().map(|path| io::open(path).unwrap())
        };
        paths("images").zip(paths("truth").map(|truth| truth.to_labels().unwrap())).collect()
    }

    #[test]
    #[ignore = "needs MODESEG_DATA"]
    fn nuclei_score_well() {
        for (set, least) in
            [("nuclei", 0.83), ("stained", 0.6), ("tissue", 0.4), ("nuclei-3d", 0.6)]
        {
            let score = |(image, truth): (Image, ArrayD<u32>)| {
                metrics::score_objects(&objects(&image.raster()).labels(), &truth).unwrap()
            };
            let ap = read(set, "val").into_iter().map(score).sum::<metrics::ObjectScores>().ap50();
            assert!(ap >= least, "{set}: AP50 {ap}");
        }
    }

    #[test]
    #[ignore = "needs MODESEG_DATA"]
    fn membranes_score_well_even_from_a_part_of_one_slice() {
        let (slice, truth) = read("membranes", "train").remove(0);
        let fitted = |truth: &ArrayD<u32>| {
            SupTree::new()
                .model(Model::fit(&[Example::regions(&slice.raster(), truth).unwrap()]).unwrap())
        };
        let methods = [
            (SupTree::new().subject(Subject::Membranes), 0.91),
            (fitted(&truth), 0.86),
            // Half the cells of one slice still beat the usual recipe.
            (fitted(&truth.mapv(|label| label % 2 * label)), 0.76),
        ];
        for (method, least) in methods {
            let score = |(image, truth): (Image, ArrayD<u32>)| {
                metrics::score(&method.segment(&image.raster()).unwrap().labels(), [&truth])
                    .unwrap()
            };
            let rand_f =
                read("membranes", "val").into_iter().map(score).sum::<metrics::Scores>().rand_f();
            assert!(rand_f >= least, "Rand F {rand_f} is under {least}");
        }
    }

    #[test]
    #[ignore = "needs MODESEG_DATA"]
    fn fields_in_200_bands_are_pure() {
        let (image, truth) = read("spectral", "val").remove(0);
        let (regions, mut counts) =
            (SupTree::new().regions(100).segment(&image.raster()).unwrap(), [[0; 16]; 101]);
        for (&region, &crop) in
            regions.as_slice().iter().zip(&truth).filter(|(_, crop)| **crop != 0)
        {
            counts[region as usize][crop as usize - 1] += 1;
        }
        let pure: i32 = counts.iter().filter_map(|crops| crops.iter().max()).sum();
        let purity = f64::from(pure) / f64::from(counts.as_flattened().iter().sum::<i32>());
        assert!(purity >= 0.91, "purity {purity}");
    }
}
