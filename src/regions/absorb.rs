//! The smallest region size.

use super::union_find::UnionFind;
use super::{Means, Runs};
use crate::error::Result;
use crate::exec::lanes::with_channels;
use crate::exec::{Exec, dispatch};
use crate::raster::Raster;

/// Merges regions of under `min_size` pixels until only islands are that small.
///
/// In each round every small region joins its neighbour of nearest mean, which at least doubles the
/// smallest size. The first round scans the runs, because a list of the contacts between specks would
/// dwarf them. Later rounds keep one of the contacts that still matter.
///
/// The regions' `sizes` are needed if they may cover pixels that the raster leaves out.
pub(crate) fn absorb_small(
    runs: &mut Runs,
    raster: &Raster<'_>,
    sizes: Option<Vec<u32>>,
    min_size: usize,
    exec: Exec<'_>,
) -> Result<()> {
    if min_size <= 1 {
        return Ok(());
    }
    let mut round = Round {
        means: Means::measure(runs, raster, exec.part(0.3))?,
        sizes,
        min_size,
        choices: Vec::new(),
    };
    if !round.begin() {
        return Ok(());
    }
    let mut pairs = Vec::new();
    for line in 0..runs.grid.lines() {
        pairs.clear();
        list_contacts(runs, line, &round.choices, exec, &mut pairs);
        round.offer(&pairs);
        exec.tick(3 * runs.grid.lines())?;
    }
    // Fresh memory is slow, so the first round's large buffers serve again.
    let (mut labels, mut count, mut pairs) = round.finish();
    runs.relabel(&labels, count);
    labels.clear();
    labels.extend(0..=count);
    pairs.clear();

    round.begin();
    for line in 0..runs.grid.lines() {
        list_contacts(runs, line, &round.choices, exec, &mut pairs);
        exec.tick(3 * runs.grid.lines())?;
    }

    while !pairs.is_empty() {
        round.offer(&pairs);
        let table;
        (table, count, _) = round.finish();
        labels.iter_mut().for_each(|label| *label = table[*label as usize]);
        round.begin();
        keep_useful(&mut pairs, 0, &round.choices, |label| table[label as usize]);
        exec.check()?;
    }
    runs.relabel(&labels, count);
    Ok(())
}

/// A choice is a distance's bits above a label, so the lowest is the nearest, then the earliest.
type Choice = u64;
/// That of a region that is large enough: nothing is lower.
const NO_CHOICE: Choice = 0;
/// That of a small region with no neighbour so far.
const LONELY: Choice = u64::MAX;

/// Two touching regions.
type Pair = u64;

#[inline(always)]
fn pair([a, b]: [u32; 2]) -> Pair {
    u64::from(a) << 32 | u64::from(b)
}

#[inline(always)]
fn regions_of(pair: Pair) -> [u32; 2] {
    [(pair >> 32) as u32, pair as u32]
}

struct Round {
    means: Means,
    sizes: Option<Vec<u32>>,
    min_size: usize,
    choices: Vec<Choice>,
}

impl Round {
    /// Says whether any region is small.
    fn begin(&mut self) -> bool {
        let start = |&size: &u32| if (size as usize) < self.min_size { LONELY } else { NO_CHOICE };
        self.choices = self.sizes.as_ref().unwrap_or(&self.means.sizes).iter().map(start).collect();
        self.choices[1..].contains(&LONELY)
    }

    fn offer(&mut self, pairs: &[Pair]) {
        let (choices, levels, channels) =
            (&mut self.choices[..], &self.means.levels[..], self.means.channels);
        with_channels!(
            channels,
            for [a, b] in pairs.iter().copied().map(regions_of) {
                let [ours, theirs] =
                    [a, b].map(|label| &levels[label as usize * channels..][..channels]);
                let distance: f32 = ours.iter().zip(theirs).map(|(a, b)| (a - b).abs()).sum();
                let key = u64::from(distance.to_bits()) << 32;
                choices[a as usize] = choices[a as usize].min(key | u64::from(b));
                choices[b as usize] = choices[b as usize].min(key | u64::from(a));
            }
        );
    }

    /// Each region's new label, the highest, and the spent choices.
    fn finish(&mut self) -> (Vec<u32>, u32, Vec<Choice>) {
        let mut sets = UnionFind::new(self.choices.len() as u32 - 1);
        for (label, &choice) in (0..).zip(&self.choices) {
            if choice != NO_CHOICE && choice != LONELY {
                sets.join(label, choice as u32);
            }
        }
        let (table, count) = sets.number();
        self.means.merge(&table);
        if let Some(sizes) = &mut self.sizes {
            let parts = std::mem::replace(sizes, vec![0; count as usize + 1]);
            parts.iter().zip(&table).for_each(|(part, &label)| sizes[label as usize] += part);
        }
        (table, count, std::mem::take(&mut self.choices))
    }
}

/// Adds the contacts of `line` that a small region takes part in.
fn list_contacts(
    runs: &Runs,
    line: usize,
    choices: &[Choice],
    exec: Exec<'_>,
    pairs: &mut Vec<Pair>,
) {
    let first = pairs.len();
    dispatch!(exec.simd(), _ => {
        runs.for_each_contact(line, #[inline(always)] |contact| pairs.push(pair(contact.labels)))
    });
    keep_useful(pairs, first, choices, |label| label);
}

/// Renames the pairs from `first` on, and keeps those of two regions of which one is small.
#[inline(always)]
fn keep_useful(
    pairs: &mut Vec<Pair>,
    first: usize,
    choices: &[Choice],
    rename: impl Fn(u32) -> u32,
) {
    let (mut kept, all) = (first, &mut pairs[..]);
    for index in first..all.len() {
        let [a, b] = regions_of(all[index]).map(&rename);
        all[kept] = pair([a, b]);
        let has_small = choices[a as usize] | choices[b as usize] != NO_CHOICE;
        kept += usize::from(has_small & (a != b) & (a != 0) & (b != 0));
    }
    pairs.truncate(kept);
}
