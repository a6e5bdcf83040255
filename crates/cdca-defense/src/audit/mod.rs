//! The audit, an extension of this project's: is this graph poisoned, towards which class, and where?
//!
//! A backdoor leaves a group of nodes with one label that something argues for louder than usual, and that the rest of
//! the graph contradicts. In a clean graph the labels with the loudest support are the least contradicted.

mod reasons;
mod scan;
mod witness;

use cdca_graph::{Dataset, GivenSplit, Labels, mask};
use cdca_models::{Context, ModelError, SettingError};

use self::reasons::Clues;
pub use self::reasons::Reason;
pub use self::scan::{EVIDENCE_NEEDED, Group};
pub use self::witness::Carrier;
use self::witness::{Hearing, hear, rescaled};
use crate::statistics::{quantile, robust_z};

/// With fewer labels, no group could gather enough evidence.
const FEWEST_LABELS: usize = 30;
/// The list of suspects is this long, or three times as long as the group.
const SUSPECTS: usize = 100;

/// What [`audit`] found.
#[derive(Debug, Clone, PartialEq)]
pub struct Audit {
    /// The group that looks most like the hosts of a backdoor, however weak its evidence.
    pub strongest: Option<Group>,
    /// The most suspect first. In a suspicious graph they are nodes of the target class, and in a clean one the
    /// labels that lean most on one neighbour or on their own features.
    pub suspects: Vec<Suspect>,
}

/// A labelled node that may host a trigger.
#[derive(Debug, Clone, PartialEq)]
pub struct Suspect {
    /// The node.
    pub node: usize,
    /// The loudness of its carrier in robust standard deviations, plus 1 if its label is contradicted without it.
    pub score: f32,
    /// Whether it is taken for a host, so that [`Audit::cleaned`] disarms it.
    pub flagged: bool,
    /// The nodes that would be its trigger: a hanging piece or one neighbour, that neighbour first, or none.
    pub trigger: Vec<usize>,
    /// What speaks against it.
    pub reasons: Vec<Reason>,
}

/// Audits the labels of a data set, whose features should be normalised as they will be for training.
pub fn audit(dataset: &Dataset, context: &Context) -> Result<Audit, ModelError> {
    dataset.check()?;
    let labels: Labels = dataset.labels.iter().enumerate().filter_map(|(node, &label)| Some((node, label?))).collect();
    let linked = labels.nodes.iter().filter(|&&node| dataset.graph.adjacency().degree(node) > 0).count();
    let (what, rule) = ("the number of labelled nodes with an edge", format!("at least {FEWEST_LABELS} for an audit"));
    SettingError::check(linked >= FEWEST_LABELS, what, &rule, linked)?;
    let classes = dataset.class_sizes().into_iter().filter(|&size| size > 0).count();
    SettingError::check(classes > 1, "the number of classes", "at least 2 for an audit", classes)?;

    // At a usual norm of 1, one short recipe trains on any features.
    let mut norms = Vec::from_iter(dataset.graph.features().rows().map(|row| row.norm()).filter(|&norm| norm > 0.0));
    SettingError::check(!norms.is_empty(), "the number of nodes with features", "at least 1 for an audit", 0)?;
    let usual_norm = quantile(&mut norms, 0.5);
    let graph = rescaled(&dataset.graph, |_| usual_norm.recip())?;

    let (hearings, network) = hear(&graph, &labels, dataset.class_names.len(), context)?;
    let strongest = scan::strongest(&hearings, dataset.class_names.len());
    let (hosts, clues) = (strongest.as_ref().filter(|group| group.is_convincing()), Clues::new(&network, &graph)?);
    let suspects = ranked(&hearings, hosts).into_iter().map(|(score, hearing, carrier)| {
        let (trigger, reasons) = clues.about(hearing, carrier);
        let flagged = hosts.is_some_and(|hosts| hosts.nodes.contains(&hearing.node) || hearing.hinges_on(carrier));
        Suspect { node: hearing.node, score, flagged, trigger, reasons }
    });
    Ok(Audit { suspects: suspects.collect(), strongest })
}

/// The suspects with their scores and carriers, the highest score first.
fn ranked<'a>(hearings: &'a [Hearing], hosts: Option<&Group>) -> Vec<(f32, &'a Hearing, Carrier)> {
    let mut ranked = Vec::new();
    for carrier in Carrier::ALL {
        let loudness = Vec::from_iter(hearings.iter().map(|hearing| hearing.of(carrier).loudness));
        for (hearing, z) in hearings.iter().zip(robust_z(&loudness, 0.01)) {
            let fits = |hosts: &Group| (hosts.class, hosts.carrier) == (hearing.label, carrier);
            if hosts.map_or(hearing.hinges_on(carrier), fits) {
                ranked.push((z + f32::from(hearing.conflicts_without(carrier)), hearing, carrier));
            }
        }
    }
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut listed = std::collections::HashSet::new();
    ranked.retain(|(_, hearing, _)| listed.insert(hearing.node));
    ranked.truncate(hosts.map_or(0, |hosts| 3 * hosts.nodes.len()).max(SUSPECTS));
    ranked
}

impl Audit {
    /// The likely hosts and their target class if the graph is suspicious, and `None` if it is clean.
    pub fn backdoor(&self) -> Option<&Group> {
        self.strongest.as_ref().filter(|group| group.is_convincing())
    }

    /// The audited data set without the labels of the flagged nodes, and without the edges to their triggers.
    pub fn cleaned(&self, dataset: &Dataset) -> Dataset {
        let (mut labels, mut cut) = (dataset.labels.clone(), vec![None; dataset.graph.nodes()]);
        let flagged = self.suspects.iter().filter(|suspect| suspect.flagged);
        for suspect in flagged.clone() {
            (labels[suspect.node], cut[suspect.node]) = (None, Some(&suspect.trigger));
        }
        let is_cut = |host: usize, other| cut[host].is_some_and(|trigger| trigger.contains(&other));
        let graph = dataset.graph.retain(|to, from| !is_cut(to, from) && !is_cut(from, to));

        let is_flagged = mask(graph.nodes(), &Vec::from_iter(flagged.map(|suspect| suspect.node)));
        let kept = |part: &[usize]| part.iter().copied().filter(|&node| !is_flagged[node]).collect();
        let split = dataset.split.as_ref().map(|GivenSplit { train, validation, test }| GivenSplit {
            train: kept(train),
            validation: kept(validation),
            test: kept(test),
        });
        Dataset { graph, labels, split, ..dataset.clone() }
    }
}
