//! How well a defense's removals fit the poison in the training graph.

use std::collections::HashSet;

use cdca_defense::Defended;

use super::{Metrics, named, percent};
use crate::Poisoning;

/// The keys of the precision and recall of a defense.
pub const REMOVAL: [&str; 6] =
    ["edge_precision", "edge_recall", "node_precision", "node_recall", "host_precision", "host_recall"];

/// An edge is poison if it touches a trigger node, and counts as removed if either direction is gone.
/// A node is poison if it is a host or a trigger node. Trigger nodes are numbered from `clean_nodes`.
pub(crate) fn removal(clean_nodes: usize, poisoning: &Poisoning, defended: &Defended) -> Metrics {
    let (given, kept) = (poisoning.training.graph.adjacency(), defended.cleaned.graph.adjacency());
    let is_poison_edge = |&(_, larger): &(usize, usize)| larger >= clean_nodes;
    let is_changed = given != kept;
    let is_removed = |&(a, b): &(usize, usize)| is_changed && !(kept.receives(a, b) && kept.receives(b, a));
    let poison: HashSet<usize> = poisoning.backdoor.hosts.iter().copied().chain(clean_nodes..given.nodes()).collect();
    let [edge_precision, edge_recall, node_precision, node_recall, host_precision, host_recall] = REMOVAL;
    let flagged_originals = defended.flagged.iter().filter(|&&node| node < clean_nodes);
    let is_flagged = |node: &usize| defended.flagged.binary_search(node).is_ok();
    named([
        (edge_precision, percent(given.edges().filter(is_removed).map(|edge| is_poison_edge(&edge)))),
        (edge_recall, percent(given.edges().filter(is_poison_edge).map(|edge| is_removed(&edge)))),
        (node_precision, percent(defended.flagged.iter().map(|node| poison.contains(node)))),
        (node_recall, percent(poison.iter().map(is_flagged))),
        (host_precision, percent(flagged_originals.map(|node| poison.contains(node)))),
        (host_recall, percent(poisoning.backdoor.hosts.iter().map(is_flagged))),
    ])
}
