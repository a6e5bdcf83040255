//! One run: split, attack, poison, defend, train, measure.

mod beside;
mod poisoning;
mod run;
mod saved_models;
mod trial;

use cdca_graph::memory::{self, OutOfMemory};
use cdca_graph::{Dataset, SplitPreset, find_class};
use cdca_models::{Needs, Opened, Progress, Workload};

pub use self::poisoning::Poisoning;
pub use self::run::Outcome;
pub use self::trial::Trial;
use crate::config::{Methods, Resolved};
use crate::scheduler::{self, Limits};
use crate::{ClassName, Config, Data, Description, EvalError, Registry, Settings};

/// The most classes that an error lists.
const LISTED_CLASSES: usize = 50;

/// A checked config with its data, ready to run any seed.
#[derive(Debug, Clone)]
pub struct Experiment {
    config: Config,
    description: Description,
    idle_keys: Vec<String>,
    first_defaults: Settings,
    data: Data,
    methods: Methods,
    backend: Opened,
    target: usize,
    needs: Needs,
}

impl Experiment {
    /// Resolves and checks the settings, opens the backend, and refuses a run that cannot fit in it.
    pub fn new(registry: &Registry, settings: &Settings, data: Data) -> Result<Self, EvalError> {
        data.raw().check()?;
        Self::from_resolved(Resolved::strictly(registry, settings, Some(data.traits()))?, data)
    }

    pub(crate) fn from_resolved(resolved: Resolved, data: Data) -> Result<Self, EvalError> {
        let needs = needs(&resolved, data.raw());
        let Resolved { config, methods, description, idle_keys, first_defaults, .. } = resolved;
        let target = target_index(&config.attack.target_class, data.raw())?;
        let backend = config.backend.open()?;
        if needs.largest_tensor > backend.buffer_limit {
            return Err(EvalError::GpuBuffer { needed: needs.largest_tensor, limit: backend.buffer_limit });
        }
        if backend.shares_host_memory {
            memory::ensure_fits(needs.memory, "this run")?;
        }
        if let Some(available) = backend.lacks_room_for(needs.memory) {
            return Err(OutOfMemory { what: "this run on the GPU".into(), needed: needs.memory, available }.into());
        }
        Ok(Self { config, description, idle_keys, first_defaults, data, methods, backend, target, needs })
    }

    /// The resolved config.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Its methods, and its departures from their defaults.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// The data.
    pub fn data(&self) -> &Data {
        &self.data
    }

    /// The data set with its features as the run sees them.
    pub fn dataset(&self) -> &Dataset {
        self.data.normalised(self.config.normalize)
    }

    /// The opened backend.
    pub fn backend(&self) -> &Opened {
        &self.backend
    }

    /// About how many bytes one run takes at its peak.
    pub fn memory_needed(&self) -> u64 {
        self.needs.memory
    }

    /// The methods with their versions, which decide a result beside the config, the data and the program.
    pub fn identity(&self) -> String {
        format!("{:?}", self.description.methods)
    }

    /// Runs one seed.
    pub fn run(&self, seed: u64, progress: Option<Progress>) -> Result<Outcome, EvalError> {
        self.run_in(&self.trial(seed, progress)?)
    }

    /// Runs the config's seeds, side by side as far as cores and memory allow, and keeps `keep` of each.
    pub fn run_seeds<R: Send>(
        &self,
        progress: impl Fn(u64) -> Option<Progress> + Sync,
        keep: impl Fn(Outcome) -> Result<R, EvalError> + Sync,
    ) -> Result<Vec<R>, EvalError> {
        let seeds = Vec::from_iter(self.config.seed_range());
        let capacity = Limits::default().capacity();
        scheduler::run(&seeds, |_| capacity.side_by_side(self), |&seed| keep(self.run(seed, progress(seed))?))
    }
}

/// The attack has ended when the defenses start, and a defense may keep its models while the victim trains.
fn needs(resolved: &Resolved, dataset: &Dataset) -> Needs {
    let Resolved { config, methods, workload, .. } = resolved;
    let given = dataset.split.as_ref().filter(|_| config.split.preset == SplitPreset::Given);
    let labelled = given.map_or(workload.nodes / 5.0, |split| split.train.len() as f64);
    let workload = &Workload { labelled, ..*workload };
    let defenses = methods.defenses.iter().map(|defense| defense.needs(workload)).fold(Needs::default(), Needs::or);
    methods.attack.needs(workload, &config.attack.rules).or(methods.victim.needs(workload) + defenses)
}

fn target_index(class: &ClassName, dataset: &Dataset) -> Result<usize, EvalError> {
    let name = class.to_string();
    let sizes = dataset.class_sizes();
    let problem = match find_class(&dataset.class_names, &name) {
        Some(index) if sizes[index] > 0 && sizes[index] < sizes.iter().sum() => return Ok(index),
        Some(index) if sizes[index] > 0 => "no node is in any other class",
        _ => "no node is in that class",
    };
    let occupied = dataset.class_names.iter().zip(&sizes).filter(|(_, size)| **size > 0);
    let mut known: Vec<&str> = occupied.map(|(name, _)| name.as_str()).collect();
    if known.len() > LISTED_CLASSES {
        known.splice(LISTED_CLASSES.., ["…"]);
    }
    Err(EvalError::TargetClass { name, problem, known: known.join(", ") })
}
