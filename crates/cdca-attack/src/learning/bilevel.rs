//! The first-order bi-level loop (Eq. 11 and 12 of the paper).

use cdca_graph::Rng;
use cdca_models::{Adam, Best, Context, IdleSetting, Method, ModelError, Network, SettingError};
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use super::surrogate::SurrogateTraining;
use super::{
    Generator, Hosts, LearnedTrigger, LossTerm, Problem, Reads, Step, StepInputs, SurrogateConfig, weighted_sum,
};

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
    let LearnedTrigger { mut generator, surrogate } = start;
    let graph = &problem.task.set().graph;
    let reads = Reads::of(terms.iter().map(Box::as_ref));
    let hosts = Hosts::new(graph, problem.hosts, &surrogate);
    let mut step_hosts = StepHosts::new(config, problem, context);
    let mut inputs = step_hosts.draw(problem, reads, &generator, &surrogate);
    let open = generator.open_overlay(graph.nodes(), problem.hosts);
    let mut surrogate = SurrogateTraining::new(&config.surrogate, surrogate, problem, &open, step_hosts.vary);
    let mut best = Best::default();

    for _ in context.steps(config.rounds) {
        let triggers = generator.generate(&hosts, &surrogate.opponent());
        let surrogate_before = config.simultaneous.then(|| surrogate.opponent());
        surrogate = surrogate.step(&triggers)?;
        for term in terms.iter_mut().filter(|term| term.weight() > 0.0) {
            term.observe(&triggers)?;
        }
        // They share the generator's weights, which Adam would otherwise have to copy.
        drop(triggers);

        let tracked = generator.tracked();
        let opponent = surrogate_before.unwrap_or_else(|| surrogate.opponent());
        let Some(loss) = weighted_sum(terms, &Step::new(problem, &inputs, &tracked, &opponent))? else { continue };
        if config.keep_best {
            best.offer(loss.clone().without_autodiff().neg().unsqueeze(), &generator);
        }
        generator_adam.descend(&mut generator, tracked, loss)?;
        if step_hosts.vary {
            inputs = step_hosts.draw(problem, reads, &generator, &surrogate.network);
        }
    }
    generator_adam.check()?;
    Ok(LearnedTrigger { generator: best.into_model().unwrap_or(generator), surrogate: surrogate.finish()? })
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

    fn draw(
        &mut self,
        problem: &Problem<'_>,
        reads: Reads,
        generator: &impl Generator,
        surrogate: &Network,
    ) -> StepInputs {
        let hosts = Vec::from_iter(self.hosts.iter().chain(self.spare.sample(&mut self.rng, self.extra)).copied());
        let inputs = StepInputs::new(problem, &hosts, reads, generator, surrogate);
        if self.vary { inputs.for_one_use() } else { inputs }
    }
}
