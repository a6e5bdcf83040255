//! Runs side by side. Small runs gain more from a core each than from sharing cores.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::EvalError;

/// Calls `work` on every task, at most `jobs` at a time, and returns the results in order.
///
/// Each job has a thread pool of its own with its share of the cores. In one shared pool, a thread that waits for a
/// kernel would pick up a whole other run.
pub(crate) fn map<T: Sync, R: Send>(
    tasks: &[T],
    jobs: usize,
    work: impl Fn(&T) -> R + Sync,
) -> Result<Vec<R>, EvalError> {
    let jobs = jobs.clamp(1, tasks.len().max(1));
    let pool = |_| rayon::ThreadPoolBuilder::new().num_threads((cores() / jobs).max(1)).build();
    let pools: Vec<_> =
        (0..jobs).map(pool).collect::<Result<_, _>>().map_err(|error| EvalError::Threads(error.to_string()))?;
    let next = AtomicUsize::new(0);
    let take_tasks = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices.map_while(|index| Some((index, work(tasks.get(index)?)))).collect::<Vec<_>>()
    };
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let workers: Vec<_> = pools.iter().map(|pool| scope.spawn(|| pool.install(take_tasks))).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    results.sort_by_key(|(index, _)| *index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

/// The cores to use. `RAYON_NUM_THREADS` overrides the machine's count.
pub(crate) fn cores() -> usize {
    rayon::current_num_threads()
}
