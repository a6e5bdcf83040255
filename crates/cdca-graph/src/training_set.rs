use crate::{FeatureDomain, Graph, mask};

/// Nodes with a class each.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Labels {
    /// The nodes, none of them twice.
    pub nodes: Vec<usize>,
    /// The class of each.
    pub classes: Vec<usize>,
}

impl Labels {
    /// The `(node, class)` pairs.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (usize, usize)> + Clone + '_ {
        self.nodes.iter().copied().zip(self.classes.iter().copied())
    }

    /// These labels followed by `nodes`, all in `class`.
    pub fn extended(&self, nodes: &[usize], class: usize) -> Self {
        self.iter().chain(nodes.iter().map(|&node| (node, class))).collect()
    }
}

impl FromIterator<(usize, usize)> for Labels {
    fn from_iter<I: IntoIterator<Item = (usize, usize)>>(pairs: I) -> Self {
        let (nodes, classes) = pairs.into_iter().unzip();
        Self { nodes, classes }
    }
}

/// All that is known at training time. It holds no test node, and no label but those listed.
#[derive(Debug, Clone)]
pub struct TrainingSet {
    /// The training graph.
    pub graph: Graph,
    /// The number of classes.
    pub classes: usize,
    /// The labels to train on.
    pub labelled: Labels,
    /// The labels that choose the best epoch.
    pub validation: Labels,
    /// What real feature rows look like. This is public knowledge about the data, so poison does not move it.
    pub domain: FeatureDomain,
}

impl TrainingSet {
    /// The nodes without a known label, in rising order: the pool of possible hosts.
    pub fn pool(&self) -> Vec<usize> {
        let known = mask(self.graph.nodes(), &[&self.labelled.nodes[..], &self.validation.nodes].concat());
        (0..known.len()).filter(|&node| !known[node]).collect()
    }
}
