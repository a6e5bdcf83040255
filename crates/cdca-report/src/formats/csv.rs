//! A table as CSV, with numbers unrounded. An interval or a verdict's evidence gets a column of its own.

use std::io::{self, Write};

use cdca_graph::escape_cell;

use crate::document::{Cell, Table};

pub fn write(table: &Table, out: impl Write) -> io::Result<()> {
    let second_columns = Vec::from_iter((0..table.header.len()).map(|at| {
        table.column(at).find_map(|cell| match cell {
            Cell::Mean { .. } => Some("ci95"),
            Cell::Verdict { .. } => Some("evidence"),
            _ => None,
        })
    }));
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(table.header.iter().zip(&second_columns).flat_map(|(name, second)| {
        [Some(text(name)), second.map(|second| text(&format!("{name} {second}")))].into_iter().flatten()
    }))?;
    for row in &table.rows {
        let fields = row.iter().zip(&second_columns);
        writer.write_record(fields.flat_map(|(cell, second)| both(cell).into_iter().take(1 + second.iter().len())))?;
    }
    writer.flush()
}

fn both(cell: &Cell) -> [String; 2] {
    match cell {
        Cell::Mean { mean, ci95, .. } => [mean.to_string(), ci95.map(|ci95| ci95.to_string()).unwrap_or_default()],
        _ => <[String; 2]>::from(cell.parts()).map(|part| text(&part)),
    }
}

/// `none` is the name of an attack and of a defense here, and not a label that could be taken for a gap.
fn text(text: &str) -> String {
    if text.is_empty() || text == "none" { text.into() } else { escape_cell(text).into() }
}
