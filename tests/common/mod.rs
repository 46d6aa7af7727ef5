//! What several test files share.

#![allow(dead_code, reason = "each test file uses a part")]

#[path = "../../src/bin/modeseg/scene.rs"]
pub mod scene;

use std::path::PathBuf;

use modeseg::ndarray::Array3;

/// A path in the folder of public data sets, which are not part of this project.
pub fn data(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("MODESEG_DATA").expect("MODESEG_DATA names the data folder"))
        .join(path)
}

/// The message of the error that `result` must be.
pub fn message<T>(result: modeseg::Result<T>) -> String {
    result.err().expect("the call must fail").to_string()
}

/// Each person's segmentation of one BSDS image.
#[cfg(feature = "io")]
pub fn truths(folder: &str, id: &str) -> Vec<modeseg::ndarray::ArrayD<u32>> {
    let paths = (0..)
        .map(|person| data(&format!("{folder}/{id}_{person}.png")))
        .take_while(|path| path.exists());
    paths.map(|path| modeseg::io::open(path).unwrap().to_labels().unwrap()).collect()
}

/// Pairs of balls that overlap a little, on a ground of 0. Slices are `thickness` pixels apart.
pub fn balls(shape: [usize; 3], diameter: f64, thickness: f64) -> Array3<u32> {
    let periods = [1.5, 1.5, 2.25].map(|diameters| diameters * diameter);
    Array3::from_shape_fn(shape, |(z, y, x)| {
        let place = [z as f64 * thickness, y as f64, x as f64];
        let [dz, dy, dx] = [0, 1, 2].map(|axis| place[axis] % periods[axis] - 0.5 * periods[axis]);
        let pair = [0, 1, 2]
            .into_iter()
            .fold(0, |pair, axis| 100 * pair + (place[axis] / periods[axis]) as u32);
        let distance =
            (dx.abs() - 0.46 * diameter).hypot(dy).hypot(if shape[0] > 1 { dz } else { 0.0 });
        if distance < 0.5 * diameter { 2 * pair + 1 + u32::from(dx > 0.0) } else { 0 }
    })
}

/// The brightness, up to 1, of 144 soft spots in a square of 216 pixels. It is 0 beyond.
pub fn colony(y: usize, x: usize) -> f64 {
    let offset = |at: usize, other: usize| {
        (at % 18) as f64 - 7.0 - ((at / 18 + 2 * (other / 18)) % 5) as f64
    };
    let square = offset(y, x).powi(2) + offset(x, y).powi(2);
    if y.max(x) < 216 { (1.0 - square / 36.0).max(0.0).sqrt() } else { 0.0 }
}

/// Packed cells about `side` across, with walls of 0 between them.
pub fn cells(shape: [usize; 3], side: usize) -> Array3<u32> {
    let mut gaussian = scene::gaussian(3);
    let lattice = modeseg::ndarray::indices(shape.map(|extent| extent.div_ceil(side))).into_iter();
    let centre = |at: usize| (at as f64 + 0.5 + 0.15 * gaussian()) * side as f64;
    let centres: Vec<f64> = lattice.flat_map(<[usize; 3]>::from).map(centre).collect();
    Array3::from_shape_fn(shape, |(z, y, x)| {
        let mut nearest = [(f64::MAX, 0); 2];
        for (label, centre) in (1..).zip(centres.chunks(3)) {
            let depth = if shape[0] > 1 { centre[0] - z as f64 } else { 0.0 };
            let own = (
                (depth.powi(2) + (centre[1] - y as f64).powi(2) + (centre[2] - x as f64).powi(2))
                    .sqrt(),
                label,
            );
            nearest = if own < nearest[0] {
                [own, nearest[0]]
            } else if own < nearest[1] {
                [nearest[0], own]
            } else {
                nearest
            };
        }
        if nearest[1].0 - nearest[0].0 < 2.0 { 0 } else { nearest[0].1 }
    })
}
