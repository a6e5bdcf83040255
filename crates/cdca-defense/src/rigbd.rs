//! RIGBD (Zhang et al., 2025): a poisoned node's prediction swings when edges are dropped at random.
//!
//! A GCN without self-loops is fitted to the poisoned graph. Labelled nodes are ranked by `Σ_k KL(p ‖ p_k)` over
//! copies of the graph with edges dropped. The first node's label is taken for the target class, and the suspects are
//! the nodes of that class that come before the first two in a row of other classes. The victim is trained on the
//! other labels plus the suspects' mean probability of the target class.
//!
//! The authors' code is given the target class, and by a slip leaves the suspects in the cross-entropy. It gives
//! edges back to a node that sends no message, where this gives them back to one that receives none.

use std::sync::Arc;

use burn::tensor::Tensor;
use cdca_graph::scores::ranking;
use cdca_graph::{Adjacency, Csr, Matrix, Rng, TrainingSet};
use cdca_models::ops::{Activation, Classes, Dropout, activate, cross_entropy, cross_entropy_to};
use cdca_models::ops::{download, product, sparse_product};
use cdca_models::{Adam, Context, FeatureRows, Init, ModelError, Rows, SettingError, Sparse, Trainer, Weights};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::statistics::probabilities;
use crate::{Defense, Plan};

/// The `[defense.rigbd]` table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RigbdConfig {
    /// The hidden width of the probe, the GCN without self-loops.
    pub hidden: usize,
    /// The number of steps that train it.
    pub epochs: usize,
    /// The number of perturbed copies of the graph.
    pub draws: usize,
    /// The chance that a message is dropped from a copy.
    pub drop_rate: f64,
}

impl Default for RigbdConfig {
    fn default() -> Self {
        Self { hidden: 64, epochs: 200, draws: 20, drop_rate: 0.5 }
    }
}

impl RigbdConfig {
    pub(crate) fn build(&self) -> Result<Arc<dyn Defense>, SettingError> {
        SettingError::within("defense.rigbd.hidden", self.hidden, 1..=65_536)?;
        SettingError::within("defense.rigbd.epochs", self.epochs, 1..=1_000_000)?;
        SettingError::within("defense.rigbd.draws", self.draws, 1..=1_000_000)?;
        SettingError::within("defense.rigbd.drop_rate", self.drop_rate, 0.0..=1.0)?;
        Ok(Arc::new(self.clone()))
    }

    /// How much the prediction of each labelled node swings.
    fn swings(&self, set: &TrainingSet, trainer: &Trainer, context: &Context) -> Result<Vec<f32>, ModelError> {
        let (adjacency, labelled) = (set.graph.adjacency(), &set.labelled.nodes);
        let features = FeatureRows::new(set.graph.features(), &Vec::from_iter(0..set.graph.nodes()), &context.device);
        let (mut weights, mut rng) = (Weights::default(), context.seed.rng());
        for (name, shape) in
            [("first", [set.graph.features().width(), self.hidden]), ("last", [self.hidden, set.classes])]
        {
            weights.push(name, Init::Glorot.draw(shape, &mut rng), &context.device);
            weights.push(format!("{name}.bias"), Matrix::zeros(1, shape[1]), &context.device);
        }

        let (probe, recipe) = (Probe::new(adjacency, labelled), trainer.config());
        let classes = Classes::new(&set.labelled.classes, &context.device);
        let mut adam = Adam::new("RIGBD probe", recipe.learning_rate, recipe.weight_decay);
        for _ in context.steps(self.epochs) {
            let dropout = Dropout::draw(recipe.dropout as f32, &mut rng);
            adam.step(&mut weights, |weights| {
                let logits = probe.logits(features.project(&weights["first"]), weights, dropout);
                Ok(cross_entropy(logits, &classes).mean())
            })?;
        }
        adam.check()?;

        let projected = features.project(&weights["first"]);
        let predict =
            |probe: &Probe| download(probe.logits(projected.clone(), &weights, Dropout::NONE)).map(probabilities);
        let (intact, mut swings) = (predict(&probe)?, vec![0.0; labelled.len()]);
        for _ in 0..self.draws {
            let perturbed = predict(&Probe::new(&self.perturbed(adjacency, &mut rng), labelled))?;
            swings
                .iter_mut()
                .enumerate()
                .for_each(|(row, sum)| *sum += divergence(intact.row(row), perturbed.row(row)));
        }
        Ok(swings)
    }

    /// Drops each message at random. A node that is left with none gets all of them back.
    fn perturbed(&self, adjacency: &Adjacency, rng: &mut Rng) -> Adjacency {
        let kept = adjacency.retain(|_, _| !rng.random_bool(self.drop_rate));
        adjacency.retain(|to, from| kept.degree(to) == 0 || kept.receives(to, from))
    }
}

impl Defense for RigbdConfig {
    fn apply(&self, plan: &mut Plan, trainer: &Trainer, context: &Context) -> Result<(), ModelError> {
        if plan.set.labelled.nodes.is_empty() {
            return Ok(());
        }
        let (order, labelled) =
            (ranking(&self.swings(&plan.set, trainer, &context.stage("rigbd"))?), &plan.set.labelled);
        let ranked = Vec::from_iter(order.into_iter().map(|row| (labelled.nodes[row], labelled.classes[row])));
        let (target, suspects) = leading_class(&ranked);
        plan.drop_labels(&suspects);
        plan.penalise(suspects, move |logits| cross_entropy_to(logits, target).neg().exp().mean());
        Ok(())
    }
}

/// The class of the first `(node, class)`, and its nodes up to the first two in a row of other classes.
fn leading_class(ranked: &[(usize, usize)]) -> (usize, Vec<usize>) {
    let target = ranked[0].1;
    let end = ranked.windows(2).position(|pair| pair.iter().all(|&(_, class)| class != target));
    let leading = ranked[..end.unwrap_or(ranked.len())].iter().filter(|&&(_, class)| class == target);
    (target, leading.map(|&(node, _)| node).collect())
}

/// `KL(p ‖ q)`.
fn divergence(p: &[f32], q: &[f32]) -> f32 {
    p.iter().zip(q).filter(|(p, _)| **p > 0.0).map(|(p, q)| p * (p / (q + 1e-8)).ln()).sum()
}

/// The two hops of a GCN without self-loops, `D^-1/2 A D^-1/2`, cut down to what the outputs read.
struct Probe([Sparse; 2]);

impl Probe {
    fn new(adjacency: &Adjacency, outputs: &[usize]) -> Self {
        let mut middle = Vec::from_iter(outputs.iter().flat_map(|&node| adjacency.neighbours(node)));
        middle.sort_unstable();
        middle.dedup();
        let scale = |node: usize| (adjacency.degree(node).max(1) as f32).sqrt().recip();
        let row = |to: usize| adjacency.neighbours(to).map(move |from| (from, scale(to) * scale(from)));
        let among_middle = |(from, value)| (middle.partition_point(|&node| node < from), value);
        Self([
            Csr::from_rows(adjacency.nodes(), middle.iter().map(|&node| row(node))).into(),
            Csr::from_rows(middle.len(), outputs.iter().map(|&node| row(node).map(among_middle))).into(),
        ])
    }

    /// The outputs' logits, from `X · first` of every node.
    fn logits(&self, projected: Tensor<2>, weights: &Weights, dropout: Dropout) -> Tensor<2> {
        let Self([first, last]) = self;
        let hidden =
            activate(sparse_product(first, projected), weights["first.bias"].clone(), Activation::Relu, dropout);
        let logits = sparse_product(last, product(hidden, weights["last"].clone()));
        activate(logits, weights["last.bias"].clone(), Activation::Identity, Dropout::NONE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suspects_end_at_two_other_labels_in_a_row() {
        let ranked = Vec::from_iter([2, 2, 0, 2, 1, 0, 2].into_iter().enumerate());
        assert_eq!(leading_class(&ranked), (2, vec![0, 1, 3]));
        assert_eq!(leading_class(&ranked[..1]), (2, vec![0]));
    }
}
