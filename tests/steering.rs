//! Seeds, exactly k classes, even superpixels and straightened outlines.

mod common;

use common::scene;
use modeseg::ndarray::{Array2, Array3, ArrayD, s};
use modeseg::{Control, Outlines, Palette, Raster, Segmenter, SupTree};

#[test]
fn a_click_in_each_shape_finds_the_shapes() {
    let (pixels, truth) = (scene::pixels(20.0, 1), scene::truth());
    let regions = modeseg::Classes::from_labels(&truth, None).unwrap().connected();
    let mut seeds = Array2::zeros(truth.dim());
    for label in 1..=regions.count() as u32 {
        let is_inside = |&(y, x): &(usize, usize)| {
            regions.labels().slice(s![y - 3..y + 4, x - 3..x + 4]).iter().all(|&own| own == label)
        };
        let mut places = (3..189).flat_map(|y| (3..189).map(move |x| (y, x)));
        seeds[places.find(is_inside).unwrap()] = 1000 * label;
    }
    let tree = SupTree::new().hierarchy(&Raster::grey(&pixels).unwrap()).unwrap();
    let values = tree.cut_by_seeds(&seeds).unwrap();
    let wrong =
        values.iter().zip(regions.labels()).filter(|(ours, label)| **ours != 1000 * **label);
    assert!(wrong.count() < truth.len() / 50);

    let mut buffer = ArrayD::zeros(values.shape());
    tree.cut_by_seeds_into(&seeds, buffer.view_mut(), &Control::new()).unwrap();
    assert_eq!(buffer, values);
    assert!(tree.cut_by_seeds(&Array2::zeros(truth.dim())).is_err());
}

#[test]
fn seeds_that_disagree_in_one_leaf_are_all_obeyed() {
    let flat = Array3::from_elem((4, 5, 10), 7_u8);
    let mut seeds = Array3::zeros(flat.dim());
    (seeds[[2, 2, 4]], seeds[[2, 2, 5]]) = (3, u32::MAX);
    let tree = SupTree::new().hierarchy(&Raster::grey_volume(&flat).unwrap()).unwrap();
    let halves = Array3::from_shape_fn(flat.dim(), |(_, _, x)| if x < 5 { 3 } else { u32::MAX });
    assert_eq!(tree.cut_by_seeds(&seeds).unwrap(), halves.into_dyn());
}

#[test]
fn a_stroke_does_not_claim_what_it_grazes_but_a_click_does() {
    // A row of twelve dark tiles, over two light halves that are much alike.
    let pixels = Array2::from_shape_fn((80, 240), |(y, x)| match y {
        ..20 => 20 + 60 * (x / 20 % 2) as u8,
        _ => 220 + 8 * u8::from(x < 120),
    });
    let tree = SupTree::new().subject(modeseg::Subject::Graphics);
    let tree = tree.hierarchy(&Raster::grey(&pixels).unwrap()).unwrap();
    let mut seeds = Array2::zeros(pixels.dim());
    seeds.slice_mut(s![15..20, ..]).fill(1);
    seeds.slice_mut(s![60, 130..]).fill(2);
    let mut claims_the_left = |place: [usize; 2]| {
        seeds[place] = 1;
        let values = tree.cut_by_seeds(&seeds).unwrap();
        assert!(seeds.indexed_iter().all(|((y, x), &seed)| seed == 0 || values[[y, x]] == seed));
        values[[70, 10]] == 1
    };
    assert!(!claims_the_left([20, 50]));
    assert!(claims_the_left([22, 90]));
}

#[test]
fn a_stroke_claims_the_small_shapes_that_it_crosses() {
    let is_shape = |y: usize, x: usize| (10..20).contains(&y) && x % 30 > 20;
    let pixels = Array2::from_shape_fn((90, 600), |(y, x)| 200 * u8::from(is_shape(y, x)));
    let mut seeds = Array2::zeros(pixels.dim());
    seeds.row_mut(15).fill(1);
    seeds.row_mut(80).fill(2);
    let tree = SupTree::new().hierarchy(&Raster::grey(&pixels).unwrap()).unwrap();
    let values = tree.cut_by_seeds(&seeds).unwrap();
    assert!(values.indexed_iter().all(|(at, &value)| !is_shape(at[0], at[1]) || value == 1));
}

#[test]
fn classes_withstand_noise_and_shading() {
    let truth = Array2::from_shape_fn((160, 160), |(y, x)| 1 + ((y / 20 + x / 16) % 3) as u32);
    let mut gaussian = scene::gaussian(1);
    let pixels = Array2::from_shape_fn(truth.dim(), |(y, x)| {
        let gain = 0.75 + 0.5 * x as f64 / 160.0;
        ((40.0 + 40.0 * f64::from(truth[[y, x]])) * gain + 10.0 * gaussian()) as f32
    });
    let classes = modeseg::classify(&Raster::grey(&pixels).unwrap(), 3).unwrap();
    let wrong = classes.labels().iter().zip(&truth).filter(|(a, b)| a != b).count();
    assert!(wrong < truth.len() / 20, "{wrong}");
}

#[test]
fn a_palette_has_flat_colours_and_not_their_mixtures() {
    let colors = [[20.0, 20.0, 90.0], [200.0, 30.0, 30.0], [250.0, 250.0, 240.0]];
    let pixels = Array3::from_shape_fn((90, 120, 3), |(y, x, channel)| {
        let cover =
            |centre: f64| (20.0 - (y as f64 - 45.0).hypot(x as f64 - centre)).clamp(0.0, 1.0);
        let shares = [cover(30.0), cover(85.0), 1.0 - cover(30.0) - cover(85.0)];
        colors.iter().zip(shares).map(|(color, share)| color[channel] * share).sum::<f64>().round()
            as u8
    });
    let raster = Raster::rgb(&pixels).unwrap();
    let classes = modeseg::classify(&raster, 3).unwrap();
    let palette = Palette::of(&classes.labels(), &raster, &Control::new()).unwrap();
    assert_eq!(Vec::from_iter(palette.iter().map(|(_, _, value)| value)), colors);
    assert_eq!(classes.connected().count(), 3);
    for count in 4..12 {
        assert_eq!(modeseg::classify(&raster, count).unwrap().count(), count);
    }
}

#[test]
fn a_picture_of_k_values_is_its_own_classes() {
    let mut gaussian = scene::gaussian(1);
    let labels = Array2::from_shape_simple_fn((50, 50), || 1 + u32::from(gaussian() > 0.0));
    let pixels = labels.mapv(|label| 100 * label as u8);
    let classes = modeseg::classify(&Raster::grey(&pixels).unwrap(), 2).unwrap();
    assert_eq!(classes.labels(), labels.into_dyn());
}

#[test]
fn a_stroke_that_overshoots_does_not_flood_a_flat_ground() {
    let (mut pixels, mut seeds) = (Array2::<u8>::zeros((100, 100)), Array2::zeros((100, 100)));
    pixels.slice_mut(s![30..70, 30..70]).fill(200);
    seeds.row_mut(3).fill(1);
    seeds.slice_mut(s![50, 35..72]).fill(2);
    let tree = SupTree::new().hierarchy(&Raster::grey(&pixels).unwrap()).unwrap();
    assert_eq!(
        tree.cut_by_seeds(&seeds).unwrap().iter().filter(|&&value| value == 2).count(),
        1602
    );
}

#[test]
fn compact_superpixels_are_even_and_keep_the_shapes() {
    for noise in [0.0, 10.0] {
        let pixels = scene::pixels(noise, 1);
        let raster = Raster::grey(&pixels).unwrap();
        let regions = SupTree::new().regions(150).compactness(0.5).segment(&raster).unwrap();
        let table = regions.measure(&raster).unwrap();
        let largest = table.iter().map(|region| region.pixels()).max().unwrap();
        assert!(regions.count() == 150 && largest * 150 <= 4 * pixels.len(), "{largest}");
        let mut shares = Array2::<usize>::zeros((151, 8));
        for (&label, &shape) in regions.labels().iter().zip(&scene::truth()) {
            shares[[label as usize, shape as usize]] += 1;
        }
        let pure: usize =
            shares.rows().into_iter().filter_map(|row| row.iter().max().copied()).sum();
        assert!(100 * pure > 98 * pixels.len(), "{pure}");
    }
}

fn assert_no_sides_cross(outlines: &Outlines) {
    let rings = outlines.polygons().flat_map(|polygon| polygon.holes().chain([polygon.exterior()]));
    let sides = Vec::from_iter(rings.flat_map(|ring| ring.windows(2)));
    let straddles = |side: &[[u32; 2]], other: &[[u32; 2]]| {
        let [[ax, ay], [bx, by], c, d] =
            [side[0], side[1], other[0], other[1]].map(|at| at.map(i64::from));
        [c, d].map(|[x, y]| (bx - ax) * (y - ay) - (by - ay) * (x - ax)).iter().product::<i64>() < 0
    };
    for (index, a) in sides.iter().enumerate() {
        for b in &sides[..index] {
            assert!(!(straddles(a, b) && straddles(b, a)), "{a:?} crosses {b:?}");
        }
    }
}

#[test]
fn straightened_outlines_still_tile_the_picture() {
    let mut gaussian = scene::gaussian(3);
    for tolerance in [0.5, 1.0, 3.0, 100.0] {
        let labels = Array2::from_shape_fn((60, 70), |(y, x)| {
            1 + ((x + 2 * y) as f64 / 25.0 + 0.2 * gaussian()) as u32
        });
        let exact = Outlines::of(&labels, &Control::new()).unwrap();
        let simple = exact.simplify(tolerance, &Control::new()).unwrap();
        let twice_the_area = |ring: &[[u32; 2]]| -> i64 {
            ring.windows(2)
                .map(|side| i64::from(side[0][0] * side[1][1]) - i64::from(side[1][0] * side[0][1]))
                .sum()
        };
        let areas = Vec::from_iter(simple.polygons().map(|polygon| {
            twice_the_area(polygon.exterior()) + polygon.holes().map(twice_the_area).sum::<i64>()
        }));
        assert!(areas.len() == exact.polygons().count() && areas.iter().all(|&area| area > 0));
        assert_eq!(areas.iter().sum::<i64>(), 2 * 60 * 70);
        assert_no_sides_cross(&simple);
        assert_no_sides_cross(&simple.simplify(2.0, &Control::new()).unwrap());
    }
}
