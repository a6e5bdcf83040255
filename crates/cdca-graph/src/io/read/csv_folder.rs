//! `nodes.csv` and `edges.csv`.

use std::path::Path;

use crate::io::cell::is_among;
use crate::io::columns::no_such_column;
use crate::io::read::decimals::Decimals;
use crate::io::read::edge_rows::EdgeRows;
use crate::io::read::node_columns::{NodeColumns, label_key};
use crate::io::read::node_ids::NodeIds;
use crate::io::read::node_rows::NodeRows;
use crate::io::read::parts::{Parts, SplitParts, counted};
use crate::io::read::row_count::check_edge_count;
use crate::io::read::row_numbers::drop_row_numbers;
use crate::io::read::table::TextTable;
use crate::io::read::{Fault, entries, fault, listed, parse_file, shown};
use crate::{Columns, LoadError};

const SOURCE: &[&str] = &["source", "src", "from"];
const TARGET: &[&str] = &["target", "dst", "to"];
/// Columns with these names often hold all of a node's features as one list.
const LISTS: &[&str] = &["feat", "feats", "feature", "features", "embedding"];

pub(super) fn read(folder: &Path, columns: &Columns) -> Result<Parts, LoadError> {
    let files = entries(folder).unwrap_or_default();
    let file = |name: &str| folder.join(files.iter().find(|file| file.eq_ignore_ascii_case(name)).map_or(name, |f| f));
    let (mut parts, ids) = parse_file(&file("nodes.csv"), |path| read_nodes(path, columns))?;
    parse_file(&file("edges.csv"), |path| read_edges(path, &ids, &mut parts))?;
    Ok(parts)
}

fn read_nodes(path: &Path, settings: &Columns) -> Result<(Parts, NodeIds), Fault> {
    let mut table = open_nodes(path, settings)?;
    let first = table.first_row().ok_or_else(|| fault!("has no nodes"))?;
    let columns = NodeColumns::new(&table, &first, settings)?;
    let may_hold_lists = table.separator == b',' || table.keys.iter().any(|key| is_among(key, LISTS));
    let mut nodes = NodeRows::new(path, columns.cell_roles(), Decimals::new(table.separator, may_hold_lists))?;
    let mut split = SplitParts::default();
    table.for_each(|cells| {
        let part = columns.check(&cells)?;
        let node = nodes.push(&cells)?;
        part.iter().for_each(|&part| split[part].push(node));
        Ok(())
    })?;
    let (mut parts, ids) = nodes.finish()?;
    parts.split = columns.has_split().then_some(split);
    parts.feature_names = Some(columns.names_of_features());
    parts.notes.extend(counted("Lines skipped above the header of nodes.csv", table.title_lines));
    parts.notes.extend(columns.notes());
    drop_row_numbers(&mut parts)?;
    if settings.label.is_empty() && table.keys.iter().any(|key| key == "timeset") {
        note_gephi_captions(&mut parts);
    }
    Ok((parts, ids))
}

fn open_nodes(path: &Path, settings: &Columns) -> Result<TextTable, Fault> {
    TextTable::with_header(path, &[&["id"], &[&label_key(settings)]]).map_err(|fault| {
        match TextTable::with_header(path, &[&["id"]]) {
            Ok(_) if settings.label.is_empty() => {
                fault.followed_by(". If another column holds the classes, name it with --set columns.label=NAME")
            }
            Ok(table) if !table.keys.contains(&label_key(settings)) => {
                no_such_column("columns.label", &settings.label, &table.header)
            }
            _ => fault,
        }
    })
}

/// Gephi always writes a column `Label`, for the caption that it draws, so the user has made no mistake.
fn note_gephi_captions(parts: &mut Parts) {
    parts.classes.is_declared = true;
    if 2 * parts.classes.names.len() > parts.classes.labels.len() {
        let advice = "Choose the column of classes with --set columns.label=NAME";
        parts.notes.push(format!("Gephi's column \"Label\" holds captions, and each counts as a class. {advice}."));
    }
}

fn read_edges(path: &Path, ids: &NodeIds, parts: &mut Parts) -> Result<(), Fault> {
    let mut table = TextTable::with_header(path, &[SOURCE, TARGET])?;
    let columns = [table.required(SOURCE)?, table.required(TARGET)?];
    check_edge_count(path)?;
    let nodes = parts.features.nodes();
    let mut edges = EdgeRows::new(ids, &mut parts.ends, |id: &str| Err(unknown_id(id, ids, nodes)));
    let reading = table.for_each(|cells| edges.push(columns.map(|at| cells.get(at)), cells.line));
    edges.finish(reading)?;
    parts.notes.extend(counted("Lines skipped above the header of edges.csv", table.title_lines));
    let unread = table.header.iter().enumerate().filter(|(at, name)| !columns.contains(at) && !name.is_empty());
    let unread = listed(unread.map(|(_, name)| shown(name)));
    parts.notes.extend(unread.map(|names| format!("Columns of edges.csv not read: {names}.")));
    Ok(())
}

fn unknown_id(id: &str, ids: &NodeIds, nodes: usize) -> Fault {
    if id.is_empty() {
        return fault!("an edge needs both a source and a target");
    }
    let hint = match id.parse() {
        Ok(0) if ids.find(&nodes.to_string()).is_some() => ": its ids count from 1, and these seem to count from 0",
        Ok(number) if number == nodes && ids.find("0").is_some() => {
            ": its ids count from 0, and these seem to count from 1"
        }
        _ => "",
    };
    fault!("nodes.csv has no node with the id {}{hint}", shown(id))
}
