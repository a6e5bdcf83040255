//! Columns that only number the rows. In a table that is sorted by class, such a column gives the label away.

use crate::io::columns::column_key;
use crate::io::read::Fault;
use crate::io::read::parts::{Parts, left_out};
use crate::{Features, whole_number};

/// What pandas, R, Polars and SQL call row numbers. They may be shuffled, or have gaps where rows were filtered out.
pub(super) const INDEX_NAMES: &[&str] = &[
    "index",
    "idx",
    "level_0",
    "row",
    "rowid",
    "row_id",
    "rownum",
    "row_num",
    "row_nr",
    "row_number",
    "row_index",
    "rowname",
    "row.names",
    "...1",
    "__index_level_0__",
];
/// In a shorter table a real feature may count up by chance.
const ENOUGH_ROWS: usize = 20;

/// Leaves out the features that number the rows or repeat the ids, unless there are no others.
pub(super) fn drop_row_numbers(parts: &mut Parts) -> Result<(), Fault> {
    let (Some(names), Some(ids)) = (&parts.feature_names, &parts.node_names) else { return Ok(()) };
    let numbers_rows = |&column: &usize| {
        let key = column_key(&names[column]);
        if INDEX_NAMES.contains(&key.as_str()) {
            return are_distinct_and_whole(&parts.features, column);
        }
        ids.len() >= ENOUGH_ROWS && !is_numbered_feature(&key) && counts_or_repeats_ids(&parts.features, column, ids)
    };
    let columns = Vec::from_iter((0..names.len()).filter(numbers_rows));
    if columns.is_empty() || columns.len() == names.len() {
        return Ok(());
    }
    parts.notes.extend(left_out("as they only number the rows", columns.iter().map(|&column| &names[column])));
    parts.drop_features(&columns)
}

/// Names such as `x0` and `feat_12` say that a column is a feature.
fn is_numbered_feature(key: &str) -> bool {
    let stem = key.trim_end_matches(|letter: char| letter.is_ascii_digit());
    stem != key && matches!(stem.trim_end_matches('_'), "x" | "f" | "feat" | "feature")
}

fn counts_or_repeats_ids(features: &Features, column: usize, ids: &[String]) -> bool {
    let values = features.rows().map(|row| row.get(column));
    let counts_from = |first: usize| values.clone().zip(first..).all(|(value, count)| value == count as f32);
    let is_id = |(value, id): (f32, &String)| whole_number(id).is_some_and(|id| value == id as f32);
    counts_from(0) || counts_from(1) || values.clone().zip(ids).all(is_id)
}

fn are_distinct_and_whole(features: &Features, column: usize) -> bool {
    let mut values = Vec::from_iter(features.rows().map(|row| row.get(column)));
    values.sort_unstable_by(f32::total_cmp);
    values.iter().all(|value| value.fract() == 0.0) && values.is_sorted_by(|a, b| a < b)
}
