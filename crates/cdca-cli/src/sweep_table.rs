//! A first look at a sweep: one row for each config.

use cdca_eval::store::{StoredCell, StoredSweep};
use cdca_eval::summarise;
use comfy_table::Table;

use crate::result_table::{estimate, table};

const METRICS: [&str; 8] = [
    "asr",
    "flip_rate",
    "clean_model_flip_rate",
    "target_accuracy",
    "target_accuracy_untriggered",
    "ca",
    "asr_2",
    "neighbour_damage",
];

pub fn render(sweep: &StoredSweep) -> String {
    let synthetic =
        sweep.datasets.iter().filter(|data| data.synthetic).map(|data| format!(" ({} is synthetic)", data.name));
    let rows = if sweep.cells.is_empty() { datasets(sweep) } else { configs(sweep) };
    format!("{}{}\n{}", sweep.title, String::from_iter(synthetic), rows.trim_fmt())
}

fn datasets(sweep: &StoredSweep) -> Table {
    let mut rows = table(["data set", "nodes", "edges", "features", "classes", ""]);
    for data in &sweep.datasets {
        let counts = [data.nodes, data.edges, data.features, data.classes].map(|count| count.to_string());
        rows.add_row([data.name.clone()].into_iter().chain(counts));
    }
    rows
}

fn configs(sweep: &StoredSweep) -> Table {
    let [a, b, c, d, e, f, g, h] = METRICS;
    let mut rows = table(["config", a, b, c, d, e, f, g, h, "seeds"]);
    for cells in sweep.cells.chunk_by(|one, other| one.point == other.point) {
        let runs = Vec::from_iter(cells.iter().flat_map(|cell| &cell.result).map(|record| &record.metrics));
        let (seeds, summary) = (format!("{} of {}", runs.len(), cells.len()), summarise(runs));
        rows.add_row([name(&cells[0])].into_iter().chain(METRICS.map(|key| estimate(&summary, key))).chain([seeds]));
    }
    rows
}

fn name(cell: &StoredCell) -> String {
    let axes = cell.axes.iter().map(|(key, value)| match value.as_str() {
        Some(text) if !key.contains('.') => text.to_owned(),
        _ => format!("{key} = {value}"),
    });
    let parts = Vec::from_iter(cell.label.iter().cloned().chain(axes));
    if parts.is_empty() { cell.attack.clone() } else { parts.join(", ") }
}
