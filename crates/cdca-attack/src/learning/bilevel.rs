//! The first-order bi-level loop (Eq. 11 and 12 of the paper).

use std::sync::Arc;

use cdca_graph::{Labels, Rng};
use cdca_models::layers::Gcn;
use cdca_models::ops::download;
use cdca_models::{Adam, Context, Field, IdleSetting, LabelLoss, Method, ModelError, Network, SettingError, Workload};
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use super::{Generator, Hosts, LearnedTrigger, LossTerm, Reads, Step, StepInputs, weighted_sum};
use crate::{Embedding, Task};

/// The settings of the loop.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct BilevelConfig {
    /// Its rounds.
    pub rounds: usize,
    /// Whether the generator's step uses the surrogate from before the round's own step.
    pub simultaneous: bool,
    /// Whether to keep the generator with the lowest loss instead of the last.
    pub keep_best: bool,
    /// Pool nodes that get a trigger in the generator's step only.
    pub extra_hosts: usize,
    /// Whether they are drawn anew for each step.
    pub redraw_extra_hosts: bool,
    /// The attacker's stand-in for the victim.
    pub surrogate: SurrogateConfig,
}

/// `[attack.surrogate]`
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct SurrogateConfig {
    /// Its layers.
    pub layers: usize,
    /// Its hidden width.
    pub hidden: usize,
    /// Adam's learning rate.
    pub learning_rate: f64,
    /// The L2 penalty.
    pub weight_decay: f64,
}

impl Default for BilevelConfig {
    fn default() -> Self {
        let surrogate = SurrogateConfig::default();
        Self { rounds: 300, simultaneous: false, keep_best: false, extra_hosts: 0, redraw_extra_hosts: true, surrogate }
    }
}

impl Method for BilevelConfig {
    fn check(&self) -> Result<(), SettingError> {
        SettingError::within("rounds", self.rounds, 1..=1_000_000)?;
        self.surrogate.check()
    }

    fn idle_settings(&self) -> Vec<IdleSetting> {
        IdleSetting::when(
            self.extra_hosts == 0,
            &["redraw_extra_hosts"],
            "the extra hosts, and attack.extra_hosts is 0",
        )
    }
}

impl Default for SurrogateConfig {
    fn default() -> Self {
        Self { layers: 2, hidden: 32, learning_rate: 0.01, weight_decay: 5e-4 }
    }
}

impl Method for SurrogateConfig {
    fn check(&self) -> Result<(), SettingError> {
        SettingError::within("surrogate.layers", self.layers, 2..=64)?;
        SettingError::within("surrogate.hidden", self.hidden, 1..=65_536)?;
        SettingError::positive("surrogate.learning_rate", self.learning_rate)?;
        SettingError::non_negative("surrogate.weight_decay", self.weight_decay)
    }
}

impl SurrogateConfig {
    /// These settings with the victim's depth.
    pub fn suited_to(self, workload: &Workload) -> Self {
        Self { layers: workload.victim_layers.clamp(2, 64), ..self }
    }

    /// An untrained GCN of this size.
    pub fn init(&self, task: &Task, context: &Context) -> Network {
        let features = task.set().graph.features().width();
        let widths = [vec![features], vec![self.hidden; self.layers - 1], vec![task.set().classes]].concat();
        Network::new(Arc::new(Gcn), &widths, context)
    }
}

/// What stays the same through the loop.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    /// The training set, the target class and the rules.
    pub task: &'a Task,
    /// The nodes that will be poisoned.
    pub hosts: &'a [usize],
    /// The benign model's predictions, if a loss term reads the neighbours.
    pub pseudo_labels: &'a [usize],
    /// What the embedding z is.
    pub embedding: Embedding,
}

/// Each round takes one surrogate step with the triggers held fixed, then one step of `generator_adam` down the
/// weighted sum of `terms`.
pub fn train<G: Generator>(
    config: &BilevelConfig,
    problem: &Problem<'_>,
    start: LearnedTrigger<G>,
    mut generator_adam: Adam,
    terms: &mut [Box<dyn LossTerm>],
    context: &Context,
) -> Result<LearnedTrigger<G>, ModelError> {
    let LearnedTrigger { mut generator, mut surrogate } = start;
    let set = problem.task.set();
    let reads = Reads::of(terms.iter().map(Box::as_ref));

    let poisoned = set.labelled.overridden_by(&Labels::default().extended(problem.hosts, problem.task.target));
    let poisoned_loss = LabelLoss::new(&poisoned, set.balanced, &context.device);
    let open = generator.open_overlay(set.graph.nodes(), problem.hosts);
    let poisoned_field = Field::under_overlay(&set.graph, &open, &poisoned.nodes, surrogate.depth(), &context.device);
    let hosts = Hosts::new(&set.graph, problem.hosts, &surrogate);

    let mut step_hosts = StepHosts::new(config, problem, context);
    let mut inputs = StepInputs::new(problem, &step_hosts.draw(), reads, &generator, &surrogate);
    let mut surrogate_adam = Adam::new("surrogate", config.surrogate.learning_rate, config.surrogate.weight_decay);
    let mut best: Option<(f32, G)> = None;

    for _ in context.steps(config.rounds) {
        let triggers = generator.generate(&hosts, &surrogate);
        let surrogate_before = config.simultaneous.then(|| surrogate.clone());
        surrogate_adam.step(&mut surrogate, |surrogate| {
            Ok(poisoned_loss.of(surrogate.logits(&triggers.fill(&poisoned_field))))
        })?;
        for term in terms.iter_mut().filter(|term| term.weight() > 0.0) {
            term.observe(&triggers)?;
        }
        // They share the generator's weights, which Adam would otherwise have to copy.
        drop(triggers);

        let tracked = generator.tracked();
        let opponent = surrogate_before.as_ref().unwrap_or(&surrogate);
        let Some(loss) = weighted_sum(terms, &Step::new(problem, &inputs, &tracked, opponent))? else { continue };
        if config.keep_best {
            let value = download(loss.clone().unsqueeze())?.values()[0];
            if best.as_ref().is_none_or(|(lowest, _)| value < *lowest) {
                best = Some((value, generator.clone()));
            }
        }
        generator_adam.descend(&mut generator, tracked, loss)?;
        if step_hosts.vary {
            inputs = StepInputs::new(problem, &step_hosts.draw(), reads, &generator, &surrogate);
        }
    }
    generator_adam.check()?;
    surrogate_adam.check()?;
    Ok(LearnedTrigger { generator: best.map_or(generator, |(_, best)| best), surrogate })
}

/// The nodes that get a trigger in a generator step: the hosts, and some extra ones.
struct StepHosts<'a> {
    hosts: &'a [usize],
    spare: Vec<usize>,
    extra: usize,
    /// Whether each step gets a draw of its own.
    vary: bool,
    rng: Rng,
}

impl<'a> StepHosts<'a> {
    fn new(config: &BilevelConfig, problem: &Problem<'a>, context: &Context) -> Self {
        let spare = problem.task.candidates_besides(problem.hosts);
        let vary = config.redraw_extra_hosts && (1..spare.len()).contains(&config.extra_hosts);
        Self {
            hosts: problem.hosts,
            spare,
            extra: config.extra_hosts,
            vary,
            rng: context.seed.stream("extra hosts").rng(),
        }
    }

    fn draw(&mut self) -> Vec<usize> {
        self.hosts.iter().chain(self.spare.sample(&mut self.rng, self.extra)).copied().collect()
    }
}
