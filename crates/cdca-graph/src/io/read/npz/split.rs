//! The split in an npz file, as masks or as lists of nodes.

use super::archive::{Member, NpzReader};
use crate::io::read::parts::{Parts, SplitParts};
use crate::io::read::{Fault, ensure, fault};

const PART_NAMES: [&[&str]; 3] = [&["train"], &["val", "valid", "validation"], &["test"]];
const KEY_FORMS: [&str; 8] = ["*_mask", "*_masks", "*_idx", "idx_*", "*_index", "*_indices", "*_nodes", "*_ids"];

/// The nodes in one part of the first of `splits`.
struct SplitPart {
    nodes: Vec<usize>,
    splits: usize,
}

pub(super) fn read_split(npz: &mut NpzReader, parts: &mut Parts) -> Result<(), Fault> {
    let nodes = parts.features.nodes();
    let mut splits = 0;
    for (index, names) in PART_NAMES.iter().enumerate() {
        let keys = Vec::from_iter(KEY_FORMS.iter().flat_map(|form| names.iter().map(|name| form.replace('*', name))));
        let keys = Vec::from_iter(keys.iter().map(String::as_str));
        if let Some(part) = npz.optional(&keys, |array| read_part(array, nodes))? {
            splits = splits.max(part.splits);
            parts.split.get_or_insert_with(SplitParts::default)[index] = part.nodes;
        }
    }
    parts.notes.extend((splits > 1).then(|| format!("The given split is the first of {splits}.")));
    Ok(())
}

fn read_part(array: Member, nodes: usize) -> Result<SplitPart, Fault> {
    match array.shape[..] {
        [length] if length == nodes => read_mask(array, nodes, 1, 1),
        [rows, splits] if rows == nodes && splits > 0 => read_mask(array, nodes, splits, splits),
        [splits, columns] if columns == nodes && splits > 0 => read_mask(array, nodes, splits, 1),
        [length] | [length, 1] if length < nodes && !array.is_boolean() => read_list(array, nodes, length, 1),
        [splits, length] if length < nodes && splits > 0 && !array.is_boolean() => {
            read_list(array, nodes, length, splits)
        }
        _ => Err(fault!("has shape {:?}, but there are {nodes} nodes", array.shape)),
    }
}

/// The first split's mark for a node is at `node * step`.
fn read_mask(array: Member, nodes: usize, splits: usize, step: usize) -> Result<SplitPart, Fault> {
    let marks = array.numbers(|mark| {
        ensure!(mark == 0.0 || mark == 1.0, "holds {mark}, but a mask is true or false");
        Ok(mark == 1.0)
    })?;
    Ok(SplitPart { nodes: (0..nodes).filter(|node| marks[node * step]).collect(), splits })
}

fn read_list(array: Member, nodes: usize, length: usize, splits: usize) -> Result<SplitPart, Fault> {
    let mut listed = Vec::from_iter(array.indices()?.into_iter().take(length).map(|node| node as usize));
    listed.sort_unstable();
    ensure!(
        listed.is_sorted_by(|a, b| a < b),
        "is too short for a mask of {nodes} nodes, and as a list it repeats a node"
    );
    let last = listed.last().copied().unwrap_or(0);
    ensure!(last < nodes.max(1), "lists node {last}, but the {nodes} nodes count from 0");
    Ok(SplitPart { nodes: listed, splits })
}
