//! Reading the sweeps of several folders as one.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use cdca_graph::LoadError;

use super::format::{FailureFile, Manifest, ManifestCell, read_json};
use super::{cell_path, failure_path, record};
use crate::{DataInfo, EvalError, Record};

/// A sweep's latest plan, with the results that there are.
#[derive(Debug, Clone, PartialEq)]
pub struct StoredSweep {
    /// Its name.
    pub name: String,
    /// Its heading in a report. The name stands in for a missing one.
    pub title: String,
    /// Whether it ran in its quick form, on synthetic data.
    pub quick: bool,
    /// The data sets that could be loaded.
    pub datasets: Vec<DataInfo>,
    /// Every cell, in the order of the sweep's file.
    pub cells: Vec<StoredCell>,
}

impl StoredSweep {
    /// The name of one of its data sets, or its path if another one has that name too.
    pub fn name_of<'a>(&'a self, data: &'a DataInfo) -> &'a str {
        let has_namesake = self.datasets.iter().any(|other| other.name == data.name && other != data);
        let mut records = self.cells.iter().flat_map(|cell| &cell.result);
        let record = has_namesake.then(|| records.find(|record| record.data == *data)).flatten();
        record.map_or(&data.name, |record| &record.config.dataset)
    }

    /// The data sets that were meant to run, and failed or have not run yet. One that is not fetched is not among them.
    pub fn datasets_without_results(&self) -> Vec<String> {
        let is_settled =
            |cell: &&StoredCell| cell.result.as_ref().err().is_none_or(|reason| *reason == not_fetched(&cell.dataset));
        let settled: HashSet<_> = self.cells.iter().filter(is_settled).map(|cell| &cell.dataset).collect();
        let open = self.cells.iter().map(|cell| &cell.dataset).filter(|dataset| !settled.contains(dataset));
        BTreeSet::from_iter(open).into_iter().cloned().collect()
    }
}

/// Why the cells of a large data set are left out.
pub fn not_fetched(dataset: &str) -> String {
    format!("the real {dataset} is not on this machine; `cdca fetch {dataset}` gets it")
}

/// One seed of one config of a sweep.
#[derive(Debug, Clone, PartialEq)]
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
    /// Its value of each key of the grid. `attack`, `defense` and `victim` stand for their `name`.
    pub axes: BTreeMap<String, serde_json::Value>,
    /// The seed.
    pub seed: u64,
    /// Its record, or why it has none.
    pub result: Result<Record, String>,
}

/// The sweeps in `folders`, by name. The parts of one that is in several folders, such as its shards, are merged.
pub fn read(folders: &[PathBuf]) -> Result<Vec<StoredSweep>, EvalError> {
    let mut sweeps: BTreeMap<String, (PathBuf, Manifest)> = BTreeMap::new();
    for path in folders.iter().map(|folder| manifests_in(folder)).collect::<Result<Vec<_>, _>>()?.concat() {
        let manifest: Manifest = read_json(&path)?;
        match sweeps.get_mut(&manifest.name) {
            None => _ = sweeps.insert(manifest.name.clone(), (path, manifest)),
            Some((_, merged)) if agree(merged, &manifest) => join(merged, manifest),
            Some((first, _)) => {
                let problem = format!("has other settings or data than {}: report them apart", first.display());
                return Err(EvalError::invalid(&path, problem));
            }
        }
    }
    Ok(sweeps.into_values().map(|(_, manifest)| with_results(manifest, folders)).collect())
}

fn manifests_in(folder: &Path) -> Result<Vec<PathBuf>, EvalError> {
    let list = |folder: &Path| {
        let paths = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        paths.map_err(|cause| LoadError::Unreadable { path: folder.into(), cause })
    };
    let (entries, sweeps): (Vec<PathBuf>, _) = (list(folder)?, folder.join("sweeps"));
    let mut paths = if entries.contains(&sweeps) { list(&sweeps)? } else { Vec::new() };
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    if paths.is_empty() {
        return Err(EvalError::invalid(folder, "holds no results: give the folder that `--out` named"));
    }
    paths.sort();
    Ok(paths)
}

pub(super) fn join(merged: &mut Manifest, other: Manifest) {
    let added = Vec::from_iter(other.datasets.into_iter().filter(|data| !merged.datasets.contains(data)));
    merged.datasets.extend(added);
    merged.cells.extend(other.cells);
}

pub(super) fn agree(one: &Manifest, other: &Manifest) -> bool {
    let clashes = |data: &DataInfo| {
        !one.datasets.contains(data) && one.datasets.iter().any(|namesake| namesake.name == data.name)
    };
    one.plan == other.plan && !other.datasets.iter().any(clashes)
}

/// A cell may be listed more than once, with the key of each build that planned it. Its first record counts.
pub(super) fn with_results(manifest: Manifest, folders: &[PathBuf]) -> StoredSweep {
    let mut cells: HashMap<_, StoredCell> = HashMap::new();
    for cell in manifest.cells {
        let known = cells.get(&(cell.point, cell.seed));
        if known.is_some_and(|known| known.result.is_ok()) {
            continue;
        }
        let result = result_of(&cell, folders);
        let ManifestCell { point, label, dataset, attack, defense, seed, axes, .. } = cell;
        if known.is_none() || result.is_ok() {
            cells.insert((point, seed), StoredCell { point, label, dataset, attack, defense, axes, seed, result });
        }
    }
    let mut cells = Vec::from_iter(cells.into_values());
    cells.sort_by_key(|cell| (cell.point, cell.seed));
    let Manifest { name, title, quick, datasets, .. } = manifest;
    StoredSweep { name, title, quick, datasets, cells }
}

fn result_of(cell: &ManifestCell, folders: &[PathBuf]) -> Result<Record, String> {
    let key = cell.key.as_deref().ok_or_else(|| cell.reason.clone().unwrap_or_default())?;
    let mut reason = String::from("not run yet");
    for folder in folders {
        match (record(folder, key), read_json(&failure_path(folder, key))) {
            (Ok(record), _) => return Ok(record),
            (_, Ok(FailureFile { reason: failure })) => reason = format!("failed: {failure}"),
            (Err(damage), _) if cell_path(folder, key).exists() => reason = damage.to_string(),
            _ => {}
        }
    }
    Err(reason)
}
