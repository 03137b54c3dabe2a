//! Runs an operation without the GIL, and brings its notes, its error and Ctrl-C back to Python.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{panic, process, thread};

use hdfref::internal::io::Workers;
use hdfref::{Error, Monitor, Result};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

/// How often the main thread looks for signals.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
/// What a main thread usually has.
const STACK_SIZE: usize = 8 << 20;

/// The monitor of one operation.
#[derive(Default)]
pub(crate) struct Watch {
    is_cancelled: AtomicBool,
    notes: Mutex<Vec<String>>,
}

impl Monitor for Watch {
    fn note(&self, message: &str) {
        let mut notes = self.notes.lock().unwrap_or_else(PoisonError::into_inner);
        if !notes.iter().any(|note| note == message) {
            notes.push(message.into());
        }
    }

    fn spelling(&self) -> hdfref::Spelling {
        hdfref::Spelling::Python
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }
}

/// The outcome of `operation`, which should stop once its monitor is cancelled.
pub(crate) fn watched<T: Send>(
    py: Python<'_>,
    operation: impl FnOnce(Arc<Watch>) -> Result<T> + Send,
) -> PyResult<T> {
    let watch = Arc::new(Watch::default());
    let work = || operation(Arc::clone(&watch));
    let threading = py.import("threading")?;
    let is_main =
        threading.call_method0("current_thread")?.is(threading.call_method0("main_thread")?);
    let outcome =
        if is_main { py.detach(|| interruptible(&watch, work))? } else { py.detach(work) };
    let value = outcome.map_err(exception)?;
    let notes = std::mem::take(&mut *watch.notes.lock().unwrap_or_else(PoisonError::into_inner));
    for note in notes {
        py.import("hdfref._errors")?.call_method1("warn", (note,))?;
    }
    Ok(value)
}

/// Python handles signals on its main thread alone, so that one waits while another works.
fn interruptible<T: Send>(watch: &Watch, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    thread::scope(|scope| {
        let (running, ended) = mpsc::channel::<()>();
        let worker = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, || {
            let _until_the_end = running;
            work()
        })?;
        let mut signal = Ok(());
        while signal.is_ok()
            && ended.recv_timeout(SIGNAL_INTERVAL) == Err(RecvTimeoutError::Timeout)
        {
            signal = Python::attach(|py| py.check_signals());
        }
        watch.is_cancelled.store(signal.is_err(), Ordering::Relaxed);
        let outcome = worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload));
        signal.map(|()| outcome)
    })
}

/// `jobs` threads, or the shared ones. A forked child has none of its parent's, and starts its own.
pub(crate) fn workers(_holding_the_gil: Python<'_>, jobs: Option<usize>) -> PyResult<Workers> {
    static SHARED: Mutex<Option<(u32, Workers)>> = Mutex::new(None);
    let start = |threads| -> PyResult<Workers> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        Ok(Workers::Pool(Arc::new(pool.map_err(|error| PyOSError::new_err(error.to_string()))?)))
    };
    match jobs {
        Some(1) => Ok(Workers::Caller),
        Some(jobs) => start(jobs),
        None => {
            // Python forks only with the GIL, so no child inherits this lock while it is taken.
            let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
            std::mem::forget(shared.take_if(|(starter, _)| *starter != process::id()));
            match &*shared {
                Some((_, workers)) => Ok(workers.clone()),
                None => Ok(shared.insert((process::id(), start(0)?)).1.clone()),
            }
        }
    }
}

/// The exception of the class that `hdfref._errors` has for the kind of `error`.
pub(crate) fn exception(error: Error) -> PyErr {
    Python::attach(|py| {
        let details = (
            format!("{:?}", error.kind()),
            error.message().spelled(hdfref::Spelling::Python),
            error.file(),
            error.object(),
        );
        let made = py.import("hdfref._errors").and_then(|it| it.call_method1("of_kind", details));
        made.map_or_else(|failure| failure, PyErr::from_value)
    })
}
