//! Progress, cancellation and the use of threads.

use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, Result};

/// How a long call runs. It never changes a result.
///
/// By default a call reports nothing, cannot be cancelled, and shares large inputs among the
/// threads of the current rayon pool.
///
/// ```
/// use std::sync::atomic::AtomicBool;
/// use modeseg::{Control, Error, Raster, Segmenter, Sup, ndarray::Array2};
///
/// let pixels = Array2::<u8>::zeros((32, 32));
/// let raster = Raster::grey(&pixels)?;
///
/// let report = |done: f64| println!("{:.0}%", 100.0 * done);
/// let stop = AtomicBool::new(true);
/// let control = Control::new().on_progress(&report).cancel_on(&stop);
/// assert!(matches!(Sup::new().segment_with(&raster, &control), Err(Error::Cancelled)));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Default)]
#[must_use]
pub struct Control<'a> {
    report: Option<&'a (dyn Fn(f64) + Sync)>,
    cancel: Option<&'a AtomicBool>,
    one_thread: bool,
}

impl<'a> Control<'a> {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Calls `report` with the fraction done, which rises to exactly 1 on success.
    ///
    /// Calls may come from any thread, but one at a time and about a thousand at most.
    pub fn on_progress(mut self, report: &'a (dyn Fn(f64) + Sync)) -> Self {
        self.report = Some(report);
        self
    }

    /// Stops with [`Error::Cancelled`] soon after `flag` becomes true.
    pub fn cancel_on(mut self, flag: &'a AtomicBool) -> Self {
        self.cancel = Some(flag);
        self
    }

    /// Keeps the work on the calling thread.
    pub fn one_thread(mut self) -> Self {
        self.one_thread = true;
        self
    }

    /// Whether the work must stay on the calling thread.
    pub fn is_one_thread(&self) -> bool {
        self.one_thread
    }

    /// Reports progress and looks at the cancellation flag, for your own
    /// [`Segmenter`](crate::Segmenter).
    ///
    /// # Errors
    /// [`Error::Cancelled`] if the flag is raised.
    pub fn checkpoint(&self, done: f64) -> Result<()> {
        self.check_flag()?;
        if let Some(report) = self.report {
            report(done);
        }
        Ok(())
    }

    fn check_flag(&self) -> Result<()> {
        match self.cancel {
            Some(flag) if flag.load(Ordering::Relaxed) => Err(Error::Cancelled),
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for Control<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Control")
            .field("reports", &self.report.is_some())
            .field("cancel", &self.cancel)
            .field("one_thread", &self.one_thread)
            .finish()
    }
}

/// Adds up the work that the threads of one call have done.
pub(crate) struct Meter<'a> {
    control: Control<'a>,
    done: Mutex<f64>,
}

impl<'a> Meter<'a> {
    const REPORTS: f64 = 1000.0;

    pub fn new(control: Control<'a>) -> Self {
        Self { control, done: Mutex::new(0.0) }
    }

    pub fn advance(&self, fraction: f64) -> Result<()> {
        if self.control.report.is_some()
            && let Ok(mut done) = self.done.lock()
        {
            let before = (*done * Self::REPORTS).floor();
            *done += fraction;
            if (*done * Self::REPORTS).floor() > before && *done < 1.0 {
                return self.control.checkpoint(*done);
            }
        }
        self.control.check_flag()
    }

    pub fn finish(self) {
        if let Some(report) = self.control.report {
            report(1.0);
        }
    }
}
