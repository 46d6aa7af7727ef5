//! The MMA paper's worked examples, and the parts of the method that the paper leaves open.

mod common;

use modeseg::mma::Histogram;
use modeseg::mma::agglomerate::{Agglomeration, XorPrefix};
use modeseg::mma::modal::{CentroidUpdate, Mean, Mode};
use modeseg::mma::threshold::{Leaders, Order, Thresholding};
use modeseg::ndarray::{Array1, Array2, array, s};
use modeseg::{Mma, Raster};

fn centroids(mma: &Mma, raster: &Raster<'_>) -> Vec<Vec<f64>> {
    mma.fit(raster).unwrap().centroids().map(<[f64]>::to_vec).collect()
}

#[test]
fn the_papers_grid_has_its_membership_pattern() {
    let grid = array![
        [26_u8, 30, 134, 138, 82],
        [26, 30, 130, 136, 83],
        [25, 26, 129, 135, 80],
        [24, 26, 129, 135, 80],
        [23, 29, 132, 133, 81]
    ];
    let groups = Leaders::within(5).starting_with(&[26, 80, 134]).group_values(&grid).unwrap();
    assert_eq!(groups, array![1, 1, 3, 3, 2].broadcast((5, 5)).unwrap());

    let found = Leaders::default().group_values(&grid).unwrap();
    assert_eq!(found, array![1, 1, 2, 2, 3].broadcast((5, 5)).unwrap());
}

#[test]
fn the_papers_table_has_mode_12_and_mean_17_25() {
    let counts = [12, 50, 298, 51, 24, 2, 32, 33, 22, 14, 100, 90, 84, 70, 60, 58];
    let group: Array1<u8> =
        (10..).zip(counts).flat_map(|(level, count)| vec![level; count]).collect();
    assert_eq!(Mode.centroid_of_values(&group).unwrap(), 12.0);
    assert!((Mean.centroid_of_values(&group).unwrap() - 17.25).abs() < 0.005);
}

#[test]
fn the_papers_four_centroids_become_three() {
    assert!(XorPrefix::default().merges(0b1110_1011, 0b1110_0101));
    assert!(!XorPrefix::bits(5).merges(0b1110_1011, 0b1110_0101));

    let pixels = array![[0b1100_1110_u8, 0b1100_1111, 0b1110_0101, 0b0110_0101]];
    let found = centroids(&Mma::new().threshold(0), &Raster::grey(&pixels).unwrap());
    assert_eq!(found, [[0b0110_0101, 0b1100_1110, 0b1110_0101].map(f64::from)]);
}

#[cfg(feature = "io")]
#[test]
#[ignore = "needs MODESEG_DATA"]
fn the_classic_pictures_have_their_level_counts() {
    let expected = [
        ("lena", [13, 16, 14], [7, 8, 8]),
        ("mandrill", [16, 15, 16], [8, 8, 8]),
        ("peppers", [15, 15, 15], [8, 8, 8]),
        ("jet", [14, 15, 13], [8, 8, 7]),
    ];
    for (name, four_bits, three_bits) in expected {
        let image = modeseg::io::open(common::data(&format!("classic/{name}.png"))).unwrap();
        let counts = |bits| {
            centroids(&Mma::new().bits(bits), &image.raster())
                .iter()
                .map(Vec::len)
                .collect::<Vec<_>>()
        };
        assert_eq!((counts(4), counts(3)), (four_bits.to_vec(), three_bits.to_vec()), "{name}");
    }
}

#[test]
fn only_the_raster_order_depends_on_mirroring() {
    let pixels = common::scene::pixels(20.0, 1);
    let (plain, mirrored) =
        (Raster::grey(&pixels).unwrap(), Raster::grey(pixels.slice(s![.., ..;-1])).unwrap());
    let by_frequency = Mma::new().thresholding(Leaders::default().order(Order::Frequency));
    assert_eq!(by_frequency.fit(&plain).unwrap(), by_frequency.fit(&mirrored).unwrap());
    assert_ne!(Mma::new().fit(&plain).unwrap(), Mma::new().fit(&mirrored).unwrap());
}

#[test]
fn the_histograms_of_tiles_add_up_to_that_of_the_whole() {
    let pixels = common::scene::pixels(20.0, 2);
    let mut joined = Histogram::of_values(&pixels.slice(s![..50, ..])).unwrap();
    joined.append(&Histogram::of_values(&pixels.slice(s![50.., ..])).unwrap()).unwrap();
    assert_eq!(joined, Histogram::of_values(&pixels).unwrap());
}

#[test]
fn an_unseen_level_takes_the_nearest_centroid() {
    let levels = Mma::new().fit(&Raster::grey(&array![[20_u8, 100]]).unwrap()).unwrap();
    let picture = levels.apply::<u8>(&Raster::grey(&array![[0_u8, 60, 61, 255]]).unwrap()).unwrap();
    assert_eq!(picture, array![[20, 20, 100, 100]].into_dyn());
}

#[test]
fn twelve_bit_data_is_binned_over_its_range() {
    let pixels = Array2::from_shape_fn((8, 64), |(_, x)| [300_u16, 1500, 2700, 4000][x / 16]);
    assert_eq!(
        centroids(&Mma::new(), &Raster::grey(&pixels).unwrap()),
        [[300.0, 1500.0, 2700.0, 4000.0]]
    );
}

#[test]
fn a_hot_pixel_does_not_become_a_centroid() {
    let mut pixels = Array2::from_shape_fn((64, 64), |(_, x)| if x < 32 { 300_u16 } else { 900 });
    pixels[[0, 0]] = 65_000;
    assert_eq!(centroids(&Mma::new(), &Raster::grey(&pixels).unwrap()), [[300.0, 900.0]]);
}

#[test]
fn band_weights_leave_centroids_in_the_inputs_units_and_stay_with_the_levels() {
    let pixels = array![[[10_u8, 200], [10, 200], [10, 204]], [[90, 40], [90, 40], [90, 40]]];
    let plain = Raster::bands(&pixels).unwrap();
    let weighted = plain.clone().with_weights(&[1.0, 0.5]).unwrap();
    let levels = Mma::new().centroid(Mean).fit(&weighted).unwrap();
    assert!((levels.centroids().nth(1).unwrap()[1] - 604.0 / 3.0).abs() < 1e-9);
    assert_eq!(levels.apply::<u8>(&plain).unwrap(), levels.apply::<u8>(&weighted).unwrap());
    assert_eq!(levels.apply::<u8>(&plain).unwrap()[[0, 2, 1]], 201);
}
