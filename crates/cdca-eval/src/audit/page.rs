//! The audit as one self-contained HTML page.

use cdca_defense::Suspect;
use minijinja::{Error, Value, context};

use super::Findings;
use crate::Excerpt;
use crate::report::page::render;
use crate::report::sketch::{Mark, Tone, draw};

/// How many suspects get a picture.
const PICTURES: usize = 12;

impl Findings {
    /// The verdict, a picture of each top suspect, and the list of all.
    pub fn to_html(&self) -> Result<String, Error> {
        let suspects = self.audit.suspects.iter().enumerate().map(|(rank, suspect)| {
            let picture = (rank < PICTURES).then(|| self.picture(suspect)).transpose()?.map(Value::from_safe_string);
            let (node, score) = (self.dataset.node_name(suspect.node), format!("{:.1}", suspect.score));
            let (label, reasons) = (self.label(suspect.node), self.explanation(suspect));
            Ok(context! { node, label, score, reasons, picture, flagged => suspect.flagged })
        });
        let suspects = suspects.collect::<Result<Value, Error>>()?;
        let (title, synthetic) = (format!("Audit of {}", self.dataset.name), self.dataset.synthetic);
        let (verdict, grounds) = (self.verdict(), self.grounds().join(" "));
        render(include_str!("page.html"), context! { title, synthetic, verdict, grounds, suspects })
    }

    fn picture(&self, suspect: &Suspect) -> Result<String, Error> {
        let (labels, in_trigger) = (&self.dataset.labels, |node| suspect.trigger.contains(&node));
        let excerpt = Excerpt::around(self.dataset.graph.adjacency(), suspect.node, in_trigger, |node| {
            let tone = match labels[node] {
                _ if in_trigger(node) => Tone::Foreign,
                None => Tone::Calm,
                label if label == labels[suspect.node] => Tone::Alarm,
                Some(_) => Tone::Warning,
            };
            let label = self.label(node).map_or("no label".into(), |label| format!("label {label}"));
            Mark { tone, outlined: node == suspect.node, tooltip: format!("{}: {label}", self.dataset.node_name(node)) }
        });
        let legend = [
            (Tone::Foreign, "the suspected trigger"),
            (Tone::Alarm, "the suspect's label"),
            (Tone::Warning, "another label"),
            (Tone::Calm, "no label"),
        ];
        draw(&format!("Node {}", self.dataset.node_name(suspect.node)), &excerpt, &legend)
    }
}
