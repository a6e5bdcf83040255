//! The guard, an extension of this project's: no node listens to a piece of the graph that could be a trigger.
//!
//! Take node `v` out of the graph, and look at the piece that holds its neighbour `u`. `v` receives messages from `u`
//! only if that piece, together with `v`, has a *large block*: a biconnected subgraph of more than `k + 1` nodes.
//! In a component without any large block, a piece of more than `k` nodes is enough, unless `exact` is set.
//!
//! Let an attacker add any number of triggers, each of at most `k` new nodes with any features, and with edges only
//! among themselves and to one original node. Then for every trained network of any depth:
//!
//! 1. No original node's logits depend on the features of any trigger node.
//! 2. In a component with a large block, and with `exact` in every component, each original node has the very logits
//!    that it has without the triggers.
//!
//! Both follow because a trigger adds only small blocks, and lies in a piece of at most `k` nodes off its host.

mod pieces;

use std::sync::Arc;

use cdca_graph::Graph;
use cdca_models::{Context, ModelError, SettingError, Trainer};
use serde::{Deserialize, Serialize};

pub(crate) use self::pieces::Pieces;
use crate::{Defense, Plan};

/// The `[defense.guard]` table.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GuardConfig {
    /// The largest trigger, in nodes, that the guarantee covers.
    pub k: usize,
    /// Whether the nodes of a component without a large block hear nothing, so that no trigger can change them at all.
    pub exact: bool,
}

impl Default for GuardConfig {
    fn default() -> Self {
        Self { k: 5, exact: false }
    }
}

impl GuardConfig {
    pub(crate) fn build(&self) -> Result<Arc<dyn Defense>, SettingError> {
        SettingError::check(self.k > 0, "defense.guard.k", "at least 1", self.k)?;
        Ok(Arc::new(*self))
    }

    /// `graph` with only the messages that the guard lets through. It takes time linear in the graph.
    pub fn view(&self, graph: &Graph) -> Graph {
        let pieces = Pieces::new(graph.adjacency(), self.k);
        graph.retain(|to, from| {
            let piece = pieces.piece(to, from);
            let goes_by_size = !self.exact && pieces.component(to).large_blocks == 0;
            if goes_by_size { piece.nodes as usize > self.k } else { piece.large_blocks > 0 }
        })
    }
}

impl Defense for GuardConfig {
    fn apply(&self, plan: &mut Plan, _: &Trainer, _: &Context) -> Result<(), ModelError> {
        let guard = *self;
        plan.filter_always(move |graph| guard.view(graph));
        Ok(())
    }
}

#[cfg(test)]
mod tests;
