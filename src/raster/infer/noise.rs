//! Estimates a raster's noise.

use crate::exec::Level;
use crate::raster::{Grid, Raster, Sample, Source, View};

/// The median absolute 2x2 mixed difference of unit Gaussian noise.
const MIXED_DIFFERENCE_MEDIAN: f64 = 1.349;
/// Its mean, for noise rounded to whole counts, where that leaves most differences 0.
const MIXED_DIFFERENCE_MEAN: f64 = 1.0;
/// About how many pixels the noise is estimated from.
const NOISE_PIXELS: usize = 1 << 12;

/// The standard deviation of each group's noise, from a lattice of 2x2 blocks.
pub(super) fn deviations<A: Sample>(
    raster: &Raster<'_>,
    view: View<'_, A>,
    groups: usize,
    valid_pixels: usize,
    simd: Level,
) -> Vec<f64> {
    let (grid, channels) = (raster.grid, raster.channels.count());
    // Odd, so as not to keep step with JPEG's blocks or a sensor's pattern.
    let step = (valid_pixels / NOISE_PIXELS).isqrt().saturating_sub(1) | 1;
    let mut differences = vec![Vec::new(); groups];
    let [mut upper, mut lower] = [(); 2].map(|()| Source::new(raster, view, simd));
    for (above, line) in row_pairs(grid).step_by(step) {
        upper.load(above);
        lower.load(line);
        let rows = [upper.pixels(), lower.pixels()];
        let is_whole = |&x: &usize| rows.iter().all(|row| row.is_valid(x - 1) && row.is_valid(x));
        for x in (1..grid.width()).step_by(step).filter(is_whole) {
            for (index, group) in (x * channels..).zip((0..groups).cycle().take(channels)) {
                let [a, b] = rows
                    .map(|row| row.samples[index].into() - row.samples[index - channels].into());
                differences[group].push((a - b).abs());
            }
        }
    }
    differences.into_iter().map(deviation).collect()
}

/// The standard deviation of noise, from the absolute mixed differences of 2x2 blocks.
pub(crate) fn deviation(mut differences: Vec<f64>) -> f64 {
    let count = differences.len();
    if count == 0 {
        return 0.0;
    }
    match *differences.select_nth_unstable_by(count / 2, f64::total_cmp).1 {
        // Noise of under one count has no median, but a mean.
        0.0 => {
            differences.iter().map(|difference| difference / count as f64).sum::<f64>()
                / MIXED_DIFFERENCE_MEAN
        }
        median => median / MIXED_DIFFERENCE_MEDIAN,
    }
}

/// For each group, whether the three counts from its entry of `lows` are a ground and specks on it, as
/// the faintest noise is, and no shape.
pub(super) fn are_specks<A: Sample>(
    raster: &Raster<'_>,
    view: View<'_, A>,
    lows: &[f64],
    simd: Level,
) -> Vec<bool> {
    #[derive(Clone, Default)]
    struct Tally {
        changes: u64,
        lone: u64,
        /// The pixels of each count that are like their neighbours.
        solid: [u64; 3],
    }
    let (grid, channels) = (raster.grid, raster.channels.count());
    let mut tallies = vec![Tally::default(); lows.len()];
    let [mut upper, mut lower] = [(); 2].map(|()| Source::new(raster, view, simd));
    for (above, line) in row_pairs(grid) {
        upper.load(above);
        lower.load(line);
        let (above, row) = (upper.pixels(), lower.pixels());
        for x in (1..grid.width() - 1)
            .filter(|&x| above.is_valid(x) && (x - 1..=x + 1).all(|x| row.is_valid(x)))
        {
            for (index, group) in (x * channels..).zip((0..lows.len()).cycle().take(channels)) {
                let (here, tally) = (row.samples[index], &mut tallies[group]);
                let around = [
                    row.samples[index - channels],
                    row.samples[index + channels],
                    above.samples[index],
                ];
                tally.changes += u64::from(here != around[0]);
                tally.lone += u64::from(!around.contains(&here));
                if let Some(solid) = tally.solid.get_mut((here.into() - lows[group]) as usize) {
                    *solid += u64::from(around == [here; 3]);
                }
            }
        }
    }
    let is_specks = |Tally { changes, lone, mut solid }| {
        solid.sort_unstable();
        // A lone pixel makes two changes.
        4 * lone > changes && lone > 4 * solid[1]
    };
    tallies.into_iter().map(is_specks).collect()
}

fn row_pairs(grid: Grid) -> impl Iterator<Item = (usize, usize)> {
    (0..grid.lines()).filter_map(move |line| Some((grid.earlier(line)[0]?, line)))
}
