//! The layout of GraphSAINT (Zeng et al. 2020), in which Flickr and Reddit2 are published.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::io::read::array::Array;
use crate::io::read::classes::{NodeClasses, one_hot};
use crate::io::read::npz::NpzReader;
use crate::io::read::parts::{Parts, SplitParts};
use crate::io::read::text::decoded;
use crate::io::read::{Fault, ensure, fault, parse_file, shown};
use crate::memory::ensure_fits;
use crate::{Features, LoadError, limits};

const EDGES: &str = "adj_full.npz";
const FEATURES: &str = "feats.npy";
const LABELS: &str = "class_map.json";
const SPLIT: &str = "role.json";
/// The edges among the training nodes, which follow from the others.
const TRAINING_EDGES: &str = "adj_train.npz";

#[derive(Deserialize)]
#[serde(untagged, expecting = "a class number, a class name or a list of zeros and ones")]
enum MappedClass {
    Number(Option<f64>),
    Name(String),
    OneHot(Vec<f32>),
}

#[derive(Deserialize)]
struct Roles {
    tr: Vec<usize>,
    #[serde(default)]
    va: Vec<usize>,
    te: Vec<usize>,
}

/// Whether `file` is part of such a set. One file alone is not, as its name could be anyone's.
pub(super) fn owns(file: &Path) -> bool {
    let present = [EDGES, FEATURES, LABELS].into_iter().filter(|name| file.with_file_name(name).exists());
    [EDGES, FEATURES, LABELS, SPLIT, TRAINING_EDGES].iter().any(|name| file.ends_with(name)) && present.count() >= 2
}

pub(super) fn read(folder: &Path) -> Result<Parts, LoadError> {
    let features = parse_file(&folder.join(FEATURES), features)?;
    let nodes = features.nodes();
    let mut parts = Parts::new(features, parse_file(&folder.join(LABELS), |path| classes(path, nodes))?);
    parse_file(&folder.join(EDGES), |path| parts.set_adjacency(&NpzReader::open(path)?.scipy_adjacency()?))?;
    if folder.join(SPLIT).exists() {
        parts.split = Some(parse_file(&folder.join(SPLIT), split)?);
    }
    Ok(parts)
}

fn features(path: &Path) -> Result<Features, Fault> {
    let file = File::open(path)?;
    let bytes = file.metadata()?.len();
    Array::from_npy(BufReader::new(file), bytes)?.features()
}

fn classes(path: &Path, nodes: usize) -> Result<NodeClasses, Fault> {
    let mut labels = vec![String::new(); nodes];
    for (key, class) in json::<BTreeMap<String, MappedClass>>(path)? {
        let label = key.parse().ok().and_then(|node: usize| labels.get_mut(node));
        let label = label.ok_or_else(|| fault!("names the node {}, but {FEATURES} has {nodes} rows", shown(&key)))?;
        *label = match class {
            MappedClass::Number(number) => number.map(|number| number.to_string()).unwrap_or_default(),
            MappedClass::Name(name) => name,
            MappedClass::OneHot(marks) => {
                limits::CLASSES.check(marks.len())?;
                let marked = marks.iter().filter(|&&mark| mark != 0.0).count();
                ensure!(marked <= 1, "gives node {key} several classes, but a node can have only one");
                one_hot(&marks, marks.len())?[0].map(|class| class.to_string()).unwrap_or_default()
            }
        };
    }
    NodeClasses::from_names(&labels)
}

fn split(path: &Path) -> Result<SplitParts, Fault> {
    json(path).map(|Roles { tr, va, te }| [tr, va, te])
}

fn json<T: DeserializeOwned>(path: &Path) -> Result<T, Fault> {
    ensure_fits(16 * fs::metadata(path)?.len(), "reading this JSON")?;
    serde_json::from_reader(BufReader::new(decoded(path)?))
        .map_err(|error| fault!("is not as GraphSAINT writes it: {error}"))
}
