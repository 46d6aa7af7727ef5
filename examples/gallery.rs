//! Draws the manual's pictures of a colour photograph.
//!
//! Usage: `gallery PHOTOGRAPH`, which writes results.jpg, parameters.jpg and steering.jpg.

#[path = "support/k_means.rs"]
mod k_means;
#[path = "support/sheet.rs"]
mod sheet;

use modeseg::io::{self, Output};
use modeseg::ndarray::{Array2, ArrayD, s};
use modeseg::{Control, Mma, Palette, Raster, Segmentation, Segmenter, Sup, SupTree};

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

/// The photograph, with a colour at the pixels for which `paint` gives one.
fn painted(raster: &Raster<'_>, paint: impl Fn([usize; 2]) -> Option<[u8; 3]>) -> ArrayD<u8> {
    let mut picture = raster.to_rgb();
    for (at, level) in picture.indexed_iter_mut() {
        *level = paint([at[0], at[1]]).map_or(*level, |color| color[at[2]]);
    }
    picture
}

fn steering(raster: &Raster<'_>) -> Result<[ArrayD<u8>; 6]> {
    let (control, shape) = (Control::new(), [raster.shape()[0], raster.shape()[1]]);
    let strokes =
        Array2::from_shape_fn(shape, |(y, x)| match (100 * y / shape[0], 100 * x / shape[1]) {
            (10..60, 48) | (70, 20..50) | (50, 48..76) => 2,
            (5..95, 4 | 92) | (3, 4..30) => 1,
            _ => 0,
        });
    let tree = SupTree::new().hierarchy(raster)?;
    let (cut_out, parts) = (tree.cut_by_seeds(&strokes)?, tree.cut_to(60)?);
    let (classes, shapes) = (modeseg::classify(raster, 4)?, parts.measure(raster)?);

    let mut lines = Array2::from_elem(shape, false);
    for polygon in modeseg::segment(raster)?.outlines()?.simplify(4.0, &control)?.polygons() {
        for (side, step) in
            polygon.exterior().windows(2).flat_map(|side| (0..500).map(move |step| (side, step)))
        {
            let [x, y] = [0, 1]
                .map(|axis| (side[0][axis] * step + side[1][axis] * (500 - step)) as usize / 500);
            lines.get_mut([y, x]).into_iter().for_each(|pixel| *pixel = true);
        }
    }
    Ok([
        painted(raster, |at| [None, Some([0, 90, 255]), Some([0, 220, 0])][strokes[at] as usize]),
        painted(raster, |at| (cut_out[at] == 1).then_some([225; 3])),
        Palette::of(&classes.labels(), raster, &control)?.draw(&control)?,
        SupTree::new().regions(150).compactness(0.5).segment(raster)?.draw_borders(raster)?,
        painted(raster, |at| {
            (shapes[parts.labels()[at]].eccentricity() < 0.95).then_some([225; 3])
        }),
        painted(raster, |at| lines[at].then_some([255, 230, 0])),
    ])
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
    write("parameters.jpg", &tiles, 4)?;
    write("steering.jpg", &steering(&raster)?, 3)
}
