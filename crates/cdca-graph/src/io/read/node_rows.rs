//! What the text formats share: nodes that come one to a line, with ids by which the edges name them.

use std::collections::HashSet;
use std::path::Path;

use crate::io::read::classes::written_number;
use crate::io::read::decimals::{Decimals, is_list, is_number};
use crate::io::read::feature_rows::FeatureCollector;
use crate::io::read::node_ids::{NodeIds, canonical};
use crate::io::read::other_formats::Recipe;
use crate::io::read::parts::Parts;
use crate::io::read::row_count::check_rows;
use crate::io::read::table::Cells;
use crate::io::read::text_labels::TextLabels;
use crate::io::read::{Fault, ensure, fault, shown};
use crate::memory::ensure_fits;
use crate::{Columns, limits};

/// About what the id, the label and their tables take for one node.
const BYTES_A_NODE: u64 = 160;

/// Where a line keeps what.
pub(super) struct CellRoles {
    pub id: usize,
    pub label: usize,
    /// With the name of each.
    pub features: Vec<(usize, String)>,
    /// The user's settings, if they can leave a column out.
    pub settings: Option<Columns>,
}

/// Nodes as they are read.
pub(super) struct NodeRows {
    roles: CellRoles,
    ids: NodeIds,
    names: Vec<String>,
    lines: Vec<u64>,
    labels: TextLabels,
    features: FeatureCollector,
    decimals: Decimals,
    row: Vec<f32>,
}

impl NodeRows {
    /// `path` is the file that they will come from.
    pub fn new(path: &Path, roles: CellRoles, decimals: Decimals) -> Result<Self, Fault> {
        let rows = check_rows(path, limits::NODES, BYTES_A_NODE)?;
        // The count is a little short, and one row more than expected would double the room.
        let rows = (rows + rows.div_ceil(1000)).min(limits::NODES.most);
        Ok(Self {
            features: FeatureCollector::new(roles.features.len(), rows)?,
            roles,
            ids: NodeIds::expecting(rows),
            names: Vec::new(),
            lines: Vec::new(),
            labels: TextLabels::default(),
            decimals,
            row: Vec::new(),
        })
    }

    /// Adds a node, and returns its number.
    pub fn push(&mut self, cells: &Cells) -> Result<usize, Fault> {
        let node = self.push_id(cells.get(self.roles.id), cells.line)?;
        self.row.clear();
        for (column, name) in &self.roles.features {
            match self.decimals.parse(cells.get(*column), cells.line) {
                Ok(value) => self.row.push(value),
                Err(fault) => {
                    return Err(fault
                        .within(&format!("column {}", shown(name)))
                        .followed_by(&self.remedy(cells, *column)));
                }
            }
        }
        self.features.extend(&self.row)?;
        self.labels.push(cells.get(self.roles.label), Some(cells.line))?;
        Ok(node)
    }

    fn push_id(&mut self, cell: &str, line: u64) -> Result<usize, Fault> {
        ensure!(!cell.is_empty(), "the id is empty");
        let node = self.names.len();
        if limits::NODES.check(node + 1)?.is_power_of_two() {
            ensure_fits(BYTES_A_NODE * node as u64, "the list of nodes")?;
        }
        let id = canonical(cell);
        if let Some(first) = self.ids.insert(&id, node) {
            return Err(fault!("the id {} is in line {} too", shown(cell), self.lines[first]));
        }
        self.names.push(id.into_owned());
        self.lines.push(line);
        Ok(node)
    }

    /// What to do about a column that cannot be read. It names the line's other such columns too, so that one try does.
    fn remedy(&self, cells: &Cells, failed: usize) -> String {
        let Some(settings) = &self.roles.settings else { return String::new() };
        if is_list(cells.get(failed)) {
            return format!(". A list needs a column for each value. {}", Recipe::Dgl);
        }
        let unreadable = self.roles.features.iter().filter(|(at, _)| *at == failed || !is_number(cells.get(*at)));
        let flag = settings.flag_to_drop(unreadable.take(50).map(|(_, name)| name.as_str()));
        format!(". Correct it, or leave the column out with {flag}")
    }

    /// A graph that has no edges yet, and the ids to find their ends by.
    pub fn finish(self) -> Result<(Parts, NodeIds), Fault> {
        self.decimals.finish()?;
        let mut parts = Parts::new(self.features.finish()?, self.labels.finish()?);
        parts.node_names = Some(with_plain_numbers(self.names));
        Ok((parts, self.ids))
    }
}

/// Ids that are all whole numbers lose the `.0` that a column of floats gave them.
fn with_plain_numbers(ids: Vec<String>) -> Vec<String> {
    if !ids.iter().any(|id| id.contains(['.', ','])) {
        return ids;
    }
    match ids.iter().map(|id| written_number(id)).collect::<Option<Vec<_>>>() {
        Some(numbers) if HashSet::<_>::from_iter(&numbers).len() == ids.len() => {
            numbers.iter().map(i64::to_string).collect()
        }
        _ => ids,
    }
}
