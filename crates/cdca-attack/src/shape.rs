use cdca_graph::Seed;
use cdca_models::OpenOverlay;
use rand::RngExt;

use crate::Rules;

/// How a subgraph trigger is wired. The trigger of host `i` is the nodes `graph nodes + i × size ..`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct TriggerShape {
    pub size: usize,
    anchors: usize,
    seed: Seed,
}

impl TriggerShape {
    pub fn new(rules: &Rules, seed: Seed) -> Self {
        Self { size: rules.size, anchors: rules.anchors, seed: seed.stream("anchors") }
    }

    /// The edges that may exist inside one trigger.
    pub fn pairs(size: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
        (0..size).flat_map(move |a| (a + 1..size).map(move |b| (a, b)))
    }

    /// Fixed edges from each trigger's node 0 to its anchors, and every inner pair as a soft edge.
    pub fn open_overlay(self, nodes: usize, hosts: &[usize]) -> OpenOverlay {
        let mut overlay = OpenOverlay { new_nodes: hosts.len() * self.size, ..OpenOverlay::default() };
        for (&host, first) in hosts.iter().zip((nodes..).step_by(self.size)) {
            let mut anchors = vec![host];
            let mut rng = Seed(self.seed.0.wrapping_add(host as u64)).rng();
            while anchors.len() < self.anchors.min(nodes) {
                let anchor = rng.random_range(0..nodes);
                if !anchors.contains(&anchor) {
                    anchors.push(anchor);
                }
            }
            overlay.fixed_edges.extend(anchors.into_iter().map(|anchor| (anchor, first)));
            overlay.soft_edges.extend(Self::pairs(self.size).map(|(a, b)| (first + a, first + b)));
        }
        overlay
    }
}

/// The fixed edges of an overlay, and those of its soft edges that are `present`.
pub(crate) fn edges_of(overlay: &OpenOverlay, present: impl IntoIterator<Item = bool>) -> Vec<(usize, usize)> {
    let inner = overlay.soft_edges.iter().zip(present).filter(|(_, present)| *present).map(|(edge, _)| edge);
    overlay.fixed_edges.iter().chain(inner).copied().collect()
}
