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

use cdca_graph::scores::ranking;
use cdca_graph::{Graph, Rng, TrainingSet};
use cdca_models::layers::Gcn;
use cdca_models::ops::{Dropout, cross_entropy_to, download};
use cdca_models::{
    Adam, Context, Field, LabelLoss, Method, ModelError, Needs, Network, SettingError, Source, Trainer, VictimConfig,
    Workload,
};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::statistics::probabilities;
use crate::{Defense, DefenseKind, Plan};

const PROBE_LAYERS: usize = 2;

/// The `[defense.rigbd]` table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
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

pub(crate) fn kind() -> DefenseKind {
    let about = "Unlearns the labels whose predictions swing when edges are dropped";
    DefenseKind::new("rigbd", about, RigbdConfig::default()).sourced(Source::paper("Zhang et al. 2025"))
}

impl Method for RigbdConfig {
    fn check(&self) -> Result<(), SettingError> {
        SettingError::within("hidden", self.hidden, 1..=65_536)?;
        SettingError::within("epochs", self.epochs, 1..=1_000_000)?;
        SettingError::within("draws", self.draws, 1..=1_000_000)?;
        SettingError::within("drop_rate", self.drop_rate, 0.0..=1.0)
    }
}

impl RigbdConfig {
    /// Trains the GCN without self-loops, and keeps its last epoch.
    fn train_probe(
        &self,
        set: &TrainingSet,
        field: &Field,
        recipe: &VictimConfig,
        context: &Context,
    ) -> Result<Network, ModelError> {
        let mut probe = Network::new(Arc::new(Gcn), &[set.graph.features().width(), self.hidden, set.classes], context);
        let loss = LabelLoss::new(&set.labelled, set.balanced, &context.device);
        let mut adam = Adam::new("RIGBD probe", recipe.learning_rate, recipe.weight_decay);
        let mut rng = context.seed.stream("dropout").rng();
        for _ in context.steps(self.epochs) {
            let dropout = Dropout::draw(recipe.dropout as f32, &mut rng);
            adam.step(&mut probe, |probe| Ok(loss.of(probe.logits_from(probe.first_layer(field), field, || dropout))))?;
        }
        adam.check()?;
        Ok(probe)
    }

    /// How much the prediction of each labelled node swings.
    fn swings(&self, set: &TrainingSet, trainer: &Trainer, context: &Context) -> Result<Vec<f32>, ModelError> {
        let field_in =
            |graph: &Graph| Field::without_self_loops(graph, &set.labelled.nodes, PROBE_LAYERS, &context.device);
        let field = field_in(&set.graph);
        let probe = self.train_probe(set, &field, trainer.config(), context)?;
        let predict = |field: &Field| download(probe.logits(field)).map(probabilities);

        let intact = predict(&field)?;
        let mut swings = vec![0.0; intact.rows()];
        let mut rng = context.seed.stream("dropped edges").rng();
        for _ in 0..self.draws {
            let perturbed = predict(&field_in(&self.perturbed(&set.graph, &mut rng)).for_one_use())?;
            for (row, swing) in swings.iter_mut().enumerate() {
                *swing += divergence(intact.row(row), perturbed.row(row));
            }
        }
        Ok(swings)
    }

    /// Drops each message at random. A node that is left with none gets all of them back.
    fn perturbed(&self, graph: &Graph, rng: &mut Rng) -> Graph {
        let kept = graph.adjacency().retain(|_, _| !rng.random_bool(self.drop_rate));
        graph.retain(|to, from| kept.degree(to) == 0 || kept.receives(to, from))
    }
}

impl Defense for RigbdConfig {
    fn apply(&self, plan: &mut Plan, trainer: &Trainer, context: &Context) -> Result<(), ModelError> {
        if plan.set.labelled.nodes.is_empty() {
            return Ok(());
        }
        let order = ranking(&self.swings(&plan.set, trainer, &context.stage("rigbd"))?);
        let labelled = &plan.set.labelled;
        let ranked = Vec::from_iter(order.into_iter().map(|row| (labelled.nodes[row], labelled.classes[row])));
        let (target, suspects) = leading_class(&ranked);
        plan.drop_labels(&suspects);
        plan.penalise(suspects, move |logits| cross_entropy_to(logits, target).neg().exp().mean());
        Ok(())
    }

    fn needs(&self, workload: &Workload) -> Needs {
        workload.network(PROBE_LAYERS, self.hidden)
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
