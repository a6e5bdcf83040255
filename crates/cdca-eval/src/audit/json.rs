//! The findings as JSON.

use cdca_defense::{Carrier, FALSE_ALARM_LEVEL, Group, Suspect};
use serde_json::{Value, json};

use super::Findings;
use cdca_graph::whole_number;

const FORMAT_VERSION: u32 = 2;

impl Findings {
    /// Everything that was found. A node or a class whose name is a whole number is written as a number.
    pub fn to_json(&self) -> Value {
        let audit = &self.audit;
        json!({
            "format_version": FORMAT_VERSION,
            "dataset": self.dataset.name,
            "synthetic": self.dataset.synthetic,
            "verdict": self.verdict(),
            "evidence": self.evidence(),
            "evidence_needed": audit.evidence_needed,
            "false_alarm_level": FALSE_ALARM_LEVEL,
            "predictability": audit.predictability,
            "foreign_rows": self.nodes_json(&audit.foreign_rows),
            "target_class": audit.backdoor().map(|group| number_or_text(self.class_name(group.class))),
            "backdoors": Value::from_iter(audit.backdoors.iter().map(|group| self.backdoor_json(group))),
            "doubts": kinds_and_texts(self.doubts()),
            "suspects": Value::from_iter(audit.suspects.iter().map(|suspect| self.suspect_json(suspect))),
        })
    }

    fn backdoor_json(&self, group: &Group) -> Value {
        let carrier = match group.carrier {
            Carrier::Neighbour => "neighbour",
            Carrier::ForeignNeighbour => "foreign_neighbour",
            Carrier::Features => "own_features",
        };
        json!({
            "target_class": number_or_text(self.class_name(group.class)),
            "carrier": carrier,
            "evidence": group.evidence,
            "voters": group.voters,
            "winners": group.winners.len(),
            "ordinary_chance": group.ordinary_chance,
            "flagged": self.flagged_in(group.class),
        })
    }

    fn suspect_json(&self, suspect: &Suspect) -> Value {
        json!({
            "node": number_or_text(&self.dataset.node_name(suspect.node)),
            "label": self.label(suspect.node).map(number_or_text),
            "score": suspect.score,
            "flagged": suspect.flagged,
            "trigger": self.nodes_json(&suspect.trigger),
            "reasons": kinds_and_texts(self.reasons(suspect)),
        })
    }

    fn nodes_json(&self, nodes: &[usize]) -> Value {
        nodes.iter().map(|&node| number_or_text(&self.dataset.node_name(node))).collect()
    }
}

fn kinds_and_texts(pairs: Vec<(&str, String)>) -> Value {
    pairs.into_iter().map(|(kind, text)| json!({ "kind": kind, "text": text })).collect()
}

fn number_or_text(name: &str) -> Value {
    whole_number(name).map_or_else(|| name.into(), Value::from)
}
