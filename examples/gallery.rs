//! Draws the manual's pictures of a colour photograph.
//!
//! Usage: `gallery PHOTOGRAPH`, which writes results.jpg and parameters.jpg.

#[path = "support/k_means.rs"]
mod k_means;
#[path = "support/sheet.rs"]
mod sheet;

use modeseg::io::{self, Output};
use modeseg::ndarray::{ArrayD, s};
use modeseg::{Mma, Raster, Segmentation, Segmenter, Sup, SupTree};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The regions in their mean colours, with borders.
fn tile(regions: &Segmentation, raster: &Raster<'_>) -> Result<ArrayD<u8>> {
    println!("{} regions", regions.count());
    let means = regions.draw_means(raster)?.into_dimensionality()?;
    Ok(regions.draw_borders(&Raster::rgb(&means)?)?)
}

fn write(path: &str, tiles: &[ArrayD<u8>], across: usize) -> Result<()> {
    let sheet = sheet::of(tiles, across);
    Ok(Output::new(path).write_picture(&sheet, &Raster::rgb(&sheet)?)?)
}

fn main() -> Result<()> {
    let image = io::open(std::env::args_os().nth(1).ok_or("usage: gallery PHOTOGRAPH")?)?;
    let (raster, photograph) = (image.raster(), image.raster().to_rgb());
    let by_k_means =
        k_means::classify(&raster, 8, 3.0, 0)?.connected().absorb_small(&raster, 20)?;
    let tiles = [
        photograph.clone(),
        tile(&by_k_means, &raster)?,
        tile(&modeseg::segment(&raster)?, &raster)?,
    ];
    write("results.jpg", &tiles, 3)?;

    let raster = Raster::rgb(photograph.slice(s![..;2, ..;2, ..]))?;
    let (tree, mut tiles) = (SupTree::new().hierarchy(&raster)?, Vec::new());
    for count in [200, 40, 10, 3] {
        tiles.push(tile(&tree.cut_to(count)?, &raster)?);
    }
    for radius in [20.0, 30.0, 40.0, 60.0] {
        tiles.push(tile(&Sup::new().radius(radius).segment(&raster)?, &raster)?);
    }
    for bits in [4, 3, 2, 1] {
        tiles.push(Mma::new().bits(bits).fit(&raster)?.apply(&raster)?);
    }
    write("parameters.jpg", &tiles, 4)
}
