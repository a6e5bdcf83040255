//! The findings in words, for the table, the page and the JSON alike.

use cdca_defense::{AuditVerdict, Carrier, Doubt, FALSE_ALARM_LEVEL, Group, Oddity, Reason, Suspect};

use super::Findings;

impl Findings {
    /// The verdict's grounds, a sentence each.
    pub fn grounds(&self) -> Vec<String> {
        let threshold = format!(
            "A graph is suspicious from an evidence of {:.1}, which is set for 1 false alarm in {:.0} clean graphs.",
            self.audit.evidence_needed,
            FALSE_ALARM_LEVEL.recip()
        );
        match self.audit.verdict() {
            AuditVerdict::Clean => vec![
                format!("No group of labels looks planted (evidence {:.1}).", self.evidence()),
                threshold,
                "That is no proof: a backdoor with few hosts, or with true labels, can pass.".into(),
            ],
            AuditVerdict::Inconclusive => {
                let opening = "No backdoor was found, but the audit cannot rule one out.".to_string();
                [opening].into_iter().chain(self.doubts().into_iter().map(|(_, words)| words)).collect()
            }
            AuditVerdict::Suspicious => {
                self.audit.backdoors.iter().flat_map(|group| self.describe_backdoor(group)).chain([threshold]).collect()
            }
        }
    }

    fn describe_backdoor(&self, group: &Group) -> [String; 3] {
        let Group { class, voters, evidence, .. } = *group;
        let winners = group.winners.len();
        let what = match group.carrier {
            Carrier::Neighbour => "neighbours",
            Carrier::ForeignNeighbour => "neighbours with foreign feature rows",
            Carrier::Features => "impossible feature rows",
        };
        let ordinary = 100.0 * group.ordinary_chance;
        [
            format!(
                "A likely target class is {}, with {} nodes flagged as hosts.",
                self.class_name(class),
                self.flagged_in(class)
            ),
            format!("{voters} {what} argue for it at nodes that otherwise look like another class."),
            format!(
                "The label sides with {winners} of them, where {ordinary:.0}% would be ordinary (evidence {evidence:.1})."
            ),
        ]
    }

    /// Why the verdict is inconclusive, each as a key and in words.
    pub fn doubts(&self) -> Vec<(&'static str, String)> {
        self.audit.doubts.iter().map(|&doubt| self.describe_doubt(doubt)).collect()
    }

    fn describe_doubt(&self, doubt: Doubt) -> (&'static str, String) {
        match doubt {
            Doubt::SomeEvidence { class } => (
                "some_evidence",
                format!(
                    "Some labels of class {} look planted (evidence {:.1}).",
                    self.class_name(class),
                    self.evidence()
                ),
            ),
            Doubt::ForeignRows { rows } => (
                "foreign_rows",
                format!("{rows} feature rows near labelled nodes are unlike the graph's own, as a trigger's would be."),
            ),
            Doubt::UnevenRows => {
                ("uneven_rows", "Feature rows differ so much in size that a trigger's would not stand out.".into())
            }
            Doubt::UnpredictableLabels => (
                "unpredictable_labels",
                format!(
                    "Neighbours predict a label too poorly (kappa {:.2}) to tell a planted label from a true one.",
                    self.audit.predictability
                ),
            ),
            Doubt::LowPower { needed, usual } => (
                "low_power",
                format!(
                    "It takes {needed} hosts to find a backdoor here, and {usual} are usual in a graph of this size."
                ),
            ),
            Doubt::UntestedLabels { labels } => (
                "untested_labels",
                format!("{labels} labels were not tested, as their classes are too small or too many."),
            ),
        }
    }

    /// What the list of suspects holds under this verdict.
    pub fn suspects_heading(&self) -> &'static str {
        match self.audit.verdict() {
            AuditVerdict::Clean => "Labels that rest on one neighbour, as some do in every graph",
            AuditVerdict::Inconclusive => "Labels to check by hand",
            AuditVerdict::Suspicious => "Top suspects",
        }
    }

    /// A suspect's reasons, each as a key and in words.
    pub fn reasons(&self, suspect: &Suspect) -> Vec<(&'static str, String)> {
        suspect.reasons.iter().map(|&reason| self.describe_reason(reason)).collect()
    }

    fn describe_reason(&self, reason: Reason) -> (&'static str, String) {
        let effect = |flips| if flips { "flips it" } else { "argues for its label" };
        match reason {
            Reason::HangingPiece { nodes, flips } => {
                ("hanging_piece", format!("a hanging {nodes}-node piece {}", effect(flips)))
            }
            Reason::LoudNeighbour { neighbour, flips } => {
                ("loud_neighbour", format!("neighbour {} {}", self.dataset.node_name(neighbour), effect(flips)))
            }
            Reason::OwnFeatures { flips } => ("own_features", format!("its feature row {}", effect(flips))),
            Reason::LabelConflict { class } => {
                ("label_conflict", format!("otherwise it looks like class {}", self.class_name(class)))
            }
            Reason::ForeignRow { node, oddity } => {
                let kind = if oddity.is_impossible() { "impossible_row" } else { "outlier" };
                (kind, format!("the row of node {} {}", self.dataset.node_name(node), describe_oddity(oddity)))
            }
        }
    }

    /// A suspect's reasons on one line.
    pub fn explanation(&self, suspect: &Suspect) -> String {
        Vec::from_iter(self.reasons(suspect).into_iter().map(|(_, words)| words)).join("; ")
    }
}

fn describe_oddity(oddity: Oddity) -> &'static str {
    match oddity {
        Oddity::Negative => "has negative values",
        Oddity::Fractional => "has fractions",
        Oddity::Unscaled => "is not of length 1",
        Oddity::Large => "is far too large",
        Oddity::Dense => "has far too many non-zeros",
    }
}
