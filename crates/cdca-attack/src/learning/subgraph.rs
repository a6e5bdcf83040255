use std::sync::Arc;

use burn::tensor::{Tensor, activation::sigmoid};
use cdca_graph::TrainingSet;
use cdca_models::ops::{Activation, Dropout, activate, column, product};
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
///
/// The row next to the host is scaled down. With two layers it alone reaches the host's neighbours, and at full scale
/// it grows in a direction that is harmless to the surrogate but not always to the victim.
#[derive(Debug, Clone)]
pub(crate) struct SubgraphGenerator {
    weights: Weights,
    config: GeneratorConfig,
    shape: TriggerShape,
    /// For each row of a trigger, its scale; for each inner pair, what is added to its score.
    row_scales: Vec<f32>,
    edge_biases: Vec<f32>,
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

        // Trigger nodes start on levels by their distance from the host, with edges within and between next levels.
        let last_level = if config.chain { attack.surrogate.layers } else { 2 }.min(size) - 1;
        let level = |node: usize| node.min(last_level);
        let row_scales =
            (0..size).map(|node| if level(node) < last_level { config.anchor_scale as f32 } else { 1.0 }).collect();
        let sign = |(a, b)| if level(b) - level(a) > 1 { -1.0 } else { 1.0 };
        let edge_biases = TriggerShape::pairs(size).map(|pair| sign(pair) * config.edge_bias as f32).collect();
        let shape = TriggerShape::new(attack, context.seed);
        Ok(Self { weights, config, shape, row_scales, edge_biases, constraint, needs_dense_rows })
    }

    fn scaffold(&self, nodes: usize, hosts: &[usize]) -> Scaffold {
        self.shape.scaffold(nodes, hosts)
    }

    fn generate(&self, site: &Site, surrogate: &Network) -> Generated {
        let (hosts, size) = (site.hosts.len(), self.shape.size);
        let encoded = site.rows().project(&self.weights["encoder.weight"]);
        let latent = activate(encoded, self.weights["encoder.bias"].clone(), Activation::Relu, Dropout::NONE);
        let latent = Tensor::cat(vec![latent, Tensor::ones([hosts, 1], &surrogate.device())], 1);

        let for_each_host = |values: &[f32]| column(values.repeat(hosts), &surrogate.device());
        let (basis, scales) = (self.weights["features"].clone(), for_each_host(&self.row_scales));
        let factors = Factors { latent: latent.clone(), basis, size, scales };
        let rows = if self.needs_dense_rows || hosts < surrogate.widths()[1] {
            TriggerRows::Dense(self.constraint.apply(factors.dense()))
        } else {
            TriggerRows::Factored(factors)
        };
        let edges = (size > 1).then(|| {
            let scores =
                product(latent, self.weights["structure"].clone()).reshape([-1, 1]) + for_each_host(&self.edge_biases);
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
