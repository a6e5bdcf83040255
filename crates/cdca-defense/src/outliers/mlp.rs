//! The feature autoencoder that the code of DPGBA and SPEAR calls OD.
//!
//! Its widths are `d → 2d/3 → d/3 → 2d/3 → d`, with ReLUs and a last sigmoid, and a node's score is its mean squared
//! error. The defaults depart from that code in two ways: the widths are capped, and a step reads a sample of the rows.

use std::sync::Arc;

use burn::tensor::{Tensor, activation::sigmoid};
use cdca_graph::Features;
use cdca_models::ops::{Activation, download, product, row_dots, upload};
use cdca_models::{Adam, Context, FeatureRows, Init, ModelError, Rows, SettingError, Trainer, Weights};
use rand::seq::index::sample;
use serde::{Deserialize, Serialize};

use super::{biased, check, isolate_highest};
use crate::{Defense, Plan};

const LAYERS: [&str; 4] = ["first", "code", "decoder", "last"];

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
        Self { share: 0.03, hidden: 256, batch: 64, epochs: 100, learning_rate: 1e-3 }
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
        let mut weights = self.init(features.width(), context);
        let mut adam = Adam::new("outlier detector", self.learning_rate, 0.0);
        let mut rng = context.seed.stream("batches").rng();
        for _ in context.steps(self.epochs) {
            let batch = sample(&mut rng, features.nodes(), self.batch.min(features.nodes())).into_vec();
            adam.step(&mut weights, |weights| Ok(errors(weights, features, &batch, context).mean()))?;
        }
        adam.check()?;
        let mut scores = Vec::with_capacity(features.nodes());
        for batch in Vec::from_iter(0..features.nodes()).chunks(self.batch) {
            scores.extend(download(errors(&weights, features, batch, context))?.values());
        }
        Ok(scores)
    }

    fn init(&self, features: usize, context: &Context) -> Weights {
        let wide = (2 * features / 3).min(self.hidden);
        let widths = [features, wide, wide / 2, wide, features].map(|width| width.max(1));
        let (mut weights, mut rng) = (Weights::default(), context.seed.stream("weights").rng());
        for (name, &[inputs, outputs]) in LAYERS.into_iter().zip(widths.array_windows()) {
            let mut draw = |rows| Init::Linear { inputs }.draw([rows, outputs], &mut rng);
            weights.push(name, draw(inputs), &context.device);
            weights.push(format!("{name}.bias"), draw(1), &context.device);
        }
        weights
    }
}

/// The mean squared error of each of `nodes`.
fn errors(weights: &Weights, features: &Features, nodes: &[usize], context: &Context) -> Tensor<2> {
    let mut state = FeatureRows::new(features, nodes, &context.device).project(&weights["first"]);
    for &[name, next] in LAYERS.array_windows() {
        state = product(biased(state, weights, name, Activation::Relu), weights[next].clone());
    }
    let decoded = sigmoid(biased(state, weights, "last", Activation::Identity));
    let error = decoded - upload(features.to_matrix(nodes), &context.device);
    row_dots(error.clone(), error) / features.width() as f32
}

impl Defense for OdMlpConfig {
    fn apply(&self, plan: &mut Plan, _: &Trainer, context: &Context) -> Result<(), ModelError> {
        let scores = self.scores(plan.set.graph.features(), &context.stage("od-mlp"))?;
        isolate_highest(plan, &scores, self.share);
        Ok(())
    }
}
