//! The LINQS group's `NAME.content` and `NAME.cites` (Sen et al. 2008).

use std::path::Path;

use crate::LoadError;
use crate::io::read::decimals::Decimals;
use crate::io::read::edge_rows::EdgeRows;
use crate::io::read::node_ids::NodeIds;
use crate::io::read::node_rows::{CellRoles, NodeRows};
use crate::io::read::parts::{Parts, counted};
use crate::io::read::row_count::check_edge_count;
use crate::io::read::table::{Cells, TextTable};
use crate::io::read::{Fault, ensure, fault, parse_file};

/// Tabs as published, or spaces as some copies have them.
const SEPARATORS: &[u8] = b"\t ";

pub(super) fn read(folder: &Path, stem: &str) -> Result<Parts, LoadError> {
    let (mut parts, ids) = parse_file(&folder.join(format!("{stem}.content")), read_content)?;
    parse_file(&folder.join(format!("{stem}.cites")), |path| read_cites(path, &ids, &mut parts))?;
    Ok(parts)
}

fn read_content(path: &Path) -> Result<(Parts, NodeIds), Fault> {
    let mut table = TextTable::without_header(path, SEPARATORS)?;
    let first = table.first_row().ok_or_else(|| fault!("is empty"))?;
    let width = first.len();
    let roles = roles(&first).map_err(|fault| fault.at_line(first.line))?;
    let mut nodes = NodeRows::new(path, roles, Decimals::new(table.separator, false))?;
    table.for_each(|cells| {
        ensure!(cells.len() == width, "has {} cells, but the first line has {width}", cells.len());
        nodes.push(&cells).map(drop)
    })?;
    nodes.finish()
}

fn roles(first: &Cells) -> Result<CellRoles, Fault> {
    ensure!(first.len() >= 3, "expected an id, features and a class with tabs between them");
    let label = first.len() - 1;
    ensure!(!first.get(label).is_empty(), "ends in an empty cell, where the class should be");
    crate::limits::FEATURES.check(label - 1)?;
    let features = (1..label).map(|at| (at, (at + 1).to_string())).collect();
    Ok(CellRoles { id: 0, label, features, settings: None })
}

/// The published files cite papers that they do not hold, so such an edge is no error.
fn read_cites(path: &Path, ids: &NodeIds, parts: &mut Parts) -> Result<(), Fault> {
    check_edge_count(path)?;
    let mut dangling = 0;
    let mut edges = EdgeRows::new(ids, &mut parts.ends, |_: &str| {
        dangling += 1;
        Ok(())
    });
    let reading = TextTable::without_header(path, SEPARATORS)?.for_each(|cells| {
        let pair = [cells.get(0), cells.get(1)];
        ensure!(cells.len() == 2 && !pair.contains(&""), "expected two ids with a tab between them");
        edges.push(pair, cells.line)
    });
    edges.finish(reading)?;
    let kept = parts.ends.len() / 2;
    ensure!(kept + dangling > 0, "is empty");
    ensure!(dangling <= kept, "has {dangling} edges to ids without a row, and {kept} others: is it this set's file?");
    parts.notes.extend(counted("Edges dropped for an id without a row", dangling));
    Ok(())
}
