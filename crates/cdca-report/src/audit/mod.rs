//! The audit as one self-contained HTML page.

use cdca_defense::Suspect;
use minijinja::{Error, Value, context};

use crate::page::render;
use crate::sketch::{Mark, Tone, draw};
use cdca_eval::Excerpt;
use cdca_eval::audit::Findings;

/// How many suspects get a picture.
const PICTURES: usize = 12;

/// The verdict, a picture of each top suspect, and the list of all.
pub fn page(findings: &Findings) -> Result<String, Error> {
    let suspects = findings.audit.suspects.iter().enumerate().map(|(rank, suspect)| {
        let picture = (rank < PICTURES).then(|| picture(findings, suspect)).transpose()?.map(Value::from_safe_string);
        let (node, score) = (findings.dataset.node_name(suspect.node), format!("{:.1}", suspect.score));
        let (label, reasons) = (findings.label(suspect.node), findings.explanation(suspect));
        Ok(context! { node, label, score, reasons, picture, flagged => suspect.flagged })
    });
    let suspects = suspects.collect::<Result<Value, Error>>()?;
    let (title, synthetic) = (format!("Audit of {}", findings.dataset.name), findings.dataset.synthetic);
    let (verdict, grounds) = (findings.verdict(), findings.grounds().join(" "));
    render(include_str!("page.html"), context! { title, synthetic, verdict, grounds, suspects })
}

fn picture(findings: &Findings, suspect: &Suspect) -> Result<String, Error> {
    let (labels, in_trigger) = (&findings.dataset.labels, |node| suspect.trigger.contains(&node));
    let excerpt = Excerpt::around(findings.dataset.graph.adjacency(), suspect.node, in_trigger, |node| {
        let tone = match labels[node] {
            _ if in_trigger(node) => Tone::Foreign,
            None => Tone::Calm,
            label if label == labels[suspect.node] => Tone::Alarm,
            Some(_) => Tone::Warning,
        };
        let label = findings.label(node).map_or("no label".into(), |label| format!("label {label}"));
        Mark { tone, outlined: node == suspect.node, tooltip: format!("{}: {label}", findings.dataset.node_name(node)) }
    });
    let legend = [
        (Tone::Foreign, "the suspected trigger"),
        (Tone::Alarm, "the suspect's label"),
        (Tone::Warning, "another label"),
        (Tone::Calm, "no label"),
    ];
    draw(&format!("Node {}", findings.dataset.node_name(suspect.node)), &excerpt, &legend)
}
