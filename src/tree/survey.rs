//! A quick look at a sample of the rows, before the real work.

use crate::error::Result;
use crate::exec::{Exec, lanes};
use crate::raster::{Line, Raster};

const SAMPLED_LINES: usize = 24;

/// Evenly spread line numbers.
fn sample(lines: usize, count: usize) -> impl Iterator<Item = usize> {
    let count = count.min(lines);
    (0..count)
        .map(move |index| ((2 * index as u64 + 1) * lines as u64 / (2 * count as u64)) as usize)
}

/// About what share of the pixels are not left out.
pub(super) fn valid_share(raster: &Raster<'_>, exec: Exec<'_>) -> Result<f32> {
    let (ranges, mut reader, mut line) =
        (raster.find_ranges(exec.part(0.0))?, raster.reader(exec.simd()), Line::default());
    let (mut valid, mut all) = (0, 0);
    for index in sample(raster.grid.lines(), 4 * SAMPLED_LINES) {
        reader.bins(index, ranges, &mut line);
        valid += lanes::count(exec.simd(), &line.valid);
        all += line.valid.len();
    }
    Ok(valid.max(1) as f32 / all as f32)
}

/// The median step in chroma between neighbours of an RGB raster, in levels. In photographs it is
/// small, unless each channel has noise of its own.
pub(super) fn chroma_noise(raster: &Raster<'_>, exec: Exec<'_>) -> Result<f32> {
    let (ranges, mut reader, mut line) =
        (raster.find_ranges(exec.part(0.0))?, raster.reader(exec.simd()), Line::<u8>::default());
    let mut counts = [0_usize; 256];
    for index in sample(raster.grid.lines(), SAMPLED_LINES) {
        reader.bins(index, ranges, &mut line);
        let (red, green) = (line.plane(0), line.plane(1));
        let chroma = |x: usize| i16::from(red[x]) - i16::from(green[x]);
        for x in (1..red.len()).filter(|&x| line.valid[x - 1] && line.valid[x]) {
            counts[usize::from(chroma(x).abs_diff(chroma(x - 1))).min(255)] += 1;
        }
    }
    let (half, mut seen) = (counts.iter().sum::<usize>() / 2, 0);
    let median = counts.iter().position(|count| {
        seen += count;
        seen >= half
    });
    Ok(median.unwrap_or(0) as f32)
}
