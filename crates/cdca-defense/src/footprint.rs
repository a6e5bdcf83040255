//! The footprint detector, an extension of this project's: it looks for collateral damage.
//!
//! The pull of node `v` towards class `c` is the mean, over its neighbours `u`, of `p_c(u) − p_c(u without v)`.
//! Its footprint is its largest pull, standardised among the nodes of about its degree. No label is read.

use cdca_graph::{Graph, Matrix, Seed};
use cdca_models::{Classifier, ModelError};
use rand::RngExt;

use crate::statistics::{probabilities, robust_z};

/// Nodes are taken out in this many random groups, at one forward pass each, in place of one pass per node.
const GROUPS: usize = 16;
/// Degrees share a band with those up to twice as large, and all from `2^(BANDS − 2)` up share the last.
const BANDS: u32 = 6;
/// Differences in probability below this say nothing.
const LEAST_SPREAD: f32 = 0.01;

/// How far each node pulls the predictions of its neighbours towards one class.
#[derive(Debug, Clone, PartialEq)]
pub struct Footprints {
    /// For each node, its pull in robust standard deviations above that of the usual node of its degree.
    pub scores: Vec<f32>,
    /// For each node, the class that it pulls towards.
    pub classes: Vec<usize>,
}

/// The footprint of every node of `graph` under a trained classifier.
pub fn footprints(classifier: &dyn Classifier, graph: &Graph) -> Result<Footprints, ModelError> {
    let pulls = pulls(classifier, graph)?;
    let classes = pulls.argmax();
    let band = |node: usize| (usize::BITS - graph.adjacency().degree(node).leading_zeros()).min(BANDS - 1);
    let mut scores = vec![0.0; graph.nodes()];
    for wanted in 0..BANDS {
        let nodes = Vec::from_iter((0..graph.nodes()).filter(|&node| band(node) == wanted));
        let largest = Vec::from_iter(nodes.iter().map(|&node| pulls.row(node)[classes[node]]));
        nodes.into_iter().zip(robust_z(&largest, LEAST_SPREAD)).for_each(|(node, score)| scores[node] = score);
    }
    Ok(Footprints { scores, classes })
}

fn pulls(classifier: &dyn Classifier, graph: &Graph) -> Result<Matrix, ModelError> {
    let with = probabilities(classifier.scores(graph)?);
    let mut rng = Seed(0).stream("footprint").rng();
    let groups = Vec::from_iter((0..graph.nodes()).map(|_| rng.random_range(0..GROUPS)));
    let mut pulls = Matrix::zeros(graph.nodes(), with.width());
    for group in 0..GROUPS {
        // The group falls silent but still listens, as one of its nodes may be the neighbour of another.
        let without = probabilities(classifier.scores(&graph.retain(|_, from| groups[from] != group))?);
        for node in (0..graph.nodes()).filter(|&node| groups[node] == group) {
            let degree = graph.adjacency().degree(node) as f32;
            for neighbour in graph.adjacency().neighbours(node) {
                let changes = with.row(neighbour).iter().zip(without.row(neighbour));
                let sums = pulls.row_mut(node).iter_mut();
                sums.zip(changes).for_each(|(sum, (with, without))| *sum += (with - without) / degree);
            }
        }
    }
    Ok(pulls)
}
