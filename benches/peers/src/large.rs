//! One method into labels that exist already, with the memory that it takes besides. Needs Linux.

use modeseg::ndarray::{Array3, ArrayD};
use modeseg::{Control, Mma, Raster, Segmenter, Sup, SupTree};

use crate::{Result, time};

/// The seconds, and how many bytes the resident memory rose by at its peak.
pub fn run(method: &str, pixels: &Array3<u8>) -> Result<[f64; 2]> {
    let method: &dyn Segmenter = match method {
        "mma" => &Mma::new().min_size(20),
        "sup" => &Sup::new(),
        _ => &SupTree::new(),
    };
    let raster = Raster::rgb(pixels)?;
    let mut labels = ArrayD::from_elem(raster.shape(), 1);
    std::fs::write("/proc/self/clear_refs", "5")?;
    let before = peak_bytes()?;
    let seconds = time(|| method.segment_into(&raster, labels.view_mut(), &Control::new()))?;
    Ok([seconds, peak_bytes()? - before])
}

fn peak_bytes() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).ok_or("no VmHWM")?;
    Ok(1024.0 * line.trim_end_matches("kB").trim().parse::<f64>()?)
}
