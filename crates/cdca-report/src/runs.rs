//! `runs.csv`: a row for each seed of each config, for a user's own analysis.

use std::collections::BTreeSet;
use std::io;

use crate::formats::csv::{records, text};
use crate::results::distinct;
use crate::series::{ATTACK, DATASET, DEFENSE, SeedRun, Series, VERSIONS, VICTIM};

const LEADING: [&str; 14] = [
    "sweep",
    "label",
    "dataset",
    "attack",
    "defense",
    "victim",
    "seed",
    "departures",
    "synthetic",
    "data_hash",
    "build",
    "versions",
    "superseded",
    "caveat",
];

/// After the leading columns come the settings that some run or grid has changed, and then the metrics.
pub fn render(all: &[&Series]) -> io::Result<Vec<u8>> {
    let runs = || all.iter().flat_map(|series| &series.runs);
    let mut settings = BTreeSet::from_iter(all.iter().flat_map(|series| series.departures.keys()));
    settings.extend(runs().flat_map(|run| run.cell.axes.keys()));
    settings.retain(|key| !LEADING.contains(&key.as_str()) && *key != "seeds");
    let metrics = distinct(runs().flat_map(|run| run.record.metrics.keys()));

    let mut header = Vec::from(LEADING.map(String::from));
    header.extend(settings.iter().chain(&metrics).map(|key| text(key)));
    header.extend(["seconds", "not_measured"].map(String::from));
    let mut rows = vec![header];
    for (series, run) in all.iter().flat_map(|series| series.runs.iter().map(move |run| (series, run))) {
        let mut row = Vec::from(leading(series, run).map(|field| text(&field)));
        row.extend(settings.iter().map(|key| text(series.fact(key))));
        row.extend(metrics.iter().map(|key| number(run.record.metrics.get(*key).copied().flatten())));
        row.push(number(run.record.seconds.get("total").copied()));
        let lacking = metrics.iter().filter(|key| !run.record.metrics.contains_key(**key));
        row.push(Vec::from_iter(lacking.map(|key| key.as_str())).join(" "));
        rows.push(row);
    }
    records(rows)
}

fn leading(series: &Series, run: &SeedRun) -> [String; LEADING.len()] {
    let departures = series.departures.iter().map(|(key, value)| format!("{key} = {value}"));
    [
        run.sweep.name.clone(),
        series.label().unwrap_or_default().into(),
        series.fact(DATASET).into(),
        series.fact(ATTACK).into(),
        series.fact(DEFENSE).into(),
        series.fact(VICTIM).into(),
        run.seed().to_string(),
        Vec::from_iter(departures).join("; "),
        series.data().synthetic.to_string(),
        series.data().fingerprint.clone(),
        run.cell.build.clone(),
        series.fact(VERSIONS).into(),
        series.is_superseded.to_string(),
        run.record.caveat.clone().unwrap_or_default(),
    ]
}

fn number(value: Option<f64>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}
