//! What several test files share.

#![allow(dead_code, reason = "each test file uses a part")]

#[path = "../../src/bin/modeseg/scene.rs"]
pub mod scene;

use std::path::PathBuf;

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
