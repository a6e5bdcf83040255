//! Results as a table of means, with the best marked.

use std::collections::HashMap;

use super::document::{Cell, Table, rounded};
use super::results::{DATASET, METHOD, Results, Series, distinct};

/// Attacks that are there for reference. They are not trained, so their low damage earns no mark.
const CONTROLS: [&str; 2] = ["none", "sba"];

/// One metric, of the series in a row that have some fact.
#[derive(Debug, Clone)]
pub struct Column {
    header: String,
    metric: String,
    only: Option<(String, String)>,
}

impl Column {
    pub fn each(metrics: impl IntoIterator<Item = impl Into<String>>) -> Vec<Self> {
        let column = |metric: String| Self { header: metric.clone(), metric, only: None };
        metrics.into_iter().map(Into::into).map(column).collect()
    }

    /// `metric` where `key` is `value`.
    pub fn at(header: &str, metric: &str, key: &str, value: &str) -> Self {
        Self { header: header.into(), metric: metric.into(), only: Some((key.into(), value.into())) }
    }

    /// `metric` at each value that `key` has.
    pub fn across(results: &Results, key: &str, metric: &str) -> Vec<Self> {
        let values = distinct(results.0.iter().map(|series| (series.shown(key), series.fact(key))));
        values.iter().map(|(shown, value)| Self::at(shown, metric, key, value)).collect()
    }

    fn part_of<'a>(&self, row: &Results<'a>) -> Results<'a> {
        self.only.as_ref().map_or_else(|| row.clone(), |(key, value)| row.with(key, value))
    }
}

/// What is marked in a table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Best {
    /// In each column, the best attack among rows that differ in nothing else.
    Attack,
    /// In each row, the best defense.
    Defense,
    Nothing,
}

impl Best {
    /// 1 if more of `metric` is better, and -1 if less is.
    fn sign(self, metric: &str) -> Option<f64> {
        let in_a_ring = |prefix| metric.strip_prefix(prefix).is_some_and(|ring| ring.parse::<usize>().is_ok());
        match metric {
            // These fall under a defense that sends the targets to another wrong class, so they rank no defense.
            "asr" | "flip_rate" => (self != Self::Defense).then_some(1.0),
            "target_accuracy" => Some(if self == Self::Defense { 1.0 } else { -1.0 }),
            _ if metric == "ca" || metric == "pac" || in_a_ring("pac_") => Some(1.0),
            _ if metric == "neighbour_damage" || in_a_ring("asr_") || in_a_ring("damage_") => Some(-1.0),
            _ => None,
        }
    }
}

/// How a table is laid out: a row for each value of the facts in `rows`.
#[derive(Debug, Clone)]
pub struct Layout<'k> {
    rows: Vec<&'k str>,
    columns: Vec<Column>,
    best: Best,
}

impl<'k> Layout<'k> {
    pub fn new(rows: &[&'k str], columns: Vec<Column>) -> Self {
        Self { rows: rows.to_vec(), columns, best: Best::Attack }
    }

    /// The usual one: attacks side by side on each data set.
    pub fn of_attacks(columns: Vec<Column>) -> Self {
        Self::new(&[DATASET, METHOD], columns)
    }

    pub fn marking(self, best: Best) -> Self {
        Self { best, ..self }
    }

    /// Rows and columns without a figure are left out.
    pub fn table(mut self, id: &str, caption: &str, results: &Results<'k>) -> Table {
        let has = |column: &Column, part: &Results| {
            column.part_of(part).0.iter().any(|series| !series.values(&column.metric).is_empty())
        };
        self.columns.retain(|column| has(column, results));
        self.tell_apart(results);
        let mut rows = results.by_all(&self.rows);
        rows.retain(|row| self.columns.iter().any(|column| has(column, row)));
        let figures =
            |row| self.columns.iter().map(|column| column.part_of(row).estimate(&column.metric).into()).collect();
        let mut figures: Vec<Vec<Cell>> = rows.iter().map(figures).collect();
        self.mark(&rows, &mut figures);

        let names = self.rows.iter().map(|&key| header_of(key));
        let header = names.chain(self.columns.iter().map(|column| column.header.as_str())).chain(["seeds"]);
        let rows = rows.iter().zip(figures).map(|(row, figures)| {
            let seeds = row.0.iter().map(|series| series.records.len()).min().unwrap_or(0);
            let names = self.rows.iter().map(|key| Cell::Text(row.0[0].shown(key)));
            names.chain(figures).chain([Cell::Count(seeds)]).collect()
        });
        Table::new(id, caption, &Vec::from_iter(header), rows)
    }

    /// Adds facts to the rows until no two configs would share a cell.
    fn tell_apart(&mut self, results: &Results<'k>) {
        let in_columns = distinct(self.columns.iter().filter_map(|column| Some(column.only.as_ref()?.0.as_str())));
        let cells = |rows: &[&str]| {
            let place = |series: &&Series<'k>| {
                Vec::from_iter(rows.iter().chain(&in_columns).map(|key| series.fact(key).to_owned()))
            };
            distinct(results.0.iter().map(place)).len()
        };
        // Surrogate settings go last, since some only follow the victim's.
        let mut keys = Vec::from_iter(results.first().into_iter().flat_map(|series| series.facts.keys()));
        keys.sort_by_key(|key| key.contains("surrogate"));
        let mut filled = cells(&self.rows);
        for key in keys {
            if filled == results.0.len() {
                break;
            }
            let wider = [&self.rows[..], &[key.as_str()]].concat();
            if cells(&wider) > filled {
                (filled, self.rows) = (cells(&wider), wider);
            }
        }
    }

    fn mark(&self, rows: &[Results], figures: &mut [Vec<Cell>]) {
        let mut contests: HashMap<_, Vec<(f64, &mut bool)>> = HashMap::new();
        for (at, (row, cells)) in rows.iter().zip(figures).enumerate() {
            let series = row.0[0];
            let setting = Vec::from_iter(self.rows.iter().filter(|&&key| key != METHOD).map(|key| series.fact(key)));
            for (place, (column, cell)) in self.columns.iter().zip(cells).enumerate() {
                let contest = match self.best {
                    Best::Attack if !CONTROLS.contains(&series.fact("attack")) => (place, setting.clone()),
                    Best::Defense => (at, Vec::new()),
                    _ => continue,
                };
                if let (Cell::Mean { mean, best, .. }, Some(sign)) = (cell, self.best.sign(&column.metric)) {
                    contests.entry(contest).or_default().push((sign * rounded(*mean), best));
                }
            }
        }
        for entrants in contests.into_values().filter(|entrants| entrants.len() > 1) {
            let top = entrants.iter().map(|(score, _)| *score).fold(f64::MIN, f64::max);
            entrants.into_iter().for_each(|(score, best)| *best = score == top);
        }
    }
}

fn header_of(key: &str) -> &str {
    match key {
        DATASET => "data set",
        METHOD => "attack",
        _ => key,
    }
}
