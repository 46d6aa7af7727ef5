//! The SUP paper's findings, on a scene like its Figure 1.

mod common;

use common::scene;
use modeseg::{Raster, Segmentation, Segmenter, Sup, metrics};

fn segment(sup: &Sup, seed: u64) -> Segmentation {
    sup.segment(&Raster::grey(&scene::pixels(10.0, seed)).unwrap()).unwrap()
}

fn ari(regions: &Segmentation) -> f64 {
    metrics::score(&regions.labels(), [&scene::truth()]).unwrap().ari()
}

#[test]
fn the_papers_radii_and_ratios_find_the_six_regions() {
    let radii = [30.0, 40.0, 50.0, 60.0, 70.0].map(|radius| (radius, 1.0));
    for (seed, (radius, ratio)) in
        (1..).zip(radii.into_iter().chain([2.0, 3.0, 4.0].map(|ratio| (60.0, ratio))))
    {
        let sup = Sup::new().radius(radius).ratio(ratio);
        let score = ari(&segment(&sup.clone().min_size(1), seed));
        assert!(score >= 0.99, "ARI {score} at r = {radius}, ratio {ratio}");
        assert_eq!(segment(&sup.min_size(10), seed).count(), 6, "at r = {radius}, ratio {ratio}");
    }
}

#[test]
fn a_radius_of_10_stays_noisy() {
    assert!(segment(&Sup::new().radius(10.0).ratio(1.0).min_size(1), 1).count() > 1000);
}

#[test]
fn a_pair_exactly_at_the_radius_attracts() {
    let pixels = modeseg::ndarray::array![[100_u8, 109]];
    let moved = |radius| {
        Sup::new()
            .radius(radius)
            .ratio(1.0)
            .steps(1)
            .moved_points(&Raster::grey(&pixels).unwrap())
            .unwrap()[[0, 0, 2]]
    };
    let weight = (-5.0_f32).exp();
    assert!((moved(10.0) - (100.0 + 9.0 * weight / (1.0 + weight))).abs() < 1e-4);
    assert_eq!(moved(9.999), 100.0);
}
