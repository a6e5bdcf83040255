//! Running the cells that a store lacks, so that each model is trained once and every core has work.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use cdca_models::Progress;

use super::Shard;
use super::plan::{Planned, SweepPlan};
use crate::scheduler::{self, Capacity, Limits};
use crate::store::Store;
use crate::{Cancellation, EvalError, Experiment, Record, Trial};

const CANNOT_START: &str = "some cells cannot start";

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
    plan: &'a SweepPlan,
    store: &'a Store,
    cells: Vec<PendingCell<'a>>,
    stored: usize,
    steps: Option<Progress>,
}

struct PendingCell<'a> {
    planned: &'a Planned,
    experiment: &'a Experiment,
    seed: u64,
    key: String,
}

/// The cells that share a trained attack. One worker runs them in turn.
struct Batch<'a> {
    cells: Vec<&'a PendingCell<'a>>,
    /// Taken when the batch starts, so that the trial's models are freed when its last batch ends.
    trial: Mutex<Arc<OnceLock<Trial>>>,
}

impl SweepPlan {
    /// What `shard` has left to do. Nothing is written yet.
    pub fn work<'a>(&'a self, store: &'a Store, shard: Shard) -> Work<'a> {
        let mut work = Work { plan: self, store, cells: Vec::new(), stored: 0, steps: None };
        let mut keys = HashSet::new();
        for planned in self.points() {
            let Ok(experiment) = &planned.experiment else { continue };
            for seed in planned.preview.seed_range().filter(|&seed| shard.takes(&planned.preview.dataset, seed)) {
                let key = store.key(experiment, seed);
                match (keys.insert(key.clone()), store.has(&key)) {
                    (false, _) => {}
                    (true, true) => work.stored += 1,
                    (true, false) => work.cells.push(PendingCell { planned, experiment, seed, key }),
                }
            }
        }
        work
    }
}

impl Work<'_> {
    /// This work, with `steps` hearing of every training step of every cell.
    pub fn reporting_to(self, steps: Progress) -> Self {
        Self { steps: Some(steps), ..self }
    }

    /// The error of a plan that one error keeps from having any cell. Other errors are logged, as is what is left out.
    pub fn check(&self) -> Result<(), EvalError> {
        let errors = self.plan.errors();
        if let ([only], 0) = (&errors[..], self.cells.len() + self.stored) {
            return Err(EvalError::Shared(only.clone()));
        }
        errors.iter().for_each(|error| tracing::error!("{CANNOT_START}: {error}"));
        self.plan.left_out().for_each(|reason| tracing::warn!("some cells are not run: {reason}"));
        Ok(())
    }

    /// What is missing once the cells in `failed` have failed, if anything is.
    pub fn shortfall(&self, failed: &[Finished]) -> Option<String> {
        let Some(first) = failed.first() else {
            return self.plan.errors().first().map(|error| format!("{CANNOT_START}: {error}"));
        };
        Some(format!(
            "{} of {} cells failed, and the others are stored. The first was {}: {}",
            failed.len(),
            self.cells.len(),
            first.cell,
            first.failure.as_deref().unwrap_or_default()
        ))
    }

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
        let capacity = limits.capacity();
        let batches = batches(&self.cells, capacity.jobs);
        let failed = scheduler::run(
            &batches,
            |batch| batch.side_by_side(capacity),
            |batch| batch.run(self, capacity, &progress),
        )?;
        Ok(failed.concat())
    }
}

/// Seed by seed, so that a sweep that is cut short has whole tables, and large graphs first, so that the tail is short.
fn batches<'a>(cells: &'a [PendingCell<'a>], jobs: usize) -> Vec<Batch<'a>> {
    let mut trials: BTreeMap<_, BTreeMap<_, Vec<_>>> = BTreeMap::new();
    for cell @ PendingCell { experiment, seed, .. } in cells {
        let data = experiment.data().info();
        let trial = trials.entry((seed, Reverse(data.nodes), &data.fingerprint, experiment.trial_key())).or_default();
        trial.entry(experiment.attack_key()).or_default().push(cell);
    }
    let mut batches = Vec::new();
    for (position, attacks) in trials.into_values().enumerate() {
        let (trial, mut attacks) = (Arc::default(), Vec::from_iter(attacks.into_values()));
        attacks.sort_by_key(|cells| Reverse(cells.len()));
        for (turn, cells) in attacks.into_iter().enumerate() {
            // Neighbouring trials take turns: workers that start one together would each train its benign models.
            batches.push(((position / jobs, turn), Batch { cells, trial: Mutex::new(Arc::clone(&trial)) }));
        }
    }
    batches.sort_by_key(|(order, _)| *order);
    batches.into_iter().map(|(_, batch)| batch).collect()
}

impl Batch<'_> {
    fn side_by_side(&self, capacity: Capacity) -> usize {
        self.cells.iter().map(|cell| capacity.side_by_side(cell.experiment)).min().unwrap_or(1)
    }

    fn run(&self, work: &Work, capacity: Capacity, progress: impl Fn(&Finished)) -> Result<Vec<Finished>, EvalError> {
        let store = work.store;
        let shared = std::mem::take(&mut *self.trial.lock().unwrap_or_else(PoisonError::into_inner));
        let mut own = None;
        let mut failed = Vec::new();
        for cell in &self.cells {
            let mut finished = Finished { cell: cell.planned.describe(cell.seed), failure: None };
            // Another process may have stored it meanwhile.
            if !store.has(&cell.key) {
                match contained(|| cell.run(&shared, &mut own, capacity, work.steps.clone())) {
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

impl PendingCell<'_> {
    fn run(
        &self,
        shared: &OnceLock<Trial>,
        own: &mut Option<Trial>,
        capacity: Capacity,
        steps: Option<Progress>,
    ) -> Result<Record, EvalError> {
        let experiment = self.experiment;
        capacity.admit(experiment)?;
        let shared = match shared.get() {
            Some(trial) => trial,
            None => experiment.trial(self.seed, steps).map(|trial| shared.get_or_init(|| trial))?,
        };
        Ok(Record::new(experiment, &experiment.run_in(own.get_or_insert_with(|| shared.branch()))?))
    }
}

/// A user's own method may panic, and that must not end the other cells.
fn contained(run: impl FnOnce() -> Result<Record, EvalError>) -> Result<Record, String> {
    let outcome = catch_unwind(AssertUnwindSafe(run)).map_err(|panic| {
        if Cancellation::caused(&*panic) {
            resume_unwind(panic);
        }
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        format!("panicked: {}", message.unwrap_or("no message"))
    });
    outcome?.map_err(|error| error.to_string())
}
