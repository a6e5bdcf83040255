//! Why a graph in which no backdoor was found cannot be called clean either.

use cdca_graph::{Dataset, rings};

use super::evidence::{Carrier, Group, evidence_needed, evidence_of_a_win};
use super::foreign::ForeignRows;

/// Below this [predictability](super::Audit::predictability), it is normal for a label to differ from its surroundings.
pub(super) const LEAST_PREDICTABILITY: f64 = 0.35;
/// Evidence that a clean graph reaches with at most this chance is worth a doubt.
const DOUBT_LEVEL: f64 = 0.1;
/// Fewer foreign rows are stray errors.
const FEWEST_FOREIGN_ROWS: usize = 5;
/// A graph is only clean if a backdoor on this share of its nodes would be found, or on [`USUAL_HOSTS`] if those are fewer.
const USUAL_HOST_SHARE: f64 = 0.015;
const USUAL_HOSTS: usize = 40;

/// One reason for an inconclusive verdict.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub enum Doubt {
    /// Some voters for `class` stand out, but not enough to call them triggers.
    SomeEvidence { class: usize },
    /// This many [foreign rows](super::Oddity) lie within two hops of a label.
    ForeignRows { rows: usize },
    /// A node's neighbours say too little about its label for a planted one to stand out.
    UnpredictableLabels,
    /// A backdoor would only be found from `needed` hosts, and the `usual` one in a graph of this size has fewer.
    LowPower { needed: usize, usual: usize },
    /// This many labels were not tested, as their classes are too small or too many.
    UntestedLabels { labels: usize },
}

pub(super) fn some_evidence(groups: &[Group], classes: usize) -> Option<Doubt> {
    let strongest = groups.first()?;
    (strongest.evidence >= evidence_needed(classes, DOUBT_LEVEL))
        .then_some(Doubt::SomeEvidence { class: strongest.class })
}

pub(super) fn foreign_rows(dataset: &Dataset, foreign: &ForeignRows) -> Option<Doubt> {
    let labelled = Vec::from_iter((0..dataset.graph.nodes()).filter(|&node| dataset.labels[node].is_some()));
    let within_two_hops = rings(dataset.graph.adjacency(), &labelled, 3).concat();
    let rows = within_two_hops.into_iter().filter(|&node| foreign.contains(node)).count();
    (rows >= FEWEST_FOREIGN_ROWS).then_some(Doubt::ForeignRows { rows })
}

pub(super) fn unpredictable_labels(predictability: f64) -> Option<Doubt> {
    (predictability < LEAST_PREDICTABILITY).then_some(Doubt::UnpredictableLabels)
}

/// Counts the hosts that it takes to find triggers of ordinary rows, in the class where that is hardest.
pub(super) fn low_power(groups: &[Group], evidence_needed: f64, nodes: usize) -> Option<Doubt> {
    let chances = groups.iter().filter(|group| group.carrier == Carrier::Neighbour).map(|group| group.ordinary_chance);
    let needed = (evidence_needed / evidence_of_a_win(chances.reduce(f64::max)?)).ceil() as usize;
    let usual = ((USUAL_HOST_SHARE * nodes as f64) as usize).min(USUAL_HOSTS);
    (needed > usual).then_some(Doubt::LowPower { needed, usual })
}
