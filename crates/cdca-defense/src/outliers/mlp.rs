//! The feature [`Autoencoder`] that the code of DPGBA and SPEAR calls OD. A node's score is its mean squared error.

use std::sync::Arc;

use cdca_graph::Features;
use cdca_models::{Autoencoder, Context, ModelError, SettingError, Trainer};
use serde::{Deserialize, Serialize};

use super::{check, isolate_highest};
use crate::{Defense, Plan};

/// The `[defense.od-mlp]` table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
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
}

impl Default for OdMlpConfig {
    fn default() -> Self {
        let Autoencoder { hidden, batch, epochs, learning_rate } = Autoencoder::default();
        Self { share: 0.03, hidden, batch, epochs, learning_rate }
    }
}

impl OdMlpConfig {
    pub(crate) fn build(&self) -> Result<Arc<dyn Defense>, SettingError> {
        check("defense.od-mlp", self.share, self.hidden, self.epochs, self.learning_rate)?;
        SettingError::check(self.batch > 0, "defense.od-mlp.batch", "at least 1", self.batch)?;
        Ok(Arc::new(self.clone()))
    }

    /// Fits the autoencoder to `features`, and returns the score of every node.
    pub fn scores(&self, features: &Features, context: &Context) -> Result<Vec<f32>, ModelError> {
        let Self { hidden, batch, epochs, learning_rate, .. } = *self;
        Autoencoder { hidden, batch, epochs, learning_rate }.errors(features, context)
    }
}

impl Defense for OdMlpConfig {
    fn apply(&self, plan: &mut Plan, _: &Trainer, context: &Context) -> Result<(), ModelError> {
        let scores = self.scores(plan.set.graph.features(), &context.stage("od-mlp"))?;
        isolate_highest(plan, &scores, self.share);
        Ok(())
    }
}
