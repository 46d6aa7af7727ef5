//! How much the values change across each region's border.

use crate::error::Result;
use crate::exec::{Exec, lanes};
use crate::raster::{Raster, Sample, Source, View, with_view};
use crate::regions::Runs;

/// For each label, the mean over the sides between its valid pixels and others of the root mean square of the
/// channels' steps.
pub(super) fn border_strengths(
    runs: &Runs,
    raster: &Raster<'_>,
    exec: Exec<'_>,
) -> Result<Vec<f64>> {
    with_view!(raster.samples, view => of_type(runs, raster, view, exec))
}

fn of_type<A: Sample>(
    runs: &Runs,
    raster: &Raster<'_>,
    view: View<'_, A>,
    exec: Exec<'_>,
) -> Result<Vec<f64>> {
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
                        (&lines[2], &lines[axis], contact.labels[0] != contact.labels[1])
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
    Ok(totals.into_iter().map(|[sum, count]| sum / count / (channels as f64).sqrt()).collect())
}
