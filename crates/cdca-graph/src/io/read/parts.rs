use crate::io::read::classes::NodeClasses;
use crate::io::read::{Fault, ensure, shown};
use crate::memory::ensure_fits;
use crate::{Adjacency, Dataset, Features, GivenSplit, Graph, limits};

/// The training, validation and test nodes.
pub(super) type SplitParts = [Vec<usize>; 3];

/// What a reader found, to be checked and joined in one way for all formats.
pub(super) struct Parts {
    pub features: Features,
    /// The two ends of each edge in turn.
    pub ends: Vec<u32>,
    pub classes: NodeClasses,
    pub node_names: Option<Vec<String>>,
    pub split: Option<SplitParts>,
    pub notes: Vec<String>,
}

impl Parts {
    /// A data set without a name.
    pub fn assemble(self) -> Result<Dataset, Fault> {
        let Self { features, ends, classes, node_names, split, mut notes } = self;
        let nodes = limits::NODES.check(features.nodes())?;
        ensure!(nodes > 0, "has no nodes");
        ensure!(limits::FEATURES.check(features.width())? > 0, "has no node features, which every model here needs");
        limits::CLASSES.check(classes.names.len())?;
        let listed = limits::EDGES.check(ends.len() / 2)?;
        ensure_fits(16 * (listed + nodes) as u64, "the list of neighbours")?;

        let edges = ends.as_chunks().0.iter().map(|&[a, b]| (a as usize, b as usize));
        let loops = edges.clone().filter(|(a, b)| a == b).count();
        let adjacency = Adjacency::from_edges(nodes, edges)?;
        let kept = adjacency.messages() / 2;
        let unlabelled = classes.labels.iter().filter(|label| label.is_none()).count();
        notes.extend(classes.notes);
        notes.extend(counted("Self-loops dropped", loops));
        notes.extend(counted("Repeated or reversed edges merged", listed - loops - kept));
        notes.extend((kept == 0).then(|| "The graph has no edges.".to_owned()));
        notes.extend(counted("Nodes without a label", unlabelled));

        let split = split.map(|mut parts| {
            parts.iter_mut().for_each(|part| part.sort_unstable());
            let [train, validation, test] = parts;
            GivenSplit { train, validation, test }
        });
        let are_numbers = |names: &Vec<String>| {
            names.len() == nodes && names.iter().enumerate().all(|(node, name)| *name == node.to_string())
        };
        let node_names = node_names.filter(|names| !are_numbers(names));
        let plain = Dataset::new("", Graph::new(adjacency, features)?, classes.labels, classes.names)?;
        let mut dataset = Dataset { node_names, split, notes, ..plain };
        dataset.check()?;
        // Often a label that is misspelt.
        let lone = dataset.class_sizes().into_iter().zip(&dataset.class_names).filter(|class| class.0 == 1);
        dataset.notes.extend(lone.take(20).map(|(_, name)| format!("Class {} has only one node.", shown(name))));
        Ok(dataset)
    }
}

/// A note on how often something happened, if it did.
pub(super) fn counted(what: &str, count: usize) -> Option<String> {
    (count > 0).then(|| format!("{what}: {count}."))
}
