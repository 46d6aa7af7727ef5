//! One method into labels that exist already, with the memory that it takes besides. Needs Linux.

use modeseg::ndarray::{Array3, ArrayD};
use modeseg::{Control, Mma, Segmenter, Subject, Sup, SupTree};

use crate::{Result, grey_or_rgb, time};

/// The seconds, and how many bytes the resident memory rose by at its peak.
pub fn run(method: &str, pixels: &Array3<u8>) -> Result<[f64; 2]> {
    let (raster, is_merged) = (grey_or_rgb(pixels)?, method == "mma-merged");
    let method: &dyn Segmenter = match method {
        "mma" => &Mma::new().min_size(20),
        "sup" => &Sup::new(),
        "mma-merged" => &Mma::new(),
        "regions" => &SupTree::new().regions(pixels.dim().0 * pixels.dim().1 / 240),
        "size" => &SupTree::new().size(12.0),
        "objects" => &SupTree::new().objects(true),
        "membranes" => &SupTree::new().subject(Subject::Membranes),
        _ => &SupTree::new(),
    };
    let mut labels = ArrayD::from_elem(raster.shape(), 1);
    std::fs::write("/proc/self/clear_refs", "5")?;
    let before = peak_bytes()?;
    if is_merged {
        // The method's own labels take the place of those that exist.
        drop(labels);
        let merge = || SupTree::new().hierarchy_over(&method.segment(&raster)?, &raster);
        return Ok([time(|| merge()?.cut_to(10))?, peak_bytes()? - before]);
    }
    let seconds = time(|| method.segment_into(&raster, labels.view_mut(), &Control::new()))?;
    Ok([seconds, peak_bytes()? - before])
}

fn peak_bytes() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).ok_or("no VmHWM")?;
    Ok(1024.0 * line.trim_end_matches("kB").trim().parse::<f64>()?)
}
