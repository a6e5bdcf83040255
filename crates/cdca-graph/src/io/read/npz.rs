//! NumPy archives: CSR (gnn-benchmark, DeepRobust), dense (Platonov et al.) and PyG's `x`, `edge_index`, `y`.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use zip::ZipArchive;
use zip::result::ZipError;

use crate::io::read::array::{self, Array, transposed};
use crate::io::read::classes::{NodeClasses, class_number, one_hot};
use crate::io::read::parts::{Parts, SplitParts, counted};
use crate::io::read::{Fault, ensure, fault, shown};
use crate::io::write::NPZ_VERSION;
use crate::memory::ensure_fits;
use crate::{Csr, Dataset, Features, limits};

const MASKS: [[&str; 2]; 3] = [["train_mask", "train_masks"], ["val_mask", "val_masks"], ["test_mask", "test_masks"]];

type Member<'a> = Array<&'a mut dyn Read>;

struct NpzReader {
    archive: ZipArchive<BufReader<File>>,
    /// The keys of the arrays that are not read yet.
    unread: Vec<String>,
    notes: Vec<String>,
}

pub(super) fn read(path: &Path) -> Result<Dataset, Fault> {
    let archive = ZipArchive::new(BufReader::new(File::open(path)?))?;
    let unread = archive.file_names().filter_map(|name| Some(name.ok()?.strip_suffix(".npy")?.to_owned())).collect();
    let mut npz = NpzReader { archive, unread, notes: Vec::new() };
    let version = npz.scalar("cdca_format_version")?.unwrap_or(NPZ_VERSION);
    ensure!(version <= NPZ_VERSION, "has format version {version}, and this build reads up to {NPZ_VERSION}");
    let synthetic = npz.scalar("synthetic")?.is_some_and(|mark| mark != 0);

    let features = npz.features()?;
    let nodes = features.nodes();
    let (ends, classes, split) = (npz.edge_ends(nodes)?, npz.classes(nodes)?, npz.split(nodes)?);
    let node_names = npz.names("node_names", nodes)?;
    if !npz.unread.is_empty() {
        npz.notes.push(format!("Arrays not read: {}.", npz.listing()));
    }
    Ok(Dataset { synthetic, ..Parts { features, ends, classes, node_names, split, notes: npz.notes }.assemble()? })
}

impl NpzReader {
    /// Parses the first of `keys` that is there.
    fn get<T>(&mut self, keys: &[&str], parse: impl FnOnce(Member) -> Result<T, Fault>) -> Result<Option<T>, Fault> {
        let Some(at) = keys.iter().find_map(|key| self.unread.iter().position(|name| name == key)) else {
            return Ok(None);
        };
        let key = self.unread.remove(at);
        let read = || {
            let mut member = self.archive.by_name(&format!("{key}.npy"))?;
            let bytes = member.size();
            parse(Array::from_npy(&mut member as &mut dyn Read, bytes)?)
        };
        read().map(Some).map_err(|fault| fault.within(&format!("array {key}")))
    }

    fn listing(&self) -> String {
        let keys = Vec::from_iter(self.unread.iter().take(20).map(|key| shown(key)));
        if keys.is_empty() { "none".to_owned() } else { keys.join(", ") }
    }

    fn missing(&self, what: &str, keys: &str) -> Fault {
        fault!("has no {what}: expected {keys}; its other arrays are {}", self.listing())
    }

    fn scalar(&mut self, key: &str) -> Result<Option<u32>, Fault> {
        self.get(&[key], |array| {
            ensure!(array.len() == 1, "must be a single number");
            Ok(array.indices()?[0])
        })
    }

    fn names(&mut self, key: &str, most: usize) -> Result<Option<Vec<String>>, Fault> {
        self.get(&[key], |array| {
            ensure!(array.len() <= most, "has {} names, but can have at most {most}", array.len());
            let names = array.names()?;
            let mut seen = std::collections::HashSet::new();
            let twice = names.iter().find(|name| !seen.insert(*name)).map(|name| shown(name));
            twice.map_or(Ok(names), |name| Err(fault!("holds {name} twice")))
        })
    }

    /// The matrix in `NAME_data`, `NAME_indices` and so on, or in `NAME_matrix.data` and so on.
    fn csr(&mut self, name: &str, limit: limits::Limit) -> Result<Option<Csr>, Fault> {
        let prefixes = [format!("{name}_"), format!("{name}_matrix.")];
        let Some(prefix) = prefixes.iter().find(|prefix| self.unread.contains(&format!("{prefix}indptr"))) else {
            return Ok(None);
        };
        let absent = |part: &str| fault!("has no array {prefix}{part}");
        let mut indices = |part: &str, limit: limits::Limit| {
            let checked = |array: Member| limit.check(array.len().saturating_sub(1)).and_then(|_| array.indices());
            self.get(&[&format!("{prefix}{part}")], checked)?.ok_or_else(|| absent(part))
        };
        let (shape, indptr) = (indices("shape", limits::NODES)?, indices("indptr", limits::NODES)?);
        let indices = indices("indices", limit)?;
        let data = self.get(&[&format!("{prefix}data")], |array| array.floats())?.ok_or_else(|| absent("data"))?;
        array::csr(&shape, indptr, indices, data).map(Some).map_err(|fault| fault.within(&format!("{prefix}*")))
    }

    fn features(&mut self) -> Result<Features, Fault> {
        if let Some(matrix) = self.csr("attr", limits::FEATURE_VALUES)? {
            // Sorting the entries, or storing a full matrix dense, takes a copy.
            ensure_fits(8 * matrix.values().len() as u64 + 16 * matrix.rows() as u64, "the feature matrix")?;
            return Ok(matrix.into());
        }
        let dense = self.get(&["x", "node_features", "attr_matrix", "node_attr"], |array| array.features())?;
        dense.ok_or_else(|| self.missing("node features, which every model here needs", "x, node_features or attr_*"))
    }

    fn edge_ends(&mut self, nodes: usize) -> Result<Vec<u32>, Fault> {
        if let Some(matrix) = self.csr("adj", limits::EDGES)? {
            let sides = (matrix.rows(), matrix.width());
            ensure!(sides == (nodes, nodes), "has features for {nodes} nodes, but an adjacency of shape {sides:?}");
            ensure_fits(16 * matrix.values().len() as u64, "the list of edges")?;
            let weights = matrix.values().iter().filter(|&&weight| weight != 0.0 && weight != 1.0).count();
            self.notes.extend(counted("Edge weights other than 1 ignored", weights));
            let row = |from: usize| matrix.entries(from).filter(|entry| entry.1 != 0.0).map(move |(to, _)| [from, to]);
            return Ok((0..nodes).flat_map(row).flatten().map(|end| end as u32).collect());
        }
        // Two edges make a square, and only the key tells which way it lies.
        let square_is_by_row = !self.unread.iter().any(|key| key == "edge_index");
        let listed = self.get(&["edge_index", "edges"], |array| {
            let sides = array.sides()?;
            ensure!(sides.0 == 2 || sides.1 == 2, "has shape {sides:?}, but must be 2 × E or E × 2");
            ensure_fits(16 * limits::EDGES.check(array.len() / 2)? as u64, "the list of edges")?;
            let ends = array.indices()?;
            Ok(if sides.1 == 2 && (sides.0 != 2 || square_is_by_row) { ends } else { transposed(&ends, 2) })
        })?;
        listed.ok_or_else(|| self.missing("edges", "edge_index, edges or adj_*"))
    }

    fn classes(&mut self, nodes: usize) -> Result<NodeClasses, Fault> {
        let names = self.names("class_names", limits::CLASSES.most)?;
        let classes = self.get(&["y", "node_labels", "labels", "node_label"], |array| {
            ensure!(array.shape.first() == Some(&nodes), "has shape {:?}, but there are {nodes} nodes", array.shape);
            let labels = match array.shape[..] {
                [_] if array.is_text() => return NodeClasses::from_names(array.names()?),
                [_, classes] if classes != 1 => one_hot(&array.floats()?, classes)?,
                _ => array.numbers(class_number)?,
            };
            match names {
                Some(names) => Ok(NodeClasses { labels, names, notes: Vec::new() }),
                None => NodeClasses::numbered(labels),
            }
        })?;
        classes.ok_or_else(|| self.missing("labels", "y, node_labels or labels"))
    }

    fn split(&mut self, nodes: usize) -> Result<Option<SplitParts>, Fault> {
        let (mut split, mut splits) = (None, 0);
        for (part, keys) in MASKS.iter().enumerate() {
            let members = self.get(keys, |array| {
                let (count, step) = match array.shape[..] {
                    [length] if length == nodes => (1, 1),
                    [rows, count] if rows == nodes && count > 0 => (count, count),
                    [count, columns] if columns == nodes && count > 0 => (count, 1),
                    _ => return Err(fault!("has shape {:?}, but there are {nodes} nodes", array.shape)),
                };
                splits = splits.max(count);
                let mask = array.numbers(|mark| {
                    ensure!(mark == 0.0 || mark == 1.0, "holds {mark}, but a mask is true or false");
                    Ok(mark == 1.0)
                })?;
                Ok((0..nodes).filter(|node| mask[node * step]).collect())
            })?;
            if let Some(members) = members {
                split.get_or_insert([const { Vec::new() }; 3])[part] = members;
            }
        }
        self.notes.extend((splits > 1).then(|| format!("The given split is the first of {splits}.")));
        Ok(split)
    }
}

impl From<ZipError> for Fault {
    fn from(error: ZipError) -> Self {
        match error {
            ZipError::Io(error) => error.into(),
            other => fault!("is truncated, or is not an archive as NumPy writes them ({other})"),
        }
    }
}
