//! Runs an operation without the GIL, and brings its notes, its error and Ctrl-C back to Python.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use hdfref::{Client, Error, Monitor, Result, Spelling};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use rayon::ThreadPool;

/// How often the main thread looks for signals.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
/// An operation may itself be waiting for the GIL.
const LONGEST_FORK_WAIT: Duration = Duration::from_millis(500);
/// What a main thread usually has.
const STACK_SIZE: usize = 8 << 20;

/// The threads for each number of `jobs`. Python forks only with the GIL, which this is taken under.
static POOLS: Mutex<BTreeMap<Option<NonZeroUsize>, Arc<ThreadPool>>> = Mutex::new(BTreeMap::new());

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The operations that are under way. Each starts while its thread has the GIL.
static RUNNING: AtomicUsize = AtomicUsize::new(0);

/// Keeps the GIL until other threads' reads are over, so that a forked child inherits no taken lock.
#[pyfunction]
pub(crate) fn await_reads() {
    let start = Instant::now();
    while RUNNING.load(Ordering::Acquire) > 0 && start.elapsed() < LONGEST_FORK_WAIT {
        thread::sleep(Duration::from_micros(100));
    }
}

/// A forked child has none of its parent's threads, and starts its own.
#[pyfunction]
pub(crate) fn forget_threads() {
    std::mem::forget(std::mem::take(&mut *lock(&POOLS)));
    RUNNING.store(0, Ordering::Relaxed);
}

/// The monitor of one operation.
struct Watch {
    caller: ThreadId,
    /// When the caller last looked for signals, and what a handler raised.
    signals: Mutex<(Instant, Option<PyErr>)>,
    is_cancelled: AtomicBool,
    notes: Mutex<Vec<String>>,
}

impl Watch {
    /// Runs Python's signal handlers, which does nothing unless this is its main thread.
    fn look_for_signals(&self) {
        let (looked, raised) = &mut *lock(&self.signals);
        if raised.is_none() && looked.elapsed() >= SIGNAL_INTERVAL {
            (*raised, *looked) = (Python::attach(|py| py.check_signals()).err(), Instant::now());
            self.is_cancelled.store(raised.is_some(), Ordering::Relaxed);
        }
    }
}

impl Monitor for Watch {
    fn note(&self, message: &str) {
        let mut notes = lock(&self.notes);
        if !notes.iter().any(|note| note == message) {
            notes.push(message.into());
        }
    }

    fn spelling(&self) -> Spelling {
        Spelling::Python
    }

    fn is_cancelled(&self) -> bool {
        if thread::current().id() == self.caller {
            self.look_for_signals();
        }
        self.is_cancelled.load(Ordering::Relaxed)
    }
}

/// A client, with the number of threads that its user asked for.
#[derive(Clone)]
pub(crate) struct Runner {
    pub(crate) client: Client<'static>,
    pub(crate) jobs: Option<NonZeroUsize>,
}

impl Runner {
    /// The outcome of an `operation` that may take long. It is cancelled when a signal handler raises.
    pub(crate) fn run<T: Send>(
        &self,
        py: Python<'_>,
        operation: impl FnOnce(&Client<'static>) -> Result<T> + Send,
    ) -> PyResult<T> {
        let threading = py.import("threading")?;
        if !threading.call_method0("current_thread")?.is(threading.call_method0("main_thread")?) {
            return self.run_briefly(py, operation);
        }
        self.watched(py, |client, watch| apart(watch, || operation(client)))
    }

    /// The same for one that keeps other threads busy only briefly, which spares starting one.
    pub(crate) fn run_briefly<T: Send>(
        &self,
        py: Python<'_>,
        operation: impl FnOnce(&Client<'static>) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.watched(py, |client, _| Ok(operation(client)))
    }

    fn watched<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Client<'static>, &Watch) -> std::io::Result<Result<T>> + Send,
    ) -> PyResult<T> {
        let (signals, caller) = (Mutex::new((Instant::now(), None)), thread::current().id());
        let (is_cancelled, notes) = Default::default();
        let watch = Arc::new(Watch { caller, signals, is_cancelled, notes });
        let client = self.client.clone().monitor(watch.clone());
        let client = match self.jobs.map(usize::from) {
            Some(1) => client.single_threaded(),
            _ => client.thread_pool(pool(py, self.jobs)?),
        };
        RUNNING.fetch_add(1, Ordering::Relaxed);
        let outcome = py.detach(|| {
            let outcome = work(&client, &watch);
            RUNNING.fetch_sub(1, Ordering::Release);
            outcome
        })?;
        lock(&watch.signals).1.take().map_or(Ok(()), Err)?;
        let (value, notes) =
            (outcome.map_err(exception)?, std::mem::take(&mut *lock(&watch.notes)));
        for note in notes {
            py.import("hdfref._errors")?.call_method1("warn", (note,))?;
        }
        Ok(value)
    }
}

/// Python handles signals on its main thread alone, so that one waits while another works.
fn apart<T: Send>(watch: &Watch, work: impl FnOnce() -> T + Send) -> std::io::Result<T> {
    thread::scope(|scope| {
        let (running, ended) = mpsc::channel::<()>();
        let worker = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, || {
            let _until_the_end = running;
            work()
        })?;
        while ended.recv_timeout(SIGNAL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            watch.look_for_signals();
        }
        Ok(worker.join().unwrap_or_else(|payload| std::panic::resume_unwind(payload)))
    })
}

fn pool(_holding_the_gil: Python<'_>, jobs: Option<NonZeroUsize>) -> PyResult<Arc<ThreadPool>> {
    let mut pools = lock(&POOLS);
    if let Some(pool) = pools.get(&jobs) {
        return Ok(Arc::clone(pool));
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.map_or(0, usize::from)).build();
    let pool = Arc::new(pool.map_err(|error| PyOSError::new_err(error.to_string()))?);
    Ok(Arc::clone(pools.entry(jobs).or_insert(pool)))
}

/// The exception of the class that `hdfref._errors` has for the kind of `error`.
pub(crate) fn exception(error: Error) -> PyErr {
    let problem = |it: &Error| {
        let spelled = |message: &hdfref::Message| message.spelled(Spelling::Python);
        let place = (it.file().map(String::from), it.object().map(String::from));
        (
            format!("{:?}", it.kind()),
            place.0,
            place.1,
            spelled(it.cause()),
            it.remedy().as_ref().map(spelled),
        )
    };
    Python::attach(|py| {
        let details = (
            format!("{:?}", error.kind()),
            error.message().spelled(Spelling::Python),
            error.file(),
            error.object(),
            Vec::from_iter(error.problems().iter().map(problem)),
        );
        let made = py.import("hdfref._errors").and_then(|it| it.call_method1("of_kind", details));
        made.map_or_else(|failure| failure, PyErr::from_value)
    })
}
