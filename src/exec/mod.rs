//! SIMD dispatch and threads. Kernels see a strip of lines and know nothing of either.

pub(crate) mod lanes;

use std::ops::Range;

pub(crate) use fearless_simd::{Level, dispatch};

use crate::control::{Control, Meter};
use crate::error::Result;

/// A thread gets a further strip for each so many grains of its work.
const GRAINS_PER_SPARE: usize = 4;

/// The choices that may change the speed of a call, but never its result.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Machine {
    pub simd: Level,
    /// The least work worth a task of its own, in rough nanoseconds.
    pub grain: usize,
    /// The most lines that a streaming stage takes on at once.
    pub batch: usize,
}

#[cfg(test)]
thread_local! {
    pub(crate) static FORCED: std::cell::Cell<Option<Machine>> = const { std::cell::Cell::new(None) };
}

impl Machine {
    pub fn current() -> Self {
        #[cfg(test)]
        if let Some(machine) = FORCED.get() {
            return machine;
        }
        Self { simd: Level::new(), grain: 100_000, batch: usize::MAX }
    }
}

/// The result of work under the default control, whose only possible error is cancellation.
pub(crate) fn uncancelled<R>(result: Result<R>) -> R {
    result.expect("the default control is never cancelled")
}

/// What a stage needs to run: the machine, the right to use threads, and its share of the progress.
#[derive(Clone, Copy)]
pub(crate) struct Exec<'a> {
    pub machine: Machine,
    one_thread: bool,
    meter: &'a Meter<'a>,
    share: f64,
}

impl Exec<'_> {
    /// Runs one whole call.
    pub fn run<R>(control: &Control<'_>, work: impl FnOnce(Exec<'_>) -> Result<R>) -> Result<R> {
        let meter = Meter::new(*control);
        meter.advance(0.0)?;
        let (machine, one_thread) = (Machine::current(), control.is_one_thread());
        let result = work(Exec { machine, one_thread, meter: &meter, share: 1.0 })?;
        meter.finish();
        Ok(result)
    }

    /// Runs work whose only possible error is cancellation, with no way to cancel it.
    pub fn run_to_end<R>(work: impl FnOnce(Exec<'_>) -> Result<R>) -> R {
        uncancelled(Self::run(&Control::new(), work))
    }

    pub fn simd(self) -> Level {
        self.machine.simd
    }

    /// The executor of a stage that makes up `fraction` of this one.
    pub fn part(self, fraction: f64) -> Self {
        Self { share: self.share * fraction, ..self }
    }

    /// Records that one of this stage's `units` is done, and fails if the call is cancelled.
    pub fn tick(self, units: usize) -> Result<()> {
        self.meter.advance(self.share / units as f64)
    }

    /// Fails if the call is cancelled.
    pub fn check(self) -> Result<()> {
        self.meter.advance(0.0)
    }

    /// How many threads `cost` nanoseconds of work deserve. Small work never wakes the pool.
    pub fn threads(self, cost: usize) -> usize {
        match cost / self.machine.grain {
            tasks @ 2.. if !self.one_thread => tasks.min(pool::size()),
            _ => 1,
        }
    }

    /// Keeps work of about `cost` nanoseconds on this thread, if it deserves no more.
    pub fn sized(self, cost: usize) -> Self {
        Self { one_thread: self.threads(cost) == 1, ..self }
    }

    /// Does two different jobs, side by side if it may.
    pub fn join<A: Send, B: Send>(
        self,
        a: impl FnOnce() -> Result<A> + Send,
        b: impl FnOnce() -> Result<B> + Send,
    ) -> Result<(A, B)> {
        let (a, b) = if self.one_thread { (a(), b()) } else { pool::join(a, b) };
        Ok((a?, b?))
    }

    /// Cuts `lines`, each of about `cost` nanoseconds, into strips: one per thread, or up to
    /// `most_per_thread` if they are large, so that a thread that is done can help another.
    pub fn strips(
        self,
        lines: Range<usize>,
        cost: usize,
        most_per_thread: usize,
    ) -> Vec<Range<usize>> {
        let cost = lines.len().saturating_mul(cost);
        let count = match self.threads(cost) {
            1 => 1,
            threads => {
                threads
                    * (cost / self.machine.grain / threads / GRAINS_PER_SPARE)
                        .clamp(1, most_per_thread)
            }
        };
        let height = lines.len().div_ceil(count).max(1);
        lines.clone().step_by(height).map(|start| start..lines.end.min(start + height)).collect()
    }

    /// Does every task, and returns the results in the tasks' order.
    pub fn map<T: Send, R: Send>(
        self,
        tasks: Vec<T>,
        work: impl Fn(T) -> Result<R> + Sync + Send,
    ) -> Result<Vec<R>> {
        if self.one_thread || tasks.len() < 2 {
            return tasks.into_iter().map(work).collect();
        }
        pool::map(tasks, work)
    }

    /// Fills `output`, which has an equal part for each of `lines`, strip by strip.
    pub fn fill<T: Send>(
        self,
        lines: Range<usize>,
        cost: usize,
        output: &mut [T],
        work: impl Fn(Range<usize>, &mut [T]) -> Result<()> + Sync + Send,
    ) -> Result<()> {
        self.map(self.share_out(lines, cost, 8, output), |(strip, part)| work(strip, part))
            .map(drop)
    }

    /// The [`strips`](Self::strips) of `lines`, each with its part of `output`.
    pub fn share_out<T>(
        self,
        lines: Range<usize>,
        cost: usize,
        most_per_thread: usize,
        mut output: &mut [T],
    ) -> Vec<(Range<usize>, &mut [T])> {
        let per_line = output.len() / lines.len().max(1);
        let with_part = |strip: Range<usize>| {
            Some((strip.clone(), output.split_off_mut(..strip.len() * per_line)?))
        };
        self.strips(lines, cost, most_per_thread).into_iter().filter_map(with_part).collect()
    }
}

#[cfg(feature = "rayon")]
mod pool {
    use rayon::prelude::*;

    pub use rayon::{current_num_threads as size, join};

    pub fn map<T: Send, R: Send>(
        tasks: Vec<T>,
        work: impl Fn(T) -> super::Result<R> + Sync + Send,
    ) -> super::Result<Vec<R>> {
        tasks.into_par_iter().map(work).collect()
    }
}

#[cfg(not(feature = "rayon"))]
mod pool {
    pub fn size() -> usize {
        1
    }

    pub fn join<A, B>(a: impl FnOnce() -> A, b: impl FnOnce() -> B) -> (A, B) {
        (a(), b())
    }

    pub fn map<T, R>(tasks: Vec<T>, work: impl Fn(T) -> super::Result<R>) -> super::Result<Vec<R>> {
        tasks.into_iter().map(work).collect()
    }
}
