//! One run: split, attack, poison, defend, train, measure.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use cdca_attack::{Backdoor, ClassName};
use cdca_defense::{Defended, defend_with};
use cdca_graph::{Dataset, Graph, Overlay, Seed, Split, TrainingSet, memory};
use cdca_models::{Backend, Context, Memo, ModelError, Network, Opened, Progress};

use crate::config::Methods;
use crate::metrics::{self, Metrics, Predictions, TestCase};
use crate::resources::Needs;
use crate::{Config, Data, EvalError, Registry, Settings, workers};

/// A checked config with its data, ready to run any seed.
#[derive(Debug, Clone)]
pub struct Experiment {
    config: Config,
    data: Data,
    pub(crate) methods: Methods,
    backend: Opened,
    target: usize,
    needs: Needs,
}

/// The split of one seed, and the models trained on it so far.
///
/// Experiments with the same [`Experiment::trial_key`] can share one. Each benign model, attack and unpoisoned
/// victim is then trained once.
#[derive(Clone)]
pub struct Trial {
    /// The seed.
    pub seed: u64,
    /// Its split.
    pub split: Split,
    pub(crate) context: Context,
    memo: Memo,
    pub(crate) backdoors: Memo,
    /// A victim that was loaded, and is not trained.
    pub(crate) victim: Option<Network>,
}

impl Trial {
    /// A trial that shares this one's benign models and controls. The attacks trained in it are freed with it.
    pub fn branch(&self) -> Self {
        Self { backdoors: Memo::default(), ..self.clone() }
    }
}

/// What an attack has done in one trial.
#[derive(Debug, Clone)]
pub struct Poisoning {
    /// The hosts, by their number in the training graph, and the trigger.
    pub backdoor: Backdoor,
    /// What the victim gets to train on. Trigger nodes follow the training graph's own.
    pub training: TrainingSet,
    /// The triggers of the targets, on the full graph.
    pub test_triggers: Overlay,
    /// The full graph with those triggers.
    pub triggered: Graph,
    /// Who is measured.
    pub case: TestCase,
}

/// The result of one seed.
#[derive(Clone)]
pub struct Outcome {
    /// The seed.
    pub seed: u64,
    /// Every metric.
    pub metrics: Metrics,
    /// The wall time of each stage and their `total`.
    pub seconds: BTreeMap<String, f64>,
    /// What the attack did.
    pub poisoning: Poisoning,
    /// The trained victim.
    pub victim: Defended,
    /// Its predictions on the full graph.
    pub predictions: Predictions,
}

impl Experiment {
    /// Resolves and checks the settings, opens the backend, and refuses a run that cannot fit in it.
    pub fn new(registry: &Registry, settings: &Settings, data: Data) -> Result<Self, EvalError> {
        data.raw().check()?;
        let config = Config::resolve(registry, settings, data.raw())?;
        let (methods, target) = (config.methods(registry)?, target_index(&config.attack.target_class, data.raw())?);
        let (backend, needs) = (config.backend.open()?, Needs::of(&config, data.raw()));
        if needs.largest_tensor > backend.buffer_limit {
            return Err(EvalError::GpuBuffer { needed: needs.largest_tensor, limit: backend.buffer_limit });
        }
        if config.backend != Backend::Wgpu {
            memory::ensure_fits(needs.memory, "this run")?;
        }
        Ok(Self { config, data, methods, backend, target, needs })
    }

    /// The resolved config.
    pub fn config(&self) -> &Config {
        &self.config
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

    /// What experiments on the same data must agree on to share a [`Trial`].
    pub fn trial_key(&self) -> String {
        format!("{:?}", (self.config.normalize, self.config.split, self.config.backend))
    }

    /// What experiments in one trial must agree on to share a trained attack.
    pub(crate) fn attack_key(&self) -> String {
        format!("{:?}", self.config.attack)
    }

    /// Draws the split of `seed`.
    pub fn trial(&self, seed: u64, progress: Option<Progress>) -> Result<Trial, EvalError> {
        let split = Split::draw(self.dataset(), self.config.split.preset, Seed(seed))?;
        let context = Context::new(self.backend.device.clone(), Seed(seed)).reporting_to(progress);
        Ok(Trial { seed, split, context, memo: Memo::default(), backdoors: Memo::default(), victim: None })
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
        let fitting =
            if self.config.backend == Backend::Wgpu { 1 } else { memory::available() / self.needs.memory.max(1) };
        let (seeds, failed) = (Vec::from_iter(self.config.seed_range()), std::sync::OnceLock::new());
        let kept = workers::map(&seeds, workers::cores().min(fitting as usize), |&seed| {
            let run = || self.run(seed, progress(seed)).and_then(&keep).map_err(|error| failed.set(error)).ok();
            failed.get().is_none().then(run).flatten()
        })?;
        failed.into_inner().map_or_else(|| Ok(kept.into_iter().flatten().collect()), Err)
    }

    /// Trains the attack, and puts its triggers on the hosts and on the targets.
    pub fn poison(&self, trial: &Trial) -> Result<Poisoning, EvalError> {
        let (dataset, split) = (self.dataset(), &trial.split);
        let mut context = trial.context.stage("attack");
        context.memo = Some(trial.memo.clone());
        let train = || self.methods.attack.train(&split.training, self.target, &context);
        let backdoor = Backdoor::clone(&*trial.backdoors.get_or_make(self.attack_key(), train)?);
        let training = backdoor.poison(&split.training, self.target)?;
        let test_triggers = backdoor.trigger.attach(&dataset.graph, &split.targets)?;
        let case = TestCase {
            target_class: self.target,
            hosts: backdoor.hosts.iter().map(|&host| split.original[host]).collect(),
            targets: split.targets.clone(),
            clean_test: split.clean_test.clone(),
            layers: self.config.victim.layers,
        };
        Ok(Poisoning { triggered: dataset.graph.with(&test_triggers)?, backdoor, training, test_triggers, case })
    }

    /// Runs the seed of `trial`, reusing what it already holds.
    pub fn run_in(&self, trial: &Trial) -> Result<Outcome, EvalError> {
        let (dataset, Methods { defenses, trainer, .. }, start) = (self.dataset(), &self.methods, Instant::now());
        // Both victims start from the same weights, so that poison is all that sets them apart.
        let context = trial.context.stage("training the victim");
        let attacked = || -> Result<_, EvalError> {
            let poisoning = self.poison(trial)?;
            let attack_end = start.elapsed();
            Ok((
                defend_with(trial.victim.clone(), defenses, &poisoning.training, trainer, &context)?,
                poisoning,
                attack_end,
            ))
        };
        let unpoisoned = || {
            trial.memo.get_or_make(format!("{:?}", self.config.victim), || {
                let network =
                    trainer.fit(&trial.split.training, &context.renamed("training the unpoisoned control"))?;
                Ok::<_, ModelError>((network.predict(&dataset.graph)?, network))
            })
        };
        let (attacked, control) = rayon::join(attacked, unpoisoned);
        let ((victim, poisoning, attack_end), control): (_, Arc<_>) = (attacked?, control?);
        let training_end = start.elapsed();

        let predictions = Predictions {
            untriggered: victim.predict(&dataset.graph)?,
            triggered: victim.predict(&poisoning.triggered)?,
        };
        let control =
            Predictions { untriggered: control.0.clone(), triggered: control.1.predict(&poisoning.triggered)? };
        let mut metrics = poisoning.case.measure(dataset, &predictions, Some(&control));
        metrics.extend(metrics::trigger_size(&dataset.graph, &poisoning.test_triggers));
        metrics.extend(metrics::removal(trial.split.training.graph.nodes(), &poisoning, &victim));
        if self.config.footprint {
            metrics.extend(metrics::footprint(&poisoning, &victim)?);
        }

        let end = start.elapsed();
        let stages = [
            ("attack", attack_end),
            ("victims", training_end - attack_end),
            ("evaluate", end - training_end),
            ("total", end),
        ];
        let seconds = stages.map(|(stage, time)| (stage.into(), time.as_secs_f64())).into();
        Ok(Outcome { seed: trial.seed, metrics, seconds, poisoning, victim, predictions })
    }
}

fn target_index(class: &ClassName, dataset: &Dataset) -> Result<usize, EvalError> {
    let (name, sizes) = (class.to_string(), dataset.class_sizes());
    let problem = match dataset.class_names.iter().position(|known| *known == name) {
        Some(index) if sizes[index] > 0 && sizes[index] < sizes.iter().sum() => return Ok(index),
        Some(index) if sizes[index] > 0 => "no node is in any other class",
        _ => "no node is in that class",
    };
    let occupied = dataset.class_names.iter().zip(&sizes).filter(|(_, size)| **size > 0);
    let mut known: Vec<&str> = occupied.map(|(name, _)| name.as_str()).collect();
    if known.len() > 50 {
        known.splice(50.., ["…"]);
    }
    Err(EvalError::TargetClass { name, problem, known: known.join(", ") })
}
