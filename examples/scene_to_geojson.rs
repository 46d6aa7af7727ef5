//! Turns a satellite scene into polygons on the map, with a table of their areas and mean bands.
//!
//! Usage: `scene_to_geojson SCENE.tif`, which writes parcels.geojson and parcels.csv.

use modeseg::io::{self, Output};
use modeseg::{Segmenter, SupTree};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let scene = io::open(std::env::args_os().nth(1).ok_or("usage: scene_to_geojson SCENE.tif")?)?;
    let raster = scene.raster();

    // The default finds a scene's few large things. Land cover wants parcels of a size.
    let parcels = SupTree::new().size(30.0).min_size(20).segment(&raster)?;

    let output = |path| Output::new(path).like(&scene);
    output("parcels.geojson").write_outlines(&parcels.outlines()?)?;
    output("parcels.csv").write_stats(&parcels.measure(&raster)?)?;
    let system = scene.georeference().and_then(|place| place.system());
    println!("{} parcels in {}", parcels.count(), system.as_deref().unwrap_or("pixels"));
    Ok(())
}
