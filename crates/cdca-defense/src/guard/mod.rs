//! The guard, an extension of this project's: no node listens to a piece of the graph that could be a trigger.
//!
//! Take node `v` out of the graph, and look at the piece that holds its neighbour `u`. `v` receives messages from `u`
//! only if that piece, together with `v`, has a *large block*: a biconnected subgraph of more than `k + 1` nodes.
//!
//! Let an attacker add any number of triggers, each of at most `k` new nodes with any features, and with edges only
//! among themselves and to one original node. A trigger adds only small blocks and leaves the others as they are. So
//! for every trained network of any depth, each original node has the logits that it has without the triggers.
//!
//! With `exact` off, a piece of more than `k` nodes is enough in a component that has no large block. A trigger can
//! then unmute original edges there, but its features still reach no original node.
//!
//! The guarantee holds for any weights. Training only wins back accuracy: the victim learns, on the guarded graph, to
//! predict what a teacher predicts with every edge.

mod pieces;
mod teacher;

use cdca_graph::Graph;
use cdca_models::{Context, Method, ModelError, Needs, SettingError, Source, Trainer, Workload};
use serde::{Deserialize, Serialize};

use self::pieces::Pieces;
use crate::{Defense, DefenseKind, Plan};

/// The `k` of a graph with a larger block. It is the largest trigger that the rules allow.
const USUAL_K: usize = 64;
/// The `k` of any other graph, in which the usual one would mute every edge.
const SMALL_K: usize = 5;

/// The `[defense.guard]` table.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct GuardConfig {
    /// The largest trigger, in nodes, that the guarantee covers.
    pub k: CoveredSize,
    /// Whether the nodes of a component without a large block hear nothing, so that no trigger can change them at all.
    pub exact: bool,
    /// The weight of the two losses that win back accuracy. With 0 there is no teacher.
    pub distil: f64,
}

/// The guard's `k`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", expecting = "expected \"fitted\" or a number of nodes")]
pub enum CoveredSize {
    /// 64 if the training graph has a block of more than 65 nodes, and otherwise 5.
    Fitted,
    /// So many nodes.
    #[serde(untagged)]
    Nodes(usize),
}

/// The guard's rule. Its `k` is fixed, as a `k` that followed the graph at inference could be moved by a trigger.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Guard {
    /// As in [`GuardConfig`].
    pub k: usize,
    /// As in [`GuardConfig`].
    pub exact: bool,
}

impl Default for GuardConfig {
    fn default() -> Self {
        Self { k: CoveredSize::Fitted, exact: true, distil: 1.0 }
    }
}

pub(crate) fn kind() -> DefenseKind {
    let about = "Mutes every piece that could be a trigger, with a guarantee";
    DefenseKind::new("guard", about, GuardConfig::default()).sourced(Source::Extension).versioned("2").formerly("k", 5)
}

impl Method for GuardConfig {
    fn check(&self) -> Result<(), SettingError> {
        SettingError::check(self.k != CoveredSize::Nodes(0), "k", "at least 1", 0)?;
        SettingError::non_negative("distil", self.distil)
    }
}

impl GuardConfig {
    /// The rule for a victim that is trained on `graph`.
    pub fn fitted_to(&self, graph: &Graph) -> Guard {
        let k = match self.k {
            CoveredSize::Nodes(k) => k,
            CoveredSize::Fitted if Pieces::new(graph.adjacency(), USUAL_K).has_large_block() => USUAL_K,
            CoveredSize::Fitted => {
                tracing::warn!("this graph has no large block, so the guard covers triggers of up to {SMALL_K} nodes");
                SMALL_K
            }
        };
        Guard { k, exact: self.exact }
    }
}

impl Guard {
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
    fn apply(&self, plan: &mut Plan, _: &Trainer, context: &Context) -> Result<(), ModelError> {
        let guard = self.fitted_to(&plan.set.graph);
        let view = guard.view(&plan.set.graph);
        if self.exact && 4 * view.adjacency().messages() < plan.set.graph.adjacency().messages() {
            tracing::warn!("the guard mutes most of this graph's messages: try defense.guard.exact=false");
        }
        if self.distil > 0.0 {
            teacher::distil(plan, &view, self.distil, &context.stage("the guard's teacher"))?;
        }
        plan.set.graph = view;
        plan.filter_at_inference(move |graph| guard.view(graph));
        Ok(())
    }

    fn needs(&self, workload: &Workload) -> Needs {
        if self.distil == 0.0 {
            return Needs::default();
        }
        // The victim also trains on the taught nodes, and on a copy of each labelled one.
        let added = Workload { nodes: workload.nodes / 2.0, stored_values: workload.stored_values / 2.0, ..*workload };
        added.network(workload.victim_layers, workload.victim_hidden)
    }
}

#[cfg(test)]
mod tests;
