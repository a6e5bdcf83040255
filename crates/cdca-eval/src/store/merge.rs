//! Reading the results of several calls and folders as one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use cdca_graph::LoadError;

use super::format::{CellList, FailureFile, ListedCell, is_store_file, read_json};
use super::pack::unpack;
use super::{Origin, StoredCell, StoredSweep, cell_path, failure_path, json_files, read_cell};
use crate::{DataInfo, EvalError};

const NOT_RUN: &str = "not run yet";

/// Every result in `folders`, by the name of its sweep. Of several sweeps of one name, the latest comes first.
///
/// The parts of a sweep that is in several folders, such as its shards, are merged. A [packed](super::pack) file may
/// stand in the place of a folder.
pub fn read(folders: &[PathBuf]) -> Result<Vec<StoredSweep>, EvalError> {
    let (packs, folders): (Vec<_>, Vec<_>) = folders.iter().cloned().partition(|path| path.is_file());
    let folders = &folders[..];
    let mut lists = Vec::new();
    let mut keys = Vec::new();
    for folder in folders {
        let (own_lists, own_keys) = contents(folder)?;
        lists.extend(own_lists);
        keys.extend(own_keys);
    }
    lists.extend(unlisted(keys, &lists, folders));
    let groups = grouped(latest_first(lists));
    let mut sweeps = Vec::from_iter(groups.into_iter().map(|lists| with_results(lists, folders)));
    for path in packs {
        sweeps.extend(unpack(&path)?);
    }
    sweeps.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(sweeps)
}

/// The lists of a folder, and the keys of its cells.
fn contents(folder: &Path) -> Result<(Vec<CellList>, Vec<String>), EvalError> {
    let unreadable = |cause| LoadError::Unreadable { path: folder.into(), cause };
    folder.read_dir().map_err(unreadable)?;
    let mut lists = Vec::new();
    for path in json_files(&folder.join("sweeps")).map_err(unreadable)? {
        match read_json::<CellList>(&path) {
            Ok(list) => lists.push(list),
            Err(error) if is_store_file(&path) => return Err(error),
            // The cells of a list that was cut short are found all the same.
            Err(_) => {}
        }
    }
    let cells = json_files(&folder.join("cells")).map_err(unreadable)?;
    let keys = Vec::from_iter(cells.iter().filter_map(|path| Some(path.file_stem()?.to_str()?.to_owned())));
    if lists.is_empty() && !keys.iter().any(|key| read_cell(folder, key).is_ok()) {
        return Err(EvalError::invalid(folder, "holds no results: give the folder that `--out` named"));
    }
    Ok((lists, keys))
}

/// A list of the cells that are in none of `lists`, if there are any.
fn unlisted(mut keys: Vec<String>, lists: &[CellList], folders: &[PathBuf]) -> Option<CellList> {
    let listed: HashSet<_> = lists.iter().flat_map(|list| &list.cells).flat_map(|cell| &cell.key).collect();
    keys.retain(|key| !listed.contains(key));
    let mut list = CellList {
        name: "unlisted".into(),
        title: "Results that no sweep lists".into(),
        origin: Origin::Unlisted,
        ..CellList::default()
    };
    for key in keys {
        let Some(file) = folders.iter().find_map(|folder| read_cell(folder, &key).ok()) else { continue };
        add_once(&mut list.datasets, &file.record.data);
        list.cells.push(ListedCell { key: Some(key), ..ListedCell::of(&file.record.config) });
    }
    list.cells.sort_by_key(|cell| (cell.dataset.clone(), cell.attack.clone(), cell.defense.clone()));
    list.cells.iter_mut().enumerate().for_each(|(point, cell)| cell.point = point);
    (!list.cells.is_empty()).then_some(list)
}

/// Among lists without a time, the one that was given last counts as the latest.
pub(super) fn latest_first(mut lists: Vec<CellList>) -> Vec<CellList> {
    lists.reverse();
    lists.sort_by_key(|list| Reverse(list.started));
    lists
}

/// The lists of each sweep, in their order.
pub(super) fn grouped(lists: impl IntoIterator<Item = CellList>) -> Vec<Vec<CellList>> {
    let mut groups: Vec<Vec<CellList>> = Vec::new();
    for list in lists {
        match groups.iter_mut().find(|group| group.iter().all(|member| are_one_sweep(member, &list))) {
            Some(group) => group.push(list),
            None => groups.push(vec![list]),
        }
    }
    groups
}

/// A shard may lack a data set, but may not have other data under the same name.
fn are_one_sweep(one: &CellList, other: &CellList) -> bool {
    let clashes = |data: &DataInfo| {
        !one.datasets.contains(data) && one.datasets.iter().any(|namesake| namesake.name == data.name)
    };
    one.name == other.name && one.plan == other.plan && one.quick == other.quick && !other.datasets.iter().any(clashes)
}

/// Joins the `lists` of one sweep, of which the latest comes first.
pub(super) fn with_results(lists: Vec<CellList>, folders: &[PathBuf]) -> StoredSweep {
    let mut datasets = Vec::new();
    let mut attempts: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let mut seen = HashSet::new();
    for list in &lists {
        list.datasets.iter().for_each(|data| add_once(&mut datasets, data));
        for cell in list.cells.iter().filter(|cell| seen.insert((cell.point, cell.seed, &cell.key))) {
            attempts.entry((cell.point, cell.seed)).or_default().push((cell, list));
        }
    }
    let latest = &lists[0];
    StoredSweep {
        name: latest.name.clone(),
        title: latest.title.clone(),
        origin: latest.origin(),
        quick: latest.quick,
        datasets,
        cells: attempts.into_values().flat_map(|attempts| worth_showing(&attempts, folders)).collect(),
    }
}

/// Every record of one cell, after its latest attempt if that failed. A cell that nobody ran says why.
fn worth_showing(attempts: &[(&ListedCell, &CellList)], folders: &[PathBuf]) -> Vec<StoredCell> {
    let mut cells = attempts.iter().map(|(cell, list)| stored(cell, list, folders));
    let Some(latest) = cells.next() else { return Vec::new() };
    let mut shown = Vec::from_iter(cells.filter(|cell| cell.result.is_ok()));
    let was_started = attempts[0].0.key.is_some() && latest.result != Err(NOT_RUN.into());
    if was_started || shown.is_empty() {
        shown.insert(0, latest);
    }
    shown
}

fn stored(cell: &ListedCell, list: &CellList, folders: &[PathBuf]) -> StoredCell {
    let ListedCell { point, label, dataset, attack, defense, seed, axes, key, reason } = cell.clone();
    let file = key.as_ref().and_then(|key| folders.iter().find_map(|folder| read_cell(folder, key).ok()));
    let build = file.as_ref().map_or(&list.build, |file| &file.build).clone();
    let result = match (file, key) {
        (Some(file), _) => Ok(file.record),
        (None, Some(key)) => Err(why_missing(&key, folders)),
        (None, None) => Err(reason.unwrap_or_default()),
    };
    let description = list.descriptions.get(point).cloned();
    StoredCell { point, label, dataset, attack, defense, description, axes, seed, build, asked: list.started, result }
}

fn why_missing(key: &str, folders: &[PathBuf]) -> String {
    let reason_in = |folder: &PathBuf| match read_json(&failure_path(folder, key)) {
        Ok(FailureFile { reason }) => Some(format!("failed: {reason}")),
        Err(_) if cell_path(folder, key).exists() => read_cell(folder, key).err().map(|damage| damage.to_string()),
        Err(_) => None,
    };
    folders.iter().find_map(reason_in).unwrap_or_else(|| NOT_RUN.into())
}

fn add_once(datasets: &mut Vec<DataInfo>, data: &DataInfo) {
    if !datasets.contains(data) {
        datasets.push(data.clone());
    }
}
