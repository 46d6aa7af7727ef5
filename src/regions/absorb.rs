//! The smallest region size.

use super::forest::Forest;
use super::{Means, Runs};
use crate::error::Result;
use crate::exec::{Exec, dispatch};
use crate::raster::Raster;

/// Merges regions of under `min_size` pixels until only islands are that small.
///
/// In each round every small region joins its neighbour of nearest mean, which at least doubles the
/// smallest size. Rounds scan the runs, because a list of edges between specks would dwarf them.
pub(crate) fn absorb_small(
    runs: &mut Runs,
    raster: &Raster<'_>,
    min_size: usize,
    exec: Exec<'_>,
) -> Result<()> {
    if min_size <= 1 {
        return Ok(());
    }
    let mut means = Means::measure(runs, raster, exec.part(0.3))?;
    let mut round = exec.part(0.7);
    while means.sizes[1..].iter().any(|&size| (size as usize) < min_size) {
        round = round.part(0.5);
        let mut forest = Forest::new(runs.count);
        for (label, choice) in (0..).zip(nearest_neighbours(runs, &means, min_size, round)?) {
            if choice != NO_CHOICE && choice != LONELY {
                forest.join(label, choice as u32);
            }
        }
        let (table, count) = forest.number();
        if count == runs.count {
            break;
        }
        runs.relabel(&table, count);
        means = means.merged(&table, count);
    }
    Ok(())
}

/// A choice is a distance's bits above a label, so the lowest is the nearest, then the earliest.
type Choice = u64;
/// That of a region that is large enough: nothing is lower.
const NO_CHOICE: Choice = 0;
/// That of a small region with no neighbour so far.
const LONELY: Choice = u64::MAX;

fn nearest_neighbours(
    runs: &Runs,
    means: &Means,
    min_size: usize,
    exec: Exec<'_>,
) -> Result<Vec<Choice>> {
    let start = |&size: &u32| if (size as usize) < min_size { LONELY } else { NO_CHOICE };
    let mut choices: Vec<Choice> = means.sizes.iter().map(start).collect();
    for line in 0..runs.grid.lines() {
        dispatch!(exec.simd(), _ => runs.for_each_contact(line, #[inline(always)] |contact| {
            let [a, b] = contact.labels;
            let distance: f32 = means.of(a).iter().zip(means.of(b)).map(|(a, b)| (a - b).abs()).sum();
            let useless = if (a == b) | (a == 0) | (b == 0) { LONELY } else { 0 };
            let key = u64::from(distance.to_bits()) << 32 | useless;
            choices[a as usize] = choices[a as usize].min(key | u64::from(b));
            choices[b as usize] = choices[b as usize].min(key | u64::from(a));
        }));
        exec.tick(runs.grid.lines())?;
    }
    Ok(choices)
}
