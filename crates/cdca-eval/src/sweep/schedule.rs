//! Running the cells that a store lacks, so that each model is trained once and every core has work.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use cdca_graph::memory::{self, OutOfMemory};
use cdca_models::Backend;

use super::Shard;
use super::plan::{Plan, Planned};
use crate::store::Store;
use crate::{EvalError, Experiment, Record, Trial, workers};

/// What a sweep may take.
#[derive(Debug, Clone, Copy, Default)]
pub struct Limits {
    /// The most runs at a time. By default there is one for each core.
    pub jobs: Option<usize>,
    /// The bytes that they may take together. By default, what is available.
    pub memory: Option<u64>,
}

/// A cell that has just ended.
#[derive(Debug, Clone)]
pub struct Finished {
    /// Its label, grid values and seed.
    pub cell: String,
    /// Why it has no record.
    pub failure: Option<String>,
}

/// The distinct cells of a plan's shard that a store lacks.
pub struct Work<'a> {
    plan: &'a Plan,
    store: &'a Store,
    cells: Vec<Cell<'a>>,
    stored: usize,
}

struct Cell<'a> {
    planned: &'a Planned,
    experiment: &'a Experiment,
    seed: u64,
    key: String,
}

/// The cells that share a trained attack. One worker runs them in turn.
struct Task<'a> {
    cells: Vec<&'a Cell<'a>>,
    /// Taken when the task starts, so that the trial's models are freed when its last task ends.
    trial: Mutex<Arc<OnceLock<Trial>>>,
}

impl Plan {
    /// What `shard` has left to do. Nothing is written yet.
    pub fn work<'a>(&'a self, store: &'a Store, shard: Shard) -> Work<'a> {
        let seeds = || self.points().flat_map(|planned| planned.preview.seed_range().map(move |seed| (planned, seed)));
        // Dealt out by name alone, so that machines agree whatever data and results they have.
        let trials = BTreeSet::from_iter(seeds().map(|(planned, seed)| (&planned.preview.dataset, seed)));
        let own: HashSet<_> = trials.into_iter().zip(0..).filter_map(|(t, at)| shard.takes(at).then_some(t)).collect();
        let cells = seeds().filter(|&(planned, seed)| own.contains(&(&planned.preview.dataset, seed)));
        let cells = cells.filter_map(|(planned, seed)| {
            let experiment = planned.experiment.as_ref().ok()?;
            Some(Cell { planned, experiment, seed, key: store.key(experiment, seed) })
        });
        let mut keys = HashSet::new();
        let (stored, cells): (Vec<_>, _) =
            cells.filter(|cell| keys.insert(cell.key.clone())).partition(|cell| store.has(&cell.key));
        Work { plan: self, store, cells, stored: stored.len() }
    }
}

impl Work<'_> {
    /// The cells to run, in words.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = String> {
        self.cells.iter().map(|cell| cell.planned.describe(cell.seed))
    }

    /// How many cells need no run, because the store has them.
    pub fn stored(&self) -> usize {
        self.stored
    }

    /// About how many bytes the largest cell takes at its peak.
    pub fn memory_needed(&self) -> u64 {
        self.cells.iter().map(|cell| cell.experiment.memory_needed()).max().unwrap_or(0)
    }

    /// Runs and stores every cell, and returns those that failed. Only an unwritable store ends it early.
    pub fn run(&self, limits: Limits, progress: impl Fn(&Finished) + Sync) -> Result<Vec<Finished>, EvalError> {
        self.plan.save_manifests(self.store)?;
        let (jobs, budget) =
            (limits.jobs.unwrap_or_else(workers::cores).max(1), limits.memory.unwrap_or_else(memory::available));
        let mut by_jobs: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for task in tasks(&self.cells, jobs) {
            by_jobs.entry(Reverse(task.fitting(budget).clamp(1, jobs))).or_default().push(task);
        }
        let (unwritable, mut failed) = (OnceLock::new(), Vec::new());
        for (Reverse(jobs), tasks) in by_jobs {
            let run = |task: &Task| {
                let run = || task.run(self.store, budget, &progress).map_err(|error| unwritable.set(error)).ok();
                unwritable.get().is_none().then(run).flatten()
            };
            failed.extend(workers::map(&tasks, jobs, run)?.into_iter().flatten().flatten());
        }
        unwritable.into_inner().map_or(Ok(failed), Err)
    }
}

/// Seed by seed, so that a sweep that is cut short has whole tables, and large graphs first, so that the tail is short.
fn tasks<'a>(cells: &'a [Cell<'a>], jobs: usize) -> Vec<Task<'a>> {
    let mut trials: BTreeMap<_, BTreeMap<_, Vec<_>>> = BTreeMap::new();
    for cell @ Cell { experiment, seed, .. } in cells {
        let data = experiment.data().info();
        let trial = trials.entry((seed, Reverse(data.nodes), &data.fingerprint, experiment.trial_key())).or_default();
        trial.entry(experiment.attack_key()).or_default().push(cell);
    }
    let mut tasks = Vec::new();
    for (position, attacks) in trials.into_values().enumerate() {
        let (trial, mut attacks) = (Arc::default(), Vec::from_iter(attacks.into_values()));
        attacks.sort_by_key(|cells| Reverse(cells.len()));
        for (turn, cells) in attacks.into_iter().enumerate() {
            // Neighbouring trials take turns: workers that start one together would each train its benign models.
            tasks.push(((position / jobs, turn), Task { cells, trial: Mutex::new(Arc::clone(&trial)) }));
        }
    }
    tasks.sort_by_key(|(order, _)| *order);
    tasks.into_iter().map(|(_, task)| task).collect()
}

impl Task<'_> {
    /// How many tasks of this size can run side by side.
    fn fitting(&self, budget: u64) -> usize {
        let fitting = |experiment: &Experiment| match experiment.config().backend {
            Backend::Wgpu => 1,
            _ => usize::try_from(budget / experiment.memory_needed().max(1)).unwrap_or(usize::MAX),
        };
        self.cells.iter().map(|cell| fitting(cell.experiment)).min().unwrap_or(1)
    }

    fn run(&self, store: &Store, budget: u64, progress: impl Fn(&Finished)) -> Result<Vec<Finished>, EvalError> {
        let shared = std::mem::take(&mut *self.trial.lock().unwrap_or_else(PoisonError::into_inner));
        let (mut own, mut failed) = (None, Vec::new());
        for cell in &self.cells {
            let mut finished = Finished { cell: cell.planned.describe(cell.seed), failure: None };
            // Another process may have stored it meanwhile.
            if !store.has(&cell.key) {
                match contained(|| cell.run(&shared, &mut own, budget)) {
                    Ok(record) => store.save(&cell.key, &record)?,
                    Err(reason) => store.save_failure(&cell.key, finished.failure.insert(reason))?,
                }
            }
            progress(&finished);
            failed.extend(finished.failure.is_some().then_some(finished));
        }
        Ok(failed)
    }
}

impl Cell<'_> {
    fn run(&self, shared: &OnceLock<Trial>, own: &mut Option<Trial>, budget: u64) -> Result<Record, EvalError> {
        let (experiment, needed) = (self.experiment, self.experiment.memory_needed());
        if needed > budget && experiment.config().backend != Backend::Wgpu {
            return Err(OutOfMemory { what: "this run".into(), needed, available: budget }.into());
        }
        let shared = match shared.get() {
            Some(trial) => trial,
            None => experiment.trial(self.seed, None).map(|trial| shared.get_or_init(|| trial))?,
        };
        Ok(Record::new(experiment, &experiment.run_in(own.get_or_insert_with(|| shared.branch()))?))
    }
}

/// A user's own method may panic, and that must not end the other cells.
fn contained(run: impl FnOnce() -> Result<Record, EvalError>) -> Result<Record, String> {
    let outcome = catch_unwind(AssertUnwindSafe(run)).map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        format!("panicked: {}", message.unwrap_or("no message"))
    });
    outcome?.map_err(|error| error.to_string())
}
