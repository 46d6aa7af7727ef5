//! SupTree's defaults on what photographs do not show, and on photographs.

mod common;

use common::scene;
use modeseg::ndarray::{Array2, Array3, s};
use modeseg::{Classes, Mma, Raster, Segmentation, Segmenter, Subject, SupTree, metrics};

fn segment(pixels: &Array2<u8>) -> Segmentation {
    modeseg::segment(&Raster::grey(pixels).unwrap()).unwrap()
}

fn noisy(shape: (usize, usize), noise: f64, level: impl Fn(f64, f64) -> f64) -> Array2<u8> {
    let mut gaussian = scene::gaussian(shape.0 as u64);
    Array2::from_shape_fn(shape, |(y, x)| {
        (level(y as f64, x as f64) + noise * gaussian()).round() as u8
    })
}

#[test]
fn the_sup_papers_scene_has_six_regions() {
    for (seed, noise) in (1..).zip([0.0, 10.0, 10.0, 20.0, 20.0, 20.0]) {
        let regions = segment(&scene::pixels(noise, seed));
        let ari = metrics::score(&regions.labels(), [&scene::truth()]).unwrap().ari();
        assert!(
            regions.count() == 6 && ari >= 0.98,
            "{} regions, ARI {ari}, noise {noise}",
            regions.count()
        );
    }
}

#[test]
fn noise_in_each_color_channel_hides_no_shape() {
    let channels = [1, 2, 3].map(|seed| scene::pixels(20.0, seed));
    let pixels = Array3::from_shape_fn((192, 192, 3), |(y, x, channel)| channels[channel][[y, x]]);
    assert_eq!(modeseg::segment(&Raster::rgb(&pixels).unwrap()).unwrap().count(), 6);
}

#[test]
fn coarsely_rounded_noise_is_no_drawing() {
    for noise in [1.0, 2.0, 4.0] {
        assert_eq!(segment(&(noisy((200, 200), noise, |_, _| 130.0) / 4 * 4)).count(), 1);
    }
}

#[test]
fn a_masked_canvas_does_not_change_the_scale() {
    let mut canvas = Array2::from_elem((1000, 1000), f32::NAN);
    canvas.slice_mut(s![300..492, 400..592]).assign(&scene::pixels(20.0, 1).mapv(f32::from));
    assert_eq!(modeseg::segment(&Raster::grey(&canvas).unwrap()).unwrap().count(), 6);
}

#[test]
fn flat_pictures_and_ramps_are_one_region() {
    for noise in [0.0, 0.5, 5.0, 30.0] {
        for (shape, level) in [((20, 20), 128.0), ((150, 200), 128.0), ((151, 200), 10.0)] {
            assert_eq!(
                segment(&noisy(shape, noise, |_, _| level)).count(),
                1,
                "{shape:?}, noise {noise}"
            );
        }
        let mut gaussian = scene::gaussian(1);
        let color = Array3::from_shape_fn((150, 200, 3), |(_, _, channel)| {
            (60.0 * channel as f64 + noise * gaussian()) as u8
        });
        assert_eq!(
            modeseg::segment(&Raster::rgb(&color).unwrap()).unwrap().count(),
            1,
            "colour, noise {noise}"
        );
    }
    for width in [100, 256, 900] {
        assert_eq!(segment(&noisy((100, width), 0.0, |_, x| 255.0 * x / width as f64)).count(), 1);
    }
}

#[test]
fn six_small_spots_on_a_noisy_field_are_seven_regions() {
    for (side, radius) in [(128, 2.0), (256, 3.0), (300, 6.0), (900, 4.0)] {
        let (across, down) = (side as f64 / 3.0, side as f64 / 2.0);
        let is_spot =
            |y: f64, x: f64| (y % down - down / 2.0).hypot(x % across - across / 2.0) <= radius;
        let pixels = noisy((side, side), 8.0, |y, x| if is_spot(y, x) { 180.0 } else { 20.0 });
        assert_eq!(segment(&pixels).count(), 7, "spots of radius {radius} in {side} pixels");
    }
}

#[test]
fn drawings_keep_their_edges_to_the_pixel() {
    let text =
        ["#   # # ##### ", "#   #     #   ", "##### #   #  #", "#   # #   #   ", "#   # #   #  #"];
    for shape in [(60, 90), (700, 1100)] {
        let mut pixels = Array2::from_elem(shape, 255_u8);
        pixels.slice_mut(s![5..30, 10..47]).fill(90);
        pixels.column_mut(70).fill(245);
        pixels.diag_mut().fill(160);
        for (y, row) in (40..).zip(text) {
            row.match_indices('#').for_each(|(x, _)| pixels[[y, 9 + x]] = 0);
        }
        let shapes = Classes::from_labels(&pixels, None).unwrap().connected();
        assert_eq!(segment(&pixels).labels(), shapes.labels());
    }
}

#[test]
fn a_region_may_have_very_many_neighbours() {
    let dots =
        Array2::from_shape_fn(
            (1200, 1200),
            |(y, x)| if y % 4 == 1 && x % 4 == 1 { 255_u8 } else { 0 },
        );
    let tree =
        SupTree::new().subject(Subject::Graphics).hierarchy(&Raster::grey(&dots).unwrap()).unwrap();
    assert_eq!(tree.counts(), 1..=90_001);
}

#[test]
fn a_noisy_ball_in_a_volume_is_one_region() {
    let truth = Array3::from_shape_fn((20, 48, 48), |(z, y, x)| {
        1 + u32::from(
            (2 * z.abs_diff(10)).pow(2) + y.abs_diff(24).pow(2) + x.abs_diff(20).pow(2) < 200,
        )
    });
    let mut gaussian = scene::gaussian(1);
    let voxels = truth.map(|&region| (60.0 * f64::from(region) + 10.0 * gaussian()) as u8);
    let raster = Raster::grey_volume(&voxels).unwrap().with_spacing(&[2.0, 1.0, 1.0]).unwrap();
    let regions = modeseg::segment(&raster).unwrap();
    assert_eq!(regions.count(), 2);
    assert!(metrics::score(&regions.labels(), [&truth]).unwrap().ari() > 0.98);
}

#[test]
fn a_flat_picture_has_even_superpixels_on_request() {
    let flat = Array2::<u8>::zeros((200, 300));
    let regions = SupTree::new()
        .regions(600)
        .compactness(0.5)
        .segment(&Raster::grey(&flat).unwrap())
        .unwrap();
    let mut sizes = vec![0; 600];
    regions.as_slice().iter().for_each(|&label| sizes[label as usize - 1] += 1);
    assert!(sizes.iter().all(|size| (25..=400).contains(size)), "{sizes:?}");
}

#[test]
fn a_hierarchy_over_specks_finds_the_shapes() {
    let pixels = scene::pixels(10.0, 1);
    let raster = Raster::grey(&pixels).unwrap();
    let specks = Mma::new().segment(&raster).unwrap();
    let tree = SupTree::new().hierarchy_over(&specks, &raster).unwrap();
    assert_eq!(tree.cut(0.0).unwrap(), specks);
    assert!(
        metrics::score(&tree.cut_to(6).unwrap().labels(), [&scene::truth()]).unwrap().ari() > 0.98
    );
    let expected = format!("the number of regions is 0, but must be from 1 to {}", specks.count());
    assert_eq!(common::message(tree.cut_to(0)), expected);
    assert!(common::message(tree.cut(f64::NAN)).starts_with("the level is NaN"));
}

#[cfg(feature = "io")]
mod bsds {
    use image::imageops::{FilterType, resize};
    use modeseg::Channels;
    use modeseg::metrics::Scores;
    use modeseg::ndarray::Array2;

    use super::*;

    /// The scores and the mean region count of the validation images, enlarged `times`.
    fn validate(subject: Subject, times: usize, every: usize) -> (Scores, f64) {
        let mut paths: Vec<_> = common::data("bsds/images/val")
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect();
        paths.sort();
        let score = |path: &std::path::PathBuf| {
            let photo = image::open(path).unwrap().into_rgb8();
            let (width, height) = (photo.width() as usize * times, photo.height() as usize * times);
            let photo = resize(&photo, width as u32, height as u32, FilterType::CatmullRom);
            let regions = SupTree::new()
                .subject(subject)
                .segment(
                    &Raster::from_slice(&photo, width, height, 3 * width, Channels::Rgb).unwrap(),
                )
                .unwrap();
            let truths =
                common::truths("bsds/truth/val", path.file_stem().unwrap().to_str().unwrap());
            let truths: Vec<_> = truths
                .iter()
                .map(|truth| {
                    Array2::from_shape_fn((height, width), |(y, x)| truth[[y / times, x / times]])
                })
                .collect();
            (metrics::score(&regions.labels(), &truths).unwrap(), regions.count() as f64)
        };
        let (scores, counts): (Vec<_>, Vec<_>) = paths.iter().step_by(every).map(score).unzip();
        (scores.into_iter().sum(), counts.iter().sum::<f64>() / counts.len() as f64)
    }

    #[test]
    #[ignore = "needs MODESEG_DATA"]
    fn the_validation_images_score_well() {
        let (scores, _) = validate(Subject::Auto, 1, 1);
        assert!(
            scores.pri() >= 0.81 && scores.vi() <= 1.62 && scores.covering() >= 0.601,
            "{scores:?}"
        );
    }

    #[test]
    #[ignore = "needs MODESEG_DATA"]
    fn three_times_the_size_changes_a_photograph_little() {
        let ((small, few), (large, many)) =
            (validate(Subject::Auto, 1, 4), validate(Subject::Auto, 3, 4));
        println!(
            "{few} and {many} regions, covering {} and {}",
            small.covering(),
            large.covering()
        );
        assert!(
            many / few < 1.5
                && few / many < 1.5
                && (small.covering() - large.covering()).abs() < 0.04
        );
    }
}
