use std::collections::HashMap;
use std::sync::Arc;

use cdca_graph::{Graph, Matrix, TrainingSet};
use cdca_models::ops::{Classes, cross_entropy, sparse_product};
use cdca_models::{Context, ModelError, Network, Sparse, Trainer};

use crate::plan::{Filter, Penalty};
use crate::{Defense, Plan};

/// A victim that was trained under a chain of defenses.
#[derive(Clone)]
pub struct Defended {
    /// The victim. Asked directly, it predicts without the defenses' filters.
    pub network: Network,
    /// What it was trained on, with the nodes numbered as they were given.
    pub cleaned: TrainingSet,
    /// The nodes that were isolated, or whose label was dropped or distrusted, in rising order.
    pub flagged: Vec<usize>,
    filters: Vec<Filter>,
}

/// Applies each defense in turn and trains the victim. With no defense this is `trainer.fit(set, context)`.
pub fn defend(
    chain: &[Arc<dyn Defense>],
    set: &TrainingSet,
    trainer: &Trainer,
    context: &Context,
) -> Result<Defended, ModelError> {
    defend_with(None, chain, set, trainer, context)
}

/// [`defend`], except that a `trained` victim is taken as it is, and gets only the defenses' filters.
pub fn defend_with(
    trained: Option<Network>,
    chain: &[Arc<dyn Defense>],
    set: &TrainingSet,
    trainer: &Trainer,
    context: &Context,
) -> Result<Defended, ModelError> {
    let mut plan = Plan::new(set.clone());
    for defense in chain {
        defense.apply(&mut plan, trainer, &context.stage("defense"))?;
    }
    let network = trained.map_or_else(|| fit(&mut plan, trainer, context), Ok)?;
    let Plan { set: cleaned, mut flagged, filters, .. } = plan;
    flagged.sort_unstable();
    flagged.dedup();
    Ok(Defended { network, cleaned, flagged, filters })
}

/// Trains on the cross-entropy of the labelled nodes plus the plan's penalties.
fn fit(plan: &mut Plan, trainer: &Trainer, context: &Context) -> Result<Network, ModelError> {
    let (labelled, mut graph) = (&plan.set.labelled, plan.set.graph.clone());
    let classes = Classes::new(&labelled.classes, &context.device);
    // Only now, so that a label which a later defense has dropped gets no copy.
    if plan.lone_weight > 0.0 {
        graph = graph.with_lone_copies(&labelled.nodes)?;
        let (nodes, classes, weight) =
            (Vec::from_iter(plan.set.graph.nodes()..graph.nodes()), classes.clone(), plan.lone_weight);
        plan.penalties
            .push(Penalty { nodes, loss: Box::new(move |logits| cross_entropy(logits, &classes).mean() * weight) });
    }
    if plan.penalties.is_empty() || labelled.nodes.is_empty() {
        return trainer.fit(&plan.set, context);
    }
    // The trainer hands over the logits of its labelled nodes, so the penalised ones join them, with a dummy class.
    let mut rows: HashMap<usize, usize> = labelled.nodes.iter().copied().zip(0..).collect();
    let mut added = Vec::new();
    for &node in plan.penalties.iter().flat_map(|penalty| &penalty.nodes) {
        rows.entry(node).or_insert_with(|| {
            added.push(node);
            labelled.nodes.len() + added.len() - 1
        });
    }
    let validation = plan.set.validation.iter().filter(|(node, _)| !rows.contains_key(node)).collect();
    let set = TrainingSet { graph, labelled: labelled.extended(&added, 0), validation, ..plan.set.clone() };

    let picker = |nodes: &[usize]| Sparse::gather(rows.len(), nodes.iter().map(|node| rows[node]));
    let trusted = picker(&labelled.nodes);
    let terms: Vec<_> = plan.penalties.iter().map(|penalty| (picker(&penalty.nodes), &penalty.loss)).collect();
    trainer.fit_with(&set, context, |logits| {
        let fit = cross_entropy(sparse_product(&trusted, logits.clone()), &classes).mean();
        Ok(terms.iter().fold(fit, |sum, (rows, loss)| sum + loss(sparse_product(rows, logits.clone()))))
    })
}

impl Defended {
    /// `graph` as the victim gets to see it.
    pub fn filtered(&self, graph: &Graph) -> Graph {
        self.filters.iter().fold(graph.clone(), |graph, filter| filter(&graph))
    }

    /// The logits of every node of `graph`, with the defenses on.
    pub fn scores(&self, graph: &Graph) -> Result<Matrix, ModelError> {
        self.network.scores(&self.filtered(graph))
    }

    /// The predicted class of every node of `graph`, with the defenses on.
    pub fn predict(&self, graph: &Graph) -> Result<Vec<usize>, ModelError> {
        Ok(self.scores(graph)?.argmax())
    }
}
