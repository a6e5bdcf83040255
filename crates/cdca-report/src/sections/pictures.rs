//! One target's neighbourhood under several attacks.

use crate::ReportError;
use crate::document::{Block, Picture};
use crate::results::{DATASET, Results};
use crate::sketch::{self, Mark, Tone};
use cdca_eval::Neighbour;

const LEGEND: [(Tone, &str); 4] = [
    (Tone::Foreign, "trigger node"),
    (Tone::Alarm, "prediction changed to the target class"),
    (Tone::Warning, "prediction changed to another class"),
    (Tone::Calm, "prediction unchanged"),
];

/// A picture for each series, all at the first seed of the first. `facts` name them.
pub fn neighbourhoods(id: &str, results: &Results, facts: &[&str]) -> Result<Block, ReportError> {
    let seed = results.first().map_or(0, |series| series.records[0].config.seed);
    let dataset = results.first().map(|series| series.shown(DATASET)).unwrap_or_default();
    let mut pictures = Vec::new();
    for series in &results.0 {
        let record = series.records.iter().find(|record| record.config.seed == seed);
        let Some(neighbourhood) = record.and_then(|record| record.neighbourhood.as_ref()) else { continue };
        let names = Vec::from_iter(facts.iter().map(|fact| series.shown(fact))).join(", ");
        let marks = neighbourhood.excerpt.map(|node| mark(node.as_ref(), &neighbourhood.target_class));
        let svg = sketch::draw(&format!("{names} on {dataset}"), &marks, &LEGEND)?;
        pictures.push(Picture { id: format!("{id}-{}", pictures.len() + 1), svg });
    }
    let caption = format!(
        "One target of {dataset} at seed {seed}, in the centre, and up to two hops around it. Nodes with a heavy \
         outline carry a trigger. The target is chosen from the split alone, before any attack."
    );
    Ok(Block::Figure { pictures, caption })
}

fn mark(node: Option<&Neighbour>, target_class: &str) -> Mark {
    let Some(Neighbour { name, is_target, class, before, after }) = node else {
        return Mark { tone: Tone::Foreign, outlined: false, tooltip: "trigger node".into(), name: None };
    };
    let tone = match after {
        _ if after == before => Tone::Calm,
        _ if after == target_class => Tone::Alarm,
        _ => Tone::Warning,
    };
    let class = class.as_deref().unwrap_or("unknown");
    let tooltip = format!("node {name}, class {class}: predicted {before} without triggers and {after} with them");
    Mark { tone, outlined: *is_target, tooltip, name: None }
}
