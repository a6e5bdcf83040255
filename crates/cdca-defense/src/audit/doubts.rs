//! Why a graph in which no backdoor was found cannot be called clean either.

use cdca_graph::{Dataset, rings};

use super::evidence::{Carrier, Group, evidence_needed, evidence_of_a_win};
use super::foreign::ForeignRows;

/// Below this [predictability](super::Audit::predictability), it is normal for a label to differ from its surroundings.
const LEAST_PREDICTABILITY: f64 = 0.35;
/// Evidence that a clean graph reaches with at most this chance is worth a doubt.
const DOUBT_LEVEL: f64 = 0.1;
/// Fewer foreign rows are stray errors.
const FEWEST_FOREIGN_ROWS: usize = 5;
/// Learned triggers often have this many times the median norm, so a graph is only clean if such a row would stand out.
const USUAL_TRIGGER_NORM: f32 = 10.0;
/// Fewer real nodes get into a group of triggers by chance.
const FEWEST_REAL_WINNERS: usize = 3;
/// A graph is only clean if a backdoor on this share of its nodes would be found, or on [`USUAL_HOSTS`] if those are fewer.
const USUAL_HOST_SHARE: f64 = 0.015;
const USUAL_HOSTS: usize = 40;

/// One reason for an inconclusive verdict.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub enum Doubt {
    /// Some voters for `class` stand out, but too little, or in a way that may be natural.
    SomeEvidence { class: usize },
    /// This many [foreign rows](super::Oddity) lie within two hops of a label.
    ForeignRows { rows: usize },
    /// Real rows differ so much in size that a trigger's would not stand out.
    UnevenRows,
    /// A node's neighbours say too little about its label for a planted one to stand out.
    UnpredictableLabels,
    /// A backdoor would only be found from `needed` hosts, and the `usual` one in a graph of this size has fewer.
    LowPower { needed: usize, usual: usize },
    /// This many labels were not tested, as their classes are too small or too many.
    UntestedLabels { labels: usize },
}

/// Whether the graph itself shows that such a group needs no attacker. Then its evidence only raises a doubt.
pub(super) fn may_be_natural(group: &Group, dataset: &Dataset, foreign: &ForeignRows, predictability: f64) -> bool {
    match group.carrier {
        // Where labels do not follow their surroundings, as in a parse tree, one neighbour may well decide a label.
        Carrier::Neighbour => predictability < LEAST_PREDICTABILITY || are_of_other_classes(group, dataset),
        // Outliers that have labels are real nodes, like the largest frauds, and may well say much about their neighbours.
        Carrier::ForeignNeighbour => {
            let outliers = foreign.nodes().filter(|&node| !foreign.is_impossible(node));
            outliers.filter(|&node| dataset.labels[node].is_some()).count() >= FEWEST_FOREIGN_ROWS
        }
        Carrier::Features => false,
    }
}

/// Whether the winners have a label of another class at least half as often as any node. Then they are real nodes that
/// decide their neighbours' class, as an atom may in a molecule. A trigger has no label, or that of the target class.
fn are_of_other_classes(group: &Group, dataset: &Dataset) -> bool {
    let is_of_another_class = |node: &usize| dataset.labels[*node].is_some_and(|class| class != group.class);
    let nodes = dataset.graph.nodes();
    let among_all = (0..nodes).filter(is_of_another_class).count();
    let among_winners = group.winners.iter().copied().filter(is_of_another_class).count();
    among_winners >= FEWEST_REAL_WINNERS && 2 * among_winners * nodes >= among_all * group.winners.len()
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

pub(super) fn uneven_rows(foreign: &ForeignRows) -> Option<Doubt> {
    (foreign.large_from > USUAL_TRIGGER_NORM).then_some(Doubt::UnevenRows)
}

pub(super) fn unpredictable_labels(predictability: f64) -> Option<Doubt> {
    (predictability < LEAST_PREDICTABILITY).then_some(Doubt::UnpredictableLabels)
}

/// Counts the hosts that it takes to find triggers of ordinary rows, in the class where that is hardest.
pub(super) fn low_power(groups: &[Group], evidence_needed: f64, dataset: &Dataset) -> Option<Doubt> {
    let sizes = dataset.class_sizes();
    let labels = sizes.iter().sum::<usize>() as f64;
    let hosts_needed = |group: &Group| {
        // A host that belongs to the target class anyway has no dispute to win.
        let share_of_other_classes = 1.0 - sizes[group.class] as f64 / labels;
        (evidence_needed / evidence_of_a_win(group.ordinary_chance) / share_of_other_classes).ceil() as usize
    };
    let needed = groups.iter().filter(|group| group.carrier == Carrier::Neighbour).map(hosts_needed).max()?;
    let usual = ((USUAL_HOST_SHARE * dataset.graph.nodes() as f64) as usize).min(USUAL_HOSTS);
    (needed > usual).then_some(Doubt::LowPower { needed, usual })
}
