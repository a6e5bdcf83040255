//! What scaling needs to know of each column. Sums are in `f64`, where no `f32` can overflow them.

use super::FEWEST_WORDS;
use crate::{Features, Row};

/// A standardised column has at most 4% of its values beyond this, whatever their distribution.
pub(super) const LARGE: f64 = 5.0;

/// The statistics of one column, its zeros included.
#[derive(Debug, Clone, Default)]
pub(super) struct ColumnProfile {
    pub rows: usize,
    pub non_zeros: usize,
    /// The values beyond [`LARGE`].
    pub large_values: usize,
    /// Whether a value has more than two decimals, as no count or sum of money has.
    pub has_long_fractions: bool,
    pub sum: f64,
    pub sum_of_squares: f64,
    low: f32,
    high: f32,
}

impl ColumnProfile {
    pub fn of_each(features: &Features) -> Vec<Self> {
        let empty = Self { rows: features.nodes(), low: f32::MAX, high: f32::MIN, ..Self::default() };
        let mut profiles = vec![empty; features.width()];
        for (column, value) in features.rows().flat_map(Row::entries) {
            profiles[column].add(value);
        }
        for profile in profiles.iter_mut().filter(|profile| profile.non_zeros < profile.rows) {
            profile.widen_to(0.0);
        }
        profiles
    }

    fn add(&mut self, value: f32) {
        self.widen_to(value);
        let value = f64::from(value);
        self.non_zeros += 1;
        self.large_values += usize::from(value.abs() > LARGE);
        self.has_long_fractions = self.has_long_fractions || !is_whole_hundredths(value);
        self.sum += value;
        self.sum_of_squares += value * value;
    }

    fn widen_to(&mut self, value: f32) {
        self.low = self.low.min(value);
        self.high = self.high.max(value);
    }

    /// The largest value less the smallest.
    pub fn range(&self) -> f64 {
        f64::from(self.high) - f64::from(self.low)
    }

    pub fn mean(&self) -> f64 {
        self.sum / self.rows as f64
    }

    pub fn root_mean_square(&self) -> f64 {
        (self.sum_of_squares / self.rows as f64).sqrt()
    }

    pub fn is_mostly_zeros(&self) -> bool {
        2 * self.non_zeros < self.rows
    }
}

fn is_whole_hundredths(value: f64) -> bool {
    ((100.0 * value).round() / 100.0) as f32 == value as f32
}

/// Whether the matrix is shaped like a bag of words: many columns, and at most half of the values non-zero.
pub(super) fn is_wide_and_sparse(columns: &[ColumnProfile]) -> bool {
    let non_zeros: usize = columns.iter().map(|column| column.non_zeros).sum();
    columns.len() >= FEWEST_WORDS && 2 * non_zeros <= columns.len() * columns[0].rows
}
