//! Lays pictures out in rows.

use modeseg::ndarray::{Array3, ArrayD};

const GAP: usize = 4;

/// The tiles are RGB, and all of one size.
pub fn of(tiles: &[ArrayD<u8>], across: usize) -> Array3<u8> {
    let (height, width) = (tiles[0].shape()[0] + GAP, tiles[0].shape()[1] + GAP);
    let shape = (tiles.len().div_ceil(across) * height - GAP, across * width - GAP, 3);
    Array3::from_shape_fn(shape, |(y, x, channel)| {
        let tile = tiles.get(y / height * across + x / width);
        *tile.and_then(|tile| tile.get([y % height, x % width, channel])).unwrap_or(&255)
    })
}
