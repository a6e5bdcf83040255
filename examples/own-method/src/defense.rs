//! A defense: nobody listens to a node with few neighbours.

use cdca_defense::{Defense, DefenseKind, Plan};
use cdca_graph::Graph;
use cdca_models::{Context, Method, ModelError, Trainer};
use serde::{Deserialize, Serialize};

pub fn kind() -> DefenseKind {
    DefenseKind::new("mute-leaves", "Drops the messages of leaves", MuteLeaves { degree: 1 })
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct MuteLeaves {
    /// `defense.mute-leaves.degree`: the most neighbours that a muted node has.
    degree: usize,
}

impl Method for MuteLeaves {}

impl Defense for MuteLeaves {
    fn apply(&self, plan: &mut Plan, _: &Trainer, _: &Context) -> Result<(), ModelError> {
        let degree = self.degree;
        // The training graph passes this filter now, and every other graph before a prediction.
        plan.filter_always(move |graph: &Graph| graph.retain(|_to, from| graph.adjacency().degree(from) > degree));
        Ok(())
    }
}
