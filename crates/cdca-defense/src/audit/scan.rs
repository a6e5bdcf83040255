//! The search for a group of hosts: a scan over each class, each carrier and each size of group.

use std::collections::HashSet;

use super::witness::{Carrier, Hearing};

/// The log-likelihood ratio from which a graph is suspicious.
pub const EVIDENCE_NEEDED: f64 = 15.0;
/// A group is compared with twice its number of peers, and with at least this many.
const FEWEST_PEERS: usize = 40;
/// The share of the other classes' nodes that may be louder than the group's quietest.
const LOUDER_SHARE: f64 = 0.2;
/// How many times louder the group's median must be than that of the next nodes of its class.
const GAP: f32 = 1.5;
/// A group whose median is this many times its peers' is hardly natural, so its conflicts need not stand out as far.
const GLARING: f32 = 3.0;

/// The loudest nodes of one class.
#[derive(Debug, Clone, PartialEq)]
pub struct Group {
    /// Their label.
    pub class: usize,
    /// What is loud about them.
    pub carrier: Carrier,
    /// The nodes, the loudest first.
    pub nodes: Vec<usize>,
    /// The share of them whose label is contradicted once the carrier is silent.
    pub conflict_rate: f64,
    /// The same share among their peers, the loudest nodes of the other classes.
    pub peer_conflict_rate: f64,
    /// The log-likelihood ratio of two rates against one.
    pub evidence: f64,
}

impl Group {
    pub(super) fn is_convincing(&self) -> bool {
        self.evidence >= EVIDENCE_NEEDED
    }
}

/// The group with the most evidence among those that stand out at all.
pub(super) fn strongest(hearings: &[Hearing], classes: usize) -> Option<Group> {
    // Where most labels rest on the nodes' own features, as in a heterophilous graph, that is no sign of anything.
    let unsupported = hearings.iter().filter(|hearing| hearing.conflicts_without(Carrier::Features)).count();
    let is_telling = |&carrier: &Carrier| carrier == Carrier::Neighbour || 2 * unsupported < hearings.len();
    let groups = Carrier::ALL.into_iter().filter(is_telling).flat_map(|carrier| {
        let mut ranked = Vec::from_iter(hearings);
        ranked.sort_by(|a, b| b.of(carrier).loudness.total_cmp(&a.of(carrier).loudness));
        // A hub that speaks for many leaves is one witness, not many.
        let mut heard = HashSet::new();
        ranked.retain(|hearing| heard.insert((hearing.of(carrier).speaker, hearing.label)));
        (0..classes).filter_map(move |class| strongest_in(&ranked, class, carrier))
    });
    groups.max_by(|a, b| a.evidence.total_cmp(&b.evidence))
}

fn strongest_in(ranked: &[&Hearing], class: usize, carrier: Carrier) -> Option<Group> {
    let (own, others): (Vec<&Hearing>, Vec<&Hearing>) = ranked.iter().partition(|hearing| hearing.label == class);
    let loudness = |hearing: &Hearing| hearing.of(carrier).loudness;
    let floor = loudness(others.get((others.len() as f64 * LOUDER_SHARE) as usize)?).max(0.0);
    let [own_conflicts, other_conflicts] = [&own, &others].map(|hearings| running_conflicts(hearings, carrier));

    let candidates = (1..=own.partition_point(|&hearing| loudness(hearing) > floor)).filter_map(|size| {
        let window = (2 * size).max(FEWEST_PEERS);
        let peers = window.min(others.len());
        let (rate, peer_rate) = (own_conflicts[size] / size as f64, other_conflicts[peers] / peers as f64);
        let is_apart = own.get(size + window / 2).is_none_or(|next| loudness(own[size / 2]) >= GAP * loudness(next));
        // In a large graph any difference is significant, and where even the peers are often contradicted, classes
        // differ much by nature. So the difference must be large, and the larger the more the peers conflict.
        let is_glaring = loudness(own[size / 2]) >= GLARING * loudness(others[peers / 2]).max(1.0);
        let slope = match carrier {
            Carrier::Neighbour if is_glaring => 0.5,
            Carrier::Neighbour => 2.0,
            Carrier::Features => 4.0,
        };
        let stands_out = is_apart && rate >= 0.4 + slope * peer_rate;
        stands_out.then(|| (size, rate, peer_rate, likelihood_ratio([(rate, size as f64), (peer_rate, peers as f64)])))
    });
    let (size, conflict_rate, peer_conflict_rate, evidence) = candidates.max_by(|a, b| a.3.total_cmp(&b.3))?;
    let nodes = own[..size].iter().map(|hearing| hearing.node).collect();
    Some(Group { class, carrier, nodes, conflict_rate, peer_conflict_rate, evidence })
}

/// The number of conflicts among the first 0, 1, 2, … hearings.
fn running_conflicts(hearings: &[&Hearing], carrier: Carrier) -> Vec<f64> {
    let mut counts = vec![0.0];
    for hearing in hearings {
        counts.push(counts[counts.len() - 1] + f64::from(hearing.conflicts_without(carrier)));
    }
    counts
}

/// For two samples of `(rate, size)`: how much likelier they are with a rate each than with one rate, as a logarithm.
fn likelihood_ratio([(a, m), (b, n)]: [(f64, f64); 2]) -> f64 {
    let entropy = |rate: f64| [rate, 1.0 - rate].iter().filter(|&&p| p > 0.0).map(|p| -p * p.ln()).sum::<f64>();
    (m + n) * entropy((a * m + b * n) / (m + n)) - m * entropy(a) - n * entropy(b)
}

#[cfg(test)]
mod tests {
    use super::super::witness::Testimony;
    use super::*;

    /// 200 nodes of two classes, the quietest 60 contradicted, and 20 more of class 1 that are loud and contradicted.
    fn hearings(speaker_of_loud: impl Fn(usize) -> usize) -> Vec<Hearing> {
        let hearing = |node: usize| {
            let (label, loudness) = if node < 200 { (node % 2, node as f32 / 100.0) } else { (1, 9.0) };
            let speaker = if node < 200 { node } else { speaker_of_loud(node) };
            let neighbour =
                Testimony { speaker, loudness, without: if (60..200).contains(&node) { label } else { 1 - label } };
            let features = Testimony { speaker: node, loudness: 1.0, without: label };
            Hearing { node, label, predicted: label, testimonies: [neighbour, features] }
        };
        (0..220).map(hearing).collect()
    }

    #[test]
    fn the_loud_and_contradicted_nodes_are_the_group() {
        let group = strongest(&hearings(|node| node), 2).unwrap();
        assert_eq!((group.class, group.carrier, group.nodes), (1, Carrier::Neighbour, Vec::from_iter(200..220)));
        // 20 of 20 against 0 of 40.
        assert!((group.evidence - (20.0 * 3f64.ln() + 40.0 * 1.5f64.ln())).abs() < 1e-9);
    }

    #[test]
    fn quiet_conflicts_and_the_leaves_of_one_hub_do_not_convince() {
        assert_eq!(strongest(&hearings(|node| node)[..200], 2), None);
        assert!(!strongest(&hearings(|_| 999), 2).unwrap().is_convincing());
    }
}
