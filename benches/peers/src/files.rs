//! Reading and writing one file.

use std::path::Path;

use modeseg::Raster;
use modeseg::io::{self, Output};
use modeseg::ndarray::Array3;

use crate::{Result, time};

/// Reads `name` beside `path`, or writes the pixels at `path` to it.
pub fn run(action: &str, name: &str, path: &str) -> Result<f64> {
    let file = Path::new(path).with_file_name(name);
    if action == "read" {
        return time(|| io::open(&file));
    }
    let pixels: Array3<u8> = ndarray_npy::read_npy(path)?;
    time(|| Output::new(&file).overwrite(true).write_picture(&pixels, &Raster::rgb(&pixels)?))
}
