//! One target's neighbourhood under several attacks.

use cdca_eval::Neighbour;

use crate::ReportError;
use crate::document::{Block, Picture};
use crate::naming::{Naming, Style};
use crate::results::Results;
use crate::series::{ATTACK, DATASET};
use crate::sketch::{self, Mark, Tone};
use crate::table::{split_by_all, telling_apart};

const MOST_PICTURES: usize = 3;

const LEGEND: [(Tone, &str); 4] = [
    (Tone::Foreign, "trigger node"),
    (Tone::Alarm, "prediction changed to the target class"),
    (Tone::Warning, "prediction changed to another class"),
    (Tone::Calm, "prediction unchanged"),
];

/// For each data set, a picture of each of its first series.
pub fn neighbourhoods(id: &str, results: &Results, style: &Style) -> Result<Vec<Block>, ReportError> {
    let by_dataset = split_by_all(results, &[DATASET.into()], &[]);
    let of_dataset = |(at, mut results): (usize, Results)| {
        results.0.truncate(MOST_PICTURES);
        side_by_side(&format!("{id}-{}", at + 1), &results, style)
    };
    by_dataset.into_iter().enumerate().map(of_dataset).collect()
}

/// All at the first seed of the first series.
fn side_by_side(id: &str, results: &Results, style: &Style) -> Result<Block, ReportError> {
    let seed = results.0[0].runs[0].seed();
    let shown = telling_apart(results, vec![ATTACK.into()]);
    let naming = Naming::new(style, results, &shown);
    let mut pictures = Vec::new();
    for series in results.iter() {
        let Some(neighbourhood) = series.at_seed(seed).and_then(|run| run.record.neighbourhood.as_ref()) else {
            continue;
        };
        let marks = neighbourhood.excerpt.map(|node| mark(node.as_ref(), &neighbourhood.target_class));
        let svg = sketch::draw(&naming.phrase(series, &shown), &marks, &LEGEND)?;
        pictures.push(Picture { id: format!("{id}-{}", pictures.len() + 1), svg, pdf: None });
    }
    let caption = format!(
        "One target at seed {seed}, in the centre, and up to two hops around it. Nodes with a heavy outline carry a \
         trigger. The target is chosen from the split alone, before any attack. {}",
        naming.notes().join(" ")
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
