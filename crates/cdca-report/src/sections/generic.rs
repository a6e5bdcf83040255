//! The section for any other sweep, run or score.

use super::paper::MAIN;
use super::{Blocks, defenses, pictures};
use crate::document::Block;
use crate::results::{DATASET, DEFENSE, METHOD, Results, distinct};
use crate::tabulate::{Best, Column, Layout};
use cdca_eval::store::StoredSweep;

const PICTURES: usize = 3;
const LONGEST_ID: usize = 40;

/// The sweep's `place` in the report keeps its files apart from those of a sweep with a similar name.
pub fn section(place: usize, sweep: &StoredSweep, results: &Results) -> Blocks {
    let name = sweep.name.chars().take(LONGEST_ID).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' });
    let id = format!("{}-{}", place + 1, String::from_iter(name));

    let is_defended = results.0.iter().any(|series| series.fact(DEFENSE) != "none");
    let axes = sweep.cells.iter().flat_map(|cell| cell.axes.keys()).map(String::as_str);
    let axes = axes.filter(|axis| ![DEFENSE, "attack", "seed", "seeds"].contains(axis));
    let rows = distinct([DATASET].into_iter().chain(is_defended.then_some(DEFENSE)).chain(axes).chain([METHOD]));

    let metrics = results.0.iter().flat_map(|series| series.records[0].metrics.keys());
    let others = distinct(
        metrics.filter(|key| !MAIN.contains(&key.as_str()) && !cdca_eval::metrics::REMOVAL.contains(&key.as_str())),
    );
    let details = Layout::new(&rows, Column::each(others)).marking(Best::Nothing);
    let first_dataset = results.by(DATASET).swap_remove(0).1;
    let shown = Results(first_dataset.0.into_iter().take(PICTURES).collect());
    Ok(vec![
        Block::Table(Layout::new(&rows, Column::each(MAIN)).table(&id, "Success and damage", results)),
        Block::Folded(details.table(&format!("{id}-details"), "The other metrics", results)),
        Block::Folded(defenses::removal(&format!("{id}-removal"), results)),
        pictures::neighbourhoods(&id, &shown, &Vec::from_iter(rows[1..].iter().rev().copied()))?,
    ])
}
