//! Divides the leaves that hold seeds of several values.

use std::collections::VecDeque;

use ndarray::{ArrayViewMutD, Axis, Ix3};

use crate::error::Result;
use crate::exec::Exec;
use crate::regions::{LabelView, Runs};

/// Gives each pixel of a leaf that `is_shared` the value of the seed that is the fewest steps away.
/// Seeds for which `is_slip` holds, by leaf and value, keep just their own pixels.
pub(super) fn divide(
    leaves: &Runs,
    is_shared: &[bool],
    is_slip: impl Fn(u32, u32) -> bool,
    seeds: LabelView<'_>,
    labels: ArrayViewMutD<'_, u32>,
    exec: Exec<'_>,
) -> Result<()> {
    let (grid, width) = (leaves.grid, leaves.grid.width());
    let labels = if labels.ndim() == 2 { labels.insert_axis(Axis(0)) } else { labels };
    let mut labels = labels.into_dimensionality::<Ix3>().expect("there are three axes");
    let (mut is_open, mut queue) = (vec![false; grid.pixels()], VecDeque::new());
    for line in 0..grid.lines() {
        leaves.for_each_run(line, |leaf, run| {
            for x in if is_shared[leaf as usize] { run } else { 0..0 } {
                match seeds.at((line, x)) {
                    0 => is_open[line * width + x] = true,
                    value if is_slip(leaf, value) => {
                        let (z, y) = grid.position(line);
                        labels[[z, y, x]] = value;
                    }
                    value => queue.push_back((line, x, value)),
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
