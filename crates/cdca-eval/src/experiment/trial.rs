use std::sync::Arc;

use cdca_attack::Task;
use cdca_graph::{Seed, Split};
use cdca_models::{Classifier, Context, Memo, Progress};

use crate::{Balance, EvalError, Experiment};

/// The split of one seed, and the models trained on it so far. No method ever gets to see one.
///
/// Experiments with the same [`Experiment::trial_key`] can share it. Each benign model, attack and unpoisoned
/// victim is then trained once.
#[derive(Clone)]
pub struct Trial {
    /// The seed.
    pub seed: u64,
    /// Its split.
    pub split: Split,
    pub(super) context: Context,
    /// Holds the attackers' benign models.
    pub(super) task: Task,
    pub(super) controls: Memo,
    pub(super) backdoors: Memo,
    /// A victim that was loaded, and is not trained.
    pub(super) victim: Option<Arc<dyn Classifier>>,
}

impl Trial {
    /// A trial that shares this one's benign models and controls. The attacks trained in it are freed with it.
    pub fn branch(&self) -> Self {
        Self { backdoors: Memo::default(), ..self.clone() }
    }
}

impl Experiment {
    /// What experiments on the same data must agree on to share a [`Trial`].
    pub fn trial_key(&self) -> String {
        format!("{:?}", (self.config.normalize, self.config.balance, self.config.split, self.config.backend))
    }

    /// What experiments in one trial must agree on to share a trained attack.
    pub(crate) fn attack_key(&self) -> String {
        format!("{:?}", self.config.attack)
    }

    /// Draws the split of `seed`.
    pub fn trial(&self, seed: u64, progress: Option<Progress>) -> Result<Trial, EvalError> {
        let mut split = Split::draw(self.dataset(), self.config.split.preset, Seed(seed))?;
        split.training.balanced = match self.config.balance {
            Balance::Auto => split.training.labelled.are_imbalanced(),
            Balance::On => true,
            Balance::Off => false,
        };
        Ok(Trial {
            seed,
            context: Context::new(self.backend.device.clone(), Seed(seed)).reporting_to(progress),
            task: Task::new(split.training.clone(), self.target, self.config.attack.rules)?,
            split,
            controls: Memo::default(),
            backdoors: Memo::default(),
            victim: None,
        })
    }

    /// What the attack is given in `trial`.
    pub(super) fn task(&self, trial: &Trial) -> Result<Task, EvalError> {
        Ok(trial.task.with_goal(self.target, self.config.attack.rules)?)
    }
}
