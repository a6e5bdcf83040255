//! A defense: nobody listens to a node with a single neighbour.

use std::sync::Arc;

use cdca_defense::{Defense, DefenseKind, Plan};
use cdca_graph::Graph;
use cdca_models::{Context, ModelError, Trainer};

pub const MUTE_LEAVES: DefenseKind = ("mute-leaves", "Drops the messages of leaves", |_| Ok(Arc::new(MuteLeaves)));

#[derive(Debug)]
struct MuteLeaves;

impl Defense for MuteLeaves {
    fn apply(&self, plan: &mut Plan, _: &Trainer, _: &Context) -> Result<(), ModelError> {
        // The training graph passes this filter now, and every other graph before a prediction.
        plan.filter_always(|graph: &Graph| graph.retain(|_to, from| graph.adjacency().degree(from) > 1));
        Ok(())
    }
}
