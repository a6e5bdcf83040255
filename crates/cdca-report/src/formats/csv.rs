//! A table as CSV, with numbers unrounded. An interval or a verdict's evidence gets a column of its own.

use std::io;

use cdca_graph::escape_cell;

use crate::document::{Cell, Table};

pub fn render(table: &Table) -> io::Result<Vec<u8>> {
    let mut columns = Vec::new();
    for (at, heading) in table.header.iter().enumerate() {
        let (main, lesser): (Vec<_>, Vec<_>) = table.column(at).map(fields).unzip();
        columns.push((text(&heading.key), main));
        let second_key = table.column(at).find_map(|cell| match cell {
            Cell::Mean(mean) => Some(mean.kind.key()),
            Cell::Verdict { .. } => Some("evidence"),
            _ => None,
        });
        columns.extend(second_key.map(|second| (text(&format!("{} {second}", heading.key)), lesser)));
    }
    let header = columns.iter().map(|(key, _)| key.clone()).collect();
    let row = |at: usize| columns.iter().map(|(_, fields)| fields[at].clone()).collect();
    records([header].into_iter().chain((0..table.rows.len()).map(row)))
}

pub fn records(rows: impl IntoIterator<Item = Vec<String>>) -> io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.into_iter().try_for_each(|row| writer.write_record(row))?;
    writer.into_inner().map_err(|error| error.into_error())
}

fn fields(cell: &Cell) -> (String, String) {
    match cell {
        Cell::Empty => Default::default(),
        Cell::Mean(mean) => (mean.value.to_string(), mean.spread.map(|spread| spread.to_string()).unwrap_or_default()),
        Cell::Name { full, .. } => (text(full), String::new()),
        _ => {
            let (main, lesser) = cell.parts();
            (text(&main), text(&lesser))
        }
    }
}

/// `none` is the name of a method here, and not a label that could be taken for a gap. A number is no formula.
pub fn text(text: &str) -> String {
    let is_harmless = text.is_empty() || text == "none" || text.parse().is_ok_and(f64::is_finite);
    if is_harmless { text.into() } else { escape_cell(text).into() }
}
