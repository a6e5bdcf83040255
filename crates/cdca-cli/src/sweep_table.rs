//! A first look at a sweep: one row for each config.

use cdca_eval::store::StoredSweep;
use cdca_report::{Overview, ReportError};
use comfy_table::{CellAlignment, Table, presets};

/// The results that `build` has for `sweep`.
pub fn render(sweep: &StoredSweep, build: &str) -> Result<String, ReportError> {
    let Overview { title, header, name_columns, rows, caveat, notes } = Overview::of(sweep, build)?;
    let mut lines = Vec::from_iter(caveat);
    lines.push(title);
    if !rows.is_empty() {
        let mut table = Table::new();
        table.load_style(presets::NOTHING).set_header(header).add_rows(rows);
        table.column_iter_mut().skip(name_columns).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
        lines.push(table.trim_fmt());
    }
    lines.extend(notes);
    Ok(lines.join("\n"))
}
