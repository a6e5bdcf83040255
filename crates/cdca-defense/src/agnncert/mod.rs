//! AGNNCert (USENIX Security 2025), in its node-centric form.
//!
//! The graph is divided into T parts that all have every node. All messages from `u` go to part `hash(u) mod T`. One
//! model is trained on `CE(whole graph) + Σ CE(part)`, and each part votes for a class. A new node speaks in one part
//! only, so R attacker edges change at most R votes. With `n` the votes and `a` the winner, the radius is the least
//! `⌊(n_a − n_b − [a > b]) / 2⌋` over the other classes `b`.
//!
//! That needs a victim whose output at a node depends only on the messages that reach it, as the built-in ones' does.
//!
//! It departs from the authors' code in three ways. A node's hash is taken of its features, as ids mean nothing
//! here. The victim keeps its own size and optimiser. The loss is divided by T, so that its weight decay still fits.

mod division;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use cdca_graph::{Graph, GraphError, Labels, Matrix, Seed};
use cdca_models::ops::{Classes, column, cross_entropy};
use cdca_models::{Classifier, Context, Method, ModelError, Needs, SettingError, Source, Trainer, Workload};
use serde::{Deserialize, Serialize};

use self::division::{Division, Unfolding};
use crate::{Defense, DefenseKind, Plan};

/// The `[defense.agnncert]` table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct AgnnCertConfig {
    /// T.
    parts: usize,
}

pub(crate) fn kind() -> DefenseKind {
    let about = "Divides the messages among many graphs that vote, with a certificate";
    DefenseKind::new("agnncert", about, AgnnCertConfig { parts: 300 })
        .sourced(Source::paper("AGNNCert, USENIX Security 2025"))
}

impl Method for AgnnCertConfig {
    fn check(&self) -> Result<(), SettingError> {
        SettingError::within("parts", self.parts, 1..=1_000_000)
    }
}

impl Defense for AgnnCertConfig {
    fn apply(&self, plan: &mut Plan, _: &Trainer, context: &Context) -> Result<(), ModelError> {
        let Seed(key) = context.seed.stream("hash");
        let division = Division { parts: self.parts, key };
        let context = context.clone();
        plan.before_training(move |plan| train_on_every_part(plan, division, &context));
        plan.wrap_classifier(move |model| Ok(Arc::new(PartsVote { model, division })));
        Ok(())
    }

    fn needs(&self, workload: &Workload) -> Needs {
        let copies = workload.messages.min(workload.nodes * self.parts as f64) + workload.nodes;
        let stored_values = workload.stored_values * copies / workload.nodes.max(1.0);
        Workload { nodes: copies, stored_values, ..*workload }.network(workload.victim_layers, workload.victim_hidden)
    }
}

/// Replaces the training graph by its parts and the whole. The labels stay at the nodes that hear nothing, and count
/// for all T parts there. A penalty moves their weight to the copies that do hear, and adds the whole graph's.
fn train_on_every_part(plan: &mut Plan, division: Division, context: &Context) -> Result<(), ModelError> {
    let Unfolding { graph, copies } = division.unfold_with_whole(&plan.set.graph)?;
    let labelled = &plan.set.labelled;
    let balance = if plan.set.balanced { labelled.balancing_weights() } else { vec![1.0; labelled.nodes.len()] };
    let first_of_whole = graph.nodes() - plan.set.graph.nodes();

    let mut terms = Vec::new();
    let mut weights = Vec::new();
    for ((node, class), balance) in labelled.iter().zip(balance) {
        let trust = plan.label_weight(node);
        let weight = trust * balance / (division.parts * labelled.nodes.len()) as f32;
        for copy in copies[node].clone().chain([first_of_whole + node]) {
            terms.push((copy, class));
            weights.push(weight);
        }
        terms.push((node, class));
        weights.push(-weight * copies[node].len() as f32);
    }
    plan.set.graph = graph;
    if !terms.is_empty() {
        let Labels { nodes, classes } = terms.into_iter().collect();
        let (classes, weights) = (Classes::new(&classes, &context.device), column(weights, &context.device));
        plan.penalise(nodes, move |logits| (cross_entropy(logits, &classes) * weights.clone()).sum());
    }
    Ok(())
}

/// Its scores are the numbers of parts that vote for each class.
struct PartsVote {
    model: Arc<dyn Classifier>,
    division: Division,
}

impl Classifier for PartsVote {
    fn scores(&self, graph: &Graph) -> Result<Matrix, ModelError> {
        let unfolding = self.division.unfold(graph)?;
        let scores = self.model.scores(&unfolding.graph)?;
        GraphError::expect_count("rows of scores from the model", unfolding.graph.nodes(), scores.rows())?;
        let predicted = scores.argmax();
        let mut votes = Matrix::zeros(graph.nodes(), scores.width());
        for (node, copies) in unfolding.copies.into_iter().enumerate() {
            let votes = votes.row_mut(node);
            votes[predicted[node]] += (self.division.parts - copies.len()) as f32;
            copies.for_each(|copy| votes[predicted[copy]] += 1.0);
        }
        Ok(votes)
    }

    fn radii(&self, graph: &Graph) -> Result<Option<Vec<usize>>, ModelError> {
        let votes = self.scores(graph)?;
        Ok(Some(votes.argmax().into_iter().enumerate().map(|(node, winner)| radius(votes.row(node), winner)).collect()))
    }
}

/// The smaller class wins a tie.
fn radius(votes: &[f32], winner: usize) -> usize {
    let lead = |rival: usize| (votes[winner] - votes[rival]) as usize - usize::from(rival < winner);
    (0..votes.len()).filter(|&rival| rival != winner).map(|rival| lead(rival) / 2).min().unwrap_or(usize::MAX)
}
