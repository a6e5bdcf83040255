//! What each column of `nodes.csv` is for.

use std::collections::HashSet;

use crate::Columns;
use crate::io::cell::{is_among, is_gap};
use crate::io::columns::{column_key, no_such_column};
use crate::io::read::classes::written_number;
use crate::io::read::decimals::{is_list, is_number, truth_value};
use crate::io::read::node_rows::CellRoles;
use crate::io::read::parts::{counted, left_out};
use crate::io::read::row_numbers::INDEX_NAMES;
use crate::io::read::table::{Cells, TextTable};
use crate::io::read::{Fault, ensure, fault, listed, shown};
use crate::scaling::FEWEST_WORDS;

const SPLIT_PARTS: [&[&str]; 3] =
    [&["train", "training"], &["validation", "valid", "val", "dev"], &["test", "testing"]];
/// The other words in the name of a mask, as in `is_train` and `test_mask`.
const MASK_WORDS: &[&str] = &["", "is", "in", "mask", "masks", "set", "split", "node", "nodes"];
const TOTALS: &[&str] = &["total", "totals", "total:", "grand total", "sum", "mean", "average"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum ColumnRole {
    Id,
    Label,
    Feature,
    Split,
    /// True for the nodes in this part of the split.
    Mask(usize),
    /// A mask of a further split.
    SpareMask,
    /// `label`, when `columns.label` chooses another column.
    SpareLabel,
    Dropped,
    /// The row numbers that pandas and R write without a name.
    Index,
    /// It has no name, so it may have no values.
    Unnamed,
    /// It has no value in the first row, so it may have none in the others.
    Empty,
    /// It has text in the first row, so it may only repeat that in the others.
    Remark,
}

use ColumnRole::*;

/// The role of each column, as the header and the first row show it.
pub(super) struct NodeColumns {
    names: Vec<String>,
    roles: Vec<ColumnRole>,
    id: usize,
    label: usize,
    /// The columns that are no features, which is all that [`NodeColumns::check`] need look at.
    others: Vec<usize>,
    /// The cells up to the last one that must be there.
    needed: usize,
    first_row: Vec<String>,
    first_line: u64,
    settings: Columns,
}

impl NodeColumns {
    pub fn new(table: &TextTable, first: &Cells, settings: &Columns) -> Result<Self, Fault> {
        let id = table.required(&["id"])?;
        let label = table.required(&[&label_key(settings)])?;
        ensure!(id != label, "columns.label names the ids, not a column of classes");
        let mut roles = Vec::from_iter(table.keys.iter().map(|key| role_by_name(key)));
        let leading = roles.iter_mut().take_while(|role| matches!(role, Unnamed | Index));
        leading.for_each(|role| *role = Index);
        roles[id] = Id;
        roles[label] = Label;
        mark_dropped(&mut roles, table, settings)?;
        if roles.contains(&Split) {
            table.column(&["split"])?;
        }
        mark_masks(&mut roles, &table.keys, first);
        mark_non_numbers(&mut roles, first);
        let first_row = (0..roles.len()).map(|at| first.get(at).to_owned()).collect();
        let others = (0..roles.len()).filter(|&at| roles[at] != Feature).collect();
        let needed = roles.iter().rposition(|role| !matches!(role, Unnamed | Empty)).unwrap_or(0) + 1;
        Ok(Self {
            names: table.header.clone(),
            roles,
            id,
            label,
            others,
            needed,
            first_row,
            first_line: first.line,
            settings: settings.clone(),
        })
    }

    pub fn cell_roles(&self) -> CellRoles {
        let features = (0..self.roles.len()).filter(|&at| self.roles[at] == Feature);
        let features = features.map(|at| (at, self.names[at].clone())).collect();
        CellRoles { id: self.id, label: self.label, features, settings: Some(self.settings.clone()) }
    }

    pub fn names_of_features(&self) -> Vec<String> {
        self.named(|role| role == Feature).map(str::to_owned).collect()
    }

    pub fn has_split(&self) -> bool {
        self.roles.iter().any(|role| matches!(role, Split | Mask(_)))
    }

    /// Checks what a row has in the columns that are no features, and returns its part of the split.
    pub fn check(&self, cells: &Cells) -> Result<Option<usize>, Fault> {
        ensure!(cells.len() >= self.needed, "has {} cells, but the header has {}", cells.len(), self.needed);
        let id = cells.get(self.id);
        ensure!(
            !self.is_row_of_totals(cells),
            "{} looks like a row of totals: delete it, or rename the node",
            shown(id)
        );
        let mut part = None;
        for &at in &self.others {
            if let Some(found) = self.check_cell(at, cells.get(at))? {
                ensure!(part.replace(found).is_none(), "node {} is in two parts of the split", shown(id));
            }
        }
        Ok(part)
    }

    /// A spreadsheet leaves the label of such a row empty, or adds up the labels if they are numbers.
    fn is_row_of_totals(&self, cells: &Cells) -> bool {
        let id = cells.get(self.id);
        let label = cells.get(self.label);
        // In a graph of words, `sum` and `mean` are nodes.
        let is_unlike_others = || is_number(&self.first_row[self.id]) || id.starts_with(char::is_uppercase);
        is_among(id, TOTALS) && (label.is_empty() || (is_number(label) && is_unlike_others()))
    }

    fn check_cell(&self, at: usize, cell: &str) -> Result<Option<usize>, Fault> {
        let refusal = |problem: &str| {
            // All columns of text are named at once, so that one try does.
            let is_text = |other: usize| self.roles[other] == Remark && self.roles[at] == Remark;
            let columns = self.others.iter().filter(|&&other| other == at || is_text(other)).take(50);
            let flag = self.settings.flag_to_drop(columns.map(|&other| self.names[other].as_str()));
            fault!("column {} {problem}. Correct it, or leave the column out with {flag}", shown(&self.names[at]))
        };
        match self.roles[at] {
            Unnamed if !cell.is_empty() => {
                Err(fault!("column {} holds a value, but has no name in the header", at + 1))
            }
            Empty if !is_gap(cell) => Err(refusal("has no value, but needs a number").at_line(self.first_line)),
            Remark if cell != self.first_row[at] => {
                let problem = format!("holds {}, but needs a plain finite number", shown(&self.first_row[at]));
                Err(refusal(&problem).at_line(self.first_line))
            }
            Split => match SPLIT_PARTS.iter().position(|names| is_among(cell, names)) {
                None if !is_gap(cell) && !is_among(cell, &["pool"]) => {
                    Err(refusal(&format!("holds {}, but a split is train, validation, test or empty", shown(cell))))
                }
                part => Ok(part),
            },
            Mask(part) => match mark(cell) {
                Some(is_member) => Ok(is_member.then_some(part)),
                None => Err(refusal(&format!("holds {}, but a mask is true or false", shown(cell)))),
            },
            _ => Ok(None),
        }
    }

    pub fn notes(&self) -> Vec<String> {
        let masks = listed(self.named(|role| matches!(role, Mask(_))).map(shown));
        let notes = [
            counted(
                "Unnamed columns of nodes.csv not read",
                self.named(|role| matches!(role, Unnamed | Index)).count(),
            ),
            left_out("by columns.drop", self.named(|role| role == Dropped)),
            left_out("as they are empty", self.named(|role| role == Empty)),
            left_out("as they repeat one text", self.named(|role| role == Remark)),
            left_out("as columns.label chooses another", self.named(|role| role == SpareLabel)),
            masks.map(|masks| format!("The given split is in the columns {masks}.")),
            left_out("as they belong to another split", self.named(|role| role == SpareMask)),
        ];
        notes.into_iter().flatten().collect()
    }

    fn named(&self, has_role: impl Fn(ColumnRole) -> bool) -> impl Iterator<Item = &str> {
        self.names.iter().zip(&self.roles).filter(move |(_, role)| has_role(**role)).map(|(name, _)| name.as_str())
    }
}

/// The [`column_key`] of the column of classes.
pub(super) fn label_key(settings: &Columns) -> String {
    if settings.label.is_empty() { "label".to_owned() } else { column_key(&settings.label) }
}

/// Whether columns with these names would all be read back as features.
pub(crate) fn are_plain_feature_names(names: &[String]) -> bool {
    let mut seen = HashSet::new();
    names.iter().map(|name| column_key(name)).all(|key| {
        let is_special = role_by_name(&key) != Feature || mask_part(&key).is_some() || INDEX_NAMES.contains(&&*key);
        !is_special && !key.contains(char::is_control) && seen.insert(key)
    })
}

fn role_by_name(key: &str) -> ColumnRole {
    match key {
        "id" => Id,
        "label" => SpareLabel,
        "split" => Split,
        // pandas gives a name to an unnamed column that it reads, and writes that name.
        _ if key.starts_with("unnamed: 0") => Index,
        _ if key.is_empty() || key.starts_with("unnamed: ") => Unnamed,
        _ => Feature,
    }
}

fn mark_dropped(roles: &mut [ColumnRole], table: &TextTable, settings: &Columns) -> Result<(), Fault> {
    for name in &settings.drop {
        let key = column_key(name);
        if !table.keys.contains(&key) {
            return Err(no_such_column("columns.drop", name, &table.header));
        }
        for (role, _) in roles.iter_mut().zip(&table.keys).filter(|(_, own)| **own == key) {
            ensure!(
                !matches!(role, Id | Label),
                "columns.drop names {}, but the ids and the labels are needed",
                shown(name)
            );
            *role = Dropped;
        }
    }
    Ok(())
}

/// If that would leave no feature, the first row is at fault, and reading it says how.
fn mark_non_numbers(roles: &mut [ColumnRole], first: &Cells) {
    let features = Vec::from_iter((0..roles.len()).filter(|&at| roles[at] == Feature));
    if features.iter().any(|&at| is_number(first.get(at))) {
        for at in features.into_iter().filter(|&at| !is_number(first.get(at)) && !is_list(first.get(at))) {
            roles[at] = if is_gap(first.get(at)) { Empty } else { Remark };
        }
    }
}

fn mark_masks(roles: &mut [ColumnRole], keys: &[String], first: &Cells) {
    let marks = (0..roles.len()).filter(|&at| roles[at] == Feature && mark(first.get(at)).is_some());
    let (bare, mut masks): (Vec<_>, Vec<_>) = marks
        .filter_map(|at| Some((at, mask_part(&keys[at])?)))
        .partition(|&(at, part)| SPLIT_PARTS[part].contains(&keys[at].as_str()));
    // `test` alone may be a test's result, and in a bag of words both it and `train` are words.
    let has_part = |part: usize| bare.iter().any(|mask| mask.1 == part);
    if masks.is_empty() && has_part(0) && has_part(2) && roles.len() < FEWEST_WORDS {
        masks = bare;
    }
    // So may `is_valid` be a feature.
    if !masks.iter().any(|&(at, part)| part == 0 || keys[at].contains("mask")) {
        return;
    }
    let mut is_taken = [roles.contains(&Split); 3];
    for (at, part) in masks {
        roles[at] = if std::mem::replace(&mut is_taken[part], true) { SpareMask } else { Mask(part) };
    }
}

/// The part of the split that a column of this name would be the mask of. The number of a split may follow a mask.
fn mask_part(key: &str) -> Option<usize> {
    let is_separator = |letter: char| !letter.is_alphanumeric() || (letter.is_ascii_digit() && key.contains("mask"));
    let mut words = key.split(is_separator).filter(|word| !MASK_WORDS.contains(word));
    let word = words.next().filter(|_| words.next().is_none())?;
    let word = word.strip_suffix("mask").or(word.strip_prefix("is")).unwrap_or(word);
    SPLIT_PARTS.iter().position(|names| names.contains(&word))
}

/// Whether a mask's cell is true. A gap is false.
fn mark(cell: &str) -> Option<bool> {
    match written_number(cell) {
        Some(number @ (0 | 1)) => Some(number == 1),
        _ => truth_value(cell).or(is_gap(cell).then_some(false)),
    }
}
