//! A progress bar for long work on a terminal.

use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use modeseg::Control;

const PATIENCE: Duration = Duration::from_millis(500);
const STEPS: f64 = 1000.0;

/// Runs `work` under a control that draws the bar, which indicatif hides in a pipe.
pub fn with_bar<R>(work: impl Fn(&Control<'_>) -> modeseg::Result<R>) -> modeseg::Result<R> {
    Ok(each_with_bar(&[()], |(), control| work(control))?.remove(0))
}

/// The same for each of the `parts` in turn, under one bar.
pub fn each_with_bar<T, R>(
    parts: &[T],
    work: impl Fn(&T, &Control<'_>) -> modeseg::Result<R>,
) -> modeseg::Result<Vec<R>> {
    let (bar, start, count) = (ProgressBar::new(STEPS as u64), Instant::now(), parts.len());
    let results = parts.iter().enumerate().map(|(index, part)| {
        let report = |done: f64| {
            if start.elapsed() > PATIENCE {
                bar.set_position(((index as f64 + done) * STEPS / count as f64) as u64);
            }
        };
        work(
            part,
            &if bar.is_hidden() { Control::new() } else { Control::new().on_progress(&report) },
        )
    });
    let results = results.collect();
    bar.finish_and_clear();
    results
}
