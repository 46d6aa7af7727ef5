//! The default, with no option, on pictures that a person reads at a glance.

mod common;

use common::scene;
use modeseg::ndarray::{Array2, Array3, Axis, indices, s};
use modeseg::{
    Channels, Classes, Raster, Sample, Segmentation, Segmenter, Subject, SupTree, metrics,
};

fn segment<A: Sample>(pixels: &Array2<A>) -> Segmentation {
    modeseg::segment(&Raster::grey(pixels).unwrap()).unwrap()
}

fn assert_matches(found: &Segmentation, truth: &Array2<u32>, what: &str) {
    let count = Classes::from_labels(truth, None).unwrap().connected().count();
    let ari = metrics::score(&found.labels(), [&(truth + 1)]).unwrap().ari();
    let subject = found.subject();
    assert!(
        found.count() == count && ari > 0.9,
        "{what}: {} regions as {subject:?}, ARI {ari}",
        found.count()
    );
}

/// Seeded numbers from 0 to 1.
fn uniform() -> impl FnMut() -> f64 {
    let mut gaussian = scene::gaussian(7);
    move || (-0.5 * (gaussian().powi(2) + gaussian().powi(2))).exp()
}

/// Four fields, from 0 to 3.
fn fields() -> Array2<u32> {
    Array2::from_shape_fn((150, 180), |(y, x)| 2 * u32::from(y > 70) + u32::from(x > 95))
}

/// Balls of radius 4, one in each whole box of a lattice, at 8 times the noise. Also their number.
fn crowd(shape: [usize; 3], period: usize, sign: f64) -> (Array3<u8>, usize) {
    let (mut gaussian, boxes) = (scene::gaussian(1), shape.map(|side| (side / period).max(1)));
    let pixels = Array3::from_shape_fn(shape, |(z, y, x)| {
        let cell = [z, y, x].map(|at| at / period);
        let hash = 7 * cell[0] + 13 * cell[1] * cell[1] + 29 * cell[2] * (cell[1] + 1);
        let offset = |axis: usize| {
            ([z, y, x][axis] % period).abs_diff(5 + hash * (axis + 2) % (period - 10))
        };
        let square: usize = (usize::from(shape[0] == 1)..3).map(|axis| offset(axis).pow(2)).sum();
        let is_ball = square <= 16 && (0..3).all(|axis| cell[axis] < boxes[axis]);
        (128.0 + sign * (80.0 * f64::from(is_ball) - 60.0) + 10.0 * gaussian()) as u8
    });
    (pixels, boxes.iter().product())
}

#[test]
fn every_disc_of_a_crowd_is_a_region() {
    for (side, period, sign) in [(260, 13, 1.0), (260, 13, -1.0), (400, 50, -1.0), (1500, 214, 1.0)]
    {
        let (pixels, count) = crowd([1, side, side], period, sign);
        let found = segment(&pixels.remove_axis(Axis(0)));
        assert_eq!(found.count(), count + 1, "period {period}");
        // A dense lattice of flat discs is as much a drawing.
        let is_measured = found.size().is_some_and(|size| (5.0..12.0).contains(&size));
        assert!(period == 13 || (found.subject() == Some(Subject::Blobs) && is_measured));
    }
}

#[test]
fn padding_and_hot_pixels_hide_no_crowd() {
    let (pixels, count) = crowd([1, 300, 330], 30, 1.0);
    let pixels = pixels.remove_axis(Axis(0)).mapv(|level| 1000 + u16::from(level));
    for (before, after, value) in [(20, 20, 0), (0, 150, 0), (120, 0, u16::MAX)] {
        let mut padded = Array2::from_elem((before + 300 + after, before + 330 + after), value);
        padded.slice_mut(s![before..before + 300, before..before + 330]).assign(&pixels);
        let found = segment(&padded).count();
        assert!(found.abs_diff(count) <= count / 20, "{found} regions in a margin of {value}");
    }
    let mut random = uniform();
    let found =
        segment(&pixels.mapv(|level| if random() < 0.002 { 60_000 } else { level })).count();
    assert!(found.abs_diff(count) <= count / 20, "{found} regions among hot pixels");
}

#[test]
fn a_noisy_rectangle_on_an_exact_ground_is_an_object() {
    let mut gaussian = scene::gaussian(1);
    let pixels = Array2::from_shape_fn((200, 200), |at| match at {
        (70..130, 70..130) => (180.0 + gaussian()) as u8,
        _ => 0,
    });
    let found = SupTree::new().objects(true).segment(&Raster::grey(&pixels).unwrap()).unwrap();
    assert_eq!((found.count(), found.labels()[[100, 100]]), (1, 1));
}

#[test]
fn a_crowd_in_one_part_of_a_frame_is_a_crowd() {
    let mut gaussian = scene::gaussian(1);
    let pixels = Array2::from_shape_fn((600, 700), |(y, x)| {
        (40.0 + 120.0 * common::colony(y.wrapping_sub(40), x.wrapping_sub(450)) + 6.0 * gaussian())
            as u8
    });
    assert_eq!(segment(&pixels).count(), 145);

    let mut gaussian = scene::gaussian(1);
    for side in (400..=1200).step_by(100).chain([512]) {
        let pixels = Array2::from_shape_fn((side, side), |(y, x)| {
            (40.0 + 120.0 * common::colony(side - 1 - y, side - 1 - x) + 6.0 * gaussian()) as u8
        });
        assert_eq!(segment(&pixels).count(), 145, "at {side}");
    }
}

#[test]
fn discs_of_unlike_colours_are_all_found() {
    let colors = [[220, 30, 30], [30, 180, 30], [30, 60, 220], [240, 220, 30], [150, 150, 150]];
    let truth = Array2::from_shape_fn((400, 500), |(y, x)| {
        let (row, column) = (y / 50, x / 50);
        let offset = |at: usize, shift: usize| (at % 50).abs_diff(15 + shift % 20).pow(2);
        let square = offset(y, 7 * column + row * row) + offset(x, 11 * row + column * column);
        if square < 120 { (row * 3 + column) as u32 % 4 } else { 4 }
    });
    let mut gaussian = scene::gaussian(1);
    let pixels = Array3::from_shape_fn((400, 500, 3), |(y, x, channel)| {
        (f64::from(colors[truth[[y, x]] as usize][channel]) + 4.0 * gaussian()) as u8
    });
    assert_matches(&modeseg::segment(&Raster::rgb(&pixels).unwrap()).unwrap(), &truth, "discs");
}

#[test]
fn clean_shapes_of_two_values_are_regions() {
    for [down, across] in [[1, 1], [1, 2], [2, 1]] {
        let offset = |at: usize| (at % 24).abs_diff(12).pow(2);
        let truth = Array2::from_shape_fn((96 / down, 120 / across), |(y, x)| {
            u32::from(offset(y * down) + offset(x * across) < 40)
        });
        assert_matches(&segment(&truth), &truth, &format!("squeezed by {down} and {across}"));
    }
}

#[test]
fn any_one_pixel_of_a_tiny_array_is_a_region() {
    for side in 2..=6 {
        for place in modeseg::ndarray::indices((side, side)) {
            let pixels = Array2::from_shape_fn((side, side), |at| 20 + 60 * u8::from(at == place));
            assert_eq!(segment(&pixels).count(), 2, "{place:?} of {side}");
        }
    }
}

#[test]
fn one_more_row_or_slice_changes_little() {
    for extra in 0..4 {
        for [height, width] in [[238, 318], [478, 638], [510, 510]] {
            let (pixels, count) = crowd([1, height + extra, width + extra], 101, 1.0);
            assert_eq!(
                segment(&pixels.remove_axis(Axis(0))).count(),
                count + 1,
                "{height} + {extra} rows"
            );
        }
        let (mut voxels, count) = crowd([62 + extra, 64, 90], 30, 1.0);
        voxels.slice_mut(s![.., 0, ..]).fill(68);
        let mask = Array3::from_shape_fn(voxels.dim(), |(_, _, x)| x < 60);
        let found =
            modeseg::segment(&Raster::grey_volume(&voxels).unwrap().with_mask(&mask).unwrap());
        assert_eq!(found.unwrap().count(), count / 3 * 2 + 1, "62 + {extra} slices");
    }
}

#[test]
fn the_glyphs_of_a_page_are_regions() {
    // Three letters, each drawn on a grid of 3x5 squares whose side is 2.3 pixels.
    const LETTERS: [&[u8; 15]; 3] = [b"####..##.#..###", b"#.##.#####.##.#", b"###.#..#..#..#."];
    let glyph = |y: f64, x: f64| {
        let (row, column) = ((y / 2.3) as usize, (x / 2.3) as usize);
        let is_text =
            (4..84).contains(&row) && (5..125).contains(&column) && row % 8 < 5 && column % 5 < 3;
        let is_ink = is_text
            && row > 7
            && LETTERS[(row / 8 + column / 5) % 3][row % 8 * 3 + column % 5] == b'#';
        if is_ink { (row / 8 * 100 + column / 5) as u32 } else { 0 }
    };
    let truth = Array2::from_shape_fn((220, 300), |(y, x)| glyph(y as f64 + 0.5, x as f64 + 0.5));
    for (blur, noise, shading) in [(1.0, 0.0, 0.0), (2.0, 5.0, 0.2)] {
        let mut gaussian = scene::gaussian(1);
        let page = Array2::from_shape_fn(truth.dim(), |(y, x)| {
            let near = |at: usize, step: usize| at as f64 + 0.5 + blur * (step as f64 - 2.0) / 5.0;
            let ink =
                (0..25).filter(|step| glyph(near(y, step / 5), near(x, step % 5)) != 0).count();
            (235.0 - 8.0 * ink as f64 - shading * x as f64 + noise * gaussian()) as u8
        });
        let found = segment(&page);
        let objects = found.labels().mapv(|label| label - 1);
        let ap = metrics::score_objects(&objects, &truth).unwrap().ap50();
        assert!(ap > 0.9, "AP50 {ap} as {:?}, noise {noise}", found.subject());
    }
}

/// How much of a pixel the shape covers.
fn cover((y, x): (usize, usize), contains: impl Fn(f64, f64) -> bool) -> f64 {
    let near = |at: usize, step: usize| at as f64 + (step as f64 + 0.5) / 5.0;
    (0..25).filter(|step| contains(near(y, step / 5), near(x, step % 5))).count() as f64 / 25.0
}

/// An N in each box of 16x20 pixels, with stems of 2 pixels and a diagonal of about one.
fn is_thin_letter(y: f64, x: f64) -> bool {
    let (y, x) = (y % 20.0 - 5.0, x % 16.0 - 2.0);
    let is_stroke = !(2.0..10.0).contains(&x) || (y - 0.9 * x + 0.4).abs() < 0.65;
    (0.0..10.0).contains(&y) && (0.0..12.0).contains(&x) && is_stroke
}

#[test]
fn a_hairline_holds_its_letter_together_in_dark_ink_and_in_light() {
    let page = Array2::from_shape_fn((200, 320), |at| {
        let ink = (255.0 * cover(at, is_thin_letter)) as u8;
        if at.0 < 60 { ink } else { 255 - ink }
    });
    let (found, letters) = (segment(&page), indices((10, 20)));
    let stems = |(row, column): (usize, usize)| {
        [2, 13].map(|x| found.labels()[[20 * row + 10, 16 * column + x]])
    };
    assert!(letters.into_iter().map(stems).all(|[left, right]| left == right));
    assert_eq!(found.count(), 202);
}

#[test]
fn a_mask_breaks_no_hairline_of_light_ink() {
    let page = Array2::from_shape_fn((200, 320), |at| (255.0 * cover(at, is_thin_letter)) as u8);
    let mask = Array2::from_shape_fn(page.dim(), |(y, x)| y % 20 != 1 || x < 8);
    let found = modeseg::segment(&Raster::grey(&page).unwrap().with_mask(&mask).unwrap());
    assert_eq!(found.unwrap().count(), 201);
}

#[cfg(feature = "io")]
fn as_jpeg(pixels: &Array3<u8>, quality: u8) -> Array3<u8> {
    let ((height, width, _), mut file) = (pixels.dim(), Vec::new());
    image::codecs::jpeg::JpegEncoder::new_with_quality(&mut file, quality)
        .encode(
            pixels.as_slice().unwrap(),
            width as u32,
            height as u32,
            image::ExtendedColorType::Rgb8,
        )
        .unwrap();
    let decoded = image::load_from_memory(&file).unwrap().into_bytes();
    Array3::from_shape_vec(pixels.dim(), decoded).unwrap()
}

#[cfg(feature = "io")]
#[test]
fn light_letters_on_a_bright_panel_survive_a_jpeg() {
    let mut gaussian = scene::gaussian(1);
    let page = Array3::from_shape_fn((200, 320, 3), |(y, x, channel)| {
        let [paper, ink] =
            if y < 60 { [[225.0, 130.0, 40.0][channel], 225.0] } else { [230.0, 30.0] };
        (paper + cover((y, x), is_thin_letter) * (ink - paper) + 2.0 * gaussian()) as u8
    });
    let found = modeseg::segment(&Raster::rgb(&as_jpeg(&page, 75)).unwrap()).unwrap();
    let is_whole = |&(row, column): &(usize, usize)| {
        let [ground, left, right] =
            [0, 2, 13].map(|x| found.labels()[[20 * row + 10, 16 * column + x]]);
        left == right && left != ground
    };
    let whole = indices((3, 20)).into_iter().filter(is_whole).count();
    assert!(whole >= 54, "{whole} of 60");
}

#[cfg(feature = "io")]
#[test]
fn cards_of_type_in_a_noisy_jpeg_are_graphics() {
    let fills =
        [[20.0, 110.0, 220.0], [200.0, 60.0, 70.0], [30.0, 130.0, 80.0], [40.0, 45.0, 50.0]];
    let mut gaussian = scene::gaussian(1);
    let poster = Array3::from_shape_fn((400, 640, 3), |(y, x, channel)| {
        let (fill, ink) =
            (fills[(y / 100 + x / 320 * 2) % 4][channel], cover((y, x), is_thin_letter));
        let level = if y % 100 < 20 || x % 320 < 16 { 225.0 } else { fill + ink * (235.0 - fill) };
        (level * (1.0 - x as f64 / 5000.0) + 4.0 * gaussian()) as u8
    });
    for quality in [60, 75, 85] {
        let found = modeseg::segment(&Raster::rgb(&as_jpeg(&poster, quality)).unwrap()).unwrap();
        assert_eq!(found.subject(), Some(Subject::Graphics), "at {quality}");
    }
}

#[cfg(feature = "io")]
#[test]
fn a_scanned_chart_keeps_its_captions_as_a_jpeg() {
    let fills =
        [[40.0, 110.0, 170.0], [240.0, 130.0, 30.0], [50.0, 150.0, 50.0], [200.0, 40.0, 40.0]];
    for (quality, noise) in [(60, 2.0), (75, 4.0), (90, 2.0)] {
        let mut gaussian = scene::gaussian(1);
        let chart = Array3::from_shape_fn((400, 560, 3), |(y, x, channel)| {
            let bar = cover((y, x), |y, x| {
                (60.3 + 50.0 * (x / 140.0).floor()..340.3).contains(&y)
                    && (30.3..110.3).contains(&(x % 140.0))
            });
            let ink = cover((y, x), |y, x| {
                (360.0..380.0).contains(&y)
                    && (32.0..112.0).contains(&(x % 140.0))
                    && is_thin_letter(y, x % 140.0)
            });
            let level = 240.0 + bar * (fills[x / 140][channel] - 240.0) - 220.0 * ink;
            (level * (1.0 - x as f64 / 5000.0) + noise * gaussian()) as u8
        });
        let found = modeseg::segment(&Raster::rgb(&as_jpeg(&chart, quality)).unwrap()).unwrap();
        assert_eq!((found.subject(), found.count()), (Some(Subject::Graphics), 25), "at {quality}");
    }
}

#[test]
fn gain_offset_and_type_do_not_matter() {
    let (labels, mut random) = (fields(), uniform());
    let photons = labels.mapv(|field| {
        let (mut product, limit) = (1.0, f64::exp(if field == 1 { -9.0 } else { -3.0 }));
        (0..)
            .take_while(|_| {
                product *= random();
                product > limit
            })
            .count() as u32
    });
    for (counts, truth) in
        [(&labels, labels.clone()), (&photons, labels.mapv(|field| u32::from(field == 1)))]
    {
        let bytes = segment(&counts.mapv(|count| count as u8));
        assert_matches(&bytes, &truth, "bytes");
        assert_eq!(segment(&counts.mapv(|count| count as i32)).labels(), bytes.labels());
        assert_eq!(segment(&counts.mapv(|count| count as f32)).labels(), bytes.labels());
        assert_matches(
            &segment(&counts.mapv(|count| 7 * count as u16 + 30_000)),
            &truth,
            "an offset",
        );
        assert_matches(&segment(&counts.mapv(|count| 1e-20 * f64::from(count))), &truth, "a gain");
    }
}

#[test]
fn outliers_and_padding_hide_nothing() {
    let (truth, mut gaussian, mut random) = (fields(), scene::gaussian(1), uniform());
    assert_matches(
        &segment(&truth.mapv(|field| [0_u16, 1, 2, 60_000][field as usize])),
        &truth,
        "labels",
    );
    for padding in [-3024.0, f32::MIN] {
        let scan = truth.mapv(|field| match field {
            0 => padding,
            _ => [0.0, -1000.0, 30.0, 90.0][field as usize] + 8.0 * gaussian() as f32,
        });
        assert_matches(&segment(&scan), &truth, "a padded scan");
    }
    let radar = truth.mapv(|field| {
        let speckle: f64 = (0..4).map(|_| -random().ln()).sum();
        speckle * 3.0_f64.powi(field as i32) * if random() < 0.004 { 500.0 } else { 1.0 }
    });
    assert_matches(&segment(&radar), &truth, "radar");

    let bands = Array3::from_shape_fn((150, 180, 5), |(y, x, _)| match truth[[y, x]] {
        0 => -9999.0,
        field => 1000.0 + 40.0 * f64::from(field) + 8.0 * gaussian(),
    });
    assert_matches(
        &modeseg::segment(&Raster::bands(&bands).unwrap()).unwrap(),
        &truth,
        "padded bands",
    );
    let faint = truth.mapv(|field| 1e-3 * (f64::from(field) + 0.1 * gaussian()));
    let raster = Raster::grey(&faint).unwrap().with_range(-1e9, 1e9).unwrap();
    assert_matches(&modeseg::segment(&raster).unwrap(), &truth, "a wide range");

    for place in [[0, 0], [75, 3], [149, 179]] {
        let mut frame = Array2::<f32>::zeros((150, 180));
        frame.slice_mut(s![40..44, 60..64]).fill(0.3);
        frame[place] = 1e9;
        let found = segment(&frame);
        let square = found.mask(found.labels()[[41, 61]]).unwrap();
        assert_eq!(square.iter().filter(|&&is_in| is_in).count(), 16, "a hot pixel at {place:?}");
    }
}

#[test]
fn wide_fields_show_through_noise_above_their_contrast() {
    let fields = fields();
    let truth = Array2::from_shape_fn((300, 360), |(y, x)| fields[[y / 2, x / 2]]);
    let mut random = uniform();
    let one_look = truth.mapv(|field| -random().ln() * 2.5_f64.powi(field as i32));
    assert_matches(&segment(&one_look), &truth, "intensity");
    assert_matches(&segment(&one_look.sqrt()), &truth, "amplitude");
    assert_matches(&segment(&one_look.ln()), &truth, "decibels");
}

#[test]
fn a_logo_keeps_its_small_parts_in_any_noisy_frame() {
    let ink = |y: usize, x: usize| match (y, x) {
        (..140, ..140) if y.abs_diff(70).pow(2) + x.abs_diff(70).pow(2) < 3600 => 1,
        (30..130, 150..260) => 2,
        (160..184, 10..250) if x % 20 < 4 || (y < 164 && x % 20 < 14) => 3,
        _ => 0,
    };
    for side in [300, 700, 1600] {
        let truth = Array2::from_shape_fn((side, side), |(y, x)| {
            ink(y.wrapping_sub(side / 4), x.wrapping_sub(20))
        });
        let (colors, mut gaussian) =
            ([[225, 225, 220], [50, 145, 135], [205, 105, 85], [45, 75, 85]], scene::gaussian(1));
        let pixels = Array3::from_shape_fn((side, side, 3), |(y, x, channel)| {
            (f64::from(colors[truth[[y, x]] as usize][channel]) + 5.0 * gaussian()) as u8
        });
        let found = modeseg::segment(&Raster::rgb(&pixels).unwrap()).unwrap();
        assert_matches(&found, &truth, &format!("a side of {side}"));
    }
}

#[test]
fn specks_and_dither_shatter_nothing() {
    let (truth, mut random) = (fields(), uniform());
    let clean = truth.mapv(|field| 40 + 60 * field as u8);
    for share in [0.005, 0.08] {
        let specked = clean
            .mapv(|level| if random() < share { 255 * u8::from(random() < 0.5) } else { level });
        assert_matches(&segment(&specked), &truth, "salt and pepper");
    }
    const BAYER: [u8; 16] = [0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5];
    let dithered = Array2::from_shape_fn(clean.dim(), |(y, x)| {
        u8::from(clean[[y, x]] > 16 * BAYER[y % 4 * 4 + x % 4] + 8)
    });
    let found = segment(&dithered);
    let ari = metrics::score(&found.labels(), [&(truth + 1)]).unwrap().ari();
    assert!(found.count() <= 6 && ari > 0.9, "{} regions in a dither, ARI {ari}", found.count());
}

#[test]
fn enlarging_without_smoothing_keeps_the_regions() {
    let (pixels, truth) = (scene::pixels(10.0, 1), scene::truth());
    for times in [2, 3, 5] {
        let source = |(y, x): (usize, usize)| [y / times, x / times];
        let shape = (192 * times, 192 * times);
        let found = segment(&Array2::from_shape_fn(shape, |at| pixels[source(at)]));
        assert_matches(
            &found,
            &Array2::from_shape_fn(shape, |at| truth[source(at)]),
            &format!("{times} times"),
        );
    }
}

#[test]
fn shapes_that_only_alpha_shows_are_regions() {
    let truth = fields().mapv(|field| u32::from(field == 2));
    for color in [0, 255] {
        let pixels = Array3::from_shape_fn((150, 180, 4), |(y, x, sample)| match sample {
            3 => [20_u8, 255][truth[[y, x]] as usize],
            _ => color,
        });
        assert_matches(
            &modeseg::segment(&Raster::image(&pixels, Channels::Rgba).unwrap()).unwrap(),
            &truth,
            "alpha",
        );
    }
}

#[test]
fn an_anti_aliased_shape_on_transparency_is_one_region() {
    let pixels = Array3::from_shape_fn((90, 90, 4), |(y, x, sample)| match sample {
        3 => (255.0 * (30.5 - (y as f64 - 44.3).hypot(x as f64 - 45.0))) as u8,
        _ => [200, 0, 40][sample],
    });
    let raster = Raster::image(&pixels, Channels::Rgba).unwrap();
    assert_eq!(modeseg::segment(&raster).unwrap().count(), 1);
}
