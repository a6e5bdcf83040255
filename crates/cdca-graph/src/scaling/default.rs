//! The scaling that a user's own graph gets by default.
//!
//! The graph may be poisoned, and its few trigger rows may be far larger than the real ones. They must not pass for
//! a column of amounts, or scaling would shrink the real rows to nothing.

use super::Scaling;
use super::column::{ColumnProfile, LARGE, is_wide_and_sparse};
use crate::{Features, Norm, Row};

/// A column whose values all lie closer together than this is too faint to learn from under weight decay.
const FAINT_RANGE: f64 = 0.25;
/// A root mean square that a few trigger rows among scaled ones do not reach.
const BEYOND_TRIGGERS: f64 = 100.0;
/// A column drowns a bag of words if its sum of squares is this many times that of all the words.
const DROWNING: f64 = 10.0;

impl Scaling {
    /// The default for a user's own graph. It is chosen from the features alone, never from a label.
    ///
    /// - [`Scaling::L2`] for a raw bag of words: 100 columns or more, mostly zeros, and no value below zero.
    /// - [`Scaling::Standard`] if a column is far larger or far smaller than 1, as amounts and counts are.
    /// - [`Scaling::None`] for what is scaled already, even with a few much larger rows in it.
    pub fn suited_to(features: &Features) -> Self {
        let columns = ColumnProfile::of_each(features);
        let is_sparse = is_wide_and_sparse(&columns);
        let row_norm = [Norm::L2, Norm::L1].into_iter().find(|&norm| most_rows_have_length_one(features, norm));
        if is_sparse && row_norm.is_none() && features.is_non_negative() {
            return if drowns_the_words(&columns) { Self::Standard } else { Self::L2 };
        }
        let is_word = |column: &ColumnProfile| is_sparse && column.is_mostly_zeros();
        let needs_enlarging = match row_norm {
            None => columns.iter().any(|column| is_faint(column) && !is_word(column)),
            // Many shares that sum to 1 are all tiny, unless most of them are 0.
            Some(Norm::L1) => !is_sparse && columns.iter().all(|column| column.range() < FAINT_RANGE),
            Some(Norm::L2) => false,
        };
        let needs_shrinking = columns.iter().any(is_large) || (!is_sparse && has_a_towering_column(&columns));
        if needs_enlarging || needs_shrinking { Self::Standard } else { Self::None }
    }
}

fn most_rows_have_length_one(features: &Features, norm: Norm) -> bool {
    let is_unit = |row: &Row| (norm.of(*row) - 1.0).abs() < 1e-3;
    2 * features.rows().filter(is_unit).count() > features.nodes()
}

fn is_faint(column: &ColumnProfile) -> bool {
    column.range() > 0.0 && column.range() < FAINT_RANGE
}

fn is_large(column: &ColumnProfile) -> bool {
    let is_often_large = 4 * column.large_values > column.rows;
    // Learned triggers are not round numbers, so a column of counts or of cents has none in it.
    let limit = if column.has_long_fractions { BEYOND_TRIGGERS } else { LARGE };
    is_often_large || column.root_mean_square() > limit
}

/// Trigger rows inflate all columns alike, and an amount that few nodes have inflates only its own.
fn has_a_towering_column(columns: &[ColumnProfile]) -> bool {
    let mut sizes = Vec::from_iter(columns.iter().map(ColumnProfile::root_mean_square));
    sizes.sort_by(f64::total_cmp);
    sizes.last().is_some_and(|&largest| largest > LARGE * sizes[sizes.len() / 2].max(1.0))
}

/// The count of a common word may be large too, but does not outweigh the other words by so much.
fn drowns_the_words(columns: &[ColumnProfile]) -> bool {
    let words: f64 = columns.iter().filter(|column| !is_large(column)).map(|column| column.sum_of_squares).sum();
    columns.iter().any(|column| column.sum_of_squares > DROWNING * words)
}
