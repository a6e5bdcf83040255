//! DOMINANT (Ding et al., 2019) with PyGOD's defaults.
//!
//! A two-layer GCN encodes the graph as `Z`. Two more layers decode the features `X̂`, and one decodes `U`, with
//! `Ŝ = U Uᵀ`. A node's score is `(‖x_v − x̂_v‖ + ‖A_v − Ŝ_v‖) / 2`, and training minimises the mean score.
//! Both reconstructions have low rank, so neither is ever written out.

use burn::tensor::Tensor;
use cdca_graph::{Csr, Graph, Matrix};
use cdca_models::layers::{Gcn, Layer};
use cdca_models::ops::{Activation, Dropout, activate, column, download, product, sparse_product};
use cdca_models::{
    Adam, Context, Field, Init, Input, Method, ModelError, Needs, SettingError, Source, Sparse, Trainer, Weights,
    Workload,
};
use serde::{Deserialize, Serialize};

use super::low_rank::{squared_distances, squared_feature_norms, with_ones};
use super::{check, highest};
use crate::{Defense, DefenseKind, Plan};

/// The `[defense.od]` table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OdConfig {
    /// The share of the nodes that lose their edges.
    pub share: f64,
    /// The width of every hidden layer.
    pub hidden: usize,
    /// The number of full-batch steps.
    pub epochs: usize,
    /// Adam's learning rate.
    pub learning_rate: f64,
}

impl Default for OdConfig {
    fn default() -> Self {
        Self { share: 0.03, hidden: 64, epochs: 100, learning_rate: 0.004 }
    }
}

pub(crate) fn kind() -> DefenseKind {
    let about = "Isolates the nodes that DOMINANT, a graph autoencoder, finds oddest";
    DefenseKind::new("od", about, OdConfig::default()).sourced(Source::paper("Ding et al. 2019"))
}

impl Method for OdConfig {
    fn check(&self) -> Result<(), SettingError> {
        check(self.share, self.hidden, self.epochs, self.learning_rate)
    }
}

impl OdConfig {
    /// Fits DOMINANT to `graph`, and returns the score of every node.
    pub fn scores(&self, graph: &Graph, context: &Context) -> Result<Vec<f32>, ModelError> {
        let targets = Targets::new(graph, context);
        let mut weights = init(graph.features().width(), self.hidden, context);
        let mut adam = Adam::new("outlier detector", self.learning_rate, 0.0);
        for _ in context.steps(self.epochs) {
            adam.step(&mut weights, |weights| Ok(targets.scores(weights).mean()))?;
        }
        adam.check()?;
        Ok(download(targets.scores(&weights))?.into_values())
    }
}

impl Defense for OdConfig {
    fn apply(&self, plan: &mut Plan, _: &Trainer, context: &Context) -> Result<(), ModelError> {
        let scores = self.scores(&plan.set.graph, &context.stage("od"))?;
        plan.isolate(&highest(&scores, self.share));
        Ok(())
    }

    fn needs(&self, workload: &Workload) -> Needs {
        let hidden = self.hidden as f64;
        Needs::tensors(workload.nodes * hidden, 32.0)
            + Needs::tensors(workload.features * hidden, 16.0)
            + Needs::tensors(hidden * hidden, 32.0)
    }
}

fn init(features: usize, hidden: usize, context: &Context) -> Weights {
    let (mut weights, mut rng) = (Weights::default(), context.seed.stream("weights").rng());
    for (name, inputs) in [("first", features), ("code", hidden), ("decoder", hidden), ("structure", hidden)] {
        weights.push(name, Init::Glorot.draw([inputs, hidden], &mut rng), &context.device);
        weights.push(format!("{name}.bias"), Matrix::zeros(1, hidden), &context.device);
    }
    // The last layer is stored transposed, with its bias as one more column.
    let mut last = Init::Glorot.draw([features, hidden + 1], &mut rng);
    (0..features).for_each(|feature| last.row_mut(feature)[hidden] = 0.0);
    weights.push("last", last, &context.device);
    weights
}

/// The two matrices to reconstruct, and the squared norms of their rows.
struct Targets {
    field: Field,
    feature_norms: Tensor<2>,
    adjacency: Sparse,
    degrees: Tensor<2>,
}

impl Targets {
    fn new(graph: &Graph, Context { device, .. }: &Context) -> Self {
        let (nodes, adjacency) = (0..graph.nodes(), graph.adjacency());
        let rows = nodes.clone().map(|node| adjacency.neighbours(node).map(|neighbour| (neighbour, 1.0)));
        Self {
            field: Field::new(graph, &Vec::from_iter(nodes.clone()), 1, device),
            feature_norms: squared_feature_norms(graph, device),
            adjacency: Csr::from_rows(graph.nodes(), rows).into(),
            degrees: column(nodes.map(|node| adjacency.degree(node) as f32), device),
        }
    }

    /// `G` and `U`, where `X̂ = G · lastᵀ`.
    fn factors(&self, weights: &Weights) -> [Tensor<2>; 2] {
        let hop = &self.field.hops()[0];
        let biased =
            |x, name, activation| activate(x, weights[&format!("{name}.bias")].clone(), activation, Dropout::NONE);
        let convolve = |input: Input<'_>, name| Gcn.forward(&[weights[name].clone()], hop, &input);
        let first = biased(convolve(self.field.features(), "first"), "first", Activation::Relu);
        let code = biased(convolve(first.into(), "code"), "code", Activation::Identity);

        // Both decoders start by propagating the code, so they share that step.
        let propagated = hop.propagate(code);
        let head = |name, activation| biased(product(propagated.clone(), weights[name].clone()), name, activation);
        let decoded = hop.propagate(head("decoder", Activation::Relu));
        [with_ones(decoded), head("structure", Activation::Identity)]
    }

    fn scores(&self, weights: &Weights) -> Tensor<2> {
        let ([decoded, structure], last) = (self.factors(weights), &weights["last"]);
        let features = squared_distances(&self.feature_norms, self.field.features().project(last), decoded, last);
        let neighbours = sparse_product(&self.adjacency, structure.clone());
        (features.sqrt() + squared_distances(&self.degrees, neighbours, structure.clone(), &structure).sqrt()) * 0.5
    }
}

#[cfg(test)]
mod tests {
    use cdca_models::Trainable;
    use cdca_models::ops::upload;

    use super::*;
    use crate::testing::{context, random_graph};

    /// The model as PyGOD writes it, with dense matrices and Burn's own ops.
    fn dense_scores(graph: &Graph, weights: &Weights) -> Tensor<2> {
        let (nodes, edges, device) = (graph.nodes(), graph.adjacency(), context().device);
        let linked = |a, b| f32::from(edges.receives(a, b));
        let scale = |node| (edges.degree(node) as f32 + 1.0).sqrt().recip();
        let normalised = |a, b| (linked(a, b) + f32::from(a == b)) * scale(a) * scale(b);
        let [adjacency, normalised, x] = [
            Matrix::from_fn(nodes, nodes, linked),
            Matrix::from_fn(nodes, nodes, normalised),
            graph.features().to_matrix(&Vec::from_iter(0..nodes)),
        ]
        .map(|matrix| upload(matrix, &device));
        let convolve = |h: Tensor<2>, weight, bias: Tensor<2>| normalised.clone().matmul(h).matmul(weight) + bias;
        let layer = |h, name: &str| convolve(h, weights[name].clone(), weights[&format!("{name}.bias")].clone());
        let relu = burn::tensor::activation::relu;

        let z = layer(relu(layer(x.clone(), "first")), "code");
        let (last, hidden) = (weights["last"].clone().transpose(), z.dims()[1]);
        let (weight, bias) = (last.clone().narrow(0, 0, hidden), last.narrow(0, hidden, 1));
        let decoded = convolve(relu(layer(z.clone(), "decoder")), weight, bias);
        let u = layer(z, "structure");
        let norms = |error: Tensor<2>| error.square().sum_dim(1).sqrt();
        (norms(x - decoded) + norms(adjacency - u.clone().matmul(u.transpose()))) * 0.5
    }

    #[test]
    fn scores_and_gradients_match_the_dense_formula() {
        let (graph, context) = (random_graph(30, 50, 1), context());
        let targets = Targets::new(&graph, &context);
        let mut weights = init(graph.features().width(), 5, &context);
        // A few steps move the biases off zero.
        let mut adam = Adam::new("test", 0.02, 0.0);
        (0..5).for_each(|_| adam.step(&mut weights, |weights| Ok(targets.scores(weights).mean())).unwrap());

        let flattened = |scores: &dyn Fn(&Weights) -> Tensor<2>| {
            let tracked = weights.tracked();
            let gradients = scores(&tracked).sum().backward();
            let gradients = tracked.tensors().iter().map(|tensor| tensor.grad(&gradients).unwrap());
            Vec::from_iter(gradients.chain([scores(&weights)]).flat_map(|x| download(x).unwrap().into_values()))
        };
        let (fast, dense) = (flattened(&|w| targets.scores(w)), flattened(&|w| dense_scores(&graph, w)));
        assert_eq!(fast.len(), dense.len());
        for (fast, dense) in fast.iter().zip(dense) {
            assert!((fast - dense).abs() < 1e-3 * (1.0 + dense.abs()), "{fast} against {dense}");
        }
    }
}
