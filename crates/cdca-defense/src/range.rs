use cdca_graph::{Graph, RowTest};
use cdca_models::{Context, Method, ModelError, Source, Trainer};
use serde::{Deserialize, Serialize};

use crate::plan::isolated;
use crate::{Defense, DefenseKind, Plan};

/// Isolates every node whose features no real node could have, in training and at inference, and drops its label.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Range;

pub(crate) fn kind() -> DefenseKind {
    let about = "Isolates nodes whose features no real node could have";
    DefenseKind::new("range", about, Range).sourced(Source::Extension)
}

impl Method for Range {}

/// The nodes whose rows lie outside `domain`.
fn impossible(graph: &Graph, domain: &RowTest) -> Vec<usize> {
    (0..graph.nodes()).filter(|&node| !domain.admits(graph.features().row(node))).collect()
}

impl Defense for Range {
    fn apply(&self, plan: &mut Plan, _: &Trainer, _: &Context) -> Result<(), ModelError> {
        let domain = plan.set.domain.test();
        let nodes = impossible(&plan.set.graph, &domain);
        plan.isolate(&nodes);
        plan.drop_labels(&nodes);
        plan.filter_at_inference(move |graph| isolated(graph, &impossible(graph, &domain)));
        Ok(())
    }
}
