use std::sync::Arc;

use cdca_graph::{TrainingSet, mask};
use cdca_models::{Memo, SettingError};

use crate::Rules;

/// All that an attack is given. A clone is cheap.
#[derive(Debug, Clone)]
pub struct Task {
    /// The class that triggers should lead to.
    pub target: usize,
    /// The limits of the attack.
    pub rules: Rules,
    set: Arc<TrainingSet>,
    /// Models that depend on `set` alone, such as the benign one. Neither field can be replaced without the other.
    pub(crate) shared_models: Memo,
}

impl Task {
    /// Checks the rules and the target class.
    pub fn new(set: TrainingSet, target: usize, rules: Rules) -> Result<Self, SettingError> {
        Self { target, rules, set: Arc::new(set), shared_models: Memo::default() }.with_goal(target, rules)
    }

    /// Another task on the same training set. The two train their benign models once.
    pub fn with_goal(&self, target: usize, rules: Rules) -> Result<Self, SettingError> {
        rules.check()?;
        SettingError::within("the target class", target, 0..=self.set.classes.saturating_sub(1))?;
        Ok(Self { target, rules, ..self.clone() })
    }

    /// The clean training set.
    pub fn set(&self) -> &TrainingSet {
        &self.set
    }

    /// The nodes that the built-in attacks choose their hosts from, in rising order: those without a known label.
    ///
    /// Most published splits leave next to none of those. There the labelled nodes join them.
    pub fn candidates(&self) -> Vec<usize> {
        let mut candidates = self.set.pool();
        if 10 * candidates.len() < self.set.labelled.nodes.len() {
            candidates.extend(&self.set.labelled.nodes);
            candidates.sort_unstable();
        }
        candidates
    }

    /// The candidates that are not among `hosts`.
    pub fn candidates_besides(&self, hosts: &[usize]) -> Vec<usize> {
        let is_host = mask(self.set.graph.nodes(), hosts);
        self.candidates().into_iter().filter(|&node| !is_host[node]).collect()
    }
}
