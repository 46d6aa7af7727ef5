//! Runs the crate's work without the interpreter's lock, while the caller's thread watches for Ctrl-C.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use modeseg::{Control, Error};
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// How often signals are handled and progress is reported.
const POLL: Duration = Duration::from_millis(40);

#[derive(Default, FromPyObject)]
pub struct Run {
    threads: Option<usize>,
    progress: Option<Py<PyAny>>,
}

impl Run {
    pub fn call<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Control<'_>) -> modeseg::Result<T> + Send,
    ) -> PyResult<T> {
        let pool = pool(self.threads)?;
        let (stop, done) = (AtomicBool::new(false), AtomicU64::new(0));
        let note = |fraction: f64| done.store(fraction.to_bits(), Ordering::Relaxed);
        let control = Control::new().cancel_on(&stop);
        let control = if self.progress.is_some() { control.on_progress(&note) } else { control };

        let result = py.detach(|| {
            pool.in_place_scope(|scope| {
                let (sender, receiver) = mpsc::channel();
                scope.spawn(move |_| drop(sender.send(work(&control))));
                loop {
                    match receiver.recv_timeout(POLL) {
                        Ok(result) => return result.map_err(value_error),
                        Err(RecvTimeoutError::Timeout) => {}
                        // The work has panicked, which the scope passes on.
                        Err(RecvTimeoutError::Disconnected) => {
                            return Err(value_error(Error::Cancelled));
                        }
                    }
                    let fraction =
                        f64::from_bits(done.load(Ordering::Relaxed)).min(1_f64.next_down());
                    Python::attach(|py| {
                        py.check_signals().and_then(|()| self.report(py, fraction))
                    })
                    .inspect_err(|_| stop.store(true, Ordering::Relaxed))?;
                }
            })
        })?;
        self.report(py, 1.0).map(|()| result)
    }

    fn report(&self, py: Python<'_>, fraction: f64) -> PyResult<()> {
        self.progress.iter().try_for_each(|progress| progress.call1(py, (fraction,)).map(drop))
    }
}

/// The latest pool, which is kept because new threads start with cold memory.
struct KeptPool {
    process: u32,
    threads: usize,
    pool: Arc<ThreadPool>,
}

/// By default all callers share one thread per core. A caller that gives a number has those to itself.
fn pool(threads: Option<usize>) -> PyResult<Arc<ThreadPool>> {
    static SHARED: Mutex<Option<KeptPool>> = Mutex::new(None);
    thread_local!(static OWN: RefCell<Option<KeptPool>> = const { RefCell::new(None) });
    match threads {
        None => renew(&mut SHARED.lock().unwrap_or_else(PoisonError::into_inner), 0),
        Some(threads) => OWN.with_borrow_mut(|kept| renew(kept, threads)),
    }
}

fn renew(kept: &mut Option<KeptPool>, threads: usize) -> PyResult<Arc<ThreadPool>> {
    // A forked child has none of its parent's threads, and would wait for them for ever.
    let process = std::process::id();
    std::mem::forget(kept.take_if(|kept| kept.process != process));
    if let Some(kept) = kept.as_ref().filter(|kept| kept.threads == threads) {
        return Ok(kept.pool.clone());
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = Arc::new(pool.map_err(|error| PyOSError::new_err(error.to_string()))?);
    Ok(kept.insert(KeptPool { process, threads, pool }).pool.clone())
}

pub fn value_error(error: Error) -> PyErr {
    let tuple = |shape: &[usize]| match shape {
        [only] => format!("({only},)"),
        _ => format!("{shape:?}").replace('[', "(").replace(']', ")"),
    };
    PyValueError::new_err(match error {
        Error::Empty { shape, .. } => format!("the array is empty: its shape is {}", tuple(&shape)),
        Error::Shape { what, found, expected, .. } => {
            format!("the shape of {what} is {}, but must be {}", tuple(&found), tuple(&expected))
        }
        error => error.to_string(),
    })
}

/// Calls a builder's setter if its option was given.
pub fn set<B, T>(builder: B, value: Option<T>, setter: impl FnOnce(B, T) -> B) -> B {
    match value {
        Some(value) => setter(builder, value),
        None => builder,
    }
}
