//! Counts and measures the nuclei in a micrograph, fluorescent or stained.
//!
//! Usage: `count_nuclei MICROGRAPH`, which writes nuclei.csv and nuclei.png.

use modeseg::io::{self, Output};
use modeseg::{Segmenter, SupTree};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let image = io::open(std::env::args_os().nth(1).ok_or("usage: count_nuclei MICROGRAPH")?)?;
    let raster = image.raster();
    let nuclei = SupTree::new().objects(true).segment(&raster)?;
    Output::new("nuclei.csv").write_stats(&nuclei.measure(&raster)?)?;
    Output::new("nuclei.png").write_picture(&nuclei.draw_borders(&raster)?, &raster)?;
    println!("{} nuclei", nuclei.count());
    Ok(())
}
