//! Which new nodes hang off which host, whatever order an attack lists them in.

use std::collections::{BTreeSet, HashMap};

use cdca_attack::Rules;
use cdca_graph::Overlay;
use petgraph::unionfind::UnionFind;

use super::Foul;

/// The most nodes and the most anchors of any host's trigger.
#[derive(Debug, Default)]
pub(super) struct LargestTrigger {
    pub nodes: usize,
    pub anchors: usize,
}

/// Some new nodes, and the original nodes that they have edges to, in the order of those edges.
#[derive(Debug, Clone, Default)]
struct Subgraph {
    nodes: usize,
    anchors: Vec<usize>,
}

/// Holds the new nodes and edges of `overlay` to the size and the anchors of a trigger.
pub(super) fn check(rules: &Rules, is_host: &[bool], hosts: usize, overlay: &Overlay) -> Result<LargestTrigger, Foul> {
    let mut triggers: HashMap<usize, Subgraph> = HashMap::new();
    for part in connected_parts(is_host.len(), overlay)? {
        let Some(&first_anchor) = part.anchors.first() else {
            part.check(rules)?;
            continue;
        };
        // A part that is tied to several hosts counts for the first that has room for it.
        let joined = |host: usize| (host, triggers.get(&host).cloned().unwrap_or_default().joined(&part));
        let choices = Vec::from_iter(part.anchors.iter().copied().filter(|&anchor| is_host[anchor]).map(joined));
        let chosen = choices.iter().find(|(_, trigger)| trigger.check(rules).is_ok()).or(choices.first());
        let (host, trigger) = chosen.ok_or(Foul::BystanderAnchored { node: first_anchor })?;
        trigger.check(rules)?;
        triggers.insert(*host, trigger.clone());
    }
    // A learned trigger may leave some of its nodes unattached. They count too.
    if overlay.new_rows.rows() > hosts * rules.size {
        return Err(Foul::TooManyNodes { nodes: overlay.new_rows.rows(), hosts, size: rules.size });
    }
    Ok(LargestTrigger {
        nodes: triggers.values().map(|trigger| trigger.nodes).max().unwrap_or(0),
        anchors: triggers.values().map(Subgraph::distinct_anchors).max().unwrap_or(0),
    })
}

/// The new nodes, grouped by the edges among them. They are numbered from `originals`.
fn connected_parts(originals: usize, overlay: &Overlay) -> Result<Vec<Subgraph>, Foul> {
    let new_nodes = overlay.new_rows.rows();
    let mut groups = UnionFind::new(new_nodes);
    let mut ties = Vec::new();
    for (smaller, larger) in overlay.edges.iter().map(|&(a, b)| (a.min(b), a.max(b))) {
        match (smaller.checked_sub(originals), larger.checked_sub(originals)) {
            (Some(one), Some(other)) => _ = groups.union(one, other),
            (None, Some(new)) => ties.push((smaller, new)),
            (_, None) => return Err(Foul::OriginalsLinked(smaller, larger)),
        }
    }
    let group_of = groups.into_labeling();
    let mut parts = vec![Subgraph::default(); new_nodes];
    group_of.iter().for_each(|&group| parts[group].nodes += 1);
    ties.into_iter().for_each(|(anchor, new)| parts[group_of[new]].anchors.push(anchor));
    parts.retain(|part| part.nodes > 0);
    Ok(parts)
}

impl Subgraph {
    fn joined(mut self, other: &Self) -> Self {
        self.nodes += other.nodes;
        self.anchors.extend(&other.anchors);
        self
    }

    fn distinct_anchors(&self) -> usize {
        BTreeSet::from_iter(&self.anchors).len()
    }

    fn check(&self, rules: &Rules) -> Result<(), Foul> {
        if self.nodes > rules.size {
            return Err(Foul::TriggerTooLarge { nodes: self.nodes, size: rules.size });
        }
        match self.distinct_anchors() {
            anchors if anchors > rules.anchors => Err(Foul::TooManyAnchors { anchors, allowed: rules.anchors }),
            _ => Ok(()),
        }
    }
}
