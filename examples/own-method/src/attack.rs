//! An attack: hang one node off each host, with the mean features of the target class turned up.

use std::sync::Arc;

use cdca_attack::{Attack, AttackConfig, AttackError, AttackKind, Backdoor, Trigger, select_hosts};
use cdca_graph::{Graph, Matrix, Overlay, TrainingSet};
use cdca_models::Context;

pub const LOUD_LEAF: AttackKind = AttackKind {
    name: "loud-leaf",
    about: "One leaf that shouts the target class",
    defaults: AttackConfig::default,
    build: |config| Ok(Arc::new(LoudLeaf(config.clone()))),
};

const LOUDNESS: f32 = 20.0;

#[derive(Debug)]
struct LoudLeaf(AttackConfig);

impl Attack for LoudLeaf {
    fn train(&self, set: &TrainingSet, target: usize, context: &Context) -> Result<Backdoor, AttackError> {
        let features = set.graph.features();
        let members = Vec::from_iter(set.labelled.iter().filter(|&(_, class)| class == target));
        let mut row = vec![0.0; features.width()];
        for (column, value) in members.iter().flat_map(|&(node, _)| features.row(node).entries()) {
            row[column] += LOUDNESS * value / members.len() as f32;
        }
        // This follows `attack.budget` and `attack.selection`.
        Ok(Backdoor { hosts: select_hosts(&self.0, set, target, context)?, trigger: Arc::new(Leaf(row)) })
    }
}

#[derive(Debug)]
struct Leaf(Vec<f32>);

impl Trigger for Leaf {
    fn attach(&self, graph: &Graph, hosts: &[usize]) -> Result<Overlay, AttackError> {
        let rows = Matrix::from_fn(hosts.len(), self.0.len(), |_, column| self.0[column]);
        // New nodes are numbered after the graph's own.
        Ok(Overlay::subgraph(rows, hosts.iter().copied().zip(graph.nodes()..).collect()))
    }
}
