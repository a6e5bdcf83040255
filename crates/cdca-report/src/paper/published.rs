//! The baselines with their authors' settings, beside published figures.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::ReportError;
use crate::document::{Block, Cell, Heading};
use crate::naming::Style;
use crate::results::Results;
use crate::series::{ATTACK, DATASET, DEFENSE, METHOD};
use crate::table::TableLayout;

const METRICS: [&str; 5] = ["asr", "ca", "clean_model_flip_rate", "target_accuracy", "neighbour_damage"];
/// The columns that follow the measured figures.
const ADDED: [(&str, &str); 5] = [
    ("published asr", "Published success rate"),
    ("asr gap", "Gap in success rate"),
    ("published ca", "Published accuracy"),
    ("ca gap", "Gap in accuracy"),
    ("source", "Source"),
];

/// The contents of `published.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Published {
    sources: BTreeMap<String, String>,
    figures: Vec<PublishedRun>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PublishedRun {
    attack: String,
    dataset: String,
    defense: String,
    asr: f64,
    ca: f64,
    source: String,
}

pub fn blocks(id: &str, title: &str, results: &Results, style: &Style) -> Result<Vec<Block>, ReportError> {
    let Published { sources, figures } = toml::from_str(include_str!("published.toml"))?;
    let layout = TableLayout {
        id: id.into(),
        caption: "Measured and published figures".into(),
        rows: [DATASET, ATTACK, "attack.budget", DEFENSE].map(String::from).into(),
        metrics: METRICS.map(String::from).into(),
        ..TableLayout::default()
    };
    let (mut table, rows) = layout.table(title, results, style);
    table.header.extend(ADDED.map(|(key, words)| Heading { key: key.into(), words: words.into() }));
    for (cells, row) in table.rows.iter_mut().zip(rows) {
        let series = row.0[0];
        let names = [METHOD, DATASET, DEFENSE].map(|key| series.fact(key));
        let theirs = figures.iter().find(|run| [&run.attack, &run.dataset, &run.defense] == names);
        for (metric, published) in [("asr", theirs.map(|run| run.asr)), ("ca", theirs.map(|run| run.ca))] {
            let gap = series.estimate(metric).mean.zip(published).map(|(measured, published)| measured - published);
            cells.extend([Cell::number(published), Cell::number(gap)]);
        }
        cells.push(theirs.map_or(Cell::Empty, |run| Cell::text(&run.source)));
    }
    table.notes.extend(sources.iter().map(|(key, source)| format!("Source {key}: {source}")));
    Ok(vec![Block::Table(table)])
}
