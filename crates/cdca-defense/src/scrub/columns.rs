use std::ops::RangeInclusive;

use cdca_graph::{Features, Row};

use crate::statistics::quantile;

/// Tukey's fences lie so many interquartile ranges beyond the quartiles.
const FENCE: f32 = 1.5;

/// What is usual in each column: 0 in one that is mostly zeros, and else whatever lies within its fences.
pub(super) struct UsualValues {
    medians: Vec<f32>,
    ranges: Vec<RangeInclusive<f32>>,
}

impl UsualValues {
    pub fn of(features: &Features) -> Self {
        let mut columns = vec![Vec::new(); features.width()];
        features.rows().flat_map(Row::entries).for_each(|(column, value)| columns[column].push(value));
        let summary = |mut values: Vec<f32>| {
            if 2 * values.len() < features.nodes() {
                return (0.0, 0.0..=0.0);
            }
            values.resize(features.nodes(), 0.0);
            let [low, median, high] = [0.25, 0.5, 0.75].map(|share| quantile(&mut values, share));
            (median, low - FENCE * (high - low)..=high + FENCE * (high - low))
        };
        let (medians, ranges) = columns.into_iter().map(summary).unzip();
        Self { medians, ranges }
    }

    pub fn medians(&self) -> &[f32] {
        &self.medians
    }

    /// Whether `value` is neither 0 nor usual in `column`.
    pub fn stands_out(&self, column: usize, value: f32) -> bool {
        value != 0.0 && !self.ranges[column].contains(&value)
    }

    /// The columns in which `row` stands out, in rising order.
    pub fn marks(&self, row: Row<'_>) -> Vec<usize> {
        row.entries().filter(|&(column, value)| self.stands_out(column, value)).map(|(column, _)| column).collect()
    }
}
