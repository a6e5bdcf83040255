//! A first look at one sweep, as text for a terminal.

use std::collections::HashSet;
use std::slice;

use cdca_eval::store::{StoredCell, StoredSweep};

use crate::document::{Cell, Table};
use crate::naming::Style;
use crate::paper::PaperExperiment;
use crate::results::{Results, distinct};
use crate::sections::{counts, settings_that_vary, title_of};
use crate::series::{ATTACK, DATASET, series_of};
use crate::table::TableLayout;
use crate::{ReportError, ReportOptions, metric, printable};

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

/// A table with a row for each config, or for each data set of a sweep without runs. It has no control characters.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Overview {
    /// The sweep's title.
    pub title: String,
    /// The key of each column.
    pub header: Vec<String>,
    /// How many of the columns hold names. Numbers follow them.
    pub name_columns: usize,
    /// The text of each cell.
    pub rows: Vec<Vec<String>>,
    /// What must be read before the table: that its results show nothing.
    pub caveat: Option<String>,
    /// What the rows leave unsaid.
    pub notes: Vec<String>,
}

impl Overview {
    /// The results that `build` has for `sweep`. A note counts those of other builds.
    pub fn of(sweep: &StoredSweep, build: &str) -> Result<Self, ReportError> {
        let mut own = sweep.clone();
        own.cells.retain(|cell| cell.build == build);
        let options = ReportOptions::default();
        let style = Style::new(slice::from_ref(sweep), &options);
        let all = series_of([&own], false)?;
        let results = Results::latest(&all);
        let mut table = if sweep.cells.is_empty() {
            counts(slice::from_ref(sweep), &style)
        } else {
            configs(sweep, &results, &style)
        };

        let (title, warning) = title_of(sweep, &PaperExperiment::all()?)?;
        let superseded: usize = all.iter().filter(|series| series.is_superseded).map(|series| series.runs.len()).sum();
        let left_out =
            superseded + sweep.cells.iter().filter(|cell| cell.build != build && cell.result.is_ok()).count();
        table.notes.extend(warning);
        table.notes.extend(without_results(&own));
        table.notes.extend((left_out > 0).then(|| {
            format!(
                "Not counted: {left_out} stored runs of another build or version of a method. `cdca report` shows them."
            )
        }));
        let caveat = results.iter().any(|series| series.caveat().is_some()).then(|| table.notes.remove(0));
        Ok(Self {
            title: printable(&title),
            header: table.header.iter().map(|heading| printable(&heading.key)).collect(),
            name_columns: (0..table.header.len()).take_while(|&at| !table.is_numeric(at)).count(),
            rows: table.rows.iter().map(|row| row.iter().map(|cell| printable(&cell.plain())).collect()).collect(),
            caveat: caveat.as_deref().map(printable),
            notes: table.notes.iter().map(|note| printable(note)).collect(),
        })
    }
}

fn configs(sweep: &StoredSweep, results: &Results, style: &Style) -> Table {
    let rows = [DATASET.to_owned(), ATTACK.into()].into_iter().chain(settings_that_vary(results)).collect();
    let metrics = METRICS.into_iter().chain(metric::certified(results).first().copied()).map(String::from).collect();
    let layout = TableLayout { rows, metrics, ..TableLayout::default() };
    let (mut table, rows) = layout.table(&sweep.title, results, style);
    for (cells, row) in table.rows.iter_mut().zip(rows) {
        let runs = &row.0[0].runs;
        let points: HashSet<_> = runs.iter().map(|run| run.cell.point).collect();
        let asked = distinct(sweep.cells.iter().filter(|cell| points.contains(&cell.point)).map(|cell| cell.seed));
        cells.pop();
        cells.push(Cell::Text(format!("{} of {}", runs.len(), asked.len())));
    }
    table
}

/// A line for each data set on which some configs have no result at all.
fn without_results(sweep: &StoredSweep) -> Vec<String> {
    let points = sweep.cells.chunk_by(|one, other| one.point == other.point);
    let empty = points.filter(|cells| cells.iter().all(|cell| cell.result.is_err()));
    let empty: Vec<&StoredCell> = empty.map(|cells| &cells[0]).collect();
    let line = |dataset: &String| {
        let count = empty.iter().filter(|cell| cell.dataset == *dataset).count();
        format!("No result on {dataset} for {count} of the configs.")
    };
    distinct(empty.iter().map(|cell| &cell.dataset)).into_iter().map(line).collect()
}
