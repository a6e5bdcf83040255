use cdca_graph::{Graph, GraphError, Labels, Seed, TrainingSet};
use cdca_models::{Classifier, ModelError};
use rand::seq::SliceRandom;

use crate::EvalError;

/// A renumbering of a graph's nodes. Trigger nodes are appended to a graph, so their numbers would give them away.
#[derive(Debug, Clone)]
pub(crate) struct Shuffle {
    /// For each new number, the old one.
    pub old: Vec<usize>,
    /// For each old number, the new one.
    pub new: Vec<usize>,
}

impl Shuffle {
    /// The order in which the methods of one seed see a graph of so many nodes.
    pub fn draw(nodes: usize, seed: u64) -> Self {
        let mut old = Vec::from_iter(0..nodes);
        old.shuffle(&mut Seed(seed).stream("node order").rng());
        Self::from_order(old)
    }

    /// The renumbering in which `old[i]` becomes node `i`.
    pub fn from_order(old: Vec<usize>) -> Self {
        let mut new = vec![0; old.len()];
        old.iter().enumerate().for_each(|(place, &node)| new[node] = place);
        Self { old, new }
    }

    pub fn inverse(self) -> Self {
        Self { old: self.new, new: self.old }
    }

    pub fn graph(&self, graph: &Graph) -> Graph {
        graph.induced(&self.old)
    }

    /// The new numbers of `nodes`, sorted, so that their order does not tell the old ones.
    pub fn nodes(&self, nodes: &[usize]) -> Vec<usize> {
        let mut renumbered = Vec::from_iter(nodes.iter().map(|&node| self.new[node]));
        renumbered.sort_unstable();
        renumbered
    }

    pub fn set(&self, set: &TrainingSet) -> TrainingSet {
        let labels =
            |labels: &Labels| Labels::from_iter(labels.iter().map(|(node, class)| (self.new[node], class))).sorted();
        TrainingSet {
            graph: self.graph(&set.graph),
            labelled: labels(&set.labelled),
            validation: labels(&set.validation),
            ..set.clone()
        }
    }

    /// One value for each node of the shuffled graph, put back in the old order.
    pub fn restored<T: Copy>(&self, values: &[T]) -> Vec<T> {
        self.new.iter().map(|&place| values[place]).collect()
    }

    /// The certificate of `classifier` on `shuffled`, if it has one, in the old order.
    pub fn radii(&self, classifier: &dyn Classifier, shuffled: &Graph) -> Result<Option<Vec<usize>>, EvalError> {
        let Some(radii) = classifier.radii(shuffled)? else { return Ok(None) };
        GraphError::expect_count("radii from the model, one for each node", shuffled.nodes(), radii.len())?;
        Ok(Some(self.restored(&radii)))
    }

    /// What `classifier` predicts on `shuffled`, in the old order.
    pub fn predictions(
        &self,
        classifier: &dyn Classifier,
        shuffled: &Graph,
        classes: usize,
    ) -> Result<Vec<usize>, ModelError> {
        let scores = classifier.scores(shuffled)?;
        GraphError::expect_count("rows of scores from the model, one for each node", shuffled.nodes(), scores.rows())?;
        GraphError::expect_count("scores from the model for a node, one for each class", classes, scores.width())?;
        if let Some(at) = scores.values().iter().position(|score| score.is_nan()) {
            return Err(ModelError::NotFinite { node: self.old[at / classes] });
        }
        Ok(self.restored(&scores.argmax()))
    }
}
