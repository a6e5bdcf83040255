use std::ops::RangeInclusive;

use crate::{Features, Row};

/// Slack for rounding in sums and in files.
const TOLERANCE: f32 = 1e-3;

/// The rows that a data set's own nodes can have.
#[derive(Debug, Clone, PartialEq)]
pub enum FeatureDomain {
    /// Non-negative rows that sum to 1, and the row of zeros.
    Simplex,
    /// Each column has a range of its own.
    Ranges {
        /// The smallest value of each column.
        low: Vec<f32>,
        /// The largest value of each column.
        high: Vec<f32>,
    },
}

impl FeatureDomain {
    /// The simplex if every row lies on it, and the columns' ranges otherwise.
    pub fn of(features: &Features) -> Self {
        if features.rows().all(|row| Self::Simplex.contains(row)) {
            return Self::Simplex;
        }
        let width = features.width();
        let (mut low, mut high, mut non_zeros) = (vec![f32::MAX; width], vec![f32::MIN; width], vec![0; width]);
        let mut include = |column: usize, value: f32| {
            (low[column], high[column]) = (low[column].min(value), high[column].max(value));
        };
        for (column, value) in features.rows().flat_map(Row::entries) {
            include(column, value);
            non_zeros[column] += 1;
        }
        (0..width).filter(|&column| non_zeros[column] < features.nodes()).for_each(|column| include(column, 0.0));
        Self::Ranges { low, high }
    }

    /// The test of whether a real node could have a row.
    ///
    /// Ranges come from a sample of the nodes, so each is widened by half its length at both ends. A constant column,
    /// such as a word not seen yet, is widened by the longest range.
    pub fn test(&self) -> RowTest {
        let Self::Ranges { low, high } = self else { return RowTest { ranges: None, never_zero: Vec::new() } };
        let longest = low.iter().zip(high).map(|(low, high)| high - low).fold(0.0, f32::max);
        let widened = |(&low, &high): (&f32, &f32)| {
            let slack = if high > low { (high - low) / 2.0 } else { longest };
            low - slack..=high + slack
        };
        let ranges = Vec::from_iter(low.iter().zip(high).map(widened));
        let never_zero = (0..ranges.len()).filter(|&column| !ranges[column].contains(&0.0)).collect();
        RowTest { ranges: Some(ranges), never_zero }
    }

    /// That test for one row. For many, keep the [`FeatureDomain::test`].
    pub fn contains(&self, row: Row<'_>) -> bool {
        self.test().admits(row)
    }
}

/// Tells whether a row is in a [`FeatureDomain`], in time that is linear in its stored values.
#[derive(Debug, Clone)]
pub struct RowTest {
    /// The simplex has none.
    ranges: Option<Vec<RangeInclusive<f32>>>,
    never_zero: Vec<usize>,
}

impl RowTest {
    /// Whether the domain is the simplex.
    pub fn is_simplex(&self) -> bool {
        self.ranges.is_none()
    }

    /// Whether a real node could have `row`.
    pub fn admits(&self, row: Row<'_>) -> bool {
        if !self.is_simplex() {
            return self.columns_out_of_range(row).is_empty();
        }
        let sum: f32 = row.values().iter().sum();
        row.values().iter().all(|&value| value >= 0.0) && (sum == 0.0 || (sum - 1.0).abs() <= TOLERANCE)
    }

    /// The columns whose values keep `row` out of the ranges. The simplex has none: it judges a row as a whole.
    pub fn columns_out_of_range(&self, row: Row<'_>) -> Vec<usize> {
        let Some(ranges) = &self.ranges else { return Vec::new() };
        let outside = row.entries().filter(|(column, value)| !ranges[*column].contains(value));
        let missing = self.never_zero.iter().copied().filter(|&column| row.get(column) == 0.0);
        outside.map(|(column, _)| column).chain(missing).collect()
    }
}
