//! The feature [`Autoencoder`] that the code of DPGBA and SPEAR calls OD. A node's score is its mean squared error.

use cdca_graph::Features;
use cdca_models::{Autoencoder, Context, Method, ModelError, Needs, SettingError, Source, Trainer, Workload};
use serde::{Deserialize, Serialize};

use super::{check, highest};
use crate::plan::isolated;
use crate::{Defense, DefenseKind, Plan};

/// The `[defense.od-mlp]` table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OdMlpConfig {
    /// The share of the nodes that lose their edges.
    pub share: f64,
    /// The cap on the two wide layers; the code is half as wide. From `2d/3` up it has no effect.
    pub hidden: usize,
    /// The number of rows that a step reads. From the number of nodes up, training is full-batch.
    pub batch: usize,
    /// The number of steps.
    pub epochs: usize,
    /// Adam's learning rate.
    pub learning_rate: f64,
    /// Whether nodes that score as high as those also lose their edges at inference. They do not in the authors' code.
    pub at_inference: bool,
}

impl Default for OdMlpConfig {
    fn default() -> Self {
        let Autoencoder { hidden, batch, epochs, learning_rate } = Autoencoder::default();
        Self { share: 0.03, hidden, batch, epochs, learning_rate, at_inference: false }
    }
}

pub(crate) fn kind() -> DefenseKind {
    let about = "Isolates the nodes that the feature autoencoder of DPGBA and SPEAR finds oddest";
    DefenseKind::new("od-mlp", about, OdMlpConfig::default()).sourced(Source::paper("Zhang et al. 2024"))
}

impl Method for OdMlpConfig {
    fn check(&self) -> Result<(), SettingError> {
        check(self.share, self.hidden, self.epochs, self.learning_rate)?;
        SettingError::check(self.batch > 0, "batch", "at least 1", self.batch)
    }
}

impl OdMlpConfig {
    /// Fits the autoencoder to `features`, and returns the score of every node.
    pub fn scores(&self, features: &Features, context: &Context) -> Result<Vec<f32>, ModelError> {
        self.autoencoder().errors(features, context)
    }

    fn autoencoder(&self) -> Autoencoder {
        let Self { hidden, batch, epochs, learning_rate, .. } = *self;
        Autoencoder { hidden, batch, epochs, learning_rate }
    }
}

impl Defense for OdMlpConfig {
    fn apply(&self, plan: &mut Plan, _: &Trainer, context: &Context) -> Result<(), ModelError> {
        let features = plan.set.graph.features();
        let autoencoder = self.autoencoder().fit(features, &context.stage("od-mlp"))?;
        let scores = autoencoder.errors(features)?;
        let oddest = highest(&scores, self.share);
        plan.isolate(&oddest);
        if let Some(cut) = oddest.last().map(|&node| scores[node]).filter(|_| self.at_inference) {
            plan.try_filter_at_inference(move |graph| {
                let scores = autoencoder.errors(graph.features())?;
                Ok(isolated(graph, &Vec::from_iter((0..graph.nodes()).filter(|&node| scores[node] >= cut))))
            });
        }
        Ok(())
    }

    fn needs(&self, workload: &Workload) -> Needs {
        self.autoencoder().needs(workload)
    }
}
