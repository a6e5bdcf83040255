//! Tables whose header says where the predictions are. Their other columns are skipped.

use std::collections::HashSet;
use std::path::Path;

use super::{IDS, LABELS, NEEDS_HEADER, PREDICTIONS, best_class, class_named, score_columns};
use crate::Dataset;
use crate::io::read::classes::written_number;
use crate::io::read::decimals::{Decimals, is_number};
use crate::io::read::node_ids::NodeIds;
use crate::io::read::table::{Cells, TextTable};
use crate::io::read::{Fault, ensure, fault, shown};

/// Where a row has its prediction.
enum PredictionCells {
    Class(usize),
    /// The column of each class's score.
    Scores(Vec<usize>),
}

pub(super) struct NamedColumns {
    table: TextTable,
    cells: PredictionCells,
}

impl NamedColumns {
    /// `None` if the file has no such header.
    pub fn open(path: &Path, dataset: &Dataset) -> Result<Option<Self>, Fault> {
        // Numbers would be a row of data.
        let scores_in =
            |keys: &[String]| score_columns(keys, dataset).filter(|_| !keys.iter().any(|key| is_number(key)));
        let is_header = |keys: &[String], separator: u8| {
            let has = |names: &[&str]| keys.iter().any(|key| names.contains(&key.as_str()));
            // Words with spaces between them may be a title.
            let says_where = separator != b' ' && (has(PREDICTIONS) || scores_in(keys).is_some());
            says_where || (has(IDS) && (has(PREDICTIONS) || has(LABELS)))
        };
        let Ok(table) = TextTable::with_header_where(path, is_header)? else { return Ok(None) };
        let has_two_columns = table.header.iter().filter(|name| !name.is_empty()).count() == 2;
        let class = table.column(PREDICTIONS)?.or(table.column(LABELS)?.filter(|_| has_two_columns));
        let cells = class.map(PredictionCells::Class).or_else(|| scores_in(&table.keys).map(PredictionCells::Scores));
        Ok(Some(Self { cells: cells.ok_or_else(|| fault!("has no column called prediction"))?, table }))
    }

    pub fn read(self, dataset: &Dataset) -> Result<Vec<usize>, Fault> {
        match self.table.column(IDS)? {
            Some(id) => self.by_id(id, dataset),
            None => self.in_order(dataset),
        }
    }

    fn by_id(self, id_column: usize, dataset: &Dataset) -> Result<Vec<usize>, Fault> {
        let ids = NodeIds::of(dataset);
        let hint = if dataset.node_names.is_none() { ": its nodes go by their row, from 0" } else { "" };
        let mut predictions = vec![None; dataset.graph.nodes()];
        self.for_each(dataset, |cells, class| {
            let id = cells.get(id_column);
            let node = ids.find(id).ok_or_else(|| fault!("{} has no node {}{hint}", dataset.name, shown(id)))?;
            ensure!(predictions[node].replace(class).is_none(), "node {} has a second prediction", shown(id));
            Ok(())
        })?;
        let absent = |node| fault!("has no prediction for node {}", shown(&dataset.node_name(node)));
        (0..predictions.len()).map(|node| predictions[node].ok_or_else(|| absent(node))).collect()
    }

    fn in_order(self, dataset: &Dataset) -> Result<Vec<usize>, Fault> {
        let others = (0..self.table.header.len()).filter(|&at| !self.cells.columns().contains(&at));
        let mut others = Vec::from_iter(others.map(|at| (at, Vec::new())));
        let mut predictions = Vec::new();
        self.for_each(dataset, |cells, class| {
            ensure!(predictions.len() < dataset.graph.nodes(), "has more predictions than {} has nodes", dataset.name);
            predictions.push(class);
            others.iter_mut().for_each(|(at, values)| values.push(cells.get(*at).to_owned()));
            Ok(())
        })?;
        let shuffled = others.iter().find(|(_, values)| may_be_shuffled_ids(values, dataset));
        shuffled
            .map_or(Ok(predictions), |(at, _)| Err(fault!("column {} seems to name the nodes: {NEEDS_HEADER}", at + 1)))
    }

    /// Calls `visit` on each row with the class that it predicts.
    fn for_each(
        mut self,
        dataset: &Dataset,
        mut visit: impl FnMut(&Cells, usize) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut decimals = Decimals::new(self.table.separator, false);
        self.table.for_each(|cells| {
            let class = match &self.cells {
                PredictionCells::Class(at) => class_named(cells.get(*at), dataset),
                PredictionCells::Scores(columns) => best_class(&cells, columns, &mut decimals),
            };
            visit(&cells, class?)
        })?;
        decimals.finish()
    }
}

impl PredictionCells {
    fn columns(&self) -> &[usize] {
        match self {
            Self::Class(at) => std::slice::from_ref(at),
            Self::Scores(columns) => columns,
        }
    }
}

/// Whether a column has another name or whole number in each row, and not in the order of the nodes.
fn may_be_shuffled_ids(values: &[String], dataset: &Dataset) -> bool {
    let counts_from =
        |first: i64| values.iter().zip(first..).all(|(value, count)| written_number(value) == Some(count));
    let follows_names = values.iter().enumerate().all(|(node, value)| *value == dataset.node_name(node));
    let has_fractions =
        values.iter().any(|value| is_number(value) && value.contains(['.', ',']) && written_number(value).is_none());
    let are_distinct = HashSet::<_>::from_iter(values).len() == values.len();
    are_distinct && !has_fractions && !counts_from(0) && !counts_from(1) && !follows_names
}
