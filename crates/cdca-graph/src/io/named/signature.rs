//! How a set whose files have no published checksum is told from a look-alike.

use crate::Dataset;
use crate::io::read::{Fault, ensure};

/// Facts of the real set that survive repacking its files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Signature {
    /// Nodes, edges, features and classes.
    pub counts: [usize; 4],
    /// The edges whose ends have one class. Other labels or other edges change it.
    pub edges_within_classes: usize,
    pub features: FeatureFacts,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FeatureFacts {
    /// The total of all word counts.
    Sum(u64),
    /// The start of each of the first rows, in ten-thousandths, which is how PyTorch prints them.
    Corner(&'static [[i16; 3]]),
}

impl Signature {
    pub fn check(&self, dataset: &Dataset, name: &str) -> Result<(), Fault> {
        let graph = &dataset.graph;
        let edges = graph.adjacency().edges();
        let found = [graph.nodes(), edges.clone().count(), graph.features().width(), dataset.class_names.len()];
        let counts = self.counts;
        ensure!(found == counts, "has {found:?} nodes, edges, features and classes, but {name} has {counts:?}");

        let advice = "give it another name, or load it by its path";
        let within_classes = edges.filter(|&(a, b)| dataset.labels[a] == dataset.labels[b]).count();
        ensure!(within_classes == self.edges_within_classes, "has other labels or edges than {name}: {advice}");
        ensure!(self.features.hold_for(dataset), "has other features than {name}: {advice}");
        Ok(())
    }
}

impl FeatureFacts {
    fn hold_for(self, dataset: &Dataset) -> bool {
        let rows = dataset.graph.features().rows();
        match self {
            Self::Sum(sum) => {
                rows.flat_map(|row| row.values()).map(|&value| f64::from(value)).sum::<f64>() == sum as f64
            }
            Self::Corner(corner) => rows.zip(corner).all(|(row, printed)| {
                (0..printed.len()).all(|column| (1e4 * row.get(column) - f32::from(printed[column])).abs() <= 1.0)
            }),
        }
    }
}
