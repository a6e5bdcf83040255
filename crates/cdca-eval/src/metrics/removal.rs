//! How well a defense's removals fit the poison in the training graph.

use std::collections::HashSet;

use cdca_defense::Defended;

use super::Measurements;
use crate::Poisoning;
use crate::referee::new_edges;

/// The keys of the precision and recall of a defense.
pub const REMOVAL: [&str; 6] =
    ["edge_precision", "edge_recall", "node_precision", "node_recall", "host_precision", "host_recall"];

/// Compares what `defended` cut and flagged with the attack's own list of changes.
///
/// An edge counts as cut if either direction is gone.
pub(crate) fn removal(poisoning: &Poisoning, defended: &Defended) -> Measurements {
    let given = poisoning.training.graph.adjacency();
    let kept = defended.cleaned.graph.adjacency();
    let overlay = &poisoning.backdoor.overlay;
    let poison_edges = new_edges(overlay);
    let is_cut = |&(a, b): &(usize, usize)| !(kept.receives(a, b) && kept.receives(b, a));
    let cut = if given == kept { Vec::new() } else { given.edges().filter(is_cut).collect() };

    let hosts: HashSet<usize> = poisoning.backdoor.hosts.iter().copied().collect();
    let trigger_nodes = given.nodes() - overlay.new_rows.rows()..given.nodes();
    let is_flagged = |node: usize| defended.flagged.binary_search(&node).is_ok();
    let flagged_originals = defended.flagged.iter().filter(|node| !trigger_nodes.contains(node));

    let mut measured = Measurements::default();
    measured.rate("edge_precision", cut.iter().map(|edge| poison_edges.contains(edge)));
    measured.rate("edge_recall", poison_edges.iter().map(is_cut));
    measured.rate(
        "node_precision",
        defended.flagged.iter().map(|node| hosts.contains(node) || trigger_nodes.contains(node)),
    );
    measured.rate("node_recall", hosts.iter().copied().chain(trigger_nodes.clone()).map(is_flagged));
    measured.rate("host_precision", flagged_originals.map(|node| hosts.contains(node)));
    measured.rate("host_recall", hosts.iter().copied().map(is_flagged));
    measured
}
