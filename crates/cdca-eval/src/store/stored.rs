//! What a reader of a store gets.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use crate::{DataInfo, Description, Record};

/// How some results came into a store.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// From a sweep.
    #[default]
    Sweep,
    /// From a single run, or the score of an outside model.
    Single,
    /// From a call whose list of cells is lost. Format version 1 kept only the last list of each name.
    Unlisted,
}

/// The calls of one sweep that differ at most in their seeds and their build, with the results that there are.
#[derive(Debug, Clone, PartialEq)]
pub struct StoredSweep {
    /// Its name.
    pub name: String,
    /// Its heading in a report. The name stands in for a missing one.
    pub title: String,
    /// Where it came from.
    pub origin: Origin,
    /// Whether it ran in its quick form, on synthetic data.
    pub quick: bool,
    /// The data sets that could be loaded.
    pub datasets: Vec<DataInfo>,
    /// Every cell, in the order of the sweep's file. One that several builds ran is here once for each, latest first.
    pub cells: Vec<StoredCell>,
}

/// One seed of one config of a sweep.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredCell {
    /// Cells that differ only in their seed have the same number.
    pub point: usize,
    /// The label of its variant.
    pub label: Option<String>,
    /// The data set, as the sweep names it.
    pub dataset: String,
    /// The attack's name.
    pub attack: String,
    /// The defenses' names.
    pub defense: String,
    /// Its methods with their departures, as they were planned. Only sweeps of format version 2 or later have it.
    pub description: Option<Description>,
    /// Its value of each key of the grid. `attack`, `defense` and `victim` stand for their `name`.
    pub axes: BTreeMap<String, serde_json::Value>,
    /// The seed.
    pub seed: u64,
    /// The build that ran it, or was to.
    pub build: String,
    /// When the last call that asked for it started, in milliseconds since 1970. Format version 1 has 0.
    pub asked: u64,
    /// Its record, or why it has none.
    pub result: Result<Record, String>,
}

impl StoredSweep {
    /// The data sets that were meant to run, and failed or have not run yet. One that is not fetched is not among them.
    pub fn datasets_without_results(&self) -> Vec<String> {
        let is_settled = |cell: &&StoredCell| match &cell.result {
            Ok(_) => true,
            Err(reason) => *reason == not_fetched(&cell.dataset),
        };
        let settled: HashSet<_> = self.cells.iter().filter(is_settled).map(|cell| &cell.dataset).collect();
        let open = self.cells.iter().map(|cell| &cell.dataset).filter(|dataset| !settled.contains(dataset));
        BTreeSet::from_iter(open).into_iter().cloned().collect()
    }
}

/// Why the cells of a large data set are left out.
pub fn not_fetched(dataset: &str) -> String {
    format!("the real {dataset} is not on this machine; `cdca fetch {dataset}` gets it")
}
