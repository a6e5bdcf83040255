//! The audit, an extension of this project's: is this graph poisoned, towards which classes, and where?
//!
//! Each neighbour of a labelled node votes for a class (`votes`, `model`). A vote is disputed if the node looks like
//! another class without that voter, and it wins if it matches the label. Ordinary voters lose most disputes, and
//! triggers win them all. `evidence` tests for that at a stated level, with a separate test for rows that no real
//! node has (`foreign`). `doubts` says when finding nothing shows nothing.

mod classes;
mod doubts;
mod evidence;
mod foreign;
mod model;
mod piece;
mod suspects;
#[cfg(test)]
mod tests;
mod votes;

use std::collections::HashSet;

use cdca_graph::{Dataset, GivenSplit, Scaling, mask};
use cdca_models::{Context, ModelError, SettingError};

use self::classes::{MOST_CLASSES, TestedClasses};
pub use self::doubts::Doubt;
pub use self::evidence::{Carrier, FALSE_ALARM_LEVEL, Group};
use self::foreign::ForeignRows;
pub use self::foreign::Oddity;
use self::suspects::SuspectSearch;
pub use self::suspects::{Reason, Suspect};
use self::votes::{CastVote, Votes};

/// With fewer labels there is nothing to calibrate on.
const FEWEST_LABELS: usize = 30;

/// What [`audit`] concludes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AuditVerdict {
    /// No backdoor was found, and the tests had the power to find one of the usual size.
    Clean,
    /// No backdoor was found, but there are [doubts](Audit::doubts).
    Inconclusive,
    /// There are [backdoors](Audit::backdoors).
    Suspicious,
}

impl AuditVerdict {
    /// Its name in tables and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Clean => "clean",
            Self::Inconclusive => "inconclusive",
            Self::Suspicious => "suspicious",
        }
    }
}

/// What [`audit`] found.
#[derive(Debug, Clone, PartialEq)]
pub struct Audit {
    /// One group for each likely target class, the one with the most evidence first.
    pub backdoors: Vec<Group>,
    /// Why the graph cannot be called clean, if it has no backdoor.
    pub doubts: Vec<Doubt>,
    /// The group with the most evidence, however little that is.
    pub strongest: Option<Group>,
    /// The evidence from which a group is a backdoor, at the [`FALSE_ALARM_LEVEL`].
    pub evidence_needed: f64,
    /// How well a node's neighbours predict its label, as Cohen's κ: 0 is chance and 1 is always right.
    pub predictability: f64,
    /// The nodes whose rows are [unlike the graph's own](Oddity), in rising order.
    pub foreign_rows: Vec<usize>,
    /// The most suspect first. In a suspicious graph they are nodes of the target classes. In any other they are the
    /// labels that rest on one neighbour, or lie beside a foreign row.
    pub suspects: Vec<Suspect>,
}

/// Audits the labels of a data set. Give it the features as they were read, since scaling can hide a foreign row.
///
/// It draws nothing at random, so the context's seed has no effect.
pub fn audit(dataset: &Dataset, context: &Context) -> Result<Audit, ModelError> {
    check(dataset)?;
    let scaled = dataset.graph.scaled(Scaling::suited_to(dataset.graph.features()));
    let foreign = ForeignRows::of(dataset.graph.features(), scaled.features());
    let tested = TestedClasses::of(dataset);
    let classes = tested.originals.len();
    let votes = match classes {
        0 => Votes::default(),
        _ => Votes::collect(&scaled, &tested.labels, classes, &foreign, context)?,
    };
    let mut groups = evidence::groups(&votes, classes, &foreign, scaled.adjacency());
    for group in &mut groups {
        group.class = tested.originals[group.class];
    }

    let evidence_needed = evidence::evidence_needed(classes, FALSE_ALARM_LEVEL);
    let predictability = votes.predictability(classes);
    let mut backdoors: Vec<Group> = Vec::new();
    for group in groups.iter().take_while(|group| group.evidence >= evidence_needed) {
        let is_new_class = backdoors.iter().all(|stronger| stronger.class != group.class);
        if is_new_class && !doubts::may_be_natural(group, dataset, &foreign, predictability) {
            backdoors.push(group.clone());
        }
    }
    let doubts = [
        doubts::some_evidence(&groups, classes),
        doubts::foreign_rows(dataset, &foreign),
        tested.doubt,
        doubts::unpredictable_labels(predictability).filter(|_| classes > 0),
        doubts::low_power(&groups, evidence_needed, dataset),
        doubts::uneven_rows(&foreign),
    ];
    let doubts = if backdoors.is_empty() { doubts.into_iter().flatten().collect() } else { Vec::new() };

    let search = SuspectSearch { dataset, foreign: &foreign, classes: &tested.originals, backdoors: &backdoors };
    Ok(Audit {
        suspects: search.ranked(&votes),
        foreign_rows: foreign.nodes().collect(),
        strongest: groups.into_iter().next(),
        backdoors,
        doubts,
        evidence_needed,
        predictability,
    })
}

fn check(dataset: &Dataset) -> Result<(), ModelError> {
    dataset.check()?;
    let graph = &dataset.graph;
    let is_linked_label = |&node: &usize| dataset.labels[node].is_some() && graph.adjacency().degree(node) > 0;
    let linked = (0..graph.nodes()).filter(is_linked_label).count();
    let rule = format!("at least {FEWEST_LABELS} for an audit");
    SettingError::check(linked >= FEWEST_LABELS, "the number of labelled nodes with an edge", &rule, linked)?;

    let classes = dataset.class_sizes().into_iter().filter(|&size| size > 0).count();
    SettingError::check(classes > 1, "the number of classes", "at least 2 for an audit", classes)?;

    let has_features = graph.features().rows().flat_map(|row| row.entries()).next().is_some();
    Ok(SettingError::check(has_features, "the number of nodes with features", "at least 1 for an audit", 0)?)
}

impl Audit {
    /// About the most bytes that [`audit`] needs beside the data set.
    pub fn memory_needed(dataset: &Dataset) -> u64 {
        let graph = &dataset.graph;
        // Three copies of the features and of the edges, with a column and a value for each entry.
        let copies = 24 * (graph.features().stored_values() + graph.adjacency().messages());
        let scores = 32 * (graph.nodes() + graph.features().width()) * dataset.class_names.len().min(MOST_CLASSES);
        let votes = 2 * size_of::<CastVote>() * (graph.adjacency().messages() + graph.nodes());
        (copies + scores + votes) as u64
    }

    /// The conclusion.
    pub fn verdict(&self) -> AuditVerdict {
        if !self.backdoors.is_empty() {
            AuditVerdict::Suspicious
        } else if !self.doubts.is_empty() {
            AuditVerdict::Inconclusive
        } else {
            AuditVerdict::Clean
        }
    }

    /// The backdoor with the most evidence, if the graph is suspicious.
    pub fn backdoor(&self) -> Option<&Group> {
        self.backdoors.first()
    }

    /// The suspects that are taken for hosts. Only a suspicious graph has any.
    pub fn flagged(&self) -> impl Iterator<Item = &Suspect> {
        self.suspects.iter().filter(|suspect| suspect.flagged)
    }

    /// The audited data set without the labels of the flagged nodes, and without the edges to their triggers. A foreign
    /// row at or beside a flagged node loses all its edges. Unless the graph is suspicious, nothing changes.
    pub fn cleaned(&self, dataset: &Dataset) -> Dataset {
        let nodes = dataset.graph.nodes();
        let is_foreign = mask(nodes, &self.foreign_rows);
        let mut labels = dataset.labels.clone();
        let mut is_flagged = vec![false; nodes];
        let mut is_cut_off = vec![false; nodes];
        let mut cut = HashSet::new();
        for suspect in self.flagged() {
            let host = suspect.node;
            labels[host] = None;
            is_flagged[host] = true;
            cut.extend(suspect.trigger.iter().flat_map(|&node| [(host, node), (node, host)]));
            for node in dataset.graph.adjacency().neighbours(host).chain([host]) {
                is_cut_off[node] = is_foreign[node];
            }
        }
        let graph = dataset.graph.retain(|to, from| !is_cut_off[to] && !is_cut_off[from] && !cut.contains(&(to, from)));

        let kept = |part: &[usize]| part.iter().copied().filter(|&node| !is_flagged[node]).collect();
        let split = dataset.split.as_ref().map(|GivenSplit { train, validation, test }| GivenSplit {
            train: kept(train),
            validation: kept(validation),
            test: kept(test),
        });
        Dataset { graph, labels, split, ..dataset.clone() }
    }
}
