//! Divides the leaves that hold seeds of several values.

use std::collections::VecDeque;

use ndarray::ArrayViewMut3;

use crate::error::Result;
use crate::exec::Exec;
use crate::regions::{LabelView, Runs};

/// Gives each pixel of a leaf that `is_shared` the value of the seed that is the fewest steps away.
/// Only seeds count for which `is_source` holds, by leaf and value.
pub(super) fn divide(
    leaves: &Runs,
    is_shared: &[bool],
    is_source: impl Fn(u32, u32) -> bool,
    seeds: LabelView<'_>,
    mut labels: ArrayViewMut3<'_, u32>,
    exec: Exec<'_>,
) -> Result<()> {
    let (grid, width) = (leaves.grid, leaves.grid.width());
    let (mut is_open, mut queue) = (vec![false; grid.pixels()], VecDeque::new());
    for line in 0..grid.lines() {
        leaves.for_each_run(line, |leaf, run| {
            for x in if is_shared[leaf as usize] { run } else { 0..0 } {
                match seeds.at((line, x)) {
                    0 => is_open[line * width + x] = true,
                    value if is_source(leaf, value) => queue.push_back((line, x, value)),
                    _ => {}
                }
            }
        });
        exec.check()?;
    }
    while let Some((line, x, value)) = queue.pop_front() {
        let (z, y) = grid.position(line);
        labels[[z, y, x]] = value;
        let lines = [(0, -1), (0, 1), (1, -1), (1, 1)]
            .map(|(axis, offset)| (grid.clamped(line, axis, offset), x));
        for (line, x) in
            lines.into_iter().chain([(line, x.max(1) - 1), (line, (x + 1).min(width - 1))])
        {
            if std::mem::take(&mut is_open[line * width + x]) {
                queue.push_back((line, x, value));
            }
        }
        exec.check()?;
    }
    Ok(())
}
