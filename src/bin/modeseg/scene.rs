//! A scene like Figure 1 of the SUP paper: four shapes, one of them a ring, so six regions.

use modeseg::ndarray::Array2;

const SIZE: usize = 192;

/// The scene's regions: the background is 1, and the inside of the ring is 6.
pub fn truth() -> Array2<u32> {
    Array2::from_shape_fn((SIZE, SIZE), |(y, x)| {
        let (y, x) = (y as f64, x as f64);
        let ring = (y - 140.0).hypot(x - 140.0);
        match () {
            () if (24.0..80.0).contains(&y) && (20.0..84.0).contains(&x) => 2,
            () if (y - 52.0).hypot(x - 140.0) <= 30.0 => 3,
            () if y <= 170.0 && (x - 52.0).abs() <= 0.6 * (y - 108.0) => 4,
            () if ring <= 18.0 => 6,
            () if ring <= 36.0 => 5,
            () => 1,
        }
    })
}

/// The shapes at level 150 on 90, plus Gaussian noise of standard deviation `noise`.
pub fn pixels(noise: f64, seed: u64) -> Array2<u8> {
    let mut gaussian = gaussian(seed);
    truth().mapv(|region| {
        let level = if matches!(region, 1 | 6) { 90.0 } else { 150.0 };
        (level + noise * gaussian()).round() as u8
    })
}

/// A source of unit Gaussian noise: Box and Muller's transform of a linear congruential generator.
pub fn gaussian(seed: u64) -> impl FnMut() -> f64 {
    let mut state = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mut uniform = move || {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        ((state >> 32) as f64 + 0.5) / (1_u64 << 32) as f64
    };
    move || (-2.0 * uniform().ln()).sqrt() * (std::f64::consts::TAU * uniform()).cos()
}
