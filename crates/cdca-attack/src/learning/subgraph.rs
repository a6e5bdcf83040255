use std::sync::Arc;

use burn::tensor::{Tensor, activation::sigmoid};
use cdca_graph::TrainingSet;
use cdca_models::ops::{Activation, Dropout, activate, product};
use cdca_models::{Context, Init, ModelError, Network, Rows, Scaffold, Trainable, Weights};

use super::generated::{Factors, TriggerRows};
use super::{Generated, Generator, Site};
use crate::constraint::{Constraint, straight_through};
use crate::shape::TriggerShape;
use crate::{AttackConfig, EdgeScore, GeneratorConfig};

/// The generator of all structure attacks (Eq. 5 and 6 of the paper).
///
/// `h = ReLU(x_v W + b)`. The trigger's rows are `h W_f`, and its inner edges are `sigmoid(h W_a + 1)` cut at 0.5,
/// with a straight-through gradient. The last row of `W_f` and of `W_a` is its bias.
#[derive(Debug, Clone)]
pub(crate) struct SubgraphGenerator {
    weights: Weights,
    config: GeneratorConfig,
    shape: TriggerShape,
    constraint: Constraint,
    /// Whether a constraint or a loss reads the rows themselves, which makes factoring them pointless.
    needs_dense_rows: bool,
}

impl Generator for SubgraphGenerator {
    fn new(attack: &AttackConfig, set: &TrainingSet, context: &Context) -> Result<Self, ModelError> {
        let (config, features, size) = (attack.generator, set.graph.features().width(), attack.size);
        let (mut weights, mut rng) = (Weights::default(), context.seed.rng());
        for (name, inputs, shape) in [
            ("encoder.weight", features, [features, config.hidden]),
            ("encoder.bias", features, [1, config.hidden]),
            ("features", config.hidden, [config.hidden + 1, size * features]),
            ("structure", config.hidden, [config.hidden + 1, TriggerShape::pairs(size).count()]),
        ] {
            if shape[1] > 0 {
                weights.push(name, Init::Linear { inputs }.draw(shape, &mut rng), &context.device);
            }
        }
        let constraint = Constraint::new(attack, set, &context.device);
        let needs_dense_rows = attack.similarity.weight > 0.0 || !matches!(constraint, Constraint::Free);
        Ok(Self { weights, config, shape: TriggerShape::new(attack, context.seed), constraint, needs_dense_rows })
    }

    fn scaffold(&self, nodes: usize, hosts: &[usize]) -> Scaffold {
        self.shape.scaffold(nodes, hosts)
    }

    fn generate(&self, site: &Site, surrogate: &Network) -> Generated {
        let (hosts, size) = (site.hosts.len(), self.shape.size);
        let encoded = site.rows().project(&self.weights["encoder.weight"]);
        let latent = activate(encoded, self.weights["encoder.bias"].clone(), Activation::Relu, Dropout::NONE);
        let latent = Tensor::cat(vec![latent, Tensor::ones([hosts, 1], &surrogate.device())], 1);

        let (basis, anchor_scale) = (self.weights["features"].clone(), self.config.anchor_scale as f32);
        let factors = Factors { latent: latent.clone(), basis, size, anchor_scale };
        let rows = if self.needs_dense_rows || hosts < surrogate.widths()[1] {
            TriggerRows::Dense(self.constraint.apply(factors.dense()))
        } else {
            TriggerRows::Factored(factors)
        };
        let edges = (size > 1).then(|| {
            let scores = product(latent, self.weights["structure"].clone()).reshape([-1, 1]) + self.config.edge_bias;
            let soft = if self.config.edges == EdgeScore::Sigmoid { sigmoid(scores) } else { scores };
            straight_through(soft.clone().without_autodiff().greater_elem(0.5).float(), soft)
        });
        Generated { rows: Arc::new(rows), edges }
    }
}

impl Trainable for SubgraphGenerator {
    fn weights_mut(&mut self) -> &mut Weights {
        &mut self.weights
    }
}
