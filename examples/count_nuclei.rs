//! Counts and measures the nuclei in a micrograph: bright ones if it is grey, as with DAPI, and
//! those stained with haematoxylin if it is in colour. It misses faint nuclei, and counts
//! touching ones as one.
//!
//! Usage: `count_nuclei MICROGRAPH`, which writes nuclei.csv and nuclei.png.

use modeseg::io::{self, Output};
use modeseg::ndarray::Axis;
use modeseg::{Raster, SupTree};

/// A usual nucleus's area, in pixels.
const AREA: usize = 120;
/// How far a nucleus stands out from its surroundings, as a share of the value range.
const CONTRAST: f64 = 0.1;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let image = io::open(std::env::args_os().nth(1).ok_or("usage: count_nuclei MICROGRAPH")?)?;
    let (original, mut stain) = (image.raster(), image.raster().to_array());
    if original.channels().is_color() {
        // Ruifrok and Johnston's unmixing of haematoxylin from eosin and DAB.
        stain = original.to_rgb().map_axis(Axis(2), |rgb| {
            let density = |channel: usize| -((f64::from(rgb[channel]) + 1.0) / 256.0).ln();
            1.88 * density(0) - 0.07 * density(1) - 0.6 * density(2)
        });
    }
    let raster = Raster::grey(stain.view().into_dimensionality()?)?;

    // The default cut would take a crowd of nuclei for one texture, so cut to pieces of their size.
    let count = stain.len().div_ceil(AREA);
    let tree = SupTree::new().leaves(2 * count).hierarchy(&raster)?;
    let pieces = tree.cut_to(count.clamp(*tree.counts().start(), *tree.counts().end()))?;

    // Join like pieces, keep those that stand out, and take any that touch for one nucleus.
    let contrast = CONTRAST * (raster.ranges()[0].high() - raster.ranges()[0].low());
    let stats = pieces.measure(&raster)?;
    let shapes =
        pieces.merge_where(|a, b| (stats[a].mean()[0] - stats[b].mean()[0]).abs() < contrast / 2.0);
    let stats = shapes.measure(&raster)?;
    let parts = shapes.filter(|label| {
        let shape = &stats[label];
        let step =
            |&(other, length): &(u32, f64)| length * (shape.mean()[0] - stats[other].mean()[0]);
        let stands_out =
            shape.neighbours().iter().map(step).sum::<f64>() > contrast * shape.perimeter();
        stands_out && (AREA / 5..20 * AREA).contains(&shape.pixels())
    });

    let nuclei = parts.merge_where(|_, _| true);

    Output::new("nuclei.csv").write_stats(&nuclei.measure(&original)?)?;
    Output::new("nuclei.png").write_picture(&nuclei.draw_borders(&original)?, &original)?;
    println!("{} nuclei", nuclei.count());
    Ok(())
}
