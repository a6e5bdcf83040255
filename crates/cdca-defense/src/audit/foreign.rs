//! Foreign rows: feature rows that the graph's own nodes do not have. No label is read.

use cdca_graph::{Features, Norm, Row};

use super::model::is_sparse;
use crate::statistics::quantile;

/// The share of the rows that shows what is ordinary. Triggers are expected among the rest.
const ORDINARY_SHARE: f64 = 0.8;
/// A row is an outlier if a gap of this factor, with no row in it, parts it from the ordinary ones.
const GAP: f32 = 3.0;
/// Or if it lies this many times as far above them as they reach above the median: six standard deviations of the
/// logarithm. It must also be [`LEAST_TAIL_FACTOR`] times as large as any of them.
const TAIL_STEPS: i32 = 6;
const LEAST_TAIL_FACTOR: f32 = 2.0;
/// In a table, a few columns may well have other signs or units than the rest. So only wider rows get rules.
const FEWEST_COLUMNS: usize = 100;
/// One or two odd values are an ordinary slip.
const FEWEST_ODD_VALUES: f32 = 3.0;
/// A length this close to 1 is 1, after rounding in a file.
const ROUNDING: f32 = 0.02;
/// A length this far from 1 is not.
const BEYOND_ROUNDING: f32 = 0.1;

/// What makes a feature row foreign.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Oddity {
    /// It has negative values, and ordinary rows have none.
    Negative,
    /// It has fractions, and ordinary rows have whole numbers.
    Fractional,
    /// Ordinary rows are scaled to a length of 1, and it is not.
    Unscaled,
    /// Its norm is far above that of any ordinary row.
    Large,
    /// It has far more non-zeros than any ordinary row.
    Dense,
}

impl Oddity {
    /// Whether the row breaks a rule. Otherwise it is only an outlier, as a real anomaly may be.
    pub fn is_impossible(self) -> bool {
        !matches!(self, Self::Large | Self::Dense)
    }
}

/// The foreign rows of a graph.
pub(super) struct ForeignRows {
    /// For each node, what is odd about its row, if anything.
    oddities: Vec<Option<Oddity>>,
    /// A row is [`Oddity::Large`] from about this many times the median norm.
    pub large_from: f32,
}

impl ForeignRows {
    /// Rules are read off the `raw` features. Sizes are compared on the `scaled` ones, where no column drowns the rest.
    pub fn of(raw: &Features, scaled: &Features) -> Self {
        // A row of zeros stands for missing features, and keeps every rule.
        let nodes = Vec::from_iter((0..raw.nodes()).filter(|&node| raw.row(node).entries().next().is_some()));
        let measure = |of_row: &dyn Fn(Row) -> f32| Vec::from_iter(nodes.iter().map(|&node| of_row(raw.row(node))));
        let is_wide = raw.width() >= FEWEST_COLUMNS;

        let mut found = Vec::new();
        if is_wide {
            let negatives = measure(&|row| count(row, |value| value < 0.0));
            found.push((Oddity::Negative, rule_breakers(&negatives, 0.0, FEWEST_ODD_VALUES)));
            let fractions = measure(&|row| count(row, |value| value.fract() != 0.0));
            found.push((Oddity::Fractional, rule_breakers(&fractions, 0.0, FEWEST_ODD_VALUES)));
            for norm in [Norm::L1, Norm::L2] {
                let distances = measure(&|row| (norm.of(row) - 1.0).abs());
                let mut unscaled = rule_breakers(&distances, ROUNDING, BEYOND_ROUNDING);
                // Where most nodes have one tag, a node with two is real.
                unscaled.retain(|&position| fractions[position] > 0.0);
                found.push((Oddity::Unscaled, unscaled));
            }
        }
        let norms = Vec::from_iter(nodes.iter().map(|&node| Norm::L2.of(scaled.row(node))));
        // Texts differ in length without bound, so in a bag of words only a gap shows anything.
        let is_bag_of_words = is_wide && is_sparse(raw);
        let (large, large_from) = if is_bag_of_words { (beyond_a_gap(&norms), GAP) } else { beyond_the_tail(&norms) };
        found.push((Oddity::Large, large));
        found.push((Oddity::Dense, beyond_a_gap(&measure(&|row| count(row, |value| value != 0.0)))));

        let mut oddities = vec![None; raw.nodes()];
        for (oddity, positions) in found {
            for position in positions {
                oddities[nodes[position]].get_or_insert(oddity);
            }
        }
        Self { oddities, large_from }
    }

    pub fn oddity(&self, node: usize) -> Option<Oddity> {
        self.oddities[node]
    }

    pub fn contains(&self, node: usize) -> bool {
        self.oddities[node].is_some()
    }

    pub fn is_impossible(&self, node: usize) -> bool {
        self.oddities[node].is_some_and(Oddity::is_impossible)
    }

    pub fn nodes(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.oddities.len()).filter(|&node| self.contains(node))
    }
}

fn count(row: Row, is_counted: impl Fn(f32) -> bool) -> f32 {
    row.values().iter().filter(|&&value| is_counted(value)).count() as f32
}

/// The positions of the `deviations` that reach `broken_from`, if the ordinary ones stay within `kept_up_to`.
fn rule_breakers(deviations: &[f32], kept_up_to: f32, broken_from: f32) -> Vec<usize> {
    let keepers = deviations.iter().filter(|&&deviation| deviation <= kept_up_to).count();
    let is_a_rule = keepers as f64 >= ORDINARY_SHARE * deviations.len() as f64;
    if is_a_rule { positions_from(deviations, broken_from) } else { Vec::new() }
}

/// The positions of the `values` above the first gap among the largest ones.
fn beyond_a_gap(values: &[f32]) -> Vec<usize> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f32::total_cmp);
    let largest = &sorted[(ORDINARY_SHARE * sorted.len() as f64) as usize..];
    let gap = largest.windows(2).find(|pair| pair[1] >= GAP * pair[0]);
    gap.map_or(Vec::new(), |pair| positions_from(values, pair[1]))
}

/// The positions of the `values` that lie far above what the ordinary ones, taken as log-normal, could reach, and
/// from how many times the median that is so.
fn beyond_the_tail(values: &[f32]) -> (Vec<usize>, f32) {
    let mut reordered = values.to_vec();
    let median = quantile(&mut reordered, 0.5);
    let largest_ordinary = quantile(&mut reordered, ORDINARY_SHARE as f32);
    let factor = (largest_ordinary / median).powi(TAIL_STEPS).max(LEAST_TAIL_FACTOR);
    let least = factor * largest_ordinary;
    if median > 0.0 { (positions_from(values, least), least / median) } else { (Vec::new(), f32::INFINITY) }
}

fn positions_from(values: &[f32], least: f32) -> Vec<usize> {
    (0..values.len()).filter(|&position| values[position] >= least).collect()
}

#[cfg(test)]
mod tests {
    use cdca_graph::Matrix;

    use super::*;

    fn foreign_rows(rows: Matrix) -> ForeignRows {
        let features = rows.into();
        ForeignRows::of(&features, &features)
    }

    /// The oddity of a last row among 50 bags of five words each, whose values are `word`.
    fn oddity(word: f32, last_row: impl Fn(usize) -> f32) -> Option<Oddity> {
        let bag = |row: usize, column: usize| if (row + column).is_multiple_of(20) { word } else { 0.0 };
        let rows = Matrix::from_fn(51, 100, |row, column| if row < 50 { bag(row, column) } else { last_row(column) });
        let foreign = foreign_rows(rows);
        assert!(foreign.nodes().all(|node| node == 50));
        foreign.oddity(50)
    }

    fn first(count: usize, value: f32) -> impl Fn(usize) -> f32 {
        move |column| if column < count { value } else { 0.0 }
    }

    #[test]
    fn each_oddity_is_named() {
        assert_eq!(oddity(1.0, first(5, -1.0)), Some(Oddity::Negative));
        assert_eq!(oddity(1.0, first(5, 0.9)), Some(Oddity::Fractional));
        assert_eq!(oddity(0.2, first(5, 0.3)), Some(Oddity::Unscaled));
        assert_eq!(oddity(1.0, first(5, 4.0)), Some(Oddity::Large));
        assert_eq!(oddity(0.2, first(100, 0.01)), Some(Oddity::Dense));
    }

    #[test]
    fn missing_features_rounding_and_one_odd_value_are_ordinary() {
        assert_eq!(oddity(0.2, first(0, 0.0)), None);
        assert_eq!(oddity(0.2, first(3, 0.32)), None);
        assert_eq!(oddity(1.0, first(1, -0.5)), None);
    }

    #[test]
    fn a_second_tag_is_ordinary() {
        let tags = Matrix::from_fn(100, 100, |row, column| f32::from(column == row || (row < 10 && column == 99)));
        assert_eq!(foreign_rows(tags).nodes().count(), 0);
    }

    #[test]
    fn a_long_tail_of_amounts_has_no_foreign_row() {
        let amounts = Matrix::from_fn(200, 3, |row, _| 1.1f32.powi(row as i32));
        assert_eq!(foreign_rows(amounts).nodes().count(), 0);
    }

    #[test]
    fn huge_rows_of_all_sizes_are_foreign_in_a_table() {
        let size = |row: usize| if row < 190 { 1.0 + row as f32 / 190.0 } else { 1.5f32.powi(row as i32 - 188) };
        let foreign = foreign_rows(Matrix::from_fn(200, 3, |row, _| size(row)));
        assert_eq!(Vec::from_iter(foreign.nodes()), Vec::from_iter(193..200));
    }
}
