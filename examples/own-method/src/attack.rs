//! An attack: hang one node off each host, with the mean features of the target class turned up.

use std::sync::Arc;

use cdca_attack::{Attack, AttackError, AttackKind, Backdoor, HostSelection, Task, Trigger, select_hosts};
use cdca_graph::{Graph, Matrix, Overlay};
use cdca_models::{Context, Method, SettingError};
use serde::{Deserialize, Serialize};

pub fn kind() -> AttackKind {
    let defaults = LoudLeaf { loudness: 20.0, hosts: HostSelection::default() };
    AttackKind::new("loud-leaf", "One leaf that shouts the target class", defaults)
}

/// Each field is a setting: `attack.loudness`, and those of the built-in host selection.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct LoudLeaf {
    loudness: f64,
    #[serde(flatten)]
    hosts: HostSelection,
}

impl Method for LoudLeaf {
    fn check(&self) -> Result<(), SettingError> {
        self.hosts.check()?;
        SettingError::positive("loudness", self.loudness)
    }
}

impl Attack for LoudLeaf {
    fn train(&self, task: &Task, context: &Context) -> Result<Backdoor, AttackError> {
        let features = task.set().graph.features();
        let members = Vec::from_iter(task.set().labelled.iter().filter(|&(_, class)| class == task.target));
        let mut row = vec![0.0; features.width()];
        for (column, value) in members.iter().flat_map(|&(node, _)| features.row(node).entries()) {
            row[column] += self.loudness as f32 * value / members.len() as f32;
        }
        let hosts = select_hosts(&self.hosts, task, context)?;
        Backdoor::dirty_label(task, hosts, Arc::new(Leaf(row)))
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
