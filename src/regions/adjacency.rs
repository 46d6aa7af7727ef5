//! The region adjacency graph: which regions touch, and what lies along each border.

use std::ops::{AddAssign, Range};

use super::Runs;
use super::runs::Contact;
use crate::error::Result;
use crate::exec::{Exec, dispatch};

/// All that two regions share. The lower label is first, and may be 0.
#[derive(Clone, Copy)]
pub(crate) struct Border<T> {
    pub regions: [u32; 2],
    pub total: T,
}

/// Pixels per task. It is fixed, so that totals are added in one order on any number of threads.
const TASK_PIXELS: usize = 1 << 16;
const RECENT_BORDERS: usize = 1 << 12;

/// Finds every border, with the total of `measure` over its contacts from `first_line` on.
pub(crate) fn borders<T>(
    runs: &Runs,
    first_line: usize,
    exec: Exec<'_>,
    measure: impl Fn(usize, &Contact) -> T + Sync,
) -> Result<Vec<Border<T>>>
where
    T: AddAssign + Copy + Send,
{
    let (lines, height) = (runs.grid.lines(), TASK_PIXELS.div_ceil(runs.grid.width()));
    let strips =
        (first_line..lines).step_by(height).map(|start| start..lines.min(start + height)).collect();
    let parts = exec
        .sized(2 * runs.grid.pixels())
        .map(strips, |strip| strip_borders(runs, strip, exec, &measure))?;
    let mut all = Vec::with_capacity(parts.iter().map(Vec::len).sum());
    parts.into_iter().for_each(|part| all.extend(part));
    Ok(unite(&all, runs.count, |label| label))
}

/// Contacts mostly continue a recent border, and are added to it. Any duplicates are united later.
fn strip_borders<T: AddAssign>(
    runs: &Runs,
    strip: Range<usize>,
    exec: Exec<'_>,
    measure: &impl Fn(usize, &Contact) -> T,
) -> Result<Vec<Border<T>>> {
    let (mut borders, mut recent) = (Vec::<Border<T>>::new(), vec![u32::MAX; RECENT_BORDERS]);
    for line in strip {
        dispatch!(exec.simd(), _ => runs.for_each_contact(
            line,
            #[inline(always)]
            |contact| {
                let [a, b] = contact.labels;
                if a == b {
                    return;
                }
                let (regions, total) = ([a.min(b), a.max(b)], (*measure)(line, &contact));
                let hash = regions[0].wrapping_mul(0x9e37_79b9).wrapping_add(regions[1]);
                let slot = &mut recent[hash as usize % RECENT_BORDERS];
                match borders.get_mut(*slot as usize) {
                    Some(border) if border.regions == regions => border.total += total,
                    _ => {
                        *slot = borders.len() as u32;
                        borders.push(Border { regions, total });
                    }
                }
            },
        ));
        exec.tick(runs.grid.lines())?;
    }
    Ok(borders)
}

/// Renames the regions to labels up to `count`, drops the borders that are then inside a region, and
/// adds up those between the same two. Time is linear, however many neighbours a region has.
pub(crate) fn unite<T: AddAssign + Copy>(
    borders: &[Border<T>],
    count: u32,
    rename: impl Fn(u32) -> u32,
) -> Vec<Border<T>> {
    let renamed = |border: &Border<T>| {
        let [a, b] = border.regions.map(&rename);
        [a.min(b), a.max(b)]
    };
    let mut ends = vec![0; count as usize + 2];
    for [a, b] in borders.iter().map(renamed) {
        ends[a as usize + 1] += usize::from(a != b);
    }
    for label in 1..ends.len() {
        ends[label] += ends[label - 1];
    }
    let mut by_first = vec![0; ends[count as usize + 1]];
    for (index, [a, _]) in borders.iter().map(renamed).enumerate().filter(|(_, [a, b])| a != b) {
        by_first[ends[a as usize]] = index;
        ends[a as usize] += 1;
    }

    let (mut united, mut latest) =
        (Vec::<Border<T>>::with_capacity(by_first.len()), vec![usize::MAX; count as usize + 1]);
    for border in by_first.into_iter().map(|index| &borders[index]) {
        let regions = renamed(border);
        match united.get_mut(latest[regions[1] as usize]) {
            Some(same) if same.regions == regions => same.total += border.total,
            _ => {
                latest[regions[1] as usize] = united.len();
                united.push(Border { regions, total: border.total });
            }
        }
    }
    united
}
