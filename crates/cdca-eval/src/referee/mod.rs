//! The one place that holds every method to the same rules.
//!
//! It checks what an attack changes, in training and at test time, and counts what was really used. It hands defenses
//! and victims graphs whose node order says nothing.

mod foul;
mod shuffle;
mod subgraphs;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use cdca_attack::{Backdoor, FeatureMode, Labelling, Task, ThreatModel, TriggerForm};
use cdca_graph::{Graph, Overlay, Row, mask};
use serde::{Deserialize, Serialize};

pub use self::foul::Foul;
pub(crate) use self::shuffle::Shuffle;

/// How far rounding may carry a row's norm past the cap.
const CAP_TOLERANCE: f32 = 1.001;

/// What an attack really did to one graph.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// The nodes that it was to put a trigger on.
    pub hosts: usize,
    /// The labels that it added or changed.
    pub labels: usize,
    /// The nodes that it added.
    pub new_nodes: usize,
    /// The edges that it added.
    pub new_edges: usize,
    /// The original nodes whose features it rewrote.
    pub rewritten_rows: usize,
    /// The most new nodes that hang off one host.
    pub largest_trigger: usize,
    /// The most original nodes that one host's trigger is tied to.
    pub most_anchors: usize,
}

/// Holds an attack to the rules of its task, and to the threat model that it declares.
#[derive(Debug, Clone, Copy)]
pub struct Referee<'a> {
    /// The clean training set and the rules.
    pub task: &'a Task,
    /// What the attack claims to change.
    pub threat_model: ThreatModel,
}

impl Referee<'_> {
    /// Checks the changes to the training set.
    pub fn check_backdoor(&self, backdoor: &Backdoor) -> Result<Usage, Foul> {
        self.check_hosts(&backdoor.hosts)?;
        self.check_target_classes(backdoor)?;
        let labels = self.check_labels(backdoor)?;
        Ok(Usage { labels, ..self.check_triggers(&self.task.set().graph, &backdoor.hosts, &backdoor.overlay)? })
    }

    /// Checks an overlay that should put a trigger on each of `hosts` in `graph`, and change nothing else.
    pub fn check_triggers(&self, graph: &Graph, hosts: &[usize], overlay: &Overlay) -> Result<Usage, Foul> {
        check_shape(graph, overlay)?;
        let is_host = mask(graph.nodes(), hosts);
        let form = self.threat_model.trigger;
        if form != TriggerForm::Subgraph && (overlay.new_rows.rows() > 0 || !overlay.edges.is_empty()) {
            return Err(Foul::UndeclaredSubgraph);
        }
        if let Some(&node) = overlay.changed_nodes.iter().find(|&&node| !is_host[node]) {
            return Err(Foul::BystanderRewritten { node });
        }
        if form != TriggerForm::Features && !overlay.changed_nodes.is_empty() {
            return Err(Foul::UndeclaredRewrite);
        }
        self.check_rows(overlay)?;

        let largest = subgraphs::check(&self.task.rules, &is_host, hosts.len(), overlay)?;
        Ok(Usage {
            hosts: if form == TriggerForm::Absent { 0 } else { hosts.len() },
            labels: 0,
            new_nodes: overlay.new_rows.rows(),
            new_edges: new_edges(overlay).len(),
            rewritten_rows: HashSet::<&usize>::from_iter(&overlay.changed_nodes).len(),
            largest_trigger: largest.nodes,
            most_anchors: largest.anchors,
        })
    }

    fn check_hosts(&self, hosts: &[usize]) -> Result<(), Foul> {
        let set = self.task.set();
        let budget = if self.threat_model.trigger == TriggerForm::Absent { 0 } else { self.task.rules.budget };
        if hosts.len() > budget {
            return Err(Foul::TooManyHosts { hosts: hosts.len(), budget });
        }
        let mut is_taken = mask(set.graph.nodes(), &set.validation.nodes);
        for &node in hosts {
            if is_taken.get_mut(node).is_none_or(|is_taken| std::mem::replace(is_taken, true)) {
                return Err(Foul::BadHost { node });
            }
        }
        Ok(())
    }

    fn check_target_classes(&self, backdoor: &Backdoor) -> Result<(), Foul> {
        if !backdoor.triggers.contains_key(&self.task.target) {
            return Err(Foul::NoTrigger { class: self.task.target });
        }
        let beyond = backdoor.triggers.keys().find(|&&class| class >= self.task.set().classes);
        beyond.map_or(Ok(()), |&class| Err(Foul::NoSuchClass { class }))
    }

    /// Returns how many labels are new or different.
    fn check_labels(&self, backdoor: &Backdoor) -> Result<usize, Foul> {
        let known: HashMap<usize, usize> = self.task.set().labelled.iter().collect();
        let mut unlabelled_hosts: HashSet<usize> = backdoor.hosts.iter().copied().collect();
        let mut changed = 0;
        for (node, class) in backdoor.labels.iter() {
            if !unlabelled_hosts.remove(&node) {
                return Err(Foul::BystanderLabelled { node });
            }
            if known.get(&node) == Some(&class) {
                continue;
            }
            if self.threat_model.labels == Labelling::Clean {
                return Err(Foul::UndeclaredLabel { node });
            }
            if !backdoor.triggers.contains_key(&class) {
                return Err(Foul::NoTrigger { class });
            }
            changed += 1;
        }
        Ok(changed)
    }

    fn check_rows(&self, overlay: &Overlay) -> Result<(), Foul> {
        let set = self.task.set();
        let rules = &self.task.rules;
        let valid_rows = set.domain.test();
        if rules.features == FeatureMode::Valid && !overlay.written_rows().all(|row| valid_rows.admits(row)) {
            return Err(Foul::InvalidRow);
        }
        if rules.norm_cap > 0.0 {
            let largest = overlay.written_rows().map(Row::norm).fold(0.0, f32::max);
            let ratio = largest / Row::mean_norm(set.graph.features().rows());
            if ratio > CAP_TOLERANCE * rules.norm_cap as f32 {
                return Err(Foul::RowTooLarge { ratio, cap: rules.norm_cap });
            }
        }
        Ok(())
    }
}

/// An error unless every node that `overlay` names exists, and its rows are as wide as the graph's.
fn check_shape(graph: &Graph, overlay: &Overlay) -> Result<(), Foul> {
    let all_nodes = graph.nodes() + overlay.new_rows.rows();
    let mut ends = overlay.edges.iter().map(|&(a, b)| a.max(b));
    let missing = ends.find(|&node| node >= all_nodes).or(overlay
        .changed_nodes
        .iter()
        .copied()
        .find(|&node| node >= graph.nodes()));
    if let Some(node) = missing {
        return Err(Foul::NoSuchNode { node });
    }
    let features = graph.features().width();
    let misfit = overlay.written_rows().map(|row| row.values().len()).find(|&width| width != features);
    misfit.map_or(Ok(()), |width| Err(Foul::WrongWidth { width, features }))
}

/// The distinct edges of `overlay`, each with its smaller node first.
pub(crate) fn new_edges(overlay: &Overlay) -> HashSet<(usize, usize)> {
    overlay.edges.iter().filter(|(a, b)| a != b).map(|&(a, b)| (a.min(b), a.max(b))).collect()
}
