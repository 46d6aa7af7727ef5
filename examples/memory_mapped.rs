//! Segments a scan that need not fit in memory, from one .npy file into another.
//!
//! Usage: `memory_mapped SCAN.npy LABELS.npy`, where the scan is `u8` with axes (y, x, 3).

use std::fs::File;

use memmap2::{Mmap, MmapMut};
use modeseg::ndarray::{ArrayView3, ArrayViewMutD};
use modeseg::{Control, Raster, Segmenter, SupTree};
use ndarray_npy::{ViewMutNpyExt, ViewNpyExt, write_zeroed_npy};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [input, output] = &std::env::args_os().skip(1).collect::<Vec<_>>()[..] else {
        return Err("usage: memory_mapped SCAN.npy LABELS.npy".into());
    };
    // SAFETY: no other program may change either file while this one runs.
    let scan = unsafe { Mmap::map(&File::open(input)?)? };
    let raster = Raster::rgb(ArrayView3::<u8>::view_npy(&scan)?)?;

    let file = File::create_new(output)?;
    write_zeroed_npy::<u32, _>(&file, raster.shape())?;
    // SAFETY: as above.
    let mut labels = unsafe { MmapMut::map_mut(&file)? };

    let view = ArrayViewMutD::view_mut_npy(&mut labels)?;
    let summary = SupTree::new().segment_into(&raster, view, &Control::new())?;
    labels.flush()?;
    println!("{} regions", summary.count());
    Ok(())
}
