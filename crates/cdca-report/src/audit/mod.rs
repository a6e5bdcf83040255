//! The audit as one self-contained HTML page.

use cdca_defense::{AuditVerdict, Suspect};
use cdca_eval::Excerpt;
use cdca_eval::audit::Findings;
use minijinja::{Error, Value, context};

use crate::page::render;
use crate::sketch::{Mark, Tone, draw};

/// How many suspects get a picture.
const PICTURES: usize = 12;

/// The verdict, a picture of each top suspect, and the list of all.
pub fn page(findings: &Findings) -> Result<String, Error> {
    let mut suspects = Vec::new();
    for (rank, suspect) in findings.audit.suspects.iter().enumerate() {
        let picture = (rank < PICTURES).then(|| picture(findings, suspect)).transpose()?;
        suspects.push(context! {
            node => findings.dataset.node_name(suspect.node),
            label => findings.label(suspect.node),
            score => format!("{:.1}", suspect.score),
            flagged => suspect.flagged,
            reasons => findings.explanation(suspect),
            picture => picture.map(Value::from_safe_string),
        });
    }
    let tone = match findings.audit.verdict() {
        AuditVerdict::Clean => "good",
        AuditVerdict::Inconclusive => "unsure",
        AuditVerdict::Suspicious => "bad",
    };
    let values = context! {
        title => format!("Audit of {}", findings.dataset.name),
        synthetic => findings.dataset.synthetic,
        verdict => findings.verdict(),
        tone,
        grounds => findings.grounds().join(" "),
        heading => findings.suspects_heading(),
        suspects => Value::from_iter(suspects),
    };
    render(include_str!("page.html"), values)
}

fn picture(findings: &Findings, suspect: &Suspect) -> Result<String, Error> {
    let adjacency = findings.dataset.graph.adjacency();
    let in_trigger = |node| suspect.trigger.contains(&node);
    let excerpt = Excerpt::around(adjacency, suspect.node, in_trigger, |node| mark(findings, suspect, node));
    let legend = [
        (Tone::Foreign, "the suspected trigger"),
        (Tone::Alarm, "the suspect's label"),
        (Tone::Warning, "another label"),
        (Tone::Calm, "no label"),
    ];
    draw(&format!("Node {}", findings.dataset.node_name(suspect.node)), &excerpt, &legend)
}

fn mark(findings: &Findings, suspect: &Suspect, node: usize) -> Mark {
    let labels = &findings.dataset.labels;
    let tone = match labels[node] {
        _ if suspect.trigger.contains(&node) => Tone::Foreign,
        None => Tone::Calm,
        label if label == labels[suspect.node] => Tone::Alarm,
        Some(_) => Tone::Warning,
    };
    let name = findings.dataset.node_name(node);
    let label = findings.label(node).map_or("no label".into(), |label| format!("label {label}"));
    // A caption cites only the suspect and the neighbour where its trigger starts.
    let is_cited = node == suspect.node || suspect.trigger.first() == Some(&node);
    Mark { tone, outlined: node == suspect.node, tooltip: format!("{name}: {label}"), name: is_cited.then_some(name) }
}
