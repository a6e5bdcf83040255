//! The attacker's stand-in for the victim, and its half of the bi-level loop.

use std::sync::Arc;

use cdca_graph::{Labels, Row};
use cdca_models::layers::Gcn;
use cdca_models::{
    Adam, Context, FeatureRows, Field, LabelLoss, Method, ModelError, Network, OpenOverlay, SettingError, Trainable,
    Workload,
};
use serde::{Deserialize, Serialize};

use super::{Generated, Problem};
use crate::Task;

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

/// A surrogate that learns the poisoned labels.
pub(super) struct SurrogateTraining {
    pub network: Network,
    /// Its copy for the next step.
    tracked: Network,
    /// Every node's row, if all passes of a round share their product with the first weights.
    features: Option<FeatureRows>,
    field: Field,
    loss: LabelLoss,
    adam: Adam,
}

impl SurrogateTraining {
    /// `open` is where the hosts' triggers go. `fields_vary` says whether each round lays out new fields.
    pub fn new(
        config: &SurrogateConfig,
        network: Network,
        problem: &Problem<'_>,
        open: &OpenOverlay,
        fields_vary: bool,
    ) -> Self {
        let (set, device) = (problem.task.set(), network.device());
        let poisoned = set.labelled.overridden_by(&Labels::default().extended(problem.hosts, problem.task.target));
        // A lasting field of dense rows has a shorter way, as it propagates them ahead.
        let rows = set.graph.features();
        let shares = fields_vary || rows.rows().any(|row| matches!(row, Row::Sparse(..)));
        let features = shares.then(|| FeatureRows::new(rows, &Vec::from_iter(0..rows.nodes()), &device));
        Self {
            tracked: tracked(&network, features.as_ref()),
            field: Field::under_overlay(&set.graph, open, &poisoned.nodes, network.depth(), &device),
            loss: LabelLoss::new(&poisoned, set.balanced, &device),
            adam: Adam::new("surrogate", config.learning_rate, config.weight_decay),
            features,
            network,
        }
    }

    /// One step with `triggers` on the hosts.
    pub fn step(mut self, triggers: &Generated) -> Result<Self, ModelError> {
        let loss = self.loss.of(self.tracked.logits(&triggers.fill(&self.field)));
        self.adam.descend(&mut self.network, self.tracked, loss)?;
        self.tracked = tracked(&self.network, self.features.as_ref());
        Ok(self)
    }

    /// The surrogate as it is now, for fields of the training graph alone.
    pub fn opponent(&self) -> Network {
        self.tracked.detached()
    }

    pub fn finish(mut self) -> Result<Network, ModelError> {
        self.adam.check().map(|()| self.network)
    }
}

fn tracked(network: &Network, features: Option<&FeatureRows>) -> Network {
    match features {
        Some(features) => network.tracked().on_graph_with(features),
        None => network.tracked(),
    }
}
