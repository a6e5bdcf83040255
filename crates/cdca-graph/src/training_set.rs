use std::collections::{BTreeMap, HashSet};

use crate::{FeatureDomain, Graph, mask};

/// A class with fewer labels cannot be learned, whatever weight it gets.
const FEWEST_TO_LEARN: usize = 5;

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

    /// These labels followed by `others`, which replace those of the same nodes.
    pub fn overridden_by(&self, others: &Self) -> Self {
        let replaced: HashSet<usize> = others.nodes.iter().copied().collect();
        self.iter().filter(|(node, _)| !replaced.contains(node)).chain(others.iter()).collect()
    }

    /// These labels by rising node.
    pub fn sorted(&self) -> Self {
        let mut pairs = Vec::from_iter(self.iter());
        pairs.sort_unstable();
        pairs.into_iter().collect()
    }

    /// The number of nodes in each class that occurs.
    pub fn class_sizes(&self) -> BTreeMap<usize, usize> {
        let mut sizes = BTreeMap::new();
        self.classes.iter().for_each(|&class| *sizes.entry(class).or_default() += 1);
        sizes
    }

    /// A weight for each node, with a mean of 1, under which all classes have the same total.
    pub fn balancing_weights(&self) -> Vec<f32> {
        let sizes = self.class_sizes();
        let even_size = self.nodes.len() as f32 / sizes.len() as f32;
        self.classes.iter().map(|class| even_size / sizes[class] as f32).collect()
    }

    /// Whether a model could score well by ignoring a class: one class has three quarters of the nodes, or one has
    /// less than a quarter of an even share.
    ///
    /// The second does not count if a class has under five nodes. In such a tail, balancing lets single labels outweigh
    /// whole classes, and the model loses far more than it gains.
    pub fn are_imbalanced(&self) -> bool {
        let (sizes, nodes) = (self.class_sizes(), self.nodes.len());
        let has_a_dominant_class = sizes.values().any(|&size| 4 * size >= 3 * nodes);
        let smallest = sizes.values().copied().min().unwrap_or(0);
        has_a_dominant_class || (smallest >= FEWEST_TO_LEARN && 4 * smallest * sizes.len() < nodes)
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
    /// Whether every class is to count alike in training and validation, however few nodes it has.
    pub balanced: bool,
}

impl TrainingSet {
    /// The nodes without a known label, in rising order: the pool of possible hosts.
    pub fn pool(&self) -> Vec<usize> {
        let known = mask(self.graph.nodes(), &[&self.labelled.nodes[..], &self.validation.nodes].concat());
        (0..known.len()).filter(|&node| !known[node]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_sizes(sizes: &[usize]) -> Labels {
        sizes.iter().enumerate().flat_map(|(class, &size)| vec![class; size]).enumerate().collect()
    }

    #[test]
    fn balancing_gives_every_class_the_same_total() {
        assert_eq!(with_sizes(&[4, 0, 1]).balancing_weights(), [0.625, 0.625, 0.625, 0.625, 2.5]);
    }

    #[test]
    fn labels_are_imbalanced_by_a_dominant_or_a_rare_class() {
        let cases: [&[usize]; 4] = [&[70, 30], &[75, 25], &[45, 45, 10], &[46, 46, 8]];
        assert_eq!(cases.map(|sizes| with_sizes(sizes).are_imbalanced()), [false, true, false, true]);
    }

    #[test]
    fn a_tail_of_tiny_classes_is_not_balanced() {
        assert!(!with_sizes(&[300, 120, 50, 9, 2, 1]).are_imbalanced());
        assert!(with_sizes(&[77, 3]).are_imbalanced());
    }
}
