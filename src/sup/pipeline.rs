//! Pipelines the steps through the lines, so that memory does not grow with the height.

use std::collections::VecDeque;
use std::ops::Range;

use super::process::Process;
use super::row::{Lanes, Row};
use super::sweep::Sweep;
use crate::error::Result;
use crate::exec::{Exec, Level};
use crate::raster::Line;

/// The points after each number of steps, for a sliding window of lines.
pub(crate) struct Pipeline<'a> {
    process: &'a Process<'a>,
    stages: Vec<Stage>,
    /// For each step, the sweep that made the latest lines.
    sweeps: Vec<Option<Sweep<'a>>>,
    spare: Vec<Row>,
}

#[derive(Default)]
struct Stage {
    first: usize,
    rows: VecDeque<Row>,
}

impl Stage {
    fn end(&self) -> usize {
        self.first + self.rows.len()
    }

    fn row(&self, line: usize) -> &[Lanes] {
        &self.rows[line - self.first]
    }

    fn release_before(&mut self, line: usize, spare: &mut Vec<Row>) {
        let count = line.saturating_sub(self.first).min(self.rows.len());
        spare.extend(self.rows.drain(..count));
        self.first += count;
    }
}

impl<'a> Pipeline<'a> {
    pub fn new(process: &'a Process<'a>) -> Self {
        let stages = (0..=process.steps.len()).map(|_| Stage::default()).collect();
        Self {
            process,
            stages,
            sweeps: process.steps.iter().map(|_| None).collect(),
            spare: Vec::new(),
        }
    }

    /// Cuts all lines into batches for [`advance`](Self::advance). One thread takes few lines, which
    /// stay in cache. Each further thread starts a sweep per batch, so then batches are as tall as
    /// memory allows.
    pub fn batches(&self, exec: Exec<'_>) -> impl Iterator<Item = Range<usize>> + use<> {
        const MIN_LINES: usize = 16;
        const REACHES_PER_STRIP: usize = 32;
        const BATCH_BYTES: usize = 128 << 20;

        let (process, lines) = (self.process, self.process.raster.grid.lines());
        let (layout, reach) = (process.layout(), process.reach().max(1));
        let wanted = match exec.threads(lines.saturating_mul(process.line_cost())) {
            1 => (2 * reach).max(MIN_LINES),
            threads => threads * (reach * REACHES_PER_STRIP).max(4 * MIN_LINES),
        };
        let affordable = BATCH_BYTES / (layout.len(layout.coordinates) * size_of::<Lanes>());
        let height = wanted.min(affordable.max(4 * reach)).min(exec.machine.batch);
        let height = lines.div_ceil((lines / height).max(1));
        (0..lines).step_by(height).map(move |start| start..lines.min(start + height))
    }

    /// Makes the final points of `lines` ready, and drops those of earlier lines.
    pub fn advance(&mut self, lines: Range<usize>, exec: Exec<'_>) -> Result<()> {
        let process = self.process;
        let (steps, reach, last) =
            (process.steps.len(), process.reach(), process.raster.grid.lines());
        let exec = exec.part(1.0 / (steps + 1) as f64);
        self.stages[steps].release_before(lines.start, &mut self.spare);

        for done in 0..=steps {
            let new = self.stages[done].end()..last.min(lines.end + (steps - done) * reach);
            if new.is_empty() {
                continue;
            }
            let mut rows: Vec<Row> =
                new.clone().map(|_| self.spare.pop().unwrap_or_default()).collect();
            if let Some(step) = done.checked_sub(1) {
                let before = &self.stages[step];
                let strips =
                    exec.share_out(new.clone(), process.line_cost(), 1, &mut rows).into_iter();
                let tasks =
                    strips.map(|(strip, rows)| (self.sweeps[step].take(), strip, rows)).collect();
                let mut sweeps = exec.map(tasks, |(sweep, strip, rows)| {
                    let mut sweep = sweep
                        .unwrap_or_else(|| Sweep::new(process, process.steps[step], strip.start));
                    sweep.advance(strip, |line| before.row(line), rows, exec)?;
                    Ok(sweep)
                })?;
                self.sweeps[step] = sweeps.pop().filter(|_| new.end < last);
                let needed = if new.end == last { last } else { new.end.saturating_sub(reach) };
                self.stages[step].release_before(needed, &mut self.spare);
            } else {
                let cost = process.raster.grid.width() * process.layout().coordinates * 2;
                exec.fill(new, cost, &mut rows, |strip, rows| process.start(strip, rows, exec))?;
            }
            self.stages[done].rows.extend(rows);
        }
        Ok(())
    }

    /// A loader of `coordinates` of the final points that are ready.
    pub fn loader(
        &self,
        simd: Level,
        coordinates: Range<usize>,
    ) -> impl FnMut(usize, &mut Line<f32>) {
        let (last, mut padded) = (&self.stages[self.process.steps.len()], Vec::new());
        move |index, line| {
            self.process.unpack(simd, last.row(index), coordinates.clone(), &mut padded, line)
        }
    }
}
