//! What the text formats share: nodes that come one to a line, with ids by which the edges name them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

use crate::io::cell::unescape_cell;
use crate::io::read::classes::TextLabels;
use crate::io::read::decimals::Decimals;
use crate::io::read::feature_rows::FeatureCollector;
use crate::io::read::parts::Parts;
use crate::io::read::row_count::check_rows;
use crate::io::read::table::Cells;
use crate::io::read::{Fault, ensure, fault, shown};
use crate::limits;
use crate::memory::{ensure_fits, grow};

/// About what the id, the label and their tables take for one node.
const BYTES_A_NODE: u64 = 160;

/// Where a line keeps what.
pub(super) struct CellRoles {
    pub id: usize,
    pub label: usize,
    /// With the name by which a message calls each.
    pub features: Vec<(usize, String)>,
}

/// Nodes as they are read.
pub(super) struct NodeRows {
    columns: CellRoles,
    ids: Ids,
    labels: TextLabels,
    features: FeatureCollector,
    decimals: Decimals,
    row: Vec<f32>,
}

/// The number and the line of each id.
pub(super) struct Ids(HashMap<String, (u32, u64)>);

impl NodeRows {
    /// `path` is the file that they will come from.
    pub fn new(path: &Path, columns: CellRoles, separator: u8) -> Result<Self, Fault> {
        let rows = check_rows(path, limits::NODES, BYTES_A_NODE)?;
        // The count is a little short, and one row more than expected would double the room.
        let rows = (rows + rows.div_ceil(1000)).min(limits::NODES.most);
        let (features, decimals) = (FeatureCollector::new(columns.features.len(), rows)?, Decimals::new(separator));
        Ok(Self { columns, ids: Ids(HashMap::new()), labels: TextLabels::default(), features, decimals, row: vec![] })
    }

    /// Adds a node, and returns its number.
    pub fn push(&mut self, cells: &Cells) -> Result<usize, Fault> {
        let (id, node) = (cells.get(self.columns.id), self.ids.0.len());
        ensure!(!id.is_empty(), "the id is empty");
        if limits::NODES.check(node + 1)?.is_power_of_two() {
            ensure_fits(BYTES_A_NODE * node as u64, "the list of nodes")?;
        }
        match self.ids.0.entry(canonical(id).into_owned()) {
            Entry::Occupied(first) => return Err(fault!("the id {} is in line {} too", shown(id), first.get().1)),
            Entry::Vacant(place) => place.insert((node as u32, cells.line)),
        };
        self.row.clear();
        for (column, name) in &self.columns.features {
            let value = self.decimals.parse(cells.get(*column), cells.line);
            self.row.push(value.map_err(|fault| fault.within(&format!("column {name}")))?);
        }
        self.features.extend(&self.row)?;
        self.labels.push(cells.get(self.columns.label), Some(cells.line))?;
        Ok(node)
    }

    /// A graph that has no edges yet, and the ids to find their ends by.
    pub fn finish(self) -> Result<(Parts, Ids), Fault> {
        ensure!(!self.ids.0.is_empty(), "has no nodes");
        self.decimals.finish()?;
        let mut names = vec![String::new(); self.ids.0.len()];
        self.ids.0.iter().for_each(|(id, &(node, _))| names[node as usize].clone_from(id));
        let (features, classes) = (self.features.finish()?, self.labels.finish()?);
        Ok((Parts { features, ends: vec![], classes, node_names: Some(names), split: None, notes: vec![] }, self.ids))
    }
}

impl Ids {
    /// Appends the edge between two ids to `ends`, or returns the id that no node has.
    pub fn join<'a>(&self, ids: [&'a str; 2], ends: &mut Vec<u32>) -> Result<Option<&'a str>, Fault> {
        match ids.map(|id| self.0.get(&*canonical(id)).map(|found| found.0).ok_or(id)) {
            [Ok(a), Ok(b)] => {
                limits::EDGES.check(ends.len() / 2 + 1)?;
                grow(ends, 2, 0, "the list of edges")?;
                ends.extend([a, b]);
                Ok(None)
            }
            [Err(unknown), _] | [_, Err(unknown)] => Ok(Some(unknown)),
        }
    }
}

/// Two files may spell one accented letter in two ways.
fn canonical(cell: &str) -> Cow<'_, str> {
    let id = unescape_cell(cell);
    if id.is_ascii() { id.into() } else { id.nfc().collect() }
}
