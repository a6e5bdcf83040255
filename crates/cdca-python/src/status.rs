//! Progress and log lines. Workers leave them here, and the calling thread hands them to Python.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use tracing::{Level, Metadata};
use tracing_subscriber::fmt::MakeWriter;

const REDRAWING: Duration = Duration::from_millis(100);

static LOG: Mutex<Vec<(Level, String)>> = Mutex::new(Vec::new());

/// The tasks under way, oldest first, each with its steps done and its steps in all.
#[derive(Debug, Default)]
pub struct StatusBoard(Mutex<Vec<(String, u64, u64)>>);

impl StatusBoard {
    pub fn update(&self, task: &str, done: u64, total: u64) {
        let mut tasks = locked(&self.0);
        match tasks.iter_mut().find(|(name, ..)| name == task) {
            Some((_, shown_done, shown_total)) => (*shown_done, *shown_total) = (done, total),
            None => tasks.push((task.into(), done, total)),
        }
        tasks.retain(|(_, done, total)| done < total);
    }

    /// The task with the most steps in all, since a run's attack outlasts the control beside it.
    fn main_task(&self) -> Option<(String, u64, u64)> {
        locked(&self.0).iter().rev().max_by_key(|(.., total)| *total).cloned()
    }
}

/// Feeds a Python object that has `show(task, done, total)` and `log(level, message)`.
pub struct StatusDisplay<'py> {
    watcher: Bound<'py, PyAny>,
    board: Arc<StatusBoard>,
    drawn: Instant,
}

impl<'py> StatusDisplay<'py> {
    pub fn new(watcher: &Bound<'py, PyAny>, board: Arc<StatusBoard>) -> Self {
        let logs = tracing_subscriber::fmt().with_writer(LogSink(Level::INFO));
        // Only the first session has to.
        let _ = logs.without_time().with_target(false).with_level(false).try_init();
        Self { watcher: watcher.clone(), board, drawn: Instant::now() }
    }

    pub fn refresh(&mut self) -> PyResult<()> {
        let lines = std::mem::take(&mut *locked(&LOG));
        for (level, line) in lines {
            self.watcher.call_method1("log", (level.as_str(), line.trim()))?;
        }
        if self.drawn.elapsed() >= REDRAWING
            && let Some(task) = self.board.main_task()
        {
            self.drawn = Instant::now();
            self.watcher.call_method1("show", task)?;
        }
        Ok(())
    }
}

/// Takes log lines of one level. The subscriber writes each line in one piece.
struct LogSink(Level);

impl MakeWriter<'_> for LogSink {
    type Writer = Self;

    fn make_writer(&self) -> Self {
        Self(self.0)
    }

    fn make_writer_for(&self, event: &Metadata<'_>) -> Self {
        Self(*event.level())
    }
}

impl Write for LogSink {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        locked(&LOG).push((self.0, String::from_utf8_lossy(line).into()));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
