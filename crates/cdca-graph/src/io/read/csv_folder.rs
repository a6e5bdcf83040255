//! `nodes.csv` and `edges.csv`.

use std::path::Path;

use crate::io::cell::{MAY_BE_MISSING, MISSING, is_among};
use crate::io::read::node_rows::{CellRoles, Ids, NodeRows};
use crate::io::read::parts::{Parts, counted};
use crate::io::read::row_count::check_edge_count;
use crate::io::read::table::TextTable;
use crate::io::read::{Fault, ensure, entries, fault, parse_file, shown};
use crate::{Columns, LoadError};

const SOURCE: &[&str] = &["source", "src", "from"];
const TARGET: &[&str] = &["target", "dst", "to"];
const SPLIT_PARTS: [&[&str]; 3] = [&["train", "training"], &["validation", "valid", "val"], &["test", "testing"]];
const TOTALS: &[&str] = &["total", "totals", "total:", "grand total", "sum", "mean", "average"];

pub(super) fn read(folder: &Path, columns: &Columns) -> Result<Parts, LoadError> {
    let files = entries(folder).unwrap_or_default();
    let file = |name: &str| folder.join(files.iter().find(|file| file.eq_ignore_ascii_case(name)).map_or(name, |f| f));
    let (mut parts, ids) = parse_file(&file("nodes.csv"), |path| read_nodes(path, columns))?;
    parse_file(&file("edges.csv"), |path| read_edges(path, &ids, &mut parts))?;
    Ok(parts)
}

fn read_nodes(path: &Path, columns: &Columns) -> Result<(Parts, Ids), Fault> {
    let label_name = if columns.label.is_empty() { "label".to_owned() } else { columns.label.to_lowercase() };
    let mut table = TextTable::with_header(path, &[&["id"], &[&label_name]])?;
    let (id, label) = (required(&table, &["id"])?, required(&table, &[&label_name])?);
    let split_column = table.column(&["split"])?;
    let others = (0..table.header.len()).filter(|&at| at != id && at != label && Some(at) != split_column);
    let dropped = columns.drop.iter().map(|name| required(&table, &[&name.to_lowercase()]));
    let dropped: Vec<_> = dropped.collect::<Result<_, _>>()?;
    let others = others.filter(|at| !dropped.contains(at));
    let (unnamed, features): (Vec<_>, Vec<_>) = others.partition(|&at| is_unnamed(&table.header[at]));
    let features = features.into_iter().map(|at| (at, shown(&table.header[at]))).collect();
    let width = table.header.iter().rposition(|name| !is_unnamed(name)).map_or(0, |last| last + 1);
    // pandas and R put row numbers before the named columns.
    let first_named = table.header.iter().take_while(|name| is_unnamed(name)).count();

    let mut nodes = NodeRows::new(path, CellRoles { id, label, features }, table.separator)?;
    let mut split = [const { Vec::new() }; 3];
    table.for_each(|cells| {
        ensure!(cells.len() >= width, "has {} cells, but the header has {width}", cells.len());
        if let Some(at) = unnamed.iter().find(|&&at| at > first_named && !cells.get(at).is_empty()) {
            return Err(fault!("column {} holds a value, but has no name in the header", at + 1));
        }
        let is_total = is_among(cells.get(id), TOTALS) && cells.get(label).is_empty();
        ensure!(!is_total, "{} looks like a row of totals: delete it, or rename the node", shown(cells.get(id)));
        let node = nodes.push(&cells)?;
        if let Some(part) = split_column.map_or(Ok(None), |at| split_part(cells.get(at)))? {
            split[part].push(node);
        }
        Ok(())
    })?;
    let (mut parts, ids) = nodes.finish()?;
    parts.split = split_column.map(|_| split);
    parts.notes.extend(counted("Lines skipped above the header of nodes.csv", table.title_lines));
    parts.notes.extend(counted("Unnamed columns of nodes.csv not read", unnamed.len()));
    Ok((parts, ids))
}

fn read_edges(path: &Path, ids: &Ids, parts: &mut Parts) -> Result<(), Fault> {
    let mut table = TextTable::with_header(path, &[SOURCE, TARGET])?;
    let columns = [required(&table, SOURCE)?, required(&table, TARGET)?];
    check_edge_count(path)?;
    table.for_each(|cells| match ids.join(columns.map(|at| cells.get(at)), &mut parts.ends)? {
        Some("") => Err(fault!("an edge needs both a source and a target")),
        Some(unknown) => Err(fault!("nodes.csv has no node with the id {}", shown(unknown))),
        None => Ok(()),
    })?;
    parts.notes.extend(counted("Lines skipped above the header of edges.csv", table.title_lines));
    let unread = table.header.iter().enumerate().filter(|(at, name)| !columns.contains(at) && !name.is_empty());
    parts.notes.extend(unread.take(20).map(|(_, name)| format!("Column {} of edges.csv not read.", shown(name))));
    Ok(())
}

fn required(table: &TextTable, names: &[&str]) -> Result<usize, Fault> {
    table.column(names)?.ok_or_else(|| fault!("has no column {}", names[0]))
}

/// pandas gives a name to an unnamed column that it reads, and writes that name.
fn is_unnamed(name: &str) -> bool {
    name.is_empty() || name.starts_with("unnamed: ")
}

fn split_part(cell: &str) -> Result<Option<usize>, Fault> {
    let part = SPLIT_PARTS.iter().position(|names| is_among(cell, names));
    let is_gap = is_among(cell, MISSING) || is_among(cell, MAY_BE_MISSING) || is_among(cell, &["pool"]);
    ensure!(part.is_some() || is_gap, "the split {} is not train, validation, test or empty", shown(cell));
    Ok(part)
}
