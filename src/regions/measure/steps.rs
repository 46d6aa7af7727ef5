//! How much the values change across each region's border.

use crate::error::Result;
use crate::exec::{Exec, lanes};
use crate::raster::{Raster, Sample, Source, View, with_view};
use crate::regions::Runs;

/// For each label, the sum of the steps across its borders, and their number. A step is the distance between
/// the values of two valid pixels.
pub(super) fn sum_steps(
    runs: &Runs,
    raster: &Raster<'_>,
    is_border: impl Fn([u32; 2]) -> bool,
    exec: Exec<'_>,
) -> Result<Vec<[f64; 2]>> {
    with_view!(raster.samples, view => of_type(runs, raster, view, is_border, exec))
}

/// With each step as the root mean square of its channels.
pub(super) fn mean_step([sum, count]: [f64; 2], channels: usize) -> f64 {
    sum / count / (channels as f64).sqrt()
}

fn of_type<A: Sample>(
    runs: &Runs,
    raster: &Raster<'_>,
    view: View<'_, A>,
    is_border: impl Fn([u32; 2]) -> bool,
    exec: Exec<'_>,
) -> Result<Vec<[f64; 2]>> {
    let (grid, channels) = (runs.grid, raster.channels().count());
    let mut sources = [(); 3].map(|()| Source::new(raster, view, exec.simd()));
    let mut totals = vec![[0.0; 2]; runs.count as usize + 1];
    for line in 0..grid.lines() {
        // By the axis across which they lie.
        let [above, behind] = grid.earlier(line);
        let wanted = [behind, above, Some(line)];
        sources
            .iter_mut()
            .zip(wanted)
            .for_each(|(source, line)| _ = line.map(|line| source.load(line)));
        let [a, b, c] = &mut sources;
        let lines =
            [wanted[0].map(|_| a.pixels()), wanted[1].map(|_| b.pixels()), Some(c.pixels())];
        lanes::with_channels!(
            channels,
            runs.for_each_contact(
                line,
                #[inline(always)]
                |contact| {
                    let axis = contact.axis(line, grid);
                    let (Some(ours), Some(theirs), true) =
                        (&lines[2], &lines[axis], is_border(contact.labels))
                    else {
                        return;
                    };
                    let [mut sum, mut count] = [0.0; 2];
                    for (x, other) in contact.columns.map(|x| (x, x - usize::from(axis == 2))) {
                        if ours.is_valid(x) && theirs.is_valid(other) {
                            let pairs = ours.samples[x * channels..][..channels]
                                .iter()
                                .zip(&theirs.samples[other * channels..][..channels]);
                            sum += pairs
                                .map(|(&a, &b)| (a.into() - b.into()) * (a.into() - b.into()))
                                .sum::<f64>()
                                .sqrt();
                            count += 1.0;
                        }
                    }
                    for label in contact.labels {
                        totals[label as usize][0] += sum;
                        totals[label as usize][1] += count;
                    }
                }
            )
        );
        exec.tick(grid.lines())?;
    }
    Ok(totals)
}
