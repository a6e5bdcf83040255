//! One call from Python: its work on other threads, and the calling thread at their service.
//!
//! Python code runs only on the calling thread, one piece at a time. So its global generators can be seeded, Ctrl-C
//! and debuggers reach it, and no worker can wait for the GIL while it holds something that Python needs.

use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use cdca_eval::{Cancellation, EvalError};
use cdca_models::Progress;
use pyo3::prelude::*;

use crate::failure::CallFailure;
use crate::status::{StatusBoard, StatusDisplay};

/// How often the calling thread looks for Ctrl-C.
const POLLING: Duration = Duration::from_millis(50);
/// How long cancelled work is waited for. Work in a longer step ends in the background, and stores nothing more.
const GRACE: Duration = Duration::from_millis(400);

/// Python code for the calling thread. Its error ends the session.
type Errand = Box<dyn FnOnce(Python<'_>) -> PyResult<()> + Send>;

/// What the workers hold of a session. It is over when the last clone is dropped.
#[derive(Debug, Clone)]
pub struct Session {
    errands: Sender<Errand>,
    cancellation: Cancellation,
    board: Arc<StatusBoard>,
}

impl Session {
    /// Runs `work` without the GIL. `watcher` gets its progress and its log.
    pub fn run<T: Send + 'static>(
        watcher: &Bound<'_, PyAny>,
        work: impl FnOnce(&Self) -> Result<T, CallFailure> + Send + 'static,
    ) -> PyResult<T> {
        let py = watcher.py();
        let (errands, inbox) = channel();
        let session = Self { errands, cancellation: Cancellation::default(), board: Arc::default() };
        let cancellation = session.cancellation.clone();
        let display = StatusDisplay::new(watcher, session.board.clone());
        let worker = thread::Builder::new().name("cdca".into()).spawn(move || {
            // Rayon's global pool would be without threads in a process that `multiprocessing` forks later.
            let pool =
                rayon::ThreadPoolBuilder::new().build().map_err(|error| EvalError::Threads(error.to_string()))?;
            pool.install(|| work(&session))
        })?;

        if let Err(interruption) = serve(py, inbox, display) {
            cancellation.cancel();
            py.detach(|| wait_briefly(&worker));
            return Err(interruption);
        }
        let outcome = py.detach(|| worker.join()).unwrap_or_else(|panic| resume_unwind(panic));
        outcome.map_err(|failure| failure.into_exception(py))
    }

    /// Has the calling thread run `code`, and waits for it. If the session is interrupted, this thread unwinds.
    ///
    /// An error of `code` interrupts the session, and is raised to its caller.
    pub fn call<T: Send + 'static>(&self, code: impl FnOnce(Python<'_>) -> PyResult<T> + Send + 'static) -> T {
        let (reply, answer) = channel();
        let errand = move |py: Python<'_>| code(py).map(|value| _ = reply.send(value));
        // An errand that cannot be sent is dropped, and its `reply` with it.
        let _ = self.errands.send(Box::new(errand));
        answer.recv().unwrap_or_else(|_| Cancellation::unwind())
    }

    /// Shows how far a task is, and unwinds if the session is interrupted.
    pub fn report(&self, task: &str, done: u64, total: u64) {
        self.cancellation.check();
        self.board.update(task, done, total);
    }

    /// Reports each stage of training as a task whose name starts with `prefix`.
    pub fn stages(&self, prefix: String) -> Progress {
        let session = self.clone();
        Arc::new(move |stage, done, total| session.report(&format!("{prefix}{stage}"), done as u64, total as u64))
    }

    /// Shows nothing, but still ends training when the session is interrupted.
    pub fn hidden_stages(&self) -> Progress {
        let cancellation = self.cancellation.clone();
        Arc::new(move |_, _, _| cancellation.check())
    }
}

/// Runs errands until the work has ended.
fn serve(py: Python<'_>, mut inbox: Receiver<Errand>, mut display: StatusDisplay<'_>) -> PyResult<()> {
    loop {
        let waiting = &mut inbox;
        let received = py.detach(move || waiting.recv_timeout(POLLING));
        py.check_signals()?;
        display.refresh()?;
        match received {
            Ok(errand) => errand(py)?,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}

fn wait_briefly<T>(worker: &JoinHandle<T>) {
    let start = Instant::now();
    while !worker.is_finished() && start.elapsed() < GRACE {
        thread::sleep(Duration::from_millis(5));
    }
}
