//! A progress bar for long work on a terminal.

use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use modeseg::Control;

const PATIENCE: Duration = Duration::from_millis(500);
const STEPS: f64 = 1000.0;

/// Runs `work` under a control that draws the bar, which indicatif hides in a pipe.
pub fn with_bar<R>(work: impl FnOnce(&Control<'_>) -> R) -> R {
    let (bar, start) = (ProgressBar::new(STEPS as u64), Instant::now());
    let report = |done: f64| {
        if start.elapsed() > PATIENCE {
            bar.set_position((done * STEPS) as u64);
        }
    };
    let result =
        work(&if bar.is_hidden() { Control::new() } else { Control::new().on_progress(&report) });
    bar.finish_and_clear();
    result
}
