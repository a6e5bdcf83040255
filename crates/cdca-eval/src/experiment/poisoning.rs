//! The attacker's half of a run, under the referee.

use std::sync::Arc;

use cdca_attack::Backdoor;
use cdca_graph::{Graph, Overlay, TrainingSet};

use crate::metrics::TestCase;
use crate::referee::{Foul, Referee, Usage};
use crate::{EvalError, Experiment, Trial};

/// What an attack has done in one trial, with the trigger of one of its target classes on the targets.
#[derive(Debug, Clone)]
pub struct Poisoning {
    /// The attack's changes, by node number in the training graph, and its triggers.
    pub backdoor: Arc<Backdoor>,
    /// The poisoned training set. Trigger nodes follow the graph's own here, so no defense gets it as it is.
    pub training: TrainingSet,
    /// What the attack used in it.
    pub training_usage: Usage,
    /// The triggers of the targets, on the full graph.
    pub test_triggers: Overlay,
    /// The full graph with those triggers.
    pub triggered: Graph,
    /// What the attack used there.
    pub test_usage: Usage,
    /// Who is measured.
    pub case: TestCase,
}

impl Experiment {
    /// Trains the attack, and puts its triggers on the hosts and on the targets. It is an error if it breaks a rule.
    pub fn poison(&self, trial: &Trial) -> Result<Poisoning, EvalError> {
        self.poison_towards(self.target, trial)
    }

    /// The same, with the trigger for `class` on the targets.
    pub(super) fn poison_towards(&self, class: usize, trial: &Trial) -> Result<Poisoning, EvalError> {
        let split = &trial.split;
        let graph = &self.dataset().graph;
        let task = &self.task(trial)?;
        let referee = Referee { task, threat_model: self.methods.attack.threat_model() };

        let train = || self.methods.attack.train(task, &trial.context.stage("attack"));
        let backdoor = trial.backdoors.get_or_make(self.attack_key(), train)?;
        let training_usage = referee.check_backdoor(&backdoor).map_err(|foul| self.foul("in training", foul))?;

        let test_triggers = backdoor.triggers[&class].attach(graph, &split.targets)?;
        let checked = referee.check_triggers(graph, &split.targets, &test_triggers);
        let test_usage = checked.map_err(|foul| self.foul("at test time", foul))?;

        let case = TestCase {
            target_class: class,
            hosts: backdoor.hosts.iter().map(|&host| split.original[host]).collect(),
            targets: split.targets.clone(),
            clean_test: split.clean_test.clone(),
            layers: self.config.layers(),
        };
        let training = backdoor.poison(&split.training)?;
        let triggered = graph.with(&test_triggers)?;
        Ok(Poisoning { backdoor, training, training_usage, test_triggers, triggered, test_usage, case })
    }

    fn foul(&self, when: &'static str, foul: Foul) -> EvalError {
        EvalError::Foul { attack: self.config.attack.name.clone(), when, foul }
    }
}
