//! The raw layout of the Open Graph Benchmark's node classification sets (Hu et al. 2020).

use std::num::ParseFloatError;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::io::cell::{UNKNOWN, is_among, is_gap};
use crate::io::read::classes::{NodeClasses, class_number};
use crate::io::read::feature_rows::FeatureCollector;
use crate::io::read::number_file::NumberFile;
use crate::io::read::parts::{Parts, SplitParts, refuse_counting_from_one};
use crate::io::read::{Fault, ensure, entries, fault, parse_file};
use crate::{Features, LoadError, limits};

/// `raw` is the folder with `edge.csv.gz`.
pub(super) fn read(raw: &Path) -> Result<Parts, LoadError> {
    let nodes = parse(raw, "num-node-list", |file| limits::NODES.check(file.list(1)?[0]))?;
    let edges = parse(raw, "num-edge-list", |file| limits::EDGES.check(file.list(1)?[0]))?;
    let features = parse(raw, "node-feat", |file| features(file, nodes))?;
    let ends = parse(raw, "edge", |file| edge_ends(file, edges, nodes))?;
    let classes = parse(raw, "node-label", |file| classes(file, nodes))?;
    let (split, note) = split(raw, nodes)?.unzip();
    Ok(Parts { ends, split, notes: Vec::from_iter(note), ..Parts::new(features, classes) })
}

/// `NAME.csv.gz`, unless only an unpacked copy is there.
fn table(folder: &Path, name: &str) -> PathBuf {
    let [packed, plain] = ["csv.gz", "csv"].map(|extension| folder.join(format!("{name}.{extension}")));
    if plain.exists() && !packed.exists() { plain } else { packed }
}

fn parse<T>(folder: &Path, name: &str, read: impl FnOnce(NumberFile) -> Result<T, Fault>) -> Result<T, LoadError> {
    parse_file(&table(folder, name), |path| read(NumberFile::open(path)?))
}

fn features(file: NumberFile, nodes: usize) -> Result<Features, Fault> {
    let width = file.width();
    let mut rows = FeatureCollector::new(width, nodes)?;
    file.exactly(nodes, width, |values| rows.extend(values))?;
    rows.finish()
}

fn edge_ends(file: NumberFile, edges: usize, nodes: usize) -> Result<Vec<u32>, Fault> {
    let ends: Vec<u32> = file.matrix(edges, 2)?;
    refuse_counting_from_one(&ends, nodes)?;
    match ends.iter().position(|&end| end as usize >= nodes) {
        Some(at) => Err(fault!("node {} does not exist: there are {nodes} nodes", ends[at]).at_line(at as u64 / 2 + 1)),
        None => Ok(ends),
    }
}

/// A label, which is NaN where the cell has none. pandas writes an empty line of one column as `""`.
#[derive(Clone, Copy)]
struct LabelCell(f64);

impl FromStr for LabelCell {
    type Err = ParseFloatError;

    fn from_str(cell: &str) -> Result<Self, Self::Err> {
        let cell = cell.trim_matches('"');
        if is_gap(cell) || is_among(cell, UNKNOWN) { Ok(Self(f64::NAN)) } else { cell.parse().map(Self) }
    }
}

fn classes(file: NumberFile, nodes: usize) -> Result<NodeClasses, Fault> {
    ensure!(file.width() == 1, "has {} labels in a line, but a node can have only one", file.width());
    let numbered = |(LabelCell(label), line)| class_number(label).map_err(|fault| fault.at_line(line));
    NodeClasses::numbered(&file.list(nodes)?.into_iter().zip(1..).map(numbered).collect::<Result<Vec<_>, _>>()?)
}

/// The split in `split/KIND` beside `raw`, with a note that names it.
fn split(raw: &Path, nodes: usize) -> Result<Option<(SplitParts, String)>, LoadError> {
    let root = raw.join("../split");
    let kinds = entries(&root).unwrap_or_default();
    let Some(kind) = kinds.iter().find(|kind| table(&root.join(kind), "train").exists()) else { return Ok(None) };
    let part = |name: &str| {
        parse(&root.join(kind), name, |file| {
            let mut part = Vec::new();
            file.at_most(nodes, 1, |nodes: &[usize]| {
                part.extend(nodes);
                Ok(())
            })?;
            Ok(part)
        })
    };
    Ok(Some(([part("train")?, part("valid")?, part("test")?], format!("The given split is split/{kind}."))))
}
