//! NumPy archives: CSR (gnn-benchmark, DeepRobust), dense (Platonov et al.) and PyG's `x`, `edge_index`, `y`.

mod archive;
mod source;
mod split;

use std::collections::HashSet;
use std::path::Path;

use archive::Member;
pub(super) use archive::NpzReader;
use source::ArraySource;
pub use source::NamedArrays;

use crate::io::columns::no_such_column;
use crate::io::read::array::transposed;
use crate::io::read::classes::{NodeClasses, class_number, one_hot};
use crate::io::read::other_formats::{OtherFormat, Recipe};
use crate::io::read::parts::Parts;
use crate::io::read::{Fault, ensure, fault, listed, parse_file, shown};
use crate::io::write::NPZ_VERSION;
use crate::memory::ensure_fits;
use crate::{Columns, Dataset, Features, LoadError, limits};

const LABEL_KEYS: &[&str] = &["y", "node_labels", "labels", "node_label"];

/// `label` is the key of the labels, or empty for the usual ones.
pub(super) fn read(path: &Path, label: &str) -> Result<Parts, Fault> {
    parts(NpzReader::open(path)?, label)
}

/// Reads arrays in memory exactly as it would read an npz file of them. Errors blame `name`.
pub fn read_arrays(name: &str, arrays: &dyn NamedArrays, columns: &Columns) -> Result<Dataset, LoadError> {
    let dataset = parse_file(Path::new(name), |_| {
        let mut parts = parts(NpzReader::new(ArraySource::Memory(arrays)), &columns.label)?;
        parts.drop_named_features(&columns.drop)?;
        parts.assemble(columns)
    })?;
    Ok(Dataset { name: name.into(), ..dataset })
}

fn parts(mut npz: NpzReader, label: &str) -> Result<Parts, Fault> {
    ensure!(!npz.is_scipy_matrix(), "{}", OtherFormat::Convertible("one SciPy sparse matrix", Recipe::SciPy));
    ensure!(!npz.has("num_nodes_list"), "{}", OtherFormat::Convertible("in OGB's binary layout", Recipe::BinaryOgb));
    let version = npz.scalar("cdca_format_version")?;
    if let Some(version) = version {
        ensure!(version <= NPZ_VERSION, "has format version {version}, and this build reads up to {NPZ_VERSION}");
    }

    let features = features(&mut npz)?;
    let nodes = features.nodes();
    let mut parts = Parts::new(features, classes(&mut npz, label, nodes)?);
    parts.is_written_by_cdca = version.is_some();
    parts.synthetic = npz.scalar("synthetic")?.is_some_and(|mark| mark != 0);
    match npz.csr("adj", limits::EDGES)? {
        Some(matrix) => parts.set_adjacency(&matrix)?,
        None => parts.ends = edge_ends(&mut npz)?,
    }
    split::read_split(&mut npz, &mut parts)?;
    parts.node_names = npz.optional(&["node_names"], |array| distinct_names(array, nodes))?;
    parts.feature_names = feature_names(&mut npz, &mut parts);
    for (what, keys) in [("Pickled arrays skipped", &npz.pickled), ("Arrays not read", &npz.unread)] {
        parts.notes.extend(listed(keys.iter().map(|key| shown(key))).map(|keys| format!("{what}: {keys}.")));
    }
    Ok(parts)
}

fn features(npz: &mut NpzReader) -> Result<Features, Fault> {
    if let Some(matrix) = npz.csr("attr", limits::FEATURE_VALUES)? {
        // Sorting the entries, or storing a full matrix dense, takes a copy.
        ensure_fits(8 * matrix.values().len() as u64 + 16 * matrix.rows() as u64, "the feature matrix")?;
        return Ok(matrix.into());
    }
    let dense = npz.get(&["x", "node_features", "attr_matrix", "node_attr"], |array| array.features())?;
    dense.ok_or_else(|| {
        let missing = npz.missing("node features, which every model here needs", "x, node_features or attr_*");
        missing.followed_by(&format!(". {}", Recipe::NoFeatures))
    })
}

fn edge_ends(npz: &mut NpzReader) -> Result<Vec<u32>, Fault> {
    // Two edges make a square, and only the key tells which way it lies.
    let square_is_by_row = !npz.has("edge_index");
    let listed = npz.get(&["edge_index", "edges"], |array| {
        let sides = array.sides()?;
        ensure!(sides.0 == 2 || sides.1 == 2, "has shape {sides:?}, but must be 2 × E or E × 2");
        ensure_fits(16 * limits::EDGES.check(array.len() / 2)? as u64, "the list of edges")?;
        let ends = array.indices()?;
        Ok(if sides.1 == 2 && (sides.0 != 2 || square_is_by_row) { ends } else { transposed(&ends, 2) })
    })?;
    listed.ok_or_else(|| npz.missing("edges", "edge_index, edges or adj_*"))
}

fn classes(npz: &mut NpzReader, label: &str, nodes: usize) -> Result<NodeClasses, Fault> {
    if !label.is_empty() && !LABEL_KEYS.contains(&label) {
        // The list of names belongs to the usual labels.
        let chosen = npz.get(&[label], |array| classes_in(array, nodes, None))?;
        return chosen.ok_or_else(|| no_such_column("columns.label", label, &npz.unread));
    }
    let names = npz.optional(&["class_names"], |array| distinct_names(array, limits::CLASSES.most))?;
    let keys = if label.is_empty() { LABEL_KEYS } else { &[label] };
    npz.get(keys, |array| classes_in(array, nodes, names))?.ok_or_else(|| {
        npz.missing("labels", &keys.join(" or ")).followed_by(". Choose one with --set columns.label=NAME")
    })
}

fn classes_in(array: Member, nodes: usize, names: Option<Vec<String>>) -> Result<NodeClasses, Fault> {
    ensure!(array.shape.first() == Some(&nodes), "has shape {:?}, but there are {nodes} nodes", array.shape);
    let numbers: Vec<Option<i64>> = match array.shape[..] {
        [_] | [_, 1] if array.is_text() => return NodeClasses::from_names(&array.names()?),
        [_, classes] if classes != 1 => {
            one_hot(&array.floats()?, classes)?.into_iter().map(|class| class.map(|class| class as i64)).collect()
        }
        _ => array.numbers(class_number)?,
    };
    match names {
        Some(names) => {
            Ok(NodeClasses::declared(numbers.iter().map(|&number| number?.try_into().ok()).collect(), names))
        }
        None => NodeClasses::numbered(&numbers),
    }
}

fn distinct_names(array: Member, most: usize) -> Result<Vec<String>, Fault> {
    ensure!(array.len() <= most, "has {} names, but can have at most {most}", array.len());
    let names = array.names()?;
    let mut seen = HashSet::new();
    let twice = names.iter().find(|name| !seen.insert(*name)).map(|name| shown(name));
    twice.map_or(Ok(names), |name| Err(fault!("holds {name} twice")))
}

/// No result depends on these names, so a file loads even if they are wrong.
fn feature_names(npz: &mut NpzReader, parts: &mut Parts) -> Option<Vec<String>> {
    let width = parts.features.width();
    let names = npz.optional(&["feature_names", "attr_names"], |array| {
        ensure!(array.len() == width, "has another length");
        array.names()
    });
    names.inspect_err(|_| parts.notes.push(format!("Feature names not read, as they are not {width} names."))).ok()?
}
