//! Each region's median, from a copy of the samples in the order of their labels.

use crate::error::Result;
use crate::exec::{Exec, lanes};
use crate::raster::{Raster, Sample, Source, View, with_view};
use crate::regions::Runs;

/// For each label, a number per channel.
pub(super) fn medians(runs: &Runs, raster: &Raster<'_>, exec: Exec<'_>) -> Result<Vec<f64>> {
    with_view!(raster.samples, view => of_type(runs, raster, view, exec))
}

fn of_type<A: Sample>(
    runs: &Runs,
    raster: &Raster<'_>,
    view: View<'_, A>,
    exec: Exec<'_>,
) -> Result<Vec<f64>> {
    let (channels, mut starts, mut total) = (raster.channels().count(), vec![0], 0);
    for size in runs.sizes().into_iter().skip(1) {
        starts.push(total);
        total += size as usize * channels;
    }
    let (mut samples, mut ends) = (vec![A::default(); total], starts.clone());
    let mut source = Source::new(raster, view, exec.simd());
    for line in 0..runs.grid.lines() {
        source.load(line);
        let pixels = source.pixels();
        runs.for_each_run(line, |label, run| {
            let mut keep = |columns: std::ops::Range<usize>| {
                let (own, end) = (
                    &pixels.samples[columns.start * channels..columns.end * channels],
                    &mut ends[label as usize],
                );
                samples[*end..][..own.len()].copy_from_slice(own);
                *end += own.len();
            };
            match pixels.valid {
                _ if label == 0 => {}
                Some(valid) => run.filter(|&x| valid[x]).for_each(|x| keep(x..x + 1)),
                None => keep(run),
            }
        });
        exec.part(0.3).tick(runs.grid.lines())?;
    }
    let (mut medians, mut plane) = (Vec::with_capacity(starts.len() * channels), Vec::new());
    for (&start, end) in starts.iter().zip(ends) {
        for channel in 0..channels {
            plane.clear();
            lanes::with_channels!(
                channels,
                plane
                    .extend(samples[start..end].chunks_exact(channels).map(|pixel| pixel[channel]))
            );
            medians.push(median(&mut plane));
        }
        exec.part(0.7).tick(starts.len())?;
    }
    Ok(medians)
}

/// The mean of the middle two, or NaN for none.
fn median<A: Sample>(values: &mut [A]) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    let ranks = [last / 2, values.len() / 2];
    if let Some(bytes) = A::as_bytes(values).filter(|bytes| bytes.len() > 128) {
        // Two tables, so that a run of one value does not wait on itself.
        let mut counts = [[0_u32; 256]; 2];
        bytes
            .iter()
            .enumerate()
            .for_each(|(index, &byte)| counts[index % 2][usize::from(byte)] += 1);
        let totals = (0..256).scan(0, |total, byte| {
            *total += (counts[0][byte] + counts[1][byte]) as usize;
            Some(*total)
        });
        return 0.5
            * ranks
                .map(|rank| totals.clone().take_while(|&total| total <= rank).count() as f64)
                .iter()
                .sum::<f64>();
    }
    let order = |a: &A, b: &A| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal);
    let (below, &mut upper, _) = values.select_nth_unstable_by(ranks[1], order);
    let lower =
        below.iter().copied().max_by(order).filter(|_| ranks[0] < ranks[1]).unwrap_or(upper);
    lower.into().midpoint(upper.into())
}
