use std::collections::HashMap;

use crate::io::columns::{column_key, no_such_column};
use crate::io::read::classes::NodeClasses;
use crate::io::read::{Fault, ensure, fault, label_checks, listed, shown};
use crate::memory::ensure_fits;
use crate::{Adjacency, Columns, Csr, Dataset, Features, GivenSplit, Graph, limits, mask};

/// The training, validation and test nodes.
pub(super) type SplitParts = [Vec<usize>; 3];

/// What a reader found, to be checked and joined in one way for all formats.
pub(super) struct Parts {
    pub features: Features,
    /// The two ends of each edge in turn.
    pub ends: Vec<u32>,
    pub classes: NodeClasses,
    pub node_names: Option<Vec<String>>,
    pub feature_names: Option<Vec<String>>,
    pub split: Option<SplitParts>,
    pub synthetic: bool,
    /// What cdca has stored opens whatever its labels are like.
    pub is_written_by_cdca: bool,
    pub notes: Vec<String>,
}

impl Parts {
    /// Nodes that have no edges, names or split yet.
    pub fn new(features: Features, classes: NodeClasses) -> Self {
        Self {
            features,
            ends: Vec::new(),
            classes,
            node_names: None,
            feature_names: None,
            split: None,
            synthetic: false,
            is_written_by_cdca: false,
            notes: Vec::new(),
        }
    }

    /// Takes the non-zeros of a matrix as the edges.
    pub fn set_adjacency(&mut self, matrix: &Csr) -> Result<(), Fault> {
        let nodes = self.features.nodes();
        let sides = (matrix.rows(), matrix.width());
        ensure!(
            sides == (nodes, nodes),
            "has an adjacency of shape {sides:?}, but there are features for {nodes} nodes"
        );
        ensure_fits(16 * matrix.values().len() as u64, "the list of edges")?;
        let weights = matrix.values().iter().filter(|&&weight| weight != 0.0 && weight != 1.0).count();
        self.notes.extend(counted("Edge weights other than 1 ignored", weights));
        for from in 0..nodes {
            let linked = matrix.entries(from).filter(|entry| entry.1 != 0.0);
            self.ends.extend(linked.flat_map(|(to, _)| [from as u32, to as u32]));
        }
        Ok(())
    }

    /// Leaves out the features that `columns.drop` gives by name or by number.
    pub fn drop_named_features(&mut self, drop: &[String]) -> Result<(), Fault> {
        if drop.is_empty() {
            return Ok(());
        }
        let width = self.features.width();
        let names = self.feature_names.get_or_insert_with(|| (0..width).map(|column| column.to_string()).collect());
        let by_name: HashMap<_, _> = names.iter().map(|name| column_key(name)).zip(0..).collect();
        let mut dropped = Vec::new();
        for name in drop {
            let by_number = name.trim().parse().ok().filter(|&column| column < width);
            let column = by_name.get(&column_key(name)).copied().or(by_number);
            dropped.push(column.ok_or_else(|| no_such_column("columns.drop", name, names))?);
        }
        self.notes.extend(left_out("by columns.drop", drop));
        self.drop_features(&dropped)
    }

    pub fn drop_features(&mut self, columns: &[usize]) -> Result<(), Fault> {
        let is_dropped = mask(self.features.width(), columns);
        let kept = Vec::from_iter((0..is_dropped.len()).filter(|&column| !is_dropped[column]));
        let mut renumbered = vec![None; is_dropped.len()];
        kept.iter().enumerate().for_each(|(new, &old)| renumbered[old] = Some(new));
        ensure_fits(12 * self.features.stored_values() as u64, "the feature matrix")?;
        let mut narrowed = Csr::with_capacity(kept.len(), self.features.stored_values());
        for row in self.features.rows() {
            narrowed.push_row(row.entries().filter_map(|(column, value)| Some((renumbered[column]?, value))));
        }
        self.features = narrowed.into();
        if let Some(names) = &mut self.feature_names {
            *names = kept.iter().map(|&column| std::mem::take(&mut names[column])).collect();
        }
        Ok(())
    }

    /// A data set without a name.
    pub fn assemble(mut self, columns: &Columns) -> Result<Dataset, Fault> {
        let nodes = limits::NODES.check(self.features.nodes())?;
        ensure!(nodes > 0, "has no nodes");
        super::feature_rows::check_width(self.features.width())?;
        limits::CLASSES.check(self.classes.names.len())?;
        self.notes.append(&mut self.classes.notes);
        let adjacency = self.adjacency()?;
        let are_numbers = |names: &Vec<String>| {
            names.len() == nodes && names.iter().enumerate().all(|(node, name)| *name == node.to_string())
        };
        let mut dataset = Dataset {
            name: String::new(),
            graph: Graph::new(adjacency, self.features)?,
            labels: self.classes.labels,
            class_names: self.classes.names,
            node_names: self.node_names.filter(|names| !are_numbers(names)),
            feature_names: self.feature_names,
            split: self.split.map(given_split),
            synthetic: self.synthetic,
            notes: self.notes,
        };
        dataset.check()?;
        if !self.is_written_by_cdca {
            label_checks::refuse_unlabelled(&dataset)?;
            if !self.classes.is_declared {
                label_checks::refuse_non_classes(&dataset)?;
            }
            label_checks::refuse_label_copies(&dataset, columns)?;
        }
        note_labels(&mut dataset);
        Ok(dataset)
    }

    fn adjacency(&mut self) -> Result<Adjacency, Fault> {
        let nodes = self.features.nodes();
        let listed = limits::EDGES.check(self.ends.len() / 2)?;
        ensure_fits(16 * (listed + nodes) as u64, "the list of neighbours")?;
        refuse_counting_from_one(&self.ends, nodes)?;
        let edges = self.ends.as_chunks().0.iter().map(|&[a, b]| (a as usize, b as usize));
        let loops = edges.clone().filter(|(a, b)| a == b).count();
        let adjacency = Adjacency::from_edges(nodes, edges)?;
        let kept = adjacency.messages() / 2;
        self.notes.extend(counted("Self-loops dropped", loops));
        self.notes.extend(counted("Repeated or reversed edges merged", listed - loops - kept));
        self.notes.extend((kept == 0).then(|| "The graph has no edges.".to_owned()));
        Ok(adjacency)
    }
}

/// MATLAB, R and Julia number nodes from 1.
pub(super) fn refuse_counting_from_one(ends: &[u32], nodes: usize) -> Result<(), Fault> {
    if ends.iter().max().is_some_and(|&last| last as usize == nodes) && !ends.contains(&0) {
        return Err(fault!("its edges count the {nodes} nodes from 1, but must count from 0: subtract 1 from them"));
    }
    Ok(())
}

fn given_split(mut parts: SplitParts) -> GivenSplit {
    parts.iter_mut().for_each(|part| part.sort_unstable());
    let [train, validation, test] = parts;
    GivenSplit { train, validation, test }
}

fn note_labels(dataset: &mut Dataset) {
    let unlabelled = dataset.labels.iter().filter(|label| label.is_none()).count();
    dataset.notes.extend(counted("Nodes without a label", unlabelled));
    // Often a label that is misspelt.
    let lone = dataset.class_sizes().into_iter().zip(&dataset.class_names).filter(|class| class.0 == 1);
    let lone = listed(lone.map(|(_, name)| shown(name)));
    dataset.notes.extend(lone.map(|names| format!("Classes with only one node: {names}.")));
}

/// A note on how often something happened, if it did.
pub(super) fn counted(what: &str, count: usize) -> Option<String> {
    (count > 0).then(|| format!("{what}: {count}."))
}

/// A note on the columns that are no features, if there are any.
pub(super) fn left_out(why: &str, names: impl IntoIterator<Item: AsRef<str>>) -> Option<String> {
    listed(names.into_iter().map(|name| shown(name.as_ref()))).map(|names| format!("Columns left out {why}: {names}."))
}
