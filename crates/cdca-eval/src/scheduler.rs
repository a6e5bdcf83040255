//! Runs side by side, for the seeds of one config and for sweeps. Small runs gain more from a core each than from
//! sharing cores.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use cdca_graph::memory::{self, OutOfMemory};
use cdca_models::Backend;

use crate::{EvalError, Experiment};

/// What runs may take together.
#[derive(Debug, Clone, Copy, Default)]
pub struct Limits {
    /// The most runs at a time. By default there is one for each core, or `RAYON_NUM_THREADS`.
    pub jobs: Option<usize>,
    /// The bytes that they may take together. By default, what is available.
    pub memory: Option<u64>,
}

/// [`Limits`] with this machine's figures in place of the defaults.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Capacity {
    pub jobs: usize,
    memory: u64,
}

impl Limits {
    pub(crate) fn capacity(self) -> Capacity {
        let jobs = self.jobs.unwrap_or_else(rayon::current_num_threads).max(1);
        Capacity { jobs, memory: self.memory.unwrap_or_else(memory::available) }
    }
}

impl Capacity {
    /// How many runs of this size may go at a time.
    pub fn side_by_side(self, experiment: &Experiment) -> usize {
        let fitting = self.memory / experiment.memory_needed().max(1);
        if experiment.config().backend == Backend::Wgpu { 1 } else { fitting.clamp(1, self.jobs as u64) as usize }
    }

    /// An error if one run does not fit even alone.
    pub fn admit(self, experiment: &Experiment) -> Result<(), OutOfMemory> {
        let needed = experiment.memory_needed();
        if needed > self.memory && experiment.backend().shares_host_memory {
            return Err(OutOfMemory { what: "this run".into(), needed, available: self.memory });
        }
        Ok(())
    }
}

/// Calls `work` on every task, and returns the results in order. After the first error no further task starts.
///
/// The tasks of which most can go `side_by_side` come first.
pub(crate) fn run<T: Sync, R: Send>(
    tasks: &[T],
    side_by_side: impl Fn(&T) -> usize,
    work: impl Fn(&T) -> Result<R, EvalError> + Sync,
) -> Result<Vec<R>, EvalError> {
    let mut groups: BTreeMap<Reverse<usize>, Vec<usize>> = BTreeMap::new();
    for (index, task) in tasks.iter().enumerate() {
        groups.entry(Reverse(side_by_side(task))).or_default().push(index);
    }
    let mut results = Vec::with_capacity(tasks.len());
    for (Reverse(jobs), indices) in groups {
        results.extend(run_group(&indices, jobs, |index| work(&tasks[index]))?);
    }
    results.sort_by_key(|(index, _)| *index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

/// Each job has a thread pool of its own with its share of the cores. In one shared pool, a thread that waits for a
/// kernel would pick up a whole other run.
fn run_group<R: Send>(
    indices: &[usize],
    jobs: usize,
    work: impl Fn(usize) -> Result<R, EvalError> + Sync,
) -> Result<Vec<(usize, R)>, EvalError> {
    let jobs = jobs.clamp(1, indices.len());
    let threads = (rayon::current_num_threads() / jobs).max(1);
    let pools = (0..jobs).map(|_| rayon::ThreadPoolBuilder::new().num_threads(threads).build());
    let pools: Vec<_> = pools.collect::<Result<_, _>>().map_err(|error| EvalError::Threads(error.to_string()))?;

    let next = AtomicUsize::new(0);
    let first_error = OnceLock::new();
    let take_tasks = || {
        let mut results = Vec::new();
        while first_error.get().is_none()
            && let Some(&index) = indices.get(next.fetch_add(1, Ordering::Relaxed))
        {
            match work(index) {
                Ok(result) => results.push((index, result)),
                Err(error) => _ = first_error.set(error),
            }
        }
        results
    };
    let results = std::thread::scope(|scope| {
        let workers = Vec::from_iter(pools.iter().map(|pool| scope.spawn(|| pool.install(take_tasks))));
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    first_error.into_inner().map_or(Ok(results), Err)
}
