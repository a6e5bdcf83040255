//! An [audit](cdca_defense::audit()) in the user's own names: as JSON and as a cleaned graph.

use cdca_defense::{Audit, Carrier, EVIDENCE_NEEDED, Reason, Suspect};
use cdca_graph::{Dataset, memory};
use cdca_models::Context;
use serde_json::{Value, json};

use crate::data::whole_number;
use crate::{Config, Data, EvalError, Registry, Settings};

/// The version of the JSON.
const FORMAT_VERSION: u32 = 1;

/// An audit together with the data set that it is about.
#[derive(Debug, Clone)]
pub struct Findings {
    /// The data set as it was read.
    pub dataset: Dataset,
    /// What was found in it.
    pub audit: Audit,
}

impl Findings {
    /// Audits `data` with its features normalised as a run would.
    pub fn new(data: &Data, context: &Context) -> Result<Self, EvalError> {
        let dataset = data.raw().clone();
        // A few copies of the features, and for each node a few rows of hidden states and of logits.
        let stored = dataset.graph.features().stored_values();
        let states = dataset.graph.nodes() * (256 + 8 * dataset.class_names.len());
        memory::ensure_fits(4 * (6 * stored + states) as u64, "this audit")?;
        let normalize = Config::resolve(&Registry::default(), &Settings::default(), &dataset)?.normalize;
        Ok(Self { audit: cdca_defense::audit(data.normalised(normalize), context)?, dataset })
    }

    /// `suspicious` or `clean`.
    pub fn verdict(&self) -> &'static str {
        if self.audit.backdoor().is_some() { "suspicious" } else { "clean" }
    }

    /// The verdict's grounds, in a few sentences.
    pub fn grounds(&self) -> Vec<String> {
        let Some(group) = self.audit.backdoor() else {
            let evidence = self.evidence();
            return vec![
                format!("No group of labels looks planted (evidence {evidence:.0}; {EVIDENCE_NEEDED} is suspicious)."),
                "That is no proof: a backdoor with a few hosts, or with true labels, can pass.".into(),
            ];
        };
        let (class, hosts) = (&self.dataset.class_names[group.class], group.nodes.len());
        let [rate, peer_rate] = [group.conflict_rate, group.peer_conflict_rate].map(|rate| 100.0 * rate);
        let cause = if group.carrier == Carrier::Neighbour { "a neighbour that argues" } else { "features that argue" };
        let flagged = self.audit.suspects.iter().filter(|suspect| suspect.flagged).count();
        vec![
            format!("The likely target class is {class}, and {flagged} nodes are flagged as hosts."),
            format!("{hosts} nodes with that label have {cause} for it unusually strongly."),
            format!(
                "Without that support {rate:.0}% of them look like another class, against {peer_rate:.0}% of their peers."
            ),
            format!("The evidence is {:.0}; {EVIDENCE_NEEDED} is suspicious.", group.evidence),
        ]
    }

    fn evidence(&self) -> f64 {
        self.audit.strongest.as_ref().map_or(0.0, |group| group.evidence)
    }

    /// The name of a node's class, if it has one.
    pub fn label(&self, node: usize) -> Option<&str> {
        self.dataset.labels[node].map(|class| self.dataset.class_names[class].as_str())
    }

    /// A suspect's reasons, each as a key and in words.
    pub fn reasons(&self, suspect: &Suspect) -> Vec<(&'static str, String)> {
        let name = |node| self.dataset.node_name(node);
        let effect = |flips| if flips { "flips it" } else { "argues for its label" };
        let worded = |reason: &Reason| match *reason {
            Reason::HangingPiece { nodes, flips } => {
                ("hanging_piece", format!("a hanging {nodes}-node piece {}", effect(flips)))
            }
            Reason::LoudNeighbour { neighbour, flips } => {
                ("loud_neighbour", format!("neighbour {} {}", name(neighbour), effect(flips)))
            }
            Reason::OwnFeatures { flips } => ("own_features", format!("its feature row {}", effect(flips))),
            Reason::LabelConflict { class } => {
                ("label_conflict", format!("otherwise it looks like class {}", self.dataset.class_names[class]))
            }
            Reason::Footprint { score } => ("footprint", format!("footprint {score:.0}")),
            Reason::Outlier { node, score } => ("outlier", format!("outlier score {score:.0} at node {}", name(node))),
        };
        suspect.reasons.iter().map(worded).collect()
    }

    /// A suspect's reasons on one line.
    pub fn explanation(&self, suspect: &Suspect) -> String {
        Vec::from_iter(self.reasons(suspect).into_iter().map(|(_, words)| words)).join("; ")
    }

    /// Everything that was found. A node or a class whose name is a whole number is written as a number.
    pub fn to_json(&self) -> Value {
        let node = |&node: &usize| number_or_text(&self.dataset.node_name(node));
        let suspects = self.audit.suspects.iter().map(|suspect| {
            let reasons = self.reasons(suspect).into_iter().map(|(kind, text)| json!({ "kind": kind, "text": text }));
            json!({
                "node": node(&suspect.node), "score": suspect.score, "flagged": suspect.flagged,
                "label": self.label(suspect.node).map(number_or_text),
                "trigger": Value::from_iter(suspect.trigger.iter().map(node)), "reasons": Value::from_iter(reasons),
            })
        });
        json!({
            "format_version": FORMAT_VERSION, "dataset": self.dataset.name, "synthetic": self.dataset.synthetic,
            "verdict": self.verdict(), "evidence": self.evidence(), "evidence_needed": EVIDENCE_NEEDED,
            "target_class": self.audit.backdoor().map(|group| number_or_text(&self.dataset.class_names[group.class])),
            "suspects": Value::from_iter(suspects),
        })
    }
}

fn number_or_text(name: &str) -> Value {
    whole_number(name).map_or_else(|| name.into(), Value::from)
}
