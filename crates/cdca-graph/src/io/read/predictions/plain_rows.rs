//! Text with a class or a row of scores in each line, under no header or one that names no column.

use std::collections::HashSet;

use super::{IDS, LABELS, NEEDS_HEADER, PREDICTIONS, best_class, class_named, expect_scores, score_columns};
use crate::Dataset;
use crate::io::cell::is_among;
use crate::io::columns::column_key;
use crate::io::read::classes::written_number;
use crate::io::read::decimals::{Decimals, is_number};
use crate::io::read::table::{Cells, TextTable};
use crate::io::read::{Fault, ensure, shown};

struct PlainRows<'a> {
    dataset: &'a Dataset,
    /// A name with a space in it then takes several cells.
    is_spaced: bool,
    /// Whether the first column holds row numbers, which pandas and R write without a name.
    has_index: bool,
    first_index: Option<i64>,
    /// The column of each class's score.
    columns: Vec<usize>,
    /// The whole numbers among the first scores.
    first_scores: HashSet<i64>,
    decimals: Decimals,
    predictions: Vec<usize>,
}

pub(super) fn read(mut table: TextTable, dataset: &Dataset) -> Result<Vec<usize>, Fault> {
    let mut rows = PlainRows {
        dataset,
        is_spaced: table.separator == b' ',
        has_index: false,
        first_index: None,
        columns: (0..dataset.class_names.len()).collect(),
        first_scores: HashSet::new(),
        decimals: Decimals::new(table.separator, false),
        predictions: Vec::new(),
    };
    let mut is_first = true;
    table.for_each(|cells| {
        let width = (0..cells.len()).rposition(|at| !cells.get(at).is_empty()).map_or(0, |last| last + 1);
        let row = Vec::from_iter((0..width).map(|at| cells.get(at)));
        if std::mem::take(&mut is_first) && rows.is_header(&row) {
            rows.take_header(&row)
        } else {
            rows.push(&cells, &row)
        }
    })?;
    // Rows of "node, class" would pass for the scores of two classes.
    let numbers_nodes = rows.first_scores.len() >= dataset.graph.nodes().max(3);
    ensure!(!numbers_nodes, "the first column seems to number the nodes: {NEEDS_HEADER}");
    rows.decimals.finish().map(|()| rows.predictions)
}

impl PlainRows<'_> {
    fn is_header(&self, row: &[&str]) -> bool {
        let is_class = class_named(&row.join(" "), self.dataset).is_ok();
        !is_class && (row[0].is_empty() || !row.iter().any(|cell| is_number(cell)))
    }

    fn take_header(&mut self, row: &[&str]) -> Result<(), Fault> {
        self.has_index = row[0].is_empty();
        let keys = Vec::from_iter(row.iter().map(|cell| column_key(cell)));
        let named = &keys[usize::from(self.has_index)..];
        if let Some(columns) = score_columns(&keys, self.dataset) {
            self.columns = columns;
            return Ok(());
        }
        self.columns.iter_mut().for_each(|at| *at += usize::from(self.has_index));
        if named.len() > 1 {
            let has_no_score = named.iter().any(|key| is_among(key, &[IDS, PREDICTIONS, LABELS].concat()));
            ensure!(!has_no_score, "expected one column of predictions, or the header id,prediction");
            expect_scores(named.len(), self.dataset)
                .map_err(|fault| fault.followed_by(". If this is a title, delete it"))?;
            let names = &self.dataset.class_names;
            let is_mentioned =
                |name: String| named.iter().any(|key| key.ends_with(&name) || (name.len() > 1 && key.contains(&name)));
            let names_some = names.iter().map(|name| column_key(name)).any(is_mentioned);
            ensure!(!names_some, "the header must name each class once: {}", shown(&names.join(",")));
        }
        Ok(())
    }

    fn push(&mut self, cells: &Cells, row: &[&str]) -> Result<(), Fault> {
        let dataset = self.dataset;
        if self.has_index {
            self.check_index(row[0])?;
        }
        let row = &row[usize::from(self.has_index)..];
        let hint = "if its first line is a header, delete that";
        ensure!(
            self.predictions.len() < dataset.graph.nodes(),
            "has more predictions than {} has nodes: {hint}",
            dataset.name
        );
        let class = match (row.len() == 1 || self.is_spaced).then(|| class_named(&row.join(" "), dataset)) {
            Some(named) if row.len() == 1 || named.is_ok() => named?,
            _ => {
                expect_scores(row.len(), dataset)?;
                self.first_scores.extend(row.first().and_then(|score| written_number(score)));
                best_class(cells, &self.columns, &mut self.decimals)?
            }
        };
        self.predictions.push(class);
        Ok(())
    }

    /// Row numbers count up from 0 or 1. Any others mean that the rows are not in the graph's order.
    fn check_index(&mut self, cell: &str) -> Result<(), Fault> {
        let first = written_number(cell).and_then(|index| index.checked_sub(self.predictions.len() as i64));
        self.first_index = self.first_index.or(first);
        ensure!(matches!(first, Some(0 | 1)) && first == self.first_index, "{NEEDS_HEADER}");
        Ok(())
    }
}
